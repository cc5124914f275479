"""What prices and side information gain, on the sets that have an image.

scripts/with-qgis python -m benchmarks.tile_terms
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; the trials fill the cores

import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np
from osgeo import gdal

from truthtrail.core.sensing.boundary import Boundary
from truthtrail.core.sensing.pool import Market
from truthtrail.core.sensing.rounds import Eve, Method
from truthtrail.core.simulation.tile_campaign import Player, play_trial
from truthtrail.geodata.outputs import Outputs
from truthtrail.jobs import Monitor
from truthtrail.jobs.supply import Supply
from truthtrail.jobs.terms import Terms
from truthtrail.jobs.tile_sites import field_names
from truthtrail.jobs.tile_world import Survey

from .measures import print_table, spread
from .scenes import DATA
from .tile_sets import TUNED, tile_set

SETS, TRIALS, ROUNDS = ("nc_landsat", "dubai_rgb", "zanzibar_rgb"), 20, 50
QUIET = Monitor(warn=str)


def world_of(name, **terms):
    given = tile_set(name)
    sites, fields, truth = (given.pop(key, None) for key in ("sites", "feature_fields", "truth"))
    survey = Survey(sites, field_names(fields), None, truth, None, Terms(**terms), Supply(**given))
    return survey.world(Outputs(), QUIET)[1]


class PriceBlind(Boundary):
    """The default, shown every site on offer as free."""

    def acquire(self, basket, count):
        true_prices = basket.prices
        basket.prices = lambda *sites: np.where(np.isfinite(true_prices(*sites)), 0, np.inf)
        super().acquire(basket, count)


def markets(world):
    """Prices that vary from site to site; and orders that are squares, a tenth of the area wide."""
    count, positions = len(world.classes), world.terrain.positions.T
    squares = (positions - positions.min(axis=0)) // (np.ptp(positions, axis=0).max() / 9.99)
    orders = np.unique(squares @ (1, 10), return_inverse=True)[1]
    return {
        "By site": Market(
            np.arange(count), np.random.default_rng(0).lognormal(0, 1, count), np.inf
        ),
        "By order": Market(orders, np.ones(orders.max() + 1), np.inf),
    }


def priced(world, number):
    """Of the default and the blind one: the final error, and what was spent after the start."""
    players = [Player(Method.of(strategy, "gp"), 2) for strategy in (Boundary, PriceBlind)]
    curves = play_trial(world, players, 10, ROUNDS, QUIET, (0, number))
    return curves[:, -1, 0], curves[:, -1, 3] - curves[:, 0, 3]


def predicted_error(world, number):
    """The error of `PREDICTED` at the end, over the sites that could be acquired."""
    pools, method = [], Method.of("boundary", "gp")

    def watched(belief, *more):
        pools.append(belief.pool)
        return Boundary(belief, *more)

    play_trial(
        world, [Player(method._replace(strategy=watched), 2)], 10, ROUNDS, QUIET, (0, number)
    )
    site_at = {place.tobytes(): site for site, place in enumerate(world.terrain.positions.T)}
    sites = [site_at[place.tobytes()] for place in pools[-1].terrain.positions.T]
    return np.mean(Eve(pools[-1], method, (0,), QUIET).predictions()[0] != world.classes[sites])


def price_rows(workers):
    for name in SETS:
        world = world_of(name)
        for title, market in markets(world).items():
            task = partial(priced, replace(world, market=market))
            errors, spent = np.swapaxes(list(workers.map(task, range(TRIALS))), 0, 1)
            share = spent[:, 0].mean() / spent[:, 1].mean()
            yield [
                f"`{name}`",
                title,
                f"{share:.0%}",
                spread(100 * (errors[:, 0] - errors[:, 1]), "+"),
            ]


def side_rows(workers, folder):
    for name in SETS:
        worlds = [world_of(name)]
        for tiles in (1, 3):
            coarse, side = f"{folder}/{name}-{tiles}.tif", tiles * TUNED[name][0]
            image = str(DATA / name / "image.tif")
            gdal.Translate(coarse, image, xRes=side, yRes=side, resampleAlg="average")
            worlds.append(world_of(name, side_image=coarse))
        without, *helped = (
            100 * np.array(list(workers.map(partial(predicted_error, world), range(TRIALS))))
            for world in worlds
        )
        yield [f"`{name}`", spread(without), *(spread(errors - without, "+") for errors in helped)]


def main():
    with (
        ProcessPoolExecutor(mp_context=get_context("spawn")) as workers,
        tempfile.TemporaryDirectory() as folder,
    ):
        print_table(["Set", "Prices", "Spending", "Error, points"], price_rows(workers))
        headings = ["Set", "Error without", "A pixel a tile", "A pixel for 3 x 3 tiles"]
        print_table(headings, side_rows(workers, folder))


if __name__ == "__main__":
    main()
