"""What the libraries export, and what they bring into a traced program."""
import re
import unittest
from pathlib import Path

import surface
from harness import (BUILD, CC, CXX, LIBRARY_DIR, PRELOAD, SANITIZE, SOURCE, Case, compile_program,
                     ctftrace, run)

TRACER = LIBRARY_DIR / "libctftrace.so"

# Programs that were linked against a release need these for as long as the soname stands.
RELEASED = {f"ctftrace_{name}@@CTFTRACE_2" for name in """
    declare enable event_enabled flush library_2 snapshot start start_with stats_sized stop undeclare
    write""".split()}

# Not wrappers: what compilers and sanitizers call, and the mark by which the runtime knows it.
FUNCTION_HOOKS = {"__cyg_profile_func_enter", "__cyg_profile_func_exit"}
PRELOAD_OWN = FUNCTION_HOOKS | {"__asan_default_options", "__gmon_start__", "ctftrace_preloaded_2"}

# Wrapped even where the libc of the build is too old to have them.
NEWER_LIBC = {"openat2", "pidfd_spawn", "pidfd_spawnp"}

SHOW_MAPS = r"""
#include <ctftrace.h>
#include <stdio.h>
int main(void) {
  TRACE_INSTANT(app, begin, (u32, n, 1));
  FILE *maps = fopen("/proc/self/maps", "r");
  for (int c; (c = getc(maps)) != EOF;)
    putchar(c);
  return fclose(maps);
}
"""


def exports(library, table="--dynamic"):
    rows = run("nm", table, "--defined-only", "--portability", library).stdout.splitlines()
    return {row[0] for row in map(str.split, rows) if len(row) > 2 and row[1] != "A"
            and not row[0].startswith("__odr_asan")}


def unversioned(symbols):
    return {symbol.split("@")[0] for symbol in symbols}


class Exports(unittest.TestCase):
    def test_libctftrace_exports_the_released_names_and_private_hooks(self):
        public = {symbol for symbol in exports(TRACER)
                  if not re.fullmatch(r"ctftrace_hook_\w+@@CTFTRACE_PRIVATE_2", symbol)}
        self.assertEqual(public, RELEASED | {f"{name}@@CTFTRACE_2" for name in FUNCTION_HOOKS})

    def test_the_headers_declare_the_released_names(self):
        headers = (SOURCE / "include").rglob("*.h")
        declared = set().union(*map(surface.tracer_symbols, headers))
        self.assertEqual(declared, unversioned(RELEASED))

    def test_the_static_library_has_no_other_global_names(self):
        self.assertEqual(exports(BUILD / "packaging/libctftrace.a", "--extern-only"),
                         unversioned(exports(TRACER)))

    def test_libctfread_exports_what_its_header_declares(self):
        exported = exports(BUILD / "libctfread/.libs/libctfread.so")
        self.assertEqual(unversioned(exported), surface.reader_functions())
        self.assertEqual([symbol for symbol in exported if "@@CTFREAD_" not in symbol], [])

    def test_the_preload_library_exports_only_what_it_wraps(self):
        wrappable = set(NEWER_LIBC)
        for compiler, name in (CC, "libc.so.6"), (CXX, "libstdc++.so.6"):
            path = run(*compiler, f"-print-file-name={name}").stdout.strip()
            wrappable |= unversioned(exports(path))
        exported = unversioned(exports(PRELOAD))
        self.assertEqual(exported - wrappable - PRELOAD_OWN, set())
        self.assertLessEqual({"malloc", "open", "open64", "execve"}, exported)


@unittest.skipIf(SANITIZE, "sanitizers load libraries of their own")
class Loaded(Case):
    def setUp(self):
        super().setUp()
        (self.dir / "maps.c").write_text(SHOW_MAPS)
        self.program = compile_program(self.dir / "maps.c", self.dir / "maps")

    def assert_loads(self, done, expected):
        paths = re.findall(r"/\S+\.so\b", done.stdout)
        names = {Path(path).stem for path in paths if not Path(path).name.startswith("ld")}
        self.assertEqual({name.split("-")[0] for name in names}, {"libc"} | expected)

    def test_a_linked_program_loads_libctftrace_alone(self):
        self.assert_loads(run(self.program, env={"CTFTRACE_OUTPUT": self.trace}), {"libctftrace"})

    def test_codecs_stay_in_the_command(self):
        self.assert_loads(ctftrace("record", "-o", self.trace, "--checksum", "crc32", self.program),
                          {"libctftrace", "libctfpreload"})

    def test_libunwind_is_loaded_only_for_stacks(self):
        done = ctftrace("record", "-o", self.trace, "--stacks", self.program)
        # Some builds of libunwind bring liblzma.
        lzma = {"liblzma"} if "liblzma" in done.stdout else set()
        self.assert_loads(done, {"libctftrace", "libctfpreload", "libunwind"} | lzma)
