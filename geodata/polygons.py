"""Polygons on a grid. A pixel is in a polygon when its centre is."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Sequence

import numpy as np
from osgeo import gdal, ogr

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..core.windows import Window
from .failures import unchecked
from .grid import Grid
from .places import point_wkb
from .sources import Vector
from .vectors import Part, place

MOST_TESTED = 2**20  # pixels of one polygon's bounding box; a larger one is tested on a lattice


class Polygons:
    """Those of the parts that are polygons and whose bounding box meets the grid."""

    def __init__(self, parts: Sequence[Part], grid: Grid) -> None:
        self._grid = grid
        self._parts: list[Part] = []
        self._wkb: list[bytes] = []  # in pixel positions
        boxes = []
        for part in parts:
            if part.is_polygon and np.isfinite(part.rings[0]).all():
                rings = [grid.positions(ring) for ring in part.rings]
                if (box := grid.window_around(rings[0])).size:
                    self._parts.append(part)
                    self._wkb.append(polygon_wkb(rings))
                    boxes.append(box)
        self._boxes = np.array(boxes, np.int64).reshape(-1, 4)

    def __len__(self) -> int:
        return len(self._wkb)

    @property
    def window(self) -> Window:
        """The window around them all."""
        starts, ends = self._boxes[:, :2].min(axis=0), self._boxes[:, 2:].max(axis=0)
        return Window(*starts.tolist(), *ends.tolist())

    def mask(self, window: Window) -> np.ndarray:
        """Which of a window's pixels are in any polygon."""
        near = (self._boxes[:, :2] < window[2:]) & (self._boxes[:, 2:] > window[:2])
        return _burn([self._wkb[index] for index in np.flatnonzero(near.all(axis=1))], window)

    def each(self) -> Iterator[tuple[Part, np.ndarray]]:
        """Each part with its pixels. One too small to hold a centre has the pixel it lies in."""
        for part, wkb, box in zip(self._parts, self._wkb, self._boxes.tolist()):
            window = Window(*box)
            step = math.ceil(math.sqrt(window.size / MOST_TESTED))
            rows, columns = step * np.array(np.nonzero(_burn([wkb], window, step)), np.int64)
            pixels = self._grid.pixels_of(window, rows * window.shape[1] + columns)
            if not len(pixels):
                pixels = self._grid.pixels_at(self._grid.positions(inner_point(part)[None]))
            yield part, pixels[pixels >= 0]


def read_area(vector: Vector, grid: Grid, monitor: Monitor) -> Polygons:
    shapes = place(vector, "AREA", grid.frame, monitor)
    if not any(part.is_polygon for part in shapes.parts):
        raise TruthTrailError(f"{shapes.title} holds no polygons. Draw one, or leave AREA out.")
    area = Polygons(shapes.parts, grid)
    if not area:
        raise shapes.outside(grid)
    return area


def inner_point(part: Part) -> np.ndarray:
    """A point itself, or a point well inside a polygon; a vertex if it has no inside."""
    if part.is_polygon:
        with unchecked():
            point = ogr.CreateGeometryFromWkb(polygon_wkb(part.rings)).PointOnSurface()
            if point is not None and not point.IsEmpty():
                return np.array(point.GetPoint_2D())
    return np.array(part.rings[0][0])


def are_within(points: Sequence[Sequence[float]], wkb: bytes) -> np.ndarray:
    shape = ogr.CreateGeometryFromWkb(wkb)
    west, east, south, north = shape.GetEnvelope()
    found = ((np.array(points) >= (west, south)) & (np.array(points) <= (east, north))).all(axis=1)
    with unchecked():  # an invalid polygon counts as its box
        for index in np.flatnonzero(found):
            found[index] = shape.Intersects(ogr.CreateGeometryFromWkb(point_wkb(*points[index])))
    return found


def polygon_wkb(rings: list[np.ndarray]) -> bytes:
    head = struct.pack("<BII", 1, ogr.wkbPolygon, len(rings))
    return head + b"".join(struct.pack("<I", len(r)) + r.astype("<f8").tobytes() for r in rings)


def _burn(polygons: list[bytes], window: Window, step: int = 1) -> np.ndarray:
    """Whether every `step`-th pixel of a window, down and across, is in any of the polygons."""
    height, width = (math.ceil(side / step) for side in window.shape)
    if not polygons:
        return np.zeros((height, width), bool)
    canvas = gdal.GetDriverByName("MEM").Create("", width, height, 1, gdal.GDT_Byte)
    inset = (step - 1) / 2
    canvas.SetGeoTransform((window.left - inset, step, 0, window.top - inset, 0, step))
    with unchecked():  # GDAL 3.11 warns that this driver has a new name
        store = ogr.GetDriverByName("Memory").CreateDataSource("")
    layer = store.CreateLayer("polygons")
    for wkb in polygons:
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(wkb))
        layer.CreateFeature(feature)
    with unchecked():  # it warns that positions have no CRS
        gdal.RasterizeLayer(canvas, [1], layer, burn_values=[1])
    return np.asarray(canvas.ReadAsArray(), bool)
