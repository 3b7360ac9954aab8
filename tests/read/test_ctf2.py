"""CTF 2: the field classes that CTF 1 lacks, locations, and what is refused."""
import struct

from craft import UUID, fragments, integer, one_record, structure, write
from harness import Case, ctftrace, events

BOOLEAN = {"type": "fixed-length-boolean", "length": 8, "byte-order": "little-endian"}
STRING = {"type": "null-terminated-string"}
STREAM = {"type": "data-stream-class"}


def sequence(*path, **origin):
    return {"type": "dynamic-length-array", "element-field-class": integer(),
            "length-field-location": {"path": path, **origin}}


def variant(tag, *options):
    return {"type": "variant", "selector-field-location": {"path": [tag]},
            "options": [{"name": f"o{number}", "field-class": option, "selector-field-ranges": [[number, number]]}
                        for number, option in enumerate(options)]}


def optional(tag, kind, **more):
    return {"type": "optional", "field-class": kind, "selector-field-location": {"path": [tag]}, **more}


class Fields(Case):
    def fields(self, data, **members):
        write(self.trace, one_record(**members), stream=data)
        ctftrace("check", self.trace)
        return [each["fields"] for each in events(self.trace)]

    def test_variable_length_integers(self):
        data = b"\xe5\x8e\x26\xc0\xbb\x78" + b"\xff" * 9 + b"\1" + b"\x80" * 9 + b"\x7f"
        self.assertEqual(self.fields(data, u={"type": "variable-length-unsigned-integer"},
                                     s={"type": "variable-length-signed-integer"}),
                         [{"u": 624485, "s": -123456}, {"u": 2**64 - 1, "s": -2**63}])

    def test_strings_in_every_encoding(self):
        for name in ("utf-8", "utf-16be", "utf-16le", "utf-32be", "utf-32le"):
            data = "é😀\0".encode(name) + "ab\0".encode(name).ljust(16, b"x")
            self.assertEqual(self.fields(data, a=STRING | {"encoding": name},
                                         b={"type": "static-length-string", "length": 16, "encoding": name}),
                             [{"a": "é😀", "b": "ab"}])

    def test_what_is_no_character_is_replaced_and_the_rest_stays(self):
        for name, units, text in (("utf-16le", [0x61, 0xD800, 0x62, 0xDC00, 0xD800], "a\ufffdb\ufffd\ufffd"),
                                  ("utf-16le", [0xFEFF, 0xFFFE, 0xD83D, 0xDE00], "\ufeff\ufffe😀"),
                                  ("utf-32le", [0x110000, 0x61, 0xD800, 0xFFFFFFFF], "\ufffda\ufffd\ufffd")):
            data = struct.pack(f"<{len(units)}{'H' if '16' in name else 'I'}", *units) + b"x"
            kind = {"type": "static-length-string", "length": len(data), "encoding": name}
            self.assertEqual(self.fields(data, a=kind), [{"a": text}])

    def test_optionals_booleans_and_blobs(self):
        blob = {"type": "static-length-blob", "length": 2}
        self.assertEqual(self.fields(b"\2\7\0\0\0\5\1", has=BOOLEAN, x=optional("has", blob), n=integer(),
                                     y=optional("n", integer(), **{"selector-field-ranges": [[4, 6]]})),
                         [{"has": True, "x": [7, 0], "n": 0, "y": None}, {"has": False, "x": None, "n": 5, "y": 1}])

    def test_a_reversed_bit_order(self):
        self.assertEqual(self.fields(b"\1\0\1\0", a=integer(16, bit_order="last-to-first"),
                                     b=integer(16, order="big-endian", bit_order="first-to-last")),
                         [{"a": 0x8000, "b": 0x80}])

    def test_floats_of_16_and_128_bits(self):
        real = {"type": "fixed-length-floating-point-number", "byte-order": "big-endian"}
        data = struct.pack(">e", 1.5) + (16384 << 112).to_bytes(16, "big") + (262145 << 236).to_bytes(32, "big")
        self.assertEqual(self.fields(data, h=real | {"length": 16}, q=real | {"length": 128}, o=real | {"length": 256}),
                         [{"h": 1.5, "q": 2, "o": 4}])

    def test_a_bit_map_shows_its_flags(self):
        self.fields(b"\x84", m=BOOLEAN | {"type": "fixed-length-bit-map",
                                         "flags": {"a": [[0, 1]], "b": [[2, 3]], "c": [[7, 7]]}})
        self.assertEqual(ctftrace("print", self.trace).stdout, "e m=b|c(0x84)\n")

    def test_a_location_goes_outwards_and_through_a_variant(self):
        choice = variant("t", structure(n=integer()), structure(pad=integer(), n=integer(16)))
        read = self.fields(b"\0\1\7" + b"\1\0\2\0\10\11", t=integer(), v=choice,
                           inner=structure(x=sequence(None, "v", "n")))
        self.assertEqual([each["inner"]["x"] for each in read], [[7], [8, 9]])

    def test_an_absolute_location_means_the_element_at_hand(self):
        element = structure(n=integer(), x=sequence("list", "n", origin="event-record-payload"))
        read, = self.fields(b"\1\5\2\6\7", list={"type": "static-length-array", "length": 2, "element-field-class": element})
        self.assertEqual([each["x"] for each in read["list"]], [[5], [6, 7]])

    def test_aliases_and_packetized_metadata(self):
        text = fragments({"type": "field-class-alias", "name": "byte", "field-class": integer()}, STREAM,
                         {"type": "event-record-class", "payload-field-class": structure(n="byte")}).encode()
        size = 8 * (44 + len(text))
        head = struct.pack("<I16sIII5B3xI", 0x75D11D57, UUID, 0, size, size, 0, 0, 0, 2, 0, 352)
        self.assertEqual(events(write(self.trace, head + text, stream=b"\3"))[0]["fields"], {"n": 3})


