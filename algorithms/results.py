"""Where an algorithm's outputs go, and how they come back to QGIS as styled layers."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsWkbTypes,
)

from ..core.errors import TruthTrailError
from ..geodata.sources import LayerPath
from ..layers.storage import store_style
from .values import FIELD_TYPES, to_qgis

if TYPE_CHECKING:
    from ..geodata.tables import Writable

Style = Callable[[Any], None]

PROVIDER_PREFIX = re.compile(r"\w{2,}:")  # "memory:" or "postgres:", but not "C:"


class _Hide(QgsProcessingLayerPostProcessorInterface):
    """Unticks a layer once it is in the project."""

    _recent: ClassVar[deque[_Hide]] = deque(maxlen=64)

    def __init__(self) -> None:
        super().__init__()
        self._recent.append(self)  # QGIS calls it later, but holds no Python reference

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        if node := context.project().layerTreeRoot().findLayer(layer.id()):
            node.setItemVisibilityChecked(False)


class Results:
    """Jobs write files themselves, whole or not at all. Other tables go through a QGIS sink."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        self._algorithm, self._parameters, self._context = algorithm, parameters, context
        self._styles: dict[str, Style] = {}
        self._destinations = {
            output.name(): algorithm.parameterAsFileOutput(parameters, output.name(), context)
            for output in algorithm.destinationParameterDefinitions()
        }
        self.values: dict[str, Any] = {}

    def files(self) -> dict[str, Any]:
        """The outputs that are files, as a job's keyword arguments."""
        files = {}
        for name, destination in self._destinations.items():
            if destination.startswith("ogr:"):  # from "Save to GeoPackage"
                uri = QgsDataSourceUri(destination.removeprefix("ogr:"))
                files[name.lower()] = str(LayerPath(uri.database(), uri.table()))
            elif destination and not PROVIDER_PREFIX.match(destination):
                files[name.lower()] = destination
        return files

    def lasting_file(self, name: str) -> str:
        """QGIS's default is a temporary file, which would lose what was paid for."""
        file = self.files().get(name.lower())
        if not file or QgsProcessingUtils.tempFolder() in file:
            raise TruthTrailError(f"Name a {name} file that is not temporary. It keeps your work.")
        return file

    def is_wanted(self, name: str) -> bool:
        return bool(self._destinations[name])

    def add_layer(
        self,
        name: str,
        files: dict[str, str],
        style: Style,
        table: Writable | None = None,
        shown: bool = True,
    ) -> None:
        """Hand back an output, if it was asked for. Later ones are drawn on top."""
        if name in files:
            self.values[name] = files[name]
            self._load_if_asked(name)
        elif table and self._destinations[name]:
            self.values[name] = self._fill_sink(name, table)
        else:
            return
        self._styles[name] = style
        if self._context.willLoadLayerOnCompletion(self.values[name]):
            details = self._context.layerToLoadOnCompletionDetails(self.values[name])
            details.layerSortKey = len(self._styles)  # ignored before QGIS 3.32
            if not shown:
                details.setPostProcessor(_Hide())

    def apply_styles(self, context: QgsProcessingContext) -> None:
        for name, style in self._styles.items():
            layer = QgsProcessingUtils.mapLayerFromString(self.values[name], context)
            if layer is not None:
                layer.reload()  # the project may hold an earlier file of this name
                style(layer)
                store_style(layer)
                layer.triggerRepaint()

    def _load_if_asked(self, name: str) -> None:
        asked = self._parameters.get(name)
        if isinstance(asked, QgsProcessingOutputLayerDefinition) and asked.destinationProject:
            title = asked.destinationName or self._algorithm.parameterDefinition(name).description()
            details = QgsProcessingContext.LayerDetails(title, asked.destinationProject, name)
            self._context.addLayerToLoadOnCompletion(self.values[name], details)

    def _fill_sink(self, name: str, table: Writable) -> str:
        fields = QgsFields()
        for field, kind in table.fields.items():
            fields.append(QgsField(field, FIELD_TYPES[kind]))
        geometry_type = QgsWkbTypes.parseType(table.geometry)
        crs = QgsCoordinateReferenceSystem.fromWkt(table.crs)
        sink, identifier = self._algorithm.parameterAsSink(
            self._parameters, name, self._context, fields, geometry_type, crs
        )
        for shape, values in table.shapes():
            feature, geometry = QgsFeature(fields), QgsGeometry()
            geometry.fromWkb(bytes(shape.ExportToIsoWkb()))
            feature.setGeometry(geometry)
            feature.setAttributes(
                [to_qgis(values.get(n), kind) for n, kind in table.fields.items()]
            )
            if not sink.addFeature(feature):
                raise TruthTrailError(f"{name} cannot be written: {sink.lastError()}")
        return identifier
