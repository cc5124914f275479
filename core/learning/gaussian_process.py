"""The default model: Gaussian-process regression on one-hot labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize_scalar

from ..keys import groups, turns
from ..linear import product
from .classifier import Classifier, softmax
from .features import Examples
from .kernel import Kernel

MOST_INDUCING_POINTS = 800
EXAMPLES_AT_ONCE = 4096
JITTER = 0.01  # covers the rounding of float32 covariances, and acts as that much more noise
RARITY = 0.3  # a class of n patches keeps n / (n + RARITY) of its score
SCORE_FLOOR = 0.05
SHARPNESS_PRIOR = (2.05, 0.15)  # log-normal: median, deviation of the log


class GaussianProcess:
    """The posterior, given any number of examples, none included.

    It rests on inducing points Z (the FITC approximation), and is exact while every example
    is one. With L L' = k(Z, Z), the basis b(x) = L^-1 k(Z, x) turns it into ridge regression,
    whose weights have the precision P = I + sum of b b' / noise over the examples.
    """

    def __init__(self, kernel: Kernel, examples: Examples, rng: np.random.Generator) -> None:
        self.kernel, self._examples = kernel, examples
        self._inducing = examples.features[:, _varied_order(examples, rng)[:MOST_INDUCING_POINTS]]
        self._whitening = _inverse_root(self.kernel(self._inducing, self._inducing))
        precision = np.eye(len(self._whitening))
        for _, basis, noise in self._batches():
            precision += product(basis / noise, basis.T)
        self._spread = _inverse_root(precision)  # S' S = P^-1

    def covariances(self, targets: np.ndarray, sites: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The posterior covariance of (features, n) sites with (features, m) targets, and with
        each other.

        A target stands for all the ground that looks like it, so it has no local part.
        """
        at_sites = self.kernel(self._inducing, sites)
        weights = product(self._explained, at_sites).astype(np.float32)
        smooth = self.kernel.smooth
        return (
            smooth(targets, sites) - product(smooth(targets, self._inducing), weights),
            self.kernel(sites, sites) - product(at_sites.T, weights),
        )

    def variances(self, sites: np.ndarray) -> np.ndarray:
        at_sites = self.kernel(self._inducing, sites)
        explained = np.einsum("zs,zs->s", product(self._explained, at_sites), at_sites)
        return np.maximum(self.kernel.variances(sites) - explained, 1e-9)

    def regression(self, targets: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """The posterior mean of any (k, examples) values, for a kernel without a local part."""
        weights = product(self._weights(targets), self._whitening)
        smooth, _ = self.kernel.sums(weights, self._inducing)
        return lambda vectors: smooth(self.kernel.metric(vectors))

    def classifier(self) -> Classifier:
        """The posterior mean as probabilities, calibrated on each patch as seen from the rest."""
        examples = self._examples
        count = examples.class_count
        targets = (examples.classes == np.arange(count)[:, None]) - 1 / count
        weights = self._weights(targets)
        held_out = self._held_out_scores(weights, targets)
        link = _calibrate(held_out, examples, self.kernel.balance)
        smooth, local = self.kernel.sums(product(weights, self._whitening), self._inducing)
        return Classifier(
            count, self.kernel.metric, smooth, link, local, link(held_out).argmax(axis=0)
        )

    @cached_property
    def _explained(self) -> np.ndarray:
        """E, such that the examples take k(a, Z) E k(Z, b) off the prior covariance."""
        unexplained = product(self._spread, self._whitening)
        return product(self._whitening.T, self._whitening) - product(unexplained.T, unexplained)

    def _weights(self, targets: np.ndarray) -> np.ndarray:
        """The (k, inducing) weights of the basis that fit (k, examples) targets."""
        evidence = np.zeros((len(targets), len(self._spread)))
        for batch, basis, noise in self._batches():
            evidence += product(targets[:, batch] / noise, basis.T)
        return product(evidence, self._spread.T, self._spread)

    def _held_out_scores(self, weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Each example's (classes, n) scores had its patch been left out, without refitting.

        With H the patch's block of the hat matrix, its residuals r become (I - H)^-1 r.
        """
        scores = np.empty_like(targets)
        for batch, basis, noise in self._batches():
            residuals = targets[:, batch] - product(weights, basis)
            spread = product(self._spread, basis)
            leverage = np.square(spread).sum(axis=0) / noise
            scores[:, batch] = targets[:, batch] - residuals / (1 - leverage)
            for patch in groups(self._examples.patches[batch]):
                if len(patch) == 1:
                    continue
                hat = spread[:, patch].T @ spread[:, patch] / noise[patch]
                errors = np.linalg.solve(np.eye(len(patch)) - hat, residuals[:, patch].T)
                scores[:, batch[patch]] = targets[:, batch[patch]] - errors.T
        return scores

    def _batches(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Whole patches at a time: their examples' indices, (inducing, n) basis and noise."""
        examples = self._examples
        batch_of_patch = np.cumsum(np.bincount(examples.patches)) // EXAMPLES_AT_ONCE
        for batch in groups(batch_of_patch[examples.patches]):
            features = examples.features[:, batch]
            basis = product(self._whitening, self.kernel(self._inducing, features))
            prior = self.kernel.variances(features)
            beyond_inducing = np.maximum(prior - np.square(basis).sum(axis=0), 0)
            yield batch, basis, self.kernel.noise + beyond_inducing


@dataclass(frozen=True)
class _Link:
    """p is proportional to (max(share, 0) + floor) ^ sharpness; exp(share) is overconfident."""

    trust: np.ndarray  # (classes, 1)
    sharpness: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        shares = scores + 1 / len(scores)
        shares *= shares > 0
        shares *= self.trust
        shares += SCORE_FLOOR
        np.log(shares, out=shares)
        shares *= self.sharpness
        return shares


def _calibrate(held_out: np.ndarray, examples: Examples, balance: float) -> _Link:
    """The link with the most probable sharpness, given the held-out (classes, n) scores."""
    median, deviation = SHARPNESS_PRIOR
    votes = 1 / examples.patch_sizes
    patches = np.bincount(examples.classes, votes)
    trust = patches / (patches + RARITY) * (patches / patches.max()) ** -balance
    # A class with a single patch is always missed when held out, which says nothing of the rest.
    votes[patches[examples.classes] < 1.5] = 0

    def link(log_ratio: float) -> _Link:
        return _Link(trust.astype(np.float32)[:, None], float(median * np.exp(log_ratio)))

    def cost(log_ratio: float) -> float:
        truths = softmax(link(log_ratio)(held_out))[examples.classes, np.arange(len(examples))]
        return (log_ratio / deviation) ** 2 / 2 - votes @ np.log(truths)

    return link(minimize_scalar(cost, bounds=(-2, 1.5), method="bounded").x)


def _varied_order(examples: Examples, rng: np.random.Generator) -> np.ndarray:
    """A random order whose every beginning is varied.

    No patch has a second example before all have one, and the classes take turns likewise.
    """
    order = rng.permutation(len(examples))
    patch_turn = turns(examples.patches[order])
    class_turn = turns(patch_turn * 256 + examples.classes[order])
    return order[np.lexsort((class_turn, patch_turn))]


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """L^-1, where L L' is the positive definite `matrix`."""
    identity = np.eye(len(matrix))
    if not len(matrix):
        return identity
    return solve_triangular(cholesky(matrix + JITTER * identity, lower=True), identity, lower=True)
