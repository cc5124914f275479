"""The most profitable tours, for sites whose profits are fixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..keys import turns
from ..progress import Monitor
from .annealing import MOVES, anneal
from .problem import Problem, as_routes, as_solution
from .tour import Day, insertion_minutes

TOURS_AT_ONCE = 6
SHORTLIST, LONGEST_SHORTLIST = 500, 3000  # sites in a matrix
DISTRICTS = 24
STEPS, STEPS_PER_STOP, MOST_STEPS = 300, 6, 1500


def best_tours(
    days: Sequence[Day],
    profits: np.ndarray,
    rng: np.random.Generator,
    monitor: Monitor,
    effort: float = 1,
) -> list[np.ndarray]:
    """Each day's stops, with no site on two, for the most profit and then the fewest minutes.

    The days differ only in their required stops, which may change days. No other site without a
    profit is visited. Tours are found one by one, and then improved together.
    """
    day = replace(days[0], required=())
    is_open = (day.round_trips() <= day.budget) & (profits > 0)
    is_open[[site for other in days for site in other.required]] = False
    # As float32 multiples of a usual one, profits in any unit give one result.
    profits = profits / (np.median(profits[is_open]) if is_open.any() else 1)
    profits = profits.clip(1e-6, 1e6).astype(np.float32).astype(float)
    required = np.array([site for other in days for site in other.required], int)
    search = _Search(day, profits, required, rng, effort / min(len(days), 2))
    alone = monitor.part(0, 1 if len(days) == 1 else 0.5)
    tours = [np.array(other.required, int) for other in days]
    for number, stops in enumerate(tours):
        part = alone.part(number / len(days), (number + 1) / len(days))
        tours[number] = search.one_tour(np.flatnonzero(is_open), stops, part)
        is_open[tours[number]] = False
    for first in range(0, len(days) * (len(days) > 1), TOURS_AT_ONCE):
        some = slice(first, first + TOURS_AT_ONCE)
        part = monitor.part(0.5, 1).part(first / len(days), min(some.stop / len(days), 1))
        before, tours[some] = (
            tours[some],
            search.closely(np.flatnonzero(is_open), tours[some], 1, part),
        )
        is_open[np.concatenate(before)] = True
        is_open[np.concatenate([required, *tours[some]])] = False
    return sorted(tours, key=lambda stops: (-profits[stops].sum(), -len(stops)))


@dataclass(frozen=True)
class _Search:
    day: Day
    profits: np.ndarray
    required: np.ndarray
    rng: np.random.Generator
    effort: float

    def one_tour(self, sites: np.ndarray, stops: np.ndarray, monitor: Monitor) -> np.ndarray:
        """Among many sites, find the best country on a sample, and then look closely there."""
        if len(sites) <= (size := self._shortlist(1)):
            return self._improve(sites, [stops], 1, monitor)[0]
        tours = self._improve(self._survey(sites, size), [stops], 0.4, monitor.part(0, 0.4))
        return self.closely(sites, tours, 0.6, monitor.part(0.4, 1))[0]

    def closely(
        self, sites: np.ndarray, tours: list[np.ndarray], share: float, monitor: Monitor
    ) -> list[np.ndarray]:
        """Improve tours together, on the sites with the most profit for the minutes they add."""
        day, size = self.day, self._shortlist(len(tours))
        if len(sites) > size:
            detours = np.min([insertion_minutes(day, stops).min(axis=0) for stops in tours], axis=0)
            minutes = day.stop_minutes + np.maximum(detours, 0) / 2 + day.budget / 1000
            sites = sites[np.argsort(-(self.profits / minutes)[sites], kind="stable")[:size]]
        return self._improve(sites, tours, share, monitor)

    def _shortlist(self, tours: int) -> int:
        return min(max(SHORTLIST, 3 * self.day.most_stops * tours), LONGEST_SHORTLIST)

    def _survey(self, sites: np.ndarray, size: int) -> np.ndarray:
        """The best sites overall, and the best of each district."""
        day = self.day
        minutes = [day.times.leaving(day.home)[sites]]
        for _ in range(DISTRICTS - 1):
            minutes.append(day.times.leaving(sites[np.min(minutes, axis=0).argmax()])[sites])
        time_on_site = day.budget - day.round_trips()[sites] + day.stop_minutes[sites]
        merit = self.profits[sites] * time_on_site / (day.stop_minutes[sites] + day.budget / 100)
        order = np.argsort(-merit, kind="stable")
        in_district = turns(np.argmin(minutes, axis=0)[order])
        ranks = np.minimum(np.arange(len(order)), DISTRICTS * in_district)
        return sites[order[np.argsort(ranks, kind="stable")[:size]]]

    def _improve(
        self, sites: np.ndarray, tours: list[np.ndarray], share: float, monitor: Monitor
    ) -> list[np.ndarray]:
        sites = np.union1d(sites, np.concatenate(tours))
        if not len(sites):
            return tours
        problem = self._problem(sites, len(tours), monitor.part(0, 0.2))
        start = as_solution([1 + np.searchsorted(sites, stops) for stops in tours])
        steps = max(int(share * self.effort * _steps(problem)), 10)
        starts = _scattered(problem, start, self.rng)
        best = anneal(problem, starts, steps, self.rng, monitor.part(0.2, 1))
        return [sites[nodes - 1] for nodes in as_routes(best, len(tours))]

    def _problem(self, sites: np.ndarray, routes: int, monitor: Monitor) -> Problem:
        day = self.day.among(sites)
        is_required = np.isin(sites, self.required)
        usual = np.median(self.profits[sites][~is_required]) if not is_required.all() else 1
        return Problem(
            np.roll(day.times.matrix(monitor), 1, (0, 1)),
            np.append(0, day.stop_minutes),
            np.append(0, np.where(is_required, usual, self.profits[sites])),
            np.append(False, is_required),
            day.budget,
            routes,
        )


def _steps(problem: Problem) -> float:
    """More for more stops. Their number is guessed from how close the sites are."""
    nearest = problem.leaving(np.arange(problem.size), problem.neighbours[:, :2]).max(axis=1)
    stops = min(problem.routes * problem.budget / (np.median(nearest) + 1e-9), problem.size)
    return float(min(STEPS + STEPS_PER_STOP * stops, MOST_STEPS, 25 * problem.size))


def _scattered(problem: Problem, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Copies of a solution, in which each empty route has gained a random stop."""
    routes = as_routes(start, problem.routes)
    spare = np.setdiff1d(np.arange(1, problem.size), start)
    solutions = []
    for _ in range(MOVES):
        seeds = iter(rng.choice(spare, min(len(routes), len(spare)), replace=False)[:, None])
        solutions.append(as_solution([r if len(r) else next(seeds, r) for r in routes]))
    return np.array(solutions)
