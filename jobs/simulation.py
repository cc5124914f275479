"""The job `simulate`: field seasons played out on a scene whose truth is known."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Any, TypeVar

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, look_up, require_integer, require_number
from ..core.learning.models import Estimator, learner_for
from ..core.planning.planner import strategy_for
from ..core.planning.situation import Strategy
from ..core.progress import LOGGING, Monitor
from ..core.routing.tour import require_reachable
from ..core.simulation.outcome import Outcome
from ..core.simulation.season import Contender, Score, World, play, score
from ..core.simulation.trials import Conditions, Trial, fold_trial, held_out_trial
from ..core.workers import Workers
from ..geodata.legend import MapClass
from ..geodata.outputs import Outputs
from ..geodata.sheets import write_csv, write_text
from ..geodata.sources import ImageSource, PathLike, VectorSource
from . import season_tables
from .season_report import season_report
from .study import Inputs, open_study
from .travel import Travel
from .world import survey_truth

T = TypeVar("T")
MOST_DAYS = MOST_TRIALS = 1000


@dataclass(frozen=True)
class Protocol:
    """How trials are drawn, and the settings that hold unless the user gives others."""

    trial: Callable[[np.ndarray, Conditions, int, int], Trial]
    split: str  # in words
    models: Sequence[str | Estimator] | Mapping[str, str | Estimator]
    strategies: Sequence[str | Strategy] | Mapping[str, str | Strategy]
    context: str
    reduction: str
    speed: float
    days: int
    trials: int


PROTOCOLS = {
    "season": Protocol(
        held_out_trial,
        "a random quarter of the known pixels",
        options.MODELS[:1],
        ("joint", "us-tspp-filtered", "random-tsp"),
        options.CONTEXTS[0],
        options.REDUCTIONS[0],
        options.SPEED_KMH,
        days=15,
        trials=5,
    ),
    "paper": Protocol(
        fold_trial,
        "one fold of a ten-fold cross-validation",
        ("lda",),
        options.STRATEGIES[1:],
        "max-cut",
        "best-basis",
        speed=80,
        days=MOST_DAYS,
        trials=50,
    ),
}


@dataclass(frozen=True)
class Simulation:
    outcomes: list[Outcome]  # for each model, each strategy
    legend: list[MapClass]
    files: dict[str, str]  # by output name, such as "REPORT"


def simulate(
    image: ImageSource,
    truth: ImageSource,
    *,
    report: PathLike | None = None,
    summary: PathLike | None = None,
    curves: PathLike | None = None,
    class_scores: PathLike | None = None,
    protocol: str = options.PROTOCOLS[0],
    models: Sequence[str | Estimator] | Mapping[str, str | Estimator] | None = None,
    strategies: Sequence[str | Strategy] | Mapping[str, str | Strategy] | None = None,
    context: str | None = None,
    reduction: str | None = None,
    days: int | None = None,
    trials: int | None = None,
    speed: float | None = None,
    pixel_size: float | None = None,
    shortlist: int = options.SHORTLIST,
    start_labels: int = options.START_LABELS,
    wrong_labels: float = 0,
    gps_error: bool = False,
    area: VectorSource | None = None,
    seed: int = options.SEED,
    workers: int | Executor | None = None,
    monitor: Monitor = LOGGING,
    **travel: Any,
) -> Simulation:
    """Play every model with every strategy on the same trials, and write what is given a path.

    The arguments are the Processing algorithm's parameters, in lower case. Those left as None
    take the protocol's value. `models` and `strategies` may map names to the user's own.
    `Travel` lists those for travel; there is one crew.
    """
    chosen = _overridden(
        look_up("PROTOCOL", protocol, PROTOCOLS),
        models=models,
        strategies=strategies,
        context=context,
        reduction=reduction,
        speed=speed,
        days=days,
        trials=trials,
    )
    require_integer("DAYS", chosen.days, 1, MOST_DAYS)
    require_integer("TRIALS", chosen.trials, 1, MOST_TRIALS)
    require_integer("START_LABELS", start_labels, 0, 1000)
    require_number("WRONG_LABELS", wrong_labels, 0, 1)
    conditions = Conditions(start_labels, wrong_labels, gps_error)
    contenders = _contenders(chosen, shortlist)
    going = Travel(speed=chosen.speed, **travel)
    if going.crews > 1:
        raise TruthTrailError("A simulated season has one crew. Leave CREWS out.")
    inputs = Inputs(image, None, None, area, chosen.context, chosen.reduction, seed)
    sheets = {"SUMMARY": summary, "CURVES": curves, "CLASS_SCORES": class_scores}
    with Outputs() as outputs:
        pages = outputs.draft_all({"REPORT": report}, (".html", ".htm"))
        tables = outputs.draft_all(sheets, (".csv",))
        with open_study(inputs, outputs, workers, monitor.part(0, 0.02)) as study:
            known = survey_truth(study, truth, going, pixel_size, outputs, monitor.part(0.02, 0.1))
            require_reachable(known.world.day)
            draws = [chosen.trial(known.around, conditions, seed, n) for n in range(chosen.trials)]
            outcomes = _play_all(
                known.world, contenders, draws, chosen.days, study.workers, monitor.part(0.1, 1)
            )
            for draft in pages.values():
                settings = _in_words(chosen, going, conditions, draws[0])
                write_text(season_report(study.scene.image, known, outcomes, settings), draft)
        for name, draft in tables.items():
            write_csv(season_tables.TABLES[name](outcomes, known.legend.classes), draft)
        monitor.advance(1)
        return Simulation(outcomes, known.legend.classes, outputs.publish())


def _overridden(protocol: Protocol, **given: Any) -> Protocol:
    return replace(protocol, **{name: value for name, value in given.items() if value is not None})


def _contenders(protocol: Protocol, shortlist: int) -> dict[tuple[str, str], Contender]:
    models, strategies = by_name(protocol.models), by_name(protocol.strategies)
    if not (models and strategies):
        raise TruthTrailError("Choose one or more of MODELS and of STRATEGIES, or leave them out.")
    return {
        (model, name): Contender(learner_for(models[model]), strategy_for(strategy, shortlist))
        for model, (name, strategy) in product(models, strategies.items())
    }


def by_name(parts: Sequence[T] | Mapping[str, T]) -> Mapping[str, T]:
    if isinstance(parts, Mapping):
        return parts
    listed: Any = [parts] if isinstance(parts, str) else parts
    return {getattr(part, "__name__", str(part)): part for part in listed}


def _play_all(
    world: World,
    contenders: dict[tuple[str, str], Contender],
    trials: list[Trial],
    days: int,
    workers: Workers,
    monitor: Monitor,
) -> list[Outcome]:
    task = partial(_season, world, days, workers.watching(monitor))
    seasons = workers.map(task, list(product(contenders.values(), trials)), monitor)
    outcomes = []
    for model, strategy in contenders:
        played = list(islice(seasons, len(trials)))
        outcome = Outcome.of(model, strategy, played, all(len(s) <= days for s in played))
        monitor.info(
            f"{outcome.name}: {outcome.errors[:, -1].mean():.1%} wrong after "
            f"{counted(int(outcome.last_days.max()), 'day')}."
        )
        outcomes.append(outcome)
    return outcomes


def _season(
    world: World, days: int, monitor: Monitor, entry: tuple[Contender, Trial]
) -> list[Score]:
    evenings = islice(play(world, *entry, monitor), days + 1)
    return [score(world, entry[1], evening) for evening in evenings]


def _in_words(protocol: Protocol, travel: Travel, conditions: Conditions, trial: Trial) -> str:
    noise = [f"{conditions.wrong_labels:.0%} of the labels are wrong."] * bool(
        conditions.wrong_labels
    )
    noise += ["Labels are read up to a pixel off."] * conditions.gps_error
    pace = f"{travel.speed:g} km/h"
    if travel.travel or travel.has_layers:
        pace = "the travel times of the given " + ("model" if travel.travel else "layers")
    return " ".join(
        [
            f"Days of {travel.budget:g} hours, at {pace} and {travel.label_time:g} minutes a stop.",
            f"Context {protocol.context}, reduction {protocol.reduction}.",
            f"{counted(protocol.trials, 'trial')}, the same for all.",
            f"Each starts with {counted(conditions.start_labels, 'label')} of each class, chooses",
            f"stops from {len(trial.pool):,} pixels, and is tested on {len(trial.test):,} others:",
            f"{protocol.split}.",
            *noise,
        ]
    )
