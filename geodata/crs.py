"""Coordinate systems. Points are (n, 2) arrays, east or longitude first."""

from __future__ import annotations

import numpy as np
from osgeo import osr

from .failures import checked, unchecked

LONGITUDE_LATITUDE = "EPSG:4326"


def spatial_reference(crs: str) -> osr.SpatialReference:
    """A CRS from WKT, a PROJ string or a code such as "EPSG:4326"."""
    reference = osr.SpatialReference()
    with checked(f"The CRS {crs[:60]!r} is not known", "Give a code such as EPSG:4326."):
        if reference.SetFromUserInput(crs):
            raise RuntimeError("GDAL cannot read it")
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def as_text(reference: osr.SpatialReference | None) -> str:
    """A CRS as WKT, or "" if it does not tie coordinates to the Earth."""
    if reference is None or reference.IsLocal() or reference.GetName().startswith("Undefined "):
        return ""  # a GeoPackage without a CRS has an "Undefined geographic SRS"
    return str(reference.ExportToWkt(["FORMAT=WKT2_2018"]))


class Transform:
    """From one CRS to another. Points that have no place in the target become infinite."""

    def __init__(self, source: str, target: str) -> None:
        self._transformation = None
        if source and target and source != target:
            ends = spatial_reference(source), spatial_reference(target)
            problem = f"There is no way from {ends[0].GetName()!r} to {ends[1].GetName()!r}"
            with checked(problem, "Check the CRS of each layer."):
                self._transformation = osr.CoordinateTransformation(*ends)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        if self._transformation is None or not len(points):
            return np.array(points, float)
        with unchecked():
            return np.array(self._transformation.TransformPoints(points.tolist()))[:, :2]
        # With its exceptions on, GDAL refuses all for the sake of one: find it by halving.
        if len(points) == 1:
            return np.full((1, 2), np.inf)
        return np.vstack([self(half) for half in np.array_split(points, 2)])


class Ground:
    """True metres east and north of a place, whatever a CRS's units and distortion.

    This is an azimuthal equidistant projection. It never shortens a distance, and stretches
    none by more than 0.1 % within 490 km of its centre.
    """

    def __init__(self, crs: str, longitude: float, latitude: float) -> None:
        local = f"+proj=aeqd +lon_0={longitude:.12f} +lat_0={latitude:.12f} +datum=WGS84 +units=m"
        self.to_metres = Transform(crs, local)
        self.from_metres = Transform(local, crs)
