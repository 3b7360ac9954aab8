"""What the kernel says that processes and threads have used, in each mode."""
import json
import os
import subprocess
import unittest

from cases import by, notes, pick, record, report, spender
from harness import CTFTRACE, Case, chrome_events, ctftrace, events, run, wait_for
from skips import refused

MS, MIB = 10**6, 1 << 20
OWN_PIDS = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]


def readings(trace):
    return [event for event in events(trace, "-e", "ctftrace:usage", status=None)
            if event["name"] == "ctftrace:usage"]


class Usage(Case):
    def check_burn_and_grow(self, trace):
        (process,) = report(trace)["processes"]
        self.assertTrue(200 * MS <= process["user_ns"] + process["system_ns"] <= 2000 * MS, process)
        self.assertGreater(process["user_ns"], 100 * MS)
        self.assertTrue(64 * MIB <= process["peak_resident_bytes"] < 100 * MIB, process)
        self.assertGreaterEqual(process["minor_faults"], 64 * MIB // os.sysconf("SC_PAGESIZE"))
        self.assertIn("max RSS", ctftrace("report", trace).stdout)
        (exported,) = json.loads(ctftrace("export", "--to", "chrome", trace).stdout)["otherData"]["usage"]
        self.assertEqual(exported, {key: process[key] for key in exported})

    def test_a_short_process_has_its_figures_in_every_mode(self):
        for mode in ("stream", "flight"):
            with self.subTest(mode, how="recorded"):
                self.check_burn_and_grow(record(self.dir, spender(), "burn", "grow", flags=("--flight", "--snapshot-on", "exit") if mode == "flight" else ()))
            with self.subTest(mode, how="linked"):
                run(spender(), "burn", "grow", env={"CTFTRACE_OUTPUT": self.dir / mode, "CTFTRACE_MODE": mode, "CTFTRACE_SNAPSHOT_ON": "exit"})
                self.check_burn_and_grow(self.dir / mode)

    def test_a_merged_trace_keeps_the_figures(self):
        trace = record(self.dir, spender(), "burn", "grow", "thread", flags=())
        ctftrace("convert", "--merge", trace, self.dir / "merged")
        for section, keys in (("processes", "user_ns peak_resident_bytes"), ("threads", "thread running_ns waiting_ns")):
            before, after = ([pick(row, keys) for row in report(each)[section]] for each in (trace, self.dir / "merged"))
            self.assertEqual(before, after)

    def test_a_child_is_not_given_the_peak_of_its_parent(self):
        script = f"import subprocess; kept = b'x' * (100 << 20); subprocess.run(['{spender()}'])"
        rows = by("name", report(record(self.dir, "python3", "-c", script, flags=()))["processes"])
        self.assertLess(rows.pop("spender")["peak_resident_bytes"], 40 * MIB)
        self.assertGreater(max(row["peak_resident_bytes"] or 0 for row in rows.values()), 100 * MIB)

    def test_time_counts_through_exec_and_each_thread_has_its_own(self):
        result = report(record(self.dir, spender(), "burn", "exec", "thread", flags=()))
        (process,) = result["processes"]
        self.assertAlmostEqual(process["user_ns"] + process["system_ns"], 450 * MS, delta=50 * MS)
        for row in result["threads"]:
            self.assertEqual(sum(pick(row, "running_ns waiting_ns other_ns")), row["time_ns"], row)
        worker = by("thread", result["threads"])["worker"]
        self.assertAlmostEqual(worker["running_ns"], 200 * MS, delta=15 * MS)
        self.assertGreater(worker["waiting_ns"], 295 * MS)
        first, second = sorted((row["running_ns"] for row in result["threads"] if row is not worker), reverse=True)
        self.assertAlmostEqual(first, 200 * MS, delta=25 * MS)
        self.assertLess(second, 25 * MS)

    def test_waiting_is_not_known_where_rules_leave_calls_out(self):
        result = report(record(self.dir, spender(), "thread", flags=("-e", "*,-libc_lock:*")))
        self.assertEqual({row["waiting_ns"] for row in result["threads"]}, {None})

    def start_recording(self, *flags, command):
        trace = self.dir / "trace"
        recorder = self.start(CTFTRACE, "record", "-o", trace, *flags, "--", *command,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        return trace, recorder, int(recorder.stdout.readline())

    def test_a_killed_process_has_its_last_reading_and_its_size_over_time(self):
        trace, recorder, _ = self.start_recording(command=(spender(), "grow", "await", "die"))
        wait_for(lambda: any(event["fields"]["resident_bytes"] > 64 * MIB for event in readings(trace)), "a reading")
        recorder.communicate("\n")
        (process,) = report(trace)["processes"]
        self.assertEqual(process["status"], "SIGKILL")
        self.assertGreater(process["peak_resident_bytes"], 64 * MIB)
        self.assertLess(process["usage_until_ns"], process["start_ns"] + process["time_ns"])
        exported = chrome_events(trace)
        self.assertGreater(max(event["args"]["value"] for event in exported if event["name"] == "resident bytes"), 64 * MIB)
        ctftrace("report", "--html", self.dir / "page.html", trace)
        self.assertIn("RSS of spender", (self.dir / "page.html").read_text())

    def test_a_snapshot_has_the_figures_of_a_running_process(self):
        trace, recorder, pid = self.start_recording("--flight", command=(spender(), "burn", "grow", "await"))
        ctftrace("snapshot", pid)
        result = report(trace)
        recorder.communicate("\n")
        self.assertGreater(result["processes"][0]["peak_resident_bytes"], 64 * MIB)
        self.assertGreater(result["threads"][0]["running_ns"], 195 * MS, notes(result))

    @unittest.skipIf(refused("--map-root-user"), "user namespaces are not allowed")
    def test_a_pid_of_another_namespace_gets_no_figures_of_a_stranger(self):
        trace, recorder, _ = self.start_recording("--flight", command=(*OWN_PIDS[:-1], spender(), "await"))
        ctftrace("snapshot", recorder.pid)
        result = report(trace)
        recorder.communicate("\n")
        rows = by("name", result["processes"])
        self.assertEqual(pick(rows["spender"], "pid user_ns"), (1, None))
        self.assertIsNotNone(rows["unshare"]["user_ns"])

    @unittest.skipIf(refused("--map-root-user"), "user namespaces are not allowed")
    def test_a_tid_that_comes_again_in_a_linked_program_is_another_thread(self):
        tids = run(*OWN_PIDS, spender(), "reuse", env={"CTFTRACE_OUTPUT": self.dir / "trace"}).stdout.split()
        self.assertEqual(tids, ["500"] * 3)
        exported = chrome_events(self.dir / "trace")
        self.assertEqual(len({event["tid"] for event in exported if event["name"] == "app:visit"}), 3)
