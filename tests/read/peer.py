"""Reads babeltrace2's text output back, and holds ours against it."""
import re
from collections import Counter
from datetime import datetime

from harness import events, run

TOKEN = re.compile(r'\s*("(?:[^"\\]|\\.)*"|\[\d+\] =|[^\s,{}\[\]()]+|.)')
ESCAPES = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v"))
LINE = re.compile(r"(?:\[(?P<time>[-\d.]+)\] )?(?P<name>.*?):(?: (?P<rest>\{.*\}))? ?$")


def number(text):
    if re.fullmatch(r"0[0-7]+", text):
        return int(text, 8)
    try:
        return int(text, 0)
    except ValueError:
        return float(text)


def parse(tokens):
    """One value off the end of a reversed list of tokens. A variant becomes {None: value}."""
    token = tokens.pop()
    if token == "(":  # ( "label" : container = 1 )
        while tokens.pop() != "container":
            pass
        tokens.pop()
        value = parse(tokens)
        tokens.pop()
        return value
    if token not in "{[":
        is_text = token.startswith('"')
        return re.sub(r"\\(.)", lambda m: ESCAPES.get(m[1], m[1]), token[1:-1]) if is_text \
            else number(token)
    parts = {}
    while tokens[-1] not in "}]":
        key = None
        if token == "[":
            key = tokens.pop()
        elif tokens[-2] == "=":
            key, _ = tokens.pop(), tokens.pop()
        parts[key] = parse(tokens)
        if tokens[-1] == ",":
            tokens.pop()
    tokens.pop()
    return list(parts.values()) if token == "[" else parts


def same(ours, theirs):
    if isinstance(theirs, dict):
        if None in theirs:
            return len(ours) == 1 and same(*ours.values(), theirs[None])
        return list(ours) == list(theirs) and all(same(ours[key], theirs[key]) for key in theirs)
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    if ours == "":  # For an empty string, babeltrace2 2.0 may print the one before.
        return isinstance(theirs, str)
    if isinstance(ours, float):  # It prints six digits.
        return float(f"{ours:g}") == theirs
    if isinstance(ours, int) and ours < 0 <= theirs:  # In hexadecimal it prints the bits.
        return any(theirs == ours + (1 << bits) for bits in range(4, 65, 4))
    return ours == theirs


def matches(ours, line):
    tokens = TOKEN.findall(f"{line['rest'] or ''},")[::-1]
    scopes = []
    while len(tokens) > 1:
        scopes.append(parse(tokens))
        tokens.pop()
    payload = scopes.pop() if ours["fields"] else {}
    context = {"vpid": ours["pid"], "vtid": ours["tid"], **ours.get("context", {})}
    return (f" {line['name']}".endswith(f" {ours['name']}") and same(ours["fields"], payload) and
            all(same(context[key], value) for scope in scopes for key, value in scope.items()))


def assert_same_values(ours, text):
    """Events of equal time may come in any order."""
    lines = [LINE.match(line) for line in text.split("\n") if line]
    assert len(ours) == len(lines), f"{len(ours)} events, not {len(lines)}"
    for at, each in enumerate(ours):
        other = at
        while not matches(each, lines[other]):
            other += 1
            assert other < len(ours) and ours[other]["time"] == each["time"], \
                f"event {at}: {each}\nis not {lines[at][0]}"
        lines[at], lines[other] = lines[other], lines[at]


def nanoseconds(time):
    return int(datetime.fromisoformat(f"{time[:19]}+00:00").timestamp()) * 10**9 + int(time[20:29])


def assert_reads_as_babeltrace2(trace):
    """Values and times. Returns how many events there are of each name."""
    ours = events(trace)
    text = run("babeltrace2", "--clock-seconds", "--no-delta", trace).stdout
    assert_same_values(ours, text)
    theirs = [int(time.replace(".", "")) for time in re.findall(r"^\[([\d.]+)\]", text, re.M)]
    times = [nanoseconds(each["time"]) for each in ours if each["time"]]
    assert len(times) == len(theirs) and all(abs(a - b) <= 1 for a, b in zip(times, theirs))
    return Counter(each["name"] for each in ours)
