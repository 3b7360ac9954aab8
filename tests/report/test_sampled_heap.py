"""--heap sampled: the estimator with fixed seeds, and recorded programs. Those get 8,000 samples for
a site, or 4,000 for its leaks, so that 10% is more than six standard errors."""
import statistics
import subprocess

from cases import PROGRAMS, build, by, new_folder, notes, pick, record, report
from harness import CTFTRACE, SOURCE, Case, compile_program, ctftrace, events, run

COUNT, SIZE = 40000, 256
SAMPLED = ("--heap", "sampled:1K")
FLIGHT = (*SAMPLED, "--flight", "--buffer", "16K")


class Estimates(Case):
    def assert_near(self, estimate, truth, what=None):
        self.assertAlmostEqual(estimate, truth, delta=truth / 10, msg=what)


class Estimator(Estimates):
    @classmethod
    def setUpClass(cls):
        cls.program = build("estimator.c", new_folder(), f"-I{SOURCE}", "-O2", link=["-lm"])

    def estimates(self, seed, distance, rounds, sites):
        lines = run(self.program, seed, distance, rounds, *(n for site in sites for n in site)).stdout.splitlines()
        return [tuple(map(float, line.split())) for line in lines]

    def test_small_large_and_mixed_sizes_are_within_a_tenth(self):
        for name, distance, rounds, sites in (
                ("small", 512 << 10, 500, [(8, 100_000), (48, 20_000)]),
                ("empty", 1024, 1000, [(0, 1000), (1, 1000)]),
                ("large", 512 << 10, 1000, [(300_000, 1), (512 << 10, 1), (1 << 20, 1), (1 << 30, 1)]),
                ("mixed", 512 << 10, 1000, [(16, 30_000), (4 << 20, 1), (4096, 150), (100_000, 5)]),
                ("in step with the distance", 4096, 50_000, [(4032, 1), (62, 1)])):
            for (size, count), (samples, blocks, size_sum) in zip(sites, self.estimates(1, distance, rounds, sites)):
                with self.subTest(name, size=size):
                    self.assertGreaterEqual(samples, 400)
                    self.assert_near(blocks, count * rounds)
                    self.assert_near(size_sum, size * count * rounds)

    def test_at_400_samples_there_is_no_bias_and_19_runs_of_20_are_within_a_tenth(self):
        ratios = [self.estimates(seed, 4096, 400, [(63, 64)])[0][1] / (400 * 64) for seed in range(200)]
        self.assertAlmostEqual(statistics.mean(ratios), 1, delta=0.01)
        self.assertLessEqual(sum(abs(ratio - 1) > 0.1 for ratio in ratios), 16)


