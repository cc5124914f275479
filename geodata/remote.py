"""Reading an image over the network."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal

from ..core.errors import TruthTrailError
from .failures import checked
from .sources import SECRETS

# Each holds on the reading thread alone, and only where the user has not set it.
OPTIONS = {
    "GDAL_HTTP_CONNECTTIMEOUT": "30",
    "GDAL_HTTP_LOW_SPEED_TIME": "60",  # seconds without a byte, after which a download has failed
    "GDAL_HTTP_LOW_SPEED_LIMIT": "1",
}
REMEDY = (
    "Check the address and the connection, and run again. If the address has a password or a "
    "signature, give it again: a campaign does not store those."
)


@contextmanager
def downloading(path: str, problem: str) -> Iterator[None]:
    """Turn a failed download into an error that shows no password."""
    ours = [name for name in OPTIONS if gdal.GetConfigOption(name) is None]
    for name in ours:
        gdal.SetThreadLocalConfigOption(name, OPTIONS[name])
    try:
        with checked(problem, REMEDY):
            yield
    except TruthTrailError as error:
        message = str(error)
        for secret in SECRETS.findall(path):
            message = message.replace(secret, "")
        raise TruthTrailError(message) from None
    finally:
        for name in ours:
            gdal.SetThreadLocalConfigOption(name, None)
