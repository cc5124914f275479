"""The default strategy: look between unlike neighbours, and label what teaches most."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..keys import drawn
from ..learning.classifier import entropy, margin
from ..planning.joint import CANDIDATES, TARGETS, VarianceReduction
from ..progress import Monitor
from .belief import NUGGET, Belief, ground_vectors
from .pool import Basket, Terrain

OFFERS = 4000  # drawn from the sites on offer
SHORTLIST = 200  # of those, the best and as many at random
MARGIN_SCALE = 0.3  # a lead of this much makes a tile e times less worth learning about
LABEL_NOISE = 0.3
VARIANCE_POWER = 0.7
ODDITY = 3.0
DOMINANCE = 0.75  # while one class has this share of the tiles, every tile looks for the others
HANDLING = 0.25  # what even a free tile costs, as a share of the mean price of an order


@dataclass
class Boundary:
    belief: Belief
    rng: np.random.Generator
    monitor: Monitor

    def label(self, count: int) -> np.ndarray:
        """The tiles whose labels would most lower the variance of the doubtful ones."""
        belief, rng = self.belief, self.rng
        unlabelled = np.flatnonzero(~belief.pool.is_labelled)
        if not (count and len(unlabelled)):
            return unlabelled[:0]
        doubt = np.exp(-margin(belief.of_acquired) / MARGIN_SCALE)
        targets = drawn(TARGETS, doubt, rng)
        candidates = unlabelled[drawn(CANDIDATES, np.sqrt(doubt[unlabelled]), rng)]
        covariances = belief.knowledge.process.covariances(
            belief.vectors[:, targets], belief.vectors[:, candidates]
        )
        gains = VarianceReduction(*covariances, doubt[targets], LABEL_NOISE)
        chosen: list[int] = []
        for _ in range(min(count, len(candidates))):
            values = gains.values
            values[chosen] = -1
            chosen.append(int(values.argmax()))
            gains.take(chosen[-1])
        return candidates[chosen]

    def acquire(self, basket: Basket, count: int) -> None:
        """In turn: a site where two classes may meet, and the one that tells most of the area.

        Either is weighed against its price. Sites that already have a label come first, as
        they teach at once.
        """
        belief, pool = self.belief, self.belief.pool
        if not (count and len(offers := self._offers(basket))):
            return
        offers, promise = self._shortlist(offers, basket.prices(offers), SHORTLIST + count)
        gains = self._coverage(offers)
        head_start = 1000 * (pool.classes[offers] >= 0)
        is_search = belief.testimony.sum(axis=1).max() > DOMINANCE * len(belief.witnesses)
        for turn in range(count):
            self.monitor.advance(turn / count)
            prices = basket.prices(offers)
            if not np.isfinite(prices).any():
                return
            worth = promise * gains.variances.clip(1e-9) ** VARIANCE_POWER
            if (turn % 2 and not is_search) or not pool.is_labelled.any():
                worth = gains.values + 1e-30
            best = int((np.log(worth) - np.log(prices + self._handling) + head_start).argmax())
            basket.add(offers[best])
            gains.take(best)

    def entropy(self, places: Terrain) -> np.ndarray:
        return entropy(self.belief.nearby(places))

    @cached_property
    def _handling(self) -> float:
        return HANDLING * float(self.belief.pool.market.prices.mean()) or 1

    def _offers(self, basket: Basket) -> np.ndarray:
        """A sample that favours the cheap, so that the rest of a paid order is not overlooked."""
        offers = basket.on_offer()
        weights = 1 / (basket.prices(offers) + self._handling / 100)
        weights[self.belief.pool.classes[offers] >= 0] *= 1e9
        return offers[drawn(OFFERS, weights, self.rng)]

    def _shortlist(
        self, offers: np.ndarray, prices: np.ndarray, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best offers for their price and the first that were drawn, with their promise."""
        places = self.belief.pool.terrain.at(offers)
        promise = self._promise(places)
        merit = promise * self.belief.ground.variances(ground_vectors(places)) ** VARIANCE_POWER
        merit /= prices + self._handling
        short = np.union1d(np.argsort(-merit)[:size], np.arange(min(size, len(offers))))
        return offers[short], promise[short]

    def _coverage(self, offers: np.ndarray) -> VarianceReduction:
        """What each offer would tell of the whole area, for which random sites stand."""
        pool = self.belief.pool
        targets = self.rng.integers(len(pool.classes), size=SHORTLIST)
        vectors = (ground_vectors(pool.terrain.at(sites)) for sites in (targets, offers))
        covariances = self.belief.ground.covariances(*vectors)
        return VarianceReduction(*covariances, np.ones(SHORTLIST), NUGGET)

    def _promise(self, places: Terrain) -> np.ndarray:
        """High where the classes of the tiles around are tied, or those tiles are unusual.

        Between two tiles that are sure but differ lies a boundary. Interpolating their
        entropies, which are both low, would hide it.
        """
        belief = self.belief
        if not len(belief.pool.acquired):
            return np.ones(places.positions.shape[1])
        oddity = np.linalg.norm(belief.knowledge.process.kernel.metric(belief.vectors), axis=0)
        oddity = np.append(oddity, [oddity.mean()] * (len(belief.witnesses) - len(oddity)))
        unusual = belief.kriged(oddity[None])(places)[0].astype(float).clip(-50, 50)  # for exp
        return np.exp(ODDITY * unusual - margin(belief.nearby(places)) / MARGIN_SCALE)
