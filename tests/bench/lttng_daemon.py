"""A session daemon of LTTng's that lasts for one benchmark, and recording sessions in it."""
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness import environment, run, wait_for


class Daemon:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.env = {"LTTNG_HOME": str(home)}  # A traced program needs this too.

    def command(self, *arguments: object, status: int | None = 0) -> int:
        return run("lttng", "--no-sessiond", *arguments, env=self.env, status=status).returncode

    @contextmanager
    def session(self, events: str, condition: str | None = None, blocking: bool = False) -> Iterator[Path]:
        """Records these events, with buffers large enough to lose few. Gives the trace's folder."""
        with tempfile.TemporaryDirectory(dir=self.home) as output:
            name = Path(output).name
            self.command("create", name, "--output", output)
            try:
                self.command("enable-channel", "-s", name, "-u", "--subbuf-size", "4M",
                             "--num-subbuf", "8", *["--blocking-timeout=inf"] * blocking, "large")
                self.command("enable-event", "-s", name, "-u", "-c", "large", events,
                             *(["--filter", condition] if condition else []))
                self.command("start", name)
                yield Path(output)
            finally:
                self.command("destroy", name)


def installed() -> bool:
    return bool(shutil.which("lttng") and shutil.which("lttng-sessiond"))


@contextmanager
def daemon(scratch: Path) -> Iterator[Daemon]:
    own = Daemon(scratch)
    with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"], env=environment(own.env)) as process:
        try:
            wait_for(lambda: own.command("list", status=None) == 0, "lttng-sessiond")
            yield own
        finally:
            process.terminate()
