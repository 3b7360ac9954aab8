"""`record --send` and `receive`, on loopback."""
import json
import os
import random
import re
import select
import shutil
import signal
import socket
import struct
import threading
from dataclasses import replace

import frames
from frames import CLOCK, END, FIRST, HELLO, METADATA, PACKET, Frame
from harness import CTFTRACE, ctftrace, events, run, wait_for
from subjects import TracerCase, disk_use
from traces import (EMIT, KEY, babeltrace, info, key_file, needs_babeltrace, needs_codecs, numbers,
                    packets, printed, record, stream_files)

HOST = "127.0.0.1"


def contents(folder):
    return [path.read_bytes() for path in folder.rglob("*") if path.is_file()]


class Relay(threading.Thread):
    """Passes datagrams on. `fate` gives the number of copies, and they leave in a shuffled order.
    The receiver's answers are passed back only if `answers`."""

    def __init__(self, port, fate, answers):
        super().__init__()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self.socket.bind((HOST, 0))
        self.url = f"udp://{HOST}:{self.socket.getsockname()[1]}?rate=2M"
        self.port, self.fate, self.seen, self.ending = port, fate, [], False
        self.answers, self.sender = answers, None
        self.start()

    def run(self):
        waiting, order = [], random.Random(2)
        while True:
            ending = self.ending
            is_idle = not select.select([self.socket], [], [], 0.01)[0]
            if not is_idle:
                datagram, source = self.socket.recvfrom(65536)
                if source[1] != self.port:
                    self.sender = source
                    self.seen.append(datagram)
                    waiting += [datagram] * self.fate(frames.decode(datagram))
                elif self.answers:
                    self.socket.sendto(datagram, self.sender)
            while len(waiting) > (0 if is_idle else 8):
                self.socket.sendto(waiting.pop(order.randrange(len(waiting))), (HOST, self.port))
            if is_idle and ending:
                return

    def finish(self):
        self.ending = True
        self.join()
        self.socket.close()


class Network(TracerCase):
    def setUp(self):
        super().setUp()
        self.home = self.dir / "home"

    def receive(self, scheme, *flags, port=0):
        self.receiver = self.start(CTFTRACE, "receive", "-o", self.trace, *flags, f"{scheme}://{HOST}:{port}")
        self.port = int(re.search(r"listening on .*:(\d+)$", self.receiver.stderr.readline())[1])
        self.url = f"{scheme}://{HOST}:{self.port}"

    def finish(self, unfinished=0):
        self.receiver.terminate()
        messages = self.receiver.stderr.read()
        self.assertEqual(self.receiver.wait(), 0, messages)
        self.assertEqual(len(list(self.trace.glob("*/.unfinished"))), unfinished)
        return messages

    def finish_after_standby(self):
        wait_for(lambda: [len(list(self.trace.glob(f"*/{name}"))) for name in ("metadata", ".unfinished")] == [2, 1],
                 "the standby to end its trace")
        self.finish(unfinished=1)

    def send(self, url, *steps, flags=()):
        done = record(self.home, *steps, flags=("--send", url, "--wait", "forever", *flags), status=None)
        return self.summary(done.stderr)

    def summary(self, messages):
        """Returns the events that `record` says it sent, kept and lost."""
        self.messages = messages
        found = re.search(r"(\d+) events? sent(?:, (\d+) events? kept.*, (\d+) events? lost)?",
                          re.sub(r"(?<=\d),(?=\d)", "", messages))
        self.assertTrue(found, messages)
        return tuple(int(number or 0) for number in found.groups())

    def start_sender(self, url, *flags):
        return self.start(CTFTRACE, "record", "--no-preload", "-o", self.home, "--send", url, "--wait", "forever",
                          *flags, "--", EMIT, "-")

    def absent(self, scheme="tcp"):
        """The URL of a port on which nobody listens."""
        closed = self.enterContext(socket.socket(type=socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM))
        closed.bind((HOST, 0))
        if scheme == "udp":
            closed.connect(closed.getsockname())  # So it keeps the port, and takes nobody's datagrams.
        return f"{scheme}://{HOST}:{closed.getsockname()[1]}"

    def counts(self, trace, *flags):
        """The numbered events that a trace has, and the events that it counts as discarded."""
        found = info(trace, *flags)
        return found["event_counts"].get("t:number", 0), found["discarded"]

    def stock_counts(self, trace):
        stock = babeltrace(trace)
        return stock.stdout.count("t:number"), sum(map(int, re.findall(r"discarded (\d+) event", stock.stderr)))

    def wait_for_events(self, count):
        wait_for(lambda: ctftrace("print", self.trace, status=None).stdout.count("t:number") == count, "events")

    def step(self, sender, step):
        print(step, file=sender.stdin, flush=True)
        self.assertEqual(sender.stdout.readline(), "done\n")

    def relay(self, fate, answers=False):
        relay = Relay(self.port, fate, answers)
        self.addCleanup(relay.finish)
        return relay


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
            self.assertFalse(json.loads(ctftrace("report", "--json", self.trace, status=None).stdout)["exact"])
            self.assertEqual(numbers(ctftrace("print", "--format", "jsonl", self.dir / scheme, status=None).stdout),
                             list(range(150)))

    def test_wrong_urls_are_refused_with_the_way_out(self):
        for url, cause in ((f"{HOST}:5", "tcp://"), (f"tcp://{HOST}", "no port"), ("udp://:5", "no host"),
                           (f"tcp://{HOST}:65536", "65535"), (f"udp://{HOST}:5?speed=1", "rate"),
                           (f"udp://{HOST}:5?datagram=9", "512")):
            self.assertIn(cause, ctftrace("receive", "-o", self.trace, url, status=2).stderr)
            self.assertIn(cause, record(self.trace, 1, flags=("--send", url), status=2).stderr)


