"""The job `undo`: a recording is taken back, and no label is deleted."""

from __future__ import annotations

from dataclasses import dataclass

from ...core.errors import TruthTrailError, counted, listed
from ...core.progress import LOGGING, Monitor
from ...geodata.campaign.file import Change, in_turn
from ...geodata.campaign.reports import settle
from ...geodata.campaign.rounds import MARK, RECORD
from ...geodata.outputs import Outputs
from ...geodata.sources import PathLike
from .season import Season


@dataclass(frozen=True)
class Undoing:
    sources: list[str]  # the names of what was recorded
    withdrawn: int  # labels
    restored: int  # labels that those had replaced


def undo(
    campaign: PathLike,
    round: int | None = None,  # noqa: A002
    *,
    step: int | None = None,
    monitor: Monitor = LOGGING,
) -> Undoing:
    """Take back the latest recording or marking, one `step`, or all the recordings of a round.

    Their files can be recorded anew.
    """
    done = in_turn(lambda: _undo(Season.open(campaign, Outputs()), round, step))
    monitor.info(
        f"Undid {listed(done.sources)}: {counted(done.withdrawn, 'label')} withdrawn, and "
        f"{done.restored:,} restored."
    )
    return done


def _undo(season: Season, number: int | None, step: int | None) -> Undoing:
    history, change = season.history, Change()
    steps = [row for row in history.steps if row["action"] in (RECORD, MARK) and not row["undone"]]
    steps = [row for row in steps if step in (None, row["step"])]
    of_round = [row for row in steps if (row["round"], row["action"]) == (number, RECORD)]
    if not (steps := steps[-1:] if number is None else of_round):
        which = f" in round {number}" * (number is not None) + f" at step {step}" * bool(step)
        raise TruthTrailError(f"{season.title} has no recording{which} that is not undone.")
    undone = {row["step"] for row in steps}
    every = season.all_reports
    targets = {each.target for each in every if each.step in undone}
    after = settle(every, targets, history.undone | undone, change)
    classes = season.classes.extended(
        (each.answer for each in after if each.is_label), season.title
    )
    classes.update(season.campaign, history, after, change)
    change.updated["rounds"] += [{"uuid": row["uuid"], "undone": True} for row in steps]
    for table in ("pins", "no_go"):
        change.removed[table] += [r for r in season.campaign.rows(table) if r["step"] in undone]
    season.campaign.save(change)
    moves = [(move.source, move.target) for move in change.moves]
    withdrawn, restored = (
        sum(pair[end] in ("labels", "reference") for pair in moves) for end in (0, 1)
    )
    return Undoing([row["source"] for row in steps], withdrawn, restored)
