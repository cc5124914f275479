"""Where sites are, and how large."""

from __future__ import annotations

import struct
from typing import NamedTuple

import numpy as np
from osgeo import ogr
from scipy.spatial import cKDTree

from .failures import unchecked

PLAIN_POINT = b"\1\1\0\0\0"
# How the WKB starts of a polygon, or a multipolygon, that is one flat ring.
ONE_RING = (b"\1\3\0\0\0\1\0\0\0", b"\1\6\0\0\0\1\0\0\0\1\3\0\0\0\1\0\0\0")
SAME_SITE = 0.005  # of a tile's side: more than a file format or a reprojection moves it


class Places(NamedTuple):
    centres: np.ndarray  # (sites, 2); NaN for a site that is neither a point nor a polygon
    sides: np.ndarray  # of a square with the site's area; 0 for a point

    def matching(self, tiles: Places) -> np.ndarray:
        """For each site, the last of the tiles that is the same ground, or -1.

        Sites are recognised by their place, as no ID survives every copy of a layer.
        """
        found = np.full(len(self.sides), -1)
        usable = np.flatnonzero(np.isfinite(tiles.centres).all(axis=1))
        if not len(usable):
            return found
        tree = cKDTree(self.centres, balanced_tree=False, compact_nodes=False)
        tolerances = SAME_SITE * tiles.sides
        for tile, near in zip(
            usable, tree.query_ball_point(tiles.centres[usable], tolerances[usable])
        ):
            sides = self.sides[near]
            is_same = (sides == 0) | (np.abs(sides - tiles.sides[tile]) <= 2 * tolerances[tile])
            found[np.array(near, int)[is_same]] = tile
        return found


def point_wkb(x: float, y: float) -> bytes:
    return PLAIN_POINT + struct.pack("<2d", x, y)


def point_of(wkb: bytes | None) -> tuple[float, float]:
    """A point's coordinates, or the centre of another shape; NaN if it has none."""
    if wkb and wkb.startswith(PLAIN_POINT):
        return struct.unpack_from("<2d", wkb, len(PLAIN_POINT))
    return _of_shape(wkb)[:2]


def measure(wkbs: np.ndarray) -> Places:
    """The places of shapes in WKB. Points and tiles are read all at once, and others in turn."""
    if wkbs.dtype == object and len(lengths := {len(wkb or b"") for wkb in wkbs}) == 1:
        wkbs = np.frombuffer(b"".join(wkbs), f"V{max(lengths)}") if max(lengths) else wkbs
    if wkbs.dtype != object:
        table = np.ascontiguousarray(wkbs).view(np.uint8).reshape(len(wkbs), -1)
        if _all_start(table, PLAIN_POINT):
            return Places(table[:, len(PLAIN_POINT) :].copy().view("<f8"), np.zeros(len(table)))
        for head in ONE_RING:
            if _all_start(table, head) and table.shape[1] > len(head) + 4:
                vertices = table[:, len(head) + 4 :].copy().view("<f8")
                return _of_rings(vertices.reshape(len(table), -1, 2))
    measures = np.array([_of_shape(wkb) for wkb in wkbs.tolist()]).reshape(-1, 3)
    return Places(measures[:, :2], measures[:, 2])


def _all_start(table: np.ndarray, head: bytes) -> bool:
    return table.shape[1] > len(head) and bool((table[:, : len(head)] == list(head)).all())


def _of_rings(rings: np.ndarray) -> Places:
    """By the shoelace formula, for (n, vertices, 2)."""
    offsets = rings - rings[:, :1]
    a, b = offsets[:, :-1], offsets[:, 1:]
    triangles = (a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]) / 2
    areas = triangles.sum(axis=1)
    moments = np.einsum("nv,nvd->nd", triangles, a + b) / 3
    places = Places(rings[:, 0] + moments / np.where(areas, areas, 1)[:, None], np.sqrt(abs(areas)))
    for crossed in np.flatnonzero(np.abs(areas) <= 1e-6 * np.abs(triangles).sum(axis=1)):
        box = _of_box(*rings[crossed].min(axis=0), *rings[crossed].max(axis=0))
        places.centres[crossed], places.sides[crossed] = box[:2], box[2]
    return places


def _of_box(west: float, south: float, east: float, north: float) -> tuple[float, float, float]:
    """For a bow tie, whose areas cancel."""
    return (west + east) / 2, (south + north) / 2, ((east - west) * (north - south)) ** 0.5


def _of_shape(wkb: bytes | None) -> tuple[float, float, float]:
    with unchecked():
        shape = ogr.CreateGeometryFromWkb(bytes(wkb)) if wkb else None
        if shape is not None and not shape.IsEmpty() and shape.GetDimension() != 1:
            area = shape.GetArea() if shape.GetDimension() else 0
            west, east, south, north = shape.GetEnvelope()
            if shape.GetDimension() and area <= 1e-6 * (east - west) * (north - south):
                return _of_box(west, south, east, north)
            return (*shape.Centroid().GetPoint_2D(), area**0.5)
    return np.nan, np.nan, 0
