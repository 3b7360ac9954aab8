"""What tracing libc calls costs, against LTTng's libc wrapper and heaptrack."""
import re
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

import lttng_daemon
from harness import CTFTRACE, PRELOAD, SOURCE, compile_program, run
from measure import figure, minima, seconds, skipped

HERE = Path(__file__).resolve().parent
JOBS = {
    "sqlite3": ["sqlite3", ":memory:", f".read {HERE / 'workloads/index.sql'}"],
    "python3": ["/usr/bin/python3", HERE / "workloads/roundtrip.py"],
}
LTTNG_WRAPPER = "liblttng-ust-libc-wrapper.so.1"
STARTS = 40
PROGRAMS = 1000

# A way to trace: for one run, the words that go before the command, and its environment.
Way = tuple[list[object], dict[str, object]]


class Tracers:
    def __init__(self, scratch: Path, daemon: lttng_daemon.Daemon | None) -> None:
        self.scratch, self.daemon = scratch, daemon

    def among(self, *names: str) -> list[str]:
        absent = {"LTTng": not self.daemon, "heaptrack": not shutil.which("heaptrack")}
        return [name for name in names if not absent.get(name)]

    @contextmanager
    def way(self, name: str) -> Iterator[Way]:
        if self.daemon and name == "LTTng":
            with self.daemon.session("lttng_ust_libc:*"):
                yield [], self.daemon.env | {"LD_PRELOAD": LTTNG_WRAPPER}
            return
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            record = [CTFTRACE, "record", "-o", f"{folder}/trace"]
            yield {
                "untraced": ([], {}),
                "record": ([*record, "--"], {}),
                "record, events off": ([*record, "--events=-*", "--"], {}),
                "record --heap sampled": ([*record, "--heap", "sampled", "--"], {}),
                "LD_PRELOAD": ([], {"LD_PRELOAD": PRELOAD, "CTFTRACE_OUTPUT": f"{folder}/trace"}),
                "heaptrack": (["heaptrack", "-o", f"{folder}/trace"], {}),
            }[name]

    def best(self, names: list[str], measure: Callable[[Way], float], rounds: int) -> dict[str, float]:
        def once(name: str) -> float:
            with self.way(name) as way:
                return measure(way)

        return minima({name: partial(once, name) for name in names}, rounds)


def malloc_and_free(tracers: Tracers) -> None:
    loop = compile_program(HERE / "malloc_loop.c", tracers.scratch / "malloc_loop", link=[])

    def measure(way: Way) -> float:
        return float(re.findall(r"^[\d.]+$", run(*way[0], loop, env=way[1]).stdout, re.M)[0])

    best = tracers.best(tracers.among("untraced", "record", "record, events off",
                                      "record --heap sampled", "LD_PRELOAD", "LTTng", "heaptrack"), measure, 11)
    for name, value in best.items():
        figure(f"malloc and free: {name}", value, "ns")
    counter = compile_program(HERE / "events/counter.c", tracers.scratch / "counter")
    clock = min(float(run(counter, "w").stdout) for _ in range(11))
    figure("malloc and free: record adds, in clock reads", (best["record"] - best["untraced"]) / clock, "x", at_most=2.6)
    figure("malloc and free: a sampled heap adds", best["record --heap sampled"] - best["untraced"], "ns", at_most=4)
    if "LTTng" in best:
        figure("malloc and free: LTTng adds this many times what we add",
               (best["LTTng"] - best["untraced"]) / (best["record"] - best["untraced"]), "x", at_least=8)


def open_calls(tracers: Tracers) -> None:
    loop = compile_program(HERE / "open_call_loop.c", tracers.scratch / "open_call_loop", f"-I{SOURCE}")

    def measure(way: Way) -> float:
        return float(run(*way[0], loop, env=way[1]).stdout)

    figure("noting a call in progress adds", tracers.best(["record"], measure, 5)["record"], "ns", at_most=3)


def job_seconds(job: list[object], way: Way) -> float:
    return seconds(*way[0], *job, env=way[1] | {"PYTHONMALLOC": "malloc"})


def real_jobs(tracers: Tracers) -> None:
    for job, command in JOBS.items():
        best = tracers.best(tracers.among("untraced", "record", "LD_PRELOAD", "LTTng"),
                            partial(job_seconds, command), 15)
        untraced = best.pop("untraced")
        for name, value in best.items():
            figure(f"{job}, against untraced: {name}", value / untraced, "x",
                   at_most=None if name == "LTTng" else 1.2)


def start_up(tracers: Tracers) -> None:
    def measure(way: Way) -> float:
        return min(seconds(*way[0], "/bin/true", env=way[1]) for _ in range(STARTS)) * 1000

    best = tracers.best(tracers.among("untraced", "LD_PRELOAD", "record", "LTTng"), measure, 3)
    for name, value in best.items():
        figure(f"an empty program: {name}", value, "ms")
    if "LTTng" in best:
        figure("start-up: LTTng adds this many times what LD_PRELOAD adds",
               (best["LTTng"] - best["untraced"]) / (best["LD_PRELOAD"] - best["untraced"]), "x", at_least=4)


def many_programs(tracers: Tracers) -> None:
    files = []

    def measure(way: Way) -> float:
        time = seconds(*way[0], "sh", "-c", f"for i in {'x ' * PROGRAMS}; do /bin/true; done", env=way[1])
        files.append(sum(path.is_file() for path in tracers.scratch.glob("*/trace/**/*")))
        return time

    title = f"a shell that starts {PROGRAMS} programs"
    best = tracers.best(tracers.among("untraced", "LD_PRELOAD", "record", "LTTng"), measure, 5)
    untraced = best.pop("untraced")
    figure(f"{title}: untraced", untraced, "s")
    for name, value in best.items():
        figure(f"{title}: {name}", value / untraced, "x", at_most=None if name == "LTTng" else 1.6)
    figure(f"{title}: files", max(files), at_most=100)


def own_build(tracers: Tracers) -> None:
    folder = tracers.scratch / "build"
    folder.mkdir()
    if run(SOURCE / "configure", "--quiet", cwd=folder, status=None).returncode:
        print("  make -j2: skipped, as the source tree is configured in place")
        return

    def whole(way: Way) -> float:
        run("make", "clean", cwd=folder)
        return seconds(*way[0], "make", "-j2", env=way[1], cwd=folder)

    def command_alone(way: Way) -> float:
        """These files are compiled directly, where libtool runs some 70 processes for each."""
        for path in folder.glob("tools/**/*.o"):
            path.unlink()
        return seconds(*way[0], "make", "-j2", env=way[1], cwd=folder)

    for title, measure in (("this project", whole), ("its part without libtool", command_alone)):
        best = tracers.best(["untraced", "record"], measure, 2)
        figure(f"make -j2 of {title}: untraced", best["untraced"], "s")
        figure(f"make -j2 of {title}: record", best["record"] / best["untraced"], "x", at_most=1.15)


def main(scratch: Path) -> None:
    with ExitStack() as stack:
        tracers = Tracers(scratch, stack.enter_context(lttng_daemon.daemon(scratch)) if lttng_daemon.installed() else None)
        if not tracers.daemon:
            skipped("LTTng", "lttng-tools liblttng-ust-dev")
        if not shutil.which("heaptrack"):
            skipped("heaptrack", "heaptrack")
        malloc_and_free(tracers)
        open_calls(tracers)
        real_jobs(tracers)
        start_up(tracers)
        many_programs(tracers)
    own_build(tracers)
