"""The layers that jobs give, and their files."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from osgeo import gdal, ogr, osr

from ..core.progress import LOGGING, Monitor
from .crs import Transform, spatial_reference
from .outputs import Draft, writing

DRIVERS = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".geojson": "GeoJSON"}
GEOMETRY_TYPES = {
    "Point": ogr.wkbPoint,
    "LineString": ogr.wkbLineString,
    "MultiPolygon": ogr.wkbMultiPolygon,
}
FIELD_TYPES: dict[type, int] = {
    int: ogr.OFTInteger64,
    float: ogr.OFTReal,
    str: ogr.OFTString,
    bool: ogr.OFTInteger,
    bytes: ogr.OFTBinary,
    datetime.date: ogr.OFTDate,
    datetime.datetime: ogr.OFTDateTime,
}


class Writable(Protocol):
    @property
    def geometry(self) -> str: ...

    @property
    def crs(self) -> str: ...

    @property
    def fields(self) -> dict[str, type]: ...

    def shapes(self) -> Iterator[tuple[ogr.Geometry, Mapping[str, Any]]]:
        """Each feature's geometry and values. Those that it lacks are NULL."""
        ...


class Row(NamedTuple):
    vertices: Sequence[tuple[float, float]]  # one for a point
    values: dict[str, Any]


@dataclass(frozen=True)
class Table:
    """A layer of points or lines. Field names fit a shapefile's ten characters."""

    geometry: str  # "Point" or "LineString"
    crs: str
    fields: dict[str, type]
    rows: list[Row]

    def column(self, field: str) -> list[Any]:
        return [row.values[field] for row in self.rows]

    def in_crs(self, crs: str) -> Table:
        transform = Transform(self.crs, crs)
        rows = [Row(transform(np.array(xy)).tolist(), values) for xy, values in self.rows]
        return replace(self, crs=crs, rows=rows)

    def where(self, field: str, value: object) -> Table:
        return replace(self, rows=[row for row in self.rows if row.values[field] == value])

    def wkt(self, row: Row) -> str:
        return f"{self.geometry} ({', '.join(f'{x!r} {y!r}' for x, y in row.vertices)})"

    def shapes(self) -> Iterator[tuple[ogr.Geometry, Mapping[str, Any]]]:
        return ((ogr.CreateGeometryFromWkt(self.wkt(row)), row.values) for row in self.rows)


def write_table(table: Writable, draft: Draft, monitor: Monitor = LOGGING) -> None:
    """Only a GeoPackage holds binary fields. Other formats go without them."""
    driver = DRIVERS[draft.path.suffix.lower()]
    reference = spatial_reference(table.crs) if table.crs else None
    fields = {n: kind for n, kind in table.fields.items() if kind is not bytes or driver == "GPKG"}
    options = ["ENCODING=UTF-8"] if driver == "ESRI Shapefile" else []
    if driver == "GeoJSON" and reference and reference.GetAuthorityName(None) != "EPSG":
        options = ["RFC7946=YES"]  # longitude and latitude, as the file can name no other CRS
    if driver == "GPKG":
        options = own_columns(fields)
    kind = GEOMETRY_TYPES[table.geometry]
    with writing(draft.target.path):
        dataset = gdal.GetDriverByName(driver).Create(str(draft.path), 0, 0, 0, gdal.GDT_Unknown)
    with writing(draft.target.path):
        layer = create_layer(dataset, draft.layer, reference, kind, fields, options)
        definition = layer.GetLayerDefn()
        layer.StartTransaction()
        for row, (shape, values) in enumerate(table.shapes()):
            if row % 1000 == 0:
                monitor.advance(0)
            feature = ogr.Feature(definition)
            feature.SetGeometryDirectly(shape)
            for index, name in enumerate(fields):  # GeoJSON has no field that no row sets
                set_field(feature, index, values.get(name))
            layer.CreateFeature(feature)
        layer.CommitTransaction()
        dataset.FlushCache()  # closing would write the rest too, but cannot raise
        del layer, dataset


def create_layer(
    dataset: gdal.Dataset,
    name: str,
    reference: osr.SpatialReference | None,
    kind: int,
    fields: Mapping[str, type],
    options: Sequence[str] = (),
) -> ogr.Layer:
    layer = dataset.CreateLayer(name, reference, kind, list(options))
    if layer is None:
        raise RuntimeError(f"no layer {name!r}")
    for field, python_type in fields.items():
        definition = ogr.FieldDefn(field, FIELD_TYPES[python_type])
        if python_type is bool:
            definition.SetSubType(ogr.OFSTBoolean)
        layer.CreateField(definition)
    return layer


def set_field(feature: ogr.Feature, index: int, value: object) -> None:
    if value is None:
        feature.SetFieldNull(index)
    elif isinstance(value, bytes):
        feature.SetFieldBinaryFromHexString(index, value.hex())
    elif isinstance(value, str):
        feature.SetFieldString(index, value)
    elif isinstance(value, int):
        feature.SetFieldInteger64(index, value)
    else:
        feature[index] = value


def own_columns(fields: Mapping[str, type]) -> list[str]:
    """Options that keep a GeoPackage's own two columns clear of the fields."""
    return [f"FID={_unused('fid', fields)}", f"GEOMETRY_NAME={_unused('geom', fields)}"]


def _unused(name: str, fields: Mapping[str, type]) -> str:
    return _unused(name + "_", fields) if name in map(str.lower, fields) else name
