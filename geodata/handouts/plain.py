"""A handout as shapefiles, CSV, GPX and KML. `record` reads the first three back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from ..markup import Markup, tag
from ..returns.waypoints import OUR_HINT
from ..sheets import as_csv
from ..tables import Row
from .handout import BLANKS, Format, Handout, write_layer

ROUTE_POINTS, TRACK_POINTS = 50, 500  # the most that older Garmin units take in one
XML = '<?xml version="1.0" encoding="UTF-8"?>\n'


def write_shapefiles(handout: Handout, folder: Path) -> None:
    stops = replace(handout.stops, fields=_briefing(handout) | BLANKS)
    for name, table in (("stops", stops), ("route", handout.route), ("sites", handout.outlines)):
        if table.rows:
            write_layer(table, folder / f"{handout.name}-{name}.shp", name)


def write_csv(handout: Handout, folder: Path) -> None:
    records = [
        {name: values[name] for name in _briefing(handout)}
        | {"latitude": f"{north:.7f}", "longitude": f"{east:.7f}"}
        | dict.fromkeys(BLANKS)
        for ((east, north),), values in handout.in_degrees.stops.rows
    ]
    # Without the byte-order mark, Excel would not read it as UTF-8, nor save it so.
    (folder / f"{handout.name}.csv").write_bytes(as_csv(records).encode("utf-8-sig"))


def write_gpx(handout: Handout, folder: Path) -> None:
    """A waypoint for each stop; and for each day, a route through them and a track of its way."""
    handout = handout.in_degrees
    routes, tracks = [], []
    for day in handout.days():
        values = day.stops.rows[0].values
        name = f"R{values['round']}C{values['crew']}D{values['day']}"
        path = _path(day)
        calls = [_fix("rtept", row.vertices[0], _name(row)) for row in day.stops.rows]
        if path:
            calls = [_fix("rtept", path[0], "HOME"), *calls, _fix("rtept", path[-1], "END")]
            routes += [tag("rte", title, *some) for title, some in _runs(name, calls, ROUTE_POINTS)]
            fixes = [_fix("trkpt", xy) for xy in path]
            runs = _runs(name, fixes, TRACK_POINTS)
            tracks += [tag("trk", title, tag("trkseg", *some)) for title, some in runs]
    waypoints = [
        _fix("wpt", row.vertices[0], _name(row), *(tag("desc", text) for text in _hint(row)))
        for row in handout.stops.rows
    ]
    about = tag("metadata", tag("name", handout.title))
    space = "http://www.topografix.com/GPX/1/1"
    gpx = tag(
        "gpx", about, *waypoints, *routes, *tracks, version="1.1", creator="TruthTrail", xmlns=space
    )
    (folder / f"{handout.name}.gpx").write_bytes((XML + gpx).encode())


def write_kml(handout: Handout, folder: Path) -> None:
    handout = handout.in_degrees
    pen = tag("Style", tag("LineStyle", tag("color", "ff2285f2"), tag("width", 3)), id="line")
    parts = [
        _line(f"Site of {row.values['stop_id']}", row.vertices) for row in handout.outlines.rows
    ]
    for day in handout.days():
        marks = [_line("Route", path)] if (path := _path(day)) else []
        for row in day.stops.rows:
            lines = [f"Arrive after {row.values['arrive']}"] * bool(row.values["arrive"]) + _hint(
                row
            )
            about = tag("description", escape(". ".join(lines)))  # viewers show it as HTML
            point = tag("Point", _coordinates(row.vertices))
            marks.append(tag("Placemark", tag("name", row.values["stop_id"]), about, point))
        parts.append(tag("Folder", tag("name", day.title), *marks))
    document = tag("Document", tag("name", handout.title), pen, *parts)
    kml = tag("kml", document, xmlns="http://www.opengis.net/kml/2.2")
    (folder / f"{handout.name}.kml").write_bytes((XML + kml).encode())


FORMATS = {
    "shapefile": Format("-stops.shp", write_shapefiles),
    "gpx": Format(".gpx", write_gpx),
    "kml": Format(".kml", write_kml),
    "csv": Format(".csv", write_csv),
}


def _briefing(handout: Handout) -> dict[str, type]:
    return {name: kind for name, kind in handout.stops.fields.items() if name != "uuid"}


def _path(day: Handout) -> list[Sequence[float]]:
    legs = [row.vertices for row in day.route.rows]
    return [legs[0][0], *(xy for leg in legs for xy in leg[1:])] if legs else []


def _name(stop: Row) -> str:
    """Short enough for any handheld, and unlike the numbers that it gives new waypoints."""
    return f"T{stop.values['stop_id']}"


def _hint(stop: Row) -> list[str]:
    return [OUR_HINT + stop.values["predicted"]] if stop.values.get("predicted") else []


def _fix(kind: str, xy: Sequence[float], name: str = "", *more: Markup) -> Markup:
    east = (xy[0] + 180) % 360 - 180
    return tag(
        kind, *[tag("name", name)] * bool(name), *more, lat=f"{xy[1]:.7f}", lon=f"{east:.7f}"
    )


def _runs(name: str, points: list[Markup], most: int) -> Iterator[tuple[Markup, list[Markup]]]:
    """Named stretches, each of which starts where the one before ends."""
    for part, first in enumerate(range(0, len(points) - 1, most - 1), 1):
        yield (
            tag("name", f"{name}-{part}" if len(points) > most else name),
            points[first : first + most],
        )


def _line(name: str, vertices: Sequence[Any]) -> Markup:
    line = tag("LineString", tag("tessellate", 1), _coordinates(vertices))
    return tag("Placemark", tag("name", name), tag("styleUrl", "#line"), line)


def _coordinates(vertices: Sequence[Any]) -> Markup:
    return tag("coordinates", " ".join(f"{(x + 180) % 360 - 180:.7f},{y:.7f}" for x, y in vertices))
