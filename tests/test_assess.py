"""Validation samples, and the accuracy and areas that come of them."""

import math
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal, ogr
from season_support import (
    FILE,
    NAMES,
    answers,
    degrees,
    other_than,
    planned,
    read_rows,
    recorded,
    started,
    stored,
    truth_at,
    write_rows,
)
from support import (
    CRS,
    HOME,
    TRUTH,
    box,
    centre,
    logging_to,
    point,
    points,
    read_raster,
    vector,
    write_image,
    write_vector,
)
from tile_support import type_classes

from benchmarks import intervals
from benchmarks.scenes import Scene
from truthtrail.core.assessment.design import allocate, expected_margin
from truthtrail.core.assessment.estimates import Sample, accuracy_of
from truthtrail.core.progress import LOGGING
from truthtrail.core.routing.cover import covering_tours
from truthtrail.core.routing.tour import Day
from truthtrail.core.travel.times import TravelTimes
from truthtrail.jobs import (
    TruthTrailError,
    assess,
    make_map,
    new_campaign,
    sense,
    validation_sample,
)


def write_map(codes, path="map.tif", **settings):
    return write_image(path, np.asarray(codes, "u1")[None], **{"nodata": 0, **settings})


def labelled(places, classes):
    return vector([(point(*place), {"class": name}) for place, name in zip(places, classes)])


def drawn(*arguments, **settings):
    made = validation_sample(*arguments, **settings)
    return made, [{**row, "xy": xy} for (xy,), row in made.stops.rows]


def test_the_worked_example_of_olofsson_and_others():
    """Their tables 8 and 9, from a map of ten million pixels of 30 m."""
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    rows = np.array([200, 150, 3200, 6450]) // 5
    write_map(np.repeat([1, 2, 3, 4], rows)[:, None].repeat(5000, axis=1))
    places = [
        (row, column) for row, n in zip(rows.cumsum() - 1, counts.sum(1)) for column in range(n)
    ]
    classes = np.concatenate([np.repeat([1, 2, 3, 4], row) for row in counts]).tolist()
    found = assess("map.tif", labelled(places, classes), summary="summary.csv")

    def published(measure, digits):
        estimates = [getattr(each, measure) for each in found.classes]
        return [(round(each.value, digits), round(each.margin, digits)) for each in estimates]

    assert (round(found.overall.value, 2), round(found.overall.margin, 2)) == (0.95, 0.02)
    assert published("users", 2) == [(0.88, 0.07), (0.73, 0.10), (0.93, 0.04), (0.96, 0.02)]
    assert [value for value, _ in published("producers", 2)] == [0.75, 0.85, 0.93, 0.96]
    assert published("producers", 2)[::2] == [(0.75, 0.21), (0.93, 0.03)]
    areas = [(21_158, 6158), (11_686, 3756), (285_770, 15_510), (581_386, 16_282)]
    assert published("hectares", 0) == areas
    assert found.matrix[0].round(4).tolist() == [0.0176, 0, 0.0013, 0.0011]
    assert (found.counts == counts).all()
    assert float(read_rows("summary.csv")[4]["margin"]) == pytest.approx(6158, abs=0.5)


def test_the_worked_example_of_stehman():
    """Four strata that are not the map's classes."""
    mapped = [ord(c) - 64 for c in "AAAAAAABBB" + "ABBBBBBBBB" + "BBCCCCCCBB" + "DDDDDDDDDD"]
    true = [ord(c) - 64 for c in "AAAAACBABC" + "ABBBBBAABB" + "CCCCCDDBBA" + "DDDDDDDCCB"]
    codes = np.repeat([1, 2, 3, 4], [400, 300, 200, 100])[:, None].repeat(100, axis=1)
    write_map(codes, "strata.tif")
    places = [(row, column) for row in (0, 400, 700, 900) for column in range(10)]
    codes[tuple(np.transpose(places))] = mapped
    found = assess(write_map(codes), labelled(places, true), strata="strata.tif")
    a, b, c, _ = found.classes
    figures = [estimate[:2] for estimate in (a.share, c.share, found.overall, b.users, b.producers)]
    expected = [(0.35, 0.082), (0.20, 0.064), (0.63, 0.085), (0.574, 0.125), (0.794, 0.117)]
    np.testing.assert_allclose(figures, expected, atol=6e-4)
    assert (found.matrix[1, 2], found.is_sampled_map) == (pytest.approx(0.08), False)


