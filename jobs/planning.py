"""The job `plan`: from an image, and any labels so far, to the next day in the field."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted
from ..core.learning.classifier import Classifier
from ..core.learning.classifier import entropy as entropy_of
from ..core.learning.models import Estimator, Learner, learner_for
from ..core.planning.planner import plan_day, strategy_for
from ..core.planning.situation import MOST_TARGETS, Knowledge, Situation, Strategy
from ..core.progress import LOGGING, Monitor
from ..core.routing.travel import TravelModel
from ..geodata import map_files, tables
from ..geodata.legend import Legend, MapClass
from ..geodata.outputs import Outputs
from ..geodata.sources import ImageSource, PathLike, Vector, VectorSource
from ..geodata.tables import Table, write_table
from .candidates import given_sites, open_pixels, pixels_near
from .rendering import render
from .study import Inputs, Study, open_study, read_input
from .trip import Columns, Travel, Trip


@dataclass(frozen=True)
class Plan:
    stops: Table
    route: Table
    km: float
    minutes: float  # travel and labelling
    legend: list[MapClass]
    files: dict[str, str]  # by output name, such as "ROUTE"


def plan(
    image: ImageSource,
    labels: VectorSource | None = None,
    class_field: str | None = None,
    *,
    home: tuple[float, float],
    home_crs: str | None = None,
    stops: PathLike | None = None,
    route: PathLike | None = None,
    entropy: PathLike | None = None,
    budget: float = options.BUDGET_HOURS,
    label_time: float = options.LABEL_MINUTES,
    speed: float = options.SPEED_KMH,
    travel: TravelModel | None = None,
    strategy: str | Strategy = options.STRATEGIES[0],
    shortlist: int = options.SHORTLIST,
    sites: VectorSource | None = None,
    model: str | Estimator = options.MODELS[0],
    context: str = options.CONTEXTS[0],
    reduction: str = options.REDUCTIONS[0],
    area: VectorSource | None = None,
    seed: int = options.SEED,
    compress: bool = False,
    workers: int | Executor | None = None,
    monitor: Monitor = LOGGING,
) -> Plan:
    """Choose a day's stops and their order, and write the outputs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. `home` is (x, y)
    in `home_crs`, or else in the image's CRS. `travel` replaces straight lines at `speed`.
    """
    going = Travel(home, home_crs, budget, label_time, speed, travel)
    learner, choose = learner_for(model), strategy_for(strategy, shortlist)
    inputs = Inputs(image, labels, class_field, area, context, reduction, seed)
    with Outputs() as outputs:
        vectors = outputs.draft_all({"STOPS": stops, "ROUTE": route}, tables.DRIVERS)
        rasters = outputs.draft_all({"ENTROPY": entropy}, map_files.SUFFIXES)
        given = None if sites is None else read_input("SITES", sites, outputs)
        planned = 0.4 if rasters else 1
        with open_study(inputs, outputs, workers, monitor.part(0, 0.05)) as study:
            trip = Trip(study.image, going)
            day = _choose_day(study, trip, given, learner, choose, monitor.part(0.05, planned))
            if day.classifier:
                render(
                    study, day.classifier, day.legend, rasters, compress, monitor.part(planned, 1)
                )
            elif rasters:
                monitor.warn("ENTROPY is not written: it needs labels of two classes or more.")
        for name, draft in vectors.items():
            write_table(day.stops if name == "STOPS" else day.route, draft)
        monitor.advance(1)
        files = outputs.publish()
    count, km = len(day.stops.rows), sum(day.route.column("km"))
    minutes = sum(day.route.column("minutes")) + label_time * count
    monitor.info(f"{counted(count, 'stop')} and {km:.1f} km, in {minutes / 60:.2f} hours.")
    return Plan(day.stops, day.route, km, minutes, day.legend.classes, files)


class _ChosenDay(NamedTuple):
    stops: Table
    route: Table
    classifier: Classifier | None
    legend: Legend


def _choose_day(
    study: Study,
    trip: Trip,
    sites: Vector | None,
    learner: Learner,
    strategy: Strategy,
    monitor: Monitor,
) -> _ChosenDay:
    anywhere = open_pixels(study, study.window, monitor.part(0, 0.1))
    if sites is None:
        found = pixels_near(study, trip.reach(), anywhere, monitor.part(0.1, 0.2))
    else:
        found = given_sites(study, trip.reach(), sites, monitor.part(0.1, 0.2))
    pixels = [anywhere[:MOST_TARGETS], found.pixels]
    training, (targets, features) = study.describe(pixels, monitor.part(0.2, 0.7))
    has_data = ~np.isnan(features[0])
    found, features = found.subset(has_data), features[:, has_data]
    if not len(found.pixels):
        raise TruthTrailError(
            "No place is left to visit: every pixel or site is labelled already, on nodata, "
            "or outside AREA. Check LABELS, AREA and SITES."
        )

    knowledge = Knowledge(training.space, training.examples, learner, study.seed)
    if not knowledge.classifier:
        monitor.info("With fewer than two classes known, the day covers the scene's variety.")
    rng = np.random.default_rng(study.seed)
    situation = Situation(
        knowledge, trip.day(found.points), features, targets, rng, monitor.part(0.7, 1)
    )
    chosen, values = plan_day(strategy, situation)

    columns: Columns = {"value": (float, values.tolist())}
    columns.update(_predictions(knowledge.classifier, training.legend, features[:, chosen]))
    if found.site_ids is not None:
        columns["site_id"] = (int, found.site_ids[chosen].tolist())
    stops, route = trip.tabulate(found.points[chosen], columns)
    return _ChosenDay(stops, route, knowledge.classifier, training.legend)


def _predictions(classifier: Classifier | None, legend: Legend, features: np.ndarray) -> Columns:
    """The fields `predicted` and `entropy`, which are NULL while there is no model."""
    kind = int if legend.classes and legend.is_numeric else str
    if classifier is None:
        blank = [None] * features.shape[1]
        return {"predicted": (kind, blank), "entropy": (float, blank)}
    shares = classifier.probabilities(features)
    return {
        "predicted": (kind, [legend.value(index) for index in shares.argmax(axis=0)]),
        "entropy": (float, entropy_of(shares).tolist()),
    }
