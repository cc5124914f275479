"""Which stop, or which place, each entry is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ...geodata.campaign.file import new_key
from ...geodata.campaign.reports import DESK, SEEN, Report
from ...geodata.campaign.rounds import PLAN, SENSE, History, site_target
from ...geodata.campaign.rows import Record
from ...geodata.campaign.sites import SiteFinder
from ...geodata.legend import identity_of
from ...geodata.places import point_of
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
    stops, matches = _Stops(history, ruler), [Match(entry) for entry in entries]
    for each in matches:
        stops.by_number(each)
    sheets = [list(group) for _, group in groupby(matches, lambda each: id(each.entry.sheet))]
    if not sites:
        _by_earlier_reports(_loose(matches), known, history, ruler)
    stops.by_place(_loose(matches))
    labelled = {report.target for report in known if report.stands and report.is_label}
    for sheet in sheets:
        stops.by_nearness(sheet, known, labelled, near)
    if sites:
        _by_site([each for each in matches if not history.is_of_sample(each.stop)], sites, stops)
        _by_earlier_reports(_loose(matches), known, history, ruler)
    _by_shared_place(_loose(matches), ruler)
    for each in matches:
        if not (each.target or each.entry.problem):
            each.entry.problem = "it has neither the number of a stop nor a position"
    return matches


class _Stops:
    def __init__(self, history: History, ruler: Ruler) -> None:
        self._history, self._ruler = history, ruler
        self.by_site = {s["site_id"]: s for s in history.stops if s["site_id"] is not None}
        self._by_uuid = {stop["uuid"]: stop for stop in history.stops}
        self._in_the_field = [s for s in history.stops if history.actions[s["round"]] != SENSE]

    def by_number(self, found: Match) -> None:
        entry, by_id = found.entry, self._history.by_id
        stop = self._by_uuid.get(entry.uuid) or by_id.get(entry.stop_id)
        if stop is None and entry.point is None and entry.site_id:
            stop = self.by_site.get(identity_of(entry.site_id))
        if stop and not entry.problem:
            entry.problem = self._objection(entry, stop)
            assign(found, stop)
        elif entry.stop_id is not None and by_id and not entry.problem:
            unknown = f"the campaign has no stop {entry.stop_id}"
            if entry.point is None or entry.sheet.is_kit:
                entry.problem = unknown
            entry.doubts.append(f"{unknown}, so it is placed by its position")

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

    def by_place(self, loose: list[Match]) -> None:
        """A point on a stop is that stop's."""
        stops, loose = self._in_the_field, [each for each in loose if not each.entry.outline]
        spots = self._ruler.metres([each.entry.point for each in loose])
        for each, on in zip(
            loose, cKDTree(self._places(stops)).query_ball_point(spots, SAME_PLACE)
        ):
            if on:
                assign(each, stops[max(on)])

    def by_nearness(
        self, sheet: list[Match], known: Sequence[Report], labelled: set[str], near: float
    ) -> None:
        """A point goes where it went when it was recorded before; or to a stop of the latest plan
        that awaits its label; or to a validation point, which must never become an extra one."""
        history = self._history
        visits = [r for r in known if r.stood_x and r.stop_id in history.by_id and r.how != SEEN]
        tree = cKDTree(self._ruler.metres([(each.stood_x, each.stood_y) for each in visits]))
        for each in _guessable(sheet):
            metres, index = tree.query(self._ruler.metres(each.entry.point)[0])
            if (
                metres <= SAME_PLACE
                and self._ruler.between(visits[index].point, each.entry.point) <= near
            ):
                assign(each, history.by_id[visits[index].stop_id])
        latest = history.latest(PLAN)
        taken = labelled | {each.target for each in sheet}
        due = [s for s in history.stops if s["round"] == latest and s["target"] not in taken]
        for stops in (due, history.sample_stops):
            self._pair(_guessable(sheet), stops, near)

    def _places(self, stops: list[Record]) -> np.ndarray:
        return self._ruler.metres([point_of(stop["wkb"]) for stop in stops])

    def _pair(self, loose: list[Match], stops: list[Record], near: float) -> None:
        """One point to a stop, with the least squared distance over all."""
        places = self._places(stops)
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
    found.stop, found.target, found.place = stop, stop["target"], point_of(stop["wkb"])


def _loose(matches: list[Match]) -> list[Match]:
    """Those that have a position, and no target yet."""
    return [
        each for each in matches if each.entry.point and not (each.target or each.entry.problem)
    ]


def _guessable(sheet: list[Match]) -> list[Match]:
    """In a table that numbers its stops, a row without a number is meant as an extra point."""
    is_numbered = any(each.entry.stop_id is not None for each in sheet)
    if is_numbered and not sheet[0].entry.sheet.name.lower().endswith(".gpx"):
        return []
    return [
        each
        for each in _loose(sheet)
        if not (each.entry.outline or each.entry.is_moved or each.entry.details["how"] == DESK)
    ]


def _by_site(matches: list[Match], sites: SiteFinder, stops: _Stops) -> None:
    """In a campaign of tiles, all reports of one tile have one target."""
    for each in (each for each in matches if not each.entry.problem):
        entry = each.entry
        ids = [each.stop["site_id"]] if each.stop else []
        if entry.point and (not each.stop or (entry.is_moved and not entry.outline)):
            ids = sites.under(entry.point, entry.outline)
        elif not each.stop and isinstance(site := identity_of(entry.site_id), int):
            each.place = sites.inside(site)
            ids = [site] * bool(each.place)
        if len(ids) == 1:
            each.stop, each.target = stops.by_site.get(ids[0]), site_target(ids[0])
            each.place = entry.point if entry.is_moved else each.place
        elif entry.point and not ids:
            entry.doubts.append("it is on no site")


def _by_earlier_reports(
    loose: list[Match], known: Sequence[Report], history: History, ruler: Ruler
) -> None:
    """By a kit's own UUID, or by the very place of a report."""
    targets = {report.target for report in known}
    known = [report for report in known if np.isfinite(report.point).all()] if loose else []
    tree = cKDTree(ruler.marks([(report.point, report.outline) for report in known]))
    spots = ruler.marks([(each.entry.point, each.entry.outline) for each in loose])
    for each, metres, index in zip(loose, *tree.query(spots)):
        entry = each.entry
        if entry.sheet.is_kit and entry.uuid in targets:
            each.target = entry.uuid
        elif metres <= SAME_PLACE:
            report = known[index]
            each.target, each.place = report.target, report.point
            each.stop = history.by_id.get(report.stop_id)


def _by_shared_place(loose: list[Match], ruler: Ruler) -> None:
    spots = ruler.marks([(each.entry.point, each.entry.outline) for each in loose])
    for each, near in zip(loose, cKDTree(spots).query_ball_point(spots, SAME_PLACE)):
        own = each.entry.uuid if each.entry.sheet.is_kit else ""
        each.target = loose[min(near)].target or own or new_key()
