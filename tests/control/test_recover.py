"""ctftrace recover: nothing that was committed is lost to a kill."""
import ctypes
import mmap
import os
import random
import shlex
import shutil
import signal
import struct
import subprocess
import time

from harness import CTFTRACE, FULL_SIZE, SANITIZE, ctftrace, environment, events, info, run
from skips import cores_go_elsewhere
from subjects import PUPPET, STORM, TracerCase, buffers, kill_standby, numbers, read, recordings, snapshots, unsanitized


LIBC = ctypes.CDLL(None)


def go_without_standby():
    """A subreaper would adopt it."""
    LIBC.prctl(36, 1, 0, 0, 0)


class Kills(TracerCase):
    def kill_at(self, moment, trace):
        """Returns the pid, and how many events each thread had committed."""
        progress = self.dir / "progress"
        progress.write_bytes(bytes(4096))
        process = subprocess.Popen([*STORM, "killed", progress], preexec_fn=go_without_standby,
                                   env=environment(self.settings(output=trace, buffer="32K", wait="forever")))
        time.sleep(moment)
        process.kill()
        process.wait()
        return process.pid, struct.unpack_from("2Q", progress.read_bytes())

    def test_every_committed_event_is_recovered_once_after_a_kill_at_any_moment(self):
        chance, total = random.Random(5), 0
        for attempt in range(50 if SANITIZE else 500 if FULL_SIZE else 200):
            self.trace.mkdir()
            pid, committed = self.kill_at(chance.random() ** 2 * (0.06 if SANITIZE else 0.008), self.trace)
            if attempt % 10 == 0:  # The recovery is killed too.
                with subprocess.Popen([CTFTRACE, "recover", self.trace], stderr=subprocess.DEVNULL) as first:
                    time.sleep(chance.random() * 0.004)
                    first.kill()
            ctftrace("recover", self.trace)
            self.assertEqual(recordings(pid), [])
            if any(committed):
                found = numbers(read(self.trace, "babeltrace2" if attempt % 10 < 2 else "ctftrace"))
                for thread, count in enumerate(committed):
                    self.assert_counts_up(found.get(thread, []))
                    self.assertIn(len(found.get(thread, [])) - count, (0, 1))
                total += sum(committed)
            shutil.rmtree(self.trace)
        self.assertGreater(total, 10_000)

    def killed(self, *commands, **settings):
        puppet = self.serve(*commands, **settings)
        kill_standby(puppet.pid)
        puppet.process.kill()
        puppet.end(-signal.SIGKILL)
        return puppet.pid

    def test_it_says_what_it_did_and_a_second_run_changes_nothing(self):
        self.killed("write 3", "flush", "write 2")
        self.assertIn("wrote 5 events", ctftrace("recover", self.trace).stderr)
        self.assertIn("nothing to recover", ctftrace("recover", self.trace).stderr)
        self.assertEqual(numbers(read(self.trace, "ctftrace")), {0: list(range(5))})

    def test_readers_finish_an_orphan_themselves_also_where_nothing_has_reached_the_disk(self):
        for mode, first in (("stream", "flush"), ("flight", "pid")):
            self.trace = self.dir / mode
            pid = self.killed("write 3", first, "write 2", mode=mode)
            self.assertEqual(numbers(read(self.trace, "ctftrace")), {0: list(range(5))})
            self.assertEqual(recordings(pid), [])

    def test_with_no_argument_it_takes_all_orphans_and_makes_a_deleted_directory_again(self):
        puppet = shlex.join(map(str, PUPPET))
        done = self.in_own_mounts(f"""mount -t tmpfs none /dev/shm
            ulimit -p 1000  # Where tasks are this scarce, there is no standby.
            for name in kept deleted; do CTFTRACE_OUTPUT=$name {puppet} 'write 3' 'crash 9' >/dev/null || true; done
            rm -r deleted; ls /dev/shm | wc -l; {CTFTRACE} recover; ls /dev/shm | wc -l""")
        self.assertEqual(done.stdout.split(), ["2", "0"])
        self.assertEqual([numbers(read(self.dir / name)) for name in ("kept", "deleted")], [{0: [0, 1, 2]}] * 2)

    def test_the_path_may_be_a_parent_a_traces_folder_or_its_metadata(self):
        for path in (lambda pid: self.dir, lambda pid: f"{self.trace}/puppet-{pid}/",
                     lambda pid: self.trace / f"puppet-{pid}/metadata"):
            pid = self.killed("write 3", "flush", "write 2")
            ctftrace("recover", path(pid))
            self.assertEqual((buffers(pid), len(events(self.trace / f"puppet-{pid}"))), ([], 5))

    def test_a_deleted_directory_is_made_again(self):
        pid = self.killed("write 3", "flush", "write 2")
        shutil.rmtree(self.trace)
        ctftrace("recover", self.trace)
        self.assertEqual((buffers(pid), numbers(read(self.trace, quiet=False))), ([], {0: [3, 4]}))
        self.assertIn("No such file", ctftrace("recover", self.dir / "other", status=1).stderr)

    def test_a_running_process_is_left_alone(self):
        puppet = self.serve("write 3", "flush")
        self.assertIn("still recording: 1 process", ctftrace("recover", self.trace).stderr)
        puppet("write 1")
        puppet.end()
        self.assertEqual(numbers(read(self.trace)), {0: list(range(4))})

    def test_a_flight_recorders_snapshot_comes_from_recover_or_from_the_next_process(self):
        for finisher in (lambda: ctftrace("recover", self.trace), lambda: self.puppet(mode="flight", snapshot_on="none")):
            pid = self.killed("write 5000", mode="flight")
            finisher()
            self.assertEqual(numbers(read(self.trace / f"puppet-{pid}-snapshot-1"))[0][-1], 4999)
            self.assertEqual(buffers(pid), [])

    def test_a_scribbled_buffer_never_brings_recover_down(self):
        chance = random.Random(7)
        for attempt in range(60):
            self.trace = self.dir / str(attempt)
            pid = self.killed("text 1 a", "threads 2 900", mode=("stream", "flight")[attempt % 2], buffer="64K")
            (path,) = buffers(pid)
            with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
                catalog, _, rings = struct.unpack_from("3Q", memory, 16)
                start, size = chance.choice(((16, 1500), (catalog, 400), (rings, 700), (rings, 700)))
                for _ in range(chance.choice((1, 4, 30))):
                    memory[start + chance.randrange(size)] = chance.choice((0, 255, chance.randrange(256)))
            self.assertIn(ctftrace("recover", self.trace, status=None, timeout=30).returncode, (0, 1))
            self.assertEqual({entry.parent for entry in self.dir.glob("*/puppet*")} - set(self.dir.glob("[0-9]*")), set())
            for folder in recordings(pid):
                shutil.rmtree(folder)


