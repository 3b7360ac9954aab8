"""Call stacks: right for every kind of frame, stored once, and harmless where they cannot be had."""
import platform
import shutil
import unittest

import harness
from stacktrace import LINKED, Case, build, functions

SHAPES = ["leaf", "variable_size", "realigned", "shapes", "main"]
x86_only = unittest.skipUnless(platform.machine() == "x86_64", "the program holds x86 assembly")


def frames():
    return build("frames.c", "frames")


class Shapes(Case):
    def test_a_repeated_stack_is_stored_once(self):
        marks = self.traced(frames(), "shapes").marks(1)
        self.assertEqual(len(marks), 100)
        self.assertEqual(len({id(stack) for stack in marks}), 1)
        self.assertEqual(functions(marks[0]), SHAPES)

    def test_stacks_do_not_depend_on_how_the_program_was_built(self):
        builds = [("gcc", "-O0"), ("gcc", "-no-pie"), ("clang", "-fuse-ld=lld"),
                  ("gcc", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables")]
        for number, (compiler, *flags) in enumerate(builds):
            with self.subTest(flags=flags):
                if not shutil.which(compiler):
                    self.skipTest(f"{compiler} is not installed")
                program = build("frames.c", f"frames{number}", *flags, compiler=compiler)
                stack = self.traced(program, "shapes").marks(1)[0]
                self.assertEqual(functions(stack)[:3], SHAPES[:3])
                if "-fno-asynchronous-unwind-tables" not in flags:
                    self.assertEqual(functions(stack), SHAPES)

    def test_a_linked_programs_own_event_carries_a_stack(self):
        trace = self.traced(build("frames.c", "linked", *LINKED), "shapes", linked=True)
        self.assertEqual(functions(trace.marks(1)[0]), SHAPES)

    def test_a_deep_stack_keeps_its_innermost_frames(self):
        stack = self.traced(frames(), "deep").mark(1)
        self.assertEqual(functions(stack), ["leaf"] + ["recurse"] * 127)

    def test_a_handler_on_a_small_stack_leads_back_to_the_interrupted_code(self):
        stack = self.traced(frames(), "small_signal_stack").mark(1)
        self.assertEqual(functions(stack), ["leaf", "handler", "small_signal_stack", "main"])

    def test_a_thread_with_the_smallest_stack_gets_one(self):
        self.assertEqual(functions(self.traced(frames(), "small_thread").mark(1)),
                         ["leaf", "worker"])

    def test_coroutines_have_stacks(self):
        marks = self.traced(frames(), "coroutines").marks(1)
        self.assertEqual([functions(stack)[:4] for stack in marks],
                         [SHAPES[:3] + ["coroutine"]] * 3)

    @x86_only
    def test_generated_code_is_crossed_by_its_frame_pointer(self):
        self.assertEqual(functions(self.traced(frames(), "through_generated").mark(1)),
                         ["leaf", "generated", "through_generated", "main"])

    def test_a_call_through_a_null_pointer_shows_who_made_it(self):
        self.record(frames(), "call_nothing", env={"CTFTRACE_MODE": "flight"}, status=None)
        trace = self.traces()[0]
        (crash,) = trace.named("ctftrace:crash")
        self.assertEqual(functions(trace.stacks[crash["stack"]])[1:], ["call_nothing", "main"])

    def test_a_forked_child_stores_its_stacks_again(self):
        self.record(frames(), "forked")
        self.assertEqual([functions(trace.mark(1)) for trace in self.traces()],
                         [["leaf", "forked", "main"]] * 2)


class Harmless(Case):
    @x86_only
    def test_wrong_tables_and_wild_frame_pointers_only_spoil_the_rest_of_the_stack(self):
        marks = self.traced(frames(), "bad_frames").marks(1)
        self.assertEqual(len(marks), 1200)
        self.assertEqual({tuple(functions(stack[:2])) for stack in marks},
                         {("leaf", "wrong_tables"), ("leaf", "generated")})

    def test_no_descriptor_is_left_open(self):
        self.assertEqual(functions(self.traced(frames(), "descriptors").mark(1))[:3], SHAPES[:3])
        self.assertEqual(self.done.stdout, harness.run(frames(), "descriptors").stdout)

    def test_a_seccomp_filter_that_allows_nearly_nothing_is_obeyed(self):
        trace = self.traced(frames(), "sandboxed")
        self.assertEqual(functions(trace.mark(2))[:3], ["leaf", "variable_size", "sandboxed"])
        self.assertEqual(functions(trace.mark(3)), SHAPES[:3] + ["sandboxed", "main"])

    def test_the_unwinder_makes_no_events(self):
        def names(rules):
            trace = self.traced(frames(), "shapes",
                                env={"CTFTRACE_STACKS": rules, "CTFTRACE_LOCKS": "all"})
            return [event["name"] for event in trace.events]
        self.assertEqual(names("*"), names(""))

    @x86_only
    def test_a_program_that_uses_libunwind_itself_still_can(self):
        program = build("unwinds_too.c", "unwinds_too", "-lunwind-x86_64", "-lunwind")
        self.assertEqual(functions(self.traced(program).mark(2)), ["main"])
        self.assertEqual(self.done.stdout, harness.run(program).stdout)

    @x86_only
    def test_without_libunwind_a_stack_is_the_caller_and_one_line_says_so(self):
        (self.dir / "libunwind-x86_64.so.8").write_text("not a library")
        trace = self.traced(frames(), "shapes", env={"LD_LIBRARY_PATH": self.dir})
        self.assertEqual([frame.function for frame in trace.marks(1)[0]], ["leaf"])
        self.assertEqual(self.done.stderr.count("install libunwind"), 1)

    def test_past_the_limit_new_stacks_are_cut_to_the_caller_and_old_ones_stay_whole(self):
        self.record(frames(), "too_many", env={"CTFTRACE_EVENTS": "libc_mem:malloc"})
        self.assertEqual(self.done.stderr.count("distinct call stacks"), 1)
        self.assertRegex(self.done.stderr, r"ctftrace: frames\[[1-9]\d*\]: no room")
        (trace,) = self.traces(skip=("size = 77000", "frames_length = 13"))
        self.assertEqual([functions(stack) for stack in trace.marks(1)],
                         [["leaf", "variable_size", "too_many", "main"]] * 2)
        self.assertEqual(functions(trace.mark(2)), ["leaf"])
