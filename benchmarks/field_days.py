"""How many field days the default needs for the map that its rivals make in a season.

scripts/with-qgis python -m benchmarks.field_days
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; the trials fill the cores

import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier

from truthtrail.core.learning.classifier import entropy, margin
from truthtrail.core.learning.features import FeatureSpace, Group
from truthtrail.core.learning.models import learner_for
from truthtrail.core.planning import paper
from truthtrail.core.planning.planner import STRATEGIES
from truthtrail.core.progress import LOGGING
from truthtrail.core.routing.greedy import FixedProfits, greedy_tour
from truthtrail.core.simulation import scores
from truthtrail.core.simulation.season import Contender, play, score
from truthtrail.core.simulation.trials import Conditions, held_out_trial
from truthtrail.geodata.charts import HEIGHT, WIDTH, Curve, line_chart, svg
from truthtrail.geodata.markup import tag
from truthtrail.geodata.outputs import Outputs
from truthtrail.jobs.study import Inputs, open_study
from truthtrail.jobs.travel import Travel
from truthtrail.jobs.world import survey_truth

from .measures import print_table, spread
from .rivals import rival_features
from .scenes import DATA, Scene

TRIALS, SEED = 10, 0
SPEEDS = {"nc_landsat": 15, "zion_north": 30, "dubai_rgb": 4, "indian_pines": 4}
SPARSE = ("ksc_176band", "ksc_16band", "botswana_embed10")
WALL_TO_WALL, SCENES = tuple(SPEEDS)[:3], (*SPEEDS, *SPARSE)
CLEAN, FROM_NOTHING = Conditions(2), Conditions(0)
NOISES = {
    "one label in ten wrong": Conditions(2, wrong_labels=0.1),
    "labels up to a pixel off": Conditions(2, gps_error=True),
}
RIVAL_CHECKPOINTS = (1, 2, 5, 10, 20, 30)


def greedy(profit, shortlist, situation):
    """The rivals' tours are greedy insertion with 2-opt, among the most profitable sites."""
    profits = profit(situation.knowledge.classifier.probabilities(situation.sites))
    best = np.argsort(-profits, kind="stable")[:shortlist]
    stops, values = greedy_tour(situation.day.among(best), FixedProfits(profits[best]), LOGGING)
    return best[stops], values


