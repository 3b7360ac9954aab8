"""Records a program, and reads the fields back from the text that the stock readers print."""
import re

from harness import run

READERS = ("babeltrace2", "babeltrace")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[][{}(),=:]|[^][{}(),=:\s]+')


def record(*command, trace, **settings):
    """Runs a linked program to its end. `events="a:*"` sets CTFTRACE_EVENTS, and so on."""
    env = {f"CTFTRACE_{name.upper()}": value for name, value in settings.items()}
    return run(*command, env=env | {"CTFTRACE_OUTPUT": trace})


def parse_number(word):
    """An integer in any base that the readers use; a float stays the text that they print."""
    if re.fullmatch(r"0[0-7]+", word):
        return int(word, 8)
    return int(word, 0) if re.fullmatch(r"0x[0-9A-Fa-f]+|0b[01]+|0|-?[1-9]\d*", word) else word


def parse_value(tokens):
    """A structure becomes a dictionary, an array a list, and an enumeration (labels, number)."""
    token = tokens.pop()
    if token == "(":
        inside = list(iter(tokens.pop, ")"))
        labels = [word[1:-1] for word in inside if word.startswith('"')]
        return labels, parse_number(inside[-1])
    if token not in "{[":
        return token[1:-1] if token.startswith('"') else parse_number(token)
    members = {}
    while tokens[-1] not in "}]":
        name = "".join(iter(tokens.pop, "="))
        members[name] = parse_value(tokens)
        if tokens[-1] == ",":
            tokens.pop()
    return members if tokens.pop() == "}" else list(members.values())


def read(reader, trace):
    """(name, payload, contexts) for each event. A word on standard error is a failure."""
    done = run(reader, trace)
    # babeltrace 1.5 remarks on each value that has no label, which CTF allows.
    complaints = re.sub(r"\[warning\] Unknown value \S+ in enum.\n", "", done.stderr)
    assert not complaints, f"{reader}: {complaints[:2000]}"
    events = []
    for line in done.stdout.split("\n")[:-1]:
        name, rest = re.search(r"(\S+): (\{.*)", line).groups()
        # These are not the program's; and babeltrace 1.5 leaves the quotes in the first bare.
        if name in ("ctftrace:rules", "ctftrace:usage", "ctftrace:thread_usage"):
            continue
        tokens = TOKEN.findall(rest + ",")[::-1]
        scopes = []
        while tokens:
            scopes.append(parse_value(tokens))
            tokens.pop()
        events.append((name, scopes.pop(), {k: v for scope in scopes for k, v in scope.items()}))
    return events


def payloads(trace, reader="babeltrace2"):
    return [(name, payload) for name, payload, _ in read(reader, trace)]
