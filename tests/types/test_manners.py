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
LONG = 8 * ctypes.sizeof(ctypes.c_long)


class Manners(Case):
    maxDiff = None

    def each(self, compilers):
        """Those that are installed, and that can link the library."""
        return [compiler for compiler in compilers if shutil.which(compiler[0]) and not (SANITIZE and "clang" in compiler[0])]

    def compile(self, compiler, *arguments):
        run(*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{SOURCE}/include", *arguments, cwd=self.dir)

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
                ("std:here", {"vector": [0x101, 0x202, 0x303], "array": [1, -2], "raw": [1, 1], "pair": [0x101],
                              "temporary": [7, 8], "empty": [], "view": ""}, 0)])

    def test_the_header_includes_no_part_of_the_cxx_library(self):
        included = run("g++", "-xc++", "-std=c++20", "-M", f"-I{SOURCE}/include", SOURCE / "include/ctftrace.h").stdout
        self.assertIn("stdint.h", included)
        self.assertNotIn("/c++/", included)
