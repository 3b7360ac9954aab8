"""What `record --send` cannot deliver is kept in a local trace, or counted."""
import signal

from harness import CTFTRACE, ctftrace, json_of, run
from network import Network
from subjects import disk_use
from traces import EMIT, needs_babeltrace, numbers, printed, record, stream_files


class Keeping(Network):
    @needs_babeltrace
    def test_without_a_receiver_all_is_kept_in_a_private_trace_that_the_summary_names(self):
        for scheme in "tcp", "udp":
            home = self.dir / scheme
            home.mkdir()
            done = ctftrace("record", "--no-preload", "--wait", "forever", "--stacks=*", "--send", self.absent(scheme),
                            "--", EMIT, "threads 250", cwd=home, umask=0o022)
            self.assertEqual(self.summary(done.stderr), (0, 1000, 0))
            [kept] = home.glob("ctftrace-emit-*")
            self.assertRegex(done.stderr, f"kept in .*{kept.name}, .*refused")
            ctftrace("check", kept)
            self.assertEqual((self.counts(kept), self.stock_counts(kept)), 2 * ((1000, 0),))
            self.assertIn("write_numbers", ctftrace("print", kept).stdout)
            self.assertEqual({path.stat().st_mode & 0o77 for path in kept.rglob("*")}, {0})

    def test_a_receiver_that_comes_late_gets_all(self):
        for scheme in "tcp", "udp":
            self.trace = self.dir / scheme
            self.receive(scheme)
            self.finish()
            sender = self.start_sender(self.url)
            self.step(sender, 1000)
            self.receive(scheme, port=self.port)
            self.assertEqual(self.summary(sender.communicate()[1]), (1000, 0, 0))
            self.finish()
            self.assertEqual((self.counts(self.trace), self.home.exists()), ((1000, 0), False))

    def test_what_a_paused_receiver_did_not_confirm_is_kept_and_read_once(self):
        for scheme in "tcp", "udp":
            self.trace, self.home = self.dir / scheme / "received", self.dir / scheme / "home"
            self.receive(scheme)
            sender = self.start_sender(self.url, "--stacks=*")
            self.step(sender, 10)
            self.wait_for_events(10)
            self.receiver.send_signal(signal.SIGSTOP)
            self.step(sender, 1000)
            sent, kept, lost = self.summary(sender.communicate()[1])
            self.receiver.send_signal(signal.SIGCONT)
            self.finish(unfinished=1)
            self.assertEqual((sent + kept, lost, self.counts(self.home)), (1010, 0, (kept, 0)))
            self.assertIn("write_numbers", ctftrace("print", self.home).stdout)
            self.assertEqual(numbers(ctftrace("print", "--format", "jsonl", self.dir / scheme, status=None).stdout),
                             list(range(1010)))

    def test_what_overflows_the_queue_is_kept_and_the_host_goes_on(self):
        self.receive("tcp")
        sender = self.start_sender(self.url)
        self.receiver.send_signal(signal.SIGSTOP)
        self.step(sender, 3000000)
        self.receiver.send_signal(signal.SIGCONT)
        sent, kept, lost = self.summary(sender.communicate()[1])
        self.finish()
        self.assertEqual((sent + kept, sent > 0, kept > 0, lost), (3000000, True, True, 0))
        self.assertEqual([self.counts(trace) for trace in (self.trace, self.home, self.dir)],
                         [(sent, 0), (kept, 0), (3000000, 0)])
        together = json_of("report", self.dir)
        self.assertEqual((together["trace"]["lost_packets"], together["exact"]), (0, True), together["notes"])

    @needs_babeltrace
    def test_the_queue_is_kept_after_what_overflowed_it(self):
        self.assertEqual(self.send(self.absent(), 3000000), (0, 3000000, 0))
        self.assertTrue(list(self.home.glob("*/*_late1")))
        ctftrace("check", self.home)
        self.assertEqual(self.counts(self.home), (3000000, 0))
        self.assertIn(" 3000000 Event messages", run("babeltrace2", self.home, "-c", "sink.utils.counter", "-p", "step=+0").stdout)

    def test_what_a_full_receiver_refuses_is_kept(self):
        self.receive("tcp", "--max-size", "100K")
        sent, kept, lost = self.send(self.url, 10000, flags=("--buffer", "16K"))
        self.assertIn("--max-size", self.finish())
        self.assertLessEqual(disk_use(self.trace), 100 << 10)
        self.assertEqual((sent + kept, sent > 0, kept > 0, lost), (10000, True, True, 0))
        self.assertEqual((self.counts(self.trace), self.counts(self.home)), ((sent, 0), (kept, 0)))
        self.assertEqual(numbers(printed(self.dir)), list(range(10000)))
        for part in self.trace, self.home:
            self.assertFalse(json_of("report", part)["exact"])

    @needs_babeltrace
    def test_what_fits_at_neither_end_is_counted_once(self):
        for scheme in "tcp", "udp", "absent":
            self.trace, self.home = self.dir / scheme / "received", self.dir / scheme / "home"
            self.receive(scheme.replace("absent", "tcp"), "--max-size", "100K")
            url = self.absent() if scheme == "absent" else self.url + "?rate=4M" * (scheme == "udp")
            _, kept, lost = self.send(url, 60000, flags=("--buffer", "16K", "--max-size", "1M"))
            self.finish()
            parts = [trace for trace in (self.trace, self.home) if stream_files(trace)]
            for count in self.counts, self.stock_counts:
                found, counted = map(sum, zip(*map(count, parts)))
                self.assertEqual((found + counted, counted > 0), (60000, True))
            if scheme != "udp":
                self.assertEqual((counted, kept), (lost, self.counts(self.home)[0]))
                self.assertLessEqual(disk_use(self.home), 1 << 20)

    def test_the_local_trace_leaves_a_tenth_of_its_file_system_free(self):
        done = self.in_own_mounts(f"""mkdir disk; mount -t tmpfs -o size=10M none disk
            {CTFTRACE} record --no-preload --wait forever -o disk/kept --send {self.absent()} -- {EMIT} 1000000
            stat -f -c '%a %b' disk; cp -r disk/kept {self.home}""")
        _, kept, lost = self.summary(done.stderr)
        free, size = map(int, done.stdout.split())
        self.assertGreaterEqual(free, size / 10)
        self.assertEqual((self.counts(self.home), kept + lost, kept > 0), ((kept, lost), 1000000, True))

    def test_the_tracers_own_discards_are_counted_once(self):
        self.receive("tcp", "--max-size", "100K")
        for url, parts in (self.url, (self.trace, self.dir / "a")), (self.absent(), (self.dir / "b",)):
            record(parts[-1], 300000, flags=("--send", url, "--buffer", "16K", "--wait", "0"))
            found, counted = map(sum, zip(*map(self.counts, parts)))
            self.assertEqual(found + counted, 300000)

    def test_the_queue_of_a_killed_record_is_counted(self):
        self.receive("tcp")
        sender = self.start_sender(self.url)
        self.step(sender, 100)
        self.wait_for_events(100)
        self.finish(unfinished=1)
        self.step(sender, 50)
        sender.kill()
        sender.wait()
        self.receive("tcp", port=self.port)
        self.step(sender, 7)
        sender.communicate()
        self.finish_after_standby()
        self.assertEqual(self.counts(self.trace), (107, 50))

    def test_snapshots_are_kept_too(self):
        self.send(self.absent(), 100, "snapshot", 100, flags=("--flight",))
        self.assertEqual(len(list(self.home.glob("*-snapshot-*"))), 2)
        self.assertEqual(numbers(printed(self.home)), list(range(200)))

    def test_a_directory_that_cannot_be_made_means_counted_loss(self):
        self.home.write_text("")
        self.assertEqual(self.send(self.absent(), 100), (0, 0, 100))
        self.assertIn("-o", self.messages)
