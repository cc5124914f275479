"""The seam for a round's strategy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..progress import Monitor
from .belief import Belief
from .pool import Basket, Terrain

PLACES_AT_ONCE = 16384


class Round(Protocol):
    """One round of a strategy. It knows only the belief that it was made with."""

    def label(self, count: int) -> np.ndarray:
        """Up to `count` unlabelled ones among the acquired sites, as indices into those."""
        ...

    def acquire(self, basket: Basket, count: int) -> None:
        """Add up to `count` of the sites on offer."""
        ...

    def entropy(self, places: Terrain) -> np.ndarray:
        """The doubt that is expected at any places, in nats."""
        ...


Strategy = Callable[[Belief, np.random.Generator, Monitor], Round]


def in_pieces(
    field: Callable[[Terrain], np.ndarray], places: Terrain, monitor: Monitor
) -> np.ndarray:
    """A field at any number of places, in bounded memory and with an ear for Cancel."""
    count, pieces = places.positions.shape[1], []
    for start in range(0, max(count, 1), PLACES_AT_ONCE):
        monitor.advance(start / max(count, 1))
        pieces.append(field(places.at(slice(start, start + PLACES_AT_ONCE))))
    return np.concatenate(pieces, axis=-1)
