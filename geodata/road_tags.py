"""What a line's tags allow. They are OpenStreetMap's, in lower case."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ..core.travel.roads import Way
from .fields import NO

Tags = Mapping[str, str]

# km/h that a field vehicle averages, junctions and bends included.
SPEEDS = {
    "motorway": 90,
    "trunk": 70,
    "primary": 55,
    "secondary": 50,
    "tertiary": 40,
    "unclassified": 30,
    "road": 25,
    "residential": 25,
    "service": 15,
    "track": 12,
    "living_street": 8,
    "ferry": 12,
}
LINK_SHARE = 0.6  # of its road's speed, on a slip road
FOOTPATHS = ("footway", "path", "steps", "pedestrian", "bridleway", "cycleway", "corridor")
NO_ROADS = ("construction", "proposed", "abandoned", "disused", "raceway", "busway", "platform")
NAMED_SPEEDS = {
    "walk": 6,
    "living_street": 8,
    "urban": 50,
    "rural": 80,
    "trunk": 90,
    "motorway": 110,
}
UNITS = {"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": 1.609344, "knots": 1.852}
FASTEST = 200  # km/h: more is a code for "unknown", such as 999

ALONG, AGAINST = ("yes", "true", "1", "1.0", "f", "ft", "y"), ("-1", "-1.0", "reverse", "t", "tf")
BOTH_WAYS = ("no", "false", "0", "0.0", "b", "n", "alternating", "reversible")
CARS, PEOPLE = ("motorcar", "motor_vehicle", "vehicle", "access"), ("foot", "access")
RAISED = ("bridge", "tunnel")
CLOSED = ("no", "private", "military", "emergency", "psv", "bus")
HSTORE_PAIR = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')


def tags_of(fields: Tags) -> dict[str, str]:
    """The tags that have a value, with those that GDAL packs into `other_tags`.

    >>> tags_of({"name": "", "fclass": "track_grade2", "other_tags": '"oneway"=>"yes"'})["highway"]
    'track'
    """
    tags = dict(HSTORE_PAIR.findall(fields.get("other_tags", "") + fields.get("all_tags", "")))
    tags.update({name: value for name, value in fields.items() if value})
    if "fclass" in tags:  # Geofabrik's shapefiles
        tags.setdefault("highway", tags["fclass"].split("_grade")[0].replace("unknown", "road"))
    return tags


def are_roads_anyway(lines: Sequence[Tags], has_own_speeds: bool) -> list[bool]:
    """Whether each line is a road even if its type is unknown. In OpenStreetMap's data none is.

    In another layer that has road types, a line without one needs a speed from the user.
    """
    kinds = [_kind(tags).removesuffix("_link") for tags in lines]
    is_typed = not {*SPEEDS, *FOOTPATHS}.isdisjoint(kinds)
    marks = ("other_tags", "osm_id", "@id") if is_typed else ("other_tags",)
    if any(mark in tags for tags in lines for mark in marks):
        return [False] * len(lines)
    return [
        kind not in NO_ROADS
        and bool(kind or not is_typed or (has_own_speeds and read_speed(tags.get("maxspeed", ""))))
        for kind, tags in zip(kinds, lines)
    ]


def read_way(tags: Tags, untyped_speed: float | None) -> Way | None:
    """A line's rules, or None if nobody travels it. With a speed for it, any line is a road."""
    kind = _kind(tags)
    road = kind.removesuffix("_link")
    usual = SPEEDS[road] * (LINK_SHARE if road != kind else 1) if road in SPEEDS else untyped_speed
    if not (usual or kind in FOOTPATHS):
        return None
    is_motorway = road == "motorway" or tags.get("motorroad") == "yes"
    is_for_people_only = kind == "ferry" and "foot" in tags and not _ruling(tags, CARS[:3])
    is_driven = not (kind in FOOTPATHS or is_for_people_only or _ruling(tags, CARS) in CLOSED)
    is_walkable = not (is_motorway or kind == "ferry" or _ruling(tags, PEOPLE) in CLOSED)
    speed = is_driven * float(read_speed(tags.get("maxspeed", "")) or usual or 0)

    oneway = tags.get("oneway", "")
    is_implied = kind == "motorway" or tags.get("junction") in ("roundabout", "circular")
    is_along = oneway in ALONG or (is_implied and oneway not in (*BOTH_WAYS, *AGAINST))
    is_raised = kind == "ferry" or any(tags.get(tag, "") not in NO for tag in RAISED)
    forward, backward = speed * (oneway not in AGAINST), speed * (not is_along)
    return Way(forward, backward, is_walkable, is_raised, is_motorway)


def read_speed(text: str) -> float | None:
    """A speed limit in km/h. Of several, the lowest.

    >>> [read_speed(text) for text in ("30;50", "walk", "de:urban", "de:zone30", "0", "none")]
    [30.0, 6, 50, 30.0, None, None]
    """
    speeds = []
    for part in re.split("[;|]", text):
        name = part.strip().rpartition(":")[2]
        written = re.fullmatch(r"(?:zone)?(\d+(?:[.,]\d+)?) *(\S*)", name)
        if written and written[2] in UNITS:
            speeds.append(float(written[1].replace(",", ".")) * UNITS[written[2]])
        elif name in NAMED_SPEEDS:
            speeds.append(NAMED_SPEEDS[name])
    return min((speed for speed in speeds if 0 < speed <= FASTEST), default=None)


def _kind(tags: Tags) -> str:
    return tags.get("highway") or ("ferry" if tags.get("route") == "ferry" else "")


def _ruling(tags: Tags, keys: tuple[str, ...]) -> str:
    """The value of the most specific access tag."""
    return next((tags[key].split(";")[0].strip() for key in keys if key in tags), "")
