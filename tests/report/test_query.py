"""`ctftrace query` and `export --to tables`."""
import csv
import functools
import gzip
import io
import json
import random
import re
import socket

from agreement import assert_agrees, query
from cases import MadeTrace, build, new_folder, record, report
from harness import BUILD, CTFTRACE, LINK, SOURCE, Case, compile_program, ctftrace, events, run
from scripted import Scripted, random_script

VALUES = [1, 2**63 - 1, 2**63, 10**19 + 1, 2**64 - 2, 2**64 - 1]
TEXTS = ["=1+1", "007", 'a"b,c\nd', "'); DROP TABLE x; --", "18446744073709551615", ""]
DUCKDB = BUILD / "duckdb/bin/duckdb"


@functools.cache
def program():
    return build("asked.c", new_folder(), link=LINK)


@functools.cache
def asked():
    return record(program().parent, program(), flags=("--stacks", "--cpu"))


def ask(statement, *flags):
    return query(asked(), statement, *flags)


def column(statement):
    return [value for value, in ask(statement)]


class Tables(Scripted):
    def test_the_figures_are_those_of_the_report(self):
        found = assert_agrees(self, asked(), report(asked()))
        self.assertLessEqual({"events", "read", "written", "bytes", "total_ns", "cpu", "running", "lived"}, found)

    def test_they_are_in_a_window_and_with_a_sampled_heap(self):
        (begin, end), = ask('SELECT percentile(time_ns, 20), percentile(time_ns, 80) FROM "app:step"')
        flags = ("--begin", f"{begin // 10**9}.{begin % 10**9:09}", "--end", f"{end // 10**9}.{end % 10**9:09}")
        # The report's percentiles are of whole runs.
        self.assertIn("total_ns", assert_agrees(self, asked(), report(asked(), *flags), *flags,
                                                without=("p50_ns", "p99_ns", "max_ns")))
        trace = record(self.dir, program(), flags=("--heap", "sampled:4096"))
        self.assertIn("bytes", assert_agrees(self, trace, report(trace)))

    def test_they_are_for_runs_that_do_not_nest(self):
        for seed in range(3):
            trace = self.record(random_script(seed, 200, 0.2))
            self.assertIn("p99_ns", assert_agrees(self, trace, report(trace)))

    def test_spans_have_their_fields(self):
        self.assertEqual(ask("SELECT fields ->> 'url', fields ->> 'key', count(*) FROM spans "
                             "WHERE name = 'app:request' GROUP BY 1, 2"),
                         [("/fast", str(2**64 - 1), 80), ("/slow", str(2**64 - 1), 20)])

    def test_a_descriptor_has_its_path(self):
        first, second = (str(program().parent / name) for name in ("first", "second"))
        self.assertEqual(ask('SELECT path, ret FROM "libc_io:write"'), [(first, 5)])
        self.assertEqual(ask("SELECT from_path, path, bytes_written FROM calls WHERE from_path NOTNULL"),
                         [(first, second, 4)])

    def test_a_stack_is_stored_once_and_every_table_finds_it(self):
        for table in ("allocations", '"libc_mem:malloc"'):
            self.assertEqual(ask(f"SELECT count(*), count(DISTINCT stack_id) FROM {table} JOIN stacks s "
                                 "USING (stack_id) WHERE s.function = 'make_block'"), [(100, 1)])
        for table in ("allocations", "calls", "samples"):
            self.assertEqual(ask(f"SELECT count(stack_id) > 0, sum(stack_id NOT IN (SELECT stack_id FROM stacks)) "
                                 f"FROM {table}"), [(1, 0)])

    def test_a_log_line_has_its_message(self):
        name, = column("SELECT table_name FROM columns WHERE column_name = 'message' AND table_name LIKE 'app:%'")
        self.assertEqual(ask(f'SELECT level, message FROM "{name}"'), [("warning", "retry 3")])

    def test_tables_and_columns_are_listed(self):
        self.assertRegex(ctftrace("query", asked()).stdout, r"\napp:odd +time_ns, event_pid, tid, n, value, text, pid,")
        self.assertEqual(column('SELECT pid FROM "app:odd"'), [0, -1, -2, -3, -4, -5])

    def test_names_that_collide_or_need_quotes_get_tables(self):
        made = MadeTrace(self.dir, tracer_name="other")
        for time, name in enumerate(("spans", "A", "a", 'x"; y', "columns"), 1):
            made.add(time, name, n=time, N="upper")
        made.add(9, "A", n="text", more=1)
        trace = made.write()
        for n, table in ((1, "spans_2"), (3, "a_2"), (4, '"x""; y"'), (5, "columns_2")):
            self.assertEqual(query(trace, f"SELECT time_ns, n, N_2 FROM {table}"), [(n, n, "upper")])
        self.assertEqual(query(trace, "SELECT n, more FROM A"), [(2, None), ("text", 1)])

    def test_a_trace_of_the_last_release_has_the_reports_figures(self):
        run("tar", "xf", SOURCE / "tests/fixtures/version-1.tar.xz", "-C", self.dir)
        self.assertIn("events", assert_agrees(self, self.dir, report(self.dir, "--all"), "--all"))

    def test_lost_events_are_warned_of(self):
        made = MadeTrace(self.dir)
        made.add(1, "app:tick", n=1)
        trace = made.write(discarded=7)
        self.assertIn("lacks events", ctftrace("query", trace, 'SELECT n FROM "app:tick"').stderr)
        self.assertIn("7 events", ctftrace("query", trace, "SELECT * FROM spans").stderr)
        self.assertEqual(ctftrace("query", asked(), 'SELECT n FROM "app:odd"').stderr, "")


