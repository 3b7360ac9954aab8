"""Errors, flags, modes and descriptors by name: in `print`, in rules and in record's summary."""
import re
import shutil
import signal

from harness import CC, PRELOAD, SOURCE, Case, compile_program, ctftrace, events, run

CALLS = r"""
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
  int one = 1, status;
  open("absent", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  for (int i = 0; i < 2; i++) {
    int fd = open(i ? "second" : "first", O_WRONLY | O_CREAT | O_SYNC, 0640);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    status = write(fd, "ab", 1 + i);
    close(fd);
  }
  status = write(3, "abc", 3);
  int tcp = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  setsockopt(tcp, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one);
  setsockopt(tcp, IPPROTO_IP, IP_TOS, &one, sizeof one);
  send(tcp, "", 0, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (!fork())
    raise(SIGKILL);
  wait(&status);
  wait(&status);
  status = access("first", R_OK);
  return 0;
}
"""

# Two files take turns under one number; each write's size says which it went to.
TURNS = r"""
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>
int main(void) {
  for (int i = 0; i < 20000; i++) {
    int fd = open(i % 2 ? "/dev/zero" : "/dev/null", O_WRONLY);
    for (int j = 0; j < 5; j++)
      if (write(fd, "ab", 1 + i % 2) < 0)
        return 1;
    close(fd);
  }
}
"""


class Built(Case):
    def build(self, text, name="app", *flags):
        (self.dir / f"{name}.c").write_text(text)
        return compile_program(self.dir / f"{name}.c", self.dir / name, *flags, link=[])

    def record(self, *arguments, trace=None, **options):
        return ctftrace("record", "-o", trace or self.trace, *arguments, cwd=self.dir, **options)


