"""How a module reaches the runtime: optionally, without static TLS, and from an earlier release."""
import re
import shutil

from harness import LINK, SANITIZE, Case, compile_program, ctftrace, events, run
from stock import record

LIBRARY = """
#include <ctftrace.h>
TRACE_EVENT(plug, work, (i32, n), (string, text));
void work(int n) { TRACE_SCOPE(plug, step); TRACE(plug, work, n, "text"); }
"""
MAIN = """
#include <ctftrace.h>
#include <stdio.h>
void work(int n);
int main(void) {
  struct ctftrace_event *late;
  TRACE_PRINTF("%d", 1);
  work(7);
  ctftrace_declare(&late, "plug:late", "(u8, n)");
  ctftrace_write(late, &(struct ctftrace_value){.u = 1}, 1);
  return puts(ctftrace_flush() == -ENOSYS ? "alone" : "traced") < 0;
}
"""
WRITTEN = ["ctftrace:printf", "plug:step_begin", "plug:work", "plug:step_end", "plug:late"]

FILLER = """
static __thread __attribute__((tls_model("initial-exec"))) char state[64];
char *get_state(void) { return state; }
"""
HOST = """
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
static void (*work)(int);
static void *loop(void *unused) {
  for (int i = 0; i < 1000; i++)
    work(i);
  return unused;
}
int main(int argc, char **argv) {
  int loaded = 2;
  while (loaded < argc && dlopen(argv[loaded], RTLD_NOW))
    loaded++;
  void *plugin = dlopen(argv[1], RTLD_NOW);
  if (!plugin)
    return puts(dlerror());
  work = dlsym(plugin, "work");
  pthread_t thread;
  pthread_create(&thread, NULL, loop, NULL);
  pthread_join(thread, loop(NULL));
  return puts(loaded < argc ? "full" : "room") < 0;
}
"""


class Linking(Case):
    def build(self, name, text, *flags, link=(), compiler=None):
        (source := self.dir / f"{name}.c").write_text(text)
        return compile_program(source, self.dir / name, *flags, link=link, compiler=compiler)

    def names(self):
        return [event["name"] for event in events(self.trace, "-e", "plug:*,ctftrace:printf")]

    def check_optional(self, *flags, compiler=None):
        if SANITIZE:
            self.skipTest("a sanitized library needs its own compiler's runtime")
        library = self.build("libplug.so", LIBRARY, "-shared", "-fPIC", "-DCTFTRACE_OPTIONAL", "-Wl,-z,defs")
        program = self.build("main", MAIN, "-DCTFTRACE_OPTIONAL", *flags, link=[library], compiler=compiler)
        self.assertNotRegex(run("readelf", "-drW", library, program).stdout, r"libctftrace\.so|TLS|TPOFF|TPREL")
        self.assertEqual(run(program).stdout, "alone\n")
        for mode in [], ["--no-preload"]:
            shutil.rmtree(self.trace, ignore_errors=True)
            self.assertEqual(ctftrace("record", *mode, "-o", self.trace, "--", program).stdout, "traced\n")
            self.assertEqual(self.names(), WRITTEN)
        self.assertIn("plug:work", ctftrace("list", program).stdout)

    def test_optional_events_need_nothing_and_record_finds_them(self):
        self.check_optional()

    def test_so_it_does_in_a_program_at_a_fixed_address(self):
        self.check_optional("-fno-pie", "-no-pie")

    def test_so_it_does_with_lld(self):
        if not shutil.which("ld.lld"):
            self.skipTest("lld is not installed")
        self.check_optional("-fno-pie", "-no-pie", "-fuse-ld=lld", compiler=["clang"])

    def test_a_static_program_with_optional_events_runs(self):
        self.assertEqual(run(self.build("main", LIBRARY + MAIN, "-DCTFTRACE_OPTIONAL", "-static")).stdout, "alone\n")

    def test_a_plugin_records_with_and_without_static_tls(self):
        filler = self.build("filler.so", FILLER, "-shared", "-fPIC")
        fillers = [shutil.copy(filler, self.dir / f"filler{i}.so") for i in range(60)]
        plugin = self.build("plugin.so", LIBRARY, "-shared", "-fPIC", link=LINK)
        host = self.build("host", HOST, *SANITIZE, "-ldl")
        for loaded, answer in ([], "room\n"), (fillers, "full\n"):
            shutil.rmtree(self.trace, ignore_errors=True)
            self.assertEqual(record(host, plugin, *loaded, trace=self.trace).stdout, answer)
            self.assertEqual(self.names().count("plug:step_end"), 2000)

    def test_unused_events_make_no_code_in_a_debug_build(self):
        def code(count, *flags):
            declared = "".join(f"TRACE_EVENT(a, e{i}, (u32, id), (string, s));\n" for i in range(count))
            built = self.build("a.o", f'#include <ctftrace.h>\n{declared}void f(void) {{ TRACE(a, e0, 1, ""); }}',
                               "-O0", "-c", compiler=flags)
            return sum(map(int, re.findall(r"^\.text\S* +(\d+)", run("size", "-A", built).stdout, re.M)))
        for compiler in ["gcc"], ["clang"], ["g++", "-xc++", "-w"]:
            self.assertEqual(code(20, *compiler), code(1, *compiler), compiler)

    def test_record_says_to_rebuild_what_was_built_with_version_1(self):
        old = self.build("libctftrace.so.1", "void ctftrace_commit(void) {}", "-shared", "-fPIC",
                         "-Wl,-soname,libctftrace.so.1")
        linked = self.build("linked", "void ctftrace_commit(void); int main(void) { ctftrace_commit(); }",
                            f"-Wl,-rpath,{self.dir}", link=[old])
        static = self.build("static", r'const char declared[] = "\4ctftrace\1a:_b"; int main(void) {}')
        for command in [linked], ["--no-preload", linked], ["sh", "-c", linked], [static], ["--no-preload", static]:
            said = ctftrace("record", "-o", self.trace, *command).stderr
            self.assertRegex(said, r"(linked|static), or a library of it, was built with ctftrace 1.*rebuild it", command)
        self.assertNotIn("rebuild", ctftrace("record", "-o", self.trace, "true").stderr)
