"""Generated programs, recorded whole and under every kind of gap. No figure exceeds the truth or
has the wrong name, `exact` means equal, and a whole trace is exact. `query` agrees with each
test's first report. SEEDS=N tries more, and asks `query` about all."""
import os
import random
import shutil
import signal
import struct
import subprocess
from pathlib import Path

from agreement import assert_agrees
from cases import by, new_folder, report
from generated import PHASES, Program
from harness import CTFTRACE, Case, compile_program, ctftrace, environment

SEEDS = range(int(os.environ.get("SEEDS", 9)))
FLIGHT = ("--flight", "--buffer", "64K")
RULES = ("-*", "-libc_mem:*", "-libc_mem:free", "-libc_io:close", "-libc_io:open,-libc_io:close",
         "-libc_io:dup*", "-libc_io:chdir", "-libc_proc:*", "-libc_io:open[ret > 5]",
         "-libc_mem:malloc[size > 3000000]", "-*,libc_io:write")
BUILT: dict[int, tuple[Program, Path]] = {}


def built(seed):
    if seed not in BUILT:
        folder = new_folder()
        program = Program(seed, str(folder / "work"))
        (folder / "generated.c").write_text(program.source)
        BUILT[seed] = program, compile_program(folder / "generated.c", folder / "generated", "-O0",
                                               "-fno-sanitize=all", link=["-ldl"])
    return BUILT[seed]


