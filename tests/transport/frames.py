"""The frames of docs/transport.md, written from that page."""
import hmac
import struct
from dataclasses import dataclass, replace

HELLO, METADATA, PACKET, END, TALLY, CLOCK = 1, 2, 3, 4, 5, 6
SIGNED, FIRST, LAST = 1, 2, 4
HEAD = struct.Struct("<5s3BI16sQ3I2Q")


@dataclass
class Frame:
    kind: int
    uuid: bytes = bytes(16)
    name: bytes = b""
    data: bytes = b""
    flags: int = 0
    number: int = 0
    total: int | None = None
    offset: int = 0
    stride: int = 60000
    generation: int = 1
    events_before: int = 0

    def encode(self, key: bytes | None = None, challenge: bytes = bytes(16)) -> bytes:
        size = HEAD.size + len(self.name) + len(self.data) + (16 if key else 0)
        total = len(self.data) if self.total is None else self.total
        body = HEAD.pack(b"CTFN\2", self.kind, self.flags | bool(key), len(self.name), size,
                         self.uuid, self.number, total, self.offset, self.stride, self.generation, self.events_before)
        body += self.name + self.data
        if not key:
            return body
        secret = hmac.digest(key, b"ctftrace frames\0" + challenge, "sha256")
        return body + hmac.digest(secret, body, "sha256")[:16]

    def pieces(self, stride: int) -> list["Frame"]:
        return [replace(self, data=self.data[at:at + stride], total=len(self.data), offset=at, stride=stride)
                for at in range(0, len(self.data) or 1, stride)]


def decode(datagram: bytes) -> Frame:
    _, kind, flags, length, size, uuid, *numbers = HEAD.unpack_from(datagram)
    rest = datagram[HEAD.size:size - (16 if flags & SIGNED else 0)]
    return Frame(kind, uuid, rest[:length], rest[length:], flags, *numbers)
