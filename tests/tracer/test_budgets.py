"""What a recording may take of shared memory, address space, disk and time, however many processes it has."""
import os
import re
import shlex
import shutil
import signal
import unittest
from pathlib import Path

from crowds import DRAINS, TREE_DRAINS
from harness import CTFTRACE, LIBRARY_DIR, PRELOAD, events, info, run, wait_for
from subjects import PROGRAMS, TracerCase, disk_use, folders, dynamic_only, native_only, numbers, read, recordings, snapshots, unsanitized, wait_for_standbys

PUPPET = PROGRAMS / "puppet"
MIB = 1 << 20


def words(command):
    return shlex.join(map(str, command))


def blocks(folder):
    """Bytes of disk, with a file that has several names counted once."""
    return int(run("du", "-s", "-B1", folder).stdout.split()[0])


@native_only
@dynamic_only
@unsanitized
class Budgets(TracerCase):
    def each(self, drains):
        for name, under in drains.items():
            self.trace = self.dir / name
            yield name, under

    def assert_accounted_for(self, written):
        summary = info(self.trace)
        self.assertEqual(summary["event_counts"]["test:number"] + summary["discarded"], written)
        return summary

    def test_a_tree_takes_at_most_half_of_shared_memory_and_gives_it_back_when_idle(self):
        idle = 40 * (256 + 48) << 10  # A process keeps its open packet, which its thread writes unasked, and its headers.
        (self.dir / "tree").write_text(f"""for i in $(seq 40); do {PUPPET} 'write 200000' serve <&3 >>answers & done 3<hold
                                           wait""")
        for name, under in self.each(TREE_DRAINS):
            with self.subTest(name):
                done = self.in_own_mounts(f"""mount -t tmpfs -o size=64m none /dev/shm
                    used() {{ df -B1 --output=used /dev/shm | tail -n 1; }}
                    rm -f hold; mkfifo hold; : >answers; {words(under)} sh tree & exec 3>hold
                    until [ $(wc -l <answers) = 40 ]; do used; sleep .01; done
                    for i in $(seq 200); do used; [ $(used) -gt {idle} ] || break; sleep .05; done
                    used; exec 3>&-; wait $!""", env=self.settings(events="test:*", wait="forever"))
                used = list(map(int, done.stdout.split()))
                self.assertTrue(16 * MIB < max(used) <= 32 * MIB, max(used))
                self.assertLessEqual(used[-1], idle)
                self.assertEqual(self.assert_accounted_for(40 * 200_000)["discarded"], 0)

    def test_busy_threads_take_a_small_share_of_limited_address_space(self):
        def peak(**settings):
            puppet = self.serve("threads 64 50000", under=("prlimit", f"--as={512 * MIB}", f"--stack={MIB}"), **settings)
            kib = re.search(r"VmPeak:\s+(\d+)", Path(f"/proc/{puppet.pid}/status").read_text())[1]
            puppet.end()
            return int(kib) << 10
        thread_stacks = 64 * MIB  # Untraced, the threads are too brief to be there at once.
        self.assertLess(peak(wait="forever") - peak(output=None), thread_stacks + 512 * MIB // 8)
        self.assertEqual(self.assert_accounted_for(64 * 50_000)["discarded"], 0)

    def test_a_tenth_of_the_disk_stays_free(self):
        for name, under in self.each(DRAINS):
            with self.subTest(name):
                done = self.in_own_mounts(f"""mkdir -p disk; mount -t tmpfs -o size=10m none disk; mount -t tmpfs none /dev/shm
                    {words(under)} {PUPPET} 'threads 2 500000' 'fork 500000' >/dev/null
                    df -B1 --output=avail disk | tail -n 1; cp -r disk/trace {name}""",
                                          env=self.settings(output="disk/trace", events="test:*"))
                self.assertTrue(MIB <= int(done.stdout) < 2 * MIB, done.stdout)
                self.assertGreater(self.assert_accounted_for(1_500_000)["discarded"], 0)

    def behind_a_slow_disk(self, *flags):
        """Each write takes 20 ms. Returns what `ctftrace info` says."""
        done = run("strace", "-qq", "-f", "-b", "execve", "-o", "/dev/null", "-e", "trace=pwritev",
                   "-e", "inject=pwritev:delay_enter=20ms", CTFTRACE, "record", "--no-preload", "--buffer", "4K", *flags,
                   "-o", self.trace, PUPPET, "write 3200")
        summary = self.assert_accounted_for(3200)
        self.assertIn(f"threads waited {summary['waited_ns'] / 1e9:.1f} s", done.stderr)
        return summary

    def test_by_default_a_thread_that_has_waited_a_second_drops_and_counts(self):
        summary = self.behind_a_slow_disk()
        waited, running = summary["waited_ns"], summary["duration_ns"] - summary["waited_ns"]
        self.assertGreater(summary["discarded"], 0)
        self.assertTrue(1e9 <= waited < 1.5e9 + max(running, 0), summary)

    def test_an_explicit_wait_is_for_each_stall(self):
        summary = self.behind_a_slow_disk("--wait", "1s")
        self.assertEqual(summary["discarded"], 0)
        self.assertGreater(summary["waited_ns"], 1.5e9)

    def test_the_size_cap_counts_blocks_and_keeps_what_describes_the_processes(self):
        for name, under in self.each(TREE_DRAINS):
            with self.subTest(name):
                run(*under, "sh", "-c", "for i in $(seq 2500); do /bin/true; done; cat /dev/null",
                    env=self.settings(max_size="1M", stacks="*"))
                wait_for_standbys(self.trace)
                self.assertTrue(MIB // 4 < disk_use(self.trace) <= MIB, disk_use(self.trace))
                described = set(map(int, re.findall(r"ctftrace:process: \{ vpid = (\d+)", read(self.trace))))
                calls = events(self.trace, "-e", "libc_*")
                pids = {event["pid"] for event in calls}
                self.assertTrue(20 < len(pids) < 2500, len(pids))
                self.assertEqual(sorted(pids - described)[:10], [])
                self.assertEqual([event for event in calls if not event.get("stack", [{}])[0].get("module")][:3], [])

    def test_in_flight_mode_children_that_end_well_wait_for_the_next_snapshot(self):
        for name, under in self.each(DRAINS):
            with self.subTest(name):
                puppet = self.serve("write 1", under=under, mode="flight", snapshot_on="crash", events="test:*")
                children = {puppet("fork 3" + " exec" * (i % 2)) for i in range(100)}
                puppet("flush")
                self.assertEqual(snapshots(self.trace), [])
                self.assertEqual(puppet("snapshot"), 0)
                puppet.end()
                (snapshot,) = snapshots(self.trace)
                self.assertEqual(len(numbers(read(snapshot))[1000]), 300)
                self.assertEqual({event["pid"] for event in events(snapshot, "-e", "test:number")}, children | {puppet.pid})

    def test_a_silent_child_causes_no_last_snapshot_if_its_parent_then_exits(self):
        for name, under in self.each({"linked": (), "record": (CTFTRACE, "record", "-q", "--no-preload", "--")}):
            with self.subTest(name):
                self.serve("write 1", "fork 3 exec", under=under, mode="flight", snapshot_on="crash").end()
                wait_for_standbys(self.trace)
                self.assertEqual(snapshots(self.trace), [])

    def test_a_killed_daemon_causes_the_last_snapshot(self):
        puppet = self.serve("write 1", mode="flight", snapshot_on="crash")
        daemon = puppet("child exit")
        puppet.process.wait()
        puppet("write 4")
        os.kill(daemon, signal.SIGKILL)
        (snapshot,) = wait_for(lambda: snapshots(self.trace), "the snapshot")
        self.assert_counts_up(numbers(read(snapshot))[0], 5)

    def test_ten_times_the_snapshots_take_about_ten_times_the_disk(self):
        used = []
        for count in (50, 500):
            self.trace = self.dir / str(count)
            self.puppet(*["write 200", "snapshot"] * count, mode="flight", snapshot_on="none")
            self.assert_counts_up(numbers(read(snapshots(self.trace)[-1]))[0], 200 * count)
            used.append(blocks(self.trace))
        self.assertLess(used[1], 16 * used[0])

    def test_ten_times_the_restarts_take_about_ten_times_the_disk(self):
        used = []
        for count in (10, 100):
            self.trace = self.dir / str(count)
            run(PUPPET, "serve", input=f"start {self.trace}\nwrite 200\nstop\n" * count)
            self.assertEqual(len(folders(self.trace)), count)
            self.assertEqual(self.assert_accounted_for(200 * count)["discarded"], 0)
            used.append(blocks(self.trace))
        self.assertLess(used[1], 11 * used[0])

    def try_to_delete(self):
        """The drain may add a file meanwhile."""
        shutil.rmtree(self.trace, ignore_errors=True)
        return not self.trace.exists()

    def test_a_deleted_folder_leaves_nothing_in_shared_memory(self):
        for name, under in self.each(DRAINS):
            for mode in ("stream", "flight"):
                for is_killed in (False, True):
                    with self.subTest(name, mode=mode, is_killed=is_killed):
                        puppet = self.serve("write 10", "fork 3", "flush", under=under, mode=mode)
                        self.assertTrue(recordings(puppet.process.pid))
                        wait_for(self.try_to_delete, "the folder to go")
                        puppet("write 100000")
                        if is_killed:
                            os.kill(puppet.pid, signal.SIGKILL)
                        puppet.end(-signal.SIGKILL if is_killed else 0)
                        wait_for(lambda: not recordings(puppet.process.pid), "shared memory to be empty", timeout=5)
                        self.assertFalse(self.trace.exists())

    def test_a_standby_that_starts_late_knows_that_the_folder_was_deleted(self):
        """It alone calls chdir, and strace ends after it."""
        puppet = self.serve("write 10", under=("strace", "-fqq", "-o", "/dev/null", "-e", "inject=chdir:delay_enter=1s"))
        self.assertTrue(recordings(puppet.pid))
        wait_for(self.try_to_delete, "the folder to go")
        os.kill(puppet.pid, signal.SIGKILL)
        puppet.end(-signal.SIGKILL)
        self.assertFalse(recordings(puppet.pid))


@native_only
@dynamic_only
@unsanitized
@unittest.skipIf(os.geteuid(), "only root can become another user")
class OtherUsers(TracerCase):
    AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")

    def setUp(self):
        """The build tree may be closed to other users."""
        super().setUp()
        self.dir.chmod(0o755)
        shutil.copytree(LIBRARY_DIR, self.dir / "lib", ignore=shutil.ignore_patterns("*.o", "*.a", "*.la*"))
        self.subject = shutil.copy(PUPPET, self.dir)
        self.libraries = {"LD_LIBRARY_PATH": self.dir / "lib"}
        self.drains = {"preloaded": ("env", f"LD_PRELOAD={shutil.copy(PRELOAD, self.dir / 'lib')}"),
                       "record": (CTFTRACE, "record", "--no-preload", "-q", "--")}

    def test_roots_tree_stays_traced_as_another_user(self):
        script = f"{self.subject} 'write 300000' 'fork 5'"
        for name, under in self.drains.items():
            for change in ((*self.AS_NOBODY, "sh"), ("su", "-s", "/bin/sh", "nobody")):
                with self.subTest(name, change=change[0]):
                    self.trace = self.dir / f"{name}-{change[0]}"
                    done = run(*under, *change, "-c", script, env=self.settings() | self.libraries)
                    self.assertEqual(done.stderr, "")
                    wait_for_standbys(self.trace)
                    self.assertEqual({thread: len(found) for thread, found in numbers(read(self.trace)).items()},
                                     {0: 300_000, 1000: 5})

    def test_another_user_outside_the_tree_can_neither_join_nor_read(self):
        for name, under in self.drains.items():
            with self.subTest(name):
                self.trace = self.dir / name
                puppet = self.serve("write 1", "flush", under=under, env=self.libraries, events="test:*")
                (folder,) = recordings(puppet.process.pid)
                for command in (("ls", folder), ("mkdir", folder / "mine"), ("ls", *folders(self.trace))):
                    self.assertIn("Permission denied", run(*self.AS_NOBODY, *command, status=None, env={"LC_ALL": "C"}).stderr)
                for pid in {puppet.pid, puppet.process.pid}:
                    self.assertNotIn(next(folder.iterdir()).name, Path(f"/proc/{pid}/cmdline").read_text())
                outsider = run(*self.AS_NOBODY, self.subject, "write 5", "stats recording",
                               env=self.libraries | {"CTFTRACE_RECORDING": f"0:{folder}"})
                self.assertEqual(outsider.stdout.split(), ["5", "0"])
                puppet.end()
                self.assertEqual(numbers(read(self.trace)), {0: [0]})
