"""Calls in progress, deadlocks, and the lifetimes of processes, threads and locks."""
import os
import signal

from cases import MadeTrace, build, by, new_folder, pick, record, report
from harness import CTFTRACE, LINK, Case, chrome_events, compile_program, ctftrace, events, run, wait_for


class Hanging(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = build("hangs.c", new_folder(), link=LINK)

    def begin(self, mode, *flags):
        self.recorder = self.start(CTFTRACE, "record", "-q", "-o", self.trace, *flags, "--",
                                   self.program, mode)
        self.assertEqual(self.recorder.stdout.readline(), "ready\n")
        with open(f"/proc/{self.recorder.pid}/task/{self.recorder.pid}/children") as children:
            self.pid = int(children.read().split()[0])

    def finish(self):
        self.recorder.communicate("\n", timeout=30)
        return report(self.trace)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.recorder.wait(30)
        return report(self.trace)

    def at_exit(self, mode, *flags):
        self.begin(mode, *flags)
        return self.finish()

    def snapshots(self):
        return sorted(self.trace.glob("*-snapshot-*"))

    def causes(self):
        return [(path / "metadata").read_bytes().split(b'snapshot_cause = "')[1].split(b'"')[0].decode()
                for path in self.snapshots()]

    def snapshot(self):
        count = len(self.snapshots())
        os.kill(self.pid, signal.SIGUSR2)
        wait_for(lambda: len(self.snapshots()) > count, "a snapshot")


def waits_of(rows):
    return {row["thread"]: pick(row, "call object holder") for row in rows}


class Deadlocks(Hanging):
    def test_a_cycle_names_its_locks_holders_and_lines_after_a_kill(self):
        self.begin("cycle")
        result = self.kill()
        [deadlock] = result["deadlocks"]
        self.assertEqual(sorted(deadlock["locks"]), ["A", "B"])
        self.assertEqual(waits_of(deadlock["threads"]), {
            "left": ("pthread_mutex_lock", "B", "right"), "right": ("pthread_mutex_lock", "A", "left")})
        blocked = by("thread", result["blocked"])
        self.assertEqual(pick(blocked["bystander"], "object holder"), ("A", "left"))
        self.assertEqual(pick(blocked["reader"], "call object function"),
                         ("read", "(pipe of hangs)", "read_pipe"))
        self.assertEqual(blocked["left"]["function"], "a_then_b")
        self.assertEqual(pick(by("name", result["locks"])["A"], "waits wait_ns"),
                         (2, blocked["right"]["wait_ns"] + blocked["bystander"]["wait_ns"]))
        self.assertGreaterEqual(by("path", result["files"])["(pipe of hangs)"]["time_ns"],
                                blocked["reader"]["wait_ns"])
        self.assertEqual(pick(result["processes"][0], "signal"), (9,))
        self.assertRegex(ctftrace("report", self.trace).stdout,
                         r"^.*\n.*\n\nDeadlocks\n.*\n(.*(left .* B +right|right .* A +left) .*hangs.c:\d+.*\n){2}"
                         r"\nCalls in progress")
        run("babeltrace2", self.trace)

    def test_with_stacks_a_wait_has_its_callers(self):
        left = by("thread", self.at_exit("cycle", "--stacks")["blocked"])["left"]
        self.assertEqual([frame["function"] for frame in left["stack"][:2]], ["a_then_b", "run"])

    def test_a_cycle_may_run_through_a_join_and_a_write_lock(self):
        [deadlock] = self.at_exit("join")["deadlocks"]
        self.assertEqual(deadlock["locks"], ["W"])
        self.assertEqual({row["thread"]: row["holder"] for row in deadlock["threads"]},
                         {"joiner": "reader", "reader": "joiner"})

    def test_a_thread_may_wait_for_itself(self):
        self.assertEqual([row["locks"] for row in self.at_exit("self")["deadlocks"]], [["A"]])

    def test_a_timed_wait_is_no_deadlock(self):
        result = self.at_exit("timed")
        self.assertEqual(result["deadlocks"], [])
        self.assertEqual(waits_of(result["blocked"])["right"], ("pthread_mutex_timedlock", "A", "left"))

    def test_a_lock_that_changed_hands_has_its_new_holder(self):
        [deadlock] = self.at_exit("heir")["deadlocks"]
        self.assertEqual({row["thread"]: row["holder"] for row in deadlock["threads"]},
                         {"first": "heir", "heir": "first"})

    def test_a_former_holder_makes_no_deadlock(self):
        self.begin("stale", "--flight")

        def main_waits():
            self.snapshot()
            return waits_of(report(self.trace)["blocked"]).get("hangs", "?")[0] == "pthread_mutex_lock"

        wait_for(main_waits, "the main thread's wait")
        result = self.kill()
        self.assertEqual(result["deadlocks"], [])
        self.assertEqual(waits_of(result["blocked"])["first"], ("pthread_mutex_lock", "A", "heir"))

    def test_a_deadlock_causes_one_snapshot(self):
        self.begin("cycle", "--flight")
        wait_for(self.snapshots, "a snapshot")
        self.assertEqual(len(report(self.trace)["deadlocks"]), 1)
        self.snapshot()
        result = self.kill()
        self.assertEqual(self.causes(), ["deadlock", "SIGUSR2", "killed by SIGKILL"])
        self.assertEqual(len(result["deadlocks"]), 1)
        self.assertEqual(by("name", result["locks"])["B"]["waits"], 1)
        ctftrace("check", self.trace)


class OpenCalls(Hanging):
    def test_a_wait_counts_once_when_it_returns_after_snapshots(self):
        self.begin("returns", "--flight")
        self.snapshot()
        self.snapshot()
        so_far = by("name", report(self.trace)["locks"])["A"]
        result = self.finish()
        [returned] = events(self.trace, "-e", "libc_lock:pthread_mutex_lock")
        self.assertEqual(pick(by("name", result["locks"])["A"], "waits wait_ns"),
                         (1, returned["fields"]["duration"]))
        self.assertEqual(so_far["waits"], 1)
        self.assertLess(so_far["wait_ns"], returned["fields"]["duration"])
        self.assertEqual(result["blocked"], [])

    def test_a_stream_waits_in_the_programs_own_call(self):
        [row] = self.at_exit("stream")["blocked"]
        self.assertEqual(pick(row, "call object function"), ("fgets", "(pipe of hangs)", "read_line"))

    def test_so_does_one_whose_function_has_no_wrapper(self):
        self.begin("unwrapped")  # Its exit would wait to flush a stream.
        rows = [pick(row, "function call") for row in self.kill()["blocked"] if row["thread"] != "hangs"]
        self.assertEqual(sorted(rows),
                         [("get_wide", "stdio_read"), ("put_bytes", "stdio_write"), ("scan", "stdio_read")])

    def test_cancellation_and_longjmp_leave_a_call(self):
        self.assertEqual(self.at_exit("left")["blocked"], [])

    def test_a_child_has_none_of_its_parents_calls(self):
        self.assertEqual([pick(row, "pid thread") for row in self.at_exit("fork")["blocked"]],
                         [(self.pid, "reader")])

    def test_the_export_shows_an_open_call_as_unfinished(self):
        self.at_exit("self")
        exported = chrome_events(self.trace)
        self.assertEqual([step["args"] for step in exported if step["name"] == "pthread_mutex_lock"],
                         [{"on": "A", "unfinished": True}])


class Triggers(Hanging):
    def first_cause(self, mode, rules):
        self.begin(mode, "--flight", "--snapshot-on", rules)
        wait_for(self.snapshots, "a snapshot")
        return self.causes()[0]

    def test_an_open_call_triggers(self):
        self.assertEqual(self.first_cause("self", "libc_io:read[duration > 100ms && fd == 0]"),
                         "event libc_io:read, still open")

    def test_an_open_scope_triggers_and_a_closed_one_does_not(self):
        self.assertEqual(self.first_cause("scope", "job:*[duration > 100ms]"),
                         "event job:slow_end, still open")

    def test_what_is_not_known_yet_triggers_nothing(self):
        self.assertEqual(
            self.first_cause("scope", "libc_io:read[duration > 1ms && !(ret == 1)],"
                             "libc_io:read[duration > 1ms && fd == 77],job:slow_end[duration > 50ms]"),
            "event job:slow_end, still open")


class Lifetimes(Hanging):
    def compile(self, text):
        (self.dir / "it.c").write_text(text)
        return compile_program(self.dir / "it.c", self.dir / "it", "-w", link=[])

    def test_a_freed_lock_is_not_the_next_one_at_its_address(self):
        locks = report(record(self.dir, self.program, "reuse"))["locks"]
        self.assertEqual([pick(lock, "address waits") for lock in locks], [(locks[0]["address"], 1)] * 2)

    def test_a_killed_process_lives_until_its_last_call_ends(self):
        self.begin("self")
        result = self.kill()
        self.assertGreater(result["processes"][0]["time_ns"],
                           by("thread", result["blocked"])["twice"]["wait_ns"])

    def test_a_fault_is_a_crash_only_if_the_process_dies_of_it(self):
        program = self.compile("""
            #include <setjmp.h>
            #include <signal.h>
            static sigjmp_buf back;
            static void on_fault(int signal) { siglongjmp(back, 1); }
            int main(int argc, char **argv) {
              signal(SIGSEGV, argc == 3 ? SIG_DFL : on_fault);
              if (!sigsetjmp(back, 1)) *(volatile int *)16 = 0;
              return argc == 2 ? raise(SIGKILL) : 0;
            }""")
        for arguments, status, crashed in ([], "exit 0", False), ([1], "SIGKILL", False), \
                ([1, 2], "SIGSEGV", True):
            trace = record(self.dir, program, *arguments, flags=("--flight",), status=None)
            [process] = report(trace)["processes"]
            self.assertEqual((process["status"], bool(process["crashed_in"])), (status, crashed))

    def test_each_way_to_start_a_program_names_its_parent(self):
        program = self.compile("""
            #include <spawn.h>
            #include <stdlib.h>
            #include <unistd.h>
            extern char **environ;
            int main(void) {
              if (fork()) return wait(0) < 0;
              posix_spawn(0, "/bin/true", 0, 0, (char *[]){"spawned", 0}, environ);
              wait(0);
              if (!vfork()) execl("/bin/true", "vforked", NULL);
              wait(0);
              system(":");
              execl("/bin/true", "replaced", NULL);
            }""")
        printed = run("babeltrace2", record(self.dir, program)).stdout
        origins = [(line.split('procname = "')[1].split('"')[0], line.split("parent_process = ")[1])
                   for line in printed.split("\n") if "ctftrace:process:" in line]
        self.assertEqual(origins, [(name, f"{parent}, previous_process = {previous} }}")
                                   for name, parent, previous in [
            ("it", 0, 0), ("it", 1, 0), ("spawned", 2, 0), ("vforked", 2, 0), ("sh", 2, 0),
            ("replaced", 1, 2)]])

    def test_equal_pids_of_two_namespaces_are_two_processes(self):
        box = "unshare -Urpf"
        if run(*box.split(), "true", status=None).returncode:
            self.skipTest("needs user namespaces")
        inner = "sh -c 'exec 5>{0}; read x <{1}; (printf {0} >&5); exit {2}'"
        for name in "one", "two":
            os.mkfifo(self.dir / name)
        trace = record(self.dir, "sh", "-c",
                       f"{box} {inner.format('a', 'one', 3)} & {box} {inner.format('bb', 'two', 4)} & "
                       "exec 3>one 4>two; echo >&3; echo >&4; wait")
        result = report(trace)
        files = by("path", result["files"])
        self.assertEqual([files[str(self.dir.resolve() / name)]["bytes_written"] for name in ("a", "bb")],
                         [1, 2])
        self.assertEqual(sorted(row["exit_code"] for row in result["processes"] if row["pid"] == 1), [3, 4])
        self.assertEqual(len(result["processes"]), 7)
        exported = chrome_events(trace)
        self.assertEqual(len({step["pid"] for step in exported if step["name"] == "process_name"}), 7)

    def test_a_reused_tid_is_another_thread(self):
        made = MadeTrace(self.dir)
        for at in 100, 200:
            made.add(at, "libc_thread:start", tid=7, thread=1)
            made.call(at + 10, "libc_lock:pthread_mutex_lock", tid=7, lock=64)
            made.add(at + 20, "libc_thread:end", tid=7, thread=1)
        trace = made.write()
        self.assertEqual([row["waits"] for row in report(trace)["locks"][0]["waiters"]], [1, 1])
        exported = chrome_events(trace)
        self.assertEqual(len({step["tid"] for step in exported if step["ph"] == "X"}), 2)