@unsanitized
class Cores(TracerCase):
    def dump_core(self, *before, **settings):
        if cores_go_elsewhere():
            self.skipTest("cores do not go to the current directory here")
        run("sh", "-c", "; ".join([*before, 'ulimit -c unlimited; exec "$@"']), "sh", *PUPPET, "write 500",
            "crash segv", cwd=self.dir, env=self.settings(buffer="64K", **settings), status=-signal.SIGSEGV)
        (core,) = (path for path in self.dir.iterdir() if path != self.trace)
        return core

    def test_a_flight_recorders_core_holds_its_rings_and_the_place_of_the_fault(self):
        core = self.dump_core(mode="flight")
        shutil.rmtree(self.trace)
        ctftrace("recover", "--core", core, self.dir / "out")
        text = read(snapshots(self.dir / "out")[0])
        self.assertEqual(numbers(text), {0: list(range(500))})
        self.assertIn("ctftrace:crash", text.splitlines()[-2])  # The status follows.
        with self.subTest("gdb"):
            if not shutil.which("gdb"):
                self.skipTest("gdb is not installed")
            self.assertRegex(run("gdb", "-batch", "-nx", "-ex", "bt 1", PUPPET[0], core).stdout, "#0 .*do_crash")

    def test_a_core_of_stream_mode_holds_them_where_the_filter_says_so(self):
        core = self.dump_core("echo 0x3b >/proc/self/coredump_filter")
        ctftrace("recover", self.trace)
        ctftrace("recover", "--core", core, "-o", self.dir / "out")
        self.assertEqual(info(self.dir / "out")["events"], 500)

    def test_a_core_without_them_leads_to_the_buffer_file_or_says_what_helps(self):
        core = self.dump_core("ulimit -p 1000")
        ctftrace("recover", "--core", core, self.dir / "out")
        self.assertEqual(info(self.dir / "out")["events"], 500)
        ctftrace("recover", self.trace)
        self.assertIn("coredump_filter", ctftrace("recover", "--core", core, self.dir / "none", status=1).stderr)

    def test_other_files_are_refused_by_name(self):
        for flag, why in (("--core", "no core dump"), ("--buffer", "no buffer of ctftrace")):
            self.assertIn(why, ctftrace("recover", flag, PUPPET[0], self.trace, status=1).stderr)
        self.assertFalse(os.path.exists(self.trace))
