"""The headers in other people's code: their names, their types, their warnings and their builds."""
import ctypes
import re
import shutil
from pathlib import Path

from harness import LINK, SANITIZE, SOURCE, Case, run
from stock import read, record

PROGRAMS = Path(__file__).parent / "programs"
C = [["gcc", "-xc", "-std=c11"], ["clang", "-xc", "-std=c11"]]
CXX = [["g++", "-xc++", "-std=c++20"], ["clang++", "-xc++", "-std=c++20"]]
# Each macro that ctftrace.h defines for programs, without its CTF.
SHORT_NAMES = re.findall(r"^#define CTF(TRACE(?:_\w*[A-Z])?)(?:\(| char)", (SOURCE / "include/ctftrace.h").read_text(), re.M)
GCC_WARNINGS = """-Wconversion -Wsign-conversion -Wshadow -Wundef -Wcast-qual -Wcast-align=strict -Wdouble-promotion -Wformat=2
    -Wnull-dereference -Wduplicated-cond -Wduplicated-branches -Wlogical-op -Wfloat-equal -Wredundant-decls -Wmissing-declarations
    -Wvla -Wswitch-default -Wpointer-arith -Wwrite-strings -Warith-conversion -Wunused-const-variable=2"""
CLANG_WARNINGS = """-Weverything -Wno-c++98-compat-pedantic -Wno-padded -Wno-declaration-after-statement -Wno-used-but-marked-unused
    -Wno-unknown-warning-option -Wno-pre-c11-compat -Wno-pre-c23-compat"""
WARNINGS = {"gcc": f"{GCC_WARNINGS} -Wstrict-prototypes -Wmissing-prototypes -Wbad-function-cast -Wnested-externs -Wc++-compat",
            "g++": f"{GCC_WARNINGS} -Wold-style-cast -Wuseless-cast -Wzero-as-null-pointer-constant -Weffc++ -Wextra-semi",
            "clang": CLANG_WARNINGS, "clang++": CLANG_WARNINGS}
LONG = 8 * ctypes.sizeof(ctypes.c_long)


class Manners(Case):
    maxDiff = None

    def each(self, compilers):
        """Those that are installed, and that can link the library."""
        return [compiler for compiler in compilers if shutil.which(compiler[0]) and not (SANITIZE and "clang" in compiler[0])]

    def compile(self, compiler, *arguments):
        run(*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{SOURCE}/include", *arguments, cwd=self.dir,
            env={"CCACHE_DISABLE": 1})  # It would not keep a module's compiled interface.

    def accepted(self, text, compilers=C + CXX):
        (self.dir / "source").write_text(text)
        for compiler in self.each(compilers):
            self.compile(compiler, "-fsyntax-only", "source")

    def written(self, compiler, *arguments):
        """(name, fields, missing fields) of each event of a program."""
        self.compile(compiler, *SANITIZE, *arguments, "-o", "program", *LINK)
        shutil.rmtree(self.trace, ignore_errors=True)
        record(self.dir / "program", trace=self.trace)
        return [(name, fields, context.get("missing_fields", 0)) for name, fields, context in read("babeltrace2", self.trace)]


