"""The algorithm `truthtrail:features`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputNumber,
)

from ..core import options
from ..layers.tiles import style_tiles
from . import tiles
from .arguments import Arguments
from .base import Algorithm
from .parameters import ANY_SHAPE, POINTS, POLYGONS, advanced, choice, helped, source, vector_output
from .results import Results
from .shared import campaign_output


class FeaturesAlgorithm(Algorithm):
    NAME = "features"
    TITLE = "Compute tile features"
    TAGS = ("tiles", "grid", "cnn", "onnx", "lidar", "point cloud", "cog", "embedding")
    CANCELLED = tiles.CANCELLED
    LARGE_LAYERS = ("SITES",)
    HELP = """
        <p>Makes a grid of tiles, or takes your sites, and computes features for those that you
        ask for: from an image, from a pretrained network, or from a point cloud.</p>
        <p>The <b>campaign</b> file keeps every feature and remembers the source, so no tile is
        computed twice. Name the same file each time.</p>
        <p>A new grid gets no features. Save it, and give it with the campaign to <i>Choose
        tiles</i>, which acquires only the tiles that it needs.</p>
        <p><b>Example.</b> With <i>image.tif</i> from the plugin's <i>sample</i> folder:</p>
        <p><code>qgis_process run truthtrail:features -- IMAGE=image.tif TILE_SIZE=228
        CAMPAIGN=campaign.gpkg OUTPUT=tiles.gpkg</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            *tiles.supply(),
            tiles.grid_area(),
            tiles.sites(optional=True),
            helped(
                source("TO_ACQUIRE", "Sites to acquire", [POINTS, POLYGONS]),
                "Some of the sites, such as a selection or those that Choose tiles gave.",
            ),
            advanced(
                choice("ACQUIRE", "Acquire", options.ACQUISITIONS),
                "given: the sites to acquire, or without them all of your own sites, and none of "
                "a grid.",
            ),
            campaign_output("Needed. It is started if it is not there, and otherwise added to."),
            vector_output("OUTPUT", "Tiles", ANY_SHAPE),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputNumber("COMPUTED", "Number of tiles computed"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import features

        results.lasting_file("CAMPAIGN")
        made = features(**arguments.all(), **results.files())
        results.add_layer("OUTPUT", made.files, style_tiles, made.sites)
        results.values.update(CAMPAIGN=made.files["CAMPAIGN"], COMPUTED=made.computed)
