"""Days of travel, between a layer's coordinates and the planner's metres and minutes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import TruthTrailError, counted
from ..core.progress import Monitor
from ..core.routing.tour import Day
from ..core.travel.parking import near_roads
from ..core.travel.times import NEVER, StraightLines, TravelTimes
from ..core.windows import Window
from ..geodata.crs import Frame, Ground
from ..geodata.grid import Grid
from ..geodata.outputs import Draft, Outputs
from ..geodata.tables import Row, Table, write_table
from .travel import Country, Travel

STOP_FIELDS = {"stop_id": int, "day": int, "crew": int, "seq": int, "arrive_min": float}
LEG_FIELDS = {"day": int, "crew": int, "leg": int, "mode": str, "km": float, "minutes": float}

Columns = dict[str, tuple[type, list[Any]]]  # by field name: its type and its values


@dataclass(frozen=True)
class Schedule:
    """Totals are over all days and crews."""

    stops: Table
    route: Table
    km: float
    minutes: float  # travel and labelling

    def write(self, drafts: Mapping[str, Draft]) -> None:
        for name, draft in drafts.items():
            write_table(self.stops if name == "STOPS" else self.route, draft)

    def __str__(self) -> str:
        stops = counted(len(self.stops.rows), "stop")
        return f"{stops} and {self.km:.1f} km, in {self.minutes / 60:.2f} hours."


class Trip:
    """Points are (n, 2) in the frame's CRS. `title` names the layer that the frame is from."""

    def __init__(
        self, frame: Frame, title: str, travel: Travel, outputs: Outputs, monitor: Monitor
    ) -> None:
        if not frame.crs:
            raise TruthTrailError(
                f"{title} has no CRS, so distances on it are unknown. Set one in the layer's "
                "properties, or with Assign Projection."
            )
        self._frame, self.travel = frame, travel
        self.home = self.end = frame.place("HOME", travel.home, travel.home_crs)
        if travel.end is not None:
            crs = travel.home_crs if travel.end_crs is None else travel.end_crs
            self.end = frame.place("END", travel.end, crs)
        self._ground = Ground.around(self.home, frame.crs)
        self._model = (
            Country(travel, self._ground, outputs, monitor)
            if travel.has_layers
            else travel.travel or StraightLines(travel.speed)
        )

    def reach(self, grid: Grid) -> Window:
        """A window that holds every pixel that a day can reach, and a few more."""
        metres = self._model.reach(max(60 * self.travel.budget - self.travel.label_time, 0) / 2)
        position = grid.positions((self.home + self.end)[None] / 2)
        around = self._ground.to_metres(grid.coordinates(position + np.eye(3, 2)))
        radius = 1.1 * metres / np.linalg.svd(around[:2] - around[2], compute_uv=False).min() + 3
        return grid.window_around(position + np.array([[-radius], [radius]]))

    def handiest(self, points: np.ndarray, seed: int) -> np.ndarray:
        """The indices of the points that are worth timing: with roads, mostly those near one."""
        if not (isinstance(self._model, Country) and self._model.roads):
            return np.arange(len(points))
        places = self._ground.to_metres(points)
        return near_roads(self._model.roads, places, np.random.default_rng([seed, 1]))

    def day(
        self, sites: np.ndarray, monitor: Monitor, own_minutes: np.ndarray | None = None
    ) -> Day:
        """A day among some sites. Those whose `own_minutes` are NaN take the usual time."""
        places = self._ground.to_metres(np.vstack([sites, self.home, self.end]))
        if isinstance(self._model, Country):
            times = self._model.times(places, monitor)
        else:
            times = TravelTimes(self._model, places)
        minutes = np.full(len(sites), np.nan) if own_minutes is None else own_minutes
        day = Day(
            times, 60 * self.travel.budget, np.nan_to_num(minutes, nan=self.travel.label_time)
        )
        direct = day.minutes([])
        if direct >= NEVER:
            raise TruthTrailError("Barriers or steep slopes cut END off from HOME. Move either.")
        if direct > day.budget:
            raise TruthTrailError(
                f"The way from HOME to END alone is {direct / 60:.1f} hours long. Check END and "
                "its CRS, or allow a larger BUDGET."
            )
        return day

    def schedule(
        self, day: Day, sites: np.ndarray, tours: Sequence[np.ndarray], columns: Columns
    ) -> Schedule:
        """The tours, crew by crew and day by day. `columns` run over all their stops."""
        visits: list[Row] = []
        legs: list[Row] = []
        for number, stops in enumerate(tours):
            when = [part + 1 for part in divmod(number, self.travel.crews)]
            points = np.vstack([self.home, sites[stops], self.end])
            own_visits, own_legs = self._tabulate(day.among(stops), points, when, len(visits))
            visits, legs = visits + own_visits, legs + own_legs
        for name, (_, column) in columns.items():
            for visit, value in zip(visits, column):
                visit.values[name] = value
        fields = {**STOP_FIELDS, **{name: kind for name, (kind, _) in columns.items()}}
        route = Table("LineString", self._frame.crs, LEG_FIELDS, legs)
        minutes = sum(route.column("minutes")) + day.stop_minutes[np.concatenate(tours)].sum()
        stop_table = Table("Point", self._frame.crs, fields, visits)
        return Schedule(stop_table, route, sum(route.column("km")), float(minutes))

    def _tabulate(
        self, day: Day, points: np.ndarray, when: list[int], stops_before: int
    ) -> tuple[list[Row], list[Row]]:
        """The stops and legs of a day that visits its sites in their order, if it has any."""
        visits: list[Row] = []
        legs: list[Row] = []
        clock, path = 0.0, [day.home, *range(day.home), day.home]
        for index in range(day.home + 1 if day.home else 0):
            way = day.times.legs(path[index], path[index + 1])
            lines = [self._frame.unwrap(self._ground.from_metres(leg.path)) for leg in way]
            lines[0][0], lines[-1][-1] = points[index : index + 2]  # exactly, not to rounding
            for leg, line in zip(way, lines):
                km = float(np.hypot(*np.diff(leg.path, axis=0).T).sum() / 1000)
                values = (*when, len(legs) + 1, leg.mode, km, float(leg.minutes))
                legs.append(Row([(x, y) for x, y in line.tolist()], dict(zip(LEG_FIELDS, values))))
                clock += float(leg.minutes)
            if index < day.home:
                fields = (stops_before + index + 1, *when, index + 1, clock)
                visits.append(Row(legs[-1].vertices[-1:], dict(zip(STOP_FIELDS, fields))))
                clock += float(day.stop_minutes[index])
        return visits, legs
