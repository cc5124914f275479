"""How often the 95 % intervals of `assess` hold the truth, beside the textbook's.

scripts/with-qgis python -m benchmarks.intervals
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from osgeo import gdal

from truthtrail.geodata.places import point_wkb
from truthtrail.jobs import Feature, Monitor, Vector, assess, make_map, validation_sample

from .crews import Oracle
from .measures import print_table
from .scenes import DATA, Scene

SAMPLES, PER_STRATUM = 500, 100
QUIET = Monitor(info=str, warn=str)


def write_map(scene, labels, file):
    """A map from random labels, with nodata where the truth is unknown."""
    make_map(scene.image, scene.random_labels(labels, 0)[2], classes=file, monitor=QUIET)
    dataset = gdal.Open(str(file), gdal.GA_Update)
    band = dataset.GetRasterBand(1)
    mapped = np.where(scene.truth() > 0, band.ReadAsArray(), band.GetNoDataValue())
    band.WriteArray(mapped)
    return mapped


def true_figures(mapped, truth):
    """By (class, measure)."""
    mapped, truth = mapped[truth > 0], truth[truth > 0]
    figures = {("", "overall"): (mapped == truth).mean()}
    for code in np.unique(truth):
        figures[str(code), "share"] = (truth == code).mean()
        if (mapped == code).any():
            figures[str(code), "users"] = (truth[mapped == code] == code).mean()
            figures[str(code), "producers"] = (mapped[truth == code] == code).mean()
    return figures


def coverage(scene, sampled, assessed, figures, samples=SAMPLES):
    """By (class, measure): the shares of the samples whose interval, and textbook one, held."""
    crew, held = Oracle(scene.truth(), scene.image), {key: [] for key in figures}
    for seed in range(samples):
        stops = validation_sample(sampled, per_stratum=PER_STRATUM, seed=seed, monitor=QUIET).stops
        rows = [(point_wkb(*xy), {**row, "class": crew.at(xy)}) for (xy,), row in stops.rows]
        labels = Vector("sample", stops.crs, [Feature(i, *row) for i, row in enumerate(rows)])
        found = assess(assessed, labels, class_names={name for name, _ in figures}, monitor=QUIET)
        estimates = {(c.name, m): e for c in found.classes for m, e in c._asdict().items()}
        for key, true in figures.items():
            said = found.overall if key[1] == "overall" else estimates[key]
            if not np.isnan(said.value):
                is_within = said.low - 1e-9 <= true <= said.high + 1e-9
                held[key].append([is_within, abs(said.value - true) <= said.margin + 1e-9])
    return {key: np.mean(each, axis=0) for key, each in held.items() if each}


def main():
    scene = Scene(DATA / "nc_landsat")
    with TemporaryDirectory() as folder:
        first, later = Path(folder, "first.tif"), Path(folder, "later.tif")
        for file, labels in ((first, 400), (later, 1200)):
            figures = true_figures(write_map(scene, labels, file), scene.truth())
            held = {
                k: "{:.1%} ({:.1%})".format(*v)
                for k, v in coverage(scene, first, file, figures).items()
            }
            print(f"The map from {labels} labels. Overall: {held['', 'overall']}\n")
            rows = [
                [
                    name,
                    f"{share:.2%}",
                    *(held.get((name, m), "") for m in ("share", "users", "producers")),
                ]
                for (name, measure), share in figures.items()
                if measure == "share"
            ]
            print_table(["Class", "Of the area", "Area", "User's", "Producer's"], rows)


if __name__ == "__main__":
    main()
