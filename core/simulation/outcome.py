"""One contender's trials, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import scores
from .season import Score


@dataclass(frozen=True)
class Outcome:
    """Arrays are (trials, days + 1), from day 0. A trial that ends early keeps its last values."""

    model: str
    strategy: str
    last_days: np.ndarray  # (trials,)
    is_used_up: bool  # whether every trial ran out of sites
    hours: np.ndarray
    labels: np.ndarray
    calibration: np.ndarray
    confusions: np.ndarray  # (trials, days + 1, classes, classes + 1)
    routes: list[np.ndarray]  # the first trial's stops, day by day, as indices into the world

    @classmethod
    def of(
        cls, model: str, strategy: str, seasons: Sequence[list[Score]], is_used_up: bool
    ) -> Outcome:
        length = max(map(len, seasons))
        padded = [season + season[-1:] * (length - len(season)) for season in seasons]
        hours, labels, calibration, confusions = (
            np.array([[getattr(score, field) for score in season] for season in padded])
            for field in ("hours", "labels", "calibration", "confusion")
        )
        last_days = np.array([season[-1].day for season in seasons])
        routes = [score.stops for score in seasons[0][1:]]
        return cls(
            model, strategy, last_days, is_used_up, hours, labels, calibration, confusions, routes
        )

    @property
    def name(self) -> str:
        return f"{self.model}, {self.strategy}"

    @property
    def errors(self) -> np.ndarray:
        return scores.error(self.confusions)

    @property
    def macro_f1(self) -> np.ndarray:
        return scores.macro_f1(self.confusions)

    def day_reached(self, error: float) -> float:
        """When the mean error first falls to `error`; infinite if it never does."""
        return scores.day_reached(self.errors.mean(axis=0), error)

    def after_hours(self, values: np.ndarray, hours: float) -> np.ndarray:
        """Each trial's value on the last evening within `hours`; NaN if the season was shorter."""
        at = values[np.arange(len(values)), (self.hours <= hours).sum(axis=1) - 1]
        return at if self.is_used_up or self.hours[:, -1].min() >= hours else at * np.nan
