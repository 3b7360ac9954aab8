"""What a condition compares a program's own field with must be a value that the field can have."""
import functools
import tempfile
from pathlib import Path

from harness import Case, compile_program, ctftrace, events

PROGRAM = """#include <ctftrace.h>
TRACE_ENUM(state, u8, (idle), (busy));
int main(void) {
  for (int i = 0; i < 4; i++) {
    TRACE_SCOPE(a, run, (level, error), (enumeration(state), state, i % 2), (int, code, 8 + i), (string, user, "123"));
  }
}"""

SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def recorded():
    (source := Path(SCRATCH.name) / "runs.c").write_text(PROGRAM)
    program = compile_program(source, source.with_suffix(""))
    ctftrace("record", "--no-preload", "-o", source.parent / "trace", program)
    return program, source.parent / "trace"


class Values(Case):
    def record(self, rule, name="trace", **options):
        return ctftrace("record", "-q", "--no-preload", "-o", self.dir / name, "-e", rule, recorded()[0], **options).stderr

    def test_a_value_that_fits_picks_its_runs(self):
        for index, (condition, count) in enumerate({
                "state == busy": 2, "state != 'busy'": 2, "state == 1": 2, 'state ~ "b*"': 2, 'user == "123"': 4, "user": 4,
                "code == 010": 1, "code > 09": 2, "code == 0x8": 1, "code < 010.5": 3, "duration < 1min": 4}.items()):
            with self.subTest(condition):
                self.assertEqual(self.record(f"a:run[{condition}]", str(index)), "")
                self.assertEqual(len(events(self.dir / str(index), "-e", "a:run_end")), count)
                self.assertEqual(len(events(recorded()[1], "-e", f"a:run[{condition}]")), 2 * count)

    def test_a_value_of_another_type_is_refused(self):
        for condition, advice in {'code == "8"': "without quotes", 'code ~ "8*"': "with a number", "user == 123": "in quotes",
                                  'duration > "1ms"': "without quotes", "duration > 1m": "try ms or min",
                                  "thread_name == 1": "in quotes", "tid == main": "with a number"}.items():
            with self.subTest(condition):
                self.assertIn(advice, self.record(f"a:run[{condition}]", status=2))
                self.assertIn(advice, ctftrace("print", "-e", f"a:run[{condition}]", recorded()[1], status=2).stderr)

    def test_a_label_that_does_not_exist_is_named(self):
        for condition in "state == bussy", "state != BUSY":
            with self.subTest(condition):
                self.assertIn("the nearest is busy", self.record(f"a:run[{condition}]"))
                self.assertIn("the nearest is busy", ctftrace("print", "-e", f"a:*[{condition}]", recorded()[1], status=2).stderr)

    def test_a_level_may_have_capitals_and_a_line_end(self):
        for flags in ("-e", "a:*,level=Error"), ("-e", "a:*", "--level", "ERROR\r\n"):
            self.assertEqual(len(events(recorded()[1], *flags)), 8)
