"""Vector layers as plain points and polygons in an image's CRS."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..core.errors import TruthTrailError, counted, listed
from ..core.progress import Monitor
from .crs import as_text
from .failures import checked, unchecked
from .grid import Grid, describe_extent
from .sources import Feature, LayerPath, Vector, VectorSource, no_such_field

UNREADABLE = "Check that the file is there, whole, and holds points or polygons."


def read_vector(source: VectorSource, parameter: str, field: str | None = None) -> Vector:
    """A layer's features, each with its value of `field`."""
    if isinstance(source, Vector):
        return source
    origin = LayerPath.parse(source)
    name = os.path.basename(str(origin))
    with checked(f"{parameter} {name!r} cannot be opened", UNREADABLE):
        dataset = gdal.OpenEx(origin.path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
    layer = _chosen_layer(dataset, origin.layer, f"{parameter} {name!r}")
    column = None if field is None else _column(layer, field, f"{parameter} {name!r}")
    with checked(f"{parameter} {name!r} cannot be read", UNREADABLE):
        features = [_feature(row, column) for row in layer]
    stored = LayerPath(origin.path, layer.GetName())
    return Vector(name, as_text(layer.GetSpatialRef()), features, stored)


def _chosen_layer(dataset: gdal.Dataset, wanted: str | None, title: str) -> ogr.Layer:
    every = map(dataset.GetLayerByIndex, range(dataset.GetLayerCount()))
    layers = {layer.GetName(): layer for layer in every if layer.GetGeomType() != ogr.wkbNone}
    if not layers:
        raise TruthTrailError(
            f"{title} is a table without geometry. Give it points first, in QGIS with "
            "Layer > Add Layer > Add Delimited Text Layer."
        )
    if wanted is None and len(layers) == 1:
        return layers.popitem()[1]
    if wanted not in layers:
        raise TruthTrailError(
            f"{title} has the layers {listed(layers)}. Name one, as in 'file.gpkg|layername=name'."
        )
    return layers[wanted]


def _column(layer: ogr.Layer, field: str, title: str) -> int:
    index = int(layer.GetLayerDefn().GetFieldIndex(field))
    if index < 0:
        raise no_such_field(title, field, [definition.GetName() for definition in layer.schema])
    return index


def _feature(row: ogr.Feature, column: int | None) -> Feature:
    geometry = row.GetGeometryRef()
    wkb = None if geometry is None else bytes(geometry.ExportToIsoWkb())
    return Feature(row.GetFID(), wkb, None if column is None else row.GetField(column))


class Part(NamedTuple):
    """A point, as one ring of one vertex, or a polygon."""

    feature: int  # its index among the layer's features
    rings: list[np.ndarray]  # each (vertices, 2), in the image's CRS
    is_polygon: bool


@dataclass(frozen=True)
class Shapes:
    title: str  # for messages
    parts: list[Part]
    extent: str  # in the layer's own coordinates

    def outside(self, grid: Grid) -> TruthTrailError:
        return TruthTrailError(
            f"{self.title} lies wholly outside the image: it spans {self.extent}, and the image "
            f"spans {grid.describe_extent()}, each in its own CRS. "
            "Check for a wrong CRS, or for swapped x and y."
        )


def place(vector: Vector, parameter: str, grid: Grid, monitor: Monitor) -> Shapes:
    """Break features into flat, straight-edged parts, and bring them into the grid's CRS."""
    title = f"{parameter} {vector.name!r}"
    parts = []
    for index, feature in enumerate(vector.features):
        if index % 1000 == 0:
            monitor.advance(0)
        if feature.wkb:
            parts += [Part(index, *part) for part in _parts(_geometry(feature.wkb))]
    if vector.features and not parts:
        raise TruthTrailError(f"{title} holds no points or polygons. Choose a layer that does.")
    if skipped := len(vector.features) - len({part.feature for part in parts}):
        monitor.warn(f"{title}: skipped {counted(skipped, 'feature')} with no point or polygon.")
    if not parts:
        return Shapes(title, [], "nothing")
    if bool(vector.crs) != bool(grid.crs):
        monitor.warn(f"Only one of {title} and the image has a CRS. They are taken to share it.")

    rings = [ring for part in parts for ring in part.rings]
    vertices = np.concatenate(rings)
    ends = np.cumsum([len(ring) for ring in rings])[:-1]
    moved = iter(np.split(grid.adopt(vertices, vector.crs), ends))
    parts = [part._replace(rings=[next(moved) for _ in part.rings]) for part in parts]
    return Shapes(title, parts, describe_extent(vertices))


def _geometry(wkb: bytes) -> ogr.Geometry | None:
    with unchecked():
        return ogr.CreateGeometryFromWkb(wkb)
    return None


def _parts(geometry: ogr.Geometry | None) -> Iterator[tuple[list[np.ndarray], bool]]:
    if geometry is None or geometry.IsEmpty():
        return
    if geometry.HasCurveGeometry():
        geometry = geometry.GetLinearGeometry()
    kind = ogr.GT_Flatten(geometry.GetGeometryType())
    members = map(geometry.GetGeometryRef, range(geometry.GetGeometryCount()))
    if kind == ogr.wkbPoint:
        yield [np.array([geometry.GetPoint_2D()])], False
    elif ogr.GT_IsSubClassOf(kind, ogr.wkbPolygon):
        yield [np.array(ring.GetPoints(2)) for ring in members if not ring.IsEmpty()], True
    else:
        for member in members:
            yield from _parts(member)