class Keeping(Network):
    """What is not delivered."""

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
        together = json.loads(ctftrace("report", "--json", self.dir).stdout)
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
            self.assertFalse(json.loads(ctftrace("report", "--json", part).stdout)["exact"])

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


@needs_codecs
class Secrets(Network):
    def setUp(self):
        super().setUp()
        self.key = ("--key-file", key_file(self.dir))

    def assert_hidden(self, contents, *secrets):
        self.assertEqual([secret for secret in secrets if any(secret.encode() in data for data in contents)], [])

    def test_a_wrong_or_absent_key_is_an_error_before_the_command_starts(self):
        wrong = ("--key-file", key_file(self.dir, KEY[::-1], "wrong"))
        for scheme in "udp", "tcp":
            self.trace = self.dir / scheme
            self.receive(scheme, *self.key)
            self.send(self.url, 100, flags=(*self.key, "--encrypt", "--compress", "zstd", "--checksum", "md5"))
            for flags in wrong, ():
                done = ctftrace("record", "-o", self.home, "--send", self.url, *flags, "--", "mkdir", self.home, status=1)
                self.assertRegex(done.stderr, "^ctftrace: .*does not hold.*--key-file.*\n$")
            self.assertFalse(self.home.exists())
            self.assertIn("does not hold", self.finish())
            self.assertEqual(numbers(printed(self.trace, *self.key)), list(range(100)))

    def test_with_a_key_the_local_trace_is_encrypted_even_where_the_sent_one_is_not(self):
        for i, flags in enumerate([(), ("--checksum", "crc32", "--context", "pid"), ("--compress", "zstd"), ("--encrypt",)]):
            self.trace, self.home = self.dir / f"received-{i}", self.dir / f"home-{i}"
            self.receive("tcp", "--max-size", "60K", *self.key)
            self.send(self.url, "05000", "kinds", flags=(*self.key, "--buffer", "16K", *flags))
            self.finish()
            received = numbers(printed(self.trace, *self.key * ("--encrypt" in flags)))
            self.assertEqual(sorted(received + numbers(printed(self.home, *self.key))), list(range(5000)))
            self.assertIn("--key-file", ctftrace("print", self.home, status=1).stderr)
            self.assert_hidden(contents(self.home), "confidential", "05000 kinds", str(EMIT))
            if shutil.which("babeltrace2"):
                self.assertIn("ctftrace:packed", babeltrace(self.home).stdout)

    def test_encryption_hides_command_folder_and_host_on_the_wire_and_from_the_receiver(self):
        self.receive("udp")
        relay = self.relay(lambda frame: 1, answers=True)
        (self.dir / "private-folder").mkdir()
        self.assertIn("events sent", ctftrace("record", "--send", relay.url, "--encrypt", *self.key, "--", "sh", "-c",
                                              f"{EMIT} 3 --token=abc; true", cwd=self.dir / "private-folder").stderr)
        self.finish()
        self.assert_hidden([*relay.seen, *contents(self.trace)], "token=abc", "private-folder", f'"{socket.gethostname()}"')
        self.assertIn("token=abc", ctftrace("report", "--json", *self.key, self.trace).stdout)
        self.assertEqual({path.stat().st_mode & 0o77 for path in self.trace.rglob("*")}, {0})

    def test_a_key_in_a_pipe_also_serves_the_standby_of_a_killed_record(self):
        self.receive("tcp", *self.key)
        os.mkfifo(self.dir / "pipe")
        sender = self.start_sender(self.url, "--encrypt", "--key-file", self.dir / "pipe")
        (self.dir / "pipe").write_bytes(KEY)
        self.step(sender, 100)
        wait_for(lambda: ctftrace("print", *self.key, self.trace, status=None).stdout.count("t:number") == 100, "events")
        sender.kill()
        self.step(sender, 100)
        sender.communicate()
        self.finish_after_standby()
        self.assertEqual(numbers(printed(self.trace, *self.key)), list(range(200)))
        nonces = [packet.fields["nonce"] for path in stream_files(self.trace) for packet in packets(path)]
        self.assertEqual(len(set(nonces)), len(nonces))

    def test_a_receiver_beyond_loopback_needs_a_key_or_to_be_asked_for(self):
        alone = ("unshare", "--net", "--map-root-user")
        if not shutil.which("unshare") or run(*alone, "true", status=None).returncode:
            self.skipTest("user namespaces are not allowed")
        for url in "tcp://0.0.0.0:0", "udp://0.0.0.0:0":
            call = (*alone, CTFTRACE, "receive", "-o", self.trace, url)
            self.assertRegex(run(*call, status=2).stderr, "--key-file.*--from-anybody")
            for flags in self.key, ("--from-anybody",):
                receiver = self.start(*call, *flags)
                self.assertIn("listening", receiver.stderr.readline())
                receiver.terminate()
                self.assertEqual(receiver.wait(), 0)


