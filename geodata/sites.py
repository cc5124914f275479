"""The sites of a tile campaign: their places, the fields that were asked for, and copies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from osgeo import ogr

from ..core.errors import TruthTrailError, counted
from ..core.progress import Monitor
from .crs import Frame, metres_in_unit
from .fields import BLANKS, number_in
from .legend import Legend, read_classes
from .places import Places, measure
from .site_layer import MOST_SITES, Column, SiteLayer
from .sources import Feature, no_such_field
from .tables import GEOMETRY_TYPES

FEATURES = "features"  # the binary field
EMPTY = np.array(np.nan, "<f4").tobytes()  # the features of a tile in which nothing was found


class TileSites:
    """The features of a layer that are points or polygons, numbered from 0."""

    def __init__(
        self, layer: SiteLayer, parameter: str, fields: Sequence[str | None], monitor: Monitor
    ) -> None:
        self.layer, self.crs, self.title = layer, layer.crs, f"{parameter} {layer.name!r}"
        names = list({self.field_named(name): None for name in fields if name})
        pieces: dict[str, list[Column]] = {name: [] for name in names}
        ids, measures, count = [np.empty(0, int)], [Places(np.empty((0, 2)), np.empty(0))], 0
        for batch in layer.scan(names):
            monitor.advance(0)
            ids.append(batch.ids)
            measures.append(measure(batch.wkbs))
            for name, column in batch.columns.items():
                pieces[name].append(column._replace(rows=column.rows + count))
            count += len(batch.ids)
            if count > MOST_SITES:
                raise TruthTrailError(
                    f"{self.title} has more than {MOST_SITES:,} features, which is the limit. "
                    "Use larger tiles, or split the area."
                )
        centres, sides = map(np.concatenate, zip(*measures))
        is_placed = np.isfinite(centres).all(axis=1)
        if skipped := int((~is_placed).sum()):
            monitor.warn(
                f"{self.title}: skipped {counted(skipped, 'feature')} with no point or polygon."
            )
        self._rows = np.flatnonzero(is_placed)
        self.ids = np.concatenate(ids)[is_placed]
        self.places = Places(centres[is_placed], sides[is_placed])
        self._columns = {name: _among(columns, is_placed) for name, columns in pieces.items()}

    def __len__(self) -> int:
        return len(self.ids)

    def require_some(self) -> None:
        if not len(self):
            raise TruthTrailError(f"{self.title} holds no points or polygons. Add some to it.")

    def field_named(self, name: str) -> str:
        """The layer's own spelling of a field."""
        spellings = {own.lower(): own for own in self.layer.fields} | {
            f: f for f in self.layer.fields
        }
        if not (own := spellings.get(name) or spellings.get(name.strip().lower())):
            raise no_such_field(self.title, name, list(self.layer.fields))
        return own

    def column(self, name: str) -> Column:
        return self._columns[self.field_named(name)]

    def filled(self, name: str) -> Column:
        """A column less the cells that say they are empty, as "NA" does."""
        rows, values = self.column(name)
        if values.dtype.kind == "O":
            is_filled = np.array(
                [str(value).strip().lower() not in BLANKS for value in values], bool
            )
        else:
            is_filled = values == values
        return Column(rows[is_filled], values[is_filled])

    def numbers(self, name: str) -> Column:
        rows, values = self.filled(name)
        if values.dtype.kind not in "biuf" or np.isinf(values).any():
            cells = zip(self.ids[rows].tolist(), values.tolist())
            values = np.array([number_in(cell, self.title, name, fid) for fid, cell in cells])
        return Column(rows, values.astype(float))

    def spread(self, column: Column, blank: float) -> np.ndarray:
        """A column with a value for every site."""
        values = np.full(len(self), blank)
        values[column.rows] = column.values
        return values

    def classes(self, name: str, monitor: Monitor) -> tuple[Legend, np.ndarray]:
        """The legend, and each site's index in it, or -1."""
        rows, values = self.filled(name)
        typed = [int(value) if isinstance(value, bool) else value for value in values.tolist()]
        legend, classes = read_classes(typed, f"{self.title}: {name!r}", monitor)
        return legend, self.spread(Column(rows, classes), -1)

    @cached_property
    def centres(self) -> np.ndarray:
        """As in `places`, but all on one side of the antimeridian."""
        centres = self.places.centres
        return Frame(self.crs, float(centres[0, 0])).unwrap(centres.copy())

    @cached_property
    def unit(self) -> np.ndarray:
        """The metres in a unit of x and of y, in the middle of the sites."""
        return metres_in_unit(self.crs, self.centres.mean(axis=0))

    def fetch(self, sites: np.ndarray) -> Iterator[Feature]:
        return self.layer.fetch(self._rows[sites], self.ids[sites])


