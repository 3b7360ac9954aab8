"""The heap under other allocators, and whose the blocks of the C and C++ libraries are."""
import re
import signal
import subprocess

from cases import PROGRAMS, build, by, notes, pick, record, report
from harness import LINK, PRELOAD, Case, compile_program, ctftrace, events, run


class Allocators(Case):
    def layered(self, *flags):
        return compile_program(PROGRAMS / "layered_allocator.cc", self.dir / "liblayered.so", "-shared",
                               "-fPIC", "-fno-builtin", "-fno-sanitize=all", *flags, link=[])

    def assert_true_heap(self, *link):
        result = report(record(self.dir, build("allocations.cc", self.dir, link=list(link))))
        sites = [site for site in result["memory"]["sites"] if site["function"].startswith("allocate")]
        self.assertEqual(sorted(pick(site, "allocations bytes") for site in sites),
                         [(100, 100 * size) for size in (1, 20, 300, 1000, 2000, 3000)])
        self.assertEqual(pick(result["memory"], "failures leaked_bytes"), (3, 0), result["leaks"])
        self.assertTrue(result["exact"], notes(result))

    def test_each_call_counts_once_and_a_new_that_throws_is_a_failure(self):
        self.assert_true_heap()

    def test_the_same_under_an_allocator_that_calls_itself(self):
        for level in "-O0", "-O2":
            with self.subTest(level):
                self.assert_true_heap(self.layered(level))

    def test_the_same_under_jemalloc(self):
        self.assert_true_heap("-Wl,--no-as-needed", "-l:libjemalloc.so.2")

    def test_blocks_in_use_at_a_kill_are_listed_but_make_no_sum_of_leaks(self):
        source = self.dir / "held.c"
        source.write_text("""#include <signal.h>
            #include <stdlib.h>
            void *volatile held;
            int main(int argc, char **argv) { held = malloc(5000); return raise(atoi(argv[argc - 1])); }""")
        program = compile_program(source, self.dir / "held", "-fno-sanitize=all", link=[])
        for number, leaked in (0, 5000), (signal.SIGKILL, None), (signal.SIGTERM, None), (signal.SIGABRT, None):
            with self.subTest(number):
                (self.dir / str(number)).mkdir()
                result = report(record(self.dir / str(number), program, int(number), status=None))
                self.assertEqual(pick(result["memory"], "leaked_bytes short_lived"), (leaked, 0))
                self.assertEqual([row["leaked_bytes"] for row in result["leaks"]], [5000])
                self.assertEqual("died with blocks in use" in notes(result), leaked is None)

    def assert_unknown(self, trace):
        result = report(trace)
        self.assertEqual(pick(result["memory"], "allocations bytes peak_bytes leaked_bytes"), (None,) * 4)
        self.assertEqual({pick(row, "allocations peak_bytes") for row in result["processes"]}, {(None, None)})
        self.assertIn("The heap of heap is not known", notes(result))
        self.assertRegex(ctftrace("report", "-s", "memory", trace).stdout, "Memory: (not|only a part is) known")

    def test_an_allocator_that_is_preloaded_first_leaves_the_heap_unknown(self):
        run(build("heap.c", self.dir), env={"LD_PRELOAD": f"{self.layered()}:{PRELOAD}",
                                            "CTFTRACE_OUTPUT": self.dir / "t"})
        self.assert_unknown(self.dir / "t")

    def own_malloc(self, body):
        source = self.dir / "own.c"
        source.write_text("#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stddef.h>\n"
                          f"void *__libc_malloc(size_t);\nvoid *malloc(size_t size) {{ {body} }}\n")
        return record(self.dir, build("heap.c", self.dir, link=[source, "-ldl"]))

    def test_so_does_one_in_the_executable(self):
        trace = self.own_malloc("return __libc_malloc(size);")
        self.assert_unknown(trace)
        self.assertEqual([list(each["fields"]) for each in events(trace, "-e", "libc_mem:other_allocator")],
                         [["function"]])

    def test_a_malloc_that_passes_its_calls_on_hides_nothing(self):
        trace = self.own_malloc('return ((void *(*)(size_t))dlsym(RTLD_NEXT, "malloc"))(size);')
        self.assertEqual(report(trace)["memory"]["allocations"], 1114)


