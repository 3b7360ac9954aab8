"""`report` where the trace is partial or the range is: what it still knows, and what it does not."""
import json
import shutil

from cases import MadeTrace, build, notes, pick, record, report
from harness import Case, ctftrace, events


class Made(Case):
    def setUp(self):
        super().setUp()
        self.made = MadeTrace(self.trace)

    def test_a_close_that_is_stamped_very_late_still_closes_its_own_file(self):
        self.made.call(10, "libc_io:open", 3, path="old")
        self.made.call(20, "libc_io:open", 3, path="new", tid=101)
        self.made.call(30, "libc_io:close", fd=3)
        self.made.call(40, "libc_io:write", 9, fd=3, tid=101)
        self.made.call(50, "libc_io:close", fd=3, tid=101)
        self.assertEqual({pick(row, "path calls bytes_written")
                          for row in report(self.made.write())["files"]},
                         {("/cwd/old", 2, 0), ("/cwd/new", 3, 9)})

    def test_a_version_1_stream_that_starts_late_hides_the_directory_and_the_peak(self):
        self.made.call(10, "libc_io:open", 3, path="../up")
        self.made.add(20, "libc_mem:malloc", size=100, ptr=16)
        self.made.add(30, "libc_proc:exit", status=0)
        result = report(self.made.write(first_packet=5))
        self.assertEqual([row["path"] for row in result["files"]], ["./../up"])
        self.assertEqual(pick(result["memory"], "allocations peak_bytes leaked_bytes"),
                         (1, None, None))
        self.assertEqual([row["leaked_bytes"] for row in result["leaks"]], [100])

    def test_one_thread_s_gap_spoils_what_the_others_did_meanwhile(self):
        self.made.call(10, "libc_io:open", 3, path="innocent")
        self.made.add(11, "libc_mem:malloc", size=100, ptr=16)
        self.made.call(20, "libc_io:write", 7, fd=3)
        self.made.call(40, "libc_io:open", 4, path="/later")
        self.made.call(50, "libc_io:write", 5, fd=4)
        self.made.add(60, "libc_proc:exit", status=0)
        self.made.add(30, "libc_mem:free", ptr=0, tid=101)
        late = self.made.write(first_packet=5) / "made-100"
        self.made.folder = self.dir / "whole"
        self.made.write()
        shutil.copy(self.made.folder / "stream_100", late)
        result = report(self.trace)
        self.assertEqual({pick(row, "path bytes_written") for row in result["files"]
                          if row["bytes_written"]}, {("(descriptor 3 of made)", 7), ("/later", 5)})
        self.assertEqual(result["leaks"], [])
        self.assertEqual(result["trace"]["whole_since"], "1970-01-01T00:00:00.000000030Z")

    def test_an_address_that_is_given_out_twice_shows_that_frees_are_missing(self):
        for time, address in enumerate((16, 32, 16)):
            self.made.add(10 + time, "libc_mem:malloc", size=100, ptr=address)
        self.made.add(30, "libc_proc:exit", status=0)
        result = report(self.made.write())
        self.assertEqual(pick(result["memory"], "peak_bytes leaked_bytes"), (None, None))
        self.assertEqual(pick(result, "leaks exact"), ([], False))

    def test_a_scope_that_began_in_a_gap_has_no_self_time(self):
        self.made.add(100, "a:inner_end", duration=0)
        self.made.add(200, "a:outer_end", duration=150)
        self.made.add(300, "a:later_end", duration=50)
        result = report(self.made.write(first_packet=5))
        self.assertEqual({pick(row, "name total_ns self_ns") for row in result["scopes"]},
                         {("a:outer", 150, None), ("a:later", 50, 50)})
        self.assertIn("self time of 1 scope", notes(result))

    def test_ranges_share_out_the_time_of_calls_and_scopes(self):
        self.made.call(1000, "libc_io:open", 3, path="slow", duration=0)
        self.made.add(1000, "a:job_begin")
        self.made.call(4000, "libc_io:read", 9, fd=3, duration=3000)
        self.made.add(4000, "a:job_end", duration=3000)
        self.made.call(4000, "libc_lock:pthread_mutex_lock", lock=64, duration=3000, tid=101)
        trace = self.made.write()
        for flags, time, read in ((("--end", "+500ns"), 500, 0), (("--begin", "+2us"), 1000, 9),
                                  (("--begin", "+500ns", "--end", "+2us"), 1500, 0)):
            result = report(trace, *flags)
            self.assertEqual(pick(result["files"][0], "time_ns bytes_read"), (time, read))
            self.assertEqual(pick(result["scopes"][0], "total_ns self_ns unfinished"),
                             (time, time, 0))
            self.assertEqual(result["locks"][0]["wait_ns"], time)


class Recorded(Case):
    def run_kinds(self, *flags):
        folder = self.dir.resolve()
        return record(folder, build("kinds.c", folder), flags=flags)

    def test_the_tracer_s_table_gives_the_names_that_the_events_do(self):
        def written(trace):
            return {pick(row, "path kind bytes_written") for row in report(trace)["files"]
                    if row["bytes_written"]}
        whole = written(self.run_kinds())
        self.assertEqual(len(whole), 13)
        for flags in (("-e", "libc_io:*write"), ("--flight", "--buffer", "64K")):
            self.assertEqual(written(self.run_kinds(*flags)), whole)

    def test_every_output_says_what_it_covers_and_why_the_snapshot_was_taken(self):
        trace = self.run_kinds("--flight", "--buffer", "64K")
        covers = report(trace)["trace"]
        self.assertEqual(pick(covers, "snapshots snapshot_cause"), (1, "exit"))
        self.assertLess(covers["begin"], covers["whole_since"])
        self.assertLess(covers["whole_since"], covers["end"])
        self.assertRegex(ctftrace("report", trace).stdout,
                         r"\n[-\d]+ [\d:.]+ to [-\d :.]+, whole since [-\d :.]+\nSnapshot on exit\n")
        exported = json.loads(ctftrace("export", "--to", "chrome", trace).stdout)
        self.assertLessEqual(exported["otherData"]["covers"].items(), covers.items())
        self.assertIn("gaps", ctftrace("export", "--to", "folded", trace).stderr)

    def test_a_trace_with_no_calls_on_descriptors_has_no_names_of_files(self):
        printed = json.dumps(events(self.run_kinds("-e", "libc_mem:*"), "-e", "ctftrace:*"))
        self.assertIn("ctftrace:rules", printed)
        self.assertNotIn("by-openat", printed)

    def test_the_table_stays_bounded_however_many_files_come_and_go(self):
        folder = self.dir.resolve()
        trace = record(folder, build("kinds.c", folder), 100_000,
                       flags=("--flight", "--buffer", "64K"))
        self.assertIn(len(events(trace, "-e", "ctftrace:descriptor")), range(100, 10_000))
        self.assertEqual([row["path"] for row in report(trace)["files"]
                          if row["path"].startswith("(descriptor")], [])

    def test_threads_that_reuse_numbers_keep_their_own_bytes(self):
        folder = self.dir.resolve()
        program = build("reuse.c", folder)
        for flags in ((), ("--flight", "--buffer", "256K")):
            rows = [row for row in report(record(folder, program, flags=flags))["files"]
                    if row["bytes_written"]]
            self.assertEqual({row["path"] for row in rows}, {f"{folder}/{name}" for name in "aegk"})
            for row in rows:
                writes, rest = divmod(row["bytes_written"], ord(row["path"][-1]))
                self.assertEqual(rest, 0)
                if not flags:
                    self.assertEqual((writes, row["calls"]), (10_000, 30_000))
