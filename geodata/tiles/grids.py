"""A grid of tiles as a layer of sites."""

from __future__ import annotations

import numpy as np

from ...core.errors import TruthTrailError
from ...core.progress import Monitor
from ..crs import metres_in_unit
from ..grid import Grid
from ..polygons import read_area
from ..site_layer import MOST_SITES
from ..sources import Feature, Vector

CORNERS = np.array([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]])
SQUARE = np.dtype([("order", "u1"), ("head", "<u4", 3), ("vertices", "<f8", (5, 2))])  # as WKB
MOST_CELLS = 50 * MOST_SITES  # in the box around an area


def covering(points: np.ndarray, crs: str, metres: float) -> Grid:
    """North-up tiles whose centres are in the points' box, with edges at multiples of a side."""
    side = metres / metres_in_unit(crs, points.mean(axis=0))
    low, high = np.round([points.min(axis=0) / side, points.max(axis=0) / side])
    width, height = np.maximum(high - low, 1).tolist()
    low = np.where(high > low, low, np.floor((points.min(axis=0) + points.max(axis=0)) / side / 2))
    (west, south), (across, down) = (low * side).tolist(), side.tolist()
    return Grid(int(height), int(width), (west, across, 0, south + height * down, 0, -down), crs)


def tile_layer(grid: Grid, area: Vector | None, monitor: Monitor) -> Vector:
    """A square for each cell whose centre is in the area, with an empty field for its class."""
    if area is None:
        _require_few(grid.window.size, MOST_SITES)
        cells = np.arange(grid.window.size)
    else:
        polygons = read_area(area, grid, monitor)
        _require_few(polygons.window.size, MOST_CELLS)
        cells = grid.pixels_of(polygons.window, np.flatnonzero(polygons.mask(polygons.window)))
        _require_few(len(cells), MOST_SITES)
        if not len(cells):
            raise TruthTrailError("No tile has its centre in AREA. Choose a smaller TILE_SIZE.")
    squares = np.empty(len(cells), SQUARE)
    squares["order"], squares["head"] = 1, (3, 1, len(CORNERS))
    positions = np.column_stack(np.divmod(cells, grid.width)[::-1])
    squares["vertices"] = grid.coordinates(positions[:, None] + CORNERS)
    wkbs = squares.view(f"V{SQUARE.itemsize}").tolist()
    features = list(map(Feature, (cells + 1).tolist(), wkbs))
    return Vector("tiles", grid.crs, features, fields={"class": str})


def _require_few(count: int, most: int) -> None:
    if count > most:
        raise TruthTrailError(
            f"TILE_SIZE makes a grid of {count:,} tiles, and the limit is {MOST_SITES:,}. It is "
            "in metres: choose a larger one, or a smaller AREA."
        )
