"""A started campaign, as the jobs see it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import TruthTrailError
from ...core.progress import Monitor
from ...geodata.campaign.classes import Classes
from ...geodata.campaign.file import Campaign, Change, in_turn, open_campaign
from ...geodata.campaign.reports import Report, read_reports
from ...geodata.campaign.rounds import MAP, History
from ...geodata.campaign.rows import Record
from ...geodata.crs import Frame, metres_in_unit
from ...geodata.grid import Grid
from ...geodata.labels import LabelledGround, ground_of
from ...geodata.legend import identity_of
from ...geodata.outputs import Outputs
from ...geodata.places import measure, point_of, point_wkb
from ...geodata.polygons import are_within, polygon_wkb
from ...geodata.sources import Feature, PathLike, Vector
from ..settings import completed, remember, taken
from ..study import Inputs
from ..travel import Travel
from ..trip import Schedule

FIELD, TILES = "field", "tiles"
KEEP_AWAY_METRES, KEEP_AWAY_PIXELS = 100, 5  # by default, the larger
TURN = np.linspace(0, 2 * np.pi, 25)
AROUND_A_UNIT_DISC = np.column_stack([np.cos(TURN), np.sin(TURN)]) / np.cos(TURN[1] / 2)


class Season:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.title = campaign, campaign.title
        self.has_tiles = campaign.settings["kind"] == TILES
        self.history = History(campaign)
        self.ruler = Ruler(campaign.crs, campaign.settings["middle"])

    @classmethod
    def open(cls, path: PathLike, outputs: Outputs) -> Season:
        campaign = open_campaign(path, outputs) or Campaign(path)  # which says that it is not there
        if "kind" not in campaign.settings:
            raise TruthTrailError(
                f"{campaign.title} holds only the features of tiles. Run newcampaign on it first: "
                "that keeps them, and adds the tables for labels and rounds."
            )
        return cls(campaign)

    @cached_property
    def all_reports(self) -> list[Report]:
        return read_reports(self.campaign)

    @cached_property
    def reports(self) -> list[Report]:
        """Those that stand."""
        return [each for each in self.all_reports if each.stands]

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.campaign, (each.answer for each in self.reports if each.is_label))

    def learning_from(self, reports: Sequence[Report], classes: Classes, inputs: Inputs) -> Inputs:
        spoiled = self.spoiled(reports)
        labels = [each for each in reports if each.shelf == "labels" and each.uuid not in spoiled]
        legend, indices = classes.legend([each.answer for each in labels], inputs.by_group)
        used = sorted(set(indices) - {-1})
        legend = legend._replace(classes=[legend.classes[index] for index in used])
        features = [
            Feature(each.number, shape_of(each), used.index(index))
            for each, index in zip(labels, indices)
            if index >= 0
        ]
        vector = Vector(self.campaign.path.name, self.campaign.crs, features)
        return replace(inputs, labels=vector, legend=legend)

    def completed(self, given: dict[str, Any], *groups: type) -> dict[str, Any]:
        settings = completed(self.campaign, given, *groups)
        if Travel in groups and (rows := self.campaign.rows("no_go")):
            features = [Feature(row["fid"], row["wkb"]) for row in rows]
            settings["no_go"] = Vector("no-go areas", self.campaign.crs, features)
        return settings

    def new_round(self, action: str, schedule: Schedule) -> Change:
        """Number a schedule's stops, and make the change that stores it."""
        change, history, campaign = Change(), self.history, self.campaign
        history.number(schedule.stops)
        history.keep(change, "stops", schedule.stops, campaign.crs)
        history.keep(change, "routes", schedule.route, campaign.crs)
        totals = {
            "stops": len(schedule.stops.rows),
            "km": schedule.km,
            "hours": schedule.minutes / 60,
        }
        history.log(change, action, **totals)
        return change

    def save_round(self, change: Change, to_remember: Mapping[str, Any], monitor: Monitor) -> int:
        if to_remember:
            remember(to_remember, self.campaign.settings, self.campaign.path, change, monitor)
        self.campaign.save(change)
        return self.history.round + 1

    def is_recorded(self, stop_id: str, answer: str) -> bool:
        """Whether this was ever said of a stop; without one, of any place."""
        stop = self.history.by_id.get(identity_of(stop_id))
        return (stop and stop["target"], self._gist(answer)) in self._sayings

    @cached_property
    def _sayings(self) -> set[tuple[str | None, int | str]]:
        return {(t, self._gist(r.answer)) for r in self.all_reports for t in (r.target, None)}

    def _gist(self, answer: str) -> int | str:
        return identity_of(self.classes.spelling(answer))

    def spoiled(self, reports: Sequence[Report]) -> set[str]:
        """The UUIDs of unplanned labels that came after a validation point, and are on or beside
        it. Training on them would teach the map its own test."""
        stops = self.history.sample_stops
        points = [point_of(stop["wkb"]) for stop in stops]
        places, reach = self.ruler.metres(points), np.array(list(map(_beside, stops)))
        drawn = np.array([self.history.first_steps[stop["round"]] for stop in stops])
        found = set()
        for each in reports if stops else ():
            is_later = drawn < (each.step or np.inf)  # one that was added in QGIS has no step
            if each.shelf != "labels" or each.stop_id or not is_later.any():
                continue
            is_on = np.hypot(*(places - self.ruler.metres(each.point)).T) <= reach
            if each.outline:
                is_on |= are_within(points, each.outline)
            if (is_on & is_later).any():
                found.add(each.uuid)
        return found

    def note_map(self, files: Mapping[str, str], monitor: Monitor) -> None:
        """A map is made from a campaign that cannot be written, too."""

        def note() -> None:
            campaign, change = Campaign(self.campaign.path), Change()
            names = "; ".join(os.path.basename(file) for file in files.values())
            count = sum(report.shelf == "labels" for report in self.reports)
            History(campaign).log(change, MAP, source=names, labels=count)
            campaign.save(change)

        try:
            in_turn(note)
        except TruthTrailError as error:
            monitor.warn(f"The map is not noted in the campaign. {error}")

    def closed_ground(self, grid: Grid, keep_away: float | None) -> LabelledGround:
        """Where no stop may be, though nothing there is trained on."""
        if keep_away is None:
            keep_away = max(KEEP_AWAY_METRES, KEEP_AWAY_PIXELS * grid.pixel_metres)
        disc = AROUND_A_UNIT_DISC / self.ruler.unit
        reports = [each for each in self.reports if np.isfinite(each.point).all()]
        shapes = [shape_of(each) for each in reports if not self.classes.find(each.answer)]
        shapes += [polygon_wkb([r.point + keep_away * disc]) for r in reports if not r.is_label]
        shapes += [row["wkb"] for row in self.campaign.rows("no_go")]
        stops = self.history.sample_stops
        shapes += [polygon_wkb([point_of(stop["wkb"]) + _beside(stop) * disc]) for stop in stops]
        features = list(map(Feature, range(len(shapes)), shapes))
        return ground_of(Vector(self.campaign.path.name, self.campaign.crs, features), grid)


