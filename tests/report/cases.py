"""What the tests of `report` and `export` share: recorded programs, and traces made to order."""
import functools
import json
import struct
import tempfile
from pathlib import Path

from harness import LINK, compile_program, ctftrace, json_of

PROGRAMS = Path(__file__).resolve().parent / "programs"
SCRATCH = tempfile.TemporaryDirectory(prefix="ctftrace-report-")


def build(name: str, folder: Path, *flags: str, **options: object) -> Path:
    """Compiles one of ./programs. Sanitizers would bring an allocator of their own."""
    options.setdefault("link", [])
    return compile_program(PROGRAMS / name, folder / Path(name).stem, "-fno-sanitize=all", *flags,
                           **options)


def record(folder: Path, *command: object, flags: tuple[str, ...] = ("--stacks",),
           **options: object) -> Path:
    """Records a command that runs in `folder`, and returns its trace."""
    trace = Path(tempfile.mkdtemp(dir=folder, prefix="trace-"))
    ctftrace("record", "-o", trace, "--wait", "forever", *flags, "--", *command, cwd=folder,
             **options)
    return trace


def new_folder() -> Path:
    """A folder that lasts until the tests end, for what several of them read."""
    return Path(tempfile.mkdtemp(dir=SCRATCH.name)).resolve()


def report(trace: Path, *flags: object, **options: object) -> dict:
    return json_of("report", *flags, trace, **options)


def by(key: str, rows: list[dict]) -> dict[object, dict]:
    return {row[key]: row for row in rows}


def pick(row: dict, keys: str) -> tuple:
    return tuple(row[key] for key in keys.split())


def notes(result: dict) -> str:
    return "\n".join(note["text"] for note in result["notes"])


class MadeTrace:
    """One process's trace with chosen times, for races and figures that no run gives exactly."""

    def __init__(self, folder: Path, pid: int = 100, **env: object) -> None:
        self.folder = folder / f"made-{pid}"
        self.pid = pid
        self.env = {"tracer_name": "ctftrace", "procname": "made", "vpid": pid, "cwd": "/cwd",
                    "command": "made to order", "forked": 0} | env
        self.classes: dict[tuple, int] = {}
        self.streams: dict[int, list[tuple[int, bytes]]] = {}

    def add(self, time: int, name: str, tid: int | None = None, **fields: int | str) -> None:
        shape = (name, tuple((key, isinstance(value, str)) for key, value in fields.items()))
        data = struct.pack("<IQ", self.classes.setdefault(shape, len(self.classes)), time)
        for value in fields.values():
            data += (value.encode(errors="surrogateescape") + b"\0" if isinstance(value, str)
                     else struct.pack("<q", value))
        self.streams.setdefault(tid or self.pid, []).append((time, data))

    def call(self, time: int, name: str, ret: int = 0, **fields: int | str) -> None:
        self.add(time, name, **({"ret": ret, "error": 0, "duration": 1} | fields))

    def metadata(self) -> str:
        env = " ".join(f"{key} = {json.dumps(value)};" for key, value in self.env.items())
        text = f"""/* CTF 1.8 */
            typealias integer {{ size = 32; align = 8; }} := u32;
            typealias integer {{ size = 64; align = 8; }} := u64;
            typealias integer {{ size = 64; align = 8; signed = true; }} := i64;
            trace {{ major = 1; minor = 8; byte_order = le; }};
            env {{ {env} }};
            clock {{ name = c; freq = 1000000000; absolute = true; }};
            typealias integer {{ size = 64; align = 8; map = clock.c.value; }} := t64;
            stream {{
              packet.context := struct {{ t64 timestamp_begin; t64 timestamp_end; u64 content_size;
                u64 packet_size; u64 packet_seq_num; u64 events_discarded; u32 _vtid; }};
              event.header := struct {{ u32 id; t64 timestamp; }};
            }};
            """
        for (name, fields), number in self.classes.items():
            members = " ".join(f"{'string' if is_text else 'i64'} _{key};" for key, is_text in fields)
            text += (f"event {{ name = {json.dumps(name)}; id = {number}; "
                     f"fields := struct {{ {members} }}; }};\n")
        return text

    def write(self, first_packet: int = 0, discarded: int = 0) -> Path:
        """Each stream is an empty packet and a full one. Returns the folder above the trace."""
        def packet(begin: int, end: int, number: int, lost: int, tid: int, body: bytes) -> bytes:
            bits = 8 * (52 + len(body))
            return struct.pack("<6QI", begin, end, bits, bits, number, lost, tid) + body

        self.folder.mkdir(parents=True)
        (self.folder / "metadata").write_text(self.metadata())
        for tid, events in self.streams.items():
            events.sort(key=lambda event: event[0])
            begin, end = events[0][0], events[-1][0]
            (self.folder / f"stream_{tid}").write_bytes(
                packet(begin, begin, first_packet, 0, tid, b"") +
                packet(begin, end, first_packet + 1, discarded, tid,
                       b"".join(data for _, data in events)))
        return self.folder.parent


@functools.cache
def spender() -> Path:
    return build("spender.c", new_folder(), link=LINK)
