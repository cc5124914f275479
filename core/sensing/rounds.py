"""The one way in to every strategy for tiles."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import look_up
from ..learning.classifier import entropy
from ..learning.models import Estimator, Learner, learner_for
from ..progress import Monitor
from .belief import Belief
from .boundary import Boundary
from .paper import RandomPool, Sal
from .pool import Basket, Pool
from .strategy import Round, Strategy, in_pieces

STRATEGIES: dict[str, Strategy] = {"boundary": Boundary, "sal": Sal, "random": RandomPool}


class Method(NamedTuple):
    strategy: Strategy
    learner: Learner

    @classmethod
    def of(cls, strategy: str | Strategy, model: str | Estimator | None) -> Method:
        made = look_up("STRATEGY", strategy, STRATEGIES) if isinstance(strategy, str) else strategy
        return cls(made, learner_for(own_model(strategy) if model is None else model))


def own_model(strategy: str | Strategy) -> str:
    return "logistic" if strategy in ("sal", "random", "random-labels") else "gp"


class Choice(NamedTuple):
    label: np.ndarray  # sites, the best first
    acquire: np.ndarray


class Eve:
    """A pool, and what a method makes of it."""

    def __init__(self, pool: Pool, method: Method, seed: tuple[int, ...], monitor: Monitor) -> None:
        # A round with the same seed as the last must not draw the same numbers.
        rng = np.random.default_rng([*seed, len(pool.acquired), int(pool.is_labelled.sum())])
        self.pool, self._monitor = pool, monitor
        self.belief = Belief(pool, method.learner, int(rng.integers(2**31)))
        self.round: Round = method.strategy(self.belief, rng, monitor)

    def choose(self, labels: int, tiles: int, start: int) -> Choice:
        """Until some tile has a label, the round is a start: `start` tiles, all to be labelled."""
        pool, basket = self.pool, Basket(self.pool)
        if pool.is_labelled.any():
            to_label = self.to_label(labels)
            self.round.acquire(basket, tiles)
            return Choice(to_label, np.array(basket.sites, int))
        to_label = self.to_label(start)
        self.round.acquire(basket, start - len(to_label))
        new = np.array(basket.sites, int)
        return Choice(np.append(to_label, new[pool.classes[new] < 0]), new)

    def to_label(self, count: int) -> np.ndarray:
        return self.pool.acquired[self.round.label(count)]

    def predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each site's class and entropy: by its label, its features, or else its surroundings."""
        belief = self.belief

        def read(shares: np.ndarray) -> np.ndarray:
            return np.array([shares[: self.pool.class_count].argmax(axis=0), entropy(shares)])

        found = in_pieces(lambda p: read(belief.nearby(p)), self.pool.terrain, self._monitor)
        found[:, belief.witnesses] = read(belief.testimony)
        return found[0].astype(int), found[1]

    def shares(self, sites: np.ndarray) -> np.ndarray:
        """The (classes, sites) probabilities behind the predictions for a few sites."""
        shares = self.belief.nearby(self.pool.terrain.at(sites))
        _, asked, known = np.intersect1d(sites, self.belief.witnesses, return_indices=True)
        shares[:, asked] = self.belief.testimony[:, known]
        return shares[: self.pool.class_count]
