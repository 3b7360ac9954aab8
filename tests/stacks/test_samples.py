"""CPU samples of a program with known answers: preloaded and linked, in every thread and child."""
import resource
import shutil

import stacktrace
from harness import CTFTRACE, SOURCE, ctftrace, events, run, wait_for
from stacktrace import LINKED, build, functions
from subjects import unsanitized

MS = 10**6
CPU = {"CTFTRACE_CPU": "1000", "CTFTRACE_STACKS": ""}


def burner(linked, name="burner"):
    flags = ("-Wl,--no-as-needed", *LINKED) if linked else ()
    return build(f"{name}.c", name + "-linked" * linked, f"-I{SOURCE}", *flags)


def time_in(traces, *names):
    """The CPU time of the samples whose stacks begin with these of the program's functions."""
    return sum(sample["cpu_ns"] for trace in traces for sample in trace.named("ctftrace:sample")
               if [name for name in functions(trace.stacks[sample["stack"]])
                   if name not in ("burn", "cpu_microseconds", "microseconds_on", "??")][:len(names)] == list(names))


def total(traces, name):
    return sum(event["cpu_ns"] for trace in traces for event in trace.named(name))


def rates(trace):
    return [event["hz"] > 0 for event in trace.named("ctftrace:sampling")]


class Samples(stacktrace.Case):
    def sampled(self, job, linked, program="burner", **env):
        self.record(burner(linked, program), job, linked=linked, env=CPU | env)
        return self.traces()

    def assert_near(self, found, wanted_ms, share):
        self.assertAlmostEqual(found / MS, wanted_ms, delta=share * wanted_ms)

    def check_shares(self, linked):
        traces = self.sampled("shares", linked, CTFTRACE_EVENTS="none")
        self.assert_near(time_in(traces, "light", "shares"), 200, .15)
        self.assert_near(time_in(traces, "heavy", "shares"), 600, .05)
        self.assert_near(time_in(traces, "heavy", "shares", "in_c11_thread"), 300, .1)
        self.assertEqual(rates(traces[0]), [True])

    def assert_short_lives_count(self, job, linked):
        """They compute for 800 ms. A busy scheduler runs most of them between two ticks, unless they go first."""
        goes_first = run("chrt", "--fifo", "1", "true", status=None).returncode == 0
        for least, under in [(0, ())] + goes_first * [(500 * MS, ("chrt", "--fifo", "1"))]:
            shutil.rmtree(self.trace, ignore_errors=True)
            self.record(*under, burner(linked), job, linked=linked, env=CPU)
            traces = self.traces()
            sampled = time_in(traces, "light") + time_in(traces, "heavy")
            self.assertTrue(least < sampled < 1100 * MS, sampled)
            self.assertGreater(total(traces, "ctftrace:sample") + total(traces, "ctftrace:samples_lost"), 500 * MS)

    def check_short_threads(self, linked):
        self.assert_short_lives_count("short-threads", linked)

    def check_short_children(self, linked):
        self.assert_short_lives_count("short-children", linked)

    def check_exec_and_signal_handlers(self, linked):
        before, after = self.sampled("exec", linked)
        self.assert_near(time_in([before], "heavy", "shares", "main"), 150, .2)
        self.assert_near(time_in([after], "heavy", "shares", "in_handler", "main"), 150, .2)

    def check_samples_go_on_after_a_cancel(self, linked):
        self.assert_near(time_in(self.sampled("cancel", linked), "heavy", "shares", "main"), 150, .2)

    def check_samples_go_on_after_a_jump_out_of_a_handler(self, linked):
        self.assert_near(time_in(self.sampled("trap", linked), "heavy", "shares", "main"), 150, .2)

    def check_time_without_samples_is_counted(self, linked):
        traces = self.sampled("blocked", linked)
        self.assertEqual(time_in(traces, "heavy"), 0)
        self.assert_near(total(traces, "ctftrace:samples_lost"), 400, .15)

    def check_a_thread_with_a_signal_stack_is_sampled_on_and_off_it(self, linked):
        if "X86-64" not in run("readelf", "-h", burner(linked, "signal_stacks")).stdout:
            self.skipTest("only x86-64 has relays")
        traces = self.sampled("handler", linked, "signal_stacks")
        self.assertGreater(time_in(traces, "compute", "main"), 50 * MS)
        self.assertGreater(time_in(traces, "compute", "in_handler", "main"), 50 * MS)

    def assert_lost_for_a_signal_stack(self, errors):
        traces = self.traces()
        self.assertEqual(time_in(traces, "compute"), 0)
        self.assertGreater(total(traces, "ctftrace:samples_lost"), 100 * MS)
        self.assertRegex(errors, "no CPU samples of some threads: .* signal stack")

    def check_a_signal_stack_that_cannot_be_replaced_stops_the_samples(self, linked):
        for job in "autodisarm", "unseen":
            self.sampled(job, linked, "signal_stacks")
            self.assert_lost_for_a_signal_stack(self.done.stderr)

    def check_a_signal_stack_from_before_sampling_is_left_alone(self, linked):
        command = [burner(linked, "signal_stacks"), "late"]
        if linked:
            server = self.start(*command, cwd=self.dir, env={"CTFTRACE_OUTPUT": self.trace})
        else:
            server = self.start(CTFTRACE, "record", "-o", self.trace, *command, cwd=self.dir)
        self.addCleanup((self.dir / "go").touch)
        wait_for((self.dir / "ready").exists, "the thread")
        ctftrace("enable", server.pid, "--cpu=1000")
        wait_for(lambda: len(events(self.trace, "-e", "ctftrace:sampling", status=None)) == 2, "the start")
        (self.dir / "go").touch()
        errors = server.communicate(timeout=60)[1]
        self.assertEqual(server.returncode, 0, errors)
        self.assert_lost_for_a_signal_stack(errors)

    def check_switching_while_running(self, linked):
        command = [burner(linked), "serve"]
        if linked:
            server = self.start(*command, cwd=self.dir, env={"CTFTRACE_OUTPUT": self.trace})
        else:
            server = self.start(CTFTRACE, "record", "-o", self.trace, "-e", "none", *command, cwd=self.dir)
            self.addCleanup(server.terminate)
        wait_for((self.dir / "ready").exists, "the server")

        def written(name):
            return events(self.trace, "-e", name, status=None)
        for turn in (1, 2):
            self.assertEqual(ctftrace("enable", server.pid, "--cpu=500").stderr, "")
            seen = len(written("ctftrace:sample"))
            wait_for(lambda: len(written("ctftrace:sample")) > seen + 20, "samples")
            if turn == 1:
                ctftrace("disable", "--cpu", server.pid)
                wait_for(lambda: len(written("ctftrace:sampling")) == 3, "the stop")
        (self.dir / "stop").touch()
        self.assertEqual(server.wait(30), 0)
        first, *later = self.traces()
        self.assertEqual(rates(first), [False, True, False, True])
        self.assertGreater(time_in([first], "heavy", "shares", "until_over"),
                           total([first], "ctftrace:sample") / 2)
        times = [event["offset_ns"] for event in written("ctftrace:sampling")][1:]
        # Each thread may be in the middle of a sample at the stop.
        self.assertLessEqual(sum(times[1] < sample["offset_ns"] < times[2]
                                 for sample in written("ctftrace:sample")), 2)
        # What was asked of a `record` also holds for the programs that start later.
        self.assertEqual(time_in(later, "heavy") > 0, not linked)

    def computing(self, *flags):
        recorder = self.start(CTFTRACE, "record", "-o", self.trace, *flags, burner(False), "compute")
        self.addCleanup(recorder.wait, 30)
        self.addCleanup(recorder.terminate)
        self.assertEqual(recorder.stdout.readline(), "ready\n")
        wait_for(lambda: events(self.trace, "-e", "libc_io:write", status=None), "its last call")
        return recorder.pid

    def test_a_process_that_only_computes_can_be_switched_on_again(self):
        pid = self.computing("--cpu")
        ctftrace("disable", "--cpu", pid)
        wait_for(lambda: len(events(self.trace, "-e", "ctftrace:sampling", status=None)) == 2, "the stop")
        seen = len(events(self.trace, "-e", "ctftrace:sample", status=None))
        self.assertEqual(ctftrace("enable", "--cpu", pid).stderr, "")
        wait_for(lambda: len(events(self.trace, "-e", "ctftrace:sample", status=None)) > seen, "samples")

    def test_enable_tells_of_a_process_that_cannot_start_yet(self):
        self.assertRegex(ctftrace("enable", "--cpu", self.computing()).stderr, "made no traced call")

    @unsanitized
    def test_a_thread_that_is_older_than_the_recording_is_sampled(self):
        run(burner(True), self.dir / "one", self.dir / "two", "restart")
        for self.trace in (self.dir / "one", self.dir / "two"):
            self.assertGreater(time_in(self.traces(), "heavy", "shares", "until_over"), 100 * MS)

    def test_a_raw_child_that_has_reset_the_signal_unseen_is_sampled_and_lives(self):
        self.assert_near(time_in(self.sampled("unseen-reset", False), "heavy", "shares", "main"), 150, .2)

    def test_without_a_timer_the_reason_is_told(self):
        self.record(burner(False), "handler", env=CPU,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_SIGPENDING, (2, 2)))
        self.assertRegex(self.done.stderr, "no CPU samples: there is no timer")
        self.assertEqual(total(self.traces(), "ctftrace:sample"), 0)

    def test_a_wrong_rate_is_refused(self):
        for command in (["record", "--cpu=fast", "true"], ["enable", "--cpu=1001", "1"]):
            self.assertRegex(ctftrace(*command, status=2).stderr, r"--cpu=\w+: not a rate; try")

    def test_a_profile_has_stacks_on_the_calls_that_waited(self):
        trace = self.sampled("waits", False, CTFTRACE_PROFILE="on")[0]
        waited, *quick = trace.named("libc_io:read")
        for call in (waited, *trace.named("libc_net:poll"), *trace.named("libc_proc:wait")):
            self.assertEqual(functions(trace.stacks[call["stack"]]), ["wait_in_calls", "main"])
        self.assertEqual({call["stack"] for call in quick if call["duration"] < 20000}, {0})


for check in [name for name in vars(Samples) if name.startswith("check_")]:
    for way in ("preloaded", "linked"):
        setattr(Samples, f"test{check.removeprefix('check')}_when_{way}",
                lambda self, check=check, way=way: getattr(self, check)(way == "linked"))
# AddressSanitizer gives each thread a signal stack before any late start, and unmaps whichever it finds at the thread's end.
for name in ("test_switching_while_running_when_linked", "test_a_signal_stack_from_before_sampling_is_left_alone_when_linked"):
    setattr(Samples, name, unsanitized(getattr(Samples, name)))
