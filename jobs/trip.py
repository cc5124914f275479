"""A day's travel, between the image's coordinates and the planner's metres and minutes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import TruthTrailError, require_number
from ..core.routing.tour import Day
from ..core.routing.travel import StraightLines, TravelModel, TravelTimes
from ..core.windows import Window
from ..geodata.crs import LONGITUDE_LATITUDE, Ground, Transform
from ..geodata.image import Image
from ..geodata.tables import Row, Table

STOP_FIELDS = {"stop_id": int, "day": int, "crew": int, "seq": int, "arrive_min": float}
LEG_FIELDS = {"day": int, "crew": int, "leg": int, "mode": str, "km": float, "minutes": float}

Columns = dict[str, tuple[type, list[Any]]]  # by field name: its type and its values


@dataclass(frozen=True)
class Travel:
    """The travel parameters, as the user gave them."""

    home: tuple[float, float] | None
    home_crs: str | None
    budget: float  # hours
    label_time: float  # minutes
    speed: float  # km/h
    model: TravelModel | None = None

    def __post_init__(self) -> None:
        require_number("BUDGET", self.budget, 0)
        require_number("LABEL_TIME", self.label_time, 0)
        require_number("SPEED", self.speed, 0.01)


class Trip:
    """Points are (n, 2) in the image's CRS."""

    def __init__(self, image: Image, travel: Travel) -> None:
        self._grid = grid = image.grid
        if not grid.crs:
            raise TruthTrailError(
                f"The image {image.name!r} has no CRS, so distances on it are unknown. Set one "
                "in the layer's properties, or with Raster > Projections > Assign Projection."
            )
        self.home = grid.adopt(np.array([travel.home], float), travel.home_crs or grid.crs)
        longitude, latitude = Transform(grid.crs, LONGITUDE_LATITUDE)(self.home)[0]
        if not (abs(longitude) <= 360 and abs(latitude) <= 90):
            raise TruthTrailError(
                f"HOME {travel.home} is no place on Earth. Give x (or longitude) first, and "
                "name its CRS if that is not the image's."
            )
        self._ground = Ground(grid.crs, longitude, latitude)
        self._travel = travel.model or StraightLines(travel.speed)
        self._budget, self._stop_minutes = 60 * travel.budget, travel.label_time

    def reach(self) -> Window:
        """A window that holds every pixel that a day can reach, and a few more."""
        metres = self._travel.reach(max(self._budget - self._stop_minutes, 0) / 2)
        position = self._grid.positions(self.home)
        steps = self._ground.to_metres(self._grid.coordinates(position + np.eye(2)))
        radius = 1.1 * metres / np.linalg.svd(steps, compute_uv=False).min() + 3
        return self._grid.window_around(position + np.array([[-radius], [radius]]))

    def day(self, sites: np.ndarray) -> Day:
        places = self._ground.to_metres(np.vstack([sites, self.home]))
        return Day(TravelTimes(self._travel, places), self._budget, self._stop_minutes)

    def tabulate(self, stops: np.ndarray, columns: Columns) -> tuple[Table, Table]:
        """The tables STOPS, with further columns, and ROUTE."""
        points = np.vstack([self.home, stops, self.home])
        legs: list[Row] = []
        visits: list[Row] = []
        for index in range(len(stops)):
            legs += self._legs(points[index : index + 2], len(legs))
            arrival = sum(leg.values["minutes"] for leg in legs) + index * self._stop_minutes
            values = dict(zip(STOP_FIELDS, (index + 1, 1, 1, index + 1, float(arrival))))
            values.update({name: column[index] for name, (_, column) in columns.items()})
            visits.append(Row(legs[-1].vertices[-1:], values))
        legs += self._legs(points[-2:], len(legs))
        fields = {**STOP_FIELDS, **{name: kind for name, (kind, _) in columns.items()}}
        crs = self._grid.crs
        return Table("Point", crs, fields, visits), Table("LineString", crs, LEG_FIELDS, legs)

    def _legs(self, ends: np.ndarray, legs_before: int) -> list[Row]:
        way = self._travel.legs(*self._ground.to_metres(ends))
        lines = [self._grid.unwrap(self._ground.from_metres(leg.path)) for leg in way]
        lines[0][0], lines[-1][-1] = ends  # exactly, not to rounding
        rows = []
        for number, (leg, line) in enumerate(zip(way, lines), legs_before + 1):
            km = float(np.hypot(*np.diff(leg.path, axis=0).T).sum() / 1000)
            values = dict(zip(LEG_FIELDS, (1, 1, number, leg.mode, km, float(leg.minutes))))
            rows.append(Row([(x, y) for x, y in line.tolist()], values))
        return rows
