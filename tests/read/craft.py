"""Traces made by hand, byte by byte, so that a test can say exactly what is in them."""
import hashlib
import json
import os
import struct
from pathlib import Path

MAGIC = 0xC1FC1FC1
UUID = bytes(range(16))
UUID_TEXT = "00010203-0405-0607-0809-0a0b0c0d0e0f"
EPOCH = 1_700_000_000  # 2023-11-14T22:13:20Z

INTEGERS = "".join(
    f"typealias integer {{ size = {bits}; signed = {sign}; }} := {letter}{bits};\n"
    for bits in (8, 16, 32, 64) for letter, sign in (("u", "false"), ("i", "true")))
HEAD_SIZE = 84


def bare(declarations, order="le"):
    """Metadata with no packet header and no clock: a stream is its events and nothing else."""
    return (f"/* CTF 1.8 */\n{INTEGERS}trace {{ major = 1; minor = 8; byte_order = {order}; }};\n"
            f"{declarations}\n")


def one_event(fields, before="", order="le"):
    return bare(f"{before}\nevent {{ name = e; fields := struct {{ {fields} }}; }};", order)


def timed(events='event { name = "app:e"; id = 0; fields := struct { u32 n; }; };', *, env=None,
          clock="freq = 1000000000;", uuid=UUID_TEXT, stream=0):
    """Metadata for packet() and event()."""
    lines = "".join(f"{key} = {json.dumps(value)}; " for key, value in (env or {}).items())
    return f"""/* CTF 1.8 */
{INTEGERS}
trace {{ major = 1; minor = 8; byte_order = le; uuid = "{uuid}";
  packet.header := struct {{ u32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id; }}; }};
env {{ {lines} }};
clock {{ name = c; offset_s = {EPOCH}; {clock} }};
typealias integer {{ size = 64; map = clock.c.value; }} := t64;
stream {{ id = {stream};
  packet.context := struct {{ t64 timestamp_begin; t64 timestamp_end; u64 content_size;
    u64 packet_size; u64 packet_seq_num; u64 events_discarded; u32 _vtid; }};
  event.header := struct {{ u16 id; t64 timestamp; }}; }};
{events}
"""


def event(time, payload=None, kind=0):
    """An event of timed() metadata. By default its one field is its time."""
    payload = struct.pack("<I", time & 0xFFFFFFFF) if payload is None else payload
    return time, struct.pack("<HQ", kind, time) + payload


def packet(events, sequence=0, *, instance=0, discarded=0, padding=0, begin=None, end=None, tid=7,
           uuid=UUID, stream=0):
    """`events` are times, or what event() gives."""
    events = [event(each) if isinstance(each, int) else each for each in events]
    body = b"".join(data for _, data in events)
    begin = events[0][0] if begin is None else begin
    end = (events[-1][0] if events else begin) if end is None else end
    size = HEAD_SIZE + len(body)
    return struct.pack("<I16sIQQQQQQQI", MAGIC, uuid, stream, instance, begin, end, 8 * size,
                       8 * (size + padding), sequence, discarded, tid) + body + bytes(padding)


def packets(*groups, **options):
    return b"".join(packet(group, number, **options) for number, group in enumerate(groups))


def in_packets(text, order="<", sizes=40):
    pieces = [text[at:at + sizes].encode() for at in range(0, len(text), sizes)]
    return b"".join(struct.pack(f"{order}I16sIII5B", 0x75D11D57, UUID, 0, 8 * (37 + len(piece)),
                                8 * (40 + len(piece)), 0, 0, 0, 1, 8) + piece + bytes(3) for piece in pieces)


def fragments(*parts):
    """CTF 2 metadata: a preamble, and then these."""
    return "".join(f"\x1e{json.dumps(part, indent=1)}\n"
                   for part in ({"type": "preamble", "version": 2}, *parts))


def integer(bits=8, sign="unsigned", order="little-endian", **more):
    return {"type": f"fixed-length-{sign}-integer", "length": bits, "byte-order": order,
            **{key.replace("_", "-"): value for key, value in more.items()}}


def structure(**members):
    return {"type": "structure",
            "member-classes": [{"name": name, "field-class": kind} for name, kind in members.items()]}


def one_record(**members):
    return fragments({"type": "data-stream-class"},
                     {"type": "event-record-class", "name": "e",
                      "payload-field-class": structure(**members)})


def keep_as_seed(folder, metadata, stream):
    """Gives fuzz/run the traces of the tests to start from."""
    for target, seed in (("metadata", metadata), ("decoder", metadata + b"@@@@" + stream[:1024])):
        if len(seed) < 4096:
            (Path(folder) / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def write(folder, metadata, **streams):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_bytes(metadata.encode() if isinstance(metadata, str) else metadata)
    for name, data in streams.items():
        (folder / name).write_bytes(data)
    if seeds := os.environ.get("FUZZ_SEEDS"):
        keep_as_seed(seeds, (folder / "metadata").read_bytes(), next(iter(streams.values()), b""))
    return folder
