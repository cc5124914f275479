"""A legend as the user gives it: a table, or a list of names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import TruthTrailError, listed
from ..campaign.classes import Category, Classes
from ..legend import identity_of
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
    return sheets[0] if sheets else Sheet(file.name, [], [])


def _rows(sheet: Sheet) -> list[dict[str, str]]:
    title = f"LEGEND {sheet.name!r}"
    columns = columns_of(sheet.headings, HEADINGS, title)
    if not columns.keys() & {"name", "code"}:
        raise TruthTrailError(f"{title} needs the column 'name', and may have {listed(HEADINGS)}.")
    rows = []
    for where, cells, _ in sheet.lines:
        row = {key: text_of(cells[index]) for key, index in columns.items() if index < len(cells)}
        row["name"] = row.get("name") or row.get("code", "")
        if row.get("code") and not isinstance(identity_of(row["code"]), int):
            raise TruthTrailError(f"{title}, {where}: the code {row['code']!r} is no whole number.")
        row["colour"] = _colour(row.get("colour", ""), f"{title}, {where}")
        rows += [row] * bool(row["name"])
    return rows


def _colour(text: str, where: str) -> str:
    """
    >>> _colour("1B7837", ""), _colour("#0f0", ""), _colour("27, 120, 55", "")
    ('#1b7837', '#00ff00', '#1b7837')
    """
    if found := re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", text.lower()):
        return "#" + (found[1] or "".join(digit * 2 for digit in found[2]))
    channels = [int(number) for number in re.findall(r"\d+", text)]
    if text and (len(channels) not in (3, 4) or max(channels) > 255):
        raise TruthTrailError(f"{where}: the colour is {text!r}. Write it as #1b7837 or 27,120,55.")
    return text and "#" + bytes(channels[:3]).hex()
