"""Begins are paired with their own ends, however runs overlap or move.

RUNS_SEED picks other seeds.
"""
import os
from collections import Counter, defaultdict

from cases import MadeTrace, by, notes, pick, report
from harness import chrome_events, ctftrace, events, folded
from scripted import Scripted, random_script, slices, step

SEED = int(os.environ.get("RUNS_SEED", 1))


def true_runs(steps, printed):
    """Each step but an instant wrote one event, and the script says which belong together."""
    open_runs, runs = {}, []
    for line, event in zip(steps, printed, strict=True):
        thread, verb, n, value, text = line.split()
        if verb in ("get", "put", "named", "push", "call"):
            name = {"named": "job:" + ("named" if text == "-" else text), "push": "app:old"}
            key = ("call", value) if verb == "call" else n
            open_runs[key] = (name.get(verb, f"app:{verb}"), event)
        elif verb != "instant":
            name, begin = open_runs.pop(("call", n) if verb == "reply" else n)
            fields = begin["fields"] | event["fields"]
            fields.pop("duration", None)
            runs.append((name, begin["tid"], begin["offset_ns"], event["offset_ns"], fields))
    return sorted(runs, key=lambda run: run[2])


class Pairing(Scripted):
    def assert_threads_nest(self, found):
        stacks = defaultdict(list)
        for each in sorted((s for s in found if s["ph"] == "X"), key=lambda s: (s["start"], -s["end"])):
            stack = stacks[each["tid"]]
            while stack and stack[-1] <= each["start"]:
                stack.pop()
            self.assertLessEqual(each["end"], stack[-1] if stack else each["end"], each)
            stack.append(each["end"])

    def test_random_runs_have_their_own_times_and_fields(self):
        for seed in range(SEED, SEED + 8):
            with self.subTest(seed=seed):
                steps = random_script(seed, 400, wildness=seed % 4 / 4)
                trace = self.record(steps)
                found = sorted(slices(trace), key=lambda each: each["start"])
                self.assert_threads_nest(found)
                runs = true_runs(steps, events(trace))
                for each in found:
                    each["args"].pop("async_id", None)
                self.assertEqual([pick(each, "name tid start end args") for each in found], runs)
                self.assertEqual({row["name"]: row["count"] for row in report(trace)["scopes"]},
                                 Counter(run[0] for run in runs))

    def test_random_runs_that_nest_have_exact_self_times(self):
        trace = self.record(random_script(SEED, 400, wildness=0))
        found = [each for each in slices(trace) if each["name"] != "app:call"]
        self.assertEqual({each["ph"] for each in found}, {"X"})
        expected, stacks = Counter(), defaultdict(list)
        for each in sorted(found, key=lambda each: each["start"]):
            stack = stacks[each["tid"]]
            while stack and stack[-1]["end"] <= each["start"]:
                stack.pop()
            expected[each["name"]] += each["end"] - each["start"]
            if stack:
                expected[stack[-1]["name"]] -= each["end"] - each["start"]
            stack.append(each)
        scopes = by("name", report(trace)["scopes"])
        self.assertEqual(pick(scopes.pop("app:call"), "kind self_ns"), ("async", None))
        for name, row in scopes.items():
            # A `duration` and the difference of two timestamps are rounded apart.
            self.assertAlmostEqual(row["self_ns"], expected[name], delta=row["total_ns"] / 200)
        self.assertEqual(sum(folded(trace, "-w", "time").values()), sum(row["self_ns"] for row in scopes.values()))

    def test_runs_with_no_begin_or_a_late_one_never_cross_on_a_thread(self):
        for rules in ("*, -app:get_begin", "app:put, app:get[duration < 1000s]"):
            steps = random_script(SEED, 400, wildness=0.5)
            found = slices(self.record(steps, rules))
            self.assert_threads_nest(found)
            self.assertEqual(sum(each["name"] == "app:get" for each in found),
                             sum(" get " in line for line in steps))

    def test_overlapping_runs_have_no_self_time_and_are_no_frames(self):
        trace = self.record([step("get", 1), step("get", 2), step("put", 3), step("end", 3),
                             step("end", 1), step("end", 2)])
        result = report(trace)
        scopes = by("name", result["scopes"])
        self.assertEqual(pick(scopes["app:get"], "count self_ns"), (2, None))
        self.assertEqual(folded(trace, "-w", "time"), {"app:put": scopes["app:put"]["total_ns"]})
        self.assertIn("runs overlap", notes(result))
        self.assertTrue(result["exact"])

    def test_a_run_around_one_that_moves_has_no_self_time(self):
        trace = self.record([step("put", 1), step("get", 2), step("end", 2, thread=1), step("end", 1)])
        self.assertEqual([row["self_ns"] for row in report(trace)["scopes"]], [None, None])
        self.assertEqual({pick(each, "name ph") for each in slices(trace)},
                         {("app:put", "X"), ("app:get", "b")})

    def test_a_recursive_function_counts_its_outermost_call(self):
        [row] = report(self.record([step("recurse", value=3)]))["scopes"]
        self.assertRegex(row["name"], "^function:.*recurse$")
        self.assertEqual(pick(row, "count total_ns"), (4, row["max_ns"]))

    def test_only_programs_are_shown_the_number_of_a_run(self):
        trace = self.record([step("put", 1), step("end", 1)])
        self.assertNotIn("run=", ctftrace("print", trace).stdout)
        self.assertEqual(len({event["context"]["run"] for event in events(trace)}), 1)

    def test_an_instant_named_like_a_begin_is_an_instant(self):
        trace = self.record([step("instant", 1)])
        self.assertEqual([pick(event, "ph name") for event in chrome_events(trace) if event["ph"] != "M"],
                         [("i", "app:txn_begin")])
        self.assertEqual(events(trace, "-e", "app:txn"), [])

    def test_another_process_ends_an_async_run(self):
        trace = self.record([step("call", 1, 7, "/a"), step("reply_elsewhere", 7, 200), step("call", 2, 7)])
        self.assertEqual([each["args"] for each in slices(trace)],
                         [{"async_id": 7, "n": 1, "url": "/a", "status": 200, "body": None},
                          {"async_id": 7, "n": 2, "url": None, "unfinished": True}])

    def test_across_a_gap_only_a_numbered_run_is_paired(self):
        trace = self.record([step("call", 1, 7), step("get", 2), step("rules", text="-app:call"), step("reply", 7),
                             step("call", 3, 7), step("rules", text="*"), step("reply", 7), step("end", 2)])
        self.assertEqual({pick(row, "name count unfinished self_ns") for row in report(trace)["scopes"]},
                         {("app:call", 0, 1, None), ("app:get", 1, 0, None)})

    def test_no_later_run_is_drawn_inside_one_whose_end_was_in_a_gap(self):
        trace = self.record([step("get", 1), step("rules", text="-app:get"), step("end", 1), step("rules", text="*"),
                             step("put", 2), step("get", 3), step("end", 3), step("end", 2)])
        self.assertEqual(set(folded(trace, "--weight", "time")), {"app:put", "app:put;app:get"})

    def test_ends_that_have_no_begin_or_two_are_noted(self):
        self.assertIn("1 scope with no begin", notes(report(self.record([step("reply", 7)]))))
        result = report(self.record([step("call", 1, 7), step("call", 2, 7), step("reply", 7), step("reply", 7)]))
        self.assertIn("1 async run ended while another with the same name and id was open", notes(result))
        self.assertFalse(result["exact"])

    def test_undeclared_runs_that_overlap_are_paired_by_their_durations(self):
        made = MadeTrace(self.trace)
        made.add(1000, "a:run_begin", url="/slow")
        made.add(9000, "a:run_begin", url="/fast")
        made.add(10_000, "a:run_end", duration=9000, url="/other")
        made.add(11_000, "a:run_end", duration=2000)
        self.assertEqual([pick(each, "ph start end args") for each in slices(made.write())],
                         [("X", 0, 9000, {"url": "/slow", "end.url": "/other"}),
                          ("b", 8000, 10_000, {"url": "/fast"})])


