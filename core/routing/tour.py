"""One day's round trip, built stop by stop."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .travel import TravelTimes


@dataclass(frozen=True)
class Day:
    """The limits on a tour. Sites count from 0, and home is the last place of `times`."""

    times: TravelTimes
    budget: float  # minutes
    stop_minutes: float

    @property
    def home(self) -> int:
        return len(self.times) - 1

    @property
    def most_stops(self) -> int:
        return min(self.home, int(self.budget / max(self.stop_minutes, 1e-6)))

    def round_trips(self) -> np.ndarray:
        """For each site, the minutes of a day that visits it alone."""
        there_and_back = self.times.leaving(self.home) + self.times.arriving(self.home)
        return there_and_back[:-1] + self.stop_minutes

    def reachable(self) -> np.ndarray:
        """The sites that a day can visit."""
        return np.flatnonzero(self.round_trips() < self.budget - 1e-9)

    def minutes(self, stops: Sequence[int]) -> float:
        """The length of a day: t = d / s + c n, in the notation of Liu, Jun and Ghosh."""
        path = [self.home, *stops, self.home]
        travel = sum(self.times.leaving(a)[b] for a, b in zip(path, path[1:]))
        return float(travel + self.stop_minutes * len(stops))

    def among(self, sites: np.ndarray) -> Day:
        """The same day with only some of the sites, renumbered in the order given."""
        return replace(self, times=self.times.among(np.append(sites, self.home)))


class Tour:
    """Stops in the order of their visit, always within the day's budget."""

    def __init__(self, day: Day) -> None:
        self._day = day
        self.stops: list[int] = []

    def detours(self) -> np.ndarray:
        """For each site, the travel that it would add; infinite if it is taken or does not fit."""
        detours = self._insertion_minutes(slice(-1)).min(axis=0)
        spare = self._day.budget - self._day.minutes(self.stops) - self._day.stop_minutes
        detours[detours > spare - 1e-9] = np.inf
        detours[self.stops] = np.inf
        return detours

    def try_adding(self, site: int) -> bool:
        """Add a site if the shortened tour still fits, and say whether it did."""
        before = self.stops.copy()
        self.add(site)
        if self._day.minutes(self.stops) > self._day.budget - 1e-9:
            self.stops = before
        return len(self.stops) > len(before)

    def add(self, site: int) -> None:
        """Insert a site where it costs least, then shorten the tour."""
        self.stops.insert(int(self._insertion_minutes([site]).argmin()), site)
        while self._reverse_best_stretch():
            pass

    def _path(self) -> list[int]:
        return [self._day.home, *self.stops, self._day.home]

    def _insertion_minutes(self, sites: slice | list[int]) -> np.ndarray:
        """The (legs, sites) extra travel of visiting each site on each leg."""
        times, path = self._day.times, self._path()
        return np.array(
            [
                times.leaving(a)[sites] + times.arriving(b)[sites] - times.leaving(a)[b]
                for a, b in zip(path, path[1:])
            ]
        )

    def _reverse_best_stretch(self) -> bool:
        """One 2-opt move, if any saves time. It counts the cost of driving a stretch backwards."""
        path = np.array(self._path())
        times = np.array([self._day.times.leaving(place)[path] for place in path])
        forward, backward = np.diag(times, 1), np.diag(times, -1)
        turning = np.append(0, np.cumsum(backward - forward))
        # Entry (i, j) drops legs i and j, and reverses the stops between them.
        change = times[:-1, :-1] + times[1:, 1:] - forward[:, None] - forward
        change = np.triu(change + turning[:-1] - turning[1:, None], 2)
        first, last = np.unravel_index(change.argmin(), change.shape)
        if change[first, last] > -1e-9:
            return False
        self.stops[first:last] = self.stops[first:last][::-1]
        return True
