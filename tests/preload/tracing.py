"""What the preload tests share: the two ways to trace a command."""
from harness import CTFTRACE, PRELOAD, SOURCE, compile_program, info, run

HERE = SOURCE / "tests/preload"


def traced(mode, trace, *command, env=None, **options):
    """Runs a command under "record", or under "preload" alone."""
    if mode == "record":
        return run(CTFTRACE, "record", "-o", trace, "--", *command, env=env, **options)
    return run(*command, env={"LD_PRELOAD": PRELOAD, "CTFTRACE_OUTPUT": trace} | (env or {}),
               **options)


def build(name, folder, *flags):
    """Builds one of programs/, which know of no tracer."""
    source = HERE / "programs" / name
    return compile_program(source, folder / source.stem, f"-I{SOURCE}", *flags, link=[])


def losses(trace):
    summary = info(trace)
    return summary["discarded"] + summary["lost_packets"]


def fields_of(events, name):
    return [event["fields"] for event in events if event["name"] == name]
