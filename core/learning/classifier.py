"""A fitted model, and what is read from its probabilities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..linear import Projection, first_maximum
from .features import FeatureBlock

PIXELS_AT_ONCE = 8192  # enough to hide Python's overhead, few enough to stay in the cache


class Prediction(NamedTuple):
    """A block of the map. Only pixels that were asked for have values."""

    classes: np.ndarray  # (rows, columns), as indices from 0
    entropy: np.ndarray  # (rows, columns), NaN elsewhere
    probabilities: np.ndarray  # (classes, rows, columns), NaN elsewhere; empty unless asked for


@dataclass(frozen=True)
class Classifier:
    """Every model begins with a linear map. Holding it apart lets blocks apply it cell by cell."""

    class_count: int
    projection: Projection
    head: Callable[[np.ndarray], np.ndarray]  # (projected, pixels) -> (classes, pixels)
    held_out: np.ndarray | None = None  # each example's class as predicted without its patch

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """The (classes, pixels) probabilities of (features, pixels)."""
        return self.head(self.projection(features))

    def predict(self, block: FeatureBlock, wanted: np.ndarray, probabilities: bool) -> Prediction:
        """Classify the pixels of a block where `wanted` is true."""
        height, width = wanted.shape
        classes = np.zeros(wanted.size, np.uint8)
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
            shares = self.head(projected)
            classes[pixels] = first_maximum(shares)
            entropies[pixels] = entropy(shares)
            kept[:, pixels] = shares[: len(kept)]
        return Prediction(
            classes.reshape(height, width),
            entropies.reshape(height, width),
            kept.reshape(-1, height, width),
        )


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """The entropy in nats of each column of (classes, pixels)."""
    logs = probabilities + np.float32(1e-30)
    np.log(logs, out=logs)
    return np.abs(np.einsum("cp,cp->p", probabilities, logs))


def margin(probabilities: np.ndarray) -> np.ndarray:
    """The lead of the likeliest class over the next, in each column of (classes, pixels)."""
    second, first = np.sort(probabilities, axis=0)[-2:]
    return first - second


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn (classes, pixels) scores into probabilities, in place."""
    scores -= scores.max(axis=0)
    np.maximum(scores, -60, out=scores)  # smaller results would be denormal, which is slow
    np.exp(scores, out=scores)
    scores *= 1 / scores.sum(axis=0)
    return scores