LDA = learner_for(LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"))
FOREST = learner_for(RandomForestClassifier(100, random_state=SEED))
PAPER = {
    "closest-next": Contender(LDA, paper.closest_next),
    "random-tsp": Contender(LDA, paper.random_tsp),
    "us-tsp": Contender(LDA, paper.us_tsp),
    "us-tspp": Contender(LDA, partial(greedy, entropy, 3000)),
    "filtered": Contender(LDA, partial(greedy, entropy, 100)),
}
FORESTS = {
    "forest, random": Contender(FOREST, paper.random_tsp),
    "forest, filtered": Contender(FOREST, partial(greedy, lambda shares: 1 - margin(shares), 100)),
}
OURS = {
    "default": Contender(learner_for("gp"), STRATEGIES["joint"]),
    "own, random": Contender(learner_for("gp"), paper.random_tsp),
}


def season_days(name):
    return 10 if name in SPARSE else 30


@cache
def worlds(name):
    """The scene as the product sees it, and the same pixels with the rivals' features."""
    scene, is_sparse = Scene(DATA / name), name in SPARSE
    inputs = Inputs(
        scene.image, None, None, None, "none" if is_sparse else "multiscale", "pca", SEED
    )
    travel = Travel(speed=SPEEDS.get(name, 80))
    with Outputs() as outputs, open_study(inputs, outputs, 1, LOGGING) as study:
        known = survey_truth(study, scene.folder / "reference.tif", travel, None, outputs, LOGGING)
    features = np.ascontiguousarray(rival_features(scene.image, not is_sparse)[known.pixels].T)
    space = FeatureSpace((Group(len(features)),), False, features[:, :8000])
    return known, replace(known.world, space=space, features=features)


def one_trial(name, contender, conditions, days, number):
    """(days, 3): error and macro F1 in per cent, and calibration error."""
    known, theirs = worlds(name)
    world = known.world if contender in OURS else theirs
    trial = held_out_trial(known.around, conditions, SEED, number)
    player = {**PAPER, **FORESTS, **OURS}[contender]
    evenings = islice(play(world, player, trial, LOGGING), max(days) + 1)
    found = [score(world, trial, evening) for evening in evenings if evening.day in days]
    return [
        (100 * scores.error(s.confusion), 100 * scores.macro_f1(s.confusion), s.calibration)
        for s in found
    ]


@cache
def played(name, contender, conditions=CLEAN):
    """(trials, days, 3). Ours are scored on every day from 0, and rivals at checkpoints."""
    days = [day for day in RIVAL_CHECKPOINTS if day <= season_days(name)]
    if contender in OURS:
        days = range((15 if name == "indian_pines" else 10) + 1)
    worlds(name)  # before the fork, so that the workers share it
    with ProcessPoolExecutor() as pool:
        task = partial(one_trial, name, contender, conditions, days)
        return np.array(list(pool.map(task, range(TRIALS))))


def rival_errors(name, family, conditions=CLEAN):
    """Each trial's error at the end, for the family's best strategy on this scene."""
    if family is OURS:
        return played(name, "own, random")[:, 10, 0]
    return min((played(name, rival, conditions)[:, -1, 0] for rival in family), key=np.mean)


def speed_up(names, family, conditions=CLEAN):
    """The geometric mean over scenes, with a 95 % interval from resampling the paired trials."""
    picks = np.random.default_rng(SEED).integers(TRIALS, size=(2000, len(names), TRIALS))
    picks[0] = np.arange(TRIALS)
    ratios = np.ones(len(picks))
    for index, name in enumerate(names):
        ours = played(name, "default", conditions)[:, :, 0]
        theirs = rival_errors(name, family, conditions)
        days = [scores.day_reached(ours[p].mean(axis=0), theirs[p].mean()) for p in picks[:, index]]
        ratios *= (10 if family is OURS else season_days(name)) / np.array(days)
    ratios **= 1 / len(names)
    return "{:.1f}x ({:.1f} to {:.1f})".format(ratios[0], *np.percentile(ratios, (2.5, 97.5)))


def plot(path):
    def curve(name, title, contender):
        errors = played(name, contender)[:, :, 0]
        days, errors = (
            (range(1, 11), errors[:, 1:]) if contender in OURS else (RIVAL_CHECKPOINTS, errors)
        )
        return Curve(title, np.array(days), *scores.mean_and_interval(errors))

    panels = []
    for index, name in enumerate(WALL_TO_WALL):
        best = [min(f, key=lambda r: played(name, r)[:, -1, 0].mean()) for f in (PAPER, FORESTS)]
        titles = (
            "TruthTrail",
            f"The paper: {best[0]}",
            best[1].capitalize(),
            "Our model, random stops",
        )
        curves = [curve(name, *pair) for pair in zip(titles, ("default", *best, "own, random"))]
        chart = line_chart(f"{name}: error, %", "Field days", curves)
        panels.append(tag("g", chart, transform=f"translate({index * WIDTH})"))
    path.write_text(svg(len(panels) * WIDTH, HEIGHT + 44, *panels) + "\n")


def main():
    warnings.filterwarnings("ignore", module="sklearn")  # of classes with one label
    print_table(
        ["Scene", "Day 1", "Day 3", "Day 10", "Macro F1, day 10", "Calibration error, day 5"],
        (
            [
                f"`{name}`",
                *(spread(ours[:, day, 0]) for day in (1, 3, 10)),
                spread(ours[:, 10, 1]),
                f"{ours[:, 5, 2].mean():.3f}",
            ]
            for name in SCENES
            for ours in [played(name, "default")]
        ),
    )
    rivals = [*PAPER, *FORESTS]
    print_table(
        ["Scene", *rivals],
        ([f"`{name}`", *(spread(played(name, r)[:, -1, 0]) for r in rivals)] for name in SCENES),
    )
    rows = {f"`{name}`": [name] for name in SCENES} | {"Wall to wall": WALL_TO_WALL}
    print_table(
        ["Scene", "Over the paper", "Over the forest", "Over our model with random stops"],
        (
            [title, *(speed_up(names, family) for family in (PAPER, FORESTS, OURS))]
            for title, names in rows.items()
        ),
    )
    plot(Path(__file__).parents[1] / "docs/field-days.svg")
    print_table(
        ["Scene", "Day 1", "Day 2", "Day 3", "The paper, day 30"],
        (
            [
                f"`{name}`",
                *(spread(played(name, "default", FROM_NOTHING)[:, d, 0]) for d in (1, 2, 3)),
                spread(rival_errors(name, PAPER)),
            ]
            for name in WALL_TO_WALL
        ),
    )
    print_table(
        ["Noise", "Over the paper", "Over the forest"],
        (
            [title, *(speed_up(WALL_TO_WALL, family, noise) for family in (PAPER, FORESTS))]
            for title, noise in NOISES.items()
        ),
    )


if __name__ == "__main__":
    main()
