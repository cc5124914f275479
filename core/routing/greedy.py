"""A tour built greedily, for profits that change with each stop that is taken."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..progress import Monitor
from .tour import Day, Tour


class Itinerary(NamedTuple):
    """Sites in the order of their visit, and what each was worth when it was chosen."""

    stops: np.ndarray
    values: np.ndarray


class Profits(Protocol):
    """What each site is worth, given the sites that are already taken."""

    @property
    def values(self) -> np.ndarray: ...

    def take(self, site: int) -> None: ...


@dataclass(frozen=True)
class FixedProfits:
    values: np.ndarray

    def take(self, site: int) -> None:
        """Taking a site changes no other's profit."""


def greedy_tour(
    day: Day, profits: Profits, monitor: Monitor, detour_weight: float = 1
) -> Itinerary:
    """Add the site with the most profit for its minutes, until no more fit.

    `profits` must already allow for the required stops. A `detour_weight` below 1 allows for
    later stops sharing the cost of a detour.
    """
    tour = Tour(day)
    worth = np.array(profits.values, float)
    while np.isfinite(detours := tour.detours()).any():
        monitor.advance(day.minutes(tour.stops) / day.budget)
        values = profits.values
        minutes = day.stop_minutes + detour_weight * np.maximum(detours, 1e-6)
        site = int(np.where(np.isfinite(detours), values / minutes, -np.inf).argmax())
        worth[site] = values[site]
        tour.add(site)
        profits.take(site)
    stops = np.array(tour.stops, int)
    return Itinerary(stops, worth[stops])
