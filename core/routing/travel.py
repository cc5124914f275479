"""The travel seam: how long it takes to get about, and by which way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np


class Leg(NamedTuple):
    """A stretch that is travelled in one manner."""

    mode: str
    path: np.ndarray  # (vertices, 2), in metres
    minutes: float


class TravelModel(Protocol):
    """Times between places. They may be asymmetric, and break the triangle inequality."""

    def minutes(self, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        """The (m, n) times from (m, 2) origins to (n, 2) destinations."""
        ...

    def legs(self, origin: np.ndarray, destination: np.ndarray) -> list[Leg]:
        """The way from one place to another. Its legs add up to the time that `minutes` gives."""
        ...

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
    """The matrix of minutes between (n, 2) places. Rows and columns are computed on demand."""

    def __init__(self, model: TravelModel, places: np.ndarray) -> None:
        self._model, self._places = model, places
        self._rows: dict[int, np.ndarray] = {}
        self._columns: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._places)

    def leaving(self, place: int) -> np.ndarray:
        """The (n,) minutes from one place to all."""
        if place not in self._rows:
            self._rows[place] = self._model.minutes(self._places[[place]], self._places)[0]
        return self._rows[place]

    def arriving(self, place: int) -> np.ndarray:
        """The (n,) minutes from all places to one."""
        if place not in self._columns:
            self._columns[place] = self._model.minutes(self._places, self._places[[place]])[:, 0]
        return self._columns[place]

    def among(self, places: np.ndarray) -> TravelTimes:
        """The matrix of some of the places, renumbered in the order given."""
        return TravelTimes(self._model, self._places[places])
