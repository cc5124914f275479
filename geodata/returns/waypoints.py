"""The waypoints of a GPX file, as a sheet."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from ..campaign.classes import Classes
from ..sources import ALL_FIELDS, Feature, LayerPath, no_such_field
from ..vectors import read_vector
from .cells import CLOCK, text_of
from .sheets import Line, Sheet

HEADINGS = ["stop_id", "class", "note", "time", "photo"]
OUR_HINT = "Predicted: "
STOP_NAME = re.compile(r"(?:t|stop) ?(\d+)\b[\s:,;-]*(.*)", re.IGNORECASE | re.DOTALL)
COUNTER = re.compile(r"[\s_-]*\d+$")  # handhelds refuse two waypoints of one name


def waypoint_sheet(file: Path, class_field: str | None, classes: Classes, title: str) -> Sheet:
    """The class follows a stop's name, or is the comment. A note follows a semicolon.

    A bare number is no stop's, as handhelds number new waypoints themselves.
    """
    vector = read_vector(str(LayerPath(str(file), "waypoints")), "LABELS", ALL_FIELDS)
    lines = []
    for feature in vector.features:
        given = feature.value if isinstance(feature.value, dict) else {}
        fields = {name.lower().removeprefix("ogr_"): text_of(v) for name, v in given.items()}
        if class_field and class_field.lower() not in (*fields, "class"):
            raise no_such_field(title, class_field, list(fields))
        lines.append(_line(feature, fields, (class_field or "class").lower(), classes))
    return Sheet(file.name, HEADINGS, lines, vector.crs, file.parent)


def _line(feature: Feature, fields: dict[str, str], class_field: str, classes: Classes) -> Line:
    name = fields["name"]
    stop = STOP_NAME.fullmatch(name)
    rest = stop[2] if stop else ""
    comments = [_by_the_crew(fields[key], name) for key in ("cmt", "desc")]
    typed = [fields.get(class_field, ""), *comments, "" if rest.isdigit() else rest]
    # Apps fill in names and types themselves, so those count only when they are a class.
    offered = [fields["type"], *([] if stop else [name, COUNTER.sub("", name)])]
    offered = [text for text in offered if not text.isdigit()]
    answer, note = _answer(typed, offered, lambda t: bool(classes.find(t) or classes.meaning(t)))
    problem = ""
    if rest.isdigit() and not answer:
        answer, problem = (
            rest,
            f"the {rest} in its name may count copies; put the class in its comment",
        )
    cells = [stop[1] if stop else "", answer, note, fields["time"], fields.get("link1_href")]
    return Line(f"waypoint {name or feature.id!r}", cells, feature.wkb, problem)


def _by_the_crew(text: str, name: str) -> str:
    """Less our own hint, GPSBabel's copy of the name, and the date that older Garmins put there."""
    if text.startswith(OUR_HINT):
        return text.partition(";")[2]
    return "" if text == name or (text[:1].isdigit() and CLOCK.search(text.lower())) else text


def _answer(
    typed: list[str], offered: list[str], is_known: Callable[[str], bool]
) -> tuple[str, str]:
    """The first text that is a known class, or else the first that was typed; and the rest."""
    parts = [part.strip() for text in dict.fromkeys(typed) for part in text.split(";", 1)]
    parts = list(filter(None, parts))
    answer = next(filter(is_known, [*parts, *offered]), parts[0] if parts else "")
    return answer, "; ".join(part for part in parts if part != answer)
