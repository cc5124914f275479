"""The job `make_map`."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from osgeo import gdal
from scipy.special import entr
from support import GRID, SAMPLE, assert_same_map, box, mapped, read_raster, vector

from truthtrail.core import options
from truthtrail.jobs import TruthTrailError, rendering

SAMPLE_INPUTS = (SAMPLE / "image.tif", SAMPLE / "labels.gpkg", "class")


@pytest.mark.parametrize("model", options.MODELS)
@pytest.mark.parametrize("context", options.CONTEXTS)
def test_the_three_rasters_agree(model, context):
    result = mapped(model=model, context=context)
    codes = np.array([entry.code for entry in result.legend])
    np.testing.assert_allclose(result.probabilities.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(result.entropy, entr(result.probabilities).sum(axis=0), atol=1e-4)
    np.testing.assert_array_equal(result.classes, codes[result.probabilities.argmax(axis=0)])
    assert gdal.Open("entropy.tif").GetGeoTransform() == GRID


def test_the_sample_is_mapped_far_better_than_chance():
    result = mapped(*SAMPLE_INPUTS)
    truth = gdal.Open(str(SAMPLE / "truth.tif"))
    names = truth.GetRasterBand(1).GetMetadata()
    code_of = {name: int(key[6:]) for key, name in names.items() if key.startswith("CLASS_")}
    as_truth = np.array([0, *(code_of[name] for name in result.names)])[result.classes]
    assert np.mean(as_truth == read_raster(SAMPLE / "truth.tif")) > 0.45


@pytest.mark.parametrize("context", options.CONTEXTS)
def test_no_block_border_shows(context, monkeypatch):
    whole = mapped(context=context)
    monkeypatch.setattr(rendering, "block_side", lambda *_: 32)
    assert_same_map(mapped(context=context), whole, 1e-4)


def test_any_workers_give_the_same_bits():
    alone = mapped(*SAMPLE_INPUTS, workers=1).probabilities
    np.testing.assert_array_equal(mapped(*SAMPLE_INPUTS, workers=3).probabilities, alone)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        np.testing.assert_array_equal(mapped(*SAMPLE_INPUTS, workers=pool).probabilities, alone)


def test_an_area_limits_the_pixels_but_not_the_labels():
    whole, part = mapped(), mapped(area=vector([(box(10, 20, 30, 50), None)]))
    expected = np.full_like(whole.entropy, np.nan)
    expected[10:30, 20:50] = whole.entropy[10:30, 20:50]
    np.testing.assert_allclose(part.entropy, expected, atol=1e-4)


def test_compression_loses_nothing():
    np.testing.assert_array_equal(mapped().probabilities, mapped(compress=True).probabilities)
    assert gdal.Open("entropy.tif").GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "svm"}, "MODEL is 'svm'. Choose one of 'gp'"),
        ({"context": "wide"}, "CONTEXT is 'wide'"),
        ({"seed": -1}, "SEED is -1"),
        ({"area": vector([(box(500, 500, 600, 600), None)])}, "AREA .* wholly outside"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(TruthTrailError, match=message):
        mapped(**settings)


def test_the_default_beats_a_forest_by_three_points(data, tmp_path):
    from benchmarks.accuracy import errors
    from benchmarks.rivals import rival_features
    from benchmarks.scenes import Scene

    scene = Scene(data / "nc_landsat")
    features = rival_features(scene.image)
    ours, forest, _ = np.mean([errors(scene, features, seed, tmp_path) for seed in range(3)], 0)
    assert ours <= forest - 3
