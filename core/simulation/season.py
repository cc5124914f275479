"""A field season, played through the planner that a real one uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ..learning.features import Examples, FeatureSpace
from ..learning.models import Learner
from ..planning.planner import plan_day
from ..planning.situation import MOST_TARGETS, Knowledge, Situation, Strategy
from ..progress import Monitor
from ..routing.tour import Day
from .scores import calibration_error, confusion
from .trials import Trial


@dataclass(frozen=True)
class World:
    """The pixels whose class is known."""

    space: FeatureSpace
    features: np.ndarray  # (features, n)
    truth: np.ndarray  # (n,), from 0
    day: Day  # its sites are the pixels


class Contender(NamedTuple):
    learner: Learner
    strategy: Strategy


class Evening(NamedTuple):
    """The state after a day. Day 0 is the start."""

    day: int
    hours: float  # in the field so far
    stops: np.ndarray  # the day's, in order
    knowledge: Knowledge
    classes: np.ndarray  # those that the labels hold, as the world numbers them


class Score(NamedTuple):
    day: int
    hours: float
    labels: int
    stops: np.ndarray
    confusion: np.ndarray  # (true classes, predicted classes + 1): the last is no prediction
    calibration: float


def play(world: World, contender: Contender, trial: Trial, monitor: Monitor) -> Iterator[Evening]:
    """Evening after evening, until no site of the pool is left within reach."""
    rng = np.random.default_rng([*trial.seed, 2])
    labelled, stops, hours = trial.start, trial.start[:0], 0.0
    reachable = trial.pool[world.day.among(trial.pool).reachable()]
    for number in count():
        present, classes = np.unique(trial.answers[labelled], return_inverse=True)
        examples = Examples(world.features[:, labelled], classes, np.arange(len(labelled)))
        knowledge = Knowledge(world.space, examples, contender.learner, int(rng.integers(2**31)))
        yield Evening(number, hours, stops, knowledge, present)

        sites = reachable[~np.isin(reachable, labelled)]
        if not len(sites):
            return
        day = world.day.among(sites)
        targets = trial.pool[~np.isin(trial.pool, labelled)][:MOST_TARGETS]
        features = world.features[:, sites], world.features[:, targets]
        chosen, _ = plan_day(contender.strategy, Situation(knowledge, day, *features, rng, monitor))
        stops = sites[chosen]
        hours += world.day.among(stops).minutes(range(len(stops))) / 60
        labelled = np.append(labelled, stops)


def score(world: World, trial: Trial, evening: Evening) -> Score:
    """How well that evening's map classifies the test set."""
    truth, class_count = world.truth[trial.test], int(world.truth.max()) + 1
    classifier = evening.knowledge.classifier
    if classifier:
        shares = classifier.probabilities(world.features[:, trial.test])
        predicted = evening.classes[shares.argmax(axis=0)]
        calibration = calibration_error(shares.max(axis=0), predicted == truth)
    else:
        predicted = np.full(len(truth), [*evening.classes, class_count][0])
        calibration = np.nan
    return Score(
        evening.day,
        evening.hours,
        len(evening.knowledge.examples),
        evening.stops,
        confusion(truth, predicted, class_count),
        calibration,
    )
