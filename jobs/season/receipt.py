"""What a recording took and what it left, and which labels look like mistakes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from ...core.errors import counted, listed
from ...core.progress import Monitor
from ...geodata.campaign.classes import SKIPPED, Classes
from ...geodata.campaign.reports import Report, by_target
from .intake import Intake
from .matching import Match

MOST_LINES = 30  # of each kind, in the log. The result and the campaign have them all


@dataclass(frozen=True)
class Receipt:
    taken: int  # labels, with those that are mixed or unsure, and those of a validation sample
    extra: int  # of those, at no stop
    untrained: int  # of those, mixed or unsure
    reference: int  # of those, of a validation sample
    by_nearness: int  # of those, taken to be of a stop that they do not name
    unreachable: int
    skipped: int
    repeated: int  # rows that were recorded before
    blank: int
    photos: int
    new_classes: list[str]
    replaced: list[str]  # each in words, as are the next two
    left: list[str]
    flagged: list[str]

    def tell(self, monitor: Monitor) -> None:
        among = {
            "at extra points": self.extra,
            "mixed or unsure": self.untrained,
            "for validation": self.reference,
            "given to the nearest stop": self.by_nearness,
        }
        others = {
            "Unreachable": self.unreachable,
            "Skipped": self.skipped,
            "Recorded before": self.repeated,
            "Blank rows": self.blank,
            "Rows left": len(self.left),
            "Photos": self.photos,
        }
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in among.items() if count)
        rest = "".join(f" {kind}: {count:,}." for kind, count in others.items() if count)
        monitor.info(f"Took {counted(self.taken, 'label')}{kinds and f' ({kinds})'}.{rest}")
        if self.new_classes:
            monitor.warn(f"New in the legend: {listed(self.new_classes)}.")
        for say, word, lines in (
            (monitor.info, "Replaced", self.replaced),
            (monitor.warn, "Left", self.left),
            (monitor.warn, "Check", self.flagged),
        ):
            for line in lines[:MOST_LINES]:
                say(f"{word}: {line}")
            if len(lines) > MOST_LINES:
                say(f"{word}: {len(lines) - MOST_LINES:,} more.")


def flagged(
    new: Sequence[Report], after: Sequence[Report], known: Classes, doubts: Mapping[str, str]
) -> list[Report]:
    """The new reports, each with every reason to doubt it as its `flag`."""
    names = {each.name.casefold(): each.name for each in known.categories}
    standing = by_target(r for r in after if r.is_label and not known.meaning(r.answer))

    def reasons(report: Report) -> list[str | None]:
        found = [report.flag, doubts.get(report.uuid)]
        if report.uuid not in {each.uuid for each in standing[report.target]}:
            return found
        if not known.find(report.answer):
            alike = get_close_matches(report.answer.casefold(), names, 1, 0.75)
            found += [f"{report.answer!r} may be a misspelling of {names[a]!r}" for a in alike]
        answers = Counter(known.spelling(r.answer).casefold() for r in standing[report.target])
        if len(answers) > 1:
            said = " and ".join(map(_saying, standing[report.target]))
            has_majority = 2 * max(answers.values()) > sum(answers.values())
            outcome = "the majority counts" if has_majority else "none counts"
            found.append(f"{said}, so {outcome} until one is recorded with OVERRULE")
        return found

    return [replace(each, flag="; ".join(filter(None, reasons(each))) or None) for each in new]


def receipt_of(
    intake: Intake,
    matches: Sequence[Match],
    before: Sequence[Report],
    after: Sequence[Report],
    blank: int,
) -> Receipt:
    labels = [each for each in intake.new if each.is_label]
    missed = Counter(each.answer == SKIPPED for each in intake.new if not each.is_label)
    targets, classes = {each.target for each in labels}, intake.classes
    now = by_target(after)
    lost = [
        each
        for each in (*before, *labels)
        if each.is_label and each.uuid not in {report.uuid for report in now[each.target]}
        if each.target in targets
        or any(r.step == intake.history.next_step for r in now[each.target])
    ]
    grown = classes.extended((each.answer for each in labels), "LABELS")
    return Receipt(
        taken=len(labels),
        extra=sum(each.stop_id is None for each in labels),
        untrained=sum(bool(classes.meaning(each.answer)) for each in labels),
        reference=sum(each.shelf == "reference" for each in labels),
        by_nearness=sum(each.is_guess and each.target in targets for each in matches),
        unreachable=missed[False],
        skipped=missed[True],
        repeated=intake.repeated,
        blank=blank,
        photos=0,
        new_classes=[each.name for each in grown.categories if not classes.find(each.name)],
        replaced=[
            f"{_name(each)}: {each.answer!r} gives way to "
            f"{listed(report.answer for report in now[each.target])}, and is kept as withdrawn."
            for each in lost
        ],
        left=intake.left,
        flagged=[
            f"{_name(each)} ({intake.places[each.uuid]}): {each.flag}."
            for each in intake.new
            if each.flag
        ],
    )


def _name(report: Report) -> str:
    return f"stop {report.stop_id}" if report.stop_id else "an extra point"


def _saying(report: Report) -> str:
    return (
        f"{report.who or (f'crew {report.crew}' if report.crew else 'one')} says {report.answer!r}"
    )
