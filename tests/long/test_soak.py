"""Checks that take minutes, for `./dev soak`. SOAK_SECONDS sets the length of the soak."""
import os
import re
import subprocess
from pathlib import Path

from harness import CTFTRACE, ctftrace, info, run, wait_for
from subjects import STORM, TracerCase, disk_use, lateness, recordings

SECONDS = int(os.environ.get("SOAK_SECONDS", 600))
CAP = 8 << 20


def memory_kib(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status)))


class Soak(TracerCase):
    def test_memory_and_disk_stay_flat_in_each_mode_under_each_drain(self):
        runs = {}
        for mode in ("stream", "flight"):
            for drain, under in (("linked", ()), ("record", (CTFTRACE, "record", "--"))):
                trace = self.trace / f"{mode}-{drain}"
                # A flight ring grows until it is full, which the slowest must be before the first sample.
                env = self.settings(output=trace, mode=mode, max_size=CAP, buffer="64K")
                runs[trace] = self.start(*under, *STORM, "soak", SECONDS + 5, env=env), []
        for _ in range(20):
            with self.assertRaises(subprocess.TimeoutExpired):
                next(iter(runs.values()))[0].wait(SECONDS / 20)
            for trace, (process, samples) in runs.items():
                samples.append((memory_kib(process.pid), disk_use(trace), len(os.listdir(trace))))
        for trace, (process, samples) in runs.items():
            errors = process.communicate(timeout=60)[1]
            memory, disk, entries = zip(*samples)
            print(f"# {trace.name}: {min(memory[2:])} to {max(memory[2:])} KiB, at most {max(disk)} bytes on disk")
            self.assertEqual(process.returncode, 0, errors)
            # A sample may catch the copy of the rings that a snapshot makes, so the least ones count.
            self.assertLess(min(memory[15:]), min(memory[2:7]) + 256)
            self.assertLessEqual(max(disk), CAP * 3 // 2)  # Old snapshots go once a new one is whole.
            self.assertLessEqual(disk_use(trace), CAP)
            self.assertLess(max(entries), 100)
            wait_for(lambda pid=process.pid: not recordings(pid), "shared memory to be freed")
            ctftrace("check", trace)
            self.assertEqual(info(trace)["discarded"], 0)
            run("babeltrace2", "-o", "dummy", trace)

    def test_times_stay_within_a_millisecond_of_the_wall_clock_over_a_minute(self):
        # Gaps beyond the 27-bit and the 32-bit timestamp, with three readings after each.
        gaps = " ".join(f"{gap} 0 0" for gap in [0, 70_000, 200_000, 2_500_000, 5_000_000] * 9)
        runs = {header: self.serve(output=self.trace / header, header=header) for header in ("compact", "large")}
        for puppet in runs.values():
            puppet.tell(f"clock {gaps}")
        for header, puppet in runs.items():
            puppet.process.stdout.readline()
            puppet.end()
            for reader in ("babeltrace2", "babeltrace"):
                late = lateness(self.trace / header, reader)
                errors = [min(late[i:i + 3], key=abs) for i in range(0, len(late), 3)]
                print(f"# {header}, {reader}: off by {max(map(abs, errors))} ns at most")
                self.assertEqual(len(errors), 45)
                self.assertLess(max(map(abs, errors)), 1_000_000)
            self.assertEqual(len(list((self.trace / header).glob(".clock-*"))), 1)
