"""A rule picks the same events when recording as when reading, and of a scope whole runs.

RUNS_SEED picks other seeds.
"""
import json
import os
import random
from collections import Counter

from cases import PROGRAMS, by, pick, report
from harness import compile_program, ctftrace, events, json_of, run, wait_for
from scripted import Scripted, program, random_script, slices, step

SEED = int(os.environ.get("RUNS_SEED", 1))
ANYWHERE = ["tid == 0", "tid", "pid > 1", "vtid > 0", "vpid == 0", 'thread_name == "t1"', 'thread_name ~ "t*"',
            "thread_name != t2", "cpu < 100000", "payload_size > 12"]
URL = ['url == "/a"', 'url != "/a"', 'url ~ "/a*"', "url", "n & 1", "n < 90", "missing_fields & 2"]
STATUS = ["status == 1", "status", "status >= 0"]
DURATION = ["duration > 1000s", "duration < 1000s"]
TESTS = {
    "app:get": URL + STATUS + DURATION + ['body !~ "/a"', "last > 50"],
    "app:get_begin": URL,
    "app:get_end": STATUS + DURATION,
    "app:put": URL + DURATION,
    "app:call": URL + STATUS + DURATION + ["async_id == 2"],
    "app:old": STATUS + ["size > 2", "n & 1"],
    "job:named": DURATION + ['name ~ "/a*"'],
    "app:txn_begin": URL + STATUS + ["colour == blue", "colour == dark", "colour != red", "colour > 3", "odd",
                                     "odd == true", 'odd == "false"', "half == 1.5", "at.x < -2",
                                     "at.shade == green", 'code == "/a"', 'code == "/ap"', "data_length > 2"],
}
TESTS["app:*"] = TESTS["*"] = TESTS["app:get"] + TESTS["app:txn_begin"]


def random_condition(chance, tests, depth):
    if not depth or chance.random() < 0.3:
        return chance.choice(ANYWHERE if chance.random() < 0.2 else tests)
    left, right = (random_condition(chance, tests, depth - 1) for _ in range(2))
    return chance.choice((f"({left} && {right})", f"({left} || {right})", f"!({left})"))


def random_rules(chance):
    rules = []
    for name in chance.choices(list(TESTS), k=chance.randint(1, 4)):
        condition = f"[{random_condition(chance, TESTS[name], 2)}]" if chance.random() < 0.85 else ""
        rules.append(chance.choice(("", "", "-")) + name + condition)
    return ", ".join(rules)


def content(printed):
    return Counter((event["name"], json.dumps(event["fields"] | {"duration": 0})) for event in printed)


def numbers(trace, *flags):
    return sorted(each["args"]["n"] for each in slices(trace, *flags))


class OneLanguage(Scripted):
    def test_random_rules_pick_the_same_when_recording_and_reading(self):
        chance, steps = random.Random(SEED), random_script(SEED, 500, wildness=0.3)
        settings = {"CONTEXT": "cpu,payload_size"}
        whole = self.record(steps, **settings)
        singly = [f"{name}[{test}]" for name in ("app:txn_begin", "app:call") for test in TESTS[name] + ANYWHERE]
        for rules in singly + [random_rules(chance) for _ in range(80)]:
            with self.subTest(rules=rules):
                trace = self.record(steps, rules, **settings)
                self.assertEqual(content(events(trace)), content(events(whole, "-e", rules)))


