"""An image as features, read window by window."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.errors import TruthTrailError, look_up
from ..core.learning.bands import REDUCTIONS, Reduction, useless_bands
from ..core.learning.context import CONTEXTS, Context
from ..core.learning.features import FeatureBlock
from ..core.linear import multiply
from ..core.progress import Monitor
from ..core.windows import Window
from ..core.workers import Workers
from ..geodata.grid import Cluster
from ..geodata.image import Image
from ..geodata.sampling import Region, Sample, sample_pixels

SAMPLE_SIZE = 8000
VALUES_AT_ONCE = 2**20  # bands x pixels, so that hundreds of bands take no more memory than ten
GATHERING_SIDE = 256  # scattered pixels within one such square share a read


@dataclass(frozen=True)
class Scene:
    image: Image
    reduction: Reduction
    context: Context
    sample: np.ndarray  # the pixels that the reduction and the context were fitted to

    def describe(self, window: Window) -> FeatureBlock:
        """The features of a window, or of a slightly larger one that is whole cells."""
        if not self.context.halo:
            # Nothing mixes pixels, so the reduction can share one product with the model.
            bands, valid = self._centred(window)
            block = self.context.describe(bands.reshape(-1, *window.shape), valid, window)
            return replace(block, pending=self.reduction.matrix)
        window = window.snapped(self.context.cell)
        outer = window.grown(self.context.halo)
        components = np.zeros((len(self.reduction.axes), *outer.shape), np.float32)
        valid = np.zeros(outer.shape, bool)
        top, left, bottom, right = outer.overlap(self.image.grid.window)
        step = max(VALUES_AT_ONCE // (len(self.image.bands) * (right - left)), 1)
        for row in range(top, bottom, step):
            strip = Window(row, left, min(row + step, bottom), right)
            rows, columns = strip.within(outer)
            bands, valid[rows, columns] = self._centred(strip)
            reduced = multiply(self.reduction.matrix, bands)
            components[:, rows, columns] = reduced.reshape(-1, *strip.shape)
        return self.context.describe(components, valid, window)

    def _centred(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """A window's centred (bands, pixels), and which of its (rows, columns) are valid."""
        values, valid, has_gaps = self.image.read(window)
        return self.reduction.centre(values.reshape(len(values), -1), has_gaps), valid

    def features_at(self, pixels: np.ndarray, workers: Workers, monitor: Monitor) -> np.ndarray:
        """The (features, pixels) vectors of any pixels; NaN for those on nodata."""
        clusters = self.image.grid.gather(pixels, GATHERING_SIDE)
        features = np.empty(
            (len(pixels), sum(group.size for group in self.context.groups)), np.float32
        )
        for cluster, found in zip(clusters, workers.map(partial(_gather, self), clusters, monitor)):
            features[cluster.indices] = found.T
        return np.ascontiguousarray(features.T)


def _gather(scene: Scene, cluster: Cluster) -> np.ndarray:
    return scene.describe(cluster.window).at(cluster.rows, cluster.columns)


def survey(
    image: Image, reduction: str, context: str, seed: int, workers: Workers, monitor: Monitor
) -> Scene:
    """Fit the reduction and the context, once, to a sample of the whole image."""
    fit_reduction = look_up("REDUCTION", reduction, REDUCTIONS)
    fit_context = look_up("CONTEXT", context, CONTEXTS)
    sample = _sample(image, seed, workers, monitor)
    if useless := useless_bands(sample.values):
        if len(useless) == len(image.bands):
            raise TruthTrailError(
                f"The image {image.name!r} is the same everywhere. Choose another IMAGE."
            )
        for index, reason in useless.items():
            monitor.info(f"Band {image.bands[index].number} {reason}, and is left out.")
        # Such a band can make nodata look valid, so the sample is drawn again without it.
        return survey(image.without(list(useless)), reduction, context, seed, workers, monitor)
    if share := np.isnan(sample.values).any(axis=0).mean():
        monitor.info(f"About {share:.1%} of the pixels lack some bands, and are used without them.")
    reduce = fit_reduction(sample.values)
    fitted = fit_context(reduce(sample.values), np.random.default_rng(seed))
    return Scene(image, reduce, fitted, sample.pixels)


def _sample(image: Image, seed: int, workers: Workers, monitor: Monitor) -> Sample:
    sample = sample_pixels(image, Region(image.grid.window), SAMPLE_SIZE, seed, workers, monitor)
    if not len(sample.pixels):
        raise TruthTrailError(
            f"The image {image.name!r} is all nodata. Check its nodata value, or choose another."
        )
    return sample
