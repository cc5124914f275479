"""Routes on real roads and mountains, travelled again from their files."""

import numpy as np
import pytest
from retiming import Country
from support import read_features, write_vector

from benchmarks.scenes import Scene, sites_by_roads
from truthtrail.jobs import check_roads, plan, route

FILES = {"stops": "stops.gpkg", "route": "route.gpkg"}


def obstacles(home, crs):
    """Private land and fences, scattered over the country around home."""
    rng, rows = np.random.default_rng(0), []
    for corner in home + rng.uniform(-7000, 7000, (120, 2)):
        ring = [f"{x} {y}" for x, y in corner + rng.uniform(-500, 500, (3, 2))]
        shape = f"POLYGON (({', '.join([*ring, ring[0]])}))", f"LINESTRING ({', '.join(ring)})"
        rows.append((f"GEOMETRYCOLLECTION ({shape[len(rows) % 2]})", 1))
    return write_vector("barriers.gpkg", rows, crs=crs)


def assert_full_days_that_fit(layers, crs, home, count, end=None):
    hours = Country(**layers).hours(*FILES.values(), crs, home, end)
    assert len(hours) == count
    assert min(hours) > 7.5
    assert max(hours) <= 8


@pytest.mark.parametrize(
    ("name", "home", "end"),
    [
        ("roads_malta", (450_000, 3_972_000), (445_800, 3_970_900)),
        ("roads_andorra", (378_700, 4_707_300), None),
    ],
)
def test_a_route_can_be_travelled(data, name, home, end):
    sites = sites_by_roads(name, 400, spread=400)
    layers = {"roads": data / name / "roads.gpkg", "barriers": obstacles(home, sites.crs)}
    if name == "roads_andorra":
        layers["dem"] = data / name / "dem.tif"
    route(sites, "value", home=home, end=end, crews=2, effort=0.2, **layers, **FILES)
    assert_full_days_that_fit(layers, sites.crs, home, 2, end)
    assert {leg["mode"] for leg in read_features("route.gpkg")} == {"drive", "walk"}


@pytest.mark.parametrize("strategy", ["joint", "us-tspp-filtered", "closest-next"])
def test_a_plan_can_be_travelled(data, strategy):
    scene, home = Scene(data / "nc_landsat"), (637_400, 223_300)
    labels = scene.random_labels(60, seed=0)[2]
    layers = {"roads": scene.folder / "roads.gpkg", "dem": scene.folder / "dem.tif"}
    layers["barriers"] = obstacles(home, labels.crs)
    plan(scene.image, labels, home=home, days=2, strategy=strategy, **layers, **FILES)
    assert_full_days_that_fit(layers, labels.crs, home, 2)


def test_gozo_is_maltas_largest_island(data):
    islands = check_roads(data / "roads_malta/roads.gpkg").islands
    largest = [row for row in islands.rows if row.values["piece"] == 2]
    assert sum(row.values["km"] for row in largest) > 200
    assert min(row.vertices[0][1] for row in largest) > 3_984_000
