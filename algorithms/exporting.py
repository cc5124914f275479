"""The algorithm `truthtrail:export`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFolderDestination,
)

from ..core import options
from .arguments import Arguments
from .base import Algorithm
from .parameters import advanced, choice, helped, text, whole_number
from .results import Results
from .shared import campaign_input


class ExportAlgorithm(Algorithm):
    NAME = "export"
    TITLE = "Export for the field"
    TAGS = ("qfield", "mergin", "gpx", "kml", "garmin", "pdf", "print", "kit", "shapefile")
    HELP = """
        <p>Writes a campaign's latest round for each crew: as a kit for QField or Mergin Maps that
        works offline, a printed sheet, GPX, KML, CSV or shapefiles.</p>
        <p>No file in the folder is replaced, as a crew may have filled it in. <i>Record labels</i>
        takes back the kit, the GPX, the CSV and the shapefile.</p>
        <p><b>Example.</b></p>
        <p><code>qgis_process run truthtrail:export -- CAMPAIGN=season/season.gpkg
        FORMAT=qfield,pdf OUTPUT=season/out</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        formats = choice("FORMAT", "Formats", options.EXPORTS, several=True)
        formats.setDefaultValue([options.EXPORTS[0]])
        for parameter in (
            campaign_input("One that has a round.", optional=False),
            helped(formats, "qfield is for Mergin Maps too."),
            helped(
                QgsProcessingParameterBoolean("PREDICTED", "Show the predicted class", False),
                "A crew that knows what the map says tends to agree with it.",
            ),
            advanced(whole_number("ROUND", "Round", None, 1), "If not set, it is the latest."),
            advanced(whole_number("DAY", "Day", None, 1), "If not set, it is all of the round's."),
            advanced(text("BANDS", "Bands of the backdrop"), "Red, green and blue, as in 4,3,2."),
            QgsProcessingParameterFolderDestination("OUTPUT", "Folder"),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputNumber("ROUND", "Round"))

    def flags(self) -> QgsProcessingAlgorithm.Flags:
        """A kit's project and its layers belong on the main thread."""
        return super().flags() | QgsProcessingAlgorithm.Flag.FlagNoThreading

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import export
        from ..layers.handouts import FORMATS

        made = export(**arguments.all(), **results.files(), with_qgis=FORMATS)
        results.values.update(OUTPUT=made.folder, ROUND=made.round)
