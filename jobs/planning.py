"""The job `plan`: from an image, and any labels so far, to the next day in the field."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, listed, require_number
from ..core.learning.classifier import Classifier
from ..core.learning.classifier import entropy as entropy_of
from ..core.learning.models import Learner, learner_for
from ..core.planning.planner import plan_days, strategy_for
from ..core.planning.situation import MOST_TARGETS, Knowledge, Situation, Strategy
from ..core.progress import LOGGING, Monitor
from ..geodata import map_files, tables
from ..geodata.campaign.file import Change, in_turn
from ..geodata.campaign.rounds import PLAN
from ..geodata.crs import Frame
from ..geodata.legend import Legend, MapClass
from ..geodata.outputs import Outputs
from ..geodata.sources import ALL_FIELDS, ImageSource, PathLike, VectorSource
from ..geodata.vectors import Shapes, place
from .candidates import Candidates, given_sites, open_pixels, pixels_near
from .rendering import render
from .season.season import open_inputs
from .season.wishes import Wishes
from .settings import taken
from .sites import Sites, read_sites, report_out_of_reach, share_out_required
from .study import Study, Training, open_study, read_input
from .travel import Travel
from .trip import Columns, Schedule, Trip
from .typed_values import spare_unrecorded


@dataclass(frozen=True)
class Plan(Schedule):
    legend: list[MapClass]
    files: dict[str, str]  # by output name, such as "ROUTE"
    round: int | None = None  # its number in a campaign


@dataclass(frozen=True)
class Choosing:
    """The parameters for the choice of stops, in lower case."""

    strategy: str | Strategy = options.STRATEGIES[0]
    shortlist: int = options.SHORTLIST
    sites: VectorSource | None = None
    must_field: str | None = None
    time_field: str | None = None
    keep_away: float | None = None  # metres from a campaign's missed stops

    def __post_init__(self) -> None:
        strategy_for(self.strategy, self.shortlist)
        require_number("KEEP_AWAY", self.keep_away or 0, 0, 100_000)
        if self.sites is None and (self.must_field or self.time_field):
            raise TruthTrailError("MUST_FIELD and TIME_FIELD are fields of SITES. Give SITES too.")

    def read_sites(
        self, frame: Frame, outputs: Outputs, monitor: Monitor
    ) -> tuple[Sites, Shapes] | None:
        if self.sites is None:
            return None
        vector = read_input("SITES", self.sites, outputs, ALL_FIELDS)
        shapes = place(vector, "SITES", frame, monitor)
        return read_sites(vector, shapes, self.must_field, self.time_field), shapes


def plan(
    image: ImageSource | None = None,
    labels: VectorSource | None = None,
    class_field: str | None = None,
    *,
    campaign: PathLike | None = None,
    remember: bool = False,
    keep: bool = False,
    stops: PathLike | None = None,
    route: PathLike | None = None,
    entropy: PathLike | None = None,
    compress: bool = False,
    workers: int | Executor | None = None,
    monitor: Monitor = LOGGING,
    **settings: Any,
) -> Plan:
    """Choose the stops and their order, and write the outputs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. `Inputs`, `Choosing`
    and `Travel` list the settings, of which `home` is needed. A campaign keeps the plan as a round.
    """
    given = {"image": image, "labels": labels, "class_field": class_field, **settings}

    targets = {"STOPS": stops, "ROUTE": route, "ENTROPY": entropy}
    made = in_turn(
        lambda: _plan(campaign, given, remember, keep, targets, compress, workers, monitor)
    )
    monitor.info(f"Round {made.round}: {made}" if made.round else str(made))
    return made


def _plan(
    campaign: PathLike | None,
    given: dict[str, Any],
    remember: bool,
    keep: bool,
    targets: dict[str, PathLike | None],
    compress: bool,
    workers: int | Executor | None,
    monitor: Monitor,
) -> Plan:
    with Outputs() as outputs:
        vectors = outputs.draft_all({n: targets[n] for n in ("STOPS", "ROUTE")}, tables.DRIVERS)
        rasters = outputs.draft_all({"ENTROPY": targets["ENTROPY"]}, map_files.SUFFIXES)
        season, inputs, rest = open_inputs(campaign, given, outputs, Choosing, Travel)
        choosing, travel = taken(Choosing, rest), Travel(**rest)
        learner, planned = learner_for(inputs.model), 0.4 if rasters else 1
        if season and "STOPS" in vectors:
            spare_unrecorded(vectors["STOPS"], season.is_recorded)
        with open_study(inputs, outputs, workers, monitor.part(0, 0.05)) as study:
            grid, reading = study.grid, monitor.part(0, 0)
            trip = Trip(grid.frame, f"The image {study.image.name!r}", travel, outputs, reading)
            sites = choosing.read_sites(grid.frame, outputs, reading)
            if season:
                study = replace(study, closed=season.closed_ground(grid, choosing.keep_away))
            strategy = strategy_for(choosing.strategy, choosing.shortlist)
            schedule, shares, classifier, legend = _choose(
                study,
                trip,
                sites,
                Wishes.of(season, study, keep),
                learner,
                strategy,
                monitor.part(0.05, planned),
            )
            if classifier:
                render(study, classifier, legend, rasters, compress, monitor.part(planned, 1))
            elif rasters:
                monitor.warn("ENTROPY is not written: it needs labels of two classes or more.")
        change = season.new_round(PLAN, schedule) if season else Change()
        for stop, own in zip(change.added["stops"], shares):
            stop["shares"] = own
        schedule.write(vectors)
        monitor.advance(1)
        number = season.save_round(change, given if remember else {}, monitor) if season else None
        return Plan(**vars(schedule), legend=legend.classes, files=outputs.publish(), round=number)


def _choose(
    study: Study,
    trip: Trip,
    given: tuple[Sites, Shapes] | None,
    wishes: Wishes,
    learner: Learner,
    strategy: Strategy,
    monitor: Monitor,
) -> tuple[Schedule, list[str], Classifier | None, Legend]:
    """The schedule, with its stops' probabilities as a campaign keeps them, and their model."""
    training, targets, (pixels, sites), features = _survey(
        study, trip, given, wishes, monitor.part(0, 0.5)
    )
    knowledge = Knowledge(training.space, training.examples, learner, study.seed)
    if not knowledge.classifier:
        monitor.info("With fewer than two classes known, the day covers the scene's variety.")
    rng = np.random.default_rng(study.seed)
    day = trip.day(sites.points, monitor.part(0.5, 0.7), sites.minutes)
    if given:
        report_out_of_reach(day, sites, monitor)
    elif far := 1 - len(day.reachable()) / day.home:
        monitor.info(f"{far:.0%} of the candidate stops are out of a day's reach.")
    count = trip.travel.days * trip.travel.crews
    days = share_out_required(day, sites, count, rng, monitor.part(0.7, 0.7))
    days = wishes.granted(days, pixels, rng, monitor.part(0.7, 0.7))
    situation = Situation(knowledge, day, features, targets, rng, monitor.part(0.7, 1))
    tours, values = zip(*plan_days(strategy, situation, days))

    chosen = np.concatenate(tours)
    columns: Columns = {"value": (float, np.concatenate(values).tolist())}
    columns.update(_predictions(knowledge.classifier, training.legend, features[:, chosen]))
    if given:
        columns["site_id"] = (int, [None if i == -1 else i for i in sites.ids[chosen].tolist()])
    schedule = trip.schedule(day, sites.points, tours, columns)
    classifier, legend = knowledge.classifier, training.legend
    shares = classifier.probabilities(features[:, chosen]).T if classifier else ()
    return schedule, list(map(legend.as_json, shares)), classifier, legend


