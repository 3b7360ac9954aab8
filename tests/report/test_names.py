"""Names that are hard to get: Rust's, very long ones, and those in debug information that is unreadable."""
import re

from cases import build, by, notes, pick, record, report
from harness import Case, compile_program, ctftrace, run

RUST = """fn load_index() -> Vec<u8> { Vec::with_capacity(1_000_000) }
struct Cache;
impl Default for Cache {
    fn default() -> Cache { std::mem::forget(vec![1u8; 2_000_000]); Cache }
}
fn main() { std::mem::forget(load_index()); Cache::default(); }
"""


class Names(Case):
    def recorded(self, name, text, *flags):
        (self.dir / name).write_text(text)
        return record(self.dir, compile_program(self.dir / name, self.dir / "app", "-fno-sanitize=all",
                                                *flags, link=[]))

    def leaker_called(self, symbol):
        trace = self.recorded("app.c", f"""#include <stdlib.h>
            void *volatile kept;
            void leak(void) __asm__("{symbol}");
            __attribute__((noinline)) void leak(void) {{ kept = malloc(100); }}
            int main(void) {{ leak(); return 0; }}""", "-g0")
        return report(trace, timeout=30)["leaks"][0]["function"]

    def test_the_body_of_a_coroutine_has_the_name_of_the_coroutine(self):
        self.assertEqual(self.leaker_called("_Z6handlePZ6handleiE16_Z6handlei.Frame.actor"), "handle(int)")

    def test_rust_is_demangled_and_its_library_is_no_site(self):
        (self.dir / "app.rs").write_text(RUST)
        for flags in (), ("-g",), ("-Csymbol-mangling-version=v0",), ("-g", "-Csymbol-mangling-version=v0"):
            with self.subTest(flags):
                run("rustc", *flags, "app.rs", cwd=self.dir)
                trace = record(self.dir, self.dir / "app")
                leaks = by("leaked_bytes", report(trace)["leaks"])
                self.assertEqual([pick(leaks[size], "function line") for size in (1_000_000, 2_000_000)],
                                 [("app::load_index", 1 if "-g" in flags else None),
                                  ("<app::Cache as core::default::Default>::default", 4 if "-g" in flags else None)])
                self.assertEqual([frame for row in leaks.values() for frame in row["stack"]
                                  if re.search(r"^_[RZ]|\$", frame["function"] or "")], [])
                self.assertIn(" app::Cache::default (", ctftrace("report", "-s", "leaks", trace).stdout)

    def test_a_long_symbol_is_demangled_whole(self):
        for count in 150, 900:
            symbol = "_Z5buildI" + "".join(f"Li{n}E" for n in range(count)) + "Evv"
            self.assertEqual(self.leaker_called(symbol), f"void build<{', '.join(map(str, range(count)))}>()")

    def test_a_symbol_that_stands_for_terabytes_is_cut(self):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        name = self.leaker_called("_Z1f1pIiiE" + "".join(f"S_IS{d}_S{d}_E" for d in digits))
        self.assertRegex(name, r"^f\(p<int, int>, p<p<int, int>, .*\.\.\.$")
        self.assertLess(len(name), 70_000)

    def test_a_symbol_too_deep_for_any_stack_does_not_end_the_report(self):
        self.assertRegex(self.leaker_called("_Z1f" + "P" * 500_000 + "i"), r"^(_Z1fPP|f\()")

    def assert_line_or_note(self, program):
        result = report(record(self.dir, program))
        site = by("leaked_bytes", result["memory"]["sites"])[2100]
        if site["function"] != "inlined_leak":
            self.assertEqual(site["function"], "leak")
            self.assertIn(f"{program} has debug information", notes(result))

    def test_debug_information_in_a_newer_form_is_read_or_gets_a_note(self):
        program = build("heap.c", self.dir)
        for name, flags in ("zstd", None), ("dwarf5", ["-5"]), ("gnu", []):
            with self.subTest(name):
                copy = self.dir / name
                run("objcopy", *["--compress-debug-sections=zstd"] * (flags is None), program, copy)
                if flags is not None:
                    run("cp", copy, self.dir / "twin")
                    run("dwz", *flags, "-m", self.dir / f"{name}.debug", copy, self.dir / "twin")
                self.assert_line_or_note(copy)

    def test_debug_information_that_is_damaged_or_gone_gets_a_note(self):
        (self.dir / "junk").write_bytes(b"\xfe" * 200)
        for section in ".debug_info", ".debug_line", None:
            with self.subTest(section):
                program = build("heap.c", self.dir, *["-gsplit-dwarf"] * (not section))
                if section:
                    run("objcopy", f"--update-section={section}={self.dir / 'junk'}", program)
                for part in self.dir.glob("*.dwo"):
                    part.unlink()
                self.assertIn(f"{program} has debug information", notes(report(record(self.dir, program))))

    def test_a_binary_with_no_debug_information_gets_no_note(self):
        self.assertNotIn("debug", notes(report(record(self.dir, build("heap.c", self.dir, "-g0")))))

    def test_a_process_keeps_its_name_when_it_rewrites_its_title(self):
        trace = self.recorded("app.c", """#include <string.h>
            #include <sys/wait.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
              strcpy(argv[0], "m: /x.conf");
              if (!fork())
                return close(argc);
              return wait(0) < 0;
            }""")
        self.assertEqual([row["name"] for row in report(trace)["processes"]], ["app", "app"])
