"""The Python API: one function for each thing that a user does. It needs GDAL, but no QGIS."""

from ..core.errors import Cancelled, TruthTrailError
from ..core.progress import Monitor
from ..geodata.sources import Feature, Raster, Vector
from .mapping import Map, make_map
from .planning import Plan, plan
from .road_check import RoadCheck, check_roads
from .routing import Route, route
from .season.assessment import assess
from .season.assessment_report import Assessment
from .season.exporting import Export, export
from .season.marking import Marking, mark
from .season.overview import Overview, overview
from .season.recording import Recording, record
from .season.starting import NewCampaign, new_campaign
from .season.undoing import Undoing, undo
from .season.validation import ValidationSample, validation_sample
from .sensing import Sensing, sense
from .sensing_simulation import SensingSimulation, simulate_sensing
from .simulation import Simulation, simulate
from .tile_features import Features, features

__all__ = [
    "Assessment",
    "Cancelled",
    "Export",
    "Feature",
    "Features",
    "Map",
    "Marking",
    "Monitor",
    "NewCampaign",
    "Overview",
    "Plan",
    "Raster",
    "Recording",
    "RoadCheck",
    "Route",
    "Sensing",
    "SensingSimulation",
    "Simulation",
    "TruthTrailError",
    "Undoing",
    "ValidationSample",
    "Vector",
    "assess",
    "check_roads",
    "export",
    "features",
    "make_map",
    "mark",
    "new_campaign",
    "overview",
    "plan",
    "record",
    "route",
    "sense",
    "simulate",
    "simulate_sensing",
    "undo",
    "validation_sample",
]
