"""Labels coming home from real days."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import ogr
from season_support import (
    FILE,
    answers,
    by_stop,
    degrees,
    other_than,
    planned,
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
    box,
    centre,
    files_here,
    moved,
    point,
    points,
    read_raster,
    vector,
    write_vector,
)

from truthtrail.geodata.campaign.file import Change
from truthtrail.geodata.campaign.reports import Report, settle
from truthtrail.jobs import TruthTrailError, make_map, undo


@pytest.fixture
def stops():
    started()
    return planned()


def trained_on():
    return make_map(campaign=FILE).labelled_pixels


def test_a_label_keeps_who_when_how_and_all_else_that_its_row_says(stops):
    details = {"Observer": "Zoë", "Date": "31.01.2027", "Time": "2:05 pm", "how": "Seen"}
    details |= {"GPS accuracy (m)": "4,5", "Notes": "=1+1", "cover %": "80"}
    made = recorded([{**answers(stops)[0], **details}, *answers(stops)[1:]], who="Ana")
    first, second = stored()[:2]
    kept = [first[name] for name in ("who", "time", "how", "gps_m", "note", "other", "source")]
    assert kept == [
        "Zoë",
        "2027-01-31T14:05:00",
        "seen",
        4.5,
        "=1+1",
        '{"cover %": "80"}',
        "day.csv",
    ]
    assert (second["who"], second["how"], second["round"], second["crew"]) == (
        "Ana",
        "visited",
        1,
        "1",
    )
    assert [row["xy"] for row in stored()] == [stop["xy"] for stop in stops]
    assert made.log == f"Took {len(stops)} labels."


def test_missed_stops_and_the_ground_around_them_are_not_proposed_again(stops):
    rows = answers(stops[:-3])
    rows[0]["class"], rows[1]["unreachable"] = "Could not reach", "locked gate"
    made = recorded([*rows, {"stop_id": stops[-1]["stop_id"], "note": "dusk"}])
    assert (made.taken, made.unreachable, made.skipped) == (len(stops) - 4, 2, 3)
    assert by_stop()[102]["how"] == "seen"
    assert by_stop("missed")[stops[-1]["stop_id"]]["note"] == "dusk"

    def nearest(**settings):
        later = planned(days=3, budget=8, strategy="random-tsp", **settings)
        return min(math.dist(a["xy"], b["xy"]) for a in later for b in stored("missed"))

    assert nearest(keep_away=0) < 150 <= nearest() < 300 <= nearest(keep_away=300)


def test_only_a_day_that_has_begun_has_skipped_stops_and_a_late_label_clears_one():
    started()
    stops = planned(days=2)
    first = [stop for stop in stops if stop["day"] == 1]
    assert recorded(answers(first[:2])).skipped == len(first) - 2
    assert recorded(answers(stops[-1:]), how="desk").skipped == 0
    assert not recorded(answers(first)).replaced
    assert not stored("missed")


def test_a_label_stays_on_its_stop_unless_it_is_moved(stops):
    rows = [{**row, **degrees(stop["xy"], 40)} for row, stop in zip(answers(stops), stops)]
    rows[1]["moved"] = "yes"
    rows[2] |= degrees(stops[2]["xy"], 900)
    made = recorded(rows)
    stayed, shifted = by_stop()[101], by_stop()[102]
    assert stayed["xy"] == stops[0]["xy"]
    assert (stayed["stood_x"] - 40, stayed["stood_y"]) == pytest.approx(stayed["xy"], abs=0.01)
    assert (shifted["xy"][0] - 40, shifted["xy"][1]) == pytest.approx(stops[1]["xy"], abs=0.01)
    assert made.left[0].startswith("day.csv, line 4: it is 0.9 km from stop 103")
    rows[2]["how"] = "seen"
    assert (recorded(rows).taken, by_stop()[103]["xy"]) == (1, stops[2]["xy"])


def test_waypoints_go_to_their_stops_by_name_or_by_nearness(stops):
    a, b, c, d, e = (stop["xy"] for stop in stops[:5])
    file = write_gpx(
        [
            (
                degrees(a),
                "<time>2027-01-08T09:30:00Z</time><name>T101</name><cmt>Forest; wet</cmt>",
            ),
            (degrees(b, 200), "<name>t102 water</name><cmt>08-JAN-27 10:22:11AM</cmt>"),
            (degrees(c, 40), "<name>105</name><desc>developed</desc><type>user</type>"),
            (degrees(d, -20), "<name>Shrubland 2</name>"),
            (degrees(e), "<name>T105</name><desc>Predicted: forest</desc>"),
            (degrees(centre(40, 50)), "<name>Lunch</name>"),
        ]
    )
    made, found = recorded(file), by_stop()
    assert {number: row["class"] for number, row in found.items()} == {
        101: "forest",
        102: "water",
        103: "developed",
        104: "shrubland",
    }
    assert (found[101]["note"], found[101]["time"]) == ("wet", "2027-01-08T09:30:00+00:00")
    assert [row["xy"] for row in found.values()] == [a, b, c, d]
    assert (made.by_nearness, made.blank, recorded(file).repeated) == (2, 2, 4)


def test_points_that_are_no_days_work_stay_where_they_are(stops):
    x, y = stops[0]["xy"]
    rows = [(point(row, column), 1 + row % 2) for row in (0, 79) for column in range(0, 99, 9)]
    rows += [(f"POINT ({x + 40} {y})", 5), (box(2, 2, 8, 9), 1)]
    made = recorded(write_vector("old.gpkg", rows[:-1]), "class")
    assert (made.extra, made.skipped, stored()[-1]["xy"]) == (len(rows) - 1, 0, (x + 40, y))
    assert (recorded(vector(rows)).taken, trained_on()) == (1, len(rows) - 1 + 6 * 7)


def test_the_same_labels_change_nothing_in_any_file_or_crs(stops):
    extra = {"class": "water", **degrees(centre(1, 1))}
    recorded([*answers(stops), extra])
    before = Path(FILE).read_bytes()
    places = [(stop["xy"], truth_at(stop["xy"]).upper()) for stop in stops] + [(centre(1, 1), 6)]
    rows = [("POINT ({} {})".format(*moved(xy, CRS, "EPSG:3857")), name) for xy, name in places]
    for again in ([*answers(stops), extra, extra], vector(rows, "EPSG:3857")):
        made = recorded(again)
        assert (made.taken, made.left) == (0, [])
    assert Path(FILE).read_bytes() == before


def test_a_correction_withdraws_the_old_label_and_the_old_file_does_not_bring_it_back(stops):
    day = write_rows(answers(stops), "first.csv")
    recorded(day)
    old, new = truth_at(stops[0]["xy"]), other_than(truth_at(stops[0]["xy"]))
    made = recorded([{"stop_id": 101, "class": new}])
    assert made.replaced == [f"stop 101: {old!r} gives way to {new!r}, and is kept as withdrawn."]
    assert "has been replaced since" in recorded(day).left[0]
    assert (by_stop()[101]["class"], [row["class"] for row in stored("withdrawn")]) == (new, [old])
    assert (recorded(day, overrule=True).left, by_stop()[101]["class"]) == ([], old)


def test_crews_that_disagree_both_stand_and_neither_counts_until_it_is_settled(stops):
    recorded(answers(stops), who="Ana")
    old, new = truth_at(stops[0]["xy"]), other_than(truth_at(stops[0]["xy"]))
    made = recorded([{"stop_id": 101, "class": new, "who": "Ben"}])
    assert f"Ana says {old!r} and Ben says {new!r}, so none counts" in made.flagged[0]
    assert (len(stored()), trained_on()) == (len(stops) + 1, len(stops) - 1)
    recorded([{"stop_id": 101, "class": new, "who": "Cy", "correction": "x"}])
    assert (len(stored()), trained_on(), len(stored("withdrawn"))) == (len(stops), len(stops), 2)


def test_a_new_class_joins_the_legend_and_a_misspelt_one_goes_with_its_last_label(stops):
    made = recorded([{"stop_id": 101, "class": "Vineyard"}, {"stop_id": 102, "class": "forrest"}])
    assert made.new_classes == ["forrest", "Vineyard"]
    assert made.flagged == [
        "stop 102 (day.csv, line 3): 'forrest' may be a misspelling of 'forest'."
    ]
    recorded([{"stop_id": 102, "class": "5"}])
    assert sql("SELECT code, name FROM classes WHERE code > 7") == [(9, "Vineyard")]
    assert by_stop()[102]["class"] == "forest"
    assert len({colour for (colour,) in sql("SELECT colour FROM classes")}) == 8


def test_undoing_restores_each_earlier_state_and_deletes_nothing(stops):
    def state():
        rows = [(t, row["uuid"], row["class"]) for t in ("labels", "missed") for row in stored(t)]
        return sorted(rows), sorted(sql("SELECT name FROM classes"))

    states = [state()]
    for rows in (answers(stops[2:]), [{"stop_id": 103, "class": "bog"}], answers(stops)[:2]):
        recorded(rows)
        states.append(state())
    count = sum(len(stored(table)) for table in ("labels", "missed", "withdrawn"))
    for expected in states[-2::-1]:
        undo(FILE)
        assert state() == expected
    assert len(stored("withdrawn")) == count
    assert recorded(answers(stops)).taken == len(stops)


def test_an_earlier_round_is_undone_without_the_later(stops):
    recorded(answers(stops[:4]))
    later = planned()
    recorded(answers(stops[4:]))
    recorded(answers(later))
    assert undo(FILE, 1).withdrawn == len(stops)
    assert list(by_stop()) == [stop["stop_id"] for stop in later]


@settings(max_examples=400)
@given(st.data())
def test_reports_never_replace_each_other_in_a_ring(data):
    reports = []
    for _ in range(data.draw(st.integers(1, 5))):
        answer = data.draw(st.sampled_from(["a", "b", "skipped", "unreachable"]))
        details = {
            "step": st.integers(1, 3),
            "overrules": st.booleans(),
            "who": st.sampled_from([None, "Ana", "Ben"]),
            "how": st.sampled_from(["visited", "desk"]),
            "source": st.sampled_from(["x", "y"]),
            "time": st.sampled_from([None, "2027-01-01", "2027-01-02", "2027-01-02T10:00:00"]),
        }
        shelf = "labels" if answer in "ab" else "missed"
        reports.append(
            Report(answer, (0, 0), "t", shelf, **data.draw(st.fixed_dictionaries(details)))
        )
    change = Change()
    assert settle(reports, {"t"}, (), change)
    assert sum(map(len, change.added.values())) == len(reports)


def test_labels_that_look_like_mistakes_are_flagged_and_kept():
    started(budget=8)
    for _ in range(2):
        made = recorded(answers(planned()))
    assert 0 < made.outlook.gain < made.outlook.changed < 0.5 < made.outlook.accuracy < 1
    assert sql("SELECT accuracy FROM rounds")[-1] == (made.outlook.accuracy,)
    make_map(campaign=FILE, classes="classes.tif", entropy="entropy.tif")
    doubt = np.where(read_raster("classes.tif") == 5, read_raster("entropy.tif"), np.inf)
    sure = np.unravel_index(np.argsort(doubt, axis=None)[30], doubt.shape)
    made = recorded(
        [
            {"class": "developed", **degrees(centre(*sure))},
            {"class": "forest", **degrees(centre(-9, 5))},
            {"class": "unsure", **degrees(centre(1, 5)), "gps_m": 80},
            {"class": "unsure", **degrees(centre(3, 5)), "date": "01/02/2027", "photo": "a.jpg"},
        ]
    )
    assert [row["flag"] for row in stored()[-4:]] == [
        "the map was sure of 'forest' there",
        "it is outside the image",
        "its GPS fix was good only to 80 m",
        "its date '01/02/2027' may have its day or its month first; "
        "its photo 'a.jpg' did not come with it",
    ]
    assert (made.taken, len(made.flagged)) == (4, 4)


def test_no_accuracy_is_given_where_it_was_not_seen_to_hold():
    started(budget=8, model="lda")
    for _ in range(2):
        outlook = recorded(answers(planned())).outlook
    assert (outlook.changed > 0, outlook.accuracy, outlook.gain) == (True, None, None)
    assert make_map(campaign=FILE).accuracy is None


def test_a_file_of_which_nothing_can_be_taken_is_refused_and_changes_nothing(stops):
    place = degrees(centre(5, 5))
    swapped = {"latitude": place["longitude"], "longitude": place["latitude"]}
    cases = {
        write_rows([{"stop_id": 7, "class": "forest"}], "seq.csv"): "line 2: .* no stop 7",
        write_rows([{"stop_id": 101, "class": ""}], "blank.csv"): "No row has a class",
        write_rows([{"class": "forest", **swapped}], "swapped.csv"): "swapped coordinates",
        write_rows([{"stop_id": 101, "kind": "forest"}], "kind.csv"): "no row of headings",
        write_rows([{"stop": 101, "class": 1, "Class ": 2}], "two.csv"): "Rename all but one",
        write_vector(
            "ids.shp", [(point(i // 9, i % 9 * 9), i) for i in range(300)]
        ): "limit is 250",
        "gone.csv": "'gone.csv' cannot be read",
    }
    Path("cut.zip").write_bytes(b"PK\3\4 cut short")
    before = files_here()
    for file, message in {**cases, "cut.zip": "cannot be unpacked"}.items():
        with pytest.raises(TruthTrailError, match=message):
            recorded(file)
    assert files_here() == before


def test_what_a_program_wrote_into_a_gpx_file_is_no_class(stops):
    texts = [
        "<name>T101</name><cmt>T101</cmt><desc>T101</desc>",
        "<name>T102 1</name><cmt>forest</cmt>",
        "<name>T103-2</name>",
        "<name>T104</name><desc>Predicted: forest; water</desc>",
    ]
    made = recorded(write_gpx([(degrees(stop["xy"]), text) for stop, text in zip(stops, texts)]))
    assert {n: row["class"] for n, row in by_stop().items()} == {102: "forest", 104: "water"}
    assert "the 2 in its name may count copies" in made.left[0]


def test_a_point_where_an_observer_once_stood_is_a_label_of_its_own(stops):
    there = degrees(stops[0]["xy"], 300)
    recorded([{"stop_id": 101, "class": "water", "how": "seen", **there}])
    assert recorded([{"class": "developed", **there}]).extra == 1
    assert [row["class"] for row in stored()] == ["water", "developed"]


def test_an_old_copy_of_a_file_replaces_neither_its_newer_copy_nor_a_correction(stops):
    for file, answer, time in (("kit", 5, "15:00"), ("fix", 6, ""), ("kit", 4, "10:00")):
        row = {"stop_id": 101, "class": answer, "time": time and f"2027-01-08 {time}"}
        recorded(write_rows([row], f"{file}.csv"))
    assert [row["class"] for row in stored()] == ["water"]


def test_a_correction_keeps_the_place_unless_it_gives_one(stops):
    recorded([{"stop_id": 101, "class": 5, "moved": "yes", **degrees(stops[0]["xy"], 200)}])
    place = by_stop()[101]["xy"]
    assert not recorded([{"stop_id": 101, "class": 6, "time": "10:10"}]).flagged
    assert (by_stop()[101]["xy"], by_stop()[101]["time"]) == (place, "10:10:00")
    recorded([{"stop_id": 103, "class": 1}])
    for side in (9, 3):
        recorded(vector([(box(0, 0, side, side), {"stop_id": 102, "class": 5})]))
    recorded([{"stop_id": 102, "class": 4}])
    assert (by_stop()[102]["class"], trained_on()) == ("shrubland", 2 + 9)


def test_a_fix_made_in_qgis_outlives_the_same_file_with_more_rows(stops):
    recorded(answers(stops[:2]))
    package = ogr.Open(FILE, 1)
    package.ExecuteSQL(
        "UPDATE labels SET class = 'sediment', note = 'seen again' WHERE stop_id = 101"
    )
    del package
    assert recorded(answers(stops[:3])).taken == 1
    assert by_stop()[101]["class"] == "sediment"


def test_stops_of_two_plans_at_one_place_are_one_target(stops):
    assert planned()[0]["xy"] == stops[0]["xy"]
    recorded([{"stop_id": 101, "class": "water"}])
    assert len(recorded([{"stop_id": 201, "class": "forest"}]).replaced) == 1


def test_a_folder_gives_all_that_it_holds_and_names_what_it_could_not_read(stops):
    Path("home/inner").mkdir(parents=True)
    write_rows(answers(stops[:1]), "home/inner/a.csv")
    shutil.make_archive("home/crew2", "zip", "home/inner")
    shutil.rmtree("home/inner")
    Path("home/b.csv").write_text("stop,class,note\n102,water,\nstop,note,class\n103,wet,forest\n")
    write_rows([{"stop_id": 104, "clas": "forest"}], "home/c.csv")
    write_vector("home/extra.gpkg", points()[:1])
    made = recorded("home")
    assert (made.taken, by_stop()[103]["note"], made.new_classes) == (4, "wet", [])
    assert [line[:36] for line in made.left] == ["all of c.csv: it has no row of headi"]


def test_classes_typed_into_the_stops_are_replaced_only_once_they_are_recorded(stops):
    write_vector("stops.gpkg", [(point(1, 1), "forest")], layer="stops")
    with pytest.raises(TruthTrailError, match="holds labels that would be lost. Record them"):
        planned(stops="stops.gpkg")
    recorded("stops.gpkg")
    assert planned(stops="stops.gpkg")
