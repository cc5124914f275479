"""What a recording did to the map, and which of its labels the map doubts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...core.learning import outlook
from ...core.learning.classifier import Classifier
from ...core.learning.models import learner_for
from ...core.planning.situation import MOST_TARGETS
from ...core.progress import Monitor
from ...geodata.campaign.classes import Classes
from ...geodata.campaign.reports import Report
from ...geodata.labels import Labels, read_labels
from ...geodata.sampling import Region, sample_pixels
from ...geodata.sources import Vector
from ..study import Study, examples_of
from .season import Season

QUIET = Monitor(info=str, warn=str)
POOR_FIX = 15  # metres; or a pixel, if that is more


@dataclass(frozen=True)
class Outlook:
    """Shares of the mapped area. Each is None while nothing sound can be said of it."""

    changed: float | None = None
    accuracy: float | None = None
    gain: float | None = None  # in accuracy, from another day like the last

    def __str__(self) -> str:
        parts = []
        if self.changed is not None:
            parts.append(f"The map changed on {self.changed:.1%} of its area.")
        if self.accuracy is not None:
            low = self.accuracy - outlook.ACCURACY_MARGIN
            high = min(self.accuracy + outlook.ACCURACY_MARGIN, 1)
            parts.append(
                f"A crew would confirm it at about {self.accuracy:.0%} of all places ({low:.0%} "
                f"to {high:.0%}); only a validation sample gives a figure to publish."
            )
        if self.gain is not None:
            parts.append(f"Another day like the last would add about {100 * self.gain:.1f} points.")
        return " ".join(parts)


@dataclass(frozen=True)
class Review:
    outlook: Outlook = field(default_factory=Outlook)
    doubts: dict[str, str] = field(default_factory=dict)  # by a report's UUID


class _Map(NamedTuple):
    classifier: Classifier
    codes: np.ndarray  # of its classes

    def codes_at(self, features: np.ndarray) -> np.ndarray:
        return self.codes[self.classifier.probabilities(features).argmax(axis=0)]


def review(
    season: Season,
    study: Study,
    classes: Classes,
    after: Sequence[Report],
    new: Sequence[Report],
    monitor: Monitor,
) -> Review:
    """`study` has no labels of its own. `after` are all the reports that will stand."""
    planned = [r for r in after if r.shelf == "labels" and r.stop_id and classes.find(r.answer)]
    last_day = _last_day(season, planned)
    moments = season.reports, after, [each for each in after if each.stop_id not in last_day]
    sets = [_labels(season, study, classes, reports) for reports in moments]
    new = [each for each in new if each.shelf == "labels" and not each.outline]
    pixels = study.grid.pixels_of_points([each.point for each in new], season.campaign.crs)
    region = Region(study.window, study.area.mask if study.area else None)
    probe = sample_pixels(
        study.scene.image, region, MOST_TARGETS, study.seed, study.workers, monitor.part(0, 0.2)
    ).pixels
    wanted = [probe, pixels.clip(0), *(labels.pixels for labels in sets)]
    space, (anywhere, at_new, *labelled) = study.features(wanted, monitor.part(0.2, 0.8))

    def fitted(moment: int) -> _Map | None:
        monitor.advance(0.8 + moment / 15)
        examples, legend = examples_of(sets[moment], labelled[moment], QUIET)
        if len(legend.classes) < 2 or not len(probe):
            return None
        rng = np.random.default_rng(study.seed)
        classifier = learner_for(study.inputs.model)(space, examples, rng)
        return _Map(classifier, np.array([entry.code for entry in legend.classes]))

    before, now, figures = fitted(0), fitted(1), Outlook()
    is_default = study.inputs.model == "gp"
    if before and now:
        figures = Outlook(outlook.changed(before.codes_at(anywhere), now.codes_at(anywhere)))
    if now and is_default and len(planned) >= outlook.FEWEST_STOPS:
        accuracy = outlook.expected_accuracy(now.classifier.probabilities(anywhere))
        figures = replace(figures, accuracy=accuracy)
        if len(last_day) >= outlook.FEWEST_IN_A_DAY and (eve := fitted(2)):
            change = outlook.changed(eve.codes_at(anywhere), now.codes_at(anywhere))
            figures = replace(figures, gain=outlook.expected_gain(change, accuracy))

    doubts = _misplaced(new, pixels, at_new, study.grid.pixel_metres)
    if before and is_default and len(np.unique(sets[0].patches)) >= outlook.FEWEST_STOPS:
        legend, indices = classes.legend([each.answer for each in new], study.inputs.by_group)
        names = {entry.code: entry.name for entry in legend.classes}
        codes = np.array([*names, np.nan])[indices]
        doubts = _surprises(before, new, codes, at_new, names) | doubts
    return Review(figures, doubts)


def _last_day(season: Season, planned: Sequence[Report]) -> set[int]:
    """The IDs of the labelled stops of the latest tour that has any."""
    labelled = {each.stop_id for each in planned}
    stops = [stop for stop in season.history.stops if stop["stop_id"] in labelled]
    tours = [(stop["round"], stop["day"] or 0, stop["crew"] or 0) for stop in stops]
    return {stop["stop_id"] for stop, tour in zip(stops, tours) if tour == max(tours)}


def _labels(season: Season, study: Study, classes: Classes, reports: Sequence[Report]) -> Labels:
    inputs = season.learning_from(reports, classes, study.inputs)
    vector = inputs.labels if isinstance(inputs.labels, Vector) else Vector("", "", [])
    return read_labels(vector, study.grid, study.seed, QUIET, inputs.legend)


def _misplaced(
    new: Sequence[Report], pixels: np.ndarray, features: np.ndarray, pixel_metres: float
) -> dict[str, str]:
    doubts = {}
    for report, pixel, is_blank in zip(new, pixels, np.isnan(features[0])):
        if pixel < 0 or is_blank:
            doubts[report.uuid] = "it is outside the image" if pixel < 0 else "it is on nodata"
        elif (report.gps_m or 0) > max(POOR_FIX, pixel_metres):
            doubts[report.uuid] = f"its GPS fix was good only to {report.gps_m:,.0f} m"
    return doubts


def _surprises(
    before: _Map,
    new: Sequence[Report],
    codes: np.ndarray,
    features: np.ndarray,
    names: dict[int, str],
) -> dict[str, str]:
    known = np.flatnonzero(np.isin(codes, before.codes) & ~np.isnan(features[0]))
    if not len(known):
        return {}
    shares = before.classifier.probabilities(features[:, known])
    are_odd = outlook.are_surprising(shares, np.searchsorted(before.codes, codes[known]))
    return {
        new[index].uuid: f"the map was sure of {names[code]!r} there"
        for index, code in zip(known[are_odd], before.codes[shares.argmax(axis=0)][are_odd])
    }
