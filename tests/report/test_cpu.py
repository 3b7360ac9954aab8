"""CPU samples in reports and flame graphs, on programs whose answers are known."""
import functools
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from cases import by, new_folder, notes, pick, record, report, spender
from harness import CTFTRACE, Case, ctftrace, folded, run
from skips import perf_cannot_sample

MS = 10**6
TRUTH = {"half": 50, "third": 30, "fifth": 20}


@functools.cache
def sampled(*words):
    return record(new_folder(), spender(), *words, flags=("--cpu", "--stacks"))


def shares(result, key):
    whole = sum(row["self_ns"] for row in result["cpu"])
    return {row["function"]: 100 * row[key] / whole for row in result["cpu"]}


def weight_of(stacks, pattern):
    return sum(value for stack, value in stacks.items() if re.search(pattern, stack))


class Functions(Case):
    def test_shares_are_within_three_points_of_the_truth(self):
        run(spender(), "shares", env={"CTFTRACE_OUTPUT": self.dir / "linked", "CTFTRACE_CPU": "on"})
        for trace in (sampled("shares"), self.dir / "linked"):
            result = report(trace)
            for function, share in TRUTH.items():
                self.assertAlmostEqual(shares(result, "total_ns")[function], share, delta=3)
                self.assertGreater(shares(result, "self_ns")[function], 0.75 * share)  # The rest reads the clock.
            self.assertLess(shares(result, "self_ns")["recurse"], 3)
            self.assertAlmostEqual(shares(result, "total_ns")["recurse"], 20, delta=3)
            self.assertAlmostEqual(shares(result, "total_ns")["main"], 100, delta=3)
            self.assertAlmostEqual(result["trace"]["sampled_ns"], 1000 * MS, delta=60 * MS)
            self.assertEqual(sum(folded(trace, "-w", "cpu").values()), sum(row["self_ns"] for row in result["cpu"]))

    @unittest.skipIf(perf_cannot_sample(), "perf cannot sample here")
    def test_shares_are_within_three_points_of_perf(self):
        run("perf", "record", "-N", "-e", "cpu-clock", "-o", self.dir / "perf.data", spender(), "shares")
        listed = run("perf", "report", "--stdio", "--sort", "symbol", "-i", self.dir / "perf.data").stdout
        theirs = {name: float(share) for share, name in re.findall(r"([\d.]+)%\s+\[\.\] (\w+)", listed)}
        ours = shares(report(sampled("shares")), "total_ns")
        for function in TRUTH:
            self.assertAlmostEqual(ours[function], 100 * theirs[function] / sum(theirs[name] for name in TRUTH), delta=3)

    def test_a_range_has_only_its_own_samples(self):
        trace = sampled("scopes")
        whole = report(trace)["trace"]
        parts = [report(trace, flag, f"+{whole['duration_ns'] // 3}ns")["trace"]["sampled_ns"] for flag in ("--end", "--begin")]
        self.assertTrue(all(parts))
        self.assertEqual(sum(parts), whole["sampled_ns"])

    def test_without_samples_nothing_is_claimed(self):
        trace = record(self.dir, spender(), "scopes")
        result = report(trace)
        self.assertEqual((result["cpu"], result["trace"]["sampled_ns"]), ([], None))
        self.assertEqual({row["cpu_ns"] for row in result["scopes"]}, {None})
        self.assertIn("record with --cpu", ctftrace("export", "--to", "folded", "-w", "wall", trace).stderr)


class Scopes(Case):
    def test_each_scope_has_the_samples_that_fall_in_it(self):
        scopes = by("name", report(sampled("scopes"))["scopes"])
        for name, cpu_ms in (("app:request", 500), ("app:compute", 300), ("app:rest", 0)):
            self.assertAlmostEqual(scopes[name]["cpu_ns"], cpu_ms * MS, delta=30 * MS)
        stacks = folded(sampled("scopes"), "-w", "cpu")
        self.assertEqual(weight_of(stacks, "^spender;scope app:request;scope app:compute;.*third"), weight_of(stacks, "third"))
        self.assertAlmostEqual(weight_of(stacks, "^spender;scope app:request;main;.*fifth"), 200 * MS, delta=30 * MS)

    def test_a_run_whose_begin_was_held_back_has_its_samples(self):
        trace = record(self.dir, spender(), "scopes", flags=("--cpu", "-e", "app:compute[duration > 1ms]"))
        self.assertAlmostEqual(by("name", report(trace)["scopes"])["app:compute"]["cpu_ns"], 300 * MS, delta=30 * MS)


