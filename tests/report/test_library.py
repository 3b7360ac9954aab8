"""The analysis as a library: observers.c links it without the commands, their input or their output."""
import re

from cases import MadeTrace
from harness import BUILD, SOURCE, Case, run


class Library(Case):
    def setUp(self):
        super().setUp()
        for pid, path in (100, "/a"), (200, "/b"):
            trace = MadeTrace(self.dir, pid, command=f"run {path}")
            trace.add(pid, "app:job_begin", one="x", two=path)
            trace.call(pid + 20, "libc_io:open", 3, path=path, duration=pid // 10 - 1)
            trace.add(pid + 30, "app:job_end", duration=30)
            trace.write()

    def lines(self, start, process="200"):
        result = run(BUILD / "tests/report/observers", self.dir, process)
        self.assertEqual(result.stderr, "")
        return [line.removeprefix(start) for line in result.stdout.splitlines() if line.startswith(start)]

    def test_each_observer_sees_every_step_with_what_it_kept_itself(self):
        self.assertEqual(self.lines("first "), ["open -", "app:job x", "open -", "app:job x", "finished"])
        self.assertEqual(self.lines("second "), ["open -", "app:job /a", "open -", "app:job /b"])

    def test_two_analyses_on_one_pass_each_give_their_own_tables(self):
        self.assertEqual(self.lines("all files "), ["/b 19", "/a 9"])
        self.assertEqual(self.lines("all scopes "), ["app:job 60"])
        self.assertEqual(self.lines("some "), [
            "processes run /b 30", "threads made 0", "files /b 19", "descriptors /b 1", "scopes app:job 30",
            "events app:job_begin 1", "events libc_io:open 1", "events app:job_end 1"])

    def test_a_process_that_is_not_there_is_an_answer_and_no_exit(self):
        self.assertEqual(self.lines("some ", "300"), ["has no process"])
        self.assertEqual(self.lines("all processes ", "300"), ["run /a 30", "run /b 30"])

    def test_it_opens_no_trace_prints_nothing_and_never_exits(self):
        def calls(folder):
            text = "".join(path.read_text() for path in (SOURCE / "tools" / folder).glob("*.c"))
            return set(re.findall(r"\b(f?open|ctfread_open|ctfread_next|source_\w+|out_\w+|f?printf|f?puts"
                                  r"|complain|warning|die|_?exit|abort)\(", text))
        self.assertLessEqual({"source_open", "out_open", "die"}, calls("commands"))
        self.assertEqual(calls("analysis"), set())
