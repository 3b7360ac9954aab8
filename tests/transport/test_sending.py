"""`record --send` to a receiver, over good and bad links."""
import random
import shutil
import signal

import frames
from frames import END, PACKET
from harness import ctftrace, events, info, json_of
from network import HOST, Network
from traces import EMIT, babeltrace, key_file, needs_babeltrace, needs_codecs, numbers, packets, printed, record


class Sending(Network):
    def test_many_senders_arrive_whole_and_nothing_is_written_at_home(self):
        for scheme in "tcp", "udp":
            self.trace = self.dir / scheme
            self.receive(scheme)
            url = self.url + "?rate=200K" * (scheme == "udp")
            senders = [self.start_sender(url) for _ in range(3)]
            for step in "threads 100", "kinds", "large":
                for sender in senders:
                    self.step(sender, step)
            self.assertEqual([self.summary(sender.communicate()[1]) for sender in senders], 3 * [(404, 0, 0)])
            self.finish()
            ctftrace("check", self.trace)
            self.assertEqual(sorted(numbers(printed(self.trace))), sorted(3 * list(range(400))))
            self.assertEqual(len(events(self.trace, "-e", "t:large")), 3)
            self.assertFalse(self.home.exists())

    @needs_babeltrace
    def test_through_a_bad_relay_received_plus_counted_events_equal_those_committed(self):
        self.receive("udp")
        chance = random.Random(1)
        relay = self.relay(lambda frame: chance.choices([0, 1, 2], [5, 90, 5])[0], answers=True)
        sent, kept, lost = self.send(relay.url, "threads 8000", "kinds", "large")
        relay.finish()
        messages = self.finish()
        self.assertLessEqual(max(map(len, relay.seen)), 1400)
        split = {f.number for f in map(frames.decode, relay.seen) if f.kind == PACKET and f.offset}
        self.assertLessEqual(len(split), 1, "only the large event needs several datagrams")
        ctftrace("check", self.trace)
        seen = numbers(printed(self.trace))
        self.assertEqual(len(set(seen)), len(seen))
        self.assertGreater(lost, 100)
        self.assertEqual((sent + lost, kept), (32004, 0))
        self.assertEqual((len(events(self.trace)), info(self.trace)["discarded"]), (sent, lost))
        self.assertEqual(self.stock_counts(self.trace), (len(seen), lost))
        self.assertIn(f" {lost} events lost", messages.replace(",", ""))

    def test_on_a_one_way_link_loss_is_counted_at_both_ends_of_a_stream_and_metadata_is_repeated(self):
        self.receive("udp")
        known = set()

        def only_repeats(frame):
            identity = frame.kind, frame.number * (frame.kind != END), frame.offset
            was_known = identity in known
            known.add(identity)
            return was_known
        relay = self.relay(only_repeats)
        self.send(relay.url, 500)
        relay.finish()
        self.finish()
        self.assertEqual(self.counts(self.trace), (0, 500))

    def test_the_events_of_a_stream_of_which_nothing_came_are_counted(self):
        self.receive("udp")
        relay = self.relay(lambda frame: not frame.name.startswith(b"stream"), answers=True)
        self.assertEqual(self.send(relay.url, 500), (0, 0, 500))
        self.finish()
        self.assertEqual(self.counts(self.trace), (0, 500))

    @needs_codecs
    @needs_babeltrace
    def test_a_receiver_without_the_key_counts_what_an_encrypted_trace_lost(self):
        self.receive("udp")
        key = ("--key-file", key_file(self.dir))
        relay = self.relay(lambda frame: frame.kind != PACKET or frame.number % 5 != 0, answers=True)
        sent, _, lost = self.send(relay.url, 2000, flags=(*key, "--encrypt", "--checksum", "sha1"))
        self.finish()
        ctftrace("check", *key, self.trace)
        self.assertEqual((sent + lost, lost > 0), (2000, True))
        self.assertEqual((self.counts(self.trace, *key), self.stock_counts(self.trace)[1]), ((sent, lost), lost))

    def test_snapshots_arrive_and_give_each_event_once(self):
        for scheme in "tcp", "udp":
            self.trace = self.dir / scheme
            self.receive(scheme)
            self.send(self.url, 100, "snapshot", 100, flags=("--flight",))
            self.finish()
            self.assertEqual(len(list(self.trace.glob("*-snapshot-*"))), 2)
            self.assertEqual(numbers(printed(self.trace)), list(range(200)))

    def test_a_program_that_is_named_like_a_snapshot_still_ends_its_stream_with_an_empty_packet(self):
        self.receive("tcp")
        program = self.dir / "a-snapshot-b"
        shutil.copy(EMIT, program)
        ctftrace("record", "--no-preload", "--send", self.url, "--", program, 10)
        self.finish()
        [stream] = self.trace.glob("a-snapshot-b-*/stream_*")
        self.assertEqual(packets(stream)[-1].content, b"")

    @needs_babeltrace
    def test_a_killed_receiver_is_restarted_and_nothing_is_lost(self):
        self.receive("tcp")
        sender = self.start_sender(self.url)
        self.step(sender, 1000)
        self.wait_for_events(1000)
        self.receiver.send_signal(signal.SIGSTOP)
        self.step(sender, 1000)
        self.receiver.kill()
        self.receiver.wait()
        stream = next(self.trace.glob("*/stream_*"))
        stream.write_bytes(stream.read_bytes() + packets(stream)[1].head)  # As if killed in a write.
        self.step(sender, "kinds")
        self.receive("tcp", port=self.port)
        self.assertGreaterEqual(babeltrace(self.trace).stdout.count("t:number"), 1000)
        self.step(sender, 1000)
        self.assertEqual(self.summary(sender.communicate()[1]), (3003, 0, 0))
        self.finish()
        self.assertEqual(len(list(self.trace.glob("*/metadata"))), 1)
        self.assertEqual(numbers(printed(self.trace)), list(range(3000)))
        self.assertEqual(babeltrace(self.trace).stdout.count(" t:"), 3003)

    def test_a_receiver_with_a_new_folder_gets_the_metadata_again(self):
        self.receive("tcp")
        sender = self.start_sender(self.url)
        self.step(sender, 10)
        self.wait_for_events(10)
        self.finish(unfinished=1)
        self.trace = self.dir / "second"
        self.receive("tcp", port=self.port)
        self.step(sender, 10)
        sender.communicate()
        self.finish()
        self.assertEqual(numbers(printed(self.trace))[-10:], list(range(10, 20)))

    def test_a_trace_whose_end_never_came_stays_unfinished(self):
        for scheme in "tcp", "udp":
            self.trace, self.home = self.dir / scheme / "received", self.dir / scheme / "home"
            self.receive(scheme)
            sender = self.start_sender(self.url)
            self.step(sender, 100)
            self.wait_for_events(100)
            self.finish(unfinished=1)
            self.step(sender, 50)
            sender.communicate()
            self.receive(scheme)
            self.finish(unfinished=1)
            ctftrace("recover", self.trace, status=None)
            self.assertEqual(len(list(self.trace.glob("*/.unfinished"))), 1)
            self.assertFalse(json_of("report", self.trace, status=None)["exact"])
            self.assertEqual(numbers(ctftrace("print", "--format", "jsonl", self.dir / scheme, status=None).stdout),
                             list(range(150)))

    def test_wrong_urls_are_refused_with_the_way_out(self):
        for url, cause in ((f"{HOST}:5", "tcp://"), (f"tcp://{HOST}", "no port"), ("udp://:5", "no host"),
                           (f"tcp://{HOST}:65536", "65535"), (f"udp://{HOST}:5?speed=1", "rate"),
                           (f"udp://{HOST}:5?datagram=9", "512")):
            self.assertIn(cause, ctftrace("receive", "-o", self.trace, url, status=2).stderr)
            self.assertIn(cause, record(self.trace, 1, flags=("--send", url), status=2).stderr)
