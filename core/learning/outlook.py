"""When to stop: what can be said of a map without a random sample.

Cross-validation cannot say it, as planned stops are hard cases. These rules are for the default
model and strategy, and `benchmarks/stopping.py` holds them against the truth.
"""

from __future__ import annotations

import numpy as np

FEWEST_STOPS = 60  # before that, whole classes may be unknown, and the model is too sure
FEWEST_IN_A_DAY = 10
ACCURACY_MARGIN = 0.07
GAIN_PER_CHANGE = 1 / 7  # most pixels that change go from one wrong class to another, or back
SURPRISE = 0.02  # a label with less than this share of the likeliest class's probability


def changed(before: np.ndarray, after: np.ndarray) -> float:
    """The share of some random pixels whose class differs between two maps."""
    return float(np.mean(before != after))


def expected_accuracy(probabilities: np.ndarray) -> float:
    """How often a crew would confirm the map, from the (classes, pixels) of random pixels."""
    return float(probabilities.max(axis=0).mean())


def expected_gain(changed_by_the_last_day: float, accuracy: float) -> float:
    return min(GAIN_PER_CHANGE * changed_by_the_last_day, 1 - accuracy)


def are_surprising(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For new labels, given the (classes, n) that the map had for their pixels before."""
    return probabilities[classes, np.arange(len(classes))] < SURPRISE * probabilities.max(axis=0)