class Values(Case):
    def test_integers_of_64_bits_are_exact(self):
        self.assertEqual(column('SELECT value FROM "app:odd" ORDER BY value DESC'), VALUES[::-1])
        self.assertEqual(ask('SELECT max(value), median(value), count(DISTINCT value) FROM "app:odd"'),
                         [(VALUES[-1], VALUES[2], 6)])
        for n, value in enumerate(VALUES):
            self.assertEqual(ask(f"SELECT sum(value < {value}), sum(n * (value = {value:#x})), "
                                 f'sum(value > {value}) FROM "app:odd"'), [(n, n, 5 - n)])
        self.assertEqual(column('SELECT a.n FROM "app:odd" a JOIN "app:odd" b USING (value)'), [*range(6)])
        self.assertEqual(column('SELECT as_unsigned(as_signed(value) & 0xffffffffffffff00) FROM "app:odd"'),
                         [value & ~255 for value in VALUES])
        self.assertEqual(ask("SELECT -9223372036854775808, '18446744073709551615'"), [(-2**63, TEXTS[4])])

    def test_a_function_that_is_not_exact_for_large_integers_is_warned_of(self):
        self.assertIn("not exact", ctftrace("query", asked(), """SELECT printf('%x', value) FROM "app:odd" """).stderr)

    def test_a_statement_may_start_with_a_comment(self):
        self.assertEqual(column("-- the answer\nSELECT 42"), [42])

    def test_every_kind_of_field_has_the_value_that_print_gives(self):
        run(BUILD / "examples/types", env={"CTFTRACE_OUTPUT": self.trace})
        for event in {event["name"]: event for event in reversed(events(self.trace))}.values():
            for key, wanted in event["fields"].items() if not event["name"].startswith("ctftrace:") else ():
                (found,), = query(self.trace, f'SELECT "{key}" FROM "{event["name"]}" LIMIT 1')
                if isinstance(wanted, (dict, list)):
                    found = json.loads(re.sub(r'"(\d{19,20})"', r"\1", found))
                self.assertEqual(found, None if wanted == "NaN" else wanted, key)

    def test_a_sum_is_exact_or_fails(self):
        self.assertEqual(column('SELECT sum(value) FROM "app:odd" WHERE n IN (0, 3)'), [10**19 + 2])
        self.assertEqual(ask('SELECT sum(pid), sum(n / 2.0), sum(NULL) FROM "app:odd"'), [(-15, 7.5, None)])
        self.assertEqual(column('SELECT sum(pid) OVER (ROWS 1 PRECEDING) FROM "app:odd"'), [0, -1, -3, -5, -7, -9])
        self.assertIn("total()", ctftrace("query", asked(), 'SELECT sum(value) FROM "app:odd"', status=1).stderr)
        self.assertIn("not exact", ctftrace("query", asked(), 'SELECT value % 10 FROM "app:odd"').stderr)

    def test_percentiles_are_exact_for_many_values(self):
        numbers = sorted(i * 7919 % 40009 - 20000 for i in range(40000))
        self.assertEqual(ask("WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c LIMIT 40000) "
                             "SELECT percentile(x, 0), percentile(x / 4.0, 10), percentile(x, 99.9), "
                             "percentile(x, 100) FROM (SELECT i * 7919 % 40009 - 20000 x FROM c)"),
                         [(numbers[0], numbers[3999] / 4, numbers[39959], numbers[-1])])

    def test_text_stays_text(self):
        statement = 'SELECT text, value FROM "app:odd"'
        self.assertEqual(ask(statement), [*zip(TEXTS, VALUES)])
        rows = [*csv.reader(io.StringIO(ctftrace("query", "--format", "csv", asked(), statement).stdout))]
        shown = ["'=1+1", "007", 'a"b,c\\nd', *TEXTS[3:]]
        self.assertEqual(rows, [["text", "value"], *([text, str(value)] for text, value in zip(shown, VALUES))])
        self.assertEqual(ctftrace("query", asked(), 'SELECT text, pid FROM "app:odd" LIMIT 3').stdout,
                         'text      pid\n=1+1        0\n007        -1\na"b,c\\nd   -2\n')


