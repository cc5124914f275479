"""The strategy seam: what is known on the eve of a field day."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..learning.classifier import Classifier
from ..learning.features import Examples, FeatureSpace
from ..learning.gaussian_process import GaussianProcess
from ..learning.kernel import Kernel, scene_kernel
from ..learning.models import Learner, fit_gaussian_process
from ..progress import Monitor
from ..routing.greedy import Itinerary
from ..routing.tour import Day

MOST_TARGETS = 8000


class Knowledge:
    """What the labels so far say about a scene. Each model is fitted when it is first needed."""

    def __init__(
        self,
        space: FeatureSpace,
        examples: Examples,
        learner: Learner,
        seed: int,
        kernel_for: Callable[[FeatureSpace], Kernel] = scene_kernel,
    ) -> None:
        self._kernel_for = kernel_for
        self.space, self.examples, self.learner, self._seed = space, examples, learner, seed

    def expecting(self, features: np.ndarray) -> Knowledge:
        """The same map, with the variance that is left once (features, n) places are labelled.

        That variance does not depend on the classes that will be found there.
        """
        known, count = self.examples, features.shape[1]
        if not count:
            return self
        examples = Examples(
            np.hstack([known.features, features]),
            np.pad(known.classes, (0, count)),
            np.append(known.patches, known.patches.max(initial=-1) + 1 + np.arange(count)),
        )
        ahead = Knowledge(self.space, examples, self.learner, self._seed, self._kernel_for)
        ahead.classifier = self.classifier
        return ahead

    @cached_property
    def process(self) -> GaussianProcess:
        """The source of covariances, whichever model gives the probabilities."""
        kernel = self._kernel_for(self.space)
        return GaussianProcess(kernel, self.examples, np.random.default_rng(self._seed))

    @cached_property
    def classifier(self) -> Classifier | None:
        """The chosen model, or None while the labels hold fewer than two classes."""
        if self.examples.class_count < 2:
            return None
        if self.learner is fit_gaussian_process:
            return self.process.classifier()
        return self.learner(self.space, self.examples, np.random.default_rng(self._seed))


@dataclass(frozen=True)
class Situation:
    knowledge: Knowledge
    day: Day
    sites: np.ndarray  # (features, sites): unlabelled, and each within a day's reach by itself
    targets: np.ndarray  # (features, pixels): a random sample of the ground to be mapped
    rng: np.random.Generator
    monitor: Monitor


class Strategy(Protocol):
    def __call__(self, situation: Situation, /) -> Itinerary:
        """Choose different sites, in an order that fits the day."""
        ...
