"""-finstrument-functions: who records, how calls pair, their names, and the rules that pick them."""
import collections
import itertools
import re
import shutil
import unittest

from cases import PROGRAMS, by, new_folder, pick, record, report
from harness import BUILD, CTFTRACE, CXX, LINK, SANITIZE, Case, chrome_events, compile_program, ctftrace, events, run

CALLS = ["main", "json::Parser::Parser", "main::{lambda}::operator()", "json::Parser::parse",
         "json::Parser::operator<", "hidden", "nap", "nap", "json::Parser::~Parser"]
PLUGIN_CALLS = ["plug", "inside_plugin"]
STATIC = [BUILD / "packaging/libctftrace.a"]


def instrumented(source, output, *flags, link=(), compiler=None):
    return compile_program(PROGRAMS / source, output, "-O0", "-finstrument-functions", "-fno-sanitize=all",
                           *flags, link=list(link), compiler=compiler)


def names(trace, *flags):
    """The functions that were entered, sorted. Each must have as many exits."""
    seen = {"libc_func:entry": [], "libc_func:exit": []}
    for event in events(trace, *flags):
        if event["name"] in seen:
            seen[event["name"]].append(event["labels"]["function"])
    entered, left = map(sorted, seen.values())
    assert entered == left, seen
    return entered