def open_inputs(
    campaign: PathLike | None, given: dict[str, Any], outputs: Outputs, *groups: type
) -> tuple[Season | None, Inputs, dict[str, Any]]:
    """A job's campaign if it has one, its learning parameters, and its other settings.

    The campaign completes the first, and the fields of the dataclasses `groups` among the last.
    """
    season = Season.open(campaign, outputs) if campaign else None
    settings = season.completed(given, Inputs, *groups) if season else dict(given)
    inputs = taken(Inputs, settings)
    if season is None:
        if inputs.by_group:
            raise TruthTrailError("BY_GROUP needs a CAMPAIGN, whose legend has the groups.")
        return None, inputs, settings
    if inputs.labels is not None:
        raise TruthTrailError(
            f"The labels are those of {season.title}. Record LABELS into it, and leave them out."
        )
    return season, season.learning_from(season.reports, season.classes, inputs), settings


class Ruler:
    """Short distances in a campaign's CRS, at the scale that it has in the campaign's middle."""

    def __init__(self, crs: str, middle: Sequence[float]) -> None:
        self.frame, self.unit = Frame(crs, middle[0]), metres_in_unit(crs, np.array(middle))

    def metres(self, points: Any) -> np.ndarray:
        return self.frame.unwrap(np.array(points, float).reshape(-1, 2)) * self.unit

    def marks(self, shapes: Sequence[tuple[Any, bytes | None]]) -> np.ndarray:
        """(n, 3) in metres: each point, and the size of its outline."""
        sides = [measure(np.array([wkb], object)).sides[0] if wkb else 0 for _, wkb in shapes]
        points = self.metres([point for point, _ in shapes])
        return np.column_stack([points, np.multiply(sides, self.unit.mean())])

    def between(self, a: Any, b: Any) -> float:
        return float(np.hypot(*np.diff(self.metres([a, b]), axis=0)[0]))


def _beside(stop: Record) -> float:
    """The metres from a validation point to the centres of the pixels around it."""
    return 1.5 * 100 * stop["pixel_ha"] ** 0.5


def shape_of(report: Report) -> bytes | None:
    return report.outline or (point_wkb(*report.point) if np.isfinite(report.point).all() else None)
