"""`report` on traces made to order: races, time ranges, losses, flags and awkward text."""
import errno
import fcntl
import os
import random
import socket
import termios

from cases import MadeTrace, by, notes, pick, report
from harness import Case, ctftrace


class Made(Case):
    def setUp(self):
        super().setUp()
        self.made = MadeTrace(self.trace)

    def open(self, time, path, fd, **more):
        self.made.call(time, "libc_io:open", fd, path=path, **more)

    def scope(self, name, start, end, begun=True):
        if begun:
            self.made.add(start, f"{name}_begin")
        self.made.add(end, f"{name}_end", duration=end - start)


class Descriptors(Made):
    def test_a_descriptor_that_is_not_ready_has_no_error(self):
        self.open(10, "fifo", 3)
        for time, error in enumerate((errno.EIO, errno.EAGAIN, errno.EINPROGRESS, errno.EALREADY), 20):
            self.made.call(time, "libc_io:read", -1, fd=3, error=error)
        self.assertEqual(pick(report(self.made.write())["files"][0], "calls errors last_error"),
                         (5, 1, "Input/output error"))

    def test_a_timeout_is_an_error_only_on_a_socket_that_is_known_to_block(self):
        make = ("libc_net:socket", 3, {"type": socket.SOCK_STREAM})
        make_nonblocking = ("libc_net:socket", 3, {"type": socket.SOCK_STREAM | socket.SOCK_NONBLOCK})
        copy = ("libc_io:dup", 4, {"fd": 3})

        def set_flags(fd, flags):
            return "libc_io:fcntl", 0, {"fd": fd, "cmd": fcntl.F_SETFL, "arg": flags}

        for index, (errors, calls, fields) in enumerate((
                (1, [make], {}), (1, [make, copy], {"fd": 4}), (1, [make_nonblocking, set_flags(3, 0)], {}),
                (1, [("libc_net:accept4", 3, {"fd": 9, "flags": 0})], {}),
                (1, [("libc_net:socketpair", 0, {"type": socket.SOCK_STREAM, "fd": 5, "peer_fd": 3})], {}),
                (0, [], {}), (0, [make_nonblocking], {}), (0, [make], {"duration": 900}),
                (0, [make], {"flags": socket.MSG_DONTWAIT}), (0, [make, copy, set_flags(4, os.O_NONBLOCK)], {}),
                (0, [make, ("libc_io:ioctl", 0, {"fd": 3, "request": termios.FIONBIO})], {}),
                (0, [("libc_net:accept4", 3, {"fd": 9, "flags": socket.SOCK_NONBLOCK})], {}))):
            with self.subTest(calls=calls, fields=fields):
                made = MadeTrace(self.dir / str(index))
                for time, (name, result, given) in enumerate(calls, 10):
                    made.call(time, name, result, **given)
                made.call(9_000_000, "libc_net:recv", -1, **{"fd": 3, "error": errno.EAGAIN, "duration": 4_000_000} | fields)
                self.assertEqual(sum(row["errors"] for row in report(made.write())["files"]), errors)

    def test_a_close_that_returns_after_another_thread_s_open_leaves_that_file_open(self):
        self.open(10, "old", 3)
        self.made.call(30, "libc_io:close", fd=3, duration=15)
        self.open(20, "new", 3, tid=101)
        self.made.call(40, "libc_io:read", 9, fd=3, tid=101)
        files = by("path", report(self.made.write())["files"])
        self.assertEqual(pick(files["/cwd/old"], "calls bytes_read time_ns"), (2, 0, 16))
        self.assertEqual(pick(files["/cwd/new"], "calls bytes_read"), (2, 9))

    def test_a_child_has_the_descriptors_of_the_fork_whoever_speaks_first(self):
        self.open(10, "kept", 3)
        for pid, first_word in ((101, 25), (102, 90)):
            self.made.call(30 + pid - 101, "libc_proc:fork", pid, duration=12)
            child = MadeTrace(self.trace, pid, vppid=100, forked=1)
            child.call(first_word, "libc_io:write", pid, fd=3)
            child.write()
        self.made.call(40, "libc_io:close", fd=3)
        self.open(50, "later", 3)
        result = report(self.made.write())
        self.assertEqual(by("path", result["files"])["/cwd/kept"]["bytes_written"], 203)
        self.assertEqual(len(result["processes"]), 3)

    def test_a_parent_that_is_held_up_after_fork_still_has_one_child(self):
        self.open(10, "kept", 3)
        self.made.call(90, "libc_proc:fork", 101, duration=12)
        child = MadeTrace(self.trace, 101, vppid=100, forked=1)
        child.call(25, "libc_io:write", 7, fd=3)
        child.write()
        self.assertEqual(len(report(self.made.write())["processes"]), 2)

    def test_a_pid_that_comes_again_is_another_child(self):
        self.open(10, "kept", 3)
        self.made.call(40, "libc_io:close", fd=3)
        self.made.call(90, "libc_proc:fork", 101, duration=12)
        child = MadeTrace(self.trace, 101, vppid=100, forked=1)
        child.call(25, "libc_io:write", 7, fd=3)
        child.write()
        self.assertEqual(len(report(self.made.write())["processes"]), 3)

    def test_a_descriptor_whose_opening_is_unseen_never_takes_an_old_name(self):
        self.open(10, "closed", 3)
        self.made.call(20, "libc_io:close", fd=3)
        self.made.call(30, "libc_io:read", 5, fd=3)
        result = report(self.made.write())
        self.assertEqual(by("path", result["files"])["(descriptor 3 of made)"]["bytes_read"], 5)
        self.assertIn("1 descriptor", notes(result))

    def test_the_write_inside_fclose_is_timed_once(self):
        self.made.call(10, "libc_io:fopen", 3, path="out", duration=2)
        self.made.call(28, "libc_io:stdio_write", 4, fd=3, duration=7)
        self.made.call(30, "libc_io:fclose", fd=3, duration=10)
        self.assertEqual(report(self.made.write())["files"][0]["time_ns"], 12)


