"""The choices and defaults that every interface offers. The first choice is the default.

This module imports nothing, so that QGIS can list the algorithms without loading numpy.
"""

MODELS = ("gp", "lda", "logistic", "forest")
CONTEXTS = ("multiscale", "max-cut", "none")
REDUCTIONS = ("pca", "best-basis")
STRATEGIES = ("joint", "us-tspp-filtered", "us-tspp", "us-tsp", "random-tsp", "closest-next")
PROTOCOLS = ("season", "paper")
SENSING_STRATEGIES = ("boundary", "sal", "random")
SIMULATED_STRATEGIES = (*SENSING_STRATEGIES, "random-labels")
ACQUISITIONS = ("given", "none", "all")
KINDS = ("field", "tiles")
EXPORTS = ("shapefile", "gpx", "kml", "csv", "qfield", "pdf")
WAYS = ("visited", "seen", "desk")

BUDGET_HOURS = 8.0
LABEL_MINUTES = 10.0
SPEED_KMH = 4.0
ROAD_KMH = 40.0  # on a line that has no road type or speed
SLOPE_DEGREES = 35.0
GAP_METRES = 20.0
NEAR_METRES = 60.0  # from a stop, for a point without a number to be taken as its
MARGIN_POINTS, EXPECTED_ACCURACY, FEWEST_PER_STRATUM = 5.0, 70.0, 30
SEED = 0
SHORTLIST = 100  # the paper's m
START_LABELS = 2  # of each class, in a simulation
START_TILES = 10
TILES_PER_LABEL = 2
SENSING_ROUNDS, SENSING_TRIALS, RANDOM_TILES = 100, 20, "2,4,8"

# Marks a style file as ours, so that it goes with the output that it describes. Others stay.
STYLE_MARK = "truthtrail/style"
PROJECT_ENTRY = "truthtrail", "campaign"  # where a project keeps the path of its campaign
