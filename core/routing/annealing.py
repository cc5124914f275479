"""Simulated annealing of many solutions at once.

A chain may run over the budget. Its price of a minute rises while it does and falls while it
does not, so that it keeps crossing the limit, where the best solutions are. As the search cools,
the worse half of the chains is dropped again and again, and the rest try more moves at each step.
"""

from __future__ import annotations

import numpy as np

from ..progress import Monitor
from .problem import Measures, Problem, widened
from .refill import refill
from .ruin import cross, ruin

MOVES = 128  # tried in each step, over all chains
HALVINGS, LAST_HALVING = 4, 0.65  # the latter as a share of the steps
HOTTEST, COLDEST = 1.0, 0.06  # as multiples of the worth of a mean leg's travel
CROSSING_EVERY = 3  # steps
SPARE_SHARE = 0.5  # what a spare minute is worth, beside one over the budget
PRICE_STEP = 0.02
POLISHING_STEPS = 8
ROUNDING = 1e-9


def anneal(
    problem: Problem,
    starts: np.ndarray,
    steps: int,
    rng: np.random.Generator,
    monitor: Monitor,
) -> np.ndarray:
    """The best solution found from MOVES that fit: the most profit, and then the fewest minutes."""
    chains = _Chains(problem, starts)
    growing = min(30, steps // 5)
    for step in range(steps):
        done = step / steps
        monitor.advance(done)
        chains.keep_best(MOVES >> min(int(done / LAST_HALVING * HALVINGS), HALVINGS))
        if step <= growing:
            chains.guess_prices()
        else:
            chains.adjust_prices(max(PRICE_STEP, 6 / steps))
        solutions = problem.trimmed(chains.solutions)
        parents = chains.for_each_move(solutions)
        if step > growing and step % CROSSING_EVERY == 0:
            others = solutions[rng.integers(len(solutions), size=MOVES)]
            proposals = cross(problem, parents, others, rng)
        else:
            prices = chains.for_each_move(chains.prices.mean(axis=1)[:, None] * (SPARE_SHARE, 1))
            proposals = refill(problem, ruin(problem, parents, rng), prices, rng)
        chains.consider(proposals, HOTTEST * (COLDEST / HOTTEST) ** done, rng)
    for _ in range(POLISHING_STEPS):
        chains.top_up(rng)
    return chains.best


class _Chains:
    def __init__(self, problem: Problem, starts: np.ndarray) -> None:
        self._problem, self.solutions = problem, starts
        self._measures = problem.measure(starts)
        self.prices = np.ones((len(starts), problem.routes))  # of a minute beyond the budget
        self._records = np.full(len(starts), -np.inf)
        self.best, self.best_profit, self._best_minutes = starts[0], -np.inf, np.inf
        self._note(starts, self._measures)

    def for_each_move(self, values: np.ndarray) -> np.ndarray:
        return values.repeat(MOVES // len(values), axis=0)

    def keep_best(self, count: int) -> None:
        if count < len(self.solutions):
            kept = np.argsort(-self._records, kind="stable")[:count]
            self.solutions, self.prices = self.solutions[kept], self.prices[kept]
            self._records = self._records[kept]
            self._measures = Measures(*(values[kept] for values in self._measures))

    def guess_prices(self) -> None:
        """The chains' profit for a minute; less while they have time left, so that they grow."""
        problem, minutes = self._problem, self._measures.minutes
        profits = problem.profits[self.solutions[self.solutions > 0]]
        usual = np.minimum(profits, 3 * np.median(profits)) if len(profits) else np.ones(1)
        self.prices[:] = usual.sum() / max(minutes.sum(), minutes.size * problem.budget * 0.9)

    def adjust_prices(self, step: float) -> None:
        """With several routes prices fall slowly, so that all often fit at once."""
        problem = self._problem
        can_fall = self.prices * problem.budget > 1e-2 * problem.profits[1:].min()
        is_over = self._measures.minutes > problem.budget
        self.prices *= np.exp(step * np.where(is_over, 1, can_fall / -problem.routes))

    def consider(self, proposals: np.ndarray, heat: float, rng: np.random.Generator) -> None:
        """Let each chain take the best of its proposals, if that passes Metropolis's test."""
        count, measures = len(self.solutions), self._problem.measure(proposals)
        self._note(proposals, measures)
        gains = self._worth(measures, self.for_each_move(self.prices)).reshape(count, -1)
        gains -= self._worth(self._measures, self.prices)[:, None]
        gains[np.abs(gains) < ROUNDING] = -np.inf  # no move at all
        temperatures = heat * self._mean_leg() * self.prices.mean(axis=1, keepdims=True)
        gains += temperatures * rng.exponential(size=gains.shape)
        moving = np.flatnonzero(gains.max(axis=1) > 0)
        taken = moving * gains.shape[1] + gains[moving].argmax(axis=1)
        width = max(proposals.shape[1], self.solutions.shape[1])
        self.solutions = self._problem.trimmed(self._with(moving, proposals[taken], width))
        for ours, theirs in zip(self._measures, measures):
            ours[moving] = theirs[taken]

    def top_up(self, rng: np.random.Generator) -> None:
        """Try to improve the best solution with anything that fits, however little it is worth."""
        problem, prices = self._problem, np.tile([0, 1e25], (MOVES, 1))
        copies = self.for_each_move(problem.trimmed(self.best[None]))
        proposals = refill(problem, ruin(problem, copies, rng), prices, rng)
        self._note(proposals, problem.measure(proposals))

    def _with(self, chains: np.ndarray, solutions: np.ndarray, width: int) -> np.ndarray:
        every = widened(self.solutions, width)
        every[chains] = widened(solutions, width)
        return every

    def _worth(self, measures: Measures, prices: np.ndarray) -> np.ndarray:
        excess = measures.minutes - self._problem.budget
        rates = prices * np.where(excess > 0, 1, SPARE_SHARE)
        return measures.profit - (rates * excess).sum(axis=1)

    def _mean_leg(self) -> float:
        on_site = self._problem.stop_minutes.take(self.solutions).sum()
        legs = np.count_nonzero(self.solutions) + len(self.solutions)
        return float(self._measures.minutes.sum() - on_site) / legs

    def _note(self, solutions: np.ndarray, measures: Measures) -> None:
        """Keep the best that fit. A chain's record counts spare time a little, to break ties."""
        spare = self._problem.budget - measures.minutes
        profit = np.where((spare >= 0).all(axis=1), measures.profit, -np.inf)
        promise = profit + 0.2 * self.prices.mean() * spare.sum(axis=1)
        by_chain = promise.reshape(len(self._records), -1).max(axis=1)
        np.maximum(self._records, by_chain, out=self._records)
        most = max(profit.max(), self.best_profit)
        minutes = np.where(profit >= most - ROUNDING, measures.minutes.sum(axis=1), np.inf)
        best = minutes.argmin()
        if most > self.best_profit + ROUNDING or minutes[best] < self._best_minutes:
            self.best, self.best_profit = solutions[best].copy(), profit[best]
            self._best_minutes = minutes[best]
