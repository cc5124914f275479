"""A sample's points with their labels, from a campaign or from a layer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import TruthTrailError, counted, listed
from ...core.progress import Monitor
from ...geodata.campaign.classes import Classes
from ...geodata.campaign.reports import DESK, by_target
from ...geodata.campaign.rounds import SAMPLE
from ...geodata.class_map import ClassMap, Stratum
from ...geodata.fields import numbers, records, require_field
from ...geodata.places import point_of
from ...geodata.returns.cells import text_of
from ...geodata.sources import Vector
from ...geodata.vectors import POINT, parts_of
from .season import Season
from .validation import DESIGN_FIELDS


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
        own = [each for each in reports[stop["uuid"]] if season.classes.find(each.answer)]
        votes = Counter(season.classes.spelling(each.answer) for each in own)
        answer = next((name for name, count in votes.items() if 2 * count > len(own)), "")
        disputed += [stop["stop_id"]] * bool(own and not answer)
        is_from_desk = bool(answer) and all(each.how == DESK for each in own)
        place = point_of(stop["wkb"]), index_of[stop["str_code"]], stop["pixel_ha"]
        points.append(Point(*place, answer, is_from_desk))
    notes = [f"Crews disagree at the stops {listed(disputed)}, which count as missing."]
    sizes = [row["points"] for row in rows]
    return Reference(season.campaign.crs, strata, sizes, points, notes * bool(disputed))


def layer_reference(
    vector: Vector,
    class_field: str,
    assessed: ClassMap | None,
    strata: ClassMap | None,
    monitor: Monitor,
) -> Reference:
    """The design is in the layer's own fields, or else the strata are a raster's classes."""
    title = f"LABELS {vector.name!r}"
    require_field(vector, title, class_field)
    parts = parts_of(vector, title, (POINT,), monitor)
    if not parts:
        raise TruthTrailError(f"{title} is empty. Give the labelled points of a random sample.")
    features, places = [part.feature for part in parts], [part.rings[0][0] for part in parts]
    typed = [_field(vector, index, class_field) for index in features]
    answers = ["" if Classes().meaning(text) or text.endswith("?") else text for text in typed]
    if strata is None and DESIGN_FIELDS.keys() <= records(vector)[0].keys():
        return _with_own_design(vector, title, features, places, answers)
    if (sampled := strata or assessed) is None:
        raise TruthTrailError(
            f"{title} is not from validationsample. Give the MAP that it samples."
        )
    grid, census = sampled.image.grid, sampled.census
    pixels = grid.pixels_of_points(places, vector.crs)
    codes = sampled.codes_at(pixels)
    inside = np.flatnonzero(~np.isnan(codes))
    if not len(inside):
        raise TruthTrailError(
            f"{title} lies wholly outside {sampled.title}. Check its CRS, and the order of x and y."
        )
    indices = np.searchsorted([each.code for each in census.strata], codes[inside]).tolist()
    found = zip(inside, indices, sampled.hectares_at(pixels[inside]).tolist())
    points = [Point(places[i], stratum, hectares, answers[i]) for i, stratum, hectares in found]
    sizes = np.bincount(indices, minlength=len(census.strata)).tolist()
    notes = [
        f"The points are taken to be a random sample within each class of {sampled.image.name!r}. "
        "If they were chosen in any other way, no figure here holds."
    ]
    if outside := len(codes) - len(inside):
        notes.append(f"Left out: {counted(outside, 'point')} outside the strata, or on nodata.")
    return Reference(vector.crs or grid.crs, census.strata, sizes, points, notes)


def _with_own_design(
    vector: Vector, title: str, features: list[int], places: list[np.ndarray], answers: list[str]
) -> Reference:
    names = ("str_code", "str_pixels", "str_ha", "str_points", "str_count", "pixel_ha")
    table = np.column_stack([numbers(vector, title, name) for name in names])[features]
    drawn = np.flatnonzero(np.isfinite(table).all(axis=1))
    codes, firsts, indices = np.unique(table[drawn, 0], return_index=True, return_inverse=True)
    heads = table[drawn[firsts]]
    if not len(codes) or len(codes) != heads[0, 4] or (np.bincount(indices) > heads[:, 3]).any():
        raise TruthTrailError(
            f"{title} has lost a whole stratum, or has points twice. Give the sample as it was "
            "drawn, with the class left empty where there is none."
        )
    strata = [
        Stratum(int(code), _field(vector, features[first], "stratum"), int(pixels), hectares)
        for first, (code, pixels, hectares, *_) in zip(drawn[firsts], heads.tolist())
    ]
    points = [Point(places[i], s, table[i, 5], answers[i]) for i, s in zip(drawn, indices.tolist())]
    added = len(features) - len(drawn)
    notes = [f"Left out: {counted(added, 'point')} that were added to the sample."] * bool(added)
    return Reference(vector.crs, strata, heads[:, 3].astype(int).tolist(), points, notes)


def _field(vector: Vector, index: int, name: str) -> str:
    record = vector.features[index].value
    fields = record.items() if isinstance(record, dict) else ()
    return text_of(next((value for own, value in fields if own.lower() == name.lower()), None))