class Names(Manners):
    def test_each_macro_has_its_short_name(self):
        self.assertLessEqual({"TRACE", "TRACE_EVENT", "TRACE_HEADER_END"}, set(SHORT_NAMES))
        self.accepted("#include <ctftrace.h>\n" + "".join(f"#ifndef {name}\n#error {name}\n#endif\n" for name in SHORT_NAMES))

    def test_a_short_name_may_be_an_enumerator_before_or_after_the_header(self):
        names = ", ".join(name for name in SHORT_NAMES if name != "TRACE_HEADER_END")
        use = f"TRACE_EVENT(a, b, (int, x));\nvoid f(void) {{ const int all[] = {{{names}}}; TRACE(a, b, all[TRACE]); }}\n"
        self.accepted(f"enum {{ {names} }};\n#include <ctftrace.h>\n{use}")
        self.accepted(f"#include <ctftrace.h>\nenum {{ {names} }};\n{use}")

    def test_a_macro_of_the_program_keeps_its_meaning_before_or_after_the_header(self):
        own = "".join(f"#undef {name}\n#define {name} 1\n" for name in SHORT_NAMES)
        use = (f"#if {' + '.join(SHORT_NAMES)} != {len(SHORT_NAMES)}\n#error replaced\n#endif\n"
               "CTFTRACE_EVENT(a, b, (int, x));\nvoid f(void) { CTFTRACE_SCOPE(a, c); CTFTRACE(a, b, TRACE); }\n")
        self.accepted(f"{own}#include <ctftrace.h>\n{use}")
        self.accepted(f"#include <ctftrace.h>\n{own}{use}")

    def test_the_other_short_names_work_beside_one_of_the_program(self):
        self.accepted("#define TRACE(text) (void)text\n#include <ctftrace.h>\nTRACE_EVENT(a, b);\n"
                      'void f(void) { TRACE("own"); TRACE_INSTANT(a, c, (bool, on, TRACE_ENABLED(a, b))); }\n')


