"""Neighbourhood sums on the last two axes.

They add shifted slices and never keep a running total, so a pixel's result is the same to
the last bit wherever its block begins.
"""

from __future__ import annotations

import numpy as np


def box_sum(planes: np.ndarray, *sides: int) -> np.ndarray:
    """Sums over a square of each odd side in turn. Each trims `side // 2` from every edge.

    >>> box_sum(np.ones((5, 6)), 3, 3)
    array([[81., 81.]])
    """
    for _axis in range(2):
        for side in sides:
            planes = _run_sum(planes, side)
        planes = planes.swapaxes(-1, -2)
    return planes


def _run_sum(values: np.ndarray, length: int) -> np.ndarray:
    """Sums of `length` consecutive rows, by doubling: about log2(length) additions."""
    if length == 1:
        return values
    half = length // 2
    halves = _run_sum(values, half)
    sums = halves[..., :-half, :] + halves[..., half:, :]
    if length % 2:
        sums = sums[..., :-1, :]
        sums += values[..., length - 1 :, :]
    return sums


def cell_sum(planes: np.ndarray, side: int) -> np.ndarray:
    """Sums over adjoining squares. The planes' height and width are multiples of `side`."""
    for _axis in range(2):
        sums = planes[..., ::side, :] + planes[..., 1::side, :]
        for row in range(2, side):
            sums += planes[..., row::side, :]
        planes = sums.swapaxes(-1, -2)
    return planes


def trimmed(planes: np.ndarray, margin: int) -> np.ndarray:
    """The planes without `margin` rows and columns at every edge."""
    height, width = planes.shape[-2:]
    return planes[..., margin : height - margin, margin : width - margin]
