"""Writes small valid inputs for receiver.c to start from.

usage: seeds.py FOLDER
"""
import random
import struct
import sys
from pathlib import Path

from frames import CLOCK, END, FIRST, HELLO, LAST, METADATA, PACKET, TALLY, Frame


def trace(uuid: bytes, order: str) -> list[Frame]:
    def packet(sequence: int, events: int, flags: int = 0, generation: int = 1) -> Frame:
        bits = 8 * (144 + events)
        head = struct.pack(f"{order}2IQ16s3QI2H5Q8xQ24x", 0xC1FC1FC1, 0, 0, uuid, 0, 0, 0, 1, 0, events,
                           0, 0, bits, bits, sequence, sequence)
        return Frame(PACKET, uuid, b"stream_0", head + bytes(events), flags, 10 + sequence,
                     generation=generation, events_before=150 * sequence)

    def metadata(generation: int) -> Frame:
        data = struct.pack(f"{order}I16s", 0x75D11D57, uuid) + bytes(100 * generation)
        return Frame(METADATA, uuid, b"prog-1", data, 0, generation, generation=generation)

    return [Frame(HELLO), metadata(1), packet(0, 0, FIRST), packet(1, 200), metadata(2),
            packet(2, 8, generation=2), packet(4, 0, LAST), Frame(TALLY, uuid, data=packet(1, 0).data),
            Frame(CLOCK, name=b".clock-" + 36 * b"0", data=b"1 2\n"),
            Frame(END, uuid, data=packet(2, 0).data, events_before=900)]


def main(folder: Path) -> None:
    chance = random.Random(1)
    for seed in range(16):
        messages = trace(bytes(16), "<") + (trace(bytes(range(16)), ">") if seed & 8 else [])
        pieces = [piece.encode() for message in messages for piece in message.pieces(128)]
        if seed & 4:
            chance.shuffle(pieces)
        steps = [struct.pack("<BH", chance.choice([0, 0, 0, 0, 2, 48]), len(p)) + p for p in pieces]
        (folder / f"seed-{seed}").write_bytes(bytes([seed & 3]) + b"".join(steps))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
