"""The Python API: one function for each thing that a user does. It needs GDAL, but no QGIS."""

from ..core.errors import Cancelled, TruthTrailError
from ..core.progress import Monitor
from ..geodata.sources import Feature, Raster, Vector
from .mapping import Map, make_map
from .planning import Plan, plan
from .road_check import RoadCheck, check_roads
from .routing import Route, route
from .sensing import Sensing, sense
from .sensing_simulation import SensingSimulation, simulate_sensing
from .simulation import Simulation, simulate
from .tile_features import Features, features

__all__ = [
    "Cancelled",
    "Feature",
    "Features",
    "Map",
    "Monitor",
    "Plan",
    "Raster",
    "RoadCheck",
    "Route",
    "Sensing",
    "SensingSimulation",
    "Simulation",
    "TruthTrailError",
    "Vector",
    "check_roads",
    "features",
    "make_map",
    "plan",
    "route",
    "sense",
    "simulate",
    "simulate_sensing",
]
