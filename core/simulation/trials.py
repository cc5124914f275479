"""How a trial divides the known pixels, and what its crew reports."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..keys import turns

MOST_TESTED = MOST_IN_POOL = 20_000
MOST_KNOWN = 4 * MOST_TESTED
FOLDS = 10


class Trial(NamedTuple):
    """Indices into the known pixels. Every contender plays the same trials."""

    seed: tuple[int, ...]
    test: np.ndarray
    pool: np.ndarray  # in random order
    start: np.ndarray  # the part of the pool that is labelled before the first day
    answers: np.ndarray  # for every known pixel, the class that a visit records


class Conditions(NamedTuple):
    start_labels: int  # of each class
    wrong_labels: float = 0  # the share that get another class at random
    gps_error: bool = False  # whether a label is read up to a pixel off


def held_out_trial(around: np.ndarray, conditions: Conditions, seed: int, number: int) -> Trial:
    """A random quarter is the test set. `around` is (9, n): the classes of each 3 x 3."""
    order = np.random.default_rng([seed, number]).permutation(around.shape[1])
    test, rest = np.split(order, [min(max(len(order) // 4, 1), MOST_TESTED)])
    return _trial(around, test, rest, conditions, (seed, number))


def fold_trial(around: np.ndarray, conditions: Conditions, seed: int, number: int) -> Trial:
    """The paper's ten-fold cross-validation, stratified. Every ten trials are one run."""
    run, fold = divmod(number, FOLDS)
    order = np.random.default_rng([seed, run]).permutation(around.shape[1])
    folds = np.argsort(np.argsort(truth_of(around)[order], kind="stable")) % FOLDS
    return _trial(around, order[folds == fold], order[folds != fold], conditions, (seed, number))


def truth_of(around: np.ndarray) -> np.ndarray:
    return around[len(around) // 2]


def _trial(
    around: np.ndarray,
    test: np.ndarray,
    rest: np.ndarray,
    conditions: Conditions,
    seed: tuple[int, ...],
) -> Trial:
    rng = np.random.default_rng([*seed, 1])
    rest, truth = rng.permutation(rest), truth_of(around)
    is_start = turns(truth[rest]) < conditions.start_labels
    pool = rest[is_start | (np.arange(len(rest)) < MOST_IN_POOL)]

    answers, count = truth, len(truth)
    if conditions.gps_error:
        answers = around[rng.integers(len(around), size=count), np.arange(count)]
    class_count = int(around.max()) + 1
    others = (answers + rng.integers(1, class_count, count)) % class_count
    answers = np.where(rng.random(count) < conditions.wrong_labels, others, answers)
    return Trial(seed, test, pool, rest[is_start], answers)
