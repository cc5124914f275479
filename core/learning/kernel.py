"""The Gaussian process's covariance: a smooth part over features, and a local one over the ground.

Its constants are fixed. They were fitted once, over many scenes and seasons; refitting them to
the few labels of one campaign makes worse maps.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ..linear import Projection, multiply, principal_axes, product
from .features import POSITION, FeatureSpace, Group

DIMENSIONS = 22
MEAN_VARIANCE = 4.0  # of a class's score at the scene's mean
LOCAL_VARIANCE = 0.75
LOCAL_REACH = 45  # pixels
NOISE_VARIANCE = 0.1
LOCAL_NOISE_VARIANCE = 0.2  # more, where a pixel shares its features with its neighbours

# Together these keep a squared distance positive, which saves a pass over the largest array.
LEAST_SQUARED_DISTANCE, ROUNDING_ROOM = 1e-4, 1e-5
ANCHORS_AT_ONCE, PIXELS_AT_ONCE = 80, 1440


@dataclass(frozen=True)
class Kernel:
    """smooth_covariance + linear x the dot product, both in the metric, + the local part."""

    metric: Projection
    noise: float
    local_variance: float = 0  # above 0, vectors end with a position
    linear: float = 0
    balance: float = 0  # a class's score is divided by this power of its share of the labels

    def smooth(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        a, b = self.metric(a), self.metric(b)
        covariance = smooth_covariance(a, b)
        if self.linear:
            covariance += product(self.linear * a.T, b)
        return covariance

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The (m, n) covariance of (features, m) and (features, n)."""
        covariance = self.smooth(a, b)
        if self.local_variance:
            covariance += self.local_variance * local_correlation(a[POSITION], b[POSITION])
        return covariance

    def variances(self, vectors: np.ndarray) -> np.ndarray:
        points = self.metric(vectors)
        linear = self.linear * np.square(points).sum(axis=0)
        return smooth_variance(points) + linear + self.local_variance

    def sums(self, weights: np.ndarray, anchors: np.ndarray) -> tuple[SmoothSum, LocalSum | None]:
        """`weights @ self(anchors, vectors)` in two parts: of the metric, and of position."""
        smooth = SmoothSum(weights, self.metric(anchors), self.linear)
        if not self.local_variance:
            return smooth, None
        return smooth, LocalSum((self.local_variance * weights).astype("f4"), anchors[POSITION])


def scene_kernel(space: FeatureSpace) -> Kernel:
    if space.has_position:
        return Kernel(fit_metric(space), NOISE_VARIANCE + LOCAL_NOISE_VARIANCE, LOCAL_VARIANCE)
    return Kernel(fit_metric(space), NOISE_VARIANCE)


def fit_metric(space: FeatureSpace) -> Projection:
    """From features to points whose variance over the scene is 1, shared out by group weight."""
    centre = space.sample.mean(axis=1, dtype=float)
    centred = space.sample - centre[:, None]
    covariance = product(centred, centred.T) / centred.shape[1]
    sizes, weights, _ = np.transpose(space.groups)
    scaling = block_diag(
        *(
            np.sqrt(group.weight / weights.sum())
            * _balanced(covariance[start:end, start:end], group)
            for group, end in zip(space.groups, np.cumsum(sizes, dtype=int))
            for start in [end - group.size]
        )
    )
    _, axes = principal_axes(scaling @ covariance @ scaling.T, DIMENSIONS)
    return Projection.about(centre, axes @ scaling)


def _balanced(covariance: np.ndarray, group: Group) -> np.ndarray:
    """The matrix that partly whitens a group, and scales it to a variance of 1."""
    variances, axes = np.linalg.eigh(covariance)
    if variances[-1] < 1e-9:
        return 0 * covariance
    scales = (variances + variances[-1] / 100) ** -group.whitening
    return axes.T * scales[:, None] / np.sqrt(variances @ np.square(scales))


