"""The product as users install it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from installed import OPTIONAL_LIBRARIES, Profile
from osgeo import gdal
from support import ROOT, SAMPLE, read_features, read_raster

from benchmarks.file_server import served
from benchmarks.scenes import Scene

SAMPLE_INPUTS = {
    "IMAGE": SAMPLE / "image.tif",
    "LABELS": SAMPLE / "labels.gpkg",
    "CLASS_FIELD": "class",
}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A QGIS with nothing but the libraries that its installers ship."""
    return Profile(tmp_path_factory.mktemp("profile"), hidden=OPTIONAL_LIBRARIES)


@pytest.mark.parametrize(
    ("name", "field"), [("sample", "class"), ("nc_landsat", "label"), ("leipzig_s2", "land_cover")]
)
def test_the_zip_maps_and_plans_from_the_command_line(bare, name, field, request):
    scene = Scene(SAMPLE if name == "sample" else request.getfixturevalue("data") / name)
    inputs = {"IMAGE": scene.image, "LABELS": scene.folder / "labels.gpkg", "CLASS_FIELD": field}
    mapping = bare.qgis_process("map", **inputs, CLASSES="classes.tif", ENTROPY="entropy.tif")
    assert mapping.returncode == 0, mapping.stderr
    assert "Cross-validated accuracy" in mapping.stdout
    assert gdal.Open("classes.tif").GetGeoTransform() == gdal.Open(scene.image).GetGeoTransform()
    assert np.nanmax(read_raster("entropy.tif")) > 0.5

    home = "{},{}".format(*scene.centre)
    planning = bare.qgis_process("plan", **inputs, HOME=home, STOPS="s.gpkg", ROUTE="route.shp")
    assert planning.returncode == 0, planning.stderr
    stops, legs = read_features("s.gpkg"), read_features("route.shp")
    assert legs[0]["xy"][0] == legs[-1]["xy"][-1] == scene.centre
    assert 460 < sum(leg["minutes"] for leg in legs) + 10 * len(stops) <= 480


def test_the_zip_simulates_from_the_command_line(bare):
    inputs = {"IMAGE": SAMPLE / "image.tif", "TRUTH": SAMPLE / "truth.tif", "DAYS": 1, "TRIALS": 2}
    run = bare.qgis_process("simulate", **inputs, STRATEGIES="joint,us-tsp", REPORT="report.html")
    assert run.returncode == 0, run.stderr
    assert "gp, us-tsp" in Path("report.html").read_text()


def test_the_zip_runs_a_tile_campaign_from_the_command_line(bare):
    source = {"IMAGE": SAMPLE / "image.tif", "TILE_SIZE": 456}
    with served(source["IMAGE"]) as server:
        remote = {**source, "IMAGE": server.url}
        run = bare.qgis_process("features", **remote, CAMPAIGN="c.gpkg", OUTPUT="tiles.gpkg")
        assert run.returncode == 0, run.stderr
        inputs = {"SITES": "tiles.gpkg", "CLASS_FIELD": "class", "CAMPAIGN": "c.gpkg"}
        run = bare.qgis_process("sense", **inputs, TO_LABEL="to_label.gpkg")
        assert run.returncode == 0, run.stderr
    assert [bool(row["features"]) for row in read_features("to_label.gpkg")] == [True] * 10
    trial = {"TRUTH": SAMPLE / "truth.tif", "ROUNDS": 2, "TRIALS": 2, "MODELS": "gp"}
    run = bare.qgis_process("simulatesensing", **source, **trial, REPORT="report.html")
    assert run.returncode == 0, run.stderr
    assert "gp, random 8" in Path("report.html").read_text()
    refusal = bare.qgis_process("features", **source, NETWORK="a.onnx", CAMPAIGN="c.gpkg")
    assert "Running a network needs onnx, which is not installed" in refusal.stderr
    assert "onnx onnxruntime huggingface_hub safetensors" in refusal.stderr


def test_a_missing_library_gets_the_steps_to_install_it(bare):
    refusal = bare.qgis_process("map", **SAMPLE_INPUTS, MODEL="forest", CLASSES="classes.tif")
    assert refusal.returncode != 0
    assert "needs scikit-learn, which is not installed. In a terminal, run:" in refusal.stderr
    assert "Traceback" not in refusal.stderr


def test_the_desktop_loads_runs_unloads_and_reloads(tmp_path):
    session = Profile(tmp_path / "profile").desktop(ROOT / "tests/desktop_script.py")
    assert Path("seen.json").exists(), session.stderr
    seen = json.loads(Path("seen.json").read_text())
    assert seen["errors"] == []
    assert seen["layers"] == {
        "Sample image": "multibandcolor",
        "Sample labels": "singleSymbol",
        "Classes": "paletted",
        "Entropy": "singlebandpseudocolor",
        "Route": "RuleRenderer",
        "Stops": "RuleRenderer",
    }
    assert seen["hidden"] == ["Entropy"]
    assert seen["loaded"] == seen["reloaded"] == {"providers": 1, "toolbars": 1, "menus": 1}
    assert seen["unloaded"] == {"providers": 0, "toolbars": 0, "menus": 0}


def test_the_plugin_loads_without_numpy():
    code = (
        "import sys, qgis.gui; before = set(sys.modules); import truthtrail.plugin; "
        "print({'numpy', 'scipy', 'sklearn'} & set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


API_EXAMPLE = """
import sys, truthtrail.jobs as jobs
inputs = ("site/truthtrail/sample/image.tif", "site/truthtrail/sample/labels.gpkg", "class")
jobs.make_map(*inputs, classes="classes.tif")
jobs.plan(*inputs, home=(-78.69, 35.75), home_crs="EPSG:4326", route="route.shp")
print(jobs.__file__, "qgis" in sys.modules)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_api_works_outside_the_checkout(source, tmp_path):
    def call(*command, **settings):
        return subprocess.check_output(command, text=True, **settings)

    litter = shutil.ignore_patterns(".*", "build", "dist", "demo", "*.egg-info", "__pycache__")
    clone = shutil.copytree(ROOT, tmp_path / "clone", ignore=litter)
    pip = [sys.executable, "-m", "pip", "-q"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    if source == "wheel":
        call(*pip, "wheel", *offline, clone)
        package = next(tmp_path.glob("*.whl"))
    else:
        for step in ("init -q", "add .", "-c user.name=test -c user.email= commit -qm test"):
            call("git", *step.split(), cwd=clone)
        package = f"git+{clone.as_uri()}"
    call(*pip, "install", *offline, "--target", "site", package)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = call(sys.executable, "-c", API_EXAMPLE, env=environment)
    assert printed.split() == [str(tmp_path / "site/truthtrail/jobs/__init__.py"), "False"]
    assert len(np.unique(read_raster("classes.tif"))) > 4
    assert len(read_features("route.shp")) > 10


def test_the_demo_leaves_a_project_and_a_picture():
    subprocess.run([sys.executable, ROOT / "scripts/demo.py", "demo"], check=True)
    assert Path("demo/demo.qgz").stat().st_size > 5000
    assert read_raster("demo/demo.png")[:3].std() > 40
