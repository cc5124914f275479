"""The rules of the source tree."""

import ast
import doctest
import importlib
import re
from configparser import ConfigParser
from xml.etree import ElementTree

import pytest
from support import ROOT

from truthtrail.core import options

LAYERS = ["ui", "algorithms", "layers", "jobs", "geodata", "core"]
HIGHEST_USER = {"qgis.gui": "ui", "qgis": "layers", "processing": "layers", "osgeo": "geodata"}
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imports(source):
    for node in ast.walk(ast.parse((ROOT / source).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = source.parts[: -node.level] if node.level else ()
            yield ".".join([*package, *filter(None, [node.module])])


def test_imports_point_only_down():
    for source in SOURCES:
        rank = LAYERS.index(source.parts[0])
        banned = [*LAYERS[:rank], "truthtrail"]
        banned += [name for name, user in HIGHEST_USER.items() if LAYERS.index(user) < rank]
        for module in imports(source):
            assert not any(f"{module}.".startswith(f"{name}.") for name in banned), (source, module)


@pytest.mark.parametrize(
    "source", [source for source in SOURCES if ">>>" in (ROOT / source).read_text()], ids=str
)
def test_docstring_examples_hold(source):
    module = importlib.import_module(".".join(["truthtrail", *source.with_suffix("").parts]))
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


def test_resources_list_every_icon():
    listed = {file.text for file in ElementTree.parse(ROOT / "resources.qrc").iter("file")}
    assert listed == {f"icons/{icon.name}" for icon in (ROOT / "icons").iterdir()}


def test_the_wheel_has_every_package_and_the_plugins_version():
    project = (ROOT / "pyproject.toml").read_text()
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt")
    assert f'version = "{metadata["general"]["version"]}"' in project
    packages = {".".join(source.parts[:-1]) for source in SOURCES}
    assert set(re.findall(r'"truthtrail\.([\w.]+)"', project)) == packages


def test_every_choice_on_offer_exists():
    from truthtrail.core.learning import bands, context, models
    from truthtrail.core.planning import planner
    from truthtrail.core.sensing import rounds
    from truthtrail.jobs import simulation

    assert tuple(models.MODELS) == options.MODELS
    assert tuple(context.CONTEXTS) == options.CONTEXTS
    assert tuple(bands.REDUCTIONS) == options.REDUCTIONS
    assert tuple(simulation.PROTOCOLS) == options.PROTOCOLS
    assert tuple(planner.STRATEGIES) == options.STRATEGIES
    assert tuple(rounds.STRATEGIES) == options.SENSING_STRATEGIES
