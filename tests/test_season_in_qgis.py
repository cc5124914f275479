"""Whole campaigns through Processing, with kits that are edited through their own forms."""

import csv
import io
import math
import shutil
import sqlite3
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsExpressionContextUtils,
    QgsGeometry,
    QgsProcessingException,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from season_support import (
    FILE,
    NAMES,
    answers,
    by_stop,
    degrees,
    other_than,
    planned,
    read_rows,
    recorded,
    sql,
    started,
    stored,
    truth_at,
    write_gpx,
    write_rows,
)
from support import (
    CRS,
    HOME,
    TRUTH,
    centre,
    point,
    points,
    read_features,
    read_raster,
    vector,
    write_image,
)
from tile_support import type_classes

from truthtrail.jobs import export, undo

pytestmark = pytest.mark.usefixtures("project")
HOSTILE = ["<script>alert(1)</script>", "=1+1", 'O\'Neil "&" ../x', "[% 1+1 %]\x1b"]


def run(algorithm, **parameters):
    import processing

    return processing.run(f"truthtrail:{algorithm}", {"CAMPAIGN": here(FILE), **parameters})


def here(name):
    return str(Path(name).resolve())


def exported(form, pattern, **parameters):
    before = set(Path("out").glob(pattern))
    run("export", FORMAT=form, OUTPUT=here("out"), **parameters)
    return sorted(set(Path("out").glob(pattern)) - before)


def next_round(**parameters):
    run("plan", **parameters)
    rows = stored("stops")
    return [row for row in rows if row["round"] == rows[-1]["round"]]


def opened(kit, project):
    """The kit's stops, in edit mode."""
    assert project.read(str(next(Path(kit).resolve().glob("*.qgs"))))
    (layer,) = project.mapLayersByName("Stops")
    layer.startEditing()
    return layer


def fill(layer, stop, **values):
    (feature,) = layer.getFeatures(f"stop_id = {stop['stop_id']}")
    for name, value in values.items():
        layer.changeAttributeValue(
            feature.id(), layer.fields().lookupField(name.rstrip("_")), value
        )
    return feature.id()


def add(layer, wkt, **values):
    attributes = {layer.fields().lookupField(name.rstrip("_")): v for name, v in values.items()}
    context = layer.createExpressionContext()
    layer.addFeature(
        QgsVectorLayerUtils.createFeature(layer, QgsGeometry.fromWkt(wkt), attributes, context)
    )


def babel(file, kind, *options):
    command = ["gpsbabel", *options, "-i", kind, "-f", file, "-o", "unicsv,utc=0", "-F", "-"]
    text = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    return list(csv.DictReader(io.StringIO(text)))


def pdf_text(file):
    command = ["pdftotext", "-layout", file, "-"]
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout


def map_error():
    return (read_raster(run("map", CLASSES=here("map.tif"))["CLASSES"]) != TRUTH).mean()


