"""Rectangles of pixels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    """Rows `top` to `bottom` and columns `left` to `right`, ends excluded."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def holds(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        top, left, bottom, right = self
        return (rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)

    def grown(self, margin: int) -> Window:
        top, left, bottom, right = self
        return Window(top - margin, left - margin, bottom + margin, right + margin)

    def snapped(self, step: int) -> Window:
        """The smallest window around this one whose edges are multiples of `step`.

        >>> Window(1, 3, 4, 6).snapped(3)
        Window(top=0, left=3, bottom=6, right=6)
        """
        top, left, bottom, right = self
        return Window(
            top - top % step, left - left % step, bottom + -bottom % step, right + -right % step
        )

    def overlap(self, other: Window) -> Window:
        """The pixels that both hold. Its size is 0 when there are none."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        bottom, right = min(self.bottom, other.bottom), min(self.right, other.right)
        return Window(top, left, max(bottom, top), max(right, left))

    def within(self, outer: Window) -> tuple[slice, slice]:
        """The rows and columns of this window in an array that holds `outer`."""
        return (
            slice(self.top - outer.top, self.bottom - outer.top),
            slice(self.left - outer.left, self.right - outer.left),
        )

    def tiles(self, side: int) -> list[Window]:
        """This window cut along the multiples of `side`, row by row."""
        top, left, bottom, right = self.snapped(side)
        return [
            self.overlap(Window(row, column, row + side, column + side))
            for row in range(top, bottom, side)
            for column in range(left, right, side)
            if self.size
        ]
