"""What the stock readers show for each kind, and for names, sizes and moments that are awkward."""
import re
import sys
from pathlib import Path

from harness import BUILD, LIBRARY_DIR, SANITIZE, SOURCE, Case, compile_program, events, info, run
from stock import READERS, payloads, read, record

CASES = BUILD / "tests/types/cases"
EXAMPLE = [
    ("integers", {"small": 255, "large": -2**63, "flags": 0xcafe, "mode": 0o644, "mask": 5,
                  "ready": (["true"], 1), "address": 0x1000}),
    ("bits", {"version": 4, "drift": -16, "offset": 2**39 - 1, "first": 2748, "second": 21, "padding": 0}),
    ("layout", {"port": 8080, "converted": 1, "placed": 2}),
    ("floats", {"narrow": "0.5", "not_a_number": "nan", "infinite": "-inf", "negative_zero": "-0",
                "wide": "-1.5"}),
    ("texts", {"utf8": "größe", "plain": "plain", "cut": "trunc", "fixed": "eth0", "part": "part",
               "raw_length": 2, "raw": [2, 0x42]}),
    ("compounds", {"state": (["syn sent"], 10),
                   "route": {"name": "default", "gateway": {"addr": 0x7f000001, "port": 80}},
                   "mac": [2, 0x42, 0xac, 0x11, 0, 2], "peers_length": 2,
                   "peers": [{"addr": 0x7f000001, "port": 80}, {"addr": 0, "port": 443}]}),
    ("existing", {"sample": {"channel": 3, "reading": 1234567890123, "gain": 4095, "range": 17,
                             "padding": 0}}),
    ("missing", {"id": 1, "rtt": 250, "note": "complete"}),
    ("missing", {"id": 2, "rtt": 0, "note": ""}),
]


