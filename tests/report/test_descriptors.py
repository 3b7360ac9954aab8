"""`report` where the obvious name or figure for a descriptor would be a wrong one."""
import tempfile
from pathlib import Path

from cases import build, by, new_folder, notes, pick, report
from harness import CTFTRACE, SOURCE, Case, ctftrace, json_of, wait_for

PAUSE_NS = 20_000_000
SKIPPED = 77


class Misleading(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = build("misleading.c", new_folder(), f"-I{SOURCE}", link=["-lrt"])
        cls.static = build("misleading.c", new_folder(), f"-I{SOURCE}", "-static", link=["-lrt"])

    def play(self, way, wraps=False):
        """Returns the report. With `wraps`, it is of a ring that has lost the program's first calls."""
        self.work = Path(tempfile.mkdtemp(dir=self.dir)).resolve()
        (self.work / "misleading").symlink_to(self.program)
        (self.work / "static").symlink_to(self.static)
        flags = ("--flight", "--buffer", "64K") if wraps else ("--wait", "forever")
        done = ctftrace("record", "-q", "-o", self.work / "trace", *flags, "--", "./misleading", way, cwd=self.work,
                        env={"WRAP": "1"} if wraps else {}, status=None)
        if done.returncode == SKIPPED:
            self.skipTest(done.stdout.strip())
        self.assertEqual(done.returncode, 0, done.stderr)
        self.addresses = [line for line in done.stderr.splitlines() if line.startswith("127.")]
        result = report(self.work / "trace")
        self.assertEqual(bool(result["trace"]["wrapped_streams"]), wraps)
        self.files = {row["path"].replace(f"{self.work}/", ""): row for row in result["files"]}
        return result

    def written(self):
        """Bytes by name, but for the addresses that the program prints."""
        printed = sum(len(address) + 1 for address in self.addresses)
        return {name: row["bytes_written"] for name, row in self.files.items()
                if row["bytes_written"] and (row["kind"], row["bytes_written"]) != ("pipe", printed)}


class NewPrograms(Misleading):
    def test_a_socket_that_was_moved_unseen_keeps_its_peer(self):
        self.play("rearrange")
        self.assertEqual(self.written(), {self.addresses[1]: 200})

    def test_after_a_gap_it_has_the_kernel_s_name(self):
        self.play("rearrange", wraps=True)
        [(name, count)] = self.written().items()
        self.assertRegex(f"{name} {count}", r"^socket:\[\d+\] 200$")

    def test_the_pipe_of_popen_is_not_the_one_that_had_its_number(self):
        self.play("open_pipe_of_child")
        [name] = self.written()
        self.assertRegex(name, r"^pipe:\[\d+\]$")


class Answers(Misleading):
    def assert_answered(self, way, count):
        peer = by("peer", self.play(way)["peers"])[self.addresses[0]]
        self.assertEqual(pick(peer, "answers unanswered"), (count, 0))
        self.assertGreater(peer["p50_ns"], 0.9 * PAUSE_NS)

    def test_a_child_may_read_the_answer(self):
        self.assert_answered("let_child_read", 2)

    def test_it_is_not_known_whether_an_untraced_child_has(self):
        result = self.play("let_static_child_read")
        self.assertEqual(pick(result["peers"][0], "answers unanswered latency_ns"), (None, None, None))
        self.assertIn("not timed", notes(result))

    def test_a_datagram_need_not_name_its_sender(self):
        self.assert_answered("ask_by_datagram", 1)

    def test_fast_open_connects(self):
        self.assert_answered("open_fast", 1)
        self.play("open_fast", wraps=True)
        self.assertEqual(self.files[self.addresses[0]]["bytes_read"], 20)

    def test_each_message_of_a_batch_counts_for_its_own_peer(self):
        self.play("send_batch")
        self.assertEqual([pick(self.files[address], "bytes_read bytes_written") for address in self.addresses],
                         [(301, 0), (50, 20), (0, 351)])


class Figures(Misleading):
    def test_bytes_count_once_however_they_move(self):
        self.play("move_bytes")
        expected = {"(socket pair of misleading)": (100, 100), "(eventfd of misleading)": (8, 16),
                    "(pipe of misleading)": (7, 50), "background": (60, 60)}
        self.assertEqual({name: pick(self.files[name], "bytes_read bytes_written") for name in expected}, expected)

    def test_a_munmap_that_fails_unmaps_nothing(self):
        for wraps in False, True:
            self.assertEqual([row["leaked_bytes"] for row in self.play("fail_to_unmap", wraps)["mappings"]], [3 << 18])

    def test_a_relative_address_starts_in_the_working_directory(self):
        self.play("use_one_relative_name")
        self.assertEqual({name for name in self.files if "/socket" in name},
                         {"a/socket", "a/socket (local)", "b/socket", "b/socket (local)"})
        self.play("use_one_relative_name", wraps=True)
        self.assertEqual(self.written(), {"b/socket": 100})

    def test_a_timeout_is_an_error_once_ioctl_has_made_the_socket_block(self):
        failures = self.play("time_out")["failures"]
        self.assertEqual([pick(row, "path error count") for row in failures], [(self.addresses[0], "EAGAIN", 1)])
        self.assertIn(f"{self.addresses[0]} (local)", self.files)

    def test_a_failure_names_every_path_that_may_be_at_fault(self):
        failures = self.play("fail_on_paths")["failures"]
        self.assertEqual({row["path"].replace(f"{self.work}/", ""): row["error"] for row in failures}, {
            "here -> absent/new": "ENOENT", "here -> there": "EEXIST", "absent/../here": "ENOENT",
            "here/": "ENOTDIR", "./misleading or input": "ENOENT", "gone": "ENOENT"})
        self.assertEqual(self.files["here"]["errors"], 0)


class Tables(Misleading):
    def test_descriptors_and_directories_that_cannot_be_followed_have_stand_ins(self):
        for way in "split_tables", "share_tables", "share_memory":
            for wraps in False, True:
                with self.subTest(way=way, wraps=wraps):
                    self.play(way, wraps)
                    self.assertEqual(self.written(), {"(descriptor 3 of misleading)": 100})
                    self.assertIn("./made", self.files)

    def test_a_process_with_one_thread_keeps_its_names(self):
        self.play("unshare_alone")
        self.assertEqual(self.written(), {"first": 100})

    def test_no_path_starts_from_the_old_name_of_a_folder(self):
        self.play("rename_folder")
        self.assertEqual(self.written(), {"./by_path": 100, "(descriptor 3 of misleading)/by_descriptor": 20})
        self.play("rename_folder", wraps=True)
        self.assertEqual(self.written(), {"new/sub/by_path": 100})


class Hangs(Misleading):
    def test_each_waiting_thread_is_shown_with_what_it_waits_for(self):
        def waits(rows):
            return {row["call"]: row["object"] for row in rows if row["call"] not in (None, "read")}

        recorder = self.start(CTFTRACE, "record", "-q", "-o", self.trace, "--", self.program, "hang", cwd=self.dir)
        pid, peer = recorder.stdout.readline().split()
        expected = {"sigwait": None, "pause": None, "eventfd_read": "(eventfd of misleading)",
                    "lockf": str(self.dir.resolve() / "lock"), "connect": peer}
        wait_for(lambda: waits(json_of("top", pid)["threads"]) == expected, "top to show every wait")
        recorder.communicate("\n", timeout=60)
        result = report(self.trace)
        self.assertEqual(waits(result["blocked"]), expected)
        self.assertEqual(pick(by("peer", result["peers"])[peer], "connects unanswered unanswered_ns"),
                         (1, 1, by("call", result["blocked"])["connect"]["wait_ns"]))