def test_the_intervals_hold_on_a_real_scene(data):
    """The map is the truth three pixels out of place, which no rounding can change."""
    scene = Scene(data / "nc_landsat")
    truth, image = scene.truth(), gdal.Open(scene.image)
    mapped = np.roll(truth, 3, axis=1)
    mapped = np.where(mapped == 0, truth, mapped) * (truth > 0)
    write_map(mapped, crs=image.GetProjection(), grid=image.GetGeoTransform())
    figures = intervals.true_figures(mapped, truth)
    for (name, measure), (held, _) in intervals.coverage(scene, "map.tif", None, figures).items():
        is_large = measure == "overall" or figures[name, "share"] > 0.2
        assert 0.92 <= held <= 0.98 if is_large else held >= 0.9, (name, measure, held)


@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(2, 30))
def test_every_interval_holds_its_estimate_and_is_a_share(seed, count, size):
    rng = np.random.default_rng(seed)
    strata = np.arange(count).repeat(size)
    sample = Sample(
        rng.dirichlet(np.ones(count)), np.full(count, 30), strata, 1 + rng.random(len(strata))
    )
    mapped, true = rng.choice(3, (2, len(strata)), p=rng.dirichlet([0.4] * 3))
    found = accuracy_of(sample, mapped, true, np.ones((3, count), bool))
    assert found.matrix.sum() == pytest.approx(1)
    assert found.overall.value == pytest.approx(found.matrix.trace())
    for value, _, low, high in (found.overall, *found.users, *found.producers, *found.areas):
        assert math.isnan(value) or -1e-9 <= low <= value + 1e-9 <= high + 2e-9 <= 1 + 3e-9


@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=9), st.floats(0.02, 0.2))
def test_a_sample_is_just_large_enough_for_its_margin(pixels, margin):
    pixels = np.array(pixels)
    weights = pixels / pixels.sum()
    sizes = allocate(weights, pixels, margin, 0.7, 5)
    assert (np.minimum(5, pixels) <= sizes).all()
    assert (sizes <= pixels).all()
    assert expected_margin(weights, pixels, sizes, 0.7) <= margin
    assert sizes.sum() <= (1.96 / margin) ** 2 * 0.21 + 7 * len(pixels)


def test_every_pixel_of_a_stratum_is_equally_likely(monkeypatch):
    monkeypatch.setattr("truthtrail.geodata.class_map.BLOCK", 4)
    codes = np.arange(60).reshape(6, 10) % 4 * (np.arange(10) < 8)
    write_map(codes)
    tally = Counter()
    for seed in range(150):
        rows = drawn("map.tif", per_stratum=4, seed=seed)[1]
        assert len({tuple(row["xy"]) for row in rows}) == 12
        tally.update((tuple(row["xy"]), row["str_code"]) for row in rows)
    assert set(tally) == {(centre(*place), codes[tuple(place)]) for place in np.argwhere(codes)}
    assert 30 < min(tally.values()) <= max(tally.values()) < 70


