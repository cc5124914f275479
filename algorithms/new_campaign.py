"""The algorithm `truthtrail:newcampaign`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterBoolean

from ..core import options
from . import tiles
from .arguments import Arguments
from .base import Algorithm
from .parameters import (
    POINTS,
    POLYGONS,
    TABLES,
    advanced,
    choice,
    helped,
    source,
    text,
    unset,
)
from .results import Results
from .shared import SITE_FIELDS, TOURS, TRAVEL, campaign_output, shared


class NewCampaignAlgorithm(Algorithm):
    NAME = "newcampaign"
    TITLE = "Start a campaign"
    TAGS = ("season", "survey", "legend", "project", "geopackage")
    LARGE_LAYERS = ("SITES",)
    TYPED_TABLES = ("LEGEND",)
    HELP = """
        <p>Makes one GeoPackage for a season's settings, legend, labels and rounds. Give it to
        <i>Plan a field day</i> and <i>Make a map</i> in place of their other inputs.</p>
        <p>With a tile size, a point cloud or feature fields, it is a campaign for <i>Choose
        tiles</i> instead.</p>
        <p>Name the <b>classes</b>, so that the first day's form has them. Roads and other layers
        are copied into the file, and rasters beside it, so its folder can be moved.</p>
        <p><b>Example.</b></p>
        <p><code>qgis_process run truthtrail:newcampaign -- IMAGE=image.tif
        CLASS_NAMES=forest,water,urban HOME="-78.69,35.75 [EPSG:4326]" SPEED=15
        CAMPAIGN=season/season.gpkg</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        strategies = *options.STRATEGIES, *options.SENSING_STRATEGIES
        copy = QgsProcessingParameterBoolean("COPY", "Copy the rasters beside the campaign", True)
        for parameter in (
            *unset(*shared("IMAGE", "LABELS", "CLASS_FIELD")),
            helped(text("CLASS_NAMES", "Classes"), "Their names, with commas between."),
            helped(
                source("LEGEND", "Legend", [TABLES]),
                "In place of the names: a table with name, and perhaps code, colour and group.",
            ),
            *unset(*shared(*TRAVEL, *TOURS, "AREA", "MODEL", "CONTEXT", "REDUCTION", "SEED")),
            advanced(
                source("SITES", "Sites", [POINTS, POLYGONS]),
                "The only places to stop at; or your own tiles.",
            ),
            advanced(
                choice("KIND", "Kind", options.KINDS, optional=True),
                "If not set, it is tiles when a parameter that only they have is given.",
            ),
            advanced(
                choice("STRATEGY", "Strategy", strategies, optional=True),
                "If not set, it is joint for field days and boundary for tiles.",
            ),
            *unset(*shared(*SITE_FIELDS, "SHORTLIST", "KEEP_AWAY")),
            *(advanced(each, each.help()) for each in unset(*tiles.round_sizes())),
            advanced(fields := tiles.feature_fields(), fields.help()),
            *tiles.supply(folded=True)[1:],
            *tiles.terms(),
            advanced(copy, "Those that are elsewhere, up to 1 GB each."),
            *shared("ENCODING"),
            campaign_output("It must not be there yet, unless it holds only features of tiles."),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputNumber("LABEL_COUNT", "Number of labels"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import new_campaign

        started = new_campaign(results.lasting_file("CAMPAIGN"), **arguments.all())
        results.values.update(CAMPAIGN=started.path, LABEL_COUNT=started.labels)
