"""`diff`: what it matches, ignores and refuses, and its gate."""
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import MadeTrace, build, new_folder, pick, record, spender
from harness import CTFTRACE, Case, compile_program, ctftrace, json_of

MS = 10**6


def diff(*arguments, status=0):
    return json_of("diff", *arguments, status=status)


def changes(result):
    return {(row["figure"], row["name"]): (row["old"], row["new"]) for row in result["changes"]}


def refusals(result):
    return {row["figure"]: (row["side"], row["fails_gate"]) for row in result["not_compared"]}


class Made(Case):
    def made(self, runs=(), writes=(), pid=100, **options):
        """One thread runs the scopes (name, duration), and then writes the files (path, bytes)."""
        made, now = MadeTrace(Path(tempfile.mkdtemp(dir=self.dir)), pid), 1
        for name, duration in runs:
            made.add(now, f"{name}_begin")
            made.add(now + duration, f"{name}_end", duration=duration)
            now += duration + 1
        for fd, (path, size) in enumerate(writes, 3):
            made.call(now + 10 * fd, "libc_io:open", fd, path=path)
            made.call(now + 10 * fd + 5, "libc_io:write", size, fd=fd)
        return made.write(**options)

    def test_a_run_that_hangs_fails_the_gate_and_one_that_is_under_way_does_not(self):
        old = self.made([("a:get", 10 * MS)] * 4)
        for waited, status in (15 * MS, 0), (25 * MS, 1):
            made = MadeTrace(self.dir / str(waited))
            for start in 1, 11 * MS, 22 * MS:
                made.add(start, "a:get_begin")
                made.add(start + 10 * MS, "a:get_end", duration=10 * MS)
            made.add(33 * MS, "a:get_begin")
            made.add(33 * MS + waited, "a:tick")
            result = diff("--fail-over", "10%", "-f", "scopes.total_ns", old, made.write(), status=status)
            self.assertEqual(refusals(result), {"scopes.total_ns": ("new", True)} if status else {})

    def test_a_crash_on_the_new_side_alone_fails_the_gate(self):
        (self.dir / "file").write_text("text")
        good, bad = (record(self.dir, "sh", "-c", f"ulimit -c 0; read line <file; kill -{signal} $$", status=status)
                     for signal, status in ((0, 0), ("ABRT", -6)))
        gate = "--fail-over", "1000%", "-f", "files.bytes_read"
        self.assertIn("sh crashed on the new side", ctftrace("diff", *gate, good, bad, status=1).stderr)
        self.assertEqual([diff(*gate, bad, new)["gate"] for new in (good, bad)], ["passed"] * 2)

    def test_a_name_that_matches_no_row_fails_the_gate(self):
        same = [self.made([("a:get", 10 * MS)])] * 2
        self.assertIn("no row is named `a:gett`",
                      ctftrace("diff", "--fail-over", "10%", "--name", "a:*,a:gett", *same, status=1).stderr)
        self.assertIn("warning: no row is named", ctftrace("diff", "--name", "b:*", *same).stderr)

    def test_changes_are_ranked_by_size_and_small_ones_are_left_out(self):
        old = self.made([("a:tiny", MS), ("a:less", 50 * MS), ("a:more", 100 * MS), ("a:same", 90 * MS),
                         ("a:gone", 10 * MS)])
        new = self.made([("a:tiny", 3 * MS), ("a:less", 20 * MS), ("a:more", 200 * MS), ("a:same", 90 * MS),
                         ("a:new", 20 * MS)], pid=200)
        result = diff("-f", "scopes.total_ns", old, new)
        self.assertEqual([pick(row, "name change percent") for row in result["changes"]],
                         [("a:more", 100 * MS, 100), ("a:less", -30 * MS, -60), ("a:new", 20 * MS, None),
                          ("a:gone", -10 * MS, -100)])
        self.assertIsNone(result["gate"])
        self.assertIn(("scopes.total_ns", "a:tiny"), changes(diff("--ignore-below", "1ms", old, new)))
        self.assertRegex(ctftrace("diff", "-n", 1, old, new).stdout,
                         r"100 ms +200 ms +\+100 ms +\+100.0% +total_ns +a:more\n  and 7 more")

    def test_the_gate_fails_just_over_its_limit_and_only_for_what_is_chosen(self):
        old, at, over = (self.made([("a:b", time), ("a:c", MS)], [("/f", 5000)])
                         for time in (100 * MS, 110 * MS, 110 * MS + 1))
        self.assertEqual(diff("--fail-over", "10%", old, at)["gate"], "passed")
        self.assertEqual(diff("--fail-over", "10%", old, over, status=1)["gate"], "grew")
        self.assertIn("scopes.total_ns of a:b", ctftrace("diff", "--fail-over", "10%", old, over, status=1).stderr)
        for flags in (("-f", "files"), ("--name", "*:c"), ("--fail-over", "10.5 %")):
            ctftrace("diff", "--fail-over", "10%", *flags, old, over)
        ctftrace("diff", "--fail-over", "0%", over, old)

    def test_a_failed_gate_stays_failed_when_nobody_reads_its_output(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        old, new = self.made([("a:b", MS)]), self.made([("a:b", 99 * MS)])
        self.assertNotEqual(ctftrace("diff", "--fail-over", "1%", old, new, stdout=writer, status=None).returncode, 0)

    def test_percentiles_need_enough_runs(self):
        old, new = (self.made([("a:many", time)] * 500 + [("a:few", time)] * 9) for time in (20_000, 40_000))
        result = diff("-f", "scopes.p50_ns,scopes.p99_ns", old, new)
        self.assertEqual(changes(result), {(f"scopes.{key}_ns", "a:many"): (20_000, 40_000) for key in ("p50", "p99")})
        self.assertEqual({pick(row, "name reason") for row in result["not_compared"]}, {("a:few", "too few runs")})

    def test_files_with_passing_names_fail_the_gate_only_by_their_sum(self):
        def run(pid, size):
            return self.made(writes=[("/big", 10**7), (f"/proc/{pid}/task/{pid}/comm", 9000), (f"/tmp/x{pid}", size)])
        old = run(1, 50_000)
        self.assertEqual({name for _, name in changes(diff("--fail-over", "10%", old, run(2, 50_000)))},
                         {"/tmp/x1", "/tmp/x2"})
        result = diff("--fail-over", "10%", old, run(2, 60_000), status=1)
        self.assertEqual([row["name"] for row in result["changes"] if row["fails_gate"]], ["(files of one side only)"])

    def test_two_ranges_of_one_trace(self):
        trace = self.made([("a:b", 20 * MS), ("a:pause", 100 * MS), ("a:b", 60 * MS)])
        result = diff("--old-end", "+50ms", "--new-begin", "+100ms", "--name", "a:b", "-f", "scopes.total_ns", trace, trace)
        self.assertEqual(changes(result), {("scopes.total_ns", "a:b"): (20 * MS, 60 * MS)})
        self.assertEqual(diff("--fail-over", "10%", "--new-begin", "+9s", trace, trace, status=1)["gate"], "unknown")

    def test_a_side_that_lost_events_is_refused_and_fails_the_gate(self):
        whole, lossy = (self.made([("a:b", time)], [("/f", 1)], discarded=lost) for time, lost in ((90 * MS, 0), (MS, 5)))
        for pair, side in ((whole, lossy), "new"), ((lossy, whole), "old"), ((lossy, lossy), "both"):
            result = diff("--fail-over", "10%", *pair, status=1)
            self.assertEqual((result["gate"], result["changes"]), ("unknown", []))
            self.assertEqual(pick(refusals(result), "scopes.total_ns files.calls"), ((side, True),) * 2)
        self.assertRegex(ctftrace("diff", whole, lossy).stdout, r"not compared: scopes.total_ns.*\(new: events are missing")

    def test_what_was_not_recorded_is_told_and_fails_a_gate_that_asks_for_it(self):
        plain, with_calls = self.made([("a:b", MS)]), self.made([("a:b", MS)], [("/f", 1)])
        done = ctftrace("diff", "--fail-over", "10%", plain, plain)
        self.assertIn("passes on what was compared", done.stderr)
        self.assertIn("record with --cpu", done.stdout)
        for flags in (("-f", "scopes,cpu"), ("-f", "leaks.leaked")):
            self.assertIn("could be compared", ctftrace("diff", "--fail-over", "10%", *flags, plain, plain, status=1).stderr)
        self.assertEqual(refusals(diff("--fail-over", "10%", with_calls, plain, status=1))["files.calls"], ("new", True))

    def test_a_scope_that_never_ends_is_no_gain(self):
        hung = MadeTrace(self.trace)
        hung.add(1, "a:b_begin")
        result = diff("--fail-over", "10%", self.made([("a:b", 90 * MS)]), hung.write(), status=1)
        self.assertEqual((result["changes"], refusals(result)["scopes.total_ns"]), ([], ("new", True)))

    def test_text_from_a_trace_stays_text(self):
        old, new = (self.made(writes=[("/\x1b[2J\n", size)]) for size in (1, 9000))
        done = ctftrace("diff", "--fail-over", "1%", old, new, status=1)
        self.assertIn("/\\x1b[2J\\n", done.stdout)
        self.assertNotIn("\x1b", done.stdout + done.stderr)

    def test_a_wrong_call_is_named(self):
        for flag, value in (("--fail-over", "0.1"), ("--fail-over", "-5%"), ("--fail-over", ""), ("--figures", "scopes.nope"),
                            ("--figures", ""), ("--ignore-below", "soon")):
            self.assertIn(flag, ctftrace("diff", flag, value, self.dir, self.dir, status=2).stderr)


class Recorded(Case):
    @classmethod
    def setUpClass(cls):
        cls.old, cls.new = (build("two_builds.c", new_folder(), flag) for flag in ("-UIS_NEW", "-DIS_NEW=1"))
        cls.new = cls.new.rename(cls.new.with_name("renamed"))

    def test_two_builds_match_though_names_lines_and_addresses_differ(self):
        result = diff(*(record(self.dir, program, "exact") for program in (self.old, self.new)))
        found = changes(result)
        self.assertEqual({key: value for key, value in found.items() if key[0].startswith(("memory", "leaks"))
                          and key[1] != "(all)"},
                         {("memory.bytes", "keep"): (10_000, 30_000), ("memory.allocations", "keep"): (10, 30),
                          ("leaks.leaked_bytes", "keep"): (10_000, 30_000), ("leaks.leaked", "keep"): (10, 30)})
        self.assertGreaterEqual(found["locks.wait_ns", "(allocated in contend)"][1], 40 * MS)

    def test_a_binary_that_was_replaced_has_only_its_sums_compared(self):
        program, traces = self.dir / "program", []
        for built in (self.old, self.new):
            shutil.copy(built, program)
            traces.append(record(self.dir, program, "exact"))
        result = diff("--fail-over", "900%", "-f", "leaks.leaked_bytes", *traces, status=1)
        self.assertEqual(changes(result), {("leaks.leaked_bytes", "(all)"): (10_000, 30_000)})
        self.assertIn("--symbols", result["not_compared"][0]["reason"])
        folder = new_folder()
        shutil.copy(self.old, folder / "program")
        ctftrace("diff", "--fail-over", "900%", "-f", "leaks.leaked_bytes", "--symbols", folder, *traces)

    def test_calls_that_rules_left_out_are_not_taken_for_none(self):
        whole, narrow = (record(self.dir, self.new, "exact", flags=flags) for flags in ((), ("-e", "*,-libc_mem:*")))
        result = diff("--fail-over", "10%", "-f", "memory,leaks,files.calls", whole, narrow, status=1)
        self.assertEqual((result["changes"], set(refusals(result).values())), ([], {("new", True)}))
        self.assertNotIn("files.calls", refusals(result))

    def test_a_sampled_heap_changes_only_beyond_its_error(self):
        first, again, grown = (record(self.dir, program, "heap", flags=("--heap", "sampled:64K"))
                               for program in (self.old, self.old, self.new))
        gate = ("--fail-over", "0%", "-f", "memory.bytes")
        self.assertEqual(diff(*gate, first, again)["changes"], [])
        self.assertEqual({name for _, name in changes(diff(*gate, first, grown, status=1))} - {"(all)"}, {"keep"})

    def test_growth_that_few_samples_cannot_prove_is_not_passed_over_in_silence(self):
        # Blocks so far above the distance are all sampled. A change counts from about 20 MiB.
        (self.dir / "keep.c").write_text("""#include <stdlib.h>
            void *volatile kept;
            int main(int argc, char **argv) { for (int n = atoi(argv[1]); n--;) kept = malloc(2 << 20); }""")
        program = compile_program(self.dir / "keep.c", self.dir / "keep", "-fno-sanitize=all", link=[])
        old, same, more = (record(self.dir, program, n, flags=("--heap", "sampled:64K")) for n in (100, 101, 107))
        self.assertNotIn("not sure", ctftrace("diff", "-f", "leaks", old, same).stdout)
        self.assertIn("not sure: leaks.leaked_bytes went from 200 MiB to 214 MiB",
                      ctftrace("diff", "-f", "leaks", old, more).stdout)

    def test_two_snapshots_show_what_grew(self):
        recorder = self.start(CTFTRACE, "record", "-o", self.trace, "--flight", "--buffer", "64K", "--heap", "sampled:4K",
                              "--", self.new, "service", stderr=subprocess.DEVNULL)
        folders = []
        for _ in range(2):
            recorder.stdout.readline()
            folders.append(ctftrace("snapshot", recorder.pid).stdout.strip())
            recorder.stdin.write("x")
            recorder.stdin.flush()
        recorder.wait()
        old, new = changes(diff("--fail-over", "10%", "-f", "leaks", *folders, status=1))["leaks.leaked_bytes", "keep"]
        self.assertAlmostEqual(new / old, 2, delta=0.3)
        self.assertEqual(refusals(diff("--fail-over", "10%", *folders, status=1))["memory.bytes"], ("both", True))

    def test_peers_match_without_the_ports_that_the_kernel_picked(self):
        script = """if True:
            import socket, sys
            server = socket.create_server(("127.0.0.1", 0))
            socket.create_connection(server.getsockname()).sendall(bytes(int(sys.argv[1])))"""
        old, new = (record(self.dir, sys.executable, "-I", "-S", "-B", "-c", script, size, flags=()) for size in (2000, 5000))
        self.assertEqual(changes(diff("-f", "files.bytes_written", old, new))["files.bytes_written", "127.0.0.1:*"], (2000, 5000))

    def test_cpu_time_changes_only_beyond_its_error(self):
        def burnt(hz, times):
            return record(self.dir, spender(), *["burn"] * times, flags=(f"--cpu={hz}",))
        gate, short = ("--fail-over", "10%", "-f", "cpu.total_ns", "--name", "fifth"), burnt(250, 1)
        self.assertEqual(diff("-f", "cpu", short, burnt(10, 2))["changes"], [])
        result = diff(*gate, short, burnt(250, 4), status=1)
        self.assertEqual(result["not_compared"], [])
        old, new = changes(result)["cpu.total_ns", "fifth"]
        self.assertAlmostEqual(new - old, 600 * MS, delta=200 * MS)
