"""A recording goes on while its first process is stopped, and after its files in shared memory are deleted."""
import os
import re
import shutil
import signal
from pathlib import Path

from harness import CTFTRACE, info, wait_for
from subjects import TracerCase, buffers, kill_standby, dynamic_only, native_only, numbers, read, snapshots, standby_of, unsanitized, wait_for_standbys


@native_only
@dynamic_only
@unsanitized
class Stopped(TracerCase):
    def test_the_first_process_leaves_the_drain_to_the_standby_once_it_has_a_child(self):
        puppet = self.serve("write 5", "flush", buffer="64K")
        wait_until_mapped(standby_of(puppet.pid), puppet.pid)
        self.assertEqual(puppet("count threads"), 2)
        puppet("child")
        puppet("flush")
        wait_for(lambda: len(os.listdir(f"/proc/{puppet.pid}/task")) == 1, "the consumer thread to end")
        puppet.process.send_signal(signal.SIGSTOP)
        puppet("write 300000")
        puppet.process.send_signal(signal.SIGCONT)
        self.assertEqual(puppet.end(), "")
        self.assert_counts_up(numbers(read(self.trace, "ctftrace"))[0], 300_005)

    def test_with_its_standby_killed_it_drains_on_and_a_child_stands_in_while_it_is_stopped(self):
        puppet = self.serve("write 5", "flush", buffer="64K")
        kill_standby(puppet.pid)
        puppet("child")
        puppet("flush")
        self.assertEqual(len(os.listdir(f"/proc/{puppet.pid}/task")), 2)
        journal = (buffers(puppet.pid)[0].parent / "journal").stat().st_ino
        wait_for(lambda: stop_between_writes(puppet.pid, journal), "a stop")
        puppet("write 300000")
        puppet.process.send_signal(signal.SIGCONT)
        puppet.end()
        self.assert_counts_up(numbers(read(self.trace, "ctftrace"))[0], 300_005)


@native_only
@dynamic_only
class Deleted(TracerCase):
    def each(self):
        for name, under in {"linked": (), "record": (CTFTRACE, "record", "-q", "--no-preload", "--")}.items():
            self.trace = self.dir / name
            yield name, under

    def delete(self, puppet):
        shutil.rmtree(buffers(puppet.pid)[0].parents[1])

    def test_the_drain_goes_on_and_takes_later_children(self):
        for name, under in self.each():
            with self.subTest(name):
                puppet = self.serve("write 5", "flush", under=under)
                wait_until_mapped(None if under else standby_of(puppet.pid), puppet.pid)
                self.delete(puppet)
                puppet("write 600000")
                puppet("fork 7")
                self.assertEqual(puppet.end(), "")
                found = numbers(read(self.trace, "ctftrace"))
                self.assert_counts_up(found[0], 600_005)
                self.assert_counts_up(found[1000], 7)

    def test_record_tells_of_a_process_whose_buffer_went_before_it_was_seen(self):
        puppet = self.serve("write 5", "flush", under=(CTFTRACE, "record", "--no-preload", "--"))
        puppet.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, puppet.process.pid, os.WSTOPPED)
        puppet("fork 3")
        self.delete(puppet)
        puppet.process.send_signal(signal.SIGCONT)
        summary = puppet.end()
        self.assertIn("the events of some processes are lost", summary)
        self.assertNotIn("none lost", summary)

    def test_ended_children_are_still_in_the_next_snapshot(self):
        for name, under in self.each():
            with self.subTest(name):
                puppet = self.serve("write 5", under=under, mode="flight")
                wait_until_mapped(None if under else standby_of(puppet.pid), puppet.pid)
                for _ in range(10):
                    puppet("fork 3")
                puppet("flush")
                for path in buffers(puppet.pid)[0].parent.glob("*-*"):
                    wait_until_mapped(puppet.process.pid if under else standby_of(puppet.pid), path.name.split("-")[1])
                self.delete(puppet)
                self.assertEqual(puppet.end(), "")
                (snapshot,) = wait_for(lambda: snapshots(self.trace), "the snapshot")
                self.assertEqual({thread: len(found) for thread, found in numbers(read(snapshot)).items()}, {0: 5, 1000: 30})

    def test_the_standby_saves_the_events_of_a_process_that_is_then_killed(self):
        for mode in ("stream", "flight"):
            with self.subTest(mode):
                self.trace = self.dir / mode
                puppet = self.serve("write 5", "flush", mode=mode)
                wait_until_mapped(standby_of(puppet.pid), puppet.pid)
                self.delete(puppet)
                puppet("write 100")
                puppet.process.kill()
                puppet.end(-signal.SIGKILL)
                wait_for(lambda: mode == "stream" or snapshots(self.trace), "the snapshot")
                wait_for_standbys(self.trace)
                self.assert_counts_up(numbers(read(self.trace, "ctftrace"))[0], 105)
                self.assertEqual(info(self.trace)["discarded"], 0)


def wait_until_mapped(drain, pid):
    """Until the process `drain`, if there is one, has mapped the buffer of `pid`."""
    wait_for(lambda: not drain or f"-{pid}\n" in Path(f"/proc/{drain}/maps").read_text(), "the buffer to be mapped")


def stop_between_writes(pid, journal):
    """Stops a process, unless it then holds the drain's lock, which is byte 2 of the journal."""
    os.kill(pid, signal.SIGSTOP)
    os.waitid(os.P_PID, pid, os.WSTOPPED)
    if not re.search(rf"WRITE .*:{journal} \d 2$", Path("/proc/locks").read_text(), re.M):
        return True
    os.kill(pid, signal.SIGCONT)
    return False
