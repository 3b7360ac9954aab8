"""The events hold what the calls did, and docs/preload.md lists exactly those that there are."""
import ctypes
import errno
import os
import platform
import re
import shutil
import signal
import socket
import tempfile
import unittest
from collections import Counter
from itertools import chain
from pathlib import Path

import syscalls
from harness import PRELOAD, SANITIZE, SOURCE, compile_program, ctftrace, events, json_of, run
from tracing import HERE, build, fields_of, traced

HOLD_NS = 20_000_000
WITHOUT_FUNCTION = ["openat2", "io_uring_setup", "perf_event_open", "landlock_create_ruleset", "userfaultfd",
                    "memfd_secret"]
HAS_PIDFD_SPAWN = hasattr(ctypes.CDLL(None), "pidfd_spawn")
JEMALLOC = next(Path("/usr/lib").glob("**/libjemalloc.so.2"), None)


def documented():
    """Maps each event in the manual to its fields."""
    found, provider = {}, None
    for line in (SOURCE / "docs/preload.md").read_text().split("\n"):
        if line.startswith("## "):
            provider = line[3:] if line.startswith("## libc_") else None
        elif provider and line.startswith("| `"):
            names, fields = (re.findall(r"`(\w+)`", cell) for cell in line.split("|")[1:3])
            found |= {f"{provider}:{name}": fields for name in names}
    return found


def number(value):
    return int(value, 0) if isinstance(value, str) else value


