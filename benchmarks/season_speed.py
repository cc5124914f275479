"""A season's jobs through each interface, and the sample and its days beside rivals.

scripts/with-qgis python -m pip install 'pyvrp==0.14.*'
scripts/with-qgis python -m benchmarks.season_speed
"""

import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal

from truthtrail import jobs
from truthtrail.core.progress import LOGGING
from truthtrail.core.routing.cover import covering_tours
from truthtrail.geodata.crs import Frame
from truthtrail.geodata.outputs import Outputs
from truthtrail.geodata.sheets import as_csv
from truthtrail.jobs.travel import Travel
from truthtrail.jobs.trip import Trip

from .crews import Oracle
from .measures import print_table, seconds
from .scenes import DATA, Scene, mosaic
from .vrp import pyvrp_cover

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("scripts", "tests")]
QUIET = {"monitor": jobs.Monitor(info=str, warn=str)}


def interfaces(scene, labels, profile, folder):
    """Each job starts from the same campaign, which has a sample and then a plan."""
    import processing

    from truthtrail.layers.handouts import FORMATS

    start, file, day = (str(folder / name) for name in (f"{labels}.gpkg", "season.gpkg", "day.csv"))
    crew, known = Oracle(scene.truth(), scene.image), scene.random_labels(labels, 0)[2]
    jobs.new_campaign(start, scene.image, known, home=scene.centre, speed=15, copy=False, **QUIET)
    sample = jobs.validation_sample(scene.folder / "reference.tif", campaign=start, **QUIET)
    jobs.record(start, crew.answers(sample.stops), **QUIET)
    rows = crew.answers(jobs.plan(campaign=start, **QUIET).stops).features
    Path(day).write_text(as_csv([row.value for row in rows]))
    export, out = partial(jobs.export, with_qgis=FORMATS), str(folder / "out")
    for name, job, given in (
        ("plan", jobs.plan, {}),
        ("export", export, {"format": "qfield,pdf", "output": out}),
        ("record", jobs.record, {"labels": day}),
        ("assess", jobs.assess, {}),
    ):
        arguments = {"campaign": file, **given}
        parameters = {key.upper(): value for key, value in arguments.items()}
        runs = (
            partial(job, **arguments, **QUIET),
            partial(processing.run, f"truthtrail:{name}", parameters),
            lambda n=name, p=parameters: profile.qgis_process(n, **p).check_returncode(),
        )
        times = [seconds(lambda r=run: (shutil.copy(start, file), r()), 2) for run in runs]
        yield [
            f"`{scene.folder.name}`, {labels:,} labels",
            f"`{name}`",
            *(f"{t:.2f}" for t in times),
        ]


def plain_sample(file, size=100):
    """What an analyst would write: the whole map in memory."""
    codes, rng = gdal.Open(file).ReadAsArray(), np.random.default_rng(0)
    return [rng.choice(np.flatnonzero(codes == code), size) for code in np.unique(codes)]


def sampling(side, folder):
    file = str(folder / f"classes{side}.tif")
    size = {"width": side, "height": side, "creationOptions": ["TILED=YES"]}
    gdal.Translate(file, str(DATA / "nc_landsat/reference.tif"), **size)
    ours = seconds(partial(jobs.validation_sample, file, per_stratum=100, **QUIET))
    theirs = seconds(partial(plain_sample, file))
    return [f"{side:,} x {side:,}", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"]


def days(name, title, **travel):
    scene = Scene(DATA / name)
    stops = jobs.validation_sample(scene.folder / "reference.tif", **QUIET).stops
    points = np.array([row.vertices[0] for row in stops.rows])
    with Outputs() as outputs:
        trip = Trip(Frame(stops.crs), name, Travel(scene.centre, **travel), outputs, **QUIET)
        day = trip.day(points, **QUIET)
        start = time.perf_counter()
        ours = covering_tours(day, np.random.default_rng(0), LOGGING)
        spent = time.perf_counter() - start
        theirs = pyvrp_cover(day.among(day.reachable()), 2 * len(ours), 10)
    return [f"`{name}`, {title}", f"{len(points)}", f"{len(ours)}", f"{spent:.1f}", f"{theirs}"]


def main():
    from headless import headless_qgis
    from installed import Profile

    with tempfile.TemporaryDirectory() as name, headless_qgis():
        folder = Path(name)
        cases = (
            ("nc_landsat", "15 km/h", {"speed": 15}),
            ("nc_landsat", "by road", {"roads": DATA / "nc_landsat/roads.gpkg"}),
            ("zion_north", "30 km/h", {"speed": 30}),
            ("zion_north", "8 km/h", {"speed": 8}),
        )
        headings = ["Sample", "Points", "Days", "Seconds", "PyVRP's days in 10 s"]
        print_table(headings, (days(scene, title, **travel) for scene, title, travel in cases))
        headings = ["Map", "`validationsample`", "Plain numpy", "Ratio"]
        print_table(headings, (sampling(side, folder) for side in (2048, 10_980)))
        profile = Profile(folder / "profile")
        sizes = (Scene(DATA / "nc_landsat"), 400), (mosaic(2048, folder), 20_000)
        rows = (row for size in sizes for row in interfaces(*size, profile, folder))
        print_table(["Campaign", "Job", "Python", "Processing", "`qgis_process`"], rows)


if __name__ == "__main__":
    main()
