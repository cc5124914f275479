"""PyVRP, tuned for the orienteering problem. Its set-up is not counted as its time."""

import time
import warnings

import numpy as np
import pyvrp
from pyvrp.search import NeighbourhoodParams
from pyvrp.stop import MaxRuntime

from truthtrail.core.keys import turns
from truthtrail.core.progress import LOGGING
from truthtrail.core.routing.greedy import FixedProfits, greedy_tour

TICKS = 1000  # in a minute: PyVRP takes whole numbers


class Penalties(pyvrp.PenaltyParams):
    def midpoint_penalties(self, data):
        return [], 400, 400


def pyvrp_tours(day, profits, crews, seconds):
    """The better of two full runs: on up to 5,000 sites, and on up to 1,000.

    A matrix of 20,000 would not fit in memory, and fewer sites often serve PyVRP better.
    """
    reachable = day.reachable()
    runs = []
    for size in {min(len(reachable), most) for most in (1000, 5000)}:
        sites = reachable[_best(day.among(reachable), profits[reachable], size)]
        runs.append([sites[t] for t in _solve(day.among(sites), profits[sites], crews, seconds)])
    return max(runs, key=lambda tours: profits[np.concatenate(tours)].sum())


def pyvrp_cover(day, most_days, seconds):
    """The fewest days in which it visits every site. Each costs as much as a day's travel."""
    ticks, budget = _ticks(day), int(TICKS * day.budget)
    data = pyvrp.ProblemData(
        [pyvrp.Location(0, 0)] * len(ticks),
        [pyvrp.Client(index) for index in range(1, len(ticks))],
        [pyvrp.Depot(0)],
        [pyvrp.VehicleType(most_days, fixed_cost=budget, max_distance=budget + 1)],
        [ticks],
        [np.zeros_like(ticks)],
    )
    found = pyvrp.solve(data, MaxRuntime(seconds), 0, False).best
    return found.num_routes() if found.is_feasible() else None


def _ticks(day):
    minutes = np.roll(day.times.matrix(LOGGING), 1, (0, 1)) + np.append(0, day.stop_minutes)
    ticks = np.ceil(TICKS * minutes).astype(np.int64)
    np.fill_diagonal(ticks, 0)
    return ticks


def _best(day, profits, size):
    """The best sites overall, and the best of each cell of a 10 x 10 grid."""
    order = np.argsort(-profits)
    points = day.times.places[order, :2]
    cells = (9.99 * (points - points.min(axis=0)) // (np.ptp(points, axis=0) + 1)) @ [10, 1]
    return order[np.argsort(np.minimum(np.arange(len(order)), 100 * turns(cells)))[:size]]


def _solve(day, profits, crews, seconds):
    left, start = profits.copy(), []
    for _ in range(crews):
        stops = greedy_tour(day, FixedProfits(left), LOGGING).stops
        start.append([int(stop) for stop in stops if left[stop]])
        left[stops] = 0
    rate = (profits - left).sum() / (crews * TICKS * day.budget)

    ticks = _ticks(day)
    data = pyvrp.ProblemData(
        [pyvrp.Location(0, 0)] * len(ticks),
        [
            pyvrp.Client(index, prize=round(200 * profit / rate), required=False)
            for index, profit in enumerate(profits, 1)
        ],
        [pyvrp.Depot(0)],
        [pyvrp.VehicleType(crews, max_distance=int(TICKS * day.budget), unit_distance_cost=100)],
        [ticks],
        [np.zeros_like(ticks)],
    )
    params = pyvrp.SolveParams(
        pyvrp.IteratedLocalSearchParams(history_length=50),
        Penalties(solutions_between_updates=50, max_penalty=1e7),
        NeighbourhoodParams(num_neighbours=20),
    )
    clock = []

    def is_over(best_cost):
        clock.append(time.process_time())
        return clock[-1] - clock[0] > seconds

    greedy = pyvrp.Solution(data, [stops for stops in start if stops])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = pyvrp.solve(data, is_over, 0, False, params=params, initial_solution=greedy).best
    return [np.array([a.idx for a in route if a.is_client()]) for route in found.routes()]
