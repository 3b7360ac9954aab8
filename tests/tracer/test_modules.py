"""Several modules of one process trace: the executable, its libraries, a plugin, the preload library."""
import re

from harness import LINK, PRELOAD, compile_program, events, run
from subjects import TracerCase, folders, read, unsanitized

LIBRARY = """
#include <ctftrace.h>
TRACE_EVENT(app, hit, %s);
void %s(void) { TRACE(app, hit, %s); }
"""
HOST = """
#include <ctftrace.h>
#include <dlfcn.h>
#include <stdlib.h>
void first(void), second(void);
int main(int argc, char **argv) {
  TRACE_INSTANT(app, hit, (u32, id, 0));
  first();
  second();
  void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
  ((void (*)(void))dlsym(plugin, "third"))();
  dlclose(plugin);
  void *volatile block = malloc(77001);
  free(block);
}
"""
HITS = [{"id": 0}, {"id": 1}, {"id": 2}, {"text": "three"}]


class Modules(TracerCase):
    def build(self, name, source, *flags, link=LINK):
        (self.dir / f"{name}.c").write_text(source)
        return compile_program(self.dir / f"{name}.c", self.dir / name, *flags, link=link)

    def run_host(self, **env):
        first, second, plugin = (
            self.build(f"{name}.so", LIBRARY % (field, name, value), "-shared", "-fPIC")
            for name, field, value in (("first", "(u32, id)", 1), ("second", "(u32, id)", 2),
                                       ("third", "(string, text)", '"three"')))
        host = self.build("host", HOST, link=[first, second, *LINK, "-ldl"])
        self.assertEqual(run(host, plugin, env=self.settings() | env).stderr, "")
        self.assertEqual([event["fields"] for event in events(self.trace, "-e", "app:hit")], HITS)

    def test_equal_declarations_share_a_class_and_other_fields_make_another(self):
        self.run_host()
        metadata = run("babeltrace2", "-o", "ctf-metadata", *folders(self.trace)).stdout
        self.assertEqual(metadata.count('name = "app:hit"'), 2)
        self.assertEqual(re.findall(r'(?:id|text) = "?(\w+)"? }$', read(self.trace), re.M), ["0", "1", "2", "three"])

    @unsanitized
    def test_the_executable_a_plugin_and_the_preload_library_write_one_trace(self):
        self.run_host(LD_PRELOAD=PRELOAD)
        self.assertEqual(len(folders(self.trace)), 1)
        self.assertEqual(len(events(self.trace, "-e", "libc_mem:malloc[size == 77001]")), 1)
