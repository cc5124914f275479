"""The ground area of pixels, which varies over a grid in degrees or Web Mercator."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import map_coordinates

from .crs import LONGITUDE_LATITUDE, Transform, spatial_reference
from .grid import Grid

LATTICE = 65  # points along a side, between which areas are interpolated
RADIUS, SQUARED_ECCENTRICITY = 6_378_137.0, 0.00669438  # of WGS 84


class PixelAreas:
    """In hectares; 1 without a CRS. A projection that is true to half a per cent is believed."""

    def __init__(self, grid: Grid) -> None:
        self._size = np.array([grid.height, grid.width])
        self.usual: float | None = 1.0  # None where they differ
        if grid.crs:
            self._lattice = _measured(grid) / 1e4
            unit = spatial_reference(grid.crs).GetLinearUnits()
            nominal = (
                abs(np.linalg.det(np.reshape(grid.geotransform, (2, 3))[:, 1:])) * unit**2 / 1e4
            )
            self.usual = nominal if np.allclose(self._lattice, nominal, 0.005, 0) else None

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.usual is not None:
            return np.full(len(rows), self.usual)
        places = np.array([rows, columns]) / np.maximum(self._size - 1, 1)[:, None] * (LATTICE - 1)
        return map_coordinates(self._lattice, places, order=1, mode="nearest")


def _measured(grid: Grid) -> np.ndarray:
    """The square metres of (LATTICE, LATTICE) pixels, from the diagonals of each in space."""
    rows, columns = np.meshgrid(
        *(np.linspace(0, side - 1, LATTICE) for side in (grid.height, grid.width)), indexing="ij"
    )
    firsts = np.column_stack([columns.ravel(), rows.ravel()])
    corners = (firsts + np.array([[0, 0], [1, 1], [1, 0], [0, 1]])[:, None]).reshape(-1, 2)
    degrees = Transform(grid.crs, LONGITUDE_LATITUDE)(grid.coordinates(corners))
    east, north = np.radians(np.where(np.isfinite(degrees), degrees, np.nan)).T
    across = RADIUS / np.sqrt(1 - SQUARED_ECCENTRICITY * np.sin(north) ** 2)
    flat, up = across * np.cos(north), across * (1 - SQUARED_ECCENTRICITY) * np.sin(north)
    a, b, c, d = np.column_stack([flat * np.cos(east), flat * np.sin(east), up]).reshape(4, -1, 3)
    areas = np.linalg.norm(np.cross(b - a, d - c), axis=1) / 2
    usual = np.median(areas[np.isfinite(areas)]) if np.isfinite(areas).any() else np.nan
    return np.where(np.isfinite(areas), areas, usual).reshape(LATTICE, LATTICE)
