"""The plugin's menu and toolbar."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..algorithms.base import icon
from ..core import options
from ..layers.sample import sample_layers
from .words import install_translation, tr

if TYPE_CHECKING:
    from .dock import Dock

TITLE = "TruthTrail"


class Menu:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self._actions: list[QAction] = []
        self._toolbar = iface.addToolBar(TITLE)
        self._toolbar.setObjectName("TruthTrailToolbar")
        self._translator = install_translation()
        self.dock: Dock | None = None  # made when it is first wanted, to keep QGIS's start quick
        self._switch = self._add(icon("truthtrail"), tr("Show the panel"), self._toggle_dock)
        self._switch.setCheckable(True)
        self._switch.setToolTip(TITLE)
        self._toolbar.addAction(self._switch)
        for algorithm in (
            QgsApplication.processingRegistry().providerById("truthtrail").algorithms()
        ):
            run = partial(self._open_dialog, algorithm.id())
            self._add(algorithm.icon(), f"{algorithm.displayName()}…", run)
        self._add(icon("truthtrail"), tr("Add the sample layers"), self._add_sample)
        iface.projectRead.connect(self._follow_project)
        self._follow_project()

    def remove(self) -> None:
        self._iface.projectRead.disconnect(self._follow_project)
        if self.dock is not None:
            self.dock.remove()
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

    def _toggle_dock(self) -> None:
        is_wanted = self._switch.isChecked()
        if self.dock is None:
            from .dock import Dock

            self.dock = Dock(self._iface)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
            self.dock.visibilityChanged.connect(self._switch.setChecked)
            self.dock.follow_project()
        self.dock.setUserVisible(is_wanted)

    def _follow_project(self) -> None:
        """A project that has a campaign opens with the panel."""
        if self.dock is None and QgsProject.instance().readEntry(*options.PROJECT_ENTRY)[0]:
            self._switch.trigger()

    def _open_dialog(self, algorithm_id: str) -> None:
        from processing import execAlgorithmDialog

        execAlgorithmDialog(algorithm_id)

    def _add_sample(self) -> None:
        for layer in sample_layers():
            QgsProject.instance().addMapLayer(layer)
        self._iface.zoomToActiveLayer()
