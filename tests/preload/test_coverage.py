"""Each function of libc and each system call that takes a path, makes a descriptor or a process,
sets a socket's option or changes the user has a wrapper, or is listed here with the reason."""
import ctypes
import errno
import functools
import re
from pathlib import Path

import syscalls
from harness import CC, PRELOAD, Case, run

# The headers whose prototypes are read.
HEADERS = """aio aliases argp argz arpa/inet dirent dlfcn envz err error execinfo fcntl fmtmsg fnmatch
    fstab fts ftw glob grp gshadow iconv ifaddrs langinfo libgen libintl link locale malloc mcheck mntent
    mqueue net/if netdb netinet/in nl_types poll pthread pty pwd resolv sched search semaphore shadow
    signal spawn stdio stdio_ext stdlib string sys/acct sys/epoll sys/eventfd sys/fanotify sys/file
    sys/fsuid sys/inotify sys/ioctl sys/ipc sys/klog sys/mman sys/mount sys/msg sys/pidfd sys/prctl
    sys/ptrace sys/quota sys/resource sys/select sys/sem sys/sendfile sys/shm sys/signalfd sys/socket
    sys/stat sys/statfs sys/statvfs sys/swap sys/time sys/timerfd sys/uio sys/wait sys/xattr syslog
    termios threads time ttyent unistd utime utmp utmpx wchar wordexp""".split()
PATH_PARAMETER = re.compile(r"char \*[\w *]*(path|file|dir|name|template|from|to\b|pattern)")
BY_NAME = re.compile(r"open|creat|^dup\d?$|pipe|socket|^accept|fd\d?$|^memfd|notify_(init|add|mark)|^getpt|"
                     r"fork|spawnp?$|^f?exec|clone|^system$|^daemon$|^wordexp$|^login_tty$|^r(cmd|exec|resv)|"
                     r"sockopt|^set\w*[ug]id$|^(set|init)groups$|xstat|xmknod|mount|_root$|^quotactl$|^fs(pick|config)|"
                     r"^fts|^uselib$|^io_uring_setup$|^bpf$")

NO_WRAPPER = {
    "it only works on the text of a path": r"(__xpg_)?basename|dirname|fnmatch|glob_pattern_p",
    "it only stores a path, which libc later opens for itself": r"bindtextdomain|utmpx?name",
    "it has no result to record, and libc opens the file for itself": r"updwtmpx?|logwtmp|openlog",
    "its name is no path: libc looks it up in files that it opens for itself":
        r"get\w+by(name2?|port)(_r)?|get(gr|pw|sg|sp)nam(_r)?|getfs(spec|file)|iconv_open|if_nametoindex|"
        r"(__)?dc?n?gettext|textdomain|bind_textdomain_codeset|res_\w+|__res_\w+",
    "its text is no path":
        r"(secure_get|get|set|unset)env|envz_\w+|dlv?sym|argp_help|error_at_line|[gs]et(host|domain)name|"
        r"f(get|set|remove)xattr|getlogin_r|setlogin|(__)?dn_skipname",
    "it makes no descriptor and no process":
        r"fdopendir|fopencookie|fmemopen|open_w?memstream|dirfd|hcreate(_r)?|timer_create|tss_create|"
        r"pthread_key_create|pthread_atfork|fts(64)?_(read|children|set|close)|quotactl_fd|(stat|list)mount|"
        r"posix_spawn_file_actions_adddup2|argz_create(_sep)?|backtrace_symbols_fd|setpgid",
    "it belongs to rsh, whose sockets libc makes for itself": r"(rcmd|rexec|rresvport)(_af)?",
    "Linux does not have it, or no longer": r"revoke|uselib|create_module",
}
NOT_MADE = {
    "the child would return through the wrapper's frame": r"vfork",
    "programs/family.c and the hosts make it, since its arguments say whether it has an event": r"fork|clone3?",
    "it goes through libc's function, which drops the mark of refused_calls.c": r"execve(at)?",
    "only some of its commands make a descriptor, and those give libc_io:acquired": r"bpf",
}
# The forms that the headers turn a call into, and those that they once did.
VARIANT = re.compile(r"(\w+?)(?:64|_unlocked)|__(\w+?)(?:64)?(?:_unlocked)?(?:_chk|_2|64|_time64)")


def functions_of(library):
    """Maps each function to the addresses of its public versions; "" stands for no version."""
    found = {}
    for line in run("objdump", "-T", library).stdout.splitlines():
        match = re.match(r"(\w+) .{7} \.text\t\w+ +\(?([\w.]*)\)? +(\w+)$", line)
        if match and match[2] != "GLIBC_PRIVATE":
            found.setdefault(match[3], {})[match[2].replace("Base", "")] = match[1]
    return found


