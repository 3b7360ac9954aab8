"""Two real jobs with a call stack on every allocation, against heaptrack."""
import shutil
import tempfile
from functools import partial
from pathlib import Path

from harness import CTFTRACE
from measure import figure, minima, seconds, skipped

WORKLOADS = Path(__file__).resolve().parent / "workloads"
JOBS = {
    "sqlite3": ["sqlite3", ":memory:", f".read {WORKLOADS / 'index.sql'}"],
    "python3": ["/usr/bin/python3", str(WORKLOADS / "roundtrip.py")],
}
TRACERS = {
    "untraced": lambda output: [],
    "ctftrace": lambda output: [CTFTRACE, "record", "--stacks", "-o", output, "--"],
    "heaptrack": lambda output: ["heaptrack", "-o", output],
}


def time_job(tracer: str, job: list[str], scratch: Path) -> float:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        return seconds(*TRACERS[tracer](Path(folder, "trace")), *job,
                       env={"PYTHONMALLOC": "malloc"})


def main(scratch: Path) -> None:
    tracers = [name for name in TRACERS if name != "heaptrack" or shutil.which(name)]
    for name, job in JOBS.items():
        best = minima({tracer: partial(time_job, tracer, job, scratch) for tracer in tracers}, 7)
        ratio = {tracer: best[tracer] / best["untraced"] for tracer in tracers}
        figure(f"{name} with --stacks, against untraced", ratio["ctftrace"], "x")
        if "heaptrack" not in ratio:
            skipped("heaptrack", "heaptrack")
            continue
        figure(f"{name} under heaptrack, against untraced", ratio["heaptrack"], "x")
        figure(f"{name}: the time that we add, as a part of heaptrack's",
               (ratio["ctftrace"] - 1) / (ratio["heaptrack"] - 1), at_most=0.5)
