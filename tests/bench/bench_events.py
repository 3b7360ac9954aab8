"""What one event costs, beside the bare cycle counter, LTTng-UST, DPDK, barectf, Tracy and Quill."""
import shlex
import shutil
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Callable

import lttng_daemon
from harness import BUILD, CC, SOURCE, compile_program, info, run
from measure import figure, minima, seconds, skipped

HERE = Path(__file__).resolve().parent / "events"
# A virtual machine's neighbours slow most rounds down, so it takes many to find a quiet one.
ROUNDS = 31
STARTS = 40
PEERS = ("LTTng", "DPDK", "barectf", "Tracy", "Quill")
FLIGHT = "ctftrace, flight mode"
CONDA = BUILD / "bench-peers"  # ./dev bench fills it.
NO_NETWORK = ["unshare", "--map-root-user", "--net"]
Contenders = dict[str, Callable[[], float]]


def flags_of(package: str) -> list[str] | None:
    done = run("pkg-config", "--cflags", "--libs", package, status=None)
    return shlex.split(done.stdout) if done.returncode == 0 else None


class Bench:
    def __init__(self, scratch: Path, stack: ExitStack) -> None:
        self.scratch = scratch
        self.programs = {name: compile_program(HERE / f"{name}.c", scratch / name)
                         for name in ("counter", "monotonic", "ours", "latency")}
        self.daemon = None
        if lttng_daemon.installed() and (flags := flags_of("lttng-ust")):
            self.programs["LTTng"] = compile_program(HERE / "lttng.c", scratch / "lttng", f"-I{SOURCE}", link=flags)
            self.daemon = stack.enter_context(lttng_daemon.daemon(scratch))
        else:
            skipped("LTTng", "lttng-tools, liblttng-ust-dev")
        if flags := flags_of("libdpdk"):
            flags.append("-DALLOW_EXPERIMENTAL_API")
            run(*CC, "-O2", "-c", "-DREGISTER", HERE / "dpdk.c", "-o", scratch / "points.o", *flags)
            self.programs["DPDK"] = compile_program(HERE / "dpdk.c", scratch / "dpdk", scratch / "points.o", link=flags)
        else:
            skipped("DPDK", "libdpdk-dev")
        if shutil.which("barectf"):
            run("barectf", "generate", HERE / "barectf.yaml", cwd=scratch)
            self.programs["barectf"] = compile_program(HERE / "bare.c", scratch / "bare", scratch / "barectf.c",
                                                       "-flto", f"-I{scratch}", link=[])
        else:
            skipped("barectf", "python3-barectf")
        if not (CONDA / "include/tracy").is_dir():
            skipped("Tracy", "tracy-profiler-client of conda-forge")
        elif run(*NO_NETWORK, "true", status=None).returncode:
            print("  Tracy: skipped, as it listens on the network and `unshare --net` is refused", flush=True)
        else:
            self.programs["Tracy"] = compile_program(
                HERE / "tracy.cc", scratch / "tracy", "-DTRACY_ENABLE", f"-I{CONDA}/include/tracy",
                link=[f"-L{CONDA}/lib", f"-Wl,-rpath,{CONDA}/lib", "-lTracyClient"])
        if (CONDA / "include/quill").is_dir():
            self.programs["Quill"] = compile_program(HERE / "quill.cc", scratch / "quill", "-DNDEBUG", f"-I{CONDA}/include", link=[])
        else:
            skipped("Quill", "quill of conda-forge")

    def plain(self, name: str, *arguments: object, **env: object) -> float:
        return float(run(self.programs[name], *arguments, env=env, cwd=self.scratch).stdout.split()[-1])

    def ours(self, *arguments: object, program: str = "ours", **settings: object) -> float:
        with tempfile.TemporaryDirectory(dir=self.scratch) as output:
            env = {f"CTFTRACE_{name.upper()}": value for name, value in (settings | {"output": output}).items()}
            return self.plain(program, *arguments, **env)

    def lttng(self, *arguments: object, condition: str | None = None, loss_free: bool = False) -> float:
        assert self.daemon
        with self.daemon.session("bench:*", condition=condition, blocking=loss_free):
            return self.plain("LTTng", *arguments, LTTNG_UST_ALLOW_BLOCKING=1, **self.daemon.env)

    def tracy(self) -> float:
        return float(run(*NO_NETWORK, self.programs["Tracy"], "scope", env={"TRACY_NO_SYS_TRACE": 1}).stdout)

    def best(self, contenders: Contenders, rounds: int = ROUNDS) -> dict[str, float]:
        return minima({name: measure for name, measure in contenders.items()
                       if name not in PEERS or name in self.programs}, rounds)


