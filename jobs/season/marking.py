"""The job `mark`: places that plans must visit, and areas that they must keep out of."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.errors import TruthTrailError, counted
from ...core.progress import LOGGING, Monitor
from ...geodata.campaign.file import Change, in_turn, new_key
from ...geodata.campaign.rounds import MARK
from ...geodata.outputs import Outputs
from ...geodata.places import point_wkb
from ...geodata.polygons import polygon_wkb
from ...geodata.sources import PathLike, VectorSource
from ...geodata.vectors import POINT, place, read_vector
from .season import Season


@dataclass(frozen=True)
class Marking:
    pins: int
    areas: int
    step: int  # by which `undo` takes it back


def mark(campaign: PathLike, places: VectorSource, *, monitor: Monitor = LOGGING) -> Marking:
    """Pin the points of a layer, and close its polygons to stops and walks."""
    vector = read_vector(places, "PLACES")

    def attempt() -> Marking:
        season, change = Season.open(campaign, Outputs()), Change()
        parts = place(vector, "PLACES", season.ruler.frame, monitor).parts
        if not parts or not all(np.isfinite(part.rings[0]).all() for part in parts):
            raise TruthTrailError("PLACES has nothing that lies in the campaign's CRS. Check it.")
        step = season.history.next_step
        for part in parts:
            is_pin = part.kind == POINT
            wkb = point_wkb(*part.rings[0][0]) if is_pin else polygon_wkb(part.rings)
            row = {"uuid": new_key(), "step": step, "wkb": wkb}
            change.added["pins" if is_pin else "no_go"].append(row)
        season.history.log(change, MARK, source=vector.name)
        season.campaign.save(change)
        return Marking(len(change.added["pins"]), len(change.added["no_go"]), step)

    made = in_turn(attempt)
    monitor.info(f"Marked {counted(made.pins, 'pin')} and {counted(made.areas, 'no-go area')}.")
    return made
