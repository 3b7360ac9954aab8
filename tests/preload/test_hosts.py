"""Every awkward program in hosts/ ends as it does untraced, and each of its markers is recorded."""
import contextlib
import ctypes
import functools
import os
import re
import resource
import signal
import tempfile
from pathlib import Path

from harness import PLAIN_LIBRARY_DIR, PRELOAD, Case, ctftrace, events, run, wait_for
from tracing import HERE, traced

HOSTS = HERE / "hosts"
RUNTIME = PLAIN_LIBRARY_DIR / "libctftrace.so"
MARKER = re.compile(rb"libc_mem:malloc: .*\bsize = 77001\b")
REPORT = re.compile(r"^markers=(\d+)\nok$", re.M)
EXIT_SKIP = 77
PR_SET_CHILD_SUBREAPER = 36
ALL_CHILDREN = 0x40000000  # __WALL
# Its plugin binds straight to libc, where no preloaded library can see it.
VISIBLE_MARKERS = {"dlopen_deepbind": 50}
# These make markers for as long as something else takes.
RACING = ["exec_with_threads"]
# These load this machine's own libraries or shell, which do not go with another loader's libc.
MIXING = ["c_loads_cxx", "ctor_atexit", "cxx_plugin_new", "own_allocator", "shell_empty_env"]
# These upset an unwinder most, so they also run with call stacks.
WITH_STACKS = ["address_sanitizer", "c_loads_cxx", "cancel_anywhere", "close_range_reuse",
               "coroutines", "crash_handler", "cxx_exceptions", "dlclose_loop", "first_fd_is_3",
               "fork_in_phdr_walk", "own_allocator", "seccomp_allowlist", "small_stacks",
               "vfork_exec"]
# These set handlers or end abruptly, which the flight recorder must not change.
IN_FLIGHT = ["crash_handler", "exec_with_threads", "ignored_signals", "own_handlers",
             "own_signal_stack", "signal_functions", "sigwait_all", "underscore_exit"]
# These prepare a state and run themselves again. They also run with a recording that begins in it.
BEGUN_LATE = ["closes_its_pipe", "counts_its_children", "first_child_is_init", "init_of_namespace",
              "subreaper"]


def children():
    """gVisor has neither subreapers nor a list of children. There this is pid 1, and adopts anyway."""
    if os.getpid() != 1:
        return [int(pid) for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if "\nPPid:\t1\n" in (folder / "status").read_text():
                found.append(int(folder.name))
    return found


def end_orphans():
    """Ends what a host left behind, and waits for the standby. This process adopts all of that."""
    def are_gone():
        pids = children()
        for pid in pids:
            if not Path(f"/proc/{pid}/comm").read_text().startswith("ctftrace-standb"):
                os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, os.WNOHANG | ALL_CHILDREN)
        return not pids
    wait_for(are_gone, "the standby to end")


def outcome(folder, runner, *command, **options):
    """How a host ended, what it printed, and the files that it left; but for what the tracer adds."""
    # Files, since an orphan would keep a pipe open.
    with (tempfile.TemporaryFile("w+", errors="replace") as out,
          tempfile.TemporaryFile("w+", errors="replace") as errors):
        try:
            status = runner(*command, cwd=folder, stdout=out, stderr=errors, status=None, timeout=60,
                            **options).returncode
        finally:
            end_orphans()
        out.seek(0)
        errors.seek(0)
        return {"status": status, "stdout": out.read(),
                "stderr": [line for line in errors if not line.startswith("ctftrace: ")],
                "files": sorted(set(os.listdir(folder)) - {"trace"})}


