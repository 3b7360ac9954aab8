"""Change under busy writers. `./dev sanitize` runs this file under ThreadSanitizer too."""
import platform
import unittest

from harness import CC, FULL_SIZE, LINK, SOURCE, compile_program, ctftrace, events, info, run
from subjects import STORM, TracerCase, folders, native_only, numbers, read, snapshots, unsanitized

steps = unittest.skipUnless(platform.machine() == "x86_64", "it sets the trap flag")


class Races(TracerCase):
    @native_only
    def test_ten_thousand_rule_changes_with_forks_and_thread_churn(self):
        self.assertEqual(run(*STORM, "rules", 10_000, env=self.settings(buffer="256K"), timeout=600).stderr, "")
        ctftrace("check", self.trace)
        self.assertEqual(len(info(self.trace)["processes"]), 41)
        self.assertGreater(len(events(self.trace, "-e", "test:text")), 100)

    def test_restarts_under_busy_writers_give_valid_traces(self):
        run(*STORM, "restarts", 50, self.trace)
        self.assertEqual(len(folders(self.trace)), 50)
        seen = 0
        for folder in folders(self.trace):
            for thread in numbers(read(folder, "ctftrace")).values():
                self.assert_counts_up(thread, first=thread[0])
                seen += len(thread)
        self.assertGreater(seen, 0)

    @native_only
    @unsanitized
    @steps
    def test_a_write_that_spans_a_restart_harms_neither_trace(self):
        program = compile_program(SOURCE / "tests/tracer/programs/straddler.c", self.dir / "straddler",
                                  "-Wl,-z,now")
        done = run(program, self.trace, 5)
        self.assertEqual(done.stderr, "")
        self.assertGreater(int(done.stdout), 100)
        text = read(self.trace, "ctftrace")
        self.assertEqual((text.count("test:text"), text.count("test:rare")), (int(done.stdout),) * 2)

    def test_snapshots_with_a_tracing_signal_handler(self):
        done = run(*STORM, "snapshots", 20, env=self.settings(mode="flight", buffer="16K"))
        self.assertEqual((done.stderr, len(snapshots(self.trace))), ("", 21))
        ctftrace("check", self.trace)

    @native_only
    @unsanitized
    @steps
    def test_a_handler_may_switch_coroutines_after_any_instruction_of_a_write(self):
        program = compile_program(SOURCE / "tests/tracer/programs/stepper.c", self.dir / "stepper")
        for way, stride, settings in (("inline", 1, {}), ("library", 1 if FULL_SIZE else 7, {"context": "tid"})):
            self.trace = self.dir / way
            first, second = map(int, run(program, stride, env=self.settings(**settings), timeout=600).stdout.split())
            self.assertGreater(second, 100)
            ctftrace("check", self.trace)
            self.assertEqual(numbers(read(self.trace)), {0: list(range(first)), 1: list(range(second))})

    def test_rings_pass_from_thread_to_thread(self):
        self.assertEqual(self.puppet("threads 4 3000 20", buffer="16K", wait="forever").stderr, "")
        found = numbers(read(self.trace, "ctftrace"))
        self.assertEqual([found[thread] for thread in range(1, 81)], [list(range(3000))] * 80)

    @native_only
    @unsanitized
    def test_a_sanitizer_in_the_program_finds_no_fault_in_an_ordinary_build_of_ours(self):
        for sanitizer in ("thread", "address"):
            program, self.trace = self.dir / f"{sanitizer}.out", self.dir / sanitizer
            run(*CC, "-O1", "-D_GNU_SOURCE", f"-fsanitize={sanitizer}", f"-I{SOURCE}/include", "-pthread",
                SOURCE / "tests/tracer/programs/puppet.c", "-o", program, *LINK)
            done = run("setarch", "-R", program, "threads 4 3000 10", "text 1 abc", "fork 5", "flush",
                       env=self.settings(buffer="16K", wait="forever", events="*, -test:text[code > 5]"))
            self.assertEqual(done.stderr, "")
            self.assertEqual(sum(map(len, numbers(read(self.trace, "ctftrace")).values())), 120_005)

    @native_only
    @unsanitized
    def test_checking_rules_reads_no_red_zone_of_a_sanitized_library(self):
        (self.dir / "library.c").write_text('const char *text(void) { return "between red zones"; }')
        library = compile_program(self.dir / "library.c", self.dir / "library.so", "-shared", "-fPIC",
                                  "-fsanitize=address", "-Wl,-z,noseparate-code", link=[])
        program = compile_program(SOURCE / "examples/hello.c", self.dir / "hello", "-fsanitize=address",
                                  link=[*LINK, "-Wl,--no-as-needed", library])
        self.assertEqual(run(program, env=self.settings(events="db:query")).stderr, "")

    @native_only
    @unsanitized
    def test_a_sanitizer_has_set_our_thread_up_before_the_program_goes_on(self):
        program = self.dir / "program"
        run(*CC, "-D_GNU_SOURCE", "-fsanitize=address", f"-I{SOURCE}/include",
            SOURCE / "tests/tracer/programs/late_allocations.c", "-o", program, *LINK)
        made, late = map(int, run("setarch", "-R", program, env=self.settings()).stdout.split())
        self.assertGreater(made, 0)
        self.assertEqual(late, 0)
