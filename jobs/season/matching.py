"""Which stop, or which place, each entry is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ...geodata.campaign.file import new_key
from ...geodata.campaign.reports import DESK, Report
from ...geodata.campaign.rounds import SAMPLE, History
from ...geodata.campaign.rows import Record
from ...geodata.campaign.sites import SiteFinder
from ...geodata.legend import identity_of
from ...geodata.places import measure, point_of
from ...geodata.returns.entries import Entry, Point
from .season import Ruler

SAME_PLACE = 0.5  # metres: more than any format or CRS moves a point
FAR = 500  # metres, beyond which a row is likelier to have the wrong number than to be of its stop
OF_A_DAY = 1 / 3  # of a file's unnumbered points must be near stops, for any to be taken as theirs


@dataclass
class Match:
    entry: Entry
    stop: Record | None = None
    target: str = ""
    place: Point | None = None  # of the label, unless the entry moves it
    is_guess: bool = False  # by nearness alone


def match(
    entries: Sequence[Entry],
    history: History,
    known: Sequence[Report],
    ruler: Ruler,
    near: float,
    sites: SiteFinder | None,
) -> list[Match]:
    """A match for each entry. One that has none is given a `problem`."""
    stops = _Stops(history, ruler)
    matches = [Match(entry) for entry in entries]
    for _, group in groupby(matches, lambda each: id(each.entry.sheet)):
        stops.by_number(list(group))
    loose = [each for each in matches if not (each.stop or each.entry.problem)]
    if sites:
        _by_site([each for each in matches if not each.entry.problem], sites, stops)
    for each in loose:
        if each.entry.point is None and not (each.target or each.entry.problem):
            each.entry.problem = "it has neither the number of a stop nor a position"
    loose = [each for each in loose if each.entry.point and not each.target]
    _by_earlier_reports(loose, known, stops, ruler)
    if not sites:
        labelled = {report.target for report in known if report.stands and report.is_label}
        stops.by_nearness(matches, labelled, near)
    _by_shared_place([each for each in loose if not each.target], ruler)
    return matches


class _Stops:
    def __init__(self, history: History, ruler: Ruler) -> None:
        self._history, self._ruler = history, ruler
        self.by_id = {stop["stop_id"]: stop for stop in history.stops}
        self.by_site = {stop["site_id"]: stop for stop in history.stops}
        self._by_uuid = {stop["uuid"]: stop for stop in history.stops}

    def by_number(self, sheet: list[Match]) -> None:
        copied = set()
        for each in sheet:
            entry = each.entry
            stop = self._by_uuid.get(entry.uuid) or self.by_id.get(entry.stop_id)
            if stop is None and entry.point is None and entry.site_id:
                stop = self.by_site.get(identity_of(entry.site_id))
            if entry.problem or (stop and entry.sheet.is_kit and stop["uuid"] in copied):
                entry.uuid = ""  # in a kit, a stop's copy is an extra point
            elif stop:
                copied.add(stop["uuid"])
                entry.problem = self._objection(entry, stop)
                assign(each, stop)
            elif entry.stop_id is not None and self.by_id:
                unknown = f"the campaign has no stop {entry.stop_id}"
                if entry.point is None or entry.sheet.is_kit:
                    entry.problem = unknown
                entry.doubts.append(f"{unknown}, so it is an extra point")

    def _objection(self, entry: Entry, stop: Record) -> str:
        if entry.sheet.is_kit and entry.uuid not in ("", stop["uuid"]):
            return f"its stop {entry.stop_id} is that of another campaign"
        metres = self._ruler.between(entry.point, point_of(stop["wkb"])) if entry.point else 0
        is_meant = entry.is_moved or entry.outline or entry.details["how"] not in (None, "visited")
        if metres > FAR and not is_meant:
            return (
                f"it is {metres / 1000:,.1f} km from stop {stop['stop_id']}. Check its number and "
                "coordinates, or mark it as 'moved', or 'how' as 'seen'"
            )
        return ""

    def by_nearness(self, matches: list[Match], labelled: set[str], near: float) -> None:
        """A point on a stop is that stop's. So is the nearest to one that awaits its label."""
        stops = self._history.stops[::-1]
        if not stops:
            return
        places = self._ruler.metres([point_of(stop["wkb"]) for stop in stops])
        loose = [each for each in matches if _is_loose_point(each)]
        spots = self._ruler.metres([each.entry.point for each in loose])
        for each, found in zip(loose, cKDTree(places).query_ball_point(spots, SAME_PLACE)):
            if found:
                assign(each, stops[min(found)])

        actions = self._history.actions.items()
        latest = {action == SAMPLE: number for number, action in actions}.values()
        for _, group in groupby(matches, lambda each: id(each.entry.sheet)):
            sheet = list(group)
            taken = labelled | {each.target for each in sheet}
            due = [
                i for i, s in enumerate(stops) if s["round"] in latest and s["uuid"] not in taken
            ]
            self._pair(_guessable(sheet), [stops[index] for index in due], places[due], near)

    def _pair(
        self, loose: list[Match], stops: list[Record], places: np.ndarray, near: float
    ) -> None:
        """One point to a stop, with the least squared distance over all."""
        spots = self._ruler.metres([each.entry.point for each in loose])
        rows = np.flatnonzero(cKDTree(places).query(spots)[0] <= near)
        if not len(rows) or len(rows) < OF_A_DAY * len(loose):
            return
        metres = cdist(spots[rows], places)
        costs = np.where(metres <= near, np.square(metres), 4 * near**2)
        for row, column in zip(*linear_sum_assignment(costs)):
            if metres[row, column] <= near:
                found = loose[rows[row]]
                assign(found, stops[column])
                found.is_guess = True
                if (metres[row] <= near).sum() > 1:
                    found.entry.doubts.append("it names no stop, and is near more than one")


