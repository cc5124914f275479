"""The default context: a pixel, its neighbours, and the landscape around it."""

from __future__ import annotations

import numpy as np

from ..linear import Projection, first_equal
from ..windows import Window
from .clusters import cluster_centres
from .features import FeatureBlock, Group
from .filters import box_sum, cell_sum, trimmed

CELL = 3
CLUSTERS = 24
TEXTURED_COMPONENTS = 3
WHITENING = 0.15  # of histograms and textures
# Each smoothing is the sides of the box filters that are applied in turn, with its group's weight.
MEAN_SMOOTHINGS = {(3,): 5.0, (5, 5): 5.0}  # in pixels
HISTOGRAM_SMOOTHINGS = {(3, 3): 2.0, (15, 15): 1.5}  # in cells
TEXTURE_SMOOTHINGS = {(3, 3): 0.7, (15, 15): 1.5}  # in cells


def _reach(smoothing: tuple[int, ...]) -> int:
    return sum(side // 2 for side in smoothing)


HALO_CELLS = max(map(_reach, HISTOGRAM_SMOOTHINGS))
HALO = CELL * HALO_CELLS


class Multiscale:
    """Components, their local means, histograms of spectral clusters, texture and position.

    Every average is over valid pixels alone, so nodata never leaks into its neighbours.
    """

    halo = HALO
    cell = CELL
    has_position = True

    def __init__(self, sample: np.ndarray, rng: np.random.Generator) -> None:
        centres = cluster_centres(sample.astype(float), CLUSTERS, rng)
        # The nearest centre c is the one with the largest x.c - |c|^2 / 2.
        self._closeness = Projection.about(
            np.zeros(len(sample)), centres.T, -np.square(centres).sum(axis=0) / 2
        )
        self._texture_floor = 0.03 * sample[:TEXTURED_COMPONENTS].std(axis=1)[:, None, None]
        self.groups: tuple[Group, ...] = (
            Group(len(sample)),
            *(Group(len(sample), weight) for weight in MEAN_SMOOTHINGS.values()),
            *(
                Group(centres.shape[1], weight, WHITENING)
                for weight in HISTOGRAM_SMOOTHINGS.values()
            ),
            *(
                Group(len(self._texture_floor), weight, WHITENING)
                for weight in TEXTURE_SMOOTHINGS.values()
            ),
            Group(2),
        )

    def describe(self, components: np.ndarray, valid: np.ndarray, window: Window) -> FeatureBlock:
        weight = valid.astype(np.float32)
        of_cells = [
            *self._histograms(components, valid),
            *self._textures(components[:TEXTURED_COMPONENTS], weight),
            _position(window),
        ]
        of_pixels = _local_means(components, weight)
        return FeatureBlock(window, trimmed(valid, HALO), of_pixels, np.concatenate(of_cells), CELL)

    def _histograms(self, components: np.ndarray, valid: np.ndarray) -> list[np.ndarray]:
        """For each smoothing, the square roots of the clusters' shares around each cell."""
        nearest = np.empty(valid.shape, np.uint8)
        for top in range(0, len(valid), 16):  # few rows at a time, to stay in the cache
            closeness = self._closeness(components[:, top : top + 16].reshape(len(components), -1))
            nearest[top : top + 16].ravel()[:] = first_equal(closeness, closeness.max(axis=0))
        nearest[~valid] = CLUSTERS
        clusters = np.arange(len(self._closeness.offset), dtype=np.uint8)[:, None, None]
        counts = cell_sum((nearest == clusters).view(np.uint8), CELL).astype(np.float32)
        histograms = []
        for smoothing in HISTOGRAM_SMOOTHINGS:
            near = _around_cells(counts, smoothing)
            near /= np.maximum(near.sum(axis=0), 1)
            histograms.append(np.sqrt(near, out=near))
        return histograms

    def _textures(self, components: np.ndarray, weight: np.ndarray) -> list[np.ndarray]:
        """For each smoothing, the mean log of each component's deviation within cells."""
        count = cell_sum(weight, CELL)
        divisor = np.maximum(count, 1)
        mean = cell_sum(components, CELL) / divisor
        variance = cell_sum(np.square(components), CELL) / divisor - np.square(mean)
        roughness = np.log(np.sqrt(np.maximum(variance, 0)) + self._texture_floor) * count
        return [
            _around_cells(roughness, smoothing) / np.maximum(_around_cells(count, smoothing), 1)
            for smoothing in TEXTURE_SMOOTHINGS
        ]


def _around_cells(planes: np.ndarray, smoothing: tuple[int, ...]) -> np.ndarray:
    """Smoothed sums for the window's own cells, from planes of cells that include the halo."""
    return box_sum(trimmed(planes, HALO_CELLS - _reach(smoothing)), *smoothing)


def _local_means(components: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The components themselves, then their mean under each smoothing."""
    own = trimmed(components, HALO)
    means = np.empty((1 + len(MEAN_SMOOTHINGS), *own.shape), np.float32)
    means[0] = own
    for planes, smoothing in zip(means[1:], MEAN_SMOOTHINGS):
        margin = HALO - _reach(smoothing)
        share = 1 / np.maximum(box_sum(trimmed(weight, margin), *smoothing), 1)
        box_sum(trimmed(components, margin), *smoothing, out=planes)
        planes *= share
    return means.reshape(-1, *own.shape[1:])


def _position(window: Window) -> np.ndarray:
    top, left, bottom, right = window
    return np.mgrid[top:bottom:CELL, left:right:CELL].astype(np.float32)
