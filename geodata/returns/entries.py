"""The rows of a sheet, read for what the crew meant."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from osgeo import ogr

from ...core.errors import TruthTrailError, listed
from ..campaign.classes import UNSURE
from ..campaign.reports import DESK, SEEN, SIMULATED, VISITED
from ..crs import LONGITUDE_LATITUDE, Frame, Transform, as_text, spatial_reference
from ..fields import NO, YES
from ..polygons import inner_point, polygon_wkb
from ..sources import no_such_field
from ..vectors import POINT, POLYGON, Part, decoded, moved
from . import cells
from .cells import Unreadable
from .columns import BRIEFING, label_columns, plain, says_where
from .photos import find_photo, photo_names
from .sheets import Line, Sheet

T = TypeVar("T")
Point = tuple[float, float]
WAYS = {
    **dict.fromkeys(("visited", "visit", "onsite", "field"), VISITED),
    **dict.fromkeys(("seen", "seenfromadistance", "fromadistance", "fromtheroad"), SEEN),
    **dict.fromkeys(("desk", "fromthedesk", "office", "imagery"), DESK),
    SIMULATED: SIMULATED,
}
DITTOS = ('"', "''", "\N{DITTO MARK}", "ditto", "same", "as above", "same as above")
SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")


@dataclass
class Entry:
    """One row, or one point of it. Coordinates are in the campaign's CRS."""

    sheet: Sheet
    where: str
    answer: str = ""
    is_unreached: bool = False
    stop_id: int | None = None
    site_id: str = ""
    uuid: str = ""
    point: Point | None = None
    outline: bytes | None = None
    is_moved: bool = False  # whether `point` is the label's, and not where the observer stood
    stood: Point | None = None
    details: dict[str, Any] = field(default_factory=dict)  # fields of a `Report`
    photos: list[Path] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # it is taken, and flagged
    problem: str = ""  # it is left

    def __str__(self) -> str:
        return f"{self.sheet.name}, {self.where}"


def read_entries(sheet: Sheet, class_field: str | None, crs: str, frame: Frame) -> list[Entry]:
    """`crs` is that of a table's x and y, or "" for the frame's."""
    title = f"LABELS {sheet.name!r}"
    has_geometry = sheet.crs is not None
    is_ours = sheet.is_kit or sheet.name.lower().endswith(".gpx")
    columns = label_columns(sheet.headings, None if is_ours else class_field, has_geometry, title)
    if sheet.lines and "class" not in columns:
        raise no_such_field(title, class_field or "", sheet.headings)
    if not (has_geometry or says_where(columns)):
        raise TruthTrailError(
            f"{title} does not say where its labels are. It has {listed(sheet.headings)}, and "
            "needs 'stop_id', or 'latitude' and 'longitude', or 'x' and 'y'."
        )
    crs = (sheet.crs if has_geometry else crs) or ""
    reader = _Reader(sheet, columns, frame, crs and as_text(spatial_reference(crs)))
    entries = [entry for line in sheet.lines for entry in reader.entries(line)]
    return _with_copies_as_extras(entries) if sheet.is_kit else entries


def _with_copies_as_extras(entries: list[Entry]) -> list[Entry]:
    """A point that is duplicated in a kit has the number or the UUID of the first."""
    seen: set[object] = set()
    for entry in entries:
        keys = {entry.uuid, entry.stop_id} - {"", None}
        if keys & seen:
            entry.uuid, entry.stop_id = "", None
        seen |= keys
    return entries


