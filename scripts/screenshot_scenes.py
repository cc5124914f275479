"""Runs inside the QGIS desktop: follows the tutorial, and saves what each step shows."""

from desktop import (
    ARGUMENTS,
    click,
    dock,
    fill_in,
    iface,
    open_dock,
    pause,
    play,
    press,
    project,
    settle,
    turn_to,
    window,
)
from qgis.core import QgsApplication, QgsPointXY, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar

from truthtrail.layers.sample import SAMPLE, sample_layers
from truthtrail.ui.tiles_page import TilesPage

PLAN, REVIEW, TILES, PROGRESS = range(4)


def save(name, part=window):
    settle()
    iface.messageBar().clearWidgets()
    pause(0.5)
    settle()
    part.grab().save(f"{ARGUMENTS[0]}/dock-{name}.png")


def true_key(page):
    """The key of the class that the sample's truth has in the middle of the tile."""
    truth = QgsRasterLayer(str(SAMPLE / "truth.tif"))
    code, _ = truth.dataProvider().sample(QgsPointXY(*page.stop.point), 1)
    return {1: "1", 5: "3", 6: "4"}.get(code, "2")


def tutorial():
    if "dark" in ARGUMENTS:
        QgsApplication.setUITheme("Night Mapping")
    for bar in window.findChildren(QToolBar):
        if bar.parent() is window:
            bar.setVisible(bar.objectName() in ("mMapNavToolBar", "TruthTrailToolbar"))
    window.findChild(QDockWidget, "Browser").hide()
    window.resize(1280, 880)
    open_dock()
    window.resizeDocks(
        [window.findChild(QDockWidget, "Layers"), dock()], [240, 350], Qt.Orientation.Horizontal
    )
    click("try")
    save("plan")
    turn_to(REVIEW)
    press(Qt.Key.Key_Right)
    save("review")
    turn_to(PLAN)
    for _ in range(5):
        click("simulate")
        settle()
    turn_to(PROGRESS)
    save("progress")

    click("new")
    project.addMapLayer(sample_layers()[0])
    turn_to(TILES)
    fill_in("tile classes", "developed, grass, forest, water")
    click("start tiles")
    for _ in range(24):
        settle()
        press(true_key(dock().findChild(TilesPage)))
    save("tiles")


play(tutorial)