class LibraryBlocks(Case):
    def each_libc(self, flags=("--stacks",)):
        """The system's, and a copy whose debug symbols cannot be found."""
        program = build("libc_blocks.c", self.dir, "-O0", "-w")
        libc = re.search(r"libc\.so\.6 => (\S+)", run("ldd", program).stdout)[1]
        data = bytearray(open(libc, "rb").read())
        data[data.index(bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", libc).stdout)[1]))] ^= 1
        (self.dir / "bare").mkdir()
        (self.dir / "bare/libc.so.6").write_bytes(data.replace(b".gnu_debuglink", b".gnu_debuglin_"))
        for folder in "", self.dir / "bare":
            yield lambda *arguments: report(record(self.dir, "env", f"LD_LIBRARY_PATH={folder}", program,
                                                   *arguments, flags=flags, stdin=subprocess.DEVNULL))

    def test_what_libc_keeps_is_no_leak_with_or_without_its_symbols(self):
        for recorded in self.each_libc():
            result = recorded()
            self.assertEqual(result["leaks"], [])
            self.assertEqual(pick(result["memory"], "leaked leaked_bytes"), (0, 0))
            self.assertIn("keep", notes(result))

    def test_the_same_without_stacks(self):
        for recorded in self.each_libc(()):
            result = recorded()
            self.assertEqual(pick(result["memory"], "leaked leaked_bytes"), (0, 0))
            self.assertEqual([site["function"] for site in result["memory"]["sites"]], ["(no stack)"])

    def test_the_leaks_add_up_to_the_same_with_and_without_stacks(self):
        program = build("libc_blocks.c", self.dir, "-O0", "-w")
        sums = [report(record(self.dir, program, "drop", flags=flags, stdin=subprocess.DEVNULL))["memory"]["leaked_bytes"]
                for flags in ((), ("--stacks",))]
        # The plugin of the open iconv handle allocates 8 bytes, and only a stack shows that libc called it.
        self.assertIn(sums[0] - sums[1], (0, 8))

    def test_the_pool_for_exceptions_is_no_leak_however_the_program_is_linked(self):
        for link in [], ["-static-libstdc++"], ["-Wl,--no-as-needed", *LINK]:
            with self.subTest(link):
                program = build("allocations.cc", self.dir, link=link)
                for flags in (), ("--stacks",):
                    self.assertEqual(report(record(self.dir, program, flags=flags))["leaks"], [], flags)

    def test_what_libc_hands_out_is_a_leak_with_or_without_its_symbols(self):
        wanted = {"drop_" + name for name in re.findall(r"  X\((\w+),", (PROGRAMS / "libc_blocks.c").read_text())}
        for recorded in self.each_libc():
            leaks = by("function", recorded("drop")["leaks"])
            self.assertEqual(set(leaks), wanted)
            self.assertEqual(pick(leaks["drop_strdup"], "leaked leaked_bytes"), (1, 5))
            self.assertLessEqual(leaks["drop_getaddrinfo"]["leaked"], 9)
            self.assertEqual(leaks["drop_fopen"]["leaked"], 1)
            self.assertEqual([leaks[f"drop_closed_{name}"]["leaked_bytes"] for name in ("memstream", "wmemstream")],
                             [40001, 160004])
            for name in "grown_memstream", "grown_wmemstream", "sought_memstream":
                self.assertEqual(leaks["drop_" + name]["leaked"], 2, name)

    def test_a_cxx_locale_is_the_librarys_and_only_a_dropped_handle_is_a_leak(self):
        source = self.dir / "locales.cc"
        source.write_text("""#include <iostream>
            #include <locale>
            int main() {
              try {
                std::locale("no such one");
                return 1;
              } catch (const std::runtime_error &) {}
              std::locale::global(std::locale("C.UTF-8"));
              std::cout.imbue(std::locale());
              std::cout << 1.5 << 2;
              for (int i = 0; i < 100; i++)
                std::string(40, 'x').append(1000, 'y');
              std::string *volatile text = new std::string(40, 'x');
              std::locale *volatile dropped = new std::locale("C.UTF-8");
              return !dropped || !text;
            }""")
        program = build(source, self.dir)
        for flags, site in ((), "(no stack)"), (("--stacks",), "main"):
            result = report(record(self.dir, program, flags=flags))
            self.assertEqual(({leak["function"] for leak in result["leaks"]}, result["memory"]["leaked"]), ({site}, 3))