class Events(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="ctftrace-events-")
        cls.addClassCleanup(folder.cleanup)
        cls.dir = Path(folder.name)
        cls.calls = cls.trace(build("calls.c", cls.dir, "-U_FORTIFY_SOURCE", "-fno-builtin"))[0]
        cls.rare = cls.trace(build("rare_calls.c", cls.dir, "-U_FORTIFY_SOURCE"))[0]
        cls.memory = cls.trace(build("memory.cc", cls.dir, "-no-pie"))[0]
        cls.sampled = cls.trace(cls.dir / "memory", env={"CTFTRACE_HEAP": "sampled:1"})[0]
        cls.waits, cls.waits_said = cls.trace(build("waits.c", cls.dir))
        cls.all_locks = cls.trace(cls.dir / "waits", env={"CTFTRACE_LOCKS": "all"})[0]
        cls.family = cls.trace(build("family.c", cls.dir, "-finstrument-functions", "-no-pie"),
                               status=42)[0]

    @classmethod
    def trace(cls, program, **options):
        work = Path(tempfile.mkdtemp(dir=cls.dir))
        said = traced("record", work / "trace", program, cwd=work, **options).stdout
        return events(work / "trace"), said

    def assert_has(self, recorded, name, /, **wanted):
        seen = fields_of(recorded, name)
        self.assertTrue(any(wanted.items() <= fields.items() for fields in seen),
                        f"no {name} with {wanted} among {seen[:20]}")

    def test_the_manual_lists_the_events_of_the_library(self):
        listed = set(re.findall(r"\blibc_\w+:\w+", ctftrace("list", PRELOAD).stdout))
        self.assertEqual(listed, set(documented()))

    def test_the_table_gives_readers_each_events_fields_and_their_meanings(self):
        program = build("meanings.c", self.dir, SOURCE / "common/format/libc.c")
        manual = documented()
        for (name, fields), row in zip(manual.items(), run(program, *manual).stdout.splitlines(), strict=True):
            wide = ["error", "origin"] * (name in {f"libc_mem:{call}" for call in ("malloc", "calloc", "realloc", "new")})
            self.assertEqual(re.sub(r"=\w+", "", row).split(), [name.split(":")[1], *fields, *wide])
        said = run(program, "libc_io:open", "libc_func:exit", "libc_io:later", "app:open", "libc_io").stdout
        self.assertEqual(said.splitlines(), ["open path=path flags mode ret=new_fd error=errno duration",
                                             "exit function sp fp", "", "none", "none"])

    def test_each_event_in_the_manual_is_recorded_with_its_fields(self):
        seen = {}
        numbers = syscalls.numbers()
        raw = syscalls.refused(self.dir, [numbers[name] for name in WITHOUT_FUNCTION])
        for event in chain(self.calls, self.rare, self.memory, self.sampled, self.all_locks, self.family, *raw.values()):
            seen.setdefault(event["name"], []).append(list(event["fields"]))
        elsewhere = {"libc_mem:other_allocator"}  # It takes a program of its own: see test_heap.py.
        elsewhere |= {"libc_io:sync"}  # It would wait for every disk of the machine.
        if not HAS_PIDFD_SPAWN:
            elsewhere |= {"libc_proc:pidfd_spawn", "libc_proc:pidfd_spawnp"}
        for name, fields in documented().items():
            if name not in elsewhere:
                self.assertIn(fields, seen.get(name, []), name)

    def test_the_library_exports_only_names_of_the_system(self):
        def exported(library):
            table = run("nm", "-D", "--defined-only", "--without-symbol-versions", library).stdout
            return {line.split()[2] for line in table.splitlines() if line.split()[1] != "A"}

        system = re.findall(r"=> (\S+/lib(?:c|stdc\+\+)\.so\S*)", run("ldd", self.dir / "memory").stdout)
        own = exported(PRELOAD).difference(*map(exported, system))
        later = {"pidfd_spawn", "pidfd_spawnp", "openat2"}  # Than glibc 2.36.
        self.assertEqual(own - later, {"ctftrace_preloaded_2", "__asan_default_options", "__gmon_start__"})

    def test_fortified_and_large_file_variants_report_under_the_plain_name(self):
        def names(recorded):
            return Counter(e["name"] for e in recorded if e["name"].startswith(("libc_io", "libc_net")))

        (self.dir / "variants").mkdir()
        program = build("calls.c", self.dir / "variants", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2",
                        "-D_FILE_OFFSET_BITS=64", "-fno-builtin", "-fno-plt")
        self.assertIn("__read_chk", run("nm", "-D", program).stdout)
        self.assertEqual(names(self.trace(program)[0]), names(self.calls))
        program = build("rare_calls.c", self.dir / "variants", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2",
                        "-D_FILE_OFFSET_BITS=64")
        self.assertEqual(names(self.trace(program)[0]), names(self.rare))

    def test_each_rare_call_holds_its_path_and_its_error(self):
        source = (SOURCE / "tests/preload/programs/rare_calls.c").read_text()
        called = set(re.findall(r"^  (?:FAILS|FAILS_AT|GIVES_NULL)\((\w+)", source, re.M))
        self.assertGreater(len(called), 40)
        first = {event["name"].split(":")[1]: event["fields"] for event in reversed(self.rare)}
        for name in called:
            self.assertEqual(first[name].get("path") or first[name]["name"], f"missing/{name}")
            self.assertEqual((first[name]["ret"], first[name]["error"] > 0), (-1, True), name)

    def test_rare_calls_hold_their_other_arguments(self):
        def has(name, /, **wanted):
            self.assert_has(self.rare, name, **wanted)

        has("libc_io:chown", user=1, group=-1, error=errno.ENOENT)
        has("libc_io:lchown", user=-1, group=4_000_000_000)
        has("libc_io:fchmodat", dirfd=-100, mode=0o640)
        has("libc_io:getxattr", name="user.a")
        has("libc_io:symlinkat", path="missing/symlinkat", new_path="missing/link")
        has("libc_io:pathconf", path=".", ret=-1, error=0)
        has("libc_io:glob", path="missing/glob", error=errno.ENOENT)
        has("libc_io:fts_open", path="missing/fts_open", ret=0)
        has("libc_io:mount", source="source", path="missing/mount", type="tmpfs", flags=1)
        has("libc_io:fsconfig", name="password", value="")
        has("libc_io:mq_open", flags=os.O_RDWR | os.O_CREAT, mode=0o640)
        has("libc_net:setsockopt", level=socket.IPPROTO_TCP, option=socket.TCP_KEEPCNT, value=7, size=4)
        has("libc_net:setsockopt", value=0, error=errno.EFAULT)
        has("libc_net:getsockopt", option=socket.SO_TYPE, value=socket.SOCK_STREAM, size=4)
        has("libc_io:posix_fallocate", fd=-1, offset=3, length=5, ret=errno.EBADF, error=errno.EBADF)
        has("libc_lock:sigwait", signal=signal.SIGALRM, error=0)
        has("libc_lock:sigtimedwait", signal=0, error=errno.EAGAIN)
        has("libc_proc:setresuid", real=-1, effective=-1, saved=os.getuid(), ret=0)
        if HAS_PIDFD_SPAWN:  # The child is followed, though its environment was empty.
            child = fields_of(self.rare, "libc_proc:pidfd_spawnp")[0]["pid"]
            self.assertIn((child, "libc_proc:exit"), [(event["pid"], event["name"]) for event in self.rare])

    def bytes_by_file(self, program, rules="*"):
        work = Path(tempfile.mkdtemp(dir=self.dir))
        traced("record", work / "trace", program, cwd=work, env={"CTFTRACE_EVENTS": rules})
        files = json_of("report", work / "trace")["files"]
        return {file["path"].removeprefix(f"{work}/"): (file["bytes_read"], file["bytes_written"]) for file in files}

    def test_bytes_count_for_the_file_behind_a_descriptor_that_no_open_made(self):
        # Without the event, the name comes from the tracer's table of descriptors.
        for rules in "*", "*, -libc_io:acquired":
            moved = self.bytes_by_file(self.dir / "rare_calls", rules)
            self.assertEqual(moved["passed"], (0, 7), rules)
            self.assertEqual([sums for path, sums in moved.items() if re.match(r"/dev/pts/\d", path)], [(0, 5)], rules)

    def test_bytes_that_syscall_moves_reach_the_report(self):
        moved = self.bytes_by_file(build("raw_bytes.c", self.dir))
        self.assertEqual([moved[name] for name in ("a", "b", "(pipe of raw_bytes)", "socket")],
                         [(60, 100), (0, 60), (10, 10), (7, 7)])

    @unittest.skipUnless(platform.machine() == "x86_64", "the versions are those of x86-64")
    def test_old_versions_of_functions_are_recorded(self):
        program = compile_program(HERE / "hosts/old_symbols.c", self.dir / "old_symbols", link=[])
        recorded = self.trace(program)[0]
        self.assert_has(recorded, "libc_proc:posix_spawn", path="./script", ret=0)
        self.assert_has(recorded, "libc_io:realpath", path="script", error=errno.EINVAL)
        self.assert_has(recorded, "libc_io:glob", path="scr*", ret=0)
        self.assert_has(recorded, "libc_io:mknod", path="fifo", ret=0)

    def test_file_events_hold_arguments_result_and_error(self):
        has = self.assert_has
        has(self.calls, "libc_io:open", path="data", flags=os.O_RDWR | os.O_CREAT, mode=0o640, ret=3)
        has(self.calls, "libc_io:open", path="missing", ret=-1, error=errno.ENOENT)
        has(self.calls, "libc_io:pread", fd=3, count=5, offset=18, ret=2, error=0)
        has(self.calls, "libc_io:sendfile", in_fd=3, out_fd=4, ret=2)
        has(self.calls, "libc_io:fcntl", fd=3, arg=30, ret=30)
        has(self.calls, "libc_io:rename", path="a", new_path="c", ret=0)
        has(self.calls, "libc_io:fopen", path="text", mode="we",
            flags=os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_CLOEXEC)
        has(self.calls, "libc_io:fwrite", size=2, nmemb=4, ret=4)
        has(self.calls, "libc_io:inherited", fd=0, path="/dev/null")

    def test_socket_events_name_their_peer(self):
        self.assert_has(self.calls, "libc_net:getaddrinfo", node="127.0.0.1", address="127.0.0.1:0")
        for name in "connect", "accept", "accept4":
            self.assertRegex(fields_of(self.calls, f"libc_net:{name}")[0]["address"],
                             r"^127\.0\.0\.1:[1-9]\d*$")
        for name in "sendto", "sendmsg", "recvfrom", "recvmsg":
            self.assert_has(self.calls, f"libc_net:{name}", address="socket")
        self.assert_has(self.calls, "libc_net:recvmmsg", bytes=3, ret=1)

    @unittest.skipUnless(shutil.which("strace"), "needs strace")
    def test_descriptor_calls_agree_with_strace(self):
        same = {"stdio_read": "read", "stdio_write": "write", "pread": "pread64",
                "pwrite": "pwrite64", "send": "sendto", "recv": "recvfrom"}
        calls = {*same.values(), "readv", "writev", "preadv", "pwritev", "preadv2", "pwritev2",
                 "sendfile", "copy_file_range", "splice", "sendmsg", "recvmsg", "fsync", "dup",
                 "ftruncate", "bind", "connect", "accept4", "shutdown"}
        work = Path(tempfile.mkdtemp(dir=self.dir))
        run("strace", "-o", work / "log", self.dir / "calls", cwd=work)
        from_main = (work / "log").read_text().partition('"data"')[2]
        theirs = [(call, int(ret)) for call, ret in re.findall(r"^(\w+)\(.*= (-?\d+)", from_main, re.M)]
        ours = [(same.get(name := e["name"].split(":")[1], name), e["fields"].get("ret"))
                for e in self.calls]
        ours = [entry for entry in ours if entry[0] in calls]
        self.assertGreater(len(ours), len(calls))
        self.assertEqual(ours, [entry for entry in theirs if entry[0] in calls])

    def check_each_block_once(self, recorded):
        blocks = [(e["name"][9:], e["fields"]["size"]) for e in recorded
                  if e["name"].startswith("libc_mem") and 9000 < e["fields"].get("size", 0) < 9016]
        self.assertEqual(blocks, [
            ("malloc", 9001), ("realloc", 9002), ("calloc", 9003), ("reallocarray", 9004),
            ("posix_memalign", 9005), ("aligned_alloc", 9006), ("memalign", 9007), ("valloc", 9008),
            ("pvalloc", 9009), *(("new", size) for size in range(9011, 9016))])
        objects = [e for e in recorded if e["name"][9:] in ("new", "delete", "malloc", "free")]
        objects = objects[[e["name"] for e in objects].index("libc_mem:new"):][:10]
        self.assertEqual([e["name"][9:] for e in objects], ["new", "delete"] * 5)
        self.assertEqual([e["fields"]["ptr"] for e in objects[::2]],
                         [e["fields"]["ptr"] for e in objects[1::2]])

    def test_each_block_gives_one_event(self):
        self.check_each_block_once(self.memory)

    @unittest.skipUnless(JEMALLOC, "needs jemalloc")
    @unittest.skipIf(SANITIZE, "a sanitized command cannot have jemalloc preloaded")
    def test_each_block_gives_one_event_under_jemalloc(self):
        self.check_each_block_once(self.trace(self.dir / "memory", env={"LD_PRELOAD": JEMALLOC})[0])

    def test_a_failed_allocation_keeps_its_whole_size(self):
        self.assert_has(self.memory, "libc_mem:malloc", size=2**64 - 9011, error=errno.ENOMEM)

    def test_new_and_delete_belong_to_their_caller(self):
        traced("record", self.dir / "callers", self.dir / "memory",
               env={"CTFTRACE_CONTEXT": "caller", "CTFTRACE_EVENTS": "libc_mem:new, libc_mem:delete"})
        callers = re.findall(r"caller = (0x\w+)", run("babeltrace2", self.dir / "callers").stdout)
        named = run("addr2line", "-f", "-e", self.dir / "memory", *callers).stdout.split("\n")[:-1:2]
        self.assertEqual(named, ["allocate_objects"] * 10 + ["main"] * 2)

    def test_only_lock_calls_that_waited_are_recorded(self):
        for name in ("pthread_mutex_lock", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock",
                     "sem_wait", "mtx_lock", "pthread_spin_lock", ):
            waits = fields_of(self.waits, f"libc_lock:{name}")
            self.assertEqual(len(waits), 1, name)
            self.assertGreater(waits[0]["duration"], 0.9 * HOLD_NS, name)
            self.assertGreater(len(fields_of(self.all_locks, f"libc_lock:{name}")), 100, name)
        self.assertEqual(number(fields_of(self.waits, "libc_lock:pthread_mutex_lock")[0]["lock"]),
                         int(self.waits_said))
        self.assertEqual(fields_of(self.waits, "libc_lock:pthread_mutex_unlock"), [])
        self.assertEqual([f["error"] for f in fields_of(self.waits, "libc_lock:futex")],
                         [errno.ETIMEDOUT])

    def test_each_thread_starts_and_ends_even_if_cancelled(self):
        def threads(name):
            return sorted(e["tid"] for e in self.waits if e["name"] == f"libc_thread:{name}")

        self.assertEqual(len(set(threads("start"))), 8)
        self.assertEqual(threads("start"), threads("end"))

    def test_process_events_tell_how_each_child_ended(self):
        has = self.assert_has
        has(self.family, "libc_proc:wait", ret=fields_of(self.family, "libc_proc:fork")[0]["ret"],
            status=1 << 8)
        has(self.family, "libc_proc:wait4", status=signal.SIGKILL)
        has(self.family, "libc_proc:waitpid", status=5 << 8)
        spawned = fields_of(self.family, "libc_proc:posix_spawn")[0]
        self.assertEqual(spawned["command"], "sh -c exit 7")
        has(self.family, "libc_proc:waitid", ret=spawned["pid"], status=7 << 8)
        has(self.family, "libc_proc:exit", status=42)
        self.assertEqual(fields_of(self.family, "libc_proc:execv"),
                         [{"path": "missing", "command": "sh -c exit 7", "error": errno.ENOENT}])

    def test_a_vfork_child_writes_under_its_own_pid(self):
        child, parent = (e for e in self.family if e["name"] == "libc_proc:vfork")
        self.assertEqual((child["fields"]["ret"], child["tid"]), (0, parent["fields"]["ret"]))
        self.assertEqual(parent["tid"], parent["pid"])

    def test_instrumented_functions_give_their_address(self):
        main = re.search(r"(\w+) T main$", run("nm", self.dir / "family").stdout, re.M)[1]
        for name, index in ("entry", 0), ("exit", -1):
            self.assertEqual(number(fields_of(self.family, f"libc_func:{name}")[index]["function"]),
                             int(main, 16))
