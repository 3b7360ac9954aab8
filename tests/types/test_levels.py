"""Kinds and levels: declaring them, and picking events by level."""
import os
from pathlib import Path

from harness import Case, compile_program, ctftrace, events, json_of, run

LEVELS = {"failed": "error", "slow": "warning", "listed": "info", "plain": None, "span_begin": "info", "span_end": "info",
          "job_begin": "debug", "job_end": "debug", "declared": "debug"}
ROUND = {"scope_begin": "debug"} | LEVELS | {"scope_end": "debug"}
ORDER = [None, "error", "warning", "info", "debug"]


def up_to(level):
    return [name for name, its in ROUND.items() if ORDER.index(its) <= ORDER.index(level)]


class Levels(Case):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.program = compile_program(Path(__file__).parent / "programs/levels.c", self.dir / "levels")

    def names(self, *flags, trace=None):
        return [event["name"][4:] for event in events(trace or self.trace, *flags) if event["name"].startswith("app:")]

    def test_each_macro_declares_its_level(self):
        run(self.program, env={"CTFTRACE_OUTPUT": self.trace})
        self.assertEqual({event["name"][4:]: event.get("level") for event in events(self.trace, "-e", "app:*")}, ROUND)

    def test_list_shows_kinds_and_levels(self):
        listed = dict(line.split(None, 1) for line in ctftrace("list", "-e", "app:*, level=info", self.program).stdout.splitlines())
        self.assertEqual(listed, {"app:failed": "(u8, round) [error]", "app:listed": "(u8, round) [info]", "app:plain": "(u8, level)",
                                  "app:slow": "[warning]", "app:span_begin": "[begin, info]",
                                  "app:span_end": "(u64, duration) [end, info]"})

    def test_a_level_means_the_same_when_recording_and_when_reading(self):
        run(self.program, env={"CTFTRACE_OUTPUT": self.trace})
        for level in ORDER[1:]:
            ctftrace("record", "--no-preload", "--level", level, "-o", self.dir / level, "--", self.program)
            self.assertEqual(self.names(trace=self.dir / level), up_to(level))
            self.assertEqual(self.names("--level", level), up_to(level))
            report = json_of("report", self.dir / level)
            self.assertEqual(report["exact"], level == "debug")
        self.assertEqual(self.names("--level", "error", "-e", "app:s*, app:f*"), ["failed"])

    def test_conditions_and_triggers_bring_back_nothing_that_the_level_leaves_out(self):
        rules = "app:*[round == 0], app:scope[duration >= 0]"
        run(self.program, env={"CTFTRACE_OUTPUT": self.trace, "CTFTRACE_LEVEL": "Error", "CTFTRACE_MODE": "flight",
                               "CTFTRACE_EVENTS": rules, "CTFTRACE_SNAPSHOT_ON": "exit, app:*[round == 9], app:scope[duration > 100s]"})
        self.assertEqual(self.names(), ["failed"])

    def test_a_running_program_changes_its_level_and_keeps_it_through_other_rules(self):
        process = self.start(self.program, env={"CTFTRACE_OUTPUT": self.trace, "CTFTRACE_LEVEL": "error"})
        process.stdout.readline()
        for arguments, line in [(("--level", "info", process.pid), ""), ((process.pid, "*"), ""), (None, "fork"),
                                ((process.pid, "--level=warning", "--", "-app:failed"), ""), (None, "level = debug, *")]:
            if arguments:
                ctftrace("enable", *arguments)
            print(line, file=process.stdin, flush=True)
            process.stdout.readline()
        process.communicate()
        self.assertEqual(self.names(), up_to("error") + 3 * up_to("info") + ["slow", "plain"] + up_to("debug"))

    def test_print_takes_the_loglevels_of_other_producers(self):
        classes = "".join(f'event {{ name = "app:{i}"; id = {i}; loglevel = {i}; }};' for i in range(16))
        self.trace.mkdir()
        (self.trace / "metadata").write_text("/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };"
                                             "stream { event.header := struct { integer { size = 8; } id; }; };" + classes)
        (self.trace / "stream").write_bytes(bytes(range(16)))
        for level, count in ("error", 4), ("warning", 5), ("info", 7), ("debug", 16):
            self.assertEqual(self.names("--level", level), [str(i) for i in range(count)])

    def test_a_wrong_level_is_refused_with_the_right_ones(self):
        for arguments in [("record", "--level", "loud", "--", "true"), ("print", "--level", "loud", self.dir),
                          ("print", "-e", "level=loud", self.dir), ("enable", "--level", "loud", os.getpid())]:
            self.assertRegex(ctftrace(*arguments, status=2, cwd=self.dir).stderr, "error, warning, info")
        self.assertIn("take no level", ctftrace("record", "--keep", "level=error", "--", "true", status=2, cwd=self.dir).stderr)
