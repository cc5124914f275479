"""Spatial Active Learning, by Berger, Magee, Seversky and Heim, and its baselines.

Equation 1 is the model, and equation 2 is `entropy`. Both stages of a round use the model as it
was before the round.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..learning.classifier import entropy
from ..progress import Monitor
from .belief import Belief
from .pool import Basket, Terrain
from .spline import thin_plate
from .strategy import in_pieces


@dataclass
class RandomPool:
    """The baseline: uncertainty sampling, in a pool that grows at random."""

    belief: Belief
    rng: np.random.Generator
    monitor: Monitor

    def label(self, count: int) -> np.ndarray:
        """Equation 3, over the acquired sites that have no label."""
        unlabelled = self.rng.permutation(np.flatnonzero(~self.belief.pool.is_labelled))
        return unlabelled[np.argsort(-self._entropies[unlabelled], kind="stable")[:count]]

    def acquire(self, basket: Basket, count: int) -> None:
        for _ in range(count):
            if len(offers := basket.on_offer()):
                basket.add(self.rng.choice(offers))

    def entropy(self, places: Terrain) -> np.ndarray:
        return self._spline(places.positions)

    @cached_property
    def _entropies(self) -> np.ndarray:
        return entropy(self.belief.of_acquired).astype(float)

    @cached_property
    def _spline(self) -> Callable[[np.ndarray], np.ndarray]:
        pool = self.belief.pool
        if not len(pool.acquired):
            return lambda positions: np.zeros(positions.shape[1])
        return thin_plate(pool.terrain.positions[:, pool.acquired], self._entropies)


class Sal(RandomPool):
    def acquire(self, basket: Basket, count: int) -> None:
        """Equation 4, over the sites not acquired: the field's maximum, and one at random.

        A batch takes them in turn. With fewer than two classes the field is flat, and all are
        random.
        """
        sites = self.rng.permutation(basket.on_offer())
        field = in_pieces(self.entropy, self.belief.pool.terrain.at(sites), self.monitor)
        ranked = sites[np.argsort(-field, kind="stable")]
        for turn in range(count):
            if turn % 2:
                super().acquire(basket, 1)
            elif len(ranked := ranked[np.isfinite(basket.prices(ranked))]):
                basket.add(ranked[0])
