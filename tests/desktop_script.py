"""Runs inside the QGIS desktop: uses the plugin as an analyst would, and notes what it sees."""

from desktop import play, seen, window
from qgis import utils
from qgis.core import QgsApplication, QgsProcessingContext, QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QToolBar


def traces():
    QTest.qWait(100)
    providers = QgsApplication.processingRegistry().providers()
    return {
        "providers": sum(provider.id() == "truthtrail" for provider in providers),
        "toolbars": len(window.findChildren(QToolBar, "TruthTrailToolbar")),
        "menus": sum(entry.text() == "TruthTrail" for entry in utils.iface.pluginMenu().actions()),
    }


def choose(text):
    next(a for a in window.findChildren(QAction) if a.text().startswith(text)).trigger()


def run_dialog(title, **values):
    def fill_and_run():
        dialog = next(w for w in QApplication.topLevelWidgets() if title in w.windowTitle())
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        try:
            for name, value in values.items():
                dialog.mainWidget().wrappers[name].setParameterValue(value, context)
            QTest.qWait(200)
            dialog.grab().save(f"{title}.png")
            dialog.runButton().click()
            for _ in range(600):
                QTest.qWait(100)
                if dialog.wasExecuted():
                    break
        finally:
            dialog.close()

    QTimer.singleShot(1000, fill_and_run)
    choose(title)


def session():
    seen["loaded"] = traces()
    choose("Add the sample layers")
    labels = QgsProject.instance().mapLayersByName("Sample labels")[0].id()
    image = QgsProject.instance().mapLayersByName("Sample image")[0].id()
    inputs = {"IMAGE": image, "LABELS": labels, "CLASS_FIELD": "class"}
    run_dialog("Make a map", **inputs)
    utils.unloadPlugin("truthtrail")
    seen["unloaded"] = traces()
    utils.loadPlugin("truthtrail")
    utils.startPlugin("truthtrail")
    seen["reloaded"] = traces()
    run_dialog("Plan a field day", **inputs, HOME="-78.69,35.75 [EPSG:4326]", SPEED=15)
    QTest.qWait(1500)
    window.grab().save("desktop.png")
    layers = QgsProject.instance().mapLayers().values()
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    seen["hidden"] = [node.name() for node in nodes if not node.isVisible()]
    seen["layers"] = {layer.name(): layer.renderer().type() for layer in layers}


play(session, has_dialogs=True)