@dataclass(frozen=True)
class Selection:
    """Some sites with all their fields and their ID as `site_id`, read when they are written."""

    sites: TileSites
    chosen: np.ndarray
    added: Mapping[str, tuple[type, Sequence[Any]]] = field(default_factory=dict)  # as `chosen`

    @property
    def ids(self) -> list[int]:
        return self.sites.ids[self.chosen].tolist()

    @property
    def crs(self) -> str:
        return self.sites.crs

    @property
    def geometry(self) -> str:
        """A layer that mixes points and polygons gives their centres."""
        return "MultiPolygon" if self.sites.places.sides.all() else "Point"

    @property
    def fields(self) -> dict[str, type]:
        own = {
            n: kind for n, kind in self.sites.layer.fields.items() if n.lower() not in self.added
        }
        site_id: dict[str, type] = {} if "site_id" in map(str.lower, own) else {"site_id": int}
        return site_id | own | {name: kind for name, (kind, _) in self.added.items()}

    def with_features(self, vectors: Mapping[int, Any] | None) -> Selection:
        """With a binary field of float32, from vectors by site in which None is an empty tile."""
        if vectors is None:
            return self
        blobs = {site: EMPTY if v is None else v.tobytes() for site, v in vectors.items()}
        return self.with_field(FEATURES, bytes, list(map(blobs.get, self.chosen.tolist())))

    def with_field(self, name: str, kind: type, values: Sequence[Any]) -> Selection:
        return replace(self, added={**self.added, name: (kind, values)})

    def column(self, name: str) -> list[Any]:
        return [values.get(name) for _, values in self.shapes()]

    def shapes(self) -> Iterator[tuple[ogr.Geometry, Mapping[str, Any]]]:
        kind = GEOMETRY_TYPES[self.geometry]
        has_id = "site_id" in map(str.lower, self.sites.layer.fields)
        for index, feature in enumerate(self.sites.fetch(self.chosen)):
            shape = ogr.CreateGeometryFromWkb(feature.wkb)
            shape.FlattenTo2D()
            values = {} if has_id else {"site_id": feature.id}
            values.update(feature.value if isinstance(feature.value, Mapping) else {})
            values.update({name: column[index] for name, (_, column) in self.added.items()})
            yield shape.Centroid() if kind == ogr.wkbPoint else ogr.ForceTo(shape, kind), values


def _among(pieces: list[Column], is_kept: np.ndarray) -> Column:
    """One column of the pieces, with its rows counted among those that are kept."""
    pieces = [piece for piece in pieces if len(piece.rows)]
    if not pieces:
        return Column(np.empty(0, int), np.empty(0))
    if len({piece.values.dtype for piece in pieces}) > 1:
        pieces = [piece._replace(values=piece.values.astype(object)) for piece in pieces]
    rows, values = map(np.concatenate, zip(*pieces))
    dropped = np.flatnonzero(~is_kept) if not is_kept.all() else rows[:0]
    return Column((rows - np.searchsorted(dropped, rows))[is_kept[rows]], values[is_kept[rows]])
