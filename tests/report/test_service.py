"""examples/service.cc: coroutines on two pools and two processes, as Perfetto takes them."""
import json
import unittest

from cases import by, new_folder, pick, report
from harness import BUILD, SOURCE, Case, compile_program, ctftrace, run
from scripted import Scripted, random_script, slices, step

REQUESTS = 40
ENGINES = sorted(BUILD.glob("perfetto/**/web_dist/*/engine_bundle.js"))
FAULTS = "select json_group_array(name) from stats where value and severity != 'info'"
needs_perfetto = unittest.skipUnless(ENGINES, "Perfetto's trace processor is absent")


def ask_perfetto(trace, *queries):
    file = trace.with_suffix(".json")
    ctftrace("export", "--to", "chrome", "-o", file, trace)
    done = run("node", SOURCE / "tests/report/perfetto.js", ENGINES[-1].parent, file, *queries)
    return [json.loads(line) for line in done.stdout.splitlines()]


def expected_request(id_):
    return f"/items/{id_}", 200 if id_ % 4 else 404


class Service(Case):
    @classmethod
    def setUpClass(cls):
        folder = new_folder()
        service = compile_program(SOURCE / "examples/service.cc", folder / "service", "-std=c++20", "-O1",
                                  "-Wall", "-Wextra", "-Werror")
        cls.recorded = folder / "trace"
        run(service, REQUESTS, env={"CTFTRACE_OUTPUT": cls.recorded})

    def test_each_request_is_one_slice_with_the_fields_of_both_ends(self):
        requests = [each for each in slices(self.recorded) if each["name"] == "http:request"]
        self.assertEqual(sorted(pick(each["args"], "async_id url status") for each in requests),
                         [(id_, *expected_request(id_)) for id_ in range(1, REQUESTS + 1)])
        self.assertEqual({name: row["count"] for name, row in by("name", report(self.recorded)["scopes"]).items()},
                         dict.fromkeys(("http:request", "http:parse", "db:call", "db:query"), REQUESTS))

    @needs_perfetto
    def test_perfetto_follows_each_request_through_both_processes(self):
        faults, found, links = ask_perfetto(
            self.recorded, FAULTS,
            """select json_group_array(json_array(slice.id, slice.name, upid, extract_arg(arg_set_id, 'args.url'),
                                                  extract_arg(arg_set_id, 'args.status')))
               from slice left join (select thread_track.id as track, upid from thread_track join thread using (utid))
               on track_id = track""",
            "select json_group_array(json_array(slice_out, slice_in)) from flow")
        self.assertEqual(faults, [])
        found, following = {row[0]: row[1:] for row in found}, dict(links)
        requests = [id_ for id_, row in found.items() if row[0] == "http:request"]
        self.assertCountEqual([tuple(found[id_][2:]) for id_ in requests],
                              map(expected_request, range(1, REQUESTS + 1)))
        for id_ in requests:
            path = []
            while (id_ := following.get(id_)) is not None:
                path.append(found[id_])
            self.assertEqual([row[0] for row in path],
                             ["ctftrace:flow", "http:parse", "db:call", "db:query", "ctftrace:flow"])
            self.assertNotEqual(path[2][1], path[3][1])


class Tangles(Scripted):
    @needs_perfetto
    def test_perfetto_takes_random_runs_and_flows_whole(self):
        steps = [line for n, given in enumerate(random_script(1, 600, wildness=0.5))
                 for line in (given, *[step("flow", n % 7, thread=n % 3)] * (n % 4 == 0))]
        for rules in ("*", "*, app:*[duration < 1000s]"):
            trace = self.record(steps, rules)
            faults, durations = ask_perfetto(trace, FAULTS, "select json_group_array(dur) from slice where dur")
            self.assertEqual(faults, [])
            expected = sorted(each["end"] - each["start"] for each in slices(trace))
            for duration, true in zip(sorted(durations), expected, strict=True):
                self.assertAlmostEqual(duration, true, delta=1)
