"""Whether what `record` says of a map holds, in real campaigns on scenes with known truth.

scripts/with-qgis python -m benchmarks.stopping
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; the campaigns fill the cores

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from truthtrail.core.learning.outlook import ACCURACY_MARGIN
from truthtrail.jobs import Monitor, make_map, new_campaign, plan, record

from .crews import Oracle
from .measures import print_table
from .scenes import DATA, Scene

DAYS, SEEDS = 9, (11, 12, 13, 14)  # the rules were set with seed 0
QUIET = Monitor(info=str, warn=str)
NC = DATA / "nc_landsat"


class Case(NamedTuple):
    scene: str
    settings: dict
    wrong: float = 0


CASES = {
    "`nc_landsat`": Case("nc_landsat", {"speed": 15}),
    "by road and on foot": Case("nc_landsat", {"roads": NC / "roads.gpkg"}),
    "from 34 polygons": Case("nc_landsat", {"speed": 15, "labels": NC / "labels.gpkg"}),
    "a tenth of the labels wrong": Case("nc_landsat", {"speed": 15}, 0.1),
    "`zion_north`": Case("zion_north", {"speed": 30}),
    "`dubai_rgb`": Case("dubai_rgb", {"speed": 4}),
}


def season(name, seed):
    """(days, 5) in per cent: the true accuracy, a crew's agreement with the map, the accuracy and
    the gain that were said, and the labels that were flagged."""
    case, rows = CASES[name], []
    scene = Scene(DATA / case.scene)
    truth, quiet = scene.truth(), {"monitor": QUIET, "workers": 1}
    crew, others = (
        Oracle(truth, scene.image, case.wrong, seed),
        len(np.unique(truth[truth > 0])) - 1,
    )
    with TemporaryDirectory() as folder:
        file, classes = Path(folder, "season.gpkg"), Path(folder, "classes.tif")
        given = {"home": scene.centre, "seed": seed, "class_field": "id", **case.settings}
        new_campaign(file, scene.image, copy=False, monitor=QUIET, **given)
        for _ in range(DAYS):
            made = record(file, crew.answers(plan(campaign=file, **quiet).stops), **quiet)
            make_map(campaign=file, classes=classes, **quiet)
            right = (gdal.Open(str(classes)).ReadAsArray() == truth)[truth > 0].mean()
            agreement = right * (1 - case.wrong) + (1 - right) * case.wrong / others
            flagged = len(made.flagged) / made.taken
            rows.append([right, agreement, made.outlook.accuracy, made.outlook.gain, flagged])
    return 100 * np.array(rows, float)


def figures(seasons):
    right, agreement, said, promised, flagged = np.moveaxis(seasons, -1, 0)
    excess = (said - agreement)[~np.isnan(said)]
    is_shown = ~np.isnan(promised[:, :-1])
    promised, gained = promised[:, :-1][is_shown], np.diff(right)[is_shown]
    return [
        f"{excess.mean():+.1f}",
        f"{excess.min():+.1f} to {excess.max():+.1f}",
        f"{(np.abs(excess) <= 100 * ACCURACY_MARGIN).mean():.0%}",
        f"{promised.mean():.2f}",
        f"{gained.mean():.2f}",
        f"{(np.abs(promised - gained) <= 1).mean():.0%}",
        f"{flagged[~np.isnan(said)].mean():.1f}",
    ]


def main():
    with ProcessPoolExecutor() as pool:
        runs = {name: [pool.submit(season, name, seed) for seed in SEEDS] for name in CASES}
        played = {name: np.array([run.result() for run in each]) for name, each in runs.items()}
    played["all"] = np.concatenate(list(played.values()))
    headings = ["Campaign", "Accuracy said, less true", "Its range", "Within the margin"]
    headings += ["Gain said", "Gain found", "Within a point", "Labels flagged, %"]
    print_table(headings, [[name, *figures(seasons)] for name, seasons in played.items()])


if __name__ == "__main__":
    main()