class WholeRuns(Scripted):
    STEPS = [step("get", 1, text="/a"), step("get", 2, text="/b"), step("call", 5, 9, "/a"),
             step("sleep", value=300), step("get", 3, text="/a"), step("end", 3, 200), step("call", 6, 8, "/a"),
             step("reply", 8), step("end", 2, 500), step("end", 1, 200, "long", thread=1),
             step("reply", 9, 200, thread=2), step("get", 4, text="/a")]

    def test_a_condition_names_fields_of_both_ends(self):
        whole = self.record(self.STEPS)
        for rules, picked in (('app:*[url == "/a" && duration > 250ms]', [1, 5]), ("app:get[status == 500]", [2]),
                              ('app:get[url == "/a"]', [1, 3, 4]), ("-app:*[duration < 250ms]", [1, 2, 5])):
            with self.subTest(rules=rules):
                self.assertEqual(numbers(whole, "-e", rules), picked)
                trace = self.record(self.STEPS, rules)
                self.assertEqual(numbers(trace), picked)
                self.assertEqual(numbers(trace, "-e", rules), picked)
                self.assertEqual(len(events(trace)), 2 * len(picked) - (4 in picked))
                for flags in ((), ("--merge",), ("--to", "ctf-2")):
                    copy = self.dir / f"copy-{trace.name}{len(flags)}"
                    ctftrace("convert", "-e", rules, *flags, whole, copy)
                    self.assertEqual(numbers(copy), picked)

    def test_a_begin_that_was_held_keeps_its_time_and_thread(self):
        steps = [step("instant", 1), *self.STEPS]
        trace = self.record(steps, "app:*[duration > 250ms], app:txn_begin", CONTEXT="tid", STACKS="app:*")
        [first] = events(trace, "-e", "app:txn_begin")
        self.assertEqual(len(slices(trace)), 3)
        for each in slices(trace):
            self.assertEqual(each["tid"], first["tid"])
            self.assertGreater(each["end"] - each["start"], 300e6)
            self.assertGreater(each["start"], first["offset_ns"] - 100_000)
        self.assertEqual(len(events(trace, "-e", f"app:get[tid == {first['tid']}]")), 4)
        self.assertTrue(all(event["stack"] for event in events(trace, "-e", "app:*")))

    def test_a_range_is_judged_by_events_outside_it(self):
        printed = events(self.record(self.STEPS), "--begin", "+100ms", "-e", 'app:get[url == "/b"]')
        self.assertEqual([pick(event["fields"], "last status") for event in printed], [(2, 500)])

    def test_what_cannot_be_held_is_written_whole(self):
        rules, count = "app:get[status == 1]", 20_000
        steps = [step("get", 0, text="long"), *(step("get", n) for n in range(1, count)),
                 *(step("end", n, n % 100) for n in range(count))]
        trace = self.record(steps, rules)
        [row] = report(trace)["scopes"]
        self.assertEqual(row["unfinished"], 0)
        self.assertLess(row["count"], count / 2)
        self.assertIn(0, numbers(trace))
        self.assertEqual(numbers(trace, "-e", rules), list(range(1, count, 100)))

    def test_a_run_that_another_process_ends_is_not_lost(self):
        rules = 'app:call[url == "/a" && status == 500]'
        for count in (1, 6):
            steps = [line for n in range(count)
                     for line in (step("call", n, 7, "/b" if n == 2 else "/a"), step("reply_elsewhere", 7, 500 + n % 2))]
            trace = self.record(steps, rules)
            self.assertEqual(numbers(trace, "-e", rules), [0, 4][:count])
            self.assertEqual(report(trace)["scopes"][0]["unfinished"], 0)

    def test_a_run_that_is_held_while_the_condition_changes_is_written(self):
        steps = [step("get", 1), step("rules", text="app:get[status==2]"), step("get", 2), step("end", 2, 1),
                 step("end", 1, 1)]
        self.assertEqual(numbers(self.record(steps, "app:get[status == 1]")), [1])

    def test_a_run_that_is_held_while_the_condition_goes_follows_the_new_rules(self):
        for rules, picked in ("app:*", [1, 2, 3, 4]), ("-app:*", []):
            with self.subTest(rules):
                steps = [step("get", 1), step("call", 2, 7), step("rules", text=rules), step("get", 3), step("end", 3),
                         step("end", 1, thread=1), step("reply", 7), step("get", 4), step("end", 4)]
                trace = self.record(steps, "app:*[status == 1]")
                self.assertEqual(numbers(trace), picked)
                self.assertEqual(len(events(trace, "-e", "app:*", status=None)), 2 * len(picked))
                self.assertEqual(report(trace)["blocked"], [])

    def test_a_run_that_is_still_held_shows_in_a_snapshot_and_after_a_kill(self):
        steps = [step("get", 1), step("end", 1), step("put", 2), step("call", 3, 7, thread=1), step("sleep", value=50),
                 step("instant", 4)]
        for mode in "flight", "stream":
            with self.subTest(mode):
                trace = self.dir / mode
                process = self.start(program(), env={
                    "CTFTRACE_OUTPUT": trace, "CTFTRACE_MODE": mode,
                    "CTFTRACE_EVENTS": "app:*[duration > 1000s], app:txn_begin"})
                process.stdin.write("".join(steps))
                process.stdin.flush()

                def has_last_step(trace=trace, process=process, mode=mode):
                    if mode == "flight":
                        ctftrace("snapshot", process.pid, status=None)
                    return events(trace, "-e", "app:txn_begin", status=None)
                wait_for(has_last_step, "the last step")
                if mode == "stream":
                    process.kill()
                    process.wait()
                rows = report(trace)["blocked"]
                self.assertEqual(sorted(pick(row, "call thread") for row in rows), [("app:call", "t1"), ("app:put", "t0")])
                self.assertGreater(min(row["wait_ns"] for row in rows), 50e6)
                process.communicate()

    def test_threads_and_signal_handlers_hold_runs_at_once(self):
        storm = compile_program(PROGRAMS / "held_storm.c", self.dir / "held_storm")
        done = run(storm, env={"CTFTRACE_OUTPUT": self.trace, "CTFTRACE_WAIT": "forever",
                               "CTFTRACE_EVENTS": "app:*[n & 1 && last & 2]"})
        found = slices(self.trace)
        self.assertEqual(len(found), int(done.stdout))
        self.assertEqual({(each["args"]["n"] & 3, each["args"]["n"] - each["args"]["last"]) for each in found}, {(3, 0)})

    def test_a_long_trace_is_judged_in_parts(self):
        count, rules = 200_000, "app:get[status != 1]"
        steps = [step("get", count), step("get", count + 1),
                 *(line for n in range(count) for line in (step("get", n), step("end", n, n % 4))),
                 step("end", count + 1, 1), step("end", count, 0, thread=1)]
        trace = self.record(steps)
        picked = count * 3 // 4 + 1
        self.assertEqual(pick(report(trace, "-e", rules)["scopes"][0], "count unfinished"), (picked, 0))
        self.assertEqual(json_of("info", "-e", rules, trace)["events"], 2 * picked)

    def test_following_picks_runs(self):
        printed = events(self.record(self.STEPS), "--follow", "-e", "app:get[status == 500]")
        self.assertEqual([event["name"] for event in printed], ["app:get_begin", "app:get_end"])