class Statements(Case):
    def test_an_error_names_what_is_wrong(self):
        for statement, words in (
                ('SELECT * FROM "app:stp"', 'app:stp; did you mean "app:step"'),
                ('SELECT "duration_n" FROM spans', 'duration_n; did you mean "duration_ns"'),
                ("SELECT * FROM app:step", "double quotes"), ("SELEC 1", '"SELEC"'), (" ", "empty"),
                ("SELECT 1; SELECT 2", "SELECT 2: give only one"), ("SELECT :app", ":app")):
            done = ctftrace("query", asked(), statement, status=2)
            self.assertIn(words, done.stderr)
            self.assertEqual(done.stdout, "")
        self.assertIn("0 to 100", ctftrace("query", asked(), "SELECT percentile(1, 101)", status=1).stderr)

    def test_a_statement_writes_no_file(self):
        for statement in ("ATTACH 'made' AS made", "VACUUM INTO 'made'", "CREATE TABLE t(x)",
                          "PRAGMA temp_store_directory = '.'", "DELETE FROM columns"):
            self.assertIn("may only read", ctftrace("query", asked(), statement, status=2, cwd=self.dir).stderr)
        self.assertEqual([*self.dir.iterdir()], [])

    def test_conditions_and_joins_give_what_copies_of_the_tables_give(self):
        chance, made = random.Random(1), MadeTrace(self.dir)
        for _ in range(300):
            made.add(chance.randrange(1, 100), chance.choice("ab"), tid=chance.randrange(1, 4),
                     n=chance.randrange(20), t=f"{chance.randrange(20):02}")
        trace = made.write()
        copies = "WITH " + ", ".join(f"{name}2 AS MATERIALIZED (SELECT * FROM {name})" for name in ("a", "b", "events"))
        for form in ("{a} x WHERE time_ns > 20 AND time_ns <= 60.5", "{a} x WHERE time_ns IN (5, 50) OR time_ns = '7'",
                     "{events} x WHERE name = 'a' AND time_ns = 50", "{events} x WHERE name = 'A' COLLATE NOCASE",
                     "{a} x JOIN {b} y ON x.n = y.n AND y.time_ns < 70", "{a} x JOIN {b} y ON x.n = y.t",
                     "{a} x CROSS JOIN {b} y ON x.n = y.t", "{a} x, {b} y WHERE x.n = y.n OR x.time_ns = y.time_ns",
                     "{a} x FULL JOIN {b} y ON x.time_ns = y.time_ns",
                     "{a} x LEFT JOIN {a} y ON y.time_ns BETWEEN x.time_ns + 1 AND x.time_ns + 3 AND x.tid = y.tid",
                     "{b} x WHERE n > (SELECT count(*) FROM {events} y WHERE y.time_ns = x.time_ns AND name = 'a')"):
            select = "SELECT count(*), sum(x.time_ns * x.tid) FROM " + form
            direct = query(trace, select.format(a="a", b="b", events="events"))
            self.assertEqual(direct, query(trace, copies + select.format(a="a2", b="b2", events="events2")), form)
            self.assertGreater(direct[0][0], 0, form)

    def bytes_read(self, trace, statement):
        log = self.dir / "log"
        run("strace", "-o", log, "-e", "pread64", "-y", "-s", "0", CTFTRACE, "query", trace, statement,
            env={"ASAN_OPTIONS": "detect_leaks=0"})
        return sum(int(line.split()[-1]) for line in log.read_text().splitlines() if "/stream_" in line)

    def test_a_join_reads_a_table_twice_at_most_and_a_time_reads_little(self):
        trace = self.dir / "synthetic"
        trace.mkdir()
        run(build(SOURCE / "tests/bench/synthetic_trace.c", self.dir), trace, 12)
        (last,), = query(trace, "SELECT max(time_ns) FROM events")
        whole = self.bytes_read(trace, 'SELECT sum(n) FROM "app:step"')
        self.assertGreater(whole, 12e6)
        self.assertLess(self.bytes_read(trace, f'SELECT n FROM "app:step" WHERE time_ns > {last - 1000}'), whole / 3)
        self.assertLess(self.bytes_read(trace, 'SELECT count(*) FROM "app:step" a CROSS JOIN "app:request" b '
                                        "ON b.n = a.n + 1 WHERE a.n < 1000"), 3.1 * whole)


