"""`map` and `plan` beside a plain scikit-learn loop: one core each, uncompressed, 400 labels.

scripts/with-qgis python -m benchmarks.speed
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import tempfile
from functools import partial
from pathlib import Path

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier

from truthtrail.jobs import make_map, plan

from .measures import seconds
from .rivals import plain_loop
from .scenes import Scene, mosaic, uncompressed

LABELS = 400


def compare(scene: Scene, km_per_hour: float) -> None:
    pixels, classes, labels = scene.random_labels(LABELS, seed=0)
    files = [str(scene.folder / name) for name in ("classes.tif", "entropy.tif")]
    loop = partial(plain_loop, scene.image, pixels, classes, outputs=files)
    lda_loop = seconds(partial(loop, LinearDiscriminantAnalysis()))
    forest_loop = seconds(partial(loop, RandomForestClassifier(100, random_state=0)))
    mapping = partial(make_map, scene.image, labels, classes=files[0], entropy=files[1], workers=1)
    day = {"stops": scene.folder / "stops.shp", "route": scene.folder / "route.shp"}
    planning = partial(
        plan, scene.image, labels, home=scene.centre, speed=km_per_hour, workers=1, **day
    )
    for job, run, rival, rival_seconds in (
        (
            "`map`, `lda`, no context",
            partial(mapping, model="lda", context="none"),
            "LDA",
            lda_loop,
        ),
        ("`map`, default", mapping, "forest", forest_loop),
        ("`plan`, default", planning, "forest", forest_loop),
    ):
        ours = seconds(run)
        print(
            f"| `{scene.folder.name}` | {job} | {ours:.2f} | {rival} | {rival_seconds:.2f} "
            f"| {rival_seconds / ours:.1f}x |",
            flush=True,
        )


def main() -> None:
    print("| Scene | Job | Seconds | Plain loop | Its seconds | Ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        compare(mosaic(2048, Path(folder)), 30)
        for name, speed in (("dubai_rgb", 4), ("zion_north", 30), ("nc_landsat", 15)):
            compare(uncompressed(name, Path(folder)), speed)


if __name__ == "__main__":
    main()
