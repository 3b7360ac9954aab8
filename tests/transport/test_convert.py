"""`ctftrace convert`: formats, cuts, merging, refusals, and what it leaves on disk."""
import json
import re
import resource
import signal
import struct
import unittest

from harness import CORPUS, CTFTRACE, SANITIZE, Case, ctftrace, events, info, json_of, run, wait_for
from traces import EMIT, babeltrace, needs_babeltrace, numbers, printed, record, stream_files

FORMATS = "ctf-1.8", "ctf-2", "ctf-1.6"
UUID = bytes(range(16))
PRELUDE = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; } := u8;
typealias integer { size = 32; align = 8; } := u32;
trace { major = 1; minor = 8; byte_order = le; uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f"; };
clock { name = c; freq = 1000000000; };
typealias integer { size = 64; align = 8; map = clock.c.value; } := t64;
stream { event.header := struct { u32 id; t64 timestamp; }; };
"""


def losses(trace):
    summary = info(trace)
    return summary["discarded"], summary["lost_packets"]


def ctf2_integer(bits=8, kind="unsigned-integer", **more):
    return {"type": f"fixed-length-{kind}", "length": bits, "byte-order": "little-endian"} | more


class Converting(Case):
    def convert(self, trace, *flags, **options):
        self.count = getattr(self, "count", 0) + 1
        output = self.dir / f"out-{self.count}"
        self.done = ctftrace("convert", *flags, trace, output, **options)
        return output

    def write(self, metadata, stream):
        self.trace.mkdir(exist_ok=True)
        (self.trace / "metadata").write_bytes(metadata.encode())
        (self.trace / "stream").write_bytes(stream)
        return self.trace

    def write_ctf2(self, members, stream):
        payload = {"type": "structure",
                   "member-classes": [{"name": n, "field-class": c} for n, c in members.items()]}
        fragments = [{"type": "preamble", "version": 2}, {"type": "data-stream-class"},
                     {"type": "event-record-class", "name": "e", "payload-field-class": payload}]
        return self.write("".join(f"\x1e{json.dumps(f)}\n" for f in fragments), stream)

    def assert_round_trips(self, trace, formats=FORMATS):
        expected = printed(trace), losses(trace)
        for name in formats:
            there = self.convert(trace, "--to", name)
            for result in there, self.convert(there, "--to", formats[0]):
                ctftrace("check", result)
                self.assertEqual((printed(result), losses(result)), expected, name)


class Formats(Converting):
    @unittest.skipUnless(CORPUS.is_dir(), "the corpus is absent")
    @needs_babeltrace
    def test_every_corpus_trace_converts_to_each_format_that_can_hold_it_and_back(self):
        refused = []
        for trace in sorted([*CORPUS.glob("pass/*"), *CORPUS.glob("ctf2/pass/*")]):
            expected, home = (printed(trace), losses(trace)), "ctf-2" if "ctf2" in trace.name else "ctf-1.8"
            for name in FORMATS:
                with self.subTest(trace=trace.name, format=name):
                    there = self.convert(trace, "--to", name, status=None)
                    if self.done.returncode:
                        refused.append((name, re.search("is a (variant|bit map),", self.done.stderr)[1]))
                        continue
                    back = self.convert(there, "--to", home)
                    for result, its_format in (there, name), (back, home):
                        ctftrace("check", result)
                        self.assertEqual((printed(result), losses(result)), expected)
                        if its_format == "ctf-1.8":
                            self.assertEqual(babeltrace(result).stdout.count("\n"), expected[0].count("\n"))
        self.assertEqual(set(refused), {("ctf-1.6", "variant"), ("ctf-1.6", "bit map"), ("ctf-1.8", "bit map")})

    def test_a_recording_keeps_its_events_in_each_format(self):
        for flags in (), ("--header", "large", "--context", "pid,tid,caller", "--stacks=t:kinds"):
            trace = self.dir / f"trace{len(flags)}"
            record(trace, 50, "kinds", "threads 50", "large", flags=flags)
            self.assertIn("null", printed(trace))
            self.assert_round_trips(trace)

    @needs_babeltrace
    def test_babeltrace_prints_a_converted_recording_as_the_original(self):
        record(self.trace, 50, "kinds", "large", flags=("--context", "cpu"))
        self.assertEqual(babeltrace(self.convert(self.convert(self.trace, "--to", "ctf-2"))).stdout,
                         babeltrace(self.trace).stdout)

    def test_ctf_2_declares_only_the_stream_classes_in_use(self):
        trace = self.write(PRELUDE.replace("stream { event", "stream { id = 0; event")
                           .replace("byte_order = le;", "byte_order = le; packet.header := struct { u8 stream_id; };")
                           + "stream { id = 1; }; event { name = e; stream_id = 0; fields := struct { u8 n; }; };",
                           struct.pack("<BIQB", 0, 0, 5, 7))
        converted = self.convert(trace, "--to", "ctf-2")
        self.assertEqual((converted / "metadata").read_text().count('"data-stream-class"'), 1)
        self.assertEqual(printed(converted), printed(trace))

    def test_a_merge_has_the_same_times_on_a_clock_of_nanoseconds(self):
        record(self.trace, 50)
        merged = self.convert(self.trace, "--merge")
        self.assertEqual(re.findall(rb"freq = (\d+)", (merged / "metadata").read_bytes()), [b"1000000000"])
        self.assertEqual([event["time"] for event in events(merged)], [event["time"] for event in events(self.trace)])

    def test_awkward_types_and_names_round_trip(self):
        self.assert_round_trips(self.write(PRELUDE + r"""
            env { note = "a */ b \" c \\ d\n9"; negative = -4; };
            event { name = "odd */ \"name\""; id = 70000; context := struct { u8 n; };
              fields := struct {
                integer { size = 72; byte_order = be; align = 8; } wide;
                integer { size = 3; signed = true; } _int; integer { size = 61; } uint8_t;
                enum : integer { size = 8; signed = true; align = 8; } { "a b" = -3 ... -1, c, "a b" = 9 } __e;
                u8 grid[2][event.context.n]; u8 k;
                struct { u8 k; integer { size = 8; align = 8; encoding = ASCII; } s[event.fields.k]; } rows[2];
                floating_point { exp_dig = 11; mant_dig = 53; byte_order = be; align = 8; } x;
              }; };""", struct.pack("<IQB", 70000, 5, 1) + bytes(range(1, 10)) + b"\xfd" * 8 +
            b"\xfe\x01\x02\x03" + b"\x09a\0c\x08xyz" + struct.pack(">d", 0.1)))
        self.assertEqual(events(self.trace)[0]["fields"]["rows"][0]["s"], "a")

    def test_the_inputs_own_header_fields_are_kept_or_named(self):
        metadata = PRELUDE.replace("t64 timestamp;", "t64 timestamp; integer { size = 8; align = 32; } n;").replace(
            "byte_order = le;", "byte_order = le; packet.header := struct { u8 m; };")
        trace = self.write(metadata + """event { name = e; id = 0; fields := struct {
            u8 a[stream.event.header.n]; u8 b[trace.packet.header.m]; }; };
            event { name = f; id = 1; };""", struct.pack("<B3xIQ4BIQB", 1, 0, 5, 2, 7, 8, 9, 1, 6, 0))
        self.assert_round_trips(trace, ["ctf-1.8", "ctf-2"])
        self.convert(trace, "--to", "ctf-1.6", status=1)
        self.assertIn("field `a` depends on", self.done.stderr)
        self.convert(trace, "--to", "ctf-1.6", "-e", "f")
        self.assertIn("header field `m`", self.done.stderr)

    def test_a_stream_that_is_one_huge_packet_is_split(self):
        stream = b"".join(struct.pack("<IQ", 0, i) + b"x" * (1 << 20) + b"\0" for i in range(20))
        result = self.convert(self.write(PRELUDE + "event { name = e; fields := struct { string s; }; };", stream))
        ctftrace("check", result)
        self.assertEqual((result / "stream").read_bytes().count(UUID), 2)
        self.assertEqual(info(result)["events"], 20)

    def test_what_only_ctf_2_holds_is_kept_there_and_refused_elsewhere_by_name(self):
        place = {"selector-field-location": {"path": ["first"]}}
        option = {"name": "x", "selector-field-ranges": [[1, 1]], "field-class": ctf2_integer()}
        for name, field, cause in (
                ("flag", ctf2_integer(8, "boolean"), "boolean"),
                ("two words", ctf2_integer(), "its name"),
                ("choice", {"type": "variant", "options": [option]} | place, "variant"),
                ("maybe", {"type": "optional", "field-class": ctf2_integer(), "selector-field-ranges": [[1, 1]]} | place, "optional")):
            trace = self.write_ctf2({"first": ctf2_integer(), name: field}, b"\1\1" + b"\0" * (name == "maybe"))
            self.assert_round_trips(trace, ["ctf-2"])
            for target in "ctf-1.8", "ctf-1.6":
                self.assertFalse(self.convert(trace, "--to", target, status=1).exists())
                self.assertRegex(self.done.stderr, f"e: field `{name}` .*{cause}.*cannot hold")

    def test_other_encodings_of_the_same_values_convert(self):
        self.assert_round_trips(self.write_ctf2(
            {"leb": {"type": "variable-length-signed-integer"},
             "text": {"type": "null-terminated-string", "encoding": "utf-16le"},
             "half": ctf2_integer(16, "floating-point-number"),
             "reversed": ctf2_integer(**{"bit-order": "last-to-first"})},
            b"\xc0\xbb\x78" + "é😀\0".encode("utf-16le") + struct.pack("<e", 1.5) + b"\x03"))

    def test_an_event_that_the_target_cannot_hold_can_be_left_out(self):
        trace = self.write(PRELUDE + """event { name = good; id = 0; fields := struct { u8 x; }; };
            event { name = bad; id = 1; fields := struct { enum : u8 { a } t; variant <t> { u8 a; } v; }; };""",
                           struct.pack("<IQBIQBB", 0, 1, 7, 1, 2, 0, 8))
        self.convert(trace, "--to", "ctf-1.6", status=1)
        kept = self.convert(trace, "--to", "ctf-1.6", "-e", "-bad")
        self.assertEqual([event["name"] for event in events(kept)], ["good"])


class Proposal(Converting):
    """The expected bytes are worked out from sections 4.2.3, 5, 6.1 and 7 of the 1.6 proposal."""

    FAR = 1000 + (1 << 33)

    def converted(self, last_id):
        classes = f"""
            event {{ name = a; id = 2; fields := struct {{ u8 x; u8 y[x]; }}; }};
            event {{ name = a; id = 3; context := struct {{ u32 missing_fields; }};
                     fields := struct {{ u8 x; u8 y; }}; }};
            event {{ name = b; id = {last_id}; fields := struct {{ u8 x; }}; }};"""
        stream = (struct.pack("<IQ3B", 2, 1000, 2, 7, 8) + struct.pack("<IQB", last_id, self.FAR, 5) +
                  struct.pack("<IQI2B", 3, self.FAR + 1, 0b10, 6, 0))
        return self.convert(self.write(PRELUDE + classes, stream), "--to", "ctf-1.6")

    def assert_packet(self, trace, content):
        header = struct.pack("<I16sI", 0xC1FC1FC1, UUID, 0)
        context = struct.pack("<4Q", 1000, self.FAR + 1, 24 + 32 + len(content), 4096)
        self.assertEqual((trace / "stream").read_bytes(), (header + context + content).ljust(4096, b"\0"))

    def test_type_1_headers_and_their_extended_form(self):
        def short(event_id, time):
            return struct.pack("<I", event_id | time % (1 << 27) << 5)
        self.assert_packet(self.converted(30), b"".join([
            short(2, 1000), struct.pack("<BI2B", 2, 2, 7, 8),
            short(31, self.FAR), struct.pack("<IQ", 30, self.FAR), b"\0", b"\5",
            short(31, self.FAR + 1), struct.pack("<IQ", 3, self.FAR + 1), bytes([0b10]), b"\6\0"]))

    def test_type_2_headers_and_their_extended_form(self):
        def short(event_id, time):
            return struct.pack("<IH", time % (1 << 32), event_id)
        self.assert_packet(self.converted(31), b"".join([
            short(2, 1000), struct.pack("<BI2B", 2, 2, 7, 8),
            short(65535, self.FAR), struct.pack("<QI", self.FAR, 31), b"\0", b"\5",
            short(65535, self.FAR + 1), struct.pack("<QI", self.FAR + 1, 3), bytes([0b10]), b"\6\0"]))

    def test_metadata_is_a_packet_of_strings_in_the_proposals_syntax(self):
        data = (self.converted(30) / "metadata").read_bytes()
        magic, uuid, _, content_size, packet_size = struct.unpack_from("<I16s3I", data)
        self.assertEqual((magic, uuid, packet_size), (0xC1FC1FC1, UUID, len(data)))
        self.assertEqual((len(data) % 4096, data[content_size - 1:].strip(b"\0")), (0, b""))
        text = re.sub(r"/\*.*?\*/", "", data[32:].replace(b"\0", b" ").decode(), flags=re.S)
        text = " ".join(text.split())
        for part in ("major = 1; minor = 6;", "word_size = 64;", "typedef integer {",
                     "event { header_type = event_header_1; header_type_ext = event_header_1_ext; };",
                     "packet { context_type = struct {",
                     "id = 2; stream = 0; fields = struct { uint8_t x; uint8_t y[uint32_t ]; };"):
            self.assertIn(part, text)
        self.assertIsNone(re.search(r":=|typealias|clock|env|variant|base", text))

    def test_a_sequence_of_another_writer_gets_a_length_field(self):
        trace = self.converted(30)
        data = (trace / "metadata").read_bytes()
        (trace / "metadata").write_bytes(data.replace(b"/*@ = x */", b" " * 10))
        for name in "ctf-1.8", "ctf-2":
            self.assertEqual(events(self.convert(trace, "--to", name))[0]["fields"],
                             {"x": 2, "y_length": 2, "y": [7, 8]})


class Cuts(Converting):
    def test_a_cut_holds_what_print_gives_for_the_same_flags(self):
        record(self.trace, 3000, flags=("--buffer", "16K", "--wait", "forever"))
        times = [event["time"] for event in events(self.trace)]
        for flags in (("--begin", times[1000], "--end", times[1500]), ("-e", "t:number[n < 10 || n > 2990]"),
                      ("--begin", times[2900], "--merge")):
            cut = self.convert(self.trace, *flags)
            expected = numbers(printed(self.trace, *[flag for flag in flags if flag != "--merge"]))
            self.assertLess(len(expected), 600)
            self.assertEqual((numbers(printed(cut)), losses(cut)), (expected, (0, 0)))

    def test_discarded_events_are_counted_after_any_cut(self):
        record(self.trace, 100000, flags=("--buffer", "4K", "--wait", "0"))
        self.assertGreater(losses(self.trace)[0], 0)
        for flags in ("-e", "-*"), ("--merge",), ("--to", "ctf-1.6"):
            self.assertEqual(losses(self.convert(self.trace, *flags)), losses(self.trace))

    def test_losses_before_a_cut_are_not_counted_in_it(self):
        counts = [0, 5, 5, 7, 7]
        stream = b"".join(struct.pack("<2Q2IQ", 100 * i, 100 * i + 50, 256, count, 100 * i + 1) for i, count in enumerate(counts))
        trace = self.write(PRELUDE.replace("event.header := struct { u32 id;", """packet.context := struct {
            t64 timestamp_begin; t64 timestamp_end; u32 packet_size; u32 events_discarded; };
            event.header := struct {""") + "event { name = e; };", stream)
        for flags in (), ("--merge",):
            self.assertEqual(losses(self.convert(trace, "--begin", "+199ns", *flags)), (2, 0))

    def test_stacks_and_modules_outlive_a_cut(self):
        record(self.trace, 100, flags=("--stacks=t:*",))
        last = events(self.trace, "-e", "t:number")[-1]
        self.assertIn("write_numbers", json.dumps(last))
        for flags in ("--begin", last["time"]), ("-e", "t:number[n == 99]", "--to", "ctf-1.6", "--merge"):
            kept = events(self.convert(self.trace, *flags), "-e", "t:number")[-1]
            self.assertEqual(kept | {"offset_ns": 0}, last | {"offset_ns": 0})

    def test_overlapping_snapshots_still_give_each_event_once(self):
        record(self.trace, 10, "snapshot", 10, flags=("--flight",))
        self.assertEqual(len(list(self.trace.glob("*snapshot*"))), 2)
        for flags in (), ("--merge",), ("--to", "ctf-1.6"), ("--to", "ctf-2"):
            self.assertEqual(numbers(printed(self.convert(self.trace, *flags))), list(range(20)))

    def test_the_clock_correction_goes_along(self):
        record(self.trace, 3)
        folder = next(self.trace.glob("emit-*"))
        clock = re.search(rb'clock \{.*?uuid = "(.*?)"', (folder / "metadata").read_bytes(), re.S)[1]
        (self.trace / f".clock-{clock.decode()}").write_text("0 1000\n1000 2000\n")
        self.assertRegex(events(self.trace)[0]["time"], "^19[78]")
        for source, flags in (self.trace, ()), (folder, ()), (self.trace, ("--merge",)):
            self.assertEqual(printed(self.convert(source, *flags)), printed(self.trace))


class Merging(Converting):
    def record_tree(self, *flags):
        script = f"for i in $(seq 40); do {EMIT} 20 kinds 'threads 20' & done; wait"
        ctftrace("record", "-o", self.trace, *flags, "--", "sh", "-c", script)

    def test_many_processes_become_few_streams_and_keep_their_identity(self):
        self.record_tree()
        expected = sorted(printed(self.trace).splitlines())
        for name in FORMATS:
            merged = self.convert(self.trace, "--merge", "--to", name)
            self.assertEqual(list(merged.rglob("metadata")), [merged / "metadata"])
            self.assertLessEqual(len(stream_files(merged)), 17)
            ctftrace("check", merged)
            self.assertEqual(sorted(printed(merged).splitlines()), expected)
        for again in self.convert(merged, "--merge"), self.convert(merged):
            self.assertEqual(sorted(printed(again).splitlines()), expected)

    def test_report_says_the_same_of_a_merged_trace(self):
        self.record_tree("--stacks")
        before, after = (json_of("report", trace)
                         for trace in (self.trace, self.convert(self.trace, "--merge")))
        self.assertTrue(before["memory"]["sites"])
        for key in "files", "memory", "locks", "scopes":
            self.assertEqual(after[key], before[key])

    @needs_babeltrace
    @unittest.skipIf(SANITIZE, "a program that links a sanitized library cannot be preloaded")
    def test_babeltrace_reads_a_merged_trace_with_few_descriptors(self):
        self.record_tree()
        done = run("babeltrace2", self.convert(self.trace, "--merge"),
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        self.assertEqual(done.stdout.count("t:number"), 40 * 100)
        self.assertEqual(len(set(re.findall(r'vpid = (\d+), [^\n]*procname = "emit"', done.stdout))), 40)

    @unittest.skipUnless(CORPUS.is_dir(), "the corpus is absent")
    @needs_babeltrace
    def test_traces_of_other_tracers_merge(self):
        for name in "multi-domains", "session-rotation", "seq-2-streams-lost-in-2", "ev-disc-no-ts-begin-end", "no-packet-context":
            trace = CORPUS / f"pass/bt-{name}"
            merged = self.convert(trace, "--merge")
            lines = re.sub(r',?"process_index":\d+,"source_stream":\d+(,"procname":".*?")?', "", printed(merged))
            lines = lines.replace(',"context":{}', "")
            self.assertEqual((sorted(lines.splitlines()), losses(merged)),
                             (sorted(printed(trace).splitlines()), losses(trace)), name)
            self.assertEqual(babeltrace(merged).stdout.count("\n"), info(trace)["events"])


class OnDisk(Converting):
    def setUp(self):
        super().setUp()
        record(self.trace, 1000, flags=("--buffer", "16K", "--wait", "forever"))

    def listing(self):
        return {path: path.is_file() and path.read_bytes() for path in self.dir.rglob("*")}

    def test_nothing_is_overwritten_and_the_input_never_changes(self):
        (self.dir / "link").symlink_to(self.trace)
        (self.dir / "file").write_text("mine")
        before = self.listing()
        for output in "trace", "file", "trace/new/deeper", "link/new", ".":
            ctftrace("convert", self.trace, self.dir / output, status=2)
        self.assertEqual(self.listing(), before)

    def test_the_output_may_be_an_empty_folder_or_have_new_parents(self):
        (self.dir / "empty").mkdir()
        for output in "empty", "a/b/c/":
            ctftrace("convert", "trace/", output, cwd=self.dir)
            self.assertEqual(printed(self.dir / output), printed(self.trace))
        self.assertEqual(list(self.dir.rglob(".converting*")), [])

    def test_a_failed_write_leaves_nothing(self):
        before = self.listing()
        self.convert(self.trace, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
        self.assertEqual(self.listing(), before)

    def test_an_interruption_leaves_nothing(self):
        long = self.dir / "long"
        record(long, 1000000, flags=("--wait", "forever"))
        process = self.start(CTFTRACE, "convert", long, self.dir / "out")
        wait_for(lambda: list(self.dir.glob(".converting*")), "the conversion to begin")
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(sorted(self.dir.iterdir()), [long, self.trace])

    def test_damage_stops_it_unless_it_is_to_salvage(self):
        stream = stream_files(self.trace)[0]
        stream.write_bytes(stream.read_bytes()[:-20])
        self.assertFalse(self.convert(self.trace, status=1).exists())
        self.assertIn("--salvage", self.done.stderr)
        saved = self.convert(self.trace, "--salvage", status=1)
        self.assertEqual(numbers(printed(saved)), list(range(999)))
