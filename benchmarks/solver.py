"""The route solver on OPLib, and beside PyVRP on field days. It needs `pip install pyvrp`.

scripts/with-qgis python -m benchmarks.solver
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; the instances fill the cores

import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

from truthtrail.core.progress import LOGGING
from truthtrail.core.routing.solver import best_tours

from . import oplib
from .matrices import day_of, field_day
from .measures import print_table
from .vrp import pyvrp_tours

SIZES, INSTANCES, HANDICAP = (200, 1000, 5000, 20_000), 12, 5


def solved(days, profits, **settings):
    """Our profit, having checked the tours, and the CPU seconds."""
    start = time.process_time()
    tours = best_tours(days, profits, np.random.default_rng(0), LOGGING, **settings)
    seconds = time.process_time() - start
    return checked(days[0], tours, profits), seconds


def checked(day, tours, profits):
    stops = np.concatenate(tours).astype(int)
    assert len(set(stops)) == len(stops)
    assert all(day.minutes(list(tour)) <= day.budget + 1e-6 for tour in tours)
    return profits[stops].sum()


def duel(case):
    size, crews, number = case
    day, profits = field_day(size, number)
    ours, seconds = solved([day] * crews, profits)
    theirs = checked(day, pyvrp_tours(day, profits, crews, HANDICAP * seconds), profits)
    return ours, theirs, seconds


def gap(instance):
    day = day_of(instance.distances, instance.budget)
    profit, seconds = solved([day], instance.scores[1:])
    return 100 * (1 - (profit + instance.scores[0]) / instance.best), seconds


def duels(pool):
    for size, crews in (*product(SIZES, [1]), (1000, 4)):
        cases = product([size], [crews], range(INSTANCES))
        ours, theirs, seconds = np.transpose(list(pool.map(duel, cases)))
        leads = 100 * (ours / theirs - 1)
        yield [
            f"{size:,}",
            str(crews),
            f"{seconds.mean():.1f}",
            f"{ours.mean():.2f}",
            f"{theirs.mean():.2f}",
            f"{leads.mean():+.2f}",
            f"{np.median(leads):+.2f} ({leads.min():+.2f} to {leads.max():+.2f})",
        ]


def main():
    with ProcessPoolExecutor() as pool:
        headings = ["Sites", "Crews", "Seconds", "Our profit", "PyVRP's", "Lead, %", "Median"]
        print_table(headings, duels(pool))
        instances = oplib.proven()
        gaps, seconds = np.transpose(list(pool.map(gap, instances)))
    print(
        f"\nOPLib, {len(instances)} instances: mean gap {gaps.mean():.2f} %, worst "
        f"{gaps.max():.2f} %, {(gaps < 1e-9).sum()} optimal. "
        f"Mean {seconds.mean():.1f} s, longest {seconds.max():.1f} s."
    )


if __name__ == "__main__":
    main()
