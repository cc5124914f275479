"""The bag of words, which turns any number of descriptors into one vector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..learning.clusters import cluster_centres
from ..linear import squared_distances

WORDS = 32
TEACHERS = 10  # the first tiles of a campaign, from which the words are learnt


class Vocabulary(NamedTuple):
    scales: np.ndarray  # (dimensions, 1)
    words: np.ndarray  # (dimensions, words), scaled

    @classmethod
    def learn(cls, bags: Sequence[np.ndarray]) -> Vocabulary:
        """From the (dimensions, descriptors) of some tiles."""
        rng = np.random.default_rng(0)
        sample = rng.permutation(np.hstack(bags), axis=1).astype(float)
        deviations = sample.std(axis=1, keepdims=True)
        scales = 1 / np.where(deviations > 1e-6, deviations, 1)
        return cls(scales, cluster_centres(sample * scales, WORDS, rng))

    def __call__(self, bag: np.ndarray) -> np.ndarray:
        """The square roots of the words' shares, so that rare words count for more."""
        nearest = squared_distances(bag * self.scales, self.words).argmin(axis=1)
        return np.sqrt(np.bincount(nearest, minlength=WORDS) / len(nearest)).astype(np.float32)
