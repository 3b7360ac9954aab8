"""Random declarations and values must come back from the stock readers as they were written.

TYPES_SEED picks another seed.
"""
import os
import random

from harness import Case, compile_program
from random_kinds import Fields, Source, Text, random_integer, random_kind
from stock import READERS, payloads, record

SEED = int(os.environ.get("TYPES_SEED", 1))
CLASSES, EVENTS_OF_A_CLASS = 24, 3


def c_value(value):
    if isinstance(value, int):
        return f"{{.u = {value}ULL}}"
    escaped = "".join(f"\\{byte:03o}" for byte in value)
    return f'{{.pointer = "{escaped}", .size = {len(value)}}}'


class Program:
    """Classes p:e0, p:e1... and a few events of each."""

    def __init__(self, seed):
        self.rng, self.source = random.Random(seed), Source()
        self.classes = {f"e{i}": self.random_class(i) for i in range(CLASSES)}
        self.events = [(name, fields, fields.value(self.rng))
                       for name, fields in self.classes.items() for _ in range(EVENTS_OF_A_CLASS)]

    def random_class(self, index):
        rng, count = self.rng, self.rng.randint(1, 7)
        if index % 4 == 0:  # The kinds that the quick serializer takes.
            return Fields(rng.choice([random_integer(rng), Text("string")]) for _ in range(count))
        return Fields(random_kind(rng, self.source) for _ in range(count))

    def text(self, statements):
        return "\n".join([*self.source.lines, "int main(void) {", *statements, "}", ""])

    def with_macros(self):
        statements = []
        for name, fields in self.classes.items():
            self.source.add(f"TRACE_EVENT(p, {name}, {fields.declared});")
        for i, (name, fields, value) in enumerate(self.events):
            given = [(k.spelling, n, k.arguments(value[n], self.source)) for n, k in fields.kinds.items()]
            if i % 7:
                statements.append(f"TRACE(p, {name}, {', '.join(field[2] for field in given)});")
            else:
                listed = ", ".join(f"({', '.join(field)})" for field in given)
                statements.append(f"TRACE_INSTANT(p, {name}, {listed});")
        return self.text(statements)

    def at_run_time(self):
        statements = ["struct ctftrace_event *event;"]
        for name, fields, value in self.events:
            flat, declared = fields.flat(value), fields.at_run_time.replace('"', '\\"')
            statements += [f'if (ctftrace_declare(&event, "p:{name}", "{declared}")) return 1;',
                           f"if (ctftrace_write(event, (struct ctftrace_value[]){{"
                           f"{', '.join(map(c_value, flat))}}}, {len(flat)})) return 2;",
                           "ctftrace_undeclare(event);"]
        return self.text(statements)

    def conditions(self):
        """Rules that each test one field, and the events that they let through."""
        rules, passing = [], []
        for name in self.classes:
            events = [event for event in self.events if event[0] == name]
            if tests := events[0][1].tests("", events[0][2]):
                field, literal = test = self.rng.choice(tests)
                rules.append(f"p:{name}[{field} == {literal}]")
                same = {test, (field, {"0.0": "-0.0", "-0.0": "0.0"}.get(literal))}
                passing += [event for event in events if same & set(event[1].tests("", event[2]))]
        return ",".join(rules), passing


class Property(Case):
    maxDiff = None

    def assert_holds(self, trace, events):
        for reader in READERS:
            printed = payloads(trace, reader)
            self.assertEqual([name for name, _ in printed], [f"p:{event[0]}" for event in events])
            for (_, payload), (_, fields, value) in zip(printed, events):
                self.assertEqual(fields.normal(payload), fields.expected(value),
                                 f"{reader}: {fields.at_run_time}")

    def check(self, seed, write, suffix, *flags):
        program = Program(seed)
        source = self.dir / f"program{suffix}"
        source.write_text(write(program))
        binary = compile_program(source, self.dir / "program", "-g0", "-Wall", "-Wextra", "-Werror",
                                 "-DCTFTRACE_SHOW_MACROS", *flags)
        record(binary, trace=self.trace)
        self.assert_holds(self.trace, program.events)
        rules, passing = program.conditions()
        warnings = record(binary, trace=self.dir / "picked", events=rules).stderr
        if write is Program.with_macros:  # Other events do not exist yet when the rules are read.
            self.assertEqual(warnings, "")
        self.assert_holds(self.dir / "picked", passing)

    def test_values_from_c_macros_are_read_back(self):
        self.check(f"{SEED} c", Program.with_macros, ".c")

    def test_values_from_unoptimized_cxx_macros_are_read_back(self):
        self.check(f"{SEED} c++", Program.with_macros, ".cc", "-O0")

    def test_values_of_events_declared_at_run_time_are_read_back(self):
        self.check(f"{SEED} dynamic", Program.at_run_time, ".c", "-O0")
