"""A layer of sites, which may be a million: scanned by column, and fetched by row."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from osgeo import ogr

from ..core.errors import TruthTrailError
from .crs import as_text, spatial_reference
from .failures import checked
from .sources import Feature, LayerPath, StoredVector, Vector, VectorSource
from .tables import FIELD_TYPES
from .vectors import UNREADABLE, open_layer, wkb_of

MOST_SITES = 2_000_000
BATCH = 16384
READS_COLUMNS = hasattr(ogr.Layer, "GetArrowStreamAsNumPy")  # from GDAL 3.6
PYTHON_TYPES = {ogr.OFTInteger: int} | {
    kind: python_type for python_type, kind in FIELD_TYPES.items() if python_type is not bool
}


class Column(NamedTuple):
    """The cells of a field that are not NULL."""

    rows: np.ndarray
    values: np.ndarray


class Batch(NamedTuple):
    ids: np.ndarray
    wkbs: np.ndarray  # of bytes or None; or of one width, as numpy's void type
    columns: dict[str, Column]


class SiteLayer(Protocol):
    name: str
    crs: str
    origin: LayerPath | None
    fields: dict[str, type]  # dates and times come as ISO text

    def scan(self, fields: Sequence[str]) -> Iterator[Batch]: ...

    def fetch(self, rows: np.ndarray, ids: np.ndarray) -> Iterator[Feature]:
        """Some features with all their fields, given their places in the scan and their IDs."""
        ...


def open_sites(source: VectorSource | StoredVector, parameter: str) -> SiteLayer:
    return _InMemory(source) if isinstance(source, Vector) else _InFile(source, parameter)


class _InMemory:
    def __init__(self, vector: Vector) -> None:
        self.name, self.origin, self._features = vector.name, vector.origin, vector.features
        self.crs = vector.crs and as_text(spatial_reference(vector.crs))
        self.fields = dict(vector.fields) or _guessed_fields(vector.features)

    def scan(self, fields: Sequence[str]) -> Iterator[Batch]:
        for start in range(0, len(self._features), BATCH):
            ids, wkbs, records = zip(*self._features[start : start + BATCH])
            columns = {
                name: _column(
                    _objects([record.get(name) if record else None for record in records])
                )
                for name in fields
            }
            yield Batch(np.array(ids), _objects(wkbs), columns)

    def fetch(self, rows: np.ndarray, ids: np.ndarray) -> Iterator[Feature]:
        return map(self._features.__getitem__, rows.tolist())


class _InFile:
    def __init__(self, source: Any, parameter: str) -> None:
        stored = source if isinstance(source, StoredVector) else StoredVector(os.fspath(source))
        self.name = os.path.basename(stored.location)
        self._title = f"{parameter} {self.name!r}"
        self._dataset, self._layer = open_layer(stored.location, self._title)
        self.origin: LayerPath | None = LayerPath.parse(stored.location)._replace(
            layer=self._layer.GetName()
        )
        self.crs = as_text(
            spatial_reference(stored.crs) if stored.crs else self._layer.GetSpatialRef()
        )
        self.fields: dict[str, type] = {
            field.GetName(): bool
            if field.GetSubType() == ogr.OFSTBoolean
            else PYTHON_TYPES.get(field.GetType(), str)
            for field in self._layer.schema
        }
        if not READS_COLUMNS:
            raise TruthTrailError(f"Reading {self._title} by its path needs GDAL 3.6 or later.")

    def scan(self, fields: Sequence[str]) -> Iterator[Batch]:
        layer = self._layer
        layer.SetIgnoredFields([name for name in self.fields if name not in fields])
        id_name, shape_name = layer.GetFIDColumn() or "OGC_FID", layer.GetGeometryColumn()
        with checked(f"{self._title} cannot be read", UNREADABLE):
            batches = iter(layer.GetArrowStreamAsNumPy([f"MAX_FEATURES_IN_BATCH={BATCH}"]))
        while True:
            with checked(f"{self._title} cannot be read", UNREADABLE):
                batch = next(batches, None)
            if batch is None:
                break
            shapes = batch[shape_name or "wkb_geometry"]
            if np.ma.isMaskedArray(shapes):
                shapes = _objects(shapes.tolist())
            columns = {name: _column(batch[name], self.fields[name] is str) for name in fields}
            yield Batch(np.array(batch[id_name]), shapes, columns)
        del batches
        layer.SetIgnoredFields([])

    def fetch(self, rows: np.ndarray, ids: np.ndarray) -> Iterator[Feature]:
        """One pass for many, which are in the layer's order; a look-up each for a few."""
        layer, wanted = self._layer, set(ids.tolist())
        layer.ResetReading()
        is_many = len(ids) > BATCH and (np.diff(rows) > 0).all()
        found = (
            (row for row in layer if row.GetFID() in wanted)
            if is_many
            else map(layer.GetFeature, ids.tolist())
        )
        fields = list(enumerate(self.fields.items()))
        for row in found:
            record = {name: field_value(row, i, kind) for i, (name, kind) in fields}
            yield Feature(row.GetFID(), wkb_of(row), record)


def field_value(row: ogr.Feature, index: int, kind: type) -> object:
    if not row.IsFieldSetAndNotNull(index):
        return None
    if kind is bytes:
        return bytes(row.GetFieldAsBinary(index))
    if kind in (int, float, bool):
        return row.GetField(index)
    text = row.GetFieldAsString(index)
    return text.replace("/", "-") if issubclass(kind, datetime.date) else text


def _objects(values: Sequence[object]) -> np.ndarray:
    array = np.empty(len(values), object)
    array[:] = values
    return array


def _column(cells: np.ndarray, is_text: bool = False) -> Column:
    is_set = ~np.ma.getmaskarray(cells)
    if cells.dtype == object:
        is_set &= np.array([cell is not None for cell in np.ma.getdata(cells)])
    values = np.ma.getdata(cells)[is_set]
    if is_text:
        values = _objects([_text(value) for value in values.tolist()])
    return Column(np.flatnonzero(is_set), values)


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _guessed_fields(features: Sequence[Feature]) -> dict[str, type]:
    """For each field, the one type that holds all its values."""
    records = (feature.value.items() for feature in features if isinstance(feature.value, Mapping))
    kinds: dict[str, set[type]] = {}
    for name, value in chain.from_iterable(records):
        kinds.setdefault(name, set()).add(
            type(value.item() if isinstance(value, np.generic) else value)
        )
    return {
        name: next((kind for kind, within in WIDENING if found - {type(None)} <= within), str)
        for name, found in kinds.items()
    }


WIDENING: list[tuple[type, set[type]]] = [
    (str, set()),
    (bool, {bool}),
    (int, {bool, int}),
    (float, {bool, int, float}),
    (bytes, {bytes}),
]
