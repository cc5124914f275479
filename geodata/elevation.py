"""A DEM, for walking times."""

from __future__ import annotations

import re
from contextlib import closing
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..core.travel.terrain import Elevation
from ..core.windows import Window
from .crs import Ground, spatial_reference
from .failures import checked
from .grid import Grid
from .image import DAMAGED, Image

FINEST = 10.0  # metres: finer detail is boulders and ditches, which a walker steps around
MOST_CELLS = 9_000_000
EARTHS_HEIGHTS = (-500, 9000)  # metres: all else is a void, declared or not
UNITS = {"m|met(er|re)s?": 1, ".*(ft|foot|feet).*": 0.3048, "cm|centimet(er|re)s?": 0.01}


def read_elevation(
    dem: Image, places: np.ndarray, margin: float, ground: Ground, monitor: Monitor
) -> Elevation:
    """The heights within `margin` of the box around (n, 2) places, all in metres."""
    title = f"DEM {dem.name!r}"
    if len(dem.bands) != 1:
        raise TruthTrailError(f"{title} has several bands. Choose a raster of heights.")
    if not dem.grid.crs:
        raise TruthTrailError(f"{title} has no CRS. Set one in the layer's properties.")
    ground = ground.for_crs(dem.grid.crs)
    box = _lattice(places.min(axis=0) - margin, places.max(axis=0) + margin)
    positions = dem.grid.positions(dem.grid.frame.unwrap(ground.from_metres(box)))
    window = dem.grid.window_around(np.nan_to_num(positions))
    if min(window.shape) < 2:
        raise TruthTrailError(f"{title} lies nowhere near the stops. Check its CRS and extent.")

    with closing(_coarsened(dem, window, ground)) as view:
        heights = view.read(view.grid.window).values[0] * _metres_per_unit(dem, monitor)
    heights[(heights < EARTHS_HEIGHTS[0]) | (heights > EARTHS_HEIGHTS[1])] = np.nan
    elevation = _placed(heights, view.grid, ground)
    if missing := np.isnan(elevation.at(elevation.cells(places))).mean():
        monitor.warn(f"{title} has no height at {missing:.1%} of the places. There it is flat.")
    return elevation


def _lattice(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return low + np.indices((8, 8)).reshape(2, -1).T / 7 * (high - low)


def _placed(heights: np.ndarray, grid: Grid, ground: Ground) -> Elevation:
    cells = _lattice(np.zeros(2), np.array(grid.window.shape))
    return Elevation.placed(
        heights, cells - 0.5, ground.to_metres(grid.coordinates(cells[:, ::-1]))
    )


def _coarsened(dem: Image, window: Window, ground: Ground) -> Image:
    """A view of a window, with no more cells than walking needs."""
    corner = np.array([window.left, window.top]) + np.array([[0, 0], [1, 0]])
    cell = np.linalg.norm(np.diff(ground.to_metres(dem.grid.coordinates(corner)), axis=0))
    step = max(int(FINEST / cell), int(np.ceil(np.sqrt(window.size / MOST_CELLS))))
    height, width = (max(side // step, 2) for side in window.shape)
    area = [window.left, window.top, *window.shape[::-1]]
    with checked(f"DEM {dem.name!r} cannot be read", DAMAGED):
        view = gdal.Translate("", dem.path, format="VRT", srcWin=area, width=width, height=height)
    dem.close()
    grid = Grid(height, width, view.GetGeoTransform(), dem.grid.crs)
    return replace(dem, path=view.GetMetadata("xml:VRT")[0], grid=grid)


def _metres_per_unit(dem: Image, monitor: Monitor) -> float:
    dataset = gdal.Open(dem.path)
    band = dataset.GetRasterBand(dem.bands[0].number)
    unit, reference = band.GetUnitType().lower(), spatial_reference(dem.grid.crs)
    metres = next((size for name, size in UNITS.items() if re.fullmatch(name, unit)), None)
    if not metres and (unit or (reference.IsProjected() and reference.GetLinearUnits() != 1)):
        named = f"has heights in {unit!r}" if unit else "names no unit for its heights"
        monitor.warn(f"DEM {dem.name!r} {named}. They are taken as metres.")
    return float(band.GetScale() or 1) * (metres or 1)
