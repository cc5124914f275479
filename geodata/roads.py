"""Roads and barriers, from layers to metres on the ground."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.errors import TruthTrailError, counted, listed, require_number
from ..core.options import ROAD_KMH
from ..core.progress import Monitor
from ..core.travel.roads import Roads, join
from ..core.travel.terrain import Barriers
from .crs import Ground
from .fields import BLANKS, records, require_field
from .road_tags import AGAINST, ALONG, BOTH_WAYS, are_roads_anyway, read_speed, read_way, tags_of
from .sources import Vector
from .vectors import LINE, POLYGON, Part, moved, parts_of


@dataclass(frozen=True)
class RoadRules:
    """How to read a layer that has no OpenStreetMap tags."""

    speed_field: str | None = None
    oneway_field: str | None = None
    speed: float = ROAD_KMH

    def __post_init__(self) -> None:
        require_number("ROAD_SPEED", self.speed, 0.01)


def read_roads(
    vector: Vector, rules: RoadRules, ground: Ground, monitor: Monitor
) -> tuple[Roads, list[int]]:
    """The network, and the ID of each of its lines' features."""
    title = f"ROADS {vector.name!r}"
    tags = _tags(vector, rules, title, monitor)
    anyway = are_roads_anyway(tags, bool(rules.speed_field))
    ways = [read_way(line, rules.speed if is_road else None) for line, is_road in zip(tags, anyway)]
    lines = _on_the_ground(vector, title, (LINE,), ground, monitor)
    travelled = [(line, way) for line in lines if (way := ways[line.feature])]
    if skipped := ways.count(None):
        monitor.info(f"{title}: skipped {counted(skipped, 'line')}, being neither road nor path.")
    roads = join([line.rings[0] for line, _ in travelled], [way for _, way in travelled])
    if not len(roads.ends):
        raise TruthTrailError(f"{title} holds no roads or paths. Choose a layer that does.")
    return roads, [vector.features[line.feature].id for line, _ in travelled]


def read_barriers(layers: list[Vector], ground: Ground, monitor: Monitor) -> Barriers:
    parts = []
    for each in layers:
        parts += _on_the_ground(each, f"BARRIERS {each.name!r}", (LINE, POLYGON), ground, monitor)
    return Barriers(
        [part.rings[0] for part in parts if not part.is_polygon],
        [part.rings for part in parts if part.is_polygon],
    )


def _tags(vector: Vector, rules: RoadRules, title: str, monitor: Monitor) -> list[dict[str, str]]:
    """Each feature's tags, with the user's own fields in place of OpenStreetMap's."""
    lines = [tags_of(record) for record in records(vector)]
    for tag, field in (("maxspeed", rules.speed_field), ("oneway", rules.oneway_field)):
        if field:
            require_field(vector, title, field)
            for tags in lines:
                tags.update({tag: tags[field.lower()]} if field.lower() in tags else {})
    directions = {tags.get("oneway", "") for tags in lines}
    if odd := sorted(directions - {*ALONG, *AGAINST, *BOTH_WAYS, *BLANKS}):
        problem = f"{title}: {listed(odd)} is no one-way rule."
        if rules.oneway_field:
            raise TruthTrailError(f"{problem} Use yes, -1 and no; or F, T and B.")
        monitor.warn(f"{problem} Those roads are taken as usual for their type.")
    speeds = {tags.get("maxspeed", "") for tags in lines} - {"0", "0.0", "none", *BLANKS}
    if odd := sorted(text for text in speeds if not read_speed(text)):
        monitor.warn(f"{title}: {listed(odd)} is no speed. Those roads get their type's.")
    return lines


def _on_the_ground(
    vector: Vector, title: str, kinds: tuple[int, ...], ground: Ground, monitor: Monitor
) -> list[Part]:
    parts = parts_of(vector, title, kinds, monitor)
    if not vector.crs:
        monitor.warn(f"{title} has no CRS. It is taken to share that of the stops.")
    parts = moved(parts, ground.for_crs(vector.crs).to_metres)
    if parts and not np.isfinite(np.concatenate([r for part in parts for r in part.rings])).all():
        raise TruthTrailError(f"{title} has coordinates that are no place on Earth. Check its CRS.")
    return parts
