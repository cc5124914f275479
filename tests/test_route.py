"""The solver, and the job `route` without roads."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra
from support import files_here, read_features, vector, write_vector
from test_learning import rng_for, seeds
from test_roads import LOCAL

from benchmarks.matrices import day_of
from truthtrail.core.progress import LOGGING
from truthtrail.core.routing.greedy import FixedProfits, greedy_tour
from truthtrail.core.routing.solver import best_tours
from truthtrail.core.routing.tour import Day
from truthtrail.core.travel.graphs import contracted, graph_of
from truthtrail.core.travel.times import StraightLines, TravelTimes
from truthtrail.jobs import Cancelled, Monitor, TruthTrailError, route


def shortest_tours(times):
    """Held and Karp: the minutes of the best tour through each set of sites, as a bit mask."""
    count = len(times) - 1
    ending = np.full((2**count, count), np.inf)
    ending[2 ** np.arange(count), np.arange(count)] = times[0, 1:]
    for mask, last in product(range(2**count), range(count)):
        if mask >> last & 1 and mask != 1 << last:
            ending[mask, last] = (ending[mask ^ 1 << last] + times[1:, last + 1]).min()
    return np.append(0, (ending + times[1:, 0]).min(axis=1)[1:])


def uneven_times(rng, count):
    """Asymmetric, and breaking the triangle inequality except by way of home."""
    points = rng.uniform(0, 100, count + 1) + 1j * rng.uniform(0, 100, count + 1)
    times = np.abs(points[:, None] - points) * rng.uniform(1, 2, (count + 1, count + 1))
    times[0], times[:, 0] = dijkstra(times, indices=0), dijkstra(times.T, indices=0)
    return times


@given(seeds, st.integers(1, 11), st.floats(100, 500))
def test_the_solver_is_exact_on_small_instances(seed, count, budget):
    rng = rng_for(seed)
    times, profits = uneven_times(rng, count), rng.lognormal(size=count)
    (stops,) = best_tours([day_of(times, budget)], profits, rng, LOGGING)
    shortest = shortest_tours(times)
    totals = (np.arange(2**count)[:, None] >> np.arange(count) & 1) @ profits
    assert profits[stops].sum() == pytest.approx(totals[shortest <= budget].max())
    if len(stops):
        assert day_of(times, budget).minutes(stops) == pytest.approx(shortest[(2**stops).sum()])


@settings(max_examples=10)
@given(seeds, st.floats(100, 250))
def test_two_crews_are_exact_on_small_instances(seed, budget):
    rng = rng_for(seed)
    times, profits = uneven_times(rng, 8), rng.lognormal(size=8)
    tours = best_tours([day_of(times, budget)] * 2, profits, rng, LOGGING)
    fitting = np.flatnonzero(shortest_tours(times) <= budget)
    pairs = np.array([0, *(a | b for a, b in permutations(fitting, 2) if not a & b)])
    best = ((pairs[:, None] >> np.arange(8) & 1) @ profits).max()
    assert profits[np.concatenate(tours)].sum() == pytest.approx(best)
    assert all(day_of(times, budget).minutes(stops) <= budget for stops in tours)


@given(seeds)
def test_a_day_fits_however_unequal_the_profits(seed):
    rng = rng_for(seed)
    day = day_of(uneven_times(rng, 80), 800)
    profits = rng.uniform(1, 2, 80) * np.where(np.arange(80) < 35, 1e7, 1)
    (stops,) = best_tours([day], profits, rng, LOGGING, effort=0.05)
    assert day.minutes(stops) <= 800
    assert (stops < 35).sum() > 16


def test_among_thousands_of_sites_the_solver_beats_the_greedy_tour():
    rng = rng_for(0)
    places = np.vstack([rng.uniform(-6000, 6000, (4000, 2)), np.zeros((2, 2))])
    day = Day(TravelTimes(StraightLines(4), places), 480, np.full(4000, 10.0))
    profits = rng.lognormal(0, 0.3, 4000) * (1 + (places[:-2, 0] > 3000))
    (stops,) = best_tours([day], profits, rng, LOGGING, effort=0.3)
    assert day.minutes(stops) <= 480
    assert profits[stops].sum() > greedy_tour(day, FixedProfits(profits), LOGGING).values.sum()


@given(seeds)
def test_contraction_keeps_every_time(seed):
    rng = rng_for(seed)
    tails = rng.integers(300, size=900)
    graph = graph_of(tails, (tails + rng.integers(-6, 7, 900)) % 300, rng.random(900), 300)
    kept = rng.integers(300, size=20)
    small, numbers = contracted(graph, kept)
    assert small.shape[0] < 100
    expected = dijkstra(graph, indices=kept)[:, kept]
    np.testing.assert_allclose(dijkstra(small, indices=numbers)[:, numbers], expected)


PLACES = rng_for(0).uniform(-2000, 2000, (40, 2)).round()


def sites(places=PLACES, **columns):
    fields = [dict(zip(columns, row)) for row in zip(*columns.values())] or [{}] * len(places)
    return vector([(f"POINT ({x} {y})", row) for (x, y), row in zip(places, fields)], LOCAL)


def routed(layer, field=None, **settings):
    return route(layer, field, **{"home": (0, 0), "budget": 2, "effort": 0.2, **settings})


def test_the_unit_of_the_values_does_not_matter():
    values = rng_for(1).lognormal(size=40)
    found = [routed(sites(v=values * scale), "v") for scale in (1, 1e-12, 3e9)]
    assert found[0].route == found[1].route == found[2].route
    assert found[0].value == pytest.approx(values[found[0].stops.column("site_id")].sum())


def test_sites_without_a_positive_value_are_passed_by():
    found = routed(sites(PLACES[:6] / 9, v=[None, 0, -4, "2,5", " 1e-9", ""]), "V")
    assert sorted(found.stops.column("value")) == [1e-9, 2.5]
    assert len(routed(sites(PLACES[:3] / 9, v=[None, 0, -4]), "v").stops.rows) == 3


def test_duplicate_sites_and_one_at_home_are_each_visited():
    found = routed(sites([(0, 0), (500, 0), (500, 0)]))
    assert (len(found.stops.rows), found.km) == (3, pytest.approx(1))


@settings(max_examples=10)
@given(seeds, st.integers(1, 4), st.integers(1, 2))
def test_days_and_crews_fit_and_share_no_stop(seed, days, crews):
    rng = rng_for(seed)
    must, own = np.arange(40) < days * crews, rng.choice([None, 2, 25], 40)
    layer = sites(v=rng.random(40) * ~must, must=must, own=own)
    options = {"must_field": "must", "time_field": "own", "end": (300, 0), "seed": seed % 99}
    found = routed(layer, "v", days=days, crews=crews, **options)
    ids = found.stops.column("site_id")
    assert len(set(ids)) == len(ids)
    assert set(np.flatnonzero(must)) <= set(ids)
    assert found.stops.column("stop_id") == list(range(1, len(ids) + 1))
    for tour in product(range(1, days + 1), range(1, crews + 1)):
        legs, stops = (
            [row for row in table.rows if (row.values["day"], row.values["crew"]) == tour]
            for table in (found.route, found.stops)
        )
        path = [(0, 0), *(stop.vertices[0] for stop in stops), (300, 0)]
        assert [leg.vertices for leg in legs] == [
            list(ends) for ends in zip(path, path[1:])
        ] or not stops
        walking = np.linalg.norm(np.diff(path, axis=0), axis=1).sum() * 0.015
        assert walking + sum(own[stop.values["site_id"]] or 10 for stop in stops) <= 120.001


def test_files_go_in_and_out():
    path = write_vector(
        "sites.gpkg", [("POINT (179.999 -16)", 2), ("POINT (-179.999 -16)", 3)], crs="EPSG:4326"
    )
    found = routed(path, "class", home=(180, -16), stops="stops.shp", route="route.shp")
    assert (found.value, found.km) == (5, pytest.approx(0.428, rel=0.01))
    assert sorted(stop["site_id"] for stop in read_features("stops.shp")) == [1, 2]
    with pytest.raises(TruthTrailError, match="STOPS would overwrite"):
        routed(path, home=(180, -16), stops=path)


def test_cancel_reaches_the_search():
    polls = iter(range(10**9))
    with pytest.raises(Cancelled):
        routed(
            sites(), effort=1000, stops="s.shp", monitor=Monitor(cancelled=lambda: next(polls) > 50)
        )
    assert not files_here()


@pytest.mark.parametrize(
    ("layer", "settings", "message"),
    [
        (sites(v=["high"] * 40), {"field": "v"}, "'v' of feature 0 is 'high'"),
        (sites(v=["1,234"] * 40), {"field": "v"}, "plain number"),
        (sites(v=[1] * 40), {"field": "w"}, "has no field 'w'"),
        (sites(m=["maybe"] * 40), {"must_field": "m"}, "holds 'maybe'"),
        (sites(m=["yes"] * 40), {"must_field": "m"}, "of the 40 must-visit sites"),
        (sites(t=[-1] * 40), {"time_field": "t"}, "is below 0"),
        (sites([]), {}, "is empty"),
        (vector([("POINT (1 1)", None)], ""), {}, "has no CRS"),
        (sites(), {"home": None}, "HOME is missing"),
    ],
)
def test_bad_sites_are_named(layer, settings, message):
    with pytest.raises(TruthTrailError, match=message):
        routed(layer, **settings)


def test_a_multipoints_value_counts_once():
    found = routed(vector([("MULTIPOINT (0 9, 50 0, 90 9)", {"v": 6})], LOCAL), "v")
    assert found.stops.column("value") == [2, 2, 2]


def test_a_must_visit_site_that_is_nowhere_or_barred_is_named():
    pond = vector([("POLYGON ((40 -9, 60 -9, 50 9, 40 -9))", None)], LOCAL)
    for wkt, message in ((None, "1 have no point"), ("POINT (50 0)", "1 are barred")):
        layer = vector([("POINT (0 9)", {"must": 0}), (wkt, {"must": 1})], LOCAL)
        with pytest.raises(TruthTrailError, match=message):
            routed(layer, must_field="must", barriers=pond)


def test_the_end_is_in_homes_crs_unless_it_has_its_own():
    found = routed(sites(), home=(8, 46), home_crs="EPSG:4326", end=np.array([8, 46.01]))
    assert found.route.rows[-1].vertices[-1] == pytest.approx((0, 1111), abs=1)


def test_geojson_is_in_degrees_if_it_cannot_name_the_crs():
    routed(sites(), route="route.geojson")
    assert read_features("route.geojson")[0]["xy"][0] == pytest.approx((8, 46))
