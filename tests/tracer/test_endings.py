"""However a tree of processes ends, each committed event is in the trace or counted, with no further command.

ENDINGS_SEED and ENDINGS_ROUNDS give other trees, and more of them.
"""
import contextlib
import os
import random
import signal
import struct
import time

from harness import CTFTRACE, PRELOAD, run, wait_for
from subjects import PROGRAMS, TracerCase, losses, dynamic_only, native_only, numbers, recordings, unsanitized

SEED = int(os.environ.get("ENDINGS_SEED", 13))
ROUNDS = int(os.environ.get("ENDINGS_ROUNDS", 3))
SIGNALS = ["SIGTERM", "SIGINT", "SIGPIPE", "SIGKILL"]
LAST = [*SIGNALS, "_exit", "exit"]
ENDINGS = [*LAST, "exec", "daemon"] + ([] if os.geteuid() else ["setuid"])
MOST_THREADS, MOST_STEPS = 3, 64  # As in ender.c.
TALLY = struct.Struct(f"{1 + MOST_THREADS}Q")


def life(chance, ending, may_fork=True):
    """The steps of a process that first meets `ending`, and of its descendants."""
    steps, choices = [], ENDINGS
    for _ in range(chance.randrange(3) if may_fork else 0):
        child = life(chance, chance.choice(ENDINGS), may_fork=chance.random() < 0.2)
        steps += [f"fork:{len(child)}", *child] if len(steps) + len(child) < MOST_STEPS - 12 else []
    for count in range(4):
        steps.append(f"{ending}:{chance.randint(1, MOST_THREADS)}:{int(10 ** chance.uniform(1, 4.3))}")
        if ending in LAST:
            break
        if ending == "setuid":  # The other user may be unable to reach the build tree.
            choices = [*LAST, "daemon"]
        ending = chance.choice(choices if count < 2 else LAST)
    return steps


@native_only
@dynamic_only
@unsanitized
class Endings(TracerCase):
    def end_tree(self, chance, steps, under, env, group_signal=None):
        """Runs the tree until it and its standby have gone. Returns what each writer has committed."""
        tally = self.dir / "tally"
        tally.write_bytes(bytes(MOST_STEPS * TALLY.size))
        settings = self.settings(events="test:*", **chance.choice([{}, {"buffer": "4K"}, {"buffer": "4K", "wait": 0}]))
        first = self.start(*under, PROGRAMS / "ender", tally, *steps, env=settings | env, start_new_session=True)
        if group_signal:
            wait_for(lambda: any(tally.read_bytes()), "the first step")
            time.sleep(chance.uniform(0, 0.01))
            with contextlib.suppress(ProcessLookupError):
                os.killpg(first.pid, getattr(signal, group_signal))
        self.assertNotIn("failed", first.communicate(timeout=30)[1])  # All of the tree has these pipes.
        tallies = list(TALLY.iter_unpack(tally.read_bytes()))
        pids = {first.pid} | {pid for pid, *_ in tallies if pid}
        wait_for(lambda: not any(map(recordings, pids)), "shared memory to be empty", timeout=10)
        return {step * MOST_THREADS + thread: count for step, (pid, *counts) in enumerate(tallies) if pid
                for thread, count in enumerate(counts)}

    def assert_all_there(self, committed):
        if not any(self.trace.glob("*/metadata")):
            self.assertEqual(sum(committed.values()), 0)
            return
        self.assertEqual(list(self.trace.glob("*/.unfinished")), [])
        done = run("babeltrace2", self.trace)
        found, missing = numbers(done.stdout), 0
        self.assertLessEqual(set(found), set(committed))
        for writer, count in committed.items():
            # A thread may have ended between an event and the tally of it.
            written = found.get(writer, [])
            self.assertTrue(written == sorted(set(written)) and written[-1:] <= [count], f"writer {writer}")
            missing += count - sum(n < count for n in written)
        counted = losses(done.stderr)
        self.assertLessEqual(missing, counted, "events are lost in silence")
        self.assertLessEqual(counted, missing + (sum(map(bool, committed.values())) if missing else 0))

    def end_in_every_way(self, under=(), env=None):
        chance = random.Random(f"{SEED} {self.id()}")
        ways = [(ending, None) for ending in ENDINGS] + [(None, name) for name in SIGNALS]
        for number, (ending, group_signal) in enumerate(ways * ROUNDS):
            steps = life(chance, ending) if ending else life(chance, "exit")[:-1] + ["exit:2:5000000"]
            self.trace = self.dir / f"trace-{number}"
            with self.subTest(" ".join(steps), group_signal=group_signal):
                self.assert_all_there(self.end_tree(chance, steps, under, env or {}, group_signal))

    def test_a_linked_tree_loses_nothing_at_any_ending(self):
        self.end_in_every_way()

    def test_a_preloaded_tree_loses_nothing_at_any_ending(self):
        self.end_in_every_way(env={"LD_PRELOAD": PRELOAD})

    def test_a_tree_under_record_loses_nothing_at_any_ending(self):
        self.end_in_every_way(under=(CTFTRACE, "record", "-q", "--"))
