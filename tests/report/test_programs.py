"""`report` on recorded programs whose answers are known, and against strace and heaptrack."""
import re
import shutil
import unittest

from cases import MadeTrace, build, by, new_folder, notes, pick, record, report
from harness import CTFTRACE, LINK, SOURCE, Case, ctftrace, events, run, wait_for


class Heap(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = new_folder()
        cls.program = build("heap.c", cls.folder)
        cls.trace = record(cls.folder, cls.program)
        cls.result = report(cls.trace)

    def test_totals_are_exact(self):
        self.assertEqual(
            pick(self.result["memory"], "allocations bytes peak_bytes leaked leaked_bytes"),
            (1114, 64_000 + 1_000_000 + 1500 + 2100 + 12 + 5000, 1_000_000, 9, 2100 + 12 + 5000))
        self.assertTrue(self.result["exact"], notes(self.result))

    def test_each_site_is_exact(self):
        sites = {site["function"]: pick(site, "allocations bytes peak_bytes short_lived leaked_bytes")
                 for site in self.result["memory"]["sites"]}
        self.assertEqual(sites, {
            "churn": (1000, 64_000, 0, 1000, 0), "hoard": (100, 1_000_000, 1_000_000, 1, 0),
            "grow": (5, 1500, 0, 5, 0), "inlined_leak": (7, 2100, 0, 0, 2100),
            "copy": (1, 12, 0, 0, 12), "leak_in_child": (1, 5000, 0, 0, 5000)})

    def test_one_process_can_be_picked(self):
        child = by("exit_code", self.result["processes"])[7]
        alone = report(self.trace, "--process", child["pid"])
        self.assertEqual(pick(alone["memory"], "allocations peak_bytes"), (1, 5000))
        self.assertEqual(len(alone["processes"]), 1)

    def test_a_skipped_function_passes_its_allocations_to_its_caller(self):
        sites = by("function", report(self.trace, "--skip", "inlined_*")["memory"]["sites"])
        self.assertEqual(sites["leak"]["leaked_bytes"], 2100)

    def test_without_stacks_totals_hold_and_a_note_says_how_to_get_sites(self):
        result = report(record(self.folder, self.program, flags=()))
        self.assertEqual(result["memory"]["leaked_bytes"], self.result["memory"]["leaked_bytes"])
        self.assertIn("--stacks", notes(result))

    def test_the_caller_context_gives_sites_too(self):
        result = report(record(self.folder, self.program, flags=("--context", "caller")))
        self.assertEqual(by("function", result["memory"]["sites"])["churn"]["allocations"], 1000)

    def test_a_wrapped_ring_is_declared(self):
        flags = ("--flight", "--buffer", "64K")
        result = report(record(self.folder, self.program, 100_000, flags=flags))
        self.assertFalse(result["exact"])
        self.assertIn("wrapped", notes(result))

    def test_text_ranks_sites_on_one_screen(self):
        text = ctftrace("report", self.trace).stdout
        self.assertIn("1,114 allocations of 1.02 MiB, peak 977 KiB, leaked 6.95 KiB", text)
        self.assertRegex(text, r"(?s)977 KiB +100 .* hoard \(heap.c:\d+\) < main\n.*churn")
        self.assertLessEqual(text.count("\n"), 48)


class Files(Case):
    def test_bytes_follow_dup_chdir_streams_fork_and_exec(self):
        folder = self.dir.resolve()
        with open(folder / "peer", "w") as peer:
            trace = record(folder, build("files.c", folder), stdout=peer)
        files = by("path", report(trace)["files"])
        expected = {"copied": (1, 0, 1111, 0), "other": (1, 0, 7, 0), "sub/deep": (3, 0, 222, 0),
                    "absent": (0, 0, 0, 1), "stream": (2, 500, 10_003, 0), "sent": (1, 0, 500, 0),
                    "shared": (1, 0, 33, 0)}
        self.assertEqual({name: pick(files[str(folder / name)], "opens bytes_read bytes_written errors")
                          for name in expected}, expected)
        self.assertEqual(pick(files[(folder / "peer").read_text()], "kind opens bytes_written"),
                         ("socket", 1, 444))

    def test_a_shell_s_redirections_and_exit_codes_are_followed(self):
        folder = self.dir.resolve()
        script = "printf 12345 >a; cat <a | tr 1 2 >b; sh -c 'exit 3'; sh -c 'kill -9 $$'; exit 0"
        result = report(record(folder, "sh", "-c", script))
        files = by("path", result["files"])
        self.assertEqual(pick(files[f"{folder}/a"], "bytes_read bytes_written"), (5, 5))
        self.assertEqual(files[f"{folder}/b"]["bytes_written"], 5)
        self.assertEqual({row["command"]: row["status"] for row in result["processes"]},
                         {f"sh -c {script}": "exit 0", "cat": "exit 0", "tr 1 2": "exit 0",
                          "sh -c exit 3": "exit 3", "sh -c kill -9 $$": "SIGKILL"})

    def test_a_static_program_is_named_as_unseen(self):
        program = build("heap.c", self.dir, "-static")
        result = report(record(self.dir, "sh", "-c", f"{program} 5; exit 0"))
        self.assertIn(f"{program} 5", by("command", result["processes"]))
        self.assertIn("1 program that left no trace", notes(result))


class Crashes(Case):
    def test_a_flight_recording_says_where_its_process_crashed(self):
        source = self.dir / "fall.c"
        source.write_text("int *volatile nowhere;\nint main(void) {\n  *nowhere = 1;\n}\n")
        trace = record(self.dir, build(source, self.dir), flags=("--flight",), status=None)
        self.assertEqual(report(trace)["processes"][0]["status"], "SIGSEGV")
        self.assertRegex(ctftrace("report", trace).stdout, r"crashed in main \(fall.c:3\)")

    def test_a_flight_recording_of_a_killed_command_has_its_signal(self):
        trace = record(self.dir, "sh", "-c", "kill -9 $$", flags=("--flight",), status=None)
        self.assertEqual(pick(report(trace)["processes"][0], "status signal"), ("SIGKILL", 9))


class Locks(Case):
    def test_waits_are_counted_by_named_lock_apart_from_idle_ones(self):
        trace = record(self.dir, build("locks.c", self.dir))
        result = report(trace)
        locks = by("waits", result["locks"])
        self.assertEqual(len(result["locks"]), 3)
        self.assertEqual([pick(locks[waits], "name kind") for waits in (3, 2)],
                         [("table_lock", "mutex"), ("cache+0x40", "mutex")])
        self.assertEqual(locks[1]["allocated_by"][0]["function"], "make_lock")
        self.assertEqual([pick(waiter, "thread function waits") for waiter in locks[3]["waiters"]],
                         [("contender", "contend", 1)] * 3)
        waits = events(trace, "-e", "libc_lock:pthread_mutex_lock")
        self.assertEqual(sum(lock["wait_ns"] for lock in result["locks"]),
                         sum(wait["fields"]["duration"] for wait in waits))
        self.assertEqual({pick(idle, "name kind waits") for idle in result["idle"]},
                         {("never", "condition", 1), ("usleep", "sleep", 1),
                          ("pthread_join", "join", 6)})


class Scopes(Case):
    def test_scopes_functions_and_counters_are_exact(self):
        program = build("scopes.c", self.dir, "-O0", "-finstrument-functions",
                        "-finstrument-functions-exclude-file-list=include/", link=LINK)
        trace = record(self.dir, program)
        result = report(trace)
        scopes = by("name", result["scopes"])
        self.assertEqual([scopes[name]["count"] for name in ("main", "db:query", "db:step", "descend")],
                         [1, 10, 30, 150])
        steps = sorted(end["fields"]["duration"] for end in events(trace, "-e", "db:step_end"))
        self.assertEqual(pick(scopes["db:step"], "total_ns p50_ns p99_ns max_ns"),
                         (sum(steps), steps[14], steps[29], steps[29]))
        self.assertEqual(scopes["descend"]["total_ns"], scopes["descend"]["self_ns"])
        self.assertEqual(sum(scope["self_ns"] for scope in result["scopes"]),
                         scopes["main"]["total_ns"])
        self.assertEqual(result["counters"], [{"name": "queue:depth", "samples": 10, "min": -2,
                                               "mean": 2.5, "max": 7, "last": 7}])


@unittest.skipUnless(shutil.which("sqlite3"), "sqlite3 is not installed")
class Peers(Case):
    WORK = (SOURCE / "tests/bench/workloads/index.sql").read_text().replace("300000", "30000")

    @unittest.skipUnless(shutil.which("heaptrack"), "heaptrack is not installed")
    def test_allocations_and_peak_are_within_a_percent_of_heaptrack(self):
        work = self.WORK.replace("30000", "150000")
        ours = report(record(self.dir, "sqlite3", ":memory:", flags=(), input=work))["memory"]
        run("heaptrack", "-o", self.dir / "theirs", "sqlite3", ":memory:", input=work)
        theirs = run("heaptrack_print", *self.dir.glob("theirs.*")).stdout
        count = int(re.search(r"^calls to allocation functions: (\d+)", theirs, re.M)[1])
        peak = float(re.search(r"^peak heap memory consumption: ([\d.]+)M", theirs, re.M)[1]) * 1e6
        self.assertAlmostEqual(ours["allocations"] / count, 1, delta=0.01)
        self.assertAlmostEqual(ours["peak_bytes"] / peak, 1, delta=0.01)

    @unittest.skipUnless(shutil.which("strace"), "strace is not installed")
    def test_file_bytes_agree_with_strace(self):
        database, log = self.dir.resolve() / "shop.db", self.dir / "log"
        ours = by("path", report(record(self.dir, "sqlite3", database, input=self.WORK))["files"])
        database.unlink()
        run("strace", "-y", "-s0", "-o", log, "sqlite3", database, input=self.WORK)
        for path in (str(database), f"{database}-journal"):
            theirs = tuple(
                sum(map(int, re.findall(rf"^p?{verb}(?:64)?\(\d+<{re.escape(path)}>.* = (\d+)$",
                                        log.read_text(), re.M)))
                for verb in ("read", "write"))
            self.assertGreater(theirs[1], 0)
            self.assertEqual(pick(ours[path], "bytes_read bytes_written"), theirs)


class Rows(Case):
    """What belongs in one row, and what a row may claim."""

    def test_sleeps_have_a_row_for_each_line_or_without_stacks_for_each_thread_name(self):
        program = build("idler.c", self.dir, "-O0")
        for flags, key, wanted in ((("--stacks",), "function", {"back_off": 1, "throttle": 2, "sweep": 4}),
                                   ((), "thread", {"idler": 3, "janitor": 4})):
            rows = [row for row in report(record(self.dir, program, flags=flags))["idle"] if row["name"] == "usleep"]
            self.assertEqual({row["waiters"][0][key]: row["waits"] for row in rows}, wanted)
            for row in rows:
                self.assertEqual(row["wait_ns"], sum(waiter["wait_ns"] for waiter in row["waiters"]))

    def test_a_line_that_opens_with_and_without_stacks_has_one_row_of_descriptors(self):
        trace = record(self.dir, build("idler.c", self.dir, "-O0"), flags=("--stacks=libc_io:openat",))
        self.assertEqual([pick(row, "path count function") for row in report(trace)["descriptors"]],
                         [("/dev/null", 3, "main")])

    def test_a_process_that_still_runs_is_called_so(self):
        program = build("idler.c", self.dir, "-O0")
        for flags in ((), ("--flight",)):
            trace = self.dir / f"trace{len(flags)}"
            recorder = self.start(CTFTRACE, "record", "-o", trace, *flags, "--", program, "wait")
            recorder.stdout.readline()
            if flags:
                ctftrace("snapshot", recorder.pid)
            wait_for(lambda: "libc_io:write" in ctftrace("print", trace, status=None).stdout, "its events")
            result = report(trace)
            self.assertEqual([row["status"] for row in result["processes"]], ["running"])
            self.assertEqual("`ctftrace top`" in notes(result), not flags)
            recorder.communicate()
            self.assertEqual([row["status"] for row in report(trace)["processes"]], ["exit 0"])

    def test_what_was_not_recorded_is_not_called_none(self):
        made = MadeTrace(self.dir)
        made.add(1, "app:tick")
        trace = made.write()
        self.assertEqual(pick(report(trace)["processes"][0], "allocations peak_bytes"), (None, None))
        self.assertEqual(re.findall(r"\n([\w ]+): not recorded", ctftrace("report", "-s", "leaks,locks,scopes", trace).stdout),
                         ["Never freed", "Lock contention"])

    def test_a_path_that_goes_up_from_a_link_is_not_taken_for_another_file(self):
        folder = self.dir.resolve()
        (folder / "real/sub").mkdir(parents=True)
        (folder / "link").symlink_to("real/sub")
        trace = record(folder, "sh", "-c", "printf a >f; printf bb >link/../f; printf cccc >real/sub/../../f; "
                                           "cd -P link; printf dddddddd >../../f")
        self.assertEqual({row["path"]: row["bytes_written"] for row in report(trace)["files"] if row["bytes_written"]},
                         {f"{folder}/f": 5, f"{folder}/link/../f": 2, f"{folder}/link/../../f": 8})
