"""A bounded, seeded sample of an image's valid pixels."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.keys import shuffle_keys
from ..core.progress import Monitor
from ..core.windows import Window
from ..core.workers import Workers
from .image import Image

WINDOW_SIDE = 128


class Region(NamedTuple):
    """The part of `window` where `mask`, given any smaller window, is true."""

    window: Window
    mask: Callable[[Window], np.ndarray] | None = None
    most_windows: int = 64  # to sample from, of those that hold any data


class Sample(NamedTuple):
    pixels: np.ndarray  # (n,), in random order
    values: np.ndarray  # (bands, n)


def sample_pixels(
    image: Image, region: Region, count: int, seed: int, workers: Workers, monitor: Monitor
) -> Sample:
    """Up to `count` valid pixels, drawn evenly from a limited number of random windows."""
    windows = region.window.tiles(WINDOW_SIDE)
    # Windows and pixels rank the same in every region, so several samples share their reads.
    windows.sort(key=lambda window: _rank(image, window, seed))
    ranks = np.empty(0)
    pixels, values = np.empty(0, np.int64), np.empty((len(image.bands), 0), np.float32)
    used = 0
    draw = partial(_draw, image, region, count, seed)
    for new_ranks, new in workers.map(draw, windows, monitor):
        better = np.flatnonzero(new_ranks < (ranks.max() if len(ranks) == count else np.inf))
        ranks = np.append(ranks, new_ranks[better])
        best = _lowest(ranks, count)
        ranks, pixels = ranks[best], np.append(pixels, new.pixels[better])[best]
        values = np.hstack([values, new.values.take(better, axis=1)]).take(best, axis=1)
        used += len(new_ranks) > 0
        if used == region.most_windows:
            break
    order = np.argsort(ranks)
    return Sample(pixels[order], values.take(order, axis=1))


def _rank(image: Image, window: Window, seed: int) -> int:
    top, left, _, _ = window.snapped(WINDOW_SIDE)
    return int(shuffle_keys(np.array([top * image.grid.width + left]), seed)[0])


def _draw(
    image: Image, region: Region, count: int, seed: int, window: Window
) -> tuple[np.ndarray, Sample]:
    """A window's valid pixels, each with a random rank."""
    wanted = region.mask(window) if region.mask else np.ones(window.shape, bool)
    values = np.empty((len(image.bands), 0), np.float32)
    if wanted.any():
        values, valid, _ = image.read(window)
        wanted &= valid
    inside = np.flatnonzero(wanted)
    ranks = np.random.default_rng([seed, *window]).random(window.size)[inside]
    values = values.reshape(len(values), -1).take(inside, axis=1)
    return ranks, Sample(image.grid.pixels_of(window, inside), values)


def _lowest(ranks: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(ranks, count)[:count] if len(ranks) > count else np.arange(len(ranks))