class Names(Built):
    def setUp(self):
        super().setUp()
        self.program = self.build(CALLS)
        self.record(self.program)

    def test_text_has_names_and_files(self):
        text = ctftrace("print", self.trace).stdout
        for part in ('path="absent" flags=O_RDONLY|O_DIRECTORY|O_CLOEXEC mode=0 ret=-1 error=ENOENT',
                     f"flags=O_WRONLY|O_CREAT|O_SYNC mode=0640 ret=3<{self.dir}/first> error=0",
                     f"fd=3<{self.dir}/second> cmd=F_SETFD arg=FD_CLOEXEC ret=0 ",
                     f"close fd=3<{self.dir}/second> ", "write fd=3 count=3 ret=-1 error=EBADF",
                     "domain=AF_INET type=SOCK_STREAM|SOCK_CLOEXEC", "level=IPPROTO_TCP option=TCP_NODELAY",
                     "level=IPPROTO_IP option=IP_TOS", "status=killed(SIGKILL)",
                     "status=0 ret=-1 error=ECHILD", "mode=R_OK"):
            self.assertIn(part, text)

    def test_json_keeps_the_numbers(self):
        [failed] = events(self.trace, "-e", "libc_io:open[error != 0]")
        self.assertEqual((failed["fields"]["error"], failed["labels"]["error"]), (2, "ENOENT"))

    def test_descriptors_keep_their_names_under_rules_and_in_a_window(self):
        def files(*flags):
            return [e["labels"].get("fd") for e in events(self.trace, "-e", "libc_io:write", *flags)]
        self.assertEqual(files(), [f"{self.dir}/first", f"{self.dir}/second", None])
        self.assertEqual(files("--follow"), files())
        begin = events(self.trace, "-e", "libc_io:write")[1]["time"]
        self.assertEqual(files("--begin", begin), [f"{self.dir}/second", None])

    def test_a_name_picks_the_same_when_recording_and_reading(self):
        cases = {"libc_io:open[error == ENOENT]": 1, "libc_io:open[error != 'ENOENT']": 2,
                 "libc_*[flags & O_CREAT]": 2, "libc_io:open[flags & O_RDONLY]": 1,
                 "libc_io:open[flags == O_WRONLY]": 2, "libc_io:open[mode & S_IRGRP]": 2,
                 "libc_net:*[type == SOCK_STREAM]": 1, "libc_net:*[option == TCP_NODELAY]": 1,
                 "libc_io:fcntl[arg & FD_CLOEXEC]": 2, "libc_proc:*[status == SIGKILL]": 1}
        for index, (rule, count) in enumerate(cases.items()):
            with self.subTest(rule):
                picked = self.dir / f"picked{index}"
                self.record("-e", rule, self.program, trace=picked)
                self.assertEqual(len(events(picked, "-e", "libc_*")), count)
                self.assertEqual(len(events(self.trace, "-e", rule)), count)

    def test_an_unknown_name_is_refused(self):
        for rule, advice in {"libc_io:*[error == ENOENTT]": "the nearest is ENOENT",
                             "libc_*[error == enoent]": "the nearest is ENOENT",
                             "libc_io:open[flags & O_CREATE]": "the nearest is O_CREAT",
                             "libc_io:open[flags & ENOENT]": "flags has no value named ENOENT",
                             "libc_io:*[mode == R_OKK]": "the nearest is R_OK",
                             "libc_io:write[count == ENOENT]": "compare it with a number"}.items():
            with self.subTest(rule):
                self.assertIn(advice, ctftrace("print", "-e", rule, self.trace, status=2).stderr)
                self.assertIn(advice, self.record("-e", rule, "true", status=2).stderr)

    def test_names_follow_the_machine_that_recorded(self):
        [metadata] = self.trace.glob("*/metadata")
        text = metadata.read_bytes()
        [bits] = [e["fields"]["flags"] & 0x14000 for e in events(self.trace, "-e", "libc_io:open[error != 0]")]
        for machine, directory in (b"x86", 0x10000), (b"arm", 0x4000):
            metadata.write_bytes(re.sub(rb'machine = "\w+";',
                                        lambda old, new=machine: (b'machine = "%s";' % new).ljust(len(old[0])), text))
            name = "O_DIRECTORY" if bits == directory else "O_DIRECT"
            [event] = events(self.trace, "-e", f"libc_io:open[flags & {name}]")
            self.assertEqual(event["labels"]["flags"], f"O_RDONLY|{name}|O_CLOEXEC")

    def test_a_trace_that_does_not_say_has_the_names_of_its_dynamic_linker(self):
        """As those of version 1."""
        [flags] = [e["fields"]["flags"] for e in events(self.trace, "-e", "libc_io:open[error != 0]")]
        files = {path: path.read_bytes() for path in self.trace.glob("*/*")}
        for linker, bit in (b"/ld-linux-x", 0x10000), (b"/ld-linux-a", 0x4000), (b"/ld-unknown", None):
            for path, content in files.items():
                path.write_bytes(re.sub(rb"/ld-linux..", linker, content.replace(b"\tmachine =", b"\tnothing =")))
            name = f"O_CLOEXEC|{flags & 0x14000:#x}" if not bit else f"O_DIRECT{'ORY' if flags & bit else ''}|O_CLOEXEC"
            [event] = events(self.trace, "-e", "libc_io:open[error == ENOENT]")
            self.assertEqual(event["labels"]["flags"], f"O_RDONLY|{name}")

    def test_the_library_refuses_an_unknown_name_too(self):
        said = run("true", env={"LD_PRELOAD": PRELOAD, "CTFTRACE_OUTPUT": self.dir / "other",
                                "CTFTRACE_EVENTS": "libc_io:*[error == ENOENTT]"}).stderr
        self.assertIn("the nearest is ENOENT", said)


class Tables(Built):
    def test_each_number_is_that_of_the_machines_headers(self):
        table = (SOURCE / "common/format/constants_table.h").read_text().split("#define CONSTANTS")[1]
        rows = re.findall(r"[NM]\(\w+, (\w+), ([-\w]+)(?:, ([\w |]+))?\)", table)
        self.assertGreater(len(rows), 500)
        headers = ("errno fcntl signal unistd dlfcn netdb sched stdio sys/file sys/ioctl sys/mman sys/mount sys/inotify "
                   "sys/socket sys/stat sys/epoll sys/wait netinet/in netinet/tcp linux/futex").split()
        families = {"x86_64": "X86", "i686": "X86", "aarch64": "ARM", "s390x": "GENERIC"}
        compilers = [CC] + [[name] for cpu in families if shutil.which(name := f"{cpu}-linux-gnu-gcc")]
        for compiler in compilers:
            family = families.get(run(*compiler, "-dumpmachine").stdout.split("-")[0], "none")
            # These are 0 or another command's number in a 64-bit libc.
            checks = [f'#ifdef {name}\n_Static_assert((unsigned)({name}) == (unsigned)({value}), "{name}");\n#endif\n'
                      for name, value, only in rows
                      if (not only or family in only or (only == "NOT_POWER" and family != "none"))
                      and not re.fullmatch(r"O_LARGEFILE|F_\w+64", name)]
            run(*compiler, "-D_GNU_SOURCE", "-fsyntax-only", "-xc", "-",
                input="".join(f"#include <{name}.h>\n" for name in headers) + "".join(checks))


