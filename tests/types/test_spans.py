"""What scopes, async runs and flows write, as a stock reader sees it."""
import shutil
import tempfile
from pathlib import Path

from harness import CXX, Case, compile_program, events
from stock import read, record

SPANS = Path(__file__).parent / "programs/spans.c"
LONG = 299 * "x"
EVERY = [
    ("function:every_kind_begin", {}),
    ("db:load_begin", {"key": "a"}), ("db:load_end", {"status": 5, "text": "a"}),
    ("db:load_begin", {"key": "b"}), ("db:load_end", {}),
    ("db:load_begin", {"key": LONG}), ("db:load_end", {"status": 5, "text": LONG}),
    ("db:step_begin", {}), ("db:step_end", {"rows": 3, "bytes_length": 0, "bytes": []}),
    ("job:named_begin", {"name": "GET /users"}), ("ctftrace:flow", {"id": 7}),
    ("http:request_begin", {"url": "/"}), ("http:request_end", {"status": 200}),
    ("job:named_end", {}), ("function:every_kind_end", {})]


class Spans(Case):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.c = compile_program(SPANS, folder / "c")
        cls.plain = compile_program(SPANS, folder / "plain", "-O0")
        cls.cxx = compile_program(shutil.copy(SPANS, folder / "spans.cc"), folder / "cxx", compiler=CXX)

    def written(self, *command, **settings):
        shutil.rmtree(self.trace, ignore_errors=True)
        record(*command, trace=self.trace, **settings)
        return [event for event in read("babeltrace2", self.trace)
                if not event[0].startswith("ctftrace:") or event[0] == "ctftrace:flow"]

    def check_every_kind(self, program, **settings):
        written = self.written(program, "every", **settings)
        self.assertEqual([(name, {k: v for k, v in fields.items() if k != "duration"})
                          for name, fields, _ in written], EVERY)
        times = [event["offset_ns"] for event in events(self.trace, "-e", "function:*,db:*,job:*")]
        began = {}
        for (name, fields, context), time in zip([event for event in written if "run" in event[2]], times,
                                                 strict=True):
            if name.endswith("_begin"):
                self.assertNotIn(context["run"], [0, *began])
                began[context["run"]] = name[:-6], time
            else:
                self.assertEqual(began[context["run"]][0], name[:-4])
                # With a context the clock is read again for the event's time, which may be later.
                took = time - began[context["run"]][1]
                self.assertLessEqual(fields["duration"], took * 1.01 + 1000)
                self.assertGreaterEqual(fields["duration"], 1.9e6 * name.startswith("db:"))
        self.assertEqual([context["async_id"] for name, _, context in written if "http" in name], [7, 7])

    def test_both_ends_have_their_fields_and_one_run(self):
        for program in self.c, self.plain, self.cxx:
            with self.subTest(program.name):
                self.check_every_kind(program)

    def test_the_library_writes_the_same_as_the_inline_code(self):
        for settings in {"clock": "monotonic"}, {"context": "tid"}, {"header": "large"}, {"keep": "db:*"}:
            with self.subTest(settings):
                self.check_every_kind(self.c, **settings)

    def test_a_scope_whose_begin_is_off_is_timed_and_has_no_run(self):
        ends = self.written(self.c, "every", events="db:load_end")
        self.assertEqual([(name, context["run"], fields["duration"] > 1.9e6) for name, fields, context in ends],
                         3 * [("db:load_end", 0, True)])

    def test_deep_recursion_pairs_each_end_with_its_begin(self):
        runs = [context["run"] for _, _, context in self.written(self.c, "deep")]
        self.assertEqual((len(set(runs)), runs), (1001, runs[::-1]))

    def test_past_the_limit_of_open_runs_the_outer_durations_are_missing(self):
        written = self.written(self.c, "too_deep")
        begins, ends = written[:17001], written[:17000:-1]
        lost = [depth for depth, (begin, end) in enumerate(zip(begins, ends, strict=True))
                if begin[2]["run"] != end[2]["run"]]
        self.assertEqual(lost, list(range(16, 17001 - 16384)))
        self.assertEqual({(ends[depth][2]["run"], ends[depth][2]["missing_fields"]) for depth in lost}, {(0, 1)})

    def test_an_end_takes_no_begin_from_before_the_scope_was_off(self):
        (_, _, begin), (name, _, end) = self.written(self.c, "toggle")
        self.assertEqual((bool(begin["run"]), name, end["run"], end["missing_fields"]), (True, "db:step_end", 0, 1))

    def test_a_scope_that_is_switched_off_while_open_writes_no_end(self):
        self.assertEqual([name for name, _, _ in self.written(self.c, "off")], ["db:step_begin"])

    def test_a_span_ends_once_wherever_it_has_been_moved(self):
        self.assertEqual([(name[8:], context["async_id"], fields) for name, fields, context in
                          self.written(self.cxx, "spans")],
                         [("begin", 1, {"number": 1}), ("begin", 2, {"number": 2}), ("end", 1, {}),
                          ("end", 2, {"status": 9}), ("begin", 3, {"number": 3}), ("end", 3, {})])

    def built(self, name, text, *flags, **options):
        (self.dir / name).write_text("#include <ctftrace.h>\n" + text)
        return compile_program(self.dir / name, (self.dir / name).with_suffix(""), "-Wall", "-Werror", *flags, **options)

    def test_a_span_may_outlive_the_plugin_that_began_it(self):
        plugin = self.built("plugin.cc", """
            enum class job : unsigned char { first = 7 };
            extern "C" void begin(ctftrace::span *span) {
              *span = TRACE_ASYNC_SPAN(a, job, job::first);
              TRACE_COUNTER(a, last, job::first);
            }""", "-shared", "-fPIC")
        for flags in (), ("-DCTFTRACE_DISABLE",):
            host = self.built("host.cc", """#include <dlfcn.h>
                int main(int, char **argv) {
                  ctftrace::span span;
                  void *plugin = dlopen(argv[1], RTLD_NOW);
                  reinterpret_cast<void (*)(ctftrace::span *)>(dlsym(plugin, "begin"))(&span);
                  return dlclose(plugin) || dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD);
                }""", "-ldl", *flags)
            self.assertEqual([(name, fields, context.get("async_id")) for name, fields, context in self.written(host, plugin)],
                             [("a:job_begin", {}, 7), ("a:last", {"value": 7}, None), ("a:job_end", {}, 7)])

    def test_the_end_of_a_span_follows_the_rules_of_its_own_time(self):
        program = self.built("rules.cc", """#include <ctftrace/control.h>
            int main() {
              for (const char *rules : {"*", "-a:job_end"}) {
                ctftrace::span span = TRACE_ASYNC_SPAN(a, job, *rules);
                ctftrace_enable(rules);
              }
            }""", "-include", "initializer_list")
        self.assertEqual([(name, chr(context["async_id"])) for name, _, context in self.written(program, events="-a:job_end")],
                         [("a:job_begin", "*"), ("a:job_end", "*"), ("a:job_begin", "-")])

    def test_a_span_that_is_not_kept_gets_a_warning(self):
        with self.assertRaisesRegex(AssertionError, "kept_in_a_variable|nodiscard"):
            self.built("dropped.cc", "int main() { TRACE_ASYNC_SPAN(a, job, 1); }")

    def test_a_jump_past_a_scope_does_not_compile(self):
        for body in ("if (n) goto out; TRACE_SCOPE(a, b); n++; out: return n;",
                     "switch (n) { case 1:; TRACE_FUNCTION(); n++; case 2: n++; } return n;"):
            (source := self.dir / "jump.c").write_text(f"#include <ctftrace.h>\nint f(int n) {{ {body} }}\n")
            with self.assertRaisesRegex(AssertionError, "jump(s)? (into|from)"):
                compile_program(source, self.dir / "jump.o", "-c", link=[])
            source.write_text(source.read_text().replace("goto out", "return 0").replace("case 2:", ""))
            self.assertTrue(compile_program(source, self.dir / "jump.o", "-c", link=[]).exists())
