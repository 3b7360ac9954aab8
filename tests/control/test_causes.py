"""Each cause of a snapshot leaves the last event before it where babeltrace2 finds it."""
import re
import resource
import signal

from harness import CTFTRACE, PRELOAD, ctftrace, events, wait_for
from subjects import PUPPET, TracerCase, buffers, numbers, read, snapshots, unsanitized

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
PRELOADED = {"LD_PRELOAD": PRELOAD}
CRASHES = {"segv": signal.SIGSEGV, "bus": signal.SIGBUS, "abort": signal.SIGABRT, "overflow": signal.SIGSEGV,
           "malloc": signal.SIGABRT, "write": signal.SIGSEGV, str(signal.SIGILL.value): signal.SIGILL,
           str(signal.SIGFPE.value): signal.SIGFPE}


def cause_of(snapshot):
    return re.search(rb'snapshot_cause = "(.*)";', (snapshot / "metadata").read_bytes())[1].decode()


class FlightCase(TracerCase):
    def settings(self, **settings):
        return super().settings(**{"mode": "flight", "buffer": "64K"} | settings)

    def check_last(self, snapshot, last, cause):
        text = read(snapshot)
        self.assertEqual(numbers(text)[0][-1], last)
        self.assertEqual(cause_of(snapshot), cause)
        return text


@unsanitized
class Crashes(FlightCase):
    def check_crash(self, number):
        snapshot = snapshots(self.trace)[-1]
        text = self.check_last(snapshot, 9999, f"crash: {number.name}")
        own = [line for line in text.splitlines() if "ctftrace:in_call" not in line]
        self.assertRegex(own[-2], f"ctftrace:crash.* signal = {number.value},")
        self.assertRegex(own[-1], f'ctftrace:status.*"killed".* code = {number.value},')
        (crash,) = events(snapshot, "-e", "ctftrace:crash")
        self.assertEqual(buffers(crash["pid"]), [])
        return crash

    def test_each_kind_of_crash_under_each_drain(self):
        for kind, number in CRASHES.items():
            for driver in ("linked", "preload", "record"):
                with self.subTest(kind=kind, driver=driver):
                    self.trace = self.dir / f"{kind}-{driver}"
                    commands = "write 10000", f"crash {kind}"
                    if driver == "record":
                        ctftrace("record", *PUPPET, *commands, env=self.settings(), status=-number)
                    else:
                        self.puppet(*commands, env=PRELOADED if driver == "preload" else None, status=-number)
                    self.assertEqual(len(snapshots(self.trace)), 1)
                    crash = self.check_crash(number)
                    functions = [frame["function"] for frame in crash["stack"]]
                    self.assertIn("overflow" if kind == "overflow" else "do_crash", functions)
                    self.assertEqual(crash["fields"]["address"] != 0, kind in ("segv", "bus", "overflow", "write"))

    def test_a_stack_overflow_in_another_thread_under_preload(self):
        self.puppet("write 10000", "crash thread-overflow", env=PRELOADED, status=-signal.SIGSEGV)
        crash = self.check_crash(signal.SIGSEGV)
        self.assertNotEqual(crash["tid"], crash["pid"])

    def test_the_crash_is_recorded_with_every_event_off(self):
        self.puppet("write 10", "crash segv", events="-*", status=-signal.SIGSEGV)
        self.assertEqual(len(events(self.trace, "-e", "ctftrace:crash, test:*")), 1)

    def test_a_handler_from_before_the_start_still_runs(self):
        done = self.puppet(f"handle {signal.SIGSEGV}", f"flight {self.trace}", "write 10000", "crash segv",
                           output=None, status=-signal.SIGSEGV)
        self.assertEqual(done.stdout.count("handler"), 1)
        self.check_crash(signal.SIGSEGV)

    def test_under_preload_a_later_handler_runs_and_sees_none_of_ours(self):
        done = self.puppet("count handlers", f"handle {signal.SIGSEGV}", "write 10000", "crash segv",
                           env=PRELOADED, status=-signal.SIGSEGV)
        self.assertEqual(done.stdout.split(), ["0", "0", "10000", "handler"])
        self.assertIn("ctftrace:crash", self.check_last(snapshots(self.trace)[-1], 9999, "crash: SIGSEGV"))


class OtherCauses(FlightCase):
    def next_snapshot(self, number=1):
        return wait_for(lambda: snapshots(self.trace)[number - 1:], "a snapshot")[0]

    def test_exit(self):
        self.puppet("write 10000")
        self.check_last(self.next_snapshot(), 9999, "exit")

    def test_a_chosen_signal(self):
        puppet = self.serve("write 10000", snapshot_on="SigHup")
        puppet.process.send_signal(signal.SIGHUP)
        self.check_last(self.next_snapshot(), 9999, "SIGHUP")
        puppet.end()
        self.assertEqual(len(snapshots(self.trace)), 1)

    def test_sigterm_still_ends_the_program(self):
        puppet = self.serve("write 10", snapshot_on="term")
        puppet.process.send_signal(signal.SIGTERM)
        puppet.process.wait(30)
        puppet.end(-signal.SIGTERM)
        self.check_last(self.next_snapshot(), 9, "SIGTERM")

    @unsanitized
    def test_a_signal_that_the_program_handles_too(self):
        puppet = self.serve(f"handle {signal.SIGUSR2}", "write 10", env=PRELOADED)
        puppet.process.send_signal(signal.SIGUSR2)
        self.assertEqual(puppet.process.stdout.readline(), "handler\n")
        self.check_last(self.next_snapshot(), 9, "SIGUSR2")
        puppet.end()

    def test_an_event_even_where_its_thread_goes_on_to_fill_the_ring(self):
        self.puppet("write 1000000", snapshot_on="test:number[n == 500000]", wait="forever")
        (snapshot,) = snapshots(self.trace)
        found = numbers(read(snapshot))[0]
        self.assertTrue(found[0] < 499_000 and found[-1] >= 500_000, (found[0], found[-1]))
        self.assertEqual(cause_of(snapshot), "event test:number")

    def test_a_scope_that_ran_too_long(self):
        puppet = self.serve("scope 0", "write 5", snapshot_on="test:work[duration > 250ms]")
        puppet("scope 300000")
        text = self.check_last(self.next_snapshot(), 4, "event test:work_end")
        self.assertGreater(int(re.findall(r"duration = (\d+)", text)[-1]), 250_000_000)
        puppet.end()
        self.assertEqual(len(snapshots(self.trace)), 1)

    def test_triggers_are_rate_limited(self):
        for interval, wanted in (("1h", 1), ("0", 5)):
            self.trace = self.dir / interval
            self.puppet(*["rare 1", "flush"] * 5, snapshot_on="test:rare", snapshot_interval=interval)
            self.assertEqual(len(snapshots(self.trace)), wanted)

    def test_sigkill_under_record(self):
        puppet = self.serve(under=(CTFTRACE, "record", "--no-preload", "--"))
        puppet("write 10000")
        puppet.process.send_signal(signal.SIGUSR2)
        self.check_last(self.next_snapshot(), 9999, "SIGUSR2")
        puppet("write 1")
        puppet.tell(f"crash {signal.SIGKILL}")
        self.assertIn("2 snapshots", puppet.end(-signal.SIGKILL))
        self.check_last(self.next_snapshot(2), 10_000, "killed by SIGKILL")
