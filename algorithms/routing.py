"""The algorithm `truthtrail:route`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputNumber

from ..layers.routes import style_route, style_stops
from .arguments import Arguments
from .base import Algorithm
from .parameters import (
    LINES,
    POINTS,
    POLYGONS,
    advanced,
    amount,
    field,
    helped,
    source,
    vector_output,
)
from .results import Results
from .shared import SITE_FIELDS, TOURS, TRAVEL, shared

if TYPE_CHECKING:
    from ..jobs.trip import Schedule


class RouteAlgorithm(Algorithm):
    NAME = "route"
    TITLE = "Route through valued sites"
    TAGS = ("orienteering", "tspp", "tour", "roads", "survey", "crews")
    HELP = """
        <p>Chooses the sites whose values add up to the most, and a route through them that fits
        each day. It needs no image.</p>
        <p>With roads, the crew drives, parks and walks. A DEM slows it on slopes, and it walks
        around barriers. With none of those, travel is in straight lines.</p>
        <p><b>Example.</b> Three days for two crews, among plots that have a priority:</p>
        <p><code>qgis_process run truthtrail:route -- SITES=plots.gpkg VALUE_FIELD=priority
        HOME="14.45,35.89 [EPSG:4326]" ROADS=roads.gpkg DAYS=3 CREWS=2 STOPS=stops.gpkg
        ROUTE=route.gpkg</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            helped(
                source("SITES", "Sites", [POINTS, POLYGONS], optional=False),
                "Points, or polygons that are each visited at one point inside.",
            ),
            helped(
                field("VALUE_FIELD", "Value field", "SITES"),
                "What a visit is worth. Without it, all sites count the same.",
            ),
            *shared(*TRAVEL, *TOURS, *SITE_FIELDS),
            advanced(
                amount("EFFORT", "Effort", 1), "The search's length, as a multiple of the usual."
            ),
            *shared("SEED"),
        ):
            self.addParameter(parameter)
        declare_schedule(self)
        self.addOutput(QgsProcessingOutputNumber("VALUE", "Value of the stops"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import route

        found = route(**arguments.all(), **results.files())
        hand_back(found, found.files, results)
        results.values["VALUE"] = found.value


def declare_schedule(algorithm: Algorithm) -> None:
    algorithm.addParameter(vector_output("STOPS", "Stops", POINTS))
    algorithm.addParameter(vector_output("ROUTE", "Route", LINES))
    algorithm.addOutput(QgsProcessingOutputNumber("STOP_COUNT", "Number of stops"))
    algorithm.addOutput(QgsProcessingOutputNumber("KM", "Length of the route"))
    algorithm.addOutput(QgsProcessingOutputNumber("HOURS", "Hours in the field"))


def hand_back(schedule: Schedule, files: dict[str, str], results: Results) -> None:
    results.add_layer("ROUTE", files, style_route, schedule.route)
    results.add_layer("STOPS", files, style_stops, schedule.stops)
    stop_count = len(schedule.stops.rows)
    results.values.update(STOP_COUNT=stop_count, KM=schedule.km, HOURS=schedule.minutes / 60)
