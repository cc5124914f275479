"""Taking and printing figures."""

import time
from collections.abc import Callable, Iterable

from truthtrail.core.simulation.scores import mean_and_interval


def seconds(run: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def spread(trials, sign: str = "") -> str:
    """The mean and half its 95 % interval."""
    mean, interval = mean_and_interval(trials)
    return f"{mean:{sign}.1f} ± {interval:.1f}"


def print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    """A Markdown table, each row as soon as it is measured."""
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
