"""`record --send` and `receive`, on loopback."""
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
from frames import END, FIRST, HELLO, METADATA, PACKET, Frame
from harness import CTFTRACE, Case, ctftrace, events, wait_for
from traces import (EMIT, KEY, babeltrace, info, key_file, needs_babeltrace, needs_codecs, numbers,
                    packets, printed, record, stream_files)

HOST = "127.0.0.1"


class Relay(threading.Thread):
    """Passes datagrams on. `fate` gives the number of copies, and they leave in a shuffled order."""

    def __init__(self, port, fate):
        super().__init__()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self.socket.bind((HOST, 0))
        self.url = f"udp://{HOST}:{self.socket.getsockname()[1]}?rate=2M"
        self.port, self.fate, self.seen, self.ending = port, fate, [], False
        self.start()

    def run(self):
        waiting, order = [], random.Random(2)
        while True:
            ending = self.ending
            is_idle = not select.select([self.socket], [], [], 0.01)[0]
            if not is_idle:
                self.seen.append(self.socket.recv(65536))
                waiting += [self.seen[-1]] * self.fate(frames.decode(self.seen[-1]))
            while len(waiting) > (0 if is_idle else 8):
                self.socket.sendto(waiting.pop(order.randrange(len(waiting))), (HOST, self.port))
            if is_idle and ending:
                return

    def finish(self):
        self.ending = True
        self.join()
        self.socket.close()


