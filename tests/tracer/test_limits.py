"""Full disks, full shared memory and resource limits: the program runs on, and losses are counted."""
import resource
import shlex

from harness import CTFTRACE, info, run
from subjects import PUPPET, TracerCase, disk_use, kill_standby, dynamic_only, native_only, numbers, read, unsanitized, wait_for_standbys

RUN_PUPPET = shlex.join(map(str, PUPPET))
DRIVERS = {"linked": "CTFTRACE_OUTPUT={0}", "record": f"{CTFTRACE} record --no-preload -q -o {{0}}"}


@native_only
class Limits(TracerCase):
    def assert_all_accounted_for(self, trace, written):
        found = numbers(read(trace, quiet=False))
        summary = info(trace)
        self.assertEqual(sum(map(len, found.values())) + summary["discarded"], written)
        return summary["discarded"]

    def test_a_full_disk_gives_one_message_a_valid_trace_and_the_rest_after_recover(self):
        for name, driver in DRIVERS.items():
            with self.subTest(name):
                done = self.in_own_mounts(f"""
                    mkdir -p disk; mount -t tmpfs -o size=600k none disk; mount -t tmpfs none /dev/shm
                    {driver.format("disk/trace")} {RUN_PUPPET} 'write 1000' flush 'write 599000'
                    cp -r disk/trace {name}-full
                    mount -o remount,size=64m disk; {CTFTRACE} recover disk/trace 2>{name}-summary
                    cp -r disk/trace {name}-recovered; ls /dev/shm""")
                self.assertEqual(done.stdout.split(), ["1000", "0", "600000"])
                self.assertEqual(done.stderr.count("No space left on device"), 1, done.stderr)
                lost_at_first = self.assert_all_accounted_for(self.dir / f"{name}-full", 600_000)
                lost = self.assert_all_accounted_for(self.dir / f"{name}-recovered", 600_000)
                self.assertTrue(0 < lost < lost_at_first, (lost, lost_at_first))
                kept = info(self.dir / f"{name}-recovered")["events"]
                self.assertIn(f"wrote {kept} events", (self.dir / f"{name}-summary").read_text())

    def test_little_shared_memory_makes_rings_small_and_loses_nothing(self):
        done = self.in_own_mounts(f"""mount -t tmpfs -o size=1m none /dev/shm
            CTFTRACE_WAIT=forever CTFTRACE_OUTPUT=trace {RUN_PUPPET} 'threads 4 50000'""")
        self.assertEqual(done.stderr, "")
        self.assertEqual(self.assert_all_accounted_for(self.trace, 200_000), 0)

    def test_shared_memory_that_fills_up_gives_one_message_and_counted_losses(self):
        # With few tasks there is neither a consumer nor a standby, so the first drain finds it full.
        for name, before in {"usual": "", "few tasks": "prlimit --nproc=1000"}.items():
            with self.subTest(name):
                done = self.in_own_mounts(f"""mount -t tmpfs -o size=1m none /dev/shm
                    rm -f in out; mkfifo in out; CTFTRACE_OUTPUT='{name}' {before} {RUN_PUPPET} 'write 1' serve <in >out &
                    exec 3>in 4<out; read -r answer <&4
                    cat /dev/zero >/dev/shm/filler 2>/dev/null || true
                    printf 'threads 2 1000\\nwrite 9999\\n' >&3; exec 3>&-; cat <&4; wait $!""")
                self.assertRegex(done.stderr, r"\Actftrace: shared memory is full.*\n\Z")
                self.assertEqual(self.assert_all_accounted_for(self.dir / name, 12_000), 2000)

    def test_without_dev_shm_it_falls_back_and_says_so(self):
        for name, driver in DRIVERS.items():
            with self.subTest(name):
                done = self.in_own_mounts(f"""mount -t tmpfs -o ro none /dev/shm
                    {driver.format(name)} {RUN_PUPPET} 'write 300000' 'fork 5'; tail -n +2 /proc/sysvipc/shm >left""")
                self.assertRegex(done.stderr, r"\Actftrace: .*cannot use /dev/shm.*System V shared memory\n\Z")
                self.assertEqual(self.assert_all_accounted_for(self.dir / name, 300_005), 0)
                self.assertEqual((self.dir / "left").read_text(), "")

    def test_the_clock_falls_back_where_the_kernel_does_not_trust_the_counter(self):
        self.in_own_mounts(f"""echo hpet >source
            mount --bind source /sys/devices/system/clocksource/clocksource0/current_clocksource
            CTFTRACE_OUTPUT=trace {RUN_PUPPET} 'write 3'""")
        self.assertIn(b'description = "CLOCK_MONOTONIC"', next(self.trace.glob("*/metadata")).read_bytes())
        self.assertEqual(self.assert_all_accounted_for(self.trace, 3), 0)

    @dynamic_only
    def test_a_file_size_limit_raises_no_signal(self):
        done = self.puppet(f"limit {resource.RLIMIT_FSIZE} 100000", "write 50000", "fork 3")
        self.assertEqual(done.stderr, "")
        wait_for_standbys(self.trace)
        self.assertEqual(self.assert_all_accounted_for(self.trace, 50_003), 0)

    @dynamic_only
    def test_with_no_standby_a_file_size_limit_gives_one_message_and_recover_has_the_rest(self):
        puppet = self.serve()
        kill_standby(puppet.pid)
        for command in (f"limit {resource.RLIMIT_FSIZE} 100000", "write 50000", "fork 3"):
            puppet(command)
        errors = puppet.end()
        self.assertEqual(errors.count("File too large"), 1, errors)
        run(CTFTRACE, "recover", self.trace)
        self.assertEqual(self.assert_all_accounted_for(self.trace, 50_003), 0)

    @unsanitized
    def test_64_mib_of_address_space_are_enough(self):
        run("sh", "-c", f"ulimit -v 65536; ulimit -s 1024; {RUN_PUPPET} 'threads 8 20000' 'fork 1'",
            env=self.settings(wait="forever"))
        self.assertEqual(self.assert_all_accounted_for(self.trace, 160_001), 0)

    def test_rotation_keeps_the_newest_events_in_a_valid_trace_under_the_cap(self):
        puppet = self.serve(max_size="1M")
        for total in range(100_000, 500_001, 100_000):
            puppet("write 100000")
            puppet("flush")
            self.assertLessEqual(disk_use(self.trace), 1 << 20)
            for reader in ("babeltrace2", "babeltrace", "ctftrace") if total == 500_000 else ("ctftrace",):
                found = numbers(read(self.trace, reader, quiet=reader != "babeltrace"))[0]
                self.assertGreater(len(found), 40_000)
                self.assert_counts_up(found, first=total - len(found))
        puppet.end()
