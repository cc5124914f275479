"""Parameter definitions, and the sets that several algorithms share."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)
from qgis.core import (
    QgsProcessingParameterDefinition as Parameter,
)

from ..core import options

POINTS = QgsProcessing.SourceType.TypeVectorPoint
LINES = QgsProcessing.SourceType.TypeVectorLine
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon


def learning(labels_optional: bool) -> list[Parameter]:
    field = QgsProcessingParameterField(
        "CLASS_FIELD", "Class field", parentLayerParameterName="LABELS", optional=labels_optional
    )
    seed = QgsProcessingParameterNumber(
        "SEED", "Random seed", defaultValue=options.SEED, minValue=0
    )
    compress = QgsProcessingParameterBoolean("COMPRESS", "Compress the rasters", False)
    return [
        helped(QgsProcessingParameterRasterLayer("IMAGE", "Image"), "Any number of bands."),
        helped(
            source("LABELS", "Labels", [POINTS, POLYGONS], labels_optional),
            "Points or polygons whose class is known, in any CRS.",
        ),
        helped(field, "The class of each label, as a name or a whole number."),
        helped(
            source("AREA", "Area of interest", [POLYGONS]),
            "Limits the stops and the mapped pixels. Labels outside it still count.",
        ),
        advanced(
            choice("MODEL", "Model", options.MODELS),
            "gp is a Gaussian process, made for few labels. The others need scikit-learn.",
        ),
        advanced(
            choice("CONTEXT", "Context", options.CONTEXTS),
            "multiscale also looks at a pixel's surroundings; none, at its bands alone.",
        ),
        advanced(
            choice("REDUCTION", "Band reduction", options.REDUCTIONS),
            "pca keeps up to 20 principal components.",
        ),
        advanced(seed, "The same inputs and seed give the same result."),
        advanced(compress, "Smaller files that take longer to write. Nothing is lost."),
    ]


def travel() -> list[Parameter]:
    return [
        helped(QgsProcessingParameterPoint("HOME", "Home"), "Where the day starts and ends."),
        helped(
            amount("BUDGET", "Hours in the day", options.BUDGET_HOURS),
            "For travel and labelling together.",
        ),
        helped(
            amount("LABEL_TIME", "Minutes at each stop", options.LABEL_MINUTES),
            "The time that it takes to label one place.",
        ),
        helped(
            amount("SPEED", "Speed in km/h", options.SPEED_KMH),
            "Along straight lines between the stops. Allow for the bends of real paths.",
        ),
    ]


def source(name: str, title: str, kinds: list[int], optional: bool = True) -> Parameter:
    return QgsProcessingParameterFeatureSource(name, title, kinds, optional=optional)


def choice(name: str, title: str, choices: Sequence[str]) -> Parameter:
    return QgsProcessingParameterEnum(
        name, title, list(choices), defaultValue=choices[0], usesStaticStrings=True
    )


def amount(name: str, title: str, default: float) -> Parameter:
    kind = QgsProcessingParameterNumber.Type.Double
    parameter = QgsProcessingParameterNumber(name, title, kind, default, minValue=0)
    parameter.setMetadata({"widget_wrapper": {"decimals": 2}})
    return parameter


def raster_output(name: str, title: str, by_default: bool = True) -> Parameter:
    return QgsProcessingParameterRasterDestination(name, title, None, True, by_default)


def vector_output(name: str, title: str, kind: int) -> Parameter:
    return QgsProcessingParameterFeatureSink(name, title, kind, None, True, True)


def helped(parameter: Parameter, text: str) -> Parameter:
    parameter.setHelp(text)
    return parameter


def advanced(parameter: Parameter, text: str) -> Parameter:
    parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return helped(parameter, text)
