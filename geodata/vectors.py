"""Vector layers as plain points, lines and polygons."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..core.errors import TruthTrailError, counted, listed
from ..core.progress import Monitor
from .crs import Frame, as_text, spatial_reference
from .failures import checked, open_layers, unchecked
from .grid import Grid, describe_extent
from .sources import ALL_FIELDS, Feature, LayerPath, PathLike, Vector, VectorSource, no_such_field

UNREADABLE = "Check that the file is there, whole, and a vector layer."
POINT, LINE, POLYGON = range(3)
NOUNS = ("point", "line", "polygon")
PLAIN_LINE = b"\1\2\0\0\0"  # how the WKB of a flat line starts; a count and the vertices follow


def read_vector(source: VectorSource, parameter: str, field: str | None = None) -> Vector:
    """A layer's features, each with its value of `field`."""
    if isinstance(source, Vector):
        return replace(source, crs=source.crs and as_text(spatial_reference(source.crs)))
    name = os.path.basename(source)
    title = f"{parameter} {name!r}"
    _dataset, layer = open_layer(source, title)
    value_of = _reader(layer, field, title)
    with checked(f"{title} cannot be read", UNREADABLE):
        features = [Feature(row.GetFID(), wkb_of(row), value_of(row)) for row in layer]
    stored = LayerPath(LayerPath.parse(source).path, layer.GetName())
    names = dict.fromkeys((definition.GetName() for definition in layer.schema), str)
    return Vector(name, as_text(layer.GetSpatialRef()), features, stored, names)


def open_layer(source: PathLike, title: str) -> tuple[gdal.Dataset, ogr.Layer]:
    """The layer lives only as long as its dataset."""
    origin = LayerPath.parse(source)
    with checked(f"{title} cannot be opened", UNREADABLE):
        dataset = open_layers(origin.path)
    if dataset.GetDriver().ShortName == "OSM":  # unread, its other layers would overflow
        origin = origin._replace(layer=origin.layer or "lines")
        dataset.ExecuteSQL(f"SET interest_layers = {origin.layer}")
    return dataset, _chosen_layer(dataset, origin.layer, title)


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


def _reader(layer: ogr.Layer, field: str | None, title: str) -> Callable[[ogr.Feature], object]:
    names = [definition.GetName() for definition in layer.schema]
    if field is None:
        return lambda row: None
    if field == ALL_FIELDS:
        return lambda row: {name: row.GetFieldAsString(i) for i, name in enumerate(names)}
    index = layer.GetLayerDefn().GetFieldIndex(field)
    if index < 0:
        raise no_such_field(title, field, names)
    return lambda row: row.GetField(index)


def wkb_of(row: ogr.Feature) -> bytes | None:
    geometry = row.GetGeometryRef()
    return None if geometry is None else bytes(geometry.ExportToIsoWkb())


class Part(NamedTuple):
    """A point, as one ring of one vertex; a line, as one ring; or a polygon."""

    feature: int  # its index among the layer's features
    rings: list[np.ndarray]  # each (vertices, 2)
    kind: int

    @property
    def is_polygon(self) -> bool:
        return self.kind == POLYGON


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


def place(vector: Vector, parameter: str, frame: Frame, monitor: Monitor) -> Shapes:
    """A layer's points and polygons, in the frame's CRS."""
    title = f"{parameter} {vector.name!r}"
    parts = parts_of(vector, title, (POINT, POLYGON), monitor)
    if not parts:
        return Shapes(title, [], "nothing")
    if bool(vector.crs) != bool(frame.crs):
        monitor.warn(f"Only one of {title} and the image has a CRS. They are taken to share it.")
    extent = describe_extent(np.concatenate([part.rings[0] for part in parts]))
    return Shapes(title, moved(parts, partial(frame.adopt, crs=vector.crs)), extent)


def parts_of(vector: Vector, title: str, kinds: tuple[int, ...], monitor: Monitor) -> list[Part]:
    """Break features into flat, straight-edged parts, and keep those of some kinds."""
    parts = []
    for index, feature in enumerate(vector.features):
        if index % 1000 == 0:
            monitor.advance(0)
        parts += [Part(index, *part) for part in decoded(feature.wkb)]
    parts = [part for part in parts if part.kind in kinds]
    if vector.features and not parts:
        wanted = " or ".join(f"{NOUNS[kind]}s" for kind in kinds)
        raise TruthTrailError(f"{title} holds no {wanted}. Choose a layer that does.")
    if skipped := len(vector.features) - len({part.feature for part in parts}):
        wanted = " or ".join(NOUNS[kind] for kind in kinds)
        monitor.warn(f"{title}: skipped {counted(skipped, 'feature')} with no {wanted}.")
    return parts


def has_line(feature: Feature) -> bool:
    return any(kind == LINE for _, kind in decoded(feature.wkb))


def moved(parts: list[Part], transform: Callable[[np.ndarray], np.ndarray]) -> list[Part]:
    rings = [ring for part in parts for ring in part.rings]
    vertices = transform(np.concatenate([np.empty((0, 2)), *rings]))
    ends = list(accumulate(map(len, rings), initial=0))
    new_rings = (vertices[first:last] for first, last in zip(ends, ends[1:]))
    return [Part(p.feature, [next(new_rings) for _ in p.rings], p.kind) for p in parts]


def decoded(wkb: bytes | None) -> Iterable[tuple[list[np.ndarray], int]]:
    """The rings and kind of each part. A plain line, as most roads are, is read in place."""
    if not wkb:
        return []
    if wkb.startswith(PLAIN_LINE) and len(wkb) > 9 and len(wkb) % 16 == 9:
        return [([np.frombuffer(wkb, "<f8", offset=9).reshape(-1, 2)], LINE)]
    with unchecked():
        return list(_parts(ogr.CreateGeometryFromWkb(wkb)))
    return []


def _parts(geometry: ogr.Geometry | None) -> Iterator[tuple[list[np.ndarray], int]]:
    if geometry is None or geometry.IsEmpty():
        return
    if geometry.HasCurveGeometry():
        geometry = geometry.GetLinearGeometry()
    kind = ogr.GT_Flatten(geometry.GetGeometryType())
    members = map(geometry.GetGeometryRef, range(geometry.GetGeometryCount()))
    if kind == ogr.wkbPoint:
        yield [np.array([geometry.GetPoint_2D()])], POINT
    elif kind == ogr.wkbLineString:
        yield [np.array(geometry.GetPoints(2))], LINE
    elif ogr.GT_IsSubClassOf(kind, ogr.wkbPolygon):
        yield [np.array(ring.GetPoints(2)) for ring in members if not ring.IsEmpty()], POLYGON
    else:
        for member in members:
            yield from _parts(member)
