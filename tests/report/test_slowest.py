"""The section `slowest`, `report --by`, and the scopes that were open at a crash."""
from cases import MadeTrace, build, by, new_folder, pick, record, report
from harness import LINK, Case, ctftrace


class Jobs(Case):
    @classmethod
    def setUpClass(cls):
        folder = new_folder()
        cls.program = build("jobs.c", folder, link=LINK)
        cls.jobs = record(folder, cls.program, flags=())

    def test_the_holder_and_those_that_waited_for_it_are_named(self):
        rows = report(self.jobs)["slowest"]
        self.assertEqual(rows, sorted(rows, key=lambda row: -row["duration_ns"]))
        runs = {row["fields"]["id"]: row for row in rows if row["name"] == "job:run"}
        self.assertEqual(len(runs), 10)
        self.assertEqual(runs[7]["fields"], {"id": 7, "queue": 'sl"ow', "status": 200, "end.id": -7})
        parts = by("name", runs[7]["parts"])
        self.assertEqual(set(parts), {"job:save", "usleep"})
        self.assertEqual(pick(parts["usleep"], "kind count holding"), ("idle", 1, "ledger"))
        self.assertGreater(parts["usleep"]["time_ns"], 490e6)
        for number in 8, 9:
            wait = by("kind", runs[number]["parts"])["lock"]
            self.assertEqual(pick(wait, "object holder_tid holder_scope holder_fields"),
                             ("ledger", runs[7]["tid"], "job:run", runs[7]["fields"]))
        self.assertEqual(next(row for row in rows if row["name"] == "job:save" and
                              row["tid"] == runs[7]["tid"])["within"], "job:run " + runs[7]["label"])

    def test_one_command_tells_the_story(self):
        text = ctftrace("report", "-s", "slowest", self.jobs).stdout
        self.assertRegex(text, r"job:run +id=7 .* ms in usleep, holding ledger\n")
        self.assertRegex(text, r"job:run +id=8 .* for ledger, held (at first )?by job:run id=7 ")
        self.assertRegex(text, r"\n +\S+ .s in job:save\n")
        self.assertIn("in usleep, holding ledger", ctftrace("report", "--html", "-", self.jobs).stdout)

    def test_groups_add_up_to_their_scope(self):
        whole = by("name", report(self.jobs)["scopes"])["job:run"]
        rows = report(self.jobs, "--by", "queue")["scopes"]
        self.assertEqual({pick(row, "name group count") for row in rows},
                         {("job:run", "quick", 21), ("job:run", 'sl"ow', 3), ("job:save", None, 24)})
        for key in "total_ns", "self_ns":
            self.assertEqual(sum(row[key] for row in rows if row["group"]), whole[key])

    def test_a_field_of_the_end_groups_too(self):
        for field, group, count in ("status", "200", 24), ("end.id", "-7", 1):
            self.assertEqual(by("group", report(self.jobs, "--by", field)["scopes"])[group]["count"], count)

    def test_an_unknown_field_is_refused_with_the_known_ones(self):
        done = ctftrace("report", "--by", "url", self.jobs, status=2)
        self.assertIn("--by url: no scope has that field; try one of id, queue, status, end.id\n", done.stderr)

    def test_samples_are_parts_and_an_async_run_has_only_its_fields(self):
        runs = by("name", report(record(self.dir, self.program, "think", flags=("--cpu",)))["slowest"])
        self.assertEqual(pick(runs["job:order"], "fields parts"), ({"item": "tea", "price": 4}, None))
        self.assertEqual(runs["job:think"]["fields"], {"sizes": [1, 2, 3]})
        self.assertEqual(pick(runs["job:think"]["parts"][0], "kind name"), ("cpu", "think"))
        self.assertAlmostEqual(runs["job:think"]["parts"][0]["time_ns"], 200e6, delta=70e6)

    def test_a_crash_names_the_open_scopes(self):
        self.assertIsNone(report(self.jobs)["processes"][0]["open_scopes"])
        for flags in (), ("--flight",):
            trace = self.dir / f"crash-{len(flags)}"
            ctftrace("record", "-o", trace, *flags, "--", self.program, "crash", status=None, cwd=self.dir)
            [process] = report(trace)["processes"]
            self.assertEqual(process["crashed_in"] is not None, bool(flags))
            self.assertEqual([pick(row, "name fields tid") for row in process["open_scopes"]],
                             [("job:save", {}, process["pid"]),
                              ("job:run", {"id": 3, "queue": "quick"}, process["pid"])])
            self.assertIn(' with open scopes: job:save < job:run id=3 queue="quick" (jobs ',
                          ctftrace("report", trace).stdout)


