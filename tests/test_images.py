"""Images as users bring them."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from support import (
    BANDS,
    GRID,
    HEIGHT,
    LABELLED,
    WIDTH,
    assert_same_map,
    mapped,
    points,
    vector,
    write_image,
)

from truthtrail.jobs import TruthTrailError

HOLE = np.zeros((HEIGHT, WIDTH), bool)
HOLE[10:30, 12:40] = True


def with_alpha(path):
    opacity = np.where(HOLE, 0, 255)[None]
    return write_image(
        path, np.vstack([BANDS, opacity]).astype("u1"), options="-colorinterp_7 alpha"
    )


def with_mask(path):
    image = gdal.Open(write_image(path), gdal.GA_Update)
    image.CreateMaskBand(gdal.GMF_PER_DATASET)
    image.GetRasterBand(1).GetMaskBand().WriteArray(np.where(HOLE, 0, 255))
    return path


def filled(value, **settings):
    return lambda path: write_image(path, np.where(HOLE, value, BANDS.astype("f8")), **settings)


@pytest.mark.parametrize(
    "write",
    [
        filled(np.nan),
        filled(np.inf),
        filled(-9.2e18, nodata=-9.2e18),
        filled(-1.7e308),
        filled(0.1, nodata=0.1),
        with_alpha,
        with_mask,
    ],
)
def test_every_kind_of_nodata_is_masked_and_stays_out_of_its_neighbours(write):
    result = mapped(write("image.tif"))
    nodata = gdal.Info("classes.tif", format="json")["bands"][0]["noDataValue"]
    np.testing.assert_array_equal(np.isnan(result.entropy), HOLE)
    np.testing.assert_array_equal(result.classes == nodata, HOLE)
    assert result.labelled_pixels == sum(not HOLE[row, column] for row, column, _ in LABELLED)
    assert "on nodata" in result.log
    assert_same_map(result, mapped(filled(-1, nodata=-1)("plain.tif")))


def test_pixels_that_lack_some_bands_are_mapped_and_trained_on():
    cloudy = BANDS.copy()
    cloudy[:2, HOLE] = np.nan
    result, clear = mapped(write_image(bands=cloudy)), mapped()
    assert np.isfinite(result.entropy).all()
    assert result.labelled_pixels == len(LABELLED)
    assert "7.0% of the pixels lack some bands" in result.log
    assert np.mean(result.classes[HOLE] == clear.classes[HOLE]) > 0.85


@pytest.mark.parametrize(
    ("band", "reason"),
    [
        (BANDS[0] * 0 + 7, "is constant"),
        (BANDS[0] * np.nan, "is all nodata"),
        (BANDS[2], "is a copy"),
    ],
)
def test_a_useless_band_is_left_out(band, reason):
    result = mapped(write_image(bands=np.vstack([BANDS, band[None]])))
    assert f"Band 7 {reason}" in result.log
    assert_same_map(result, mapped())


def test_a_band_that_an_envi_header_calls_bad_is_left_out():
    noise = np.random.default_rng(0).random((1, HEIGHT, WIDTH), "f4")
    write_image("cube.img", np.vstack([noise, BANDS]), options="-of ENVI")
    Path("cube.img.aux.xml").unlink(missing_ok=True)
    Path("cube.hdr").write_text(Path("cube.hdr").read_text() + "bbl = {0, 1, 1,\n 1, 1, 1, 1}\n")
    result = mapped("cube.img")
    assert "Band 1 is listed as bad" in result.log
    assert_same_map(result, mapped())


def test_the_scale_of_a_band_does_not_matter():
    scales = np.array([1e-4, 1, 300, 0.01, 1, 1e6])[:, None, None]
    assert_same_map(mapped(write_image(bands=(BANDS + 2000) * scales)), mapped(), 0.02)


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("tiled.tif", "-co TILED=YES -co COMPRESS=LZW -ot UInt16"),
        ("cloud.tif", "-of COG"),
        ("cube.img", "-of ENVI -co INTERLEAVE=BIP"),
        ("cube.nc", "-of netCDF"),
        ("view.vrt", "-of VRT"),
        ("l'été à Zürich.tif", ""),
    ],
)
def test_the_format_does_not_matter(path, options):
    gdal.Translate(path, write_image(), options=options)
    assert_same_map(mapped(path), mapped())


def test_single_band_files_are_stacked():
    files = [write_image(f"B{number}.tif", band) for number, band in enumerate(BANDS)]
    assert_same_map(mapped(files), mapped())
    with pytest.raises(TruthTrailError, match="not single bands on one grid"):
        mapped([*files, write_image("small.tif", BANDS[0, :10])])


@pytest.mark.parametrize("count", [1, 400])
def test_any_number_of_bands_is_mapped(count):
    rng = np.random.default_rng(0)
    bands = np.tensordot(rng.random((count, 6)), BANDS, 1) + rng.random((count, HEIGHT, WIDTH))
    result = mapped(write_image(bands=bands.astype("f4")))
    assert np.mean([result.classes[row, column] == value for row, column, value in LABELLED]) > 0.8


@pytest.mark.parametrize("grid", [(7e5, 24, 18, 396e4, 18, -24), (7e5, 30, 0, 396e4, 0, 30)])
def test_a_rotated_or_south_up_grid_gives_the_same_pixels(grid):
    result = mapped(write_image(grid=grid), vector(points(grid)))
    assert gdal.Open("classes.tif").GetGeoTransform() == grid
    assert_same_map(result, mapped())


@pytest.mark.parametrize("grid", [GRID, None])
def test_an_image_without_a_crs_is_mapped(grid):
    labels = vector(points(grid or (0, 1, 0, 0, 0, -1)), crs="")
    assert_same_map(mapped(write_image(crs=None, grid=grid), labels), mapped())


@pytest.mark.parametrize(("path", "options"), [("cut.tif", ""), ("cut.img", "-of ENVI")])
def test_a_cut_off_image_is_refused_by_name(path, options):
    file = Path(write_image(path, options=options))
    file.write_bytes(file.read_bytes()[:150_000])
    with pytest.raises(TruthTrailError, match=f"'{path}'.*whole"):
        mapped(path)
    assert not Path("classes.tif").exists()


@pytest.mark.parametrize(("value", "problem"), [(np.nan, "all nodata"), (3, "same everywhere")])
def test_a_blank_image_is_refused(value, problem):
    with pytest.raises(TruthTrailError, match=problem):
        mapped(write_image(bands=np.full_like(BANDS, value)))
