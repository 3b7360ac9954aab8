"""The headers under each compiler, language and linker."""
import shutil
from pathlib import Path

from harness import LINK, SANITIZE, SOURCE, Case, compile_program, ctftrace, run
from stock import payloads, record

PROGRAMS = Path(__file__).parent / "programs"
EVERY_MACRO = PROGRAMS / "every_macro.c"
# With CTFTRACE_SHOW_MACROS, gcc does not take ours for system headers and so hide their warnings.
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wundef", "-Werror", "-DCTFTRACE_SHOW_MACROS"]
LANGUAGES = [["gcc", "-std=c11"], ["clang", "-std=c11"], ["g++", "-xc++", "-std=c++17"],
             ["clang++", "-xc++", "-std=c++17"]]
NAMES = ("app:main_begin db:step_begin app:idle app:shared linux:errno app:basic app:texts net:segment "
         "app:nested app:mark cache:miss ui:frame_begin ui:frame_end queue:depth queue:load queue:bytes "
         "ctftrace:printf ctftrace:printf db:step_end app:main_end").split()


def counted(value):
    return [("cxx:count_begin", {}), ("cxx:boxed", {"value": value}), ("cxx:count_end", {})]


def inlined(origin):
    return [("cxx:declared", {"from": origin}), ("cxx:in_inline", {"from": f"{origin}!"})]


class Builds(Case):
    maxDiff = None

    def build(self, compiler, *arguments):
        if not shutil.which(compiler[0]):
            self.skipTest(f"{compiler[0]} is not installed")
        if SANITIZE and "clang" in compiler[0] and LINK[-1] in arguments:
            self.skipTest("a sanitized library needs its own compiler's runtime")
        run(*compiler, *STRICT, *SANITIZE * (LINK[-1] in arguments), f"-I{SOURCE}/include", *arguments,
            "-o", self.dir / "program")
        return self.dir / "program"

    def written(self, *command):
        """The events of one run, without the durations."""
        shutil.rmtree(self.trace, ignore_errors=True)
        record(*command, trace=self.trace)
        return [(name, {k: v for k, v in fields.items() if k != "duration"})
                for name, fields in payloads(self.trace)]

    def test_every_compiler_and_language_gives_the_same_events_without_a_warning(self):
        first = self.written(self.build(LANGUAGES[0], "-O0", EVERY_MACRO, *LINK))
        self.assertEqual([name for name, _ in first], NAMES)
        self.assertEqual(first[4][1], {"errno": 11, "bool": (["true"], 1), "linux": 2, "struct": 3})
        self.assertEqual([fields["value"] for _, fields in first[13:16]], [-3, "0.5", 2**64 - 1])
        for compiler in LANGUAGES:
            self.assertEqual(self.written(self.build(compiler, "-O2", EVERY_MACRO, *LINK)), first, compiler)

    def test_disabled_macros_need_no_library_and_leave_nothing(self):
        for compiler in LANGUAGES:
            program = self.build(compiler, "-O0", "-DCTFTRACE_DISABLE", EVERY_MACRO)
            run(program)
            self.assertNotIn(b"ctft_", program.read_bytes())

    def check_cxx(self, compiler, *flags):
        program = self.build(compiler, *flags, PROGRAMS / "cxx_main.cc", PROGRAMS / "cxx_other.cc", *LINK)
        run("strip", program)
        written = self.written(program)
        self.assertEqual(written, [
            *inlined("main"), *counted("0.5"), *counted(1), *inlined("other"), *counted(2),
            ("cxx:texts", {"whole": "temporary", "view": "viewed", "cut": "vi"}),
            ("cxx:texts", {"whole": "a\\x1ab", "view": 40 * "x", "cut": "vie"}),
            ("cxx:numbers", {"labelled": (["green"], 7), "plain": 7, "atomic": 5, "present": -1, "absent": 0}),
            ("cxx:in_lambda", {"who": {"name": "ann", "eyes": (["green"], 7)}}),
            ("cxx:throwing_begin", {}), ("cxx:throwing_end", {}), ("ctftrace:printf", {"message": "left"})])
        listed = {line.split()[0] for line in ctftrace("list", program).stdout.splitlines()}
        self.assertLessEqual({name for name, _ in written}, listed)

    def test_cxx_events_survive_lto_and_strip(self):
        self.check_cxx(LANGUAGES[2], "-O2", "-flto")

    def test_cxx_events_survive_lld_and_collected_sections(self):
        if not shutil.which("ld.lld"):
            self.skipTest("lld is not installed")
        self.check_cxx(LANGUAGES[3], "-O1", "-fuse-ld=lld", "-ffunction-sections", "-fdata-sections",
                       "-Wl,--gc-sections")

    def test_c_events_survive_lto_and_collected_sections(self):
        program = self.build(LANGUAGES[0], "-Os", "-flto", "-ffunction-sections", "-fdata-sections",
                             "-Wl,--gc-sections", EVERY_MACRO, *LINK)
        self.assertEqual([name for name, _ in self.written(program)], NAMES)

    def test_a_cxx_plugin_can_be_unloaded_and_its_events_stay(self):
        plugin = compile_program(PROGRAMS / "cxx_other.cc", self.dir / "plugin.so", "-shared", "-fPIC", "-g0")
        host = compile_program(PROGRAMS / "plugin_host.c", self.dir / "host", *SANITIZE, link=[])
        self.assertEqual(self.written(host, plugin), 2 * (inlined("other") + counted(2)))
