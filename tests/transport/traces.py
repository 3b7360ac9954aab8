"""What the transport tests share: recording, and looking at packets without libctfread."""
import re
import shutil
import unittest
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, ctftrace, run

EMIT = BUILD / "tests/transport/emit"
KEY = bytes(range(101, 133))
CONFIG = (BUILD / "config.h").read_text()

needs_codecs = unittest.skipUnless(len(re.findall(r"#define HAVE_CODEC_", CONFIG)) == 5,
                                   "this build lacks a codec")
needs_babeltrace = unittest.skipUnless(shutil.which("babeltrace2"), "babeltrace2 is not installed")


def record(trace: Path, *steps: object, flags: tuple = (), **options):
    return ctftrace("record", "--no-preload", "-o", trace, *flags, "--", EMIT, *steps, **options)


def key_file(folder: Path, content: bytes = KEY, name: str = "key") -> Path:
    (folder / name).write_bytes(content)
    return folder / name


def printed(trace: Path, *flags: object) -> str:
    """Every event with its time, process, thread and fields."""
    return ctftrace("print", "--format", "jsonl", *flags, trace).stdout


def numbers(jsonl: str) -> list[int]:
    return [int(n) for n in re.findall(r'"n": ?(\d+)', jsonl)]


def babeltrace(trace: Path, *flags: str):
    return run("babeltrace2", "--clock-cycles", "--no-delta", *flags, trace)


def stream_files(trace: Path) -> list[Path]:
    return sorted(path for path in trace.rglob("*")
                  if path.is_file() and path.name != "metadata" and path.name[0] != ".")


@dataclass
class Packet:
    offset: int
    head: bytes
    content: bytes
    fields: dict[str, bytes]
    places: dict[str, int]  # Of the fields, from the start of the packet.

    def number(self, name: str) -> int:
        return int.from_bytes(self.fields[name], "little")

    @property
    def data(self) -> bytes:
        return self.content[len(self.content) - self.number("packed_size"):]


def packets(stream: Path) -> list[Packet]:
    """The packets of a CTF 1.8 stream that ctftrace wrote, by the sizes in its metadata."""
    text = (stream.parent / "metadata").read_bytes().decode(errors="replace")
    context = re.search(r"(?:struct packet_context|packet.context := struct) \{\n(.*?)\n\t?\}",
                        text, re.S)[1]
    header = re.search(r"packet.header := struct \{\n(.*?)\n\t?\}", text, re.S)[1]
    layout = []  # Each field's name, size and alignment.
    for field in re.findall(r"(?:integer \{.*?\}|\w+_t) \w+(?:\[\d+\])?;", header + context):
        name, count = re.search(r"(\w+)(?:\[(\d+)\])?;$", field).groups()
        align = re.search(r"align = (\d+)", field)
        layout.append((name, int(re.search(r"\d+", field)[0]) // 8 * int(count or 1),
                       int(align[1]) // 8 if align else 1))
    data, found, offset = stream.read_bytes(), [], 0
    while offset < len(data):
        packet, at = Packet(offset, b"", b"", {}, {}), offset
        for name, size, align in layout:
            at += (offset - at) % align
            packet.fields[name], packet.places[name] = data[at:at + size], at - offset
            at += size
        packet.head = data[offset:at]
        packet.content = data[at:offset + (packet.number("content_size") + 7) // 8]
        found.append(packet)
        offset += packet.number("packet_size") // 8
    return found
