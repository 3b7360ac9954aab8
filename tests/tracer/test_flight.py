"""Flight mode: snapshots while the program runs on."""
import signal

from harness import ctftrace, events, run, wait_for
from subjects import EMULATOR, STORM, TracerCase, buffers, disk_use, folders, native_only, numbers, read, snapshots


class Flight(TracerCase):
    def settings(self, **settings):
        return super().settings(**{"mode": "flight"} | settings)

    def test_snapshots_under_busy_writers_and_a_fast_timer_are_valid_and_have_no_gap(self):
        count = 20 if EMULATOR else 200
        run(*STORM, "snapshots", count, env=self.settings(buffer="16K", snapshot_on="none"))
        self.assertEqual(len(snapshots(self.trace)), count)
        in_handlers = 0
        for snapshot in snapshots(self.trace):
            text = read(snapshot)
            in_handlers += text.count("test:rare")
            found = numbers(text)
            self.assertEqual(sorted(found), [0, 1])
            for thread in found.values():
                self.assert_counts_up(thread, first=thread[0])
        self.assertGreater(in_handlers, 0)
        ctftrace("check", self.trace)

    def test_the_ring_keeps_the_newest_events_and_exit_writes_them(self):
        pid = self.puppet("write 100000", "pid", buffer="64K").answers[1]
        self.assertEqual([path.name for path in self.trace.iterdir()], [f"puppet-{pid}-snapshot-1"])
        for reader in ("babeltrace2", "babeltrace"):
            found = numbers(read(self.trace, reader))[0]
            self.assertGreater(len(found), 3500)
            self.assert_counts_up(found, first=100_000 - len(found))
        self.assertEqual(buffers(pid), [])

    def test_sigusr2_writes_a_snapshot_and_the_program_runs_on(self):
        puppet = self.serve("write 4")
        self.assertEqual(folders(self.trace), [])
        puppet.process.send_signal(signal.SIGUSR2)
        (first,) = wait_for(lambda: snapshots(self.trace), "the snapshot")
        self.assertEqual(numbers(read(first)), {0: list(range(4))})
        self.assertIn(b'snapshot_cause = "SIGUSR2"', (first / "metadata").read_bytes())
        self.assertEqual(puppet("write 2"), 6)
        puppet.end()

    def test_overlapping_snapshots_give_each_event_once(self):
        self.puppet("write 3", "snapshot", "write 20000", "snapshot", "snapshot", "write 1")
        self.assertEqual(len(snapshots(self.trace)), 4)
        self.assert_counts_up(numbers(read(self.trace, "ctftrace"))[0], 20_004)

    @native_only
    def test_threads_that_come_and_go_leave_memory_flat(self):
        done = self.puppet("threads 1 20 3000", "stats memory", "threads 1 20 12000", "stats memory", buffer="1M")
        self.assertLess(done.answers[3] - done.answers[1], 1 << 20)

    def test_a_snapshot_needs_flight_mode(self):
        self.assertEqual(self.puppet("snapshot", mode="stream").answers, [-95])

    def test_kept_events_outlive_hot_ones(self):
        for keep, wanted in ((None, []), ("test:rare", [{"n": 42}])):
            self.trace = self.dir / str(keep)
            self.puppet("rare 42", "write 100000", buffer="64K", keep=keep)
            self.assertEqual([event["fields"] for event in events(self.trace, "-e", "test:rare")], wanted)
        self.assertIn("n = 42", read(self.trace))

    def test_each_snapshot_has_names_modules_stacks_and_recently_ended_threads(self):
        self.puppet("name main loop", "rare 1", "threads 1 2", "write 100000", "snapshot", "threads 1 100000",
                    "rare 2", buffer="64K", stacks="test:rare")
        found = events(snapshots(self.trace)[-1])
        by_name = lambda name: [event for event in found if event["name"] == name]
        self.assertTrue(any(event["fields"]["path"].endswith("puppet") for event in by_name("ctftrace:module")))
        self.assertEqual([e["fields"]["n"] for e in by_name("test:number") if e["fields"]["thread"] == 1], [0, 1])
        (rare,) = by_name("test:rare")
        self.assertEqual(rare["context"]["thread_name"], "main loop")
        self.assertEqual(rare["stack"][0]["function"], "do_rare")

    def test_the_first_process_gets_its_snapshot_though_a_child_has_just_been_forked(self):
        for attempt in range(5):
            trace = self.dir / str(attempt)
            ctftrace("record", "--flight", "-o", trace, "sh", "-c", "sleep .3 & true")
            self.assertEqual(len(snapshots(trace)), 2)

    def test_old_snapshots_go_under_the_size_cap(self):
        (self.trace / "notes").mkdir(parents=True)
        (self.trace / "notes/stream_0").write_text("mine")
        self.puppet(*["write 10000", "snapshot"] * 20, buffer="64K", max_size="300K", snapshot_on="none")
        self.assertLessEqual(disk_use(self.trace), 300 << 10)
        kept = [int(path.name.rsplit("-", 1)[1]) for path in snapshots(self.trace)]
        self.assertGreater(len(kept), 1)
        self.assertEqual(kept, list(range(21 - len(kept), 21)))
        self.assertEqual((self.trace / "notes/stream_0").read_text(), "mine")

    def test_a_ring_larger_than_the_cap_gives_its_newest_part(self):
        self.puppet("write 300000", max_size="256K")
        self.assertLessEqual(disk_use(self.trace), 256 << 10)
        self.assertEqual(numbers(read(self.trace))[0][-1], 299_999)
