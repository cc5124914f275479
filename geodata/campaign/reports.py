"""What was reported of a place, and which reports stand.

A report is never changed or deleted. One that is replaced, or whose recording is undone, moves to
the table `withdrawn`, and moves back if what replaced it is undone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace

from ..legend import identity_of
from ..places import point_of, point_wkb
from .classes import REJECTED, SKIPPED
from .file import Campaign, Change, new_key
from .format import SHELVES
from .rows import Move, Record

VISITED, SEEN, DESK, SIMULATED = "visited", "seen", "desk", "simulated"


@dataclass(frozen=True)
class Report:
    answer: str  # a class, or one of the words of `classes.NO_CLASS`
    point: tuple[float, float]  # in the campaign's CRS
    target: str  # what it is about: a stop's UUID, or one that all reports of a place share
    shelf: str = "labels"  # its table while it stands
    outline: bytes | None = None
    step: int = 0  # of the recording
    overrules: bool = False  # whether it replaces what others have said, too
    stop_id: int | None = None
    round: int | None = None
    crew: str | None = None
    who: str | None = None
    time: str | None = None  # in ISO 8601
    how: str | None = None
    gps_m: float | None = None
    stood_x: float | None = None
    stood_y: float | None = None
    note: str | None = None
    photos: str | None = None
    flag: str | None = None
    other: str | None = None
    source: str | None = None
    digest: str | None = None  # of the row as it came, by which it is known after an edit in QGIS
    uuid: str = field(default_factory=new_key)
    stored: tuple[str, int] | None = None  # its table and its row's ID

    @property
    def stands(self) -> bool:
        return self.stored is None or self.stored[0] == self.shelf

    @property
    def number(self) -> int:
        """For messages: its stop's, or else its row's."""
        return self.stop_id or (self.stored[1] if self.stored else 0)

    @property
    def is_label(self) -> bool:
        return self.shelf != "missed"

    def replaces(self, old: Report) -> bool:
        """Whether this takes the place of another report of the same target."""
        if old.answer == SKIPPED and not old.is_label:
            return self.answer != SKIPPED or self.step > old.step
        if self.answer == SKIPPED and not self.is_label:
            return False
        if old.answer == REJECTED and self.is_label:
            return self.step > old.step
        if self.is_label != old.is_label:  # a place can be out of reach, and labelled from afar
            label = self if self.is_label else old
            if label.how not in (VISITED, None):
                return False
            if self.is_label:
                return self.step > old.step
        if self.overrules or old.overrules:
            ranks = [(report.step, report.overrules) for report in (self, old)]
            return ranks[0] > ranks[1] and (self.overrules or self.has_voice_of(old))
        return self.has_voice_of(old) and self.step > old.step

    def has_voice_of(self, other: Report) -> bool:
        """Whether both may be from one observer. A report with no name may be anyone's."""
        pairs = (self.who, other.who), (self.crew, other.crew)
        return not any(a and b and identity_of(a) != identity_of(b) for a, b in pairs)

    def outdates(self, other: Report) -> bool:
        """Copies of one file may come home in any order, so among those the times decide."""
        times = self.time or "", other.time or ""
        shared = min(*map(len, times), len("2000-01-01T00:00:00"))
        is_alike = (self.source, self.is_label) == (other.source, other.is_label)
        is_later = shared >= len("2000-01-01") and times[0][:shared] > times[1][:shared]
        return is_alike and is_later and self.has_voice_of(other) and not other.overrules

    def record(self) -> Record:
        values = {name: getattr(self, name) for name in _COLUMNS}
        return {**values, "class": self.answer, "wkb": point_wkb(*self.point)}


_COLUMNS = [
    each.name
    for each in fields(Report)
    if each.name not in ("answer", "point", "shelf", "outline", "stored")
]


def read_reports(campaign: Campaign) -> list[Report]:
    """The withdrawn ones too. A row that was added in QGIS needs only a point and a class."""
    outlines = {row["uuid"]: row["wkb"] for row in campaign.rows("outlines")}
    reports = []
    for table in (*SHELVES, "withdrawn"):
        for row in campaign.rows(table):
            given = {name: row[name] for name in _COLUMNS if row[name] is not None}
            report = Report(
                row["class"] or "",
                point_of(row["wkb"]),
                shelf=row.get("shelf") or table,
                outline=outlines.get(row["uuid"]),
                stored=(table, row["fid"]),
                **{"target": f"{table} {row['fid']}", **given},
            )
            reports.append(report)
    return reports


def by_target(reports: Iterable[Report]) -> dict[str, list[Report]]:
    found = defaultdict(list)
    for report in reports:
        found[report.target].append(report)
    return found


def settle(
    reports: Sequence[Report], targets: Collection[str], undone: Collection[int], change: Change
) -> list[Report]:
    """Store the new reports, and move those of `targets` to where they now belong.

    Gives all the reports that stand afterwards.
    """
    standing = []
    for target, versions in by_target(reports).items():
        if target not in targets:
            standing += [report for report in versions if report.stands]
            continue
        valid = [report for report in versions if report.step not in undone]
        valid = [report for report in valid if not any(other.outdates(report) for other in valid)]
        for report in versions:
            stands = any(other is report for other in valid)
            stands &= not any(other.replaces(report) for other in valid)
            _shelve(report, stands, change)
            standing += [replace(report, stored=None) if report.stored else report] * stands
    return standing


def _shelve(report: Report, stands: bool, change: Change) -> None:
    table, values = (report.shelf, {}) if stands else ("withdrawn", {"shelf": report.shelf})
    if report.stored is None:
        change.added[table].append(report.record() | values)
        if report.outline:
            change.added["outlines"].append({"uuid": report.uuid, "wkb": report.outline})
    elif report.stands != stands:
        change.moves.append(Move(*report.stored, table, {"target": report.target, **values}))