class Hosts(Case):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        folder = tempfile.TemporaryDirectory(prefix="ctftrace-hosts-")
        cls.addClassCleanup(folder.cleanup)
        cls.built = Path(os.environ.get("HOSTS_DIR", folder.name))

    @classmethod
    @functools.cache
    def untraced(cls, name):
        run("make", "-s", "-C", HOSTS, f"O={cls.built}", cls.built / name, env={"MAKEFLAGS": ""})
        with tempfile.TemporaryDirectory(prefix="ctftrace-test-") as folder:
            return outcome(Path(folder), run, cls.built / name)

    def run_host(self, name, mode, env):
        """Returns the number of markers that the host says it made."""
        if name in MIXING and os.environ.get("TARGET") == "glibc-2.28":
            self.skipTest("it would mix this machine's libc with the old one")
        wanted = self.untraced(name)
        if wanted["status"] == EXIT_SKIP:
            self.skipTest(wanted["stdout"].split("\n")[0].removeprefix("skip: "))
        self.assertTrue(wanted["status"] == 0 and REPORT.search(wanted["stdout"]), f"untraced: {wanted}")
        got = outcome(self.dir, traced, mode, self.trace, self.built / name, env=env)
        made = REPORT.search(got["stdout"])
        if name in RACING and made:
            got["stdout"] = got["stdout"].replace(made[0], REPORT.search(wanted["stdout"])[0])
        self.assertEqual(got, wanted)
        return int(made[1])

    def check_host(self, name, mode, env):
        made = self.run_host(name, mode, env)
        # Before any command of ours, which would finish what is left.
        shared = os.listdir("/dev/shm")
        self.assertEqual([*self.trace.glob(".ctftrace-*"), *self.trace.glob("*/.unfinished")], [])
        if env.get("CTFTRACE_MODE") == "flight":
            ctftrace("check", self.trace)
            # Snapshots may overlap, and only our own reader gives each event once.
            found = events(self.trace, "-e", "libc_mem:malloc[size == 77001]")
        else:
            found = MARKER.findall(run("babeltrace2", self.trace, text=False).stdout)
        self.assertEqual(len(found), VISIBLE_MARKERS.get(name, made))
        if name == "time_namespace":
            times = [event["offset_ns"] for event in events(self.trace)]
            self.assertLess(max(times) - min(times), 3600 * 10**9)
        if name == "many_threads":
            self.assertIn(len(list(self.trace.glob("*/stream_*"))), range(1, 65))
        ours = re.search(r"ctftrace-[0-9a-f]{16}-", traced("preload", self.trace, "env").stdout)[0]
        self.assertEqual([entry for entry in shared if entry.startswith(ours)], [])

    def test_no_thread_of_ours_keeps_rights_that_the_host_gives_up(self):
        self.untraced("sandbox_covers_all_threads")
        for way in "capset", "landlock", "setfsgid", "setgroups":
            got = outcome(self.dir, traced, "preload", self.trace, self.built / "sandbox_covers_all_threads", way)
            self.assertEqual((got["status"], got["stderr"]), (0, []), way)
        self.assertEqual(len(events(self.trace, "-e", "libc_mem:malloc[size == 77001]")), 80)

    def check_profiled(self, name, mode, env):
        """A sampled heap has too few of the markers to count them."""
        self.run_host(name, mode, {"CTFTRACE_PROFILE": "on", "CTFTRACE_CPU": "1000"} | env)
        printed = run("babeltrace2", self.trace, text=False).stdout
        if name.startswith("busy_"):
            self.assertIn(b" ctftrace:sample: ", printed)


def add_test(name, mode, suffix="", **env):
    setattr(Hosts, f"test_{name}_is_unharmed_under_{mode}{suffix}",
            lambda self: self.check_host(name, mode, env))


def add_profiled(name, mode, suffix="", **env):
    setattr(Hosts, f"test_{name}_is_unharmed_under_{mode}{suffix}_with_a_profile",
            lambda self: self.check_profiled(name, mode, env))


for host in sorted(source.stem for source in HOSTS.iterdir() if source.suffix in (".c", ".cc")):
    add_test(host, "preload")
    add_test(host, "record")
    add_profiled(host, "record")
    # These compute for long enough to get samples. Only the preload library sees seccomp filters.
    if host.startswith("busy_"):
        add_profiled(host, "preload", "_in_flight", CTFTRACE_MODE="flight")
    if host.startswith("busy_") and host != "busy_in_seccomp":
        add_profiled(host, "preload", "_of_the_runtime_alone", LD_PRELOAD=RUNTIME)
for host in WITH_STACKS:
    add_test(host, "record", "_with_stacks", CTFTRACE_STACKS="*")
for host in BEGUN_LATE:
    add_test(host, "preload", "_begun_late", LD_PRELOAD="", LATE_PRELOAD=PRELOAD)
for host in IN_FLIGHT:
    add_test(host, "preload", "_in_flight", CTFTRACE_MODE="flight")
add_profiled("allocator_locks_at_fork", "preload", "_of_the_runtime_alone", LD_PRELOAD=RUNTIME)
add_test("time_namespace", "record", "_on_the_monotonic_clock", CTFTRACE_CLOCK="monotonic")
