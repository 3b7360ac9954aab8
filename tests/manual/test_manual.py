"""The manual's commands and the examples work, and its tables match the code."""
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from harness import BUILD, SOURCE, ctftrace, events, free_port, run
from subjects import TracerCase, snapshots, unsanitized

sys.path.insert(0, str(SOURCE / "tests/project"))
from test_install import install  # noqa: E402

PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted(SOURCE.glob("docs/*.md"))]


@unsanitized
class Commands(TracerCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="ctftrace-manual-")
        cls.addClassCleanup(scratch.cleanup)
        cls.folders = install(Path(scratch.name))

    def follow(self, page):
        """Saves each `c` block that names its file, runs each `sh` block, and checks each `text` block."""
        script, wanted = ["set -e; ulimit -c 0; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"], []
        for language, body in re.findall(r"^```(\w*)\n(.*?)^```$", (SOURCE / page).read_text(), re.M | re.S):
            if language == "c" and (name := re.match(r"/\* (\w+\.c) \*/", body)):
                (self.dir / name[1]).write_text(body)
            elif language == "sh":
                # A failure before && would not stop the shell.
                script += ["echo '<<block>>'", body.replace(" && ", "\n")]
                wanted.append([])
            elif language == "text":
                wanted[-1] += body.splitlines()
        env = {"PATH": f"{self.folders['bindir']}:{os.environ['PATH']}", "LD_LIBRARY_PATH": self.folders["libdir"],
               "PKG_CONFIG_PATH": self.folders["pkgconfigdir"], "EXAMPLES": SOURCE / "examples", "PORT": free_port(),
               "no_proxy": "127.0.0.1"}
        done = run("bash", "-c", "\n".join(script), cwd=self.dir, env=env)
        self.assertNotIn("warning", done.stderr)
        outputs = done.stdout.split("<<block>>\n")[1:]
        self.assertTrue(outputs)
        for output, lines in zip(outputs, wanted, strict=True):
            for line in lines:
                self.assertIn(line, output)
        return done.stdout

    def test_the_readme(self):
        self.assertIn('http:request_begin id=7 path="/api/users"', self.follow("README.md"))

    def test_the_tutorial(self):
        self.follow("docs/tutorial.md")

    def test_the_gate_in_ci(self):
        self.follow("docs/diff.md")

    def test_the_service_with_three_faults(self):
        self.follow("docs/service.md")

    def test_the_server_that_catches_its_slow_request(self):
        self.follow("docs/flight.md")
        causes = [re.search(rb'snapshot_cause = "(.*)"', (folder / "metadata").read_bytes())[1]
                  for folder in snapshots(self.dir / "slow")]
        self.assertEqual(causes, [b"event db:query_end", b"ctftrace snapshot"])


class Examples(TracerCase):
    def test_hello(self):
        run(BUILD / "examples/hello", env=self.settings())
        self.assertEqual(events(self.trace)[-1]["fields"], {"message": "served 2 requests"})

    def test_control(self):
        self.assertEqual(run(BUILD / "examples/control", self.trace).stdout, "1000000 events, 1 snapshot\n")
        self.assertEqual(events(self.trace)[-1]["fields"], {"number": 777_777})


class Tables(TracerCase):
    def test_every_setting_is_listed_with_its_flag_and_default(self):
        table = re.findall(r'\{VARIABLE_PREFIX "(\w+)",\s+"([\w-]+)",\s+(?:0|\'(\w)\'),\s+\S+,\s+\S+,\s+"(.*?)",',
                           (SOURCE / "libctftrace/session/settings.c").read_text())
        rows = re.findall(r"^\| `CTFTRACE_(\w+)` \| `([\w-]+).*?` \| `?(.*?)`? ?\|",
                          (SOURCE / "docs/recording.md").read_text(), re.M)
        self.assertGreater(len(table), 10)
        self.assertEqual(rows, [(name, f"-{letter}" if letter else f"--{flag}", initial)
                                for name, flag, letter, initial in table])
        self.assertEqual(re.findall(r"^\\fBCTFTRACE_(\w+)\\fP$", (SOURCE / "tools/man/ctftrace.7").read_text(), re.M),
                         [name for name, *_ in table])

    def test_every_flag_that_the_manual_uses_exists(self):
        uses = {(words[0], word.split("=")[0]) for page in PAGES
                for line in re.findall(r"(?:^|`)ctftrace ([a-z]+ [^`\n]*?)(?: -- |`|\||&&|#|\\$|$)", page.read_text(), re.M)
                for words in [shlex.split(line)] for word in words if re.fullmatch(r"--[a-z-]+(=.*)?", word)}
        self.assertGreater(len(uses), 10)
        self.assertEqual([use for use in sorted(uses) if use[1] not in ctftrace(use[0], "--help").stdout], [])

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings])
