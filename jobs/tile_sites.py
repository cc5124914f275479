"""The sites of a tile job: the user's own or a grid, and their features."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import TruthTrailError, listed
from ..core.progress import Monitor
from ..geodata.crs import Frame
from ..geodata.outputs import Outputs
from ..geodata.site_layer import open_sites
from ..geodata.sites import EMPTY, FEATURES, TileSites
from ..geodata.sources import VectorSource
from ..geodata.tiles.grids import covering, tile_layer
from ..geodata.tiles.source import FileSource
from ..geodata.vectors import place
from .study import read_input


class Tiling(NamedTuple):
    """What a grid is made from."""

    source: FileSource | None
    area: VectorSource | None
    tile_size: float | None


def field_names(given: Sequence[str] | str | None) -> list[str]:
    return re.split(r"\s*[;,]\s*", given) if isinstance(given, str) and given else list(given or ())


def read_tile_sites(
    parameter: str,
    source: VectorSource,
    fields: Sequence[str | None],
    outputs: Outputs,
    monitor: Monitor,
    if_present: Sequence[str] = (),
) -> TileSites:
    layer = open_sites(source, parameter)
    outputs.protect(parameter, [layer.origin] if layer.origin else [])
    present = [name for name in layer.fields if name.lower() in if_present]
    return TileSites(layer, parameter, [*fields, *present], monitor)


def sites_or_grid(
    sites: VectorSource | None,
    fields: Sequence[str | None],
    grid: Tiling,
    outputs: Outputs,
    monitor: Monitor,
) -> TileSites:
    if sites is None:
        return _grid_of_tiles(*grid, outputs, monitor)
    if grid.area is not None:
        raise TruthTrailError("AREA is for making a grid. Give it or SITES, not both.")
    found = read_tile_sites("SITES", sites, fields, outputs, monitor, [FEATURES])
    found.require_some()
    return found


def _grid_of_tiles(
    source: FileSource | None,
    area: VectorSource | None,
    tile_size: float | None,
    outputs: Outputs,
    monitor: Monitor,
) -> TileSites:
    """Over the source if it has an extent, or else over the area."""
    if not tile_size or (source is None and area is None):
        raise TruthTrailError("Give SITES, or TILE_SIZE for a grid over the source or an AREA.")
    polygons = None if area is None else read_input("AREA", area, outputs)
    if source is not None and (source.files or polygons is None):
        grid = source.tiling(tile_size)
    elif polygons is not None and (
        parts := place(polygons, "AREA", Frame(polygons.crs), monitor).parts
    ):
        grid = covering(np.concatenate([part.rings[0] for part in parts]), polygons.crs, tile_size)
    else:
        raise TruthTrailError("AREA holds no polygons. Draw one.")
    layer = open_sites(tile_layer(grid, polygons, monitor), "The grid of")
    across, down = np.hypot(*np.reshape(grid.geotransform, (2, 3))[:, 1:])
    monitor.info(f"The grid's tiles measure {across:.6g} x {down:.6g}, in the units of its CRS.")
    return TileSites(layer, "The grid of", [], monitor)


def read_features(sites: TileSites, fields: Sequence[str]) -> dict[int, np.ndarray | None]:
    """By site, from numeric fields or one binary one. An empty tile has None."""
    binary = [name for name in fields if sites.layer.fields[sites.field_named(name)] is bytes]
    if binary and len(fields) > 1:
        raise TruthTrailError(f"{sites.title}: {binary[0]!r} holds all features. Name it alone.")
    if binary:
        rows, cells = sites.column(binary[0])
        blobs = {row: bytes(cell) for row, cell in zip(rows.tolist(), cells.tolist()) if len(cell)}
        sizes = {len(blob) for blob in blobs.values() if blob != EMPTY}
        if len(sizes) > 1 or any(size % 4 for size in sizes):
            raise TruthTrailError(
                f"{sites.title}: {binary[0]!r} holds {listed(sorted(sizes))} bytes. Each site "
                "needs the same number of float32 values."
            )
        vectors = {row: np.frombuffer(blob, "<f4") for row, blob in blobs.items()}
        return {row: v if np.isfinite(v).any() else None for row, v in vectors.items()}
    columns = list(map(sites.numbers, fields))
    rows = np.unique(np.concatenate([column.rows for column in columns]))
    table = np.full((len(rows), len(fields)), np.nan)
    for index, column in enumerate(columns):
        table[np.searchsorted(rows, column.rows), index] = column.values
    return dict(zip(rows.tolist(), table))
