"""Where an image's pixels lie.

A *position* is (column, row) from the first pixel's outer corner, in fractions of a pixel.
A *pixel* is one number, row x width + column.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.keys import groups
from ..core.windows import Window
from .crs import Frame, metres_in_unit

EDGE_TOLERANCE = 1e-6  # pixels


class Cluster(NamedTuple):
    """Some of a set of pixels, near enough to each other to share one read."""

    indices: np.ndarray  # into the set
    window: Window
    rows: np.ndarray
    columns: np.ndarray


@dataclass(frozen=True)
class Grid:
    height: int
    width: int
    geotransform: tuple[float, ...]
    crs: str  # WKT, or "" for none

    @property
    def window(self) -> Window:
        return Window(0, 0, self.height, self.width)

    def coordinates(self, positions: np.ndarray) -> np.ndarray:
        """The (n, 2) coordinates of (n, 2) positions."""
        affine = np.reshape(self.geotransform, (2, 3))
        return affine[:, 0] + positions @ affine[:, 1:].T

    def positions(self, points: np.ndarray) -> np.ndarray:
        """The positions of points in the grid's CRS; NaN for those that are not finite."""
        affine = np.reshape(self.geotransform, (2, 3))
        points = np.where(np.isfinite(points), points, np.nan)
        return (points - affine[:, 0]) @ np.linalg.inv(affine[:, 1:]).T

    @property
    def frame(self) -> Frame:
        return Frame(self.crs, float(self.coordinates(np.array([self.width, self.height]) / 2)[0]))

    def pixels_at(self, positions: np.ndarray) -> np.ndarray:
        """The pixel at each position, or -1 outside. The image's edge counts as inside."""
        size = np.array([self.width, self.height])
        inside = ((positions >= -EDGE_TOLERANCE) & (positions <= size + EDGE_TOLERANCE)).all(axis=1)
        whole = np.where(inside[:, None], positions + EDGE_TOLERANCE, 0).astype(np.int64)
        columns, rows = np.minimum(whole, size - 1).T
        return np.where(inside, rows * self.width + columns, -1)

    def pixels_of_points(self, points: Sequence[Sequence[float]], crs: str) -> np.ndarray:
        """The pixel at each point of any CRS, or -1 outside."""
        return self.pixels_at(self.positions(self.frame.adopt(np.reshape(points, (-1, 2)), crs)))

    @property
    def pixel_metres(self) -> float:
        """The side of a square with the area of the middle pixel."""
        middle = self.coordinates(np.array([self.width, self.height]) / 2)
        area = abs(np.linalg.det(np.reshape(self.geotransform, (2, 3))[:, 1:]))
        return float(np.sqrt(area * metres_in_unit(self.crs, middle).prod()))

    def centres(self, pixels: np.ndarray) -> np.ndarray:
        """The coordinates of the pixels' centres."""
        rows, columns = np.divmod(pixels, self.width)
        return self.coordinates(np.column_stack([columns, rows]) + 0.5)

    def pixels_of(self, window: Window, indices: np.ndarray) -> np.ndarray:
        """The pixels at flat indices into an array that holds `window`."""
        rows, columns = np.divmod(indices.astype(np.int64), window.shape[1])
        return (rows + window.top) * self.width + columns + window.left

    def window_around(self, positions: np.ndarray) -> Window:
        """The smallest part of the grid that holds what it can of the positions' bounding box."""
        size = self.width, self.height
        left, top = np.clip(np.floor(positions.min(axis=0)), 0, size).astype(int).tolist()
        right, bottom = np.clip(np.floor(positions.max(axis=0)) + 1, 0, size).astype(int).tolist()
        return Window(top, left, bottom, right)

    def gather(self, pixels: np.ndarray, side: int) -> list[Cluster]:
        """Scattered pixels, grouped by the square of the grid that they lie in."""
        rows, columns = np.divmod(pixels, self.width)
        positions = np.column_stack([columns, rows])
        return [
            Cluster(
                indices, self.window_around(positions[indices]), rows[indices], columns[indices]
            )
            for indices in groups(rows // side * self.width + columns // side)
        ]

    def sampled(self, mask: Callable[[Window], np.ndarray], pixels: np.ndarray) -> np.ndarray:
        """A mask's values at scattered pixels."""
        found = np.empty(len(pixels), bool)
        for indices, window, rows, columns in self.gather(pixels, 1024):
            found[indices] = mask(window)[rows - window.top, columns - window.left]
        return found

    def describe_extent(self) -> str:
        corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (self.width, self.height)
        return describe_extent(self.coordinates(corners))


def describe_extent(points: np.ndarray) -> str:
    (west, south), (east, north) = points.min(axis=0), points.max(axis=0)
    return f"x {west:.7g} to {east:.7g}, y {south:.7g} to {north:.7g}"
