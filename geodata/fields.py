"""Attributes as people type them. A feature's value is here a mapping of its fields."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.errors import TruthTrailError, listed
from .sources import Vector, no_such_field

BLANKS = ("", "null", "nan", "na", "n/a", "-")
YES = ("1", "1.0", "true", "t", "yes", "y", "x")
NO = ("0", "0.0", "false", "f", "no", "n", *BLANKS)
DECIMAL_COMMA = re.compile(r"[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")  # 1,234 may be a thousand


def records(vector: Vector) -> list[dict[str, str]]:
    """Each feature's fields, with names and values in lower case."""
    return [
        {name.lower(): _text(value) for name, value in _fields(feature.value).items()}
        for feature in vector.features
    ]


def require_field(vector: Vector, title: str, field: str) -> None:
    names = list({name: None for feature in vector.features for name in _fields(feature.value)})
    if vector.features and field.lower() not in map(str.lower, names):
        raise no_such_field(title, field, names)


def numbers(vector: Vector, title: str, field: str) -> np.ndarray:
    """A field's numbers, with NaN for blanks."""
    cells = zip(vector.features, _texts(vector, title, field))
    return np.array([number_in(text, title, field, feature.id) for feature, text in cells])


def number_in(cell: object, title: str, field: str, feature: int) -> float:
    text = _text(cell)
    try:
        return math.nan if text in BLANKS else _number(text)
    except ValueError:
        raise TruthTrailError(
            f"{title}: {field!r} of feature {feature} is {text[:40]!r}. Give a plain number, "
            "with a point before any decimals, or leave it empty."
        ) from None


def flags(vector: Vector, title: str, field: str) -> np.ndarray:
    """A field's yes or no. A blank is no."""
    texts = _texts(vector, title, field)
    if unknown := sorted(set(texts) - {*YES, *NO}):
        raise TruthTrailError(f"{title}: {field!r} holds {listed(unknown)}. Use yes or no, 1 or 0.")
    return np.isin(texts, YES)


def _texts(vector: Vector, title: str, field: str) -> list[str]:
    require_field(vector, title, field)
    return [record.get(field.lower(), "") for record in records(vector)]


def _fields(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _text(value: object) -> str:
    return "" if value is None else str(value).strip().lower()


def _number(text: str) -> float:
    number = float(text.replace(",", ".") if DECIMAL_COMMA.fullmatch(text) else text)
    if math.isinf(number):
        raise ValueError(text)
    return number
