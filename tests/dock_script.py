"""Runs inside the QGIS desktop: the scene that SCRIPT_ARGUMENTS names, played on the dock."""

import shutil
from pathlib import Path

from desktop import (
    ARGUMENTS,
    RIGHT,
    canvas,
    click,
    click_map,
    dock,
    fill_in,
    group,
    iface,
    open_dock,
    pause,
    play,
    press,
    project,
    seen,
    settle,
    sql,
    turn_to,
    until,
    widget,
    window,
)
from osgeo import ogr
from qgis import utils
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QCoreApplication, QPoint, Qt, QTranslator
from qgis.PyQt.QtWidgets import QAbstractButton, QLabel, QScrollArea, QWidget

from truthtrail.layers.sample import SAMPLE, sample_layers

PLAN, REVIEW, TILES, PROGRESS = range(4)
ERROR = 2  # the level of a message


def stops():
    return [stop.point for stop in dock().session.overview.stops]


def labels(path=None):
    return sql("SELECT stop_id, class, how FROM labels WHERE step > 1 ORDER BY fid", path)


def layer(name):
    (found,) = project.mapLayersByName(name)
    return found


def sample():
    open_dock()
    click("try")
    settle()


def own_layers():
    project.addMapLayers(sample_layers())
    pause(0.2)
    canvas.zoomToFullExtent()


def season():
    QgsSettings().setValue("truthtrail/basemap", ARGUMENTS[1])
    sample()
    assert seen["clicks"] == 2
    assert group() == ["Stops", "Route", "Labels", "Doubt", "Classes", "Image"]
    first = stops()
    assert layer("Stops").featureCount() == len(first) > 20
    assert canvas.extent().contains(layer("Stops").extent())
    assert widget("summary").text().startswith(f"Round 1: {len(first)} stops")

    turn_to(REVIEW)
    click("basemap", QPoint(8, 8))
    press(Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Left)
    settle()
    assert widget("current").text() == f"Stop 2 of {len(first)} (no.\xa0102)"
    assert canvas.center().distance(*first[1]) < 1
    assert (layer("OpenStreetMap") in canvas.layers(), layer("Classes") in canvas.layers()) == (
        True,
        False,
    )
    until(lambda: canvas.grab().toImage().pixelColor(40, 200).name() == "#aad3df", 10)
    assert len(widget("spectrum").series[0].points) == 6
    press("3", "X", "1", "Z")
    settle()
    assert labels() == [(102, "forest", "desk")]
    assert sql("SELECT stop_id, class FROM missed") == [(103, "rejected")]
    assert widget("current").text().endswith("(no.\xa0104)")

    click("pin")
    click_map(0.6, 0.6)
    settle()
    pin = next(layer("Pins").getFeatures()).geometry().asPoint()
    press(*[Qt.Key.Key_Right] * 6)
    settle()
    for attempt in ("undone", "kept"):
        click("no-go")
        for corner in ((0.45, 0.45), (0.55, 0.45), (0.55, 0.55), (0.45, 0.55)):
            click_map(*corner)
        click_map(0.5, 0.5, RIGHT)
        if attempt == "undone":
            click("undo")
        settle()
        assert sql("SELECT count(*) FROM no_go") == [(attempt == "kept",)]
    click("replan")
    settle()
    second = stops()
    assert min(pin.distance(*stop) for stop in second) < 21
    assert not {first[1], first[2], first[9]} & set(second)
    assert len(set(first) & set(second)) > 0.6 * len(first)
    assert layer("Stops").featureCount() == len(second)
    press("1", "Z")  # the first only brings the stop into view, and the old round is past undoing
    settle()
    assert (len(labels()), layer("Stops") in canvas.layers()) == (1, False)

    turn_to(PROGRESS)
    widget("format").setFocus()
    press("S")
    click("export")
    (file,) = Path(dock().session.path).parent.glob("export/*round2*stops.shp")
    shapefile = ogr.Open(str(file), 1)
    for row in shapefile[0]:
        row["class"] = "forest" if row.GetFID() % 2 else "developed"
        shapefile[0].SetFeature(row)
    del shapefile
    fill_in("returned", str(file))
    click("record")
    settle()
    assert widget("receipt").text().startswith(f"Took {len(second)} labels")
    assert widget("label count").text() == f"Labels: {22 + len(second)}"
    click("undo recording")
    settle()
    turn_to(PLAN)
    for _ in range(3):
        click("simulate")
        settle()
    assert widget("summary").text().startswith("Round 5")
    assert {how for _, _, how in labels()} == {"desk", "simulated"}
    assert len(list(Path(layer("Classes").source()).parent.glob("classes-*.tif"))) == 1
    turn_to(PROGRESS)
    assert "Another day would add about" in widget("outlook").text()
    assert [len(each.points) for each in widget("rounds").series] == [2, 3]

    before, path = group(), dock().session.path
    project.write("season.qgz")
    project.clear()
    assert dock().session.overview is None
    project.setDirty(False)
    iface.addProject("season.qgz")
    settle()
    assert (dock().session.path, group()) == (path, before)

    copy = layer("Classes").clone()
    copy.setName("My copy")
    project.addMapLayer(copy)
    layer("Labels").startEditing()
    layer("Labels").deleteFeature(1)
    click("new")
    assert sorted(each.name() for each in project.mapLayers().values()) == ["Labels", "My copy"]
    assert dock().findChild(QWidget, "speed").value() == 4
    project.clear()
    own_layers()
    turn_to(TILES)
    fill_in("tile classes", "wood, town")
    click("start tiles")
    settle()
    shown = []
    while sql("SELECT count(*) FROM rounds WHERE action = 'sense'")[0][0] < 11:
        shown.append(widget("current").text())
        press("12"[len(shown) % 2])
        assert widget("current").text() not in (*shown, "Choosing tiles…")
        settle()
    assert len(labels()) == len(shown)
    inset = widget("close-up")
    assert inset.layers() == [layer("Sample image")]
    assert 250 < inset.extent().width() < 2000 < canvas.extent().width()
    assert group() == ["Labels", "To label", "Acquired", "Doubt"]
    assert 0 < layer("To label").featureCount() <= 4
    assert len(shown) < layer("Acquired").featureCount() <= 2 * len(shown) + 10
    press("Z")
    settle()
    assert (widget("current").text(), len(labels())) == (shown[-1], len(shown) - 1)