def test_five_days_with_every_mishap_make_a_better_map(project):
    home = "{},{} [{}]".format(*HOME, CRS)
    run("newcampaign", IMAGE=write_image(), CLASS_NAMES=",".join(NAMES), HOME=home, BUDGET=4)

    # A kit, as a zip: a stop out of reach, one skipped, one moved, a photo and an extra point.
    first = stops = next_round()
    (kit,) = exported("qfield", "*round1*")
    layer = opened(kit, project)
    for stop in stops[2:]:
        fill(layer, stop, class_=truth_at(stop["xy"]))
    fill(layer, stops[0], unreached=True, note="Bull")
    (kit / "DCIM/1.jpg").write_bytes(b"a photo")
    shifted = stops[2]["xy"][0] + 9, stops[2]["xy"][1]
    layer.changeGeometry(
        fill(layer, stops[2], photo="DCIM/1.jpg"),
        QgsGeometry.fromWkt("POINT ({} {})".format(*shifted)),
    )
    add(layer, point(0, 0), class_=truth_at(centre(0, 0)))
    assert layer.commitChanges()
    project.clear()
    made = run("record", KIT=shutil.make_archive("returned", "zip", "out"))
    assert (made["TAKEN"], made["UNREACHABLE"], made["SKIPPED"]) == (len(stops) - 1, 1, 1)
    assert by_stop()[103]["xy"] == shifted
    assert Path(by_stop()[103]["photos"]).read_bytes() == b"a photo"
    errors = [map_error()]

    # A handheld's waypoints, 40 m from their stops, recorded twice.
    stops = next_round()
    assert len(babel(exported("gpx", "*.gpx")[0], "gpx")) == len(stops)
    marks = [
        (degrees(s["xy"], 40), f"<name>{i:03}</name><cmt>{truth_at(s['xy'])}</cmt>")
        for i, s in enumerate(stops)
    ]
    assert run("record", LABELS=write_gpx(marks))["TAKEN"] == len(stops)
    assert run("record", LABELS=here("day.gpx"))["REPEATED"] == len(stops)
    assert [by_stop()[stop["stop_id"]]["xy"] for stop in stops] == [stop["xy"] for stop in stops]

    # Two crews' tables. One has a new class, and the other disagrees with it about a stop.
    stops = next_round(CREWS=2)
    truth = {str(row["stop_id"]): row["class"] for row in answers(stops)}
    ours, theirs = (
        [{**r, "class": truth[r["stop_id"]]} for r in read_rows(f)]
        for f in exported("csv", "*.csv")
    )
    ours[0]["class"] = "vineyard"
    theirs.append({**ours[1], "crew": 2, "class": other_than(ours[1]["class"])})
    run("record", LABELS=write_rows(ours, "ours.csv"))
    Path("theirs.csv").write_text("Day 3\n\n" + Path(write_rows(theirs)).read_text())
    assert run("record", LABELS=QgsVectorLayer(here("theirs.csv")))["FLAGGED"] == 1
    assert sql("SELECT name FROM classes")[-1] == ("vineyard",)

    # A shapefile; and a correction that settles both of yesterday's.
    stops = next_round()
    (file,) = exported("shapefile", "*stops.shp")
    type_classes(file, {index: truth_at(stop["xy"]) for index, stop in enumerate(stops)})
    run("record", LABELS=here(file), CLASS_FIELD="class")
    settled = [{"stop_id": row["stop_id"], "class": truth[row["stop_id"]]} for row in ours[:2]]
    run("record", KIT=write_rows(settled), OVERRULE=True, WHO="Analyst")
    assert len(stored("withdrawn")) == 3

    # A printed sheet, typed in one row out of step, undone, and typed again.
    stops = next_round()
    sheet = pdf_text(exported("pdf", "*.pdf", DAY=1)[0])
    assert all(f"{stop['stop_id']} " in sheet for stop in stops)
    rows = answers(stops)
    run("record", KIT=write_rows([{**a, "class": b["class"]} for a, b in zip(rows, rows[1:])]))
    assert run("undo")["WITHDRAWN"] == len(stops) - 1
    made = run("record", KIT=write_rows(rows))

    errors.append(map_error())
    assert errors[1] < 0.8 * errors[0]
    assert made["ACCURACY"] == pytest.approx(1 - errors[1], abs=0.1)
    assert all(row["class"] == truth_at(row["xy"]) for row in stored())
    later = [stop["xy"] for stop in stored("stops") if stop["round"] > 1]
    assert min(math.dist(xy, stop["xy"]) for xy in later for stop in first[:2]) >= 150

    sample = run("validationsample", MARGIN=8, STOPS="memory:")
    assert sample["STOPS"].featureCount() == sample["STOP_COUNT"] > 15 * sample["DAYS"] > 0
    run("record", KIT=write_rows(answers([s for s in stored("stops") if s["round"] == 6])))
    found = run("assess", REPORT=here("accuracy.html"))
    assert abs(found["ACCURACY"] - (1 - errors[1])) < found["HIGH"] - found["LOW"] < 0.18


