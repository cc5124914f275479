"""One day's round trip, built stop by stop."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import TruthTrailError
from ..travel.times import NEVER, TravelTimes

ALL_SITES = slice(-1)


@dataclass(frozen=True)
class Day:
    """The limits on a tour. Sites count from 0, and home is the last place of `times`."""

    times: TravelTimes
    budget: float  # minutes
    stop_minutes: np.ndarray  # (sites,)
    required: tuple[int, ...] = ()  # sites that the day must visit, in an order that fits

    @property
    def home(self) -> int:
        return len(self.times) - 1

    @property
    def most_stops(self) -> int:
        return int((np.cumsum(np.sort(self.stop_minutes)) <= self.budget).sum())

    def round_trips(self) -> np.ndarray:
        """For each site, the minutes of a day that visits it alone."""
        there_and_back = self.times.leaving(self.home) + self.times.arriving(self.home)
        return there_and_back[:-1] + self.stop_minutes

    def reachable(self) -> np.ndarray:
        """The sites that a day can visit."""
        return self.with_required(np.flatnonzero(self.round_trips() < self.budget - 1e-9))

    def minutes(self, stops: Sequence[int]) -> float:
        """The length of a day: t = d / s + c n, in the notation of Liu, Jun and Ghosh."""
        path = [self.home, *stops, self.home]
        travel = sum(self.times.leaving(a)[b] for a, b in zip(path, path[1:]))
        return float(travel + self.stop_minutes[path[1:-1]].sum())

    def with_required(self, sites: np.ndarray) -> np.ndarray:
        """The required sites, then those others."""
        return np.append(self.required, sites[~np.isin(sites, self.required)]).astype(int)

    def among(self, sites: np.ndarray) -> Day:
        """The same day with some of the sites, the required among them, renumbered in order."""
        required = tuple(int(np.flatnonzero(sites == site)[0]) for site in self.required)
        return Day(self.times.among(sites), self.budget, self.stop_minutes[sites], required)


def require_reachable(day: Day) -> np.ndarray:
    """The sites that the day can visit, or an error that says what would help."""
    reachable, shortest = day.reachable(), day.round_trips().min()
    if shortest >= NEVER:
        raise TruthTrailError(
            "No site can be reached, however long the day. Each is behind or inside BARRIERS, "
            "beyond slopes steeper than MAX_SLOPE, further from a road than MAX_WALK, or on a "
            "motorway. Loosen those limits, or check HOME."
        )
    if not len(reachable):
        raise TruthTrailError(
            f"A BUDGET of {day.budget / 60:g} hours is too small for any stop. Going to the "
            "nearest, labelling it and coming back needs a BUDGET of "
            f"{np.floor(shortest / 6 + 1.001) / 10:g} hours. "
            "If that seems long, check HOME and SPEED."
        )
    return reachable


def insertion_minutes(
    day: Day, stops: Iterable[int], sites: slice | list[int] = ALL_SITES
) -> np.ndarray:
    """The (legs, sites) extra travel of visiting each site on each leg of a tour."""
    times, path = day.times, [day.home, *stops, day.home]
    return np.array(
        [
            times.leaving(a)[sites] + times.arriving(b)[sites] - times.leaving(a)[b]
            for a, b in zip(path, path[1:])
        ]
    )


class Tour:
    """Stops in the order of their visit, always within the day's budget."""

    def __init__(self, day: Day) -> None:
        self._day = day
        self.stops = list(day.required)

    def detours(self) -> np.ndarray:
        """For each site, the travel that it would add; infinite if it is taken or does not fit."""
        detours = insertion_minutes(self._day, self.stops).min(axis=0)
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
        self.stops.insert(int(insertion_minutes(self._day, self.stops, [site]).argmin()), site)
        while self._reverse_best_stretch():
            pass

    def _reverse_best_stretch(self) -> bool:
        """One 2-opt move, if any saves time. It counts the cost of driving a stretch backwards."""
        path = np.array([self._day.home, *self.stops, self._day.home])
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
