"""Features from a point cloud: the shapes of the surface within a tile."""

from __future__ import annotations

import threading
from collections.abc import MutableMapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import TruthTrailError
from ...core.progress import Monitor
from ...core.sensing.surfaces import FEWEST_POINTS, describe_surface
from ..crs import metres_in_unit, spatial_reference
from ..grid import Grid
from .cloud_file import CloudFile
from .grids import covering
from .source import Outline

SUFFIXES = (".las", ".laz")
KEPT_POINTS = 10_000_000  # for the next tiles: 240 MB


class Cloud:
    """A file, or a folder of them as surveys deliver it."""

    def __init__(
        self, path: Path, memory: MutableMapping[str, np.ndarray], monitor: Monitor
    ) -> None:
        paths = [path]
        if path.is_dir():
            paths = sorted(file for file in path.iterdir() if file.suffix.lower() in SUFFIXES)
        if not paths:
            raise TruthTrailError(f"CLOUD {path.name!r} has no .las or .laz file. Choose another.")
        self._parts = [CloudFile(file, memory) for file in paths]
        self._monitor, self._indexing = monitor, threading.Lock()
        largest = max(part.block_size for part in self._parts)
        self._kept_block = lru_cache(KEPT_POINTS // largest)(_sorted_block)
        self.name, self.files = path.name, tuple(map(str, paths))
        self.crs = _shared_crs(self._parts)
        self.recipe: dict[str, Any] = {"CLOUD": "surface normals"}
        self._corners = np.array([end for part in self._parts for end in (part.low, part.high)])
        unit = metres_in_unit(self.crs, self._corners.mean(axis=0))
        self._metres = {part: (*unit, self._height_unit(part)) for part in self._parts}

    def tiling(self, metres: float) -> Grid:
        return covering(self._corners, self.crs, metres)

    def covers(self, tile: Outline) -> bool:
        return tile.is_mostly_within(self._corners.min(axis=0), self._corners.max(axis=0))

    def describe(self, tile: Outline) -> np.ndarray | None:
        if not self.covers(tile):
            return None
        low, high = tile.vertices.min(axis=0), tile.vertices.max(axis=0)
        with self._indexing:
            blocks = [
                (p, b) for p in self._parts for b in p.blocks_within(low, high, self._monitor)
            ]
        found = [np.empty((0, 3))]
        for part, block in blocks:
            points = (self._kept_block if isinstance(block, int) else _sorted_block)(part, block)
            points = points[slice(*np.searchsorted(points[:, 0], (low[0], high[0])))]
            points = points[tile.holds(points[:, 0], points[:, 1])]
            found.append((points - (*low, 0)) * self._metres[part])
        points = np.concatenate(found)
        return describe_surface(points) if len(points) >= FEWEST_POINTS else None

    def close(self) -> None:
        self._kept_block.cache_clear()

    def _height_unit(self, part: CloudFile) -> float:
        """Unless the file says otherwise, heights are in the unit of x and y, or in metres."""
        if not self.crs:
            return 1.0
        reference = spatial_reference(self.crs)
        return part.height_unit or (reference.GetLinearUnits() if reference.IsProjected() else 1.0)


def _sorted_block(part: CloudFile, block: Any) -> np.ndarray:
    points = part.read(block)
    return np.asfortranarray(points[np.argsort(points[:, 0])])


def _shared_crs(parts: list[CloudFile]) -> str:
    stated = {part.crs: part.path.name for part in parts if part.crs}
    first = next(iter(stated), "")
    for crs, name in stated.items():
        if not spatial_reference(crs).IsSame(spatial_reference(first)):
            raise TruthTrailError(
                f"CLOUD: {stated[first]!r} and {name!r} differ in their CRS. Reproject one."
            )
    return first