def test_all_of_the_sample_is_routed_or_kept_for_the_desk():
    log = []
    settings = {"per_stratum": 12, "home": HOME, "budget": 1, "speed": 3, "crews": 2}
    made, rows = drawn(write_map(TRUTH), monitor=logging_to(log), **settings)
    is_near = [math.dist(row["xy"], HOME) / 25 + 10 < 60 for row in rows]
    assert [row["day"] is not None for row in rows] == is_near
    assert made.out_of_reach == is_near.count(False) > 0
    assert Counter(row["stratum"] for row in rows) == dict(
        zip([s.name for s in made.strata], made.sizes)
    )
    minutes = Counter((row["day"], row["crew"]) for row in rows * 10 if row["day"])
    for _, leg in made.route.rows:
        minutes[leg["day"], leg["crew"]] += leg["minutes"]
    assert max(minutes.values()) <= 60
    assert made.days == math.ceil(len(minutes) / 2)
    assert f"takes {made.days} days" in "".join(log)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_the_layer_of_a_sample_is_enough_to_assess_and_is_not_replaced(suffix):
    area = vector([(box(0, 0, 40, 100), 1)])
    settings = {"per_stratum": 10, "stops": f"sample{suffix}", "area": area}
    _, rows = drawn(write_map(TRUTH), **settings)
    first = int(suffix == ".gpkg")
    type_classes(
        f"sample{suffix}", {i: row["stratum"] for i, row in enumerate(rows[3:], 3 + first)}
    )
    found = assess(labels=f"sample{suffix}")
    assert (found.overall.value, found.hectares) == pytest.approx((1, 4000 * 0.09))
    assert found.overall.low < 0.9
    assert any(note.startswith(f"Missing: 3 of {len(rows)} points") for note in found.notes)
    assert "50% of the map" in assess("map.tif", f"sample{suffix}").notes[0]
    with pytest.raises(TruthTrailError, match="whose field 'class' holds labels"):
        drawn("map.tif", **settings)


@pytest.mark.parametrize(
    ("crs", "grid", "north", "south"),
    [
        # From the equator to 30 and to 60 degrees, a belt of the ellipsoid has these areas.
        ("EPSG:4326", (0, 0.01, 0, 60, 0, -0.3), 26_010_000, 35_302_000),
        ("EPSG:2264", (2e6, 100, 0, 7e5, 0, -100), 929, 929),
    ],
)
def test_areas_are_those_on_the_ground(crs, grid, north, south):
    write_map(np.repeat([1, 2], 100)[:, None].repeat(100, axis=1), crs=crs, grid=grid)
    strata = validation_sample("map.tif").strata
    assert [each.hectares for each in strata] == pytest.approx([north, south], rel=0.005)


def test_what_cannot_be_estimated_is_named_and_not_made_up():
    write_map(np.repeat([1, 2, 3, 9], 20)[:, None].repeat(100, axis=1))
    places = [(0, 0), (0, 1), (0, 2), (20, 0), (20, 1), (60, 0), (-5, 0)]
    classes = [1, 1, "<b>bog</b>", 2, "mixed", 9, 1]
    found = assess("map.tif", labelled(places, classes), report="report.html", matrix="matrix.csv")
    page, (_, _, three, _, bog) = Path("report.html").read_text("utf-8"), found.classes
    for words in (
        "1 point outside",
        "never shows '<b>bog",
        "strata '3'",
        "25.0%",
        "one label each",
    ):
        assert words in " ".join(found.notes)
    assert np.isnan([*three.users, *three.hectares, *bog.users, found.overall.standard_error]).all()
    assert (bog.producers.value, bog.producers.high) == (0, 0)
    assert ("&lt;b&gt;bog" in page, "<b>bog" in page, "nan" in page) == (True, False, False)


