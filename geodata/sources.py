"""The forms in which a job takes its inputs: paths, or layers that QGIS has already read."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Union

from ..core.errors import TruthTrailError, listed

PathLike = Union[str, "os.PathLike[str]"]
ALL_FIELDS = "*"  # in place of a field's name
SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*")  # in an address: a password, and a query that signs it


@dataclass(frozen=True)
class Raster:
    """An image for GDAL to open, with settings that replace those in its file."""

    path: str
    crs: str | None = None
    # For a band, counted from 1: the (lowest, highest) ranges of stored values that are nodata.
    nodata: Mapping[int, Sequence[tuple[float, float]]] = field(default_factory=dict)


class Feature(NamedTuple):
    id: int
    wkb: bytes | None
    value: object = None  # of the class field; for ROADS and SITES, a mapping of all fields


@dataclass(frozen=True)
class Vector:
    """Features in memory."""

    name: str
    crs: str  # "" for the image's
    features: Sequence[Feature]
    origin: LayerPath | None = None  # where they are stored, so that no output replaces them
    fields: Mapping[str, type] = field(default_factory=dict)  # by default, as the values suggest


class StoredVector(NamedTuple):
    """A layer for GDAL to open, with a CRS that replaces the one in its file."""

    location: str
    crs: str | None = None


class LayerPath(NamedTuple):
    """A file, and perhaps one of its layers."""

    path: str
    layer: str | None = None

    @classmethod
    def parse(cls, text: PathLike) -> LayerPath:
        """Read QGIS's notation.

        >>> LayerPath.parse("season.gpkg|layername=labels")
        LayerPath(path='season.gpkg', layer='labels')
        """
        path, _, layer = os.fspath(text).partition("|layername=")
        return cls(path, layer or None)

    def __str__(self) -> str:
        return f"{self.path}|layername={self.layer}" if self.layer else self.path


ImageSource = Union[PathLike, Sequence[PathLike], Raster]
VectorSource = Union[PathLike, Vector]


def by_ranges(path: str) -> str:
    """GDAL downloads all of a bare address, but only the bytes that it needs of /vsicurl/."""
    return f"/vsicurl/{path}" if re.match("https?://", path) else path


def is_remote(path: str) -> bool:
    return bool(re.match(r"/vsi(curl|s3|gs|az|adls|oss|swift)[/?]", path))


def without_secrets(path: str) -> str:
    """A path that may be shown and stored.

    >>> without_secrets("/vsicurl/https://me:word@example.org/a.tif?token=1")
    '/vsicurl/https://example.org/a.tif'
    """
    return SECRETS.sub("", path) if is_remote(path) else path


def no_such_field(title: str, field: str, fields: list[str]) -> TruthTrailError:
    problem = f"has no field {field!r}" if field else "needs a CLASS_FIELD"
    return TruthTrailError(f"{title} {problem}. Name one of its fields: {listed(fields)}.")
