"""The three sources of features, on real files."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from support import BANDS, CRS, GRID, box, moved, point, ring, vector, write_image
from tile_support import NORTH, WEST, computed, town, write_cloud, write_network

from benchmarks.file_server import served
from truthtrail.core.sensing.surfaces import describe_surface
from truthtrail.geodata.tiles import cloud_file
from truthtrail.jobs import Monitor, TruthTrailError, features

RGB = BANDS[:3].astype("u1")
FOOT = 1200 / 3937


def tiles(*boxes):
    return vector([(box(*edges), {}) for edges in boxes])


def moments(pixels):
    pixels = pixels.reshape(len(pixels), -1)
    return np.append(np.nanmean(pixels, axis=1), np.nanstd(pixels, axis=1))


class Northing:
    crs = ""

    def describe(self, tile):
        x, y = tile.vertices.mean(axis=0) - (WEST, NORTH)
        return [x, y] if x < 1e4 else None


@pytest.fixture(params=["windows", "network", "cloud", "own"])
def source(request):
    fine = (WEST, 1.2, 0, NORTH, 0, -0.75)
    return {
        "windows": lambda: {"image": write_image(grid=fine)},
        "network": lambda: {
            "image": write_image(bands=RGB, grid=fine),
            "network": write_network("tiny.onnx"),
        },
        "cloud": lambda: {"cloud": write_cloud("town.laz", town())},
        "own": lambda: {"source": Northing()},
    }[request.param]()


def test_every_source_computes_what_is_asked_once_and_names_what_it_lacks(source):
    squares = [(r / 2, c / 2, r / 2 + 0.5, c / 2 + 0.5) for r in range(3) for c in range(7)]
    sites = tiles(*squares, (0, 900, 1, 901))
    first, count, _ = computed(sites, to_acquire=tiles(*squares[:12]), **source)
    assert (sorted(first), count) == (list(range(12)), 12)
    every, count, log = computed(sites, **source)
    assert count == 9
    assert "too little data in 1 tile: 21" in log or "does not cover 1 tile: 21" in log
    assert np.isnan(every.pop(21, np.nan)).all()
    assert all(np.array_equal(every[site], first[site]) for site in first)
    assert np.isfinite(list(every.values())).all()
    assert len({vector.tobytes() for vector in every.values()}) > 9
    assert computed(sites, **source)[1] == 0


def test_a_window_has_the_moments_of_the_pixels_inside_it():
    bands = BANDS.copy()
    bands[:, 0, :3], bands[1, 2] = np.nan, np.nan
    holed = f"POLYGON ({ring(10, 10, 20, 30)}, {ring(12, 12, 18, 28)})"
    rows = [box(0, 0, 8, 8), holed, point(41, 51), box(70, 95, 88, 104), box(5.1, 5.1, 5.2, 5.2)]
    found, _, _ = computed(
        vector([(wkt, {}) for wkt in rows]), image=write_image(bands=bands), tile_size=90
    )
    bands[:, 12:18, 12:28] = np.nan
    windows = np.s_[:8, :8], np.s_[10:20, 10:30], np.s_[40:43, 50:53], np.s_[70:, 95:], np.s_[5, 5]
    for site, window in enumerate(windows):
        np.testing.assert_allclose(found[site], moments(bands[:, window[0], window[1]]), rtol=1e-5)


@pytest.mark.parametrize(
    ("crs", "grid", "metres"),
    [
        (CRS, GRID, 300),
        (CRS, (WEST, 24, 18, NORTH, 18, -24), 310),
        ("EPSG:2264", (2e6, 100, 0, 7e5, 0, -100), 305),
        ("EPSG:3857", (0, 60, 0, 8.4e6, 0, -60), 300),
        ("EPSG:4326", (179.99, 0.00054, 0, 60, 0, -0.00027), 300),
        (None, GRID, 300),
    ],
)
def test_a_grid_has_whole_pixels_and_true_metres(crs, grid, metres):
    image = write_image(crs=crs, grid=grid)
    found, _, _ = computed(
        image=image, tile_size=metres, acquire="all", bands="2, 1", output="t.gpkg"
    )
    assert len(found) == 80
    np.testing.assert_allclose(found[12], moments(BANDS[[1, 0], 10:20, 10:20]), rtol=1e-5)


def test_a_remote_image_gives_only_the_bytes_that_are_needed_and_survives_a_cut():
    bands = np.random.default_rng(0).integers(0, 255, (3, 2048, 2048), "u1")
    local = write_image("cog.tif", bands, options="-of COG -co BLOCKSIZE=128 -co OVERVIEWS=NONE")
    sites = tiles(*((128 * i, 128 * i, 128 * i + 16, 128 * i + 16) for i in range(0, 16, 2)))
    expected, _, _ = computed(sites, "local.gpkg", image=local)
    with served(local) as server:
        signed = server.url + "?signature=secret"
        server.cut_after.value = 300_000
        with pytest.raises(
            TruthTrailError, match="(?s)'cog.tif' cannot be read.*connection"
        ) as failure:
            computed(sites, image=signed)
        kept, _, _ = computed(sites, acquire="none", image=signed)
        assert 0 < len(kept) < 8
        server.cut_after.value = 2**62
        found, count, _ = computed(sites, image=signed)
        assert server.sent.value < Path(local).stat().st_size / 8
        with pytest.raises(TruthTrailError, match="'no.tif' cannot be opened.*Check the address"):
            computed(sites, "other.gpkg", image=server.url.replace("cog", "no"))
    assert count == 8 - len(kept)
    np.testing.assert_array_equal(list(found.values()), list(expected.values()))
    assert "secret" not in str(failure.value)
    assert b"secret" not in Path("campaign.gpkg").read_bytes()


@pytest.mark.parametrize(
    "network", [{}, {"head": False}, {"shape": ("n", 16, 16, 3)}, {"shape": ("n", 3, "h", "w")}]
)
@pytest.mark.parametrize(("scale", "white"), [(1, None), (10, 2550)])
def test_a_network_gives_its_penultimate_layer(network, scale, white):
    image = write_image(bands=RGB.astype("u2") * scale if white else RGB)
    found, _, _ = computed(
        tiles((0, 0, 8, 8)), image=image, network=write_network("n.onnx", **network), white=white
    )
    colours = RGB[:, :8, :8].mean(axis=(1, 2)) / 255
    expected = (colours - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    np.testing.assert_allclose(found[0], expected, atol=1e-4)


def test_a_real_resnet_has_the_features_that_pytorch_gives():
    from truthtrail.geodata.tiles.networks import open_network

    try:
        network, _ = open_network("timm/resnet18.a1_in1k", Monitor())
    except TruthTrailError as error:
        if "cannot be downloaded" not in str(error):
            raise
        pytest.skip("Hugging Face cannot be reached")
    found = network(np.random.default_rng(0).random((3, 224, 224), dtype="f4"))
    assert found.shape == (512,)
    from_timm = [2.69887, 1.69503, 1.42115, 1.15023, 36.6186]
    np.testing.assert_allclose([*found[[203, 102, 312, 112]], found.sum()], from_timm, rtol=1e-3)
    picture = write_image(bands=RGB)
    vectors, _, _ = computed(tiles((0, 0, 32, 32)), image=picture, network="timm/resnet18.a1_in1k")
    np.testing.assert_allclose(vectors[0], network(RGB[:, :32, :32] / np.float32(255)), atol=1e-5)


def test_a_network_that_does_not_fit_is_refused_by_name():
    image = write_image(bands=RGB)
    Path("cut.onnx").write_bytes(Path(write_network("whole.onnx")).read_bytes()[:90])
    Path("blank.onnx").touch()
    Path("folder").mkdir()
    Path("resnet").mkdir()
    Path("resnet/config.json").write_text('{"architecture": "resnet18"}')
    Path("resnet/model.safetensors").write_bytes(b"cut off")
    for settings, message in (
        (
            {"network": write_network("grey.onnx", (1, 1, 8, 8))},
            r"takes \[1, 1, 8, 8\], not \[1, 3",
        ),
        ({"network": write_network("maps.onnx", (1, 3, 99, 99), pooled=False)}, "not a vector"),
        ({"network": "cut.onnx"}, "'cut.onnx' cannot be read"),
        ({"network": "blank.onnx"}, "'blank.onnx' cannot be run"),
        ({"network": "models/missing.onnx"}, "'models/missing.onnx' cannot be read"),
        ({"network": "folder"}, "has no ONNX file"),
        ({"network": "resnet"}, "'resnet' cannot be read"),
        ({"network": "whole.onnx", "bands": "1,2"}, "Name red, green and blue"),
        ({"network": "whole.onnx", "image": write_image("float.tif")}, "is not 8-bit. Give WHITE"),
    ):
        with pytest.raises(TruthTrailError, match=message):
            computed(tiles((0, 0, 8, 8)), **{"image": image, **settings})
    assert not Path("campaign.gpkg").exists()


def test_descriptors_know_a_slope_from_a_thicket():
    x, y, noise = np.random.default_rng(0).random((3, 500))
    *variations, tilt, roughness = describe_surface(np.column_stack([x, y, x]))
    np.testing.assert_allclose([*variations, roughness, tilt - np.pi / 4], 0, atol=1e-3)
    assert describe_surface(np.column_stack([x, y, noise])).mean(axis=1).min() > 0.3


def town_features(cloud, campaign, **settings):
    found, _, _ = computed(None, campaign, cloud=cloud, tile_size=20, acquire="all", **settings)
    return np.array(list(found.values()))


def test_a_cloud_gives_the_same_words_in_any_form():
    points = town()
    clean = town_features(write_cloud("town.laz", points), "clean.gpkg")
    assert clean.shape == (18, 32)
    np.testing.assert_allclose(np.square(clean).sum(axis=1), 1, rtol=1e-5)
    likeness = clean @ clean.T
    assert likeness[0, [1, 6, 7]].min() > 0.9 > 0.3 > likeness[0, [4, 5, 11]].max()

    Path("parts").mkdir()
    write_cloud("parts/west.LAS", points[:5555])
    write_cloud("parts/east.laz", points[5555:])
    forms = {
        "parts": "parts",
        "shuffled": write_cloud("shuffled.las", np.random.default_rng(0).permutation(points)),
        "no crs": write_cloud("bare.las", points, crs=None),
    }
    if shutil.which("pdal"):
        subprocess.run(
            ["pdal", "translate", "town.laz", "town.copc.laz", "--writers.copc.forward=all"],
            check=True,
        )
        forms["copc"] = "town.copc.laz"
    for name, cloud in forms.items():
        np.testing.assert_allclose(town_features(cloud, f"{name}.gpkg"), clean, atol=1e-6)


@pytest.mark.parametrize(("heights", "unit"), [("", FOOT), ("+5703", 1)])
def test_a_cloud_in_feet_has_the_shapes_of_one_in_metres(heights, unit):
    from truthtrail.geodata.tiles.clouds import Cloud
    from truthtrail.geodata.tiles.source import Outline

    def described(crs, points):
        (west, south), (east, north) = points[:, :2].min(axis=0) - 1, points[:, :2].max(axis=0) + 1
        square = np.array(
            [[west, south], [east, south], [east, north], [west, north], [west, south]]
        )
        cloud = Cloud(Path(write_cloud("cloud.las", points, crs)), {}, Monitor())
        return cloud.describe(Outline([square])).mean(axis=1)

    corner = np.array([WEST, NORTH, 0])
    points = town()[-1500:] - corner
    in_feet = points / (FOOT, FOOT, unit) + (*moved((WEST, NORTH), CRS, "EPSG:2264"), 0)
    expected = described(CRS, points + corner)
    np.testing.assert_allclose(described("EPSG:2264" + heights, in_feet), expected, rtol=2e-3)


def test_the_vocabulary_is_learnt_from_the_first_ten_tiles_alone_and_then_kept():
    points = town()
    squares = [
        (r * 2 / 3, c * 2 / 3, (r + 1) * 2 / 3, (c + 1) * 2 / 3) for c in range(6) for r in range(3)
    ]
    cloud, sites = write_cloud("town.las", points), tiles(*squares)
    alone, _, _ = computed(sites, to_acquire=tiles(squares[0]), cloud=cloud)
    taught, _, _ = computed(sites, to_acquire=tiles(*squares[:10]))
    later, _, _ = computed(sites)
    assert taught[0] @ taught[1] > 0.9 > alone[0] @ taught[0]
    assert all(np.array_equal(later[site], taught[site]) for site in range(10))

    points[points[:, 0] > WEST + 80, 2] *= 5
    other = {"campaign": "other.gpkg", "cloud": write_cloud("other.las", points)}
    computed(sites, to_acquire=tiles(squares[0]), **other)
    unchanged, _, _ = computed(sites, to_acquire=tiles(*squares[:10]), **other)
    np.testing.assert_array_equal(list(unchanged.values()), list(taught.values()))


def test_a_later_round_reads_only_the_blocks_that_reach_its_tile(monkeypatch):
    cloud, read, real = write_cloud("town.las", town()), [], cloud_file._xyz
    monkeypatch.setattr(cloud_file, "_xyz", lambda points: read.append(len(points)) or real(points))
    computed(tiles((0, 0, 0.3, 0.3)), cloud=cloud)
    read.clear()
    assert computed(tiles((1, 2.1, 1.3, 2.3)))[1] == 1
    assert 0 < sum(read) <= 2000


@pytest.mark.parametrize("name", ["cut.las", "cut.laz"])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99])
def test_a_cloud_that_is_cut_off_is_refused(name, share):
    whole = Path(write_cloud(name, town())).read_bytes()
    Path(name).write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(TruthTrailError, match=f"CLOUD '{name}' cannot be read"):
        features("campaign.gpkg", cloud=name, tile_size=20, acquire="all")


@pytest.mark.parametrize(("name", "size"), [("lidar_fusa", 10), ("lidar_ign", 25)])
def test_the_grid_of_a_real_cloud_is_that_of_its_truth(data, name, size):
    made = features("campaign.gpkg", cloud=data / name / "points.laz", tile_size=size)
    truth = gdal.Open(str(data / name / "reference.tif"))
    west, _, _, north = next(made.sites.shapes())[0].GetEnvelope()
    assert len(made.sites.ids) == truth.RasterXSize * truth.RasterYSize
    assert (west, north) == truth.GetGeoTransform()[::3]
