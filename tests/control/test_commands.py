"""ps, enable, disable and snapshot, on a running process."""
import fcntl
import os
import signal
import unittest
from pathlib import Path

from harness import CTFTRACE, ctftrace, events, json_of, run
from subjects import OLDER_BUFFERS, PUPPET, SHARED_MEMORY, TracerCase, buffers, kill_standby, numbers, read, snapshots

RECORD = (CTFTRACE, "record", "--no-preload", "--")


def listed(pid):
    return [row for row in json_of("ps") if row["pid"] == pid
            and SHARED_MEMORY / row["buffer"] not in OLDER_BUFFERS]


class Rules(TracerCase):
    def test_changes_hold_as_soon_as_the_command_returns(self):
        for name, under in (("linked", ()), ("record", RECORD)):
            self.trace = self.dir / name
            puppet = self.serve("write 2", under=under, events="-*")
            for command, rules in (("enable", "test:*"), ("disable", "test:number"), ("enable", "test:number[n > 6]"),
                                   ("enable", "test:number"), ("disable", "test:number[n == 10]"), ("enable", "-*")):
                self.assertEqual(ctftrace(command, puppet.pid, rules).stderr, "")
                puppet("write 2")
            puppet.end()
            self.assertEqual(numbers(read(self.trace)), {0: [2, 3, 7, 8, 9, 11]})

    def test_the_pid_of_record_stands_for_its_processes(self):
        puppet = self.serve(under=RECORD, events="-*")
        ctftrace("enable", puppet.process.pid, "test:number")
        puppet("write 2")
        puppet.end()
        self.assertEqual(len(events(self.trace)), 2)

    def test_a_forked_child_starts_with_its_parents_rules(self):
        puppet = self.serve(events="-*")
        ctftrace("enable", puppet.pid, "test:number[n > 0]")
        puppet("fork 2")
        puppet.end()
        self.assertEqual(numbers(read(self.trace)), {1000: [1]})

    def test_bad_rules_are_refused_with_the_place_and_the_old_ones_stay(self):
        puppet = self.serve(events="test:rare")
        for rules, why in (("-*, test:text[cod > 1]", "column 15: test:text has no field cod; the nearest is code"),
                           ("-*, test:text[code >", "column 21"), (" ", "no rule")):
            self.assertIn(why, ctftrace("enable", puppet.pid, rules, status=2).stderr)
        self.assertIn("nearest is test:number", ctftrace("enable", puppet.pid, "test:numbers").stderr)
        many = ",".join(f"test:rare*{'*' * i}x" for i in range(40))
        ctftrace("enable", puppet.pid, many)
        self.assertIn("64 rules", ctftrace("enable", puppet.pid, many.replace("x", "y"), status=1).stderr)
        puppet("rare 1")
        puppet("write 1")
        puppet.end()
        self.assertEqual([event["name"] for event in events(self.trace)], ["test:rare"])


class Flags(TracerCase):
    def test_a_value_may_follow_its_flag_in_any_of_the_usual_ways(self):
        for flags in (("-e", "a:b"), ("-ea:b",), ("-e=a:b",), ("--events", "a:b"), ("--events=a:b",),
                      ("-e", "a:b", "--events=c:d")):
            rules = "a:b,c:d" if len(flags) == 3 else "a:b"
            for words in ((*flags, "--", PUPPET[-1]), (PUPPET[-1], *flags)):
                self.assertIn(f"-e {rules} picks no event", ctftrace("list", *words).stderr)

    def test_a_wrong_flag_is_refused_by_name_and_no_name_may_be_cut_short(self):
        for words, why in ((("record", "--fligh", "true"), "--fligh: no such flag; did you mean --flight?"),
                           (("ps", "--json=1"), "--json takes no value"),
                           (("list", "--event"), "--event: no such flag; did you mean --events?"),
                           (("list", "-e"), "-e needs a value: -e RULES"),
                           (("record", "-quiet", "true"), "-quiet: no such flag; did you mean --quiet?"),
                           (("snapshot", "-x"), "-x: no such flag; try `ctftrace snapshot --help`")):
            self.assertEqual(ctftrace(*words, status=2).stderr, f"ctftrace: {why}\n")

    def test_a_common_slip_is_answered_with_what_was_meant(self):
        for words, status, advice in ((("./app",), 2, "`ctftrace record -- PROGRAM`"),
                                      (("report", "--html", "trace"), 2, "--html took the last word for its FILE"),
                                      (("record", "--cpu", "100", "true"), 127, "--cpu=HZ"),
                                      (("record", "4242"), 127, "cannot attach"),
                                      (("record", "--stacks", "libc_io:open", "true"), 127, "--stacks="),
                                      (("record", "ls -d /"), 127, "sh -c"),
                                      (("record", "A=1", "true"), 127, "`env`"),
                                      (("record", "--snapshot-on", "crash", "true"), 0, "does nothing without --flight")):
            self.assertIn(advice, run(CTFTRACE, *words, status=status, cwd=self.dir).stderr)


