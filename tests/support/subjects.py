"""Runs the programs of tests/tracer/programs, and reads their numbered events back.

SUBJECT_DIR names another build tree for them, SUBJECT_CC its compiler, and EMULATOR a command that
runs its programs.
"""
import contextlib
import glob
import os
import re
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, PRELOAD, SANITIZE, Case, ctftrace, run, wait_for

EMULATOR = shlex.split(os.environ.get("EMULATOR", ""))
SUBJECT_DIR = Path(os.environ.get("SUBJECT_DIR", BUILD))
PROGRAMS = SUBJECT_DIR / "tests/tracer/programs"
SUBJECT_PRELOAD = SUBJECT_DIR / PRELOAD.relative_to(BUILD)
SUBJECT_CC = shlex.split(os.environ.get("SUBJECT_CC", ""))
PUPPET = [*EMULATOR, PROGRAMS / "puppet"]
STORM = [*EMULATOR, PROGRAMS / "storm"]
NUMBER = re.compile(r"test:number.* thread ?= ?(\d+),? n ?= ?(\d+)")
SHARED_MEMORY = Path("/dev/shm")
OLDER_RECORDINGS = set(SHARED_MEMORY.glob("ctftrace-*"))
OLDER_BUFFERS = set(map(Path, glob.glob(f"{SHARED_MEMORY}/ctftrace-*/*/*")))  # Their pids may come round again.

native_only = unittest.skipIf(EMULATOR, "an emulator has threads and signals of its own")
dynamic_only = unittest.skipIf(os.environ.get("TARGET") == "static", "a static program has no standby and no unwinder")
unsanitized = unittest.skipIf(SANITIZE, "a sanitizer has threads, handlers and memory of its own")


def read(trace, reader="babeltrace2", quiet=True):
    """The text of a trace. With `quiet`, a word on standard error is a failure."""
    done = ctftrace("print", trace) if reader == "ctftrace" else run(reader, trace)
    assert not (quiet and done.stderr), f"{reader}: {done.stderr[:2000]}"
    return done.stdout


def losses(warnings):
    """The events that babeltrace2 says were discarded. Any other warning is a failure."""
    counts = re.findall(r"Tracer discarded (\d+) events? ", warnings)
    assert len(counts) == len(warnings.splitlines()), warnings[:2000]
    return sum(map(int, counts))


def lateness(trace, reader):
    """For each test:clock event, the nanoseconds by which a babeltrace shows it after its wall_ns."""
    text = run(reader, "--clock-seconds", trace).stdout
    return [int(s + ns) - int(wall) for s, ns, wall in re.findall(r"\[(\d+)\.(\d+)\].* wall_ns = (\d+)", text)]


def numbers(text):
    """The numbers of each thread, in the order of the text."""
    threads = {}
    for thread, n in NUMBER.findall(text):
        threads.setdefault(thread, []).append(int(n))
    return {int(thread): found for thread, found in threads.items()}


def folders(trace, pattern="*"):
    found = [path for path in Path(trace).glob(pattern) if not path.name.startswith(".")]
    return sorted(found, key=lambda path: [int(n) for n in re.findall(r"\d+", path.name)])


def snapshots(trace):
    return folders(trace, "*-snapshot-*")


def shared_files(pattern):
    """Those of all recordings, which may end meanwhile."""
    return [Path(path) for path in glob.glob(f"{SHARED_MEMORY}/ctftrace-*/*/{pattern}")]


def buffers(pid):
    return [path for path in shared_files(f"*-{pid}") if path not in OLDER_BUFFERS]


def recordings(pid):
    """The folders in shared memory of the recordings that a process began."""
    return [path for path in SHARED_MEMORY.glob(f"ctftrace-*-{pid}-*") if path not in OLDER_RECORDINGS]


