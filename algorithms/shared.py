"""The parameters that several algorithms take."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterLayer,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..core import options
from .parameters import (
    LINES,
    POINTS,
    POLYGONS,
    advanced,
    amount,
    choice,
    field,
    helped,
    source,
    text,
    whole_number,
)

LEARNING = ("AREA", "MODEL", "CONTEXT", "REDUCTION", "SEED")
COUNTRY = (
    *("ROADS", "DEM", "BARRIERS", "END", "SPEED_FIELD", "ONEWAY_FIELD", "ROAD_SPEED"),
    *("PATH_SPEED", "MAX_WALK", "MAX_SLOPE"),
)
TRAVEL = ("HOME", "BUDGET", "LABEL_TIME", "SPEED", *COUNTRY)
TOURS = ("DAYS", "CREWS")
SITE_FIELDS = ("MUST_FIELD", "TIME_FIELD")


def shared(*names: str, optional: bool = False) -> list[Parameter]:
    """Parameters that several algorithms take. As optional ones, they have no default."""
    kinds = _learning, _travel, _country, _campaigns
    every = {parameter.name(): parameter for kind in kinds for parameter in kind()}
    chosen = [every[name] for name in names]
    for parameter in chosen if optional else ():
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagOptional)
        parameter.setDefaultValue(None)
    return chosen


def campaign_input(hint: str, optional: bool = True) -> Parameter:
    file = QgsProcessingParameterFile("CAMPAIGN", "Campaign", extension="gpkg", optional=optional)
    return helped(file, hint)


def campaign_output(hint: str) -> Parameter:
    file = QgsProcessingParameterFileDestination(
        "CAMPAIGN", "Campaign", "GeoPackage (*.gpkg)", None, True, False
    )
    file.setMetadata({"widget_wrapper": {"dontconfirmoverwrite": True}})
    return helped(file, hint)


def _campaigns() -> list[Parameter]:
    return [
        advanced(
            QgsProcessingParameterBoolean("BY_GROUP", "Use groups of classes", False),
            "Those of the campaign's legend. The labels stay as they were recorded.",
        ),
        advanced(
            QgsProcessingParameterBoolean("REMEMBER", "Keep these settings in the campaign", False),
            "Otherwise they hold for this round alone.",
        ),
        advanced(
            amount("KEEP_AWAY", "Distance from missed stops, in metres", None),
            "No stop is this near one of a campaign's that was unreachable or skipped. If not "
            "set, it is 100 m or five pixels, whichever is more.",
        ),
        advanced(
            text("ENCODING", "Encoding of a CSV"),
            "For one that is not in Unicode, such as cp1252 from Western European Windows.",
        ),
    ]


def _learning() -> list[Parameter]:
    compress = QgsProcessingParameterBoolean("COMPRESS", "Compress the rasters", False)
    return [
        helped(QgsProcessingParameterRasterLayer("IMAGE", "Image"), "Any number of bands."),
        helped(
            source("LABELS", "Labels", [POINTS, POLYGONS], optional=False),
            "Points or polygons whose class is known, in any CRS.",
        ),
        helped(
            field("CLASS_FIELD", "Class field", "LABELS", optional=False),
            "The class of each label, as a name or a whole number.",
        ),
        helped(
            source("AREA", "Area of interest", [POLYGONS]),
            "Limits the stops and the mapped pixels. Labels outside it still count.",
        ),
        advanced(
            choice("MODEL", "Model", options.MODELS),
            "gp is a Gaussian process, made for few labels. The others need scikit-learn.",
        ),
        advanced(
            choice("CONTEXT", "Context", options.CONTEXTS),
            "multiscale looks at a pixel's surroundings; max-cut, at the segment that it lies in; "
            "none, at its bands alone.",
        ),
        advanced(
            choice("REDUCTION", "Band reduction", options.REDUCTIONS),
            "pca keeps 20 principal components. best-basis merges neighbouring bands into 20.",
        ),
        advanced(
            whole_number("SHORTLIST", "Shortlist of us-tspp-filtered", options.SHORTLIST, 1),
            "How many of the most uncertain places that strategy chooses from.",
        ),
        advanced(
            whole_number("SEED", "Random seed", options.SEED),
            "The same inputs and seed give the same result.",
        ),
        advanced(compress, "Smaller files that take longer to write. Nothing is lost."),
    ]


def _travel() -> list[Parameter]:
    return [
        helped(QgsProcessingParameterPoint("HOME", "Home"), "Where the day starts and ends."),
        helped(
            amount("BUDGET", "Hours in the day", options.BUDGET_HOURS),
            "For travel and labelling together.",
        ),
        helped(
            amount("LABEL_TIME", "Minutes at each stop", options.LABEL_MINUTES),
            "The time that it takes to label one place.",
        ),
        helped(
            amount("SPEED", "Speed off the road, in km/h", options.SPEED_KMH),
            "On flat ground. Without roads, a DEM or barriers, all travel is in straight lines "
            "at this speed.",
        ),
        advanced(
            QgsProcessingParameterPoint("END", "End of the day", None, True),
            "Where each day ends, if not at home.",
        ),
        helped(whole_number("DAYS", "Days", 1, 1), "They are planned together."),
        helped(whole_number("CREWS", "Crews", 1, 1), "Each has a car and the whole day."),
        advanced(
            field("MUST_FIELD", "Must-visit field", "SITES"),
            "Sites with yes, true or 1 are visited, whatever their value.",
        ),
        advanced(
            field("TIME_FIELD", "Minutes-on-site field", "SITES"),
            "Sites where it is empty take the usual time.",
        ),
    ]


def _country() -> list[Parameter]:
    return [
        helped(
            source("ROADS", "Roads and paths", [LINES]),
            "Any lines. OpenStreetMap's tags give speeds, one-way rules and footpaths.",
        ),
        helped(
            QgsProcessingParameterRasterLayer("DEM", "Heights (DEM)", None, True),
            "Makes walking slower on slopes, and keeps the crew off the steepest.",
        ),
        helped(
            source("BARRIERS", "Barriers", [LINES, POLYGONS]),
            "Water, private land, cliffs: nobody walks across them. Roads and bridges still pass.",
        ),
        advanced(
            field("SPEED_FIELD", "Road speed field", "ROADS"),
            "In km/h, or as '50 mph'. Where it is empty, the road's type decides.",
        ),
        advanced(
            field("ONEWAY_FIELD", "One-way field", "ROADS"),
            "yes or F: only as drawn. -1 or T: only against. no, B or empty: both ways.",
        ),
        advanced(
            amount("ROAD_SPEED", "Road speed in km/h", options.ROAD_KMH),
            "For roads with neither a speed nor a type.",
        ),
        advanced(
            amount("PATH_SPEED", "Walking speed on paths, in km/h", None),
            "On footpaths and roads. If not set, it is the speed off the road.",
        ),
        advanced(
            amount("MAX_WALK", "Longest walk from the car, in minutes", None),
            "No stop is further from its parking place than this, in either direction.",
        ),
        advanced(
            amount("MAX_SLOPE", "Steepest slope, in degrees", options.SLOPE_DEGREES),
            "Steeper ground is crossed only on paths.",
        ),
    ]
