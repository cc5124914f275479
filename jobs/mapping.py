"""The job `map`: from an image and labels to classes and their uncertainty."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, listed
from ..core.learning.classifier import Classifier
from ..core.learning.models import Estimator, Learner, learner_for
from ..core.learning.validation import accuracy, held_out_classes
from ..core.progress import LOGGING, Monitor
from ..geodata import map_files
from ..geodata.legend import Legend, MapClass
from ..geodata.outputs import Outputs
from ..geodata.sources import ImageSource, PathLike, VectorSource
from .rendering import render
from .study import Inputs, Training, open_study


@dataclass(frozen=True)
class Map:
    legend: list[MapClass]
    accuracy: float | None  # cross-validated; None when the labels are too few to tell
    labelled_pixels: int
    files: dict[str, str]  # by output name, such as "CLASSES"


def make_map(
    image: ImageSource,
    labels: VectorSource,
    class_field: str | None = None,
    *,
    classes: PathLike | None = None,
    entropy: PathLike | None = None,
    probabilities: PathLike | None = None,
    model: str | Estimator = options.MODELS[0],
    context: str = options.CONTEXTS[0],
    reduction: str = options.REDUCTIONS[0],
    area: VectorSource | None = None,
    seed: int = options.SEED,
    compress: bool = False,
    workers: int | Executor | None = None,
    monitor: Monitor = LOGGING,
) -> Map:
    """Classify an image, and write the GeoTIFFs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. A mistake in them
    raises `TruthTrailError`, and leaves every existing file as it was.
    """
    learner = learner_for(model)
    inputs = Inputs(image, labels, class_field, area, context, reduction, seed)
    targets = {"CLASSES": classes, "ENTROPY": entropy, "PROBABILITIES": probabilities}
    with Outputs() as outputs:
        drafts = outputs.draft_all(targets, map_files.SUFFIXES)
        with open_study(inputs, outputs, workers, monitor.part(0, 0.05)) as study:
            _require_two_classes(study.labels.legend, study.labels.title)
            training, _ = study.describe([], monitor.part(0.05, 0.15))
            _require_two_classes(training.legend, study.labels.title)
            rng = np.random.default_rng(seed)
            classifier = learner(training.space, training.examples, rng)
            score = _validate(learner, classifier, training, rng, monitor.part(0.15, 0.2))
            render(study, classifier, training.legend, drafts, compress, monitor.part(0.2, 1))
        monitor.advance(1)
        files = outputs.publish()
    return Map(training.legend.classes, score, len(training.examples), files)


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
