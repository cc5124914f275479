"""The dock: a campaign's pages, under its name and over what is being done."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QFrame,
    QLabel,
    QProgressBar,
    QScrollArea,
    QSizePolicy,
    QTabWidget,
    QToolButton,
    QWidget,
)

from . import actions
from .plan_page import PlanPage
from .progress_page import ProgressPage
from .review_page import ReviewPage
from .session import Session, remembered
from .tiles_page import TilesPage
from .widgets import button, column, row, strong, text
from .words import tr

PLAN, REVIEW, TILES, PROGRESS = range(4)


class Dock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("TruthTrail", iface.mainWindow())
        self.setObjectName("TruthTrailDock")
        self.session = session = Session(iface, self)
        self._pages = (
            PlanPage(session),
            ReviewPage(session),
            TilesPage(session),
            ProgressPage(session),
        )
        self._tabs, self._tab = QTabWidget(objectName="pages"), PLAN
        for title, page in zip(
            (tr("Plan"), tr("Review"), tr("Tiles"), tr("Progress")), self._pages
        ):
            self._tabs.addTab(_scrolling(page), title)
        self._tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._tabs.currentChanged.connect(self._turn)
        self._name = strong(text(name="campaign"))
        self._name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._new = _tool(
            "new", "mActionFileNew.svg", tr("Close this campaign, to start another"), session.forget
        )
        opening = _tool("open", "mActionFileOpen.svg", tr("Open a campaign"), self._browse)
        self._sample = strong(
            button("try", tr("Try the sample"), partial(actions.try_sample, session))
        )
        self._switches = {
            role: QCheckBox(
                title, objectName=role, toolTip=tip, focusPolicy=Qt.FocusPolicy.TabFocus
            )
            for role, title, tip in (
                ("classes", tr("Classes"), tr("Show the map")),
                ("entropy", tr("Doubt"), tr("Show where the map is unsure")),
                ("basemap", "OpenStreetMap", tr("Show a basemap, © OpenStreetMap contributors")),
            )
        }
        for role, switch in self._switches.items():
            switch.clicked.connect(partial(session.group.set_visible, role))
        self._views = row(*self._switches.values())
        self._bar = QProgressBar(objectName="progress", textVisible=False)
        self._doing = QLabel()
        self._cancel = button("cancel", tr("Cancel"), session.worker.cancel)
        self._status = row(self._doing, self._bar, self._cancel)
        policy = self._status.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # or the page would jump at every key
        self._status.setSizePolicy(policy)
        content = column(
            row(self._name, self._new, opening), self._sample, self._views, self._tabs, self._status
        )
        content.layout().setContentsMargins(4, 4, 4, 4)
        self.setWidget(content)

        self._has_tiles: bool | None = None
        self._hidden: list[str] = []  # while stops are reviewed
        session.worker.changed.connect(self._show_work)
        session.worker.progressed.connect(lambda done: self._bar.setValue(int(done)))
        session.switched.connect(self._update)
        session.updated.connect(self._update)
        session.group.changed.connect(self._show_switches)
        self._project_signals = (
            (QgsProject.instance().cleared, session.close),
            (iface.projectRead, self.follow_project),
            (iface.mapCanvas().layersChanged, self._show_switches),
        )
        for signal, slot in self._project_signals:
            signal.connect(slot)
        self._update()
        self._show_work()

    def sizeHint(self) -> QSize:
        return QSize(350, 700)

    def follow_project(self) -> None:
        if (path := remembered()) and path != self.session.path:
            actions.resume(self.session, path, False)

    def remove(self) -> None:
        for signal, slot in self._project_signals:
            signal.disconnect(slot)
        self.session.close()
        self.session.iface.removeDockWidget(self)
        for page in self._pages[:PROGRESS]:
            page.remove()
        self.setParent(None)
        self.deleteLater()

    def _browse(self) -> None:
        folder = QgsProject.instance().homePath()
        path, _ = QFileDialog.getOpenFileName(
            self, tr("Open a campaign"), folder, "GeoPackage (*.gpkg)"
        )
        if path:
            actions.resume(self.session, str(Path(path).resolve()), True)

    def _update(self) -> None:
        overview = self.session.overview
        self._name.setText(Path(overview.path).stem if overview else tr("No campaign yet"))
        self._name.setToolTip(self.session.path)
        self._sample.setVisible(overview is None)
        self._new.setVisible(overview is not None)
        self._views.setVisible(overview is not None)
        if overview is not None and self._has_tiles is None:
            self._tabs.setCurrentIndex(TILES if overview.has_tiles else PLAN)
        self._has_tiles = overview.has_tiles if overview else None
        self._show_switches()

    def _turn(self, tab: int) -> None:
        """In a review the image must show, and the map would sway the eye."""
        group, is_leaving, self._tab = self.session.group, self._tab == REVIEW, tab
        if tab == REVIEW:
            self._hidden = list(filter(group.is_visible, ("classes", "entropy")))
        if tab == REVIEW or is_leaving:
            for role in self._hidden:
                group.set_visible(role, is_leaving)
        if is_leaving and not self._has_tiles:
            actions.show_round(self.session)
        if tab in (REVIEW, TILES):
            self._pages[tab].setFocus()

    def _show_switches(self) -> None:
        group = self.session.group
        for role, switch in self._switches.items():
            switch.setChecked(group.is_visible(role))
            switch.setEnabled(role == "basemap" or group.has(role))

    def _show_work(self) -> None:
        work = self.session.worker.current
        self._status.setVisible(work is not None)
        if work is not None:
            self._bar.setValue(int(work.run.progress()))
            self._doing.setText(work.title)


def _scrolling(page: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
    area.setWidget(page)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def _tool(name: str, icon: str, tip: str, act: Callable[[], None]) -> QToolButton:
    made = QToolButton(objectName=name, toolTip=tip, accessibleName=tip, autoRaise=True)
    made.setIcon(QgsApplication.getThemeIcon(icon))
    made.clicked.connect(lambda: act())
    return made
