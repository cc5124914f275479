"""A legend as the user gives it: a table, or a list of names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import TruthTrailError, listed
from ..campaign.classes import Category, Classes
from ..legend import colour_of, identity_of
from ..sources import ALL_FIELDS, LayerPath, Vector, VectorSource
from ..vectors import read_vector
from .cells import text_of
from .columns import columns_of
from .sheets import TABLE_SUFFIXES, Sheet, layer_sheet, typed_sheets

HEADINGS = {
    "name": "name classname class label",
    "code": "code classcode id classid value",
    "colour": "colour color",
    "group": "group",
}


def read_legend(
    table: VectorSource | None, names: Sequence[str] | str | None, encoding: str | None
) -> Classes:
    """Classes without a code count on from the highest, in the order given."""
    rows = _rows(_sheet(table, encoding)) if table is not None else []
    names = (
        re.split(r"[;\n]" if ";" in names else r"[,\n]", names) if isinstance(names, str) else names
    )
    rows += [{"name": str(name).strip()} for name in names or () if str(name).strip()]
    codes = [identity_of(row.get("code") or row["name"]) for row in rows]
    last = max([0, *(code for code in codes if isinstance(code, int))])
    categories = []
    for row, code in zip(rows, codes):
        last += not isinstance(code, int)
        name, group = (" ".join(row.get(key, "").split()) for key in ("name", "group"))
        categories.append(
            Category(code if isinstance(code, int) else last, name, row.get("colour", ""), group)
        )
    spellings = [key for each in categories for key in {each.code, identity_of(each.name)}]
    if twice := [key for key, count in Counter(spellings).items() if count > 1]:
        raise TruthTrailError(f"LEGEND gives {listed(twice)} to more than one class. Change one.")
    return Classes(categories).extended([], "LEGEND")


def _sheet(source: VectorSource, encoding: str | None) -> Sheet:
    if isinstance(source, Vector):
        return layer_sheet(source)
    file = Path(LayerPath.parse(source).path)
    title = f"LEGEND {file.name!r}"
    if file.suffix.lower() not in TABLE_SUFFIXES or not file.is_file():
        return layer_sheet(read_vector(source, "LEGEND", ALL_FIELDS))
    sheets = typed_sheets(file, lambda row: len(columns_of(row, HEADINGS, title)), encoding, title)
    return next((sheet for sheet in sheets if sheet.headings), Sheet(file.name, [], []))


def _rows(sheet: Sheet) -> list[dict[str, str]]:
    title = f"LEGEND {sheet.name!r}"
    columns = columns_of(sheet.headings, HEADINGS, title)
    if not columns.keys() & {"name", "code"}:
        raise TruthTrailError(f"{title} needs the column 'name', and may have {listed(HEADINGS)}.")
    rows = []
    for where, cells, *_ in sheet.lines:
        row = {key: text_of(cells[index]) for key, index in columns.items() if index < len(cells)}
        row["name"] = row.get("name") or row.get("code", "")
        if row.get("code") and not isinstance(identity_of(row["code"]), int):
            raise TruthTrailError(f"{title}, {where}: the code {row['code']!r} is no whole number.")
        if row.get("colour") and not colour_of(row["colour"]):
            raise TruthTrailError(
                f"{title}, {where}: the colour is {row['colour']!r}. Write it as #1b7837."
            )
        row["colour"] = colour_of(row.get("colour", ""))
        rows += [row] * bool(row["name"])
    return rows
