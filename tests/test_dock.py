"""The dock, from the zip and in the real desktop. `dock_script.py` has the scenes."""

import json
from pathlib import Path

import numpy as np
import pytest
from collect_texts import collect
from installed import OPTIONAL_LIBRARIES, Profile
from osgeo import gdal, gdal_array
from support import ROOT

from benchmarks.file_server import served

ERROR = 2  # the level of a message


def played(scene, *arguments):
    profile = Profile(Path("profile").resolve(), hidden=OPTIONAL_LIBRARIES)
    session = profile.desktop(ROOT / "tests/dock_script.py", scene, *arguments)
    assert Path("seen.json").exists(), session.stderr
    seen = json.loads(Path("seen.json").read_text())
    assert seen["errors"] == []
    assert [text for level, text in seen["messages"] if level == ERROR] == []
    return seen


def test_a_season_and_ten_rounds_of_tiles_with_mouse_and_keys():
    water = np.tile(np.array([0xAA, 0xD3, 0xDF], "u1")[:, None, None], (1, 256, 256))
    gdal.Translate("tile.png", gdal_array.OpenArray(water))
    with served(Path("tile.png").resolve()) as server:
        assert played("season", server.url + "?{z}/{x}/{y}")["clicks"] > 20


@pytest.mark.parametrize("scene", ["own_route", "prices", "mishaps"])
def test_a_scene_plays_without_an_error(scene):
    assert played(scene)["clicks"]


def test_every_text_can_be_translated():
    assert played("translation")["untranslated"] == [
        "OpenStreetMap",
        "sample-campaign",
        "…",
        "←",
        "→",
    ]


def test_collecting_the_texts_again_keeps_their_translations():
    file = collect("de", Path("i18n"))
    plan = '<source>Plan</source>\n      <translation type="unfinished" />'
    file.write_text(
        file.read_text("utf-8").replace(
            plan, "<source>Plan</source><translation>Planen</translation>"
        ),
        "utf-8",
    )
    text = collect("de", Path("i18n")).read_text("utf-8")
    assert ("<translation>Planen<" in text, "<source>Try the sample<" in text) == (True, True)
