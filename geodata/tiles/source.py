"""The source seam: from the outline of a tile to what a model sees of it."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from ..grid import Grid


class Outline(NamedTuple):
    """The closed (vertices, 2) rings of a tile, holes included."""

    rings: list[np.ndarray]

    @property
    def vertices(self) -> np.ndarray:
        return np.concatenate(self.rings)

    def is_mostly_within(self, low: np.ndarray, high: np.ndarray) -> bool:
        """Whether a box spans half of it both ways, or it spans half of the box."""
        if not (self.rings and np.isfinite(self.vertices).all()):
            return False
        first, last = self.vertices.min(axis=0), self.vertices.max(axis=0)
        shared = np.minimum(last, high) - np.maximum(first, low)
        return bool((shared >= 0.499 * np.minimum(last - first, high - low)).all())

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Which points are inside. One on an edge that two tiles share is in just one of them.

        >>> square = Outline([np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])])
        >>> square.holds(np.array([0, 0.5, 1]), np.array([0.5])).tolist()
        [True, True, False]
        """
        inside = np.zeros(np.broadcast(x, y).shape, bool)
        for ring in self.rings:
            for (x0, y0), (x1, y1) in zip(ring.tolist(), ring[1:].tolist()):
                if y0 != y1:
                    inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
        return inside


class Source(Protocol):
    @property
    def crs(self) -> str:
        """That of the outlines that it is given; "" for the sites' own."""
        ...

    def describe(self, tile: Outline, /) -> np.ndarray | None:
        """A (features,) vector, or None for an empty tile. Several threads call this at once.

        A (dimensions, descriptors) array stands for a bag of words.
        """
        ...


class FileSource(Source, Protocol):
    """One of our own, which a campaign can open again."""

    name: str
    files: tuple[str, ...]
    recipe: dict[str, Any]  # features are comparable only if they have the same

    def covers(self, tile: Outline) -> bool:
        """Whether the tile is within its extent. One outside is not empty, but yet to come."""
        ...

    def tiling(self, metres: float) -> Grid:
        """A grid that covers the source, with a pixel for each tile."""
        ...

    def close(self) -> None: ...
