"""Builds this folder's programs, and reads their stacks back with babeltrace2 and addr2line."""
import functools
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness

PROGRAMS = Path(__file__).resolve().parent / "programs"
MARK_BASE = 77000
LINKED = ("-DLINKED", *harness.LINK)
_built = tempfile.TemporaryDirectory(prefix="ctftrace-test-")


@functools.cache
def build(source, name, *flags, compiler=None):
    """Each program is built once for all tests of a file."""
    output = Path(_built.name).resolve() / name
    output.parent.mkdir(exist_ok=True)
    return harness.compile_program(PROGRAMS / source, output, "-Wl,-z,now,--build-id", *flags, link=["-ldl"],
                                   compiler=compiler and [compiler])


def plugin(name, *flags):
    return build("plugin.c", name, "-shared", "-fPIC", *flags)


def twins(*flags):
    """Two plugins with one layout, but other names and frame sizes."""
    folder = "twins" + "".join(flags).replace(",", "")
    return (plugin(f"{folder}/alpha.so", "-DNAME=alpha", "-DSIZE=200", *flags),
            plugin(f"{folder}/omega.so", "-DNAME=omega", "-DSIZE=900", *flags))


def build_id(path):
    return re.search(r"Build ID: (\w+)", harness.run("readelf", "-n", path).stdout)[1]


@functools.cache
def function_at(path, offset):
    """The function that the code was inlined into, if it was."""
    return harness.run("addr2line", "-fi", "-e", path, hex(offset)).stdout.splitlines()[-2]


@dataclass
class Frame:
    address: int
    module: dict | None

    @property
    def function(self):
        """Only the tests' own code is named."""
        if not self.module:
            return "generated"
        if re.match(r"/(usr/|.*/sysroot/)?lib|\[", self.module["path"]):
            return "system"
        return function_at(self.module["path"], self.address - 1 - self.module["bias"])


def functions(stack):
    """Innermost first, without the system's frames and the start-up code."""
    return [name for frame in stack if (name := frame.function) not in ("system", "_start")]


def processes(folder):
    """The lines of each process image. In a tree, ctftrace:process begins one."""
    images, latest = [], {}
    for line in harness.run("babeltrace2", folder).stdout.splitlines():
        found = re.search(r": \{ vpid = (\d+)", line)
        pid = found and found[1]
        if " ctftrace:process: " in line or pid not in latest:
            latest[pid] = []
            images.append(latest[pid])
        if " ctftrace:process" not in line:
            latest[pid].append(line)
    return images


class Trace:
    """One process. Reading fails where an event names a stack that has not come before it."""

    def __init__(self, lines, skip=()):
        self.events, self.modules, self.stacks = [], [], {}
        for line in lines:
            if not any(text in line for text in skip):
                self._add(line)

    def _add(self, line):
        name, rest = re.search(r" (\w+:\w+): (.*)", line).groups()
        event = {key: text if not number else int(number, 0) for key, number, text in
                 re.findall(r'\b_?([a-z]\w*) = (?:(-?\d\w*)|"([^"]*)")', rest)}
        if name == "ctftrace:module":
            self.modules.append(event)
        elif name == "ctftrace:stack":
            assert event["id"] not in self.stacks, f"stored twice: {line}"
            self.stacks[event["id"]] = [self._frame(int(address, 0))
                                        for address in re.findall(r"\] = (\w+)", rest)]
        else:
            assert not event.get("stack") or event["stack"] in self.stacks, f"no stack: {line}"
            self.events.append(event | {"name": name})

    def _frame(self, address):
        return Frame(address, next((module for module in reversed(self.modules)
                                    if module["start"] < address <= module["end"]), None))

    def named(self, name):
        return [event for event in self.events if event["name"] == name]

    def marks(self, number):
        return [self.stacks[event["stack"]] for event in self.events
                if event.get("size") == MARK_BASE + number]

    def mark(self, number):
        (stack,) = self.marks(number)
        return stack


class Case(harness.Case):
    def record(self, program, *arguments, linked=False, env=None, **options):
        """Runs a program with stacks on its marks. Keeps the outcome in `self.done`."""
        self.runs = getattr(self, "runs", 0) + 1
        self.trace = self.dir / f"trace{self.runs}"
        settings = {"CTFTRACE_STACKS": "libc_mem:malloc, test:mark"} | (env or {})
        if linked:
            self.done = harness.run(program, *arguments,
                                    env=settings | {"CTFTRACE_OUTPUT": self.trace}, **options)
        else:
            self.done = harness.ctftrace("record", "-o", self.trace, "--", program, *arguments,
                                         env=settings, **options)

    def traces(self, **options):
        return [Trace(lines, **options) for path in sorted(self.trace.glob("*/metadata"))
                for lines in processes(path.parent)]

    def traced(self, *command, **options):
        self.record(*command, **options)
        (trace,) = self.traces()
        return trace
