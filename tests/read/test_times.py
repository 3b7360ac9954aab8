"""Awkward times: wrong bounds of packets, ties, and clocks that overflow."""
from craft import EPOCH, packet, packets, timed, write
from harness import Case, ctftrace, events, json_of

LIMIT_S = 2**63 // 10**9


def numbers(trace, *flags, **options):
    return [each["fields"]["n"] for each in events(trace, *flags, **options)]


class Bounds(Case):
    def test_a_cut_goes_by_the_events_whatever_their_packets_claim(self):
        claims = {"zeros": lambda first: (0, 0), "no-end": lambda first: (first, 0),
                  "empty": lambda first: (first, first), "short": lambda first: (first, first + 1),
                  "when-flushed": lambda first: (first + 99, first + 99)}
        for name, claim in claims.items():
            with self.subTest(name):
                trace = self.dir / name
                write(trace, timed(), stream=b"".join(
                    packet(range(first, first + 100), first // 100, **dict(zip(("begin", "end"), claim(first))))
                    for first in range(100, 20100, 100)))
                flags, wanted = ("--begin", "+9050ns", "--end", "+9250ns"), list(range(9150, 9351))
                self.assertEqual(numbers(trace, *flags), wanted)
                self.assertEqual(json_of("info", *flags, trace)["events"], len(wanted))
                ctftrace("convert", *flags, trace, self.dir / f"{name}.cut")
                self.assertEqual(numbers(self.dir / f"{name}.cut"), wanted)


class Ties(Case):
    def test_events_of_one_nanosecond_come_in_the_order_of_their_cycles(self):
        write(self.trace, timed(clock="freq = 4000000000;"),
              one=packets([401, 402, 407], instance=0), two=packets([400, 403, 405], instance=1))
        self.assertEqual(numbers(self.trace), [400, 401, 402, 403, 405, 407])


class Overflow(Case):
    def test_an_offset_that_does_not_fit_is_refused(self):
        for number, offset in enumerate((f"offset_s = {17 * 10**17}", f"offset_s = -{LIMIT_S + 1}",
                                         f"offset_s = {LIMIT_S - 10}; offset = 100000")):
            trace = self.dir / str(number)
            write(trace, timed(clock="freq = 1000;").replace(f"offset_s = {EPOCH}", offset), stream=packets([1]))
            for command in "print", "check":
                done = ctftrace(command, trace, status=1)
                self.assertIn("offset of clock `c` is outside", done.stderr)
                self.assertNotIn("app:e", done.stdout)

    def test_an_event_whose_time_does_not_fit_is_refused_and_the_others_are_read(self):
        for frequency in 1, 1000, 10**9:
            trace, last = self.dir / str(frequency), (LIMIT_S - EPOCH - 5) * frequency
            write(trace, timed(clock=f"freq = {frequency};"), stream=packets([1, last, last + 10 * frequency]))
            self.assertEqual([each["time"][:4] for each in events(trace, status=1)][1:], ["2262"])
            self.assertIn("after the year 2262", ctftrace("check", trace, status=1).stderr)

    def test_a_packet_that_never_ends_is_read(self):
        write(self.trace, timed(), stream=packet([1, 2, 3], end=2**64 - 1))
        self.assertEqual(numbers(self.trace, "--begin", "+1ns"), [2, 3])
