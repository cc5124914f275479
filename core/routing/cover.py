"""Days that visit every site, and are few."""

from __future__ import annotations

import numpy as np

from ..progress import Monitor
from .solver import best_tours
from .tour import Day

EFFORT = 0.25


def covering_tours(day: Day, rng: np.random.Generator, monitor: Monitor) -> list[np.ndarray]:
    """Tours through all the sites that a day can reach.

    Each takes the most that it can. A site is worth its round trip, so that far ones go first,
    and near ones fill the days that pass them.
    """
    left, tours = day.reachable(), []
    count, worth = len(left), day.round_trips() + 1e-6
    while len(left):
        part = monitor.part(1 - len(left) / count, 1 - len(left) / count)
        (stops,) = best_tours([day.among(left)], worth[left], rng, part, EFFORT)
        stops = stops if len(stops) else np.zeros(1, int)  # a site that fits only to rounding
        tours.append(left[stops])
        left = np.delete(left, stops)
    return tours
