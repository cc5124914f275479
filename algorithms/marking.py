"""The algorithm `truthtrail:mark`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputNumber

from .arguments import Arguments
from .base import Algorithm
from .parameters import POINTS, POLYGONS, helped, source
from .results import Results
from .shared import campaign_input


class MarkAlgorithm(Algorithm):
    NAME = "mark"
    TITLE = "Mark pins and no-go areas"
    TAGS = ("must visit", "avoid", "barrier", "campaign")
    HELP = """
        <p>Every later plan of the campaign visits a <b>point</b> that you mark, until it has a
        label. None stops in a <b>polygon</b> that you mark, or walks across it.</p>
        <p><b>Example.</b></p>
        <p><code>qgis_process run truthtrail:mark -- CAMPAIGN=season/season.gpkg
        PLACES=private_land.gpkg</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.addParameter(campaign_input("One of field days.", optional=False))
        places = source("PLACES", "Places", [POINTS, POLYGONS], optional=False)
        self.addParameter(helped(places, "Points to visit, and polygons to keep out of."))
        self.addOutput(QgsProcessingOutputNumber("STEP", "Step"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import mark

        results.values["STEP"] = mark(**arguments.all()).step
