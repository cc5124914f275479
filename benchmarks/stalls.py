"""The longest time for which the dock's work holds up QGIS's window, beside its raster calculator.

scripts/with-qgis python -m benchmarks.stalls
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from .interfaces import saved_labels
from .measures import print_table
from .scenes import DATA, Scene, mosaic

JOBS = {
    "map": "`map`",
    "plan": "`plan`",
    "tiles": "A tile round",
    "first": "The first plan, with its campaign and map",
    "calculator": "QGIS's raster calculator",
}


def stalls(scene, folder):
    from installed import Profile

    labels = saved_labels(scene, folder / f"{scene.folder.name}.gpkg")
    script = Path(__file__).with_name("stall_scenes.py")
    Profile(folder / f"{scene.folder.name}-profile").desktop(script, scene.image, labels)
    seen = json.loads(Path("seen.json").read_text())
    if seen["errors"]:
        sys.exit("\n".join(seen["errors"]))
    return [f"{max(seen[job]):.3f}" for job in JOBS]


def main():
    with tempfile.TemporaryDirectory() as name:
        os.chdir(folder := Path(name))
        columns = [
            stalls(scene, folder) for scene in (Scene(DATA / "nc_landsat"), mosaic(2048, folder))
        ]
    print_table(
        ["Longest stall, s", "`nc_landsat`", "Mosaic"], map(list, zip(JOBS.values(), *columns))
    )


if __name__ == "__main__":
    main()
