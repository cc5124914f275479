"""The Gaussian process's kernel, exp(-distance), and the metric that it measures in."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from ..linear import Projection, multiply, principal_axes, product, squared_distances
from .features import Examples, FeatureSpace

DIMENSIONS = 32
# Log-normal priors, as (median, deviation of the log). They are tight on purpose: with the
# few labels of the first days, a free fit costs points of accuracy.
TOTAL_WEIGHT_PRIOR = (0.35, 0.25)
NOISE_PRIOR = (0.3, 0.2)
ROUNDING_ROOM = 1e-5
LEAST_SQUARED_DISTANCE = 1e-3
PRIOR_VARIANCE = np.exp(-np.sqrt(LEAST_SQUARED_DISTANCE))
ANCHORS_AT_ONCE, PIXELS_AT_ONCE = 80, 1440


class Kernel:
    """k(a, x) = exp(-|a - x|) between fixed anchors (dimensions, m) and any other points."""

    def __init__(self, anchors: np.ndarray) -> None:
        # |a - x|^2 is one product of (-2a, |a|^2, 1) with (x, 1, |x|^2). A little room for
        # rounding keeps it positive, which saves a pass over the largest array.
        lengths = (np.square(anchors).sum(axis=0) + LEAST_SQUARED_DISTANCE) * (1 + ROUNDING_ROOM)
        ones = np.full(len(lengths), 1 + ROUNDING_ROOM)
        self._anchors = np.ascontiguousarray(np.vstack([-2 * anchors, lengths, ones]).T, np.float32)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The (m, n) covariances with (dimensions, n) points."""
        return _decay(product(self._anchors, _lifted(points)))

    def weighted_sums(self, weights: np.ndarray, points: np.ndarray) -> np.ndarray:
        """`weights @ self(points)`, a cacheful at a time. Mapping spends its time here."""
        lifted = _lifted(points)
        sums = np.zeros((len(weights), points.shape[1]), np.float32)
        for pixels in _slices(points.shape[1], PIXELS_AT_ONCE):
            for anchors in _slices(len(self._anchors), ANCHORS_AT_ONCE):
                covariances = _decay(multiply(self._anchors[anchors], lifted[:, pixels]))
                sums[:, pixels] += multiply(weights[:, anchors], covariances)
        return sums


def _slices(count: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, count, step)]


def _lifted(points: np.ndarray) -> np.ndarray:
    lifted = np.empty((len(points) + 2, points.shape[1]), np.float32)
    lifted[:-2], lifted[-2], lifted[-1] = points, 1, np.einsum("dp,dp->p", points, points)
    return lifted


def _decay(squared: np.ndarray) -> np.ndarray:
    np.sqrt(squared, out=squared)
    np.negative(squared, out=squared)
    return np.exp(squared, out=squared)


def fit_metric(space: FeatureSpace, examples: Examples) -> tuple[Projection, float]:
    """The projection of features into the kernel's space, and the labels' noise variance.

    Each group of features is scaled to a variance of 1 over the scene, and then weighted by
    how well it explains the examples.
    """
    group_of = np.repeat(np.arange(len(space.groups)), space.groups)
    centre = space.sample.mean(axis=1, dtype=float)
    covariance = np.atleast_2d(np.cov(space.sample, bias=True))
    variances = np.bincount(group_of, np.diag(covariance))
    scale = np.where(variances > 1e-9, np.maximum(variances, 1e-9) ** -0.5, 0)[group_of]

    scaled = (examples.features - centre[:, None]) * scale[:, None]
    groups = np.split(scaled, np.cumsum(space.groups)[:-1])
    distances = np.array([squared_distances(group, group) for group in groups])
    weights, noise = _most_probable(distances, examples.classes)

    scale *= np.sqrt(weights)[group_of]
    _, axes = principal_axes(covariance * np.outer(scale, scale), DIMENSIONS)
    return Projection.about(centre, axes * scale), noise


def _most_probable(distances: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, float]:
    """The groups' weights and the noise, given the (groups, n, n) squared distances."""
    weight_prior = (TOTAL_WEIGHT_PRIOR[0] / len(distances), TOTAL_WEIGHT_PRIOR[1])
    medians, deviations = np.transpose([*[weight_prior] * len(distances), NOISE_PRIOR])
    targets = (classes[:, None] == np.unique(classes)).astype(float)
    if targets.shape[1] < 2:
        return medians[:-1], medians[-1]
    targets -= targets.mean(axis=0)

    def cost(deviates: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = medians * np.exp(deviations * deviates)
        misfit, slopes = _negative_log_likelihood(parameters, distances, targets)
        return misfit + deviates @ deviates / 2, slopes * parameters * deviations + deviates

    best = minimize(
        cost,
        np.zeros(len(medians)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-12, 12)] * len(medians),
        options={"ftol": 1e-10, "gtol": 1e-2},
    )
    parameters = medians * np.exp(deviations * best.x)
    return parameters[:-1], parameters[-1]


def _negative_log_likelihood(
    parameters: np.ndarray, distances: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """Its value, with the amplitude profiled out, and its gradient in (weights..., noise)."""
    count, freedom = len(targets), targets.shape[1] - 1  # centred one-hot columns sum to 0
    radii = np.sqrt(np.tensordot(parameters[:-1], distances, 1))
    covariance = np.exp(-radii)
    factor, _ = lapack.dpotrf(covariance + parameters[-1] * np.eye(count), lower=True)
    inverse, _ = lapack.dpotri(factor, lower=True)
    inverse += np.tril(inverse, -1).T
    solved = inverse @ targets
    energy = np.vdot(targets, solved)
    value = freedom * (count / 2 * np.log(energy) + np.log(np.diag(factor)).sum())

    by_covariance = freedom / 2 * (inverse - count / energy * solved @ solved.T)
    by_squared_radius = by_covariance * covariance / (-2 * np.maximum(radii, 1e-6))
    by_weight = np.tensordot(distances, by_squared_radius, 2)
    return value, np.append(by_weight, np.trace(by_covariance))
