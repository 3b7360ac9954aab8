"""The skips that are expected, and when. Under ./dev, which sets STRICT_SKIPS, any other one fails.

A missing program is never expected: ./dev installs it. Nor is a failure to compile.
"""
import ctypes
import os
import platform
import resource
import shutil
from pathlib import Path

from harness import CORPUS, SANITIZE, run


def refused(*namespaces):
    return run("unshare", *namespaces, "--fork", "true", status=None).returncode != 0


def own_namespace_refused(flag):
    return refused(flag) and refused("--map-root-user", flag)


def cores_go_elsewhere():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    return "/" in pattern or pattern.startswith(("|", "@")) or resource.getrlimit(resource.RLIMIT_CORE)[1] == 0


def perf_cannot_sample():
    return not shutil.which("perf") or run("perf", "stat", "-e", "cpu-clock", "true", status=None).returncode != 0


def lacks_landlock():
    create_ruleset, version = 444, 1
    return ctypes.CDLL(None).syscall(create_ruleset, None, 0, version) < 0


def has_no_new_privileges():
    get_no_new_privs = 39
    return ctypes.CDLL(None).prctl(get_no_new_privs, 0, 0, 0, 0) == 1


# Each condition, and the reasons that tests may then give.
EXPECTED = [
    (lambda: not CORPUS.is_dir(), ["the corpus is absent"]),
    (lambda: not shutil.which("micromamba"), ["Perfetto's trace processor is absent", "DuckDB is absent"]),
    (lambda: os.geteuid() != 0, ["needs root", "only root can become another user"]),
    (lambda: SANITIZE, [
        "a program that links a sanitized library cannot be preloaded",
        "a sanitized command cannot have jemalloc preloaded",
        "a sanitized library needs its own compiler's runtime",
        "a sanitizer has threads, handlers and memory of its own",
        "Python cannot load a sanitized library",
        "sanitizers cannot be linked statically",
        "sanitizers load libraries of their own",
        "the installed preload library would be a sanitized one",
        "the whole build is sanitized"]),

    # The targets of ./dev cross and ./dev platforms, and other processors.
    (lambda: os.environ.get("EMULATOR"), [
        "an emulator has threads and signals of its own",
        "the command and the program need one clock and one byte order"]),
    (lambda: os.environ.get("TARGET") != "i686", ["only 32-bit machines have two sizes of time"]),
    (lambda: os.environ.get("TARGET") == "static", [
        "a static program loads no library", "a static program has no standby and no unwinder"]),
    (lambda: os.environ.get("TARGET") == "gvisor", [
        "locked memory is not shown", "no time namespaces", "strict seccomp is not offered",
        "subreapers are not offered", "the kernel reads a path first"]),
    (lambda: os.environ.get("TARGET") == "glibc-2.28", ["it would mix this machine's libc with the old one"]),
    (lambda: platform.machine() != "x86_64", [
        "it sets the trap flag", "the program holds x86 assembly", "the versions are those of x86-64"]),

    # What the kernel, or the container around the tests, does not offer.
    (lambda: refused("--map-root-user"), ["user namespaces are not allowed"]),
    (lambda: own_namespace_refused("--mount"), ["mount namespaces are not allowed"]),
    (lambda: own_namespace_refused("--pid"), ["pid namespaces are not allowed"]),
    (lambda: own_namespace_refused("--time"), ["no time namespaces"]),
    (perf_cannot_sample, ["perf cannot sample here"]),
    (has_no_new_privileges, ["set-uid bits are ignored here"]),
    (lacks_landlock, ["Landlock is not offered"]),
    (lambda: "Seccomp:\t2" in Path("/proc/self/status").read_text(), ["strict seccomp is not offered"]),
    (lambda: 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < 8 << 20, ["the limit is lower here"]),
    (cores_go_elsewhere, ["cores do not go to the current directory here"]),
    (lambda: os.geteuid() == 0 and Path("/var/run/lttng/lttng-sessiond.pid").exists(),
     ["root has only one session daemon, and it is somebody else's"]),
]


def is_expected(reason):
    return any(reason in reasons and condition() for condition, reasons in EXPECTED)
