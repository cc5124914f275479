"""Runs inside the QGIS desktop: times the gaps between the beats of a timer, during each job."""

import time
from contextlib import contextmanager
from pathlib import Path

from desktop import (
    ARGUMENTS,
    canvas,
    click,
    click_map,
    dock,
    fill_in,
    open_dock,
    pause,
    play,
    press,
    project,
    seen,
    settle,
    turn_to,
    until,
)
from qgis.core import QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt, QTimer

from truthtrail.ui import actions

TILES = 2


@contextmanager
def watching(job):
    beats, timer = [time.perf_counter()], QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start(2)
    yield
    timer.stop()
    seen.setdefault(job, []).append(max(b - a for a, b in zip(beats, beats[1:])))


def calculator(image):
    import processing

    expression = '("image@1" - "image@2") / ("image@1" + "image@2")'
    given = {"LAYERS": [image.id()]}
    dialog = processing.createAlgorithmDialog("qgis:rastercalculator", given)
    dialog.mainWidget().wrappers["EXPRESSION"].widget.setValue(expression)
    dialog.show()
    pause(0.5)
    before = set(project.mapLayers())
    with watching("calculator"):
        dialog.runButton().click()
        until(lambda: set(project.mapLayers()) - before, 15)
        pause(0.3)
        until(lambda: not canvas.isDrawing())
    dialog.close()
    project.removeMapLayers(list(set(project.mapLayers()) - before))


def session():
    image = project.addMapLayer(QgsRasterLayer(ARGUMENTS[0], "image"))
    project.addMapLayer(QgsVectorLayer(ARGUMENTS[1], "labels"))
    pause(1)
    open_dock()
    click("home")
    click_map(0.5, 0.5)
    with watching("first"):
        click("plan")
        settle()
    for _ in range(3):
        with watching("plan"):
            click("plan")
            settle()
        for file in Path(dock().session.output("any")).parent.iterdir():
            file.unlink()
        dock().session.group._shown.clear()
        with watching("map"):
            actions.make_map(dock().session)
            settle()
    click("new")
    turn_to(TILES)
    fill_in("tile classes", "a, b")
    click("start tiles")
    settle()
    for key in "1212121":
        press(key)
        settle()
    for key in "212":
        with watching("tiles"):
            press(key)
            settle()
    for _ in range(3):
        calculator(image)


play(session)
