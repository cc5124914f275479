"""The job `plan`, checked from the files that it writes."""

import os
import re
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from support import (
    BANDS,
    CRS,
    GRID,
    HEIGHT,
    HOME,
    LABELLED,
    WIDTH,
    box,
    centre,
    ground_km,
    mapped,
    moved,
    point,
    points,
    read_features,
    read_raster,
    vector,
    write_image,
)

from truthtrail.core import options
from truthtrail.jobs import TruthTrailError, plan

GRIDS = {
    "metres": (CRS, GRID),
    "rotated": (CRS, (7e5, 24, 18, 396e4, 18, -24)),
    "south up": (CRS, (7e5, 30, 0, 396e4, 0, 30)),
    "US feet": ("EPSG:2264", (21e5, 100, 0, 73e4, 0, -100)),
    "Web Mercator": ("EPSG:3857", (1e6, 60, 0, 9e6, 0, -60)),
    "degrees": ("EPSG:4326", (10, 6e-4, 0, 62, 0, -3e-4)),
    "antimeridian": ("EPSG:4326", (179.985, 3e-4, 0, -16, 0, -3e-4)),
}


def planned(labels=None, image=None, **settings):
    return plan(image or write_image(), labels, **{"home": HOME, "budget": 3, **settings})


def pixels_of(vertices, grid=GRID):
    """The (rows, columns) of points."""
    inverse = gdal.InvGeoTransform(grid)
    return tuple(
        np.floor([gdal.ApplyGeoTransform(inverse, *xy) for xy in vertices]).astype(int).T[::-1]
    )


def places(day):
    return [row.vertices[0] for row in day.stops.rows]


