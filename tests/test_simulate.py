"""The job `simulate`."""

import csv
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from osgeo import gdal
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from support import BANDS, SAMPLE, TRUTH, files_here, line, vector, write_image
from test_learning import rng_for, seeds

from truthtrail.core.planning.paper import closest_next
from truthtrail.core.simulation import scores
from truthtrail.core.simulation.trials import Conditions, fold_trial, held_out_trial, truth_of
from truthtrail.jobs import Cancelled, Monitor, TruthTrailError, simulate

QUICK = {"days": 2, "trials": 2, "budget": 3, "strategies": ["joint"]}


def simulated(image=None, truth=None, **settings):
    return simulate(
        image or write_image(), truth or write_image("t.tif", TRUTH), **QUICK | settings
    )


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@given(seeds)
def test_the_scores_are_scikit_learns(seed):
    truth, predicted = rng_for(seed).integers(0, 4, (2, 200))
    counts = scores.confusion(truth, predicted, 5)
    expected = metrics.precision_recall_fscore_support(truth, predicted, average=None)
    np.testing.assert_allclose(scores.precision(counts)[:4], expected[0])
    np.testing.assert_allclose(scores.recall(counts)[:4], expected[1])
    assert scores.macro_f1(counts) == pytest.approx(expected[2].mean())
    assert scores.error(counts) == pytest.approx(np.mean(truth != predicted))


@given(seeds)
def test_a_trial_never_labels_its_test_set(seed):
    around = rng_for(seed).integers(0, 4, (9, 300))
    folds = [fold_trial(around, Conditions(2), seed, number) for number in range(10, 20)]
    assert sorted(np.concatenate([trial.test for trial in folds])) == list(range(300))
    for trial in (held_out_trial(around, Conditions(2), seed, 0), *folds):
        assert sorted([*trial.test, *trial.pool]) == list(range(300))
        assert set(trial.start) <= set(trial.pool)
        assert sorted(truth_of(around)[trial.start]) == [0, 0, 1, 1, 2, 2, 3, 3]
        np.testing.assert_array_equal(trial.answers, truth_of(around))


def test_noise_spoils_the_stated_share_of_answers():
    around = np.arange(9)[:, None].repeat(20_000, 1)
    wrong = held_out_trial(around, Conditions(2, wrong_labels=0.1), 0, 0).answers
    shifted = held_out_trial(around, Conditions(2, gps_error=True), 0, 0).answers
    assert np.mean(wrong != 4) == pytest.approx(0.1, abs=0.01)
    np.testing.assert_allclose(np.bincount(shifted) / 20_000, 1 / 9, atol=0.01)


def test_the_default_learns_faster_than_the_papers_best():
    inputs = SAMPLE / "image.tif", SAMPLE / "truth.tif"
    settings = {"speed": 15, "trials": 3}
    (ours,) = simulate(*inputs, strategies=["joint"], days=2, **settings).outcomes
    paper = {
        "models": ["lda"],
        "context": "max-cut",
        "strategies": ["us-tspp-filtered", "random-tsp"],
    }
    for theirs in simulate(*inputs, **paper, days=8, **settings).outcomes:
        assert ours.errors[:, -1].mean() < theirs.errors[:, -1].mean()
    assert ours.calibration[:, -1].mean() < 0.06


def test_the_papers_protocol_goes_on_until_the_pool_is_used_up():
    sparse = np.where(rng_for(0).random(TRUTH.shape) < 0.02, TRUTH, 0)
    truth = write_image("truth.tif", sparse, nodata=0)
    files = {name: f"{name}.csv" for name in ("summary", "curves", "class_scores")}
    result = simulate(write_image(), truth, protocol="paper", trials=10, label_time=30, **files)
    for outcome in result.outcomes:
        assert outcome.labels[:, -1].sum() == 9 * np.count_nonzero(sparse)
        assert np.diff(outcome.hours).max() <= 8
    summary = {row["strategy"]: row for row in rows("summary.csv")}
    hours = {name: float(row["hours_to_use_up"]) for name, row in summary.items()}
    assert len(hours) == 5
    assert hours["closest-next"] < hours["random-tsp"]
    assert len({row["error"] for row in summary.values()}) == 1
    assert len(rows("curves.csv")) == sum((o.last_days + 1).sum() for o in result.outcomes)
    assert {row["hours"] for row in rows("class_scores.csv")} == {"25", "50", "100", "best"}


