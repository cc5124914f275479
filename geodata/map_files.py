"""A map's rasters, written block by block as GeoTIFFs on the image's grid."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
from osgeo import gdal, gdal_array

from ..core.learning.classifier import Prediction
from ..core.windows import Window
from .failures import unchecked
from .grid import Grid
from .legend import MapClass
from .outputs import Draft, writing

SUFFIXES = (".tif", ".tiff")
TILE = 256


class MapWriter(ExitStack):
    """Writes whichever of the three rasters have a draft. They are complete when it closes."""

    def __init__(
        self, drafts: dict[str, Draft], grid: Grid, classes: Sequence[MapClass], compress: bool
    ) -> None:
        super().__init__()
        self._drafts, self._grid, self._compress = drafts, grid, compress
        self._datasets: dict[str, gdal.Dataset] = {}
        self.callback(self._abandon)
        codes = [entry.code for entry in classes]
        kind, nodata = _storage(codes)
        self._codes: np.ndarray = np.array([*codes, nodata], kind)
        if "CLASSES" in drafts:
            _attach_legend(self._create("CLASSES", ["class"], kind, nodata), classes)
        if "ENTROPY" in drafts:
            self._create("ENTROPY", ["entropy"], np.float32, np.nan).SetUnitType("nats")
        if "PROBABILITIES" in drafts:
            self._create("PROBABILITIES", [entry.name for entry in classes], np.float32, np.nan)

    def write(self, window: Window, prediction: Prediction) -> None:
        planes = {
            "CLASSES": self._codes.take(prediction.classes)[None],
            "ENTROPY": prediction.entropy[None],
            "PROBABILITIES": prediction.probabilities,
        }
        for name, dataset in self._datasets.items():
            with writing(self._drafts[name].target.path):
                for number, plane in enumerate(planes[name], 1):
                    band = dataset.GetRasterBand(number)
                    band.WriteArray(plane, window.left, window.top)
                    band.FlushCache()  # finished tiles need not wait in memory

    def finish(self) -> None:
        """Close the files, which fills the blocks never written with nodata."""
        for name in list(self._datasets):
            with writing(self._drafts[name].target.path):
                self._datasets[name].FlushCache()
                del self._datasets[name]

    def _abandon(self) -> None:
        with unchecked():
            self._datasets.clear()

    def _create(self, name: str, bands: list[str], kind: type, nodata: float) -> gdal.Band:
        """Start a raster with the named bands, and return the first."""
        grid, draft = self._grid, self._drafts[name]
        options = ["TILED=YES", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]
        options += ["COMPRESS=DEFLATE", "ZLEVEL=1"] if self._compress else []
        data_type = gdal_array.NumericTypeCodeToGDALTypeCode(kind)
        with writing(draft.target.path):
            dataset = gdal.GetDriverByName("GTiff").Create(
                str(draft.path), grid.width, grid.height, len(bands), data_type, options
            )
        self._datasets[name] = dataset
        dataset.SetGeoTransform(grid.geotransform)
        dataset.SetProjection(grid.crs)
        for number, description in enumerate(bands, 1):
            dataset.GetRasterBand(number).SetDescription(description)
            dataset.GetRasterBand(number).SetNoDataValue(float(nodata))
        return dataset.GetRasterBand(1)


def _storage(codes: list[int]) -> tuple[type, int]:
    """The smallest type that holds the codes, and a value of it that none uses.

    >>> _storage([0, 255])
    (<class 'numpy.uint8'>, 254)
    """
    kind: type = np.float64  # exact for all 15 digits that a code may have
    highest = 2**31 - 1
    for whole in (np.int32, np.int16, np.uint16, np.uint8):
        if np.iinfo(whole).min <= min(codes) and max(codes) <= np.iinfo(whole).max:
            kind, highest = whole, int(np.iinfo(whole).max)
    return kind, max(set(range(highest - len(codes), highest + 1)) - set(codes))


def _attach_legend(band: gdal.Band, classes: Sequence[MapClass]) -> None:
    """Names go inside the TIFF itself. Where it can hold a palette, any GIS shows the colours."""
    band.SetMetadata({f"CLASS_{entry.code}": entry.name for entry in classes})
    if band.DataType in (gdal.GDT_Byte, gdal.GDT_UInt16):
        palette = gdal.ColorTable()
        names = [""] * (classes[-1].code + 1)
        for code, name, colour in classes:
            palette.SetColorEntry(code, tuple(bytes.fromhex(colour[1:])))
            names[code] = name
        band.SetRasterColorTable(palette)
        band.SetCategoryNames(names)
