"""The job `map`: from an image and labels to classes and their uncertainty."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import TruthTrailError, counted, listed
from ..core.learning.classifier import Classifier
from ..core.learning.models import Learner, learner_for
from ..core.learning.validation import accuracy, held_out_classes
from ..core.progress import LOGGING, Monitor
from ..geodata import map_files
from ..geodata.legend import Legend, MapClass
from ..geodata.outputs import Draft, Outputs
from ..geodata.sources import ImageSource, PathLike, VectorSource
from .rendering import render
from .season.season import Season, open_inputs
from .settings import refuse_unknown, taken
from .study import Inputs, Training, open_study


@dataclass(frozen=True)
class Map:
    legend: list[MapClass]
    accuracy: float | None  # cross-validated; None for too few labels, or a campaign's stops
    labelled_pixels: int
    files: dict[str, str]  # by output name, such as "CLASSES"


def make_map(
    image: ImageSource | None = None,
    labels: VectorSource | None = None,
    class_field: str | None = None,
    *,
    campaign: PathLike | None = None,
    classes: PathLike | None = None,
    entropy: PathLike | None = None,
    probabilities: PathLike | None = None,
    compress: bool = False,
    workers: int | Executor | None = None,
    monitor: Monitor = LOGGING,
    **learning: Any,
) -> Map:
    """Classify an image, and write the GeoTIFFs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. `Inputs` lists those
    for learning. A mistake in them raises `TruthTrailError`, and leaves every file as it was.
    """
    settings = {"image": image, "labels": labels, "class_field": class_field, **learning}
    targets = {"CLASSES": classes, "ENTROPY": entropy, "PROBABILITIES": probabilities}
    with Outputs() as outputs:
        drafts = outputs.draft_all(targets, map_files.SUFFIXES)
        season, inputs, rest = open_inputs(campaign, settings, outputs)
        refuse_unknown(rest)
        if inputs.labels is None:
            raise TruthTrailError("Give LABELS and CLASS_FIELD, or a CAMPAIGN.")
        # Planned stops are hard cases, so how well they are predicted says little of the map.
        validate = not (season and any(report.stop_id for report in season.reports))
        training, score = _render(inputs, drafts, validate, compress, workers, outputs, monitor)
        monitor.advance(1)
        files = outputs.publish()
    if season:
        season.note_map(files, monitor)
    return Map(training.legend.classes, score, len(training.examples), files)


def map_of_season(season: Season, classes: PathLike, monitor: Monitor) -> None:
    """Write a campaign's map as it is now, and leave no note of it."""
    inputs = taken(Inputs, season.completed({}, Inputs))
    inputs = season.learning_from(season.reports, season.classes, inputs)
    with Outputs() as outputs:
        drafts = outputs.draft_all({"CLASSES": classes}, map_files.SUFFIXES)
        _render(inputs, drafts, False, False, None, outputs, monitor)
        outputs.publish()


def _render(
    inputs: Inputs,
    drafts: dict[str, Draft],
    validate: bool,
    compress: bool,
    workers: int | Executor | None,
    outputs: Outputs,
    monitor: Monitor,
) -> tuple[Training, float | None]:
    learner, score = learner_for(inputs.model), None
    with open_study(inputs, outputs, workers, monitor.part(0, 0.05)) as study:
        _require_two_classes(study.labels.legend, study.labels.title)
        training, _ = study.describe([], monitor.part(0.05, 0.15))
        _require_two_classes(training.legend, study.labels.title)
        rng = np.random.default_rng(inputs.seed)
        classifier = learner(training.space, training.examples, rng)
        if validate:
            score = _validate(learner, classifier, training, rng, monitor.part(0.15, 0.2))
        render(study, classifier, training.legend, drafts, compress, monitor.part(0.2, 1))
    return training, score


def _require_two_classes(legend: Legend, title: str) -> None:
    names = [entry.name for entry in legend.classes]
    if len(names) < 2:
        found = f"only one, {listed(names)}" if names else "none"
        raise TruthTrailError(
            f"A map needs two classes or more on pixels with data, and {title} has {found}. "
            "Add labels of another class. Planning a field day works without them."
        )


def _validate(
    learner: Learner,
    classifier: Classifier,
    training: Training,
    rng: np.random.Generator,
    monitor: Monitor,
) -> float | None:
    examples = training.examples
    patches = len(np.unique(examples.patches))
    predicted = None
    if patches > examples.class_count:
        predicted = classifier.held_out
        if predicted is None:
            predicted = held_out_classes(learner, training.space, examples, rng, monitor)
    if predicted is None:
        monitor.info("The labels are too few to cross-validate.")
        return None
    score = accuracy(predicted, examples)
    monitor.info(
        f"Cross-validated accuracy: {score:.1%}, over {counted(patches, 'separate label')}. "
        "Each polygon is held out whole, and counts once."
    )
    return score
