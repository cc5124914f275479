"""A round among a million sites beside one spline, and what a round reads from its source.

scripts/with-qgis python -m benchmarks.tile_speed
"""

import io
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

import laspy
import numpy as np
from osgeo import gdal, ogr
from scipy.interpolate import RBFInterpolator

from truthtrail.geodata.crs import spatial_reference
from truthtrail.jobs import Feature, Monitor, Vector, features, sense

from .file_server import served
from .measures import print_table, seconds
from .scenes import DATA
from .tile_sets import NETWORK

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("scripts", "tests")]

QUIET = Monitor(warn=str)
ACQUIRED, FEATURES = 2000, 512


def made_up_tiles(path: Path, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A grid of 10 m tiles in patches of five classes. Gives the centres, and those acquired."""
    rng = np.random.default_rng(0)
    corners = 10.0 * np.indices((side, side)).reshape(2, -1).T + (500_000, 4_000_000)
    acquired = rng.choice(side**2, min(ACQUIRED, side**2 // 5), replace=False)
    waves = np.sin(corners[acquired] @ rng.normal(0, 1 / side, (2, 5)))
    vectors = (
        waves @ rng.normal(size=(5, FEATURES)) + rng.normal(size=(len(waves), FEATURES))
    ).clip(0)
    known = {site: index for index, site in enumerate(acquired.tolist())}
    store = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = store.CreateLayer("tiles", spatial_reference("EPSG:32617"), ogr.wkbPolygon)
    layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
    layer.CreateField(ogr.FieldDefn("features", ogr.OFTBinary))
    layer.StartTransaction()
    for site, (x, y) in enumerate(corners.tolist()):
        ring = x, y, x + 10, y, x + 10, y + 10, x, y + 10, x, y
        row = ogr.Feature(layer.GetLayerDefn())
        row.SetGeometryDirectly(
            ogr.CreateGeometryFromWkb(struct.pack("<BIII10d", 1, 3, 1, 5, *ring))
        )
        if (index := known.get(site)) is not None:
            row.SetFieldBinaryFromHexString(
                "features", vectors[index].astype("<f4").tobytes().hex()
            )
            row["class"] = int(waves[index].argmax()) if index < len(acquired) // 2 else None
        layer.CreateFeature(row)
    layer.CommitTransaction()
    return corners + 5, acquired


def rounds(folder: Path, profile):
    import processing

    for side in (50, 1000):
        sites = str(folder / f"tiles-{side}.gpkg")
        centres, acquired = made_up_tiles(Path(sites), side)
        values = np.random.default_rng(0).random(len(acquired))
        spline = seconds(lambda c=centres, a=acquired, v=values: RBFInterpolator(c[a], v)(c), 1)
        outputs = {name: str(folder / f"{name}.gpkg") for name in ("TO_LABEL", "TO_ACQUIRE")}
        given = {"SITES": sites, "FEATURE_FIELDS": "features", "CLASS_FIELD": "class", **outputs}
        given["ENTROPY"] = str(folder / "entropy.tif")
        job = partial(sense, **{name.lower(): value for name, value in given.items()})
        times = (
            seconds(job),
            seconds(partial(processing.run, "truthtrail:sense", given)),
            seconds(lambda g=given: profile.qgis_process("sense", **g).check_returncode()),
            seconds(partial(job, predicted=folder / "predicted.gpkg"), 1),
        )
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        cells = [f"{taken:.2f} ({spline / taken:.1f}x)" for taken in times]
        yield [f"{side**2:,}", f"{len(acquired):,}", f"{spline:.2f}", *cells, f"{peak / 1e6:.0f}"]


def large_cloud(path: Path) -> Path:
    """`lidar_fusa` laid out 4 x 4 in one file, each copy in its own order: 4.4 million points."""
    cloud = laspy.read(DATA / "lidar_fusa/points.laz")
    with laspy.open(path, "w", header=cloud.header) as writer:
        for across, down in np.ndindex(4, 4):
            points = cloud.points.copy()
            points.X += round(250 * across / cloud.header.scales[0])
            points.Y += round(250 * down / cloud.header.scales[1])
            writer.write_points(points)
    return path


@contextmanager
def counting_clouds():
    """Count the bytes that laspy reads from LAS and LAZ files."""
    sizes, usual_open = [], open

    class Counted(io.FileIO):
        def readinto(self, buffer):
            sizes.append(size := super().readinto(buffer))
            return size

        def readall(self):
            sizes.append(len(rest := super().readall()))
            return rest

    def counted_open(file, *more, **named):
        if str(file).endswith((".las", ".laz")):
            return io.BufferedReader(Counted(file))
        return usual_open(file, *more, **named)

    with patch("builtins.open", counted_open):
        yield lambda: sum(sizes)


def reads(folder: Path, title: str, file: Path, tally, **source) -> list[str]:
    """Megabytes and seconds for every tile, for a campaign's first ten, and for two more."""
    campaigns = (folder / f"{title}-{number}.gpkg" for number in count())

    def measured(campaign, **request):
        before, start = tally(), time.perf_counter()
        features(campaign, **source, **request, monitor=QUIET)
        return tally() - before, time.perf_counter() - start

    grid = features(next(campaigns), **source).sites
    tiles = [
        Feature(i, bytes(shape.ExportToIsoWkb())) for i, (shape, _) in enumerate(grid.shapes())
    ]
    every = measured(next(campaigns), acquire="all")
    order, campaign = np.random.default_rng(0).permutation(len(tiles)), next(campaigns)
    first, *later = (
        measured(campaign, sites=Vector("round", grid.crs, [tiles[i] for i in asked]))
        for asked in np.split(order[:30], range(10, 30, 2))
    )
    cells = [
        f"{size / 1e6:.2f} / {taken:.2f}" for size, taken in (every, first, np.mean(later, axis=0))
    ]
    return [title, f"{file.stat().st_size / 1e6:.1f}", f"{len(tiles):,}", *cells]


def sources(folder: Path):
    cog = folder / "dubai.tif"
    options = "-of COG -co BLOCKSIZE=256 -co COMPRESS=DEFLATE"
    gdal.Translate(str(cog), str(DATA / "dubai_rgb/image.tif"), options=options)
    with served(cog) as server:
        for title, network in (("COG, windows", None), ("COG, ResNet-18", NETWORK)):
            source = {"image": server.url, "network": network, "tile_size": 64}
            yield reads(folder, title, cog, lambda: server.sent.value, **source)
    clouds = {name: DATA / name / "points.laz" for name in ("lidar_ign", "lidar_fusa")}
    clouds |= {
        f"Large {kind.upper()}": large_cloud(folder / f"large.{kind}") for kind in ("laz", "las")
    }
    if shutil.which("pdal"):
        copc = clouds["lidar_fusa, COPC"] = folder / "fusa.copc.laz"
        subprocess.run(["pdal", "translate", clouds["lidar_fusa"], copc], check=True)
    for title, cloud in clouds.items():
        size = 25 if title == "lidar_ign" else 10
        with counting_clouds() as tally:
            row = reads(folder, title, cloud, tally, cloud=cloud, tile_size=size)
        yield row


def main() -> None:
    from headless import headless_qgis
    from installed import Profile

    with tempfile.TemporaryDirectory() as name, headless_qgis():
        folder = Path(name)
        interfaces = ["Python", "Processing", "`qgis_process`", "Python, with `PREDICTED`"]
        print_table(
            ["Sites", "Acquired", "Spline", *interfaces, "Peak MB"],
            rounds(folder, Profile(folder / "profile")),
        )
        print_table(
            ["Source", "MB", "Tiles", "Every tile", "First ten", "Two more"], sources(folder)
        )


if __name__ == "__main__":
    main()
