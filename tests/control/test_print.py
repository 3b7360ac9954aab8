"""`record --print` shows calls as they happen."""
import os
import re
import signal

from harness import CTFTRACE, Case, compile_program, ctftrace, events, wait_for
from subjects import standby_of, wait_for_standbys

WRITERS = r"""
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
static void *work(void *fd) {
  for (int i = 0; i < 10000; i++)
    if (pwrite(*(int *)fd, "", 0, i) || (i % 500 == 0 && usleep(10000)))
      _exit(1);
  return 0;
}
int main(void) {
  pthread_t threads[3];
  int fd = open("/dev/null", O_WRONLY);
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], 0, work, &fd);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], 0);
  return creat("done", 0600) < 0 ? 1 : 7;
}
"""


class Print(Case):
    def setUp(self):
        super().setUp()
        self.temporary = self.dir / "temporary"
        self.temporary.mkdir()
        self.options = {"cwd": self.dir, "env": {"TMPDIR": self.temporary}}

    def shown(self, *arguments, **options):
        return ctftrace("record", "--print", *arguments, **self.options, **options).stderr

    def begin(self, *arguments):
        return self.start(CTFTRACE, "record", "--print", *arguments, **self.options)

    def writers(self):
        (self.dir / "writers.c").write_text(WRITERS)
        return compile_program(self.dir / "writers.c", self.dir / "writers", link=[])

    def read_until(self, record, pattern):
        self.assertTrue(any(re.search(pattern, line) for line in record.stderr), pattern)

    def test_one_command_finds_the_missing_file_and_keeps_nothing(self):
        said = self.shown("-e", "libc_io:*[error == ENOENT]", "sh", "-c", "cat absent", status=1)
        self.assertRegex(said, r'cat\[\d+\] libc_io:open path="absent" flags=O_RDONLY .*error=ENOENT')
        self.assertNotIn("error=0", said)
        self.assertNotIn("ctftrace:", said)
        self.assertEqual(list(self.dir.rglob("*")), [self.temporary])

    def test_the_heap_is_left_out_unless_asked_for(self):
        for flags, has_heap in ([], False), (["-e", "-libc_net:*"], False), (["-e", "*"], True), (["--heap", "all"], True):
            with self.subTest(flags):
                said = self.shown(*flags, "ls")
                self.assertIn("libc_io:opendir", said)
                self.assertEqual("libc_mem:malloc" in said, has_heap)

    def test_with_a_directory_the_trace_stays_and_earlier_ones_are_not_shown(self):
        self.shown("-o", self.trace, "cat", "first", status=1)
        said = self.shown("-o", self.trace, "cat", "second", status=1)
        self.assertEqual(('path="first"' in said, 'path="second"' in said), (False, True))
        self.assertEqual([e["fields"]["path"] for e in events(self.trace, "-e", "libc_io:open[path !~ '/*']")],
                         ["first", "second"])

    def test_a_blocked_call_is_shown_once_before_it_returns(self):
        record = self.begin("-e", "libc_io:read", "cat")
        self.read_until(record, r"cat\[\d+\] libc_io:read \.\.\. blocked for [\d.]+ s on pipe:")
        record.stdin.write("abc")
        record.stdin.flush()
        self.assertRegex(record.stderr.readline(), r"libc_io:read fd=0<pipe:\S+> count=\d+ ret=3 ")
        record.communicate()

    def test_a_slow_reader_gets_all_calls_and_holds_nothing_up(self):
        record = self.begin("-e", "libc_io:pwrite", self.writers())
        wait_for((self.dir / "done").exists, "the program's end")
        said = record.stderr.read()
        self.assertEqual((record.wait(), len(re.findall(r"libc_io:pwrite fd=\d+</dev/null> ", said))), (7, 30000))
        self.assertNotIn("their turn", said)

    def test_what_a_slow_reader_misses_under_a_cap_is_told(self):
        record = self.begin("--max-size", "1M", "sh", "-c", "dd if=/dev/zero of=/dev/null bs=1 count=100000 2>&-; >done")
        wait_for((self.dir / "done").exists, "the program's end")
        said = record.stderr.read()
        shown = len(re.findall(r"libc_io:(read|write) fd=.* count=1 ", said))
        missed = int(re.search(r"at least ([\d,]+) events left the trace", said)[1].replace(",", ""))
        self.assertAlmostEqual(shown + missed, 200000, delta=500)

    def test_calls_of_several_threads_come_in_the_order_of_the_trace(self):
        said = self.shown("-o", self.trace, self.writers(), status=7)
        shown = re.findall(r"/(\d+)\] libc_io:pwrite .* offset=(\d+)", said)
        kept = [(str(e["tid"]), str(e["fields"]["offset"])) for e in events(self.trace, "-e", "libc_io:pwrite")]
        self.assertEqual(len(kept), 30000)
        self.assertTrue(shown == kept)

    def test_a_closed_pipe_does_not_harm_the_program(self):
        record = self.begin(self.writers())
        record.stderr.readline()
        record.stderr.close()
        self.assertEqual(record.wait(), 7)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_no_files_stay_when_record_is_killed(self):
        record = self.begin("cat")
        self.read_until(record, "libc_io:fstat")
        record.send_signal(signal.SIGKILL)
        record.stdin.close()
        wait_for(lambda: not list(self.temporary.iterdir()), "the standby to remove the trace")

    def test_no_files_stay_when_the_program_finishes_the_trace_before_the_standby_wakes(self):
        record = self.begin("cat")
        self.read_until(record, "libc_io:fstat")
        standby = standby_of(record.pid)
        os.kill(standby, signal.SIGSTOP)
        try:
            record.send_signal(signal.SIGKILL)
            record.wait()
            record.stdin.close()
            wait_for_standbys(next(self.temporary.iterdir()))
        finally:
            os.kill(standby, signal.SIGCONT)
        wait_for(lambda: not list(self.temporary.iterdir()), "the standby to remove the trace")

    def test_flight_mode_is_refused(self):
        self.assertIn("does not go with --flight", self.shown("--flight", "true", status=2))
