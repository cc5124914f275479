"""The provider `truthtrail`."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .base import icon
from .mapping import MapAlgorithm
from .planning import PlanAlgorithm
from .simulation import SimulateAlgorithm


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "truthtrail"

    def name(self) -> str:
        return "TruthTrail"

    def icon(self) -> QIcon:
        return icon("truthtrail")

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(MapAlgorithm())
        self.addAlgorithm(PlanAlgorithm())
        self.addAlgorithm(SimulateAlgorithm())

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "shp", "geojson"]
