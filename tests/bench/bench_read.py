"""How fast traces are read, against babeltrace2, and in how much memory."""
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

import lttng_daemon
from harness import CTFTRACE, compile_program, environment, run
from measure import figure, minima, seconds, skipped

HERE = Path(__file__).resolve().parent


def synthetic(scratch: Path, megabytes: int) -> Path:
    """A new trace of that size."""
    writer = compile_program(HERE / "synthetic_trace.c", scratch / "synthetic_trace", link=[])
    trace = scratch / f"{megabytes}MB"
    trace.mkdir()
    run(writer, trace, megabytes)
    return trace


STEP_SUM = 'SELECT sum(value) FROM "app:step"'


def race(title: str, trace: Path, statement: str) -> None:
    commands: dict[str, list[object]] = {
        "check": [CTFTRACE, "check"],
        "print": [CTFTRACE, "print"],
        "print --format jsonl": [CTFTRACE, "print", "--format", "jsonl"],
    }
    if shutil.which("babeltrace2"):
        commands |= {"dummy": ["babeltrace2", "-o", "dummy"], "text": ["babeltrace2"]}
    best = minima({name: partial(seconds, *command, trace) for name, command in commands.items()} |
                  {"query": partial(seconds, CTFTRACE, "query", trace, statement)}, 3)
    events = int(run(CTFTRACE, "check", trace).stdout.split("ok, ")[1].split()[0])
    for name in ("check", "print", "print --format jsonl", "query"):
        figure(f"{title}: {name}", events / best[name] / 1e6, "M/s")
    if "text" not in best:
        skipped("babeltrace2", "babeltrace2")
        return
    figure(f"{title}: check against babeltrace2 -o dummy", best["dummy"] / best["check"], "x",
           at_least=10)
    figure(f"{title}: query of a sum against -o dummy", best["dummy"] / best["query"], "x", at_least=5)
    figure(f"{title}: print against babeltrace2", best["text"] / best["print"], "x", at_least=10)


def race_on_lttng(scratch: Path) -> None:
    if not lttng_daemon.installed():
        skipped("LTTng", "lttng-tools")
        return
    program = compile_program(HERE / "malloc_loop.c", scratch / "malloc_loop", link=[])
    with lttng_daemon.daemon(scratch) as daemon, daemon.session("lttng_ust_libc:*") as trace:
        run(program, env=daemon.env | {"LD_PRELOAD": "liblttng-ust-libc-wrapper.so.1"})
        daemon.command("stop")
        race("LTTng's malloc trace", trace, 'SELECT sum(size) FROM "lttng_ust_libc:malloc"')


def peak_mib(*command: object) -> float:
    """The most that was resident at once, shared libraries included, so private memory is less."""
    peak = 0
    with subprocess.Popen([str(part) for part in command], env=environment(),
                          stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    peak = max(peak, int(line.split()[1]))
            time.sleep(0.02)
    assert process.returncode == 0 and peak
    return peak / 1024


def main(scratch: Path) -> None:
    small = synthetic(scratch, 100)
    race("100 MB, 4 streams", small, STEP_SUM)
    race_on_lttng(scratch)
    large = synthetic(scratch, 1000)
    best = minima({"all": partial(seconds, CTFTRACE, "print", large),
                   "end": partial(seconds, CTFTRACE, "print", "--begin", "-1ms", large)}, 2)
    figure("1 GB: print --begin -1ms, of a full print", 100 * best["end"] / best["all"], "%",
           at_most=1)
    figure("100 MB: peak memory of print", peak_mib(CTFTRACE, "print", small), "MiB", at_most=64)
    figure("1 GB: peak memory of print", peak_mib(CTFTRACE, "print", large), "MiB", at_most=64)
    peaks = [peak_mib(CTFTRACE, "query", trace, STEP_SUM) for trace in (small, large)]
    figure("100 MB: peak memory of query", peaks[0], "MiB", at_most=64)
    figure("1 GB: peak memory of query, of that at 100 MB", peaks[1] / peaks[0], "x", at_most=1.2)
