"""The algorithm `truthtrail:plan`."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsProcessingOutputNumber

from ..core import options
from ..layers.rasters import style_entropy
from ..layers.routes import style_route, style_stops
from . import parameters
from .arguments import Arguments
from .base import Algorithm
from .parameters import LINES, POINTS, POLYGONS
from .results import Results


class PlanAlgorithm(Algorithm):
    NAME = "plan"
    TITLE = "Plan a field day"
    TAGS = ("route", "survey", "sampling", "active learning", "ground truth", "tspp")
    HELP = """
        <p>Chooses the stops whose labels would improve the map the most, and a round trip from
        home that fits the day. Travel is in straight lines.</p>
        <p>With no labels yet, the day covers the variety in the image. After each day, add the
        new labels and plan again.</p>
        <p><b>Stops</b> are numbered in the order of their visit, with the minute of arrival.
        <b>Route</b> has one line for each leg.</p>
        <p><b>Example.</b> Choose Plugins &gt; TruthTrail &gt; Add the sample layers. Run with
        <i>Sample image</i>, <i>Sample labels</i>, the field <i>class</i>, a home clicked on the
        map and 15 km/h. From a shell:</p>
        <p><code>qgis_process run truthtrail:plan -- IMAGE=image.tif LABELS=labels.gpkg
        CLASS_FIELD=class HOME="-78.69,35.75 [EPSG:4326]" SPEED=15 STOPS=stops.shp
        ROUTE=route.shp</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            *parameters.shared("IMAGE"),
            *parameters.shared("LABELS", "CLASS_FIELD", optional=True),
            *parameters.shared(*parameters.TRAVEL, *parameters.LEARNING),
            parameters.helped(
                parameters.source("SITES", "Allowed sites", [POINTS, POLYGONS]),
                "Stop only at these points, or once inside each of these polygons.",
            ),
            parameters.advanced(
                parameters.choice("STRATEGY", "Strategy", options.STRATEGIES),
                "joint values each stop given the others. The rest are the published strategies.",
            ),
            *parameters.shared("SHORTLIST"),
            parameters.vector_output("STOPS", "Stops", POINTS),
            parameters.vector_output("ROUTE", "Route", LINES),
            parameters.raster_output("ENTROPY", "Entropy", by_default=False),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputNumber("STOP_COUNT", "Number of stops"))
        self.addOutput(QgsProcessingOutputNumber("KM", "Length of the route"))
        self.addOutput(QgsProcessingOutputNumber("HOURS", "Length of the day"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import plan

        day = plan(**arguments.all(), **results.files())
        results.add_layer("ENTROPY", day.files, partial(style_entropy, class_count=len(day.legend)))
        results.add_layer("ROUTE", day.files, style_route, day.route)
        results.add_layer("STOPS", day.files, style_stops, day.stops)
        results.values.update(STOP_COUNT=len(day.stops.rows), KM=day.km, HOURS=day.minutes / 60)
