"""A classifier run over a whole scene, block by block."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..core.errors import TruthTrailError
from ..core.learning.classifier import Classifier, Prediction
from ..core.progress import Monitor
from ..core.windows import Window
from ..geodata.legend import Legend
from ..geodata.map_files import TILE, MapWriter
from ..geodata.outputs import Draft
from ..geodata.polygons import Polygons
from .scene import Scene
from .study import Study


def block_side(scene: Scene, classifier: Classifier) -> int:
    """Large blocks waste less on their halo; small ones stay in the cache and take less memory."""
    return 2 * TILE if scene.context.halo and classifier.class_count <= 32 else TILE


def render(
    study: Study,
    classifier: Classifier,
    legend: Legend,
    drafts: dict[str, Draft],
    compress: bool,
    monitor: Monitor,
) -> None:
    """Write those of CLASSES, ENTROPY and PROBABILITIES that have a draft."""
    if not drafts:
        return
    scene, grid = study.scene, study.grid
    mapped = study.window.snapped(TILE).overlap(grid.window)
    windows = mapped.tiles(block_side(scene, classifier))
    task = partial(_predict, scene, classifier, study.area, "PROBABILITIES" in drafts)
    is_empty = True
    with MapWriter(drafts, grid, legend.classes, compress) as writer:
        for window, prediction in zip(windows, study.workers.map(task, windows, monitor)):
            if prediction:
                writer.write(window, prediction)
                is_empty = False
        if is_empty:
            raise TruthTrailError("AREA holds no pixel with data. Draw it larger, or leave it out.")
        writer.finish()


def _predict(
    scene: Scene, classifier: Classifier, area: Polygons | None, probabilities: bool, window: Window
) -> Prediction | None:
    """The map of a window, or None if it is all nodata."""
    inside = area.mask(window) if area else np.ones(window.shape, bool)
    if not inside.any():
        return None
    block = scene.describe(window)
    rows, columns = window.within(block.window)
    if not (block.valid[rows, columns] & inside).any():
        return None
    wanted = block.valid.copy()
    wanted[rows, columns] &= inside
    planes = classifier.predict(block, wanted, probabilities)
    return Prediction(*(plane[..., rows, columns] for plane in planes))
