"""Route instances: from a table of distances, or made up like a field day."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from truthtrail.core.routing.tour import Day
from truthtrail.core.travel.times import StraightLines, TravelTimes


@dataclass
class Matrix:
    table: np.ndarray

    def minutes(self, origins, destinations):
        return self.table[np.ix_(origins, destinations)]


class Hillside(StraightLines):
    """Going up takes longer than coming down. Places have a third column, their height."""

    def minutes(self, origins, destinations):
        rise = (destinations[:, 2] - origins[:, None, 2]).clip(0)
        return super().minutes(origins, destinations) + 8 * rise / self.reach(1)


def day_of(distances, budget):
    """A day on a matrix whose node 0 is home."""
    places = np.array([*range(1, len(distances)), 0, 0])
    return Day(TravelTimes(Matrix(distances), places), budget, np.zeros(len(distances) - 1))


def field_day(size, number):
    """Clustered sites on 10 to 40 km, with smooth but noisy profits. Every other one is hilly."""
    rng = np.random.default_rng([size, number])
    side, speed = rng.uniform(10e3, 40e3), (4, 15, 30, 80)[number // 2 % 4]
    clusters = rng.uniform(0, side, (12, 2))
    points = clusters[rng.integers(12, size=size)] + rng.normal(0, side / 16, (size, 2))
    points = np.vstack([points, [[side / 2] * 2] * 2])

    def hills():
        bumps = np.exp(
            -cdist(points, rng.uniform(0, side, (20, 2)), "sqeuclidean") / (side / 8) ** 2
        )
        heights = bumps @ rng.random(20)
        return heights / heights.max()

    profits = (0.2 + hills()[:size]) * rng.lognormal(0, 0.3, size)
    places = np.column_stack([points, hills() * side / 30 * (number % 2)])
    return Day(TravelTimes(Hillside(speed), places), 480, np.full(size, 10.0)), profits
