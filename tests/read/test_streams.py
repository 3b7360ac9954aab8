"""Merging, seeking, losses, damage, and the conventions of ctftrace's own traces."""
import fcntl
import json
import random
import resource
import struct

from craft import EPOCH, HEAD_SIZE, UUID_TEXT, event, packet, packets, timed, write
from harness import CTFTRACE, Case, ctftrace, events, info, wait_for

OURS = {"tracer_name": "ctftrace", "procname": "app", "vpid": 5, "process_id": "x"}
THREE = packets([1, 2], [3, 4], [5, 6])
SIZE = len(THREE) // 3


def numbers(trace, *flags, **options):
    return [each["fields"]["n"] for each in events(trace, *flags, **options)]


def patched(data, at, new):
    return data[:at] + new + data[at + len(new):]


class Merging(Case):
    def test_streams_and_processes_come_in_time_order(self):
        write(self.trace / "a", timed(env={"vpid": 1}), s0=packets([1, 5]), s1=packets([3], [6], instance=1))
        write(self.trace / "deep/b", timed(env={"vpid": 2}), s0=packets([2, 4], instance=2, tid=9))
        self.assertEqual([(each["offset_ns"], each["pid"], each["tid"]) for each in events(self.trace)],
                         [(0, 1, 7), (1, 2, 9), (2, 1, 7), (3, 2, 9), (4, 1, 7), (5, 1, 7)])

    def test_5000_stream_files_need_few_descriptors(self):
        write(self.trace, timed(), **{f"s{n}": packets([n], [n + 5000], instance=n) for n in range(5000)})
        read = numbers(self.trace, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
        self.assertEqual(read, list(range(10000)))

    def test_any_path_to_a_trace_works_and_stray_files_do_no_harm(self):
        write(self.trace, timed(), stream=THREE, README=b"Recorded on Monday.\n", empty=b"", **{".hidden": b"\1"})
        (self.trace / "loop").symlink_to(self.dir)
        for path in (self.trace, f"{self.trace}/", self.dir, self.trace / "metadata"):
            self.assertEqual(numbers(path), [1, 2, 3, 4, 5, 6])
        ctftrace("check", self.trace)

    def test_a_path_without_a_trace_is_explained(self):
        self.assertIn("no trace here", ctftrace("print", self.dir, status=1).stderr)
        self.assertIn("No such file", ctftrace("info", self.trace, status=1).stderr)

    def test_streams_that_share_an_instance_id_are_all_read(self):
        write(self.trace, timed(), a=packets([1, 3]), b=packets([1, 2]))
        self.assertEqual(numbers(self.trace), [1, 1, 2, 3])


class Seeking(Case):
    def test_any_window_gives_exactly_its_events(self):
        chance = random.Random(3)
        times, files = [], {}
        for instance in range(2):
            own = sorted(chance.sample(range(instance, 400_000, 2), 30_000))
            cuts = [0, *sorted(chance.sample(range(1, len(own)), 200)), len(own)]
            made = [packet(own[a:b], n, instance=instance) for n, (a, b) in enumerate(zip(cuts, cuts[1:]))]
            files |= {f"s{instance}": b"".join(made[:120]), f"s{instance}_later": b"".join(made[120:])}
            times += own
        write(self.trace, timed(), **files)
        for _ in range(25):
            begin = chance.randrange(400_000)
            end = begin + chance.randrange(300)
            done = ctftrace("print", "--begin", f"{EPOCH}.{begin:09}", "--end", f"{EPOCH}.{end:09}", self.trace)
            self.assertEqual([int(line.split("n=")[1]) for line in done.stdout.splitlines()],
                             sorted(time for time in times if begin <= time <= end))
        self.assertEqual(numbers(self.trace, "--begin", "-0ns"), [max(times)])

    def test_a_seek_does_not_read_what_lies_before(self):
        data = packets(*[range(n, n + 100) for n in range(0, 50_000, 100)])
        write(self.trace, timed(), stream=patched(data, 100 * (HEAD_SIZE + 1400), b"broken"))
        ctftrace("print", self.trace, status=1)
        self.assertEqual(numbers(self.trace, "--begin", "-1ns"), [49_998, 49_999])

    def test_times_are_read_as_people_type_them(self):
        write(self.trace, timed(), stream=packets([0, 10**9, 25 * 10**8]) + packet([], 1, begin=9 * 10**9))
        for text in ("+1s", " +1000 ms ", "-1.5s", "\u22121500ms", f"{EPOCH + 1}", f"@{EPOCH}.5", "2023-11-14T22:13:21Z",
                     "2023-11-14 23:13:21", "2023-11-14 17:13:20.5 -05:00", "23:13:21", "[23:13:20.000000001]"):
            with self.subTest(text):
                self.assertEqual(len(events(self.trace, "--begin", text, env={"TZ": "CET-1"})), 2)
        for text in ("+5", "soon", "2023-02-30", "25:00", "1e99"):
            self.assertIn("not a time", ctftrace("print", "--end", text, self.trace, status=2).stderr)
        ctftrace("print", "--begin", "+2s", "--end", "+1s", self.trace, status=2)


class Losses(Case):
    def test_losses_are_shown_where_they_happened(self):
        write(self.trace, timed(), stream=packet([1]) + packet([2], 1, discarded=3) + packet([9], 4, discarded=3))
        lines = [line.split(" ", 2)[2] for line in ctftrace("print", self.trace).stdout.splitlines()]
        for line, part in zip(lines, ("n=1", "3 events discarded", "n=2", "2 packets lost", "n=9"), strict=True):
            self.assertIn(part, line)
        self.assertIn("3 events discarded", ctftrace("print", "--format", "jsonl", self.trace).stderr)
        summary = info(self.trace)
        self.assertEqual((summary["events"], summary["discarded"], summary["lost_packets"]), (3, 3, 2))
        self.assertEqual(info(self.trace, "--begin", "+5ns")["discarded"], 0)

    def test_rotated_files_are_one_stream(self):
        write(self.trace, timed(), s_9=packet([1], 5), s_10=packet([2], 6, discarded=1), s_0=packet([3], 8, discarded=1))
        summary = info(self.trace)
        self.assertEqual((len(summary["streams"]), summary["discarded"], summary["lost_packets"]), (1, 1, 1))


class Damage(Case):
    def test_every_readable_event_is_printed_and_the_fault_is_named(self):
        for data, kept, offset, cause in (
                (THREE[:-3], [1, 2, 3, 4, 5], 2 * SIZE, "cut off"),
                (THREE[:2 * SIZE + 30], [1, 2, 3, 4], 2 * SIZE, "file ends"),
                (THREE + bytes(5000), [1, 2, 3, 4, 5, 6], 3 * SIZE, "zeros"),
                (THREE[:-14] + bytes(14), [1, 2, 3, 4, 5], 3 * SIZE - 14, "zeros"),
                (patched(THREE, 0, b"\1"), [3, 4, 5, 6], 0, "magic"),
                (patched(THREE, 5, b"\x77"), [3, 4, 5, 6], 0, "UUID"),
                (patched(THREE, SIZE + 20, b"\7"), [1, 2, 5, 6], SIZE, "does not declare"),
                (patched(THREE, SIZE + 56, struct.pack("<Q", 0)), [1, 2, 5, 6], SIZE, "content size"),
                (patched(THREE, SIZE + 48, struct.pack("<QQ", 1 << 40, 1 << 40)), [1, 2, 3, 4, 5, 6], SIZE, "cut off"),
                (patched(THREE, SIZE + HEAD_SIZE + 14, b"\7"), [1, 2, 3, 5, 6], SIZE + HEAD_SIZE + 14, "id 7")):
            with self.subTest(cause):
                write(self.trace, timed(), stream=data, other=packets([9], instance=1))
                self.assertEqual(numbers(self.trace, status=1), [*kept, 9])
                self.assertRegex(ctftrace("check", self.trace, status=1).stderr, f"/stream: offset {offset}: .*{cause}")

    def test_bad_metadata_costs_only_its_own_trace(self):
        write(self.trace / "bad", "/* CTF 1.8 */ nonsense", stream=THREE)
        write(self.trace / "good", timed(), stream=THREE)
        self.assertEqual(len(numbers(self.trace, status=1)), 6)

    def test_check_refuses_disorder_that_print_lets_pass(self):
        for data, cause in ((packet([1, 2, 5, 4, 6]), "runs backwards"), (packet([1, 2, 3, 9], end=5), "later than the end"),
                            (packet([1, 5]) + packet([4, 6], 1), "begins before"),
                            (packet([1]) + packet([2]), "sequence number"),
                            (packet([1], discarded=2) + packet([2], 1), "goes down"),
                            (packet([1]) + packet([2], 1, instance=3), "another stream")):
            with self.subTest(cause):
                write(self.trace, timed(), stream=data)
                ctftrace("print", self.trace)
                self.assertIn(cause, ctftrace("check", self.trace, status=1).stderr)

    def test_one_cause_in_many_packets_is_not_repeated(self):
        write(self.trace, timed(), stream=packets(*[[event(n, kind=9)] for n in range(50)]))
        lines = ctftrace("check", self.trace, status=1).stderr.splitlines()
        self.assertEqual((len(lines), lines[-1]), (4, "ctftrace: 47 more faults are not shown"))


class OwnTraces(Case):
    def snapshot(self, number, data):
        write(self.trace / f"app-5-snapshot-{number}", timed(env=OURS | {"snapshot": number}), stream_0=data)

    def test_overlapping_snapshots_give_each_event_once(self):
        self.snapshot(2, packet([], 0, begin=0) + packet([1, 2], 1) + packet([3], 2) + packet([], 3, begin=3))
        self.snapshot(9, packet([], 1, begin=2) + packet([3], 2))
        self.snapshot(10, packet([], 1, begin=2) + packet([3, 3, 4], 2) + packet([5], 3))
        self.snapshot(11, packet([], 7, begin=8) + packet([9], 8))
        self.assertEqual(numbers(self.trace), [1, 2, 3, 3, 4, 5, 9])
        self.assertEqual(numbers(self.trace, "--begin", "+2ns"), [3, 3, 4, 5, 9])
        self.assertEqual(info(self.trace)["lost_packets"], 0)
        self.assertIn("ok, 7 events", ctftrace("check", self.trace).stdout)

    def test_the_clock_is_corrected_between_readings(self):
        write(self.trace / "app-5", timed(env=OURS, clock=f'uuid = "{UUID_TEXT}";'), stream_0=packets([50, 150, 200, 300]))
        base = EPOCH * 10**9
        (self.trace / f".clock-{UUID_TEXT}").write_text(f"100 {base + 1000}\n120 {base}\n200 {base + 1200}\n900 1")
        self.assertEqual([int(each["time"][20:29]) for each in events(self.trace)], [950, 1100, 1200, 1300])

    def test_a_missing_field_is_null(self):
        twin = ('event { name = "app:e"; id = 0; context := struct { u32 _missing_fields; };'
                "fields := struct { u8 a_length; u8 a[a_length]; struct {} padding; u8 b; }; };")
        write(self.trace, timed(twin, env=OURS), stream_0=packets([event(1, b"\2\0\0\0\1\5\0"), event(2, b"\1\0\0\0\0\6")]))
        self.assertEqual([(each["fields"]["a"], each["fields"]["b"]) for each in events(self.trace)],
                         [([5], None), (None, 6)])
        self.assertIn("app:e a=[5] b=null\n", ctftrace("print", self.trace).stdout)

    def hold(self, folder):
        """Marks a trace as being written, until the file that it returns is closed."""
        folder.mkdir(parents=True)
        marker = open(folder / ".unfinished", "wb")
        self.addCleanup(marker.close)
        fcntl.flock(marker, fcntl.LOCK_EX)
        return marker

    def test_a_cut_off_packet_is_a_fault_only_once_its_writer_is_dead(self):
        marker = self.hold(self.trace)
        write(self.trace, timed(env=OURS), stream_0=THREE[:-3], stream_1=THREE[:10])
        self.assertEqual(numbers(self.trace), [1, 2, 3, 4])
        marker.close()
        self.assertIn("ctftrace recover", ctftrace("print", self.trace, status=1).stderr)

    def test_follow_sees_new_packets_classes_files_and_processes_and_then_ends(self):
        first, output = self.trace / "app-5", self.dir / "output"
        marker = self.hold(first)
        write(first, timed(env=OURS), stream_0=THREE[:SIZE + 90])
        with open(output, "w", encoding="utf-8") as file:
            follower = self.start(CTFTRACE, "print", "--follow", "--format", "jsonl", self.trace, stdout=file)

        def expect(count):
            wait_for(lambda: output.read_text().count("\n") >= count, f"{count} events")

        expect(2)
        with open(first / "stream_0", "ab") as stream:
            stream.write(THREE[SIZE + 90:])
        expect(6)
        (first / ".new").write_text(timed(env=OURS) + 'event { name = "app:new"; id = 1; fields := struct { u32 n; }; };')
        (first / ".new").rename(first / "metadata")
        (first / "stream_0.1").write_bytes(packet([event(7, kind=1)], 3))
        (first / "stream_0").unlink()
        expect(7)
        write(self.dir / "child", timed(env=OURS | {"process_id": "y"}), stream_0=packet([8], instance=1))
        (self.dir / "child").rename(self.trace / "app-6")
        (first / ".unfinished").unlink()
        marker.close()
        self.assertEqual((follower.wait(30), follower.stderr.read()), (0, ""))
        self.assertEqual([json.loads(line)["fields"]["n"] for line in output.read_text().splitlines()], list(range(1, 9)))
