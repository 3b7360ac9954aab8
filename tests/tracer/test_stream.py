"""Stream mode in a linked program: every event arrives, or is counted."""
import re
import signal

from harness import FULL_SIZE, events, info, run, wait_for
from subjects import EMULATOR, STORM, TracerCase, buffers, folders, kill_standby, lateness, dynamic_only, native_only, numbers, read, unsanitized


class Streams(TracerCase):
    def test_stock_readers_get_more_than_a_ring_of_events_of_each_of_four_threads_in_order(self):
        count = 50_000 if EMULATOR else 1_000_000 if FULL_SIZE else 300_000
        self.assertEqual(self.puppet(f"threads 4 {count}").stderr, "")
        for reader in ("babeltrace2", "babeltrace"):
            found = numbers(read(self.trace, reader))
            self.assertEqual(sorted(found), [1, 2, 3, 4])
            for thread in found.values():
                self.assert_counts_up(thread, count)

    def test_read_plus_discarded_is_written_with_a_tiny_ring(self):
        done = self.puppet("threads 4 200000", "stats discarded", buffer="4K", wait="0")
        stock = run("babeltrace2", self.trace)
        found = numbers(stock.stdout)
        discarded = sum(map(int, re.findall(r"Tracer discarded (\d+) event", stock.stderr)))
        self.assertGreater(discarded, 0)
        self.assertEqual(sum(map(len, found.values())) + discarded, 800_000)
        self.assertEqual((done.answers[1], info(self.trace)["discarded"]), (discarded, discarded))
        for thread in found.values():
            self.assertEqual(thread, sorted(set(thread)))

    def test_what_a_full_ring_drops_is_counted_before_the_events_that_follow(self):
        self.puppet("write 20000", "flush", "write 20000", "flush", "write 1", buffer="4K", wait="0")
        kinds = re.findall(r"^(Discarded events|Packet beginning|Packet end|Event)",
                           run("babeltrace2", self.trace, "-c", "sink.text.details").stdout, re.M)
        follows = [kinds[i + 1:i + 3] for i, kind in enumerate(kinds) if kind == "Discarded events"]
        self.assertIn(["Packet beginning", "Packet end"], follows)

    def test_a_tiny_ring_loses_nothing_where_threads_wait(self):
        self.puppet("threads 2 20000", buffer="4K", wait="forever")
        for thread in numbers(read(self.trace)).values():
            self.assert_counts_up(thread, 20_000)

    def test_an_event_of_two_integers_takes_16_bytes(self):
        self.puppet("write 200000")
        size = (folders(self.trace)[0] / "stream_0").stat().st_size
        self.assertEqual(round(size / 200_000, 1), 16.0)

    def test_both_header_types_and_both_clocks_keep_the_time_across_gaps(self):
        # The gaps pass the range of the 27-bit timestamp, on either clock, once and several times.
        gaps = "0 10 60000 0 140000 1000 300000 0"
        for header, clock in (("compact", "auto"), ("large", "auto"), ("auto", "monotonic")):
            self.trace = self.dir / header
            self.puppet("write 1", f"clock {gaps} {gaps}", header=header, clock=clock)
            for reader in ("babeltrace2", "babeltrace"):
                late = lateness(self.trace, reader)
                self.assertEqual(len(late), 16)
                self.assertGreater(min(late), -1_000_000)
                # Being preempted between the two readings only ever makes an event later.
                for half in (late[:8], late[8:]):
                    self.assertLess(min(half), 1_000_000)

    def test_an_idle_threads_events_reach_the_trace_while_it_runs(self):
        puppet = self.serve()
        for total in (3, 6):
            puppet("write 3")
            wait_for(lambda: folders(self.trace) and list(self.trace.glob("*/stream_0"))
                     and len(events(self.trace)) == total, "the idle flush")
        puppet("write 3")
        puppet.end()
        self.assertEqual(numbers(read(self.trace)), {0: list(range(9))})

    def test_flush_returns_with_everything_on_disk(self):
        puppet = self.serve("write 5")
        self.assertEqual(puppet("flush"), 0)
        self.assertEqual(numbers(read(self.trace)), {0: list(range(5))})
        puppet.end()

    def test_a_clean_exit_leaves_no_buffer_and_no_stray_file(self):
        pid = self.puppet("write 1", "pid").answers[1]
        self.assertEqual(buffers(pid), [])
        self.assertEqual(sorted(str(path.relative_to(self.trace)) for path in self.trace.rglob("*")),
                         [f"puppet-{pid}", f"puppet-{pid}/metadata", f"puppet-{pid}/stream_0"])

    def test_events_of_destructors_are_kept(self):
        self.puppet("destructor")
        self.assertEqual([event["fields"] for event in events(self.trace)], [{"n": 99}])

    def test_large_events_are_whole_up_to_half_a_ring_and_counted_beyond(self):
        sizes = [100, 129, 5000, 262_100, 300_000, 1 << 20, 7, 2_000_000]
        self.puppet(*(f"large {size}" for size in sizes), "large 2200000", "large 8")
        found = [event["fields"] for event in events(self.trace)]
        self.assertEqual([(f["code"], len(f["text"])) for f in found], [(s, s) for s in sizes + [8]])
        self.assertEqual(info(self.trace)["discarded"], 1)
        # The text output of babeltrace2 takes minutes over a string this long.
        counted = run("babeltrace2", self.trace, "-c", "sink.utils.counter").stdout
        self.assertRegex(counted, rf"\b{len(sizes) + 1} Event messages")

    def test_contexts_and_thread_names_are_recorded(self):
        pid = self.puppet("pid", "text 1 abc", "name worker \"1\"", context="pid, tid,cpu,caller,payload_size").answers[0]
        context = events(self.trace, "-e", "test:*")[0]["context"]
        self.assertEqual((context["pid"], context["tid"], context["payload_size"]), (pid, pid, 8))
        self.assertEqual(context["thread_name"], 'worker "1"')
        self.assertGreater(context["caller"], 0)
        self.assertIn("payload_size = 8", read(self.trace, "babeltrace"))

    def test_a_jump_out_of_a_write_heals(self):
        run(*STORM, "jumps", 300, env=self.settings(events="*"))
        self.assertEqual(numbers(read(self.trace, "ctftrace")), {0: list(range(300))})
        self.assertEqual(len(list(self.trace.glob("*/stream_*"))), 1)

    @native_only
    def test_an_odd_umask_does_not_lock_the_drain_out(self):
        self.puppet("umask 0777", "write 1", "flush", "fork 1")
        self.assertEqual(numbers(read(self.trace)), {0: [0], 1000: [0]})
        for path in self.trace.rglob("*"):
            self.assertEqual(path.stat().st_mode & 0o600, 0o600, path)


