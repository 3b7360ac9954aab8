"""`export --to pprof` as pprof reads it, and the shape of `--to speedscope`. test_page.py opens that one."""
import json
import re
import unittest

from cases import PROGRAMS, MadeTrace, build, by, new_folder, record, report, spender
from harness import BUILD, Case, ctftrace, run
from scripted import Scripted, random_script

PPROF = BUILD / "pprof/pprof"


@unittest.skipUnless(PPROF.exists(), "pprof is absent: ./dev check gets it")
class Pprof(Case):
    def pprof(self, trace, weight, *flags):
        profile = self.dir / "profile.pb.gz"
        ctftrace("export", "--to", "pprof", "-o", profile, *(["-w", weight] if weight else []), trace)
        self.assertEqual(profile.read_bytes()[:2], b"\x1f\x8b")
        done = run(PPROF, *flags, profile, env={"HOME": self.dir})
        self.assertEqual(done.stderr.replace("Main binary filename not available.\n", ""), "")
        return done.stdout

    def top(self, trace, weight, *flags):
        """Each name's flat and cumulative weight."""
        text = self.pprof(trace, weight, "-top", "-nodefraction=0", *flags)
        rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)", text, re.M)
        return {name: (int(flat), int(total)) for flat, total, name in rows}

    def test_the_heap_has_all_its_figures_and_its_lines(self):
        trace = record(self.dir, build("heap.c", self.dir))
        self.assertEqual(self.top(trace, None)["churn"], (1000, 1000))
        self.assertEqual(self.top(trace, None, "-sample_index=alloc_space", "-unit=B")["churn"], (64_000, 64_000))
        self.assertEqual(self.top(trace, "peak", "-unit=B")["hoard"], (10**6, 10**6))
        line = (PROGRAMS / "heap.c").read_text().split("the leaking line")[0].count("\n") + 1
        self.assertEqual(self.top(trace, "leaked", "-unit=B", "-lines")[f"inlined_leak {PROGRAMS}/heap.c:{line}"],
                         (2100, 2100))

    def test_waits_are_those_of_the_report(self):
        trace = record(self.dir, build("locks.c", self.dir))
        locks, top = by("name", report(trace)["locks"]), self.top(trace, "wait", "-unit=ns")
        self.assertEqual(top["mutex table_lock"][0], locks["table_lock"]["wait_ns"])
        self.assertEqual(top["contend"], (0, sum(lock["wait_ns"] for lock in locks.values())))

    def test_cpu_time_is_that_of_the_report(self):
        trace = record(self.dir, spender(), "burn", flags=("--cpu",))
        row = by("function", report(trace)["cpu"])["fifth"]
        self.assertEqual(self.top(trace, None, "-unit=ns")["fifth"], (row["self_ns"], row["total_ns"]))

    def test_names_stay_text_and_an_empty_profile_opens(self):
        made = MadeTrace(self.trace)
        made.add(10, "a::b<c>(d)_begin")
        made.add(40, "a::b<c>(d)_end", duration=30)
        trace = made.write()
        self.assertEqual(self.top(trace, None, "-unit=ns"), {"a::b<c>(d)": (30, 30)})
        self.assertIn("cpu/nanoseconds", self.pprof(trace, "cpu", "-raw"))


def speedscope(trace, *flags):
    file = json.loads(ctftrace("export", "--to", "speedscope", *flags, trace).stdout)
    return [frame["name"] for frame in file["shared"]["frames"]], by("name", file["profiles"])


class Speedscope(Scripted):
    def test_each_name_is_one_frame_and_timelines_have_the_totals_of_the_report(self):
        for wildness in (0, 0.3):
            trace = self.record(random_script(7, 300, wildness))
            names, profiles = speedscope(trace)
            self.assertEqual(len(names), len(set(names)))
            totals = dict.fromkeys(names, 0)
            for profile in profiles.values():
                stack, now = [], profile["startValue"]
                for event in profile.get("events", []):
                    self.assertTrue(now <= event["at"] <= profile["endValue"])
                    now = event["at"]
                    if event["type"] == "O":
                        stack.append(event)
                    else:
                        self.assertEqual(stack[-1]["frame"], event["frame"])
                        totals[names[event["frame"]]] += now - stack.pop()["at"]
                self.assertEqual(stack, [])
            self.assertTrue(any(totals.values()))
            for scope in report(trace)["scopes"]:
                if not wildness and scope["kind"] == "scope":
                    self.assertAlmostEqual(totals[scope["name"]], scope["total_ns"], delta=scope["total_ns"] / 100)

    def test_each_weight_is_a_profile(self):
        folder = new_folder()
        trace = record(folder, build("heap.c", folder))
        self.assertEqual(list(speedscope(trace)[1])[:4], ["allocations", "bytes", "peak", "leaked"])
        names, profiles = speedscope(trace, "-w", "peak")
        self.assertEqual([([[names[i] for i in stack] for stack in profile["samples"]], profile["weights"], profile["unit"])
                          for profile in profiles.values()], [([["heap", "main", "hoard"]], [10**6], "bytes")])
