"""`ctftrace top`, on running programs and on a terminal."""
import fcntl
import json
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

from cases import PROGRAMS, build, by, new_folder, pick, report
from harness import CTFTRACE, LINK, Case, ctftrace, json_of, run, wait_for


def top(*operands):
    return json_of("top", *operands)


def top_when(condition, *operands):
    return wait_for(lambda: condition(result := top(*operands)) and result, "the threads to get there")


def calls(result):
    return sorted(row["call"] for row in result["threads"] if row["call"])


def child_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])


class Running(Case):
    @classmethod
    def setUpClass(cls):
        cls.hangs = build("hangs.c", new_folder(), link=LINK)
        cls.doings = build("doings.c", new_folder())

    def begin(self, *command, flags=(), before=()):
        self.recorder = self.start(*before, CTFTRACE, "record", "-q", "-o", self.trace, *flags, "--", *command,
                                   cwd=self.dir)
        self.addCleanup(self.recorder.wait, 30)
        self.addCleanup(self.recorder.stdin.close)
        self.said = self.recorder.stdout.readline().split()
        self.assertEqual(self.said[0], "ready")
        self.pid = child_of(self.recorder.pid)


class Once(Running):
    def assert_cycle(self, result, pid):
        [deadlock] = result["deadlocks"]
        self.assertEqual((deadlock["pid"], sorted(deadlock["locks"])), (pid, ["A", "B"]))
        tids = {(task / "comm").read_text().strip(): int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()}
        threads = by("thread", result["threads"])
        self.assertEqual({name: row["tid"] for name, row in threads.items()}, tids)
        self.assertEqual(pick(threads["left"], "call object holder holder_tid function state"),
                         ("pthread_mutex_lock", "B", "right", tids["right"], "a_then_b", "S"))

    def test_a_deadlock_comes_first_and_is_as_the_report_has_it(self):
        self.begin(self.hangs, "cycle", flags=["--stacks"])
        result = top(self.pid)
        self.assert_cycle(result, self.pid)
        self.assertRegex(ctftrace("top", self.pid).stdout,
                         r"(?s)^1 process, 5 threads, 1 deadlock\n\nDeadlock of 2 threads.* left +pthread_mutex_lock +B "
                         r"+right \d+ +a_then_b \(hangs.c:\d+\) < run.*\nThreads\n.* bystander ")
        os.kill(self.pid, signal.SIGKILL)
        self.recorder.wait(30)
        after = by("tid", report(self.trace)["blocked"])
        self.assertEqual(len(after), 5)
        for row in result["threads"]:
            self.assertLess(row["wait_ns"], 60e9)
            keys = " ".join(after[row["tid"]].keys() - {"wait_ns"})
            self.assertEqual(pick(row, keys), pick(after[row["tid"]], keys))

    def test_a_holder_that_may_have_let_go_is_not_claimed(self):
        self.begin(self.hangs, "returns")
        result = top(self.pid)
        self.assertEqual(result["deadlocks"], [])
        waiter = by("thread", result["threads"])["waiter"]
        self.assertEqual(pick(waiter, "object holder held_by"), ("A", None, f"last seen: hangs {self.pid}"))

    def test_a_stream_call_stands_for_the_read_within_it(self):
        self.begin(self.hangs, "stream")
        self.assertEqual(pick(by("thread", top(self.pid)["threads"])["reader"], "call object function"),
                         ("fgets", "(pipe of hangs)", "read_line"))

    def test_each_thread_has_its_cpu_use_call_object_and_line(self):
        for clock in "auto", "monotonic":
            with self.subTest(clock):
                self.trace, began = self.dir / clock, time.monotonic_ns()
                self.begin(self.doings, 0, flags=["--clock", clock])
                result = top_when(lambda r: calls(r) == ["read", "read", "recv"] and r["threads"][0]["cpu_percent"], self.pid)
                threads = by("thread", result["threads"])
                self.assertEqual(pick(result["threads"][0], "thread state call wait_ns stack program"),
                                 ("spinner", "R", None, None, None, "doings"))
                self.assertTrue(0 < threads["spinner"]["cpu_percent"] <= 100)
                self.assertTrue(0 < threads["spinner"]["cpu_ns"] < time.monotonic_ns() - began)
                self.assertEqual(pick(threads["\33[31m) R\n\ufffd"], "state cpu_percent call"), ("S", 0, None))
                self.assertEqual(threads["reader"]["object"], f"{self.dir.resolve()}/\33]0;{'0' * 120}")
                client = threads["client"]
                self.assertIn(f"127.0.0.1:{self.said[1]}", client["object"])
                source = (PROGRAMS / "doings.c").read_text().splitlines()
                self.assertIn("The client's line", source[client["stack"][-1]["line"] - 1])
                later = by("thread", top(self.pid)["threads"])["client"]["wait_ns"]
                self.assertTrue(client["wait_ns"] + 0.49e9 < later < time.monotonic_ns() - began)
                text = ctftrace("top", self.pid).stdout
                self.assertIn(r"\x1b[31m) R\n\xff", text)
                self.assertNotIn("\33", text)
                self.recorder.stdin.close()

    def test_a_call_that_is_switched_off_is_not_claimed(self):
        self.begin(self.hangs, "stream", flags=["-e", "-*"])
        result = top(self.pid)
        self.assertEqual((len(result["threads"]), calls(result)), (2, []))

    def test_record_stands_for_its_tree_and_no_pid_for_all(self):
        self.begin("sh", "-c", f"{self.hangs} cycle; true")
        pids = {self.pid, child_of(self.pid)}
        self.assertEqual({row["pid"] for row in top(self.recorder.pid)["threads"]}, pids)
        self.assertEqual({row["pid"] for row in top(self.pid)["threads"]}, {self.pid})
        self.assertLessEqual(pids, {row["pid"] for row in top()["threads"]})

    def test_more_threads_than_the_buffer_has_room_for_are_all_listed(self):
        self.begin(self.doings, 4200, flags=["--flight", "--buffer", "64K"])
        result = top_when(lambda r: len(calls(r)) > 4000 and r["notes"], self.pid)
        self.assertEqual(len({row["tid"] for row in result["threads"]}), 4205)
        self.assertIn("more threads", result["notes"][0])

    def test_it_changes_no_byte_of_shared_memory(self):
        self.begin(self.hangs, "stream", flags=["--flight"])
        maps = Path(f"/proc/{self.pid}/maps").read_text()
        folder = Path(re.search(r"/dev/shm/ctftrace-.*/", maps)[0])
        self.recorder.send_signal(signal.SIGSTOP)
        self.addCleanup(self.recorder.send_signal, signal.SIGCONT)
        os.waitid(os.P_PID, self.recorder.pid, os.WSTOPPED)

        def contents():
            found = {}
            for path in folder.iterdir():
                with open(path, "rb") as file:
                    found[path] = path.stat().st_blocks, file.read(1 << 20)
            return found
        wait_for(lambda: all(") S " in stat.read_text() for stat in Path(f"/proc/{self.pid}/task").glob("*/stat")),
                 "every thread to sleep")
        before = wait_for(lambda: (first := contents()) == contents() and first, "the program to rest")
        self.assertEqual(calls(top(self.pid)), ["fgets", "read"])
        self.assertTrue(contents() == before)
        self.assertEqual(list(self.trace.glob("*snapshot*")), [])

    def test_a_program_that_was_replaced_on_disk_keeps_its_names(self):
        self.begin(shutil.copy(self.hangs, self.dir), "cycle")
        os.replace(shutil.copy(self.doings, self.dir), self.dir / "hangs")
        self.assert_cycle(top(self.pid), self.pid)

    def container(self):
        command = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
        if subprocess.run([*command, "true"], capture_output=True).returncode:
            self.skipTest("user namespaces are not allowed")
        return command

    def test_a_container_with_its_own_pids_memory_and_files(self):
        (self.dir / "inside").mkdir()
        script = f'mount -t tmpfs none /dev/shm && mount -t tmpfs none inside && cp {self.hangs} inside && exec "$@"'
        self.begin("inside/hangs", "cycle", before=[*self.container(), "sh", "-c", script, "sh"])
        program = child_of(self.pid)
        for pid in self.pid, program:
            self.assert_cycle(top(pid), program)

    def test_a_container_within_a_recording(self):
        self.begin(*self.container(), self.hangs, "cycle")
        result, program = top(self.recorder.pid), child_of(self.pid)
        result["threads"] = [row for row in result["threads"] if row["pid"] != self.pid]
        self.assert_cycle(result, program)

    def test_a_process_that_proc_does_not_show_has_its_calls_and_no_cpu(self):
        self.begin(self.hangs, "cycle")
        result = json.loads(run(*self.container(), CTFTRACE, "top", "--json").stdout)
        threads = by("thread", [row for row in result["threads"] if row["pid"] == self.pid])
        self.assertEqual(pick(threads["left"], "object holder cpu_percent cpu_ns state"), ("B", "right", None, None, None))
        self.assertIn(f"hangs ({self.pid}) is not in this /proc", "\n".join(result["notes"]))

    def test_a_wrong_pid_is_refused_with_the_reason(self):
        self.assertIn("not traced", ctftrace("top", os.getpid(), status=1).stderr)
        self.assertIn("not a pid", ctftrace("top", "nginx", status=2).stderr)


