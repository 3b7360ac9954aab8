"""Compiling a file that declares and writes 100 events, beside the same file for LTTng-UST."""
import resource
from pathlib import Path

from harness import CC, CXX, SOURCE, run
from measure import figure, minima, skipped

EVENTS = 100
# Kind, C type, LTTng's field, and the value that is passed.
FIELDS = [("u32", "uint32_t", "integer(uint32_t, {0}, {0})", "n"),
          ("u64", "uint64_t", "integer(uint64_t, {0}, {0})", "n"),
          ("string", "const char *", "string({0}, {0})", "text"),
          ("f64", "double", "float(double, {0}, {0})", "n")]


def fields_of(event: int) -> list[tuple[str, tuple[str, str, str, str]]]:
    """Two to five fields, in a mix that keeps the compiler from merging many serializers."""
    return [(f"f{i}", FIELDS[(event + 1) * 2654435761 >> 2 * i + 8 & 3]) for i in range(2 + event % 4)]


def uses(macro: str) -> str:
    return "".join(f"void use{e}(unsigned n, const char *text) {{ {macro}(app, e{e}, "
                   f"{', '.join(field[3] for _, field in fields_of(e))}); }}\n" for e in range(EVENTS))


def write_ours(scratch: Path) -> Path:
    events = "".join(f"TRACE_EVENT(app, e{e}, "
                     f"{', '.join(f'({field[0]}, {name})' for name, field in fields_of(e))});\n"
                     for e in range(EVENTS))
    (scratch / "ours.c").write_text(f"#include <ctftrace.h>\n{events}{uses('TRACE')}")
    return scratch / "ours.c"


def write_lttng(scratch: Path) -> Path:
    events = ""
    for e in range(EVENTS):
        arguments = ", ".join(f"{field[1]}, {name}" for name, field in fields_of(e))
        fields = " ".join(f"lttng_ust_field_{field[2].format(name)}" for name, field in fields_of(e))
        events += (f"LTTNG_UST_TRACEPOINT_EVENT(app, e{e}, LTTNG_UST_TP_ARGS({arguments}), "
                   f"LTTNG_UST_TP_FIELDS({fields}))\n")
    (scratch / "provider.h").write_text(
        "#undef LTTNG_UST_TRACEPOINT_PROVIDER\n#define LTTNG_UST_TRACEPOINT_PROVIDER app\n"
        '#undef LTTNG_UST_TRACEPOINT_INCLUDE\n#define LTTNG_UST_TRACEPOINT_INCLUDE "provider.h"\n'
        "#if !defined(PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)\n"
        f"#define PROVIDER_H\n#include <lttng/tracepoint.h>\n{events}#endif\n"
        "#include <lttng/tracepoint-event.h>\n")
    (scratch / "lttng.c").write_text(
        "#define LTTNG_UST_TRACEPOINT_CREATE_PROBES\n#define LTTNG_UST_TRACEPOINT_DEFINE\n"
        f'#include "provider.h"\n{uses("lttng_ust_tracepoint")}')
    return scratch / "lttng.c"


def compile_seconds(compiler: list[str], source: Path) -> float:
    """CPU time of the compiler."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*compiler, f"-I{SOURCE}/include", f"-I{source.parent}", "-c", source, "-o", f"{source}.o")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(scratch: Path) -> None:
    sources = {"ctftrace": write_ours(scratch)}
    if run("pkg-config", "--exists", "lttng-ust", status=None).returncode:
        skipped("LTTng-UST", "liblttng-ust-dev")
    else:
        sources["LTTng-UST"] = write_lttng(scratch)
    for title, compiler in {"C, -O2": [*CC, "-O2"], "C, -O0 -g": [*CC, "-O0", "-g"],
                            "C++, -O2": [*CXX, "-xc++", "-std=gnu++17", "-O2"]}.items():
        best = minima({name: lambda s=source: compile_seconds(compiler, s)
                       for name, source in sources.items()}, rounds=4)
        for name, time in best.items():
            figure(f"{title}: {name}", time, "s")
        if "LTTng-UST" in best:
            figure(f"{title}: ours over LTTng-UST's", best["ctftrace"] / best["LTTng-UST"], "x", at_most=1)
