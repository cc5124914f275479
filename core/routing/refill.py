"""The move that fills ruined solutions again, greedily and with noise."""

from __future__ import annotations

import numpy as np

from .problem import Problem, picked
from .ruin import Ruins

CANDIDATES, LEGS, INSERTIONS = 20, 16, 10  # at most, for each solution
PROFIT_NOISE, PRICE_NOISE = 1.0, 0.4  # as logarithms


def refill(
    problem: Problem, ruins: Ruins, prices: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Insert the candidate with the most profit for its minutes, while any is worth them.

    `prices` are (solutions, 2): the worth of a minute within the budget, and of one beyond it.
    """
    count, candidates = len(prices), _candidates(problem, ruins)
    rows, legs = np.arange(count), _OpenLegs(problem, ruins, candidates)
    gains = problem.gains.take(candidates)
    appeal = gains * np.exp(_noise(PROFIT_NOISE, gains.shape, rng) * rng.random((count, 1), "f4"))
    within, beyond = (
        (prices * np.exp(_noise(PRICE_NOISE, (count, 1), rng))).T[..., None].astype("f4")
    )
    insists = ruins.insists & (candidates[:, 0] == ruins.centres[:, 0])
    least = np.float32(problem.budget * 1e-4)
    for _ in range(INSERTIONS):
        minutes = legs.cheapest()
        cost = within * minutes + (beyond - within) * np.maximum(minutes - legs.spare(), 0)
        ratios = appeal * (gains > cost) / np.maximum(minutes + least, least)
        ratios[insists, 0], insists = np.inf, rows < 0
        best = ratios.argmax(axis=1)
        goes_on = ratios[rows, best] > 0
        if not goes_on.any():
            break
        appeal[rows, best] = appeal[~goes_on] = 0
        legs.insert(best, goes_on)
    return legs.solutions()


def _noise(most: float, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return (2 * rng.random(shape, np.float32) - 1) * most


def _candidates(problem: Problem, ruins: Ruins) -> np.ndarray:
    """Different unvisited nodes, padded with 0: the centre, the removed, then the neighbours."""
    count = len(ruins.solutions)
    near = problem.neighbours[ruins.centres].swapaxes(1, 2).reshape(count, -1)
    nodes = np.hstack([ruins.centres[:, :1], ruins.removed, near])
    offsets, ranks = problem.size * np.arange(count)[:, None], np.arange(nodes.shape[1], dtype="i2")
    first_rank = np.empty(count * problem.size, np.int16)
    first_rank[(nodes + offsets).ravel()[::-1]] = np.tile(
        ranks[::-1], count
    )  # the last write stays
    first_rank[ruins.solutions + offsets] = -1
    is_new = first_rank.take(nodes + offsets) == ranks
    return picked(nodes * is_new, np.argsort(~is_new, axis=1, kind="stable")[:, :CANDIDATES])


class _OpenLegs:
    """The legs near the centres, and what each candidate would add to each.

    Arrays are (legs, solutions) or (legs, solutions, candidates). An insertion splits a leg in two.
    """

    def __init__(self, problem: Problem, ruins: Ruins, candidates: np.ndarray) -> None:
        self._problem, self._solutions, self._candidates = problem, ruins.solutions, candidates
        solutions, self._rows = ruins.solutions, np.arange(len(candidates))
        minutes, routes = problem.legs(solutions)
        self._spare = (problem.budget - problem.route_minutes(minutes, routes)).astype(np.float32)
        minutes = np.where(routes < problem.routes, minutes, -1e3 * problem.budget).astype("f4")
        to_centres = problem.leaving(ruins.centres.T, solutions)
        detours = (to_centres[..., 1:] + to_centres[..., :-1]).min(axis=0) - 0.9 * minutes
        self._count = self._first = min(LEGS, minutes.shape[1])
        near = np.argpartition(detours, self._count - 1, axis=1)[:, : self._count]

        shape = (self._count + INSERTIONS, *candidates.shape)
        self._out, self._back, self._added = np.empty((3, *shape), np.float32)
        self._routes, self._nodes = np.zeros((2, *shape[:2]), int)
        self._positions, self._spans = np.ones((2, *shape[:2]))  # in the order of the old solution
        old = slice(self._count)
        self._routes[old], self._positions[old] = picked(routes, near).T, near.T
        self._out[old] = problem.leaving(picked(solutions, near).T, candidates)
        self._back[old] = problem.arriving(picked(solutions, near + 1).T, candidates)
        self._added[old] = self._out[old] + self._back[old] - picked(minutes, near).T[..., None]

    def cheapest(self) -> np.ndarray:
        """The (solutions, candidates) minutes that each would add at the least."""
        return self._added[: self._count].min(axis=0)

    def spare(self) -> np.ndarray:
        """The (solutions, 1) minutes that the emptiest route has left."""
        return np.maximum(self._spare[:, :-1].max(axis=1, keepdims=True), 0)

    def insert(self, chosen: np.ndarray, is_real: np.ndarray) -> None:
        """Put one candidate into each solution. Where it is not real, nothing may follow."""
        rows, new = self._rows, self._count
        added, routes = self._added[:new, rows, chosen], self._routes[:new]
        overrun = added - self._spare[rows, routes]
        leg = (added + np.minimum(np.maximum(overrun, 0), np.abs(added))).argmin(axis=0)
        node = self._candidates[rows, chosen]
        self._routes[new], self._nodes[new] = routes[leg, rows], node * is_real
        self._spare[rows, self._routes[new]] -= added[leg, rows]
        self._spans[new] = self._spans[leg, rows] = self._spans[leg, rows] / 2
        self._positions[new] = self._positions[leg, rows] + self._spans[new]

        out, back = self._out[leg, rows], self._back[leg, rows]
        self._out[new] = self._problem.leaving(node, self._candidates)
        self._back[leg, rows] = to_node = self._problem.arriving(node, self._candidates)
        self._back[new] = back
        self._added[leg, rows] = out + to_node - out[rows, chosen, None]
        self._added[new] = self._out[new] + back - back[rows, chosen, None]
        self._count += 1

    def solutions(self) -> np.ndarray:
        old, new = self._solutions, slice(self._first, self._count)
        positions = np.where(self._nodes[new] > 0, self._positions[new], np.inf).T
        positions = np.hstack([np.broadcast_to(np.arange(old.shape[1]), old.shape), positions])
        order = np.argsort(positions, axis=1, kind="stable")
        return picked(np.hstack([old, self._nodes[new].T]), order)
