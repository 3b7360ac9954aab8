"""`export`: Trace Event JSON and folded stacks."""
import json

from cases import MadeTrace, build, by, pick, record
from harness import LINK, Case, chrome_events, ctftrace, folded


def by_last_frame(stacks):
    sums = {}
    for stack, weight in stacks.items():
        sums[stack.split(";")[-1]] = sums.get(stack.split(";")[-1], 0) + weight
    return sums


class Chrome(Case):
    def test_a_program_s_scopes_counters_instants_and_names_are_there(self):
        events = chrome_events(record(self.dir, build("scopes.c", self.dir, link=LINK)))
        queries = [event for event in events if event["name"] == "db:query"]
        self.assertEqual([pick(query, "ph args") for query in queries],
                         [("X", {"sql": 'select "<b>"'})] * 10)
        self.assertEqual([event["args"]["value"] for event in events if event["name"] == "queue:depth"],
                         list(range(-2, 8)))
        named = by("name", events)
        self.assertEqual(pick(named["db:done"], "ph args"), ("i", {"rows": 30}))
        self.assertEqual(pick(named["thread_name"], "tid args"), (queries[0]["tid"], {"name": "scopes"}))

    def test_calls_have_their_file_and_exact_times_and_open_scopes_are_closed(self):
        made = MadeTrace(self.trace)
        made.add(1000, "job:run_begin")
        made.call(2000, "libc_io:open", 3, path="data")
        made.call(9001, "libc_io:read", 5, fd=3, duration=2500)
        named = by("name", chrome_events(made.write()))
        self.assertEqual(pick(named["read"], "ph ts dur pid tid"), ("X", 5.501, 2.5, 100, 100))
        self.assertEqual(pick(named["read"]["args"], "on ret"), ("/cwd/data", 5))
        self.assertEqual(pick(named["job:run"], "ts dur args"), (0, 8.001, {"unfinished": True}))

    def test_the_heap_is_a_counter_that_keeps_its_peak(self):
        events = chrome_events(record(self.dir, build("heap.c", self.dir), 50_000))
        self.assertEqual(max(event["args"]["value"] for event in events if event["ph"] == "C"), 10**6)
        self.assertLess(len(events), 10_000)

    def test_losses_are_warned_of(self):
        made = MadeTrace(self.trace)
        made.add(1, "a:b")
        done = ctftrace("export", "--to", "chrome", "-o", self.dir / "out", made.write(discarded=5))
        self.assertIn("lost 5 events", done.stderr)
        self.assertIn("a:b", by("name", json.loads((self.dir / "out").read_text())["traceEvents"]))


class Folded(Case):
    def test_stacks_run_from_the_program_to_the_site_under_each_weight(self):
        trace = record(self.dir, build("heap.c", self.dir))
        self.assertEqual(by_last_frame(folded(trace))["churn"], 1000)
        self.assertEqual(by_last_frame(folded(trace, "--weight", "bytes"))["churn"], 64_000)
        self.assertEqual(by_last_frame(folded(trace, "-w", "peak")), {"hoard": 10**6})
        stack = {weight: stack for stack, weight in folded(trace, "-w", "leaked").items()}[2100]
        self.assertRegex(stack, r"^heap;main;leak;inlined_leak$")

    def test_waits_end_in_their_lock(self):
        stacks = folded(record(self.dir, build("locks.c", self.dir)), "--weight", "wait")
        self.assertEqual(len(stacks), 3)
        self.assertTrue(any(stack.endswith(";contend;mutex table_lock") for stack in stacks), stacks)

    def test_scopes_are_weighed_by_self_time_and_a_semicolon_starts_no_frame(self):
        made = MadeTrace(self.trace)
        made.add(10, "a:out;er_begin")
        made.add(20, "a:inner_begin")
        made.add(50, "a:inner_end", duration=30)
        made.add(110, "a:out;er_end", duration=100)
        self.assertEqual(folded(made.write()), {"a:out:er": 70, "a:out:er;a:inner": 30})

    def test_a_wrong_call_lists_the_choices(self):
        for flags in ((), ("--to", "svg"), ("--to", "chrome", "--weight", "bytes")):
            self.assertIn("folded", ctftrace("export", *flags, self.dir, status=2).stderr)
