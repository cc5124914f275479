"""One crew's part of a round."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..campaign.classes import Category
from ..crs import LONGITUDE_LATITUDE, metres_in_unit
from ..image import Image
from ..outputs import Draft
from ..sources import LayerPath
from ..tables import Table, write_table

# What the crew fills in. The names fit a shapefile.
BLANKS: dict[str, type] = dict.fromkeys(
    ("class", "unreached", "note", "who", "date", "time", "how"), str
)
BLANKS |= {"gps_m": float, "moved": str, "photo": str}


@dataclass(frozen=True)
class Handout:
    name: str  # of its files
    title: str
    stops: Table  # with `uuid`, and with `predicted` only if the crew may see it
    route: Table
    outlines: Table  # of the sites, as closed lines
    classes: list[Category]
    image: Image | None  # with the bands that are shown as colours

    @property
    def in_degrees(self) -> Handout:
        layers = {name: getattr(self, name) for name in ("stops", "route", "outlines")}
        return replace(self, **{n: table.in_crs(LONGITUDE_LATITUDE) for n, table in layers.items()})

    @property
    def vertices(self) -> np.ndarray:
        tables = self.stops, self.route, self.outlines
        return np.array([xy for table in tables for row in table.rows for xy in row.vertices])

    @property
    def metres_in_unit(self) -> float:
        """From west to east."""
        return float(metres_in_unit(self.stops.crs, np.array(self.stops.rows[0].vertices[0]))[0])

    def days(self) -> Iterator[Handout]:
        for day in dict.fromkeys(self.stops.column("day")):
            stops, route = self.stops.where("day", day), self.route.where("day", day)
            title = f"{self.title}, day {day}" if day else self.title
            yield replace(self, title=title, stops=stops, route=route)


class Format(NamedTuple):
    """How a handout is written into a folder, in files whose names begin with its own."""

    ending: str  # of its main file
    write: Callable[[Handout, Path], None]


def write_layer(table: Table, file: Path, layer: str) -> None:
    write_table(table, Draft(layer, LayerPath(file.name, layer), file))


def clock(minutes: float | None) -> str | None:
    """
    >>> clock(65.2)
    '1:05'
    """
    return None if minutes is None else "{}:{:02}".format(*divmod(round(minutes), 60))