class Pairing(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = new_folder()
        cls.compilers = [CXX] + [["clang++"]] * bool(shutil.which("clang++"))
        cls.programs = [
            instrumented("jumps.cpp", cls.folder / f"{number}{level}{way}", level, way, "-pthread", compiler=compiler)
            for (number, compiler), level, way in itertools.product(enumerate(cls.compilers), ("-O0", "-O2"),
                                                                    ("-DJUMP", "-DTHROW"))]

    def traces(self, scenario, *flags):
        return [(program.name, record(self.folder, program, scenario, flags=("-e", "libc_func:*", *flags)))
                for program in self.programs]

    def check(self, scenario, paths, counts, left):
        """`left` are the calls that a jump leaves; they may return where it is an exception."""
        for name, trace in self.traces(scenario):
            with self.subTest(name):
                folded = ctftrace("export", "--to", "folded", "--weight", "time", trace).stdout
                found = [re.sub(r"\(.*?\)| \d+$", "", line) for line in folded.splitlines()]
                self.assertEqual({path for path in found if path.endswith("work")}, paths)
                rows = {row["name"].split("(")[0]: row for row in report(trace)["scopes"]}
                expected = {function: (count, 0) for function, count in counts.items()}
                for function, count in left.items():
                    returned = counts.get(function, 0)
                    unwound = "THROW" in name and not rows[function]["unfinished"]
                    expected[function] = (returned + count, 0) if unwound else (returned, count)
                self.assertEqual({function: pick(rows[function], "count unfinished") for function in expected},
                                 expected)
                self.assertEqual(sum(row["self_ns"] for row in rows.values()), rows["main"]["total_ns"])

    def test_a_call_after_a_jump_stands_under_its_caller(self):
        self.check("plain", {"main;plain;work"}, {"work": 3, "plain": 1}, {"parse": 3, "reject": 3})

    def test_a_jump_to_the_middle_of_a_recursion(self):
        self.check("recursion", {"main;recursion;descend;descend;descend;work"}, {"work": 2, "descend": 9},
                   {"descend": 9, "reject": 3})

    def test_a_jump_out_of_an_inlined_function(self):
        self.check("inlined", {"main;inlined;tidy;work"}, {"work": 3, "tidy": 3}, {"check": 3, "reject": 3})

    def test_one_instruction_calls_another_function_after_a_jump(self):
        self.check("dispatch", {"main;dispatch;work"}, {"work": 3}, {"parse": 3, "reject": 3})

    def test_frames_that_grow(self):
        self.check("alloca", {"main;" + "grow;" * depth + "work" for depth in (1, 2, 3)}, {"work": 3, "grow": 3}, {})

    def test_a_handler_on_a_stack_below_or_above(self):
        for scenario in "signals", "signals-above":
            self.check(scenario, {"main;signals;work"}, {"work": 3, "on_signal": 2}, {"on_signal": 1})

    def test_heavily_inlined_code_with_no_jump_has_no_unfinished_call(self):
        for compiler in self.compilers:
            program = instrumented("containers.cpp", self.folder / "containers", "-O2", "-D_GLIBCXX_ASSERTIONS", compiler=compiler)
            trace = record(self.folder, program, flags=("-e", "libc_func:*"))
            rows = report(trace)["scopes"]
            self.assertEqual(2 * sum(row["count"] for row in rows), len(events(trace, "-e", "libc_func:*")))
            self.assertEqual(sum(row["self_ns"] for row in rows), by("name", rows)["main"]["total_ns"])

    def test_coroutines_keep_their_own_durations(self):
        for name, trace in self.traces("coroutines"):
            with self.subTest(name):
                first, second, first_end, second_end = (
                    event["offset_ns"] for event in events(trace, "-e", "libc_func:*[function == pause_task]"))
                durations = first_end - first, second_end - second
                self.assertEqual(pick(by("name", report(trace)["scopes"])["pause_task(int)"], "count unfinished max_ns"),
                                 (2, 0, max(durations)))

    def test_a_duration_picks_only_calls_that_returned(self):
        for scenario, function, count in ("recursion", "descend", 9), ("coroutines", "task", 2), ("alloca", "grow", 3):
            rule = f"libc_func:*[function == {function} && duration > 1ms]"
            for (name, whole), (_, picked) in zip(self.traces(scenario), self.traces(scenario, "-e", f"-*,{rule}")):
                if "JUMP" in name or name.startswith("1"):
                    with self.subTest(name, scenario=scenario):
                        self.assertEqual(names(picked), [function] * count)
                        self.assertEqual(names(whole, "-e", rule), [function] * count)


class Named(Case):
    @classmethod
    def setUpClass(cls):
        cls.folder = new_folder()
        cls.plugin = instrumented("named.cpp", cls.folder / "plugin.so", "-DPLUGIN", "-shared", "-fPIC")
        cls.program = instrumented("named.cpp", cls.folder / "named", "-pie", "-fPIE", "-ldl")
        cls.whole = record(cls.folder, cls.program, cls.plugin, flags=())

    def stripped(self):
        run("strip", "-o", self.dir / "stripped", self.program)
        return self.dir / "stripped"

    def test_print_names_functions_and_json_keeps_addresses(self):
        self.assertEqual(names(self.whole), sorted(CALLS + PLUGIN_CALLS))
        self.assertIsInstance(events(self.whole, "-e", "libc_func:*")[0]["fields"]["function"], int)
        self.assertRegex(ctftrace("print", self.whole).stdout,
                         r"libc_func:entry function=json::Parser::parse call_site=0x\w+\n.*"
                         r"libc_func:exit function=json::Parser::parse\n")

    def test_rules_mean_the_same_when_recording_and_reading(self):
        for rule, expected in {
            'libc_func:*[function ~ "json::*"]': [name for name in CALLS if name.startswith("json")],
            "libc_func:*[function == inside_plugin || function == hidden]": ["hidden", "inside_plugin"],
            '-libc_func:*[function ~ "*::*"]': ["main", "hidden", "nap", "nap", *PLUGIN_CALLS],
            "libc_func:*[duration > 190ms]": ["main", "nap"],
            "libc_func:*[function == nap && duration < 190ms]": ["nap"],
            "libc_func:*[function == plug || duration > 190ms]": ["main", "nap", "plug"],
            "-libc_func:*[duration < 190ms]": ["main", "nap"],
        }.items():
            with self.subTest(rule):
                picked = record(self.dir, self.program, self.plugin, flags=("-e", rule))
                self.assertEqual(names(picked), sorted(expected))
                self.assertEqual(names(picked, "-e", rule), sorted(expected))
                self.assertEqual(names(self.whole, "-e", rule), sorted(expected))
                for rows in report(picked)["scopes"], report(self.whole, "-e", rule)["scopes"]:
                    self.assertEqual(sum(row["count"] for row in rows), len(expected))

    def test_a_call_that_is_written_late_has_its_true_start(self):
        trace = record(self.dir, self.program, flags=("-e", "libc_func:*[duration > 190ms]"))
        slices = by("name", chrome_events(trace))
        outer, inner = slices["main"], slices["nap(int)"]
        self.assertGreaterEqual(inner["dur"], 199_000)
        self.assertLess(outer["ts"], inner["ts"])

    def test_enable_changes_the_names(self):
        process = self.start(CTFTRACE, "record", "-o", self.trace, "-e", "libc_func:*[function == hidden]", "--",
                             self.program, self.plugin, text=True)
        self.assertEqual(process.stdout.readline(), "done\n")
        ctftrace("enable", process.pid, 'libc_func:*[function ~ "*plug*"]')
        process.communicate("\n")
        self.assertEqual(names(self.trace), sorted(["hidden", *PLUGIN_CALLS]))

    def test_a_slow_call_causes_a_snapshot(self):
        for limit, count in ("190ms", 1), ("1000s", 0):
            trace = record(self.dir, self.program, flags=(
                "--flight", "--snapshot-on", f"libc_func:exit[function == nap && duration > {limit}]"))
            self.assertEqual(len(list(trace.glob("**/metadata"))), count)

    def test_a_name_that_no_function_has_gets_a_warning(self):
        rule = 'libc_func:*[function == "nap(int)" || function == hidden]'
        for said in (ctftrace("print", "-e", rule, self.whole).stderr,
                     ctftrace("record", "-o", self.trace, "-e", rule, "--", self.program).stderr):
            self.assertRegex(said, r"no function .* is named nap\(int\); leave out parameters")
            self.assertNotIn("named hidden", said)

    def test_names_in_a_stripped_program_are_refused(self):
        said = ctftrace("record", "-o", self.trace, "-e", "libc_func:*[function == nap]", "--", self.stripped(),
                        status=2).stderr
        self.assertIn("stripped is stripped", said)

    def test_a_stripped_child_says_so_and_keeps_its_calls(self):
        said = ctftrace("record", "-o", self.trace, "-e", "libc_func:*[function == nap]", "--", "env",
                        self.stripped()).stderr
        self.assertEqual(said.count("stripped is stripped"), 1)
        self.assertEqual(collections.Counter(event["name"] for event in events(self.trace, "-e", "libc_func:*")),
                         {"libc_func:entry": len(CALLS), "libc_func:exit": len(CALLS)})


@unittest.skipIf(SANITIZE, "a program that links a sanitized library cannot be preloaded")
class Linked(Case):
    def check(self, program, *arguments, calls=CALLS, output="done\n"):
        """Alone and under the preload library."""
        self.assertEqual(run(program, *arguments, env={"CTFTRACE_OUTPUT": self.dir / "alone"}).stdout, output)
        self.assertEqual(ctftrace("record", "-o", self.trace, "--", program, *arguments).stdout, output)
        for trace in self.dir / "alone", self.trace:
            self.assertEqual(names(trace), sorted(calls))
            shutil.rmtree(trace)

    def test_the_shared_library_records_each_call_once(self):
        plugin = instrumented("named.cpp", self.dir / "plugin.so", "-DPLUGIN", "-shared", "-fPIC", link=LINK)
        self.check(instrumented("named.cpp", self.dir / "named", link=LINK), plugin, calls=CALLS + PLUGIN_CALLS)

    def test_list_has_the_events_only_for_an_instrumented_program(self):
        program = instrumented("named.cpp", self.dir / "named", link=LINK)
        self.assertIn("libc_func:entry", ctftrace("list", program).stdout)
        self.assertNotIn("libc_func", ctftrace("list", BUILD / "libctftrace/.libs/libctftrace.so").stdout)

    def test_the_static_library_records_each_call_once(self):
        self.check(instrumented("named.cpp", self.dir / "named", link=STATIC))

    def test_a_fully_static_program_picks_by_name(self):
        program = instrumented("named.cpp", self.dir / "named", "-static", link=STATIC)
        run(program, env={"CTFTRACE_OUTPUT": self.trace, "CTFTRACE_EVENTS": "libc_func:*[function == nap]"})
        self.assertEqual(names(self.trace), ["nap", "nap"])

    def test_another_librarys_hooks_still_run(self):
        hooks = instrumented("own_hooks.c", self.dir / "hooks.so", "-shared", "-fPIC")
        for link in LINK, STATIC:
            self.check(instrumented("named.cpp", self.dir / "named", link=[*link, "-Wl,--no-as-needed", hooks]),
                       output=f"done\n{len(CALLS)} entries, {len(CALLS)} exits\n")

    def test_the_programs_own_hooks_take_the_calls(self):
        hooks = instrumented("own_hooks.c", self.dir / "hooks.o", "-c")
        for link in LINK, STATIC:
            program = instrumented("named.cpp", self.dir / "named", hooks, link=link)
            self.assertEqual(ctftrace("record", "-o", self.trace, "--", program).stdout,
                             f"done\n{len(CALLS)} entries, {len(CALLS)} exits\n")
