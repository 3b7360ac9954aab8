"""`report` against babeltrace2's bare decoding, its memory at 1x and 10x, and heaptrack's figures."""
import re
import shutil
import subprocess
from pathlib import Path

from harness import CTFTRACE, SOURCE, ctftrace, json_of, run
from measure import figure, minima, seconds, skipped

WORK = (SOURCE / "tests/bench/workloads/index.sql").read_text()


def record(trace: Path, work: str) -> Path:
    ctftrace("record", "-o", trace, "--stacks", "--wait", "forever", "--", "sqlite3", ":memory:",
             input=work, timeout=600)
    return trace


def peak_mib(*arguments: object) -> float:
    """The most memory that a command had resident. GNU time is small, so its fork adds none."""
    done = run("time", "-f", "%M", CTFTRACE, *arguments, stdout=subprocess.DEVNULL, timeout=600)
    return int(done.stderr.split()[-1]) / 1024


def measure_speed(trace: Path, events: int) -> None:
    contenders = {"report": lambda: seconds(CTFTRACE, "report", trace),
                  "report --html": lambda: seconds(CTFTRACE, "report", "--html", "-", trace)}
    if shutil.which("babeltrace2"):
        contenders["babeltrace2 -o dummy"] = lambda: seconds("babeltrace2", "-o", "dummy", trace)
    else:
        skipped("babeltrace2", "babeltrace2")
    best = minima(contenders)
    for name, time in best.items():
        figure(name, events / time / 1e6, "M/s")
    if "babeltrace2 -o dummy" in best:
        figure("report, times faster than babeltrace2", best["babeltrace2 -o dummy"] / best["report"],
               "x", at_least=3)


def measure_memory(scratch: Path, trace: Path) -> None:
    if not shutil.which("time"):
        skipped("memory", "time")
        return
    # Each `.open` frees the database, so the trace grows and the live heap does not.
    longer = record(scratch / "10x", f"{WORK}.open :memory:\n" * 10)
    for name, flags in (("report", ()), ("report --html", ("--html", "-"))):
        once, tenfold = (peak_mib("report", *flags, each) for each in (trace, longer))
        figure(f"{name}: memory at 1x", once, "MiB")
        figure(f"{name}: memory at 10x", tenfold, "MiB")
        figure(f"{name}: 10x against 1x", tenfold / once, "x", at_most=1.5)


def compare_with_heaptrack(scratch: Path, memory: dict) -> None:
    if not shutil.which("heaptrack"):
        skipped("heaptrack", "heaptrack")
        return
    run("heaptrack", "-o", scratch / "theirs", "sqlite3", ":memory:", input=WORK)
    theirs = run("heaptrack_print", *scratch.glob("theirs.*")).stdout
    count = int(re.search(r"^calls to allocation functions: (\d+)", theirs, re.M)[1])
    peak = float(re.search(r"^peak heap memory consumption: ([\d.]+)M", theirs, re.M)[1]) * 1e6
    for name, ratio in (("allocations", memory["allocations"] / count),
                        ("peak", memory["peak_bytes"] / peak)):
        figure(f"{name}: difference from heaptrack", 100 * abs(ratio - 1), "%", at_most=1)


def main(scratch: Path) -> None:
    if not shutil.which("sqlite3"):
        skipped("sqlite3", "sqlite3")
        return
    trace = record(scratch / "1x", WORK)
    result = json_of("report", trace)
    measure_speed(trace, result["trace"]["events"])
    measure_memory(scratch, trace)
    compare_with_heaptrack(scratch, result["memory"])
