"""Point and polygon labels as labelled pixels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..core.errors import counted, listed
from ..core.keys import shuffle_keys, turns
from ..core.progress import Monitor
from ..core.windows import Window
from .grid import Grid
from .legend import Legend, read_classes
from .polygons import Polygons
from .sources import Vector
from .vectors import Part, place

# Neighbours repeat each other, so more pixels would only drown the other labels.
MOST_PER_POLYGON = 100
MOST_PER_PATCH = 1000


@dataclass(frozen=True)
class LabelledGround:
    """Every pixel that has a label, whether or not it is trained on."""

    grid: Grid
    pixels: np.ndarray  # sorted
    polygons: Polygons

    def mask(self, window: Window) -> np.ndarray:
        mask = self.polygons.mask(window)
        first, last = np.searchsorted(self.pixels, np.array(window[::2]) * self.grid.width)
        rows, columns = np.divmod(self.pixels[first:last], self.grid.width)
        inside = window.holds(rows, columns)
        mask[rows[inside] - window.top, columns[inside] - window.left] = True
        return mask

    def holds(self, pixels: np.ndarray) -> np.ndarray:
        return self.grid.sampled(self.mask, pixels)


@dataclass(frozen=True)
class Labels:
    """The pixels to train on, each once and in the image's order.

    A patch is a polygon or a point, joined with any of its class that it touches.
    """

    title: str
    legend: Legend
    pixels: np.ndarray
    classes: np.ndarray  # indices into the legend
    patches: np.ndarray
    ground: LabelledGround


def read_labels(
    vector: Vector, grid: Grid, seed: int, monitor: Monitor, legend: Legend | None = None
) -> Labels:
    """With a campaign's `legend`, the features' values are indices into it."""
    title = f"LABELS {vector.name!r}"
    values = [feature.value for feature in vector.features]
    is_campaigns = legend is not None
    if legend is None:
        legend, class_of = read_classes(values, title, monitor)
    else:
        class_of = np.array(values, int)
    if blank := int((class_of < 0).sum()):
        monitor.warn(f"{title}: skipped {counted(blank, 'feature')} with no class.")
    shapes = place(vector, "LABELS", grid.frame, monitor)
    parts = [part for part in shapes.parts if class_of[part.feature] >= 0]
    polygons = Polygons(parts, grid)
    pixels, features, sources = _pixels(parts, polygons, grid, seed, monitor)
    if parts and not (len(pixels) or is_campaigns):
        raise shapes.outside(grid)
    if outside := len({part.feature for part in parts}) - len(np.unique(features)):
        monitor.warn(f"{title}: skipped {counted(outside, 'feature')} outside the image.")
    ground = LabelledGround(grid, np.unique(pixels), polygons)

    classes = class_of[features]
    agreed, disputed = vote(pixels, classes)
    if disputed.any():
        ids = [vector.features[index].id for index in np.unique(features[disputed])]
        monitor.warn(
            f"{title}: features {listed(ids)} give different classes to the same "
            f"{counted(len(np.unique(pixels[disputed])), 'pixel')}. "
            "The majority counts, and a tie is left out."
        )
    pixels, classes, sources = pixels[agreed], classes[agreed], sources[agreed]
    patches = _patches(pixels, classes, sources, grid.width)
    kept = np.unique(pixels, return_index=True)[1]
    kept = kept[_at_most(MOST_PER_PATCH, patches[kept], pixels[kept], seed)]
    return Labels(title, legend, pixels[kept], classes[kept], patches[kept], ground)


def ground_of(vector: Vector, grid: Grid) -> LabelledGround:
    """The pixels under any points and polygons."""
    quiet = Monitor(warn=str)
    parts = place(vector, "LABELS", grid.frame, quiet).parts
    polygons = Polygons(parts, grid)
    return LabelledGround(grid, np.unique(_pixels(parts, polygons, grid, 0, quiet)[0]), polygons)


def _pixels(
    parts: list[Part], polygons: Polygons, grid: Grid, seed: int, monitor: Monitor
) -> np.ndarray:
    """Rows of (pixel, feature, source): a source is one point, or all of a feature's polygons."""
    points = [part for part in parts if not part.is_polygon]
    pixels = grid.pixels_at(grid.positions(np.reshape([part.rings for part in points], (-1, 2))))
    features = np.array([part.feature for part in points], np.int64)
    tables = [np.array([pixels, features, np.arange(len(points))])[:, pixels >= 0]]
    for done, (part, pixels) in enumerate(polygons.each()):
        monitor.advance(done / len(polygons))
        pixels = pixels[np.argsort(shuffle_keys(pixels, seed))[:MOST_PER_POLYGON]]
        tables.append(
            np.array(np.broadcast_arrays(pixels, part.feature, len(points) + part.feature))
        )
    return np.hstack(tables)


def vote(pixels: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each label: whether its class has its pixel's majority, and whether any differs."""
    _, pixel_of, totals = np.unique(pixels, return_inverse=True, return_counts=True)
    _, pair_of, votes = np.unique(pixel_of * 256 + classes, return_inverse=True, return_counts=True)
    return 2 * votes[pair_of] > totals[pixel_of], votes[pair_of] < totals[pixel_of]


def _patches(
    pixels: np.ndarray, classes: np.ndarray, sources: np.ndarray, width: int
) -> np.ndarray:
    """Each label's patch, numbered in the image's order so that the layer's does not matter."""
    if not len(pixels):
        return pixels
    # A spare column stops a row's end from touching the next row's start.
    places, place_of = np.unique((pixels + pixels // width) * 256 + classes, return_inverse=True)
    links = [np.array([place_of, len(places) + sources])]
    for step in (1, width, width + 1, width + 2):
        _, ahead, behind = np.intersect1d(places, places + step * 256, True, return_indices=True)
        links.append(np.array([ahead, behind]))
    ends = np.hstack(links)
    graph = coo_matrix((np.ones(ends.shape[1]), tuple(ends)), shape=(ends.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][place_of].astype(np.int64)


def _at_most(count: int, groups: np.ndarray, pixels: np.ndarray, seed: int) -> np.ndarray:
    """Which pixels to keep, at random, so that no group has more than `count`."""
    order = np.argsort(shuffle_keys(pixels, seed))
    return np.sort(order[turns(groups[order]) < count])
