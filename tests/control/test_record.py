"""ctftrace record: the command runs as it would alone, and the summary tells the truth."""
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

from harness import CC, CTFTRACE, ctftrace, events, info, run, wait_for
from subjects import PUPPET, TracerCase, buffers, folders, kill_standby, numbers, read, recordings, unsanitized


class Record(TracerCase):
    def record(self, *arguments, **options):
        return ctftrace("record", "-o", self.trace, *arguments, cwd=self.dir, **options)

    def serve_recorded(self, *flags):
        return self.serve(under=(CTFTRACE, "record", "--no-preload", "-o", self.trace, *flags, "--"), output=None)

    @unsanitized
    def test_the_host_gets_no_thread_and_no_descriptor(self):
        done = self.record("--", *PUPPET, "write 300000", "count threads", "count fds", "count handlers")
        self.assertEqual(done.stdout.split(), ["300000", "1", "3", "0"])
        self.assertEqual(len(folders(self.trace)), 1)
        text = read(self.trace, "ctftrace")
        self.assert_counts_up(numbers(text)[0], 300_000)
        self.assertIn("libc_mem:malloc", text)

    def test_the_summary_has_the_count_and_a_command_that_works(self):
        self.trace = self.dir / "it's here"
        lines = self.record("--no-preload", *PUPPET, "write 5", "fork 2").stderr.splitlines()
        self.assertRegex(lines[0], r"^ctftrace: 7 events of 2 processes, [\d.]+ \w+ with none lost")
        command = lines[1].removeprefix("ctftrace: next: ctftrace ")
        self.assertEqual(run("sh", "-c", f"{CTFTRACE} {command}", cwd=self.dir).stdout.count("test:number"), 7)

    def test_the_summary_counts_a_process_once_through_its_execs(self):
        for script, count in ("exec env env cat /dev/null", "1 process"), ("env cat /dev/null; exec cat /dev/null", "2 processes"):
            with self.subTest(script):
                self.assertIn(f" events of {count},", self.record("sh", "-c", script).stderr)

    def test_losses_are_counted_exactly_with_what_helps(self):
        done = self.record("--no-preload", "-q", "--buffer", "4K", "--wait=0", *PUPPET, "write 500000")
        (lost,) = re.findall(r"\Actftrace: (\d+) events lost; a larger --buffer helps", done.stderr)
        summary = info(self.trace)
        self.assertEqual((summary["discarded"], summary["events"]), (int(lost), 500_000 - int(lost)))

    def test_it_exits_as_the_command_did(self):
        self.record("--no-preload", *PUPPET, "write 2", "exit 42", status=42)
        self.record("--no-preload", *PUPPET, "write 3", f"crash {signal.SIGKILL}", status=-signal.SIGKILL)
        self.assertEqual(len(events(self.trace)), 5)
        self.assertEqual(list(self.trace.glob("*/.unfinished")), [])
        self.assertIn("SIGKILL", ctftrace("report", self.trace).stdout)

    def test_a_command_that_cannot_run_ends_as_in_a_shell_and_leaves_nothing(self):
        (self.dir / "plain").touch()
        self.assertIn("command not found", self.record("no-such-command", status=127).stderr)
        self.assertIn("Permission denied", self.record("./plain", status=126).stderr)
        self.assertIn("--buffer=4x: not a size", self.record("--buffer", "4x", "true", status=2).stderr)
        self.assertFalse(self.trace.exists())

    def test_signals_that_are_sent_to_it_reach_the_command(self):
        puppet = self.serve_recorded()
        puppet("write 9")
        puppet.process.send_signal(signal.SIGTERM)
        puppet.process.wait(30)
        self.assertIn("9 events", puppet.end(-signal.SIGTERM))
        self.assertEqual(numbers(read(self.trace)), {0: list(range(9))})

    @unsanitized
    def test_the_commands_signals_limits_and_environment_are_as_without_it(self):
        def odd_parent():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1000))
        for probe in (["grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits"], ["env"]):
            plain = run(*probe, preexec_fn=odd_parent).stdout.splitlines()
            traced = self.record("--flight", *probe, preexec_fn=odd_parent).stdout.splitlines()
            added = sorted(line.split("=")[0] for line in set(traced) ^ set(plain))
            self.assertEqual(added, ["CTFTRACE_RECORDING", "LD_PRELOAD"] if probe == ["env"] else [])

    def test_ctrl_c_on_a_terminal_reaches_the_command_once(self):
        script = ("import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [2, 10]); print(sys.stdin.isatty());"
                  "print(signal.sigwaitinfo([2]).si_pid); signal.sigwaitinfo([10]); print(signal.sigpending())")
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        process = self.start("setsid", "--ctty", CTFTRACE, "record", "--no-preload", "-o", self.trace,
                             "/usr/bin/python3", "-uc", script, stdin=slave)
        os.close(slave)
        self.assertEqual(process.stdout.readline(), "True\n")
        os.write(master, b"\x03")
        self.assertEqual(process.stdout.readline(), "0\n")
        process.send_signal(signal.SIGUSR1)
        self.assertEqual(process.stdout.readline(), "set()\n")
        self.assertEqual(process.wait(30), 0)

    def start_daemon(self):
        """The command ends at once, and leaves a puppet that reads our pipe."""
        puppet = self.serve(under=(CTFTRACE, "record", "--no-preload", "-o", self.trace, "sh", "-c",
                                   'exec 3<&0; "$@" <&3 & exit 3', "sh"), output=None)
        self.assertIn("the command has ended", puppet.process.stderr.readline())
        puppet("write 4")
        return puppet

    def test_it_waits_for_daemons(self):
        self.start_daemon().end(3)
        self.assertEqual(len(events(self.trace)), 4)

    def test_an_interrupt_ends_the_wait_and_leaves_the_daemon_running(self):
        puppet = self.start_daemon()
        puppet.process.send_signal(signal.SIGINT)
        self.assertEqual(puppet.process.wait(30), 3)
        self.assertEqual(puppet("write 1000000"), 1_000_004)
        self.assertEqual(buffers(puppet.pid), [])
        self.assertIn("1 process left running", puppet.end(3))
        self.assertEqual(numbers(read(self.trace)), {0: list(range(4))})

    def test_where_record_is_killed_its_standby_drains_and_else_the_host_itself(self):
        for standby_too in (False, True):
            self.trace = self.dir / str(standby_too)
            puppet = self.serve_recorded("--wait", "forever", "--buffer", "64K")
            puppet("write 10")
            if standby_too:
                kill_standby(puppet.process.pid)
            puppet.process.kill()
            puppet.process.wait()
            self.assertEqual(puppet("write 99990"), 100_000)
            puppet.end(-signal.SIGKILL)
            wait_for(lambda: not recordings(puppet.process.pid), "the end of the recording")
            self.assert_counts_up(numbers(read(self.trace))[0], 100_000)

    def test_with_no_drain_left_a_packed_recording_counts_and_recover_has_the_rest(self):
        puppet = self.serve_recorded("--wait", "forever", "--buffer", "64K", "--compress", "zstd")
        puppet("write 10")
        kill_standby(puppet.process.pid)
        puppet.process.kill()
        puppet.process.wait()
        self.assertEqual(puppet("write 99990"), 100_000)
        puppet.end(-signal.SIGKILL)
        wait_for(lambda: "orphan" in ctftrace("ps").stdout.partition(f" {puppet.pid} ")[2].partition("\n")[0], "its end")
        self.assertIn("ctftrace recover", ctftrace("print", self.trace, status=None).stderr)
        ctftrace("recover", self.trace)
        summary = info(self.trace)
        self.assertGreater(summary["events"], 3000)
        self.assertEqual(summary["events"] + summary["discarded"], 100_000)
        self.assertEqual(recordings(puppet.process.pid), [])

    def test_a_stalled_drain_holds_up_no_start_and_a_thread_only_once(self):
        puppet = self.serve_recorded("--wait", "50ms", "--buffer", "64K")
        puppet.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, puppet.process.pid, os.WSTOPPED)
        puppet("fork 5")
        puppet("write 100000")
        puppet.process.send_signal(signal.SIGCONT)
        puppet.end()
        summary = info(self.trace)
        self.assertEqual(len(events(self.trace, "-e", "test:*")) + summary["discarded"], 100_005)
        self.assertEqual(numbers(read(self.trace, quiet=False))[1000], list(range(5)))

    def test_it_says_why_nothing_was_traced(self):
        run(*CC, "-static", "-xc", "-", "-o", self.dir / "static", input="int main(void) { return 0; }")
        self.assertRegex(self.record("./static").stderr, "nothing was traced: ./static is linked statically")
        self.assertRegex(self.record("--no-preload", "true").stderr, "nothing was traced: .*no event of its own")
        done = self.record("--no-preload", "-e", "test:numbr", *PUPPET, "write 1")
        self.assertRegex(done.stderr, "test:numbr matches no event.*nearest is test:number\n.*nothing was traced")

    @unsanitized
    def test_rules_are_checked_against_the_whole_tree(self):
        done = self.record("-q", "-e", "test:number[n > 1]", "sh", "-c", '"$@"; true', "sh", *PUPPET, "write 3")
        self.assertEqual((done.stderr, numbers(read(self.trace))), ("", {0: [2]}))
        done = self.record("-e", "libc_mem:malloc[sise > 1]", "true", status=2)
        self.assertIn("column 17: libc_mem:malloc has no field sise; the nearest is size", done.stderr)

    def test_a_program_that_starts_the_tracer_itself_joins_the_recording(self):
        done = self.record("--no-preload", *PUPPET, "start elsewhere", "write 2", "stop")
        self.assertEqual(done.stdout.split(), ["0", "2", "0"])
        self.assertEqual((len(events(self.trace)), (self.dir / "elsewhere").exists()), (2, False))

    def test_a_pipe_closes_when_the_command_closes_it(self):
        process = self.start(CTFTRACE, "record", "--no-preload", "-o", self.trace, "sh", "-c", "exec >&-; read -r line")
        self.assertEqual(process.stdout.read(), "")
        self.assertIsNone(process.poll())
        process.communicate("end\n", timeout=30)

    def test_the_processes_of_a_tree_share_one_clock(self):
        # Each child writes only between its parent's events, and the last ones after the clock is fixed.
        self.record("--no-preload", *PUPPET, *["write 1", "fork 1"] * 10, "clock 1100000", *["write 1", "fork 1"] * 10)
        order = re.findall(r"test:number.* thread = (\d+)", read(self.trace))
        self.assertEqual(order, ["0", "1000"] * 20)

    def test_idle_processes_hardly_wake(self):
        def switches(pid):
            text = "".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))
            return sum(map(int, re.findall(r"^voluntary_ctxt_switches:\s+(\d+)", text, re.M)))
        linked, recorded = self.serve("write 1", output=self.dir / "linked"), self.serve_recorded()
        recorded("write 1")
        wait_for(lambda: len(list(self.dir.glob("*/*/stream_0"))) == 2, "the first flushes")
        pids = linked.pid, recorded.pid, recorded.process.pid
        before = [switches(pid) for pid in pids]
        with self.assertRaises(subprocess.TimeoutExpired):
            linked.process.wait(3)
        woken = [switches(pid) - count for pid, count in zip(pids, before)]
        self.assertTrue(woken[0] <= 5 and woken[1] == 0 and woken[2] <= 5, woken)
        linked.end()
        recorded.end()
