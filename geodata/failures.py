"""GDAL's failures as errors for the user.

Whether GDAL raises exceptions is one switch that every plugin shares, so we leave it alone
and work with it on or off.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal

from ..core.errors import TruthTrailError


@contextmanager
def checked(problem: str, remedy: str) -> Iterator[None]:
    """Raise "problem (GDAL's reason). remedy" if GDAL fails within the block."""
    with unchecked() as failures:
        yield
    if failures:
        raise TruthTrailError(f"{problem} ({failures[0].strip().rstrip('.')}). {remedy}")


@contextmanager
def unchecked() -> Iterator[list[str]]:
    """Let GDAL fail quietly within the block, and collect its reasons."""
    failures: list[str] = []

    def collect(level: int, _number: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(message)

    gdal.PushErrorHandler(collect)
    try:
        yield failures
    except RuntimeError as error:
        failures.append(str(error))
    finally:
        gdal.PopErrorHandler()


def open_layers(path: str, flags: int = 0, drivers: list[str] | None = None) -> gdal.Dataset:
    """Open a vector file, and get past a false failure.

    Where SQLite has ICU, as conda-forge's does, GDAL reports "Cannot find table" when it first
    reads the fields of a GeoPackage layer whose name goes beyond ASCII.
    """
    dataset = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR | flags, drivers or [])
    for index in range(0 if dataset is None else dataset.GetLayerCount()):
        layer = dataset.GetLayerByIndex(index)
        if not layer.GetName().isascii():
            with unchecked():
                layer.GetLayerDefn()
    return dataset
