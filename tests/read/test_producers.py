"""Fresh traces of other tracers give the same values and times as in babeltrace2."""
import shutil
import sys
import unittest

import peer
from harness import SOURCE, Case, compile_program, ctftrace, run

sys.path.insert(0, str(SOURCE / "tests/bench"))
import lttng_daemon  # noqa: E402

HERE = SOURCE / "tests/read"


@unittest.skipUnless(shutil.which("babeltrace2"), "babeltrace2 is not installed")
class Producers(Case):
    @unittest.skipUnless(shutil.which("barectf"), "barectf is not installed")
    def test_barectf(self):
        self.trace.mkdir()
        run("barectf", "generate", "--metadata-dir", self.trace, HERE / "barectf.yaml", cwd=self.dir)
        source = shutil.copy(HERE / "barectf_program.c.in", self.dir / "program.c")
        program = compile_program(source, self.dir / "program", self.dir / "barectf.c", "-fno-sanitize=all", link=[])
        (self.trace / "stream").write_bytes(run(program, text=False).stdout)
        self.assertEqual(peer.assert_reads_as_babeltrace2(self.trace), {"reading": 300, "tick": 300})
        ctftrace("check", self.trace)

    @unittest.skipUnless(lttng_daemon.installed(), "LTTng is not installed")
    def test_lttng(self):
        if lttng_daemon.Daemon(self.dir).command("list", status=None) == 0:
            self.skipTest("root has only one session daemon, and it is somebody else's")
        with lttng_daemon.daemon(self.dir) as daemon:
            daemon.command("create", "fresh", "--output", self.trace)
            daemon.command("enable-event", "-s", "fresh", "-u", "-a")
            daemon.command("add-context", "-s", "fresh", "-u", "-t", "vpid", "-t", "vtid", "-t", "procname")
            daemon.command("start", "fresh")
            run("ls", "-lR", SOURCE / "libctfread", env=daemon.env | {"LD_PRELOAD": "liblttng-ust-libc-wrapper.so.1"})
            daemon.command("destroy", "fresh")
        counts = peer.assert_reads_as_babeltrace2(self.trace)
        self.assertGreater(counts["lttng_ust_libc:malloc"], 10)
        self.assertIn("lttng_ust_statedump:build_id", counts)
        ctftrace("check", self.trace)
