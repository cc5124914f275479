import importlib.util
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# The checkout is the package `truthtrail`, whatever its folder is called.
spec = importlib.util.spec_from_file_location(
    "truthtrail", Path(__file__).parents[1] / "__init__.py"
)
sys.modules["truthtrail"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["truthtrail"])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def qgis():
    from headless import headless_qgis

    with headless_qgis():
        yield


@pytest.fixture
def project(qgis):
    from qgis.core import QgsProject

    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture(scope="session")
def data():
    from benchmarks.scenes import DATA

    if not DATA.is_dir():
        pytest.skip("TRUTHTRAIL_DATA does not name the folder of real scenes")
    return DATA
