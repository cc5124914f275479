"""The user's own sites: where they are, how long each takes, and which must be visited."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.errors import TruthTrailError, counted, listed
from ..core.progress import Monitor
from ..core.routing.solver import best_tours
from ..core.routing.tour import Day
from ..core.travel.times import NEVER
from ..geodata.fields import flags, numbers
from ..geodata.polygons import inner_point
from ..geodata.sources import Vector
from ..geodata.vectors import Shapes

BARRED = "barred by BARRIERS, MAX_SLOPE, MAX_WALK or a motorway"


class Sites(NamedTuple):
    points: np.ndarray  # (n, 2)
    features: np.ndarray  # indices into their layer's
    ids: np.ndarray
    minutes: np.ndarray  # on site; NaN for the usual time
    is_required: np.ndarray

    @classmethod
    def at(cls, points: np.ndarray) -> Sites:
        """Ordinary sites that are from no layer."""
        numbers = np.arange(len(points))
        return cls(points, numbers, numbers, np.full(len(points), np.nan), numbers < 0)

    def subset(self, chosen: np.ndarray) -> Sites:
        return Sites(*(column[chosen] for column in self))


def read_sites(
    vector: Vector, shapes: Shapes, must_field: str | None, time_field: str | None
) -> Sites:
    """One site for each point, and one well inside each polygon's largest part."""
    title = shapes.title
    if not shapes.parts:
        raise TruthTrailError(f"{title} is empty. Add points or polygons to it.")
    polygons = [part for part in shapes.parts if part.is_polygon]
    polygons.sort(key=lambda part: np.ptp(part.rings[0], axis=0).prod())
    parts = [part for part in shapes.parts if not part.is_polygon]
    parts += {part.feature: part for part in polygons}.values()
    features = np.array([part.feature for part in parts])
    ids = np.array([feature.id for feature in vector.features])[features]
    sites = Sites.at(np.array([inner_point(part) for part in parts]))
    sites = sites._replace(features=features, ids=ids)
    if must_field:
        is_required = flags(vector, title, must_field)
        if nowhere := np.setdiff1d(np.flatnonzero(is_required), features).tolist():
            raise TruthTrailError(
                f"{title}: the must-visit sites {listed(vector.features[i].id for i in nowhere)} "
                "have no point or polygon. Draw them, or unmark them."
            )
        sites = sites._replace(is_required=is_required[features])
    if time_field:
        sites = sites._replace(minutes=numbers(vector, title, time_field)[features])
        if negative := ids[sites.minutes < 0].tolist():
            raise TruthTrailError(
                f"{title}: {time_field!r} is below 0 in the features {listed(negative)}. Give "
                "minutes, or leave it empty for LABEL_TIME."
            )
    return sites


def report_out_of_reach(day: Day, sites: Sites, monitor: Monitor) -> None:
    trips = day.round_trips()
    for is_lost, cause in (
        (trips >= NEVER, BARRED),
        ((trips < NEVER) & (trips >= day.budget), "too far for one day"),
    ):
        if ids := sites.ids[is_lost].tolist():
            monitor.warn(f"SITES: {counted(len(ids), 'site')} {cause}: {listed(ids)}.")


def share_out_required(
    day: Day, sites: Sites, count: int, rng: np.random.Generator, monitor: Monitor
) -> list[Day]:
    """`count` days, among which every must-visit site has its place."""
    required = np.flatnonzero(sites.is_required)
    if not len(required):
        return [day] * count
    if barred := sites.ids[sites.is_required & (day.round_trips() >= NEVER)].tolist():
        raise TruthTrailError(
            f"The must-visit sites {listed(barred)} are {BARRED}. Move or unmark them."
        )
    days = [day.among(required)] * count
    tours = best_tours(days, np.ones(len(required)), rng, monitor, effort=0.5)
    if missed := np.delete(sites.ids[required], np.concatenate(tours)).tolist():
        raise TruthTrailError(
            f"{len(missed):,} of the {len(required):,} must-visit sites do not fit, such as "
            f"{listed(missed)}. Allow more BUDGET, DAYS or CREWS, or unmark them."
        )
    return [replace(day, required=tuple(required[stops].tolist())) for stops in tours]
