"""The default strategy: choose the stops and the tour together."""

from __future__ import annotations

import numpy as np

from ..keys import drawn
from ..learning.classifier import margin
from ..routing.greedy import Itinerary, greedy_tour
from .situation import Knowledge, Situation

CONSIDERED = 6000  # random sites, of which the more doubtful are likelier to be candidates
CANDIDATES = 2000
TARGETS = 1200
MARGIN_SCALE = 0.45  # a lead of this much makes a pixel e times less worth learning about
NOISE = 0.08  # of a new label: trusting it more than the model does spreads the stops out
DETOUR_WEIGHT = 0.65


def joint(situation: Situation) -> Itinerary:
    """Visit the sites that teach most about the doubtful parts of the map, for their minutes.

    Until two classes are known every pixel is equally doubtful, so the day covers the
    scene's variety.
    """
    rng, knowledge = situation.rng, situation.knowledge
    doubt = _doubt(knowledge, situation.targets)
    targets = drawn(TARGETS, doubt, rng)
    sites = rng.permutation(situation.sites.shape[1])[:CONSIDERED]
    site_doubt = _doubt(knowledge, situation.sites[:, sites])
    candidates = situation.day.with_required(sites[drawn(CANDIDATES, np.sqrt(site_doubt), rng)])
    covariances = knowledge.process.covariances(
        situation.targets[:, targets], situation.sites[:, candidates]
    )
    gains = VarianceReduction(*covariances, doubt[targets])
    day = situation.day.among(candidates)
    stops, values = greedy_tour(day, gains, situation.monitor, DETOUR_WEIGHT)
    return Itinerary(candidates[stops], values)


def _doubt(knowledge: Knowledge, features: np.ndarray) -> np.ndarray:
    if knowledge.classifier is None:
        return np.ones(features.shape[1])
    return np.exp(-margin(knowledge.classifier.probabilities(features)) / MARGIN_SCALE)


class VarianceReduction:
    """How much a label at each site would lower the targets' weighted mean variance.

    For site s that is the sum over targets t of w(t) cov(t, s)^2 / (var(s) + noise). It does
    not depend on the class found there, so a whole day can be valued before anyone sets out.
    """

    def __init__(
        self,
        with_targets: np.ndarray,
        with_sites: np.ndarray,
        weights: np.ndarray,
        noise: float = NOISE,
    ) -> None:
        """From (targets, sites) and (sites, sites) covariances, and the targets' weights."""
        self._noise = noise
        shares = np.sqrt(weights / weights.sum()).astype(np.float32)
        self._with_targets, self._with_sites = with_targets * shares[:, None], with_sites
        self.variances = np.diag(self._with_sites).astype(float)
        self._energy = np.square(self._with_targets).sum(axis=0, dtype=float)
        # Each taken site subtracts an outer product from the covariances. Its factors are
        # kept instead, which spares a pass over both matrices at every step.
        self._target_factors = np.empty((0, len(weights)))
        self._site_factors = np.empty((0, len(with_sites)))

    @property
    def values(self) -> np.ndarray:
        return np.maximum(self._energy, 0) / (self.variances + self._noise)

    def take(self, site: int) -> None:
        """Condition every covariance on a label at `site`."""
        overlap = self._site_factors[:, site]
        deviation = np.sqrt(self.variances[site] + self._noise)
        on_targets = (self._with_targets[:, site] - overlap @ self._target_factors) / deviation
        on_sites = (self._with_sites[site] - overlap @ self._site_factors) / deviation
        shared = on_targets.astype(np.float32) @ self._with_targets
        shared = shared - self._target_factors @ on_targets @ self._site_factors
        self._energy += on_sites * (on_sites * (on_targets @ on_targets) - 2 * shared)
        self.variances -= np.square(on_sites)
        self._target_factors = np.vstack([self._target_factors, on_targets])
        self._site_factors = np.vstack([self._site_factors, on_sites])
