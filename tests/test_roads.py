"""Roads, slopes and barriers, on small networks whose right answers are plain."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from support import logging_to, moved, reference, vector, write_image

from truthtrail.core.travel.parking import near_roads
from truthtrail.core.travel.roads import Way, join
from truthtrail.jobs import TruthTrailError, check_roads, route

# True to scale around (0, 0), so that coordinates are metres on the ground.
LOCAL = "+proj=tmerc +lat_0=46 +lon_0=8 +datum=WGS84 +units=m"
MAIN = ("0 0, 6000 0", {"highway": "tertiary"})  # 40 km/h: 1.5 minutes a km


def lines(*rows):
    return vector([(f"LINESTRING ({xy})", tags) for xy, tags in rows], LOCAL)


def shapes(*wkts):
    return vector([(wkt, None) for wkt in wkts], LOCAL)


def visit(*places, roads=(), home=(0, 0), log=None, **settings):
    sites = shapes(*(f"POINT ({x} {y})" for x, y in places))
    if roads:
        settings["roads"] = lines(*roads) if isinstance(roads, list) else roads
    return route(sites, home=home, monitor=logging_to([] if log is None else log), **settings)


def minutes(found, mode):
    return sum(leg.values["minutes"] for leg in found.route.rows if leg.values["mode"] == mode)


def vertices(found, mode):
    return np.vstack([leg.vertices for leg in found.route.rows if leg.values["mode"] == mode])


def dem(heights, path="dem.tif", **settings):
    """Heights as a function of x and y, on 20 m cells from -2 to 4 km."""
    x, y = np.meshgrid(np.arange(-1990, 4000, 20), np.arange(3990, -2000, -20))
    grid = (-2000, 20, 0, 4000, 0, -20)
    return write_image(path, heights(x, y).astype("f4"), crs=LOCAL, grid=grid, **settings)


def test_the_car_is_left_between_vertices_and_fetched_again():
    found = visit((3210, 400), roads=[MAIN])
    assert found.route.column("mode") == ["drive", "walk", "walk", "drive"]
    assert found.route.rows[0].vertices[-1] == pytest.approx((3190, 0), abs=25)
    assert found.route.rows[0].vertices[-1] == found.route.rows[-1].vertices[0]
    assert found.minutes == pytest.approx(2 * 3.21 * 1.5 + 2 * 6 + 10, abs=0.1)


def test_near_sites_are_visited_on_one_walk():
    found = visit((2950, 1500), (3050, 1550), (3150, 1450), roads=[MAIN])
    assert found.route.column("mode") == ["drive", *["walk"] * 4, "drive"]
    assert minutes(found, "walk") < 15 * 3.3


def test_a_longer_walk_is_taken_to_spare_a_much_longer_drive():
    detour = ("6000 0, 30000 0, 30000 900, 1000 900", {"highway": "tertiary"})
    assert vertices(visit((1000, 600), roads=[MAIN, detour]), "drive")[:, 1].max() < 1
    near = visit((1000, 600), roads=[MAIN, detour], max_walk=6)
    assert minutes(near, "walk") == pytest.approx(9, abs=0.1)


def test_sites_beyond_the_longest_walk_are_reported():
    log = []
    found = visit((1000, 300), (2000, 900), roads=[MAIN], max_walk=5, log=log)
    assert found.stops.column("site_id") == [0]
    assert any("1 site barred" in line for line in log)
    with pytest.raises(TruthTrailError, match="No site can be reached.*MAX_WALK"):
        visit((2000, 900), roads=[MAIN], max_walk=5)


@pytest.mark.parametrize(
    ("tags", "kmh"),
    [
        ({"maxspeed": None}, 40),
        ({"maxspeed": 0}, 40),
        ({"maxspeed": 60.0}, 60),
        ({"maxspeed": "50 mph"}, 80.467),
        ({"maxspeed": "walk"}, 6),
        ({"maxspeed": "DE:urban"}, 50),
        ({"maxspeed": "30;50"}, 30),
        ({"maxspeed": "signals"}, 40),
        ({"highway": "track"}, 12),
        ({"highway": None}, 40),
        ({"highway": None, "fclass": "track_grade2"}, 12),
        ({"other_tags": '"name"=>"\\"maxspeed\\"=>9","maxspeed"=>"20"'}, 20),
        ({"access": "private", "motorcar": "yes"}, 40),
    ],
)
def test_speeds_are_read_as_they_are_tagged(tags, kmh):
    found = visit((6000, 0), roads=[(MAIN[0], MAIN[1] | tags)])
    assert minutes(found, "drive") == pytest.approx(12 * 60 / kmh, rel=1e-3)


@pytest.mark.parametrize(
    ("tags", "turning"),
    [
        *(({"oneway": value}, 1) for value in ("yes", "F", 1, True)),
        *(({"oneway": value}, -1) for value in ("-1", "T")),
        *(({"oneway": value}, 0) for value in ("B", "no", None)),
        ({"junction": "roundabout"}, 1),
        ({"DIR": "T"}, -1),
    ],
)
def test_one_way_rules_hold(tags, turning):
    ring = ("0 0, 2000 0, 2000 2000, 0 2000, 0 0", MAIN[1] | tags)
    field = "dir" if "DIR" in tags else None
    found = visit((2000, 1000), roads=[ring], oneway_field=field, speed=0.1)
    x, y = vertices(found, "drive").T
    assert (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 8e6 == pytest.approx(turning, abs=1e-3)


@pytest.mark.parametrize(
    "tags",
    [
        {"highway": "footway"},
        {"highway": "service", "access": "private"},
        {"highway": "track", "other_tags": '"motor_vehicle"=>"no"'},
        {"waterway": "stream"},
        {"other_tags": '"railway"=>"rail"'},
        {"highway": "construction"},
        {"highway": "via_ferrata", "osm_id": "7"},
    ],
)
def test_only_public_roads_are_driven(tags):
    found = visit((3000, 1000), roads=[MAIN, ("3000 0, 3000 1000", tags)])
    assert minutes(found, "walk") == pytest.approx(30, abs=0.3)


@pytest.mark.parametrize(
    ("main", "side", "kmh"),
    [
        ({"FCLASS": "Tertiary"}, {"FCLASS": "Local"}, 40),
        ({"highway": "tertiary"}, {"highway": None, "kmh": 60}, 60),
        ({"bridge": 0.0}, {"bridge": 0.0, "tunnel": "N/A"}, 40),
    ],
)
def test_a_users_own_layer_keeps_all_its_roads(main, side, kmh):
    roads = [("0 0, 3000 0", main | {"kmh": None}), ("3000 0, 3000 1000", side)]
    found = visit((3000, 1000), roads=roads, speed_field="kmh")
    assert found.minutes == pytest.approx(9 + 120 / kmh + 10, abs=0.02)


@pytest.mark.parametrize(
    "wkts",
    [
        ["LINESTRING (0 0, 3000 0, 6000 0)", "LINESTRING (3000 -500, 3000 0, 3000 2000)"],
        ["LINESTRING (0 0, 6000 0)", "LINESTRING (3000 1, 3000 2000)"],
        ["LINESTRING (0 0, 6000 0)", "LINESTRING (3000 2000, 3000 -1)"],
        ["LINESTRING (0 0, 2999.3 0)", "LINESTRING (3000 0.7, 3000 2000)"],
        ["MULTILINESTRING ((0 0, 3000 0), (3000 2000, 3000 0))"],
        ["LINESTRING (0 0, 2999 0)", "LINESTRING (2999 0, 0 0)", "LINESTRING (3000 0, 3000 2000)"],
        ["LINESTRING Z (0 0 5, 3000 0 5, 3000 0 5, 3000 2000 9)", "LINESTRING (9 9, 9 9)", None],
    ],
)
def test_untidy_roads_are_joined(wkts):
    found = visit((3000, 2000), roads=shapes(*wkts))
    assert found.minutes == pytest.approx(25, abs=0.02)


@pytest.mark.parametrize("tag", ["bridge", "tunnel"])
def test_a_bridge_joins_nothing_that_it_crosses(tag):
    below = ("0 0, 3000 0, 6000 0", MAIN[1])
    above = ("3000 -100, 3000 0, 3000 100", MAIN[1] | {tag: "yes"})
    ramps = [("6000 0, 6000 -100, 3000 -100", MAIN[1]), ("3000 100, 3000 4000", MAIN[1])]
    found = visit((3000, 4000), roads=[below, above, *ramps])
    assert minutes(found, "drive") == pytest.approx(2 * 13.2 * 1.5, abs=0.01)


@pytest.mark.parametrize(
    "tags", [{"highway": "primary", "bridge": "yes"}, {"route": "ferry"}, {"highway": "motorway"}]
)
def test_nobody_parks_on_a_bridge_a_ferry_or_a_motorway(tags):
    roads = [MAIN, ("6000 0, 7000 0", tags | {"oneway": "no"}), ("7000 0, 9000 0", MAIN[1])]
    found = visit((6500, 100), (9000, 0), roads=roads)
    ends = [leg.vertices[-1][0] for leg in found.route.rows if leg.values["mode"] == "drive"]
    assert max(ends) == pytest.approx(9000)
    assert not any(6000 <= x <= 7000 for x in ends)


def test_nobody_stops_on_a_motorway_or_walks_across_it():
    motorway = ("1000 200, 4000 200", {"highway": "motorway"})
    found = visit((2000, 205), (2000, 400), roads=[MAIN, motorway])
    assert found.stops.column("site_id") == [1]
    assert vertices(found, "walk")[:, 0].min() < 1000


@pytest.mark.parametrize(
    "nuisance",
    [("-50 60, 50 60", MAIN[1]), ("0 0, 0 60", MAIN[1] | {"oneway": "yes"})],
    ids=["island", "trap"],
)
def test_a_dead_end_next_to_home_is_passed_over(nuisance):
    log = []
    found = visit((6000, 0), roads=[MAIN, nuisance], home=(0, 70), log=log)
    assert minutes(found, "drive") == pytest.approx(18, abs=0.01)
    assert any("island or a one-way trap" in line for line in log)


def test_a_day_may_end_elsewhere_down_a_one_way_road():
    road = (MAIN[0], MAIN[1] | {"oneway": "yes"})
    found = visit((4000, 0), (1000, 0), (2500, 0), roads=[road], end=(6000, 0))
    assert found.stops.column("site_id") == [1, 2, 0]
    assert found.route.rows[-1].vertices[-1] == (6000, 0)
    assert found.minutes == pytest.approx(39, abs=0.01)
    with pytest.raises(TruthTrailError, match="No road leads from HOME to END"):
        visit((1000, 0), roads=[road], home=(6000, 0), end=(0, 0))


def test_places_near_a_road_are_likelier_candidates():
    roads = join([np.array([[0.0, 0], [6000, 0]])], [Way(40, 40)])
    places = np.random.default_rng(0).uniform(0, 6000, (20_000, 2))
    is_drawn = np.isin(np.arange(20_000), near_roads(roads, places, np.random.default_rng(1)))
    assert is_drawn[places[:, 1] < 200].mean() > 0.8
    assert 0.05 < is_drawn[places[:, 1] > 5000].mean() < 0.2


def test_walking_follows_toblers_function_up_and_down():
    found = visit((1000, 0), dem=dem(lambda x, y: 900 + 0.2 * x))
    expected = [15 * np.exp(3.5 * 0.2), 15 * np.exp(3.5 * 0.1)]
    np.testing.assert_allclose(found.route.column("minutes"), expected, rtol=1e-3)


def test_a_cliff_is_climbed_only_by_its_path():
    cliff = dem(lambda x, y: np.clip(y - 500, 0, 100))
    with pytest.raises(TruthTrailError, match="MAX_SLOPE"):
        visit((500, 900), roads=[MAIN], dem=cliff)
    assert visit((500, 900), roads=[MAIN], dem=cliff, max_slope=50).km < 3.5
    path = ("700 0, 700 480, 1200 620", {"highway": "path"})
    assert vertices(visit((500, 900), roads=[MAIN, path], dem=cliff), "walk")[:, 0].max() > 1000


def test_a_faster_path_is_followed():
    path = ("3000 0, 3300 500, 3000 1000", {"highway": "path"})
    found = visit((3000, 1000), roads=[MAIN, path], speed=2, path_speed=5)
    assert minutes(found, "walk") == pytest.approx(4 * np.hypot(0.3, 0.5) * 12, abs=0.1)


@pytest.mark.parametrize("unit", ["ft", "Foot_US", "US survey foot"])
def test_a_dem_may_have_holes_another_crs_and_feet(unit):
    def heights(x, y):
        return np.where(x < 500, 900 + 0.2 * x, -32768)

    log, plain = [], dem(heights)
    expected = visit((1000, 0), dem=plain, log=log)
    assert expected.route.column("minutes")[0] == pytest.approx(7.5 * (1 + np.exp(0.7)), rel=0.02)
    assert any("There it is flat" in line for line in log)
    gdal.Warp("degrees.tif", plain, dstSRS="EPSG:4326", resampleAlg="bilinear", srcNodata=-32768)
    feet = gdal.Open(dem(lambda x, y: heights(x, y) / 0.3048, "feet.tif"), gdal.GA_Update)
    feet.GetRasterBand(1).SetUnitType(unit)
    del feet
    for other in ("degrees.tif", "feet.tif"):
        assert visit((1000, 0), dem=other).minutes == pytest.approx(expected.minutes, rel=0.01)


LAKE = "POLYGON ((400 -300, 600 -300, 600 500, 400 500, 400 -300))"


@pytest.mark.parametrize(
    ("barrier", "km"),
    [(LAKE, 1.2), ("LINESTRING (500 -300, 500 500)", 2 * np.hypot(0.5, 0.3))],
)
def test_a_walk_goes_closely_around_a_barrier(barrier, km):
    found = visit((1000, 0), barriers=shapes(barrier))
    assert found.km == pytest.approx(2 * km, rel=0.02)
    wall = ogr.CreateGeometryFromWkt(barrier)
    for leg in found.route.rows:
        assert not ogr.CreateGeometryFromWkt(found.route.wkt(leg)).Intersects(wall)


@pytest.mark.parametrize("roads", [[], [("-100 0, 100 0", MAIN[1])]])
@pytest.mark.parametrize("half_width", [700, 2200, 6000])
def test_a_long_barrier_is_walked_around_if_the_day_allows(half_width, roads):
    fence = shapes(f"LINESTRING (-{half_width} 350, {half_width} 350)")
    found = visit((0, 700), barriers=fence, roads=roads)
    assert found.km == pytest.approx(4 * np.hypot(half_width, 350) / 1000, rel=0.03)


def test_a_road_crosses_a_barrier_but_no_stop_is_inside_one():
    found = visit((500, 20), (1000, 100), roads=[MAIN], barriers=shapes(LAKE))
    assert found.stops.column("site_id") == [1]
    assert minutes(found, "drive") == pytest.approx(3, abs=0.1)


def test_a_river_is_crossed_on_foot_only_by_a_bridge():
    river = shapes("LINESTRING (-40000 300, 40000 300)")
    path = ("2000 200, 2000 400", {"highway": "footway"})
    with pytest.raises(TruthTrailError, match="BARRIERS"):
        visit((1000, 600), roads=[MAIN, path], barriers=river)
    found = visit((1000, 600), roads=[MAIN, (path[0], path[1] | {"bridge": "yes"})], barriers=river)
    assert minutes(found, "walk") == pytest.approx(30 * (0.4 + np.hypot(1, 0.2)), rel=0.02)


def test_an_openstreetmap_file_is_read_as_it_is_downloaded():
    places = enumerate([(0, 0), (6000, 0), (6000, 1000), (0, 1000)], 1)
    nodes = [(index, *moved(xy, LOCAL, "EPSG:4326")) for index, xy in places]
    ways = [((1, 2), {"highway": "primary", "maxspeed": "60"}), ((1, 4, 3), {"waterway": "ditch"})]
    text = [f'<node id="{index}" lon="{x}" lat="{y}"/>' for index, x, y in nodes]
    for index, (refs, tags) in enumerate(ways, 1):
        text += [f'<way id="{index}">', *(f'<nd ref="{ref}"/>' for ref in refs)]
        text += [*(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()), "</way>"]
    Path("map.osm").write_text("\n".join(['<osm version="0.6">', *text, "</osm>"]))
    assert visit((6000, 1000), roads="map.osm").minutes == pytest.approx(12 + 30 + 10, abs=0.2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"home": (0, 7000)}, "HOME is 7.0 km from the nearest road"),
        ({"end": (0, -4000)}, "END is 4.0 km from the nearest road"),
        ({"end": (6000, 0), "budget": 0.1}, "HOME to END alone"),
        ({"budget": 0.2}, "needs a BUDGET of 0.4 hours"),
        ({"roads": [(MAIN[0], {"highway": "path"})]}, "no road that a car may stop on"),
        ({"roads": shapes("POINT (1 1)")}, "holds no lines"),
        ({"roads": shapes()}, "holds no roads"),
        ({"speed_field": "kmh"}, "has no field 'kmh'"),
        ({"oneway_field": "highway"}, "'tertiary' is no one-way rule"),
        ({"barriers": shapes("POINT (1 1)")}, "holds no lines or polygons"),
        ({"home": (0, 50), "barriers": shapes("LINESTRING (-4e4 9, 4e4 9)")}, "cuts HOME off"),
        ({"end": (500, 400), "barriers": shapes(LAKE), "roads": []}, "cut END off"),
        ({"days": 1.5}, "DAYS is 1.5. It must be an integer"),
        ({"budget": "8"}, "BUDGET is '8'. It must be a number"),
        ({"home": (0, 0, 9)}, r"HOME is \(0, 0, 9\). Give it as"),
        ({"home": "0,0"}, "HOME is '0,0'. Give it as"),
        ({"home_crs": 4326}, "Give a code such as EPSG:4326"),
        ({"max_slope": 100}, "MAX_SLOPE is 100"),
        ({"days": 100, "crews": 100}, "DAYS x CREWS"),
    ],
)
def test_bad_travel_input_is_named(settings, message):
    with pytest.raises(TruthTrailError, match=message):
        visit((3000, 0), **{"roads": [MAIN], **settings})


def test_a_dem_that_is_none_or_elsewhere_is_refused():
    for path, message in (
        (write_image("image.tif"), "several bands"),
        (write_image("bare.tif", np.ones((9, 9)), crs=None), "no CRS"),
        (write_image("far.tif", np.ones((9, 9)), crs="EPSG:32632"), "nowhere near"),
    ):
        with pytest.raises(TruthTrailError, match=message):
            visit((100, 0), dem=path)


def test_the_check_finds_islands_traps_and_gaps():
    one_way = MAIN[1] | {"oneway": "yes"}
    network = lines(
        MAIN,
        ("1000 8, 1000 500", MAIN[1]),
        ("2000 0, 2000 300", one_way),
        ("3000 400, 3000 0", one_way),
        ("4000 -100, 4000 100", MAIN[1]),
        ("5000 1, 5000 100", MAIN[1]),
        ("5500 9, 5500 100", {"highway": "path"}),
    )
    found = check_roads(network, gaps="gaps.shp")
    assert found.islands.column("road_id") == [1, 4]
    assert found.islands.column("km") == pytest.approx([0.492, 0.2], rel=1e-3)
    assert found.traps.column("road_id") == [2, 3]
    assert found.traps.column("fault") == ["no way out", "no way in"]
    assert found.gaps.column("fault") == ["gap", "crossing"]
    places = [row.vertices[0] for row in found.gaps.rows]
    np.testing.assert_allclose(places, [(1000, 4), (4000, 0)], atol=0.01)
    assert ogr.Open("gaps.shp").GetLayerCount() == 1
    assert reference(found.gaps.crs).IsSame(reference(LOCAL))
    small = lines(MAIN, ("0 5000, 900 5000", MAIN[1]))
    assert check_roads(small, home=(0, 5000)).islands.column("road_id") == [0]


def test_the_check_skips_features_without_a_line():
    network = shapes("LINESTRING EMPTY", None, "LINESTRING (0 0, 900 0)", "LINESTRING (0 9, 0 90)")
    assert check_roads(network).islands.column("road_id") == [3]