class Network(Case):
    def receive(self, scheme, *flags, port=0):
        self.receiver = self.start(CTFTRACE, "receive", "-o", self.trace, *flags, f"{scheme}://{HOST}:{port}")
        self.port = int(re.search(r"listening on .*:(\d+)$", self.receiver.stderr.readline())[1])
        self.url = f"{scheme}://{HOST}:{self.port}"

    def finish(self):
        self.receiver.terminate()
        messages = self.receiver.stderr.read()
        self.assertEqual(self.receiver.wait(), 0, messages)
        self.assertEqual(list(self.trace.glob("*/.unfinished")), [])
        return messages

    def send(self, url, *steps, flags=()):
        """Returns the packets that `record` had, and those of them that it knows to be lost."""
        done = record(self.dir / "unused", *steps, flags=("--send", url, "--wait", "forever", *flags), status=None)
        self.messages = done.stderr
        return self.summary(done.stderr)

    def summary(self, messages):
        found = re.search(r"(?:(\d+) of )?(\d+) packets (?:sent|lost)", messages)
        self.assertTrue(found, messages)
        return int(found[2]), int(found[1] or 0)

    def start_sender(self, url):
        return self.start(CTFTRACE, "record", "--no-preload", "-o", self.dir / "unused", "--send", url, "--wait", "forever", "--", EMIT, "-")

    def step(self, sender, step):
        print(step, file=sender.stdin, flush=True)
        self.assertEqual(sender.stdout.readline(), "done\n")

    def stored(self):
        return sum(len(packets(path)) for path in stream_files(self.trace))

    def relay(self, fate):
        relay = Relay(self.port, fate)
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
            sent = sum(self.summary(sender.communicate()[1])[0] for sender in senders)
            self.finish()
            ctftrace("check", self.trace)
            self.assertEqual(sorted(numbers(printed(self.trace))), sorted(3 * list(range(400))))
            self.assertEqual((self.stored(), len(events(self.trace, "-e", "t:large"))), (sent, 3))
            self.assertEqual(stream_files(self.dir / "unused"), [])

    @needs_babeltrace
    def test_through_a_bad_relay_received_plus_lost_packets_equal_those_sent(self):
        self.receive("udp")
        chance = random.Random(1)
        relay = self.relay(lambda frame: chance.choices([0, 1, 2], [5, 90, 5])[0])
        sent, _ = self.send(relay.url, "threads 8000", "kinds", "large")
        relay.finish()
        self.finish()
        self.assertLessEqual(max(map(len, relay.seen)), 1400)
        split = {f.number for f in map(frames.decode, relay.seen) if f.kind == PACKET and f.offset}
        self.assertLessEqual(len(split), 1, "only the large event needs several datagrams")
        ctftrace("check", self.trace)
        lost, seen = info(self.trace)["lost_packets"], numbers(printed(self.trace))
        self.assertGreater(lost, 10)
        self.assertEqual(self.stored() + lost, sent)
        self.assertEqual(len(set(seen)), len(seen))
        stock = babeltrace(self.trace)
        self.assertEqual(stock.stdout.count("t:number"), len(seen))
        self.assertEqual(sum(map(int, re.findall(r"discarded (\d+) packet", stock.stderr))), lost)

    def test_loss_is_counted_at_both_ends_of_a_stream_and_metadata_is_repeated(self):
        self.receive("udp")
        known = set()

        def only_repeats(frame):
            identity = frame.number, frame.offset
            was_known = identity in known
            known.add(identity)
            return was_known
        relay = self.relay(only_repeats)
        sent, _ = self.send(relay.url, 500)
        relay.finish()
        self.finish()
        self.assertEqual((self.stored(), info(self.trace)["lost_packets"]), (2, sent - 2))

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
        wait_for(lambda: ctftrace("print", self.trace, status=None).stdout.count("t:number") == 1000, "events")
        self.receiver.send_signal(signal.SIGSTOP)
        self.step(sender, 1000)
        self.receiver.kill()
        self.receiver.wait()
        stream = stream_files(self.trace)[0]
        stream.write_bytes(stream.read_bytes() + packets(stream)[1].head)  # As if killed in a write.
        self.step(sender, "kinds")
        self.receive("tcp", port=self.port)
        self.assertGreaterEqual(babeltrace(self.trace).stdout.count("t:number"), 1000)
        self.step(sender, 1000)
        self.assertEqual(self.summary(sender.communicate()[1])[1], 0)
        self.finish()
        self.assertEqual(len(list(self.trace.glob("*/metadata"))), 1)
        self.assertEqual(numbers(printed(self.trace)), list(range(3000)))
        self.assertEqual(babeltrace(self.trace).stdout.count("\n"), 3003)

    def test_a_receiver_with_a_new_folder_gets_the_metadata_again(self):
        self.receive("tcp")
        sender = self.start_sender(self.url)
        self.step(sender, 10)
        wait_for(lambda: "t:number" in ctftrace("print", self.trace, status=None).stdout, "events")
        self.finish()
        self.trace = self.dir / "second"
        self.receive("tcp", port=self.port)
        self.step(sender, 10)
        sender.communicate()
        self.finish()
        self.assertEqual(numbers(printed(self.trace))[-10:], list(range(10, 20)))

    def test_an_absent_receiver_means_counted_loss(self):
        with socket.socket() as closed:
            closed.bind((HOST, 0))
            sent, lost = self.send(f"tcp://{HOST}:{closed.getsockname()[1]}", 1000)
        self.assertEqual(lost, sent)
        self.assertIn("refused", self.messages)

    def test_a_stalled_receiver_means_counted_loss_and_no_hung_host(self):
        self.receive("tcp")
        sender = self.start_sender(self.url)
        self.step(sender, 10)
        wait_for(lambda: stream_files(self.trace), "the first packet")
        self.receiver.send_signal(signal.SIGSTOP)
        self.step(sender, 3000000)
        self.receiver.send_signal(signal.SIGCONT)
        sent, lost = self.summary(sender.communicate()[1])
        self.finish()
        self.assertGreater(lost, 0)
        self.assertEqual((self.stored() + lost, info(self.trace)["lost_packets"]), (sent, lost))

    def test_a_full_receiver_stays_within_its_limit_and_the_loss_is_counted(self):
        self.receive("tcp", "--max-size", "100K")
        sent, lost = self.send(self.url, 10000, flags=("--buffer", "16K"))
        self.assertIn("--max-size", self.finish())
        self.assertLessEqual(sum(path.stat().st_size for path in self.trace.rglob("*")), 100 << 10)
        self.assertGreater(lost, 0)
        self.assertEqual((self.stored() + lost, info(self.trace)["lost_packets"]), (sent, lost))

    @needs_codecs
    def test_given_a_key_it_accepts_only_senders_that_hold_it(self):
        key = ("--key-file", key_file(self.dir))
        wrong = ("--key-file", key_file(self.dir, KEY[::-1], "wrong"))
        for scheme in "udp", "tcp":
            self.trace = self.dir / scheme
            self.receive(scheme, *key)
            self.send(self.url, 100, flags=(*key, "--encrypt", "--compress", "zstd", "--checksum", "md5"))
            self.send(self.url, 5, flags=wrong)
            if scheme == "udp":
                self.send(self.url, 5)
            self.assertIn("does not hold", self.finish())
            self.assertEqual(numbers(printed(self.trace, *key)), list(range(100)))
        self.assertIn("does not hold", self.messages)

    def test_wrong_urls_are_refused_with_the_way_out(self):
        for url, cause in ((f"{HOST}:5", "tcp://"), (f"tcp://{HOST}", "no port"), ("udp://:5", "no host"),
                           (f"tcp://{HOST}:65536", "65535"), (f"udp://{HOST}:5?speed=1", "rate"),
                           (f"udp://{HOST}:5?datagram=9", "512")):
            self.assertIn(cause, ctftrace("receive", "-o", self.trace, url, status=2).stderr)
            self.assertIn(cause, record(self.trace, 1, flags=("--send", url), status=2).stderr)


