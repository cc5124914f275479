"""The Python API: one function for each thing that a user does. It needs GDAL, but no QGIS."""

from ..core.errors import Cancelled, TruthTrailError
from ..core.progress import Monitor
from ..geodata.sources import Feature, Raster, Vector
from .mapping import Map, make_map
from .planning import Plan, plan
from .road_check import RoadCheck, check_roads
from .routing import Route, route
from .simulation import Simulation, simulate

__all__ = [
    "Cancelled",
    "Feature",
    "Map",
    "Monitor",
    "Plan",
    "Raster",
    "RoadCheck",
    "Route",
    "Simulation",
    "TruthTrailError",
    "Vector",
    "check_roads",
    "make_map",
    "plan",
    "route",
    "simulate",
]