def standby_of(pid):
    """The pid of the standby of the recording that a process began, once it has the journal open."""
    def find():
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (folder / "comm").read_text().startswith("ctftrace-standb") and any(
                        re.search(rf"ctftrace-\w+-{pid}-.*/journal", os.readlink(fd)) for fd in (folder / "fd").iterdir()):
                    return int(folder.name)
        return None
    return wait_for(find, "the standby")


def wait_for_standbys(trace):
    """For what is still being written after the command has returned."""
    wait_for(lambda: not any(Path(trace).glob("*/.unfinished")), "the standby to finish")


def kill_standby(pid):
    def is_dead():
        with contextlib.suppress(OSError):
            return "\nState:\tZ" in Path(f"/proc/{standby}/status").read_text()
        return True
    standby = standby_of(pid)
    os.kill(standby, signal.SIGKILL)
    wait_for(is_dead, "the standby to die")


def disk_use(trace):
    """Bytes of disk in the traces of a directory, which may be deleted under the size cap meanwhile."""
    total = 0
    for folder in folders(trace):
        with contextlib.suppress(FileNotFoundError):
            for name in os.listdir(folder):
                with contextlib.suppress(FileNotFoundError):
                    total += (folder / name).stat().st_blocks * 512
    return total


class Puppet:
    """A running puppet: calling it gives a command, and returns the answer."""

    def __init__(self, process):
        self.process = process
        self.pid = self("pid")

    def __call__(self, command):
        self.tell(command)
        answer = self.process.stdout.readline()
        assert answer, f"{command}: no answer, status {self.process.wait()}: {self.process.stderr.read()}"
        return int(answer) if answer.strip().lstrip("-").isdigit() else answer.strip()

    def tell(self, command):
        self.process.stdin.write(command + "\n")
        self.process.stdin.flush()

    def end(self, status=0):
        """Lets it exit, and returns its standard error."""
        errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == status, f"status {self.process.returncode}: {errors}"
        return errors


class TracerCase(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(self.free_buffers)

    def free_buffers(self):
        if self.trace.is_dir() and list(SHARED_MEMORY.glob("ctftrace-*")):
            ctftrace("recover", self.trace, status=None)

    def settings(self, **settings):
        """`buffer="4K"` is CTFTRACE_BUFFER=4K, and so on; the output is self.trace."""
        chosen = {"output": self.trace} | settings
        return {f"CTFTRACE_{name.upper()}": value for name, value in chosen.items() if value is not None}

    def puppet(self, *commands, status=0, env=None, **settings):
        """Runs a puppet to its end. `answers` has what each command gave."""
        done = run(*PUPPET, *commands, env=self.settings(**settings) | (env or {}), status=status, cwd=self.dir)
        done.answers = [int(word) for word in done.stdout.split() if word.lstrip("-").isdigit()]
        return done

    def serve(self, *commands, under=(), env=None, **settings):
        process = self.start(*under, *PUPPET, *commands, "serve", cwd=self.dir,
                             env=self.settings(**settings) | (env or {}))
        for _ in commands:
            process.stdout.readline()
        return Puppet(process)

    def assert_counts_up(self, found, count=None, first=0):
        """Compares without a diff of millions of numbers."""
        wanted = range(first, first + (len(found) if count is None else count))
        wrong = next((pair for pair in zip(found, wanted) if pair[0] != pair[1]), None)
        self.assertIsNone(wrong, "(found, wanted)")
        self.assertEqual(len(found), len(wanted))

    def in_own_mounts(self, script, **options):
        """Runs a shell script that may mount file systems which nobody else sees."""
        unshare = ["unshare", "--mount", "--ipc"] + (["--map-root-user"] if os.geteuid() else [])
        if not shutil.which("unshare") or subprocess.run(
                [*unshare, "mount", "-t", "tmpfs", "none", self.dir], capture_output=True, check=False).returncode:
            self.skipTest("mount namespaces are not allowed")
        return run(*unshare, "sh", "-ec", script, cwd=self.dir, **options)
