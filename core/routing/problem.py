"""The orienteering problem as the annealing sees it.

Node 0 is home. A solution is a row of nodes that starts at 0, comes back to 0 after each route,
and is padded with 0. Many solutions, as (solutions, width), are worked on in each operation.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

NEIGHBOURS = 16


class Measures(NamedTuple):
    profit: np.ndarray  # (solutions,); minus infinity if a required node is missing
    minutes: np.ndarray  # (solutions, routes)


class Problem:
    def __init__(
        self,
        travel: np.ndarray,
        stop_minutes: np.ndarray,
        profits: np.ndarray,
        is_required: np.ndarray,
        budget: float,
        routes: int,
    ) -> None:
        """From the (n, n) minutes of travel between the nodes, and (n,) facts about them."""
        self.size, self.budget, self.routes = len(travel), budget, routes
        self.stop_minutes, self.profits, self.is_required = stop_minutes, profits, is_required
        # Half of a stop goes into the arc that arrives, and half into the one that leaves.
        self._times = travel + (stop_minutes[:, None] + stop_minutes) / 2
        self._times[0, 0] = 0  # a crew with no stops stays at home
        self._forward = self._times.astype(np.float32)
        self._backward = np.ascontiguousarray(self._forward.T)
        self.gains = (profits * np.where(is_required, 1e9, 1)).astype(np.float32)

        minutes_per_profit = (self._times + self._times.T)[:, 1:] / profits[1:]
        np.fill_diagonal(minutes_per_profit[1:], -1)
        self.neighbours = 1 + np.argsort(minutes_per_profit, axis=1, kind="stable")[:, :NEIGHBOURS]

    def leaving(self, nodes: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The minutes from each node to its row of others, as float32."""
        return self._forward.take(nodes[..., None] * self.size + others)

    def arriving(self, nodes: np.ndarray, others: np.ndarray) -> np.ndarray:
        return self._backward.take(nodes[..., None] * self.size + others)

    def legs(self, solutions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each leg's minutes and route. Those in the padding have the route after the last."""
        minutes = self._times.take(solutions[:, :-1] * self.size + solutions[:, 1:])
        routes = np.cumsum(solutions[:, :-1] == 0, axis=1, dtype=np.int16) - 1
        return minutes, np.minimum(routes, self.routes)

    def route_minutes(self, minutes: np.ndarray, routes: np.ndarray) -> np.ndarray:
        """The legs' (solutions, routes + 1) sums."""
        count, bins = len(minutes), self.routes + 1
        cells = routes + bins * np.arange(count)[:, None]
        return np.bincount(cells.ravel(), minutes.ravel(), count * bins).reshape(count, bins)

    def measure(self, solutions: np.ndarray) -> Measures:
        minutes = self.route_minutes(*self.legs(solutions))
        is_whole = self.is_required.take(solutions).sum(axis=1) == self.is_required.sum()
        profit = self.profits.take(solutions).sum(axis=1)
        return Measures(
            np.where(is_whole & (minutes[:, -1] == 0), profit, -np.inf), minutes[:, :-1]
        )

    def lengths(self, solutions: np.ndarray) -> np.ndarray:
        """The number of legs in each solution."""
        return (np.cumsum(solutions == 0, axis=1, dtype=np.int16) <= self.routes).sum(axis=1)

    def trimmed(self, solutions: np.ndarray) -> np.ndarray:
        """The solutions with just enough padding."""
        last = np.flatnonzero(solutions.any(axis=0)).max(initial=0)
        return widened(solutions[:, : last + 1], last + self.routes + 1)


def as_solution(routes: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([0, *(node for route in routes for node in (*route, 0))])


def as_routes(solution: np.ndarray, count: int) -> list[np.ndarray]:
    return [route[1:] for route in np.split(solution, np.flatnonzero(solution == 0))[1 : count + 1]]


def widened(solutions: np.ndarray, width: int) -> np.ndarray:
    wide = np.zeros((len(solutions), width), int)
    wide[:, : solutions.shape[1]] = solutions
    return wide


def packed(nodes: np.ndarray, is_kept: np.ndarray, width: int) -> np.ndarray:
    """The kept nodes of each row, moved to its front."""
    solutions = np.zeros((len(nodes), width), int)
    solutions[np.arange(width) < is_kept.sum(axis=1)[:, None]] = nodes[is_kept]
    return solutions


def picked(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`np.take_along_axis` on the second axis, at twice its speed."""
    return table.take(columns + table.shape[1] * np.arange(len(table))[:, None])
