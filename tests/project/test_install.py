"""An install under any prefix works from outside the checkout, for an ordinary user."""
import json
import os
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, CC, SANITIZE, SOURCE, Case, run, wait_for

FOLDERS = ("bindir", "libdir", "includedir", "datadir", "mandir", "pkgconfigdir")
ORDINARY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def make(prefix, *arguments):
    return run("make", "-s", "--no-print-directory", "-C", BUILD, f"prefix={prefix}", *arguments,
               env={"MAKEFLAGS": ""}, timeout=600).stdout


def install(prefix):
    """Installs from the build tree, and returns where each kind of file went."""
    show = "".join(f" '$({name})'" for name in FOLDERS)
    paths = make(prefix, "--eval", f"show: ; @printf '%s\\n' {show}", "show").splitlines()
    paths = paths[-len(FOLDERS):]  # A stale Makefile is remade first, aloud.
    if not all(Path(path).is_relative_to(prefix) for path in paths):
        raise unittest.SkipTest("configure was given a folder outside the prefix")
    make(prefix, "install")
    return dict(zip(FOLDERS, map(Path, paths)))


class Installed(Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="ctftrace-install-")
        cls.addClassCleanup(scratch.cleanup)
        os.chmod(scratch.name, 0o755)
        cls.prefix = Path(scratch.name) / "my tools é"
        cls.folders = install(cls.prefix)
        cls.command = cls.folders["bindir"] / "ctftrace"

    def setUp(self):
        super().setUp()
        self.dir.chmod(0o777)

    def as_user(self, *command, **options):
        return run(*command, cwd=self.dir, **ORDINARY, **options).stdout

    def names_in(self, trace):
        printed = self.as_user(self.command, "print", "--format", "jsonl", trace)
        return [json.loads(line)["name"] for line in printed.splitlines()]

    def build(self, source, *package):
        flags = run("pkg-config", "--cflags", "--libs", *package,
                    env={"PKG_CONFIG_PATH": self.folders["pkgconfigdir"]}, text=False).stdout
        # It quotes byte by byte.
        flags = [os.fsdecode(flag.encode("latin-1")) for flag in shlex.split(flags.decode("latin-1"))]
        program = self.dir / Path(source).stem
        link = ["-static"] if "--static" in package else []
        run(*CC, *SANITIZE, SOURCE / source, "-o", program, *link, *flags)
        return program

    def assert_reports_a_child_that_reads(self, command):
        (self.dir / "input").write_text("12345")
        self.as_user(command, "record", "-o", "trace", "--", "sh", "-c", "head input; true")
        files = json.loads(self.as_user(command, "report", "--json", "trace"))["files"]
        self.assertEqual([f["bytes_read"] for f in files if f["path"].endswith("input")], [5])

    @unittest.skipIf(SANITIZE, "the installed preload library would be a sanitized one")
    def test_it_records_and_reports(self):
        self.assert_reports_a_child_that_reads(self.command)

    @unittest.skipIf(SANITIZE, "the installed preload library would be a sanitized one")
    def test_it_still_does_after_the_prefix_has_moved(self):
        moved = self.prefix.rename(self.prefix.with_name("moved"))
        self.addCleanup(moved.rename, self.prefix)
        self.assert_reports_a_child_that_reads(moved / self.command.relative_to(self.prefix))

    @unittest.skipIf(SANITIZE, "the installed preload library would be a sanitized one")
    def test_the_installed_standby_finishes_the_trace_of_a_killed_program(self):
        env = {"LD_LIBRARY_PATH": self.folders["libdir"], "LD_PRELOAD": "libctfpreload.so", "CTFTRACE_OUTPUT": "trace"}
        self.as_user("sh", "-c", ": >last-file; kill -9 $$", env=env, status=-9)
        wait_for(lambda: "last-file" in run("babeltrace2", self.trace, status=None).stdout, "the last event")

    def test_no_binary_searches_the_build_tree(self):
        binaries = [self.command, *self.folders["libdir"].glob("*.so"), *self.folders["libdir"].glob("ctftrace/*")]
        self.assertEqual(len(binaries), 5)
        searches = [line.split()[-1] for line in run("readelf", "-d", *binaries).stdout.splitlines()
                    if "PATH)" in line]
        self.assertEqual(searches, ["[$ORIGIN]"])

    def test_pkg_config_builds_a_writer_and_a_reader_that_run_as_they_are(self):
        self.as_user(self.build("examples/hello.c", "ctftrace"), env={"CTFTRACE_OUTPUT": "trace"})
        reader = self.build("libctfread/example/sum_field.c", "ctfread")
        self.assertEqual(self.as_user(reader, "trace", "http:request", "id"), "2 events, sum 3\n")

    @unittest.skipIf(SANITIZE, "sanitizers cannot be linked statically")
    def test_a_wholly_static_program_records(self):
        program = self.build("examples/hello.c", "--static", "ctftrace")
        self.assertNotIn("INTERP", run("readelf", "-l", program).stdout)
        self.as_user(program, env={"CTFTRACE_OUTPUT": "alone"})
        self.as_user(self.command, "record", "-o", "drained", program)
        for trace in "alone", "drained":
            self.assertEqual(self.names_in(trace).count("http:request"), 2)

    @unittest.skipUnless(shutil.which("cmake"), "cmake is missing")
    def test_the_cmake_example_builds_and_records(self):
        run("cmake", "-S", SOURCE / "packaging/cmake/example", "-B", self.dir,
            f"-DCMAKE_PREFIX_PATH={self.prefix}", env={"CFLAGS": shlex.join(SANITIZE), "MAKEFLAGS": ""})
        run("cmake", "--build", self.dir, env={"MAKEFLAGS": ""})
        for program in "steps", "steps_static":
            self.as_user(self.dir / program, env={"CTFTRACE_OUTPUT": f"{program}.trace"})
            self.assertEqual(self.names_in(f"{program}.trace"), ["app:step_begin", "app:step_end"] * 3)
        self.assertNotIn("libctftrace", run("readelf", "-d", self.dir / "steps_static",
                                            self.dir / "steps_optional", self.dir / "steps_untraced").stdout)
        if not SANITIZE:
            self.assert_records_the_steps(self.dir / "steps_optional")

    @unittest.skipIf(SANITIZE, "the installed preload library would be a sanitized one")
    def test_pkg_config_builds_a_program_that_needs_no_library(self):
        program = self.build("packaging/cmake/example/steps.c", "ctftrace-optional")
        self.assertNotIn("libctftrace", run("readelf", "-d", program).stdout)
        self.as_user(program)
        self.assert_records_the_steps(program)

    def assert_records_the_steps(self, program):
        self.as_user(self.command, "record", "-o", "trace", "--", program)
        self.assertEqual([name for name in self.names_in("trace") if name.startswith("app:")],
                         ["app:step_begin", "app:step_end"] * 3)

    def test_man_finds_a_page_under_each_of_its_names(self):
        for name in "ctftrace-record", "ctftrace_stop", "TRACE_SCOPE", "ctfread_next":
            with self.subTest(name):
                found = self.as_user("man", "--where", name, env={"MANPATH": self.folders["mandir"]})
                self.assertIn(str(self.prefix), found)

    def test_uninstall_leaves_no_file(self):
        prefix = self.dir / "another prefix"
        install(prefix)
        make(prefix, "uninstall")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])
