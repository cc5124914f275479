"""Travel by road: the matrix beside QGIS's, what roads cost a plan, scaling, and what they gain.

scripts/with-qgis python -m benchmarks.roads
"""

import sys
import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from osgeo import ogr

from truthtrail.core.learning.models import learner_for
from truthtrail.core.planning.joint import joint
from truthtrail.core.routing.tour import Day
from truthtrail.core.simulation import scores
from truthtrail.core.simulation.season import Contender, play, score
from truthtrail.core.simulation.trials import Conditions, held_out_trial
from truthtrail.core.travel.times import StraightLines, TravelTimes
from truthtrail.geodata.crs import Frame
from truthtrail.geodata.outputs import Outputs
from truthtrail.geodata.sources import ALL_FIELDS
from truthtrail.geodata.vectors import read_vector
from truthtrail.jobs import Monitor, plan, route
from truthtrail.jobs.study import Inputs, open_study
from truthtrail.jobs.travel import Travel
from truthtrail.jobs.trip import Trip
from truthtrail.jobs.world import survey_truth

from .measures import print_table, seconds
from .scenes import DATA, Scene, sites_by_roads

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

QUIET = Monitor(info=str, warn=str)
MALTA, MALTA_HOME = DATA / "roads_malta/roads.gpkg", (450_000, 3_972_000)
RALEIGH = Scene(DATA / "nc_landsat")
COUNTRY = {"roads": RALEIGH.folder / "roads.gpkg", "dem": RALEIGH.folder / "dem.tif"}
ON_THE_ROAD = (637_493, 222_185)
MATRIX_SITES, TRIALS, DAYS = (100, 500, 2000), 10, (1, 2, 3, 5, 10)


def our_matrix(points, crs):
    with Outputs() as outputs:
        trip = Trip(Frame(crs), "sites", Travel(MALTA_HOME, roads=MALTA), outputs, QUIET)
        return trip.day(points, QUIET).times.matrix(QUIET)


def qgis_matrix(points):
    """By car alone, at one speed: less than ours does. The graph is built once."""
    from qgis import analysis, core

    layer = core.QgsVectorLayer(str(MALTA))
    layer.setSubsetString("highway NOT IN ('footway', 'path', 'steps', 'pedestrian', 'cycleway')")
    oneway = layer.fields().lookupField("oneway")
    both = analysis.QgsVectorLayerDirector.Direction.DirectionBoth
    director = analysis.QgsVectorLayerDirector(layer, oneway, "yes", "-1", "no", both)
    director.addStrategy(analysis.QgsNetworkDistanceStrategy())
    builder = analysis.QgsGraphBuilder(layer.crs())
    tied = director.makeGraph(builder, [core.QgsPointXY(*point) for point in points])
    graph = builder.graph()
    vertices = [graph.findVertex(point) for point in tied]
    rows = (analysis.QgsGraphAnalyzer.dijkstra(graph, vertex, 0)[1] for vertex in vertices)
    metres = np.array([[costs[vertex] for vertex in vertices] for costs in rows])
    assert np.isfinite(metres).mean() > 0.5  # Gozo's roads do not join Malta's


def matrices():
    for count in MATRIX_SITES:
        sites = sites_by_roads("roads_malta", count, 50)
        points = np.array([ogr.CreateGeometryFromWkb(s.wkb).GetPoint_2D() for s in sites.features])
        ours = seconds(partial(our_matrix, points, sites.crs))
        theirs = seconds(partial(qgis_matrix, points), repeats=1)
        yield [f"{count:,}", f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x"]


def plans():
    labels = RALEIGH.random_labels(400, seed=0)[2]
    straight = partial(plan, RALEIGH.image, labels, home=ON_THE_ROAD, monitor=QUIET)
    runs = partial(straight, **COUNTRY), straight
    ours, theirs = np.median([[seconds(run, 1) for run in runs] for _ in range(15)], axis=0)
    yield [f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.1f}x"]


def scaling():
    """The roads nearest to home, or all; and few sites, or many."""
    roads = read_vector(MALTA, "ROADS", ALL_FIELDS)
    home = ogr.CreateGeometryFromWkt("POINT ({} {})".format(*MALTA_HOME))
    lines = sorted(roads.features, key=lambda f: ogr.CreateGeometryFromWkb(f.wkb).Distance(home))
    for line_count, site_count in (
        (len(lines) // 10, 2000),
        (len(lines), 2000),
        (len(lines), 20_000),
    ):
        sites = sites_by_roads("roads_malta", site_count, 200)
        network = replace(roads, features=lines[:line_count])
        run = partial(route, sites, "value", home=MALTA_HOME, roads=network, monitor=QUIET)
        time = seconds(run, repeats=1)
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [f"{line_count:,}", f"{site_count:,}", f"{time:.1f}", f"{peak / 1e6:.0f}"]


def blind_to_roads(places, speed, situation):
    """Plan in straight lines, then travel on the real roads for as long as the day allows."""
    real = situation.day
    times = TravelTimes(StraightLines(speed), places[real.times.places])
    stops, values = joint(replace(situation, day=Day(times, real.budget, real.stop_minutes)))
    fitting = [n for n in range(1, len(stops) + 1) if real.minutes(stops[:n]) <= real.budget]
    return stops[: fitting[-1]], values[: fitting[-1]]


def gains():
    inputs = Inputs(RALEIGH.image, None, None, None, "multiscale", "pca", 0)
    travel, truth = Travel(ON_THE_ROAD, **COUNTRY), RALEIGH.folder / "reference.tif"
    with Outputs() as outputs, open_study(inputs, outputs, 1, QUIET) as study:
        known = survey_truth(study, truth, travel, None, outputs, QUIET)
    places = np.vstack([study.grid.centres(known.pixels), ON_THE_ROAD, ON_THE_ROAD])
    strategies = {"On the roads": joint}
    for speed in (4, 8, 15):
        strategies[f"In straight lines at {speed} km/h"] = partial(blind_to_roads, places, speed)
    for title, strategy in strategies.items():
        errors, stops = [], []
        for number in range(TRIALS):
            trial = held_out_trial(known.around, Conditions(2), 0, number)
            season = play(known.world, Contender(learner_for("gp"), strategy), trial, QUIET)
            evenings = list(islice(season, max(DAYS) + 1))
            errors.append(
                [scores.error(score(known.world, trial, evenings[d]).confusion) for d in DAYS]
            )
            stops += [len(evening.stops) for evening in evenings[1:]]
        spreads = zip(*scores.mean_and_interval(100 * np.array(errors)))
        yield [title, f"{np.mean(stops):.0f}", *("{:.1f} ± {:.1f}".format(*s) for s in spreads)]


def main():
    from headless import headless_qgis

    print_table(["Straight lines, seconds", "Roads and DEM", "Ratio"], plans())
    print_table(["Roads", "Sites", "Seconds", "Peak MB"], scaling())
    print_table(["Planned", "Stops a day", *(f"Day {day}" for day in DAYS)], gains())
    with headless_qgis():  # last, as it closes GDAL when it ends
        print_table(["Sites", "Our seconds", "QGIS's", "Ratio"], matrices())


if __name__ == "__main__":
    main()
