"""A tile campaign played on sites whose features and classes are all known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import TruthTrailError
from ..progress import Monitor
from ..sensing.metric import placed
from ..sensing.pool import Market, Pool, Terrain
from ..sensing.rounds import Eve, Method
from ..sensing.vocabulary import TEACHERS, Vocabulary
from . import scores


@dataclass(frozen=True)
class TileWorld:
    terrain: Terrain
    market: Market
    descriptions: np.ndarray | list[np.ndarray]  # (features, sites), or a bag for each site
    classes: np.ndarray

    def features(self, first: np.ndarray) -> np.ndarray:
        """Of all sites. Bags are counted in words that are learnt from the `first` sites."""
        bags = self.descriptions
        if isinstance(bags, np.ndarray):
            return bags
        vocabulary = Vocabulary.learn([bags[site] for site in first[:TEACHERS]])
        return np.column_stack([vocabulary(bag) for bag in bags])


class Player(NamedTuple):
    method: Method
    tiles: int  # acquired in a round
    labels_blindly: bool = False  # it labels each tile that it acquires, without a look at it


def play_trial(
    world: TileWorld,
    players: Sequence[Player],
    start: int,
    rounds: int,
    monitor: Monitor,
    seed: tuple[int, ...],
) -> np.ndarray:
    """(players, rounds + 1, 4): error, tiles, labels and spending; NaN once a player must stop.

    A third of the sites are the test set, which no player can acquire. All start from the same.
    """
    order = np.random.default_rng(seed).permutation(len(world.classes))
    test, sites = np.split(order, [len(order) // 3])
    features, truth = world.features(sites[:start]), world.classes
    exam = placed(features[:, test], world.terrain.positions[:, test])
    terrain = world.terrain.at(sites)
    market = world.market._replace(orders=world.market.orders[sites])
    if market.cost(np.arange(start)) > market.limit:
        raise TruthTrailError(
            "A starting pool costs more than SPENDING_LIMIT. Raise it, or lower START."
        )
    curves = np.full((len(players), rounds + 1, 4), np.nan)
    for player, curve in zip(players, curves):
        acquired, classes = np.arange(start), np.full(len(sites), -1)
        classes[acquired] = truth[sites[acquired]]
        for number in range(rounds + 1):
            monitor.advance(0)
            is_open = np.ones(len(sites), bool)
            is_open[acquired] = False
            own = features[:, sites[acquired]]
            pool = Pool(terrain, market, is_open, acquired, own, classes, int(truth.max()) + 1)
            eve = Eve(pool, player.method, seed, monitor)
            error = np.mean(eve.belief.probabilities(exam).argmax(axis=0) != truth[test])
            curve[number] = error, len(acquired), (classes >= 0).sum(), market.cost(acquired)
            if number == rounds or is_open.sum() < player.tiles:
                break
            to_label, to_acquire = eve.choose(1, player.tiles, start)
            if number and not len(to_acquire):  # the money has run out
                break
            to_label = to_acquire if player.labels_blindly else to_label
            classes[to_label] = truth[sites[to_label]]
            acquired = np.append(acquired, to_acquire)
    return curves


@dataclass(frozen=True)
class TileOutcome:
    """Arrays are (trials, rounds + 1), from round 0 until the pool is used up."""

    model: str
    strategy: str
    errors: np.ndarray
    tiles: np.ndarray
    labels: np.ndarray
    spent: np.ndarray

    @classmethod
    def of(cls, model: str, strategy: str, curves: np.ndarray) -> TileOutcome:
        played = curves[:, ~np.isnan(curves[..., 0]).any(axis=0)]
        return cls(model, strategy, *np.moveaxis(played, -1, 0))

    @property
    def name(self) -> str:
        return f"{self.model}, {self.strategy}"

    @property
    def rounds(self) -> int:
        return self.errors.shape[1] - 1

    def excess_over(self, other: TileOutcome) -> np.ndarray:
        """(trials, rounds): this error less the other's, from round 1 while both play."""
        shared = slice(1, min(self.rounds, other.rounds) + 1)
        return self.errors[:, shared] - other.errors[:, shared]

    def round_reached(self, error: float) -> float:
        """When the mean error first falls to `error`; infinite if it never does."""
        return scores.day_reached(self.errors.mean(axis=0), error)
