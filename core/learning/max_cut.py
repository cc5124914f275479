"""The paper's context: the homogeneous segment that a pixel lies in.

It approximates Chen, Crawford and Ghosh. The pixels around each pixel form a graph whose edges
weigh their squared spectral distance. Its maximum cut leaves two segments that are each as alike
as can be, and the pixel is described by the mean of its own.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..windows import Window
from .features import FeatureBlock, Group
from .filters import trimmed

SIDE = 5
ASCENTS = 3


class MaxCut:
    halo = SIDE // 2
    cell = 1
    has_position = False

    def __init__(self, sample: np.ndarray, rng: np.random.Generator) -> None:
        self.groups: tuple[Group, ...] = (Group(len(sample)), Group(len(sample)))

    def describe(self, components: np.ndarray, valid: np.ndarray, window: Window) -> FeatureBlock:
        own, is_valid = trimmed(components, self.halo), trimmed(valid, self.halo)
        around = sliding_window_view(components, (1, SIDE, SIDE))[:, :, :, 0].transpose(
            1, 0, 3, 4, 2
        )
        present = sliding_window_view(valid, (SIDE, SIDE)).transpose(0, 2, 3, 1)
        means = np.zeros_like(own)
        for row in np.flatnonzero(is_valid.any(axis=1)):
            means[:, row] = _own_segment_means(
                around[row].reshape(len(own), SIDE**2, -1), present[row].reshape(SIDE**2, -1)
            )
        return FeatureBlock(window, is_valid, np.concatenate([own, means]), own[:0], self.cell)


def _own_segment_means(around: np.ndarray, present: np.ndarray) -> np.ndarray:
    """From (components, neighbours, pixels) and which neighbours are valid, (components, pixels).

    For centred values x and sides s of +1 and -1, a balanced cut weighs a constant plus
    |sum of s x|^2 / 2. Moving every x to the side of that sum never lowers it. The search
    starts from the most unusual neighbour.
    """
    centred = (around - _mean(around, present)[:, None]) * present
    unusual = np.einsum("knp,knp->np", centred, centred).argmax(axis=0)
    direction = np.take_along_axis(centred, unusual[None, None], 1)[:, 0]
    for _ascent in range(ASCENTS):
        sides = np.einsum("knp,kp->np", centred, direction) > 0
        direction = np.einsum("knp,np->kp", centred, sides.astype(np.float32))
    return _mean(around, present & (sides == sides[len(sides) // 2]))


def _mean(around: np.ndarray, members: np.ndarray) -> np.ndarray:
    weights = members.astype(np.float32)
    return np.einsum("knp,np->kp", around, weights) / np.maximum(weights.sum(axis=0), 1)
