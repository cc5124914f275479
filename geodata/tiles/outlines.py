"""The ground that a site stands for, from one CRS to another."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np
from osgeo import ogr

from ...core.errors import TruthTrailError
from ...core.keys import groups
from ...core.progress import Monitor
from ..crs import Transform
from ..places import Places, measure
from ..polygons import polygon_wkb
from ..sites import TileSites
from ..sources import Feature, Vector
from ..vectors import POLYGON, Part, moved, parts_of
from .grids import CORNERS
from .source import Outline


class Footprints:
    """Multipolygons in one CRS."""

    def __init__(self, wkbs: Sequence[bytes], crs: str) -> None:
        self.wkbs, self._crs = wkbs, crs

    @classmethod
    def of(cls, sites: TileSites, chosen: np.ndarray, tile_size: float | None) -> Footprints:
        """A polygon is its own footprint, and a point has a square around it."""
        is_point = sites.places.sides[chosen] == 0
        if is_point.any() and not tile_size:
            raise TruthTrailError(
                f"{sites.title} has points. Give TILE_SIZE, the side of their tiles."
            )
        square = (CORNERS - 0.5) * (tile_size or 0) / sites.unit
        wkbs = [
            polygon_wkb([centre + square]) if needs_square else feature.wkb or b""
            for feature, centre, needs_square in zip(
                sites.fetch(chosen), sites.places.centres[chosen], is_point
            )
        ]
        return cls(wkbs, sites.crs)

    def outlines(self, crs: str) -> list[Outline]:
        return [Outline([ring for p in parts for ring in p.rings]) for parts in self._parts(crs)]

    def multipolygons(self, crs: str) -> list[bytes]:
        return [
            struct.pack("<BII", 1, ogr.wkbMultiPolygon, len(parts))
            + b"".join(polygon_wkb(part.rings) for part in parts)
            for parts in self._parts(crs)
        ]

    def places(self, crs: str) -> Places:
        wkbs = self.wkbs if crs == self._crs else self.multipolygons(crs)
        return measure(np.array(wkbs, object))

    def _parts(self, crs: str) -> list[list[Part]]:
        vector = Vector("tiles", self._crs, list(map(Feature, range(len(self.wkbs)), self.wkbs)))
        parts = moved(
            parts_of(vector, "The tiles", (POLYGON,), Monitor()), Transform(self._crs, crs)
        )
        owners = np.array([part.feature for part in parts], int)
        by_owner = {owners[group[0]]: [parts[i] for i in group] for group in groups(owners)}
        return [by_owner.get(index, []) for index in range(len(self.wkbs))]
