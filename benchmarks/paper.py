"""The paper's own experiment on Kennedy Space Center, over its range of speeds and label times.

scripts/with-qgis python -m benchmarks.paper
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; the trials fill the cores

from concurrent.futures import ProcessPoolExecutor

from truthtrail.core.simulation.scores import mean_and_interval
from truthtrail.jobs import simulate

from .measures import print_table
from .scenes import DATA

SCENE = DATA / "ksc_176band"


def rows(pool):
    for speed, minutes, trials in ((80, 10, 50), (15, 10, 10), (80, 50, 10), (15, 50, 10)):
        # The scene has data only at its labelled pixels, where any context gives the answer away.
        settings = {"speed": speed, "label_time": minutes, "trials": trials, "context": "none"}
        inputs = SCENE / "image.tif", SCENE / "reference.tif"
        for outcome in simulate(*inputs, protocol="paper", workers=pool, **settings).outcomes:
            errors = 100 * outcome.errors
            early = [outcome.after_hours(errors, hours * minutes / 10) for hours in (25, 100)]
            shown = (*early, errors[:, errors.mean(axis=0).argmin()], errors[:, -1])
            yield [
                f"{speed} km/h, {minutes} min",
                f"`{outcome.strategy}`",
                *("{:.1f} ± {:.1f}".format(*mean_and_interval(values)) for values in shown),
                f"{outcome.hours[:, -1].mean():,.0f}",
            ]


if __name__ == "__main__":
    with ProcessPoolExecutor() as executor:
        print_table(
            ["Costs", "Strategy", "Early", "Later", "Lowest", "Final", "Hours to use up the pool"],
            rows(executor),
        )
