"""`report` on failed calls, descriptors left open, the latency of peers, and clients by host."""
import errno
import socket

from cases import MadeTrace, PROGRAMS, build, by, notes, pick, record, report
from harness import Case, compile_program, ctftrace

SERVER = "10.0.0.1:80"


class Made(Case):
    def setUp(self):
        super().setUp()
        self.made = MadeTrace(self.trace)

    def connect(self, time, fd=3, **more):
        self.made.call(time - 5, "libc_net:socket", fd, type=socket.SOCK_STREAM)
        self.made.call(time, "libc_net:connect", fd=fd, address=SERVER, **more)

    def write(self, time, fd=3, **more):
        self.made.call(time, "libc_io:write", 10, fd=fd, **more)

    def read(self, time, ret=20, fd=3, **more):
        self.made.call(time, "libc_io:read", ret, fd=fd, **more)

    def peer(self, keys, *flags):
        (row,) = report(self.made.write(), *flags)["peers"]
        return pick(row, keys)


class Latency(Made):
    def test_it_runs_from_the_last_write_of_a_request_to_the_last_read_of_its_answer(self):
        self.connect(20, duration=7)
        self.write(31)
        self.write(101)
        self.read(110, -1, error=errno.EAGAIN)
        self.read(400)
        self.read(450)
        self.write(1001)
        self.read(1030)
        self.made.call(9000, "libc_io:close", fd=3)
        result = report(self.made.write())
        self.assertEqual(result["peers"], [{
            "peer": SERVER, "latency_ns": 387, "answers": 2, "p50_ns": 30, "p99_ns": 350, "max_ns": 350,
            "first_byte_ns": 330, "connects": 1, "connect_ns": 7, "unanswered": 0, "unanswered_ns": 0}])
        self.assertEqual(pick(by("path", result["files"])[SERVER], "time_ns latency_ns"), (15, 387))

    def test_a_connect_that_does_not_block_lasts_until_its_result_is_read(self):
        self.connect(21, ret=-1, error=errno.EINPROGRESS)
        self.made.call(520, "libc_net:getsockopt", fd=3, level=socket.SOL_SOCKET,
                       option=socket.SO_ERROR, value=errno.ECONNREFUSED)
        self.made.call(530, "libc_io:close", fd=3)
        result = report(self.made.write())
        self.assertEqual(pick(result["peers"][0], "connects connect_ns unanswered p50_ns"), (1, 500, 0, None))
        self.assertEqual([pick(row, "path errno calls") for row in result["failures"]],
                         [(SERVER, errno.ECONNREFUSED, "connect")])

    def test_a_request_that_is_given_up_has_its_own_sum(self):
        self.connect(20)
        self.write(101)
        self.made.call(601, "libc_io:close", fd=3)
        self.assertEqual(self.peer("answers unanswered unanswered_ns"), (0, 1, 500))

    def test_connections_to_one_server_are_timed_apart_and_copies_together(self):
        self.connect(20)
        self.connect(40, 4)
        self.made.call(50, "libc_io:dup", 5, fd=4)
        self.write(101)
        self.write(201, 4)
        self.made.call(210, "libc_io:close", fd=4)
        self.read(250, fd=5)
        self.read(900)
        self.assertEqual(self.peer("answers p50_ns max_ns unanswered"), (2, 50, 800, 0))

    def test_an_answer_may_be_read_before_the_request_s_write_returns(self):
        self.connect(20)
        self.write(101)
        self.read(130, tid=101)
        self.read(5040, tid=101)
        self.write(5050, duration=50)
        self.assertEqual(self.peer("answers p50_ns max_ns latency_ns unanswered"), (2, 30, 40, 71, 0))

    def test_a_child_that_only_holds_the_connection_does_not_prolong_the_wait(self):
        self.connect(20)
        self.made.call(50, "libc_proc:fork", 200)
        self.write(101)
        self.made.call(601, "libc_io:close", fd=3)
        child = MadeTrace(self.trace, 200, forked=1, vppid=100)
        child.call(60, "libc_lock:sleep")
        child.add(9000, "libc_proc:exit", status=0)
        child.write()
        self.assertEqual(self.peer("unanswered unanswered_ns"), (1, 500))

    def test_a_datagram_with_no_sender_is_not_timed_where_two_peers_were_asked(self):
        self.made.call(5, "libc_net:socket", 3, type=socket.SOCK_DGRAM)
        self.made.call(10, "libc_net:sendto", 5, fd=3, address="10.0.0.1:53")
        self.made.call(20, "libc_net:sendto", 5, fd=3, address="10.0.0.2:53")
        self.read(90)
        self.assertEqual([pick(row, "answers unanswered") for row in report(self.made.write())["peers"]],
                         [(None, None)] * 2)

    def test_a_range_has_the_part_that_lies_within_it(self):
        self.connect(20)
        self.write(101)
        self.read(1000)
        self.assertEqual(self.peer("latency_ns", "--begin", "+285ns", "--end", "+485ns"), (200,))

    def test_it_is_unknown_where_reads_are_left_out(self):
        self.connect(20)
        self.write(101)
        self.read(1000)
        result = report(self.made.write(), "-e", "libc_io:write")
        self.assertEqual(pick(result["peers"][0], "latency_ns unanswered"), (None, None))
        self.assertIn("not timed", notes(result))


