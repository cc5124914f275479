"""The time that it takes to walk a straight line, over slopes and short of barriers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..keys import batches, ragged
from .segments import SegmentIndex, inside, lengths, segments_of

STEP = 15.0  # metres between the heights along a walk, within 2 to 8 steps a cell
STEPS_AT_ONCE = 30_000
CLEARANCE = 1.0  # metres by which a walk rounds a barrier's corner
VERGE = 15.0  # metres from a motorway's centre line, within which nobody stops
FEW_PACES = 5.0  # metres, over which a DEM's slope means nothing


def slowness(slope: np.ndarray) -> np.ndarray:
    """Tobler's hiking function: the time for a rise over run, as a multiple of that on the flat.

    >>> slowness(np.array([-0.05, 0, 0.2])).round(2).tolist()
    [0.84, 1.0, 2.01]
    """
    return np.exp(3.5 * (np.abs(slope + 0.05) - 0.05))


def _cubic_terms(points: np.ndarray) -> np.ndarray:
    x, y = points.T / 10_000
    return np.array([x**0, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y])


@dataclass(frozen=True)
class Elevation:
    """A DEM on its own grid, as resampling would flatten it."""

    heights: np.ndarray  # (rows, columns) in metres, NaN in holes
    spacing: np.ndarray  # metres between rows, and between columns
    centre: np.ndarray
    to_cells: np.ndarray  # (2, terms): a cubic from the ground to (row, column)

    @classmethod
    def placed(cls, heights: np.ndarray, cells: np.ndarray, points: np.ndarray) -> Elevation:
        """From the (n, 2) places on the ground of a lattice of (row, column) cells."""
        centre = points.mean(axis=0)
        to_cells = np.linalg.lstsq(_cubic_terms(points - centre).T, cells, rcond=None)[0].T
        return cls(heights, 10_000 / np.hypot(*to_cells[:, 1:3].T), centre, to_cells)

    def cells(self, points: np.ndarray) -> np.ndarray:
        """The (2, n) rows and columns of (n, 2) points."""
        return np.einsum("ct,tn->cn", self.to_cells, _cubic_terms(points - self.centre))

    def at(self, cells: np.ndarray) -> np.ndarray:
        """The bilinear heights at (2, n) rows and columns, in a quarter of scipy's time."""
        height, width = self.heights.shape
        rows, columns = cells.astype(np.float32)
        is_outside = ~((rows >= 0) & (rows <= height - 1) & (columns >= 0) & (columns <= width - 1))
        top, left = np.floor(rows).clip(0, height - 2), np.floor(columns).clip(0, width - 2)
        corners = top.astype(int) * width + left.astype(int)
        a, b, c, d = (self.heights.ravel()[i:].take(corners) for i in (0, 1, width, width + 1))
        across = columns - left
        upper, lower = a + across * (b - a), c + across * (d - c)
        return np.where(is_outside, np.nan, upper + (rows - top) * (lower - upper))

    @cached_property
    def steepness(self) -> np.ndarray:
        """The slope of each square between four heights, with a flat border all round."""
        down, across = np.diff(self.heights, axis=0), np.diff(self.heights, axis=1)
        down, across = down[:, 1:] + down[:, :-1], across[1:] + across[:-1]
        return np.pad(np.hypot(down / self.spacing[0], across / self.spacing[1]) / 2, 1)

    def slowness(self, segments: np.ndarray, steepest: float) -> np.ndarray:
        """The (2, n) mean slowness along segments and back; infinite where they are too steep."""
        metres, cell = lengths(segments), self.spacing.min()
        steps = (metres // np.clip(STEP, cell / 8, cell / 2)).astype(int) + 1
        runs = np.maximum(metres / steps, 1e-3).astype(np.float32)
        first, last = (self.cells(segments[:, end]) for end in (0, 1))
        strides, means = (last - first) / steps, np.empty((2, len(segments)))
        for batch in batches(steps + 1, STEPS_AT_ONCE):
            samples = steps[batch] + 1
            starts = np.cumsum(samples) - samples
            cells = strides[:, batch].repeat(samples, axis=1) * np.arange(samples.sum())
            cells += (first[:, batch] - strides[:, batch] * starts).repeat(samples, axis=1)
            slopes = np.diff(self.at(cells), prepend=0).astype(np.float32)
            slopes /= runs[batch].repeat(samples)
            slopes[starts] = slopes[np.isnan(slopes)] = 0
            np.clip(slopes, -2, 2, out=slopes)
            for mean, sign in zip(means, (1, -1)):  # the first sample is no step, and adds 1
                mean[batch] = (np.add.reduceat(slowness(sign * slopes), starts) - 1) / steps[batch]
            if steepest < self._steepest:
                squares = np.ravel_multi_index(
                    (cells + 1).astype(int), self.steepness.shape, "clip"
                )
                is_steep = np.fmax(self.steepness.take(squares), np.abs(slopes)) > steepest
                is_barred = np.logical_or.reduceat(is_steep, starts) & (metres[batch] > FEW_PACES)
                means[:, batch[is_barred]] = np.inf
        return means

    @cached_property
    def _steepest(self) -> float:
        return float(np.nanmax(self.steepness))


@dataclass(frozen=True)
class Barriers:
    """What nobody walks across. Lines and rings are (vertices, 2)."""

    lines: Sequence[np.ndarray] = ()
    polygons: Sequence[Sequence[np.ndarray]] = ()  # each as its rings
    motorways: Sequence[np.ndarray] | np.ndarray = ()

    @cached_property
    def _outlines(self) -> list[np.ndarray]:
        return [*self.lines, *(ring for polygon in self.polygons for ring in polygon)]

    @cached_property
    def _index(self) -> SegmentIndex:
        return SegmentIndex(segments_of([*self._outlines, *self.motorways])[0])

    def cut(self, segments: np.ndarray) -> np.ndarray:
        """The indices of the segments that meet a barrier."""
        return self._index.crossings(segments)[0]

    def cover(self, points: np.ndarray) -> np.ndarray:
        """Which points are in a polygon, or on a motorway."""
        edges, rings = segments_of(self._outlines[len(self.lines) :])
        polygons, _ = ragged(np.array([len(polygon) for polygon in self.polygons], int))
        is_covered = inside(points, edges, polygons[rings])
        if len(self.motorways):
            motorways = SegmentIndex(segments_of(self.motorways)[0])
            is_covered |= motorways.nearest(points).distances < VERGE
        return is_covered

    def corners(self) -> np.ndarray:
        """Points just beyond each end and on the outside of each bend, the sharpest first."""
        segments, _ = segments_of(self._outlines)
        segments = segments[lengths(segments) > 0]
        onward = (segments[:, 1] - segments[:, 0]) @ [1, 1j] / lengths(segments)
        vertices, repeats = np.unique((segments @ [1, 1j]).T.ravel(), return_inverse=True)
        outward = np.zeros(len(vertices), complex)
        np.add.at(outward, repeats, np.append(-onward, onward))
        bends = np.argsort(-np.abs(outward), kind="stable")[: (np.abs(outward) > 0.01).sum()]
        corners = vertices[bends] + CLEARANCE * outward[bends] / np.abs(outward[bends])
        return np.column_stack([corners.real, corners.imag])


@dataclass(frozen=True)
class Terrain:
    speed: float  # km/h on the flat, across country
    path_speed: float  # and along a path or road
    steepest: float  # rise over run
    barriers: Barriers
    elevation: Elevation | None = None

    def across(self, segments: np.ndarray) -> np.ndarray:
        """The (2, n) minutes along segments and back, across country; infinite if barred."""
        return self._minutes(segments, self.speed, self.steepest)

    def along(self, segments: np.ndarray) -> np.ndarray:
        """The same along paths, which lead up any slope."""
        return self._minutes(segments, self.path_speed, np.inf)

    def over(self, segments: np.ndarray) -> np.ndarray:
        """The same over bridges and through tunnels, which are level and pass any barrier."""
        return np.tile(lengths(segments) * 0.06 / self.path_speed, (2, 1))

    def _minutes(self, segments: np.ndarray, speed: float, steepest: float) -> np.ndarray:
        minutes = np.tile(lengths(segments) * 0.06 / speed, (2, 1))
        if self.elevation:
            minutes *= self.elevation.slowness(segments, steepest)
        minutes[:, self.barriers.cut(segments)] = np.inf
        return minutes