def own_route():
    QgsSettings().setValue("app/projections/promptWhenMultipleTransformsExist", False)
    own_layers()
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    canvas.zoomToFullExtent()
    open_dock()
    click("plan")
    click_map(0.5, 0.5)
    settle()
    assert seen["clicks"] == 3
    assert (widget("summary").text()[:7], sql("SELECT count(*) FROM labels")) == (
        "Round 1",
        [(21,)],
    )
    assert group() == ["Stops", "Route", "Labels", "Doubt", "Classes"]

    window.resizeDocks([dock()], [350], Qt.Orientation.Horizontal)
    for tab in (REVIEW, TILES, PROGRESS, PLAN):
        turn_to(tab)
        for box in dock().findChildren(QgsCollapsibleGroupBoxBasic):
            box.setCollapsed(False)
        pause(0.1)
        assert dock().width() == 350
        assert not any(
            area.horizontalScrollBar().isVisible() for area in dock().findChildren(QScrollArea)
        )

    fill_in("hours", "0.1")
    click("plan")
    settle()
    assert seen["messages"][-1][0] == ERROR
    assert "needs a budget of" in seen["messages"].pop()[1]

    turn_to(PROGRESS)
    fill_in("margin", "30")
    click("sample")
    settle()
    turn_to(PLAN)
    click("plan")
    assert "not all labelled" in seen["messages"][-1][1]
    turn_to(PROGRESS)
    dock().session.do(
        "Answering", lambda run, path: run("record", CAMPAIGN=path, TRUTH=str(SAMPLE / "truth.tif"))
    )
    click("assess")
    settle()
    assert widget("accuracy").text().startswith("The sampled map is")


