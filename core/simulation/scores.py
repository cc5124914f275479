"""Measures of a map, and of a learning curve. Confusions are (..., classes, classes + 1)."""

from __future__ import annotations

import numpy as np
from scipy.special import stdtrit

CALIBRATION_BINS = 15


def confusion(truth: np.ndarray, predicted: np.ndarray, class_count: int) -> np.ndarray:
    """Counts by true and predicted class. The last column counts pixels with no prediction."""
    shape = class_count, class_count + 1
    cells = np.ravel_multi_index((truth, predicted), shape)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def error(confusions: np.ndarray) -> np.ndarray:
    return 1 - _right(confusions).sum(axis=-1) / confusions.sum(axis=(-2, -1))


def precision(confusions: np.ndarray) -> np.ndarray:
    """By class, tp / (tp + fp); NaN for a class that is never predicted."""
    return _share(_right(confusions), confusions.sum(axis=-2)[..., :-1])


def recall(confusions: np.ndarray) -> np.ndarray:
    """By class, tp / (tp + fn); NaN for a class that the test set lacks."""
    return _share(_right(confusions), confusions.sum(axis=-1))


def macro_f1(confusions: np.ndarray) -> np.ndarray:
    """The mean F1 of the classes that the test set holds."""
    true, predicted = confusions.sum(axis=-1), confusions.sum(axis=-2)[..., :-1]
    return np.nanmean(_share(2 * _right(confusions), (true + predicted) * (true > 0)), axis=-1)


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence.

    >>> calibration_error(np.array([0.75, 0.75]), np.array([True, False]))
    0.25
    """
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins))


def mean_and_interval(trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis and without NaNs: the mean, and half its 95 % interval (Student's t)."""
    count = (~np.isnan(trials)).sum(axis=0)
    mean = _share(np.nansum(trials, axis=0), count)
    variance = _share(np.nansum(np.square(trials - mean), axis=0), count * (count - 1))
    return mean, stdtrit(np.maximum(count - 1, 1), 0.975) * np.sqrt(variance)


def day_reached(errors: np.ndarray, goal: float) -> float:
    """The day, interpolated and at least 1, on which a curve from day 0 first reaches `goal`.

    >>> day_reached(np.array([50, 30, 20, 10]), 25), day_reached(np.array([50, 30]), 25)
    (1.5, inf)
    """
    days = 1 + np.flatnonzero(errors[1:] <= goal)
    if not len(days):
        return float("inf")
    day = int(days[0])
    return 1.0 if day == 1 else day - float((goal - errors[day]) / (errors[day - 1] - errors[day]))


def _right(confusions: np.ndarray) -> np.ndarray:
    return np.diagonal(confusions, axis1=-2, axis2=-1)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