def test_five_rounds_of_tiles_with_mishaps_make_a_better_map(project):
    run(
        "newcampaign",
        IMAGE=write_image(),
        CLASS_NAMES=",".join(NAMES),
        TILE_SIZE=90,
        BATCH=25,
        START=6,
    )

    def round_of_tiles():
        made = run("sense", TO_LABEL=here("to_label.gpkg"), PREDICTED="memory:")
        wrong = [
            row["predicted"] != truth_at(row.geometry().centroid().asPoint())
            for row in (made["PREDICTED"].getFeatures() if "PREDICTED" in made else ())
        ]
        rows = stored("stops")
        return [row for row in rows if row["round"] == rows[-1]["round"]], wrong

    stops, _ = round_of_tiles()
    type_classes("to_label.gpkg", {fid: truth_at(stop["xy"]) for fid, stop in enumerate(stops, 1)})
    with pytest.raises(QgsProcessingException, match="would be lost. Record them"):
        round_of_tiles()
    assert run("record", LABELS=here("to_label.gpkg"))["TAKEN"] == 6

    stops, first = round_of_tiles()
    (kit,) = exported("qfield", "*round2*")
    layer = opened(kit, project)
    for stop in stops[3:]:
        fill(layer, stop, class_=truth_at(stop["xy"]))
    fill(layer, stops[0], class_="mixed")
    fill(layer, stops[1], unreached=True)
    fill(layer, stops[3], new_class="quarry")
    add(layer, point(0, 0), class_=truth_at(centre(1, 1)))
    assert layer.commitChanges()
    assert run("record", LABELS=here(kit))["TAKEN"] == len(stops) - 1
    assert run("record", KIT=here(kit))["TAKEN"] == 0
    dismissed = {stop["site_id"] for stop in stops[:2]}
    run("record", KIT=write_rows(answers(stops[3:4])))

    for form in ("csv", "gpx", "pdf"):
        stops, _ = round_of_tiles()
        assert exported(form, f"*.{form}")
        assert not dismissed & {stop["site_id"] for stop in stops}
        rows = [{"class": truth_at(stop["xy"]), **degrees(stop["xy"], 40)} for stop in stops]
        run("record", KIT=write_rows(rows), WHO="Ana")
        other = {"stop_id": stops[0]["stop_id"], "class": other_than(rows[0]["class"])}
        assert run("record", KIT=write_rows([other]), WHO="Ben")["FLAGGED"] == 1
        run("undo")
    assert np.mean(round_of_tiles()[1]) < 0.9 * np.mean(first)
    assert sql("SELECT count(changed), count(*) FROM rounds WHERE action = 'sense'") == [(4, 6)]
    assert [name for (name,) in sql("SELECT name FROM classes")] == NAMES


def test_a_kit_opens_from_another_folder_and_its_form_fills_in_the_rest(project):
    started(labels=vector(points()), crews=2)
    stops = planned()
    kits = exported("qfield", "*") + exported("qfield", "*")
    assert len({file.name for kit in kits for file in kit.glob("*.*")}) == 4 * 4
    shutil.move(kits[0], "on the phone")
    for gone in (FILE, "image.tif"):
        Path(gone).rename(f"{gone}.away")
    shutil.rmtree("out")
    layer = opened("on the phone", project)
    layers = project.mapLayers().values()
    assert {each.name() for each in layers if each.isValid()} == {"Stops", "Route", "Image"}
    assert project.viewSettings().defaultViewExtent().contains(layer.extent())
    assert ElementTree.parse(project.fileName()).findtext("mapcanvas/extent/xmin")
    widgets = {f.name(): f.editorWidgetSetup() for f in layer.fields()}
    assert [next(iter(pair)) for pair in widgets["class"].config()["map"]] == [
        *NAMES,
        "mixed",
        "unsure",
    ]
    kinds = [widgets[name].type() for name in ("photo", "unreached", "note", "uuid")]
    assert kinds == ["ExternalResource", "CheckBox", "TextEdit", "Hidden"]
    assert "predicted" not in widgets
    assert gdal.Open(project.mapLayersByName("Image")[0].source()).ReadAsArray().std() > 30

    place = QgsGeometry.fromWkt(
        "POINT ({longitude} {latitude})".format(**degrees(stops[0]["xy"], 40))
    )
    device = {"gnss_coordinate": place, "gnss_horizontal_accuracy": 3.5, "cloud_username": "ana"}
    for name, value in device.items():
        QgsExpressionContextUtils.setProjectVariable(project, name, value)
    fill(layer, stops[0], class_="water")
    assert layer.commitChanges()
    Path(f"{FILE}.away").rename(FILE)
    recorded("on the phone")
    (label,) = stored()[len(points()) :]
    assert (label["who"], label["gps_m"], label["xy"]) == ("ana", 3.5, stops[0]["xy"])
    assert (label["stood_x"] - 40, label["time"][:2]) == (
        pytest.approx(label["xy"][0], abs=0.01),
        "20",
    )


