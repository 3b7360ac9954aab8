"""Names for addresses: lines, inlining, C++, debug files, and binaries that changed or are gone."""
import ctypes.util
import http.server
import re
import shutil
import threading
import unittest

from cases import PROGRAMS, build, by, notes, pick, record, report
from harness import Case, ctftrace, run


def line_of(comment):
    lines = (PROGRAMS / "heap.c").read_text().split("\n")
    return 1 + next(i for i, line in enumerate(lines) if comment in line)


def leak_site(result):
    return by("leaked_bytes", result["memory"]["sites"])[2100]


class Symbols(Case):
    def recorded(self, *flags, **options):
        self.program = build("heap.c", self.dir, *flags, **options)
        return record(self.dir, self.program)

    def assert_named(self, result):
        self.assertEqual([pick(frame, "function line") for frame in leak_site(result)["stack"][:2]],
                         [("inlined_leak", line_of("the leaking line")),
                          ("leak", line_of("the inlining line"))])
        self.assertEqual(leak_site(result)["file"], str(PROGRAMS / "heap.c"))

    def assert_unnamed(self, result, why):
        self.assertRegex(leak_site(result)["function"], r"^heap\+0x[0-9a-f]+$")
        self.assertIn(f"{self.program} {why}", notes(result))

    def test_inlined_frames_have_their_lines_however_the_program_is_built(self):
        for flags in ((), ("-no-pie",), ("-gdwarf-4", "-gz"), ("-gsplit-dwarf",), ("-flto",),
                      ("-Wl,--build-id=none",)):
            with self.subTest(flags):
                self.assert_named(report(self.recorded(*flags)))

    @unittest.skipUnless(shutil.which("clang"), "clang is not installed")
    def test_clang_s_debug_data_is_read(self):
        self.assert_named(report(self.recorded(compiler=["clang"])))

    def test_print_shows_the_same_frames(self):
        printed = ctftrace("print", "-e", "libc_mem:malloc[size == 300]", self.recorded()).stdout
        self.assertIn(f"inlined_leak ({PROGRAMS}/heap.c:{line_of('the leaking line')})", printed)

    def test_without_debug_data_the_symbol_table_gives_the_function(self):
        result = report(self.recorded("-g0"))
        site = leak_site(result)
        self.assertNotIn("stripped", notes(result))
        self.assertEqual(pick(site, "function file"), ("leak", None))

    def test_a_stripped_binary_gives_an_offset_that_addr2line_takes(self):
        trace = self.recorded()
        shutil.copy(self.program, self.dir / "whole")
        run("strip", self.program)
        self.assertIn(f"{self.program.name} is stripped", notes(report(trace)))
        offset = int(re.fullmatch(r"heap\+(0x\w+)", leak_site(report(trace))["function"])[1], 16)
        self.assertIn("inlined_leak", run("addr2line", "-fe", self.dir / "whole", hex(offset - 1)).stdout)

    def test_a_separate_debug_file_is_found_by_link_or_by_build_id(self):
        trace = self.recorded("-Wl,--build-id=0xabcdef0123456789")
        debug = self.dir / "heap.debug"
        run("objcopy", "--only-keep-debug", self.program, debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.program)
        self.assert_named(report(trace))
        (self.dir / "store/.build-id/ab").mkdir(parents=True)
        debug.rename(self.dir / "store/.build-id/ab/cdef0123456789.debug")
        self.assert_named(report(trace, "--symbols", self.dir / "store"))
        self.program.unlink()
        self.assert_named(report(trace, "--symbols", self.dir / "store"))

    def test_another_build_s_debug_file_is_not_used(self):
        trace = self.recorded()
        (self.dir / "other").mkdir()
        debug = self.dir / "heap.debug"
        run("objcopy", "--only-keep-debug", build("heap.c", self.dir / "other", "-O0"), debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.program)
        self.assertRegex(leak_site(report(trace))["function"], r"^heap\+0x")

    def test_a_changed_or_missing_binary_gives_offsets_until_its_copy_is_named(self):
        trace = self.recorded()
        (self.dir / "copies").mkdir()
        shutil.copy(self.program, self.dir / "copies")
        build("heap.c", self.dir, "-O0")
        self.assert_unnamed(report(trace), "has changed")
        self.program.unlink()
        self.assert_unnamed(report(trace), "is missing")
        self.assert_named(report(trace, "--symbols", self.dir / "copies"))

    def test_a_rebuilt_binary_with_no_build_id_is_not_trusted(self):
        trace = self.recorded("-Wl,--build-id=none")
        build("heap.c", self.dir, "-O0", "-Wl,--build-id=none")
        self.assert_unnamed(report(trace), "has no build id")

    def test_cxx_names_are_demangled_and_the_standard_library_is_no_site(self):
        trace = record(self.dir, build("names.cc", self.dir))
        sites = by("bytes", report(trace)["memory"]["sites"])
        self.assertEqual(sites[4000]["function"], "shop::Cart::reserve(int)")
        self.assertEqual(sites[200]["function"], "void shop::leak<double>()")
        self.assertEqual([site["leaked_bytes"] for site in report(trace)["leaks"]], [200])
        self.assertRegex(ctftrace("report", trace).stdout, r" shop::leak \(names.cc:\d+\) < main\n")

    def test_a_debuginfod_server_is_asked_only_with_the_flag(self):
        trace = self.recorded("-Wl,--build-id=0xabcdef0123456789")
        whole, asked = self.program.read_bytes(), []

        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                body = whole if "abcdef0123456789" in self.path else b""
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Server)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*",
               "DEBUGINFOD_CACHE_PATH": self.dir / "cache"}
        run("strip", self.program)
        self.assertRegex(leak_site(report(trace, env=env))["function"], r"^heap\+0x")
        self.assertEqual(asked, [])
        if not ctypes.util.find_library("debuginfod"):
            self.skipTest("libdebuginfod is not installed")
        self.assert_named(report(trace, "--debuginfod", env=env))
        self.program.unlink()
        self.assert_named(report(trace, "--debuginfod", env=env))
