"""The travel parameters, and the layers among them."""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, require_integer, require_number
from ..core.progress import Monitor
from ..core.travel.park_and_walk import ParkAndWalk, top_speed
from ..core.travel.terrain import Barriers, Terrain
from ..core.travel.times import TravelModel, TravelTimes
from ..geodata.crs import Ground
from ..geodata.elevation import read_elevation
from ..geodata.image import open_image
from ..geodata.outputs import Outputs
from ..geodata.roads import RoadRules, read_barriers, read_roads
from ..geodata.sources import ALL_FIELDS, ImageSource, LayerPath, Vector, VectorSource
from .study import read_input

MOST_TOURS = 200


@dataclass(frozen=True)
class Travel:
    """The travel parameters, in lower case. Points are (x, y), by default in the stops' CRS."""

    home: tuple[float, float] | None = None
    home_crs: str | None = None
    end: tuple[float, float] | None = None
    end_crs: str | None = None
    budget: float = options.BUDGET_HOURS
    label_time: float = options.LABEL_MINUTES
    speed: float = options.SPEED_KMH
    days: int = 1
    crews: int = 1
    roads: VectorSource | None = None
    speed_field: str | None = None
    oneway_field: str | None = None
    road_speed: float = options.ROAD_KMH
    path_speed: float | None = None
    max_walk: float | None = None  # minutes
    dem: ImageSource | None = None
    max_slope: float = options.SLOPE_DEGREES
    barriers: VectorSource | None = None
    no_go: Vector | None = None  # a campaign's own barriers
    travel: TravelModel | None = None  # the caller's own, in place of straight lines

    def __post_init__(self) -> None:
        require_number("BUDGET", self.budget, 0)
        require_number("LABEL_TIME", self.label_time, 0)
        require_number("SPEED", self.speed, 0.01)
        require_integer("DAYS", self.days, 1)
        require_integer("CREWS", self.crews, 1)
        require_number("DAYS x CREWS", self.days * self.crews, 1, MOST_TOURS)
        require_number("MAX_SLOPE", self.max_slope, 1, 90)
        if self.path_speed is not None:
            require_number("PATH_SPEED", self.path_speed, 0.01)
        if self.max_walk is not None:
            require_number("MAX_WALK", self.max_walk, 0)
        if self.travel and self.has_layers:
            raise TruthTrailError("Give either your own `travel`, or ROADS, DEM and BARRIERS.")

    @property
    def has_layers(self) -> bool:
        return any(layer is not None for layer in (self.roads, self.dem, self.barriers, self.no_go))


class Country:
    """The roads, heights and barriers around home, opened and checked."""

    def __init__(self, travel: Travel, ground: Ground, outputs: Outputs, monitor: Monitor) -> None:
        self._travel, self._ground = travel, ground
        self.roads = self._dem = None
        barriers = Barriers()
        if travel.roads is not None:
            rules = RoadRules(travel.speed_field, travel.oneway_field, travel.road_speed)
            vector = read_input("ROADS", travel.roads, outputs, ALL_FIELDS)
            self.roads, _ = read_roads(vector, rules, ground, monitor)
        layers = (
            [] if travel.barriers is None else [read_input("BARRIERS", travel.barriers, outputs)]
        )
        if layers := [*layers, *filter(None, [travel.no_go])]:
            barriers = read_barriers(layers, ground, monitor)
        if travel.dem is not None:
            self._dem = outputs.enter_context(closing(open_image(travel.dem, monitor)))
            outputs.protect("DEM", map(LayerPath, self._dem.files))
        steepest = math.tan(math.radians(travel.max_slope))
        self._terrain = Terrain(travel.speed, travel.path_speed or travel.speed, steepest, barriers)

    def reach(self, minutes: float) -> float:
        return top_speed(self._terrain, self.roads) * minutes / 0.06

    def times(self, places: np.ndarray, monitor: Monitor) -> TravelTimes:
        """The matrix between (n, 2) places on the ground: the sites, then home and the end."""
        travel, terrain = self._travel, self._terrain
        metres = np.linalg.norm(places[:, None] - places[-2:], axis=2).sum(axis=1)
        is_near = metres <= max(self.reach(60 * travel.budget), metres[:-2].min())
        if self._dem:
            half_a_days_walk = top_speed(terrain, None) * 500 * travel.budget
            heights = read_elevation(
                self._dem, places[is_near], 1000 + half_a_days_walk, self._ground, monitor
            )
            terrain = replace(terrain, elevation=heights)
        longest_walk = math.inf if travel.max_walk is None else travel.max_walk
        journeys = ParkAndWalk(
            places, is_near[:-2], terrain, self.roads, 60 * travel.budget, longest_walk, monitor
        )
        return TravelTimes(journeys, np.arange(len(places)))
