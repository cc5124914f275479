"""The inputs that `make_map` and `plan` share, opened and checked."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, listed, look_up, require_integer
from ..core.learning.features import Examples, FeatureSpace
from ..core.learning.models import Estimator
from ..core.progress import Monitor
from ..core.windows import Window
from ..core.workers import Workers
from ..geodata.grid import Grid
from ..geodata.image import Image, open_image
from ..geodata.labels import LabelledGround, Labels, read_labels
from ..geodata.legend import Legend
from ..geodata.outputs import Outputs
from ..geodata.polygons import Polygons, read_area
from ..geodata.sources import ImageSource, LayerPath, Vector, VectorSource
from ..geodata.vectors import read_vector
from .scene import Scene, survey


@dataclass(frozen=True)
class Inputs:
    """The learning parameters, in lower case."""

    image: ImageSource | None = None
    labels: VectorSource | None = None
    class_field: str | None = None
    area: VectorSource | None = None
    context: str = options.CONTEXTS[0]
    reduction: str = options.REDUCTIONS[0]
    seed: int = options.SEED
    model: str | Estimator = options.MODELS[0]
    by_group: bool = False
    legend: Legend | None = None  # a campaign's, into which its labels are indices

    def __post_init__(self) -> None:
        require_integer("SEED", self.seed, 0, 2**31 - 1)
        look_up("CONTEXT", self.context, dict.fromkeys(options.CONTEXTS))
        look_up("REDUCTION", self.reduction, dict.fromkeys(options.REDUCTIONS))


@dataclass(frozen=True)
class Training:
    space: FeatureSpace
    examples: Examples
    legend: Legend  # of the classes that the examples hold


@dataclass(frozen=True)
class Study:
    inputs: Inputs
    image: Image
    labels: Labels
    area: Polygons | None
    workers: Workers
    monitor: Monitor
    closed: LabelledGround | None = None  # where else no stop may be

    @property
    def seed(self) -> int:
        return self.inputs.seed

    @property
    def grid(self) -> Grid:
        return self.image.grid

    @property
    def window(self) -> Window:
        """The part of the image that is to be mapped."""
        return self.area.window if self.area else self.grid.window

    @cached_property
    def scene(self) -> Scene:
        """Surveyed on first use, so that a job can refuse bad input before any pixel is read."""
        inputs = self.inputs
        return survey(
            self.image, inputs.reduction, inputs.context, self.seed, self.workers, self.monitor
        )

    def describe(
        self, others: list[np.ndarray], monitor: Monitor
    ) -> tuple[Training, list[np.ndarray]]:
        """The training data, and the features of other sets of pixels, in one pass."""
        space, (labelled, *rest) = self.features([self.labels.pixels, *others], monitor)
        return Training(space, *examples_of(self.labels, labelled, self.monitor)), rest

    def features(
        self, sets: list[np.ndarray], monitor: Monitor
    ) -> tuple[FeatureSpace, list[np.ndarray]]:
        """The scene's feature space, and the features of sets of pixels, in one pass."""
        scene = self.scene
        sets = [scene.sample, *sets]
        features = scene.features_at(np.concatenate(sets), self.workers, monitor)
        sample, *rest = np.split(features, np.cumsum(list(map(len, sets)))[:-1], axis=1)
        return FeatureSpace(scene.context.groups, scene.context.has_position, sample), rest


def examples_of(labels: Labels, features: np.ndarray, monitor: Monitor) -> tuple[Examples, Legend]:
    """The labels that are on data, and the legend of their classes."""
    usable = ~np.isnan(features[0])
    if not usable.all():
        skipped = counted(int((~usable).sum()), "labelled pixel")
        monitor.warn(f"{labels.title}: skipped {skipped} on nodata.")
    present, classes = np.unique(labels.classes[usable], return_inverse=True)
    kept = [labels.legend.classes[index] for index in present]
    if lost := [entry.name for entry in labels.legend.classes if entry not in kept]:
        monitor.warn(f"{labels.title}: no usable label is left of {listed(lost)}.")
    examples = Examples(features[:, usable], classes, labels.patches[usable])
    monitor.info(f"Classes: {len(kept)}. Labelled pixels to learn from: {len(examples):,}.")
    return examples, labels.legend._replace(classes=kept)


@contextmanager
def open_study(
    inputs: Inputs, outputs: Outputs, workers: int | Executor | None, monitor: Monitor
) -> Iterator[Study]:
    """Read the inputs, refusing any that an output would replace. Files close with the block."""
    if inputs.image is None:
        raise TruthTrailError("Give IMAGE, or a CAMPAIGN that has one.")
    labels = Vector("none", "", []) if inputs.labels is None else inputs.labels
    with closing(open_image(inputs.image, monitor)) as image, Workers(workers) as pool:
        outputs.protect("IMAGE", map(LayerPath, image.files))
        vector = read_input("LABELS", labels, outputs, inputs.class_field or "")
        if "str_code" in map(str.lower, vector.fields):
            monitor.warn(
                "LABELS are a validation sample. It cannot assess a map that learns from it."
            )
        labelled = read_labels(vector, image.grid, inputs.seed, monitor.part(0, 0.5), inputs.legend)
        area = None
        if inputs.area is not None:
            area = read_area(
                read_input("AREA", inputs.area, outputs), image.grid, monitor.part(0.5, 0.5)
            )
        yield Study(inputs, image, labelled, area, pool, monitor.part(0.5, 1))


def read_input(
    parameter: str, source: VectorSource, outputs: Outputs, field: str | None = None
) -> Vector:
    vector = read_vector(source, parameter, field)
    outputs.protect(parameter, [vector.origin] if vector.origin else [])
    return vector
