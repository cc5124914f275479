"""An image and its truth as a world to simulate in."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.errors import TruthTrailError, require_number
from ..core.progress import Monitor
from ..core.simulation.season import World
from ..core.simulation.trials import FOLDS, MOST_KNOWN, truth_of
from ..core.windows import Window
from ..geodata.grid import Grid
from ..geodata.legend import Legend
from ..geodata.outputs import Outputs
from ..geodata.polygons import Polygons
from ..geodata.sampling import Region, sample_pixels
from ..geodata.sources import ImageSource, LayerPath
from ..geodata.truth import Truth, open_truth
from .study import Study
from .travel import Travel
from .trip import Trip

MOST_WINDOWS = 1024  # 17 million pixels: a scene up to that size is sampled evenly
FLAT_GROUND = "+proj=aeqd +datum=WGS84 +units=m"


class Known(NamedTuple):
    world: World
    legend: Legend
    pixels: np.ndarray
    around: np.ndarray  # (9, n): the classes of each pixel's 3 x 3
    ends: np.ndarray  # home and the end, as positions on the grid


def survey_truth(
    study: Study,
    truth: ImageSource,
    travel: Travel,
    pixel_size: float | None,
    outputs: Outputs,
    monitor: Monitor,
) -> Known:
    """Sample the pixels whose class is known, and describe them as `plan` would."""
    grid, travel = _measured(study, travel, pixel_size)
    trip = Trip(grid.frame, study.image.name, travel, outputs, monitor.part(0, 0))
    known = open_truth(truth, study.grid, monitor)
    with closing(known.raster):
        outputs.protect("TRUTH", map(LayerPath, known.raster.files))
        region = Region(study.window, partial(_is_known, known, study.area), MOST_WINDOWS)
        pixels = sample_pixels(
            study.scene.image, region, MOST_KNOWN, study.seed, study.workers, monitor.part(0, 0.3)
        ).pixels
        legend, around = known.classes_around(pixels, monitor.part(0.3, 0.3))
    if len(legend.classes) < 2 or len(pixels) < FOLDS:
        raise TruthTrailError(
            f"TRUTH {known.raster.name!r} must give two classes or more, on {FOLDS} pixels or more "
            "that have data in the image. Check that the two overlap, and TRUTH's nodata value."
        )
    space, (features,) = study.features([pixels], monitor.part(0.3, 0.8))
    day = trip.day(grid.centres(pixels), monitor.part(0.8, 1))
    world = World(space, features, truth_of(around), day)
    return Known(world, legend, pixels, around, grid.positions(np.array([trip.home, trip.end])))


def _is_known(truth: Truth, area: Polygons | None, window: Window) -> np.ndarray:
    return truth.mask(window) & area.mask(window) if area else truth.mask(window)


def _measured(study: Study, travel: Travel, pixel_size: float | None) -> tuple[Grid, Travel]:
    """A grid with true distances, and travel from a home on it: by default, the centre."""
    grid = study.grid
    positions = np.array([[grid.width, grid.height]] * 2) / 2
    if travel.home is not None:
        positions[:] = _position(grid, travel.home, travel.home_crs)
    if travel.end is not None:
        positions[1] = _position(grid, travel.end, travel.end_crs)
    if pixel_size is not None:
        require_number("PIXEL_SIZE", pixel_size, 0.001, 10_000)
        if travel.has_layers:
            raise TruthTrailError(
                "PIXEL_SIZE replaces the image's place on Earth, which ROADS, DEM and BARRIERS "
                "need. Leave it or them out."
            )
        grid = replace(grid, geotransform=(0, pixel_size, 0, 0, 0, -pixel_size), crs=FLAT_GROUND)
    elif not grid.crs:
        raise TruthTrailError(
            f"The image {study.image.name!r} has no CRS, so distances on it are unknown. "
            "Give PIXEL_SIZE, in metres."
        )
    home, end = ((x, y) for x, y in grid.coordinates(positions).tolist())
    return grid, replace(travel, home=home, home_crs=None, end=end, end_crs=None)


def _position(grid: Grid, point: tuple[float, float], crs: str | None) -> np.ndarray:
    return grid.positions(grid.frame.adopt(np.array([point], float), crs or ""))[0]