def test_a_campaign_keeps_its_sample_frozen_and_apart_from_training():
    started(labels=vector(points()), budget=8)
    before = make_map(campaign=FILE, classes="first.tif")
    made, sample = drawn(campaign=FILE, per_stratum=20)
    rows = answers(sample)
    rows[0] |= {**degrees(sample[0]["xy"], 90), "moved": "yes"}
    rows[1] |= {"class": "unreachable"}
    rows[2] |= {"class": "unreachable"}
    rows += [{**rows[3], "class": other_than(rows[3]["class"]), "crew": "second"}]
    taken = recorded(rows)
    assert (taken.reference, taken.skipped) == (len(sample) - 1, 0)
    assert "a validation point stays" in taken.flagged[0]
    assert stored("reference")[0]["xy"] == sample[0]["xy"]
    recorded(answers(sample[1:2]), how="desk")
    assert make_map(campaign=FILE).labelled_pixels == before.labelled_pixels

    first = assess(campaign=FILE)
    assert sum(each.drawn - each.labelled for each in first.strata) == 2
    assert sum(each.from_desk for each in first.strata) == 1
    assert [each.name for each in first.classes if each.name not in NAMES] == []
    assert first.overall == assess("first.tif", campaign=FILE).overall
    for _ in range(2):
        stops = planned()
        assert not {tuple(s["xy"]) for s in stops} & {tuple(s["xy"]) for s in sample}
        recorded(answers(stops))
    make_map(campaign=FILE, classes="later.tif")
    later = assess("later.tif", campaign=FILE)
    assert assess(campaign=FILE, round=made.round).overall == first.overall
    assert (first.is_sampled_map, later.is_sampled_map) == (True, False)
    for found, file in ((first, "first.tif"), (later, "later.tif")):
        assert (
            abs(found.overall.value - (read_raster(file) == TRUTH).mean())
            < 2 * found.overall.margin
        )
    assert assess(write_map(TRUTH), campaign=FILE).overall.value == pytest.approx(1)


def test_bad_maps_and_samples_are_refused():
    write_map(TRUTH)
    sample = write_vector("sample.gpkg", points())
    for job, message in (
        (lambda: validation_sample(), "Give MAP"),
        (lambda: validation_sample(write_image()), "several bands"),
        (lambda: validation_sample(write_image("f.tif", TRUTH[None] / 3)), "fractions"),
        (lambda: validation_sample(write_map(0 * TRUTH, "empty.tif")), "all nodata"),
        (lambda: validation_sample("map.tif", margin=0.05), "MARGIN, in per cent"),
        (lambda: validation_sample(write_map(np.ones((200, 200)), "b.tif"), margin=0.5), "limit"),
        (lambda: assess(labels=sample), "Give the MAP that it samples"),
        (lambda: assess("map.tif", sample, "kind"), "no field 'kind'"),
        (lambda: assess("map.tif", labelled([(0, 0)], ["oak"])), "No label has a class of the map"),
        (lambda: assess("map.tif", vector([("POINT (1 2)", {"class": 1})], CRS)), "wholly outside"),
    ):
        with pytest.raises(TruthTrailError, match=message):
            job()


def test_no_label_that_comes_of_a_visit_to_a_validation_point_is_trained_on():
    started(labels=vector(points()))
    before = make_map(campaign=FILE).labelled_pixels
    first, _ = drawn(campaign=FILE, per_stratum=5)[1], drawn(campaign=FILE, per_stratum=5)
    for who, east in (("Ana", 5), ("Ben", -8)):
        rows = [{"class": truth_at(s["xy"]), **degrees(s["xy"], east), "who": who} for s in first]
        assert recorded(rows).reference == len(first)
    circles = [
        ogr.CreateGeometryFromWkt("POINT ({} {})".format(*s["xy"])).Buffer(20) for s in first
    ]
    made = recorded(vector([(circle.ExportToWkt(), "forest") for circle in circles]))
    assert sum("not trained on" in line for line in made.flagged) == len(first)
    assert make_map(campaign=FILE).labelled_pixels == before
    with pytest.raises(TruthTrailError, match="sample of round 2 has a class yet"):
        assess(campaign=FILE)
    assert assess(campaign=FILE, round=1).counts.sum() == len(first)


def test_a_campaign_of_tiles_keeps_its_sample_apart_too():
    new_campaign(FILE, write_image(), tile_size=90, class_names=NAMES)
    sense(campaign=FILE)
    _, sample = drawn(write_map(TRUTH), campaign=FILE, per_stratum=4)
    rows = [{"class": truth_at(stop["xy"]), **degrees(stop["xy"], 5)} for stop in sample]
    assert recorded(answers(sample[:9])).reference + recorded(rows[9:]).reference == len(sample)
    assert (assess(campaign=FILE).overall.value, sense(campaign=FILE).legend) == (
        pytest.approx(1),
        [],
    )


