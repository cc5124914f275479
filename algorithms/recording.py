"""The algorithms `truthtrail:record` and `truthtrail:undo`."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Any

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterFile,
    QgsProcessingParameterRasterLayer,
)

from ..core import options
from ..core.errors import TruthTrailError
from .arguments import Arguments
from .base import Algorithm
from .parameters import TABLES, advanced, amount, choice, field, helped, source, text, whole_number
from .results import Results
from .shared import campaign_input, shared

LAYER_SUFFIXES = (".gpkg", ".shp", ".geojson")  # which may have unsaved edits in the project
FIGURES = {
    "TAKEN": "Labels taken",
    "LEFT": "Rows left",
    "FLAGGED": "Labels to check",
    "REPEATED": "Rows recorded before",
    "UNREACHABLE": "Stops that could not be reached",
    "SKIPPED": "Stops that were skipped",
    "CHANGED": "Share of the map that changed",
    "ACCURACY": "Estimated accuracy",
    "GAIN": "Gain expected of another day",
    "STEP": "Step",
}


class RecordAlgorithm(Algorithm):
    NAME = "record"
    TITLE = "Record labels"
    TAGS = ("import", "qfield", "mergin", "gpx", "csv", "spreadsheet", "photos", "ground truth")
    TYPED_TABLES = ("LABELS",)
    HELP = """
        <p>Adds what came home to a campaign: a kit with its photos, a GPX file, a CSV or
        spreadsheet, or any layer. Recording the same twice changes nothing, and no label is ever
        deleted.</p>
        <p>A table needs a column <i>class</i>, and either <i>stop_id</i> or <i>latitude</i> and
        <i>longitude</i>. In place of a class, write <i>mixed</i>, <i>unsure</i> or
        <i>unreachable</i>.</p>
        <p>The log says what was taken and left, which labels look like mistakes, and what another
        day would bring.</p>
        <p><b>Example.</b></p>
        <p><code>qgis_process run truthtrail:record -- CAMPAIGN=season/season.gpkg
        KIT=returned.zip</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            campaign_input("The one that the stops are from.", optional=False),
            helped(
                QgsProcessingParameterFile(
                    "KIT", "Returned kit or file", optional=True, fileFilter="All files (*)"
                ),
                "A kit's zip, folder or project file; or a GPX file, CSV or spreadsheet.",
            ),
            helped(source("LABELS", "Or a layer", [TABLES]), "Points, polygons, or a table."),
            helped(
                field("CLASS_FIELD", "Class field", "LABELS"),
                "If not set, it is the one called class, label or land cover.",
            ),
            helped(text("WHO", "Observer"), "For the rows that name nobody."),
            helped(
                choice("HOW", "How the labels were got", options.WAYS, optional=True),
                "For the rows that do not say. If not set, it is visited; for tiles, desk.",
            ),
            advanced(
                QgsProcessingParameterBoolean("OVERRULE", "Overrule other observers", False),
                "These labels replace all earlier ones of their places. It settles a dispute.",
            ),
            advanced(
                QgsProcessingParameterBoolean("MOVED", "Positions are the labels' own", False),
                "Otherwise a label stays on its stop, and the position is the observer's.",
            ),
            advanced(
                amount("NEAR", "Nearness in metres", options.NEAR_METRES),
                "A point without a number is taken as a stop's when it is this near.",
            ),
            advanced(
                QgsProcessingParameterCrs("CRS", "CRS of x and y", optional=True),
                "For a table with such columns. If not set, it is the campaign's.",
            ),
            *shared("ENCODING"),
            advanced(
                QgsProcessingParameterBoolean("REVIEW", "Compare with the map", True),
                "It says what changed, and flags unlikely labels. That takes as long as a plan.",
            ),
            advanced(
                QgsProcessingParameterRasterLayer("TRUTH", "Simulate from", None, True),
                "For a trial: a class raster that answers the latest round, in place of a crew.",
            ),
        ):
            self.addParameter(parameter)
        for name, title in FIGURES.items():
            self.addOutput(QgsProcessingOutputNumber(name, title))

    def preprocessParameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """A path that is given as LABELS need not be of anything that QGIS opens as a layer."""
        given = parameters.get("LABELS")
        is_path = isinstance(given, str) and os.path.exists(given)
        if is_path and not (parameters.get("KIT") or str(given).lower().endswith(LAYER_SUFFIXES)):
            return {**parameters, "LABELS": None, "KIT": given}
        return parameters

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import record

        given = arguments.all()
        if "kit" in given and "labels" in given:
            raise TruthTrailError("Give either a returned KIT or file, or a layer as LABELS.")
        given.setdefault("labels", given.pop("kit", None))
        made = record(**given)
        figures = {
            **vars(made),
            **asdict(made.outlook),
            "left": len(made.left),
            "flagged": len(made.flagged),
        }
        results.values.update({name: figures[name.lower()] for name in FIGURES})


class UndoAlgorithm(Algorithm):
    NAME = "undo"
    TITLE = "Undo a recording"
    TAGS = ("round", "withdraw", "revert", "labels")
    HELP = """
        <p>Takes back a campaign's latest recording or marking, or all the recordings of a round.
        Their labels move to the table <i>withdrawn</i>, and those that they replaced stand again.
        A file can then be corrected and recorded anew.</p>
        <p><b>Example.</b></p>
        <p><code>qgis_process run truthtrail:undo -- CAMPAIGN=season/season.gpkg</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.addParameter(campaign_input("One that has a recording.", optional=False))
        self.addParameter(
            helped(whole_number("ROUND", "Round", None), "If not set, only the latest recording.")
        )
        step = whole_number("STEP", "Step", None, 1)
        self.addParameter(advanced(step, "One recording or marking, as the table rounds has it."))
        self.addOutput(QgsProcessingOutputNumber("WITHDRAWN", "Labels withdrawn"))
        self.addOutput(QgsProcessingOutputNumber("RESTORED", "Labels restored"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import undo

        done = undo(**arguments.all())
        results.values.update(WITHDRAWN=done.withdrawn, RESTORED=done.restored)
