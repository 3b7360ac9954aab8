"""Drives programs/runs.cc, and makes seeded scripts for it."""
import functools
import random
import tempfile
from pathlib import Path

from cases import PROGRAMS, new_folder
from harness import Case, chrome_events, compile_program, run

TEXTS = ("/a", "/a", "/b", "/api/x", "-")


@functools.cache
def program():
    return compile_program(PROGRAMS / "runs.cc", new_folder() / "runs", "-std=gnu++20", "-O1")


def step(verb, n=0, value=0, text="-", thread=0):
    return f"{thread} {verb} {n} {value} {text}\n"


class Scripted(Case):
    def record(self, steps, rules="*", **settings):
        trace = Path(tempfile.mkdtemp(dir=self.dir, prefix="trace-"))
        env = {"OUTPUT": trace, "EVENTS": rules, "WAIT": "forever"} | settings
        done = run(program(), input="".join(steps), env={f"CTFTRACE_{k}": v for k, v in env.items()})
        # app:old is declared only once the program runs.
        self.assertEqual([line for line in done.stderr.splitlines() if "app:old matches no" not in line], [])
        return trace


def slices(trace, *flags):
    """The complete and the async slices of an export, with `start` and `end` in nanoseconds."""
    found = chrome_events(trace, *flags)
    ends = {event["id"]: event["ts"] for event in found if event["ph"] == "e"}
    return [event | {"start": round(1000 * event["ts"]), "args": event.get("args", {}),
                     "end": round(1000 * (ends[event["id"]] if event["ph"] == "b"
                                          else event["ts"] + event["dur"]))}
            for event in found if event["ph"] in "Xb"]


def random_script(seed, length, wildness):
    """Every run ends. With the chance `wildness`, an end is out of order or on any thread."""
    chance, steps = random.Random(seed), []
    stacks, undeclared, calls = ([], [], []), ([], [], []), set()

    def end(thread):
        stack = stacks[thread]
        is_wild = chance.random() < wildness
        n = stack.pop(chance.randrange(len(stack)) if is_wild else -1)
        if n < 0:
            steps.append(step("pop", undeclared[thread].pop(), chance.randrange(3), thread=thread))
        else:
            steps.append(step("end", n, chance.randrange(-1, 3), chance.choice((*TEXTS, "long")),
                              chance.randrange(3) if is_wild and chance.random() < 0.5 else thread))

    def reply(id_, thread):
        calls.remove(id_)
        steps.append(step("reply", id_, chance.randrange(3), chance.choice(TEXTS), thread))

    for n in range(1, length):
        thread, text, id_ = chance.randrange(3), chance.choice(TEXTS), chance.randrange(4)
        verb = chance.choice(("get", "get", "put", "named", "call", "instant", "push", *["end"] * 5))
        if verb == "end":
            if stacks[thread]:
                end(thread)
        elif verb == "call" and id_ in calls:
            reply(id_, thread)
        elif verb == "call":
            calls.add(id_)
            steps.append(step(verb, n, id_, text, thread))
        else:
            steps.append(step(verb, n, chance.randrange(6), text, thread))
            if verb == "push":
                undeclared[thread].append(n)
            if verb != "instant":
                stacks[thread].append(-n if verb == "push" else n)
    for thread in range(3):
        while stacks[thread]:
            end(thread)
    for id_ in sorted(calls):
        reply(id_, 0)
    return steps
