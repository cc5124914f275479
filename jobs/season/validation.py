"""The job `validationsample`: a stratified random sample of a map, and days that visit it all."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...core import options
from ...core.assessment.design import MOST_POINTS, allocate, expected_margin, require_few
from ...core.errors import TruthTrailError, counted, require_integer, require_number
from ...core.progress import LOGGING, Monitor
from ...core.routing.cover import covering_tours
from ...geodata import tables
from ...geodata.campaign.file import in_turn, new_key
from ...geodata.campaign.rounds import SAMPLE
from ...geodata.class_map import ClassMap, Stratum
from ...geodata.labels import ground_of
from ...geodata.outputs import Outputs
from ...geodata.sources import Feature, ImageSource, PathLike, Vector, VectorSource
from ...geodata.tables import Row, Table
from ..mapping import map_of_season
from ..settings import refuse_unknown, taken
from ..travel import Travel
from ..trip import LEG_FIELDS, STOP_FIELDS, Schedule, Trip
from ..typed_values import spare_unrecorded
from .maps import open_map
from .season import Season, shape_of

# With these, the layer of points alone is enough for `assess`.
DESIGN_FIELDS = {"stratum": str, "str_code": int, "str_pixels": int, "str_ha": float}
DESIGN_FIELDS |= {"str_points": int, "str_count": int, "pixel_ha": float}


@dataclass(frozen=True)
class ValidationSample(Schedule):
    """`stops` are all the points. One that no day can reach has no `day`."""

    strata: list[Stratum]
    sizes: list[int]  # by stratum
    days: int
    out_of_reach: int
    files: dict[str, str]  # by output name, such as "STOPS"
    round: int | None  # its number in a campaign


@dataclass(frozen=True)
class Sizing:
    """The parameters for the sample's size, in lower case. Accuracies are in per cent."""

    margin: float = options.MARGIN_POINTS
    expected: float = options.EXPECTED_ACCURACY
    fewest: int = options.FEWEST_PER_STRATUM
    per_stratum: int | None = None
    area: VectorSource | None = None
    seed: int = options.SEED

    def __post_init__(self) -> None:
        require_number("MARGIN, in per cent,", self.margin, 0.5, 50)
        require_number("EXPECTED, in per cent,", self.expected, 1, 99)
        require_integer("FEWEST", self.fewest, 2, MOST_POINTS)
        require_integer("SEED", self.seed, 0, 2**31 - 1)
        if self.per_stratum is not None:
            require_integer("PER_STRATUM", self.per_stratum, 2, MOST_POINTS)

    def sizes(self, strata: list[Stratum], monitor: Monitor) -> list[int]:
        pixels, areas = np.array([(each.pixels, each.size) for each in strata]).T
        weights, accuracy = areas / areas.sum(), self.expected / 100
        if self.per_stratum:
            sizes = np.minimum(self.per_stratum, pixels).astype(int)
        else:
            sizes = allocate(weights, pixels, self.margin / 100, accuracy, self.fewest)
        require_few(sizes)
        shares = ", ".join(f"{each.name} {size}" for each, size in zip(strata, sizes))
        margin = 100 * expected_margin(weights, pixels, sizes, accuracy)
        monitor.info(
            f"{counted(int(sizes.sum()), 'point')}: {shares}. If the map is {accuracy:.0%} right, "
            f"they will show that to ± {margin:.1f} points."
        )
        return sizes.tolist()


