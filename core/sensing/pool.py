"""What is known on the eve of a round. It holds no features but those that were acquired."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Terrain(NamedTuple):
    """What is free to know of every site. Positions have a mean of 0 and a variance of 1."""

    positions: np.ndarray  # (2, sites)
    side: np.ndarray  # (values, sites), with a variance of 1 in all
    middle: np.ndarray | float = 0  # in metres
    radius: float = 1

    @classmethod
    def of(cls, metres: np.ndarray, side: np.ndarray) -> Terrain:
        """From (sites, 2) places, and (values, sites) with NaN where one is missing."""
        middle = metres.mean(axis=0)
        radius = float(np.sqrt(metres.var(axis=0).sum())) or 1
        side = without_gaps(side)
        side = side[np.ptp(side, axis=1) > 0]
        side = (side - side.mean(axis=1, keepdims=True)) / side.std(axis=1, keepdims=True)
        side = (side / np.sqrt(len(side) or 1)).astype(np.float32)
        return cls((metres - middle).T / radius, side, middle, radius)

    def locate(self, metres: np.ndarray) -> np.ndarray:
        """The (2, n) positions of any (n, 2) places."""
        return (metres - self.middle).T / self.radius

    def at(self, sites: np.ndarray | slice) -> Terrain:
        return self._replace(positions=self.positions[:, sites], side=self.side[:, sites])


class Market(NamedTuple):
    """Sites are sold in orders. Acquiring one site pays for its order, and so for all its sites."""

    orders: np.ndarray  # (sites,), from 0
    prices: np.ndarray  # (orders,)
    limit: float  # on all that is ever spent

    @classmethod
    def free(cls, site_count: int) -> Market:
        return cls(np.zeros(site_count, int), np.zeros(1), np.inf)

    def cost(self, sites: np.ndarray) -> float:
        return float(self.prices[np.unique(self.orders[sites])].sum())


class Pool(NamedTuple):
    terrain: Terrain
    market: Market
    is_open: np.ndarray  # (sites,): not acquired yet. An empty tile is closed, but not `acquired`
    acquired: np.ndarray  # (n,) sites
    features: np.ndarray  # (features, n)
    classes: np.ndarray  # (sites,), from 0; -1 without a label
    class_count: int

    @property
    def is_labelled(self) -> np.ndarray:
        """(n,), for the acquired sites."""
        return self.classes[self.acquired] >= 0


class Basket:
    """A round's purchases, which never take the spending past its limit."""

    def __init__(self, pool: Pool) -> None:
        self.sites: list[int] = []
        self._is_open, self._orders = pool.is_open.copy(), pool.market.orders
        closed = np.flatnonzero(~pool.is_open)
        self._left = pool.market.limit * (1 + 1e-12) - pool.market.cost(closed)
        self._prices = pool.market.prices.copy()
        self._prices[self._orders[closed]] = 0

    def prices(self, sites: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What each site would add to the bill; infinite if it is taken, or too dear."""
        prices = self._prices[self._orders[sites]]
        return np.where(self._is_open[sites] & (prices <= max(self._left, 0)), prices, np.inf)

    def on_offer(self) -> np.ndarray:
        return np.flatnonzero(np.isfinite(self.prices()))

    def add(self, site: int) -> None:
        self.sites.append(int(site))
        self._is_open[site] = False
        self._left -= self._prices[self._orders[site]]
        self._prices[self._orders[site]] = 0


def without_gaps(table: np.ndarray) -> np.ndarray:
    """(values, sites) with each row's mean in place of what it lacks."""
    is_known = np.isfinite(table)
    if is_known.all():
        return table
    means = np.where(is_known, table, 0).sum(axis=1) / np.maximum(is_known.sum(axis=1), 1)
    return np.where(is_known, table, means[:, None])