class Made(Case):
    def setUp(self):
        super().setUp()
        self.made = MadeTrace(self.dir)

    def scope(self, name, begin, end, tid=100, **fields):
        self.made.add(begin, f"{name}_begin", tid, **fields)
        self.made.add(end, f"{name}_end", tid)

    def wait(self, begin, end, tid, holder, error=0):
        self.made.call(end, "libc_lock:pthread_mutex_lock", tid=tid, lock=0x50, holder=holder,
                       duration=end - begin, error=error)

    def parts(self, name, *flags, **options):
        trace = self.dir if self.made.folder.exists() else self.made.write(**options)
        return by("name", report(trace, *flags)["slowest"])[name]["parts"]

    def test_the_longest_runs_of_each_scope_are_kept(self):
        lengths = [n * 37 % 101 + 1 for n in range(101)]
        for n, length in enumerate(lengths):
            self.scope("a:many", 1000 * n, 1000 * n + length, n=n)
        self.scope("a:rare", 200000, 200001)
        trace = self.made.write()
        self.assertEqual([pick(row, "duration_ns start_ns fields") for row in report(trace)["slowest"]],
                         [(length, 1000 * lengths.index(length), {"n": lengths.index(length)})
                          for length in range(101, 91, -1)] + [(1, 200000, {})])
        self.assertEqual(len(report(trace, "-n", "all")["slowest"]), 102)

    def test_parts_are_children_and_calls_at_any_depth(self):
        self.scope("a:outer", 0, 1000)
        for at in 100, 500:
            self.scope("a:middle", at, at + 300)
            self.scope("a:inner", at + 100, at + 200)
            self.made.call(at + 190, "libc_lock:usleep", duration=at // 10)
        self.made.call(2000, "libc_lock:usleep", duration=500)
        self.assertEqual([pick(part, "kind name count time_ns max_ns") for part in self.parts("a:outer")],
                         [("scope", "a:middle", 2, 600, 300), ("idle", "usleep", 2, 60, 50)])
        self.assertIsNone(self.parts("a:outer", "--begin", "+400ns"))
        self.assertIsNone(self.parts("a:outer", "-e", "a:outer*"))

    def test_a_long_call_stands_out_among_too_many_parts(self):
        self.scope("a:scan", 0, 900000)
        for n in range(500):
            self.made.call(1000 + 100 * n, "libc_io:unlink", path=f"/f{n}", duration=10)
        self.made.call(800000, "libc_io:unlink", path="/slow", duration=700000)
        parts = self.parts("a:scan")
        self.assertEqual([pick(part, "name object time_ns") for part in parts[:2]],
                         [("unlink", "/slow", 700000), ("(others)", None, 4520)])
        self.assertEqual(sum(part["count"] for part in parts), 501)

    def test_runs_that_overlap_have_no_parts(self):
        self.scope("a:first", 0, 500)
        self.scope("a:second", 100, 900)
        self.made.call(400, "libc_lock:usleep", duration=200)
        self.assertEqual([self.parts("a:first"), self.parts("a:second")], [None, None])

    def test_a_run_with_dropped_events_has_no_parts(self):
        self.made.add(0, "a:run_begin")
        self.made.call(400, "libc_lock:usleep", duration=200)
        self.made.add(900, "a:run_end", duration=900)
        self.assertIsNone(self.parts("a:run", discarded=3))

    def test_a_holder_is_named_as_far_as_it_is_known(self):
        self.scope("a:sleeper", 0, 2000, id=1)
        self.made.call(1900, "libc_lock:usleep", duration=1500)
        self.scope("a:brief", 0, 350, 101, id=2)
        for name, tid, begin, end, holder in (("a:early", 102, 300, 1950, 101), ("a:late", 103, 500, 1960, 100),
                                              ("a:unknown", 104, 2100, 2500, 0), ("a:stranger", 105, 2100, 2500, 77),
                                              ("a:moment", 106, 100, 200, 101)):
            self.scope(name, begin - 1, end + 1, tid)
            self.wait(begin, end, tid, holder)
        self.assertEqual({name: pick(self.parts(f"a:{name}")[0], "holder_tid holder_fields held_ns")
                          for name in ("early", "late", "unknown", "stranger", "moment")},
                         {"early": (100, {"id": 1}, 1500), "late": (100, {"id": 1}, 1400),
                          "unknown": (None, None, None), "stranger": (None, None, None),
                          "moment": (101, {"id": 2}, None)})

    def test_a_call_after_the_lock_was_seen_is_not_said_to_hold_it(self):
        self.scope("a:sleeper", 0, 2000)
        self.made.call(1900, "libc_lock:usleep", duration=1500)
        self.wait(300, 1950, 101, 100)
        self.assertIsNone(self.parts("a:sleeper")[0]["holding"])
