"""The algorithm `truthtrail:simulate`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterRasterLayer,
)

from ..core import options
from .arguments import Arguments
from .base import Algorithm
from .parameters import advanced, amount, choice, helped, report_outputs, whole_number
from .results import Results
from .shared import COUNTRY, shared

TABLES = {"SUMMARY": "Summary", "CURVES": "Scores by day", "CLASS_SCORES": "Scores by class"}


class SimulateAlgorithm(Algorithm):
    NAME = "simulate"
    TITLE = "Simulate a field season"
    TAGS = ("benchmark", "learning curve", "active learning", "budget", "days")
    HELP = """
        <p>Plays field seasons on a scene whose classes are known, with the planner that real
        days use, and reports how fast each model and strategy improves the map.</p>
        <p>With an older map as the truth, it shows how many days your own campaign will need.</p>
        <p>The protocol <b>season</b> plays 15 days, five times, with the defaults beside two other
        strategies. <b>paper</b> is the published experiment: five strategies with LDA at 80 km/h,
        in five runs of ten folds, until every pixel is labelled. It suits a few thousand known
        pixels. Settings that you leave empty take the protocol's value.</p>
        <p><b>Example.</b> With <i>image.tif</i> and <i>truth.tif</i> from the plugin's
        <i>sample</i> folder:</p>
        <p><code>qgis_process run truthtrail:simulate -- IMAGE=image.tif TRUTH=truth.tif SPEED=15
        DAYS=5 REPORT=report.html</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            *shared("IMAGE"),
            helped(
                QgsProcessingParameterRasterLayer("TRUTH", "True classes"),
                "One band of class codes, with nodata where the class is unknown.",
            ),
            helped(choice("PROTOCOL", "Protocol", options.PROTOCOLS), "How trials are run."),
            helped(
                choice("STRATEGIES", "Strategies", options.STRATEGIES, several=True),
                "Each is played with each model. Days saved are those of the first.",
            ),
            helped(choice("MODELS", "Models", options.MODELS, several=True), "As in Make a map."),
            helped(
                whole_number("DAYS", "Days", None, 1), "A season ends early if the sites run out."
            ),
            helped(whole_number("TRIALS", "Trials", None, 1), "More give narrower intervals."),
            *shared("HOME", "SPEED", optional=True),
            *shared("BUDGET", "LABEL_TIME", *COUNTRY, "AREA"),
            advanced(
                amount("PIXEL_SIZE", "Pixel size in metres", None),
                "For an image without a CRS. It replaces the image's own georeferencing.",
            ),
            advanced(
                whole_number(
                    "START_LABELS", "Labels of each class at the start", options.START_LABELS
                ),
                "With 0, the season must find every class by itself.",
            ),
            advanced(
                amount("WRONG_LABELS", "Share of wrong labels", 0),
                "From 0 to 1. They get another class at random.",
            ),
            advanced(
                QgsProcessingParameterBoolean("GPS_ERROR", "Read labels up to a pixel off", False),
                "As a phone's GPS would, on a fine image.",
            ),
            *shared("CONTEXT", "REDUCTION", optional=True),
            *shared("SHORTLIST", "SEED"),
            *report_outputs(TABLES),
        ):
            self.addParameter(parameter)

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import simulate

        results.values.update(simulate(**arguments.all(), **results.files()).files)
