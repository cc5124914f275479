"""The job `overview`: where a campaign stands. It changes nothing."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import TruthTrailError
from ...core.windows import Window
from ...geodata.campaign.format import COPIES
from ...geodata.campaign.reports import by_target
from ...geodata.campaign.rounds import RECORD, SAMPLE, SENSE, START
from ...geodata.campaign.rows import Record
from ...geodata.campaign.sites import SiteFinder
from ...geodata.image import open_image
from ...geodata.outputs import Outputs
from ...geodata.places import point_of
from ...geodata.sources import PathLike, Raster, by_ranges, is_remote
from ..acquisition import supply_for
from ..supply import Supply
from .review import QUIET, Outlook
from .season import Season

MOST_SPECTRA, VIEW_PIXELS = 1000, 40


class Stop(NamedTuple):
    stop_id: int
    point: tuple[float, float]  # in the campaign's CRS, as is the outline
    outline: list[tuple[float, float]]  # of its site, if that is a polygon
    site_id: int | None
    answer: str  # "" while it has none
    shares: dict[str, float]  # the map's probabilities when it was chosen, by class
    spectrum: list[float]  # the image's values; empty for a tile


class Totals(NamedTuple):
    """Of a round. Times are in minutes."""

    km: float
    driving: float
    walking: float  # and travel in straight lines
    labelling: float


class ClassCount(NamedTuple):
    name: str
    colour: str
    labels: int


@dataclass(frozen=True)
class Overview:
    path: str
    crs: str
    has_tiles: bool
    image: Raster | None  # unless it is several files, or reading it may have a price
    has_prices: bool
    parameters: dict[str, Any]  # as remembered
    layers: list[str]  # those of the travel parameters that it has, such as "roads"
    sizes: dict[str, int]  # of the tables of places besides the labels
    round: int  # the latest; 0 before the first
    is_sample: bool  # whether that is a validation sample
    has_sample: bool
    stops: list[Stop]
    totals: Totals
    reach: float  # how much to show around a stop that is a point, in the units of the CRS
    classes: list[ClassCount]
    outlooks: dict[int, Outlook]  # by round
    version: str  # changes whenever the labels do


def overview(campaign: PathLike) -> Overview:
    season = Season.open(campaign, Outputs())
    store, history = season.campaign, season.history
    image, parameters = supply_for(store, Supply()).image, store.settings["parameters"]
    image = image if isinstance(image, Raster) else None
    is_paid = season.has_tiles and image is not None and is_remote(by_ranges(image.path))
    rows = [stop for stop in history.stops if stop["round"] == history.round]
    spectra, pixel = _spectra(None if season.has_tiles else image, rows, store.crs)
    labels = [each for each in season.reports if each.shelf == "labels"]
    counts = Counter(season.classes.find(each.answer) for each in labels)
    steps = [row for row in history.steps if not row["undone"]]
    return Overview(
        path=str(store.path),
        crs=store.crs,
        has_tiles=season.has_tiles,
        image=None if is_paid else image,
        has_prices=is_paid or "price_field" in parameters,
        parameters=parameters,
        layers=[*filter(store.copy_of, COPIES), *parameters.keys() & {"dem"}],
        sizes={name: store.count(name) for name in ("missed", "pins", "no_go", "acquired")},
        round=history.round,
        is_sample=history.actions.get(history.round) == SAMPLE,
        has_sample=SAMPLE in history.actions.values(),
        stops=_stops(season, rows, spectra),
        totals=_totals(season),
        reach=VIEW_PIXELS * pixel
        or (store.settings["source"]["tile_size"] or 200) / season.ruler.unit[0],
        classes=[ClassCount(c.name, c.colour, counts[c]) for c in season.classes.categories],
        outlooks={
            row["round"]: Outlook(row["changed"], row["accuracy"], row["gain"])
            for row in steps
            if row["action"] in (RECORD, SENSE) and (row["changed"], row["accuracy"]) != (None,) * 2
        },
        version="{}-{}".format(
            max(row["step"] for row in steps if row["action"] in (START, RECORD)), len(labels)
        ),
    )


def _stops(season: Season, rows: list[Record], spectra: list[list[float]]) -> list[Stop]:
    reports = by_target(sorted(season.reports, key=lambda each: each.is_label))
    finder = SiteFinder(season.campaign) if season.campaign.copy_of("sites") else None
    stops = []
    for row, spectrum in zip(rows, spectra):
        point, said = point_of(row["wkb"]), reports[row["target"]]
        rings = finder.rings(point) if finder and row["site_id"] is not None else []
        answer, shares = said[-1].answer if said else "", json.loads(row["shares"] or "{}")
        outline = rings[0] if rings else []
        stops.append(Stop(row["stop_id"], point, outline, row["site_id"], answer, shares, spectrum))
    return stops


def _totals(season: Season) -> Totals:
    history = season.history
    legs = [values for _, values in history.table("routes", history.round).rows]
    travel = sum(leg["minutes"] for leg in legs)
    driving = sum(leg["minutes"] for leg in legs if leg["mode"] == "drive")
    hours = sum(row["hours"] or 0 for row in history.steps if row["round"] == history.round)
    return Totals(sum(leg["km"] for leg in legs), driving, travel - driving, 60 * hours - travel)


def _spectra(
    source: Raster | None, rows: list[Record], crs: str
) -> tuple[list[list[float]], float]:
    """With the side of a pixel. An image that has gone stops only the jobs that need it."""
    spectra: list[list[float]] = [[] for _ in rows]
    if source is None:
        return spectra, 0
    with suppress(TruthTrailError), closing(open_image(source, QUIET)) as image:
        grid = image.grid
        pixels = grid.pixels_of_points([point_of(row["wkb"]) for row in rows[:MOST_SPECTRA]], crs)
        for index in np.flatnonzero(pixels >= 0):
            top, left = divmod(int(pixels[index]), grid.width)
            spectra[index] = (
                image.read(Window(top, left, top + 1, left + 1)).values.ravel().tolist()
            )
        return spectra, float(np.hypot(grid.geotransform[1], grid.geotransform[4]))
    return spectra, 0