def assign(found: Match, stop: Record) -> None:
    found.stop, found.target, found.place = stop, stop["uuid"], point_of(stop["wkb"])


def _is_loose_point(each: Match) -> bool:
    entry = each.entry
    return bool(entry.point) and not (each.target or entry.problem or entry.outline)


def _guessable(sheet: list[Match]) -> list[Match]:
    """In a table that numbers its stops, a row without a number is meant as an extra point."""
    is_numbered = any(each.entry.stop_id is not None for each in sheet)
    if is_numbered and not sheet[0].entry.sheet.name.lower().endswith(".gpx"):
        return []
    return [
        each
        for each in sheet
        if _is_loose_point(each) and not each.entry.is_moved and each.entry.details["how"] != DESK
    ]


def _by_site(matches: list[Match], sites: SiteFinder, stops: _Stops) -> None:
    """In a campaign of tiles, all reports of one tile have one target."""
    for each in matches:
        entry = each.entry
        ids = [each.stop["site_id"]] if each.stop else []
        if entry.point and (not each.stop or (entry.is_moved and not entry.outline)):
            ids = sites.under(entry.point, entry.outline)
        elif not each.stop and isinstance(site := identity_of(entry.site_id), int):
            each.place = sites.inside(site)
            ids = [site] * bool(each.place)
        if len(ids) == 1:
            each.stop, each.target = stops.by_site.get(ids[0]), f"site {ids[0]}"
            each.place = entry.point if entry.is_moved else each.place
        elif entry.point and not ids:
            entry.doubts.append("it is on no site")


def _by_earlier_reports(
    loose: list[Match], known: Sequence[Report], stops: _Stops, ruler: Ruler
) -> None:
    """By a kit's own UUID, or by the very place of a report or of its observer."""
    targets = {report.target for report in known}
    places = [(each.point, each) for each in known]
    places += [((r.stood_x, r.stood_y), r) for r in known if r.stood_x and r.stood_y and r.stop_id]
    places = [(point, report) for point, report in places if np.isfinite(point).all()]
    tree = cKDTree(_marks([(point, report.outline) for point, report in places], ruler))
    spots = _marks([(each.entry.point, each.entry.outline) for each in loose], ruler)
    for each, metres, index in zip(loose, *tree.query(spots)):
        entry = each.entry
        if entry.sheet.is_kit and entry.uuid in targets:
            each.target = entry.uuid
        elif metres <= SAME_PLACE:
            report = places[index][1]
            each.target, each.place = report.target, report.point
            each.stop = stops.by_id.get(report.stop_id)


def _by_shared_place(loose: list[Match], ruler: Ruler) -> None:
    spots = _marks([(each.entry.point, each.entry.outline) for each in loose], ruler)
    for each, near in zip(loose, cKDTree(spots).query_ball_point(spots, SAME_PLACE)):
        own = each.entry.uuid if each.entry.sheet.is_kit else ""
        each.target = loose[min(near)].target or own or new_key()


def _marks(shapes: Sequence[tuple[Any, bytes | None]], ruler: Ruler) -> np.ndarray:
    """(n, 3) in metres: a point, and the size of its outline."""
    sides = [measure(np.array([wkb], object)).sides[0] if wkb else 0 for _, wkb in shapes]
    points = ruler.metres([point for point, _ in shapes])
    return np.column_stack([points, np.multiply(sides, ruler.unit.mean())])
