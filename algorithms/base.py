"""What every algorithm shares: errors, progress, and styling its outputs."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import Cancelled, TruthTrailError
from ..core.libraries import require
from ..core.progress import Monitor
from ..geodata.sources import by_ranges, is_remote
from .arguments import Arguments
from .results import Results


def icon(name: str) -> QIcon:
    """Icons are loaded by path, as PyQt6 has no resource compiler."""
    return QIcon(str(Path(__file__).parents[1] / "icons" / f"{name}.svg"))


class Algorithm(QgsProcessingAlgorithm):
    NAME: str
    TITLE: str
    HELP: str  # HTML
    TAGS: tuple[str, ...]
    CANCELLED = "Cancelled. Nothing was written."
    LARGE_LAYERS: tuple[str, ...] = ()  # the parameters that the job can read by column
    TYPED_TABLES: tuple[str, ...] = ()  # and those whose CSV or spreadsheet it reads itself

    def execute(self, arguments: Arguments, results: Results) -> None:
        """Call the job, and put what it gives into `results`."""
        raise NotImplementedError

    def name(self) -> str:
        return self.NAME

    def displayName(self) -> str:
        return self.TITLE

    def shortHelpString(self) -> str:
        return " ".join(self.HELP.split())  # QGIS makes a paragraph of every line

    def tags(self) -> list[str]:
        return list(self.TAGS)

    def icon(self) -> QIcon:
        return icon(self.NAME)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def preprocessParameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Open remote rasters by ranges. QGIS 3.22 would refuse them, and 3.44 download all."""
        rasters = [each.name() for each in self.parameterDefinitions() if each.type() == "raster"]
        return {
            name: _opened_if_remote(value) if name in rasters and isinstance(value, str) else value
            for name, value in parameters.items()
        }

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        return super().checkParameterValues(self.preprocessParameters(parameters), context)

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        monitor = Monitor(
            feedback.pushInfo,
            feedback.pushWarning,
            partial(_show_progress, feedback),
            feedback.isCanceled,
        )
        parameters = self.preprocessParameters(parameters)  # `processing.run` does not
        self._results = Results(self, parameters, context)
        try:
            require("scipy", "TruthTrail")
            self.execute(Arguments(self, parameters, context, monitor), self._results)
        except TruthTrailError as error:
            raise QgsProcessingException(str(error)) from None
        except Cancelled:
            raise QgsProcessingException(self.CANCELLED) from None
        return self._results.values

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        """Runs on the main thread, which alone may touch the project's layers."""
        self._results.apply_styles(context)
        return self._results.values


def _opened_if_remote(source: str) -> QgsRasterLayer | str:
    if not is_remote(path := by_ranges(source)):
        return source
    without_style = QgsRasterLayer.LayerOptions(False)  # which would read pixels for statistics
    return QgsRasterLayer(path, "image", "gdal", without_style)


def _show_progress(feedback: QgsProcessingFeedback, fraction: float) -> None:
    feedback.setProgress(100 * fraction)
