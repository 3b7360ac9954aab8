"""Settings and rules in a traced program: a bad one costs one line, and nothing else."""
import os

from harness import events, run
from subjects import PUPPET, TracerCase, folders, native_only, read

ALL = ("write 3", "text 1 /api/users", "text -5 /static", "rare 7", "scope 10")


class Settings(TracerCase):
    def test_a_bad_value_gives_one_line_and_the_default(self):
        for name, value, hint in (("buffer", "4x", "try 4M"), ("buffer", "12", "between 4K and 1G"),
                                  ("wait", "5", "try 0, 100ms"), ("mode", "fly", "stream or flight"),
                                  ("events", "a[b >", "column 6"), ("context", "pid,gid", "gid is not"),
                                  ("snapshot_on", "usr3", "usr3 is no signal"), ("bufer", "4M", "CTFTRACE_BUFFER"),
                                  ("keep", "a:b[c > 1]", "no conditions"), ("clock", "\x1b[2J\n", "not a clock")):
            with self.subTest(name=name, value=value):
                self.trace = self.dir / f"{name}{value.encode().hex()}"
                lines = self.puppet("write 2", **{name: value}).stderr.splitlines()
                self.assertEqual(len(lines), 1, lines)
                self.assertTrue(lines[0].startswith(f"ctftrace: CTFTRACE_{name.upper()}"), lines)
                self.assertIn(hint, lines[0])
                self.assertNotIn("\x1b", lines[0])
                self.assertEqual(len(events(self.trace)), 2)

    def test_a_directory_that_cannot_be_made_gives_one_line(self):
        (self.dir / "file").touch()
        for output in (self.dir / "file", self.dir / "file/below", "/proc/nowhere"):
            done = self.puppet("write 2", output=output)
            self.assertEqual(done.answers, [2])
            self.assertRegex(done.stderr, r"\Actftrace: cannot record into .*runs untraced\n\Z")

    def test_a_relative_directory_with_spaces_and_missing_parents_works(self):
        self.puppet("write 2", output=" ./a b/c/ \r")
        self.assertEqual(len(events(self.dir / "a b/c")), 2)

    def test_an_empty_value_is_unset(self):
        self.assertEqual(self.puppet("write 1", output=" ").stderr, "")
        self.assertEqual(list(self.dir.iterdir()), [])
        self.assertEqual(self.puppet("write 1", events="", buffer="", other="").stderr, "")
        self.assertEqual(len(events(self.trace)), 1)

    def test_a_closed_standard_error_does_not_kill_the_program(self):
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing, "w") as broken:
            run(*PUPPET, "write 1", env=self.settings(buffer="4x"), stderr=broken)
        self.assertEqual(len(events(self.trace)), 1)

    @native_only
    def test_an_odd_program_name_breaks_neither_the_path_nor_the_metadata(self):
        for number, name in enumerate(('a "b"\\\n;', "..", b"\xff\xfe".decode(errors="surrogateescape"), "", "é" * 200)):
            self.trace = self.dir / str(number)
            run(name, "write 1", executable=PUPPET[0], env=self.settings())
            self.assertEqual(len(folders(self.trace)), 1)
            for reader in ("babeltrace2", "babeltrace"):
                self.assertIn("test:number", read(self.trace, reader))


class Rules(TracerCase):
    def picked(self, rules, *commands):
        self.trace = self.dir / str(len(list(self.dir.iterdir())))
        self.errors = self.puppet(*(commands or ALL), events=rules).stderr
        return [(event["name"].removeprefix("test:"), *list(event["fields"].values())[-1:])
                for event in events(self.trace) if "work" not in event["name"] or not commands]

    def names(self, rules):
        return sorted({name for name, *_ in self.picked(rules)})

    def test_later_rules_win_and_a_leading_minus_starts_from_everything(self):
        self.assertEqual(self.names("test:r*"), ["rare"])
        self.assertEqual(self.names("test:* , -test:number,-test:work"), ["rare", "text"])
        self.assertEqual(self.names("-test:t??t,-test:number"), ["rare", "work_begin", "work_end"])
        self.assertEqual(self.names("-test:rare,test:rare,-*,test:work"), ["work_begin", "work_end"])
        self.assertEqual(self.names("-*"), [])

    def test_conditions_pick_by_value(self):
        self.assertEqual(self.picked("test:number[n >= 1]"), [("number", 1), ("number", 2)])
        self.assertEqual(self.picked("test:number[n != 1 && thread == 0]"), [("number", 0), ("number", 2)])
        self.assertEqual(self.picked('test:text[text ~ "/api/*"]'), [("text", "/api/users")])
        self.assertEqual(self.picked("test:text[code < 0]"), [("text", "/static")])
        self.assertEqual(self.picked("test:number, -test:number[n < 2]"), [("number", 2)])
        self.assertEqual(self.picked("test:text[code > 200]", "large 150", "large 300"), [("text", "x" * 300)])

    def test_the_quick_test_of_a_condition_agrees_with_the_reader_at_every_edge(self):
        codes = (-2**31, -2**31 + 1, -1, 0, 1, 2**31 - 2, 2**31 - 1)
        commands = [f"text {code} {text}" for code, text in zip(codes, ("", "a", "ab", "a*", "abcdefgh", "abcdefghi", "b"))]
        self.puppet(*commands)
        everything = self.trace
        conditions = [f"code {op} {value}" for op in ("==", "!=", "<", "<=", ">", ">=")
                      for value in (-2**31 - 1, -2**31, 0, 2**31 - 1, 2**31)]
        conditions += [f'text {test}' for test in ('== "a"', '== "abcdefghi"', '~ "a*"', '~ "a?"', '~ "a\\*"', '== ""',
                                                    '~ "abcdefgh?" && code > 1e3')]
        for condition in conditions:
            wanted = events(everything, "-e", f"test:text[{condition}]")
            self.assertEqual(self.picked(f"test:text[{condition}]", *commands),
                             [("text", event["fields"]["text"]) for event in wanted], condition)

    def test_a_condition_on_a_scope_picks_slow_runs(self):
        self.puppet("scope 0", "scope 300000", "scope 0", events="test:work[duration > 250ms]")
        begin, end = events(self.trace)
        self.assertEqual((begin["name"], end["name"]), ("test:work_begin", "test:work_end"))
        self.assertGreaterEqual(end["fields"]["duration"], 299_000_000)
        self.assertGreaterEqual(begin["context"]["held_ns"], 299_000_000)

    def test_arguments_are_not_evaluated_while_the_event_is_off(self):
        done = self.puppet("costly", "enable test:rare", "costly", "enable -test:rare", "costly", events="-*")
        self.assertEqual(done.answers, [0, 0, 1, 0, 1])

    def test_rules_given_before_the_start_hold_after_it(self):
        self.puppet("enable -test:number", f"start {self.trace}", *ALL[:2], output=None)
        self.assertEqual([event["name"] for event in events(self.trace)], ["test:text"])

    def test_a_misspelt_event_gets_a_warning_with_the_nearest_name(self):
        self.assertEqual(self.names("test:numbr, test:rare"), ["rare"])
        self.assertRegex(self.errors, r"\Actftrace: .*test:numbr matches no event.*nearest is test:number\n\Z")

    def test_a_misspelt_field_is_refused_and_the_old_rules_stay(self):
        done = self.puppet("enable -*,test:text[cod > 1]", "enable test:[", "rare 1", events="test:rare")
        self.assertEqual(done.answers, [-22, -22, 0])
        self.assertRegex(done.stderr, r"column 14: test:text has no field cod; the nearest is code\n.*column 7")
        self.assertEqual(len(events(self.trace)), 1)
