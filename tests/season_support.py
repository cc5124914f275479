"""A campaign on the corner of the sample scene, and the ways in which crews answer it."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from support import CRS, GRID, HOME, TRUTH, logging_to, moved, read_features, write_image

from truthtrail.jobs import new_campaign, plan, record

FILE = "season.gpkg"
NAMES = ["developed", "agriculture", "herbaceous", "shrubland", "forest", "water", "sediment"]


def started(**settings):
    settings = {"class_names": NAMES, "home": HOME, "budget": 2.5, **settings}
    return new_campaign(FILE, write_image(), **settings)


def planned(**settings):
    """The next round's stops, each with its place as `xy`."""
    return [{**row, "xy": xy} for (xy,), row in plan(campaign=FILE, **settings).stops.rows]


def truth_at(xy):
    return NAMES[TRUTH[int((xy[1] - GRID[3]) / GRID[5]), int((xy[0] - GRID[0]) / GRID[1])] - 1]


def other_than(name):
    return "water" if name == "forest" else "forest"


def degrees(xy, east=0):
    """The place that is some metres east of a point, as a table's cells."""
    longitude, latitude = moved((xy[0] + east, xy[1]), CRS, "EPSG:4326")
    return {"latitude": f"{latitude:.8f}", "longitude": f"{longitude:.8f}"}


def answers(stops):
    return [{"stop_id": stop["stop_id"], "class": truth_at(stop["xy"])} for stop in stops]


def write_rows(rows, path="day.csv"):
    with open(path, "w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        table.writeheader()
        table.writerows(rows)
    return str(Path(path).resolve())


def read_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def recorded(source, *arguments, **settings):
    """Record a file, a layer or some rows, and give the result with its log."""
    log = []
    source = write_rows(source) if isinstance(source, list) else source
    made = record(FILE, source, *arguments, monitor=logging_to(log), **settings)
    return SimpleNamespace(**vars(made), log="\n".join(log))


def stored(table="labels", file=FILE):
    """A table of points, as any GIS reads it."""
    return [{**row, "xy": row["xy"][0]} for row in read_features(f"{file}|layername={table}")]


def by_stop(table="labels"):
    return {row["stop_id"]: row for row in stored(table)}


def sql(statement, file=FILE):
    with closing(sqlite3.connect(file)) as package, package:
        return package.execute(statement).fetchall()


def write_gpx(waypoints, path="day.gpx"):
    """From (place, its elements as XML)."""
    marks = [
        '<wpt lat="{latitude}" lon="{longitude}">'.format(**place) + f"{inner}</wpt>"
        for place, inner in waypoints
    ]
    head = '<gpx version="1.1" creator="test" xmlns="http://www.topografix.com/GPX/1/1">'
    Path(path).write_text(f'<?xml version="1.0"?>{head}{"".join(marks)}</gpx>', "utf-8")
    return str(Path(path).resolve())
