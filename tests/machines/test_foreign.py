"""What ./cross checks besides the core tests: that the target is really another machine, and that
all field kinds, the preload library, stacks and a drain of another word size work with it."""
import os
import re
import tempfile
import unittest
from datetime import datetime
from pathlib import Path

from harness import BUILD, SOURCE, compile_program, ctftrace, events, info, run
from subjects import EMULATOR, PUPPET, TracerCase, folders, lateness, read

TARGET = os.environ["TARGET"]
SUBJECTS = Path(os.environ["SUBJECT_DIR"])
HELLO = [*EMULATOR, SUBJECTS / "examples/hello"]
PRELOAD = SUBJECTS / "preload/.libs/libctfpreload.so"
PRELOADED = [*EMULATOR, "-E", f"LD_PRELOAD={PRELOAD}"] if EMULATOR else ["env", f"LD_PRELOAD={PRELOAD}"]

only_32_bits = unittest.skipUnless(TARGET == "i686", "only 32-bit machines have two sizes of time")
dynamic = unittest.skipIf(TARGET == "static", "a static program loads no library")


class Foreign(TracerCase):
    maxDiff = None

    def test_the_trace_has_the_byte_order_and_the_clock_of_the_target(self):
        run(*HELLO, env=self.settings())
        metadata = (folders(self.trace)[0] / "metadata").read_bytes()
        self.assertIn(b"byte_order = be" if TARGET == "s390x" else b"byte_order = le", metadata)
        frequency = int(re.search(rb"freq = (\d+)", metadata)[1])
        if TARGET in ("aarch64", "s390x"):
            self.assertEqual(frequency == 10**9, TARGET == "s390x")

    def test_every_reader_shows_the_time_of_day(self):
        # The emulated ARM counter starts in 1970, so its measured zero falls on either side of that.
        for attempt in range(8):
            self.trace = self.dir / str(attempt)
            self.puppet("write 1", "clock 0 1000 1000")
            late = {"ctftrace": [round(datetime.fromisoformat(event["time"]).timestamp() * 1e9)
                                 - event["fields"]["wall_ns"] for event in events(self.trace, "-e", "test:clock")]}
            for reader in ("babeltrace2", "babeltrace"):
                late[reader] = lateness(self.trace, reader)
            for reader, gaps in late.items():
                self.assertEqual(len(gaps), 3, reader)
                self.assertLess(abs(min(gaps)), 100_000_000, reader)

    def test_every_kind_of_field_reads_as_it_does_from_this_machine(self):
        def payloads(*program):
            trace = self.dir / str(len(list(self.dir.iterdir())))
            run(*program, env=self.settings(output=trace))
            self.assertEqual(read(trace).count("\n"), len(events(trace)))
            found = {f"{event['name']} {i}": event["fields"] for i, event in enumerate(events(trace))}
            # Each machine's long double has a mantissa of its own.
            for fields in found.values():
                if "wide" in fields:
                    fields["wide"] = fields["wide"]["sign"], fields["wide"]["exponent"]
            return found

        expected = payloads(BUILD / "examples/types")
        self.assertTrue(expected)
        self.assertEqual(payloads(*EMULATOR, SUBJECTS / "examples/types"), expected)

    @dynamic
    def test_the_preload_library_records_calls_of_libc(self):
        run(*PRELOADED, SUBJECTS / "tests/tracer/programs/puppet", "pid", env=self.settings(stacks="*"))
        mallocs = events(self.trace, "-e", "libc_mem:malloc")
        self.assertTrue(mallocs)
        self.assertTrue(all(event["fields"]["size"] and event["fields"]["ptr"] for event in mallocs))
        # The runtime's own waits are no events, though it may make them through syscall().
        self.assertEqual(events(self.trace, "-e", "libc_lock:futex"), [])

    @only_32_bits
    def test_each_time64_symbol_of_a_wrapped_function_is_wrapped(self):
        def exported(library):
            return set(run("nm", "-D", "--defined-only", "--without-symbol-versions", "-j", library).stdout.split())

        ours = exported(PRELOAD)
        libc = exported(run(f"{TARGET}-linux-gnu-gcc", "-print-file-name=libc.so.6").stdout.strip())
        twins = {name for name in libc if (match := re.fullmatch(r"__(\w+?)(_time)?64", name)) and match[1] in ours}
        self.assertIn("__stat64_time64", twins)
        self.assertEqual(twins - ours, {"__open64", "__pread64", "__pwrite64", "__fstat64"})  # These are libc's own.

    @only_32_bits
    def test_a_program_with_64_bit_times_gives_the_same_events(self):
        def names(source, *flags):
            work = Path(tempfile.mkdtemp(dir=self.dir))
            program = compile_program(SOURCE / "tests/preload/programs" / source, work / "program", f"-I{SOURCE}",
                                      "-D_FILE_OFFSET_BITS=64", *flags, link=[], compiler=[f"{TARGET}-linux-gnu-gcc"])
            run(*PRELOADED, program, cwd=work, status=42 if source == "family.c" else 0,
                env=self.settings(output=work / "trace", locks="all"))
            return {event["name"] for event in events(work / "trace")}

        for source in "calls.c", "rare_calls.c", "waits.c", "family.c":
            plain = names(source)
            self.assertGreater(len(plain), 20, source)
            self.assertEqual(names(source, "-D_TIME_BITS=64"), plain, source)

    @dynamic
    def test_a_stack_leads_through_main(self):
        run(*HELLO, env=self.settings(stacks="http:request"))
        stack = events(self.trace, "-e", "http:request")[0]["stack"]
        functions = [frame["function"] for frame in stack]
        self.assertIn("main", functions[:-1])

    @unittest.skipIf(EMULATOR, "the command and the program need one clock and one byte order")
    def test_the_command_of_this_machine_drains_it(self):
        ctftrace("record", "-o", self.trace, "--buffer", "64K", "--wait", "forever", *PUPPET,
                 "threads 4 100000")
        totals = info(self.trace)
        self.assertEqual((totals["events"], totals["discarded"]), (400_000, 0))
        ctftrace("check", self.trace)