class Truth(Case):
    def record(self, seed, flags, between=lambda step, pid: None, status=0):
        """`between` runs at each step, and may return rules for the program to set itself."""
        program, path = built(seed)
        for folder in (program.folder, self.trace):
            shutil.rmtree(folder, ignore_errors=True)
        os.mkdir(program.folder)
        with subprocess.Popen([CTFTRACE, "record", "-q", "-o", self.trace, *flags, "--", path],
                              cwd=program.folder, env=environment(), bufsize=0,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as self.recorder:
            try:
                for step in range(PHASES + 1):
                    pid, = struct.unpack("i", self.recorder.stdout.read(4))
                    line = between(step, pid) or ""
                    if step < PHASES or not status:
                        self.recorder.stdin.write(f"{line}\n".encode())
            except BaseException:
                # Never on success: it would discard the stop that LeakSanitizer waits for at exit.
                self.recorder.send_signal(signal.SIGCONT)
                raise
        self.assertEqual(self.recorder.returncode, status)
        self.assertEqual({path: os.path.getsize(path) for path in program.written}, program.written)
        return program

    def check(self, program, trace=None, flags=(), all_named=False):
        """Returns whether the report calls itself exact."""
        result = report(trace or self.trace, *flags)
        files = {path: row for path, row in by("path", result["files"]).items()
                 if row["bytes_written"] and not path.startswith("pipe:")}
        for path, row in files.items():
            if all_named or not path.startswith(("(descriptor ", "./")):
                self.assertIn(path, program.primes)
                self.assertEqual(row["bytes_written"] % program.primes[path], 0, path)
                self.assertLessEqual(row["bytes_written"], program.written[path], path)
                self.assertLessEqual(row["opens"], program.opens[path], path)
        memory = result["memory"]
        if self.asks_query:
            # After a gap, the report adds the blocks that only the tracer's table has.
            assert_agrees(self, trace or self.trace, result, *flags,
                          without=() if result["exact"] else ("blocks", "bytes"))
            self.asks_query = "SEEDS" in os.environ
        waits = sum(lock["waits"] for lock in result["locks"] if lock["name"] == "contended")
        self.assertLessEqual(sum(row["leaked_bytes"] for row in result["leaks"]) >> 20,
                             program.leaked)
        self.assertLessEqual(waits, program.waits)
        self.assertLessEqual(len(result["processes"]), program.processes)
        for key, truth in (("peak_bytes", program.peak), ("leaked_bytes", program.leaked)):
            if memory[key] is not None or result["exact"]:
                self.assertEqual(memory[key] >> 20, truth, key)
        if result["exact"]:
            self.assertEqual({path: row["bytes_written"] for path, row in files.items()},
                             program.written)
            self.assertEqual((waits, len(result["processes"])), (program.waits, program.processes))
        return result["exact"]

    def each_seed(self, test):
        self.asks_query = True
        for seed in SEEDS:
            with self.subTest(seed=seed):
                test(seed, random.Random(seed))

    def test_a_whole_trace_is_exact(self):
        def test(seed, _):
            for flags in (("--wait", "forever"), ("--flight", "--buffer", "16M")):
                self.assertTrue(self.check(self.record(seed, flags), all_named=True))
        self.each_seed(test)

    def test_rings_that_wrap(self):
        def test(seed, _):
            program = self.record(seed, FLIGHT)
            self.assertFalse(self.check(program, all_named=True))
            ctftrace("convert", "--merge", self.trace, self.dir / f"merged{seed}")
            self.assertFalse(self.check(program, self.dir / f"merged{seed}", all_named=True))
        self.each_seed(test)

    def test_the_time_between_snapshots(self):
        def test(seed, chance):
            def between(_, pid):
                if chance.random() < 0.5:
                    ctftrace("snapshot", pid)
            self.check(self.record(seed, FLIGHT, between), all_named=True)
        self.each_seed(test)

    def test_a_kill_in_flight_mode(self):
        def between(step, pid):
            if step == PHASES:
                os.kill(pid, signal.SIGKILL)
        self.each_seed(lambda seed, _: self.assertFalse(
            self.check(self.record(seed, FLIGHT, between, -signal.SIGKILL), all_named=True)))

    def test_rules_from_the_start(self):
        def test(seed, _):
            for rules in RULES[1 + seed % 3::3]:
                program = self.record(seed, ("--wait", "forever", "-e", rules))
                self.assertFalse(self.check(program, all_named=True), rules)
        self.each_seed(test)

    def test_rules_that_change_from_outside_and_inside(self):
        def test(seed, chance):
            def inside(step, _):
                return "*" if step % 2 else chance.choice(RULES)

            def outside(step, pid):
                ctftrace("enable", pid, "--", inside(step, pid))
            for between in (inside, outside):
                program = self.record(seed, ("--wait", "forever"), between)
                self.assertFalse(self.check(program, all_named=True))
        self.each_seed(test)

    def test_rules_of_the_report(self):
        def test(seed, _):
            program = self.record(seed, ("--wait", "forever"))
            for rules in RULES[1:]:
                self.assertFalse(self.check(program, flags=("-e", rules), all_named=True), rules)
        self.each_seed(test)

    def test_dropped_events(self):
        def between(step, _):
            self.recorder.send_signal(signal.SIGSTOP if step in (0, 1, 2, 5) else signal.SIGCONT)
        self.each_seed(lambda seed, _: self.assertFalse(
            self.check(self.record(seed, ("--buffer", "64K", "--wait", "0"), between))))

    def test_what_the_size_cap_deleted(self):
        self.each_seed(lambda seed, _: self.assertFalse(self.check(
            self.record(seed, ("--wait", "forever", "--buffer", "64K", "--max-size", "1M")),
            all_named=True)))

    def test_a_missing_end(self):
        def test(seed, _):
            def between(step, _):
                if step == PHASES - 2:
                    self.recorder.send_signal(signal.SIGSTOP)
                    os.waitpid(self.recorder.pid, os.WUNTRACED)
                    shutil.copytree(self.trace, self.dir / f"cut{seed}")
                    self.recorder.send_signal(signal.SIGCONT)
            program = self.record(seed, ("--wait", "forever", "--buffer", "64K"), between)
            self.assertFalse(self.check(program, self.dir / f"cut{seed}"))
        self.each_seed(test)
