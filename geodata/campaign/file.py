"""One GeoPackage, in which each change is one transaction."""

from __future__ import annotations

import datetime
import io
import json
import os
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from osgeo import gdal

from ...core.errors import TruthTrailError
from ..crs import as_text
from ..failures import checked, open_layers
from ..outputs import Outputs, writing
from ..site_layer import SiteLayer
from ..sources import LayerPath, PathLike
from . import rows
from .format import COPIES, FORMAT, TABLES
from .rows import Move, Record

PATIENCE_SECONDS = 30  # for another program to let go of the file
DAMAGED = "Check that the file is there, whole, and a campaign."
T = TypeVar("T")


class Overtaken(TruthTrailError):
    """Another run has changed the campaign since this one read it."""


class Tile(NamedTuple):
    uuid: str
    wkb: bytes  # in the campaign's CRS
    features: np.ndarray | None  # None for an empty tile

    @classmethod
    def new(cls, wkb: bytes, features: np.ndarray | None) -> Tile:
        return cls(new_key(), wkb, features)

    def record(self) -> Record:
        features = None if self.features is None else self.features.astype("<f4").tobytes()
        return {"uuid": self.uuid, "wkb": self.wkb, "time": now(), "features": features}


@dataclass
class Change:
    """What one transaction does. Rows are listed by table, with their geometry as `wkb`."""

    settings: dict[str, Any] = field(default_factory=dict)
    added: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))
    updated: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))  # or new
    removed: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))
    moves: list[Move] = field(default_factory=list)
    copies: dict[str, SiteLayer] = field(default_factory=dict)

    def __bool__(self) -> bool:
        tables = *self.added.values(), *self.updated.values(), *self.removed.values()
        return bool(self.settings or self.moves or self.copies or any(tables))


