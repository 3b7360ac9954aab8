"""Format version 2: each event has its process, and comes once however the files overlap."""
import fcntl
import json
import os
import random
import re
import resource
import shutil

from craft import EPOCH, event, packets, timed, write
from harness import CTFTRACE, Case, ctftrace, events, info, json_of, run, wait_for
from pooled import NOTES, STATE, Stream, killed, lives, metadata, pid_of, store

FORMATS = ("ctf-1.6", "ctf-1.8", "ctf-2")


def authors(trace, *flags, **options):
    return [(each["pid"], each["fields"]["n"]) for each in events(trace, *flags, **options)]


def report(trace, *flags):
    return json_of("report", *flags, trace)


def notes(trace):
    return " ".join(note["text"] for note in report(trace)["notes"])


def listed(trace, *flags):
    return [(each["pid"], each["name"], each["env"]["command"], each["events"])
            for each in info(trace, *flags)["processes"]]


def at(ns):
    return f"{EPOCH}.{ns:09d}"


class Tree(Case):
    """Two processes that change streams. The second loses 3 events, waits, and is killed."""
    EVENTS = [(101, 10), (102, 11), (101, 12), (102, 13), (102, 20), (101, 21)]
    LISTED = [(101, "p1", "p1 --secret", 3), (102, "p2", "p2 --secret", 3)]

    def setUp(self):
        super().setUp()
        self.out = self.dir / "out"
        store(self.trace, metadata(hostname="secret-host"),
              state=lives([1, 2], ends={2: (30, "killed by SIGKILL")}),
              stream_0=Stream(0).add(1, [10, 12]).add(2, [20], 2, lost=3, waited=7000),
              stream_1=Stream(1).add(2, [11, 13], waited=5000).add(1, [21], 2, waited=1000))


class Processes(Tree):
    def test_each_event_has_its_process_and_descriptions_are_no_events(self):
        self.assertEqual(authors(self.trace), self.EVENTS)
        self.assertEqual(listed(self.trace), self.LISTED)
        self.assertEqual(info(self.trace)["event_counts"], {"app:e": 6})
        self.assertIn("ok, 6 events", ctftrace("check", self.trace).stdout)
        self.assertEqual([(each["pid"], each["name"]) for each in report(self.trace)["processes"]],
                         [(101, "p1"), (102, "p2")])

    def test_a_process_has_each_entry_of_its_environment_once(self):
        text = ctftrace("info", "--json", self.trace).stdout
        self.assertEqual(text.count('"hostname"'), 2)
        first, second = (each["env"] for each in json.loads(text)["processes"])
        self.assertEqual((first["cwd"], first["tracer_name"], first.get("end_cause")),
                         ("/secret", "ctftrace", None))
        self.assertEqual(second["end_cause"], "killed by SIGKILL")

    def test_a_kill_is_known_from_the_status_and_not_from_words(self):
        self.assertNotIn("SIGKILL", ctftrace("report", self.trace).stdout)
        (self.trace / "state_1").write_bytes(killed(2, 30).data)
        self.assertIn("SIGKILL", ctftrace("report", self.trace).stdout)

    def test_a_window_keeps_the_names(self):
        self.assertRegex(ctftrace("print", "--begin", at(21), self.trace).stdout, r"^\S+ \S+ p1\[101\] app:e")

    def test_a_process_whose_description_is_lost_takes_no_other_name(self):
        (self.trace / "state").write_bytes(lives([1]).data)
        self.assertEqual([(each["pid"], each["name"], each["events"]) for each in info(self.trace)["processes"]],
                         [(101, "p1", 3), (102, None, 3)])
        self.assertEqual([each["name"] for each in report(self.trace)["processes"]], ["p1", "?"])
        for flags in ([], ["--merge"]):
            shutil.rmtree(self.out, ignore_errors=True)
            ctftrace("convert", *flags, self.trace, self.out)
            self.assertEqual(authors(self.out), self.EVENTS)

    def test_waiting_is_summed_over_the_rings(self):
        self.assertEqual(info(self.trace)["waited_ns"], 8000)
        self.assertIn("Waited   0.000008 s", ctftrace("info", self.trace).stdout)
        self.assertIn("waited 0.000008 s", notes(self.trace))

    def test_a_copied_stream_file_adds_nothing(self):
        for name in ("stream_0", "stream_1", "state"):
            shutil.copy(self.trace / name, self.trace / f"copy of {name}")
        self.assertEqual(authors(self.trace), self.EVENTS)
        self.assertEqual([info(self.trace)[key] for key in ("events", "discarded", "waited_ns")], [6, 3, 8000])
        self.assertIn("ok, 6 events", ctftrace("check", self.trace).stdout)

    def test_a_trace_whose_end_never_came_says_so_even_when_converted_or_repaired(self):
        store(self.trace, metadata(), stream_0=Stream(0).add(1, [10]), stream_1=b"")
        self.assertTrue(report(self.trace)["exact"])
        (self.trace / ".unfinished").touch()
        ctftrace("convert", self.trace, self.out / "copy")
        ctftrace("convert", "--merge", self.trace, self.out / "merged")
        ctftrace("recover", shutil.copytree(self.trace, self.out / "repaired"))
        self.assertEqual(ctftrace("print", self.out / "repaired").stderr, "")
        for trace in (self.trace, *self.out.iterdir()):
            self.assertIn("the end of 1 trace never came", ctftrace("check", trace).stdout)
            self.assertIn("end of 1 trace never came", notes(trace))
            self.assertFalse(report(trace)["exact"])

    def test_a_follower_names_processes_as_one_becomes_several(self):
        shutil.rmtree(self.trace)
        stream = Stream(0).add(1, [10])
        store(self.trace, metadata(tree=False), stream_0=stream)
        with open(self.trace / ".unfinished", "w") as marker, open(self.dir / "printed", "w") as printed:
            fcntl.flock(marker, fcntl.LOCK_EX)
            follower = self.start(CTFTRACE, "print", "--follow", self.trace, stdout=printed)
            wait_for((self.dir / "printed").read_text, "the first event")
            (self.dir / "new").write_text(metadata())
            (self.dir / "new").rename(self.trace / "metadata")
            (self.trace / "stream_0").write_bytes(stream.add(2, [11]).add(1, [12], 1).data)
            (self.trace / "state").write_bytes(lives([1, 2]).data)
            (self.trace / ".unfinished").unlink()
        self.assertEqual(follower.wait(30), 0)
        self.assertEqual([line.split()[2] for line in (self.dir / "printed").read_text().splitlines()],
                         ["p1[101]", "p2[102]", "p1[101]"])


