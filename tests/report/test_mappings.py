"""Anonymous mappings by call site, from events and from the tracer's own table."""
import os
import sys

from cases import MadeTrace, build, by, new_folder, pick, record, report
from harness import Case, ctftrace, events, run

UNIT = 65536
MAPPED = {"freed": 5, "holed": 10, "covered": 10, "covering": 3, "grown": 40, "shrunk": 8, "in_child": 4}
LEFT = {"holed": 7, "covered": 6, "covering": 3, "grown": 40, "shrunk": 3, "in_child": 4}
FLIGHT = ("--flight", "--buffer", "16K")


def units(result, key):
    return {row["function"]: row[key] / UNIT for row in result["mappings"] if row[key]}


class Mappings(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = build("mappings.c", new_folder(), "-pthread")

    def report(self, scene, *flags):
        return report(record(self.dir, self.program, scene, flags=flags, status=None))

    def test_each_mode_follows_munmap_map_fixed_mremap_and_fork(self):
        for flags in (), ("--stacks",), ("--heap", "sampled"), ("--flight",):
            with self.subTest(flags):
                result = self.report("exit", *flags)
                self.assertEqual((units(result, "bytes"), units(result, "leaked_bytes")), (MAPPED, LEFT))
                self.assertEqual(sum(units(result, "peak_bytes").values()), sum(LEFT.values()) + 1)

    def test_calls_through_syscall_are_followed(self):
        program = build("mappings.c", self.dir, "-pthread", "-DRAW")
        for flags in (), FLIGHT:
            self.assertEqual(units(report(record(self.dir, program, "exit", flags=flags)), "leaked_bytes"), LEFT)

    def test_a_library_that_builds_the_functions_on_syscall_gives_each_event_once(self):
        source, library = self.dir / "own.c", self.dir / "libown.so"
        source.write_text("""long syscall(long, ...);
            #include <sys/syscall.h>
            long munmap(long at, long size) { return syscall(SYS_munmap, at, size); }
            long mremap(long at, long old, long size, int flags, long to) {
              return syscall(SYS_mremap, at, old, size, flags, to);
            }""")
        run(os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", "-o", library, source)
        program = build("mappings.c", self.dir, "-pthread", link=["-Wl,--no-as-needed", library])
        plain, layered = (record(self.dir, each, "exit") for each in (self.program, program))
        self.assertEqual(units(report(layered), "leaked_bytes"), LEFT)
        self.assertEqual(*(len(events(trace, "-e", "libc_mem:m*map")) for trace in (plain, layered)))

    def test_sizes_are_rounded_to_the_pages_of_the_machine_that_recorded(self):
        trace = record(self.dir, self.program, "exit")
        [metadata] = trace.glob("*/metadata")
        self.assertIn(b"page_size = %d;" % os.sysconf("SC_PAGESIZE"), metadata.read_bytes())
        made = MadeTrace(self.dir / "made", page_size=UNIT)
        made.add(10, "libc_mem:mmap", size=2 * UNIT + 1, flags=0x22, ptr=UNIT)
        made.add(20, "libc_mem:munmap", ptr=UNIT, size=1)
        made.add(30, "libc_mem:munmap", ptr=2 * UNIT + 4096, size=4096)  # The kernel refuses it.
        self.assertEqual(pick(report(made.write())["mappings"][0], "bytes leaked_bytes"), (3 * UNIT, 2 * UNIT))

    def test_they_outlast_the_ring_and_a_kill(self):
        for scene in "exit", "kill":
            with self.subTest(scene):
                result = self.report(scene, *FLIGHT)
                self.assertTrue(result["trace"]["wrapped_streams"])
                self.assertEqual(units(result, "leaked_bytes"), LEFT)
                self.assertEqual({row["peak_bytes"] for row in result["mappings"]}, {None})

    def test_an_exec_takes_them_along(self):
        for flags in (), FLIGHT:
            self.assertEqual(units(self.report("exec", *flags), "leaked_bytes"), {"in_child": 4})

    def test_without_the_events_of_munmap_what_is_left_is_unknown(self):
        result = self.report("exit", "-e", "*,-libc_mem:munmap")
        self.assertEqual(by("function", result["mappings"])["holed"]["bytes"], 10 * UNIT)
        self.assertEqual({pick(row, "leaked_bytes peak_bytes") for row in result["mappings"]}, {(None, None)})

    def test_changes_at_random_leave_what_the_program_says(self):
        for seed in range(3):
            for flags in (), FLIGHT:
                trace = self.dir / f"t{seed}{len(flags)}"
                truth = ctftrace("record", "-o", trace, *flags, "--", self.program, "random", seed).stdout.split()
                self.assertEqual(units(report(trace), "leaked_bytes"),
                                 {"covered": int(truth[0]), "covering": int(truth[1])}, (seed, flags))

    def test_threads_that_take_each_others_addresses_leave_nothing(self):
        for flags in (), FLIGHT:
            result = self.report("threads", *flags)
            self.assertEqual({row["leaked_bytes"] for row in result["mappings"]}, {0}, flags)

    def test_an_mremap_may_return_after_another_thread_has_its_old_addresses(self):
        made = MadeTrace(self.dir / "made")
        made.add(10, "libc_mem:mmap", size=UNIT, flags=0x22, ptr=UNIT)
        made.add(20, "libc_mem:mmap", tid=101, size=UNIT, flags=0x22, ptr=UNIT)
        made.add(30, "libc_mem:mremap", in_ptr=UNIT, in_size=UNIT, size=4 * UNIT, flags=1, ptr=8 * UNIT)
        self.assertEqual(pick(report(made.write())["mappings"][0], "bytes leaked_bytes"), (5 * UNIT, 5 * UNIT))

    def test_what_the_allocator_maps_is_only_in_the_heap(self):
        program = build("mappings.c", self.dir, "-pthread", link=["-Wl,--no-as-needed", "-l:libjemalloc.so.2"])
        for flags in (), FLIGHT:
            trace = record(self.dir, program, "exit", flags=flags)
            self.assertTrue(any("for_heap" in each["fields"] for each in events(trace, "-e", "libc_mem:mmap")))
            self.assertEqual(units(report(trace), "leaked_bytes"), LEFT)

    def test_pythons_arenas_have_their_site(self):
        result = report(record(self.dir, sys.executable, "-c", "kept = [(i,) for i in range(500_000)]",
                               flags=("--profile",)))
        arenas = result["mappings"][0]
        self.assertGreater(arenas["peak_bytes"], 500_000 * 64)
        self.assertIn("_PyEval_EvalFrameDefault", [frame["function"] for frame in arenas["stack"]])