class Flows(Scripted):
    def flows(self, steps):
        """Each flow event's id and phase, and the innermost slice around it."""
        trace = self.record(steps)
        around = sorted((each for each in slices(trace) if each["ph"] == "X"), key=lambda each: -each["start"])
        points = sorted((event for event in chrome_events(trace) if event["ph"] in "stf"), key=lambda event: event["ts"])
        return [(point["id"], point["ph"],
                 next(each["name"] for each in around if each["tid"] == point["tid"]
                      and each["start"] < round(1000 * point["ts"]) < each["end"])) for point in points]

    def test_a_flow_joins_the_runs_around_its_points(self):
        steps = [step("get", 1), step("flow", 5), step("flow", 6), step("end", 1),
                 step("put", 2, thread=1), step("flow", 5, thread=1), step("end", 2, thread=1),
                 step("flow", 5, thread=2)]
        self.assertEqual(self.flows(steps), [(5, "s", "app:get"), (5, "t", "app:put"), (5, "f", "ctftrace:flow")])

    def test_a_point_among_runs_that_overlap_belongs_to_none(self):
        steps = [step("flow", 5), step("get", 1), step("put", 2), step("flow", 5), step("end", 1), step("end", 2)]
        self.assertEqual(self.flows(steps), [(5, "s", "ctftrace:flow"), (5, "f", "ctftrace:flow")])

    def test_an_id_that_is_used_again_is_another_flow(self):
        once = [step("call", 1, 0), step("put", 2), step("flow", 0), step("end", 2), step("reply", 0)]
        unmarked = [step("call", 1, 0), step("reply", 0)]
        self.assertEqual([phase for _, phase, _ in self.flows(once + unmarked + once)], list("stfstf"))
