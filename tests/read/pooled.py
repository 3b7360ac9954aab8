"""Traces of format version 2 made by hand: pooled streams, whose packets name a process and a ring."""
import json
import struct
import uuid

from craft import EPOCH, INTEGERS, MAGIC, event, write

STATE, CALLS, NOTES, LIFE = 8, 65533, 65534, 65535
HEAD_SIZE = 124
PROCESS_EVENTS = """
event { name = "ctftrace:process"; id = 2; stream_id = 8; fields := struct { u32 _vppid; u8 _forked;
  string _process_id; string _procname; string _command; string _cwd; string _hostname; }; };
event { name = "ctftrace:process_end"; id = 3; stream_id = 8; fields := struct { string _end_cause; }; };
"""


def pid_of(process):
    return 100 + process


def metadata(trace_id=1, *, tree=True, linked=False, **env):
    env = {"tracer_name": "ctftrace", "tracer_major": 2, "recording_id": "ab" * 16} | env
    if not tree:
        env |= {"hostname": "secret-host", "procname": "p1", "vpid": 101, "command": "p1 --secret",
                "cwd": "/secret", "process_id": "id1"}
    streams = "".join(f"""
stream {{ id = {stream};
  packet.context := struct {{ t64 timestamp_begin; t64 timestamp_end; u64 content_size;
    u64 packet_size; u64 packet_seq_num; {"u32 _vpid;" if tree else ""}
    integer {{ size = 64; align = 128; }} events_discarded; u32 _vtid; }} align(512);
  event.header := struct {{ u16 id; t64 timestamp; }}; }};""" for stream in (0, STATE))
    return f"""/* CTF 1.8 */
{INTEGERS}
trace {{ major = 1; minor = 8; byte_order = le; uuid = "{uuid.UUID(int=trace_id)}";
  packet.header := struct {{ u32 magic; u8 {"first_uuid" if linked else "uuid"}[16]; u32 stream_id;
    u64 stream_instance_id; /*@ctftrace u64 ring_events_before; u64 ring_discarded; u64 ring_waited_ns;
    u32 process; u16 ring; u16 event_count; */ }}; }};
env {{ {"".join(f"{key} = {json.dumps(value)}; " for key, value in env.items())} }};
clock {{ name = c; offset_s = {EPOCH}; freq = 1000000000; absolute = true; }};
typealias integer {{ size = 64; map = clock.c.value; }} := t64;
{streams}
event {{ name = "app:e"; id = 0; stream_id = 0; fields := struct {{ u32 n; }}; }};
event {{ name = "ctftrace:module"; id = 1; stream_id = 8; fields := struct {{ string _path; }}; }};
event {{ name = "ctftrace:status"; id = 9; stream_id = 8; fields := struct {{ u8 _status; u8 _code; }}; }};
{PROCESS_EVENTS if tree else ""}"""


class Stream:
    """A stream file as it grows."""

    def __init__(self, instance, trace_id=1, kind=0):
        self.instance, self.trace_id, self.kind = instance, trace_id, kind
        self.data, self.sequence, self.discarded, self.end = b"", 0, 0, 0

    def add(self, process, events, before=0, *, ring=0, lost=0, total=None, waited=0):
        """`events` are times, or what event() gives. Of the ring's `total` losses, `lost` are new."""
        events = [event(each) if isinstance(each, int) else each for each in events]
        if not self.sequence:
            self.put(process, ring, (0, 0, 0), [], events[0][0], events[0][0])
        self.discarded += lost
        self.put(process, ring, (before, lost if total is None else total, waited), events,
                 events[0][0] if events else self.end, events[-1][0] if events else self.end)
        return self

    def put(self, process, ring, totals, events, begin, end):
        body = b"".join(data for _, data in events)
        bits = 8 * (HEAD_SIZE + len(body))
        self.data += struct.pack("<I16sIQQQQIHHQQQQQI4xQI", MAGIC, uuid.UUID(int=self.trace_id).bytes,
                                 self.kind, self.instance, *totals, process, ring, len(events),
                                 begin, end, bits, bits, self.sequence, pid_of(process),
                                 self.discarded, pid_of(process) + 1000 * (ring % NOTES)) + body
        self.sequence += 1
        self.end = end

    def next_file(self):
        """The bytes so far. The stream goes on in a new file."""
        data, self.data = self.data, b""
        return data


def lives(processes, trace_id=1, ends=None):
    """A state stream. Process N is called pN and starts at time 0; `ends` has times and causes."""
    state = Stream(999, trace_id, STATE)
    for n in processes:
        texts = f"id{n}\0p{n}\0p{n} --secret\0/secret\0secret-host\0"
        state.add(n, [event(0, struct.pack("<IB", pid_of(0), 0) + texts.encode(), 2)], ring=LIFE)
    for n, (time, cause) in (ends or {}).items():
        state.add(n, [event(time, f"{cause}\0".encode(), 3)], 1, ring=LIFE)
    return state


def killed(process, time, trace_id=1):
    """A second state stream, which says that the process died of SIGKILL."""
    return Stream(998, trace_id, STATE).add(process, [event(time, bytes([2, 9]), 9)], ring=CALLS)


def store(folder, text, **streams):
    return write(folder, text, **{name: getattr(each, "data", each) for name, each in streams.items()})
