"""Contexts: what the features of a pixel say about its surroundings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..windows import Window
from .features import FeatureBlock, Group
from .max_cut import MaxCut
from .multiscale import Multiscale


class Context(Protocol):
    """Describes windows of an image, given a halo of pixels around them."""

    halo: int  # pixels needed on every side
    cell: int  # a window's edges must be multiples of this
    groups: tuple[Group, ...]  # as in FeatureSpace
    has_position: bool

    def describe(self, components: np.ndarray, valid: np.ndarray, window: Window) -> FeatureBlock:
        """The features of `window`.

        `components` (k, rows, columns) and `valid` (rows, columns) include the halo.
        Components are 0 where they are not valid, as they are beyond the image's edge.
        """
        ...


class NoContext:
    """Each pixel by itself, with neither neighbours nor position."""

    halo = 0
    cell = 1
    has_position = False

    def __init__(self, sample: np.ndarray, rng: np.random.Generator) -> None:
        self.groups: tuple[Group, ...] = (Group(len(sample)),)

    def describe(self, components: np.ndarray, valid: np.ndarray, window: Window) -> FeatureBlock:
        return FeatureBlock(window, valid, components, components[:0], self.cell)


# Each is fitted to a (components, pixels) sample of the scene.
CONTEXTS: dict[str, Callable[[np.ndarray, np.random.Generator], Context]] = {
    "multiscale": Multiscale,
    "max-cut": MaxCut,
    "none": NoContext,
}
