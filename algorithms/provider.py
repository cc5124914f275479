"""The provider `truthtrail`."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .base import icon
from .exporting import ExportAlgorithm
from .mapping import MapAlgorithm
from .marking import MarkAlgorithm
from .new_campaign import NewCampaignAlgorithm
from .planning import PlanAlgorithm
from .recording import RecordAlgorithm, UndoAlgorithm
from .road_check import CheckRoadsAlgorithm
from .routing import RouteAlgorithm
from .sensing import SenseAlgorithm
from .sensing_simulation import SimulateSensingAlgorithm
from .simulation import SimulateAlgorithm
from .tile_features import FeaturesAlgorithm
from .validation import AssessAlgorithm, ValidationSampleAlgorithm

ALGORITHMS = (
    MapAlgorithm,
    PlanAlgorithm,
    NewCampaignAlgorithm,
    ExportAlgorithm,
    RecordAlgorithm,
    MarkAlgorithm,
    UndoAlgorithm,
    ValidationSampleAlgorithm,
    AssessAlgorithm,
    RouteAlgorithm,
    CheckRoadsAlgorithm,
    SimulateAlgorithm,
    FeaturesAlgorithm,
    SenseAlgorithm,
    SimulateSensingAlgorithm,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "truthtrail"

    def name(self) -> str:
        return "TruthTrail"

    def icon(self) -> QIcon:
        return icon("truthtrail")

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "shp", "geojson"]