def prices():
    image, _ = sample_layers()
    tiles = QgsVectorLayer("Point?crs=EPSG:3358&field=price:double", "On sale", "memory")
    for index in range(100):
        feature = QgsFeature(tiles.fields())
        feature.setGeometry(
            QgsGeometry.fromWkt(
                f"POINT ({633000 + 900 * (index % 10)} {218000 + 800 * (index // 10)})"
            )
        )
        feature["price"] = 2.5
        tiles.dataProvider().addFeature(feature)
    project.addMapLayers([image, tiles])
    open_dock()
    turn_to(TILES)
    dock().findChild(QWidget, "sites").setLayer(tiles)
    dock().findChild(QWidget, "price").setField("price")
    fill_in("tile classes", "wood, town")
    click("start tiles")
    settle()
    assert (widget("acquire").text(), sql("SELECT count(*) FROM acquired")) == (
        "Acquire 10 tiles for 25.00",
        [(0,)],
    )
    click("acquire")
    settle()
    for key in "1212121212":
        press(key)
        settle()
    assert (len(labels()), sql("SELECT count(*) FROM acquired")) == (10, [(10,)])
    press("1")  # corrects the last
    settle()
    assert sql("SELECT class FROM withdrawn") == [("town",)]
    assert (count := layer("To acquire").featureCount()) > 10
    assert widget("acquire").text() == f"Acquire {count} tiles for {2.5 * count:.2f}"
    click("acquire")
    settle()
    assert sql("SELECT count(*) FROM acquired") == [(10 + count,)]
    assert widget("current").text().startswith("Tile")


def mishaps():
    def rounds(path=None):
        return sql("SELECT count(*) FROM rounds WHERE action = 'plan'", path)[0][0]

    def in_the_middle():
        until(lambda: dock().session.worker.current.run.progress() > 0)

    own_layers()
    open_dock()
    click("home")
    click_map(0.5, 0.5)
    click("plan")
    click("plan")
    project.removeAllMapLayers()
    settle()
    path = dock().session.path
    assert (rounds(), sql("SELECT count(*) FROM labels")) == (1, [(21,)])
    assert len(list(Path(path).parent.parent.iterdir())) == 1

    click("plan")
    click("plan")
    project.removeMapLayers([layer("Stops").id(), layer("Classes").id()])
    settle()
    assert (rounds(), group()[0]) == (2, "Stops")

    click("plan")
    turn_to(REVIEW)
    press("1", "2")
    in_the_middle()
    click("cancel")
    settle()
    assert (rounds(), len(labels())) == (2, 2)

    for count, interruption in enumerate(
        (project.clear, lambda: utils.unloadPlugin("truthtrail")), 1
    ):
        turn_to(REVIEW)
        click("replan")
        in_the_middle()
        press(*[Qt.Key.Key_Right] * 6 * count, "1", "2", "3")
        interruption()
        assert (rounds(path), len(labels(path))) == (2, 2 + 3 * count)
        pause(1)
        if count == 1:
            dock().session.open(path)
            settle()
    assert not window.findChildren(QWidget, "TruthTrailDock")
    utils.loadPlugin("truthtrail")
    utils.startPlugin("truthtrail")
    settle()
    assert dock().session.path == path

    shutil.move(Path(path).parent, "elsewhere")
    click("plan")
    settle()
    assert "cannot be opened" in seen["messages"].pop()[1]


def translation():
    class Brackets(QTranslator):
        def isEmpty(self):
            return False

        def translate(self, context, text, *_):
            return f"«{text}»" if context == "TruthTrail" else None

    QCoreApplication.installTranslator(translator := Brackets())
    sample()
    widgets = dock().findChildren((QLabel, QAbstractButton))
    seen["untranslated"] = sorted({each.text() for each in widgets if each.text()[:1] not in "«"})
    QCoreApplication.removeTranslator(translator)


play(globals()[ARGUMENTS[0]])
