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
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import Cancelled, TruthTrailError
from ..core.libraries import require
from ..core.progress import Monitor
from ..geodata.sources import by_ranges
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
    LARGE_LAYERS: tuple[str, ...] = ()  # the parameters that the job can read by column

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
        """QGIS opens a raster before the job does, and would download all of a bare address."""
        rasters = [each.name() for each in self.parameterDefinitions() if each.type() == "raster"]
        return {
            name: by_ranges(value) if name in rasters and isinstance(value, str) else value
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
            raise QgsProcessingException("Cancelled. Nothing was written.") from None
        return self._results.values

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        """Runs on the main thread, which alone may touch the project's layers."""
        self._results.apply_styles(context)
        return self._results.values


def _show_progress(feedback: QgsProcessingFeedback, fraction: float) -> None:
    feedback.setProgress(100 * fraction)
