"""The fast arithmetic beside slow and obvious versions of it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from truthtrail.core import options
from truthtrail.core.learning import gaussian_process
from truthtrail.core.learning.bands import fit_best_basis, fit_pca
from truthtrail.core.learning.features import Examples, FeatureSpace, Group
from truthtrail.core.learning.filters import box_sum, trimmed
from truthtrail.core.learning.gaussian_process import JITTER, GaussianProcess
from truthtrail.core.learning.kernel import (
    NOISE_VARIANCE,
    LocalSum,
    local_correlation,
    scene_kernel,
)
from truthtrail.core.learning.max_cut import MaxCut
from truthtrail.core.learning.models import learner_for
from truthtrail.core.learning.validation import deal_folds
from truthtrail.core.linear import multiply, product
from truthtrail.core.planning.joint import NOISE, VarianceReduction
from truthtrail.core.windows import Window

seeds = st.integers(0, 2**31 - 1)
rng_for = np.random.default_rng


def blobs(count, class_count=3, seed=0, patch_size=1):
    """A feature space, and examples of classes that lie well apart in it."""
    rng = rng_for(seed)
    centres = 4 * np.eye(8)[:, :class_count]

    def draw(classes):
        return (centres[:, classes] + rng.normal(size=(8, len(classes)))).astype("f4")

    patches = np.arange(count) // patch_size
    space = FeatureSpace((Group(5), Group(3)), False, draw(np.arange(500) % class_count))
    return space, Examples(draw(patches % class_count), patches % class_count, patches)


def prior(process, a, b):
    a, b = process.kernel.metric(a).T, process.kernel.metric(b).T
    return 4 + np.linalg.norm(a, axis=1)[:, None] + np.linalg.norm(b, axis=1) - cdist(a, b)


def posterior(process, known, noise, a, b):
    inverse = np.linalg.inv(prior(process, known, known) + np.diag(noise))
    return prior(process, a, b) - prior(process, a, known) @ inverse @ prior(process, known, b)


@given(seeds, st.integers(1, 90), st.integers(1, 90), st.integers(0, 900))
def test_multiply_is_the_matrix_product(seed, rows, inner, count):
    a, b = (rng_for(seed).normal(size=s).astype("f4") for s in ((rows, inner), (inner, count)))
    np.testing.assert_allclose(multiply(a, b), a @ b, atol=1e-3)
    for orders in ("CC", "CF", "FC", "FF"):
        np.testing.assert_allclose(product(*map(np.copy, (a, b), orders)), a @ b, atol=1e-3)


@given(seeds, st.sampled_from([3, 5, 7, 15]), st.integers(15, 40), st.integers(15, 40))
def test_box_sum_is_a_box_filter(seed, side, height, width):
    planes = rng_for(seed).random((2, height, width))
    expected = trimmed(uniform_filter(planes, (1, side, side)), side // 2) * side**2
    np.testing.assert_allclose(box_sum(planes, side), expected)


def test_a_missing_band_is_inferred_from_the_others():
    rng = rng_for(0)
    bands = (rng.normal(size=(6, 2)) @ rng.normal(size=(2, 3000))).astype("f4")
    cloudy = bands.copy()
    cloudy[:2, :500] = cloudy[4, 300:900] = np.nan
    reduce = fit_pca(cloudy)
    np.testing.assert_allclose(reduce(cloudy)[:2], reduce(bands)[:2], atol=0.3)


@pytest.mark.parametrize("model", [*options.MODELS, KNeighborsClassifier(1)], ids=str)
@pytest.mark.parametrize(("count", "class_count"), [(2, 2), (3, 3), (60, 2), (60, 5)])
def test_every_model_gives_probabilities_that_follow_the_labels(model, count, class_count):
    space, examples = blobs(count, class_count)
    shares, again = (
        learner_for(model)(space, examples, rng_for(0)).probabilities(space.sample) for _ in "12"
    )
    assert shares.shape == (class_count, 500)
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_array_equal(shares, again)
    right = np.mean(shares.argmax(axis=0) == np.arange(500) % class_count)
    assert right > (0.85 if count == 60 else 1.1 / class_count)


def test_the_process_has_the_textbook_covariance():
    space, examples = blobs(40)
    process = GaussianProcess(scene_kernel(space), examples, rng_for(0))
    a, b = space.sample[:, :30], space.sample[:, 20:70]
    expected = posterior(process, examples.features, [NOISE_VARIANCE] * 40, a, b)
    np.testing.assert_allclose(process.covariances(a, b)[0], expected, atol=0.02)


def test_held_out_classes_are_those_of_a_fit_without_the_patch():
    space, examples = blobs(90, patch_size=3)
    noisy = Examples(examples.features, rng_for(1).integers(0, 3, 30).repeat(3), examples.patches)
    process = GaussianProcess(scene_kernel(space), noisy, rng_for(0))
    one_hot = np.eye(3)[noisy.classes]
    base, scores = 1 / 3, np.empty((90, 3))
    for patch in range(30):
        out, rest = noisy.patches == patch, noisy.patches != patch
        known = noisy.features[:, rest]
        covariance = prior(process, known, known) + NOISE_VARIANCE * np.eye(87)
        weights = np.linalg.solve(covariance, one_hot[rest] - base)
        scores[out] = prior(process, noisy.features[:, out], known) @ weights + base
    assert np.mean(process.classifier().held_out == scores.argmax(axis=1)) > 0.96


def test_labels_beyond_the_inducing_points_still_count(monkeypatch):
    monkeypatch.setattr(gaussian_process, "MOST_INDUCING_POINTS", 12)
    space, examples = blobs(3000)
    wrong = np.where(np.arange(3000) % 5 < 2, rng_for(0).integers(0, 3, 3000), examples.classes)
    noisy = Examples(examples.features, wrong, examples.patches)
    shares = (
        GaussianProcess(scene_kernel(space), noisy, rng_for(0))
        .classifier()
        .probabilities(space.sample)
    )
    assert np.mean(shares.argmax(axis=0) == np.arange(500) % 3) > 0.95


def test_a_site_is_worth_the_variance_that_it_removes_given_those_taken():
    space, examples = blobs(20)
    process = GaussianProcess(scene_kernel(space), examples, rng_for(0))
    sites, targets = space.sample[:, :15], space.sample[:, 100:160]
    weights = rng_for(0).random(60)

    def variance(taken):
        known = np.hstack([examples.features, sites[:, taken]])
        noise = [NOISE_VARIANCE + JITTER] * 20 + [NOISE] * len(taken)
        return np.average(np.diag(posterior(process, known, noise, targets, targets)), 0, weights)

    gains = VarianceReduction(*process.covariances(targets, sites), weights)
    for site in (3, 7, 11):
        gains.take(site)
    expected = [variance([3, 7, 11]) - variance([3, 7, 11, site]) for site in range(15)]
    np.testing.assert_allclose(gains.values, expected, rtol=0.01, atol=1e-4)  # float32


@given(seeds, st.integers(1, 7))
def test_no_patch_is_in_two_folds(seed, patch_size):
    _, examples = blobs(70, seed=seed, patch_size=patch_size)
    folds = deal_folds(examples, rng_for(seed))
    assert len(set(zip(examples.patches, folds))) == len(set(examples.patches))
    assert len(set(folds)) == 5


@given(seeds)
def test_passing_over_far_anchors_changes_no_local_sum(seed):
    rng = rng_for(seed)
    anchors, positions = (rng.integers(10_000, 10_400, (2, n)).astype("f4") for n in (60, 3000))
    weights = rng.normal(size=(3, 60)).astype("f4")
    taper = np.maximum(1 - cdist(anchors.T, positions.T) / 45, 0) ** 4
    np.testing.assert_allclose(local_correlation(anchors, positions), taper, atol=1e-5)
    np.testing.assert_allclose(LocalSum(weights, anchors)(positions), weights @ taper, atol=1e-4)


def test_best_basis_merges_runs_of_bands_that_move_together():
    rng = rng_for(0)
    run_of = np.repeat(np.arange(20), rng.integers(1, 6, 20))
    bands = rng.normal(size=(20, 900))[run_of] + 0.1 * rng.normal(size=(len(run_of), 900))
    merged = {tuple(np.flatnonzero(axis)) for axis in fit_best_basis(bands).axes}
    assert merged == {tuple(np.flatnonzero(run_of == run)) for run in range(20)}


def test_max_cut_averages_on_a_pixels_own_side_of_an_edge():
    fields = np.where(np.add.outer(np.arange(30), np.arange(30)) < 30, 0, 10)[None].repeat(2, 0)
    noisy = (fields + rng_for(0).normal(size=fields.shape)).astype("f4")
    context = MaxCut(noisy.reshape(2, -1), rng_for(0))
    means = context.describe(noisy, np.ones((30, 30), bool), Window(2, 2, 28, 28)).of_pixels[2:]
    at_edge = np.isin(np.add.outer(np.arange(2, 28), np.arange(2, 28)), (29, 30))
    assert np.abs(means - trimmed(fields, 2))[:, at_edge].max() < 1  # a box mean is 4 off