class Memory(Made):
    def test_a_realloc_that_returns_after_its_old_block_is_reused_frees_it_once(self):
        self.made.add(10, "libc_mem:malloc", size=100, ptr=16)
        self.made.add(20, "libc_mem:malloc", size=7, ptr=16, tid=101)
        self.made.add(30, "libc_mem:realloc", in_ptr=16, size=200, ptr=32)
        self.made.add(40, "libc_proc:exit", status=0)
        result = report(self.made.write())
        self.assertEqual(pick(result["memory"], "peak_bytes leaked_bytes"), (207, 207))
        self.assertTrue(result["exact"])

    def test_a_failed_realloc_keeps_its_block(self):
        self.made.add(10, "libc_mem:malloc", size=100, ptr=16)
        self.made.add(20, "libc_mem:realloc", in_ptr=16, size=1 << 50, ptr=0, error=12)
        memory = report(self.made.write())["memory"]
        self.assertEqual(pick(memory, "allocations failures leaked_bytes"), (1, 1, 100))

    def test_the_peak_is_of_processes_that_live_at_once(self):
        for pid, start, end in ((101, 10, 30), (102, 20, 40), (103, 50, 60)):
            child = MadeTrace(self.trace, pid)
            child.add(start, "libc_mem:malloc", size=pid, ptr=16)
            child.add(end, "libc_proc:exit", status=0)
            child.write()
        self.assertEqual(pick(report(self.trace)["memory"], "peak_bytes leaked_bytes"), (203, 306))

    def test_random_heaps_match_a_plain_model(self):
        chance, live, peak = random.Random(7), {}, 0
        for time in range(1, 20_000):
            address = 16 * chance.randrange(1, 3000)
            if address in live:
                del live[address]
                self.made.add(time, "libc_mem:free", ptr=address)
            else:
                live[address] = chance.randrange(5000)
                self.made.add(time, "libc_mem:malloc", size=live[address], ptr=address)
                peak = max(peak, sum(live.values()))
        self.assertEqual(pick(report(self.made.write())["memory"], "peak_bytes leaked leaked_bytes"),
                         (peak, len(live), sum(live.values())))


class Scopes(Made):
    def test_self_time_is_the_same_with_or_without_begin_events(self):
        for offset, begun in ((0, True), (1000, False)):
            for name, start, end in (("outer", 10, 110), ("middle", 20, 60), ("inner", 30, 40),
                                     ("inner", 70, 75), ("inner", 120, 127)):
                self.scope(f"{begun}:{name}", offset + start, offset + end, begun)
        scopes = by("name", report(self.made.write())["scopes"])
        for begun in (True, False):
            self.assertEqual([pick(scopes[f"{begun}:{name}"], "total_ns self_ns")
                              for name in ("outer", "middle", "inner")],
                             [(100, 55), (40, 30), (22, 22)])

    def test_percentiles_are_exact_for_few_runs_and_close_for_many(self):
        for name, count in (("a:few", 1000), ("a:many", 20_000)):
            for i in range(1, count + 1):
                self.scope(name, i * 10**8, i * 10**8 + i * 1000, begun=False)
        result = report(self.made.write())
        scopes = by("name", result["scopes"])
        self.assertEqual(pick(scopes["a:few"], "p50_ns p99_ns max_ns"), (500_000, 990_000, 10**6))
        self.assertAlmostEqual(scopes["a:many"]["p50_ns"] / 10_000_000, 1, delta=0.002)
        self.assertAlmostEqual(scopes["a:many"]["p99_ns"] / 19_800_000, 1, delta=0.002)
        self.assertIn("within 0.2%", notes(result))

    def test_a_function_left_by_longjmp_is_unfinished(self):
        self.made.add(10, "libc_func:entry", function=0x10)
        self.made.add(20, "libc_func:entry", function=0x20)
        self.made.add(50, "libc_func:exit", function=0x10)
        scopes = by("name", report(self.made.write())["scopes"])
        self.assertEqual(pick(scopes["0x10"], "count total_ns unfinished"), (1, 40, 0))
        self.assertEqual(pick(scopes["0x20"], "count unfinished"), (0, 1))