class Clients(Made):
    def test_they_are_summed_by_host_and_have_no_latency(self):
        for fd, address in enumerate(("10.0.0.7:1001", "10.0.0.7:1002", "[::1]:1003"), 4):
            self.made.call(100 * fd, "libc_net:accept", fd, fd=3, address=address)
            self.write(100 * fd + 10, fd)
            self.read(100 * fd + 20, fd=fd)
        result = report(self.made.write())
        self.assertEqual([pick(row, "host connections calls bytes_read bytes_written")
                          for row in result["clients"]],
                         [("10.0.0.7", 2, 4, 40, 20), ("[::1]", 1, 2, 20, 10)])
        self.assertEqual(result["peers"], [])

    def test_who_sends_the_first_datagram_is_the_client(self):
        self.made.call(11, "libc_net:sendto", 5, fd=3, address="10.0.0.1:53")
        self.made.call(50, "libc_net:recvfrom", 9, fd=3, address="10.0.0.1:53")
        self.made.call(60, "libc_net:recvfrom", 9, fd=3, address="10.0.0.2:999")
        self.assertEqual([row["host"] for row in report(self.made.write())["clients"]], ["10.0.0.2"])


class Files(Made):
    def test_each_has_the_percentiles_of_its_calls(self):
        self.made.call(10, "libc_io:open", 3, path="/data", duration=1)
        for n in range(2, 101):
            self.read(1000 * n, duration=n)
        self.assertEqual(pick(report(self.made.write())["files"][0], "p50_ns p99_ns max_ns latency_ns"),
                         (50, 99, 100, None))

    def test_failures_are_summed_by_path_and_error(self):
        for time, (call, error) in enumerate((("lstat", errno.ENOENT), ("stat", errno.ENOENT),
                                              ("lstat", errno.ENOENT), ("stat", errno.EACCES)), 10):
            self.made.call(time, f"libc_io:{call}", -1, path="conf", error=error)
        self.made.add(20, "libc_proc:execv", path="/tool", command="tool", error=errno.ENOEXEC)
        self.read(30, -1, error=errno.EAGAIN)
        self.assertEqual([pick(row, "count error calls path") for row in report(self.made.write())["failures"]],
                         [(3, "ENOENT", "lstat, stat", "/cwd/conf"), (1, "EACCES", "stat", "/cwd/conf"),
                          (1, "ENOEXEC", "execv", "/tool")])

    def test_a_range_leaves_open_what_is_closed_after_it(self):
        self.made.call(10, "libc_io:open", 3, path="/early")
        self.made.call(100, "libc_io:close", fd=3)
        self.made.call(110, "libc_io:open", 3, path="/late")
        trace = self.made.write()
        self.assertEqual([row["path"] for row in report(trace, "--end", "+50ns")["descriptors"]], ["/early"])
        self.assertEqual([row["path"] for row in report(trace)["descriptors"]], ["/late"])


class WithoutErrno(Case):
    def test_a_library_or_a_name_that_is_not_found_is_a_failure(self):
        (self.dir / "asks.c").write_text("""
            #include <dlfcn.h>
            #include <netdb.h>
            int main(void) {
              struct addrinfo *found, numeric = {.ai_flags = AI_NUMERICHOST};
              return dlopen("/absent/plugin.so", RTLD_NOW) || dlopen("/absent/asked.so", RTLD_NOW | RTLD_NOLOAD) ||
                     !dlopen("libm.so.6", RTLD_NOW) || !getaddrinfo("no number", "80", &numeric, &found) ||
                     getaddrinfo("127.0.0.1", "80", &numeric, &found);
            }""")
        trace = record(self.dir, compile_program(self.dir / "asks.c", self.dir / "asks", link=["-ldl"]))
        self.assertEqual({pick(row, "count error errno calls path") for row in report(trace)["failures"]},
                         {(1, "not loaded", None, "dlopen", "/absent/plugin.so"),
                          (1, "EAI_NONAME", None, "getaddrinfo", "no number:80")})


class LeftOpen(Case):
    def setUp(self):
        super().setUp()
        self.program = build("left_open.c", self.dir, "-g", "-O0")
        self.kept = str(self.dir.resolve() / "kept")

    def test_only_what_a_process_opened_itself_is_listed_with_its_line(self):
        lines = (PROGRAMS / "left_open.c").read_text().splitlines()
        line = next(n for n, text in enumerate(lines, 1) if '"kept"' in text)
        for flags in ("--stacks",), ("--profile",), ():
            trace = record(self.dir, self.program, flags=flags)
            self.assertEqual([pick(row, "path count function line") for row in report(trace)["descriptors"]],
                             [(self.kept, 3, "main", line)])
        self.assertRegex(ctftrace("report", trace).stdout, rf"Descriptors left open\n.*\n.*kept.*left_open.c:{line}")

    def test_nothing_is_listed_where_rules_hide_the_closes(self):
        result = report(record(self.dir, self.program, flags=("-e", "*,-libc_io:close,-libc_io:write")))
        self.assertEqual(result["descriptors"], [])
        self.assertIn("not known what 2 processes left open", notes(result))
        self.assertIsNone(by("path", result["files"])[self.kept]["p99_ns"])
