"""How a running job reports, and how it is stopped."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from .errors import Cancelled

LOG = logging.getLogger("truthtrail")


def _nothing(*_: float) -> None:
    """A callback that, unlike a lambda, can travel to another process."""


@dataclass(frozen=True)
class Monitor:
    """A job's line to whoever started it. By default it writes to the `truthtrail` logger."""

    info: Callable[[str], object] = LOG.info
    warn: Callable[[str], object] = LOG.warning
    progress: Callable[[float], object] = _nothing
    cancelled: Callable[[], object] = _nothing

    def advance(self, fraction: float) -> None:
        """Report the share of the work that is done, and stop if the user has cancelled."""
        if self.cancelled():
            raise Cancelled
        self.progress(fraction)

    def part(self, start: float, end: float) -> Monitor:
        """A monitor for the step that takes this one from `start` to `end`."""
        return replace(self, progress=lambda done: self.progress(start + done * (end - start)))


LOGGING = Monitor()