class Terminal(Running):
    def open(self, *operands):
        self.master, self.slave = os.openpty()
        self.addCleanup(os.close, self.master)
        self.addCleanup(os.close, self.slave)
        self.modes, self.output = termios.tcgetattr(self.slave), ""
        self.resize(24, 80)
        self.top = self.start("setsid", "--ctty", CTFTRACE, "top", *operands, stdin=self.slave, stdout=self.slave,
                              env={"TERM": "xterm"})

    def resize(self, lines, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 65536).decode(errors="replace")
        return self.output

    def frame(self, condition):
        """The lines of the next whole frame that meets the condition."""
        def found():
            frames = [re.sub(r"\x1b\[\d*(;\d+)?[Km]|\r", "", each).split("\n") for each in self.read().split("\33[H")[1:-1]]
            return next(filter(condition, frames), None)
        lines = wait_for(found, "a frame")
        self.output = self.output[self.output.rindex("\33[H"):]
        return lines

    def assert_restored(self, status):
        wait_for(lambda: self.read() and self.top.poll() is not None, "its end")
        self.assertEqual((self.top.returncode, self.top.stderr.read()), (status, ""))
        self.assertIn("\33[?7h\33[?25h\33[?1049l", self.read().split("\33[H")[-1])
        self.assertEqual(termios.tcgetattr(self.slave), self.modes)

    def test_it_fits_the_window_through_a_resize_an_exec_and_the_end(self):
        self.begin(self.doings, 40)
        self.open(self.pid)
        lines = self.frame(lambda lines: "spinner" in lines[4])
        self.assertEqual((len(lines), lines[2]), (24, "Threads (top 20)"))
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertNotIn("\33", "".join(lines))
        self.resize(1, 1)
        self.frame(lambda lines: len(lines) == 1)
        self.resize(60, 200)
        lines = self.frame(lambda lines: len(lines) == 60)
        self.assertEqual((lines[2], sum(map(bool, lines))), ("Threads", 3 + 45))
        self.recorder.stdin.write("\n")
        self.recorder.stdin.flush()
        self.frame(lambda lines: re.search(r" cat +read ", lines[4]))
        self.recorder.stdin.close()
        self.assert_restored(0)
        self.assertIn(f"Process {self.pid} has ended", self.output)

    def test_keys_and_signals_put_the_terminal_back(self):
        self.begin(self.hangs, "cycle")
        for end, status in (b"q", 0), (b"\3", 0), (signal.SIGTERM, -signal.SIGTERM):
            self.open(self.pid)
            wait_for(lambda: "Deadlock" in self.read(), "a frame")
            self.assertNotEqual(termios.tcgetattr(self.slave), self.modes)
            os.write(self.master, end) if status == 0 else self.top.send_signal(end)
            self.assert_restored(status)

    def test_once_leaves_the_terminal_alone(self):
        self.begin(self.hangs, "cycle")
        self.open("--once", self.pid)
        wait_for(lambda: self.read() and self.top.poll() == 0, "its end")
        self.assertRegex(self.read(), r"(?s)Deadlock.* left +mutex_lock +B ")
        self.assertNotIn("\33[?", self.output)
