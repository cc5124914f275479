"""The default model: Gaussian-process regression on one-hot labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize_scalar

from ..keys import groups, turns
from ..linear import product
from .classifier import Classifier, softmax
from .features import Examples, FeatureSpace
from .kernel import PRIOR_VARIANCE, Kernel, fit_metric

MOST_INDUCING_POINTS = 800
MOST_METRIC_EXAMPLES = 400
EXAMPLES_AT_ONCE = 4096
SCORE_FLOOR = 0.05
SHARPNESS_PRIOR = (1.7, 0.3)  # log-normal: median, deviation of the log


class GaussianProcess:
    """The posterior, given any number of examples, none included.

    It rests on inducing points Z (the FITC approximation), and is exact while every example
    is one. With L L' = k(Z, Z), the basis b(x) = L^-1 k(Z, x) turns it into ridge regression,
    whose weights have the precision P = I + sum of b b' / noise over the examples.
    """

    def __init__(self, space: FeatureSpace, examples: Examples, rng: np.random.Generator) -> None:
        order, turn = _patch_by_patch(examples, rng)
        one_of_each_patch = order[turn == 0]
        self.projection, self.noise = fit_metric(
            space, examples[one_of_each_patch[:MOST_METRIC_EXAMPLES]]
        )
        self._examples = examples
        self._points = self.projection(examples.features)
        inducing = self._points[:, order[:MOST_INDUCING_POINTS]]
        self._kernel = Kernel(inducing)
        self._whitening = _inverse_root(self._kernel(inducing))

        precision = np.eye(inducing.shape[1])
        for _, basis, noise in self._batches():
            precision += product(basis / noise, basis.T)
        self._spread = _inverse_root(precision)  # S' S = P^-1

    def covariance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The (m, n) posterior covariance between (features, m) and (features, n)."""
        a, b = self.projection(a), self.projection(b)
        return Kernel(a)(b) - product(
            self._kernel(a).T, product(self._explained(), self._kernel(b))
        )

    def _explained(self) -> np.ndarray:
        """E such that the examples lower the prior covariance by k(a, Z) E k(Z, b)."""
        unexplained = product(self._spread, self._whitening)
        inverse = product(self._whitening.T, self._whitening)
        return (inverse - product(unexplained.T, unexplained)).astype(np.float32)

    def classifier(self) -> Classifier:
        """The posterior mean as probabilities, calibrated on each patch as seen from the rest."""
        classes = self._examples.classes
        one_hot = (classes == np.arange(classes.max() + 1)[:, None]).astype(float)
        base = np.average(one_hot, axis=1, weights=1 / self._examples.patch_sizes)[:, None]
        targets = one_hot - base
        evidence = sum(
            (targets[:, batch] / noise) @ basis.T for batch, basis, noise in self._batches()
        )
        weights = evidence @ self._spread.T @ self._spread
        held_out = self._held_out_scores(weights, targets) + base
        head = _Head(
            self._kernel,
            (weights @ self._whitening).astype(np.float32),
            base.astype(np.float32),
            _fit_sharpness(held_out, self._examples),
        )
        return Classifier(len(base), self.projection, head, held_out.argmax(axis=0))

    def _held_out_scores(self, weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Each example's (classes, n) scores had its patch been left out, without refitting.

        With H the patch's block of the hat matrix, its residuals r become (I - H)^-1 r.
        """
        scores = np.empty_like(targets)
        for batch, basis, noise in self._batches():
            residuals = targets[:, batch] - weights @ basis
            spread = product(self._spread, basis)
            for patch in groups(self._examples.patches[batch]):
                hat = spread[:, patch].T @ spread[:, patch] / noise[patch]
                errors = np.linalg.solve(np.eye(len(patch)) - hat, residuals[:, patch].T)
                scores[:, batch[patch]] = targets[:, batch[patch]] - errors.T
        return scores

    def _batches(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Whole patches at a time: their examples' indices, (inducing, n) basis and noise."""
        examples = self._examples
        batch_of_patch = np.cumsum(np.bincount(examples.patches)) // EXAMPLES_AT_ONCE
        for batch in groups(batch_of_patch[examples.patches]):
            basis = product(self._whitening, self._kernel(self._points[:, batch]))
            beyond_inducing = np.maximum(PRIOR_VARIANCE - np.square(basis).sum(axis=0), 0)
            yield batch, basis, self.noise + beyond_inducing


@dataclass(frozen=True)
class _Head:
    kernel: Kernel
    weights: np.ndarray  # (classes, inducing points)
    base: np.ndarray  # (classes, 1): the scores far from every example
    sharpness: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        scores = self.kernel.weighted_sums(self.weights, points)
        scores += self.base
        return _log_weights(scores, self.sharpness)


def _log_weights(scores: np.ndarray, sharpness: float) -> np.ndarray:
    """p is proportional to (max(score, 0) + floor) ^ sharpness; exp(score) is overconfident."""
    weights: np.ndarray = scores * (scores > 0)
    weights += SCORE_FLOOR
    np.log(weights, out=weights)
    weights *= sharpness
    return weights


def _fit_sharpness(held_out: np.ndarray, examples: Examples) -> float:
    """The most probable sharpness, given the examples' held-out (classes, n) scores."""
    median, deviation = SHARPNESS_PRIOR
    votes = 1 / examples.patch_sizes
    # A class with a single patch is always missed when held out, which says nothing of the rest.
    votes[np.bincount(examples.classes, votes)[examples.classes] < 1.5] = 0

    def cost(log_ratio: float) -> float:
        shares = softmax(_log_weights(held_out, median * np.exp(log_ratio)))
        truths = shares[examples.classes, np.arange(len(examples))]
        return (log_ratio / deviation) ** 2 / 2 - votes @ np.log(truths)

    return float(median * np.exp(minimize_scalar(cost, bounds=(-2, 1.5), method="bounded").x))


def _patch_by_patch(examples: Examples, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A random order whose every beginning is varied, and each entry's turn within its patch.

    No patch has a second example before all have one, and the classes take turns likewise.
    """
    order = rng.permutation(len(examples))
    patch_turn = turns(examples.patches[order])
    class_turn = turns(patch_turn * 256 + examples.classes[order])
    ranking = np.lexsort((class_turn, patch_turn))
    return order[ranking], patch_turn[ranking]


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """L^-1, where L L' is the positive definite `matrix`."""
    identity = np.eye(len(matrix))
    if not len(matrix):
        return identity
    return solve_triangular(cholesky(matrix + 1e-3 * identity, lower=True), identity, lower=True)