class Receiving(Network):
    """The receiver alone, with frames made here from a recording."""

    def setUp(self):
        super().setUp()
        record(self.dir / "source", 300, flags=("--buffer", "16K", "--wait", "forever"))
        stream = stream_files(self.dir / "source")[0]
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
        self.finish()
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
            self.send_datagrams([metadata.encode(), packet.encode()])
        self.finish()
        made = {str(path.relative_to(self.trace)) for path in set(self.dir.rglob("*")) - before}
        folders = ["_._up", "a_b", "_.", "_", "trace", "_etadata", "_received", "_rf", "__2J_", "mine.2"]
        self.assertEqual(made, {f + file for f in folders for file in ("", "/metadata", "/.received")} | {"mine.2/mine"})

    def test_malformed_frames_are_ignored_and_good_ones_still_count(self):
        self.receive("udp")
        packet = self.packets[1]
        bad = [replace(packet, kind=9), replace(packet, total=1 << 30), replace(packet, stride=0),
               replace(packet, offset=60000), replace(packet, data=packet.data[:-1]),
               replace(packet, data=bytes(len(packet.data))), replace(self.metadata, data=b"text", generation=9)]
        self.send_datagrams([b"", b"GET / HTTP/1.0\r\n\r\n" * 9, packet.encode()[:-1],
                             *(frame.encode() for frame in [self.metadata, *bad, *self.packets])])
        self.assertIn("same protocol", self.finish())
        self.assertEqual(numbers(printed(self.trace)), list(range(300)))

    def test_senders_past_the_limit_are_told_so(self):
        self.receive("tcp", "--max-senders", "1")
        _, (first, _) = self.connect()
        _, second = self.connect()
        self.assertEqual((first, second), (1, (3, struct.pack("<2Q", 3, 0))))

    @needs_codecs
    def test_frames_signed_for_one_connection_are_refused_on_another(self):
        self.receive("tcp", "--key-file", key_file(self.dir))
        first, (_, challenge) = self.connect()
        signed = b"".join(f.encode(KEY, challenge) for f in (Frame(HELLO), self.metadata, Frame(END, self.metadata.uuid)))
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
