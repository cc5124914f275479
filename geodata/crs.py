"""Coordinate systems. Points are (n, 2) arrays, east or longitude first."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from osgeo import osr

from ..core.errors import TruthTrailError
from .failures import checked, unchecked

LONGITUDE_LATITUDE = "EPSG:4326"
POINTS_AT_ONCE = 2000  # they travel as Python's lists, and making many would hold up QGIS's window


def spatial_reference(crs: str) -> osr.SpatialReference:
    """A CRS from WKT, a PROJ string or a code such as "EPSG:4326"."""
    reference = osr.SpatialReference()
    with checked(f"The CRS {crs[:60]!r} is not known", "Give a code such as EPSG:4326."):
        if reference.SetFromUserInput(crs):
            raise RuntimeError("GDAL cannot read it")
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def metres_in_unit(crs: str, point: np.ndarray) -> np.ndarray:
    """The ground length of one unit of x and one of y at a point; 1 without a CRS.

    Where a projection is true to half a per cent, its own unit is taken at its word.
    """
    if not crs:
        return np.ones(2)
    reference = spatial_reference(crs)
    step = 1e-4 if reference.IsGeographic() else 10
    if not Frame(crs).is_on_earth(point[None]):
        raise TruthTrailError(
            f"x {point[0]:.7g}, y {point[1]:.7g} is no place on Earth in {reference.GetName()!r}. "
            "Check the layer's CRS."
        )
    ends = Ground.around(point, crs).to_metres(point + step * np.array([[0, 0], [1, 0], [0, 1]]))
    true = np.hypot(*(ends[1:] - ends[0]).T) / step
    nominal = np.full(2, reference.GetLinearUnits())
    return nominal if np.allclose(true, nominal, rtol=0.005, atol=0) else true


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
        if len(points) > POINTS_AT_ONCE:
            starts = range(0, len(points), POINTS_AT_ONCE)
            return np.vstack([self(points[first : first + POINTS_AT_ONCE]) for first in starts])
        moved = None
        with unchecked() as failures:
            moved = self._transformation.TransformPoints(points.tolist())
        if offline := [reason for reason in failures if "://" in reason]:
            raise TruthTrailError(
                f"A datum grid cannot be downloaded ({offline[0]}). Go online, or start QGIS "
                "with the environment variable PROJ_NETWORK=OFF."
            )
        if moved is not None:
            return np.array(moved)[:, :2]
        # With its exceptions on, GDAL refuses all for the sake of one: find it by halving.
        if len(points) == 1:
            return np.full((1, 2), np.inf)
        return np.vstack([self(half) for half in np.array_split(points, 2)])


@dataclass(frozen=True)
class Frame:
    """The CRS that a job works and answers in."""

    crs: str  # WKT, or "" for none
    middle: float = 0  # if it is in degrees, longitudes are kept within half a turn of this

    def adopt(self, points: np.ndarray, crs: str) -> np.ndarray:
        """Points of any CRS in this one."""
        return self.unwrap(Transform(crs, self.crs)(points))

    def unwrap(self, points: np.ndarray) -> np.ndarray:
        """Move longitudes to this side of the antimeridian, in place."""
        if self._is_in_degrees:
            turns = np.round((points[:, 0] - self.middle) / 360)
            points[:, 0] -= 360 * np.where(np.abs(turns) == 1, turns, 0)
        return points

    def is_on_earth(self, points: np.ndarray) -> bool:
        return bool((np.abs(Transform(self.crs, LONGITUDE_LATITUDE)(points)) <= (360, 90)).all())

    def place(self, name: str, point: tuple[float, float] | None, crs: str | None) -> np.ndarray:
        """A point parameter in this CRS."""
        try:
            given = np.array(point, float).reshape(1, 2)
        except (TypeError, ValueError):
            what = "missing. Give a point" if point is None else f"{point!r}. Give it as (x, y)"
            raise TruthTrailError(f"{name} is {what}.") from None
        points = self.adopt(given, str(crs or self.crs))
        if not self.is_on_earth(points):
            raise TruthTrailError(
                f"{name} {point} is no place on Earth. Give x (or longitude) first, and name "
                "its CRS if that is not the layer's."
            )
        return points[0]

    @cached_property
    def _is_in_degrees(self) -> bool:
        return bool(self.crs and spatial_reference(self.crs).IsGeographic())


class Ground:
    """True metres east and north of a place, whatever a CRS's units and distortion.

    This is an azimuthal equidistant projection. It never shortens a distance, and stretches
    none by more than 0.1 % within 490 km of its centre.
    """

    def __init__(self, crs: str, local: str) -> None:
        self._crs, self._local = crs, local
        self.to_metres = Transform(crs, local)

    @cached_property
    def from_metres(self) -> Transform:
        return Transform(self._local, self._crs)

    @classmethod
    def around(cls, point: np.ndarray, crs: str) -> Ground:
        east, north = Transform(crs, LONGITUDE_LATITUDE)(point[None])[0]
        return cls(crs, f"+proj=aeqd +lon_0={east:.12f} +lat_0={north:.12f} +datum=WGS84 +units=m")

    def for_crs(self, crs: str) -> Ground:
        """The same ground, for a layer with this CRS, if it has one."""
        return Ground(crs, self._local) if crs and crs != self._crs else self