@functools.cache
def libc():
    """Before glibc 2.34, its functions were in several libraries."""
    found = {}
    for name in "libc.so.6", "libpthread.so.0", "librt.so.1", "libdl.so.2", "libutil.so.1":
        found = functions_of(Path(run(*CC, f"-print-file-name={name}").stdout.strip())) | found
    return found


@functools.cache
def wanted():
    """The functions that their parameters or their names pick out."""
    source = "".join(f"#if __has_include(<{name}.h>)\n#include <{name}.h>\n#endif\n" for name in HEADERS)
    text = " ".join(run(*CC, "-D_GNU_SOURCE", "-E", "-P", "-x", "c", "-", input=source).stdout.split())
    with_path = {name for name, parameters in re.findall(r"(\w+) ?\(([^;{}]*);", text)
                 if PATH_PARAMETER.search(parameters)}
    # A name with underscores is libc's own, unless a header uses it.
    public = {name for name in libc() if name[0] != "_" or re.match("__[fl]?x(stat|mknod)", name)}
    return libc().keys() & with_path | set(filter(BY_NAME.search, public))


def unexplained(names, reasons):
    return sorted(name for name in names if not any(re.fullmatch(each, name) for each in reasons.values()))


class Coverage(Case):
    maxDiff = None

    def test_each_such_function_has_a_wrapper_or_a_reason(self):
        self.assertLessEqual({"chown", "statvfs64", "__xstat", "setsockopt", "glob", "setuid"}, wanted())
        rpc = {name for name in wanted() if re.match(r"(auth|clnt|svc|xdr)", name)}  # Gone from the headers.
        self.assertEqual(unexplained(wanted() - rpc - functions_of(PRELOAD).keys(), NO_WRAPPER), [])

    def test_each_variant_of_a_wrapped_function_is_wrapped(self):
        ours = functions_of(PRELOAD)
        variants = {name for name in libc() if (match := VARIANT.fullmatch(name)) and (match[1] or match[2]) in ours}
        self.assertLessEqual({"open64", "__open_2", "__realpath_chk", "fread_unlocked"}, variants)
        # No header has ever turned a call into these.
        self.assertEqual(variants - ours.keys() - {"__open64", "__pread64", "__pwrite64"}, set())

    def test_each_version_of_such_a_function_has_a_wrapper_that_fits_it(self):
        ours = functions_of(PRELOAD)
        for name in wanted() & ours.keys():
            versions = libc()[name]
            if "" in ours[name]:
                self.assertEqual(len(set(versions.values())), 1, f"the versions of {name} differ")
            else:
                self.assertEqual(ours[name].keys(), versions.keys(), name)

    def test_a_program_that_asks_for_a_new_function_finds_it_only_if_libc_has_it(self):
        names = ["pidfd_spawn", "pidfd_spawnp", "openat2", "pidfd_open", "move_mount"]
        self.assertLessEqual(set(names), functions_of(PRELOAD).keys())
        script = f"import ctypes; print([hasattr(ctypes.CDLL(None), name) for name in {names}])"
        said = run("python3", "-c", script, env={"LD_PRELOAD": PRELOAD, "CTFTRACE_OUTPUT": self.dir / "trace"})
        self.assertEqual(said.stdout, f"{[hasattr(ctypes.CDLL(None), name) for name in names]}\n")

    def test_each_such_system_call_gives_an_event_with_the_paths_that_strace_sees(self):
        numbers = syscalls.numbers()
        functions = {name: re.sub(r"^new|[24]$", "", name) for name in numbers}
        such = {name for name in numbers if BY_NAME.search(name) or {name, functions[name]} & wanted()}
        calls = {numbers[name]: name for name in unexplained(such, NO_WRAPPER | NOT_MADE)}
        self.assertLessEqual({"statx", "newfstatat", "setsockopt", "setuid", "memfd_create"}, set(calls.values()))
        recorded = syscalls.refused(self.dir, calls)
        log = run("strace", "-e", "trace=%file", "-s", "99", self.dir / "refused_calls", *calls, cwd=self.dir).stderr
        for number, name in calls.items():
            self.assertIn(errno.EDOM, [event["fields"]["error"] for event in recorded[number]], name)
            theirs = set(re.findall(rf'"(missing/{number}\.\d)"', log))
            ours = set(re.findall(r"missing/\d+\.\d", str(recorded[number])))
            if name == "mount":  # What strace shows of it depends on the flags.
                theirs = {f"missing/{number}.{i}" for i in range(3)}
            if theirs:
                self.assertEqual(ours, theirs, name)
