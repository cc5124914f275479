"""The travel seam: how long it takes to get about, and by which way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..progress import Monitor

NEVER = 1e6  # the minutes to a place that cannot be reached. Finite, so that sums can be compared
ROWS_AT_ONCE = 32


class Leg(NamedTuple):
    """A stretch that is travelled in one manner."""

    mode: str
    path: np.ndarray  # (vertices, 2), in metres
    minutes: float


class Journeys(Protocol):
    """Times between places. They may be asymmetric, and break the triangle inequality."""

    def minutes(self, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        """The (m, n) times from m origins to n destinations."""
        ...

    def legs(self, origin: np.ndarray, destination: np.ndarray) -> list[Leg]:
        """The way from one place to another, in no more than the time that `minutes` gives."""
        ...


class TravelModel(Journeys, Protocol):
    """Journeys between any places, each given as metres east and north of home."""

    def reach(self, minutes: float) -> float:
        """A distance in metres, as the crow flies, that nobody can exceed in this time."""
        ...


@dataclass(frozen=True)
class StraightLines:
    """Travel as the crow flies, at one speed."""

    km_per_hour: float

    def minutes(self, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        east = origins[:, None, 0] - destinations[:, 0]
        north = origins[:, None, 1] - destinations[:, 1]
        return np.sqrt(east * east + north * north) / self.reach(1)

    def legs(self, origin: np.ndarray, destination: np.ndarray) -> list[Leg]:
        minutes = self.minutes(origin[None], destination[None]).item()
        return [Leg("direct", np.array([origin, destination]), minutes)]

    def reach(self, minutes: float) -> float:
        return self.km_per_hour * 1000 * minutes / 60


class TravelTimes:
    """The matrix of minutes between sites and home. Rows and columns are computed on demand.

    `places` are the sites, then home, then the end. Those two share the last row and column:
    a day leaves home and arrives at the end.
    """

    def __init__(self, journeys: Journeys, places: np.ndarray) -> None:
        self._journeys, self.places = journeys, places
        self._origins, self._destinations = places[:-1], np.delete(places, -2, axis=0)
        self._rows: dict[int, np.ndarray] = {}
        self._columns: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._origins)

    def leaving(self, place: int) -> np.ndarray:
        """The (n,) minutes from one place to all."""
        if place not in self._rows:
            self._rows[place] = self._minutes([place], slice(None))[0]
        return self._rows[place]

    def arriving(self, place: int) -> np.ndarray:
        """The (n,) minutes from all places to one."""
        if place not in self._columns:
            self._columns[place] = self._minutes(slice(None), [place])[:, 0]
        return self._columns[place]

    def matrix(self, monitor: Monitor) -> np.ndarray:
        """All of it. scipy holds Python's lock while it searches, so few rows go at a time."""
        rows = []
        for first in range(0, len(self), ROWS_AT_ONCE):
            monitor.advance(first / len(self))
            rows.append(self._minutes(slice(first, first + ROWS_AT_ONCE), slice(None)))
        return np.vstack(rows)

    def legs(self, origin: int, destination: int) -> list[Leg]:
        return self._journeys.legs(self._origins[origin], self._destinations[destination])

    def among(self, sites: np.ndarray) -> TravelTimes:
        """The matrix of some of the sites, renumbered in the order given."""
        return TravelTimes(self._journeys, self.places[np.append(sites, [-2, -1]).astype(int)])

    def _minutes(self, rows: slice | list[int], columns: slice | list[int]) -> np.ndarray:
        return self._journeys.minutes(self._origins[rows], self._destinations[columns])
