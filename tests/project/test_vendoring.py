"""Another project takes the headers into its build, and ships a library whose events need nothing."""
import shutil
import unittest

from harness import SOURCE, Case, ctftrace, events, run

CMAKE = f"""
cmake_minimum_required(VERSION 3.14)
project(user C)
include(FetchContent)
FetchContent_Declare(ctftrace SOURCE_DIR "{SOURCE}")
FetchContent_MakeAvailable(ctftrace)
add_library(work SHARED work.c)
target_link_libraries(work PRIVATE ctftrace::optional)
add_executable(host host.c)
target_link_libraries(host PRIVATE work)
"""
MESON = """
project('user', 'c')
ctftrace = dependency('ctftrace-optional', version: '>= 1.0', fallback: 'ctftrace')
executable('host', 'host.c', link_with: shared_library('work', 'work.c', dependencies: ctftrace))
"""


class Vendoring(Case):
    def setUp(self):
        super().setUp()
        (self.dir / "work.c").write_text("#include <ctftrace.h>\nvoid work(int n) { TRACE_INSTANT(lib, work, (int, n, n)); }\n")
        (self.dir / "host.c").write_text("void work(int n);\nint main(void) { work(7); return 0; }\n")

    def build(self, *command):
        run(*command, cwd=self.dir, env={"MAKEFLAGS": ""})

    def assert_runs_alone_and_records(self):
        host = self.dir / "build/host"
        self.assertNotIn("libctftrace", run("readelf", "-d", host, self.dir / "build/libwork.so").stdout)
        run(host)
        ctftrace("record", "-o", self.trace, "--", host)
        self.assertEqual([event["fields"] for event in events(self.trace) if event["name"] == "lib:work"], [{"n": 7}])

    @unittest.skipUnless(shutil.which("cmake"), "cmake is missing")
    def test_through_cmake_fetchcontent(self):
        (self.dir / "CMakeLists.txt").write_text(CMAKE)
        self.build("cmake", "-B", "build")
        self.build("cmake", "--build", "build")
        self.assert_runs_alone_and_records()

    @unittest.skipUnless(shutil.which("meson"), "meson is missing")
    def test_as_a_meson_subproject(self):
        (self.dir / "meson.build").write_text(MESON)
        (self.dir / "subprojects").mkdir()
        (self.dir / "subprojects/ctftrace").symlink_to(SOURCE)
        self.build("meson", "setup", "--wrap-mode=forcefallback", "build")
        self.build("meson", "compile", "-C", "build")
        self.assert_runs_alone_and_records()
