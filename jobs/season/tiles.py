"""A campaign of tiles: its labels by site, and its rounds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.errors import TruthTrailError, counted
from ...core.keys import shuffle_keys
from ...core.learning.outlook import changed
from ...core.progress import Monitor
from ...core.sensing.rounds import Eve
from ...geodata.campaign.file import Campaign, Change
from ...geodata.campaign.rounds import SENSE
from ...geodata.campaign.sites import SiteFinder
from ...geodata.labels import vote
from ...geodata.legend import Legend
from ...geodata.sites import TileSites
from ...geodata.sources import VectorSource
from ...geodata.tables import Row, Table
from ..trip import Schedule
from .season import TILES, Season

PROBES = 2000  # sites whose predictions show how much the map changes
PROBED = "predictions"  # the array of their codes in the last round


class TileLabels(NamedTuple):
    legend: Legend
    classes: np.ndarray  # (sites,): an index into the legend, or -1
    dismissed: set[int]  # sites whose only answers are no class: mixed, say


def season_of_tiles(campaign: Campaign | None, sites: VectorSource | None) -> Season | None:
    """The campaign, if it keeps sites and labels as well as features."""
    if campaign is None or campaign.settings.get("kind") != TILES:
        return None
    if sites is not None:
        raise TruthTrailError(
            f"{campaign.title} has its own sites and labels. Leave SITES out, and record into it "
            "any classes that were typed there."
        )
    return Season(campaign)


def tile_labels(season: Season, sites: TileSites, monitor: Monitor) -> TileLabels:
    finder, sample = SiteFinder(season.campaign), {s["target"] for s in season.history.sample_stops}
    spoiled = season.spoiled(season.reports)
    reports = [
        r for r in season.reports if r.answer and r.target not in sample and r.uuid not in spoiled
    ]
    legend, indices = season.classes.legend([report.answer for report in reports])
    under = [finder.under(report.point, report.outline) for report in reports]
    if astray := sum(not ids for ids in under):
        monitor.warn(f"{season.title}: skipped {counted(astray, 'label')} on no site.")
    pairs = [(site, index) for ids, index in zip(under, indices) for site in ids]
    ids, answers = np.array(pairs, int).reshape(-1, 2).T
    rows = np.searchsorted(sites.ids, ids)  # a GeoPackage gives its rows in the order of their IDs
    looked_at, rows, answers = rows, rows[answers >= 0], answers[answers >= 0]
    agreed, _ = vote(rows, answers)
    present, answers = np.unique(answers[agreed], return_inverse=True)
    classes = np.full(len(sites), -1)
    classes[rows[agreed]] = answers
    legend = legend._replace(classes=[legend.classes[index] for index in present])
    return TileLabels(legend, classes, set(np.setdiff1d(looked_at, rows).tolist()))


def new_round(
    season: Season,
    sites: TileSites,
    to_label: np.ndarray,
    eve: Eve,
    legend: Legend,
    monitor: Monitor,
) -> tuple[Change, list[int]]:
    """The change that stores a round with the sites to label as its stops, and their numbers."""
    campaign, finder = season.campaign, SiteFinder(season.campaign)
    rows = [
        Row([finder.inside(site) or (np.nan, np.nan)], {"seq": seq, "site_id": site})
        for seq, site in enumerate(sites.ids[to_label].tolist(), 1)
    ]
    if legend.classes and len(to_label):
        for row, shares in zip(rows, eve.shares(to_label).T):
            row.values["predicted"] = legend.classes[shares.argmax()].name
            row.values["shares"] = legend.as_json(shares)
    stops, route = Table("Point", campaign.crs, {}, rows), Table("LineString", campaign.crs, {}, [])
    change = season.new_round(SENSE, Schedule(stops, route, 0, 0))
    if legend.classes:
        probes = np.argsort(shuffle_keys(sites.ids, 0))[:PROBES]
        codes = np.array([entry.code for entry in legend.classes])[
            eve.shares(probes).argmax(axis=0)
        ]
        if len(campaign.arrays.get(PROBED, ())) == len(codes):
            share = change.added["rounds"][0]["changed"] = changed(campaign.arrays[PROBED], codes)
            monitor.info(f"Since the last round, the map changed at {share:.1%} of the sites.")
        campaign.arrays[PROBED] = codes
    return change, stops.column("stop_id")
