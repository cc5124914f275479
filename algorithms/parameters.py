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


LEARNING = ("AREA", "MODEL", "CONTEXT", "REDUCTION", "SEED", "COMPRESS")
TRAVEL = ("HOME", "BUDGET", "LABEL_TIME", "SPEED")


def shared(*names: str, optional: bool = False) -> list[Parameter]:
    """Parameters that several algorithms take. As optional ones, they have no default."""
    every = {parameter.name(): parameter for parameter in (*_learning(), *_travel())}
    chosen = [every[name] for name in names]
    for parameter in chosen if optional else ():
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagOptional)
        parameter.setDefaultValue(None)
    return chosen


def _learning() -> list[Parameter]:
    field = QgsProcessingParameterField("CLASS_FIELD", "Class field", None, "LABELS")
    compress = QgsProcessingParameterBoolean("COMPRESS", "Compress the rasters", False)
    return [
        helped(QgsProcessingParameterRasterLayer("IMAGE", "Image"), "Any number of bands."),
        helped(
            source("LABELS", "Labels", [POINTS, POLYGONS], optional=False),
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
            "multiscale looks at a pixel's surroundings; max-cut, at the segment that it lies in; "
            "none, at its bands alone.",
        ),
        advanced(
            choice("REDUCTION", "Band reduction", options.REDUCTIONS),
            "pca keeps 20 principal components. best-basis merges neighbouring bands into 20.",
        ),
        advanced(
            whole_number("SHORTLIST", "Shortlist of us-tspp-filtered", options.SHORTLIST, 1),
            "How many of the most uncertain places that strategy chooses from.",
        ),
        advanced(
            whole_number("SEED", "Random seed", options.SEED),
            "The same inputs and seed give the same result.",
        ),
        advanced(compress, "Smaller files that take longer to write. Nothing is lost."),
    ]


def _travel() -> list[Parameter]:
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


def choice(name: str, title: str, choices: Sequence[str], several: bool = False) -> Parameter:
    """One of the choices, by default the first; or any number of them."""
    default = None if several else choices[0]
    return QgsProcessingParameterEnum(name, title, list(choices), several, default, several, True)


def amount(name: str, title: str, default: float | None) -> Parameter:
    kind = QgsProcessingParameterNumber.Type.Double
    parameter = QgsProcessingParameterNumber(name, title, kind, default, default is None, 0)
    parameter.setMetadata({"widget_wrapper": {"decimals": 2}})
    return parameter


def whole_number(name: str, title: str, default: int | None, lowest: int = 0) -> Parameter:
    kind = QgsProcessingParameterNumber.Type.Integer
    return QgsProcessingParameterNumber(name, title, kind, default, default is None, lowest)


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
