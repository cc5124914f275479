"""A fitted model, and what is read from its probabilities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ..linear import Projection, first_equal
from .features import POSITION, FeatureBlock

Step = Callable[[np.ndarray], np.ndarray]  # from (anything, pixels) to (classes, pixels)

PIXELS_AT_ONCE = 16384  # enough to hide Python's overhead, few enough to stay in the cache


class Prediction(NamedTuple):
    """A block of the map. Only pixels that were asked for have values."""

    classes: np.ndarray  # (rows, columns), as indices from 0; one past the last elsewhere
    entropy: np.ndarray  # (rows, columns), NaN elsewhere
    probabilities: np.ndarray  # (classes, rows, columns), NaN elsewhere; empty unless asked for


@dataclass(frozen=True)
class Classifier:
    """Probabilities are the softmax of link(head(projection(features)) + local(position)).

    Every model begins with a linear map. Holding it apart, and the part that depends on
    position alone, lets blocks apply them cell by cell.
    """

    class_count: int
    projection: Projection
    head: Step = np.asarray
    link: Step = np.asarray
    local: Step | None = None
    held_out: np.ndarray | None = None  # each example's class as predicted without its patch

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """The (classes, pixels) probabilities of (features, pixels)."""
        scores = self.head(self.projection(features))
        if self.local:
            scores += self.local(features[POSITION])
        return softmax(self.link(scores))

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
            rows = slice(top, top + step)
            inside = None if strip.all() else np.flatnonzero(strip)
            scores = self._scores(block, rows, inside)
            first = top * width
            pixels = slice(first, first + strip.size) if inside is None else first + inside
            if probabilities:
                kept[:, pixels] = softmax(scores.copy())
            classes[pixels], entropies[pixels] = _class_and_entropy(scores)
        return Prediction(
            classes.reshape(height, width),
            entropies.reshape(height, width),
            kept.reshape(-1, height, width),
        )

    def _scores(self, block: FeatureBlock, rows: slice, inside: np.ndarray | None) -> np.ndarray:
        """The (classes, pixels) log-weights of some rows, or of the pixels `inside` them."""

        def wanted(columns: np.ndarray) -> np.ndarray:
            return columns if inside is None else columns.take(inside, axis=1)

        projected = block.project(self.projection, rows)
        scores = self.head(wanted(projected))
        if self.local:
            zeros = np.zeros((self.class_count, projected.shape[1]), np.float32)
            scores += wanted(block.add_to_pixels(self.local(block.cells(rows)[POSITION]), zeros))
        return self.link(scores)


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
