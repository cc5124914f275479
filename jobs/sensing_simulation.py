"""The job `simulatesensing`: tile campaigns played out on sites whose classes are known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, look_up, require_integer
from ..core.learning.models import Estimator
from ..core.progress import LOGGING, Monitor
from ..core.sensing.metric import smoothness
from ..core.sensing.rounds import Method, own_model
from ..core.sensing.strategy import Strategy
from ..core.simulation.tile_campaign import Player, TileOutcome, play_trial
from ..core.workers import Workers
from ..geodata.outputs import Outputs
from ..geodata.sheets import write_csv, write_text
from ..geodata.sources import ImageSource, PathLike, VectorSource
from .sensing_report import TABLES, sensing_report
from .settings import taken
from .simulation import MOST_TRIALS, by_name
from .supply import Supply, whole_numbers
from .terms import Terms
from .tile_sites import field_names
from .tile_world import Survey

MOST_ROUNDS = 1000


@dataclass(frozen=True)
class SensingSimulation:
    outcomes: list[TileOutcome]  # for each model, each strategy
    smoothness: np.ndarray  # each site's ratio; below 1 where its neighbours are like it
    files: dict[str, str]  # by output name, such as "REPORT"


def simulate_sensing(
    sites: VectorSource | None = None,
    feature_fields: Sequence[str] | str | None = None,
    class_field: str | None = None,
    *,
    truth: ImageSource | None = None,
    area: VectorSource | None = None,
    report: PathLike | None = None,
    summary: PathLike | None = None,
    curves: PathLike | None = None,
    models: Sequence[str | Estimator] | Mapping[str, str | Estimator] | None = None,
    strategies: Sequence[str | Strategy] | Mapping[str, str | Strategy] | None = None,
    random_tiles: Sequence[int] | str = options.RANDOM_TILES,
    rounds: int = options.SENSING_ROUNDS,
    trials: int = options.SENSING_TRIALS,
    start: int = options.START_TILES,
    seed: int = options.SEED,
    workers: int | Executor | None = None,
    monitor: Monitor = LOGGING,
    **others: Any,
) -> SensingSimulation:
    """Play every model with every strategy on the same trials, and write what is given a path.

    The arguments are the Processing algorithm's parameters, in lower case. `Terms` lists those
    for prices and side information, and `Supply` those for a source.
    """
    require_integer("ROUNDS", rounds, 1, MOST_ROUNDS)
    require_integer("TRIALS", trials, 1, MOST_TRIALS)
    require_integer("START", start, 1)
    require_integer("SEED", seed, 0, 2**31 - 1)
    pools = whole_numbers("RANDOM_TILES", random_tiles) or [options.TILES_PER_LABEL]
    players = _players(models, strategies or options.SIMULATED_STRATEGIES, pools)
    terms = taken(Terms, others)
    survey = Survey(
        sites, field_names(feature_fields), class_field, truth, area, terms, Supply(**others)
    )
    with Outputs() as outputs:
        pages = outputs.draft_all({"REPORT": report}, (".html", ".htm"))
        tables = outputs.draft_all({"SUMMARY": summary, "CURVES": curves}, (".csv",))
        name, world = survey.world(outputs, monitor.part(0, 0.2))
        count = len(world.classes)
        most_tiles = max(player.tiles for player in players.values())
        if count - count // 3 < start + most_tiles or count < 6:
            raise TruthTrailError(
                f"Only {counted(count, 'site')} of {name!r} have both a class and features: too "
                "few for a test set, a starting pool and a round. Use more or smaller tiles."
            )
        with Workers(workers) as pool:
            task = partial(
                play_trial, world, [*players.values()], start, rounds, pool.watching(monitor)
            )
            seeds = [(seed, number) for number in range(trials)]
            played = np.stack(list(pool.map(task, seeds, monitor.part(0.2, 1))), axis=1)
        outcomes = [TileOutcome.of(*names, own) for names, own in zip(players, played)]
        for outcome in outcomes:
            monitor.info(
                f"{outcome.name}: {outcome.errors[:, -1].mean():.1%} wrong after "
                f"{counted(outcome.rounds, 'round')}."
            )
        rng = np.random.default_rng(seed)
        ratios = smoothness(world.features(rng.permutation(count)), world.terrain.positions, rng)
        for draft in pages.values():
            write_text(sensing_report(name, outcomes, ratios), draft)
        for table, draft in tables.items():
            write_csv(TABLES[table](outcomes), draft)
        monitor.advance(1)
        return SensingSimulation(outcomes, ratios, outputs.publish())


def _players(models: Any, strategies: Any, pools: list[int]) -> dict[tuple[str, str], Player]:
    """By the names of the model and the strategy."""
    players = {}
    for model_name, model in by_name(models).items() if models else [("", None)]:
        for name, strategy in by_name(strategies).items():
            if isinstance(strategy, str):
                look_up("STRATEGIES", strategy, dict.fromkeys(options.SIMULATED_STRATEGIES))
            is_blind, title = strategy == "random-labels", model_name or own_model(strategy)
            method = Method.of("random" if is_blind else strategy, model)
            if strategy == "random":
                players.update({(title, f"{name} {n}"): Player(method, n) for n in pools})
            else:
                players[title, name] = Player(
                    method, 1 if is_blind else options.TILES_PER_LABEL, is_blind
                )
    return players
