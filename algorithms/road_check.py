"""The algorithm `truthtrail:checkroads`."""

from __future__ import annotations

from typing import Any

from ..core import options
from ..layers.routes import style_gaps, style_islands, style_traps
from .arguments import Arguments
from .base import Algorithm
from .parameters import LINES, POINTS, amount, helped, source, vector_output
from .results import Results
from .shared import shared


class CheckRoadsAlgorithm(Algorithm):
    NAME = "checkroads"
    TITLE = "Check the roads"
    TAGS = ("network", "topology", "islands", "gaps", "one-way", "osm")
    HELP = """
        <p>Shows why a place is out of reach, in the network as the planner reads it. It needs
        networkx.</p>
        <p><b>Islands</b> are roads that are not joined to the main network, which is the one at
        home or else the longest. <b>One-way traps</b> can be entered but not left, or the
        reverse. <b>Gaps</b> are where roads nearly meet, or cross without a shared vertex.</p>
        <p><b>Example.</b></p>
        <p><code>qgis_process run truthtrail:checkroads -- ROADS=roads.gpkg ISLANDS=islands.gpkg
        TRAPS=traps.gpkg GAPS=gaps.gpkg</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            helped(source("ROADS", "Roads", [LINES], optional=False), "As in Plan a field day."),
            *shared("HOME", "ONEWAY_FIELD", optional=True),
            helped(
                amount("MAX_GAP", "Widest gap to show, in metres", options.GAP_METRES),
                "Gaps of up to 2 m are closed anyway.",
            ),
            vector_output("ISLANDS", "Islands", LINES),
            vector_output("TRAPS", "One-way traps", LINES),
            vector_output("GAPS", "Gaps", POINTS),
        ):
            self.addParameter(parameter)

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import check_roads

        found = check_roads(**arguments.all(), **results.files())
        results.add_layer("ISLANDS", found.files, style_islands, found.islands)
        results.add_layer("TRAPS", found.files, style_traps, found.traps)
        results.add_layer("GAPS", found.files, style_gaps, found.gaps)
