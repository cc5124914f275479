"""The image around a route, as a picture that a phone can show."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core.progress import Monitor
from ...core.windows import Window
from ...core.workers import Workers
from ..image import Image
from ..outputs import writing
from ..sampling import Region, sample_pixels

MARGIN = 64  # pixels at the least, or a tenth of the route's extent
LARGEST_SIDE = 8192  # beyond this, pixels are averaged
LOSSLESS_PIXELS = 2**22  # a larger picture is a JPEG


def write_backdrop(
    image: Image, points: np.ndarray, crs: str, file: Path, side: int | None
) -> None:
    """Nothing is written if the image has no data there."""
    grid = image.grid
    window = grid.window_around(grid.positions(grid.frame.adopt(points, crs)))
    window = window.grown(max(MARGIN, max(window.shape) // 10)).overlap(grid.window)
    stretch = _stretch(image, window)
    if stretch is None:
        return
    height, width = (
        math.ceil(n * min((side or LARGEST_SIDE) / max(window.shape), 1)) for n in window.shape
    )
    is_large = height * width > LOSSLESS_PIXELS
    with writing(file.name):
        picture = gdal.Translate(
            str(file),
            image.path,
            format="GTiff",
            bandList=[band.number for band in image.bands],
            srcWin=[window.left, window.top, *window.shape[::-1]],
            width=width,
            height=height,
            resampleAlg="average",
            outputType=gdal.GDT_Byte,
            outputSRS=grid.crs or None,
            scaleParams=[[low, high, 1, 255] for low, high in stretch],
            exponents=[0.8] * len(stretch),
            noData=0,
            creationOptions=[
                "TILED=YES",
                f"COMPRESS={'JPEG' if is_large else 'DEFLATE'}",
                f"PHOTOMETRIC={'RGB' if len(stretch) == 3 else 'MINISBLACK'}",
            ],
        )
        if picture is not None and is_large:
            picture.BuildOverviews("AVERAGE", [2, 4, 8, 16])
        del picture


def _stretch(image: Image, window: Window) -> list[list[float]] | None:
    """For each band, the values that are shown as darkest and as brightest."""
    with Workers(1) as workers:
        values = sample_pixels(image, Region(window), 8000, 0, workers, Monitor()).values
    values = values[:, ~np.isnan(values).any(axis=0)]
    if not values.size:
        return None
    low, high = np.percentile(values, (1, 99), axis=1)
    return np.column_stack([low, np.where(high > low, high, low + 1)]).tolist()
