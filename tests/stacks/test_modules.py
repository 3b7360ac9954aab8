"""The record of loaded objects, and the events of libc_dl."""
import re
import shutil
from pathlib import Path

import harness
from stacktrace import LINKED, Case, build, build_id, functions, plugin, twins


def loads(linked=False):
    return build("loads.c", "linked", *LINKED) if linked else build("loads.c", "loads")


class Record(Case):
    def test_a_module_has_its_path_its_build_id_and_all_of_its_data(self):
        for program in loads(), build("loads.c", "fixed", "-no-pie"):
            trace = self.traced(f"./{program.name}", "search", "self", "NULL", cwd=program.parent)
            module = trace.mark(1)[0].module
            self.assertEqual((module["path"], module["build_id"]), (str(program), build_id(program)))
            end = re.search(r"(\w+) B _end", harness.run("nm", program).stdout)[1]
            self.assertEqual(module["end"] - module["bias"], int(end, 16))

    def test_a_program_run_through_the_loader_has_its_own_path(self):
        program = loads(linked=True)
        loader = re.search(r"interpreter: (.*)]", harness.run("readelf", "-l", program).stdout)[1]
        trace = self.traced(loader, program, "search", "self", "NULL", linked=True)
        self.assertEqual(trace.mark(1)[0].module["path"], str(program))

    def test_a_relative_path_is_right_after_chdir_to_a_folder_with_the_same_name_in_it(self):
        alpha, omega = twins()
        shutil.copy(omega, self.dir / alpha.name)
        for linked in False, True:
            trace = self.traced(loads(linked), "then_chdir", "./alpha.so", self.dir,
                                cwd=alpha.parent, linked=linked)
            self.assertEqual(trace.mark(1)[1].module["path"], str(alpha))

    def test_plugins_at_one_address_keep_their_own_names_and_frame_sizes(self):
        for flags in (), ("-Wl,--build-id=none",):
            for linked in False, True:
                with self.subTest(flags=flags, linked=linked):
                    trace = self.traced(loads(linked), "in_turn", *twins(*flags) * 3, linked=linked)
                    places = self.done.stdout.split()
                    self.assertEqual(places[-1], places[-2])
                    for number, name in enumerate(["alpha", "omega"] * 3, 1):
                        self.assertEqual(functions(trace.mark(number)),
                                         ["leaf", name, "enter", "use", "in_turn", "main"])

    def test_a_plugin_rebuilt_under_the_same_name_is_a_new_module(self):
        originals = twins() * 2
        for linked in False, True:
            copies = [shutil.copy(path, self.dir / str(i)) for i, path in enumerate(originals)]
            trace = self.traced(loads(linked), "rebuilt", self.dir / "x.so", *copies, linked=linked)
            for number, original in enumerate(originals, 1):
                stack = trace.mark(number)
                self.assertEqual(stack[1].module["build_id"], build_id(original))
                self.assertEqual(functions(stack[3:]), ["use", "rebuilt", "main"])

    def test_one_plugin_loaded_again_and_again_is_noted_once_for_each_place(self):
        alpha = twins()[0]
        trace = self.traced(loads(), "in_turn", *[alpha] * 20)
        self.assertEqual(sum(module["path"] == str(alpha) for module in trace.modules),
                         len(set(self.done.stdout.split())))
        self.assertEqual(len(trace.named("libc_dl:load")), 20)
        self.assertEqual(len(trace.named("libc_dl:unload")), 20)

    def check_storm(self):
        harness.ctftrace("check", self.trace)
        traces = self.traces()
        for number, name in (1, "alpha"), (2, "omega"):
            self.assertEqual({tuple(functions(stack)) for trace in traces
                              for stack in trace.marks(number)},
                             {("leaf", name, "enter", "use", "churn")})
        self.assertEqual([functions(stack) for trace in traces for stack in trace.marks(3)],
                         [["leaf", "storm", "main"]] * 40)

    def test_stacks_stay_right_while_threads_swap_plugins_under_signals_and_forks(self):
        for linked in False, True:
            self.record(loads(linked), "storm", *twins(), linked=linked,
                        env={"CTFTRACE_EVENTS": "test:*, libc_mem:malloc[size > 77000]"})
            self.check_storm()

    def test_an_inherited_seccomp_filter_meets_no_unusual_call(self):
        self.record(loads(), "confine", loads(linked=True), "storm", *twins(), linked=True)
        self.check_storm()


