"""GDAL's failures as errors for the user.

Whether GDAL raises exceptions is one switch that every plugin shares, so we leave it alone
and work with it on or off.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from osgeo import gdal

from ..core.errors import TruthTrailError


@contextmanager
def checked(problem: str, remedy: str) -> Iterator[None]:
    """Raise "problem (GDAL's reason). remedy" if GDAL fails within the block."""
    try:
        with _collected() as failures:
            yield
    except RuntimeError as error:
        failures.append(str(error))
    if failures:
        raise TruthTrailError(f"{problem} ({failures[0].strip().rstrip('.')}). {remedy}")


@contextmanager
def unchecked() -> Iterator[None]:
    """Let GDAL fail quietly within the block, where its result shows the failure."""
    with suppress(RuntimeError), _collected():
        yield


@contextmanager
def _collected() -> Iterator[list[str]]:
    failures: list[str] = []

    def collect(level: int, _number: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(message)

    gdal.PushErrorHandler(collect)
    try:
        yield failures
    finally:
        gdal.PopErrorHandler()
