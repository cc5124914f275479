"""The sites of a campaign of tiles, found by their place."""

from __future__ import annotations

import numpy as np
from osgeo import ogr

from ..crs import Transform, as_text, metres_in_unit, spatial_reference
from ..failures import checked
from ..places import point_wkb
from ..vectors import POLYGON, UNREADABLE, decoded, open_layer, wkb_of
from .file import Campaign

Point = tuple[float, float]


class SiteFinder:
    """Points and outlines are in the campaign's CRS. Sites are given by their IDs."""

    def __init__(self, campaign: Campaign) -> None:
        self._title = f"The sites of {campaign.title}"
        self._dataset, self._layer = open_layer(campaign.copy_of("sites") or "", self._title)
        self._crs, own = campaign.crs, as_text(self._layer.GetSpatialRef())
        self._to_sites, self._from_sites = (
            Transform(campaign.crs, own),
            Transform(own, campaign.crs),
        )
        middle = self._to_sites(np.array([campaign.settings["middle"]]))[0]
        side = campaign.settings["source"]["tile_size"] or 2  # of the square around a point
        self._reach = side / 2 / metres_in_unit(own, middle)
        self._own = own if own != campaign.crs and campaign.crs else ""

    def under(self, point: Point, outline: bytes | None) -> list[int]:
        """Those whose inside is within the outline, or else the one that the point is on."""
        with checked(f"{self._title} cannot be read", UNREADABLE):
            return self._within(outline) or self._at(self._to_sites(np.array([point]))[0])

    def inside(self, site: int) -> Point | None:
        """A point that is on a site, if there is one of this ID."""
        self._layer.SetSpatialFilter(None)
        self._layer.SetAttributeFilter(f'"{self._layer.GetFIDColumn()}" = {int(site)}')
        shapes = [_inner(row.GetGeometryRef()) for row in self._layer if row.GetGeometryRef()]
        self._layer.SetAttributeFilter(None)
        if not shapes:
            return None
        x, y = self._from_sites(np.array([shapes[0].GetPoint_2D()]))[0].tolist()
        return x, y

    def rings(self, point: Point) -> list[list[Point]]:
        """The outline of the site that a point is on."""
        shapes = [wkb_of(self._layer.GetFeature(site)) for site in self.under(point, None)]
        parts = [rings for wkb in shapes for rings, kind in decoded(wkb) if kind == POLYGON]
        return [self._from_sites(ring).tolist() for rings in parts for ring in rings]

    def _within(self, outline: bytes | None) -> list[int]:
        if not outline:
            return []
        shape = ogr.CreateGeometryFromWkb(outline)
        if self._own:
            shape.AssignSpatialReference(spatial_reference(self._crs))
            shape.TransformTo(spatial_reference(self._own))
        west, east, south, north = shape.GetEnvelope()
        self._layer.SetSpatialFilterRect(west, south, east, north)
        return [row.GetFID() for row in self._layer if shape.Intersects(_inner(row.geometry()))]

    def _at(self, xy: np.ndarray) -> list[int]:
        if not np.isfinite(xy).all():
            return []
        point = ogr.CreateGeometryFromWkb(point_wkb(*xy))
        self._layer.SetSpatialFilterRect(*(xy - self._reach), *(xy + self._reach))
        found = [
            (point.Distance(_inner(shape)), row.GetFID())
            for row in self._layer
            for shape in [row.GetGeometryRef()]
            if not shape.GetDimension() or shape.Distance(point) == 0
        ]
        return [min(found)[1]] if found else []


def _inner(shape: ogr.Geometry) -> ogr.Geometry:
    point = shape.PointOnSurface() if shape.GetDimension() and shape.IsValid() else None
    return point or shape.Centroid()