def smooth_covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A constant + |a| + |b| - |a - b|, as (m, n), for (dimensions, m) and (dimensions, n).

    This is Brownian motion from the scene's mean. It has no length scale to get wrong, and
    needs no exponential.
    """
    covariance = product(_anchored(a), _lifted(b))
    np.sqrt(covariance, out=covariance)
    np.subtract(_lengths(a)[:, None] + MEAN_VARIANCE, covariance, out=covariance)
    covariance += _lengths(b)
    return covariance


def smooth_variance(points: np.ndarray) -> np.ndarray:
    lengths = _lengths(points)
    return (
        MEAN_VARIANCE
        + 2 * lengths
        - np.sqrt(LEAST_SQUARED_DISTANCE + 2 * ROUNDING_ROOM * lengths**2)
    )


def local_correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Askey's (1 - distance / reach)^4, as (m, n), for (2, m) and (2, n) pixel positions.

    What the features cannot explain, such as an odd field, comes in patches. Beyond the reach
    this is exactly 0.
    """
    taper = np.square(a[0, :, None] - b[0])
    taper += np.square(a[1, :, None] - b[1])
    np.sqrt(taper, out=taper)
    np.subtract(LOCAL_REACH, taper, out=taper)
    taper *= taper > 0
    taper *= taper
    taper *= taper
    taper *= 1 / LOCAL_REACH**4
    return taper


class SmoothSum:
    """`weights @` the smooth and linear covariance of anchors with points, a cacheful at a time.

    Mapping spends its time here.
    """

    def __init__(self, weights: np.ndarray, anchors: np.ndarray, linear: float = 0) -> None:
        self._slopes = (linear * weights @ anchors.T).astype(np.float32) if linear else None
        # The term |point| is the distance to one more anchor, at the origin.
        self._constant = (weights @ (_lengths(anchors) + MEAN_VARIANCE)).astype(np.float32)[:, None]
        self._weights = np.column_stack([-weights, weights.sum(axis=1)]).astype(np.float32)
        self._anchors = _anchored(np.pad(anchors, ((0, 0), (0, 1))))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        lifted = _lifted(points)
        sums = np.repeat(self._constant, points.shape[1], axis=1)
        if self._slopes is not None:
            sums += multiply(self._slopes, points)
        for pixels in _slices(points.shape[1], PIXELS_AT_ONCE):
            for anchors in _slices(len(self._anchors), ANCHORS_AT_ONCE):
                distances = multiply(self._anchors[anchors], lifted[:, pixels])
                np.sqrt(distances, out=distances)
                sums[:, pixels] += multiply(self._weights[:, anchors], distances)
        return sums


@dataclass(frozen=True)
class LocalSum:
    """`weights @ local_correlation(anchors, positions)`, passing over anchors out of reach."""

    weights: np.ndarray
    anchors: np.ndarray

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        sums = np.empty((len(self.weights), positions.shape[1]), np.float32)
        order = np.argsort(positions[0], kind="stable")
        for piece in _slices(len(order), PIXELS_AT_ONCE):
            some = positions[:, order[piece]]
            low, high = some.min(axis=1, keepdims=True), some.max(axis=1, keepdims=True)
            near = (np.abs(np.clip(self.anchors, low, high) - self.anchors) < LOCAL_REACH).all(
                axis=0
            )
            covariance = local_correlation(self.anchors[:, near], some)
            sums[:, order[piece]] = multiply(self.weights[:, near], covariance)
        return sums


def _slices(count: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, count, step)]


def _lengths(points: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(points).sum(axis=0) + LEAST_SQUARED_DISTANCE)


def _anchored(anchors: np.ndarray) -> np.ndarray:
    """Rows (-2a, |a|^2, 1), whose product with a column (x, 1, |x|^2) is |a - x|^2."""
    squared = np.square(_lengths(anchors)) * (1 + ROUNDING_ROOM)
    ones = np.full(len(squared), 1 + ROUNDING_ROOM)
    return np.ascontiguousarray(np.vstack([-2 * anchors, squared, ones]).T, np.float32)


def _lifted(points: np.ndarray) -> np.ndarray:
    lifted = np.empty((len(points) + 2, points.shape[1]), np.float32)
    lifted[:-2], lifted[-2], lifted[-1] = points, 1, np.einsum("dp,dp->p", points, points)
    return lifted
