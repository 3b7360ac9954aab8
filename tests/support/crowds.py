"""Runs tests/tracer/programs/crowd, and holds each of its events against what the writer put in."""
import re

from harness import CTFTRACE, PRELOAD, ctftrace, events, run
from subjects import PROGRAMS, SUBJECT_PRELOAD, TracerCase, losses, wait_for_standbys

CROWD = PROGRAMS / "crowd"
DRAINS = {"linked": (), "preloaded": ("env", f"LD_PRELOAD={SUBJECT_PRELOAD}"),
          "record": (CTFTRACE, "record", "-q", "--")}
# For a shell, which is this machine's whatever the subjects are built for.
TREE_DRAINS = {"preloaded": ("env", f"LD_PRELOAD={PRELOAD}"), "record": DRAINS["record"]}
LINE = re.compile(r"^\[(\d+)\.(\d+)\] .* crowd:(\w+): (.*)\{ writer = (\d+), n = (\d+), own_pid = (\d+), own_tid = (\d+), "
                  r"wall_ns = (\d+)(.*) \}$", re.M)
CLOCK_ERROR_NS = 2_000_000  # Far less than a wrap of the time in a short header.


def expected(writer, n):
    """An event's name, its own fields, and those as babeltrace2 shows them."""
    size = (writer + n) % 7
    text, items, maybe = "abcdefg"[6 - size:], list(range(10, 10 + size)), 10 + size if size % 2 else None
    shown_items = ",".join(f" [{i}] = {item}" for i, item in enumerate(items))
    return [("plain", {}, ""),
            ("text", {"text": text, "bits": size, "maybe": maybe}, f', text = "{text}", bits = {size}, maybe = {maybe or 0}'),
            ("list", {"items_length": size, "items": items, "last": size},
             f", items_length = {size}, items = [{shown_items} ], last = {size}"),
            ("padded", {"text": text, "wide": writer << 32, "last": size}, f', text = "{text}", wide = {writer << 32}, last = {size}'),
            ("deep", {}, "")][(writer + n) % 5]


class CrowdCase(TracerCase):
    def crowd(self, drain, *arguments, before="", **settings):
        """`before` is for the shell that starts it."""
        done = run("sh", "-c", before + '\nexec "$@"', "sh", *DRAINS[drain], CROWD, *arguments, timeout=600,
                   env=self.settings(**{"events": "crowd:*", "stacks": "crowd:deep"} | settings))
        self.assertEqual(done.stderr, "")
        wait_for_standbys(self.trace)

    def assert_in_order(self, found, writers, each):
        """`found` has (writer, n, time, wall_ns): an event comes after its own reading, and before the next."""
        by_writer = {}
        for writer, *event in found:
            by_writer.setdefault(writer, []).append(event)
        self.assert_counts_up(sorted(by_writer), writers)
        for writer, own in by_writer.items():
            own.sort(key=lambda event: (event[1], event[0]))  # Readers may swap events of one instant.
            self.assert_counts_up([n for n, _, _ in own], each)
            for (_, time, wall_ns), (_, _, next_wall_ns) in zip(own, own[1:] + [(0, 0, own[-1][2] + 10**11)]):
                self.assertTrue(wall_ns - CLOCK_ERROR_NS <= time <= next_wall_ns + CLOCK_ERROR_NS, f"{writer}: {own}")

    def assert_whole(self, writers, each, lost=0):
        """Both readers have every event, with its values, process, thread and time. Returns the number of files."""
        done = run("sh", "-c", 'ulimit -n 1024; exec babeltrace2 --clock-seconds "$0"', self.trace, timeout=600)
        self.assertEqual(losses(done.stderr), lost)
        found, times = [], {}
        for seconds, ns, name, context, writer, n, pid, tid, wall_ns, rest in LINE.findall(done.stdout):
            writer, n = int(writer), int(n)
            self.assertEqual((name, rest), expected(writer, n)[::2])
            self.assertIn(f" vtid = {tid},", context)
            self.assertTrue(f" vpid = {pid}," in context or pid != tid, context)
            found.append((writer, n, int(seconds + ns), int(wall_ns)))
            times[writer, n] = f"{int(seconds) % 60:02}.{ns}Z"
        self.assert_in_order(found, writers, each)
        for event in events(self.trace, "-e", "crowd:*", timeout=600):
            fields = event["fields"]
            writer, n, pid, tid, _ = (fields.pop(key) for key in ("writer", "n", "own_pid", "own_tid", "wall_ns"))
            name, values, _ = expected(writer, n)
            self.assertEqual((event["name"], fields, event["pid"], event["tid"]), (f"crowd:{name}", values, pid, tid))
            self.assertAlmostEqual(float(event["time"][-13:-1]), float(times.pop((writer, n))[:-1]), delta=1e-6)
            if name == "deep":
                self.assertEqual(event["stack"][0]["function"], "write_event")
        self.assertEqual(len(times), 0)
        ctftrace("check", self.trace, timeout=600)
        return sum(path.is_file() for path in self.trace.rglob("*"))
