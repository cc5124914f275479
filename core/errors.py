"""The two ways in which a job ends early, and the checks that many jobs share."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


class TruthTrailError(Exception):
    """A mistake that the user can put right. The message names the cause and the remedy."""


class Cancelled(Exception):
    """The user stopped the job. No output was written."""


def look_up(parameter: str, name: str, choices: Mapping[str, T]) -> T:
    """The choice called `name`, or an error that lists the choices."""
    if name not in choices:
        raise TruthTrailError(f"{parameter} is {name!r}. Choose one of {listed(choices)}.")
    return choices[name]


def require_number(parameter: str, value: float, lowest: float, highest: float = math.inf) -> None:
    """Refuse a value that is not a finite number from `lowest` to `highest`."""
    if not isinstance(value, numbers.Real):
        raise TruthTrailError(f"{parameter} is {value!r}. It must be a number.")
    if not (math.isfinite(value) and lowest <= value <= highest):
        allowed = f"{lowest:g} or more" if math.isinf(highest) else f"{lowest:g} to {highest:g}"
        raise TruthTrailError(f"{parameter} is {value:g}. It must be {allowed}.")


def require_integer(parameter: str, value: int, lowest: int, highest: float = math.inf) -> None:
    if not isinstance(value, numbers.Integral):
        raise TruthTrailError(f"{parameter} is {value!r}. It must be an integer.")
    require_number(parameter, value, lowest, highest)


def listed(values: Iterable[object], most: int = 12) -> str:
    """Values as they read in a message, cut short when there are many.

    >>> listed(["oak", "ash", "elm"], most=2)
    "'oak', 'ash' and 1 more"
    """
    shown = [repr(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "label"), counted(1200, "label")
    ('1 label', '1,200 labels')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
