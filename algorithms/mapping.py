"""The algorithm `truthtrail:map`."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsProcessingOutputNumber

from ..layers.rasters import style_classes, style_entropy, style_probabilities
from . import parameters
from .arguments import Arguments
from .base import Algorithm
from .results import Results
from .shared import LEARNING, campaign_input, shared


class MapAlgorithm(Algorithm):
    NAME = "map"
    TITLE = "Make a map"
    TAGS = ("classify", "classification", "land cover", "entropy", "uncertainty")
    HELP = """
        <p>Classifies an image from point or polygon labels of two classes or more, or from a
        campaign's.</p>
        <p><b>Classes</b> holds the likeliest class of each pixel. <b>Entropy</b> shows the
        doubt, in nats: 0 where one class is certain. <b>Probabilities</b> has a band for each
        class.</p>
        <p>The log gives a cross-validated accuracy, in which each polygon is held out whole.
        It describes your labels, which may be easier or harder than the rest of the map.</p>
        <p><b>Example.</b> Choose Plugins &gt; TruthTrail &gt; Add the sample layers. Run with
        <i>Sample image</i>, <i>Sample labels</i> and the field <i>class</i>. From a shell:</p>
        <p><code>qgis_process run truthtrail:map -- IMAGE=image.tif LABELS=labels.gpkg
        CLASS_FIELD=class CLASSES=classes.tif ENTROPY=entropy.tif</code></p>
    """

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in (
            campaign_input("In place of the image, the labels and the other settings."),
            *parameters.unset(*shared("IMAGE", "LABELS", "CLASS_FIELD", *LEARNING)),
            *shared("BY_GROUP", "COMPRESS"),
            parameters.raster_output("CLASSES", "Classes"),
            parameters.raster_output("ENTROPY", "Entropy"),
            parameters.raster_output("PROBABILITIES", "Probabilities", by_default=False),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputNumber("ACCURACY", "Cross-validated accuracy"))

    def execute(self, arguments: Arguments, results: Results) -> None:
        from ..jobs import make_map

        made = make_map(**arguments.all(), **results.files())
        alone = "CLASSES" not in made.files  # over the classes, their colours would blend
        results.add_layer("PROBABILITIES", made.files, style_probabilities, shown=alone)
        entropy = partial(style_entropy, class_count=len(made.legend))
        results.add_layer("ENTROPY", made.files, entropy, shown=alone)
        results.add_layer("CLASSES", made.files, partial(style_classes, legend=made.legend))
        results.values["ACCURACY"] = made.accuracy