def in_clock_reads(title: str, best: dict[str, float], target: float | None) -> None:
    """Prints each time, and how ours stands to the clock and to the peers."""
    clock = best["rdtsc"]
    for name, value in best.items():
        figure(f"{title}: {name}", value, f"ns, {value / clock:.2f} clock reads")
    figure(f"{title}: in clock reads", best["ctftrace"] / clock, "x", at_most=target)
    for peer in PEERS:
        if peer in best and peer != "LTTng":  # The others write no file.
            figure(f"{title}: to memory, against {peer}", best[FLIGHT] / best[peer], "x", at_most=1)


def contenders_for(bench: Bench, workload: str) -> Contenders:
    """A lost event is cheap, so none may be lost. Waiting takes no CPU time."""
    return {"rdtsc": partial(bench.plain, "counter", "w"),
            "ctftrace": partial(bench.ours, workload, wait="forever"),
            FLIGHT: partial(bench.ours, workload, mode="flight", snapshot_on="none")}


def cost_of_an_event(bench: Bench, workload: str, target: float) -> None:
    title = workload.upper()
    best = bench.best(contenders_for(bench, workload) | {
        "ctftrace, type 2 header": partial(bench.ours, workload, header="large"),
        "ctftrace, two threads": partial(bench.ours, workload, "rival", mode="flight", snapshot_on="none"),
        "clock_gettime": partial(bench.plain, "monotonic", "w"),
        "ctftrace, monotonic clock": partial(bench.ours, workload, clock="monotonic"),
        "LTTng": partial(bench.lttng, workload),
        "DPDK": partial(bench.plain, "DPDK", workload),
        "barectf": partial(bench.plain, "barectf", workload),
    })
    in_clock_reads(title, best, target)
    figure(f"{title}: type 2 header, in clock reads", best["ctftrace, type 2 header"] / best["rdtsc"], "x", at_most=target)
    figure(f"{title}: monotonic clock, against clock_gettime", best["ctftrace, monotonic clock"] / best["clock_gettime"], "x",
           at_most=1.3 if workload == "w" else None)
    figure(f"{title}: two threads, against one", best["ctftrace, two threads"] / best[FLIGHT], "x", at_most=1.05)
    if "LTTng" in best:
        figure(f"{title}: LTTng takes this many times as long", best["LTTng"] / best["ctftrace"], "x", at_least=8)


def cost_of_scopes_and_log_lines(bench: Bench) -> None:
    in_clock_reads("a scope", bench.best(contenders_for(bench, "scope") | {"Tracy": bench.tracy}), 2.5)
    in_clock_reads("TRACE_BEGIN and TRACE_END", bench.best(contenders_for(bench, "begin_end")), None)
    in_clock_reads("a log line", bench.best(contenders_for(bench, "log") | {"Quill": partial(bench.plain, "Quill", "log")}), 1.5)


def size_of_an_event(bench: Bench) -> None:
    trace = bench.scratch / "sized"
    bench.plain("ours", "w", CTFTRACE_OUTPUT=trace)
    count = info(trace)["events"]
    size = sum(path.stat().st_size for path in trace.glob("*/stream_*"))
    figure("W: in the trace, packet headers included", round(size / count, 1), "bytes", at_most=16)


