"""Two real jobs with --profile, against perf and jemalloc's heap profiler."""
import shutil
import tempfile
from functools import partial
from pathlib import Path

from bench_stacks import JOBS
from harness import CTFTRACE, run
from measure import figure, minima, seconds, skipped

JEMALLOC = "LD_PRELOAD=libjemalloc.so.2"

# Each samples 250 times a second. perf's way through code without frame pointers is to copy stacks.
PROFILERS = {
    "untraced": lambda output: [],
    "--cpu alone": lambda output: [CTFTRACE, "record", "--cpu", "--events=none", "-o", output, "--"],
    "--profile": lambda output: [CTFTRACE, "record", "--profile", "-o", output, "--"],
    "perf record": lambda output: ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-F", "250",
                                   "--call-graph", "dwarf", "-o", output, "--"],
    "--heap sampled alone": lambda output: [CTFTRACE, "record", "--heap", "sampled", "--events=libc_mem:*",
                                            "-o", output, "--"],
    # jemalloc is another allocator, so its profiler is also compared with jemalloc itself.
    "jemalloc": lambda output: ["env", JEMALLOC],
    "jemalloc's profiler": lambda output: ["env", JEMALLOC, f"MALLOC_CONF=prof:true,prof_final:true,prof_prefix:{output}"],
}


def time_job(profiler: str, job: list[str], scratch: Path) -> float:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        return seconds(*PROFILERS[profiler](Path(folder, "trace")), *job, env={"PYTHONMALLOC": "malloc"})


def usable(scratch: Path) -> list[str]:
    if not shutil.which("perf"):
        skipped("perf record", "linux-perf")
    elif run(*PROFILERS["perf record"](scratch / "perf.data"), "true", status=None).returncode:
        print("  perf record: skipped, as this system denies perf_event_open")
    else:
        return list(PROFILERS)
    return [name for name in PROFILERS if name != "perf record"]


def main(scratch: Path) -> None:
    profilers = usable(scratch)
    for name, job in JOBS.items():
        best = minima({profiler: partial(time_job, profiler, job, scratch) for profiler in profilers}, 15)
        untraced = best.pop("untraced")
        for profiler, value in best.items():
            figure(f"{name}, against untraced: {profiler}", value / untraced, "x",
                   at_most=1.05 if profiler == "--profile" else None)
        figure(f"{name}: jemalloc's profiler, against jemalloc", best["jemalloc's profiler"] / best["jemalloc"], "x")