@dataclass(frozen=True)
class _Reader:
    sheet: Sheet
    columns: dict[str, int]
    frame: Frame
    crs: str

    def entries(self, line: Line) -> Iterator[Entry]:
        texts = list(map(cells.text_of, line.cells))
        if not (any(texts) or line.wkb):
            return
        row = _Row(self.sheet.headings, self.columns, texts)
        entry = Entry(self.sheet, line.where, problem=line.problem)
        try:
            _read_answer(row, entry)
            places = self._places(row, line.wkb)
            self._read_details(row, entry, bool(places))
        except Unreadable as error:
            entry.problem, places = str(error), []
        yield from [replace(entry, point=xy, outline=shape) for xy, shape in places] or [entry]

    def _read_details(self, row: _Row, entry: Entry, has_place: bool) -> None:
        """A detail that cannot be read costs no label. It is kept as it was typed."""
        other = row.others()

        def leniently(meanings: str, parse: Callable[[str], T]) -> T | None:
            try:
                return row.read(meanings, parse)
            except Unreadable as error:
                other[meanings] = row.text(meanings)
                entry.doubts.append(str(error))
                return None

        entry.details |= {name: row.text(name) or None for name in ("who", "crew", "note")}
        entry.details["time"] = leniently("date time", cells.moment)
        entry.details["gps_m"] = leniently("gps_m", cells.metres)
        entry.details["how"] = leniently("how", _way)
        entry.details["overrules"] = row.text("overrules").lower() in YES
        entry.is_moved = self.sheet.is_kit or row.text("moved").lower() in YES
        entry.site_id, entry.uuid = row.text("site"), row.text("uuid").strip("{}").lower()
        north = leniently("stood_lat", lambda text: cells.degrees(text, "ns"))
        east = leniently("stood_lon", lambda text: cells.degrees(text, "ew"))
        if north is not None and east is not None:
            entry.stood = _point(self._from_degrees(np.array([[east, north]]))[0])
        for name in photo_names(row.text("photo")):
            if photo := find_photo(name, self.sheet.folder):
                entry.photos.append(photo)
            else:
                other["photo"] = row.text("photo")
                entry.doubts.append(f"its photo {name[:60]!r} did not come with it")
        entry.stop_id = (leniently if has_place else row.read)("stop", cells.stop_number)
        entry.details["other"] = json.dumps(other, ensure_ascii=False) if other else None

    def _places(self, row: _Row, wkb: bytes | None) -> list[tuple[Point, bytes | None]]:
        """Each of its points, and one inside its polygons together with their outline."""
        north = row.read("latitude", lambda text: cells.degrees(text, "ns"))
        east = row.read("longitude", lambda text: cells.degrees(text, "ew"))
        transform = self._from_degrees
        if north is None and east is None:
            east, north = row.read("x", cells.coordinate), row.read("y", cells.coordinate)
            transform = self._from_own_crs
        if (north is None) != (east is None):
            raise Unreadable("it has only one of its two coordinates")
        shapes = decoded(wkb) if north is None else [([np.array([[east, north]])], POINT)]
        parts = moved([Part(0, *shape) for shape in shapes], transform)
        if not all(np.isfinite(part.rings[0]).all() for part in parts):
            raise Unreadable("its coordinates are no place in the campaign's CRS")
        places: list[tuple[Point, bytes | None]]
        places = [(_point(part.rings[0][0]), None) for part in parts if part.kind == POINT]
        if polygons := [part for part in parts if part.kind == POLYGON]:
            outline = ogr.Geometry(ogr.wkbMultiPolygon)
            for part in polygons:
                outline.AddGeometry(ogr.CreateGeometryFromWkb(polygon_wkb(part.rings)))
            largest = max(polygons, key=lambda part: np.ptp(part.rings[0], axis=0).prod())
            places.append((_point(inner_point(largest)), bytes(outline.ExportToIsoWkb())))
        return places

    @cached_property
    def _from_degrees(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._into_frame(LONGITUDE_LATITUDE)

    @cached_property
    def _from_own_crs(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._into_frame(self.crs)

    def _into_frame(self, crs: str) -> Callable[[np.ndarray], np.ndarray]:
        transform = Transform(crs, self.frame.crs)
        return lambda points: self.frame.unwrap(transform(points))


@dataclass(frozen=True)
class _Row:
    headings: list[str]
    columns: dict[str, int]
    texts: list[str]

    def text(self, meanings: str) -> str:
        """The cells of one or more meanings, joined."""
        indices = [self.columns[meaning] for meaning in meanings.split() if meaning in self.columns]
        return " ".join(self.texts[index] for index in indices if index < len(self.texts)).strip()

    def read(self, meanings: str, parse: Callable[[str], T]) -> T | None:
        text = self.text(meanings)
        try:
            return parse(text) if text else None
        except Unreadable as error:
            heading = next(self.headings[self.columns[m]] for m in meanings.split() if self.text(m))
            raise Unreadable(f"its {heading} {text[:40]!r} {error}") from None

    def others(self) -> dict[str, str]:
        """The cells of the columns that mean nothing to us."""
        return {
            heading or f"column {index + 1}": text
            for index, (heading, text) in enumerate(zip(self.headings, self.texts))
            if text and index not in self.columns.values() and plain(heading) not in BRIEFING
        }


def _read_answer(row: _Row, entry: Entry) -> None:
    entry.answer = row.text("new_class") or row.text("class")
    entry.is_unreached = row.text("unreached").lower() not in NO
    if row.text("new_class") and row.text("class"):
        entry.doubts.append(f"it has both a new class and the class {row.text('class')!r}")
    if any(row.texts[len(row.headings) :]):
        entry.answer = entry.answer or UNSURE  # so that it is not passed over as blank
        raise Unreadable("it has more cells than headings; put quotes around any with a separator")
    if entry.answer.lower() in DITTOS or entry.answer.upper() in SPREADSHEET_ERRORS:
        raise Unreadable(f"its class is {entry.answer!r}; write the class out")


def _way(text: str) -> str:
    if plain(text) not in WAYS:
        raise Unreadable("is not 'visited', 'seen' or 'desk'")
    return WAYS[plain(text)]


def _point(xy: np.ndarray) -> Point:
    return float(xy[0]), float(xy[1])
