"""Real programs behave as they do untraced, also with call stacks and with a profile, and lose no event."""
import shutil
from pathlib import Path

from harness import Case, events, run
from tracing import losses, traced

JEMALLOC = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None)
WAYS = {"preload": ("preload", {}), "record": ("record", {}),
        "stacks": ("record", {"CTFTRACE_STACKS": "default"}),
        "profile": ("preload", {"CTFTRACE_PROFILE": "on", "CTFTRACE_CPU": "1000"})}

SQL = """create table t(a, b);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000)
insert into t select i, i * i % 97 from n;
create index by_b on t(b); select b, count(*) from t group by b limit 5;"""
PYTHON = """
import hashlib, json, multiprocessing, sqlite3, subprocess, threading
open("made", "w").write(json.dumps(list(range(99))))
thread = threading.Thread(target=print, args=[hashlib.sha1(open("made", "rb").read()).hexdigest()])
thread.start(); thread.join()
print(subprocess.check_output(["wc", "-c", "made"], env={"PATH": "/usr/bin:/bin"}))
with multiprocessing.Pool(2) as pool:
    print(pool.map(abs, [-1, -2]), sqlite3.connect(":memory:").execute("select 7").fetchall())
"""
PERL = r"""open my $f, ">", "made" or die; print $f "$_\n" for 1 .. 999; close $f;
print `wc -l made`; if (my $pid = fork) { waitpid $pid, 0; print $? >> 8, "\n" } else { exit 3 }"""
GIT = """git init -q . && seq 99 >made && git add made && git commit -qm first && git gc -q &&
git log --stat --format=%H"""
GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"} | {
    f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "test", "EMAIL": "test@localhost", "DATE": "1700000000 +0000"}.items()}
NODE = """const fs = require("fs"), net = require("net");
fs.promises.writeFile("made", "abc").then(() => {
  console.log(require("child_process").execSync("wc -c made").toString());
  const server = net.createServer(peer => peer.end("hello")).listen(0, "127.0.0.1", () =>
    net.connect(server.address().port, "127.0.0.1").on("data", data => {
      console.log(data.toString());
      server.close();
    }));
});"""
JAVA = """public class Main {
  public static void main(String[] arguments) throws Exception {
    java.nio.file.Files.writeString(java.nio.file.Path.of("made"), "abc");
    try { ((Object) null).hashCode(); } catch (NullPointerException e) { System.out.println("null"); }
    System.gc();
    System.out.println(new ProcessBuilder("wc", "-c", "made").inheritIO().start().waitFor());
  }
}"""
MAKEFILE = "made: a.o b.o\n\t@cc -o $@ $^ && ./$@\n%.o: %.c\n\t@cc -c $<\n"
RUST = """fn main() {
    std::fs::write("made", "abc").unwrap();
    println!("{}", std::thread::spawn(|| std::panic::resume_unwind(Box::new(1))).join().is_err());
    std::process::Command::new("wc").args(["-c", "made"]).status().unwrap();
}"""


class Programs(Case):
    def need(self, *programs):
        for program in programs:
            if not shutil.which(program):
                self.skipTest(f"needs {program}")

    def folder(self, name, files):
        (self.dir / name).mkdir()
        for file, text in files.items():
            (self.dir / name / file).write_text(text)
        return self.dir / name

    def check(self, *command, files=None, env=None):
        """Each program prints something, and writes a file called `made`."""
        self.need(command[0])
        env = env or {}
        untraced = run(*command, env=env, cwd=self.folder("untraced", files or {}))
        self.assertTrue(untraced.stdout)
        for way, (mode, settings) in WAYS.items():
            trace = self.dir / f"{way}-trace"
            done = traced(mode, trace, *command, env=env | settings, cwd=self.folder(way, files or {}))
            self.assertEqual(done.stdout, untraced.stdout, way)
            if command[0] == "valgrind" and way == "profile":
                self.assertRegex(done.stderr, "^ctftrace: .* no CPU samples: Valgrind.*\n$")
            elif mode == "preload":
                self.assertEqual(done.stderr, untraced.stderr)
            self.assertEqual(losses(trace), 0, way)
            self.assertTrue(events(trace, "-e", 'libc_io:*open*[path ~ "*made"]'), way)
            if way != "profile":
                self.assertTrue(events(trace, "-e", "libc_mem:malloc[size > 1000]"), way)
            elif command[0] in ("/usr/bin/python3", "node", "java"):
                self.assertTrue(events(trace, "-e", "ctftrace:sample"))

    def test_sqlite3(self):
        self.check("sqlite3", "made", SQL)

    def test_sqlite3_under_jemalloc(self):
        if not JEMALLOC:
            self.skipTest("needs jemalloc")
        self.need("sqlite3")
        self.check("env", f"LD_PRELOAD={JEMALLOC}", "MALLOC_CONF=background_thread:true", "sqlite3",
                   "made", SQL)

    def test_python3(self):
        self.check("/usr/bin/python3", "-c", PYTHON)

    def test_perl(self):
        self.check("perl", "-e", PERL)

    def test_git(self):
        self.need("git")
        self.check("sh", "-c", GIT, env=GIT_SETTINGS)

    def test_node(self):
        self.check("node", "-e", NODE)

    def test_java(self):
        self.need("javac")
        classes = self.folder("classes", {"Main.java": JAVA})
        run("javac", "Main.java", cwd=classes)
        self.check("java", "-cp", classes, "Main")

    def test_rust(self):
        self.need("rustc")
        run("rustc", "main.rs", cwd=self.folder("rust", {"main.rs": RUST}))
        self.check(self.dir / "rust/main")

    def test_valgrind_has_no_complaint(self):
        self.check("valgrind", "-q", "--error-exitcode=9", "--log-fd=1", "sed", "w made", "input",
                   files={"input": "a line\n"})

    def test_a_pipeline(self):
        self.check("bash", "-c", "seq 9999 | tee made | sort -r | gzip | zcat | awk 'NR % 999 == 0'")

    def test_make(self):
        self.need("cc")
        self.check("make", "-s", "-j2", env={"MAKEFLAGS": ""}, files={
            "Makefile": MAKEFILE, "a.c": 'const char *word(void) { return "built"; }',
            "b.c": "#include <stdio.h>\nconst char *word(void); int main(void) { puts(word()); }"})
