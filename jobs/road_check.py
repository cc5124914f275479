"""The job `check_roads`: the places where a road layer would strand a car."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, require_number
from ..core.progress import LOGGING, Monitor
from ..core.travel import faults
from ..core.travel.parking import find_doors
from ..core.travel.roads import NEAR_MISS, Roads
from ..core.travel.segments import lengths
from ..geodata import tables
from ..geodata.crs import Frame, Ground
from ..geodata.outputs import Outputs
from ..geodata.roads import RoadRules, read_roads
from ..geodata.sources import ALL_FIELDS, PathLike, Vector, VectorSource
from ..geodata.tables import Row, Table, write_table
from ..geodata.vectors import LINE, has_line, parts_of
from .study import read_input

LINE_FIELDS = {"road_id": int, "piece": int, "fault": str, "km": float}
GAP_FIELDS = {"road_id": int, "other_id": int, "fault": str, "metres": float}


@dataclass(frozen=True)
class RoadCheck:
    islands: Table
    traps: Table
    gaps: Table
    files: dict[str, str]  # by output name, such as "GAPS"


def check_roads(
    roads: VectorSource,
    *,
    islands: PathLike | None = None,
    traps: PathLike | None = None,
    gaps: PathLike | None = None,
    home: tuple[float, float] | None = None,
    home_crs: str | None = None,
    oneway_field: str | None = None,
    max_gap: float = options.GAP_METRES,
    monitor: Monitor = LOGGING,
) -> RoadCheck:
    """Find islands, one-way traps and gaps in the network as `plan` and `route` read it.

    The arguments are the Processing algorithm's parameters, in lower case.
    """
    require_number("MAX_GAP", max_gap, 0, 1000)
    with Outputs() as outputs:
        targets = {"ISLANDS": islands, "TRAPS": traps, "GAPS": gaps}
        drafts = outputs.draft_all(targets, tables.DRIVERS)
        vector = read_input("ROADS", roads, outputs, ALL_FIELDS)
        centre = _a_vertex(vector, monitor.part(0, 0))
        frame, ground = Frame(vector.crs, float(centre[0])), Ground.around(centre, vector.crs)
        rules = RoadRules(oneway_field=oneway_field)
        network, ids = read_roads(vector, rules, ground, monitor.part(0, 0))
        if not network.is_driven.any():
            raise TruthTrailError(f"ROADS {vector.name!r} has no road that a car may use.")
        door = None
        if home is not None:
            start = ground.to_metres(frame.place("HOME", home, home_crs)[None])
            network, (door,) = find_doors(network, start, monitor)
        stranded = faults.stranded(network, door, monitor.part(0.3, 0.8))

        lines = [_placed(row, frame, ground) for row in _stranded_lines(network, stranded, ids)]
        points = [
            _placed(_gap_point(gap, network, ids), frame, ground)
            for gap in faults.gaps(network, stranded.pieces, max_gap)
        ]
        on_islands = [row for row in lines if row.values["fault"] == faults.ISLAND]
        trapped = [row for row in lines if row.values["fault"] != faults.ISLAND]
        found = {
            "ISLANDS": Table("LineString", vector.crs, LINE_FIELDS, on_islands),
            "TRAPS": Table("LineString", vector.crs, LINE_FIELDS, trapped),
            "GAPS": Table("Point", vector.crs, GAP_FIELDS, points),
        }
        for name, draft in drafts.items():
            write_table(found[name], draft)
        monitor.advance(1)
        check = RoadCheck(found["ISLANDS"], found["TRAPS"], found["GAPS"], outputs.publish())
    monitor.info(
        f"{counted(len(set(check.islands.column('piece'))), 'island')} "
        f"({sum(check.islands.column('km')):,.1f} km), {sum(check.traps.column('km')):,.1f} km "
        f"of one-way traps, and {counted(len(points), 'gap')}."
    )
    return check


def _a_vertex(vector: Vector, monitor: Monitor) -> np.ndarray:
    title = f"ROADS {vector.name!r}"
    if not (vector.crs and vector.features):
        raise TruthTrailError(f"{title} is empty or has no CRS. Check the layer's properties.")
    some = next(([feature] for feature in vector.features if has_line(feature)), vector.features)
    line = parts_of(Vector(vector.name, vector.crs, some), title, (LINE,), monitor)[0]
    return Frame(vector.crs).place(title, tuple(line.rings[0][0].tolist()), None)


def _stranded_lines(network: Roads, stranded: faults.Stranded, ids: list[int]) -> list[Row]:
    """A row for each unbroken stretch of a line that has one fault."""
    faulty = np.flatnonzero(stranded.faults != "")
    is_break = np.append(True, network.ends[faulty[1:], 0] != network.ends[faulty[:-1], 1])
    keys = zip(np.cumsum(is_break), network.lines[faulty], stranded.faults[faulty], faulty)
    rows = []
    for (_, line, fault), run in groupby(keys, lambda key: key[:3]):
        indices = [key[3] for key in run]
        segments = network.segments[indices]
        km = float(lengths(segments).sum() / 1000)
        values = (ids[line], int(stranded.pieces[indices[0]]) + 1, str(fault), km)
        rows.append(Row([segments[0, 0], *segments[:, 1]], dict(zip(LINE_FIELDS, values))))
    return [row for row in rows if row.values["km"] > NEAR_MISS / 1000]  # not the gaps closed


def _gap_point(gap: faults.Gap, network: Roads, ids: list[int]) -> Row:
    one, other = (ids[network.lines[segment]] for segment in gap.segments)
    values = (one, other, gap.kind, float(lengths(gap.ends[None])[0]))
    return Row([gap.ends.mean(axis=0)], dict(zip(GAP_FIELDS, values)))


def _placed(row: Row, frame: Frame, ground: Ground) -> Row:
    points = frame.unwrap(ground.from_metres(np.array(row.vertices)))
    return row._replace(vertices=[(x, y) for x, y in points.tolist()])
