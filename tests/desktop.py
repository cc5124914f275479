"""For scripts inside the QGIS desktop: its mouse and keyboard, and a note of what is seen."""

import faulthandler
import json
import os
import sqlite3
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path

from qgis import utils
from qgis.core import Qgis, QgsApplication, QgsProject
from qgis.PyQt.QtCore import QEventLoop, QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QApplication,
    QScrollArea,
    QTabWidget,
    QToolBar,
    QToolButton,
    QWidget,
)

ARGUMENTS = os.environ.get("SCRIPT_ARGUMENTS", "").split()
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
iface, project = utils.iface, QgsProject.instance()
window, canvas = iface.mainWindow(), iface.mapCanvas()
seen = {"errors": [], "messages": [], "clicks": 0}


def dock():
    return utils.plugins["truthtrail"]._menu.dock


def widget(name):
    """The one of this name that can be seen."""
    (found,) = [each for each in dock().findChildren(QWidget, name) if each.isVisible()]
    return found


def pause(seconds):
    """Unlike `QTest.qWait`, it lets the tasks have Python's lock."""
    loop = QEventLoop()
    QTimer.singleShot(int(1000 * seconds), loop.quit)
    loop.exec()


def until(is_so, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline, f"waited in vain; messages: {seen['messages']}"
        pause(0.01)


def settle():
    """Until all work is done, and drawn."""
    session = dock().session
    until(lambda: not (session.worker.current or session.group.is_busy))
    pause(0.1)
    until(lambda: not canvas.isDrawing())


def click(target, place=None, button=LEFT):
    target = widget(target) if isinstance(target, str) else target
    assert target.isEnabled(), target.objectName()
    for area in dock().findChildren(QScrollArea) if dock() else ():
        if area.isAncestorOf(target):
            area.ensureWidgetVisible(target)
    seen["clicks"] += 1
    QTest.mouseClick(target, button, pos=place or target.rect().center())


def click_map(across, down, button=LEFT):
    """At shares of the canvas's width and height."""
    click(
        canvas.viewport(), QPoint(int(across * canvas.width()), int(down * canvas.height())), button
    )


def open_dock():
    click(window.findChild(QToolBar, "TruthTrailToolbar").findChildren(QToolButton)[-1])
    pause(0.2)


def turn_to(index):
    bar = dock().findChild(QTabWidget).tabBar()
    click(bar, bar.tabRect(index).center())
    pause(0.05)


def press(*keys):
    """Through the window, so that they go where the focus is, and QGIS's shortcuts see them."""
    for key in keys:
        QTest.keyClick(window.windowHandle(), key)


def fill_in(name, text):
    field = widget(name)
    field = field.lineEdit() if hasattr(field, "lineEdit") else field
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Tab)


def sql(statement, path=None):
    with closing(sqlite3.connect(path or dock().session.path)) as package:
        return package.execute(statement).fetchall()


def group():
    """The names of its layers, from the top."""
    (node,) = project.layerTreeRoot().findGroups()
    return [each.name() for each in node.findLayers()]


def play(script, has_dialogs=False):
    """Run it once QGIS is up, write what was seen to seen.json, and quit."""

    def note_message(text, tag, level):
        """The message bar logs what it shows."""
        if text.startswith("TruthTrail : "):
            seen["messages"].append([int(level), text])

    def refuse_dialogs():
        if not has_dialogs and (dialog := QApplication.activeModalWidget()):
            seen["errors"].append(f"a dialog opened: {dialog.windowTitle()}")
            dialog.grab().save("dialog.png")
            dialog.close()

    def main():
        try:
            watch = QTimer(window, interval=500, timeout=refuse_dialogs)
            watch.start()
            window.resize(1400, 900)
            QApplication.setActiveWindow(window)
            QgsApplication.messageLog().messageReceived[str, str, Qgis.MessageLevel].connect(
                note_message
            )
            script()
        except Exception:  # noqa: BLE001 - whoever started QGIS reports it
            seen["errors"].append(traceback.format_exc())
            window.grab().save("failure.png")
        Path("seen.json").write_text(json.dumps(seen))
        QgsApplication.taskManager().cancelAll()
        os._exit(0)

    sys.excepthook = lambda *error: seen["errors"].append(
        "".join(traceback.format_exception(*error))
    )
    faulthandler.enable(sys.__stderr__)
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)  # shows where it hung
    QTimer.singleShot(500, main)