def cost_of_no_event(bench: Bench) -> None:
    off = bench.best({"ctftrace": partial(bench.ours, "w", events="-*"), "LTTng": partial(bench.plain, "LTTng", "w")})
    rejected = bench.best({"ctftrace": partial(bench.ours, "w", events="bench:w[b > 1000000000]"),
                           "LTTng": partial(bench.lttng, "w", condition="b > 1000000000")})
    by_text = bench.best({"ctftrace": partial(bench.ours, "w2", events='bench:w2[text ~ "/api/*"]'),
                          "LTTng": partial(bench.lttng, "w2", condition='text == "/api/*"')})
    for title, best in (("off", off), ("rejected by a number", rejected), ("rejected by a text", by_text)):
        for name, value in best.items():
            figure(f"{title}: {name}", value, "ns")
    if "LTTng" in off:
        figure("off: more than LTTng", off["ctftrace"] - off["LTTng"], "ns", at_most=0.3)
        for title, best in (("number", rejected), ("text", by_text)):
            figure(f"rejected by a {title}: LTTng takes this many times as long", best["LTTng"] / best["ctftrace"], "x", at_least=5)


def rate_to_disk(bench: Bench) -> None:
    best = bench.best({"ctftrace": partial(bench.ours, "rate", wait="forever"),
                       "LTTng": partial(bench.lttng, "rate", loss_free=True)}, 5)
    for name, value in best.items():
        figure(f"loss-free to a file: {name}", 1000 / value, "M/s")
    if "LTTng" in best:
        figure("loss-free to a file: against LTTng", best["LTTng"] / best["ctftrace"], "x", at_least=4)


def start_up(bench: Bench) -> None:
    def shortest(name: str, **env: object) -> float:
        return min(seconds(bench.programs[name], "once", env=env) for _ in range(STARTS)) * 1000

    def ours() -> float:
        with tempfile.TemporaryDirectory(dir=bench.scratch) as output:
            return shortest("ours", CTFTRACE_OUTPUT=output)

    def lttng() -> float:
        assert bench.daemon
        with bench.daemon.session("bench:*"):
            return shortest("LTTng", **bench.daemon.env)

    best = bench.best({"no tracer": partial(shortest, "counter"), "ctftrace": ours, "LTTng": lttng}, 3)
    for name, value in best.items():
        figure(f"a linked program that writes one event: {name}", value, "ms")
    if "LTTng" in best:
        figure("start-up: LTTng adds this many times what we add",
               (best["LTTng"] - best["no tracer"]) / (best["ctftrace"] - best["no tracer"]), "x", at_least=4)


def latency_during_snapshots(bench: Bench) -> None:
    flight = partial(bench.ours, program="latency", mode="flight", snapshot_on="none", max_size="64M")
    best = bench.best({"without": flight, "during": partial(flight, "snapshots")}, 5)
    for name, value in best.items():
        figure(f"p99.9 of one event, {name} snapshots", value, "ticks")
    figure("p99.9 during snapshots, against without", best["during"] / best["without"], "x", at_most=2)


def memory_of_a_thread(bench: Bench) -> None:
    program = compile_program(HERE / "resident.c", bench.scratch / "resident")
    traced = float(run(program, env={"CTFTRACE_OUTPUT": bench.scratch / "small"}).stdout)
    figure("resident for a thread that writes 100 events", traced - float(run(program).stdout), "KiB", at_most=256)


def main(scratch: Path) -> None:
    with ExitStack() as stack:
        bench = Bench(scratch, stack)
        cost_of_an_event(bench, "w", 1.2)
        cost_of_an_event(bench, "w2", 1.35)
        cost_of_scopes_and_log_lines(bench)
        size_of_an_event(bench)
        cost_of_no_event(bench)
        rate_to_disk(bench)
        start_up(bench)
        latency_during_snapshots(bench)
        memory_of_a_thread(bench)
