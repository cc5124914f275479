"""Straight segments, as (n, 2 ends, 2 coordinates) arrays in metres."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..keys import batches, ragged

PIECE = 40.0  # metres: long segments are indexed piece by piece
PIECES_AT_ONCE = 20_000


def segments_of(lines: Sequence[np.ndarray] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The segments of (vertices, 2) lines, and the line that each is from."""
    vertices = np.concatenate([np.empty((0, 2)), *lines])
    line, rank = ragged(np.array([len(line) for line in lines], int))
    heads = np.flatnonzero(rank > 0)
    return np.stack([vertices[heads - 1], vertices[heads]], axis=1), line[heads]


def lengths(segments: np.ndarray) -> np.ndarray:
    return np.hypot(*(segments[:, 1] - segments[:, 0]).T)


def along(segments: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The point at a share of the way along each segment."""
    return segments[..., 0, :] + shares[..., None] * (segments[..., 1, :] - segments[..., 0, :])


def point_tree(points: np.ndarray) -> cKDTree:
    return cKDTree(points, balanced_tree=False, compact_nodes=False)  # the quickest to build


def spread_out(points: np.ndarray, spacing: float) -> np.ndarray:
    """The indices of the points that have no earlier chosen one within `spacing`."""
    tree, is_covered, chosen = point_tree(points), np.zeros(len(points), bool), []
    for index in range(len(points)):
        if not is_covered[index]:
            chosen.append(index)
            is_covered[tree.query_ball_point(points[index], spacing)] = True
    return np.array(chosen, int)


class Feet(NamedTuple):
    """Where points come closest to segments."""

    segments: np.ndarray
    shares: np.ndarray  # of the way along them
    distances: np.ndarray


def feet_on(segments: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of the way along each segment that is closest to its point, and the distance."""
    steps, offsets = segments[..., 1, :] - segments[..., 0, :], points - segments[..., 0, :]
    shares = (offsets * steps).sum(axis=-1) / np.maximum((steps * steps).sum(axis=-1), 1e-12)
    shares = shares.clip(0, 1)
    return shares, np.linalg.norm(offsets - shares[..., None] * steps, axis=-1)


class SegmentIndex:
    """Finds what is near or across a set of segments."""

    def __init__(self, segments: np.ndarray) -> None:
        self.segments = segments
        self._owners, middles = _pieces(segments)
        self._tree = point_tree(middles)

    def around(self, points: np.ndarray, count: int) -> Feet:
        """For each point, about the `count` nearest segments, as (points, count) arrays."""
        ranks = np.arange(min(count, len(self._owners))) + 1
        near = self._owners[self._tree.query(points, ranks)[1]]
        return Feet(near, *feet_on(self.segments[near], points[:, None]))

    def nearest(self, points: np.ndarray) -> Feet:
        feet = self.around(points, 4)
        best = np.arange(len(points)), feet.distances.argmin(axis=1)
        return Feet(*(part[best] for part in feet))

    def crossings(self, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of `others` and of the segments that they cross or touch, with repeats."""
        found = [np.empty((2, 0), int)]
        if len(self.segments) and len(others):
            reach = (lengths(others) + PIECE) / 2
            gaps, _ = self._tree.query(others.mean(axis=1), distance_upper_bound=reach.max() + 1)
            near = np.flatnonzero(gaps <= reach)
            for batch in batches(2 * reach[near] / PIECE, PIECES_AT_ONCE):
                owners, middles = _pieces(others[near[batch]])
                pairs = point_tree(middles).sparse_distance_matrix(
                    self._tree, PIECE, output_type="ndarray"
                )
                theirs, ours = near[batch][owners[pairs["i"]]], self._owners[pairs["j"]]
                found.append(
                    np.stack([theirs, ours])[:, _meet(others[theirs], self.segments[ours])]
                )
        theirs, ours = np.hstack(found)
        return theirs, ours


def inside(points: np.ndarray, edges: np.ndarray, polygons: np.ndarray) -> np.ndarray:
    """Which points are in any polygon, given the polygon that each of its `edges` belongs to."""
    order = np.argsort(points[:, 1])
    first, last = np.searchsorted(points[order, 1], np.sort(edges[:, :, 1], axis=1)).T
    edge, rank = ragged(last - first)
    point = order[first[edge] + rank]
    is_upward = edges[edge, 1, 1] > edges[edge, 0, 1]
    is_east = (_side(edges[edge], points[point]) > 0) == is_upward
    pairs, counts = np.unique((polygons[edge] * len(points) + point)[is_east], return_counts=True)
    return np.isin(np.arange(len(points)), pairs[counts % 2 == 1] % len(points))


def _pieces(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's segment, and its middle."""
    counts = (lengths(segments) // PIECE).astype(int) + 1
    owners, ranks = ragged(counts)
    return owners, along(segments[owners], (ranks + 0.5) / counts[owners])


def _side(segments: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Positive for a point to the left of its segment, and negative to the right."""
    (east, north), (x, y) = (segments[:, 1] - segments[:, 0]).T, (points - segments[:, 0]).T
    return east * y - north * x


def _meet(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    boxes_meet = (a.min(axis=1) <= b.max(axis=1)) & (b.min(axis=1) <= a.max(axis=1))
    return (
        (_side(a, b[:, 0]) * _side(a, b[:, 1]) <= 0)
        & (_side(b, a[:, 0]) * _side(b, a[:, 1]) <= 0)
        & boxes_meet.all(axis=1)
    )
