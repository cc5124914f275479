"""A fitted model, and what is read from its probabilities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ..linear import Projection, first_equal
from .features import FeatureBlock

PIXELS_AT_ONCE = 16384  # enough to hide Python's overhead, few enough to stay in the cache


class Prediction(NamedTuple):
    """A block of the map. Only pixels that were asked for have values."""

    classes: np.ndarray  # (rows, columns), as indices from 0; one past the last elsewhere
    entropy: np.ndarray  # (rows, columns), NaN elsewhere
    probabilities: np.ndarray  # (classes, rows, columns), NaN elsewhere; empty unless asked for


@dataclass(frozen=True)
class Classifier:
    """Every model begins with a linear map. Holding it apart lets blocks apply it cell by cell."""

    class_count: int
    projection: Projection
    head: Callable[
        [np.ndarray], np.ndarray
    ]  # to (classes, pixels) log-probabilities, plus any constant
    held_out: np.ndarray | None = None  # each example's class as predicted without its patch

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """The (classes, pixels) probabilities of (features, pixels)."""
        return softmax(self.head(self.projection(features)))

    def predict(self, block: FeatureBlock, wanted: np.ndarray, probabilities: bool) -> Prediction:
        """Classify the pixels of a block where `wanted` is true."""
        height, width = wanted.shape
        classes = np.full(wanted.size, self.class_count, np.uint8)
        entropies = np.full(wanted.size, np.nan, np.float32)
        kept = np.full((self.class_count if probabilities else 0, wanted.size), np.nan, np.float32)
        step = block.cell * max(PIXELS_AT_ONCE // (width * block.cell), 1)
        for top in range(0, height, step):
            strip = wanted[top : top + step]
            if not strip.any():
                continue
            projected = block.project(self.projection, slice(top, top + step))
            pixels: slice | np.ndarray = slice(top * width, top * width + strip.size)
            if not strip.all():
                inside = np.flatnonzero(strip)
                projected, pixels = projected.take(inside, axis=1), top * width + inside
            scores = self.head(projected)
            if probabilities:
                kept[:, pixels] = softmax(scores.copy())
            classes[pixels], entropies[pixels] = _class_and_entropy(scores)
        return Prediction(
            classes.reshape(height, width),
            entropies.reshape(height, width),
            kept.reshape(-1, height, width),
        )


def _class_and_entropy(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same as from `softmax(scores)`, with one logarithm a pixel. It spoils `scores`."""
    best = scores.max(axis=0)
    classes = first_equal(scores, best)
    scores -= best
    weights = np.exp(scores)
    total = weights.sum(axis=0)
    return classes, np.log(total) - np.einsum("cp,cp->p", weights, scores) / total


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """The entropy in nats of each column of (classes, pixels)."""
    return entr(probabilities).sum(axis=0)


def margin(probabilities: np.ndarray) -> np.ndarray:
    """The lead of the likeliest class over the next, in each column of (classes, pixels)."""
    second, first = np.sort(probabilities, axis=0)[-2:]
    return first - second


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn (classes, pixels) scores into probabilities, in place."""
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    scores *= 1 / scores.sum(axis=0)
    return scores