class Overlaps(Case):
    def snapshot(self, number, processes=(1,), cause="SIGUSR2", of=1, linked=False, **streams):
        text = metadata(number, linked=linked, snapshot=number, snapshot_cause=cause, snapshot_process=of)
        streams.setdefault("state", lives(processes, number))
        return store(self.trace / f"p1-101-snapshot-{number}", text, **streams)

    def random_snapshots(self, dice):
        """Gives each ring's times, and how many events it lost, as far as any snapshot has them."""
        times = {(process, ring): sorted(dice.choices(range(1, 200), k=60))
                 for process in (1, 2, 3) for ring in (0, 1)}
        losses = {key: sorted(dice.choices(range(9), k=60)) for key in times}
        seen = {key: set() for key in times}
        for number in range(1, 6):
            pieces, streams, told = [], [], dict.fromkeys(times, 0)
            for key in times:
                cuts = sorted(dice.sample(range(61), dice.randint(2, 6)))
                pieces += [(times[key][low], key, low, high) for low, high in zip(cuts, cuts[1:])]
                seen[key] |= set(range(cuts[0], cuts[-1]))
            for begin, key, low, high in sorted(pieces):
                if not (free := [each for each in streams if each.end <= begin]):
                    streams += (free := [Stream(len(streams), number)])
                total = losses[key][high - 1]
                body = [event(times[key][n], n.to_bytes(4, "little")) for n in range(low, high)]
                dice.choice(free).add(key[0], body, low, ring=key[1], lost=total - told[key], total=total)
                told[key] = total
            self.snapshot(number, (1, 2, 3), **{f"stream_{n}": each for n, each in enumerate(streams)})
        return times, seen, sum(losses[key][max(seen[key])] for key in times)

    def test_snapshots_that_are_cut_and_pooled_anew_give_each_event_and_loss_once(self):
        def by_ring(trace, *flags):
            rings = {}
            for each in events(trace, *flags):
                rings.setdefault((each["pid"] - 100, each["tid"] // 1000), []).append(each["fields"]["n"])
            return rings

        for seed in range(12):
            with self.subTest(seed=seed):
                shutil.rmtree(self.dir)
                times, seen, lost = self.random_snapshots(random.Random(seed))

                def wanted(keeps):
                    return {key: kept for key in seen if (kept := [n for n in sorted(seen[key]) if keeps(key, n)])}

                count = sum(map(len, seen.values()))
                self.assertEqual(by_ring(self.trace), wanted(lambda key, n: True))
                self.assertEqual(by_ring(self.trace, "--begin", at(70), "--end", at(140)),
                                 wanted(lambda key, n: 70 <= times[key][n] <= 140))
                self.assertIn(f"ok, {count} events", ctftrace("check", self.trace).stdout)
                ctftrace("convert", "--merge", self.trace, self.dir / "merged")
                for totals in (info(self.trace), report(self.trace)["trace"], info(self.dir / "merged")):
                    self.assertEqual((totals["events"], totals["discarded"]), (count, lost))
                self.assertEqual(len(report(self.trace)["processes"]), 3)
                ctftrace("convert", "--to", FORMATS[seed % 3], "-e", "*[n < 20 || n > 23]", self.trace,
                         self.dir / "cut")
                self.assertEqual(by_ring(self.dir / "cut"), wanted(lambda key, n: not 20 <= n <= 23))

    def test_files_that_snapshots_share_are_read_once_and_repaired_apart(self):
        stream = Stream(0).add(1, [1, 2, 3], lost=2)
        first = self.snapshot(1, stream_0=stream.next_file())
        second = self.snapshot(2, linked=True, state=b"", **{"stream_0.1": stream.add(1, [4], 3, total=2)})
        (second / "state").unlink()
        for name in ("state", "stream_0"):
            os.link(first / name, second / name)
        for trace in (self.trace, second):
            self.assertEqual(authors(trace), [(101, 1), (101, 2), (101, 3), (101, 4)])
            self.assertEqual((info(trace)["discarded"], report(trace)["trace"]["wrapped_streams"]), (2, 0))
        cut = (first / "stream_0").read_bytes()[:-3]
        (first / "stream_0").write_bytes(cut)
        ctftrace("recover", second)
        self.assertEqual((first / "stream_0").read_bytes(), cut)
        self.assertEqual(authors(second), [(101, 1), (101, 2), (101, 4)])
        self.assertIn("lacks 1 event", notes(second))

    def test_a_window_leaves_out_earlier_losses_that_a_later_snapshot_counts_again(self):
        self.snapshot(1, stream_0=Stream(0).add(1, [1, 2], lost=5))
        self.snapshot(2, stream_0=Stream(0, 2).add(1, [20, 21], 2, lost=7))
        self.assertEqual([info(self.trace, *flags)["discarded"] for flags in ([], ["--begin", at(10)])], [7, 2])

    def test_of_a_note_that_is_written_again_the_earliest_is_given(self):
        def note(time):
            return [event(time, b"/lib\0", 1)]
        store(self.trace, metadata(), state=lives([1]), state_1=Stream(1, kind=STATE).add(1, note(9), ring=NOTES),
              state_2=Stream(2, kind=STATE).add(1, note(2), ring=NOTES), stream_0=Stream(0).add(1, [5]))
        self.assertEqual([each["name"] for each in events(self.trace)], ["ctftrace:module", "app:e"])

    def test_a_snapshot_s_cause_ends_only_its_own_process(self):
        self.snapshot(1, (1, 2), "killed by SIGKILL", 2, stream_0=Stream(0).add(1, [1]).add(2, [2]),
                      state_1=killed(2, 3))
        self.assertEqual({each["pid"]: each["signal"] for each in report(self.trace)["processes"]},
                         {101: None, 102: 9})

    def test_every_gap_makes_a_report_inexact_and_survives_a_merge(self):
        def pruned(process, before):
            stream = Stream(0).add(1, [1])
            stream.next_file()
            return stream.add(process, [2], before)

        cases = [(None, Stream(0).add(1, [1]).add(2, [2]).add(1, [3], 1)),
                 ("oldest events of 1 stream", Stream(0).add(1, [1], 5)),
                 ("oldest events of 1 stream", pruned(1, 1)),
                 ("oldest events of 1 stream", pruned(2, 0)),
                 ("lacks 4 events", Stream(0).add(1, [1]).add(1, [2], 5))]
        for note, stream in cases:
            shutil.rmtree(self.dir)
            store(self.trace, metadata(), state=lives([1, 2]), stream_0=stream)
            ctftrace("convert", "--merge", self.trace, self.dir / "merged")
            for trace in (self.trace, self.dir / "merged"):
                self.assertEqual(report(trace)["exact"], not note)
                self.assertIn(note or "", notes(trace))

    def test_1000_snapshots_need_few_descriptors(self):
        for n in range(1, 1001):
            self.snapshot(n, stream_0=Stream(0, n).add(1, range(n, n + 5), n - 1))
        read = authors(self.trace, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
        self.assertEqual(read, [(101, n) for n in range(1, 1005)])


class Converting(Tree):
    def setUp(self):
        super().setUp()
        self.key = ("--key-file", self.dir / "key")
        self.key[1].write_bytes(bytes(range(32)))
        self.key[1].chmod(0o600)

    def converted(self, source, *flags):
        out = self.out / str(len(list(self.out.glob("*"))))
        self.assertEqual(ctftrace("convert", *flags, source, out).stderr, "")
        return out

    def test_every_mode_and_format_keeps_processes_apart(self):
        for flags in ([], ["--merge"], ["--compress", "zstd"], ["--merge", "--compress", "zstd"]):
            for form in FORMATS:
                with self.subTest(flags=flags, form=form):
                    out = self.converted(self.trace, "--to", form, *flags)
                    for trace in (out, self.converted(out)):
                        ctftrace("check", trace)
                        self.assertEqual(authors(trace), self.EVENTS)
                        self.assertEqual(listed(trace), self.LISTED)
                        if trace != out:
                            stock = run("babeltrace2", trace)
                            self.assertEqual((stock.stdout.count("app:e"), stock.stderr.count("\n")), (6, 1))
                        self.assertEqual((info(trace)["discarded"], info(trace)["waited_ns"]), (3, 8000))

    def test_one_process_comes_out_as_if_recorded_alone(self):
        for source in (self.trace, self.converted(self.trace, "--merge")):
            for process, lost in ((1, 0), (2, 3)):
                for choice in (pid_of(process), f"p{process}"):
                    out = self.converted(source, "-p", choice) / f"p{process}-{pid_of(process)}"
                    ctftrace("check", out)
                    self.assertEqual(authors(out), [each for each in self.EVENTS if each[0] == pid_of(process)])
                    self.assertEqual((info(out)["discarded"], report(out)["exact"]), (lost, not lost))
                    stock = run("babeltrace2", out)
                    self.assertEqual(stock.stdout.count(f"secret-host:p{process}:({pid_of(process)}) app:e"), 3)
                    self.assertEqual(stock.stdout.count("\n"), 3)
                    self.assertEqual("discarded 3 events" in stock.stderr, bool(lost))
        self.assertEqual(listed(self.converted(self.trace, "-p", "p1,102")), self.LISTED)
        self.assertEqual(listed(self.converted(self.trace, "--merge", "-p", "p2")), self.LISTED[1:])
        self.assertIn("no such process", ctftrace("convert", "-p", "p3", self.trace, self.dir / "no", status=2).stderr)

    def test_encryption_hides_commands_folders_and_hosts(self):
        single = store(self.dir / "single", metadata(tree=False), stream_0=Stream(0).add(1, [1]))
        old = write(self.dir / "old", timed(env={"tracer_name": "ctftrace", "vpid": 5, "command": "a secret",
                                                 "cwd": "/secret", "hostname": "secret-host"}), s=packets([1]))

        def private(trace, *flags):
            return [[each["env"][key] for key in ("command", "cwd", "hostname")]
                    for each in info(trace, *flags)["processes"]]

        cases = [(source, flags) for source in (self.trace, single, old) for flags in ([], ["--merge"])]
        cases += [(self.converted(self.trace, "--merge"), []), (self.trace, ["-p", "p1,p2"])]
        for source, flags in cases:
            for form in FORMATS:
                with self.subTest(source=source.name, flags=flags, form=form):
                    out = self.converted(source, "--to", form, "--encrypt", *self.key, *flags)
                    self.assertEqual([path for path in out.rglob("*")
                                      if path.is_file() and b"secret" in path.read_bytes()], [])
                    ctftrace("check", *self.key, out)
                    self.assertEqual(private(out, *self.key), private(source))
                    self.assertEqual(authors(out, *self.key), authors(source))
                    self.assertEqual(private(self.converted(out, *self.key)), private(source))
                    if form == "ctf-1.8":
                        run("babeltrace2", out)

    def test_processes_that_are_taken_out_together_get_their_own_uuids(self):
        texts = [path.read_text() for path in self.converted(self.trace, "-p", "p1,p2").glob("*/metadata")]
        self.assertEqual(len({re.search('uuid = "(.*)"', text)[1] for text in texts}), 2)

    def test_only_its_user_can_read_the_output(self):
        for flags in ([], ["--merge"], ["-p", "p1"]):
            shutil.rmtree(self.out, ignore_errors=True)
            ctftrace("convert", *flags, self.trace, self.out, umask=0)
            self.assertEqual({(path.is_dir(), path.stat().st_mode & 0o777) for path in (self.out, *self.out.rglob("*"))},
                             {(True, 0o700), (False, 0o600)})
