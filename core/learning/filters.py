"""Neighbourhood sums on the last two axes.

They add shifted slices and never keep a running total, so a pixel's result is the same to
the last bit wherever its block begins.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def box_sum(planes: np.ndarray, *sides: int, out: np.ndarray | None = None) -> np.ndarray:
    """Sums over a square of each odd side in turn. Each trims `side // 2` from every edge.

    >>> box_sum(np.ones((5, 6)), 3, 3)
    array([[81., 81.]])
    """
    height, width = planes.shape[-2:]
    lost = sum(sides) - len(sides)
    if out is None:
        out = np.empty((*planes.shape[:-2], height - lost, width - lost), planes.dtype)
    # One plane at a time stays in the cache, and as one long row it needs no inner loops.
    # The sums that run over the end of a row are dropped afterwards.
    for index in np.ndindex(planes.shape[:-2]):
        values = planes[index].ravel()
        for stride in (width, 1):
            for side in sides:
                values = _run_sum(values, side, stride)
        out[index] = sliding_window_view(values, width - lost)[::width]
    return out


def _run_sum(values: np.ndarray, length: int, stride: int) -> np.ndarray:
    """Sums of `length` values that lie `stride` apart, by doubling: about log2(length) passes."""
    if length == 1:
        return values
    half = length // 2
    halves = _run_sum(values, half, stride)
    sums = halves[: -half * stride] + halves[half * stride :]
    if length % 2:
        sums = sums[:-stride]
        sums += values[(length - 1) * stride :]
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