class WallTime(Case):
    def test_samples_and_waits_add_up_to_the_lives_of_the_threads(self):
        for words in (("scopes",), ("zeros", "nap"), ("thread",)):
            trace = sampled(*words)
            self.assertAlmostEqual(sum(folded(trace, "-w", "wall").values()), sum(row["time_ns"] for row in report(trace)["threads"]), delta=10 * MS)

    def test_a_wait_stands_under_its_scope_and_its_stack(self):
        stacks = folded(sampled("scopes"), "-w", "wall")
        self.assertGreater(weight_of(stacks, r"scope app:rest;.*nap;.*\(waiting in usleep\)$"), 270 * MS)
        self.assertEqual(weight_of(stacks, "third"), weight_of(folded(sampled("scopes"), "-w", "cpu"), "third"))

    def test_cpu_time_within_a_call_is_not_waiting_too(self):
        trace = sampled("zeros", "nap")
        result, stacks = report(trace), folded(trace, "-w", "wall")
        in_read = by("name", result["events"])["libc_io:read"]["time_ns"]
        self.assertGreater(in_read, 250 * MS)
        self.assertLess(weight_of(stacks, "waiting in read"), in_read - 240 * MS)
        self.assertAlmostEqual(result["threads"][0]["running_ns"], 300 * MS, delta=30 * MS)


class NotKnown(Case):
    def test_time_before_sampling_was_switched_on_is_not_known(self):
        trace = self.dir / "trace"
        recorder = self.start(CTFTRACE, "record", "-o", trace, "--cpu", "--", spender(), "await", "scopes", "await", "burn",
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=1)
        for command in ("disable", "enable"):
            ctftrace(command, "--cpu", int(recorder.stdout.readline()))
            recorder.stdin.write("\n")
        recorder.communicate()
        result = report(trace)
        self.assertGreater(by("function", result["cpu"])["(not known)"]["self_ns"], 450 * MS)
        self.assertEqual({row["cpu_ns"] for row in result["scopes"]}, {None})
        self.assertIn("Sampling was off", notes(result))
        self.assertGreater(weight_of(folded(trace, "-w", "wall"), r"\(not known\)"), 450 * MS)

    def test_a_ring_that_wrapped_leaves_the_start_of_its_thread_not_known(self):
        script = "import os, time\nwhile time.thread_time() < 0.4: os.stat('/')"
        trace = record(self.dir, "python3", "-c", script, flags=("--cpu", "--flight", "--snapshot-on", "exit", "--buffer", "256K"))
        result = report(trace)
        row = max(result["threads"], key=lambda each: each["time_ns"])
        self.assertGreater(row["unknown_ns"], row["time_ns"] / 2)
        self.assertEqual(sum(pick(row, "running_ns waiting_ns other_ns unknown_ns")), row["time_ns"])
        self.assertIn("the CPU figures are of the rest only", notes(result))


class GeneratedCode(Case):
    def generate(self, lines):
        pid, start, size = ctftrace("record", "-o", self.trace, "--cpu", "--", spender(), "generate").stdout.split()
        path = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(path.unlink)
        path.write_text(lines.format(start=start, size=size))
        self.touch(path, 0)
        return path

    def touch(self, path, seconds):
        when = max(file.stat().st_mtime for file in self.trace.rglob("stream*")) + seconds
        os.utime(path, (when, when))

    def hottest(self, *flags):
        return report(self.trace, *flags)["cpu"][0]["function"]

    def test_a_name_is_taken_as_it_is_and_stays_text(self):
        name = 'JS:*a b;</script>"\x1b[2J %s'
        self.generate("junk\n\n1 0 empty\n0x{start} 0x{size} " + name + "\n{start} {size} cut off")
        self.assertEqual(self.hottest(), name)
        self.assertNotIn("\x1b", ctftrace("report", self.trace).stdout)
        self.assertGreater(weight_of(folded(self.trace, "-w", "cpu"), r";JS:\*a b:</script>"), 150 * MS)
        ctftrace("report", "--html", self.dir / "page.html", self.trace)
        self.assertNotIn("b;</script>", (self.dir / "page.html").read_text())

    def test_an_address_with_two_names_says_so(self):
        self.generate("{start} {size} old\n{start} {size} new\n")
        self.assertEqual(self.hottest(), "new (or earlier code at its address)")

    def test_the_map_of_another_process_with_that_pid_is_not_used(self):
        path = self.generate("{start} {size} named\n")
        for seconds, words in ((-600, "older than the process"), (600, "written after")):
            self.touch(path, seconds)
            self.assertRegex(self.hottest(), "^0x")
            self.assertIn(words, notes(report(self.trace)))
        shutil.copy(path, self.dir)
        self.assertEqual(self.hottest("--symbols", self.dir), "named")

    @unittest.skipUnless(shutil.which("node"), "node is not installed")
    def test_node_names_its_functions(self):
        script = """function hotLoop() { let x = 0; for (let i = 0; i < 1e6; i++) x = (x + i) % 7; return x; }
                    const until = process.cpuUsage().user + 400000; while (process.cpuUsage().user < until) hotLoop();
                    console.log(process.pid)"""
        pid = ctftrace("record", "-o", self.trace, "--cpu", "--", "node", "--perf-basic-prof", "-e", script, cwd=self.dir).stdout.strip()
        self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink)
        rows = report(self.trace)["cpu"]
        self.assertGreater(sum(row["self_ns"] for row in rows if "hotLoop" in row["function"]), 250 * MS)
