"""More processes and threads than a trace has streams. tests/long/test_scale.py has many more."""
from crowds import CROWD, DRAINS, TREE_DRAINS, CrowdCase
from harness import SOURCE, compile_program, events, run, wait_for
from subjects import SUBJECT_CC, disk_use, dynamic_only, native_only, read, unsanitized, wait_for_standbys

PROGRAM_SOURCES = SOURCE / "tests/tracer/programs"
STREAMS_OF_A_CLASS = 192  # With more writers at once than this, the drain merges their packets.


@native_only
@dynamic_only
@unsanitized
class Crowds(CrowdCase):
    def test_merged_packets_keep_every_value_process_thread_and_time(self):
        for number, (drain, kind, gap_us, settings) in enumerate([
                ("linked", "threads", 0, {}),
                ("linked", "processes", 0, {"header": "large"}),
                ("record", "threads", 0, {"context": "cpu,tid,caller,payload_size"}),
                ("preloaded", "processes", 0, {"clock": "monotonic"}),
                ("record", "processes", 0, {"buffer": "4K"})]):
            with self.subTest(drain=drain, kind=kind, **settings):
                self.trace = self.dir / str(number)
                self.crowd(drain, kind, 300, 1, 20, gap_us, **settings)
                self.assert_whole(300, 20)

    def test_a_snapshot_merges_rings_across_a_long_gap(self):
        for kind in ("threads", "processes"):
            with self.subTest(kind):
                self.trace = self.dir / kind
                self.crowd("linked", kind, 300, 1, 20, 300_000, mode="flight")
                self.assertGreater(self.assert_whole(300, 20), STREAMS_OF_A_CLASS)

    def coarse_clock(self):
        shim = compile_program(PROGRAM_SOURCES / "coarse_clock.c", self.dir / "clock.so", "-shared", "-fPIC", link=[],
                               compiler=SUBJECT_CC)
        return {"before": f"export LD_PRELOAD={shim}", "clock": "monotonic"}

    def test_events_of_one_instant_stay_readable_where_merged_files_rotate(self):
        self.crowd("linked", "processes", 400, 3, 20, max_size="5M", **self.coarse_clock())
        # The cap deletes to 14/16 of its size, a file of about 1/16 at a time. How many of the blocks hold events is up to
        # the scheduler.
        self.assertTrue(25 / 32 <= disk_use(self.trace) / (5 << 20) <= 1, disk_use(self.trace))
        kept = read(self.trace).count("{ writer = ")
        self.assertTrue(0 < kept < 400 * 3 * 20, kept)
        self.assertEqual(len(events(self.trace, "-e", "crowd:*")), kept)

    def test_losses_between_events_of_one_instant_move_none_of_them(self):
        for mode in ("stream", "flight"):
            with self.subTest(mode):
                self.trace = self.dir / mode
                self.crowd("linked", "threads", 300, 1, 20, 0, 65536, buffer="64K", mode=mode, **self.coarse_clock())
                self.assert_whole(300, 20, lost=300)

    def test_the_standby_goes_on_from_any_write_at_which_record_is_killed(self):
        for write in (8, 153, 303, 393, 403):  # The first five make the recording.
            with self.subTest(write):
                self.trace = self.dir / str(write)
                run("strace", "-qq", "-o", "/dev/null", "-e", f"inject=pwritev:signal=KILL:when={write}", *DRAINS["record"],
                    CROWD, "threads", 400, 1, 10, env=self.settings(events="crowd:*", stacks="crowd:deep"), status=-9)
                wait_for(lambda: any(self.trace.glob("*/metadata")), "the trace")
                wait_for_standbys(self.trace)
                self.assert_whole(400, 10)

    def test_a_thousand_programs_leave_at_most_a_hundred_files(self):
        for drain, under in TREE_DRAINS.items():
            with self.subTest(drain):
                self.trace = self.dir / drain
                run(*under, "sh", "-c", f"for i in $(seq 1000); do {CROWD} threads 1 1 1; done", env=self.settings())
                wait_for_standbys(self.trace)
                self.assertEqual(read(self.trace).count(" crowd:plain: "), 1000)
                self.assertLessEqual(sum(path.is_file() for path in self.trace.rglob("*")), 100)

    def test_live_processes_may_outnumber_descriptors(self):
        for drain in DRAINS:
            with self.subTest(drain):
                self.trace = self.dir / drain
                self.crowd(drain, "processes", 150, 1, 4, 1_200_000 * (drain == "record"), before="ulimit -n 32")
                self.assert_whole(150, 4)
