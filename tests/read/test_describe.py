"""What a program can learn of traces, classes and types through ctfread.h and the shared library."""
from craft import HEAD_SIZE, event, integer, one_event, one_record, packets, timed, write
from harness import BUILD, Case, run

LOCATION = {"path": ["has"]}


class Describe(Case):
    def lines(self, start):
        listed = run(BUILD / "tests/read/describe", self.dir).stdout.splitlines()
        return [line.removeprefix(start) for line in listed if line.startswith(start)]

    def test_each_type_of_tsdl_tells_its_parts(self):
        write(self.dir, one_event("""
            integer { size = 12; base = 16; } hex; integer { size = 128; } wide; string text;
            floating_point { exp_dig = 8; mant_dig = 24; } real;
            enum : i8 { low = -3 ... -1, high = 4, low = 9 } tag;
            variant <tag> { u8 low; struct { i16 inner; } high; } choice; u32 list[2];"""))
        self.assertEqual(self.lines("field 5 "), [
            "hex data unsigned(12, base 16)", "wide data wide(128, base 10)", "text data string",
            "real data float(32, precision 24)", "tag data signed(8, base 10) low=-3..-1 high=4..4 low=9..9",
            "choice data variant {low: unsigned(8, base 10)} {high: struct {inner: signed(16, base 10)}}",
            "list data array of unsigned(32, base 10)"])

    def test_the_types_that_only_ctf_2_has_do_too(self):
        write(self.dir, one_record(
            has=integer() | {"type": "fixed-length-boolean"},
            maybe={"type": "optional", "field-class": integer(), "selector-field-location": LOCATION},
            bits=integer() | {"type": "fixed-length-bit-map", "flags": {"up": [[2, 3]]}},
            long={"type": "variable-length-signed-integer"},
            blob={"type": "static-length-blob", "length": 2}))
        self.assertEqual(self.lines("trace "), ["2"])
        self.assertEqual(self.lines("field 5 "), [
            "has data bool", "maybe data optional of unsigned(8, base 10)",
            "bits data unsigned(8, base 16) up=bits 2..3", "long data signed(0, base 10)",
            "blob data blob of unsigned(8, base 10)"])

    def test_traces_tell_their_state_environment_and_classes(self):
        write(self.dir / "a", "no metadata")
        write(self.dir / "b", timed('event { name = "x:y"; id = 5; stream_id = 3; };', stream=3,
                                    env={"tracer_name": "ctftrace", "vpid": 9}), **{".unfinished": b""})
        write(self.dir / "c", one_event("u8 n;"))
        self.assertEqual(self.lines("trace "), ["unusable", "1.8 own abandoned tracer_name=ctftrace vpid=9", "1.8"])
        self.assertEqual(self.lines("class "), ["x:y 5 in stream 3 of trace 1", "e 0 in stream 0 of trace 2"])

    def test_stacks_and_added_lengths_have_roles_only_in_our_own_traces(self):
        declared = """event { name = e; id = 0; context := struct { u32 stack; };
                              fields := struct { u8 v_length; u8 v[v_length]; }; };"""
        for tracer, stack, length in ("ctftrace", "stack", "framing"), ("other", "data", "data"):
            write(self.dir, timed(declared, env={"tracer_name": tracer}))
            roles = dict(line.split()[1:3] for line in self.lines("field "))
            self.assertEqual([roles[name] for name in ("magic", "packet_size", "vtid", "id", "stack", "v_length", "v")],
                             ["framing", "framing", "tid", "framing", stack, length, "data"])

    def test_packets_tell_their_number_and_size_and_damage_has_neither(self):
        write(self.dir / "a", "no metadata")
        write(self.dir / "b", timed(), stream=packets([1, 2], [3]))
        self.assertEqual(self.lines("packet "),
                         ["-1 of 0 bytes", f"0 of {HEAD_SIZE + 28} bytes", f"1 of {HEAD_SIZE + 14} bytes"])

    def test_skipping_counts_each_event_once_and_none_outside_the_window(self):
        write(self.dir, timed(), stream=packets(range(1, 51), range(51, 101)))
        self.assertEqual(self.lines("events "), ["100, some skipped", "5"])

    def test_an_event_that_waits_keeps_its_values_when_a_refresh_finds_a_larger_class(self):
        small = "event { name = small; id = 0; fields := struct { u8 list[2]; }; };"
        large = "event { name = large; id = 1; fields := struct { %s }; };" % " ".join(f"u8 f{i};" for i in range(99))
        trace = write(self.dir / "trace", timed(small), stream=packets([event(n, bytes([0, 10 * n])) for n in (1, 2, 3)]))
        write(self.dir / "later", timed(small + large))
        printed = run(BUILD / "tests/read/refresh", trace, self.dir / "later/metadata").stdout
        self.assertEqual(printed.splitlines(), ["10", "3 classes", "20", "30"])