def test_a_campaigns_points_stay_where_they_were_drawn_and_a_nameless_map_has_its_codes():
    started(labels=vector([row for row in points() if row[1] in (1, 5)]))
    recorded(answers(drawn(campaign=FILE, per_stratum=60)[1]))
    package = ogr.Open(FILE, 1)
    package.ExecuteSQL("UPDATE stops SET geom = (SELECT geom FROM labels LIMIT 1)")
    del package
    found = assess(write_map(TRUTH), campaign=FILE)
    assert (found.overall.value, found.is_sampled_map) == (pytest.approx(1), False)
    assert "3 as 'herbaceous'" in found.notes[0]
    mapped = {each.name: each.mapped for each in found.classes}
    assert mapped["forest"] == pytest.approx(0.09 * (TRUTH == 5).sum())
    with pytest.raises(TruthTrailError, match="Leave out STRATA and AREA"):
        assess("map.tif", campaign=FILE, area=vector([(box(0, 0, 9, 9), 1)]))


def test_labels_meet_a_map_of_numbered_groups_through_their_groups():
    groups = np.array([0, 1, 1, 2, 2, 3, 3, 3])
    write_rows([{"code": code, "group": groups[code]} for code in range(1, 8)], "legend.csv")
    started(labels=vector(points()), legend="legend.csv", class_names=None)
    make_map(campaign=FILE, by_group=True, classes="groups.tif")
    _, sample = drawn("groups.tif", campaign=FILE, per_stratum=100, home=HOME, budget=0)
    recorded([{**row, "class": NAMES.index(row["class"]) + 1} for row in answers(sample)])
    for found in (assess(campaign=FILE), assess("groups.tif", campaign=FILE)):
        assert ([each.name for each in found.classes], found.notes) == (["1", "2", "3"], [])
        for each in found.classes:
            assert abs(each.share.value - (groups[TRUTH] == int(each.name)).mean()) < 0.08


def test_a_sample_layer_counts_each_place_once_and_needs_its_design():
    _, rows = drawn(write_map(TRUTH, crs=None), per_stratum=5)

    def layer(rows, *dropped):
        fields = [
            {**{k: v for k, v in r.items() if k not in dropped}, "class": r["str_code"]}
            for r in rows
        ]
        return vector([("POINT ({} {})".format(*r["xy"]), own) for r, own in zip(rows, fields)])

    found = assess("map.tif", layer([*rows[1:], rows[1]], "stratum"))
    assert (found.counts.sum(), math.isnan(found.hectares)) == (len(rows) - 1, True)
    assert found.notes[0].startswith("Counted once: 1 point")
    with pytest.raises(TruthTrailError, match="has lost the fields 'str_pixels'"):
        assess("map.tif", layer(rows, "str_pixels"))


def test_a_class_of_the_map_may_be_called_mixed():
    dataset = gdal.Open(write_map(np.repeat([1, 2], 40)[:, None].repeat(100, axis=1)), 1)
    dataset.GetRasterBand(1).SetCategoryNames(["", "Conifer", "Mixed"])
    del dataset
    places = [(row, column) for row in (0, 50) for column in range(5)]
    found = assess("map.tif", labelled(places, ["conifer"] * 3 + ["mixed"] * 7))
    assert found.overall.value == pytest.approx(0.8)


@given(st.integers(0, 1000), st.integers(1, 30))
def test_covering_days_visit_every_site_within_reach_once_and_fit(seed, count):
    rng = np.random.default_rng(seed)
    minutes = rng.exponential(25, (count + 2,) * 2)  # neither symmetric nor a metric
    journeys = SimpleNamespace(minutes=lambda a, b: minutes[np.ix_(a, b)])
    day = Day(TravelTimes(journeys, np.arange(count + 2)), 90, rng.integers(0, 20, count) * 1.0)
    tours = covering_tours(day, rng, LOGGING)
    assert sorted(site for stops in tours for site in stops) == day.reachable().tolist()
    assert all(day.minutes(stops.tolist()) <= 90 for stops in tours)
