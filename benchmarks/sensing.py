"""How many tiles and labels the default needs for the error of Spatial Active Learning.

scripts/with-qgis python -m benchmarks.sensing
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; the trials fill the cores

from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from truthtrail.core.simulation.scores import day_reached, mean_and_interval
from truthtrail.geodata.charts import HEIGHT, WIDTH, Curve, line_chart, svg
from truthtrail.geodata.markup import tag
from truthtrail.jobs import Monitor, simulate_sensing

from .measures import print_table, spread
from .tile_sets import TUNED, UNTUNED, tile_set

SETS = (*TUNED, *UNTUNED)
DEFAULT, OURS, SAL = "gp, boundary", "logistic, boundary", "logistic, sal"
BLIND, RANDOM_2, RANDOM_8 = "logistic, random-labels", "logistic, random 2", "logistic, random 8"
OWN_RANDOM = "gp, random 2"


@cache
def played(name):
    """The outcomes by name, and the median ratio of smoothness."""
    given = {**tile_set(name), "monitor": Monitor(warn=str)}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        same = simulate_sensing(**given, models="logistic", random_tiles="2,8", workers=workers)
        own = simulate_sensing(
            **given,
            models="gp",
            strategies=["boundary", "random"],
            random_tiles="2",
            workers=workers,
        )
    return {o.name: o for o in (*same.outcomes, *own.outcomes)}, np.median(same.smoothness)


def outcome(name, contender):
    return played(name)[0][contender]


def difference(name, contender, rival):
    """In points of mean error, paired by trial; bold where the interval leaves out 0."""
    trials = 100 * outcome(name, contender).excess_over(outcome(name, rival)).mean(axis=1)
    mean, interval = mean_and_interval(trials)
    return f"**{spread(trials, '+')}**" if abs(mean) > interval else spread(trials, "+")


def rounds_needed(name, rival, trials=slice(None)):
    """Until the default's mean curve first reaches the rival's mean final error."""
    errors, goal = (outcome(name, contender).errors[trials] for contender in (DEFAULT, rival))
    return day_reached(errors.mean(axis=0), goal[:, -1].mean())


def speed_up(names, rival):
    """The geometric mean, with a bootstrap interval. A goal that is missed counts as 1x."""

    def ratio(trials):
        needed = [min(rounds_needed(name, rival, trials), 100) for name in names]
        return 100 / np.exp(np.log(needed).mean())

    count = len(outcome(names[0], rival).errors)
    draws = np.random.default_rng(0).integers(count, size=(1000, count))
    low, high = np.percentile([ratio(draw) for draw in draws], (2.5, 97.5))
    return f"{ratio(slice(None)):.1f}x ({low:.1f} to {high:.1f})"


def plot(path):
    """For each set: the errors, and each less that of SAL, with paired intervals."""
    panels = []
    for row, name in enumerate(TUNED):
        errors, excesses = [], []
        for contender in (DEFAULT, OURS, RANDOM_2, RANDOM_8, BLIND, SAL):
            own = outcome(name, contender)
            rounds = np.arange(own.rounds + 1)
            errors.append(Curve(contender, rounds, 100 * own.errors.mean(axis=0), 0 * rounds))
            excess = 100 * own.excess_over(outcome(name, SAL))
            ends = np.arange(5, excess.shape[1] + 1, 5)
            blocks = excess[:, : ends[-1]].reshape(len(excess), -1, 5).mean(axis=2)
            excesses.append(Curve(contender, ends - 2, *mean_and_interval(blocks)))
        charts = (
            line_chart(f"{name}: error, %", "Round", errors),
            line_chart(f"{name}: error less SAL's, in points", "Round", excesses),
        )
        for column, chart in enumerate(charts):
            panels.append(
                tag("g", chart, transform=f"translate({column * WIDTH} {row * (HEIGHT + 70)})")
            )
    path.write_text(svg(2 * WIDTH, len(TUNED) * (HEIGHT + 70), *panels) + "\n")


def main():
    print_table(
        ["Set", "SAL's final error", "The default's", "Rounds", "Over SAL", "Over gp, random 2"],
        (
            [
                f"`{name}`",
                *(spread(100 * outcome(name, who).errors[:, -1]) for who in (SAL, DEFAULT)),
                f"{rounds_needed(name, SAL):.0f}",
                *(speed_up([name], rival) for rival in (SAL, OWN_RANDOM)),
            ]
            for name in SETS
        ),
    )
    print("The five:", *(speed_up(list(TUNED), rival) for rival in (SAL, OWN_RANDOM)))
    pairs = [(OURS, BLIND), (OURS, SAL), (OURS, RANDOM_8)]
    pairs += [(SAL, BLIND), (SAL, RANDOM_2), (SAL, RANDOM_8)]
    print_table(
        ["Set", "Smoothness", "Mean error of SAL", *(f"{a} - {b}" for a, b in pairs)],
        (
            [
                f"`{name}`",
                f"{played(name)[1]:.2f}",
                f"{100 * outcome(name, SAL).errors[:, 1:].mean():.1f}",
                *(difference(name, *pair) for pair in pairs),
            ]
            for name in SETS
        ),
    )
    plot(Path(__file__).parents[1] / "docs/sensing.svg")


if __name__ == "__main__":
    main()
