"""The same jobs through Python, Processing and `qgis_process`, on every core.

scripts/with-qgis python -m benchmarks.interfaces
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from osgeo import ogr

from truthtrail.geodata.crs import spatial_reference
from truthtrail.jobs import make_map, plan

from .measures import seconds
from .scenes import DATA, Scene, mosaic

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("scripts", "tests")]


def saved_labels(scene: Scene, path: Path) -> str:
    _, _, labels = scene.random_labels(400, seed=0)
    store = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = store.CreateLayer("labels", spatial_reference(labels.crs), ogr.wkbPoint)
    layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
    for label in labels.features:
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkb(label.wkb))
        feature["class"] = label.value
        layer.CreateFeature(feature)
    return str(path)


def compare(scene: Scene, profile, folder: Path) -> None:
    import processing

    labels = saved_labels(scene, folder / f"{scene.folder.name}.gpkg")
    inputs = {"IMAGE": scene.image, "LABELS": labels, "CLASS_FIELD": "class"}
    rasters = {name: str(folder / f"{name}.tif") for name in ("CLASSES", "ENTROPY")}
    day = {name: str(folder / f"{name}.shp") for name in ("STOPS", "ROUTE")}
    home = "{},{}".format(*scene.centre)
    for name, job, outputs, more in (
        ("map", make_map, rasters, {}),
        ("plan", partial(plan, home=scene.centre), day, {"HOME": home}),
    ):
        parameters = {**inputs, **outputs, **more}
        arguments = {key.lower(): value for key, value in {**inputs, **outputs}.items()}
        times = (
            seconds(partial(job, **arguments)),
            seconds(partial(processing.run, f"truthtrail:{name}", parameters)),
            seconds(lambda n=name, p=parameters: profile.qgis_process(n, **p).check_returncode()),
        )
        print(f"| `{scene.folder.name}` | `{name}` |", *(f"{t:.2f} |" for t in times), flush=True)


def main() -> None:
    from headless import headless_qgis
    from installed import Profile

    print("| Scene | Job | Python | Processing | `qgis_process` |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, headless_qgis():
        folder = Path(name)
        profile = Profile(folder / "profile")
        for scene in (Scene(DATA / "nc_landsat"), mosaic(2048, folder)):
            compare(scene, profile, folder)


if __name__ == "__main__":
    main()