class Export(Case):
    def export(self, trace, name):
        ctftrace("export", "--to", "tables", "-o", self.dir / name, trace)
        return json.loads((self.dir / name / "schema.json").read_text())

    def test_the_files_have_the_rows_of_query_with_host_and_recording(self):
        tables = {table["name"]: table for table in self.export(asked(), "out")["tables"]}
        for name in ("spans", "calls", "allocations", "samples", "stacks", "threads", "processes", "app:odd",
                     "libc_io:write"):
            with gzip.open(self.dir / "out" / tables[name]["file"]) as file:
                rows = [json.loads(line) for line in file]
            self.assertEqual(len(rows), tables[name]["rows"])
            self.assertEqual({(*row, row["host"], len(row["recording"])) for row in rows},
                             {(*tables[name]["columns"], socket.gethostname(), 32)})
            keys = [key for key in rows[0] if key != "fields"]
            self.assertCountEqual([tuple(row[key] for key in keys) for row in rows],
                                  ask(f'SELECT {", ".join(keys)} FROM "{name}"'))

    def test_a_field_that_is_signed_in_one_place_only_stays_a_number(self):
        (self.dir / "both.c").write_text("""#include <ctftrace.h>
            int main(void) { TRACE_COUNTER(a, depth, -9); TRACE_COUNTER(a, depth, UINT64_MAX); }""")
        trace = record(self.dir, compile_program(self.dir / "both.c", self.dir / "both", "-fno-sanitize=all"))
        [table] = [table for table in self.export(trace, "out")["tables"] if table["name"] == "a:depth"]
        self.assertEqual(table["columns"]["value"], "DECIMAL(20, 0)")

    def test_it_needs_an_empty_folder(self):
        (self.dir / "mine").write_text("")
        self.assertIn("not empty", ctftrace("export", "--to", "tables", "-o", self.dir, asked(), status=1).stderr)
        self.assertIn("-o", ctftrace("export", "--to", "tables", asked(), status=2).stderr)

    def test_duckdb_reads_several_recordings(self):
        if not DUCKDB.exists():
            self.skipTest("DuckDB is absent")
        made = MadeTrace(self.dir / "made")
        for time in range(1, 5001):
            made.add(time, "libc_mem:malloc", size=time, ptr=16 * time)
        traces, script = (asked(), made.write()), ""
        for n, trace in enumerate(traces):
            schema = self.export(trace, f"out{n}")
            script += f".read out{n}/schema.sql\n" + "".join(
                f"COPY \"{table['name']}\" FROM 'out{n}/{table['file']}' (FORMAT json);\n" for table in schema["tables"])

        def answer(statement):
            done = run(DUCKDB, "-bail", "-jsonlines", "-cmd", "SET autoinstall_known_extensions = false",
                       input=script + statement, cwd=self.dir)
            return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]
        found = answer("SELECT count(*), sum(bytes)::BIGINT FROM allocations GROUP BY recording ORDER BY 1;\n"
                       'SELECT value::VARCHAR, text FROM "app:odd" ORDER BY n;')
        heaps = [report(trace)["memory"] for trace in traces]
        self.assertEqual(found, [*((heap["allocations"], heap["bytes"]) for heap in heaps),
                                 *zip(map(str, VALUES), TEXTS)])
