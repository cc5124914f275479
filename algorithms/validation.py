"""The algorithms `truthtrail:validationsample` and `truthtrail:assess`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterRasterLayer

from ..core import options
from .arguments import Arguments
from .base import Algorithm
from .parameters import (
    POINTS,
    POLYGONS,
    advanced,
    amount,
    field,
    helped,
    report_outputs,
    source,
    text,
    unset,
    whole_number,
)
from .results import Results
from .routing import declare_schedule, hand_back
from .shared import TRAVEL, campaign_input, shared


class ValidationSampleAlgorithm(Algorithm):
    NAME = "validationsample"
    TITLE = "Draw a validation sample"
    TAGS = ("accuracy", "stratified", "random", "reference", "olofsson")
    HELP = """
        <p>Draws random points within each class of a map, enough to give its overall accuracy to
        the <b>margin</b> that you want. With a home, it routes all of them and says how many days
        that takes.</p>
        <p>Visit every point, or label it from the desk: leaving out the far ones biases the
        result. A campaign keeps the sample apart from training, and its points never move.</p>
        <p><b>Example.</b> Then export, record and assess:</p>
        <p><code>qgis_process run truthtrail:validationsample -- CAMPAIGN=season/season.gpkg
        MARGIN=5</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            campaign_input("It keeps the sample, and gives the map, the area and the travel."),
            helped(
                QgsProcessingParameterRasterLayer("MAP", "Map", None, True),
                "Its classes are the strata. If not set, it is the campaign's map as it is now.",
            ),
            helped(
                amount("MARGIN", "Margin, in percentage points", options.MARGIN_POINTS),
                "Half the 95 % interval of the overall accuracy.",
            ),
            advanced(
                amount("EXPECTED", "Expected accuracy, in per cent", options.EXPECTED_ACCURACY),
                "A better map needs fewer points.",
            ),
            advanced(
                whole_number("FEWEST", "Fewest points in a stratum", options.FEWEST_PER_STRATUM, 2),
                "More give better figures for the rare classes.",
            ),
            advanced(
                whole_number("PER_STRATUM", "Points in every stratum", None, 2),
                "In place of the margin.",
            ),
            helped(source("AREA", "Area of interest", [POLYGONS]), "Only this part is sampled."),
            *unset(*shared(*TRAVEL, "CREWS", "SEED")),
        ):
            self.addParameter(parameter)
        declare_schedule(self)
        self.addOutput(QgsProcessingOutputNumber("DAYS", "Days in the field"))
        self.addOutput(QgsProcessingOutputNumber("OUT_OF_REACH", "Points with no route"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import validation_sample

        sample = validation_sample(**arguments.all(), **results.files())
        hand_back(sample, sample.files, results)
        results.values.update(DAYS=sample.days, OUT_OF_REACH=sample.out_of_reach)


class AssessAlgorithm(Algorithm):
    NAME = "assess"
    TITLE = "Assess a map"
    TAGS = ("accuracy", "area", "error matrix", "confusion", "olofsson", "stehman")
    HELP = """
        <p>Gives the error matrix, the accuracies and the area of each class, with 95 % intervals,
        from the labels of a stratified random sample. It follows Olofsson and others (2014), and
        Stehman (2014) for a later map than the one that was sampled.</p>
        <p>Give the <b>campaign</b> that has the sample, or its points as <b>labels</b>. Never use
        training labels.</p>
        <p><b>Example.</b></p>
        <p><code>qgis_process run truthtrail:assess -- CAMPAIGN=season/season.gpkg
        REPORT=accuracy.html</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            campaign_input("One whose validation sample has been recorded."),
            helped(
                QgsProcessingParameterRasterLayer("MAP", "Map", None, True),
                "If not set, it is the map that was sampled.",
            ),
            helped(
                source("LABELS", "Labelled sample", [POINTS]),
                "In place of a campaign: the points of Draw a validation sample, or your own.",
            ),
            helped(field("CLASS_FIELD", "Class field", "LABELS"), "If not set, it is class."),
            advanced(
                text("CLASS_NAMES", "Other classes"),
                "They get an interval for their area even if the map and the sample lack them.",
            ),
            advanced(
                QgsProcessingParameterRasterLayer("STRATA", "Strata", None, True),
                "For a sample of your own that was drawn on another raster than the map.",
            ),
            advanced(
                source("AREA", "Area of interest", [POLYGONS]),
                "For a sample of your own that was drawn on a part of the map.",
            ),
            advanced(
                whole_number("ROUND", "Round of the sample", None, 1),
                "If not set, it is the campaign's latest sample.",
            ),
            *report_outputs({"SUMMARY": "Accuracies and areas", "MATRIX": "Error matrix"}),
        ):
            self.addParameter(parameter)
        for name, title in (("ACCURACY", "Overall accuracy"), ("LOW", "From"), ("HIGH", "To")):
            self.addOutput(QgsProcessingOutputNumber(name, title))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import assess

        found = assess(**arguments.all(), **results.files())
        value, _, low, high = found.overall
        results.values.update(found.files, ACCURACY=value, LOW=low, HIGH=high)
