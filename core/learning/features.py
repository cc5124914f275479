"""The features of a window of pixels, and the layout of a pixel's feature vector."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..linear import Projection, multiply
from ..windows import Window

POSITION = slice(-2, None)  # where features end with a pixel's row and column, if they have them


class Group(NamedTuple):
    """Features of one kind."""

    size: int
    weight: float = 1  # its share of the Gaussian process's metric, beside the other groups'
    whitening: float = 0  # there, the power of its variance that divides each of its components


@dataclass(frozen=True)
class FeatureBlock:
    """Features that change slowly are held once for each square cell, to save time and memory.

    A pixel's vector is its own features, then those of its cell.
    """

    window: Window
    valid: np.ndarray  # (rows, columns)
    of_pixels: np.ndarray  # (features, rows, columns)
    of_cells: np.ndarray  # (features, rows / cell, columns / cell)
    cell: int
    pending: np.ndarray | None = None  # a matrix that is yet to be applied to `of_pixels`

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The (features, pixels) vectors at rows and columns of the image; NaN on nodata."""
        rows, columns = rows - self.window.top, columns - self.window.left
        own = self.of_pixels[:, rows, columns]
        if self.pending is not None:
            own = multiply(self.pending, own)
        shared = self.of_cells[:, rows // self.cell, columns // self.cell]
        return np.where(self.valid[rows, columns], np.vstack([own, shared]), np.float32("nan"))

    def project(self, projection: Projection, rows: slice) -> np.ndarray:
        """The (outputs, pixels) projection of whole rows of cells, never building their vectors."""
        split = len(self.of_pixels)
        own = self.of_pixels[:, rows].reshape(split, -1)
        if self.pending is not None:
            projection = Projection(projection.matrix @ self.pending, projection.offset)
        if not len(self.of_cells):
            return projection(own)
        shared = multiply(projection.matrix[:, split:], self.cells(rows))
        shared += projection.offset[:, None]
        return self.add_to_pixels(shared, multiply(projection.matrix[:, :split], own))

    def cells(self, rows: slice) -> np.ndarray:
        """The (features, cells) of whole rows of cells."""
        cells = self.of_cells[:, rows.start // self.cell : rows.stop // self.cell]
        return cells.reshape(len(cells), -1)

    def add_to_pixels(self, of_cells: np.ndarray, of_pixels: np.ndarray) -> np.ndarray:
        """Add (k, cells) values to the (k, pixels) of the same rows, in place."""
        count, width = len(of_cells), self.valid.shape[1]
        by_cell = of_pixels.reshape(count, -1, self.cell, width)
        by_cell += np.repeat(of_cells, self.cell, axis=1).reshape(count, -1, 1, width)
        return of_pixels


@dataclass(frozen=True)
class FeatureSpace:
    """What a model may know of a scene without labels."""

    groups: tuple[Group, ...]  # in their order in a vector
    has_position: bool
    sample: np.ndarray  # (features, pixels), drawn at random from the scene


@dataclass(frozen=True)
class Examples:
    """Labelled pixels. Those of one patch, such as a polygon, are not independent evidence."""

    features: np.ndarray  # (features, n)
    classes: np.ndarray  # (n,), from 0
    patches: np.ndarray  # (n,)

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, chosen: np.ndarray) -> Examples:
        return Examples(self.features[:, chosen], self.classes[chosen], self.patches[chosen])

    @property
    def class_count(self) -> int:
        return len(np.unique(self.classes))

    @property
    def patch_sizes(self) -> np.ndarray:
        """For each example, the number of examples in its patch."""
        return np.bincount(self.patches)[self.patches]
