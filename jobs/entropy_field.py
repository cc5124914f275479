"""A tile round's entropy field, as a raster over its sites."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..core.learning.classifier import Prediction
from ..core.progress import Monitor
from ..core.sensing.pool import Terrain
from ..core.sensing.rounds import Eve
from ..core.sensing.strategy import in_pieces
from ..geodata.grid import Grid
from ..geodata.legend import MapClass
from ..geodata.map_files import MapWriter
from ..geodata.outputs import Draft
from ..geodata.sites import TileSites

CELLS = 300  # along the longer side


def write_field(eve: Eve, sites: TileSites, drafts: dict[str, Draft], monitor: Monitor) -> None:
    """Each cell takes its side information, if there is any, from the nearest site."""
    grid, terrain = _grid_around(sites), eve.pool.terrain
    positions = terrain.locate(grid.centres(np.arange(grid.window.size)) * sites.unit)
    side = np.empty((0, grid.window.size), np.float32)
    if len(terrain.side):
        tree = cKDTree(terrain.positions.T, balanced_tree=False, compact_nodes=False)
        side = terrain.side[:, tree.query(positions.T)[1]]
    field = in_pieces(eve.round.entropy, Terrain(positions, side), monitor)
    field = field.astype(np.float32).reshape(grid.window.shape)
    with MapWriter(drafts, grid, [MapClass(0, "", "")], compress=False) as writer:
        writer.write(grid.window, Prediction(np.zeros(field.shape, np.uint8), field, np.empty(0)))
        writer.finish()


def _grid_around(sites: TileSites) -> Grid:
    """Cells that are square on the ground, and cover the tiles."""
    reach = sites.places.sides.max() / 2 * np.sqrt(sites.unit.prod()) / sites.unit
    low, high = sites.centres.min(axis=0) - reach, sites.centres.max(axis=0) + reach
    cell = (((high - low) * sites.unit).max() or 1) / CELLS / sites.unit
    counts = np.ceil((high - low) / cell - 1e-6).astype(int) + (reach.max() == 0)
    west, north = (low + high) / 2 + counts * cell * (-0.5, 0.5)
    return Grid(int(counts[1]), int(counts[0]), (west, cell[0], 0, north, 0, -cell[1]), sites.crs)
