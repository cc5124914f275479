"""The features of a window of pixels, and the layout of a pixel's feature vector."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..linear import Projection, multiply
from ..windows import Window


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
        cells = self.of_cells[:, rows.start // self.cell : rows.stop // self.cell]
        shared = multiply(projection.matrix[:, split:], cells.reshape(len(cells), -1))
        shared += projection.offset[:, None]
        projected = multiply(projection.matrix[:, :split], own)
        by_cell = projected.reshape(len(shared), cells.shape[1], self.cell, -1)
        by_cell += np.repeat(shared, self.cell, axis=1).reshape(len(shared), cells.shape[1], 1, -1)
        return projected


@dataclass(frozen=True)
class FeatureSpace:
    """What a model may know of a scene without labels."""

    groups: tuple[int, ...]  # how many features each kind has, in their order in a vector
    positional: int  # how many of the last features say where a pixel is, not what it looks like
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
