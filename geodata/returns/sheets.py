"""Rows under their headings, from a typed table or a layer."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from osgeo import gdal

from ...core.errors import TruthTrailError
from ..failures import checked, open_layers
from ..sources import Vector

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, ".xlsx", ".xlsm", ".xls", ".ods")
KIT_FIELDS = {"uuid", "stop_id", "class", "new_class", "unreached", "stood_lat"}
MOST_BYTES = 200 * 2**20
MOST_TITLE_ROWS = 50
# GDAL would guess which row has the headings, and then drop cells that do not suit their column.
AS_TYPED = {
    f"OGR_{driver}_{option}": value
    for driver in ("XLSX", "XLS", "ODS")
    for option, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
}


class Line(NamedTuple):
    where: str  # as in "line 4"
    cells: Sequence[object]
    wkb: bytes | None = None
    problem: str = ""  # why it cannot be taken


@dataclass(frozen=True)
class Sheet:
    name: str
    headings: list[str]
    lines: list[Line]
    crs: str | None = None  # None without geometry; "" for the campaign's
    folder: Path | None = None  # that holds its photos

    @cached_property
    def is_kit(self) -> bool:
        return self.crs is not None and set(self.headings) >= KIT_FIELDS


Score = Callable[[Sequence[str]], int]  # how much a row looks like the headings; 0 for not at all


def layer_sheet(vector: Vector, class_field: str = "class") -> Sheet:
    """A feature's value is a mapping of its fields, or else its class."""
    records = [
        each.value if isinstance(each.value, Mapping) else {class_field: each.value}
        for each in vector.features
    ]
    headings = list(dict.fromkeys([*vector.fields, *(name for row in records for name in row)]))
    lines = [
        Line(f"feature {each.id}", [record.get(name) for name in headings], each.wkb)
        for each, record in zip(vector.features, records)
    ]
    has_geometry = any(each.wkb for each in vector.features) or not lines
    folder = Path(vector.origin.path).parent if vector.origin else None
    return Sheet(vector.name, headings, lines, vector.crs if has_geometry else None, folder)


def typed_sheets(file: Path, score: Score, encoding: str | None, title: str) -> list[Sheet]:
    """A sheet for each row of headings. A page with cells but no headings gives one without."""
    if file.stat().st_size > MOST_BYTES:
        raise TruthTrailError(f"{title} is over {MOST_BYTES >> 20} MB, the limit for a table.")
    if file.suffix.lower() in TEXT_SUFFIXES:
        text = _decoded(file.read_bytes(), encoding, title)
        separator = max(",;\t|", key=lambda mark: _best_row(_split(text, mark), score)[0])
        pages = {file.name: _whole(list(_split(text, separator)), separator, title)}
    else:
        pages = _workbook(file, title)
    return [
        Sheet(name, headings, body, folder=file.parent)
        for name, lines in pages.items()
        if any(any(line.cells) for line in lines)
        for headings, body in _blocks(lines, score)
    ]


def _blocks(lines: list[Line], score: Score) -> Iterator[tuple[list[str], list[Line]]]:
    """Headings may be given again further down, and in another order."""
    best, first = _best_row(iter(lines), score)
    if not best:
        yield [], lines
        return
    words = {str(cell).strip().lower() for cell in lines[first].cells} - {""}
    starts = [
        index
        for index, line in enumerate(lines)
        if index == first
        or (any(str(c).strip().lower() in words for c in line.cells) and score(_texts(line)) > 1)
    ]
    for start, end in zip(starts, [*starts[1:], len(lines)]):
        yield _texts(lines[start]), lines[start + 1 : end]


def _texts(line: Line) -> list[str]:
    return [str(cell).strip() for cell in line.cells]


def _decoded(data: bytes, encoding: str | None, title: str) -> str:
    try:
        return data.decode(encoding or json.detect_encoding(data)).replace("\0", "")
    except (LookupError, UnicodeError) as error:
        raise TruthTrailError(
            f"{title} is not in {encoding or 'Unicode'} ({error}). Save it as 'CSV UTF-8' or as "
            "a workbook, or name its code page as ENCODING: cp1252 for Western European Windows."
        ) from None


def _split(text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    first = 1
    try:
        for cells in reader:
            yield Line(f"line {first}", cells)
            first = reader.line_num + 1
    except csv.Error:
        yield Line(f"line {first}", ["\n" + separator * 1000])  # as `_whole` knows an open quote


def _whole(lines: list[Line], separator: str, title: str) -> list[Line]:
    """Refuse a quote that was never closed, and has swallowed the rows after it."""
    width = max((len(line.cells) for line in lines), default=0)
    for where, cells, *_ in lines:
        later = [part for cell in cells for part in str(cell).split("\n")[1:]]
        if any(part.count(separator) >= max(width - 1, 1) for part in later):
            raise TruthTrailError(
                f'{title}: a " on {where} takes in the rows after it. Close or remove it.'
            )
    return lines


def _best_row(lines: Iterator[Line], score: Score) -> tuple[int, int]:
    """The score and the index of the row that looks most like the headings."""
    scores = [score(_texts(line)) for _, line in zip(range(MOST_TITLE_ROWS), lines)]
    best = max(scores, default=0)
    return best, scores.index(best) if scores else 0


def _workbook(file: Path, title: str) -> dict[str, list[Line]]:
    try:
        for option, value in AS_TYPED.items():
            gdal.SetThreadLocalConfigOption(option, value)
        with checked(f"{title} cannot be opened", "Save it again as .xlsx, .ods or CSV."):
            book = open_layers(str(file))
        with checked(f"{title} cannot be read", "Save it again as .xlsx, .ods or CSV."):
            return {
                f"{file.name}, {page.GetName()}": [
                    Line(f"row {row.GetFID()}", [cell or "" for cell in row.items().values()])
                    for row in page
                ]
                for page in map(book.GetLayerByIndex, range(book.GetLayerCount()))
            }
    finally:
        for option in AS_TYPED:
            gdal.SetThreadLocalConfigOption(option, None)
