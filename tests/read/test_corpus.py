"""Babeltrace's public traces get the right verdict, count and values."""
import csv
import gzip
import unittest

import peer
from harness import CORPUS, Case, ctftrace, events, json_of


def rows(folder):
    with open(CORPUS / "INDEX.tsv", encoding="utf-8") as index:
        found = [row for row in csv.DictReader(index, delimiter="\t") if folder in f"/{row['dir']}"]
    assert found
    return found


def expected_text(name):
    plain = CORPUS / f"expected/{name}.txt"
    if plain.exists():
        return plain.read_text(errors="replace")
    packed = plain.with_suffix(".txt.gz")
    return gzip.decompress(packed.read_bytes()).decode(errors="replace") if packed.exists() else None


@unittest.skipUnless(CORPUS.is_dir(), "the corpus is absent")
class Corpus(Case):
    def test_valid_traces_pass_with_the_right_count(self):
        for row in rows("/pass/"):
            with self.subTest(row["dir"]):
                checked = ctftrace("check", CORPUS / row["dir"]).stdout
                count = json_of("info", CORPUS / row["dir"])["events"]
                self.assertIn(f"ok, {count} event", checked)
                self.assertIn(row["events"], ("-", str(count)))

    def test_invalid_traces_fail_with_a_file_and_a_place(self):
        for row in rows("/fail/"):
            for command in ("check", "print"):
                with self.subTest(row["dir"], command=command):
                    error = ctftrace(command, CORPUS / row["dir"], status=1).stderr
                    self.assertRegex(error, rf"{row['dir']}/\S+: (line|offset) \d+: ")

    def test_values_are_those_that_babeltrace2_printed_in_both_versions(self):
        compared = 0
        for row in rows("/pass/"):
            text = expected_text(row["dir"].rpartition("/")[2].removeprefix("ctf2-"))
            if text is not None:
                with self.subTest(row["dir"]):
                    peer.assert_same_values(events(CORPUS / row["dir"]), text)
                    compared += 1
        self.assertGreater(compared, 60)

    def test_times_are_those_of_babeltrace2(self):
        for name in ("session-rotation", "wk-heartbeat-u", "barectf-event-before-packet"):
            with self.subTest(name):
                peer.assert_reads_as_babeltrace2(CORPUS / f"pass/bt-{name}")

    def test_lost_packets_and_discarded_events_are_counted(self):
        for name, lost, discarded in (("seq-7-lost-between-2-with-index", 7, 0),
                                      ("seq-no-lost-not-starting-at-0", 0, 0),
                                      ("session-rotation", 0, 0), ("ev-disc-no-ts-begin-end", 0, 17)):
            info = json_of("info", CORPUS / f"pass/bt-{name}")
            self.assertEqual((info["lost_packets"], info["discarded"]), (lost, discarded), name)
