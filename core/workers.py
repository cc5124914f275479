"""Work that splits, run on threads or on the caller's own executor."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

from .errors import require_integer
from .progress import Monitor

Item = TypeVar("Item")
Result = TypeVar("Result")

DEFAULT_THREADS = min(os.cpu_count() or 1, 8)


class Workers(ExitStack):
    """A number of threads that end with the `with` block, or an executor that outlives it."""

    def __init__(self, workers: int | Executor | None = None) -> None:
        super().__init__()
        self._are_ours = not isinstance(workers, Executor)
        if isinstance(workers, Executor):
            self._executor, self._count = workers, DEFAULT_THREADS
        else:
            require_integer("WORKERS", workers or 0, 0, 64)
            self._count = workers or DEFAULT_THREADS
            self._executor = self.enter_context(ThreadPoolExecutor(self._count))

    def watching(self, monitor: Monitor) -> Monitor:
        """A monitor for long tasks. On our own threads it hears Cancel; it reports no progress."""
        return Monitor(cancelled=monitor.cancelled) if self._are_ours else Monitor()

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], monitor: Monitor
    ) -> Iterator[Result]:
        """Each item's result, in order. Only a few are ever held ahead of the caller."""
        running: deque[Future[Result]] = deque()
        try:
            for done in range(len(items)):
                monitor.advance(done / len(items))
                for item in items[done + len(running) : done + self._count + 1]:
                    running.append(self._executor.submit(task, item))
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()
