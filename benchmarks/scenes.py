"""The real scenes that benchmarks and tests share, and labels read off their truth."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from truthtrail.jobs import Feature, Vector

DATA = Path(os.environ.get("TRUTHTRAIL_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


@dataclass(frozen=True)
class Scene:
    """A folder with image.tif, and reference.tif in which 0 means unknown."""

    folder: Path

    @property
    def image(self) -> str:
        return str(self.folder / "image.tif")

    @property
    def centre(self) -> tuple[float, float]:
        image = gdal.Open(self.image)
        middle = image.RasterXSize / 2, image.RasterYSize / 2
        return tuple(gdal.ApplyGeoTransform(image.GetGeoTransform(), *middle))

    def truth(self) -> np.ndarray:
        """The class of each pixel that has data, else 0."""
        image = gdal.Open(self.image)
        has_data = image.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0
        return gdal.Open(str(self.folder / "reference.tif")).ReadAsArray() * has_data

    def random_labels(self, count: int, seed: int) -> tuple[np.ndarray, np.ndarray, Vector]:
        """Random pixels with known truth: their flat indices, their classes, and as points."""
        truth, transform = self.truth(), gdal.Open(self.image).GetGeoTransform()
        pixels = np.random.default_rng(seed).choice(np.flatnonzero(truth), count, replace=False)
        features = []
        for index, (row, column) in enumerate(zip(*np.divmod(pixels, truth.shape[1]))):
            point = gdal.ApplyGeoTransform(transform, column + 0.5, row + 0.5)
            wkb = struct.pack("<BI2d", 1, 1, *point)
            features.append(Feature(index, wkb, int(truth[row, column])))
        crs = gdal.Open(self.image).GetProjection()
        return pixels, truth.flat[pixels], Vector("random labels", crs, features)


def uncompressed(name: str, folder: Path) -> Scene:
    """A copy of a scene in plain 256-pixel tiles."""
    (folder / name).mkdir()
    for file in ("image.tif", "reference.tif"):
        gdal.Translate(str(folder / name / file), str(DATA / name / file), options="-co TILED=YES")
    return Scene(folder / name)


def mosaic(side: int, folder: Path) -> Scene:
    """Ten of Indian Pines' bands and its 16 classes, mirrored out to `side` pixels square."""
    (folder / "mosaic").mkdir()
    for file in ("image.tif", "reference.tif"):
        source = gdal.Open(str(DATA / "indian_pines" / file))
        bands = range(1, source.RasterCount + 1, 20)
        target = gdal.GetDriverByName("GTiff").Create(
            str(folder / "mosaic" / file), side, side, len(bands), gdal.GDT_UInt16, ["TILED=YES"]
        )
        target.SetGeoTransform(source.GetGeoTransform())
        target.SetProjection(source.GetProjection())
        for number, band in enumerate(bands, 1):
            plane = source.GetRasterBand(band).ReadAsArray()
            target.GetRasterBand(number).WriteArray(
                np.pad(plane, (0, side - len(plane)), "symmetric")
            )
        del target
    return Scene(folder / "mosaic")


def sites_by_roads(name: str, count: int, spread: float, seed: int = 0) -> Vector:
    """Sites with a random `value`, scattered by `spread` metres around random roads."""
    store, rng = ogr.Open(str(DATA / name / "roads.gpkg")), np.random.default_rng(seed)
    layer = store.GetLayer()
    vertices = np.vstack([road.GetGeometryRef().GetPoints(2) for road in layer])
    points = rng.choice(vertices, count) + rng.normal(0, spread, (count, 2))
    features = [
        Feature(index, struct.pack("<BI2d", 1, 1, *point), {"value": rng.lognormal(0, 0.5)})
        for index, point in enumerate(points)
    ]
    return Vector("sites", layer.GetSpatialRef().ExportToWkt(), features)