@pytest.mark.parametrize("kind", GRIDS)
@given(
    seed=st.integers(0, 999),
    strategy=st.sampled_from(options.STRATEGIES),
    budget=st.floats(1.5, 4),
    label_time=st.floats(8, 40),
    speed=st.floats(3, 40),
    suffix=st.sampled_from([".shp", ".gpkg", ".geojson"]),
)
def test_the_written_day_is_a_round_trip_that_fits(kind, suffix, **settings):
    crs, grid = GRIDS[kind]
    rng = np.random.default_rng(settings["seed"])
    closed = np.kron(rng.random((HEIGHT // 10, WIDTH // 10)) < 0.4, np.ones((10, 10), bool))
    home = centre(*rng.uniform(-10, 90, 2), grid)
    with TemporaryDirectory() as folder:
        image = write_image(
            f"{folder}/image.tif", np.where(closed, np.nan, BANDS), crs=crs, grid=grid
        )
        files = {name: f"{folder}/{name}{suffix}" for name in ("stops", "route")}
        day = plan(image, vector(points(grid), crs), home=home, **files, **settings)
        stops, legs = read_features(files["stops"]), read_features(files["route"])

    path = [legs[0]["xy"][0], *(leg["xy"][-1] for leg in legs)]
    np.testing.assert_allclose(path, [home, *(stop["xy"][0] for stop in stops), home], atol=1e-7)
    assert [leg["xy"][0] for leg in legs] == path[:-1]
    assert [stop["seq"] for stop in stops] == list(range(1, len(stops) + 1))

    km = np.array([ground_km(a, b, crs) for a, b in zip(path, path[1:])])
    minutes = 60 * km / settings["speed"]
    np.testing.assert_allclose([leg["km"] for leg in legs], km, rtol=1e-3)
    arrivals = np.cumsum(minutes + settings["label_time"]) - settings["label_time"]
    np.testing.assert_allclose([stop["arrive_min"] for stop in stops], arrivals[:-1], rtol=1e-3)
    assert day.minutes == pytest.approx(arrivals[-1], rel=1e-3)
    assert arrivals[-1] <= 60 * settings["budget"] + 1e-3

    closed[tuple(np.transpose(LABELLED)[:2])] = True
    assert not closed[pixels_of(path[1:-1], grid)].any()


@pytest.mark.parametrize("strategy", options.STRATEGIES)
def test_one_seed_gives_one_result(strategy):
    one, again = (planned(vector(points()), strategy=strategy, seed=5, workers=n) for n in (1, 3))
    assert (one.stops, one.route) == (again.stops, again.route)


def test_home_may_be_in_another_crs():
    degrees = moved(HOME, CRS, "EPSG:4326")
    assert places(planned(home=degrees, home_crs="EPSG:4326")) == places(planned())


def test_stops_and_entropy_are_those_of_the_map():
    day, made = planned(vector(points()), entropy="planned.tif"), mapped()
    at_stops = pixels_of(places(day))
    np.testing.assert_allclose(read_raster("planned.tif"), made.entropy, atol=1e-4)
    np.testing.assert_allclose(day.stops.column("entropy"), made.entropy[at_stops], atol=1e-3)
    assert day.stops.column("predicted") == made.classes[at_stops].tolist()


@pytest.mark.parametrize("labels", [None, vector([]), vector([(point(5, 5), "oak")])])
def test_with_fewer_than_two_classes_the_day_explores(labels):
    day = planned(labels, stops="stops.shp", entropy="entropy.tif")
    stops = read_features("stops.shp")
    assert len(stops) >= 8
    assert {(stop["predicted"], stop["entropy"]) for stop in stops} == {(None, None)}
    assert list(day.files) == ["STOPS"]


def test_no_stop_is_anywhere_in_a_labelled_polygon():
    labels = vector([(box(0, 0, HEIGHT, 45), "a"), (box(0, 48, HEIGHT, WIDTH), "b")])
    assert set(pixels_of(places(planned(labels)))[1]) <= {45, 46, 47}


def test_an_area_limits_the_stops():
    rows, columns = pixels_of(places(planned(area=vector([(box(10, 20, 30, 50), None)]))))
    assert set(rows) <= set(range(10, 30))
    assert set(columns) <= set(range(20, 50))


def test_sites_limit_the_stops_and_keep_their_places():
    sites = [point(30.2, 40.3), point(30, 40), point(*LABELLED[15][:2]), point(-5, 0)]
    sites.append(box(50, 50, 53, 53))
    day = planned(vector(points()), sites=vector([(wkt, None) for wkt in sites]))
    found = dict(zip(day.stops.column("site_id"), places(day)))
    assert found == {0: centre(30.2, 40.3), 4: centre(51, 51)}


@pytest.mark.parametrize("strategy", options.STRATEGIES)
def test_crews_share_out_the_sites_that_must_be_visited(strategy):
    pixels = [(row, column) for row in range(1, HEIGHT, 7) for column in range(1, WIDTH, 7)]
    must = {0: "yes", 14: "x", len(pixels) - 1: 1}
    rows = [
        (point(*p), {"must": must.get(i), "time": 45 if i in must else None})
        for i, p in enumerate(pixels)
    ]
    fields = {"sites": vector(rows), "must_field": "must", "time_field": "time"}
    found = planned(vector(points()), days=2, crews=2, strategy=strategy, **fields)
    visited = found.stops.column("site_id")
    assert len(set(visited)) == len(visited)
    assert set(must) <= set(visited)
    minutes = Counter()
    for row in [*found.route.rows, *found.stops.rows]:
        on_site = 45 if row.values.get("site_id") in must else 10
        minutes[row.values["day"], row.values["crew"]] += row.values.get("minutes", on_site)
    assert sorted(minutes) == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert 120 < min(minutes.values()) <= max(minutes.values()) <= 180 + 1e-6


def test_a_budget_too_small_is_told_what_would_do():
    far = centre(40, -300)
    with pytest.raises(TruthTrailError, match="too small for any stop") as refusal:
        planned(home=far, stops="stops.gpkg")
    assert not Path("stops.gpkg").exists()
    enough = float(re.search(r"needs a BUDGET of ([\d.]+)", str(refusal.value))[1])
    assert 4.6 < enough < 5
    assert places(planned(home=far, budget=enough))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"speed": 0}, "SPEED is 0"),
        ({"budget": float("nan")}, "BUDGET is nan"),
        ({"label_time": -1}, "LABEL_TIME is -1"),
        ({"strategy": "best"}, "STRATEGY is 'best'"),
        ({"home": (35, 120), "home_crs": "EPSG:4326"}, "no place on Earth"),
        ({"home_crs": "EPSG:0"}, "'EPSG:0' is not known"),
        ({"sites": vector([(point(-5, -5), None)])}, "SITES .* wholly outside"),
        ({"labels": vector([(box(0, 0, HEIGHT, WIDTH), 1)])}, "No place is left"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(TruthTrailError, match=message):
        planned(**settings)


def test_a_datum_grid_that_cannot_be_downloaded_is_named():
    code = (
        "from truthtrail.jobs import plan\n"
        "plan('image.tif', home=(2104024, 723372), stops='stops.gpkg')"
    )
    write_image(crs="EPSG:2264", grid=GRIDS["US feet"][1])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        offline = {
            "PROJ_NETWORK": "ON",
            "PROJ_NETWORK_ENDPOINT": "http://{}:{}".format(*deaf.getsockname()),
            "PROJ_USER_WRITABLE_DIRECTORY": ".",
        }
        ran = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | offline, capture_output=True, text=True
        )
    assert "datum grid cannot be downloaded" in ran.stderr or Path("stops.gpkg").exists()


def test_an_image_without_a_crs_is_refused():
    with pytest.raises(TruthTrailError, match="has no CRS"):
        planned(image=write_image(crs=None))
