"""What children find in their environment, and which of them are left alone."""
import os
import re
import shutil
import struct
import unittest

from harness import CC, CTFTRACE, PRELOAD, Case, events, info, run
from skips import has_no_new_privileges
from tracing import fields_of, traced

SHOW_ENVIRONMENT = r"""
#include <stdio.h>
extern char **environ;
int main(void) { while (*environ) puts(*environ++); }
"""


def variables(output):
    return dict(line.split("=", 1) for line in output.splitlines() if "=" in line)


class Children(Case):
    def build(self, name, *flags):
        run(*CC, "-x", "c", "-", "-o", self.dir / name, *flags, input=SHOW_ENVIRONMENT)
        return self.dir / name

    def programs(self):
        return sorted(process["name"] for process in info(self.trace)["processes"])

    def test_an_empty_environment_gains_two_absolute_paths(self):
        for mode in "preload", "record":
            got = variables(traced(mode, f"{mode}-trace", "env", "-i", "env", cwd=self.dir).stdout)
            self.assertTrue(PRELOAD.samefile(got.pop("LD_PRELOAD")))
            (name, value), = got.items()
            self.assertRegex(f"{name}={value}", r"^CTFTRACE_RECORDING=[\d.]+@\d+:/")

    def test_other_preloaded_libraries_are_kept(self):
        said = traced("preload", self.trace, "env", "LD_PRELOAD=libm.so.6 librt.so.1", "env").stdout
        self.assertEqual(variables(said)["LD_PRELOAD"], f"{PRELOAD}:libm.so.6:librt.so.1")

    def test_a_relative_library_path_survives_a_change_of_directory(self):
        for env in ({"LD_PRELOAD": f"./{PRELOAD.name}"},
                    {"LD_PRELOAD": PRELOAD.name, "LD_LIBRARY_PATH": "."}):
            done = traced("preload", self.trace, "sh", "-c", "cd /; /bin/true", env=env,
                          cwd=PRELOAD.parent)
            self.assertEqual(done.stderr, "")
        self.assertEqual(self.programs().count("true"), 2)

    def test_a_library_in_a_folder_with_a_space_goes_by_its_bare_name(self):
        (self.dir / "my lib").mkdir()
        shutil.copy(PRELOAD, self.dir / "my lib")
        done = traced("preload", self.trace, "sh", "-c", "/bin/true; env -i /bin/echo",
                      env={"LD_PRELOAD": PRELOAD.name, "LD_LIBRARY_PATH": self.dir / "my lib"})
        self.assertEqual(done.stderr, "")
        self.assertIn("true", self.programs())

    def test_a_short_tree_names_its_first_process_too(self):
        for mode in "preload", "record":
            for attempt in range(10):
                self.trace = self.dir / f"{mode}{attempt}"
                traced(mode, self.trace, "sh", "-c", "/bin/true; :")
                self.assertEqual(self.programs(), ["sh", "true"])

    def test_following_can_be_turned_off(self):
        script = "import os; os.system('/bin/true'); os.execv('/usr/bin/env', ['env'])"
        for mode in "preload", "record":
            said = traced(mode, self.trace, "/usr/bin/python3", "-c", script, cwd=self.dir,
                          env={"CTFTRACE_FOLLOW": "off"}).stdout
            self.assertNotIn(PRELOAD.name, said)
        self.assertEqual(self.programs(), ["python3"] * 2)
        self.assertEqual(list(self.dir.iterdir()), [self.trace])

    def test_a_static_child_is_named_and_passes_the_library_on(self):
        done = traced("record", self.trace, "env", self.build("show", "-static"))
        self.assertIn(PRELOAD.name, variables(done.stdout)["LD_PRELOAD"])
        self.assertRegex(done.stderr, "show.*static")

    def test_a_child_with_another_loader_does_not_get_the_library(self):
        loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", self.build("show"), env={"LC_ALL": "C"}).stdout)[1]
        program = self.build("show", f"-Wl,--dynamic-linker={shutil.copy(loader, self.dir)}")
        (self.dir / "script").write_text(f"#! {program} argument\n")
        (self.dir / "script").chmod(0o755)
        for name in "show", "script":
            done = traced("record", self.trace, "env", f"PATH=/missing:{self.dir}", name)
            self.assertNotIn("LD_PRELOAD", variables(done.stdout))
            self.assertRegex(done.stderr, f"{name}.*another C library")

    def test_a_child_of_another_word_size_is_named(self):
        program = self.dir / "narrow"
        program.write_bytes(b"\x7fELF" + bytes([1 if struct.calcsize("P") == 8 else 2]) + bytes(99))
        program.chmod(0o755)
        done = traced("record", self.trace, "sh", "-c", f"{program}; true")
        self.assertRegex(done.stderr, "narrow.*word size")

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_a_set_uid_child_runs_quietly_and_is_named(self):
        if has_no_new_privileges():
            self.skipTest("set-uid bits are ignored here")
        program = self.build("show")
        os.chown(program, 65534, 65534)
        program.chmod(0o4755)
        self.assertEqual(traced("preload", self.dir / "other", "env", program).stderr.count("ld.so"), 0)
        self.assertRegex(traced("record", self.trace, "env", program).stderr, "show.*set-uid")

    def test_a_search_through_path_starts_no_extra_trace(self):
        traced("preload", self.trace, "env", "PATH=/a:/b:/c:/usr/bin:/bin", "true")
        self.assertEqual(self.programs(), ["env", "true"])

    def test_descriptors_that_a_parent_set_up_are_named_in_the_child(self):
        traced("record", self.trace, "sh", "-c", "/bin/true 7>out", cwd=self.dir)
        self.assertIn({"fd": 7, "path": str(self.dir.resolve() / "out")},
                      fields_of(events(self.trace), "libc_io:inherited"))

    def test_a_recording_inside_a_recording_keeps_its_own_children(self):
        inner = self.dir / "inner"
        traced("record", self.trace, CTFTRACE, "record", "-o", inner, "--", self.build("show"))
        self.assertEqual(len(list(inner.glob("show-*"))), 1)
        self.assertNotIn("show", self.programs())