class Recorded(Estimates):
    @classmethod
    def setUpClass(cls):
        cls.program = build("sampled.cc", new_folder(), "-fno-builtin", "-pthread")

    def record(self, scene, flags=SAMPLED, **options):
        return record(self.dir, self.program, scene, flags=flags, **options)

    def assert_every_way(self, *before):
        result = report(record(self.dir, *before, self.program, "ways", flags=SAMPLED))
        sites = [site for site in result["memory"]["sites"] if site["function"].startswith("by_")]
        self.assertEqual(len(sites), 10)
        for site in sites:
            for key, truth in (("allocations", COUNT), ("bytes", COUNT * SIZE), ("leaked", COUNT / 2),
                               ("leaked_bytes", COUNT * SIZE / 2), ("peak_bytes", COUNT * SIZE / 2)):
                self.assert_near(site[key], truth, (site["function"], key))
            self.assertIsNone(site["short_lived"])
        self.assert_near(result["memory"]["allocations"], 10 * COUNT)
        self.assertEqual(pick(result["memory"], "estimated short_lived failures"), (True, None, 0))
        self.assertFalse(result["exact"])

    def test_each_function_of_the_allocator_is_estimated(self):
        self.assert_every_way()

    def test_the_same_under_allocators_that_call_themselves(self):
        layered = compile_program(PROGRAMS / "layered_allocator.cc", self.dir / "liblayered.so", "-shared",
                                  "-fPIC", "-fno-builtin", "-fno-sanitize=all", link=[])
        for allocator in layered, "libjemalloc.so.2":
            with self.subTest(allocator):
                self.assert_every_way("sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{allocator} exec "$@"', "sh")

    def test_a_whole_heap_is_not_called_estimated(self):
        for flags, estimated in ((), False), (("--profile",), True), (("--profile", "--heap", "all"), False):
            self.assertEqual(report(self.record("resize", flags))["memory"]["estimated"], estimated, flags)

    def test_realloc_moves_a_sample_to_its_own_site_unless_it_fails(self):
        result = report(self.record("resize"))
        self.assertEqual({row["function"]: row["leaked_bytes"] for row in result["leaks"]},
                         {"first_size": 1 << 20, "second_size": 3 << 20})
        self.assertEqual(result["memory"]["failures"], 1)

    def test_threads_that_free_each_others_blocks_leak_nothing(self):
        for flags in SAMPLED, FLIGHT:
            result = report(self.record("threads", flags))
            self.assertEqual((result["leaks"], result["memory"]["leaked_bytes"]), ([], 0), flags)

    def test_children_draw_their_own_samples_and_free_none_of_their_parents(self):
        leaks = by("function", report(self.record("forks"))["leaks"])
        self.assertEqual(leaks["first_size"]["leaked_bytes"], 1 << 20)
        self.assertIn(leaks["keep_new"]["samples"], range(35, 125))  # 79, with a standard error of 7.

    def assert_holds(self, result, **sizes):
        leaks = {row["function"]: row["leaked_bytes"] for row in result["leaks"]}
        self.assertEqual(set(leaks), set(sizes))
        for name, size in sizes.items():
            self.assert_near(leaks[name], COUNT * size, name)

    def test_live_samples_outlast_the_ring_rules_and_a_kill(self):
        for scene, flags in ("exit", FLIGHT), ("kill", FLIGHT), ("exit", (*SAMPLED, "-e", "libc_io:*")):
            with self.subTest(scene, flags=flags):
                trace = self.record(scene, flags, status=None)
                self.assertLess(len(events(trace, "-e", "libc_mem:sample")), 1000)
                result = report(trace)
                self.assert_holds(result, keep_old=SIZE)
                self.assertIsNone(result["memory"]["peak_bytes"])
                self.assertEqual(result["memory"]["leaked_bytes"] is None, scene == "kill")
                folded = ctftrace("export", "--to", "folded", "--weight", "leaked", trace).stdout
                self.assertEqual(folded, f"sampled;main;keep_old {result['leaks'][0]['leaked_bytes']}\n")

    def test_a_merged_trace_keeps_them_and_babeltrace_reads_them(self):
        trace = self.record("exit", FLIGHT)
        ctftrace("convert", "--merge", trace, self.dir / "merged")
        self.assertEqual(report(self.dir / "merged")["leaks"], report(trace)["leaks"])
        self.assertEqual(run("babeltrace2", trace).stdout.count("ctftrace:holding:"),
                         len(events(trace, "-e", "ctftrace:holding")))

    def test_an_exec_takes_them_along(self):
        for flags in SAMPLED, FLIGHT:
            self.assertEqual(report(self.record("exec", flags))["leaks"], [])

    def test_two_snapshots_show_what_grew(self):
        with subprocess.Popen([CTFTRACE, "record", "-o", self.dir / "t", *FLIGHT, "--snapshot-on", "USR2", "--",
                               self.program, "service"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as recorder:
            for _ in range(2):
                recorder.stdout.readline()
                ctftrace("snapshot", recorder.pid)
                recorder.stdin.write(b"x")
                recorder.stdin.flush()
        first, second = sorted((self.dir / "t").iterdir())
        self.assert_holds(report(first), keep_old=SIZE)
        self.assert_holds(report(second), keep_old=SIZE, keep_new=2 * SIZE)
        self.assert_holds(report(self.dir / "t"), keep_old=SIZE, keep_new=2 * SIZE)

    def test_a_full_table_is_counted(self):
        for flags in (), ("--flight", "--buffer", "16K"):
            result = report(self.record("many", ("--heap", "sampled:1", *flags)))
            self.assertRegex(notes(result), r"no room to follow 3785\d samples")
            self.assertEqual(pick(result["memory"], "leaked_bytes peak_bytes"), (None, None))

    def test_a_wrong_setting_is_refused_with_the_way_out(self):
        for value in "some", "sampled:", "sampled:0", "sampled:1G", "all:4K", "sampled:x":
            self.assertIn("sampled:64K", ctftrace("record", "--heap", value, "--", "true", status=2).stderr)
