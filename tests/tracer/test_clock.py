"""A cycle counter that starts again, as after a suspend."""
import platform
import re
import unittest
from collections import defaultdict
from pathlib import Path

from harness import CTFTRACE, SANITIZE, Case, compile_program, ctftrace, events, run

PROGRAMS = Path(__file__).parent / "programs"


@unittest.skipUnless(platform.machine() == "x86_64", "the program holds x86 assembly")
class Restart(Case):
    def assert_time_goes_on(self, step, *runner):
        mock = compile_program(PROGRAMS / "mock_counter.c", self.dir / "mock", link=[])
        program = compile_program(PROGRAMS / "suspended.c", self.dir / "suspended")
        no_leak_check = {"ASAN_OPTIONS": "detect_leaks=0"} if SANITIZE else {}  # It needs ptrace itself.
        run(mock, *runner, program, step,
            env={"CTFTRACE_OUTPUT": self.trace, "CTFTRACE_CLOCK": "tsc"} | no_leak_check)
        ctftrace("check", self.trace)
        threads = defaultdict(list)
        for line in run("babeltrace2", "--clock-seconds", self.trace).stdout.splitlines():
            if found := re.match(r"\[(\d+)\.(\d+)\].* app:now:.*vtid = (\d+).*wall = (\d+)", line):
                threads[found[3]].append((int(found[1] + found[2]), int(found[4])))
        self.assertEqual([len(times) for times in threads.values()], [step + 11] * 4)
        # An event is stamped after it has read the time of day, and before the next one does.
        for times in threads.values():
            for (stamp, before), (_, after) in zip(times, times[1:]):
                self.assertTrue(before - 10e6 < stamp < after, (before, stamp, after))
        begun = {}
        for each in events(self.trace, "-e", "app:step*"):
            if each["name"] == "app:step_begin":
                begun[each["tid"]] = each["offset_ns"]
            else:
                self.assertGreater(each["fields"]["duration"], 45e6)
                self.assertAlmostEqual(each["fields"]["duration"], each["offset_ns"] - begun[each["tid"]], delta=10e6)

    def test_time_goes_on_when_that_comes_at_the_very_start(self):
        self.assert_time_goes_on(0)

    def test_time_goes_on_when_that_comes_after_the_frequency_is_fixed(self):
        self.assert_time_goes_on(22)

    @unittest.skipIf(SANITIZE, "a program that links a sanitized library cannot be preloaded")
    def test_time_goes_on_under_record(self):
        self.assert_time_goes_on(3, CTFTRACE, "record", "--clock", "tsc", "-o", self.trace, "--")
        sleeps = [each["fields"]["duration"] for each in events(self.trace, "-e", "libc_*:usleep")]
        self.assertEqual([49e6 < duration < 60e9 for duration in sleeps], [True] * 4 * 13, sleeps)
