"""CTF 1.8 and 1.6 metadata: what it may say, and what is refused."""
import math
import random
import struct
import zlib

from craft import INTEGERS, MAGIC, UUID, UUID_TEXT, bare, in_packets, one_event, write
from harness import Case, ctftrace, events


class Reading(Case):
    def fields(self, metadata, data):
        write(self.trace, metadata, stream=data)
        ctftrace("check", self.trace)
        return [each["fields"] for each in events(self.trace)]


class Types(Reading):
    def test_integers_of_every_width_alignment_and_byte_order(self):
        chance = random.Random(1)
        for order in ("le", "be"):
            widths = list(range(1, 65)) * 2
            chance.shuffle(widths)
            declared, values, packed, at = "", {}, [], 0
            for number, bits in enumerate(widths):
                align, signed = chance.choice((1, 1, 8, 32)), chance.random() < 0.5
                declared += f"integer {{ size = {bits}; align = {align}; signed = {signed:d}; }} f{number};"
                raw = chance.getrandbits(bits)
                values[f"f{number}"] = raw - (1 << bits) if signed and raw >> bits - 1 else raw
                at += -at % align
                packed.append((raw, at, bits))
                at += bits
            declared += "u8 last;"
            total = at + -at % 8
            word = sum(raw << (at if order == "le" else total - at - bits) for raw, at, bits in packed)
            data = word.to_bytes(total // 8, "little" if order == "le" else "big") + b"\5"
            self.assertEqual(self.fields(one_event(declared, order=order), data), [values | {"last": 5}])

    def test_floats_read_back_exactly(self):
        chance = random.Random(2)
        doubles = [0.1, -2.5, 1e22, 5e-324, 1e-4, 999999999999999.9, 0.3]
        doubles += [chance.uniform(-1, 1) * 10 ** chance.randint(-6, 17) for _ in range(3000)]
        metadata = one_event("floating_point { exp_dig = 11; mant_dig = 53; } d;"
                             "floating_point { exp_dig = 8; mant_dig = 24; byte_order = be; } f;")
        read = self.fields(metadata, b"".join(struct.pack("<d", x) + struct.pack(">f", x) for x in doubles))
        self.assertEqual([each["d"] for each in read], doubles)
        self.assertEqual([struct.pack("f", each["f"]) for each in read], [struct.pack("f", x) for x in doubles])
        self.assertEqual(read[0]["f"], 0.1)

    def test_half_and_quadruple_floats_and_wide_integers(self):
        metadata = one_event("floating_point { exp_dig = 5; mant_dig = 11; } h;"
                             "floating_point { exp_dig = 15; mant_dig = 113; } q; integer { size = 128; } w;")
        quadruple = (16383 + 3 << 112 | 1 << 111).to_bytes(16, "little")
        read, = self.fields(metadata, struct.pack("<e", -0.375) + quadruple + (1 << 100).to_bytes(16, "little"))
        self.assertEqual((read["h"], read["q"], int(read["w"], 16)), (-0.375, 12, 1 << 100))

    def test_nan_and_infinity_are_valid_json(self):
        metadata = one_event("floating_point { exp_dig = 11; mant_dig = 53; } d[3];")
        self.assertEqual(self.fields(metadata, struct.pack("<3d", math.nan, math.inf, -math.inf)),
                         [{"d": ["NaN", "Infinity", "-Infinity"]}])

    def test_arrays_of_arrays_structures_characters_and_nothing(self):
        metadata = one_event("u8 n; u8 grid[2][n]; struct { string s; } list[n];"
                             "integer { size = 8; encoding = UTF8; } name[4]; struct {} none[n];")
        self.assertEqual(self.fields(metadata, b"\2\1\2\3\4a\0\0ab\0x"),
                         [{"n": 2, "grid": [[1, 2], [3, 4]], "list": [{"s": "a"}, {"s": ""}],
                           "name": "ab", "none": [{}, {}]}])

    def test_an_enumeration_gives_its_number_and_all_its_labels(self):
        write(self.trace, one_event('struct { enum : i8 { low = -5 ... 2, "a b" = 2, next } e; } s;'),
              stream=b"\xfb\2\3\4")
        self.assertEqual([(each["fields"]["s"]["e"], each["labels"].get("s.e")) for each in events(self.trace)],
                         [(-5, "low"), (2, "low|a b"), (3, "next"), (4, None)])

    def test_c_declarations_name_types(self):
        before = ("typealias u16 := unsigned long; typealias u8 := struct page *; typealias u8 := int;"
                  "typedef u8 pair[2], single; enum named { a, b }; variant choice { u8 a; u16 b; };")
        metadata = one_event("const unsigned long x; struct page *p; pair y, z; enum named t;"
                             "variant choice <t> v;", before)
        self.assertEqual(self.fields(metadata, b"\1\0\2\3\4\5\6\1\7\1"),
                         [{"x": 1, "p": 2, "y": [3, 4], "z": [5, 6], "t": 1, "v": {"b": 263}}])

    def test_an_underscore_is_dropped_unless_two_names_would_meet(self):
        self.assertEqual(list(self.fields(one_event("u8 _event; u8 a; u8 _a; u8 __b;"), bytes(4))[0]),
                         ["event", "a", "_a", "_b"])

    def test_an_event_larger_than_the_window_is_read_whole(self):
        text = "x" * 300_000
        self.assertEqual(self.fields(one_event("string s;"), f"a\0{text}\0b\0".encode()),
                         [{"s": "a"}, {"s": text}, {"s": "b"}])

    def test_a_narrow_timestamp_wraps_and_any_frequency_and_offset_apply(self):
        """The offset and the count are each rounded down, as babeltrace2 does it."""
        write(self.trace, bare("clock { name = c; freq = 3; offset_s = -1; offset = 4; };"
                               "stream { event.header := struct { u8 timestamp; }; }; event { name = e; };"),
              stream=bytes([2, 254, 1]))
        self.assertEqual([each["time"][14:] for each in events(self.trace)],
                         ["00:00.999999999Z", "01:24.999999999Z", "01:25.999999999Z"])

    def test_an_offset_just_below_2_to_the_64_lies_before_1970(self):
        write(self.trace, bare(f"clock {{ name = c; freq = 4; offset_s = {2**64 - 3}; offset = 3; }};"
                               "stream { event.header := struct { u8 timestamp; }; }; event { name = e; };"),
              stream=bytes([49]))
        self.assertEqual([each["time"] for each in events(self.trace)], ["1970-01-01T00:00:10.000000000Z"])


class Scopes(Reading):
    def test_a_name_means_the_field_around_its_declaration(self):
        metadata = one_event("u8 n; typedef u8 list[n]; struct { u8 n; list outer; u8 inner[n]; } s;")
        self.assertEqual(self.fields(metadata, b"\1\2\7\10\11")[0]["s"],
                         {"n": 2, "outer": [7], "inner": [8, 9]})

    def test_each_element_has_its_own_length_and_tag(self):
        metadata = one_event("struct { enum : u8 { a, b } t; variant <t> { u8 a; struct { u8 n; u8 x[n]; } b; } v; } s[2];")
        self.assertEqual([each["v"] for each in self.fields(metadata, b"\1\2\3\4\0\5")[0]["s"]],
                         [{"b": {"n": 2, "x": [3, 4]}}, {"a": 5}])

    def test_lengths_come_from_every_earlier_scope(self):
        metadata = f"""/* CTF 1.8 */ {INTEGERS} env {{ size = 1; }};
            trace {{ major = 1; minor = 8; byte_order = le; packet.header := struct {{ u8 a; }}; }};
            stream {{ packet.context := struct {{ struct {{ u8 b; }} s; }};
              event.header := struct {{ u8 c; }}; event.context := struct {{ u8 d; }}; }};
            event {{ name = e; context := struct {{ u8 e; }}; fields := struct {{ u8 f;
              u8 A[trace.packet.header.a]; u8 B[stream.packet.context.s.b];
              u8 C[stream.event.header.c]; u8 D[d]; u8 E[event.context.e]; u8 F[event.fields.f];
              u8 G[env.size]; }}; }};"""
        read, = self.fields(metadata, bytes(range(1, 7)) + bytes(22))
        self.assertEqual([len(read[name]) for name in "ABCDEFG"], [1, 2, 3, 4, 5, 6, 1])


class Files(Reading):
    def test_metadata_reads_alike_however_it_was_saved(self):
        text = one_event("u8 n; // a comment\n")
        for metadata in ("\ufeff" + text, text.replace("\n", "\r\n"), text.rstrip(), in_packets(text),
                         in_packets(text) + b"\r\n", in_packets(one_event("u8 n;", order="be"), ">")):
            self.assertEqual(self.fields(metadata, b"\1"), [{"n": 1}])


DEEP = "struct {" * 5000 + "u8 n;" + "} s;" * 5000
DOUBLING = "typedef u8 t0;" + "".join(f"typedef struct {{ t{n} a; t{n} b; }} t{n + 1};" for n in range(60))
REFUSED = [
    (one_event("integer { align = 8; } n;"), "has no `size`"),
    (one_event("integer { size = 0; } n;"), "at least 1"),
    (one_event('integer { size = "8"; } n;'), "`size` must be"),
    (one_event("integer { size = 8; align = 3; } n;"), "power of two"),
    (one_event("integer { size = 8; base = 7; } n;"), "`base` must be"),
    (one_event("integer { size = 8; size = 8; } n;"), "set twice"),
    (one_event("integer { size = 0x; } n;"), "malformed"),
    (one_event("enum : u8 { } n;"), "expected a label"),
    (one_event("enum : u8 { a = 256 } n;"), "does not fit"),
    (one_event("enum : i8 { a = 127, b } n;"), "`b` does not fit"),
    (one_event("enum : u8 { a = 3 ... 1 } n;"), "ends before it begins"),
    (one_event("enum { a } n;"), "`int` is not declared"),
    (one_event("u8 n; u8 n;"), "two fields"),
    (one_event("u8 stream;"), "keyword"),
    (one_event("u8 x[-1];"), "not negative"),
    (one_event("u8 x[n]; u8 n;"), "`n` names no field"),
    (one_event("string n; u8 x[n];"), "not an integer"),
    (one_event("i8 n; u8 x[n];"), "not unsigned"),
    (one_event("u8 t; variant <t> { u8 a; } v;"), "must be an enumeration"),
    (one_event("enum : u8 { b } t; variant <t> { u8 a; } v;"), "no label"),
    (one_event("variant { u8 a; } v;"), "no tag"),
    (one_event("struct {} align(0) s;"), "power of two"),
    (one_event(DEEP), "limit of 100"),
    (bare(DOUBLING), "limit of 65536"),
    (bare("struct a { struct a inner; };"), "`a` is not declared"),
    (bare("typedef u8 unused[nothing];"), "names no field"),
    (bare("typedef u8 u16;"), "declared twice"),
    (bare("typedef u8 int;"), "keyword"),
    (bare("event { name = a; }; event { name = b; };"), "both have the id 0"),
    (bare("event { name = a; stream_id = 3; };"), "stream 3"),
    (bare("event { name = a; fields := u8; };"), "must be a structure"),
    (bare("clock { name = c; freq = 0; };"), "frequency of 0"),
    (bare('clock { name = c; uuid = "1234"; };'), "UUID"),
    (bare("stream { packet.context := struct { string packet_size; }; };"), "must be an integer"),
    (bare('env { a = "open; };'), "not closed"),
    (bare("/* open"), "not closed"),
    (bare("\0"), "NUL"),
    (bare("").replace("minor = 8", "minor = 7"), "not 1.8"),
    (bare("").replace("byte_order = le;", ""), "no `byte_order`"),
    (bare("").replace("/* CTF 1.8 */", ""), "does not start with"),
    (in_packets(bare(""))[:-10], "cut off"),
    (in_packets(bare(""), ">"), "byte order"),
]


class Refusals(Case):
    def test_invalid_metadata_is_refused_with_its_place_and_cause(self):
        for metadata, cause in REFUSED:
            with self.subTest(cause):
                error = ctftrace("check", write(self.trace, metadata), status=1).stderr
                self.assertRegex(error, r"trace/metadata: (line|offset) \d+: ")
                self.assertIn(cause, error)

    def test_the_line_is_that_of_the_fault(self):
        write(self.trace, "/* CTF 1.8\n */\n\ntypedef nothing x;\n")
        self.assertIn("line 4: ", ctftrace("check", self.trace, status=1).stderr)

    def test_print_only_warns_of_a_breach_that_does_not_hinder_it(self):
        done = ctftrace("print", write(self.trace, one_event("u8 stream;"), stream=b"\1"))
        self.assertEqual(done.stdout, "e stream=1\n")
        self.assertIn("warning", done.stderr)

    def test_invalid_events_are_refused(self):
        for fields, data, cause in (
                ("u32 n;", bytes(6), "past the end"), ("string s;", b"abc", "past the end"),
                ("u64 n; u8 x[n];", b"\xff" * 9, "past the end"), ("", b"\0", "no space"),
                ("u8 n; struct {} align(512) s;", b"\0", "past the end"),
                ("enum : u8 { a, b } t; variant <t> { u8 a; } v;", b"\1\0", "none of its options"),
                ("integer { size = 4; } a; integer { size = 4; byte_order = be; } b;", b"\0", "byte order")):
            with self.subTest(fields):
                write(self.trace, one_event(fields), stream=data)
                self.assertRegex(ctftrace("check", self.trace, status=1).stderr, rf"stream: offset \d+: .*{cause}")


PROPOSAL = f"""
typedef integer {{ size = 8; }} uint8_t; typedef integer {{ size = 32; }} unsigned int;
typedef integer {{ size = 16; align = 16; }} short; typedef integer {{ size = 8; }} struct page *;
trace {{ major = 1; minor = 6; uuid = "{UUID_TEXT}"; word_size = 64; }};
stream {{ id = 0;
  event {{ header_type = event_header_%d; header_type_ext = event_header_%d_ext; }};
  packet {{ context_type = struct {{ unsigned int content_size; unsigned int packet_size; }}; }}; }};
event {{ name = short_one; id = 1; stream = 0;
  fields = struct {{ uint8_t list[uint8_t]; enum <uint8_t> {{ a, b }} e; struct page *p; }}; }};
event {{ name = long_one; id = 70000; stream = 0; fields = struct {{ short a:12; short b:5; uint8_t c; }}; }};
"""


class Proposal(Case):
    def test_both_header_types_in_both_byte_orders(self):
        for kind, order in ((1, "<"), (1, ">"), (2, "<"), (2, ">")):
            def pack(layout, *values, order=order):
                return struct.pack(order + layout, *values)

            def in_packet(body):
                return pack("I16sIII", MAGIC, UUID, 0, 32 + len(body), 256 * 8) + body.ljust(2016, b"\0")

            little = order == "<"
            short = pack("I", 9 << 5 | 1 if little else 1 << 27 | 9) if kind == 1 else pack("IH", 9, 1)
            extended = pack("IIQ", 31 if little else 31 << 27, 70000, 10**9) if kind == 1 \
                else pack("IHQI", 0, 0xFFFF, 10**9, 70000)
            body = short + b"\2\5\6\1\3" + extended + bytes([4 if little else 0x20])
            body += bytes(len(body) % 2) + (pack("HB", 0xABC, 17) if little else pack("HB", 0xABC0, 17 << 3)) + b"\0"
            text = (PROPOSAL % (kind, kind)).replace("\n", "\0").encode()
            write(self.trace, in_packet(text), stream=in_packet(body))
            ctftrace("check", self.trace)
            self.assertEqual([(each["time"][17:], each["fields"]) for each in events(self.trace)],
                             [("00.000000009Z", {"list": [5, 6], "e": 1, "p": 3}),
                              ("01.000000000Z", {"a": 0xABC, "b": 17, "c": None})])

    def test_metadata_packets_need_no_sizes(self):
        for order in "<>":
            start = struct.pack(order + "I16sI", MAGIC, UUID, 0)
            text = (PROPOSAL % (2, 2)).replace("\n", "\0").encode()
            middle = text.index(b"trace")
            body = struct.pack(order + "IH", 9, 1) + b"\0\1\3"
            stream = start + struct.pack(order + "II", 32 + len(body), 32 + len(body)) + body
            for metadata in (start + text, start + text[1:middle] + bytes(40) + start + text[middle:]):
                write(self.trace, metadata, stream=stream)
                ctftrace("check", self.trace)
                self.assertEqual([each["fields"] for each in events(self.trace)], [{"list": [], "e": 1, "p": 3}])

    def test_a_packet_context_may_have_two_fields_named_checksum(self):
        types = "".join(f"typedef integer {{ size = {bits}; }} u{bits};" for bits in (16, 32, 64))
        context = """u64 timestamp_begin, timestamp_end; u32 checksum, stream_packet_count,
            events_discarded, cpu_id; u16 content_size, packet_size; uint8_t stream_packet_count_bits,
            compression_scheme, encryption_scheme, checksum;"""
        text = types + (PROPOSAL % (2, 2)).replace("unsigned int content_size; unsigned int packet_size;", context)
        body = struct.pack("<IH", 9, 1) + b"\0\1\3"

        def with_sum(checksum, scheme):
            size = 64 + len(body)
            head = struct.pack("<I16sI2Q4I2H4B", MAGIC, UUID, 0, 0, 9, checksum, 0, 0, 0, size, size, 32, 0, 0, scheme)
            return write(self.trace, "/* CTF 1.6 */" + text, stream=head + body)
        for checksum, scheme in ((0, 0), (zlib.crc32(body), 3)):
            ctftrace("check", with_sum(checksum, scheme))
            self.assertEqual([each["fields"]["p"] for each in events(self.trace)], [3])
        self.assertIn("checksum is wrong", ctftrace("check", with_sum(1, 3), status=1).stderr)
