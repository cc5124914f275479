"""The plugin's menu and toolbar."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..algorithms.base import icon
from ..layers.sample import sample_layers

TITLE = "TruthTrail"


class Menu:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self._actions: list[QAction] = []
        self._toolbar = iface.addToolBar(TITLE)
        self._toolbar.setObjectName("TruthTrailToolbar")
        for algorithm in (
            QgsApplication.processingRegistry().providerById("truthtrail").algorithms()
        ):
            run = partial(self._open_dialog, algorithm.id())
            self._toolbar.addAction(self._add(algorithm.icon(), f"{algorithm.displayName()}…", run))
        self._add(icon("truthtrail"), "Add the sample layers", self._add_sample)

    def remove(self) -> None:
        for action in self._actions:
            self._iface.removePluginMenu(TITLE, action)
        self._iface.mainWindow().removeToolBar(self._toolbar)
        self._toolbar.setParent(None)
        self._toolbar.deleteLater()  # and its actions with it

    def _add(self, picture: QIcon, text: str, run: Callable[[], None]) -> QAction:
        action = QAction(picture, text, self._toolbar)
        action.triggered.connect(lambda: run())
        self._iface.addPluginToMenu(TITLE, action)
        self._actions.append(action)
        return action

    def _open_dialog(self, algorithm_id: str) -> None:
        from processing import execAlgorithmDialog

        execAlgorithmDialog(algorithm_id)

    def _add_sample(self) -> None:
        for layer in sample_layers():
            QgsProject.instance().addMapLayer(layer)
        self._iface.zoomToActiveLayer()