class Targets(TracerCase):
    COMMANDS = (("enable", "*"), ("disable", "*"), ("snapshot",))

    def test_a_process_that_is_not_traced_gets_a_message_and_no_signal(self):
        puppet = self.serve(output=None)
        for command, *rules in self.COMMANDS:
            self.assertIn("is not traced", ctftrace(command, puppet.pid, *rules, status=1).stderr)
            self.assertIn("no such process", ctftrace(command, 4_999_999, *rules, status=1).stderr)
            self.assertIn("not a pid", ctftrace(command, "12x", *rules, status=2).stderr)
        self.assertEqual(puppet("write 1"), 1)
        puppet.end()

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_another_user_may_not(self):
        puppet = self.serve("write 1", mode="flight")
        self.assertEqual(buffers(puppet.pid)[0].stat().st_mode & 0o777, 0o600)
        with open(CTFTRACE, "rb") as tool:
            as_nobody = {"user": 65534, "pass_fds": [tool.fileno()], "cwd": "/"}
            path = f"/proc/self/fd/{tool.fileno()}"
            for command, *rules in self.COMMANDS:
                self.assertIn("another user", run(path, command, puppet.pid, *rules, status=1, **as_nobody).stderr)
            self.assertNotIn(f" {puppet.pid} ", run(path, "ps", **as_nobody).stdout)
        puppet.end()

    def test_ps_shows_counts_and_then_the_orphan(self):
        puppet = self.serve("write 1000", "large 40000", mode="flight", buffer="64K")
        (row,) = listed(puppet.pid)
        self.assertEqual((row["written"], row["lost"], row["held_bytes"], row["state"], row["output"]),
                         (1000, 1, 16_000, "running", str(self.trace)))
        self.assertRegex(ctftrace("ps").stdout, rf"{puppet.pid} +puppet +flight +running +1000 +1 +24%")
        kill_standby(puppet.pid)
        puppet.process.kill()
        puppet.end(-signal.SIGKILL)
        self.assertEqual(listed(puppet.pid)[0]["state"], "orphan")
        ctftrace("recover", self.trace)
        self.assertEqual(listed(puppet.pid), [])

    def test_snapshot_returns_with_the_folder_whole(self):
        for name, under in (("linked", ()), ("record", RECORD)):
            self.trace = self.dir / name
            puppet = self.serve("write 3", under=under, mode="flight")
            folder = ctftrace("snapshot", puppet.pid).stdout.rstrip("\n")
            self.assertEqual([folder], [str(path) for path in snapshots(self.trace)])
            self.assertEqual(numbers(read(folder)), {0: [0, 1, 2]})
            puppet.end()

    def test_snapshot_works_on_a_stopped_process(self):
        puppet = self.serve("write 3", mode="flight")
        puppet.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, puppet.pid, os.WSTOPPED)
        self.assertEqual(numbers(read(ctftrace("snapshot", puppet.pid).stdout.rstrip("\n"))), {0: [0, 1, 2]})
        puppet.process.send_signal(signal.SIGCONT)
        puppet.end()
        self.assertEqual(len(snapshots(self.trace)), 2)

    def assert_snapshot_is_written_aside(self, puppet, go_on):
        earlier = snapshots(self.trace)
        puppet("write 2")
        folder = Path(ctftrace("snapshot", puppet.pid).stdout.rstrip("\n"))
        self.assertEqual(numbers(read(folder)), {0: [0, 1, 2, 3, 4]})
        go_on()
        puppet("write 1")
        puppet.end()
        self.assertEqual(snapshots(self.trace)[:-1], [*earlier, folder])
        self.assertEqual(numbers(read(snapshots(self.trace)[-1])), {0: [0, 1, 2, 3, 4, 5]})
        self.assertEqual(len(events(self.trace, "-e", "test:number")), 6)

    def test_snapshot_works_while_the_lock_of_the_drain_is_held(self):
        lock_work = 2
        puppet = self.serve("write 3", mode="flight")
        with open(buffers(puppet.pid)[0].parent / "journal", "r+b") as journal:
            fcntl.lockf(journal, fcntl.LOCK_EX, 1, lock_work)
            self.assert_snapshot_is_written_aside(puppet, journal.close)

    def test_snapshot_works_while_record_is_stopped(self):
        puppet = self.serve("write 3", under=RECORD, mode="flight")
        ctftrace("snapshot", puppet.pid)
        puppet.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, puppet.process.pid, os.WSTOPPED)
        self.assert_snapshot_is_written_aside(puppet, lambda: puppet.process.send_signal(signal.SIGCONT))

    def test_snapshot_says_that_it_needs_flight_mode(self):
        puppet = self.serve()
        self.assertIn("stream mode", ctftrace("snapshot", puppet.pid, status=1).stderr)
        puppet.end()