class Threads(TracerCase):
    @native_only
    def test_ten_thousand_short_threads_leave_memory_flat_and_few_files(self):
        done = self.puppet("threads 10 1 100", "stats memory", "threads 10 1 900", "stats memory")
        self.assertLess(done.answers[3], 4 << 20)
        self.assertLessEqual(len(list(self.trace.glob("*/stream_*"))), 64)
        found = events(self.trace)
        self.assertEqual(sorted(event["fields"]["thread"] for event in found), list(range(1, 10_001)))
        self.assertGreater(len({event["tid"] for event in found}), 9000)

    def test_a_thread_that_writes_little_takes_little(self):
        done = self.puppet("write 1", "stats memory", "threads 1 100", "stats memory")
        self.assertLess(done.answers[3] - done.answers[1], 64 << 10)

    @native_only
    def test_the_process_ends_with_its_last_thread_and_keeps_its_output(self):
        self.assertEqual(self.puppet("leave").stdout, "last")
        self.assertEqual(len(events(self.trace)), 1)


class Forks(TracerCase):
    def check_child(self, how):
        done = self.puppet("pid", "write 3", f"{how} 300000", "write 2", buffer="64K")
        parent, child = done.answers[0], done.answers[2]
        self.assertEqual([path.name for path in folders(self.trace)], [f"puppet-{parent}"])
        lines = read(self.trace).splitlines()
        of = lambda pid: numbers("\n".join(line for line in lines if f"vpid = {pid}," in line))
        self.assertEqual(of(parent), {0: list(range(5))})
        self.assertEqual(list(of(child)), [1000])
        self.assert_counts_up(of(child)[1000], 300_000)
        self.assertEqual(buffers(parent) + buffers(child), [])

    @native_only
    def test_a_child_is_in_its_parents_trace_under_its_own_pid(self):
        self.check_child("fork")

    @native_only
    def test_a_child_that_ran_no_fork_handlers_is_there_too(self):
        self.check_child("rawfork")

    @native_only
    def test_a_child_of_clone3_is_there_too(self):
        self.check_child("clone3")

    @native_only
    def test_the_parent_finishes_a_child_that_execs(self):
        child = self.puppet("fork 4 exec").answers[0]
        self.assertEqual(numbers(read(self.trace)), {1000: list(range(4))})
        self.assertEqual(buffers(child), [])

    @native_only
    def test_children_stay_untraced_where_following_is_off(self):
        self.puppet("write 1", "fork 5", follow="off")
        self.assertEqual(numbers(read(self.trace)), {0: [0]})


class StartAndStop(TracerCase):
    @native_only
    @unsanitized
    def test_a_program_that_does_not_record_has_nothing_of_ours(self):
        done = self.puppet("write 5", "costly", "count threads", "count fds", "count handlers", "unshare",
                           "stats recording", output=None)
        self.assertEqual(done.answers, [5, 0, 1, 3, 0, 0, 0])
        self.assertEqual(list(self.dir.iterdir()), [])

    @native_only
    @unsanitized
    def test_stream_mode_has_no_descriptor_and_no_handler_and_no_thread_after_stop(self):
        done = self.puppet("write 5", "flush", "count fds", "count handlers", "stop", "unshare")
        self.assertEqual(done.answers, [5, 0, 3, 0, 0, 0])

    def test_only_events_between_start_and_stop_are_recorded(self):
        start = f"start {self.trace}"
        done = self.puppet("write 2", start, start, "write 2", "stop", "stats written", "write 2", start,
                           "write 2", output=None)
        self.assertEqual(done.answers, [2, 0, -114, 4, 0, 2, 6, 0, 8])
        first, second = folders(self.trace)
        self.assertEqual(second.name, first.name + ".2")
        self.assertEqual([numbers(read(folder)) for folder in (first, second)], [{0: [2, 3]}, {0: [6, 7]}])

    def test_stop_has_the_last_events_of_idle_threads(self):
        puppet = self.serve("idle 7", "stop")
        self.assertEqual(numbers(read(self.trace)), {2000: list(range(7))})
        puppet.end()

    @native_only
    @dynamic_only
    def test_sigterm_is_left_alone_and_with_no_standby_the_next_run_finishes_the_trace(self):
        puppet = self.serve("write 7")
        kill_standby(puppet.pid)
        puppet.process.send_signal(signal.SIGTERM)
        puppet.end(-signal.SIGTERM)
        self.puppet("rare 1")
        self.assertEqual(numbers(read(self.trace)), {0: list(range(7))})
        self.assertEqual(buffers(puppet.pid), [])
