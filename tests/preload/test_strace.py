"""Each path that strace sees a real program give to the kernel is in the trace, but for those that
libc and the dynamic linker use for themselves."""
import os
import re
import shutil
import sys

from harness import CTFTRACE, Case, events, run

# What libc and the dynamic linker open for themselves.
OWN = re.compile(r"""/etc/(ld\.so\.\w+|passwd|group|nsswitch\.conf|localtime) | .*/lib[^/]*\.so[.\d]* |
    .*/(glibc-hwcaps|tls|x86_64|haswell|avx512_1)(/.*)? | /usr/(lib|share)/(locale|zoneinfo)/.* | .*/gconv/.* |
    /sys/devices/system/cpu(/\w+)? | /proc/(stat|self/maps|sys/kernel/ngroups_max|sys/vm/overcommit_memory) |
    / |                 # NSS asks whether the root has changed.
    /proc/self/fd/\d+ | # fchmodat() with AT_SYMLINK_NOFOLLOW.
    /usr/bin(/\.\./lib)? | # The RUNPATH of Debian's node.
    /.*/work/real       # A step of realpath().
    """, re.X)

# With these, each run makes the same objects, and git looks up no host name.
IDENTITY = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER")
            for what, value in (("NAME", "a"), ("EMAIL", "a@b"), ("DATE", "2001-01-01T00:00:00Z"))}
COREUTILS = """mkdir -p a/b; echo text >a/file; cp -a a copy; mv copy moved; ln a/file hard; ln -s a/file soft
    touch -h soft; touch -d 2001-01-01 a/file; chmod -R go-r a; chown -R "$(id -u)" a; chgrp -h "$(id -g)" soft
    mkfifo fifo; mknod node p; ls -lR . >/dev/null; du -s a; df .; stat -f a; stat hard; readlink -f soft
    realpath a/b/..; truncate -s 1 hard; install -D hard bin/tool; mktemp -d -p . >/dev/null; pathchk a/new
    sort -o sorted a/file; test -w a; cat absent; rm -r moved; rmdir a/b; unlink hard"""
TAR = """mkdir -p in/sub out; echo text >in/sub/file; ln -s sub/file in/soft; ln in/sub/file in/hard; mkfifo in/fifo
    tar --xattrs -czf all.tgz in; tar --xattrs -C out -xpf all.tgz; tar -df all.tgz"""
GIT = """git init -q repo; cd repo; echo text >file; ln -s file soft; git add .
    git commit -qm one; git checkout -qb other; git mv file moved; git status
    git gc -q; git clone -q . ../clone"""
PYTHON = """
import contextlib, glob, os, pathlib, shutil, subprocess, tempfile
os.makedirs("a/b"); pathlib.Path("a/file").write_text("text"); os.symlink("file", "a/soft")
shutil.copytree("a", "copy", symlinks=True); shutil.move("copy", "moved"); glob.glob("**", recursive=True)
os.chown("a/file", -1, -1); os.utime("a/b"); os.mkfifo("fifo"); os.statvfs("a/b"); os.path.realpath("a/soft")
os.pathconf("a/file", "PC_NAME_MAX"); shutil.rmtree("moved"); tempfile.TemporaryDirectory(dir=".").cleanup()
subprocess.run(["/bin/true"], cwd="a")
with contextlib.suppress(OSError): os.getxattr("absent", "user.a")
"""
NODE = """
const fs = require("fs");
fs.mkdirSync("a/b", {recursive: true}); fs.writeFileSync("a/file", "text"); fs.copyFileSync("a/file", "copy");
fs.symlinkSync("file", "a/soft"); fs.lstatSync("a/soft"); fs.readdirSync("a/b");
fs.mkdirSync("real"); fs.realpathSync.native("real");
fs.utimesSync("copy", 1, 1); fs.lutimesSync("a/soft", 1, 1); fs.chownSync("copy", -1, -1); fs.chmodSync("copy", 0o600);
fs.renameSync("copy", "moved"); fs.watch("moved").close(); fs.existsSync("absent"); fs.rmdirSync(fs.mkdtempSync("t"));
require("child_process").spawnSync("/bin/true"); fs.stat("later", () => fs.rmSync("a", {recursive: true}));
"""


def text_of(quoted):
    return os.fsdecode(bytes.fromhex(quoted.replace("\\x", "")))


def paths_in(log):
    """The call and the path, for each argument that is a path. What the kernel wrote back is left out."""
    for call, arguments in re.findall(r"^\d+ +(\w+)\((.*)", log, re.M):
        strings = re.findall(r'"([\\x0-9a-f]*)"', arguments)
        count = 2 if re.match("rename|link|symlink", call) else 0 if call == "getcwd" else 1
        yield from ((call, text_of(string)) for string in strings[:count] if string)


class Strace(Case):
    maxDiff = None

    def afresh(self, *command):
        work = self.dir / "work"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        run(*command, cwd=work, env={"LC_ALL": "C", "HOME": work, "PATH": "/usr/bin:/bin"} | IDENTITY)

    def seen_by_strace(self, *command):
        self.afresh("strace", "-f", "-xx", "-s", "4096", "-e", "trace=%file", "-o", self.dir / "log", *command)
        return set(paths_in((self.dir / "log").read_text()))

    def compare(self, program, *arguments, at_least):
        command = shutil.which(program), *arguments
        # Random names and pids are in only one of two runs.
        theirs = self.seen_by_strace(*command) & self.seen_by_strace(*command)
        self.afresh(CTFTRACE, "record", "-o", self.trace, "-e", "libc_io:*, libc_proc:*, libc_dl:*", "--", *command)
        ours = {command[0]} | {event["fields"].get(field) for event in events(self.trace) for field in ("path", "new_path")}
        self.assertGreater(len({path for _, path in theirs} & ours), at_least)
        self.assertEqual(sorted((call, path) for call, path in theirs if path not in ours and not OWN.fullmatch(path)), [])

    def test_coreutils(self):
        self.compare("sh", "-c", COREUTILS, at_least=30)

    def test_tar(self):
        self.compare("sh", "-c", TAR, at_least=10)

    def test_git(self):
        self.compare("sh", "-c", GIT, at_least=100)

    def test_python(self):
        self.compare(sys.executable, "-c", PYTHON, at_least=50)

    def test_node(self):
        self.compare("node", "-e", NODE, at_least=10)