class Campaign:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).resolve()
        self.title = f"CAMPAIGN {self.path.name!r}"
        _patiently(self._load)
        self.arrays = {row["name"]: _array(row["value"]) for row in self.rows("arrays")}
        self._saved_arrays = dict(self.arrays)

    def _load(self) -> None:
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
            self._copies = [name for name in COPIES if package.GetLayerByName(name) is not None]

    @classmethod
    def create(
        cls, path: PathLike, crs: str, arrays: dict[str, np.ndarray], first: Change | None = None
    ) -> Campaign:
        """Start one that will keep `arrays`. It appears with its first change, or not at all."""
        with Outputs() as outputs:
            draft = outputs.draft_all({"CAMPAIGN": path}, (".gpkg",))["CAMPAIGN"]
            with writing(os.fspath(path)):
                package = gdal.GetDriverByName("GPKG").Create(str(draft.path), 0, 0, 0, 0)
            with writing(os.fspath(path)):
                rows.create_tables(package, 1, crs)
                rows.add(package, "settings", _as_rows({"format": 1, "revision": 0}))
                package.FlushCache()
                del package
            if first:
                cls(draft.path).save(first)
            with writing(os.fspath(path)):
                if not os.path.exists(path):
                    draft.path.replace(path)
                elif first:
                    raise Overtaken(f"Another run has started {os.fspath(path)!r}.")
        campaign = cls(path)
        arrays.update(campaign.arrays)
        campaign.arrays = arrays
        return campaign

    def rows(self, table: str) -> list[Record]:
        """In the order of their making. A table of a later format than the file's is empty."""

        def read() -> list[Record]:
            with self._reading() as package:
                is_due = rows.format_of(table) <= self.settings["format"]
                return rows.read(package, table) if is_due else []

        return _patiently(read)

    def count(self, table: str) -> int:
        def read() -> int:
            with self._reading() as package:
                return int(package.GetLayerByName(table).GetFeatureCount())

        return _patiently(read)

    def tiles(self) -> list[Tile]:
        return [
            Tile(row["uuid"], row["wkb"] or b"", _features(row["features"]))
            for row in self.rows("acquired")
        ]

    def copy_of(self, name: str) -> str | None:
        """Where the campaign keeps one of the user's layers, if it has that one."""
        return str(LayerPath(str(self.path), name)) if name in self._copies else None

    def save(self, change: Change) -> None:
        """Make a change, with what is new in `arrays`: all of it or none."""
        settings = {
            name: value
            for name, value in change.settings.items()
            if json.dumps(value) != json.dumps(self.settings.get(name))
        }
        arrays = {k: v for k, v in self.arrays.copy().items() if v is not self._saved_arrays.get(k)}
        if not (replace(change, settings=settings) or arrays):
            return
        settings["revision"] = self.settings["revision"] + 1
        updated = {
            "settings": _as_rows(settings),
            "arrays": [{"name": name, "value": _npy(array)} for name, array in arrays.items()],
            **change.updated,
        }
        _patiently(lambda: self._commit(replace(change, updated=updated)))
        self.settings.update(settings)
        self._saved_arrays.update(arrays)

    def _commit(self, change: Change) -> None:
        with writing(str(self.path)):
            package = open_layers(str(self.path), gdal.OF_UPDATE, ["GPKG"])
        with writing(str(self.path)):
            try:
                rows.succeed(package.StartTransaction())
                if _settings(package).get("revision") != self.settings["revision"]:
                    raise Overtaken(
                        f"Another run has changed {self.title}. Let it finish, and run again."
                    )
                self._apply(change, package)
                package.FlushCache()  # else GDAL's counts and extents would wait for the close
                rows.succeed(package.CommitTransaction())
            except BaseException:
                package.RollbackTransaction()  # the traceback would keep the file locked
                raise

    def _apply(self, change: Change, package: gdal.Dataset) -> None:
        for table, records in change.updated.items():  # the settings first, which takes the lock
            rows.update(package, table, records)
        for version in range(self.settings["format"], change.settings.get("format", 0)):
            rows.create_tables(package, version + 1, self.crs)
        for name, layer in change.copies.items():
            rows.copy_in(package, name, layer)
        for move in change.moves:
            rows.move(package, move)
        for table, records in change.removed.items():
            rows.remove(package, table, records)
        for table, records in change.added.items():
            rows.add(package, table, records)

    @contextmanager
    def _reading(self) -> Iterator[gdal.Dataset]:
        # Only a writer can roll back what a killed one left half done.
        mode = gdal.OF_UPDATE * Path(f"{self.path}-journal").exists()
        with checked(f"{self.title} cannot be opened", DAMAGED):
            package = open_layers(str(self.path), mode, ["GPKG"])
        with checked(f"{self.title} cannot be read", DAMAGED):
            try:
                yield package
            except (AttributeError, EOFError, KeyError, TypeError, ValueError) as error:
                raise RuntimeError(error) from None


def open_campaign(path: PathLike, outputs: Outputs) -> Campaign | None:
    """The campaign, if it has been started. No output may replace it."""
    if Path(path).suffix.lower() != ".gpkg":
        raise TruthTrailError(f"CAMPAIGN is {str(path)!r}. Name a file that ends in .gpkg.")
    outputs.protect("CAMPAIGN", [LayerPath(str(path), table) for table in (*TABLES, *COPIES)])
    return Campaign(path) if Path(path).exists() else None


def in_turn(job: Callable[[], T]) -> T:
    """Run a job that changes a campaign, and start it anew if another run was quicker."""
    while True:
        try:
            return job()
        except Overtaken:
            continue


def new_key() -> str:
    return str(uuid.uuid4())


def now() -> str:
    return datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")


def _patiently(attempt: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except TruthTrailError as error:
            if "is locked" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.2)


def _settings(package: gdal.Dataset) -> dict[str, Any]:
    return {row["name"]: json.loads(row["value"]) for row in rows.read(package, "settings")}


def _as_rows(settings: Mapping[str, Any]) -> list[Record]:
    return [{"name": name, "value": json.dumps(value)} for name, value in settings.items()]


def _npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def _array(npy: bytes) -> np.ndarray:
    try:
        return np.load(io.BytesIO(npy), allow_pickle=False)
    except (EOFError, ValueError) as error:
        raise TruthTrailError(f"CAMPAIGN has a damaged array ({error}). {DAMAGED}") from None


def _features(blob: bytes | None) -> np.ndarray | None:
    return None if blob is None else np.frombuffer(blob, "<f4")
