"""The job `route`: the most valuable days among sites whose values are known."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, require_integer, require_number
from ..core.progress import LOGGING, Monitor
from ..core.routing.solver import best_tours
from ..core.routing.tour import require_reachable
from ..geodata import tables
from ..geodata.crs import Frame
from ..geodata.fields import numbers
from ..geodata.outputs import Outputs
from ..geodata.sources import ALL_FIELDS, PathLike, VectorSource
from ..geodata.vectors import place
from .sites import read_sites, report_out_of_reach, share_out_required
from .study import read_input
from .travel import Travel
from .trip import Columns, Schedule, Trip


@dataclass(frozen=True)
class Route(Schedule):
    value: float
    files: dict[str, str]  # by output name, such as "ROUTE"


def route(
    sites: VectorSource,
    value_field: str | None = None,
    *,
    stops: PathLike | None = None,
    route: PathLike | None = None,
    must_field: str | None = None,
    time_field: str | None = None,
    effort: float = 1,
    seed: int = options.SEED,
    monitor: Monitor = LOGGING,
    **travel: Any,
) -> Route:
    """Choose the sites with the most value that fit, and write the outputs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. `Travel` lists those
    for travel, of which `home` is needed.
    """
    going = Travel(**travel)
    require_number("EFFORT", effort, 0.01, 1000)
    require_integer("SEED", seed, 0, 2**31 - 1)
    rng = np.random.default_rng(seed)
    with Outputs() as outputs:
        drafts = outputs.draft_all({"STOPS": stops, "ROUTE": route}, tables.DRIVERS)
        vector = read_input("SITES", sites, outputs, ALL_FIELDS)
        shapes = place(vector, "SITES", Frame(vector.crs), monitor.part(0, 0))
        given = read_sites(vector, shapes, must_field, time_field)
        values = np.ones(len(given.ids))
        if value_field:
            values = numbers(vector, shapes.title, value_field)[given.features]
            values /= np.bincount(given.features)[given.features]  # a multipoint's points share it
        frame = Frame(vector.crs, float(given.points[0, 0]))
        trip = Trip(frame, shapes.title, going, outputs, monitor.part(0, 0))
        if not frame.is_on_earth(given.points):
            raise TruthTrailError(f"{shapes.title} has points off the Earth. Check its CRS.")

        day = trip.day(given.points, monitor.part(0, 0.2), given.minutes)
        reachable = require_reachable(day)
        report_out_of_reach(day, given, monitor)
        count = going.days * going.crews
        days = share_out_required(day, given, count, rng, monitor.part(0.2, 0.3))
        profits = _profits(values, reachable, bool(given.is_required.any()), monitor)
        tours = best_tours(days, profits, rng, monitor.part(0.3, 1), effort)

        visited = np.concatenate(tours)
        columns: Columns = {
            "value": (float, [None if np.isnan(v) else v for v in values[visited].tolist()]),
            "site_id": (int, given.ids[visited].tolist()),
        }
        schedule = trip.schedule(day, given.points, tours, columns)
        schedule.write(drafts)
        monitor.advance(1)
        files = outputs.publish()
    monitor.info(str(schedule))
    return Route(**vars(schedule), value=float(np.nansum(values[visited])), files=files)


def _profits(
    values: np.ndarray, reachable: np.ndarray, has_required: bool, monitor: Monitor
) -> np.ndarray:
    """A site without a positive value is not worth a visit, unless none has one."""
    profits = np.fmax(values, 0)
    if not (profits[reachable].any() or has_required):
        monitor.warn("No site within reach has a value above 0, so all count the same.")
        return np.ones(len(values))
    if worthless := int((profits == 0).sum()):
        monitor.info(f"SITES: {counted(worthless, 'site')} with no value above 0.")
    return profits
