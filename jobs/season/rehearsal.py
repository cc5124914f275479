"""A round answered from a raster, for trying a campaign out without going anywhere."""

from __future__ import annotations

import numpy as np

from ...core.progress import Monitor
from ...geodata.campaign.classes import UNSURE
from ...geodata.campaign.reports import SIMULATED
from ...geodata.campaign.rounds import ROUND_MAKERS
from ...geodata.outputs import Outputs
from ...geodata.places import point_of
from ...geodata.sources import Feature, ImageSource, Vector
from .maps import open_map
from .season import Season


def simulated_answers(season: Season, truth: ImageSource, monitor: Monitor) -> Vector:
    """A table of the latest round's open stops, with the raster's class at each."""
    history = season.history
    number = history.chosen(None, ROUND_MAKERS, "round of stops", "Run plan or sense first.")
    answered = {report.target for report in season.reports}
    stops = [s for s in history.stops if s["round"] == number and s["target"] not in answered]
    with Outputs() as outputs:
        raster = open_map(truth, None, outputs, monitor)
        places = [point_of(stop["wkb"]) for stop in stops]
        codes = raster.codes_at(raster.image.grid.pixels_of_points(places, season.campaign.crs))
        names = [UNSURE if np.isnan(c) else raster.names.get(int(c), int(c)) for c in codes]
    rows = [{"stop_id": s["stop_id"], "class": n, "how": SIMULATED} for s, n in zip(stops, names)]
    return Vector(raster.image.name, "", [Feature(i, None, row) for i, row in enumerate(rows)])