class Flags(Made):
    def setUp(self):
        super().setUp()
        for i in range(1, 31):
            self.open(i * 1000, f"file{i}", i, duration=i)
            self.made.add(i * 1000 + 1, "libc_mem:malloc", size=100, ptr=16 * i)
            self.made.call(100_000 + i * 1000, "libc_io:read", 100 - i, fd=i)

    def test_a_time_range_still_knows_earlier_files_and_blocks(self):
        result = report(self.made.write(), "--begin", "+101.5us", "--end", "+103.5us")
        self.assertEqual({pick(file, "path opens bytes_read") for file in result["files"]},
                         {("/cwd/file3", 0, 97), ("/cwd/file4", 0, 96)})
        self.assertEqual(pick(result["memory"], "allocations peak_bytes leaked_bytes"), (0, 3000, 0))

    def test_section_sort_and_top_are_read_as_people_type_them(self):
        trace = self.made.write()
        for flags in (("-s", "files", "--sort", "bytes_read", "-n", "2"),
                      ("--section", " Files, ", "--sort", "READ", "--top", " 2 ")):
            text = ctftrace("report", *flags, trace).stdout
            self.assertRegex(text, r"top 2 of 30\)\n.*\n.* /cwd/file1\n.* /cwd/file2\n$")
            self.assertNotIn("Memory", text)
        files = ctftrace("report", "-n", "all", trace).stdout.split("\n\n")[2]
        self.assertEqual(files.count("/cwd/file"), 30)

    def test_a_wrong_flag_is_named_with_a_way_out(self):
        trace = self.made.write()
        for flag, value, way_out in (("--section", "flies", "files"), ("--top", "ten", "20 or all"),
                                     ("--sort", "height", "heading"), ("--process", "9", "info"),
                                     ("--symbols", "/absent", "folder")):
            error = ctftrace("report", flag, value, trace, status=2).stderr
            self.assertIn(value, error)
            self.assertIn(way_out, error)


class Honesty(Made):
    def test_lost_events_are_declared(self):
        self.open(10, "file", 3)
        trace = self.made.write(discarded=42)
        self.assertEqual(pick(report(trace), "exact"), (False,))
        self.assertIn("inexact: The tracer lost 42 events", ctftrace("report", trace).stdout)

    def test_a_cut_off_trace_gives_a_report_a_note_and_status_1(self):
        self.open(10, "whole", 3)
        self.open(20, "cut", 4, tid=101)
        self.made.write()
        stream = self.made.folder / "stream_101"
        stream.write_bytes(stream.read_bytes()[:-9])
        result = report(self.trace, status=1)
        self.assertIn("/cwd/whole", by("path", result["files"]))
        self.assertIn("damaged", notes(result))

    def test_control_characters_and_bad_bytes_in_a_path_stay_text(self):
        self.open(10, "a\x1b[2J\n\"\udcff", 3)
        trace = self.made.write()
        self.assertEqual(report(trace)["files"][0]["path"], "/cwd/a\x1b[2J\n\"\ufffd")
        self.assertIn(r'/cwd/a\x1b[2J\n"\xff', ctftrace("report", trace).stdout)

    def test_fields_of_the_wrong_kind_or_size_do_no_harm(self):
        chance = random.Random(3)
        names = ("libc_io:openat libc_io:dup2 libc_io:read libc_io:close_range libc_io:chdir "
                 "libc_io:inherited libc_io:fchdir libc_mem:calloc libc_mem:realloc libc_mem:free "
                 "libc_net:connect libc_lock:futex libc_proc:fork libc_proc:vfork libc_proc:wait "
                 "libc_proc:execv libc_proc:exit libc_func:entry libc_func:exit ctftrace:stack "
                 "ctftrace:module a:b_begin a:b_end libc_thread:end").split()
        fields = "ret fd dirfd path ptr size nmemb duration lock status function last id".split()
        values = (0, 1, 3, 100, -1, -100, 2**63 - 1, -2**63, "", "../..", "x" * 9000)
        for time in range(1, 3000):
            self.made.add(time, chance.choice(names), tid=chance.choice((100, 101)),
                          **{field: chance.choice(values) for field in chance.sample(fields, 5)})
        trace = self.made.write()
        self.assertGreater(report(trace, "--html", self.dir / "page")["trace"]["events"], 2000)
        for target in ("chrome", "folded"):
            ctftrace("export", "--to", target, trace)
