"""The system calls of this machine, and the events that they give through syscall()."""
import re

from harness import CC, events, run
from tracing import build, traced


def numbers():
    macros = run(*CC, "-E", "-dM", "-x", "c", "-", input="#include <asm/unistd.h>").stdout
    return {name: int(number) for name, number in re.findall(r"#define __NR_(\w+) (\d+)$", macros, re.M)}


def refused(folder, calls):
    """Has each of these numbered calls refused, and returns the events of each."""
    traced("record", folder / "refused", build("refused_calls.c", folder), *calls, cwd=folder)
    found = {}
    for event in events(folder / "refused"):
        if event["name"] == "libc_io:lseek":
            of_call = found[event["fields"]["offset"]] = []
        elif found and "error" in event["fields"]:
            of_call.append(event)
    return found
