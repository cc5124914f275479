"""The rows of a campaign's tables, read and written through OGR."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..crs import spatial_reference
from ..site_layer import SiteLayer, field_value
from ..tables import create_layer, own_columns, set_field
from ..vectors import wkb_of
from .format import FORMATS, TABLES

Record = dict[str, Any]  # a row's fields, with its `wkb`, and its `fid` once it is stored


class Move(NamedTuple):
    """A stored row goes to another table as it is by then, with whatever was edited in QGIS."""

    source: str
    fid: int
    target: str
    values: Record


def format_of(table: str) -> int:
    return next(version for version, tables in FORMATS.items() if table in tables)


def create_tables(package: gdal.Dataset, version: int, crs: str) -> None:
    reference = spatial_reference(crs) if crs else None
    for name, schema in FORMATS[version].items():
        create_layer(package, name, reference, schema.geometry, schema.fields).SyncToDisk()
        if version == 1:  # later tables may be edited in QGIS, whose copy of a row has its key
            package.ExecuteSQL(f"CREATE UNIQUE INDEX {name}_key ON {name} ({schema.key})")


def read(package: gdal.Dataset, table: str) -> list[Record]:
    layer = _layer(package, table)
    index_of = layer.GetLayerDefn().GetFieldIndex
    fields = [(name, index_of(name), kind) for name, kind in TABLES[table].fields.items()]
    if lost := [name for name, index, _ in fields if index < 0]:
        raise RuntimeError(f"its table {table!r} has lost the field {lost[0]!r}")
    return [
        {name: field_value(row, index, kind) for name, index, kind in fields}
        | {"fid": row.GetFID(), "wkb": wkb_of(row)}
        for row in layer
    ]


def add(package: gdal.Dataset, table: str, records: Iterable[Record]) -> None:
    layer = _layer(package, table)
    for record in records:
        given = {name: value for name, value in record.items() if value is not None}
        succeed(layer.CreateFeature(_filled(ogr.Feature(layer.GetLayerDefn()), given)))


def update(package: gdal.Dataset, table: str, records: Iterable[Record]) -> None:
    """Set the fields that each record has, in the row with its key, or else in a new one."""
    layer, key = _layer(package, table), TABLES[table].key
    for record in records:
        layer.SetAttributeFilter("{} = '{}'".format(key, record[key].replace("'", "''")))
        old = next(iter(layer), None)
        layer.SetAttributeFilter(None)
        if old is None:
            add(package, table, [record])
        else:
            succeed(layer.SetFeature(_filled(old, record)))


def remove(package: gdal.Dataset, table: str, records: Iterable[Record]) -> None:
    for record in records:
        succeed(_layer(package, table).DeleteFeature(record["fid"]))


def move(package: gdal.Dataset, wanted: Move) -> None:
    """Fields that the user has added to the first table end up in `other`."""
    source, target = _layer(package, wanted.source), _layer(package, wanted.target)
    old = source.GetFeature(wanted.fid)
    if old is None:
        raise RuntimeError(f"a row of {wanted.source!r} was deleted meanwhile")
    new = ogr.Feature(target.GetLayerDefn())
    succeed(new.SetFrom(old))
    known = TABLES[wanted.source].fields
    if own := {name: v for name, v in old.items().items() if name not in known and v is not None}:
        new["other"] = " ".join([*filter(None, [old["other"]]), json.dumps(own, default=str)])
    succeed(target.CreateFeature(_filled(new, wanted.values)))
    succeed(source.DeleteFeature(wanted.fid))


def copy_in(package: gdal.Dataset, name: str, source: SiteLayer) -> None:
    """Store one of the user's layers, with its own fields, CRS and feature IDs."""
    if package.GetLayerByName(name) is not None:
        succeed(package.DeleteLayer(name))
    batches = [(batch.ids, batch.wkbs.tolist()) for batch in source.scan([])]
    ids = np.concatenate([np.empty(0, int), *(ids for ids, _ in batches)])
    heads = {bytes(wkb[:5]): wkb for _, wkbs in batches for wkb in wkbs if wkb}
    kinds = [ogr.CreateGeometryFromWkb(bytes(wkb)).GetGeometryType() for wkb in heads.values()]
    kind = kinds[0] if len(kinds) == 1 else ogr.wkbUnknown
    reference = spatial_reference(source.crs) if source.crs else None
    layer = create_layer(package, name, reference, kind, source.fields, own_columns(source.fields))
    for feature in source.fetch(np.arange(len(ids)), ids):
        row = _filled(ogr.Feature(layer.GetLayerDefn()), {"wkb": feature.wkb})
        for index, field in enumerate(source.fields):
            if isinstance(feature.value, dict) and feature.value.get(field) is not None:
                set_field(row, index, feature.value[field])
        row.SetFID(feature.id)
        succeed(layer.CreateFeature(row))


def succeed(code: int) -> None:
    """Stop at the first failure, so that half a change is never committed."""
    if code:
        raise RuntimeError(gdal.GetLastErrorMsg())


def _layer(package: gdal.Dataset, table: str) -> ogr.Layer:
    layer = package.GetLayerByName(table)
    if layer is None:
        raise RuntimeError(gdal.GetLastErrorMsg() or f"it has lost its table {table!r}")
    return layer


def _filled(row: ogr.Feature, record: Record) -> ogr.Feature:
    for name, value in record.items():
        if name == "wkb" and value:
            row.SetGeometryDirectly(ogr.CreateGeometryFromWkb(value))
        elif name not in ("wkb", "fid"):
            set_field(row, row.GetFieldIndex(name), value)
    return row
