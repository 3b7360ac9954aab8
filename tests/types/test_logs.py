"""TRACE_LOG, from the macro to each output."""
import csv
import io
import json
import os
import random
import re
import shutil
from pathlib import Path

import random_logs
from harness import CC, CXX, SOURCE, Case, chrome_events, compile_program, ctftrace, events, json_of, run
from stock import READERS, record

LOGS = Path(__file__).parent / "programs/logs.c"
BUILDS = [(".c", "-O0"), (".c", "-O2"), (".cc", "-O0"), (".cc", "-O2")]
MESSAGES = 2 * ["hello lo||", "llo l", "é€", "0x10 text 0x20", "(null)|1", "ab", "7"] + [
    "signal 10 in on_signal", "cannot open a.txt: No such file or directory", "retry 2 of db after 0.2 s", "1 0",
    "no arguments", "5 -3 1 no. 3", 3 * "1234567890" + "! No such file or directory"]
RETRY_LINE = next(i for i, line in enumerate(LOGS.read_text().splitlines(), 1) if "retry" in line)
RETRY = {"message": "retry 2 of db after 0.2 s", "file": str(LOGS), "line": RETRY_LINE, "arg1": 2, "arg2": "db", "arg3": 0.25}


def messages(trace, *flags):
    return [event["fields"]["message"] for event in events(trace, *flags) if event["name"].endswith(":log")]


