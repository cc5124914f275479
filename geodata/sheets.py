"""Plain tables and pages as files."""

from __future__ import annotations

import csv
import io
import math
from typing import Any

from .outputs import Draft, writing

Records = list[dict[str, Any]]
FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def write_text(text: str, draft: Draft) -> None:
    with writing(draft.target.path):
        draft.path.write_bytes(text.encode())


def write_csv(records: Records, draft: Draft) -> None:
    write_text(as_csv(records), draft)


def as_csv(records: Records) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(records[0])
    table.writerows(map(_cell, record.values()) for record in records)
    return text.getvalue()


def _cell(value: Any) -> str:
    """None and NaN are blank, and text that a spreadsheet would run as a formula stays text.

    >>> _cell(float("nan")), _cell(1 / 3), _cell("=1+1"), _cell("-5.5")
    ('', '0.333333', "'=1+1", '-5.5')
    """
    if value is None or isinstance(value, int):
        return "" if value is None else str(value)
    if not isinstance(value, str):
        return "" if math.isnan(value) else f"{value:.6g}"
    is_formula = value.startswith(FORMULA_MARKS) and not value[1:].replace(".", "", 1).isdigit()
    return "'" * is_formula + value
