"""Features from windows of an image: their statistics, or what a network sees in them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from osgeo import gdal

from ...core.errors import TruthTrailError
from ...core.progress import Monitor
from ...core.windows import Window
from ..crs import metres_in_unit
from ..grid import Grid
from ..image import Image
from .source import Outline

MOST_VALUES = 2**27  # in one tile, over all its bands
LEAST_SHARE = 0.2  # of its pixels, that a tile must have data in
RGB = (gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand)


class Windows:
    """Each band's mean over a tile's pixels, then each band's standard deviation."""

    def __init__(self, image: Image) -> None:
        self._image, self._frame = image, image.grid.frame
        self.name, self.files, self.crs = image.name, image.files, image.grid.crs
        self.recipe: dict[str, Any] = {
            "BANDS": [band.number for band in image.bands],
            "data type": _kind(image.bands[0].kind),
        }

    def covers(self, tile: Outline) -> bool:
        grid = self._image.grid
        return self._on_grid(tile).is_mostly_within(
            np.zeros(2), np.array([grid.width, grid.height])
        )

    def tiling(self, metres: float) -> Grid:
        """Tiles of whole pixels, from the image's corner."""
        grid = self._image.grid
        affine = np.reshape(grid.geotransform, (2, 3)).astype(float)
        centre = grid.coordinates(np.array([grid.width, grid.height]) / 2)
        pixel = np.hypot(*(affine[:, 1:] * metres_in_unit(grid.crs, centre)[:, None]))
        sides = np.maximum(np.round(metres / pixel), 1)
        affine[:, 1:] *= sides
        width, height = np.maximum(np.ceil((grid.width, grid.height) / sides - 0.5), 1).astype(int)
        return Grid(int(height), int(width), tuple(affine.ravel().tolist()), grid.crs)

    def describe(self, tile: Outline) -> np.ndarray | None:
        values = self._read(tile)
        if values is None:
            return None
        is_known = ~np.isnan(values)
        counts = is_known.sum(axis=(1, 2))
        counts = np.where(counts > 0, counts, np.nan)
        means = values.sum(axis=(1, 2), dtype=float, where=is_known) / counts
        squares = np.square(values - means[:, None, None]).sum(axis=(1, 2), where=is_known)
        return np.concatenate([means, np.sqrt(squares / counts)], dtype=np.float32)

    def close(self) -> None:
        self._image.close()

    def _on_grid(self, tile: Outline) -> Outline:
        positions = self._image.grid.positions
        return Outline([positions(self._frame.unwrap(ring.copy())) for ring in tile.rings])

    def _read(self, tile: Outline, least_share: float = LEAST_SHARE) -> np.ndarray | None:
        """The (bands, rows, columns) of a tile's box, NaN outside the tile or the image."""
        if not self.covers(tile):
            return None
        image, grid, outline = self._image, self._image.grid, self._on_grid(tile)
        window = _centres_within(outline.vertices)
        present = window.overlap(grid.window)
        if not present.size:
            return None
        if window.size * len(image.bands) > MOST_VALUES:
            raise TruthTrailError(
                "A tile spans {:,} x {:,} pixels, and the limit is {:,} values over all bands. "
                "Use smaller tiles, or fewer BANDS.".format(*window.shape, MOST_VALUES)
            )
        values = np.full((len(image.bands), *window.shape), np.nan, np.float32)
        values[(..., *present.within(window))] = image.read(present).values
        rows, columns = np.ogrid[window.top : window.bottom, window.left : window.right]
        inside = outline.holds(columns + 0.5, rows + 0.5)
        if inside.any():  # else it is smaller than a pixel
            values[:, ~inside] = np.nan
        with_data = (~np.isnan(values)).any(axis=0).sum()
        return values if with_data > least_share * inside.sum() else None


class Embeddings(Windows):
    """A network's features of a tile, seen as a colour picture."""

    def __init__(
        self,
        image: Image,
        network: Callable[[np.ndarray], np.ndarray],
        digest: str,
        white: float | None,
    ) -> None:
        super().__init__(image)
        if white is None and any(band.kind != gdal.GDT_Byte for band in image.bands):
            raise TruthTrailError(
                f"A network needs a picture, and the image {image.name!r} is not 8-bit. Give "
                "WHITE, the value of full brightness: about 3000 for Sentinel-2, or 0.3 for "
                "reflectance."
            )
        self._network, self._white = network, white or 255
        self.recipe.update(NETWORK=digest, WHITE=self._white)

    def describe(self, tile: Outline) -> np.ndarray | None:
        values = self._read(tile)
        if values is None:
            return None
        return self._network(
            np.broadcast_to(values / self._white, (3, *values.shape[1:])).clip(0, 1)
        )


class Majority(Windows):
    """The commonest code of a class raster in a tile."""

    def describe(self, tile: Outline) -> np.ndarray | None:
        values = self._read(tile, least_share=0)
        if values is None:
            return None
        codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(values) > 1 or (codes % 1).any():
            raise TruthTrailError(
                f"TRUTH {self.name!r} is not one band of class codes. Choose one."
            )
        return codes[[counts.argmax()]]


def colour_bands(image: Image, given: Sequence[int] | None, monitor: Monitor) -> Sequence[int]:
    """The numbers of the red, green and blue bands, or of the one grey band."""
    if given:
        if len(given) not in (1, 3):
            raise TruthTrailError(f"BANDS is {list(given)}. Name red, green and blue, or one band.")
        return given
    tagged = {band.colour: band.number for band in image.bands}
    if all(colour in tagged for colour in RGB):
        return [tagged[colour] for colour in RGB]
    numbers = [band.number for band in image.bands[: 3 if len(image.bands) > 2 else 1]]
    if len(numbers) < len(image.bands):
        monitor.info(f"The bands {numbers} are taken as the colours. BANDS names others.")
    return numbers


def _kind(data_type: int) -> str:
    """Deliveries that differ in this are seldom on one scale."""
    name = gdal.GetDataTypeName(data_type)
    return "integer" if "Int" in name else "float" if "Float" in name else name


def _centres_within(positions: np.ndarray) -> Window:
    """The pixels whose centres are in the positions' box, or else the one at its middle."""
    low, high = positions.min(axis=0), positions.max(axis=0)
    first, last = np.ceil(low - 0.5), np.ceil(high - 0.5)
    first = np.where(last > first, first, np.floor((low + high) / 2))
    (left, top), (right, bottom) = np.array([first, np.maximum(last, first + 1)], int).tolist()
    return Window(top, left, bottom, right)
