"""Starting a campaign, and what `map` and `plan` make of it."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from season_support import (
    FILE,
    NAMES,
    answers,
    planned,
    recorded,
    sql,
    started,
    stored,
    truth_at,
    write_rows,
)
from support import (
    BANDS,
    CRS,
    GRID,
    HOME,
    ROOT,
    TRUTH,
    box,
    centre,
    files_here,
    line,
    logging_to,
    mapped,
    moved,
    point,
    points,
    read_raster,
    vector,
    write_image,
    write_vector,
)
from tile_support import FIELDS, Plain, computed, town, write_cloud

from truthtrail.jobs import (
    TruthTrailError,
    assess,
    export,
    make_map,
    mark,
    new_campaign,
    overview,
    plan,
    record,
    sense,
    undo,
)


def campaign_map(file=FILE, **settings):
    made = make_map(campaign=file, classes="map.tif", probabilities="shares.tif", **settings)
    return made, read_raster("map.tif"), read_raster("shares.tif")


def test_a_campaign_maps_and_plans_as_its_inputs_do():
    labels = vector([*points(), (box(30, 30, 36, 40), 5), (point(1, 1), None)])
    roads = vector([(line((0, 50), (79, 50)), {"highway": "primary"})])
    settings = {"area": vector([(box(0, 0, 70, 90), None)]), "seed": 3, "context": "none"}
    travel = {"home": HOME, "budget": 2, "roads": roads, "max_walk": 10}
    new_campaign(FILE, write_image(), labels, **settings, **travel)
    expected = mapped(labels=labels, **settings)
    made, classes, shares = campaign_map()
    np.testing.assert_array_equal(classes, expected.classes)
    np.testing.assert_array_equal(shares, expected.probabilities)
    assert (made.legend, made.accuracy) == (expected.legend, expected.accuracy)
    alone, kept = plan("image.tif", labels, **settings, **travel), plan(campaign=FILE)
    assert [row.vertices for row in kept.route.rows] == [row.vertices for row in alone.route.rows]
    assert [row["xy"] for row in stored("stops")] == [row.vertices[0] for row in kept.stops.rows]
    assert sql("SELECT round, action FROM rounds") == [(0, "start"), (0, "map"), (1, "plan")]


def test_no_two_stops_of_a_campaign_share_a_number():
    started()
    first, second = planned(), planned(days=2)
    assert [stop["stop_id"] for stop in first] == list(range(101, 101 + len(first)))
    assert [stop["stop_id"] for stop in second] == list(range(201, 201 + len(second)))


def test_a_setting_holds_for_one_round_unless_it_is_remembered():
    started(home=moved(HOME, CRS, "EPSG:4326"), home_crs="EPSG:4326")
    elsewhere = {
        "budget": 1,
        "home": centre(5, 5),
        "barriers": vector([(box(-900, 20, 900, 22), 1)]),
    }

    def day(**settings):
        made = plan(campaign=FILE, **settings)
        return math.ceil(made.minutes / 30) / 2, np.round(made.route.rows[0].vertices[0]).tolist()

    assert day(**elsewhere) == (1, list(centre(5, 5)))
    assert day() == (2.5, list(HOME))
    assert day(**elsewhere, remember=True) == day() == (1, list(centre(5, 5)))
    assert max(stop["xy"][0] for stop in planned(budget=8)) < centre(0, 20)[0]
    day(barriers=vector([(box(-900, 60, 900, 62), 1)]), remember=True)
    assert centre(0, 22) < max(stop["xy"] for stop in planned(budget=8)) < centre(0, 60)


def test_the_folder_moves_without_what_it_was_made_from():
    Path("data").mkdir()
    roads = write_vector("data/roads.shp", [(line((0, 50), (79, 50)), 1)])
    inputs = {"roads": roads, "dem": write_image("data/dem.tif", np.zeros((1, 80, 100), "f4"))}
    image = write_image("data/image.img", options="-of ENVI")
    new_campaign("first/season.gpkg", image, vector(points()), home=HOME, budget=1, **inputs)
    before = plan(campaign="first/season.gpkg")
    assert str(Path.cwd()).encode() not in Path("first/season.gpkg").read_bytes()
    shutil.rmtree("data")
    Path("Zoë's copy").mkdir()
    shutil.move("first", "Zoë's copy/second")
    assert plan(campaign="Zoë's copy/second/season.gpkg").km == before.km


def test_an_image_that_has_gone_is_given_anew_and_stops_no_recording():
    started()
    stops = planned()
    Path("image.tif").rename("newer.tif")
    assert "not checked against the map" in recorded(answers(stops)).log
    with pytest.raises(TruthTrailError, match="'image.tif' cannot be opened"):
        planned()
    assert planned(image="newer.tif", remember=True)[0]["xy"] == planned()[0]["xy"]
    assert len(stored()) == len(stops)


def test_a_map_by_group_leaves_the_labels_as_recorded():
    Path("legend.csv").write_text(
        "Our classes\n\nCode;Name;Color;Group\n5;Oak;#0a0;Wood\n4;Scrub;10,20,30;wood\n1;Town;;\n"
        "3;Grass;;Open\n"
    )
    labels = [(wkt, code) for wkt, code in points() if code in (1, 3, 4, 5)]
    started(labels=vector(labels), legend="legend.csv", class_names=None)
    by_class, _, _ = campaign_map()
    by_group, classes, _ = campaign_map(by_group=True)
    assert [entry[:2] for entry in by_class.legend] == [
        (1, "Town"),
        (3, "Grass"),
        (4, "Scrub"),
        (5, "Oak"),
    ]
    assert by_class.legend[3].colour == "#00aa00"
    assert by_group.legend[1:] == [by_class.legend[1]._replace(name="Open"), (4, "wood", "#0a141e")]
    expected = mapped(labels=vector([(wkt, min(code, 4)) for wkt, code in labels]))
    np.testing.assert_array_equal(classes, expected.classes)
    assert {row["class"] for row in stored()} == {"Town", "Grass", "Scrub", "Oak"}


def test_mixed_and_unsure_are_kept_but_neither_trained_on_nor_visited_again():
    doubtful = [(box(0, 0, 80, 45), "Mixed"), (point(3, 70), "not sure"), (point(9, 70), "forest?")]
    started(labels=vector([*points(), *doubtful]), class_names=None)
    assert [row["class"] for row in stored()[-3:]] == ["mixed", "unsure", "unsure"]
    np.testing.assert_array_equal(campaign_map()[2], mapped().probabilities)
    assert min(stop["xy"][0] for stop in planned(budget=8)) >= centre(0, 45)[0]


def test_a_legend_may_have_a_class_called_mixed():
    started(
        labels=vector([(point(3, 3), "MIXED"), (point(9, 70), "pure")]), class_names="pure,Mixed"
    )
    assert [entry[:2] for entry in campaign_map()[0].legend] == [(1, "pure"), (2, "Mixed")]


def test_what_would_fail_later_is_refused_at_the_start_and_leaves_nothing():
    image, taken = write_image(), write_vector("taken.gpkg", points())
    write_rows([{"code": 1, "name": "a"}, {"code": 1, "name": "b"}], "twice.csv")
    write_rows([{"name": "a", "colour": "greenish"}], "colour.csv")
    before = files_here()
    for file, settings, message in (
        (taken, {}, "'taken.gpkg' is there already"),
        ("season.shp", {}, "ends in .gpkg"),
        ("new/a.gpkg", {"image": None}, "Give IMAGE"),
        ("new/a.gpkg", {"model": "magic"}, "MODEL is 'magic'"),
        ("new/a.gpkg", {"strategy": "sal"}, "STRATEGY is 'sal'"),
        ("new/a.gpkg", {"budget": -1}, "BUDGET is -1"),
        ("new/a.gpkg", {"roads": taken}, "holds no lines"),
        ("new/a.gpkg", {"tile_size": 90, "budget": 2}, "BUDGET has no use .* 'tiles'"),
        ("new/a.gpkg", {"labels": vector(points(), "EPSG:32618")}, "wholly outside the image"),
        ("new/a.gpkg", {"labels": taken, "class_field": "kind"}, "no field 'kind'"),
        ("new/a.gpkg", {"legend": "twice.csv"}, "gives 1 to more than one"),
        ("new/a.gpkg", {"legend": "colour.csv"}, "line 2: the colour is 'greenish'"),
        ("new/a.gpkg", {"class_names": list(map(str, range(251)))}, "limit is 250"),
        ("new/a.gpkg", {"strategy": lambda situation: None}, "cannot store your own `strategy`"),
    ):
        with pytest.raises(TruthTrailError, match=message):
            new_campaign(file, **{"image": image, **settings})
    assert files_here() == before


def test_jobs_refuse_what_would_go_past_the_campaign_or_over_it():
    started()
    sql("UPDATE settings SET value = '3' WHERE name = 'format'", shutil.copy(FILE, "newer.gpkg"))
    sql("ALTER TABLE labels DROP COLUMN class", shutil.copy(FILE, "edited.gpkg"))
    before = files_here()
    for job, message in (
        (started, "is there already"),
        (lambda: planned(labels=vector(points())), "Record LABELS into it"),
        (lambda: planned(stops=FILE), "STOPS would overwrite"),
        (lambda: planned(stops=f"{FILE}|layername=Labels"), "STOPS would overwrite"),
        (lambda: planned(entropy="image.tif"), "ENTROPY would overwrite"),
        (lambda: plan(campaign="typo.gpkg"), "'typo.gpkg' cannot be opened"),
        (lambda: plan(campaign="edited.gpkg"), "'labels' has lost the field 'class'"),
        (lambda: record("newer.gpkg", vector(points())), "'newer.gpkg' has format 3"),
        (lambda: export(FILE, "out"), "no round of stops yet"),
        (lambda: undo(FILE), "no recording"),
        (lambda: assess(campaign=FILE), "no validation sample yet"),
        (lambda: mapped("image.tif", by_group=True), "BY_GROUP needs a CAMPAIGN"),
    ):
        with pytest.raises(TruthTrailError, match=message):
            job()
    assert {k: v for k, v in files_here().items() if k in before} == before


def test_a_campaign_of_tiles_learns_from_its_labels_as_from_a_field_of_its_sites():
    plain = Plain()
    new_campaign(FILE, sites=plain.layer(), class_field="class", feature_fields=FIELDS, batch=3)
    expected = sense(plain.layer(), FIELDS, batch=3, predicted=True)
    made = sense(campaign=FILE, predicted=True)
    assert (made.to_label.ids, made.to_acquire.ids) == (
        expected.to_label.ids,
        expected.to_acquire.ids,
    )
    assert made.predicted.column("entropy") == expected.predicted.column("entropy")
    first, second, third = made.to_label.ids
    rows = [{"site_id": first, "class": 1}, {"site_id": second, "class": "mixed"}]
    assert recorded(rows).taken == 2
    later = sense(campaign=FILE, batch=100).to_label.ids
    assert third in later
    assert not {first, second} & set(later)
    with pytest.raises(TruthTrailError, match="has its own sites and labels"):
        sense(plain.layer(), campaign=FILE)


def test_a_campaign_of_format_1_grows_into_a_season_with_its_features():
    shutil.copy(ROOT / "tests/campaigns/format-1.gpkg", "campaign.gpkg")
    write_cloud("town.las", town())
    before, _, _ = computed()
    with pytest.raises(TruthTrailError, match="Run newcampaign on it first"):
        undo("campaign.gpkg")
    new_campaign("campaign.gpkg", kind="tiles")
    after, count, _ = computed()
    assert (count, after.keys()) == (0, before.keys())
    assert all(np.array_equal(after[site], before[site]) for site in before)
    assert set(sense(campaign="campaign.gpkg").to_label.ids) < before.keys()


def test_a_campaign_of_format_2_opens_whole():
    """It has two rounds and a sample, with a polygon, a correction, a miss and an undone file."""
    shutil.copy(ROOT / "tests/campaigns/format-2.gpkg", FILE)
    write_image()
    made, _, _ = campaign_map(by_group=True)
    assert [entry.name for entry in made.legend] == ["developed", "open", "forest", "water"]
    assert made.labelled_pixels == 23
    assert assess(campaign=FILE).overall.value == pytest.approx(0.5670, abs=1e-4)
    assert len(export(FILE, "out", "gpx", round=2).files) == 1
    assert planned()[0]["stop_id"] == 401
    undo(FILE)
    assert not stored("reference")
    log = []
    assert undo(FILE, monitor=logging_to(log)).restored == 1
    assert "'correction.csv'" in log[0]
    assert [name for (name,) in sql("SELECT name FROM classes")] == NAMES


def test_a_colour_that_was_edited_by_hand_never_stops_a_map():
    started(labels=vector(points()))
    sql("UPDATE classes SET colour = CASE code WHEN 1 THEN 'red' ELSE '27,120,55' END")
    assert [entry.colour for entry in campaign_map()[0].legend[:2]] == ["#d6404e", "#1b7837"]


@pytest.mark.parametrize("job", [plan, sense])
def test_a_newer_image_is_kept_only_when_it_is_remembered_and_then_moves_with_the_folder(job):
    settings = {"home": HOME, "budget": 1} if job is plan else {"tile_size": 90}
    new_campaign("first/season.gpkg", write_image(), **settings)
    for remember, name in ((False, "image.tif"), (True, "newer.tif")):
        job(campaign="first/season.gpkg", image=write_image("newer.tif"), remember=remember)
        (source,) = sql("SELECT value FROM settings WHERE name = 'source'", "first/season.gpkg")
        assert f'"path": "season-image/{name}"' in source[0]
        assert Path("first/season-image", name).is_file()


def test_a_plan_visits_pins_keeps_out_of_no_go_areas_and_can_keep_its_stops():
    started(labels=vector(points()), budget=5)
    first = {tuple(stop["xy"]) for stop in planned()}
    mark(FILE, vector([(point(2, 90), None), (point(40, 5), None), (box(-900, 20, 900, 24), None)]))
    log = []
    made = plan(campaign=FILE, keep=True, monitor=logging_to(log))
    places = {tuple(row.vertices[0]) for row in made.stops.rows}
    assert centre(2, 90) in places
    assert "Left out: 1 pin" in "".join(log)
    assert min(x for row in made.route.rows for x, _ in row.vertices) > centre(0, 23)[0]
    assert len(places & first) > 0.7 * sum(x > centre(0, 24)[0] for x, _ in first)
    assert made.minutes <= 300
    undo(FILE)
    assert {tuple(stop["xy"]) for stop in planned()} == first


def test_an_overview_tells_the_latest_round_and_a_rehearsal_is_marked_as_one():
    started(labels=vector(points()))
    day = plan(campaign=FILE)
    recorded([{"stop_id": 101, "class": "rejected"}])
    before = overview(FILE)
    assert [stop.answer for stop in before.stops[:2]] == ["rejected", ""]
    assert (before.totals.km, sum(before.totals[1:])) == pytest.approx((day.km, day.minutes))
    stop = before.stops[1]
    row, column = (GRID[3] - stop.point[1]) // 30, (stop.point[0] - GRID[0]) // 30
    assert stop.spectrum == BANDS[:, int(row), int(column)].tolist()
    assert max(stop.shares, key=stop.shares.get) == day.stops.column("predicted")[1]
    record(FILE, truth=write_image("truth.tif", TRUTH[None]))
    after = overview(FILE)
    assert all(each.answer == truth_at(each.point) for each in after.stops[1:])
    assert {row["how"] for row in stored() if row["stop_id"]} == {"simulated"}
    assert after.version != before.version
    recorded([{"stop_id": 101, "class": "water"}], how="desk")
    assert not stored("missed")
