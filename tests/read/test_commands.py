"""What users see of print, info and check: flags, rules, escaping, terminals and pipes."""
import csv
import io
import json
import os
import pty
import random
import select
import struct

from craft import bare, event, one_event, packets, timed, write
from harness import BUILD, CTFTRACE, Case, ctftrace, events, info, run, wait_for

CLASSES = """
event { name = "http:request"; id = 0; fields := struct { u32 id; string path; }; };
event { name = "net:segment"; id = 1;
  fields := struct { struct { enum : u8 { closed, listen } state; } peer; integer { size = 16; base = 16; } at; }; };
"""


class Commands(Case):
    def setUp(self):
        super().setUp()
        write(self.trace, timed(CLASSES, env={"procname": "srv", "vpid": 5}), stream=packets([
            event(1, b"\1\0\0\0/api/a\0"), event(2, b"\2\0\0\0/img\0"), event(3, b"\1\xef\xbe", kind=1)]))

    def picked(self, *flags):
        return [each["offset_ns"] for each in events(self.trace, *flags)]

    def test_text_has_the_time_author_name_and_fields(self):
        self.assertEqual(ctftrace("print", self.trace, env={"TZ": "UTC"}).stdout.splitlines()[1:],
                         ['2023-11-14 22:13:20.000000002 srv[5/7] http:request id=2 path="/img"',
                          "2023-11-14 22:13:20.000000003 srv[5/7] net:segment peer={state=listen(1)} at=0xbeef"])

    def test_jsonl_has_the_fixed_keys(self):
        self.assertEqual(events(self.trace)[1], {"time": "2023-11-14T22:13:20.000000002Z", "offset_ns": 1, "pid": 5, "tid": 7,
                                                 "name": "http:request", "fields": {"id": 2, "path": "/img"}})

    def test_info_sums_up(self):
        summary = info(self.trace)
        self.assertEqual(summary["event_counts"], {"http:request": 2, "net:segment": 1})
        self.assertEqual((summary["duration_ns"], summary["processes"][0]["pid"]), (2, 5))
        self.assertRegex(ctftrace("info", self.trace).stdout, r"(?s)Events +3 .*Losses +none.*pid 5: srv.* 2  http:request")

    def test_rules_pick_events_by_name_and_field(self):
        self.assertEqual(self.picked("-e", "-net:*"), [0, 1])
        self.assertEqual(self.picked("-e", 'http:*[path ~ "/api/*" && tid == 7]'), [0])
        self.assertEqual(self.picked("-e", "*[id > 1]", "-e", 'net:*[peer.state == "listen"]'), [1, 2])

    def test_a_misspelt_event_gets_a_warning_and_a_misspelt_field_a_refusal(self):
        self.assertIn("nearest is http:request", ctftrace("print", "-e", "http:reqest", self.trace).stderr)
        self.assertIn("nearest is path", ctftrace("print", "-e", "http:*[paht == 1]", self.trace, status=2).stderr)
        self.assertIn("column", ctftrace("print", "-e", "http:*[", self.trace, status=2).stderr)

    def test_a_wrong_call_exits_with_2_and_says_what_is_right(self):
        for arguments, advice in (([], "usage"), (["a", "b"], "too many"), (["--fromat=csv", "a"], "--format?"),
                                  (["--format", "xml", "a"], "text, jsonl or csv"), (["a", "--begin"], "needs a value"),
                                  (["--key-file", self.dir / "none", "a"], "No such file")):
            self.assertIn(advice, ctftrace("print", *arguments, status=2).stderr)

    def test_help_has_examples(self):
        for command in ("print", "info", "check"):
            self.assertIn(f"Examples:\n  ctftrace {command} ", ctftrace(command, "--help").stdout)

    def test_a_misspelt_command_gets_the_nearest_and_help_takes_a_command(self):
        self.assertEqual(ctftrace("prnt", self.trace, status=2).stderr,
                         "ctftrace: prnt: no such command; did you mean print?\n")
        self.assertNotIn("\33", ctftrace("\33[2J", status=2).stderr)
        self.assertEqual(ctftrace("help", "print").stdout, ctftrace("print", "--help").stdout)

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        for refusal, coloured in (("", True), ("1", False)):
            ours, theirs = pty.openpty()
            ctftrace("print", self.trace, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": refusal})
            self.assertEqual(b"\33[" in os.read(ours, 4096), coloured)
            os.close(ours)
            os.close(theirs)

    def test_long_work_shows_a_bar_on_a_terminal_and_takes_it_away(self):
        write(self.trace, one_event("u8 n;"), stream=bytes(500_000))
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        exporter = self.start(CTFTRACE, "export", "--to", "chrome", self.trace, stderr=theirs)

        def shown():
            """A slow reader of its output is what makes the work long."""
            self.assertTrue(exporter.stdout.read(65536), "it ended without a bar")
            return select.select([ours], [], [], 0)[0]

        wait_for(shown, "the bar")
        exporter.communicate(timeout=60)
        self.assertRegex(os.read(ours, 65536).decode(), r"\A\r\[[#.]{30}\] +\d+%, \d+ s left.*\r\x1b\[K\Z")

    def test_a_closed_pipe_ends_it_quietly_and_a_full_disk_does_not(self):
        write(self.trace, one_event("u8 n;"), stream=bytes(1_000_000))
        printer = self.start(CTFTRACE, "print", self.trace)
        printer.stdout.readline()
        printer.stdout.close()
        self.assertEqual((printer.wait(30), printer.stderr.read()), (0, ""))
        with open("/dev/full", "wb") as full:
            self.assertIn("No space", ctftrace("print", self.trace, stdout=full, status=1).stderr)

    def test_the_example_reads_through_the_shared_library(self):
        self.assertEqual(run(BUILD / "libctfread/example/sum_field", self.trace, "http:request", "id").stdout,
                         "2 events, sum 3\n")

    def test_the_library_exports_only_its_own_versioned_names(self):
        listed = run("nm", "-D", "--defined-only", "-j", BUILD / "libctfread/.libs/libctfread.so").stdout.split()
        self.assertIn("ctfread_next@@CTFREAD_1.0", listed)
        self.assertEqual([name for name in listed if not name.lower().startswith("ctfread_")], [])


class Escaping(Case):
    def test_any_bytes_stay_text_in_every_format(self):
        chance = random.Random(4)
        texts = ["é😀 \"quoted\" \\ \n\t\33[2J\u009b\u202e".encode(), *(bytes([code]) * 9 for code in range(1, 256))]
        texts += [bytes(chance.choices(b'abcdefgh"\\\n\x7f\x80\xc3\xa9\xed\xf4', k=chance.randrange(40))) for _ in range(500)]
        write(self.trace, one_event("string s;"), stream=b"\0".join(texts) + b"\0")
        outputs = {name: ctftrace("print", "--format", name, self.trace, text=False).stdout.decode()
                   for name in ("text", "jsonl", "csv")}
        for output in outputs.values():
            self.assertNotRegex(output, "[\0-\t\v-\x1f\x7f-\x9f\u202e]")
        self.assertEqual(outputs["text"].count("\n"), len(texts))
        fields = [json.loads(line)["fields"] for line in outputs["jsonl"].splitlines()]
        self.assertEqual([each["s"].replace("\ufffd", "") for each in fields], [text.decode(errors="ignore") for text in texts])
        self.assertEqual([json.loads(row["fields"]) for row in csv.DictReader(io.StringIO(outputs["csv"]))], fields)

    def test_names_from_metadata_cannot_steer_a_terminal_or_a_spreadsheet(self):
        write(self.trace, bare(r'env { procname = "\033[2J"; }; event { name = "=1+\033"; fields := struct { u8 n; }; };'),
              stream=b"\1")
        self.assertNotIn("\33", ctftrace("print", self.trace).stdout + ctftrace("info", self.trace).stdout)
        row, = csv.DictReader(io.StringIO(ctftrace("print", "--format=csv", self.trace).stdout))
        self.assertEqual(row["name"], r"'=1+\x1b")

    def test_integers_print_exactly_in_decimal_and_hexadecimal(self):
        values = [base**power + step for base in (2, 10) for power in range(65) for step in (-1, 0)]
        values = [value for value in values if value < 2**64]
        write(self.trace, one_event("u64 u; i64 i; integer { size = 64; base = x; } x;"),
              stream=b"".join(struct.pack("<Q", value) * 3 for value in values))
        self.assertEqual(ctftrace("print", self.trace).stdout.splitlines(),
                         [f"e u={value} i={value - (value >> 63 << 64)} x={value:#x}" for value in values])
