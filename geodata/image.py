"""Any GDAL image, read as float32 with NaN for every kind of nodata."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal

from ..core.errors import TruthTrailError, listed
from ..core.progress import Monitor
from ..core.windows import Window
from .crs import as_text, spatial_reference
from .failures import checked
from .grid import Grid
from .remote import downloading
from .sources import ImageSource, Raster, by_ranges, is_remote, without_secrets

FEWEST_BANDS = 0.15  # a pixel with a smaller share of the bands is nodata
LARGEST_VALUE = 1e15  # beyond this a value is a fill, such as -3.4e38, declared or not
CACHE_BYTES = 200 * 2**20  # above this, GDAL's cached blocks are let go between rows of windows
NOT_GEOREFERENCED = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)  # as QGIS shows such an image
DAMAGED = "Check that the file is there, whole, and in a format that GDAL reads."


class Band(NamedTuple):
    number: int
    nodata: Sequence[tuple[float, float]]  # (lowest, highest) ranges
    kind: int  # GDAL's data type
    colour: int  # GDAL's colour interpretation


class Reading(NamedTuple):
    values: np.ndarray  # (bands, rows, columns), NaN where missing
    valid: np.ndarray  # (rows, columns)
    has_gaps: bool  # whether any value is NaN


class _Handles:
    """One open dataset for each thread, as GDAL requires. None travels to another process."""

    def __init__(self) -> None:
        self.by_thread: dict[int, tuple[gdal.Dataset, int]] = {}  # with the last row read

    def __reduce__(self) -> tuple[Any, ...]:
        return _Handles, ()


@dataclass(frozen=True)
class Image:
    name: str
    path: str
    files: tuple[str, ...]
    grid: Grid
    bands: tuple[Band, ...]
    alpha_band: int | None
    has_mask: bool
    _handles: _Handles = field(default_factory=_Handles, repr=False, compare=False)

    def close(self) -> None:
        self._handles.by_thread.clear()

    def without(self, indices: Sequence[int]) -> Image:
        """The image less some of `bands`."""
        kept = tuple(band for index, band in enumerate(self.bands) if index not in indices)
        return replace(self, bands=kept)

    def only(self, numbers: Sequence[int]) -> Image:
        """The image with just these bands, in this order."""
        by_number = {band.number: band for band in self.bands}
        if not set(numbers) <= set(by_number):
            raise TruthTrailError(
                f"BANDS is {list(numbers)}, and the image {self.name!r} has data in the bands "
                f"{listed(by_number)}. Choose among those."
            )
        return replace(self, bands=tuple(by_number[number] for number in numbers))

    def read(self, window: Window) -> Reading:
        """Read a window that lies within the image. Safe on any thread."""
        area = (window.left, window.top, window.shape[1], window.shape[0])
        values = np.empty((len(self.bands), *window.shape), np.float32)
        numbers = [band.number for band in self.bands]
        dataset, shown = self._dataset(window.top), None
        with _reading(self.path, f"The image {self.name!r} cannot be read"):
            dataset.ReadAsArray(*area, buf_obj=values, band_list=numbers)
            if self.alpha_band:
                shown = dataset.GetRasterBand(self.alpha_band).ReadAsArray(*area)
            elif self.has_mask:
                shown = dataset.GetRasterBand(numbers[0]).GetMaskBand().ReadAsArray(*area)
        if shown is not None:
            values[:, shown == 0] = np.nan
        if not self._mark_nodata(values):
            return Reading(values, np.ones(window.shape, bool), has_gaps=False)
        valid = (~np.isnan(values)).sum(axis=0, dtype=np.uint16) >= FEWEST_BANDS * len(values)
        np.copyto(values, np.nan, where=~valid)
        return Reading(values, valid, has_gaps=True)

    def _mark_nodata(self, values: np.ndarray) -> bool:
        """Set nodata to NaN, and say if there may be any. Clean bands cost only a min and max."""
        found = False
        extremes = zip(values.min(axis=(1, 2)).tolist(), values.max(axis=(1, 2)).tolist())
        for plane, band, (least, most) in zip(values, self.bands, extremes):
            for low, high in (*band.nodata, (LARGEST_VALUE, np.inf), (-np.inf, -LARGEST_VALUE)):
                if not (most < low or least > high):  # also when they are NaN
                    np.copyto(plane, np.nan, where=(plane >= low) & (plane <= high))
                    found = True
        return found

    def _dataset(self, row: int) -> gdal.Dataset:
        thread = threading.get_ident()
        dataset, last_row = self._handles.by_thread.get(thread) or (
            _open(self.path, self.name),
            row,
        )
        if row != last_row and gdal.GetCacheUsed() > CACHE_BYTES:
            dataset.FlushCache()
        self._handles.by_thread[thread] = dataset, row
        return dataset


def open_image(source: ImageSource, monitor: Monitor) -> Image:
    """Open a file, or several single-band files on one grid."""
    if isinstance(source, (str, os.PathLike)):
        source = Raster(os.fspath(source))
    if isinstance(source, Raster):
        source = replace(source, path=by_ranges(source.path))
        name = os.path.basename(without_secrets(source.path))
        if is_remote(source.path):  # GDAL would remember a download that failed or was cut off
            gdal.VSICurlPartialClearCache(source.path)
    else:
        paths = [os.fspath(path) for path in source]
        name = ", ".join(map(os.path.basename, paths))
        source = Raster(_stack(paths, name))
    path, dataset = source.path, _open(source.path, name)
    files = _files(dataset)
    if not dataset.RasterCount:  # NetCDF and HDF keep each band as a variable of its own
        path = _stack([variable for variable, _ in dataset.GetSubDatasets()], name)
        dataset = _open(path, name)
    _refuse_short_envi(dataset, name)

    bands, alpha_band = [], None
    bad = _bad_bands(dataset)
    for number in range(1, dataset.RasterCount + 1):
        band = dataset.GetRasterBand(number)
        if band.GetColorInterpretation() == gdal.GCI_AlphaBand:
            alpha_band = number
            monitor.info(f"Band {number} is an alpha band: it masks pixels and is no feature.")
        elif number in bad:
            monitor.info(f"Band {number} is listed as bad in the header, and is left out.")
        else:
            nodata = _nodata_ranges(band, source.nodata.get(number))
            bands.append(Band(number, nodata, band.DataType, band.GetColorInterpretation()))
    if not bands:
        raise TruthTrailError(f"The image {name!r} has no band with data. Choose another IMAGE.")
    flags = dataset.GetRasterBand(bands[0].number).GetMaskFlags()
    grid = _grid(dataset, source.crs)
    return Image(
        name, path, files, grid, tuple(bands), alpha_band, bool(flags & gdal.GMF_PER_DATASET)
    )


def _open(path: str, name: str) -> gdal.Dataset:
    with _reading(path, f"The image {name!r} cannot be opened"):
        return gdal.Open(path)


def _reading(path: str, problem: str) -> AbstractContextManager[None]:
    return downloading(path, problem) if is_remote(path) else checked(problem, DAMAGED)


def _grid(dataset: gdal.Dataset, crs: str | None = None) -> Grid:
    geotransform = dataset.GetGeoTransform(can_return_null=True)
    reference = spatial_reference(crs) if crs else dataset.GetSpatialRef()
    return Grid(
        dataset.RasterYSize,
        dataset.RasterXSize,
        tuple(geotransform or NOT_GEOREFERENCED),
        as_text(reference) if geotransform else "",
    )


def _stack(paths: list[str], name: str) -> str:
    """A VRT, as text, with a band for each path."""
    datasets = [_open(path, os.path.basename(path)) for path in paths]
    if len({_grid(dataset) for dataset in datasets}) != 1 or any(
        dataset.RasterCount != 1 for dataset in datasets
    ):
        raise TruthTrailError(
            f"The parts of {name!r} are not single bands on one grid. "
            "Combine them with Raster > Miscellaneous > Build Virtual Raster."
        )
    with checked(f"The parts of {name!r} cannot be stacked", DAMAGED):
        stack = gdal.BuildVRT("", paths, separate=True)
    return str(stack.GetMetadata("xml:VRT")[0])


def _files(dataset: gdal.Dataset) -> tuple[str, ...]:
    """Every file that the image is read from, through any depth of VRTs."""
    files = dataset.GetFileList() or []
    nested = [f for f in files if f.lower().endswith(".vrt") and f != dataset.GetDescription()]
    return (*files, *(inner for path in nested for inner in _files(_open(path, path))))


def _nodata_ranges(
    band: gdal.Band, ranges: Sequence[tuple[float, float]] | None
) -> list[tuple[float, float]]:
    """The given ranges, or else the file's own nodata value, rounded as the pixels will be."""
    if ranges is None:
        value = band.GetNoDataValue()
        ranges = [] if value is None else [(value, value)]
    rounded = np.clip(ranges, -LARGEST_VALUE, LARGEST_VALUE).astype(np.float32)
    return [(low, high) for low, high in rounded.tolist() if low <= high]  # NaN needs none


def _bad_bands(dataset: gdal.Dataset) -> set[int]:
    flags = (dataset.GetMetadataItem("bbl", "ENVI") or "").strip("{} ").replace(",", " ").split()
    return {number for number, flag in enumerate(flags, 1) if float(flag) == 0}


def _refuse_short_envi(dataset: gdal.Dataset, name: str) -> None:
    """GDAL reads the missing end of an ENVI file as zeros, without a word."""
    if (
        dataset.GetDriver().ShortName != "ENVI"
        or dataset.GetMetadataItem("file_compression", "ENVI") == "1"
    ):
        return
    values = dataset.RasterXSize * dataset.RasterYSize * dataset.RasterCount
    size = values * gdal.GetDataTypeSize(dataset.GetRasterBand(1).DataType) // 8
    if gdal.VSIStatL(dataset.GetDescription()).size < size:
        raise TruthTrailError(f"The image {name!r} is shorter than its header says. {DAMAGED}")