REFUSED = [
    ('\x1e{"type": "trace-class"}', "preamble"),
    (fragments()[:-4], "not JSON"),
    (fragments()[1:], "0x1e"),
    (fragments() + "x", "not JSON"),
    (fragments().replace('"version": 2', '"version": 3'), "must be 2"),
    (fragments().replace('"version"', '"extensions": {"a": {"b": 1}}, "version"'), "extension"),
    (fragments({"type": "other"}), "not a type of fragment"),
    (fragments(STREAM, STREAM), "declared twice"),
    (fragments({"type": "event-record-class"}), "not declared"),
    (fragments({"type": "clock-class", "id": "c"}), "`frequency` is missing"),
    (fragments(STREAM | {"event-record-header-field-class": structure(t=integer(roles=["default-clock-timestamp"]))}),
     "no default clock"),
    (one_record(n=integer(roles=["data-stream-id"])), "belongs elsewhere"),
    (one_record(n=integer(0)), "`length` must be"),
    (one_record(n=integer("8")), "must be an integer"),
    (one_record(n=integer(colour="red")), "`colour`"),
    (one_record(n=integer(mappings={"a": [[-1, 0]]})), "signedness"),
    (one_record(n="nothing"), "alias `nothing`"),
    (one_record(x=sequence("n"), n=integer()), "names no field"),
    (one_record(n=STRING, x=sequence("n")), "not an integer"),
    (one_record(n=integer(), x=optional("n", STRING)), "needs ranges"),
    (one_record(t=integer(), v=variant("t", STRING, STRING)).replace("1,\n", "0,\n"), "two options"),
    (one_record(t=integer(), v=variant("t", STRING) | {"options": [
        {"field-class": STRING, "selector-field-ranges": [[-1, 0]]}]}), "signedness"),
    (fragments().replace('"version": 2', '"version": 2, "attributes": {"a": ' + "[" * 9999), "limit of 100"),
]


class Refusals(Case):
    def test_invalid_metadata_is_refused_with_its_line_and_cause(self):
        for metadata, cause in REFUSED:
            with self.subTest(cause):
                error = ctftrace("check", write(self.trace, metadata), status=1).stderr
                self.assertRegex(error, r"trace/metadata: line \d+: ")
                self.assertIn(cause, error)

    def test_a_variable_length_integer_over_64_bits_is_refused(self):
        write(self.trace, one_record(n={"type": "variable-length-unsigned-integer"}), stream=b"\xff" * 9 + b"\2")
        self.assertIn("limit of 64 bits", ctftrace("check", self.trace, status=1).stderr)
