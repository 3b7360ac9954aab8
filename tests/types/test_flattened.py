"""Trace Compass dissolves inner structures of fixed size, and forgets their alignment. Metadata
that is treated so must still give the same values."""
import itertools
import re

from harness import Case, compile_program, run
from stock import payloads, record
from test_property import SEED, Program

AWKWARD = """#include <ctftrace.h>
struct pair { uint32_t id; uint64_t bytes; };
TRACE_C_STRUCT(pair, struct pair, (u32, id), (u64, bytes));
struct host { uint8_t mac[3]; uint64_t seen; };
TRACE_C_STRUCT(host, struct host, (array(u8, 3), mac), (u64, seen));
TRACE_EVENT(a, nested, (u8, before), (structure(pair), p), (u8, between), (structure(host), h));
TRACE_EVENT(a, bits, (ubits(12), x), (bitfield(u32, 24), y));
int main(void) {
  TRACE(a, nested, 3, &(struct pair){7, 4096}, 4, &(struct host){{1, 2, 3}, 99});
  TRACE(a, bits, 5, 1000);
}
"""


def flattened(metadata):
    """Without the inner structures that are no arrays, and hold no string or sequence."""
    blocks, numbers = [[]], itertools.count()

    def renamed(line):
        return re.sub(r"(\w+)(\[\d+\])?;$", rf"\1_{next(numbers)}\2;", line)
    for line in metadata.splitlines():
        if re.fullmatch(r"\t\t+struct \{", line):
            blocks.append([line])
        elif len(blocks) > 1 and re.match(r"\t+\} align", line):
            block = blocks.pop()
            is_kept = "[" in line or re.search(r"\tstring|\[_", "".join(block))
            blocks[-1] += [*block, line] if is_kept else map(renamed, block[1:])
        else:
            blocks[-1].append(line)
    return "\n".join(blocks[0])


def leaves(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list) else [value]


class Flattened(Case):
    def check(self, text):
        (self.dir / "main.c").write_text(text)
        record(compile_program(self.dir / "main.c", self.dir / "main", "-w"), trace=self.trace)
        (path,) = self.trace.glob("*/metadata")
        before = payloads(self.trace)
        metadata = run("babeltrace2", "-o", "ctf-metadata", path.parent).stdout
        self.assertLess(flattened(metadata).count("struct {"), metadata.count("struct {"))
        path.write_text(flattened(metadata))
        self.assertEqual([leaves(payload) for _, payload in payloads(self.trace)],
                         [leaves(payload) for _, payload in before])
        return metadata, [payload for _, payload in before]

    def test_structures_and_bitfields_keep_their_places(self):
        metadata, values = self.check(AWKWARD)
        self.assertNotIn("struct { }", metadata)
        self.assertEqual(values, [
            {"before": 3, "p": {"id": 7, "bytes": 4096}, "between": 4, "padding": 0,
             "h": {"mac": [1, 2, 3], "seen": 99}},
            {"x": 5, "padding": 0, "y": 1000}])

    def test_random_declarations_do_too(self):
        self.check(Program(SEED).at_run_time())
