"""How every benchmark measures and reports: minima of interleaved rounds, and ratios."""
import subprocess
import time
from typing import Callable

from harness import run


def minima(contenders: dict[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    """Calls each contender once a round, and keeps the smallest value that each gave."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, measure in contenders.items():
            best[name] = min(best[name], measure())
    return best


def seconds(*command: object, **options: object) -> float:
    """Wall time of a command whose output is thrown away."""
    began = time.perf_counter()
    run(*command, stdout=subprocess.DEVNULL, timeout=1800, **options)
    return time.perf_counter() - began


def figure(name: str, value: float, unit: str = "", *, at_most: float | None = None,
           at_least: float | None = None) -> None:
    """Prints one figure, and how it stands to its target."""
    note = ""
    if at_most is not None:
        note = f"target <= {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        note = f"target >= {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"  {name:<58} {value:10.2f} {unit:<6} {note}".rstrip(), flush=True)


def skipped(peer: str, package: str) -> None:
    print(f"  {peer}: skipped, as it is not installed ({package})", flush=True)
