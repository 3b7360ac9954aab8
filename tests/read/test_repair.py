"""`ctftrace recover` makes cut-off and zero-filled files valid for babeltrace2, and loses no byte."""
import fcntl
import random
import shutil
import unittest

from craft import HEAD_SIZE, in_packets, packet, packets, timed, write
from harness import CORPUS, Case, ctftrace, events, run

GOOD = packets(range(1, 11), range(11, 21), range(21, 31), padding=6)
SIZE, EVENT = len(GOOD) // 3, 14


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


class Repair(Case):
    def assert_valid(self, count):
        ctftrace("check", self.trace)
        self.assertEqual(run("babeltrace2", self.trace).stdout.count("\n"), count)

    def repaired(self, data):
        """The numbers that are left of a stream with these bytes."""
        shutil.rmtree(self.trace, ignore_errors=True)
        write(self.trace, timed(), stream=data, other=packet([99], instance=1))
        ctftrace("recover", self.trace)
        after = contents(self.trace)
        for name in after.keys() - {"metadata", "stream", "other"}:
            offset = int(name.removeprefix(".stream.cut-at-"))
            self.assertEqual(after.get("stream", b"")[:offset] + after[name], data)
        self.assertIn("nothing to recover", ctftrace("recover", self.trace).stderr)
        self.assertEqual(contents(self.trace), after)
        left = [each["fields"]["n"] for each in events(self.trace)]
        self.assert_valid(len(left))
        return left[:-1]

    def test_a_cut_anywhere_keeps_every_whole_event(self):
        for size in (3, HEAD_SIZE, SIZE - 2, SIZE, SIZE + 1, *random.Random(5).sample(range(len(GOOD)), 8)):
            with self.subTest(size):
                whole = size // SIZE * 10 + min(10, max(0, size % SIZE - HEAD_SIZE) // EVENT)
                self.assertEqual(self.repaired(GOOD[:size]), list(range(1, whole + 1)))

    def test_zeros_go_and_so_does_the_event_that_they_begin_in(self):
        for start, left in ((3 * SIZE, 30), (2 * SIZE, 20), (2 * SIZE + 30, 20), (0, 0),
                            (SIZE + HEAD_SIZE + 4 * EVENT + 5, 14)):
            with self.subTest(start):
                self.assertEqual(self.repaired(GOOD[:start].ljust(4096, b"\0")), list(range(1, left + 1)))

    def test_packets_after_a_hole_are_kept(self):
        self.assertEqual(self.repaired(GOOD[:SIZE] + bytes(SIZE) + GOOD[2 * SIZE:]), [*range(1, 11), *range(21, 31)])

    def test_other_damage_is_reported_and_left_alone(self):
        for data in (GOOD[:-20] + b"\7" + GOOD[-19:], packet([1], stream=3), b"\xfe" * 200):
            before = contents(write(self.trace, timed(), stream=data))
            self.assertIn("cannot repair", ctftrace("recover", self.trace, status=1).stderr)
            self.assertEqual(contents(self.trace), before)

    def test_a_cut_off_metadata_packet_costs_only_its_declarations(self):
        write(self.trace, (in_packets(timed()) + in_packets('event { name = "app:later"; id = 1; fields := struct {}; };'))[:-9],
              stream=GOOD)
        self.assertEqual(len(events(self.trace, status=1)), 30)
        ctftrace("recover", self.trace)
        self.assert_valid(30)

    def test_a_live_trace_is_left_alone_and_an_abandoned_one_is_closed(self):
        write(self.trace, timed(), stream=GOOD[:-10], **{".unfinished": b"ctftrace-no-such-buffer"})
        before = contents(self.trace)
        with open(self.trace / ".unfinished", "rb") as marker:
            fcntl.flock(marker, fcntl.LOCK_EX)
            ctftrace("recover", self.trace)
        self.assertEqual(contents(self.trace), before)
        ctftrace("recover", self.trace)
        self.assertNotIn(".unfinished", contents(self.trace))
        self.assert_valid(29)

    @unittest.skipUnless(CORPUS.is_dir(), "the corpus is absent")
    def test_a_trace_of_lttng_with_an_index(self):
        shutil.copytree(CORPUS / "pass/bt-trace-with-index", self.trace)
        run("chmod", "-R", "u+w", self.trace)
        largest = max(self.trace.glob("*_*"), key=lambda path: path.stat().st_size)
        largest.write_bytes(largest.read_bytes()[:5000])
        readable = events(self.trace, status=1)
        ctftrace("recover", self.trace)
        self.assertEqual(events(self.trace), readable)
        self.assert_valid(len(readable))