class Gaps(Built):
    def test_after_a_gap_a_descriptor_has_its_right_name_or_none(self):
        program = self.build(TURNS)
        for index, flags in enumerate((["--flight", "--buffer", "64K"], ["--buffer", "64K", "--wait", "0"],
                                       ["-e", "libc_io:write, libc_io:open[path == '/dev/null']"])):
            trace = self.dir / f"trace{index}"
            self.record(*flags, program, trace=trace)
            for follow in [], ["--follow"]:
                with self.subTest(flags=flags, follow=follow):
                    text = ctftrace("print", "-e", "libc_io:write", *follow, trace).stdout
                    seen = set(re.findall(r"fd=3(\S*) count=(\d)", text))
                    self.assertLessEqual(seen, {("</dev/null>", "1"), ("</dev/zero>", "2"), ("", "1"), ("", "2")})
                    self.assertTrue(seen if follow else ("</dev/zero>", "2") in seen)

    def test_names_come_back_after_dropped_events(self):
        program = self.build("""#include <dlfcn.h>\n#include <fcntl.h>\n#include <signal.h>\n#include <unistd.h>
            static int once(const char *path) { int fd = open(path, O_WRONLY); return write(fd, "a", 1) + close(fd); }
            int main(void) {
              int (*flush)(void) = dlsym(RTLD_DEFAULT, "ctftrace_flush");
              once("/dev/zero"), flush(), kill(getppid(), SIGSTOP);
              for (int i = 0; i < 20000; i++) once("/dev/null");
              kill(getppid(), SIGCONT);
              for (int i = 0; i < 3; i++) flush(), once("/dev/zero");
            }""", "app", "-Wl,--no-as-needed", "-ldl")
        self.assertIn("events lost", self.record("--buffer", "64K", "--wait", "0", program).stderr)
        names = re.findall(r"fd=3(\S*) count", ctftrace("print", "-e", "libc_io:write", self.trace).stdout)
        self.assertEqual((names[0], names[-1]), ("</dev/zero>", "</dev/zero>"))


class Summary(Built):
    def test_a_signal_that_ends_any_process_is_named(self):
        said = self.record("sh", "-c", "sh -c 'kill -USR1 $$'; true").stderr
        self.assertRegex(said, r"ctftrace: sh \(\d+\) was killed by SIGUSR1\n")
        said = self.record("-e", "libc_io:*", self.build(CALLS)).stderr
        self.assertRegex(said, r"ctftrace: app \(\d+\) was killed by SIGKILL\n")
        said = self.record("sh", "-c", "kill -TERM $$", status=-signal.SIGTERM).stderr
        self.assertEqual(said.count("was killed by SIGTERM"), 1)

    def test_a_program_that_the_dynamic_linker_cannot_start_is_named(self):
        library = self.build("int gone(void) { return 0; }", "libgone.so", "-shared", "-fPIC")
        program = self.build("int gone(void); int main(void) { return gone(); }", "needy", library)
        spawner = self.build("""#include <spawn.h>\n#include <sys/wait.h>
            int main(int n, char **v) { int p; posix_spawn(&p, v[1], 0, 0, v + 1, 0); return wait(0) != p; }""")
        library.unlink()
        for command in ([program], ["sh", "-c", "./needy; true"], ["sh", "-c", "exec ./needy"], [spawner, program]):
            with self.subTest(command):
                said = self.record(*command, status=None).stderr
                self.assertEqual(len(re.findall(r"dynamic linker could not start \S*needy ", said)), 1, said)
                self.assertNotIn("nothing was traced", said)
        for script in "./absent", "sh -c 'exit 127'; exit 127":
            self.assertNotIn("dynamic linker", self.record("sh", "-c", script, status=127).stderr)
