"""The algorithm `truthtrail:simulatesensing`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterRasterLayer, QgsProcessingParameterString

from ..core import options
from . import tiles
from .arguments import Arguments
from .base import Algorithm
from .parameters import advanced, choice, field, helped, report_outputs, whole_number
from .results import Results
from .shared import shared


class SimulateSensingAlgorithm(Algorithm):
    NAME = "simulatesensing"
    TITLE = "Simulate a tile campaign"
    TAGS = ("benchmark", "learning curve", "sal", "spatial active learning", "smoothness")
    LARGE_LAYERS = ("SITES",)
    HELP = """
        <p>Plays tile campaigns on sites whose classes are known, with the rounds that <i>Choose
        tiles</i> uses, and reports how fast each strategy lowers the error. Its histogram shows
        whether neighbouring tiles are alike, which choosing them by place relies on.</p>
        <p>It needs the features of every site, from fields or from a source, and their classes,
        from a field or a raster. So try it on an area that you already have.</p>
        <p><b>Example.</b> With <i>image.tif</i> and <i>truth.tif</i> from the plugin's
        <i>sample</i> folder:</p>
        <p><code>qgis_process run truthtrail:simulatesensing -- IMAGE=image.tif TRUTH=truth.tif
        TILE_SIZE=228 TRIALS=5 REPORT=report.html</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            *tiles.supply(),
            helped(
                QgsProcessingParameterRasterLayer("TRUTH", "True classes", None, True),
                "One band of class codes. A tile has the commonest.",
            ),
            tiles.grid_area(),
            tiles.sites(optional=True),
            helped(field("CLASS_FIELD", "Class field", "SITES"), "In place of the raster."),
            tiles.feature_fields(),
            helped(
                choice("STRATEGIES", "Strategies", options.SIMULATED_STRATEGIES, several=True),
                "By default, all. The others are compared with the first.",
            ),
            helped(
                choice("MODELS", "Models", options.MODELS, several=True),
                "Each is played with each strategy. By default, a strategy has its own.",
            ),
            helped(whole_number("ROUNDS", "Rounds", options.SENSING_ROUNDS, 1), "One label each."),
            helped(
                whole_number("TRIALS", "Trials", options.SENSING_TRIALS, 1),
                "More give narrower intervals.",
            ),
            advanced(
                QgsProcessingParameterString(
                    "RANDOM_TILES", "Tiles a round for random", options.RANDOM_TILES
                ),
                "It is played once with each of these numbers. boundary and sal acquire 2.",
            ),
            advanced(
                whole_number("START", "Sites in the starting pool", options.START_TILES, 1),
                "They are drawn at random, and labelled.",
            ),
            *tiles.terms(),
            *shared("SEED"),
            *report_outputs({"SUMMARY": "Summary", "CURVES": "Errors by round"}),
        ):
            self.addParameter(parameter)

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import simulate_sensing

        results.values.update(simulate_sensing(**arguments.all(), **results.files()).files)
