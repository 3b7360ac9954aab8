"""What is read once or not at all: earlier runs in a folder, kept packets, and copies of stream files."""
import shutil
import uuid
from pathlib import Path

from craft import one_event, packets, timed, write
from harness import Case, ctftrace, events, json_of, run
from pooled import Stream, metadata, store


def report(trace, *flags):
    return json_of("report", *flags, trace)


class Runs(Case):
    def add(self, name, number, times, **env):
        serial = len(list(self.dir.rglob("metadata"))) + 1
        store(self.trace / name, metadata(serial, tree=False, recording_id=f"{number:032x}", **env),
              stream_0=Stream(0, serial).add(1, times, before=10 * env.get("snapshot", 0)))

    def assert_read(self, newest, everything, earlier):
        result, whole = report(self.trace), report(self.trace, "--all")
        self.assertEqual((result["trace"]["events"], whole["trace"]["events"]), (newest, everything))
        told = [note["text"] for note in result["notes"] + whole["notes"] if "--all" in note["text"]]
        self.assertEqual(told, [f"This is the newest run in the folder. --all adds {earlier}."] * bool(earlier))

    def test_the_newest_run_is_read_and_a_note_says_so(self):
        self.add("c", 1, [1, 2])
        self.add("a", 2, [20, 21, 22, 23])
        self.add("b", 3, [10])
        self.assert_read(4, 7, "2 earlier runs")
        self.assertEqual(len(events(self.trace)), 7)
        for flags, count in ((), 4), (("--all",), 7):
            done = ctftrace("export", "--to", "chrome", *flags, self.trace)
            self.assertEqual((done.stdout.count('"app:e"'), "newest run" in done.stderr), (count, not flags))

    def test_recordings_that_overlap_are_one_run(self):
        for number, times in enumerate(([1, 4], [3, 5], [10, 20], [19, 30], [12, 13], [29, 40])):
            self.add(f"r{number}", number, times)
        self.assert_read(8, 12, "1 earlier run")

    def test_the_snapshots_of_a_recording_are_one_run(self):
        self.add("a", 1, [1, 2], snapshot=1)
        self.add("b", 1, [50, 60], snapshot=2)
        self.add("between", 2, [30])
        self.assert_read(5, 5, None)

    def test_each_folder_has_a_newest_run_and_other_producers_have_none(self):
        self.add("x/old", 1, [1])
        self.add("x/new", 2, [5, 6])
        self.add("y/only", 3, [10, 11, 12, 13])
        write(self.trace / "x/foreign", timed(), stream=packets([2] * 8))
        self.assert_read(14, 15, "1 earlier run")

    def test_in_version_1_a_recording_is_known_by_its_clock(self):
        for pid, clock, times in (1, 1, [1]), (2, 2, [5, 6]), (3, 2, [20, 21]):
            identity = uuid.UUID(int=pid)
            write(self.trace / str(pid),
                  timed(env={"tracer_name": "ctftrace", "vpid": pid}, uuid=str(identity),
                        clock=f'freq = 1000000000; uuid = "{uuid.UUID(int=clock)}";'),
                  stream=packets(times, uuid=identity.bytes))
        self.assert_read(4, 5, "1 earlier run")

    def test_a_second_record_into_one_folder_is_a_run_of_its_own(self):
        for count in 3, 5:
            ctftrace("record", "-o", self.trace, "--", "dd", "if=/dev/zero", "of=out", "bs=100",
                     f"count={count}", cwd=self.dir)
        self.assertEqual([row["bytes_written"] for flags in ((), ("--all",))
                          for row in report(self.trace, *flags)["files"] if row["path"].endswith("/out")], [500, 800])


class SentAndKept(Case):
    def test_only_packets_that_are_in_neither_trace_are_lost(self):
        for kept_ones, lost in ((1, 2, 4), 0), ((1, 4), 1), ((), 3):
            folder, sent, kept = self.dir / str(lost), Stream(0, 1), Stream(0, 2)
            for n in range(6):
                times = [10 * n + 1, 10 * n + 2]
                if n in kept_ones:
                    kept.add(1, times, 2 * n)
                if n in (1, 2, 4):
                    sent.sequence += 1
                else:
                    sent.add(1, times, 2 * n)
            store(folder / "sent", metadata(1, tree=False), stream_0=sent)
            store(folder / "kept", metadata(2, tree=False), stream_0=kept)
            result = report(folder)
            self.assertEqual((result["trace"]["events"], result["trace"]["lost_packets"]), (12 - 2 * lost, lost))
            self.assertEqual(report(folder / "sent")["trace"]["lost_packets"], 3)


class Copies(Case):
    def test_a_copy_adds_no_events_in_any_release_s_traces(self):
        for archive in (Path(__file__).parents[1] / "fixtures").glob("version-*.tar.xz"):
            folder = self.dir / archive.name
            folder.mkdir()
            run("tar", "-xf", archive, "-C", folder)
            for trace in folder / "trace-compact", folder / "trace-snapshots":
                before = events(trace)
                for file in [*trace.glob("*/stream*"), *trace.glob("*/state*")]:
                    shutil.copy(file, f"{file}.bak")
                    shutil.copy(file, file.with_name(f"Copy of {file.name}"))
                self.assertEqual(events(trace), before)
                ctftrace("check", trace)
                ctftrace("convert", trace, f"{trace}.out")
                self.assertEqual(len(events(f"{trace}.out")), len(before))

    def test_a_copy_that_was_made_early_adds_none_but_a_stream_that_only_starts_alike_does(self):
        whole = packets([1, 2], [3, 4], [5, 6])
        write(self.trace, timed(), stream=whole, early=whole[:len(whole) // 2], other=packets([1, 2], [3, 7]))
        self.assertEqual([each["fields"]["n"] for each in events(self.trace)], [1, 1, 2, 2, 3, 3, 4, 5, 6, 7])

    def test_without_a_clock_only_its_name_tells_a_copy(self):
        write(self.trace, one_event("u8 n;"), **{name: b"\1\2" for name in ("s1", "s1.bak", "s10")})
        self.assertEqual(len(events(self.trace)), 4)
