"""From matched entries to the reports that are new."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...geodata.campaign.classes import REJECTED, SKIPPED, UNREACHABLE, UNSURE, Classes
from ...geodata.campaign.reports import DESK, SEEN, VISITED, Report, by_target
from ...geodata.campaign.rounds import PLAN, History
from ...geodata.campaign.rows import Record
from ...geodata.places import point_of
from ...geodata.returns.entries import Entry
from ...geodata.returns.photos import kept_name
from .matching import FAR, SAME_PLACE, Match
from .season import Ruler

DETAILS = ("who", "time", "how", "gps_m", "note", "photos", "other")


def has_news(entry: Entry) -> bool:
    """Whether a row says anything. A stop's row with only a note says why it was skipped."""
    has_note = entry.details.get("note") and (entry.stop_id is not None or entry.sheet.is_kit)
    return bool(entry.answer or entry.is_unreached or entry.photos or has_note)


@dataclass(frozen=True)
class Manner:
    """What a recording says of the rows that do not say it themselves."""

    who: str | None = None
    how: str | None = None
    overrule: bool = False


@dataclass
class Intake:
    campaign: Path
    history: History
    classes: Classes
    ruler: Ruler
    manner: Manner
    new: list[Report] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)  # by a report's UUID: its row, in words
    left: list[str] = field(default_factory=list)
    repeated: int = 0

    def take(self, matches: Sequence[Match], known: Sequence[Report], usual: str | None) -> None:
        """`usual` is how labels are got, if nothing says otherwise."""
        versions = by_target(known)
        for found in matches:
            if found.entry.problem:
                self.left.append(f"{found.entry}: {found.entry.problem}.")
                continue
            for report in map(_with_digest, self._reports(found)):
                twins = [old for old in versions[found.target] if self._repeats(report, old, found)]
                if any(old.stands for old in twins):
                    self.repeated += 1
                elif twins and not self.manner.overrule:
                    self.left.append(
                        f"{found.entry}: it was recorded before, and has been replaced since. "
                        "OVERRULE brings it back."
                    )
                else:
                    if report.is_label and report.how is None:
                        report = replace(report, how=self._way(found, usual))
                    report = _kept_in_place(report, found.entry, versions[found.target])
                    versions[found.target].append(report)
                    self.new.append(report)
                    self.places[report.uuid] = str(found.entry)
        self.new += self._skipped(versions)

    def _reports(self, found: Match) -> Iterator[Report]:
        """A row with a class that is also marked as unreached gives a report of each."""
        entry, report = found.entry, self._report(found)
        answer = self.classes.spelling(entry.answer)
        if answer == UNSURE and entry.answer.rstrip("?") not in ("", entry.answer):
            report = replace(report, note="; ".join(filter(None, [entry.answer, report.note])))
        if not (answer or entry.is_unreached):
            answer = SKIPPED if found.stop else UNSURE
        is_missed = self.classes.meaning(answer) in (SKIPPED, UNREACHABLE, REJECTED)
        if answer and not is_missed:
            yield replace(report, answer=answer)
        if is_missed or entry.is_unreached:
            answer = UNREACHABLE if entry.is_unreached else answer
            yield replace(self._report(found), answer=answer, shelf="missed")

    def _report(self, found: Match) -> Report:
        entry, stop, manner = found.entry, found.stop, self.manner
        is_reference = self.history.is_of_sample(stop)
        given, doubts = entry.point or found.place or (0, 0), list(entry.doubts)
        point, stood, outline = found.place or given, entry.stood, entry.outline
        if (metres := self.ruler.between(point, given) if found.place else 0) > SAME_PLACE:
            if (entry.is_moved or outline) and not is_reference:
                point = given
                doubts += [f"it was moved by {metres:,.0f} m"] * (metres > FAR)
            else:
                stood = stood or given
                doubts += [f"it was moved by {metres:,.0f} m, but a validation point stays"] * (
                    entry.is_moved and not outline
                )
        details: dict[str, Any] = entry.details | {
            "who": entry.details["who"] or manner.who,
            "how": entry.details["how"] or manner.how,
            "crew": entry.details["crew"] or _crew(stop),
            "overrules": entry.details["overrules"] or manner.overrule,
            "photos": "; ".join(kept_name(photo, self.campaign) for photo in entry.photos) or None,
        }
        return Report(
            "",
            point,
            found.target,
            "reference" if is_reference else "labels",
            None if is_reference else outline,
            self.history.next_step,
            stop_id=stop["stop_id"] if stop else None,
            round=stop["round"] if stop else self.history.round,
            stood_x=stood[0] if stood else None,
            stood_y=stood[1] if stood else None,
            flag="; ".join(doubts) or None,
            source=entry.sheet.name,
            **details,
        )

    def _repeats(self, new: Report, old: Report, found: Match) -> bool:
        """Whether it says nothing that the older one does not, or did not before an edit."""
        if new.overrules and not old.overrules:
            return False
        is_placed = found.entry.is_moved or new.outline
        return new.digest == old.digest or (
            self.classes.spelling(old.answer).casefold() == new.answer.casefold()
            and new.has_voice_of(old)
            and all(getattr(new, name) in (None, getattr(old, name)) for name in DETAILS)
            and not (is_placed and self._distance(new, old) > SAME_PLACE)
        )

    def _distance(self, a: Report, b: Report) -> float:
        marks = self.ruler.marks([(a.point, a.outline), (b.point, b.outline)])
        return float(np.linalg.norm(marks[0] - marks[1]))

    def _way(self, found: Match, usual: str | None) -> str | None:
        if found.stop and found.stop["day"] is None:
            return DESK
        return SEEN if found.entry.is_unreached and usual == VISITED else usual

    def _skipped(self, versions: dict[str, list[Report]]) -> list[Report]:
        """The stops of which nothing was said, on the days that have begun."""
        stops = [s for s in self.history.stops if self.history.actions[s["round"]] == PLAN]
        in_the_field = {
            report.stop_id
            for report in self.new
            if report.how != DESK and report.answer != REJECTED
        }
        begun = {_tour(stop) for stop in stops if stop["stop_id"] in in_the_field}
        return [
            Report(
                SKIPPED,
                point_of(stop["wkb"]),
                stop["target"],
                "missed",
                step=self.history.next_step,
                stop_id=stop["stop_id"],
                round=stop["round"],
            )
            for stop in stops
            if _tour(stop) in begun and not versions[stop["target"]]
        ]


def _with_digest(report: Report) -> Report:
    said = [report.answer, report.point, report.outline, report.crew]
    said += [getattr(report, name) for name in DETAILS]
    return replace(report, digest=hashlib.sha256(repr(said).encode()).hexdigest()[:16])


def _kept_in_place(report: Report, entry: Entry, versions: list[Report]) -> Report:
    """A correction that gives no place of its own has that of the label which it replaces."""
    if report.is_label and not (entry.is_moved or entry.outline):
        for old in versions:
            if old.stands and old.is_label and report.replaces(old):
                report = replace(report, point=old.point, outline=old.outline)
    return report


def _tour(stop: Record) -> tuple[int, int, int]:
    return stop["round"], stop["day"], stop["crew"]


def _crew(stop: Record | None) -> str | None:
    return str(stop["crew"]) if stop and stop["crew"] else None
