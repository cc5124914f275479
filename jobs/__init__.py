"""The Python API: one function for each thing that a user does. It needs GDAL, but no QGIS."""

from ..core.errors import Cancelled, TruthTrailError
from ..core.progress import Monitor
from ..geodata.sources import Feature, Raster, Vector
from .mapping import Map, make_map
from .planning import Plan, plan
from .simulation import Simulation, simulate

__all__ = [
    "Cancelled",
    "Feature",
    "Map",
    "Monitor",
    "Plan",
    "Raster",
    "Simulation",
    "TruthTrailError",
    "Vector",
    "make_map",
    "plan",
    "simulate",
]
