"""The default strategy: choose the stops and the tour together."""

from __future__ import annotations

import numpy as np

from ..learning.classifier import margin
from ..learning.gaussian_process import GaussianProcess
from ..routing.orienteering import Itinerary, greedy_tour
from .situation import Situation

CANDIDATES = 2000
TARGETS = 1200
MARGIN_SCALE = 0.25  # a lead of this much makes a pixel e times less worth learning about
NOISE_SHARE = 0.5  # of the fitted noise: trusting new labels more spreads the stops out
DETOUR_WEIGHT = 0.7


def joint(situation: Situation) -> Itinerary:
    """Visit the sites that teach most about the doubtful parts of the map, for their minutes.

    Until two classes are known every pixel is equally doubtful, so the day covers the
    scene's variety.
    """
    rng, knowledge = situation.rng, situation.knowledge
    doubt = np.ones(situation.targets.shape[1])
    if knowledge.classifier:
        doubt *= np.exp(
            -margin(knowledge.classifier.probabilities(situation.targets)) / MARGIN_SCALE
        )
    # The smallest exponential keys are a draw in proportion to doubt, without replacement.
    targets = np.argsort(rng.exponential(size=len(doubt)) / doubt)[:TARGETS]
    candidates = rng.permutation(situation.sites.shape[1])[:CANDIDATES]
    gains = VarianceReduction(
        knowledge.process,
        situation.sites[:, candidates],
        situation.targets[:, targets],
        doubt[targets],
    )
    day = situation.day.among(candidates)
    stops, values = greedy_tour(day, gains, situation.monitor, DETOUR_WEIGHT)
    return Itinerary(candidates[stops], values)


class VarianceReduction:
    """How much a label at each site would lower the targets' weighted mean variance.

    For site s that is the sum over targets t of w(t) cov(t, s)^2 / (var(s) + noise). It does
    not depend on the class found there, so a whole day can be valued before anyone sets out.
    """

    def __init__(
        self, process: GaussianProcess, sites: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> None:
        covariance = process.covariance(np.hstack([targets, sites]), sites)
        self._with_targets, self._with_sites = np.split(covariance, [len(weights)])
        self._with_targets *= np.sqrt(weights / weights.sum()).astype(np.float32)[:, None]
        self._noise = NOISE_SHARE * process.noise
        self._variance = np.diag(self._with_sites).astype(float)
        self._energy = np.square(self._with_targets).sum(axis=0, dtype=float)
        # Each taken site subtracts an outer product from the covariances. Its factors are
        # kept instead, which spares a pass over both matrices at every step.
        self._target_factors = np.empty((0, len(weights)))
        self._site_factors = np.empty((0, sites.shape[1]))

    @property
    def values(self) -> np.ndarray:
        return np.maximum(self._energy, 0) / (self._variance + self._noise)

    def take(self, site: int) -> None:
        """Condition every covariance on a label at `site`."""
        overlap = self._site_factors[:, site]
        deviation = np.sqrt(self._variance[site] + self._noise)
        on_targets = (self._with_targets[:, site] - overlap @ self._target_factors) / deviation
        on_sites = (self._with_sites[site] - overlap @ self._site_factors) / deviation
        shared = on_targets.astype(np.float32) @ self._with_targets
        shared = shared - self._target_factors @ on_targets @ self._site_factors
        self._energy += on_sites * (on_sites * (on_targets @ on_targets) - 2 * shared)
        self._variance -= np.square(on_sites)
        self._target_factors = np.vstack([self._target_factors, on_targets])
        self._site_factors = np.vstack([self._site_factors, on_sites])