class Receiving(Network):
    """The receiver alone, with frames made here from a recording."""

    def setUp(self):
        super().setUp()
        record(self.dir / "source", 300, flags=("--buffer", "16K", "--wait", "forever"))
        stream = next(self.dir.glob("source/*/stream_*"))
        found = packets(stream)
        uuid = found[0].fields["uuid"]
        self.metadata = Frame(METADATA, uuid, b"folder", (stream.parent / "metadata").read_bytes())
        self.packets = [Frame(PACKET, uuid, b"stream_0", packet.head + packet.content, FIRST * (not i), i + 1)
                        for i, packet in enumerate(found)]

    def send_datagrams(self, datagrams):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for datagram in datagrams:
                sender.sendto(datagram, (HOST, self.port))

    def connect(self):
        connection = self.enterContext(socket.create_connection((HOST, self.port), timeout=30))
        return connection, self.reply(connection)

    def reply(self, connection):
        data = connection.recv(24, socket.MSG_WAITALL)
        return data[5], data[8:]

    def test_pieces_in_any_order_make_the_same_files(self):
        self.receive("udp")
        pieces = [piece for frame in [self.metadata, *self.packets] for piece in frame.pieces(700)] * 2
        random.Random(3).shuffle(pieces)
        self.send_datagrams(piece.encode() for piece in pieces)
        self.finish(unfinished=1)
        self.assertEqual((self.trace / "folder/stream_0").read_bytes(), b"".join(p.data for p in self.packets))
        self.assertEqual((self.trace / "folder/metadata").read_bytes(), self.metadata.data)

    def test_no_name_from_a_sender_leads_out_of_the_folder_or_over_a_file(self):
        (self.trace / "mine").mkdir(parents=True)
        before = set(self.dir.rglob("*"))
        self.receive("udp")
        names = [b"../up", b"a/b", b"..", b".", b"", b"metadata", b".received", b"-rf", b"\x1b[2J\xff", b"mine"]
        for i, name in enumerate(names):
            uuid = bytes([i] * 16)
            metadata, packet = (replace(f, uuid=uuid, name=name, data=f.data.replace(f.uuid, uuid))
                                for f in (self.metadata, self.packets[0]))
            self.send_datagrams([metadata.encode(), packet.encode(), Frame(CLOCK, name=name, data=b"1 2\n").encode()])
        self.finish(unfinished=len(names))
        made = {str(path.relative_to(self.trace)) for path in set(self.dir.rglob("*")) - before}
        folders = ["_._up", "a_b", "_.", "_", "trace", "_etadata", "_received", "_rf", "__2J_", "mine.2"]
        self.assertEqual(made, {f + file for f in folders for file in ("", "/metadata", "/.received", "/.unfinished")} | {"mine.2/mine"})

    def test_malformed_frames_are_ignored_and_good_ones_still_count(self):
        self.receive("udp")
        packet = self.packets[1]
        bad = [replace(packet, kind=9), replace(packet, total=1 << 30), replace(packet, stride=0),
               replace(packet, offset=60000), replace(packet, data=packet.data[:-1]),
               replace(packet, data=bytes(len(packet.data))), replace(self.metadata, data=b"text", generation=9)]
        self.send_datagrams([b"", b"GET / HTTP/1.0\r\n\r\n" * 9, packet.encode()[:-1],
                             *(frame.encode() for frame in [self.metadata, *bad, *self.packets])])
        self.assertIn("same protocol", self.finish(unfinished=1))
        self.assertEqual(numbers(ctftrace("print", "--format", "jsonl", self.trace, status=None).stdout), list(range(300)))

    def test_a_sender_of_the_first_protocol_is_refused_with_the_way_out(self):
        self.receive("udp")
        self.send_datagrams([self.metadata.encode().replace(b"CTFN\2", b"CTFN\1")])
        self.assertIn("upgrade", self.finish())
        self.assertEqual(list(self.trace.iterdir()), [])

    def test_a_refused_packet_is_still_refused_when_it_comes_again_after_a_later_one(self):
        self.receive("tcp")
        connection, _ = self.connect()
        for count, (frame, is_refused) in enumerate([(self.metadata, 0), (self.packets[0], 0), (self.packets[2], 0),
                                                     (self.packets[1], 1), (self.packets[2], 0)], 1):
            connection.sendall(frame.encode())
            self.assertEqual(self.reply(connection), (2, struct.pack("<2Q", count, is_refused)))

    def test_clock_corrections_lie_beside_the_traces(self):
        self.receive("udp")
        name = ".clock-01234567-89ab-cdef-0123-456789abcdef"
        self.send_datagrams(Frame(CLOCK, name=name.encode(), data=data).encode()
                            for data in (b"1 2\n", b"1 2\n3 4\n"))
        self.finish()
        self.assertEqual((self.trace / name).read_bytes(), b"1 2\n3 4\n")

    def test_senders_past_the_limit_are_told_so(self):
        self.receive("tcp", "--max-senders", "1")
        _, (first, _) = self.connect()
        _, second = self.connect()
        self.assertEqual((first, second), (1, (3, struct.pack("<2Q", 3, 0))))

    @needs_codecs
    def test_frames_signed_for_one_connection_are_refused_on_another(self):
        self.receive("tcp", "--key-file", key_file(self.dir))
        first, (_, challenge) = self.connect()
        signed = b"".join(f.encode(KEY, challenge) for f in (Frame(HELLO), self.metadata, self.packets[0]))
        second, _ = self.connect()
        second.sendall(signed)
        self.assertEqual(self.reply(second), (3, struct.pack("<2Q", 2, 0)))
        self.assertEqual(list(self.trace.iterdir()), [])
        first.sendall(signed)
        self.assertEqual(self.reply(first), (2, struct.pack("<2Q", 3, 0)))

    def test_it_listens_only_on_the_address_that_it_is_given(self):
        self.receive("tcp")
        with open("/proc/net/tcp") as table:
            listening = [line.split()[1] for line in table if line.split()[3] == "0A"]
        self.assertEqual([a for a in listening if a.endswith(f":{self.port:04X}")],
                         [f"{struct.unpack('=I', socket.inet_aton(HOST))[0]:08X}:{self.port:04X}"])
        self.assertIn("in use", ctftrace("receive", "-o", self.trace, self.url, status=1).stderr)
