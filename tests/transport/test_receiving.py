"""The receiver alone, with frames made here from a recording."""
import random
import socket
import struct
from dataclasses import replace

from frames import CLOCK, FIRST, HELLO, METADATA, PACKET, Frame
from harness import ctftrace
from network import HOST, Network
from traces import KEY, key_file, needs_codecs, numbers, packets, record


class Receiving(Network):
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
