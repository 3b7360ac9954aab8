"""Random field kinds. Each knows its two spellings, makes values, passes them from C and through
ctftrace_write(), and takes what a stock reader printed back to such a value."""
import math
import re
import struct
import sys

LETTERS = "abcXYZ 019/_-é€"


def cut(text, limit):
    return text.encode()[:limit].decode(errors="ignore")


class Kind:
    is_element = True  # An array may hold it.
    nullable = True    # Its argument is a pointer.

    def __init__(self, spelling, c_type, dynamic=None):
        self.spelling, self.c_type, self.dynamic = spelling, c_type, dynamic or spelling

    def wrap(self, name, *more):
        self.spelling, self.dynamic = (f"{name}({', '.join([inner, *map(str, more)])})"
                                       for inner in (self.spelling, self.dynamic))
        return self

    def arguments(self, value, source):
        return self.initializer(value, source)

    def expected(self, value):
        return value

    def normal(self, printed):
        return printed

    def tests(self, name, value):
        """(field, literal) pairs that a condition can compare."""
        return []


class Integer(Kind):
    nullable = False

    def __init__(self, spelling, bits, signed, c_bits, raw_order=None):
        super().__init__(spelling, f"{'' if signed else 'u'}int{c_bits}_t")
        self.bits, self.signed, self.raw_order = bits, signed, raw_order
        self.low = -(1 << bits - 1) if signed else 0
        self.high = self.low + (1 << bits) - 1

    def value(self, rng):
        return rng.choice([self.low, self.high, 0, *3 * [rng.randint(self.low, self.high)]])

    def raw(self, value):
        if not self.raw_order:
            return value % 2**64
        return int.from_bytes(value.to_bytes(self.bits // 8, self.raw_order), sys.byteorder)

    def initializer(self, value, source):
        return f"({self.c_type}){self.raw(value)}ULL"

    def flat(self, value):
        return [self.raw(value)]

    def normal(self, printed):
        """In another base than ten, readers print a negative number's low bits."""
        return printed if printed < 0 else (printed - self.low) % (1 << self.bits) + self.low

    def tests(self, name, value):
        return [(name, str(value))]


class Enumeration(Integer):
    def __init__(self, rng, source, base):
        super().__init__("", base.bits, base.signed, 64, base.raw_order)
        self.is_element, self.ranges, entries = base.is_element, {}, []
        starts = sorted({base.value(rng) for _ in range(4)})
        for i, (low, limit) in enumerate(zip(starts, starts[1:] + [base.high + 1])):
            label, high = rng.choice([f"l{i}", f"label {i}"]), rng.choice([low, limit - 1])
            follows = low == (max(self.ranges.values())[1] + 1 if self.ranges else 0)
            entries.append((f'"{label}"' if " " in label else label,
                            [low, high] if high != low else [] if follows else [low]))
            self.ranges[label] = (low, high)

        def spell(number):
            return ", ".join(f"({', '.join([label, *map(number, ends)])})" for label, ends in entries)

        name = source.name()
        source.add(f"TRACE_ENUM({name}, {base.spelling}, {spell(lambda n: f'{n % 2**64}ULL')});")
        self.spelling, self.c_type = f"enumeration({name})", base.c_type
        self.dynamic = f"enumeration({base.dynamic}, {spell(str)})"

    def expected(self, value):
        return [label for label, (low, high) in self.ranges.items() if low <= value <= high], value

    def normal(self, printed):
        return printed[0], super().normal(printed[1])

    def tests(self, name, value):
        return [(name, str(value))] + [(name, f'"{label}"') for label in self.expected(value)[0]]


class Float(Kind):
    nullable = False

    def value(self, rng):
        return rng.choice([0.0, -0.0, math.inf, -math.inf, math.nan, *4 * [rng.randint(-999, 999) / 8]])

    def initializer(self, value, source):
        return {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}.get(str(value), str(value))

    def flat(self, value):
        return [struct.unpack("Q", struct.pack("d", value))[0]]

    def expected(self, value):
        return f"{value:g}"

    def normal(self, printed):
        return str(printed)

    def tests(self, name, value):
        return [(name, str(value))] if math.isfinite(value) else []


class Text(Kind):
    """Never empty, since babeltrace2 2.0 then prints the text of an earlier event."""

    def __init__(self, name, limit=None):
        super().__init__(f"{name}({limit})" if limit else name, "const char *")
        self.name, self.limit, self.is_element = name, limit, name in ("string", "ascii")

    def value(self, rng):
        letters = LETTERS[:-2] if self.name == "ascii" else LETTERS
        text = "t" + "".join(rng.choices(letters, k=rng.choice([0, 2, 6, 14, 15, 29, 30, 31, 70])))
        return cut(text, self.limit - 1) if self.name == "chars" else text

    def initializer(self, value, source):
        sized = self.name == "sized_string"
        return f'"{value}more", {len(value.encode())}' if sized else f'"{value}"'

    def flat(self, value):
        return [value.encode()]

    def expected(self, value):
        return cut(value, self.limit)

    def tests(self, name, value):
        return [(name, f'"{self.expected(value)}"')] if len(value) < 20 else []


class Items(Kind):
    """An array, or with no `length` a sequence."""
    is_element = False

    def __init__(self, element, length=None):
        super().__init__(element.spelling, element.c_type, element.dynamic)
        self.element, self.length = element, length
        self.wrap(*(("array", length) if length else ("sequence",)))

    def value(self, rng):
        return [self.element.value(rng) for _ in range(self.length or rng.choice([0, 1, 2, 5]))]

    def braces(self, value, source):
        return f"{{{', '.join(self.element.initializer(item, source) for item in value)}}}"

    def arguments(self, value, source):
        array = source.variable(self.c_type, "[]", self.braces(value, source)) if value else "NULL"
        return array if self.length else f"{array}, {len(value)}"

    def initializer(self, value, source):
        return self.braces(value, source) if self.length else self.arguments(value, source)

    def flat(self, value):
        if self.element.dynamic in ("x8", "hex(u8)") and not self.length:
            return [bytes(value)]
        return [len(value)] * (not self.length) + [v for i in value for v in self.element.flat(i)]

    def expected(self, value):
        return [self.element.expected(item) for item in value]

    def normal(self, printed):
        return [self.element.normal(item) for item in printed]

    def tests(self, name, value):
        return [] if self.length else [(f"{name}_length", str(len(value)))]


class Fields:
    """What structures and events share."""

    def __init__(self, kinds):
        self.kinds = {f"f{i}": kind for i, kind in enumerate(kinds)}
        self.declared = ", ".join(f"({k.spelling}, {name})" for name, k in self.kinds.items())
        self.at_run_time = ", ".join(f"({k.dynamic}, {name})" for name, k in self.kinds.items())

    def value(self, rng):
        return {name: kind.value(rng) for name, kind in self.kinds.items()}

    def flat(self, value):
        return [v for name in value for v in self.kinds[name].flat(value[name])]

    def expected(self, value):
        return {name: self.kinds[name].expected(value[name]) for name in value}

    def normal(self, printed):
        return {name: self.kinds[name].normal(value) for name, value in printed.items()
                if not re.fullmatch(r"padding\d*|.*_length", name)}

    def tests(self, name, value):
        return [test for member in value
                for test in self.kinds[member].tests(f"{name}.{member}".lstrip("."), value[member])]


class Structure(Fields, Kind):
    def __init__(self, source, kinds):
        Fields.__init__(self, kinds)
        name = source.name()
        Kind.__init__(self, f"structure({name})", f"struct trace_{name}",
                      f"structure({self.at_run_time})")
        source.add(f"TRACE_STRUCT({name}, {self.declared});")

    def initializer(self, value, source):
        return f"{{{', '.join(self.kinds[n].initializer(value[n], source) for n in value)}}}"

    def arguments(self, value, source):
        return "&" + source.variable(self.c_type, "", self.initializer(value, source))


class Source:
    """The declarations of the program that is being generated."""

    def __init__(self):
        self.lines, self.names = ["#include <ctftrace.h>", "#include <math.h>"], 0
        self.add = self.lines.append

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def variable(self, c_type, brackets, initializer):
        name = self.name()
        self.add(f"static {c_type} const {name}{brackets} = {initializer};")
        return name


def random_integer(rng):
    unit, signed = rng.choice([8, 16, 32, 64]), rng.random() < 0.5
    whole, style = f"{'i' if signed else 'u'}{unit}", rng.randrange(10)
    if style < 4:
        bits = rng.randint(1, rng.choice([8, 64]))
        kind = Integer(f"{whole[0]}bits({bits})", bits, signed, 64)
    elif style < 6:
        bits = rng.randint(1, unit)
        kind = Integer(f"bitfield({whole}, {bits})", bits, signed, unit)
        kind.is_element = False
    elif style == 6 and unit > 8:
        order = rng.choice(["big", "little"])
        return Integer(f"{order[0]}e{unit}", unit, False, unit, order)
    else:
        kind = Integer(whole, unit, signed, unit)
    if rng.random() < 0.2:
        kind.wrap(rng.choice(["hex", "octal", "binary"]))
    if rng.random() < 0.3:
        kind.wrap(rng.choice(["big_endian", "little_endian"]))
    if rng.random() < 0.1 and kind.is_element:
        kind.wrap("aligned", rng.choice([1, 2, 4, 8]))
        kind.is_element = style >= 4
    return kind


def random_kind(rng, source, depth=0):
    style = rng.randrange(20)
    if style < 2:
        return Enumeration(rng, source, random_integer(rng))
    if style < 4:
        kind = rng.choice([Float("f32", "float"), Float("f64", "double")])
        return rng.choice([lambda: kind, lambda: kind.wrap("big_endian"),
                           lambda: kind.wrap("aligned", 8)])()
    if style < 7:
        return Text(*rng.choice([("string",), ("string",), ("ascii",), ("sized_string",),
                                 ("bounded_string", rng.randint(1, 20)), ("chars", rng.randint(2, 9))]))
    if style < 9 and depth < 3:
        return Structure(source, [random_kind(rng, source, depth + 1) for _ in range(rng.randint(1, 5))])
    if style < 13:
        element = random_kind(rng, source, depth)
        return Items(element, rng.choice([None, rng.randint(1, 4)])) if element.is_element else element
    return random_integer(rng)