def validation_sample(
    map: ImageSource | None = None,  # noqa: A002
    *,
    campaign: PathLike | None = None,
    stops: PathLike | None = None,
    route: PathLike | None = None,
    monitor: Monitor = LOGGING,
    **settings: Any,
) -> ValidationSample:
    """Draw the sample, route it if there is a home, and write the outputs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. `Sizing` and `Travel`
    list the settings. Without `map`, it is the campaign's map as it is now.
    """
    if map is None and not campaign:
        raise TruthTrailError("Give MAP, or a CAMPAIGN to make it from.")

    def attempt() -> ValidationSample:
        with Outputs() as outputs:
            drafts = outputs.draft_all({"STOPS": stops, "ROUTE": route}, tables.DRIVERS)
            season = Season.open(campaign, outputs) if campaign else None
            rest = season.completed(settings, Sizing, Travel) if season else dict(settings)
            sizing, travel = taken(Sizing, rest), taken(Travel, rest)
            refuse_unknown(rest)
            for draft in drafts.values():
                spare_unrecorded(draft, season.is_recorded if season else lambda *_: False)
            source = map
            if source is None and season:
                source = Path(outputs.enter_context(TemporaryDirectory()), "map.tif")
                map_of_season(season, source, monitor.part(0, 0.4))
            sampled = open_map(source or "", sizing.area, outputs, monitor.part(0.4, 0.5))
            census = sampled.census
            sizes = sizing.sizes(census.strata, monitor)
            # Each of a campaign's samples is drawn anew, whatever the seed.
            rng = np.random.default_rng([sizing.seed, season.history.round if season else 0])
            pixels = sampled.draw(sizes, rng, monitor.part(0.5, 0.55))
            if season:
                _compare_with_labels(season, sampled, pixels, monitor)
            design = _design(sampled, census.strata, sizes, pixels)
            schedule = _routed(sampled, pixels, design, travel, outputs, rng, monitor.part(0.55, 1))
            if season:
                change = season.new_round(SAMPLE, schedule)
                own = {"round": season.history.round + 1}
                change.added["strata"] += [
                    {"uuid": new_key(), **own, **each._asdict(), "points": size}
                    for each, size in zip(census.strata, sizes)
                ]
            schedule.write(drafts)
            monitor.advance(1)
            number = season.save_round(change, {}, monitor) if season else None
            days = schedule.stops.column("day")
            return ValidationSample(
                **vars(schedule),
                strata=census.strata,
                sizes=sizes,
                days=max(day or 0 for day in days),
                out_of_reach=days.count(None),
                files=outputs.publish(),
                round=number,
            )

    return in_turn(attempt)


def _compare_with_labels(
    season: Season, sampled: ClassMap, pixels: np.ndarray, monitor: Monitor
) -> None:
    grid = sampled.image.grid
    shapes = [shape_of(each) for each in season.reports if each.shelf == "labels"]
    vector = Vector("labels", season.campaign.crs, list(map(Feature, range(len(shapes)), shapes)))
    if count := int(ground_of(vector, grid).holds(pixels).sum()):
        monitor.info(
            f"{counted(count, 'point')} fell on ground that is trained on. They stay, as that is "
            "part of the map too, and need labels of their own."
        )


def _design(
    sampled: ClassMap, strata: list[Stratum], sizes: list[int], pixels: np.ndarray
) -> list[dict[str, Any]]:
    """Each point's values of DESIGN_FIELDS."""
    own = [(each, size) for each, size in zip(strata, sizes) for _ in range(size)]
    return [
        dict(zip(DESIGN_FIELDS, (each.name, each.code, *each[2:], size, len(strata), hectares)))
        for (each, size), hectares in zip(own, sampled.hectares_at(pixels).tolist())
    ]


def _routed(
    sampled: ClassMap,
    pixels: np.ndarray,
    design: list[dict[str, Any]],
    travel: Travel,
    outputs: Outputs,
    rng: np.random.Generator,
    monitor: Monitor,
) -> Schedule:
    """The points in the order of their visit, and then those that have none, in a random order."""
    grid = sampled.image.grid
    points, tours = grid.centres(pixels), []
    empty = Table("Point", grid.crs, STOP_FIELDS, []), Table("LineString", grid.crs, LEG_FIELDS, [])
    schedule = Schedule(*empty, 0, 0)
    if travel.home is not None:
        trip = Trip(grid.frame, sampled.title, travel, outputs, monitor.part(0, 0))
        day = trip.day(points, monitor.part(0, 0.2))
        if tours := covering_tours(day, rng, monitor.part(0.2, 1)):
            schedule = trip.schedule(day, points, tours, {})
            days = counted(math.ceil(len(tours) / travel.crews), "day")
            monitor.info(f"The route takes {days}: {schedule}")
        if far := len(points) - sum(map(len, tours)):
            monitor.warn(
                f"{far:,} of the {len(points):,} points are beyond a day's reach. They stay in the "
                "sample: label them from the desk, or they count as missing. If that seems many, "
                "check HOME and MAP."
            )
    visited = np.concatenate([np.empty(0, int), *tours])
    others = rng.permutation(np.setdiff1d(np.arange(len(pixels)), visited))
    rows = [*schedule.stops.rows]
    rows += [Row([(x, y)], dict.fromkeys(STOP_FIELDS)) for x, y in points[others].tolist()]
    for stop_id, (row, index) in enumerate(zip(rows, [*visited, *others]), 1):
        row.values.update({"stop_id": stop_id, "class": None, **design[index]})
    fields = {**STOP_FIELDS, "class": str, **DESIGN_FIELDS}
    return replace(schedule, stops=Table("Point", grid.crs, fields, rows))
