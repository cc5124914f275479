"""Stops and legs, and their files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from osgeo import gdal, ogr

from .crs import spatial_reference
from .outputs import Draft, writing

DRIVERS = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".geojson": "GeoJSON"}
FIELD_TYPES = {int: ogr.OFTInteger64, float: ogr.OFTReal, str: ogr.OFTString}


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

    def wkt(self, row: Row) -> str:
        return f"{self.geometry} ({', '.join(f'{x!r} {y!r}' for x, y in row.vertices)})"


def write_table(table: Table, draft: Draft) -> None:
    driver = DRIVERS[draft.path.suffix.lower()]
    reference = spatial_reference(table.crs)
    options = ["ENCODING=UTF-8"] if driver == "ESRI Shapefile" else []
    if driver == "GeoJSON" and reference.GetAuthorityName(None) != "EPSG":
        options = ["RFC7946=YES"]  # longitude and latitude, as the file can name no other CRS
    kind = ogr.wkbPoint if table.geometry == "Point" else ogr.wkbLineString
    with writing(draft.target.path):
        dataset = gdal.GetDriverByName(driver).Create(str(draft.path), 0, 0, 0, gdal.GDT_Unknown)
    with writing(draft.target.path):
        layer = dataset.CreateLayer(draft.layer, reference, kind, options)
    with writing(draft.target.path):
        for name, python_type in table.fields.items():
            layer.CreateField(ogr.FieldDefn(name, FIELD_TYPES[python_type]))
        layer.StartTransaction()
        for row in table.rows:
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(table.wkt(row)))
            for name, value in row.values.items():
                feature[name] = value
            layer.CreateFeature(feature)
        layer.CommitTransaction()
        dataset.FlushCache()  # closing would write the rest too, but cannot raise
        del layer, dataset
