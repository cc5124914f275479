"""Short ways to define a parameter."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterString,
)
from qgis.core import (
    QgsProcessingParameterDefinition as Parameter,
)

POINTS = QgsProcessing.SourceType.TypeVectorPoint
LINES = QgsProcessing.SourceType.TypeVectorLine
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
ANY_SHAPE = QgsProcessing.SourceType.TypeVectorAnyGeometry
TABLES = QgsProcessing.SourceType.TypeVector  # with or without geometry


def source(name: str, title: str, kinds: list[int], optional: bool = True) -> Parameter:
    return QgsProcessingParameterFeatureSource(name, title, kinds, optional=optional)


def field(name: str, title: str, layer: str, optional: bool = True) -> Parameter:
    return QgsProcessingParameterField(name, title, None, layer, optional=optional)


def choice(
    name: str, title: str, choices: Sequence[str], several: bool = False, optional: bool = False
) -> Parameter:
    """One of the choices, by default the first; or any number of them."""
    optional |= several
    default = None if optional else choices[0]
    return QgsProcessingParameterEnum(name, title, list(choices), several, default, optional, True)


def amount(name: str, title: str, default: float | None) -> Parameter:
    kind = QgsProcessingParameterNumber.Type.Double
    parameter = QgsProcessingParameterNumber(name, title, kind, default, default is None, 0)
    parameter.setMetadata({"widget_wrapper": {"decimals": 2}})
    return parameter


def whole_number(name: str, title: str, default: int | None, lowest: int = 0) -> Parameter:
    kind = QgsProcessingParameterNumber.Type.Integer
    return QgsProcessingParameterNumber(name, title, kind, default, default is None, lowest)


def text(name: str, title: str) -> Parameter:
    return QgsProcessingParameterString(name, title, None, False, True)


def raster_output(name: str, title: str, by_default: bool = True) -> Parameter:
    return QgsProcessingParameterRasterDestination(name, title, None, True, by_default)


def vector_output(name: str, title: str, kind: int, by_default: bool = True) -> Parameter:
    return QgsProcessingParameterFeatureSink(name, title, kind, None, True, by_default)


def report_outputs(tables: Mapping[str, str]) -> list[Parameter]:
    """A report, and tables by name and title that are written only when asked for."""
    return [
        QgsProcessingParameterFileDestination("REPORT", "Report", "HTML (*.html)", None, True),
        *(
            QgsProcessingParameterFileDestination(name, title, "CSV (*.csv)", None, True, False)
            for name, title in tables.items()
        ),
    ]


def unset(*parameters: Parameter) -> list[Parameter]:
    """Parameters that may be left to a campaign. A default would be taken as given, so the title
    shows it instead."""
    for parameter in parameters:
        if (usual := parameter.defaultValue()) is not None:
            shown = f"{usual:g}" if isinstance(usual, float) else usual
            parameter.setDescription(f"{parameter.description()} (usually {shown})")
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagOptional)
        parameter.setDefaultValue(None)
    return list(parameters)


def helped(parameter: Parameter, text: str) -> Parameter:
    parameter.setHelp(text)
    return parameter


def advanced(parameter: Parameter, text: str) -> Parameter:
    parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return helped(parameter, text)
