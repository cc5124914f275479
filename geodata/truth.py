"""A class raster as the known truth of an image."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..core.windows import Window
from .failures import checked
from .grid import Grid
from .image import Image, open_image
from .legend import Legend, named, read_classes
from .sources import ImageSource, Raster


@dataclass(frozen=True)
class Truth:
    raster: Image  # one band, on the image's grid
    names: dict[int, str]  # by code, where the file gives them

    def mask(self, window: Window) -> np.ndarray:
        return self.raster.read(window).valid

    def classes_around(self, pixels: np.ndarray, monitor: Monitor) -> tuple[Legend, np.ndarray]:
        """The legend, and the (9, n) classes of each 3 x 3. Unknown ones are as the centre."""
        grid = self.raster.grid
        codes = np.empty((9, len(pixels)), np.float32)
        down, across = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
        for indices, window, rows, columns in grid.gather(pixels, 512):
            monitor.advance(0)
            outer = window.grown(1)
            inner = outer.overlap(grid.window)
            plane = np.full(outer.shape, np.nan, np.float32)
            plane[inner.within(outer)] = self.raster.read(inner).values[0]
            codes[:, indices] = plane[rows + down - outer.top, columns + across - outer.left]
        present = np.unique(codes[4])
        title = f"TRUTH {self.raster.name!r}"
        if (present % 1).any():
            raise TruthTrailError(f"{title} holds fractions. Choose a raster of class codes.")
        legend, _ = read_classes(present.astype(int).tolist(), title, monitor)
        codes = np.where(np.isin(codes, present), codes, codes[4])
        return named(legend, self.names), np.searchsorted(present, codes)


def open_truth(source: ImageSource, grid: Grid, monitor: Monitor) -> Truth:
    """Open a class raster. One on another grid is resampled to the nearest pixel."""
    raster = open_image(source, monitor)
    title = f"TRUTH {raster.name!r}"
    if len(raster.bands) != 1:
        raise TruthTrailError(f"{title} has several bands. Choose a raster of class codes.")
    names = class_names(raster)
    if raster.grid.crs and grid.crs and raster.grid != grid:
        warped = open_image(Raster(_warped(raster, grid)), Monitor(info=str))
        raster = replace(warped, name=raster.name, files=raster.files, bands=raster.bands)
    elif raster.grid.window != grid.window:
        raise TruthTrailError(
            f"{title} and the image differ in size, and one has no CRS to align them by. "
            "Give both a CRS, or cut them to one grid."
        )
    return Truth(replace(raster, grid=grid), names)


def class_names(raster: Image) -> dict[int, str]:
    dataset = gdal.Open(raster.path)
    band = dataset.GetRasterBand(raster.bands[0].number)
    ours = {key.removeprefix("CLASS_"): name for key, name in band.GetMetadata().items()}
    names = dict(enumerate(band.GetCategoryNames() or ()))
    names.update({int(code): name for code, name in ours.items() if code.lstrip("-").isdigit()})
    return {code: name for code, name in names.items() if name}


def _warped(raster: Image, grid: Grid) -> str:
    """A VRT, as text, of the raster on `grid`, with an alpha band for what it does not cover."""
    with checked(f"TRUTH {raster.name!r} cannot be laid over the image", "Check both CRSs."):
        view = gdal.Warp(
            "",
            raster.path,
            format="VRT",
            srcSRS=raster.grid.crs,
            dstSRS=grid.crs,
            dstAlpha=True,
            width=grid.width,
            height=grid.height,
            errorThreshold=0,
        )
        view.SetGeoTransform(grid.geotransform)
    return _with_target_grid(str(view.GetMetadata("xml:VRT")[0]), grid)


def _with_target_grid(vrt: str, grid: Grid) -> str:
    """gdalwarp makes only north-up grids, so the image's own is written into its transformer."""
    inverse = gdal.InvGeoTransform(grid.geotransform)
    for tag, numbers in (("DstGeoTransform", grid.geotransform), ("DstInvGeoTransform", inverse)):
        vrt = re.sub(f"<{tag}>[^<]*", f"<{tag}>{','.join(map(repr, numbers))}", vrt)
    return vrt
