"""ctftrace list, on programs, libraries and processes."""
import shutil
from pathlib import Path

from harness import BUILD, SANITIZE, Case, compile_program, ctftrace

PROGRAMS = Path(__file__).parent / "programs"
TYPES = BUILD / "examples/types"
PLUGIN = """#include <ctftrace.h>
void from_other_file(void) {
  struct ctftrace_event *event;
  TRACE_INSTANT(plugin, hit, (u8, n, 1));
  ctftrace_declare(&event, "plugin:late", "(hex(ubits(12)), code)");
}"""


def listed(*arguments):
    """Each event's fields, by its name. The tracer's own events are left out."""
    lines = ctftrace("list", *arguments).stdout.splitlines()
    return {line.split()[0]: line.partition(" ")[2].strip() for line in lines if not line.startswith("ctftrace:")}


class List(Case):
    maxDiff = None

    def source(self, name, text):
        (self.dir / name).write_text(text)
        return self.dir / name

    def test_fields_are_shown_as_they_were_declared(self):
        events = listed(TYPES)
        self.assertEqual(list(events), sorted(events))
        self.assertEqual(events["types:bits"], "(ubits(4), version), (ibits(5), drift), (ubits(39), offset), "
                                               "(bitfield(u16, 12), first), (bitfield(u16, 5), second)")
        self.assertEqual(events["types:texts"], "(string, utf8), (ascii, plain), (bounded_string(5), cut), "
                                                "(chars(8), fixed), (sized_string, part), (bytes, raw)")
        self.assertEqual(events["types:layout"], "(be16, port), (big_endian(u32), converted), (aligned(u64, 8), placed)")
        self.assertEqual(events["types:compounds"], "(enumeration(u8), state), (structure, route), "
                                                    "(array(x8, 6), mac), (sequence(structure), peers)")

    def test_rules_pick_events(self):
        self.assertEqual(list(listed("-e", "types:b*,types:missing[id > 1]", TYPES)), ["types:bits", "types:missing"])
        self.assertIn("column", ctftrace("list", "-e", "a[", TYPES, status=2).stderr)

    def test_needed_libraries_are_listed_and_a_missing_one_is_named(self):
        (self.dir / "lib").mkdir()
        library = compile_program(self.source("plugin.c", PLUGIN), self.dir / "lib/libneeded.so", "-shared", "-fPIC")
        main = self.source("main.c", "void from_other_file(void); int main(void) { from_other_file(); }")
        program = compile_program(main, self.dir / "program", f"-L{library.parent}", "-lneeded",
                                  "-Wl,-rpath,$ORIGIN/lib")
        self.assertEqual(listed(program), {"plugin:hit": "(u8, n)"})
        library.rename(self.dir / library.name)
        self.assertIn("libneeded.so, which was not found", ctftrace("list", program).stderr)
        self.assertIn("plugin:hit", ctftrace("list", program, env={"LD_LIBRARY_PATH": self.dir}).stdout)

    def test_a_process_has_its_plugins_events_and_those_declared_at_run_time(self):
        plugin = compile_program(self.source("plugin.c", PLUGIN), self.dir / "plugin.so", "-shared", "-fPIC")
        host = compile_program(PROGRAMS / "plugin_host.c", self.dir / "host", *SANITIZE, link=[])
        idle = self.start(host, plugin, "wait")
        recording = self.start(host, plugin, "wait", env={"CTFTRACE_OUTPUT": self.trace})
        self.assertEqual([idle.stdout.readline(), recording.stdout.readline()], 2 * ["loaded\n"])
        self.assertEqual(listed(idle.pid), {"plugin:hit": "(u8, n)"})
        self.assertEqual(listed(recording.pid), {"plugin:hit": "(u8, n)", "plugin:late": "(hex(ubits(12)), code)"})
        for process in idle, recording:
            process.communicate()

    def test_a_program_without_events_is_found_on_the_path_and_says_so(self):
        done = ctftrace("list", "true")
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"\Actftrace: true declares no events.*\n\Z")

    def test_what_cannot_be_listed_is_named_with_the_cause(self):
        cut = shutil.copy(TYPES, self.dir / "cut")
        with open(cut, "r+b") as file:
            file.truncate(5000)
        for target, cause in [(self.dir / "absent", "No such file"), (self.dir, "not a file"), (cut, "cut off"),
                              (self.source("script", "#!/bin/sh\n"), "not an ELF"), (self.source("empty", ""), "not an ELF"),
                              (2**31 - 1, "no such process"), (10**30, "no such process")]:
            self.assertRegex(ctftrace("list", target, status=1).stderr, f"{target}: .*{cause}")