class Events(Case):
    @staticmethod
    def story(trace):
        return [(event["name"].removeprefix("libc_dl:"), Path(event.get("path", "")).name)
                for event in trace.events if event["name"].startswith("libc_dl:")]

    def test_dlopen_and_dlclose_tell_of_each_object_that_they_move(self):
        needed = plugin("needed.so", "-nostartfiles")
        outer = plugin("outer.so", "-DMARK_AT_LOAD", "-Wl,--no-as-needed", needed)
        trace = self.traced(loads(), "in_turn", outer)
        self.assertEqual(self.story(trace),
                         [("load", "outer.so"), ("load", "needed.so"), ("dlopen", "outer.so"),
                          ("unload", "outer.so"), ("unload", "needed.so"), ("dlclose", "")])
        load = trace.named("libc_dl:load")[0]
        self.assertEqual((load["path"], load["build_id"]), (str(outer), build_id(outer)))
        self.assertTrue(load["start"] < int(self.done.stdout, 16) < load["end"])
        (opened,), (closed,) = trace.named("libc_dl:dlopen"), trace.named("libc_dl:dlclose")
        self.assertEqual((closed["handle"], closed["ret"]), (opened["handle"], 0))
        self.assertGreater(opened["duration"], 0)
        self.assertEqual(functions(trace.mark(9)), ["at_load", "in_turn", "main"])

    def test_a_bare_name_has_a_result_where_the_caller_has_no_search_path(self):
        trace = self.traced(loads(), "search", "self", "libm.so.6", "libabsent.so")
        self.assertEqual([bool(event["handle"]) for event in trace.named("libc_dl:dlopen")],
                         [True, False])

    def test_dlmopen_is_recorded_and_stacks_run_through_its_name_space(self):
        trace = self.traced(loads(), "in_name_space", twins()[0])
        (opened,) = trace.named("libc_dl:dlmopen")
        self.assertEqual(opened["name_space"], -1)
        self.assertIn(("unload", "alpha.so"), self.story(trace))
        self.assertEqual(functions(trace.mark(1))[:4], ["leaf", "alpha", "enter", "use"])

    def test_what_libc_loads_for_itself_is_seen(self):
        self.assertEqual(self.story(self.traced(loads(), "converter")), [("load", "ISO8859-5.so")])

    def test_every_kind_of_search_ends_as_it_does_untraced(self):
        hidden = plugin("hidden/libhidden.so", "-nostartfiles")
        names = ["libhidden.so", "$ORIGIN/hidden/libhidden.so", "libabsent.so", "/absent.so", "",
                 "NULL", "libm.so.6"]
        runpath, rpath = (f"-Wl,--{tags}-new-dtags,-rpath,{hidden.parent}"
                          for tags in ("enable", "disable"))
        cases = [(loads(), "self"), (loads(), plugin("runpath.so", runpath)),
                 (build("loads.c", "runpath", runpath), "self"),
                 (build("loads.c", "runpath", runpath), plugin("plain.so")),
                 (build("loads.c", "rpath", rpath), plugin("plain.so"))]
        for program, caller in cases:
            with self.subTest(program=program.name, caller=caller):
                trace = self.traced(program, "search", caller, *names)
                self.assertEqual(self.done.stdout,
                                 harness.run(program, "search", caller, *names).stdout)
                self.assertEqual(len(trace.named("libc_dl:dlopen")), len(names) + (caller != "self"))
                self.assertEqual(self.story(trace).count(("load", "libhidden.so")), 1)