def _survey(
    study: Study, trip: Trip, given: tuple[Sites, Shapes] | None, wishes: Wishes, monitor: Monitor
) -> tuple[Training, np.ndarray, Candidates, np.ndarray]:
    """The training data, the targets' features, and the candidate sites with theirs."""
    anywhere, reach = open_pixels(study, study.window, monitor.part(0, 0.2)), trip.reach(study.grid)
    if given:
        found = given_sites(study, reach, *given, monitor.part(0.2, 0.3))
    else:
        found = pixels_near(study, reach, anywhere, monitor.part(0.2, 0.3))
        found = found.subset(trip.handiest(found.sites.points, study.seed))
    found = wishes.joined(found)
    pixels = [anywhere[:MOST_TARGETS], found.pixels]
    training, (targets, features) = study.describe(pixels, monitor.part(0.3, 1))
    has_data = ~np.isnan(features[0])
    sites = found.sites.subset(has_data)
    if not len(sites.ids):
        raise TruthTrailError(
            "No place is left to visit: every pixel or site is labelled already, on nodata, "
            "outside AREA, or near a stop that was missed. Check LABELS, AREA, SITES and KEEP_AWAY."
        )
    if given and (left := np.setdiff1d(given[0].ids[given[0].is_required], sites.ids).tolist()):
        monitor.warn(
            f"The must-visit sites {listed(left)} are left out: they are labelled already, on "
            "nodata, or outside the image or AREA."
        )
    return training, targets, found.subset(has_data), features[:, has_data]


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