class Values(Case):
    maxDiff = None

    def case(self, *arguments, **settings):
        return record(CASES, *arguments, trace=self.trace, **settings).stdout

    def stream_bytes(self):
        return b"".join(path.read_bytes() for path in self.trace.glob("*/stream_*"))

    def test_the_example_reads_back_under_both_header_types(self):
        for header in "compact", "large":
            record(BUILD / "examples/types", trace=self.dir / header, header=header)
            for reader in READERS:
                printed = payloads(self.dir / header, reader)
                wide = printed[3][1]["wide"]  # Its exact parts differ between machines.
                if "mantissa" in wide:
                    self.assertEqual((wide["mantissa"], wide["exponent"], wide["sign"]), (3 << 62, 16383, 1))
                printed[3][1]["wide"] = wide["value"]
                self.assertEqual(printed, [(f"types:{name}", fields) for name, fields in EXAMPLE])

    def test_python_traces_through_ctypes(self):
        if SANITIZE:
            self.skipTest("Python cannot load a sanitized library")
        record(sys.executable, SOURCE / "examples/from_python.py", LIBRARY_DIR / "libctftrace.so",
               trace=self.trace)
        first, second = read("babeltrace2", self.trace)
        self.assertEqual(first[:2], ("python:request", {"id": 1, "path": "/index.html",
                                                        "method": (["get"], 0), "seconds": "0.25"}))
        self.assertEqual((second[1]["path"], second[2]["missing_fields"]), ("/größe", 0b1000))

    def test_32_fields_work(self):
        self.case("wide")
        self.assertEqual(list(payloads(self.trace)[0][1].values()), list(range(32)))

    def test_keywords_clashing_names_and_odd_labels_keep_their_values(self):
        self.case("odd_names")
        (name, fields), *labelled = payloads(self.trace)
        self.assertEqual((name, fields), ("struct:enum", {
            "event": 1, "typealias": 2, "Bool": 3, "a": 4, "_a": 5, "__b": 6, "_b_6": 7, "b_7": 8,
            "gr_c3_b6_c3_9fe": 9, "data_length_": 1, "data": [1], "data_length": 10, "padding": 7,
            "padding_": 0}))
        self.assertEqual([fields["label"][0][0] for _, fields in labelled],
                         [r"say \"hi\"", r"back\\slash", "} ; /* é", "a, b (c)", "EINTR", r"tab\tline\n"])
        self.assertIn('"say "hi"" : container = 0', run("babeltrace", self.trace).stdout)

    def test_arguments_are_evaluated_once_and_only_while_the_event_is_on(self):
        self.assertEqual(run(CASES, "lazy").stdout, "0 0\n")
        self.assertEqual(self.case("lazy", events="-*"), "0 0\n")
        self.assertEqual(self.case("lazy"), "6 1\n")

    def test_a_span_is_timed_even_where_its_begin_is_off(self):
        self.case("spans", events="t:scope_end,t:span_end")
        (first, span), (second, scope) = payloads(self.trace)
        self.assertEqual((first, second), ("t:span_end", "t:scope_end"))
        self.assertTrue(19e6 < span["duration"] <= scope["duration"] < 60e9, (span, scope))

    def test_the_caller_is_the_function_that_holds_the_macro(self):
        starts = [int(line, 16) for line in self.case("callers", context="caller").split()]
        sizes = {name: int(size, 16) for size, name in
                 re.findall(r"(\w+) t (calls_\w+)$", run("nm", "-S", CASES).stdout, re.M)}
        callers = [context["caller"] for name, _, context in read("babeltrace2", self.trace)
                   if name != "ctftrace:module"]
        for name, start, caller in zip(("declared", "printf", "instant"), starts, callers, strict=True):
            self.assertIn(caller - start, range(1, sizes[f"calls_{name}"] + 1), name)

    def assert_every_length(self):
        self.assertEqual([tuple(fields.values()) for _, fields in payloads(self.trace, "babeltrace")],
                         [(("0123456789" * 7)[:n], n) for n in range(71) for _ in range(3)])

    def test_strings_of_every_length_may_end_where_memory_ends(self):
        self.case("lengths")
        self.assert_every_length()

    def test_strings_are_read_within_their_bounds_under_address_sanitizer(self):
        if SANITIZE:
            self.skipTest("the whole build is sanitized")
        program = compile_program(Path(__file__).parent / "programs/cases.c", self.dir / "sanitized", "-O1",
                                  "-g0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
        record(program, "lengths", trace=self.trace)
        self.assert_every_length()

    def test_a_string_that_changes_meanwhile_cannot_damage_the_stream(self):
        self.case("racing")
        lines = run("babeltrace2", self.trace).stdout.split("\n")[:-1]
        self.assertEqual([int(re.search(r"after = (\d+) }$", line)[1]) for line in lines], list(range(10000)))
        self.assertEqual(sum("between = 1, rest_length = 2" in line for line in lines), 5000)

    def test_a_string_that_changes_after_it_was_measured_keeps_the_size_of_its_event(self):
        self.case("changed")
        printed = [fields for _, fields in payloads(self.trace, "babeltrace")]
        self.assertEqual([fields["after"] for fields in printed], list(range(23 * 9 * 2)))
        self.assertEqual({fields["pair"]["between"] for fields in printed[1::2]}, {1})
        self.assertIn("x" * 11 + "\x1a" + "x" * 28, [fields["text"] for fields in printed[::2]])

    def test_a_large_event_is_kept_whole_and_one_past_the_limit_is_counted(self):
        self.case("large")
        texts = [next(iter(event["fields"].values())) for event in events(self.trace)]
        self.assertEqual([len(text) for text in texts], [1 << 20, 5000, 3])
        self.assertEqual(info(self.trace)["discarded"], 4)
        run("babeltrace2", "-o", "dummy", self.trace)  # Printing such a string takes it very long.

    def test_a_c_struct_is_recorded_as_it_lies_in_memory_without_its_tail(self):
        memory = bytes.fromhex(self.case("native", context="payload_size"))
        _, fields, context = read("babeltrace2", self.trace)[0]
        self.assertEqual(fields["value"], {"a": 0xa1, "b": -2, "c": 0x12345, "d": "abc", "e": "0.1",
                                           "f": [0xf1f2, 0xf3f4]})
        self.assertEqual(context["payload_size"], len(memory))
        self.assertIn(memory, self.stream_bytes())

    def test_null_pointers_are_zeros_that_are_marked_as_missing(self):
        self.case("missing")
        for reader in READERS:
            _, fields, context = read(reader, self.trace)[0]
            self.assertEqual(context["missing_fields"], 0b1110110)
            self.assertEqual([fields[name] for name in ("there", "array", "gone", "bits", "text", "last")],
                             [1, [0, 0], [], 0, "", 2])

    def test_with_100_classes_a_header_takes_at_most_6_bytes(self):
        self.case("classes", 100)
        self.assertEqual(payloads(self.trace)[::100], [(f"many:e{i}", {"n": i}) for i in range(100)])
        self.assertLessEqual(len(self.stream_bytes()) // 10000, 6 + 4)

    def test_70000_classes_work(self):
        self.case("classes", 70000)
        printed = run("babeltrace", self.trace).stdout
        self.assertEqual(re.findall(r"many:e(\d+):.* n = (\d+)", printed),
                         [(str(i), str(i)) for i in range(70000)])