class Triggers(Scripted):
    def start_flight(self, triggers, steps, rules="app:put"):
        process = self.start(program(), env={
            "CTFTRACE_OUTPUT": self.trace, "CTFTRACE_MODE": "flight", "CTFTRACE_SNAPSHOT_ON": triggers,
            "CTFTRACE_EVENTS": rules})
        process.stdin.write("".join(steps))
        process.stdin.flush()
        wait_for(lambda: list(self.trace.glob("*-snapshot-*/metadata")), "a snapshot")
        process.communicate()
        return report(self.trace)

    def test_a_trigger_names_fields_of_both_ends(self):
        result = self.start_flight('app:get[url == "/a" && status == 500]', [
            step("get", 1, text="/b"), step("end", 1, 500), step("get", 2, text="/a"), step("end", 2, 200),
            step("get", 3, text="/a"), step("end", 3, 500, thread=1)])
        self.assertEqual(result["trace"]["snapshot_cause"], "event app:get_end")
        self.assertEqual(numbers(self.trace), [3])

    def test_only_an_open_run_that_meets_a_trigger_fires_it(self):
        result = self.start_flight('app:*[url == "/a" && duration > 300ms]', [
            step("get", 1, text="/b"), step("get", 2, text="/a"), step("end", 2, thread=1),
            step("call", 3, 1, "/a"), step("reply", 1, thread=2), step("sleep", value=100),
            step("put", 4, text="/a")])
        self.assertEqual(result["trace"]["snapshot_cause"], "event app:put_end, still open")
        self.assertEqual(by("name", result["scopes"])["app:put"]["unfinished"], 1)

    def test_held_runs_make_way_for_one_that_a_trigger_asks_about(self):
        steps = [*(step("get", n) for n in range(8)), step("put", 8)]
        result = self.start_flight("app:put[duration > 1ms]", steps, "app:put, app:get[status == 1]")
        self.assertEqual(result["trace"]["snapshot_cause"], "event app:put_end, still open")