def test_every_label_and_photo_of_returned_kits_is_kept(project):
    started(crews=2)
    stops = planned()
    for crew, kit in enumerate(exported("qfield", "*"), 1):
        app = sqlite3.connect(next(kit.glob("*stops.gpkg")))
        app.executescript("PRAGMA journal_mode = wal; BEGIN; SELECT count(*) FROM kit_stops")
        layer = opened(kit, project)
        stop = next(stop for stop in stops if stop["crew"] == crew)
        fill(layer, stop, class_="forest", photo="/storage/emulated/0/kit/DCIM/a.jpg")
        add(layer, point(crew, 9), class_="water", uuid="", photo="../../season.gpkg")
        add(layer, point(crew, 50), class_="water", stop_id=stop["stop_id"])  # a duplicate's
        assert layer.commitChanges(False)
        for name in ("a", "unnamed"):
            (kit / f"DCIM/{name}.jpg").write_text(f"{name} of crew {crew}")
        # As from a phone whose app is still open: the edits are only in the -wal file.
        shutil.copytree(kit, f"home/{crew}", ignore=shutil.ignore_patterns("*-shm"))
        assert next(Path(f"home/{crew}").glob("*stops.gpkg-wal")).stat().st_size
        project.clear()
        app.close()
    before = {file: file.read_bytes() for file in Path("home").rglob("*.*")}
    made = recorded("home")
    assert (made.taken, made.extra, made.photos) == (6, 4, 4)
    photos = [Path(row["photos"]).read_text() for row in stored() if row["photos"]]
    assert photos == ["a of crew 1", "a of crew 2"]
    assert recorded(shutil.make_archive("home", "zip", "home")).repeated == 6
    assert {file: file.read_bytes() for file in Path("home").rglob("*.*")} == before

    Path(FILE).unlink()
    started(crews=2)
    planned()
    assert ["another campaign" in line for line in recorded("home").left] == [True, True]


def test_a_kits_own_layer_is_a_kit_and_a_duplicated_point_is_a_new_one(project):
    started()
    stops = planned()
    layer = opened(exported("qfield", "*")[0], project)
    layer.changeGeometry(fill(layer, stops[0], class_="forest"), QgsGeometry.fromWkt(point(2, 2)))
    for column, name in ((20, "water"), (30, "forest")):
        add(layer, point(0, column), class_=name, uuid="the same")
    assert layer.commitChanges()
    assert run("record", LABELS=layer)["TAKEN"] == 3
    assert {row["xy"] for row in stored()} == {centre(2, 2), centre(0, 20), centre(0, 30)}


def test_a_campaign_that_is_being_edited_in_qgis_loses_nothing(project):
    started()
    stops = planned()
    recorded(answers(stops[:3]))
    layer = project.addMapLayer(QgsVectorLayer(f"{here(FILE)}|layername=labels", "labels"))
    layer.startEditing()
    add(layer, point(0, 0), class_="Bog")
    fill(layer, stops[0], note="saved")
    assert layer.commitChanges(False)
    add(layer, point(0, 9), class_="water")
    fill(layer, stops[1], note="unsaved")

    rows = [{"stop_id": 101, "class": "sediment"}, *answers(stops[3:])]
    run("record", KIT=write_rows(rows))
    run("plan")
    assert layer.commitChanges()
    project.clear()
    assert len(stored()) == len(stops) + 2
    assert (by_stop()[102]["note"], by_stop("withdrawn")[101]["note"]) == ("unsaved", "saved")
    classes = read_raster(run("map", CLASSES=here("map.tif"))["CLASSES"])
    assert 8 in classes
    undo(FILE)
    assert (by_stop()[101]["note"], len(stored())) == ("saved", 5)


