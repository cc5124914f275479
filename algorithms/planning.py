"""The algorithm `truthtrail:plan`."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsProcessingParameterBoolean

from ..core import options
from ..layers.rasters import style_entropy
from . import parameters
from .arguments import Arguments
from .base import Algorithm
from .parameters import POINTS, POLYGONS, unset
from .results import Results
from .routing import declare_schedule, hand_back
from .shared import LEARNING, SITE_FIELDS, TOURS, TRAVEL, campaign_input, shared


class PlanAlgorithm(Algorithm):
    NAME = "plan"
    TITLE = "Plan a field day"
    TAGS = ("route", "survey", "sampling", "active learning", "ground truth", "tspp")
    HELP = """
        <p>Chooses the stops whose labels would improve the map the most, and a round trip from
        home that fits the day. With roads, the crew drives, parks and walks. A DEM slows it on
        slopes, and it walks around barriers. With none of those, travel is in straight lines.</p>
        <p>With no labels yet, the day covers the variety in the image. After each day, add the
        new labels and plan again. A campaign keeps them, and its settings fill in those that you
        leave unset.</p>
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
            campaign_input("In place of the other inputs. It keeps the plan as its next round."),
            *unset(*shared("IMAGE", "LABELS", "CLASS_FIELD", *TRAVEL, *TOURS, *LEARNING)),
            parameters.helped(
                parameters.source("SITES", "Allowed sites", [POINTS, POLYGONS]),
                "Stop only at these points, or once inside each of these polygons.",
            ),
            *unset(
                parameters.advanced(
                    parameters.choice("STRATEGY", "Strategy", options.STRATEGIES),
                    "joint values each stop given the others. The rest are the published ones.",
                ),
                *shared(*SITE_FIELDS, "SHORTLIST", "KEEP_AWAY"),
            ),
            parameters.advanced(
                QgsProcessingParameterBoolean("KEEP", "Keep the last plan's stops", False),
                "Those of a campaign that are still open, as far as they fit. Others fill the day.",
            ),
            *shared("BY_GROUP", "REMEMBER", "COMPRESS"),
        ):
            self.addParameter(parameter)
        declare_schedule(self)
        self.addParameter(parameters.raster_output("ENTROPY", "Entropy", by_default=False))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import plan

        day = plan(**arguments.all(), **results.files())
        results.add_layer("ENTROPY", day.files, partial(style_entropy, class_count=len(day.legend)))
        hand_back(day, day.files, results)
