"""The default map beside a 100-tree forest with local means, on 400 random labels.

scripts/with-qgis python -m benchmarks.accuracy
"""

import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal
from scipy.stats import t
from sklearn.ensemble import RandomForestClassifier

from truthtrail.jobs import make_map

from .rivals import rival_features
from .scenes import DATA, Scene

LABELS = 400
TRIALS = 10
TEST_PIXELS = 20_000


def errors(
    scene: Scene, features: np.ndarray, seed: int, folder: Path
) -> tuple[float, float, float]:
    """Per cent wrong on unlabelled pixels: ours, the forest's, and what our log expects."""
    pixels, classes, labels = scene.random_labels(LABELS, seed)
    truth = scene.truth().ravel()
    unlabelled = np.setdiff1d(np.flatnonzero(truth), pixels)
    test = np.random.default_rng(seed).permutation(unlabelled)[:TEST_PIXELS]
    made = make_map(scene.image, labels, classes=folder / "classes.tif", seed=seed)
    ours = gdal.Open(made.files["CLASSES"]).ReadAsArray().flat[test]
    forest = RandomForestClassifier(100, random_state=seed).fit(features[pixels], classes)
    theirs = forest.predict(features[test])
    return (
        100 * np.mean(ours != truth[test]),
        100 * np.mean(theirs != truth[test]),
        100 * (1 - made.accuracy),
    )


def main() -> None:
    print(
        "| Scene | Default | Forest | Points gained | Default, cross-validated |\n"
        + "|---" * 5
        + "|"
    )
    for name in ("nc_landsat", "zion_north", "dubai_rgb", "indian_pines"):
        scene = Scene(DATA / name)
        features = rival_features(scene.image)
        with tempfile.TemporaryDirectory() as folder:
            trials = [errors(scene, features, seed, Path(folder)) for seed in range(TRIALS)]
        ours, forest, expected = np.transpose(trials)
        gain = forest - ours
        interval = t.ppf(0.975, TRIALS - 1) * gain.std(ddof=1) / np.sqrt(TRIALS)
        print(
            f"| `{name}` | {ours.mean():.1f} | {forest.mean():.1f} "
            f"| {gain.mean():.1f} ± {interval:.1f} | {expected.mean():.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
