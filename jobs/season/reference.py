"""A sample's points with their labels, from a campaign or from a layer."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import TruthTrailError, counted, listed
from ...core.progress import Monitor
from ...geodata.campaign.classes import Category, Classes
from ...geodata.campaign.reports import DESK, by_target
from ...geodata.campaign.rounds import SAMPLE
from ...geodata.class_map import ClassMap, Stratum
from ...geodata.fields import numbers, require_field
from ...geodata.legend import identity_of
from ...geodata.places import point_of
from ...geodata.returns.cells import text_of
from ...geodata.sources import Vector
from ...geodata.vectors import POINT, parts_of
from .season import Season

DESIGN = ("str_code", "str_pixels", "str_points", "str_count", "pixel_ha", "str_ha")


class Point(NamedTuple):
    xy: Sequence[float]
    stratum: int  # its index
    hectares: float  # of its pixel
    answer: str  # its class; "" if it is missing
    is_from_desk: bool = False


class Reference(NamedTuple):
    crs: str
    strata: list[Stratum]
    sizes: list[int]  # as drawn
    points: list[Point]
    notes: list[str]


def campaign_reference(season: Season, number: int | None) -> Reference:
    history = season.history
    number = history.chosen(number, (SAMPLE,), "validation sample", "Run validationsample.")
    rows = [row for row in season.campaign.rows("strata") if row["round"] == number]
    strata = [Stratum(*(row[name] for name in Stratum._fields)) for row in rows]
    index_of = {each.code: index for index, each in enumerate(strata)}
    reports = by_target(each for each in season.reports if each.shelf == "reference")
    points, disputed = [], []
    for stop in (stop for stop in history.stops if stop["round"] == number):
        own = [each for each in reports[stop["target"]] if season.classes.find(each.answer)]
        answer = _majority([season.classes.spelling(each.answer) for each in own])
        disputed += [stop["stop_id"]] * bool(own and not answer)
        is_from_desk = bool(answer) and all(each.how == DESK for each in own)
        place = point_of(stop["wkb"]), index_of[stop["str_code"]], stop["pixel_ha"]
        points.append(Point(*place, answer, is_from_desk))
    if not any(point.answer for point in points):
        raise TruthTrailError(
            f"No point of the sample of round {number} has a class yet. Record them, or name "
            "another sample's ROUND."
        )
    notes = [f"Crews disagree at the stops {listed(disputed)}, which count as missing."]
    sizes = [row["points"] for row in rows]
    return Reference(season.campaign.crs, strata, sizes, points, notes * bool(disputed))


def has_own_design(vector: Vector) -> bool:
    """Whether the points are those of `validationsample`. The names of the strata may be gone."""
    fields = set(map(str.lower, _record(vector, 0))) if vector.features else set()
    if (kept := fields.intersection(DESIGN)) and (lost := [n for n in DESIGN if n not in kept]):
        raise TruthTrailError(
            f"LABELS {vector.name!r} has lost the fields {listed(lost)}, which tell how it was "
            "drawn. Give the sample with all its fields."
        )
    return bool(kept)


def layer_reference(
    vector: Vector, class_field: str, sampled: ClassMap | None, names: list[str], monitor: Monitor
) -> Reference:
    """The design is in the layer's own fields, or else the strata are the classes of `sampled`.

    `names` are classes for certain, though one be called "mixed".
    """
    title = f"LABELS {vector.name!r}"
    require_field(vector, title, class_field)
    parts = parts_of(vector, title, (POINT,), monitor)
    features, places = [part.feature for part in parts], [part.rings[0][0] for part in parts]
    names = [*names, *{_field(vector, index, "stratum") for index in features}]
    known = Classes(Category(-1 - index, name) for index, name in enumerate(names))
    typed = [_field(vector, index, class_field) for index in features]
    answers = ["" if known.meaning(text) else text for text in typed]
    if not any(answers):
        raise TruthTrailError(f"No point of {title} has a class in {class_field!r}. Label them.")
    if has_own_design(vector):
        return _with_own_design(vector, title, features, places, answers)
    if sampled is None:
        raise TruthTrailError(
            f"{title} is not from validationsample. Give the MAP that it samples."
        )
    grid, strata = sampled.image.grid, sampled.census.strata
    pixels = grid.pixels_of_points(places, vector.crs)
    codes = sampled.codes_at(pixels)
    inside = np.flatnonzero(~np.isnan(codes))
    if not len(inside):
        raise TruthTrailError(
            f"{title} lies wholly outside {sampled.title}. Check its CRS, and the order of x and y."
        )
    indices = np.searchsorted([each.code for each in strata], codes[inside]).tolist()
    found = zip(inside, indices, sampled.hectares_at(pixels[inside]).tolist())
    points = [Point(places[i], stratum, hectares, answers[i]) for i, stratum, hectares in found]
    points, notes = _each_once(points, pixels[inside].tolist())
    sizes = np.bincount([point.stratum for point in points], minlength=len(strata)).tolist()
    notes.append(
        f"The points are taken to be a random sample within each class of {sampled.image.name!r}. "
        "If they were chosen in any other way, no figure here holds."
    )
    if outside := len(codes) - len(inside):
        notes.append(f"Left out: {counted(outside, 'point')} outside the strata, or on nodata.")
    return Reference(vector.crs or grid.crs, strata, sizes, points, notes)


def _with_own_design(
    vector: Vector, title: str, features: list[int], places: list[np.ndarray], answers: list[str]
) -> Reference:
    table = np.column_stack([numbers(vector, title, name) for name in DESIGN])[features]
    drawn = np.flatnonzero(np.isfinite(table[:, :-1]).all(axis=1))
    codes, firsts, indices = np.unique(table[drawn, 0], return_index=True, return_inverse=True)
    points = [Point(places[i], s, table[i, 4], answers[i]) for i, s in zip(drawn, indices.tolist())]
    points, notes = _each_once(points, [tuple(places[index]) for index in drawn])
    _, pixels, sizes, counts, _, hectares = table[drawn[firsts]].T
    found = np.bincount([point.stratum for point in points], minlength=len(codes))
    if not len(codes) or len(codes) != counts[0] or (found > sizes).any():
        raise TruthTrailError(
            f"{title} has lost a whole stratum, or has more points than were drawn. Give the "
            "sample as it was, with the class left empty where there is none."
        )
    names = [_field(vector, features[first], "stratum") for first in drawn[firsts]]
    strata = [
        Stratum(int(code), name or str(int(code)), int(count), area if area > 0 else None)
        for code, name, count, area in zip(codes, names, pixels, hectares.tolist())
    ]
    if added := len(features) - len(drawn):
        notes.append(f"Left out: {counted(added, 'point')} that were added to the sample.")
    return Reference(vector.crs, strata, sizes.astype(int).tolist(), points, notes)


def _each_once(points: list[Point], places: Sequence[Hashable]) -> tuple[list[Point], list[str]]:
    """One point for each place, with the class of the majority there."""
    at: dict[Hashable, list[Point]] = defaultdict(list)
    for point, place in zip(points, places):
        at[place].append(point)
    once = [
        same[0]._replace(answer=_majority([each.answer for each in same if each.answer]))
        for same in at.values()
    ]
    repeats = counted(len(points) - len(once), "point")
    note = f"Counted once: {repeats} at the place of another. Where they tie, it is missing."
    return once, [note] * (len(once) < len(points))


def _majority(answers: list[str]) -> str:
    votes = Counter(map(identity_of, answers))
    return next((each for each in answers if 2 * votes[identity_of(each)] > len(answers)), "")


def _record(vector: Vector, index: int) -> dict[str, object]:
    record = vector.features[index].value
    return record if isinstance(record, dict) else {}


def _field(vector: Vector, index: int, name: str) -> str:
    fields = _record(vector, index).items()
    return text_of(next((value for own, value in fields if own.lower() == name.lower()), None))