class Logs(Case):
    maxDiff = None

    def build(self, text, suffix=".c", *flags):
        source = self.dir / f"source{suffix}"
        source.write_text(text)
        return compile_program(source, self.dir / "program", *flags)

    def recorded(self, program, **settings):
        shutil.rmtree(self.trace, ignore_errors=True)
        return record(program, trace=self.trace, **settings).stdout

    def record_example(self, **settings):
        return self.recorded(compile_program(LOGS, self.dir / "logs"), **settings)

    def compiled(self, statement, compiler, *flags):
        language = "c++" if compiler is CXX else "c"
        text = f"#include <ctftrace.h>\nstruct pair {{ int a, b; }};\nvoid f(const char *s, struct pair p) {{ {statement}; }}"
        return run(*compiler, "-x", language, "-fsyntax-only", "-Werror=format", f"-I{SOURCE}/include", *flags, "-",
                   input=text, status=None, env={"LC_ALL": "C"})

    def test_a_message_is_what_snprintf_writes(self):
        seed = int(os.environ.get("SEED", "15"))
        for index, (suffix, level) in enumerate(BUILDS):
            rng = random.Random(len(BUILDS) * seed + index)
            lines = [random_logs.random_line(rng) for _ in range(60)]
            printed = self.recorded(self.build(random_logs.program(lines), suffix, level, "-w", "-g0", "-fno-builtin-snprintf"))
            # A precision may cut a character. JSON has a U+FFFD for each byte of it, and Python one for all.
            wanted = [bytes.fromhex(line).decode(errors="replace") for line in printed.splitlines()]
            got = messages(self.trace)
            self.assertEqual([len(got), len(wanted)], 2 * [2 * len(lines)])
            for i, pair in enumerate(zip(got, wanted)):
                self.assertEqual(*(re.sub("\ufffd+", "\ufffd", text) for text in pair), f"{suffix} {level}: {lines[i // 2]}")

    def test_pointers_are_followed_only_as_far_as_the_format_says(self):
        for suffix, level in BUILDS:
            program = self.build(LOGS.read_text(), suffix, level, "-Wall", "-Wextra", "-Werror")
            for context in "none", "tid":  # The second sends each event through the library.
                self.assertEqual(self.recorded(program, context=context), "1 1\n")
                self.assertEqual(messages(self.trace), MESSAGES, (suffix, level, context))

    def test_cxx_takes_temporaries_enums_and_lambdas_in_templates(self):
        program = self.build("""#include <ctftrace.h>
#include <string>
#include <string_view>
enum class colour : unsigned char { red = 200 };
template <class T> void show(T value) { TRACE_LOG(info, cxx, "%g", value + 0.5); }
inline void nothing() noexcept {}
int main() {
  std::string_view view = std::string_view("abcdef").substr(1, 3);
  TRACE_LOG(info, cxx, "%s %.*s", std::string(40, 'x').c_str(), int(view.size()), view.data());
  TRACE_LOG(info, cxx, "%d %d %p", colour::red, [&] { return int(view.size()); }(), nullptr);
  show(1), show(2.0f);
  [](auto function) { TRACE_LOG(info, cxx, "%.0s%p", "", function); }(decltype(&nothing)());
}""", ".cc")
        self.recorded(program)
        self.assertEqual(messages(self.trace), ["x" * 40 + " bcd", "200 3 (nil)", "1.5", "2.5", "(nil)"])

    def test_a_volatile_text_is_text(self):
        for suffix in ".c", ".cc":
            self.recorded(self.build("""#include <ctftrace.h>
                static volatile char name[] = "SIGTERM";
                static const volatile unsigned char *const port = (const volatile unsigned char *)16;
                int main(void) { TRACE_LOG(info, a, "got %s at %p", name, port); }""", suffix))
            self.assertEqual(messages(self.trace), ["got SIGTERM at 0x10"])

    def test_arguments_are_not_evaluated_while_the_line_is_off(self):
        self.assertEqual(self.record_example(level="info"), "0 1\n")
        self.assertEqual(messages(self.trace), [message for message in MESSAGES if message != "1 0"])

    def test_stock_readers_show_typed_arguments_and_the_level(self):
        self.record_example()
        for reader in READERS:
            done = run(reader, "--fields=loglevel", self.trace)
            self.assertEqual(done.stderr, "")
            self.assertRegex(done.stdout, r'TRACE_WARNING \(4\) net:log: .*\{ arg1 = 2, arg2 = "db", arg3 = 0.25 \}')
            self.assertRegex(done.stdout, r'TRACE_ERR \(3\) net:log: .*\{ arg1 = "a.txt", errno = 2 \}')
            self.assertIn('{ arg1 = 0x10, arg2 = "text", arg3 = 0x20 }', done.stdout)

    def test_each_format_of_print_has_the_message_and_its_place(self):
        self.record_example()
        picked = ("-e", "net:log[arg1 == 2]")
        (event,) = events(self.trace, *picked)
        self.assertEqual((event["level"], event["fields"]), ("warning", RETRY))
        (row,) = csv.DictReader(io.StringIO(ctftrace("print", "--format", "csv", *picked, self.trace).stdout))
        self.assertEqual((json.loads(row["context"])["level"], json.loads(row["fields"])), ("warning", RETRY))
        self.assertEqual(ctftrace("print", *picked, self.trace).stdout.partition("] ")[2],
                         f'net:log [warning] message="{RETRY["message"]}" file="{LOGS}" line={RETRY_LINE}\n')

    def test_the_report_the_page_and_the_export_have_the_messages(self):
        self.record_example()
        rows = json_of("report", self.trace)["logs"]
        self.assertEqual([(row["level"], row["count"]) for row in rows],
                         [("error", 1), ("warning", 1)] + 7 * [("info", 2)] + 4 * [("info", 1)] + [("debug", 1)])
        self.assertEqual({key: rows[1][key] for key in ("message", "file", "line")},
                         {key: RETRY[key] for key in ("message", "file", "line")})
        self.assertIn(RETRY["message"], ctftrace("report", self.trace).stdout)
        ctftrace("report", "--html", self.dir / "page.html", "--section", "events", self.trace)
        self.assertIn(RETRY["message"], (self.dir / "page.html").read_text())
        exported = chrome_events(self.trace)
        self.assertEqual([each["args"]["message"] for each in exported if each["ph"] == "i"], MESSAGES)
        self.assertIn(RETRY | {"level": "warning"}, [each.get("args") for each in exported])

    def test_convert_keeps_formats_and_levels(self):
        self.record_example()
        wanted = [(event["level"], event["fields"]) for event in events(self.trace, "-e", "*:log")]
        for index, flags in enumerate([("--to", "1.8"), ("--to", "2"), ("--to", "1.6"), ("--merge",)]):
            ctftrace("convert", *flags, self.trace, self.dir / str(index))
            self.assertEqual([(event["level"], event["fields"]) for event in events(self.dir / str(index), "-e", "*:log")], wanted)

    def test_a_rule_on_the_message_is_refused_when_recording_and_when_reading(self):
        rule = '*[message ~ "retry*"]'
        program = compile_program(LOGS, self.dir / "logs")
        cause = "message is made only for output; test arg1"
        self.assertIn(cause, record(program, trace=self.trace, events=rule, level="error").stderr)
        self.assertEqual(messages(self.trace), ["cannot open a.txt: No such file or directory"])
        self.assertIn(cause, ctftrace("print", "-e", rule, self.trace, status=2).stderr)

    def test_a_format_that_does_not_suit_its_fields_harms_nothing(self):
        self.record_example(events="net:log[arg1 == 2]")
        (metadata,) = self.trace.glob("*/metadata")
        packets = metadata.read_bytes()
        (old,) = re.findall(rb'format=retry[^"]*', packets)
        for hostile, message in [("%s %d %s", "2 db 0.25"), ("%n%n%n%n|%9$s|%m|%y|%", "%n|%9$s|%m|%y|%"),
                                 ("%2147483647d", "2".rjust(4096)), ("%.99999999999d", "2".zfill(4096)),
                                 ("%3$*2$.*2$lc|%0$d", "0.25|%0$d")]:
            metadata.write_bytes(packets.replace(old, f"format={hostile.replace('%', '%25')}".encode().ljust(len(old), b"&")))
            self.assertEqual(messages(self.trace), [message])

    def test_mistakes_do_not_compile_even_where_tracing_is_disabled(self):
        for compiler in CC, CXX:
            for flags in [], ["-DCTFTRACE_DISABLE"]:
                self.assertEqual(self.compiled('TRACE_LOG(info, a, "%s %d", s, p.a)', compiler, *flags).returncode, 0)
                for statement, cause in [('TRACE_LOG(info, a, "%d", s)', "format"), ('TRACE_LOG(info, a, "%d")', "format|conversions"),
                                         ('TRACE_LOG(fatal, a, "x")', "a level is error, warning, info or debug"),
                                         ('TRACE_LOG(info, a, "%d", p)', "argument 1 is no number"),
                                         ("TRACE_LOG(info, a, s, 1)", "a string literal|expected"),
                                         (f'TRACE_LOG(info, a, "{40 * "%d"}"{40 * ", 1"})', "at most 31 arguments"),
                                         (f'TRACE_LOG(info, a, "{32 * "%d"}"{32 * ", 1"})', "at most 31 arguments")]:
                    done = self.compiled(statement, compiler, *flags)
                    self.assertNotEqual(done.returncode, 0, (statement, flags))
                    self.assertRegex(done.stderr, f"error: .*({cause})")
