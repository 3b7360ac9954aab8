"""Babeltrace 2.1, which ./platforms has in Debian 13, reads the same from our CTF 2 as from CTF 1.8."""
from harness import BUILD, Case, ctftrace, events, info, run
from subjects import PUPPET, losses


class Ctf2(Case):
    maxDiff = None

    def assert_reads_alike(self):
        converted = self.dir / "converted"
        ctftrace("convert", "--to", "ctf-2", self.trace, converted)
        self.assertEqual({path.read_bytes()[:1] for path in converted.rglob("metadata")}, {b"\x1e"})
        before, after = (run("babeltrace2", "--clock-seconds", trace) for trace in (self.trace, converted))
        self.assertGreaterEqual(after.stdout.count("\n"), len(events(self.trace)))
        self.assertEqual(after.stdout.splitlines(), before.stdout.splitlines())
        self.assertEqual(losses(after.stderr), info(self.trace)["discarded"])
        return after.stdout

    def test_every_kind_of_field_has_the_same_value(self):
        ctftrace("record", "-o", self.trace, "--", BUILD / "examples/types")
        self.assertIn(" wide = ", self.assert_reads_alike())

    def test_the_calls_and_stacks_of_several_processes_are_the_same(self):
        ctftrace("record", "-o", self.trace, "--", "sh", "-c", "ls / | wc -l", env={"CTFTRACE_STACKS": "*"})
        self.assertIn(" libc_proc:execve: ", self.assert_reads_alike())

    def test_lost_events_are_counted_the_same(self):
        run(*PUPPET, "threads 2 100000",
            env={"CTFTRACE_OUTPUT": self.trace, "CTFTRACE_BUFFER": "16K", "CTFTRACE_WAIT": "0"})
        self.assertGreater(info(self.trace)["discarded"], 0)
        self.assert_reads_alike()
