"""The algorithms in a real QGIS."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from support import (
    BANDS,
    CRS,
    HOME,
    LABELLED,
    TRUTH,
    centre,
    files_here,
    line,
    mapped,
    moved,
    point,
    points,
    read_features,
    read_raster,
    vector,
    write_image,
    write_vector,
)
from tile_support import FIELDS, Plain, write_network

from benchmarks.file_server import served
from truthtrail.jobs import plan, sense

pytestmark = pytest.mark.usefixtures("project")


def run(algorithm, feedback=None, context=None, **parameters):
    import processing

    given = {
        "IMAGE": write_image("default.tif"),
        "LABELS": scratch(points()),
        "CLASS_FIELD": "class",
        "HOME": "{},{} [EPSG:4326]".format(*moved(HOME, CRS, "EPSG:4326")),
        "BUDGET": 3,
        **parameters,
    }
    keep_names = context and (lambda *_: None)
    return processing.run(f"truthtrail:{algorithm}", given, keep_names, feedback, context)


def here(name):
    return str(Path(name).resolve())


def scratch(rows, kind="integer"):
    layer = QgsVectorLayer(f"Point?crs={CRS}&field=class:{kind}", "scratch", "memory")
    layer.dataProvider().addFeatures([feature(layer, *row) for row in rows])
    return layer


def feature(layer, wkt, value):
    result = QgsFeature(layer.fields())
    result.setGeometry(QgsGeometry.fromWkt(wkt))
    result["class"] = value
    return result


def assert_maps_like(expected, **parameters):
    result = run("map", ENTROPY=here("through QGIS.tif"), **parameters)
    np.testing.assert_allclose(read_raster(result["ENTROPY"]), expected.entropy, atol=1e-4)
    assert result["ACCURACY"] == expected.accuracy


def test_every_algorithm_explains_itself():
    for algorithm in QgsApplication.processingRegistry().providerById("truthtrail").algorithms():
        assert f"qgis_process run {algorithm.id()}" in algorithm.shortHelpString()
        assert not algorithm.icon().pixmap(16).isNull()
        for parameter in algorithm.parameterDefinitions():
            assert parameter.help() or parameter.isDestination()


def test_a_scratch_layer_with_nulls_gives_the_map_of_the_python_api():
    assert_maps_like(mapped(), LABELS=scratch([*points(), (point(1, 1), None)]))


def test_settings_reach_the_job():
    expected = mapped(model="lda", context="none", seed=3)
    assert_maps_like(expected, MODEL="lda", CONTEXT="none", SEED=3)


def test_unsaved_edits_count():
    layer = QgsVectorLayer(write_vector("labels.gpkg", points()[:20]))
    layer.startEditing()
    layer.addFeatures([feature(layer, *row) for row in points()[20:]])
    assert_maps_like(mapped(), LABELS=layer)


def test_a_filter_and_a_selection_count(project):
    rows = [*points(), (point(1, 1), 98), (point(1, 9), 99)]
    layer = project.addMapLayer(QgsVectorLayer(write_vector("labels.gpkg", rows)))
    layer.setSubsetString('"class" != 98')
    layer.selectByExpression('"class" != 99')
    assert_maps_like(mapped(), LABELS=QgsProcessingFeatureSourceDefinition(layer.id(), True))


def test_delimited_text_is_a_layer_like_any_other():
    lines = ["{};{};{}".format(*centre(r, c), value).replace(".", ",") for r, c, value in LABELLED]
    Path("labels.csv").write_text("\n".join(["x;y;class", *lines]), "utf-8-sig")
    query = f"delimiter=;&decimalPoint=,&xField=x&yField=y&crs={CRS}"
    layer = QgsVectorLayer(f"{Path(here('labels.csv')).as_uri()}?{query}", "typed", "delimitedtext")
    assert_maps_like(mapped(), LABELS=layer)


def test_a_crs_and_nodata_set_only_in_the_project_count():
    bands = BANDS.copy()
    bands[:, :20] = -7
    layer = QgsRasterLayer(write_image("bare.tif", bands, crs=None))
    layer.setCrs(QgsCoordinateReferenceSystem(CRS))
    for band in range(1, 7):
        layer.dataProvider().setUserNoDataValue(band, [QgsRasterRange(-7, -7)])
    assert_maps_like(mapped(write_image(bands=bands, nodata=-7)), IMAGE=layer)
    assert run("plan", IMAGE=layer, STOPS="memory:")["STOPS"].crs().authid() == CRS


def test_a_plan_comes_back_as_styled_scratch_layers():
    result = run("plan", STOPS="TEMPORARY_OUTPUT", ROUTE="TEMPORARY_OUTPUT")
    day = plan(write_image(), vector(points()), home=HOME, budget=3)
    stops = [stop.geometry().asPoint() for stop in result["STOPS"].getFeatures()]
    assert [(stop.x(), stop.y()) for stop in stops] == [row.vertices[0] for row in day.stops.rows]
    assert result["STOPS"].fields().names() == list(day.stops.fields)
    assert result["ROUTE"].featureCount() == result["STOP_COUNT"] + 1
    assert [rule.label() for rule in result["ROUTE"].renderer().rootRule().children()][-1] == "Home"


@pytest.mark.parametrize("suffix", ["shp", "gpkg"])
def test_saved_layers_open_with_their_styles(suffix):
    result = run("plan", STOPS=here(f"stops.{suffix}"), ROUTE=here(f"route.{suffix}"))
    stops, route = QgsVectorLayer(result["STOPS"]), QgsVectorLayer(result["ROUTE"])
    assert (
        stops.renderer().rootRule().children()[0].symbol().symbolLayer(1).layerType()
        == "FontMarker"
    )
    assert route.renderer().type() == "RuleRenderer"


def test_a_new_map_replaces_the_old_ones_legend():
    for names in (("oak", "ash"), ("lake", "rock")):
        labels = scratch([(wkt, names[value > 1]) for wkt, value in points()], "string")
        layer = QgsRasterLayer(run("map", LABELS=labels, CLASSES=here("classes.tif"))["CLASSES"])
        assert [entry.label for entry in layer.renderer().classes()] == sorted(names)


def test_saving_into_the_labels_geopackage_keeps_them(project):
    season = write_vector("season.gpkg", points())
    labels = project.addMapLayer(QgsVectorLayer(f"{season}|layername=labels"))
    result = run("plan", LABELS=labels, STOPS=f"ogr:dbname='{season}' table=\"day 1\" (geom)")
    assert result["STOPS"] == f"{season}|layername=day 1"
    assert len(read_features(result["STOPS"])) == result["STOP_COUNT"]
    assert len(read_features(f"{season}|layername=labels")) == len(LABELLED)


def test_outputs_are_loaded_when_asked(project):
    context = QgsProcessingContext()
    context.setProject(project)
    targets = {"STOPS": here("stops.shp"), "ROUTE": "memory:", "ENTROPY": "TEMPORARY_OUTPUT"}
    outputs = {
        name: QgsProcessingOutputLayerDefinition(to, project) for name, to in targets.items()
    }
    result = run("plan", context=context, **outputs)
    assert set(context.layersToLoadOnCompletion()) == {result[name] for name in targets}


def test_a_simulation_takes_the_protocols_values_unless_given_others():
    truth = write_image("truth.tif", TRUTH)
    settings = {"TRUTH": truth, "DAYS": 1, "TRIALS": 2, "CURVES": here("curves.csv")}
    result = run("simulate", **settings, REPORT="TEMPORARY_OUTPUT", STRATEGIES=["us-tsp", "joint"])
    assert "at 4 km/h" in Path(result["REPORT"]).read_text()
    assert Path("curves.csv").read_text().count("gp,us-tsp,") == 2 * 2
    result = run("simulate", **settings, REPORT=here("paper.html"), PROTOCOL="paper", HOME=None)
    assert "at 80 km/h" in Path(result["REPORT"]).read_text()
    assert Path("curves.csv").read_text().count("lda,") == 5 * 2 * 2


def test_roads_and_the_sites_fields_reach_the_route():
    fields = "field=highway:string&field=kmh:double"
    roads = QgsVectorLayer(f"LineString?crs={CRS}&{fields}", "roads", "memory")
    road = QgsFeature(roads.fields())
    road.setGeometry(QgsGeometry.fromWkt(line((40, 0), (40, 99))))
    road.setAttributes(["track", 18])
    roads.dataProvider().addFeatures([road])
    sites = scratch([(point(45, 80), 5), (point(45, 20), None)])
    outputs = {"STOPS": "memory:", "ROUTE": "memory:"}
    result = run(
        "route", SITES=sites, VALUE_FIELD="class", ROADS=roads, SPEED_FIELD="kmh", **outputs
    )
    legs = list(result["ROUTE"].getFeatures())
    assert [leg["mode"] for leg in legs] == ["drive", "walk", "walk", "drive"]
    assert 60 * legs[0]["km"] / legs[0]["minutes"] == pytest.approx(18, rel=1e-3)
    assert (result["STOP_COUNT"], result["VALUE"]) == (1, 5)


def test_a_geopackage_without_a_crs_shares_the_images():
    result = run("map", LABELS=write_vector("bare.gpkg", points(), crs=None), CLASSES="bare.tif")
    np.testing.assert_array_equal(read_raster(result["CLASSES"]), mapped().classes)


def test_text_in_an_optional_number_is_refused():
    with pytest.raises(QgsProcessingException, match="MAX_WALK is '7,5'|value for MAX_WALK"):
        run("plan", MAX_WALK="7,5")


def test_a_road_check_comes_back_as_layers():
    rows = [(line((40, 0), (40, 60)), 1), (line((40, 60.3), (40, 70)), 1)]
    outputs = dict.fromkeys(("ISLANDS", "TRAPS", "GAPS"), "memory:")
    result = run("checkroads", ROADS=write_vector("roads.gpkg", rows), **outputs)
    assert [result[name].featureCount() for name in outputs] == [1, 0, 1]
    assert next(result["GAPS"].getFeatures())["metres"] == pytest.approx(9, abs=0.1)


def test_mistakes_get_one_message_and_no_traceback():
    tiles = QgsRasterLayer(
        f"type=xyz&url={Path.cwd().as_uri()}/{{z}}/{{x}}/{{y}}.png", "OSM", "wms"
    )
    labels = write_vector("labels.shp", points())
    for parameters, message in (
        ({"IMAGE": tiles}, "IMAGE 'OSM' comes from the wms provider"),
        ({"CLASS_FIELD": "cover"}, "has no field 'cover'"),
        ({"BUDGET": 0.1}, "too small for any stop"),
        ({"LABELS": labels, "STOPS": labels}, "STOPS would overwrite"),
    ):
        with pytest.raises(QgsProcessingException, match=message) as refusal:
            run("plan", **parameters)
        assert "Traceback" not in str(refusal.value)
    assert len(read_features(labels)) == len(LABELLED)


def test_cancel_writes_nothing():
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 10 and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("map", feedback, CLASSES=here("classes.tif"))
    assert list(files_here()) == [Path("default.tif")]


def run_only(algorithm, **parameters):
    import processing

    return processing.run(f"truthtrail:{algorithm}", parameters)


def test_a_tile_campaign_runs_on_scratch_layers_with_unsaved_labels():
    image, campaign = write_image(bands=BANDS[:3].astype("u1")), here("campaign.gpkg")
    source = {"IMAGE": image, "NETWORK": write_network(here("tiny.onnx")), "TILE_SIZE": 300}
    tiles = run_only("features", **source, CAMPAIGN=campaign, OUTPUT="memory:")["OUTPUT"]
    assert tiles.featureCount() == 80
    tiles.startEditing()
    outputs = {**dict.fromkeys(("TO_LABEL", "PREDICTED"), "memory:"), "ENTROPY": here("e.tif")}
    for count in (10, 1, 1):
        result = run_only("sense", SITES=tiles, CLASS_FIELD="class", CAMPAIGN=campaign, **outputs)
        chosen = list(result["TO_LABEL"].getFeatures())
        assert [len(tile["features"]) for tile in chosen] == [3 * 4] * count
        for tile in chosen:
            name = "north" if tile["site_id"] <= 40 else "south"
            tiles.changeAttributeValue(tile["site_id"], tiles.fields().lookupField("class"), name)
    predicted = result["PREDICTED"]
    assert [entry.label() for entry in predicted.renderer().categories()] == ["north", "south"]
    assert [tile["basis"] for tile in predicted.getFeatures()].count("label") == 11
    assert QgsRasterLayer(result["ENTROPY"]).renderer().type() == "singlebandpseudocolor"

    filled = run_only("features", SITES=tiles, ACQUIRE="none", CAMPAIGN=campaign, OUTPUT="memory:")
    fields = {"SITES": filled["OUTPUT"], "CLASS_FIELD": "class", "FEATURE_FIELDS": "features"}
    result = run_only("sense", **fields, STRATEGY="sal", TO_ACQUIRE="memory:")
    assert run_only("features", CAMPAIGN=campaign, TO_ACQUIRE=result["TO_ACQUIRE"])["COMPUTED"] == 2


@pytest.mark.parametrize("target", ["memory:", "chosen.gpkg"])
@pytest.mark.parametrize("state", ["stored", "filtered", "edited"])
def test_sites_are_read_as_shown_and_keep_fields_of_every_type(state, target):
    columns = {
        "day": ["2026-05-04"] * 300,
        "seen": ["2026-05-04T10:30:00"] * 300,
        "ok": [True] * 300,
    }
    kinds = {
        **dict.fromkeys(FIELDS, float),
        "class": int,
        "day": date,
        "seen": datetime,
        "ok": bool,
    }
    plain = replace(Plain().layer(**columns), fields=kinds)
    sense(plain, FIELDS, predicted="sites.gpkg")
    expected = sense(plain, FIELDS).to_label.ids
    layer = QgsVectorLayer(here("sites.gpkg"))
    if state == "filtered":
        layer.setSubsetString(f"site_id <> {expected[0]}")
    if state == "edited":
        layer.startEditing()
        layer.changeAttributeValue(expected[0] + 1, layer.fields().lookupField("class"), 1)
    settings = {"CLASS_FIELD": "class", "FEATURE_FIELDS": FIELDS, "TO_LABEL": target}
    chosen = run_only("sense", SITES=layer, **settings)["TO_LABEL"]
    (site,) = (QgsVectorLayer(chosen) if isinstance(chosen, str) else chosen).getFeatures()
    assert ([site["site_id"]] == expected) == (state == "stored")
    assert (site["day"].day(), site["seen"].time().minute(), site["ok"]) == (4, 30, True)


def test_a_bare_address_is_read_by_ranges():
    bands = np.random.default_rng(0).integers(0, 255, (3, 1024, 1024), "u1")
    with served(write_image("cog.tif", bands, options="-of COG -co BLOCKSIZE=128")) as server:
        inputs = {"IMAGE": server.url, "SITES": scratch([(point(9, 9), 1)]), "TILE_SIZE": 90}
        assert run_only("features", **inputs, CAMPAIGN=here("campaign.gpkg"))["COMPUTED"] == 1
        assert server.sent.value < bands.size / 10


@pytest.mark.parametrize("campaign", [None, "TEMPORARY_OUTPUT"])
def test_features_are_not_computed_without_a_file_to_keep_them(campaign):
    with pytest.raises(QgsProcessingException, match="Name a CAMPAIGN"):
        run_only("features", IMAGE=write_image(), TILE_SIZE=300, CAMPAIGN=campaign)
