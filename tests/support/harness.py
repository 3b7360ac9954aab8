"""What the Python tests and benchmarks share: paths, scratch folders, running and compiling."""
import json
import os
import shlex
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_DIR", SOURCE / "build")).resolve()
CORPUS = SOURCE.parent / "shared/corpus"
CTFTRACE = BUILD / "tools/ctftrace"
LIBRARY_DIR = BUILD / "libctftrace/.libs"
PRELOAD = BUILD / "preload/.libs/libctfpreload.so"
CC = shlex.split(os.environ.get("CC", "gcc"))
CXX = shlex.split(os.environ.get("CXX", "g++"))
# The sanitizer flags of the build, which programs linked against it need too.
SANITIZE = shlex.split(os.environ.get("TEST_CFLAGS", ""))
LINK = [f"-L{LIBRARY_DIR}", f"-Wl,-rpath,{LIBRARY_DIR}", "-lctftrace"]
# The libraries that the preload library goes with. In a sanitized build, these need no runtime.
PLAIN_LIBRARY_DIR = Path(os.environ.get("PLAIN_LIBRARY_DIR", LIBRARY_DIR))
# `./dev soak` runs the costliest tests at a size that CI has no time for.
FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
# Before glibc 2.34, these are not part of libc.
OLDER_LIBC = ["-Wl,--as-needed", "-ldl", "-lrt", "-lutil"]


def environment(extra=None):
    """The caller's environment without tracer settings, plus `extra`."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("CTFTRACE_")}
    return kept | {k: str(v) for k, v in (extra or {}).items()}


def run(*command, env=None, status=0, timeout=120, text=True, **options):
    """Runs a command and fails unless it exits with `status` (None takes any)."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    done = subprocess.run([str(part) for part in command], env=environment(env), timeout=timeout,
                          errors="replace" if text else None, check=False, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{shlex.join(map(str, command))}: status {done.returncode}, "
                             f"not {status}\n{(done.stderr or '')[-3000:]}")
    return done


def ctftrace(*arguments, **options):
    return run(CTFTRACE, *arguments, **options)


def events(trace, *flags, **options):
    """The events of a trace as `ctftrace print` gives them, one dictionary each."""
    printed = ctftrace("print", "--format", "jsonl", *flags, trace, **options).stdout
    return [json.loads(line) for line in printed.split("\n") if line]


def json_of(command, *arguments, **options):
    """What a command writes with --json."""
    return json.loads(ctftrace(command, "--json", *arguments, **options).stdout)


def info(trace, *flags, **options):
    return json_of("info", *flags, trace, **options)


def chrome_events(trace, *flags):
    return json.loads(ctftrace("export", "--to", "chrome", *flags, trace).stdout)["traceEvents"]


def folded(trace, *flags):
    """The weight of each stack of `export --to folded`."""
    lines = ctftrace("export", "--to", "folded", *flags, trace).stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def compile_program(source, output, *flags, link=LINK, compiler=None):
    """Builds one C or C++ file against the libraries of the build tree.

    A program that is to run under the preload library needs -fno-sanitize=all."""
    if "-fno-sanitize=all" in flags:
        link = [str(part).replace(str(LIBRARY_DIR), str(PLAIN_LIBRARY_DIR)) for part in link]
    is_c = Path(source).suffix == ".c"
    sanitize = SANITIZE if LINK[-1] in (*flags, *link) else []
    run(*(compiler or (CC if is_c else CXX)), "-std=gnu11" if is_c else "-std=gnu++17", "-O2", "-g",
        "-D_GNU_SOURCE", "-pthread", f"-I{SOURCE}/include", *sanitize, source, "-o", output,
        *flags, *link, *OLDER_LIBC, timeout=600)
    return output


def wait_for(condition, what, timeout=30):
    """Polls until `condition` gives a true value, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.01)
    return value


class Case(unittest.TestCase):
    """A test with a scratch folder, `self.dir`, and processes that end with it."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="ctftrace-test-")
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)
        self.trace = self.dir / "trace"

    def start(self, *command, env=None, **options):
        options.setdefault("stdin", subprocess.PIPE)
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("stderr", subprocess.PIPE)
        process = subprocess.Popen([str(part) for part in command], env=environment(env),
                                   errors="replace", **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process
