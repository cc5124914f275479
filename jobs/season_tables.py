"""A simulation's results as tidy tables. Errors and scores are shares of 1."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.simulation import scores
from ..core.simulation.outcome import Outcome
from ..geodata.legend import MapClass
from ..geodata.sheets import Records

CHECKPOINT_HOURS = (25, 50, 100)  # those of the paper's table 1


def summary(outcomes: Sequence[Outcome], legend: Sequence[MapClass]) -> Records:
    """A row for each contender. Days saved are those that the first one spares it."""
    rows = []
    for outcome in outcomes:
        error, interval = scores.mean_and_interval(outcome.errors[:, -1])
        days, matched = outcome.last_days.mean(), outcomes[0].day_reached(float(error))
        is_rival = outcome is not outcomes[0] and np.isfinite(matched)
        rows.append(
            {
                "model": outcome.model,
                "strategy": outcome.strategy,
                "days": days,
                "labels": outcome.labels[:, -1].mean(),
                "error": error,
                "error_interval": interval,
                "macro_f1": outcome.macro_f1[:, -1].mean(),
                "lowest_error": outcome.errors.mean(axis=0).min(),
                "hours_to_use_up": outcome.hours[:, -1].mean() if outcome.is_used_up else np.nan,
                "matched_on_day": matched if is_rival else np.nan,
                "days_saved": days - matched if is_rival else np.nan,
            }
        )
    return rows


def curves(outcomes: Sequence[Outcome], legend: Sequence[MapClass]) -> Records:
    """A row for each contender, trial and day."""
    rows = []
    for outcome in outcomes:
        columns = {
            "hours": outcome.hours,
            "labels": outcome.labels,
            "error": outcome.errors,
            "macro_f1": outcome.macro_f1,
            "calibration_error": outcome.calibration,
        }
        rows += [
            {"model": outcome.model, "strategy": outcome.strategy, "trial": trial + 1, "day": day}
            | {name: values[trial, day] for name, values in columns.items()}
            for trial, last in enumerate(outcome.last_days)
            for day in range(last + 1)
        ]
    return rows


def class_scores(outcomes: Sequence[Outcome], legend: Sequence[MapClass]) -> Records:
    """The paper's table 1: a row for each contender, class and moment.

    A trial's best is over all of its days.
    """
    rows = []
    for outcome in outcomes:
        precision = _at_moments(outcome, scores.precision(outcome.confusions))
        recall = _at_moments(outcome, scores.recall(outcome.confusions))
        rows += [
            {"model": outcome.model, "strategy": outcome.strategy, "class": entry.name, "hours": at}
            | {"precision": precision[at][index], "recall": recall[at][index]}
            for index, entry in enumerate(legend)
            for at in precision
        ]
    return rows


def _at_moments(outcome: Outcome, values: np.ndarray) -> dict[int | str, np.ndarray]:
    """From (trials, days, classes), the means by class at each checkpoint and at the best."""
    moments: dict[int | str, np.ndarray] = {
        hours: outcome.after_hours(values, hours) for hours in CHECKPOINT_HOURS
    }
    moments["best"] = np.fmax.reduce(values, axis=1)
    return {moment: scores.mean_and_interval(trials)[0] for moment, trials in moments.items()}


TABLES = {"SUMMARY": summary, "CURVES": curves, "CLASS_SCORES": class_scores}