def test_gpx_and_kml_read_back_through_gpsbabel_in_pieces_that_a_handheld_takes():
    started(label_time=2, budget=6)
    stops = planned()
    gpx, kml = export(FILE, "out", "gpx,kml").files
    for marks, prefix in ((babel(gpx, "gpx"), "T"), (babel(kml, "kml"), "")):
        assert [mark["Name"] for mark in marks] == [f"{prefix}{stop['stop_id']}" for stop in stops]
        found = [[float(mark["Latitude"]), float(mark["Longitude"])] for mark in marks]
        expected = [list(map(float, degrees(stop["xy"]).values())) for stop in stops]
        np.testing.assert_allclose(found, expected, atol=1e-6, rtol=0)
    assert len(babel(gpx, "gpx", "-t")) == len(babel(kml, "kml", "-t")) == len(stops) + 2
    routes = [len(route.findall("{*}rtept")) for route in ElementTree.parse(gpx).findall("{*}rte")]
    assert routes == [50, len(stops) + 3 - 50]


def test_no_export_shows_the_prediction_unasked_or_replaces_a_file():
    started(labels=vector(points()))
    guess = planned()[0]["predicted"].encode()
    files = exported("shapefile,gpx,kml,csv", "*")
    assert not any(guess in file.read_bytes() for file in files)
    assert "Predicted" not in pdf_text(exported("pdf", "*.pdf")[0])
    before = {file: file.read_bytes() for file in files}
    again = exported("shapefile,gpx,kml,csv", "*", PREDICTED=True)
    assert (len(again), sum(guess in file.read_bytes() for file in again)) == (len(files), 4)
    assert {file: file.read_bytes() for file in files} == before


def test_hostile_text_stays_text_in_every_export(project):
    labels = vector([(wkt, HOSTILE[index % 4]) for index, (wkt, _) in enumerate(points())])
    started(labels=labels, class_names=None, budget=8)
    guesses = [stop["predicted"] for stop in planned()]
    assert set(guesses) == set(HOSTILE)
    name = here(shutil.move(FILE, "<b>=x & 'y'.gpkg"))
    run(
        "export",
        CAMPAIGN=name,
        FORMAT="shapefile,gpx,kml,csv,qfield,pdf",
        PREDICTED=True,
        OUTPUT=here("out"),
    )
    assert all(file.name.startswith("b-x-y-round1") for file in Path("out").iterdir())
    (kit,), stem = Path("out").glob("*/DCIM"), "out/b-x-y-round1-crew1"
    printable = [guess.removesuffix("\x1b") for guess in guesses]
    assert [row["predicted"] for row in read_features(f"{stem}-stops.shp")] == guesses
    assert [row["predicted"] for row in read_rows(f"{stem}.csv")] == [
        "'" * (g == "=1+1") + g for g in guesses
    ]
    assert [mark["Description"][11:] for mark in babel(f"{stem}.gpx", "gpx")] == printable
    notes = [each.text for each in ElementTree.parse(f"{stem}.kml").iterfind(".//{*}description")]
    assert [
        ElementTree.fromstring(f"<p>{note}</p>").text.split(": ")[1] for note in notes
    ] == printable
    text = pdf_text(f"{stem}.pdf")
    assert all(word in text for word in ("<script>alert(1)</script>", "<b>=x & 'y'"))
    choices = (
        opened(kit.parent, project).fields().field("class").editorWidgetSetup().config()["map"]
    )
    assert {value for pair in choices for value in pair.values()} >= set(HOSTILE[:3])


def test_a_dialog_leaves_to_the_campaign_what_the_user_does_not_set():
    started(budget=1.5)
    algorithm = QgsApplication.processingRegistry().algorithmById("truthtrail:plan")
    shown = {each.name(): each.defaultValue() for each in algorithm.parameterDefinitions()}
    assert run("plan", **{**shown, "CAMPAIGN": here(FILE)})["HOURS"] <= 1.5
    assert run("plan", BUDGET=8)["HOURS"] > 7