def test_any_workers_give_one_result():
    alone = simulated(workers=1).outcomes[0]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for workers in (2, pool):
            np.testing.assert_array_equal(
                simulated(workers=workers).outcomes[0].confusions, alone.confusions
            )


def test_a_researchers_own_model_and_strategy_take_part():
    result = simulated(models={"1-nn": KNeighborsClassifier(1)}, strategies=[closest_next, "joint"])
    assert [o.name for o in result.outcomes] == ["1-nn, closest_next", "1-nn, joint"]


def test_a_season_can_start_from_nothing():
    (outcome,) = simulated(start_labels=0, report="report.html").outcomes
    assert outcome.errors[:, 0].min() == 1
    assert outcome.errors[:, -1].max() < 0.5


def test_a_road_lets_a_season_make_more_stops():
    road = vector([(line((40, 0), (40, 99)), None), (line((0, 50), (40, 50), (79, 50)), None)])
    on_foot, by_car = (
        simulated(strategies=["random-tsp"], speed=1, roads=roads) for roads in (None, road)
    )
    assert by_car.outcomes[0].labels[:, -1].sum() > on_foot.outcomes[0].labels[:, -1].sum()


def test_a_pixel_size_stands_in_for_a_crs():
    bare = (
        write_image("bare.tif", crs=None, grid=None),
        write_image("b.tif", TRUTH, crs=None, grid=None),
    )
    with pytest.raises(TruthTrailError, match="Give PIXEL_SIZE"):
        simulated(*bare)
    sized, placed = (
        simulated(*inputs, strategies=["random-tsp"], pixel_size=size).outcomes[0]
        for inputs, size in ((bare, 30), ((), None))
    )
    np.testing.assert_allclose(sized.hours, placed.hours, rtol=1e-3)


@pytest.mark.parametrize("grid", [(7e5, 30, 0, 396e4, 0, -30), (7e5, 24, 18, 396e4, 18, -24)])
def test_truth_on_another_grid_is_laid_over_the_image(grid):
    image, truth = write_image(grid=grid), write_image("t.tif", TRUTH, grid=grid, nodata=0)
    gdal.Warp("older.tif", truth, dstSRS="EPSG:4326", xRes=4e-5, yRes=4e-5)
    np.testing.assert_array_equal(
        simulated(image, "older.tif").outcomes[0].confusions,
        simulated(image, truth).outcomes[0].confusions,
    )


def test_the_report_stands_alone_and_keeps_text_as_text():
    truth = gdal.Open(write_image("t.tif", TRUTH), gdal.GA_Update)
    truth.GetRasterBand(1).SetMetadata({"CLASS_1": "<script>go()</script>", "CLASS_5": "=1+1"})
    del truth
    simulated(truth="t.tif", trials=1, report="report.html", class_scores="classes.csv")
    report = Path("report.html").read_text()
    assert "<script" not in report
    assert "&lt;script&gt;go()" in report
    assert "nan" not in re.sub(r'href="data:[^"]*"', "", report)
    assert not re.search(r'(src|href)="(?!data:)', report)
    assert "'=1+1" in {row["class"] for row in rows("classes.csv")}


def test_cancel_reaches_a_running_trial():
    inputs, polls = (write_image(), write_image("t.tif", TRUTH)), iter(range(10**9))
    before = files_here()
    with pytest.raises(Cancelled):
        simulated(
            *inputs, days=1000, report="r.html", monitor=Monitor(cancelled=lambda: next(polls) > 80)
        )
    assert files_here() == before


@pytest.mark.parametrize(
    ("truth", "settings", "message"),
    [
        (BANDS, {}, "several bands"),
        (BANDS[0] / 7, {}, "holds fractions"),
        (TRUTH * 0 + 1, {}, "two classes or more"),
        (np.arange(8000.0).reshape(80, 100), {}, "limit is 250"),
        (TRUTH, {"budget": 0.1}, "too small for any stop"),
        (TRUTH, {"days": 0}, "DAYS is 0"),
        (TRUTH, {"wrong_labels": 10}, "WRONG_LABELS is 10"),
        (TRUTH, {"strategies": []}, "one or more"),
        (TRUTH, {"protocol": "mine"}, "PROTOCOL is 'mine'"),
    ],
)
def test_bad_input_is_named(truth, settings, message):
    with pytest.raises(TruthTrailError, match=message):
        simulated(truth=write_image("t.tif", truth), **settings)
