"""The campaign file: one GeoPackage, in which each change is one transaction."""

from __future__ import annotations

import datetime
import io
import json
import os
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..core.errors import TruthTrailError
from .crs import as_text, spatial_reference
from .failures import checked, open_layers
from .outputs import Outputs, writing
from .sources import PathLike
from .tables import create_layer, set_field
from .vectors import wkb_of

FORMAT = 1
PATIENCE_SECONDS = 30  # for another program to let go of the file
TABLES: dict[str, dict[str, type]] = {
    "settings": {"name": str, "value": str},
    "arrays": {"name": str, "value": bytes},
    "acquired": {"uuid": str, "time": datetime.datetime, "features": bytes},
}
UNIQUE_KEYS = (
    "CREATE UNIQUE INDEX settings_key ON settings (name)",
    "CREATE UNIQUE INDEX arrays_key ON arrays (name)",
    "CREATE UNIQUE INDEX acquired_key ON acquired (uuid)",
)
DAMAGED = "Check that the file is there, whole, and a campaign."


class Tile(NamedTuple):
    uuid: str
    wkb: bytes  # in the campaign's CRS
    features: np.ndarray | None  # None for an empty tile

    @classmethod
    def new(cls, wkb: bytes, features: np.ndarray | None) -> Tile:
        return cls(str(uuid.uuid4()), wkb, features)


class Campaign:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).resolve()
        self.title = f"CAMPAIGN {self.path.name!r}"
        with self._reading() as package:
            if package.GetLayerByName("settings") is None:
                raise RuntimeError("it has no settings")
            self.settings = _settings(package)
            version = self.settings.get("format")
            if not isinstance(version, int):
                raise RuntimeError("it has no format version")
            if version > FORMAT:
                raise TruthTrailError(
                    f"{self.title} has format {version}, and this TruthTrail reads up to {FORMAT}. "
                    "Update the plugin."
                )
            self.crs = as_text(package.GetLayerByName("acquired").GetSpatialRef())
            self.arrays = {row["name"]: _array(row) for row in _rows(package, "arrays")}
        self._saved_arrays = dict(self.arrays)

    @classmethod
    def create(cls, path: PathLike, crs: str, arrays: dict[str, np.ndarray]) -> Campaign:
        """Start one that will keep `arrays`."""
        with Outputs() as outputs:
            draft = outputs.draft_all({"CAMPAIGN": path}, (".gpkg",))["CAMPAIGN"]
            with writing(os.fspath(path)):
                package = gdal.GetDriverByName("GPKG").Create(str(draft.path), 0, 0, 0, 0)
            with writing(os.fspath(path)):
                for name, fields in TABLES.items():
                    kind = ogr.wkbMultiPolygon if name == "acquired" else ogr.wkbNone
                    create_layer(
                        package, name, spatial_reference(crs) if crs else None, kind, fields
                    )
                _put(package, "settings", _as_rows({"format": FORMAT, "revision": 0}))
                for statement in UNIQUE_KEYS:
                    package.ExecuteSQL(statement)
                package.FlushCache()
                del package
                if not os.path.exists(path):  # else another run was quicker
                    draft.path.replace(path)
        campaign = cls(path)
        arrays.update(campaign.arrays)
        campaign.arrays = arrays
        return campaign

    def tiles(self) -> list[Tile]:
        with self._reading() as package:
            return [
                Tile(row["uuid"], wkb_of(row) or b"", _features(row))
                for row in _rows(package, "acquired")
            ]

    def save(self, tiles: list[Tile], settings: Mapping[str, Any]) -> None:
        """Add or replace tiles, settings and what has changed in `arrays`: all or none."""
        settings = {
            k: v for k, v in settings.items() if json.dumps(v) != json.dumps(self.settings.get(k))
        }
        arrays = {k: v for k, v in self.arrays.copy().items() if v is not self._saved_arrays.get(k)}
        if not (tiles or settings or arrays):
            return
        now = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")
        rows = {
            tile.uuid: {
                "time": now,
                "features": None
                if tile.features is None
                else tile.features.astype("<f4").tobytes(),
                "wkb": tile.wkb,
            }
            for tile in tiles
        }
        settings["revision"] = self.settings["revision"] + 1
        change = {
            "settings": _as_rows(settings),
            "arrays": {name: {"value": _npy(array)} for name, array in arrays.items()},
            "acquired": rows,
        }
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                self._commit(change)
                break
            except TruthTrailError as error:
                if "is locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        self.settings.update(settings)
        self._saved_arrays.update(arrays)

    def _commit(self, change: Mapping[str, Mapping[str, dict[str, Any]]]) -> None:
        with writing(str(self.path)):
            package = open_layers(str(self.path), gdal.OF_UPDATE, ["GPKG"])
        with writing(str(self.path)):
            try:
                _succeed(package.StartTransaction())
                if _settings(package).get("revision") != self.settings["revision"]:
                    raise TruthTrailError(
                        f"Another run has changed {self.title}. Let it finish, and run again."
                    )
                for table, rows in change.items():
                    _put(package, table, rows)
                _succeed(package.CommitTransaction())
            except BaseException:
                package.RollbackTransaction()  # the traceback would keep the file locked
                raise

    @contextmanager
    def _reading(self) -> Iterator[gdal.Dataset]:
        with checked(f"{self.title} cannot be opened", DAMAGED):
            package = open_layers(str(self.path), drivers=["GPKG"])
        with checked(f"{self.title} cannot be read", DAMAGED):
            try:
                yield package
            except (AttributeError, EOFError, KeyError, TypeError, ValueError) as error:
                raise RuntimeError(error) from None


def _settings(package: gdal.Dataset) -> dict[str, Any]:
    return {row["name"]: json.loads(row["value"]) for row in _rows(package, "settings")}


def _as_rows(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: {"value": json.dumps(value)} for name, value in settings.items()}


def _rows(package: gdal.Dataset, table: str) -> list[ogr.Feature]:
    return list(package.GetLayerByName(table))


def _put(package: gdal.Dataset, table: str, rows: Mapping[str, dict[str, Any]]) -> None:
    """Write rows by their key, which is a table's first field."""
    layer, key = package.GetLayerByName(table), next(iter(TABLES[table]))
    for name, values in rows.items():
        layer.SetAttributeFilter("{} = '{}'".format(key, name.replace("'", "''")))
        old = next(iter(layer), None)
        layer.SetAttributeFilter(None)
        row = ogr.Feature(layer.GetLayerDefn()) if old is None else old
        for field, value in {key: name, **values}.items():
            if field == "wkb":
                row.SetGeometry(ogr.CreateGeometryFromWkb(value))
            else:
                set_field(row, row.GetFieldIndex(field), value)
        _succeed(layer.CreateFeature(row) if old is None else layer.SetFeature(row))


def _succeed(code: int) -> None:
    """Stop at the first failure, so that half a change is never committed."""
    if code:
        raise RuntimeError(gdal.GetLastErrorMsg())


def _npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def _array(row: ogr.Feature) -> np.ndarray:
    return np.load(io.BytesIO(row.GetFieldAsBinary("value")), allow_pickle=False)


def _features(row: ogr.Feature) -> np.ndarray | None:
    if not row.IsFieldSetAndNotNull("features"):
        return None
    return np.frombuffer(row.GetFieldAsBinary("features"), "<f4")
