"""Which bands carry information, and their reduction to a few components."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..linear import multiply, principal_axes, product

MOST_COMPONENTS = 20
WHITENING = 0.25  # power of its variance that divides a component: 0.5 would whiten it fully


def useless_bands(sample: np.ndarray) -> dict[int, str]:
    """The bands of a (bands, pixels) sample that add nothing, each with the reason."""
    useless = {}
    kept: dict[bytes, list[np.ndarray]] = {}
    for band, values in enumerate(sample):
        present = ~np.isnan(values)
        values = values[present].astype(float)
        if not len(values):
            useless[band] = "is all nodata"
        elif values.min() == values.max():
            useless[band] = "is constant"
        else:
            values -= values.mean()
            values /= np.sqrt(values @ values)
            with_same_gaps = kept.setdefault(present.tobytes(), [])
            if any(abs(values @ other) > 1 - 1e-9 for other in with_same_gaps):
                useless[band] = "is a copy of another"
            else:
                with_same_gaps.append(values)
    return useless


@dataclass(frozen=True)
class Reduction:
    """Turns (bands, pixels) into (components, pixels), also where bands are missing (NaN)."""

    mean: np.ndarray
    deviation: np.ndarray
    precision: np.ndarray  # of the standardised bands
    axes: np.ndarray  # (components, bands), for the standardised bands

    @property
    def matrix(self) -> np.ndarray:
        """From centred bands to components."""
        return (self.axes / self.deviation).astype(np.float32)

    def __call__(self, bands: np.ndarray) -> np.ndarray:
        return multiply(self.matrix, self.centre(bands.copy(), has_gaps=True))

    def centre(self, bands: np.ndarray, has_gaps: bool) -> np.ndarray:
        """Subtract the means and fill the gaps, in place. Pixels with no band become 0."""
        bands -= self.mean[:, None]
        if has_gaps:
            self._fill_gaps(bands)
        return bands

    def _fill_gaps(self, centred: np.ndarray) -> None:
        """Give each missing value its Gaussian expectation, given the pixel's other bands."""
        missing = np.isnan(centred)
        np.copyto(centred, 0, where=missing)
        partial = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
        patterns = np.packbits(missing[:, partial], axis=0)
        order = np.lexsort(patterns)
        changes = np.flatnonzero(np.diff(patterns[:, order]).any(axis=0)) + 1
        for pixels in np.split(partial[order], changes) if len(partial) else ():
            gaps = missing[:, pixels[0]]
            regression = -np.linalg.solve(self.precision[np.ix_(gaps, gaps)], self.precision[gaps])
            regression *= self.deviation[gaps, None] / self.deviation
            centred[np.ix_(gaps, pixels)] = regression @ centred[:, pixels]


def fit_pca(sample: np.ndarray) -> Reduction:
    """The principal components of the standardised bands of a (bands, pixels) sample."""
    return _fit(sample, _principal_components)


def fit_best_basis(sample: np.ndarray) -> Reduction:
    """The means of runs of neighbouring, correlated bands, after Kumar, Ghosh and Crawford."""
    return _fit(sample, _merged_neighbours)


def _fit(sample: np.ndarray, axes_from: Callable[[np.ndarray], np.ndarray]) -> Reduction:
    mean = np.nanmean(sample, axis=1, dtype=float)
    deviation = np.nanstd(sample, axis=1, dtype=float)
    correlation = _pairwise_correlation((sample - mean[:, None]) / deviation[:, None])
    precision = np.linalg.inv(correlation + 1e-3 * np.eye(len(sample)))
    return Reduction(mean.astype(np.float32), deviation, precision, axes_from(correlation))


def _principal_components(correlation: np.ndarray) -> np.ndarray:
    variances, axes = principal_axes(correlation, MOST_COMPONENTS)
    # What is left out is noise, so components fainter than that are not amplified.
    noise = max(np.trace(correlation) - variances.sum(), 0)
    return axes / (variances[:, None] + noise) ** WHITENING


def _merged_neighbours(correlation: np.ndarray) -> np.ndarray:
    """Keep merging the two adjacent runs whose least correlated bands are the most correlated."""
    edges = list(range(len(correlation) + 1))
    while len(edges) - 1 > MOST_COMPONENTS:
        weakest = [correlation[a:b, a:b].min() for a, b in zip(edges, edges[2:])]
        del edges[1 + int(np.argmax(weakest))]
    longest_first = sorted(zip(edges, edges[1:]), key=lambda run: run[0] - run[1])
    return np.array([np.eye(len(correlation))[a:b].mean(axis=0) for a, b in longest_first])


def _pairwise_correlation(standardised: np.ndarray) -> np.ndarray:
    """Each pair of bands over the pixels that have both, made a valid correlation matrix."""
    present = (~np.isnan(standardised)).astype(float)
    values = np.nan_to_num(standardised)
    energy = product(np.square(values), present.T)
    correlation = product(values, values.T) / np.maximum(np.sqrt(energy * energy.T), 1e-12)
    variances, vectors = np.linalg.eigh(correlation)
    # Pairs seen on different pixels can contradict each other. A negative variance shows by
    # how much, and smaller ones cannot be trusted.
    return vectors * np.maximum(variances, -variances[0]) @ vectors.T


REDUCTIONS = {"pca": fit_pca, "best-basis": fit_best_basis}
