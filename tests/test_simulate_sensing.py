"""Simulated tile campaigns."""

import csv
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLE, write_image
from tile_support import FIELDS, NORTH, WEST, Plain, town, write_cloud

from truthtrail.core import options
from truthtrail.core.progress import Monitor
from truthtrail.core.sensing.pool import Market, Terrain
from truthtrail.core.sensing.rounds import STRATEGIES, Method
from truthtrail.core.simulation.tile_campaign import Player, TileWorld, play_trial
from truthtrail.jobs import TruthTrailError, simulate_sensing


def known(count=150):
    return Plain(count, acquired=count, labelled=count)


def simulated(plain, **settings):
    return simulate_sensing(
        plain.layer(), FIELDS, "class", **{"rounds": 6, "trials": 2, **settings}
    )


@pytest.mark.parametrize("name", options.SENSING_STRATEGIES)
def test_features_that_are_never_acquired_change_no_choice(name):
    plain, pools = known(), []

    def watched(belief, rng, monitor):
        pools.append(belief.pool)
        return STRATEGIES[name](belief, rng, monitor)

    def play(world):
        play_trial(world, [Player(Method.of(watched, "logistic"), 2)], 10, 12, Monitor(), (0,))
        return pools[-1]

    terrain = Terrain.of(plain.places, np.empty((0, 150)))
    world = TileWorld(terrain, Market.free(150), plain.features.T, plain.truth - 1)
    first = play(world)
    is_seen = np.isin(plain.features[:, 0], first.features[0])
    second = play(replace(world, descriptions=np.where(is_seen, plain.features.T, 1e6)))
    assert is_seen.sum() == 34
    assert first.acquired.tolist() == second.acquired.tolist()
    assert first.classes.tolist() == second.classes.tolist()


def test_the_protocol_is_the_papers_and_every_contender_has_the_same_start():
    files = {"report": "report.html", "summary": "summary.csv", "curves": "curves.csv"}
    played = simulated(known(), rounds=15, **files)
    ends = {o.name: (o.rounds, o.tiles[0, -1], o.labels[0, -1]) for o in played.outcomes}
    assert ends == {
        "gp, boundary": (15, 40, 24),
        "logistic, sal": (15, 40, 24),
        "logistic, random 2": (15, 40, 24),
        "logistic, random 4": (15, 70, 24),
        "logistic, random 8": (11, 98, 20),
        "logistic, random-labels": (15, 25, 25),
    }
    assert len({tuple(outcome.errors[:, 0]) for outcome in played.outcomes[1:]}) == 1
    rows = list(csv.DictReader(Path("summary.csv").read_text().splitlines()))
    excess = played.outcomes[4].errors[:, 1:] - played.outcomes[0].errors[:, 1:12]
    assert float(rows[4]["excess"]) == pytest.approx(excess.mean(), abs=1e-6)
    assert len(Path("curves.csv").read_text().splitlines()) == 1 + 2 * (5 * 16 + 12)
    assert Path("report.html").read_text().count("<svg") == 3


def test_the_histogram_tells_smooth_ground_from_shuffled():
    plain = known(400)
    plain.features += 9 * np.eye(3)[plain.truth - 1]
    settings = {"rounds": 1, "strategies": ["boundary"], "report": "report.html"}
    assert np.median(simulated(plain, **settings).smoothness) < 0.4
    assert "much alike" in Path("report.html").read_text()
    plain.places = np.random.default_rng(0).permutation(plain.places)
    assert np.median(simulated(plain, **settings).smoothness) == pytest.approx(1, abs=0.1)
    assert "no better than random" in Path("report.html").read_text()


def test_the_default_beats_the_paper_on_the_sample():
    ours, paper = simulate_sensing(
        image=SAMPLE / "image.tif",
        truth=SAMPLE / "truth.tif",
        tile_size=342,
        strategies=["boundary", "sal"],
        rounds=40,
        trials=4,
    ).outcomes
    assert paper.excess_over(ours).mean() > 0.02


def test_a_cloud_is_played_with_words_from_each_trials_start():
    truth = write_image("truth.tif", np.array([[1, 2]], "u1"), grid=(WEST, 60, 0, NORTH, 0, -60))
    cloud = write_cloud("town.laz", town())
    played = simulate_sensing(cloud=cloud, truth=truth, tile_size=10, rounds=4, trials=2)
    assert max(outcome.errors[:, -1].max() for outcome in played.outcomes) < 0.1


def test_processes_play_the_same_trials_as_threads():
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        far = simulated(known(), workers=processes, models="gp").outcomes
    near = simulated(known(), workers=1, models=["gp"]).outcomes
    assert [o.errors.tolist() for o in far] == [o.errors.tolist() for o in near]


def test_prices_are_counted_and_names_stay_text():
    sites = replace(known().layer(price=[3] * 150), name="<script>")
    terms = {"price_field": "price", "spending_limit": 50}
    played = simulate_sensing(sites, FIELDS, "class", rounds=6, trials=1, report="r.html", **terms)
    assert {outcome.spent.max() for outcome in played.outcomes} == {48}
    assert "<script>" not in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("plain", "settings", "message"),
    [
        (known(20), {}, "Only 20 sites"),
        (Plain(labelled=1), {}, "fewer than two classes"),
        (known(), {"truth": "truth.tif"}, "either TRUTH or CLASS_FIELD"),
        (known(), {"random_tiles": "2,x"}, "RANDOM_TILES is '2,x'"),
        (known(), {"price_field": "class", "spending_limit": 5}, "starting pool costs more"),
        (known(), {"strategies": ["joint"]}, "STRATEGIES is 'joint'"),
    ],
)
def test_mistakes_are_named(plain, settings, message):
    with pytest.raises(TruthTrailError, match=message):
        simulated(plain, **settings)
