"""What users can reach, as the product itself tells it: commands, flags, functions and macros."""
import functools
import re

from harness import SOURCE, ctftrace


@functools.cache
def commands():
    return re.findall(r"^  ([a-z]+) ", ctftrace("--help").stdout.split("\nExample")[0], re.M)


@functools.cache
def flags(command):
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", ctftrace(command, "--help").stdout, re.M)


def code_of(header):
    return re.sub(r"/\*.*?\*/", "", (SOURCE / "include" / header).read_text(), flags=re.S)


def tracer_symbols(header):
    """The functions and variables that a header expects from libctftrace."""
    return set(re.findall(r"^CTFTRACE_(?:HOT_)?API[^(;]*?(\w+)\s*(?:\((?!\()|__attribute__)",
                          code_of(header), re.M))


def reader_functions():
    return set(re.findall(r"^(?!static|typedef)\w[^(;{]*\b(ctfread_\w+)\(", code_of("ctfread.h"),
                          re.M))


def macros():
    return set(re.findall(r"^#define (TRACE\w*)", code_of("ctftrace/detail/short_names.h"), re.M))