class Values(Manners):
    def test_the_names_of_c_types_are_kinds(self):
        for compiler in self.each(C + CXX):
            signs, no_signs, inside = (fields for _, fields, _ in self.written(compiler, PROGRAMS / "c_kinds.c"))
            self.assertEqual(list(signs.values()), [-2**7, -2**15, -2**31, -2**31, -2**(LONG - 1), -2**63, -1, -2, -3, -2**63, -4, -5])
            self.assertEqual(list(no_signs.values()), [97] + [2**bits - 1 for bits in (8, 16, 32, 32, LONG, 64, LONG, LONG, 64)])
            self.assertEqual(inside.pop("longer")["value"], "1.5")
            self.assertEqual(inside, {"wide_length": 2, "wide": [1, 2**64 - 1], "sign": (["least"], -2**63),
                                      "time": {"tv_sec": -1, "tv_nsec": 2}, "real": "0.5"})

    def test_durations_containers_and_paths_are_values(self):
        for compiler in self.each(CXX):
            written = [(name, {key: value for key, value in fields.items() if not key.endswith("_length")}, missing)
                       for name, fields, missing in self.written(compiler, PROGRAMS / "cxx_values.cc")]
            self.assertEqual(written, [
                ("std:times", {"negative": -5 * 10**6, "hours": 86400 * 10**9, "fraction": 250 * 10**6,
                               "thirds": 2 * 10**18 // 3, "rounded": 1, "exact": "1.5", "maybe": 3000}, 0),
                ("std:latency", {"value": 7000}, 0),
                ("std:fixed", {"array": [1, -2], "span": [1, -2], "absent": [0, 0], "path": "/etc/hosts", "cut": "/etc"}, 0b100),
                ("std:mixed", {"first": [0x101, 0x202, 0x303], "between": 1, "second": [1, 1], "third": "ab", "last": "/etc/passwd"}, 0),
                ("std:mixed", {"first": [0x101], "between": 2, "second": [9], "third": "a", "last": "text"}, 0),
                ("std:here", {"vector": [0x101, 0x202, 0x303], "array": [1, -2], "raw": [1, 1], "pair": [0x101],
                              "temporary": [7, 8], "empty": [], "view": ""}, 0)])

    def test_the_header_includes_no_part_of_the_cxx_library(self):
        included = run("g++", "-xc++", "-std=c++20", "-M", f"-I{SOURCE}/include", SOURCE / "include/ctftrace.h").stdout
        self.assertIn("stdint.h", included)
        self.assertNotIn("/c++/", included)

    def test_a_value_may_hold_commas_and_an_event_may_take_64_values(self):
        fields, values = ", ".join(f"(bytes, f{i})" for i in range(32)), ", ".join(['"", 0'] * 32)
        self.accepted(f"#include <ctftrace.h>\nTRACE_EVENT(a, b, {fields});\nvoid f(void) {{ TRACE(a, b, {values}); }}\n")
        start = "#include <ctftrace.h>\nTRACE_EVENT(a, b, (array(int, 2), x), (int, y));\n#define BOTH p, 1\n"
        self.accepted(start + "void f(int *p) { TRACE(a, b, (int[]){1, 2}, 3); TRACE(a, b, BOTH); }\n", C)
        self.accepted(start + "template <int, int> int n;\nvoid f(int *p) { TRACE(a, b, p, n<1, 2>); TRACE_INSTANT(a, c, (int, x, n<1, 2>)); TRACE(a, b, BOTH); }\n", CXX)


class Warnings(Manners):
    def test_the_strict_program_uses_every_macro(self):
        used = re.findall(r"\bTRACE\w*", (PROGRAMS / "strict.c").read_text())
        self.assertEqual(set(SHORT_NAMES) - set(used), set())

    def check(self, cxx, *flags):
        for compiler in self.each(C + [[name, "-xc++", cxx] for name in ("g++", "clang++")]):
            with self.subTest(compiler=compiler):
                self.compile(compiler, *WARNINGS[compiler[0]].split(), *flags, "-c", PROGRAMS / "strict.c")

    def test_no_macro_warns_in_an_optimized_build(self):
        self.check("-std=c++17", "-O2")

    def test_no_macro_warns_in_a_debug_build_with_no_library(self):
        self.check("-std=c++20", "-O0", "-DCTFTRACE_OPTIONAL")

    def test_no_macro_warns_when_compiled_away(self):
        self.check("-std=c++2b", "-O1", "-DCTFTRACE_DISABLE")


class Builds(Manners):
    def test_a_unity_build_may_join_cxx_files_that_declare_one_event(self):
        for name in "one", "two":
            (self.dir / f"{name}.cc").write_text(f"""#include <ctftrace.h>
                TRACE_EVENT(a, both, (int, n), (string, from));
                namespace {name} {{ TRACE_EVENT(a, both, (string, {name})); void inner() {{ TRACE(a, both, "inner"); }} }}
                extern "C" {{ TRACE_EVENT(a, in_c); }}
                void call_{name}() {{ TRACE(a, both, 1, "{name}"); {name}::inner(); TRACE(a, in_c); }}\n""")
        (self.dir / "unity.cc").write_text('#include "one.cc"\n#include "two.cc"\nint main() { call_one(); call_two(); }\n')
        for compiler in self.each(CXX):
            self.assertEqual([event[:2] for event in self.written(compiler, "unity.cc")],
                             [event for name in ("one", "two") for event in
                              [("a:both", {"n": 1, "from": name}), ("a:both", {name: "inner"}), ("a:in_c", {})]])

    def assert_module_writes(self, compiler, more):
        written = self.written(compiler, PROGRAMS / "module_user.cpp", "-xnone", "shop.o")
        self.assertEqual([name for name, _, _ in written],
                         ["user:here", "shop:plain_begin", "shop:sold", "shop:sized", "shop:plain_end", *more])
        self.assertEqual(written[2][1], {"item": {"name": "hat", "size": (["large"], 1)}, "where": "plain"})

    def test_a_module_compiled_by_gcc_writes_its_events(self):
        # gcc 12 cannot read back an exported inline function that has an event.
        compiler = [*CXX[0], "-fmodules-ts", "-DONLY_PLAIN"]
        self.compile(compiler, "-c", PROGRAMS / "module.cppm", "-o", "shop.o")
        self.assert_module_writes(compiler, [])

    def test_a_module_compiled_by_clang_writes_its_events_from_inline_functions_and_templates_too(self):
        if not self.each(CXX[1:]):
            self.skipTest("a sanitized library needs its own compiler's runtime" if SANITIZE else "clang++ is not installed")
        self.compile(CXX[1], "-xc++-module", "--precompile", PROGRAMS / "module.cppm", "-o", "shop.pcm")
        run("clang++", "-std=c++20", "-c", "shop.pcm", cwd=self.dir)
        self.assert_module_writes([*CXX[1], "-fprebuilt-module-path=."], [
            "shop:inlined_begin", "shop:log", "shop:inlined_end", "shop:count_begin", "shop:total", "shop:count_end"])
