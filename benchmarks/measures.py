"""Taking and printing figures."""

import time
from collections.abc import Callable, Iterable


def seconds(run: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    """A Markdown table, each row as soon as it is measured."""
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
