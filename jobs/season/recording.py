"""The job `record`: labels come home."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from functools import partial
from statistics import mode

from ...core import options
from ...core.errors import TruthTrailError, look_up, require_number
from ...core.progress import LOGGING, Monitor
from ...geodata.campaign.classes import Classes
from ...geodata.campaign.file import Change, in_turn
from ...geodata.campaign.reports import DESK, VISITED, Report, settle
from ...geodata.campaign.rounds import RECORD
from ...geodata.campaign.sites import SiteFinder
from ...geodata.outputs import Outputs
from ...geodata.returns.delivery import Delivery, delivered
from ...geodata.returns.entries import Entry, read_entries
from ...geodata.returns.photos import keep_photos
from ...geodata.sources import ImageSource, PathLike, VectorSource
from ..settings import taken
from ..study import Inputs, open_study
from .intake import Intake, Manner, has_news
from .matching import match
from .receipt import Receipt, flagged, receipt_of
from .rehearsal import simulated_answers
from .review import QUIET, Outlook, Review
from .review import review as review_map
from .season import Season

SPOILED = "it is on or beside a validation point, so it is not trained on"


@dataclass(frozen=True)
class Recording(Receipt):
    outlook: Outlook
    step: int | None  # by which `undo` takes it back; None if nothing was new


def record(
    campaign: PathLike,
    labels: VectorSource | None = None,
    class_field: str | None = None,
    *,
    truth: ImageSource | None = None,
    review: bool = True,
    who: str | None = None,
    how: str | None = None,
    moved: bool = False,
    overrule: bool = False,
    near: float = options.NEAR_METRES,
    crs: str | None = None,
    encoding: str | None = None,
    workers: int | Executor | None = None,
    monitor: Monitor = LOGGING,
) -> Recording:
    """Add what a kit, a GPX file, a table or a layer says to a campaign, in one transaction.

    The arguments are the Processing algorithm's parameters, in lower case. Recording the same
    again changes nothing.
    """
    require_number("NEAR", near, 0, 10_000)
    if how is not None:
        look_up("HOW", how, dict.fromkeys(options.WAYS))
    if (labels is None) == (truth is None):
        raise TruthTrailError("Give one thing to record: a returned KIT or file, LABELS, or TRUTH.")
    manner = Manner(who or None, how, overrule)

    def attempt() -> Recording:
        season = Season.open(campaign, Outputs())
        source = labels if truth is None else simulated_answers(season, truth, monitor)
        with delivered(source or "", class_field, encoding, season.classes) as delivery:
            entries = [
                replace(entry, is_moved=entry.is_moved or moved)
                for sheet in delivery.sheets
                for entry in read_entries(sheet, class_field, crs or "", season.ruler.frame)
            ]
            return _record(season, delivery, entries, manner, near, review, workers, monitor)

    recording = in_turn(attempt)
    recording.tell(monitor)
    if outlook := str(recording.outlook):
        monitor.info(outlook)
    return recording


def _record(
    season: Season,
    delivery: Delivery,
    entries: list[Entry],
    manner: Manner,
    near: float,
    is_reviewed: bool,
    workers: int | Executor | None,
    monitor: Monitor,
) -> Recording:
    campaign, history, title = season.campaign, season.history, f"LABELS {delivery.name!r}"
    every = season.all_reports
    known = [each for each in every if each.step not in history.undone]
    news = list(filter(has_news, entries))
    sites = SiteFinder(campaign) if season.has_tiles else None
    matches = match(news, history, known, season.ruler, near, sites)
    intake = Intake(campaign.path, history, season.classes, season.ruler, manner)
    intake.left += delivery.unread
    intake.take(matches, known, DESK if season.has_tiles else VISITED)
    if not (intake.new or intake.repeated) and all(each.entry.problem for each in matches):
        cause = " ".join(intake.left[:3]) or "No row has a class. Check that the edits were saved."
        raise TruthTrailError(f"Nothing can be recorded from {title}. {cause}")

    targets = {each.target for each in intake.new}
    place = partial(settle, targets=targets, undone=history.undone)
    after = place([*every, *intake.new], change=Change())
    classes = season.classes.extended((r.answer for r in after if r.is_label), title)
    found = _review(
        season, classes, after, intake.new * is_reviewed, workers, monitor.part(0.1, 0.95)
    )
    _refuse_strays(intake.new, found, title)
    doubts = found.doubts | dict.fromkeys(season.spoiled(intake.new), SPOILED)
    intake.new = flagged(intake.new, after, season.classes, doubts)

    change = Change()
    place([*every, *intake.new], change=change)
    receipt = receipt_of(intake, matches, season.reports, after, len(entries) - len(news))
    if intake.new:
        classes.update(campaign, history, after, change)
        count = sum(each.shelf == "labels" for each in after)
        figures = {"taken": receipt.taken, "labels": count, **asdict(found.outlook)}
        rounds = [each.round for each in intake.new if each.stop_id] or [history.round]
        history.log(change, RECORD, round=mode(rounds), source=delivery.name, **figures)
    monitor.advance(1)
    photos = [*delivery.pictures, *(photo for entry in news for photo in entry.photos)]
    receipt = replace(receipt, photos=keep_photos(photos, campaign.path))
    campaign.save(change)
    return Recording(
        **vars(receipt), outlook=found.outlook, step=history.next_step if intake.new else None
    )


def _review(
    season: Season,
    classes: Classes,
    after: Sequence[Report],
    new: Sequence[Report],
    workers: int | Executor | None,
    monitor: Monitor,
) -> Review:
    """No fault of the image may keep labels from being recorded."""
    if season.has_tiles or not any(each.shelf == "labels" for each in new):
        return Review()
    try:
        inputs = taken(Inputs, season.completed({}, Inputs))
        quiet = replace(monitor.part(0, 0.1), info=QUIET.info, warn=QUIET.warn)
        with open_study(inputs, Outputs(), workers, quiet) as study:
            return review_map(season, study, classes, after, new, monitor.part(0.1, 1))
    except TruthTrailError as error:
        monitor.warn(f"The labels are not checked against the map. {error}")
        return Review()


def _refuse_strays(new: Sequence[Report], found: Review, title: str) -> None:
    if new and all(found.doubts.get(each.uuid) == "it is outside the image" for each in new):
        x, y = new[0].point
        raise TruthTrailError(
            f"{title} lies wholly outside the image: its first label is at x {x:.7g}, y {y:.7g} "
            "in the campaign's CRS. Check for a wrong CRS, or for swapped coordinates."
        )
