"""The algorithm `truthtrail:sense`."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
)

from ..core import options
from ..layers.rasters import style_entropy
from ..layers.tiles import style_predicted, style_to_acquire, style_to_label
from . import tiles
from .arguments import Arguments
from .base import Algorithm
from .parameters import (
    ANY_SHAPE,
    advanced,
    choice,
    field,
    helped,
    raster_output,
    unset,
    vector_output,
)
from .results import Results
from .shared import campaign_input, shared


class SenseAlgorithm(Algorithm):
    NAME = "sense"
    TITLE = "Choose tiles"
    TAGS = ("sal", "spatial active learning", "tiles", "acquire", "buy", "label")
    CANCELLED = tiles.CANCELLED
    LARGE_LAYERS = ("SITES",)
    HELP = """
        <p>When a tile must be bought, downloaded or computed before a model can see it, this
        says which sites to <b>label</b> and which to <b>acquire</b> next. With nothing labelled,
        it picks a starting pool.</p>
        <p>Give the sites' <b>feature fields</b>, or the <b>campaign</b> that <i>Compute tile
        features</i> made. With a campaign, the round acquires its own tiles. Type the classes of
        the sites to label into the layer of sites, and run again. If <i>Start a campaign</i> made
        it, type them into <b>To label</b> instead, and record that layer.</p>
        <p><b>Example.</b> After the example of <i>Compute tile features</i>:</p>
        <p><code>qgis_process run truthtrail:sense -- SITES=tiles.gpkg CLASS_FIELD=class
        CAMPAIGN=campaign.gpkg TO_LABEL=to_label.gpkg</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            campaign_input("In place of the feature fields; or of all inputs, if it has sites."),
            *unset(tiles.sites(optional=False)),
            helped(
                field("CLASS_FIELD", "Class field", "SITES"),
                "A name or a whole number. It is empty until a site is labelled.",
            ),
            tiles.feature_fields(),
            *unset(
                *tiles.round_sizes(),
                advanced(
                    choice("STRATEGY", "Strategy", options.SENSING_STRATEGIES),
                    "boundary is ours, sal the published one, and random its baseline.",
                ),
            ),
            advanced(
                choice("MODEL", "Model", options.MODELS, optional=True),
                "If not set, it is gp for boundary and logistic for the others.",
            ),
            *tiles.terms(),
            advanced(
                QgsProcessingParameterBoolean(
                    "ACQUIRE", "Acquire from the campaign's source", True
                ),
                "If not, the sites to acquire are only proposed.",
            ),
            *tiles.supply(folded=True),
            *unset(*shared("SEED")),
            *shared("REMEMBER"),
            vector_output("TO_LABEL", "To label", ANY_SHAPE),
            vector_output("TO_ACQUIRE", "To acquire", ANY_SHAPE),
            raster_output("ENTROPY", "Entropy"),
            vector_output("PREDICTED", "Predicted", ANY_SHAPE, by_default=False),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputNumber("COST", "Price of the sites to acquire"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import sense

        files = {"predicted": results.is_wanted("PREDICTED"), **results.files()}
        made = sense(**arguments.all(), **files)
        entropy = partial(style_entropy, class_count=max(len(made.legend), 2))
        results.add_layer("ENTROPY", made.files, entropy, shown=False)  # it would hide the tiles
        classes = partial(style_predicted, legend=made.legend)
        results.add_layer("PREDICTED", made.files, classes, made.predicted)
        results.add_layer("TO_ACQUIRE", made.files, style_to_acquire, made.to_acquire)
        results.add_layer("TO_LABEL", made.files, style_to_label, made.to_label)
        results.values["COST"] = made.cost
