"""The job `sense`: which tiles to label, and which to acquire."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, require_integer
from ..core.learning.models import Estimator
from ..core.progress import LOGGING, Monitor
from ..core.sensing.pool import Market, Pool, Terrain, without_gaps
from ..core.sensing.rounds import Choice, Eve, Method
from ..core.sensing.strategy import Strategy
from ..geodata import map_files, tables
from ..geodata.campaign.file import Campaign, open_campaign
from ..geodata.legend import Legend, MapClass
from ..geodata.outputs import Draft, Outputs
from ..geodata.sites import FEATURES, Selection, TileSites
from ..geodata.sources import PathLike, VectorSource
from .acquisition import acquire as acquire_tiles
from .acquisition import stored_features, supply_for
from .entropy_field import write_field
from .season.season import Season
from .season.tiles import TileLabels, new_round, season_of_tiles, tile_labels
from .settings import taken
from .supply import Supply
from .terms import Terms
from .tile_sites import field_names, read_features, read_tile_sites
from .typed_values import spare_typed_values, spare_unrecorded

MOST_AT_ONCE = 2000  # sites to label, or to acquire, in one round
Acquired = Mapping[int, Any]  # by site: its features, or None for an empty tile


@dataclass(frozen=True)
class Sensing:
    to_label: Selection
    to_acquire: Selection
    predicted: Selection | None  # None until some site has a label, or unless asked for
    legend: list[MapClass]
    cost: float  # of `to_acquire`
    files: dict[str, str]  # by output name, such as "TO_LABEL"


@dataclass(frozen=True)
class Rounds:
    """The parameters of a round, in lower case."""

    sites: VectorSource | None = None
    feature_fields: Sequence[str] | str | None = None
    strategy: str | Strategy = options.SENSING_STRATEGIES[0]
    model: str | Estimator | None = None
    batch: int = 1
    tiles: int | None = None
    start: int = options.START_TILES
    seed: int = options.SEED

    def __post_init__(self) -> None:
        require_integer("BATCH", self.batch, 0, MOST_AT_ONCE // options.TILES_PER_LABEL)
        require_integer("TILES", self.to_acquire, 0, MOST_AT_ONCE)
        require_integer("START", self.start, 1, MOST_AT_ONCE)
        require_integer("SEED", self.seed, 0, 2**31 - 1)

    @property
    def to_acquire(self) -> int:
        return options.TILES_PER_LABEL * self.batch if self.tiles is None else self.tiles


def sense(
    sites: VectorSource | None = None,
    feature_fields: Sequence[str] | str | None = None,
    class_field: str = "class",
    *,
    to_label: PathLike | None = None,
    to_acquire: PathLike | None = None,
    entropy: PathLike | None = None,
    predicted: PathLike | bool | None = None,
    campaign: PathLike | None = None,
    remember: bool = False,
    acquire: bool = True,
    workers: int | None = None,
    monitor: Monitor = LOGGING,
    **settings: Any,
) -> Sensing:
    """Play one round, and write the outputs that are given a path.

    The arguments are the Processing algorithm's parameters, in lower case. `Rounds`, `Terms` and
    `Supply` list the settings. With `predicted=True`, the predictions are returned but not written.
    """
    given = {"sites": sites, "feature_fields": feature_fields or None, **settings}
    with Outputs() as outputs:
        file = None if isinstance(predicted, bool) else predicted
        targets = {"TO_LABEL": to_label, "TO_ACQUIRE": to_acquire, "PREDICTED": file}
        drafts = outputs.draft_all(targets, tables.DRIVERS)
        rasters = outputs.draft_all({"ENTROPY": entropy}, map_files.SUFFIXES)
        store = open_campaign(campaign, outputs) if campaign else None
        season = season_of_tiles(store, sites)
        rest = season.completed(given, Rounds, Terms) if season else dict(given)
        rounds, terms, supply = taken(Rounds, rest), taken(Terms, rest), Supply(**rest)
        method = Method.of(rounds.strategy, rounds.model)
        fields = field_names(rounds.feature_fields)
        campaign = None if season and fields else campaign  # its sites hold their own features
        _require_one_store(fields, campaign, supply)
        if rounds.sites is None:
            raise TruthTrailError(
                "Give SITES, or a CAMPAIGN of tiles that newcampaign has started."
            )
        wanted = [None if season else class_field, *terms.fields, *([] if campaign else fields)]
        known = read_tile_sites("SITES", rounds.sites, wanted, outputs, monitor.part(0, 0))
        known.require_some()
        legend, classes, dismissed = _labels(season, known, class_field, drafts, monitor)
        terrain = terms.terrain(known, outputs, monitor)
        setting = _Setting(terrain, terms.market(known), classes, dismissed)
        store = (store or _started(campaign, supply, known)) if campaign else None
        supply = supply_for(store, supply)
        supply.protect(outputs)
        acquired = stored_features(store, known) if store else read_features(known, fields)
        if store and terms.spending_limit is not None and len(store.tiles()) > len(acquired):
            raise TruthTrailError(
                f"{store.title} has tiles that {known.title} lacks, so what was spent is not "
                "known. With SPENDING_LIMIT, give all the sites."
            )

        batch, tiles, start, seed = rounds.batch, rounds.to_acquire, rounds.start, rounds.seed
        eve = Eve(setting.pool(acquired), method, (seed,), monitor.part(0.1, 0.4))
        before, choice = eve.pool, eve.choose(batch, tiles, start)
        if store and acquire and supply.has_source and len(choice.acquire):
            with supply.open(store.arrays, outputs, monitor) as source:
                part = monitor.part(0.4, 0.7)
                is_kept = "kind" not in store.settings  # a season's source changes only when asked
                acquire_tiles(store, supply, source, known, choice.acquire, workers, part, is_kept)
            acquired = stored_features(store, known)
            eve = Eve(setting.pool(acquired), method, (seed,), monitor.part(0.7, 0.8))
            choice = _labelable(choice, eve, batch if before.is_labelled.any() else start)

        def selection(chosen: np.ndarray) -> Selection:
            return Selection(known, chosen).with_features(acquired if store else None)

        layers = {"TO_LABEL": selection(choice.label), "TO_ACQUIRE": selection(choice.acquire)}
        if season:
            change, ids = new_round(season, known, choice.label, eve, legend, monitor)
            blank = layers["TO_LABEL"].with_field("class", str, [None] * len(ids))
            layers["TO_LABEL"] = blank.with_field("stop_id", int, ids)
        if not legend.classes and (predicted or entropy):
            monitor.info("Predictions and entropy are skipped until a site has a label.")
        if legend.classes and predicted:
            layers["PREDICTED"] = _predictions(known, eve, legend)
        for name in layers.keys() & drafts.keys():
            tables.write_table(layers[name], drafts[name], monitor.part(0.9, 0.9))
        if legend.classes and rasters:
            write_field(eve, known, rasters, monitor.part(0.9, 1))
        monitor.advance(1)
        if season:
            season.save_round(change, given if remember else {}, monitor)
        files = outputs.publish()
    cost = _report(before, eve.pool, choice, tiles, monitor)
    chosen = layers["TO_LABEL"], layers["TO_ACQUIRE"]
    return Sensing(*chosen, layers.get("PREDICTED"), legend.classes, cost, files)


def _labels(
    season: Season | None,
    sites: TileSites,
    class_field: str,
    drafts: Mapping[str, Draft],
    monitor: Monitor,
) -> TileLabels:
    """A campaign's, or else those of the sites' field. No output may replace any others."""
    if season:
        for draft in drafts.values():
            spare_unrecorded(draft, season.is_recorded)
        return tile_labels(season, sites, monitor)
    labels = TileLabels(*sites.classes(class_field, monitor), set())
    for draft in drafts.values():
        spare_typed_values(draft, sites, class_field)
    return labels


def _require_one_store(fields: list[str], campaign: PathLike | None, supply: Supply) -> None:
    if campaign and fields not in ([], [FEATURES]):
        raise TruthTrailError("The features are the CAMPAIGN's. Leave it or FEATURE_FIELDS out.")
    if not campaign and supply.has_source:
        raise TruthTrailError("Name a CAMPAIGN file. It keeps the features that a round acquires.")
    if not (campaign or fields):
        raise TruthTrailError("Give FEATURE_FIELDS, or the CAMPAIGN that keeps the features.")


def _started(path: PathLike, supply: Supply, sites: TileSites) -> Campaign:
    """A campaign that is not there is started only with a source, as its name may be mistyped."""
    return Campaign.create(path, sites.crs, {}) if supply.has_source else Campaign(path)


@dataclass(frozen=True)
class _Setting:
    terrain: Terrain
    market: Market
    classes: np.ndarray
    dismissed: Collection[int]  # sites that nobody can label, which count as empty

    def pool(self, acquired: Acquired) -> Pool:
        is_open = np.ones(len(self.classes), bool)
        is_open[list(acquired)] = False
        sites = [site for site, vector in sorted(acquired.items()) if vector is not None]
        sites = [site for site in sites if site not in self.dismissed]
        features = np.zeros((1, 0))
        if sites:
            features = without_gaps(np.column_stack([acquired[site] for site in sites]))
        count = int(self.classes.max()) + 1
        return Pool(
            self.terrain, self.market, is_open, np.array(sites, int), features, self.classes, count
        )


def _labelable(choice: Choice, after: Eve, count: int) -> Choice:
    """Drop tiles that turned out empty. If too few are left, the new tiles make up the number."""
    kept = choice.label[np.isin(choice.label, after.pool.acquired)]
    return choice._replace(label=kept if len(kept) >= count else after.to_label(count))


def _predictions(sites: TileSites, eve: Eve, legend: Legend) -> Selection:
    classes, entropies = eve.predictions()
    values = np.array([legend.value(index) for index in range(len(legend.classes))], object)
    basis = np.full(len(sites), "nearby", object)
    basis[eve.pool.acquired], basis[eve.pool.classes >= 0] = "features", "label"
    added: Any = {
        "predicted": (int if legend.is_numeric else str, values[classes]),
        "entropy": (float, entropies.tolist()),
        "basis": (str, basis),
    }
    return Selection(sites, np.arange(len(sites)), added)


def _report(before: Pool, after: Pool, choice: Choice, tiles: int, monitor: Monitor) -> float:
    """Say what to do next, and what the round's tiles cost."""
    closed, market = np.flatnonzero(~before.is_open), before.market
    total = market.cost(np.append(closed, choice.acquire))
    cost = total - market.cost(closed)
    fetched, pending = len(after.acquired) - len(before.acquired), after.is_open[choice.acquire]
    monitor.info(
        f"Acquired {counted(fetched, 'site')}. " * bool(fetched)
        + f"To acquire: {pending.sum():,}. To label: {len(choice.label):,}."
        + f" The round costs {cost:,.2f}, which makes {total:,.2f}." * bool(market.prices.any())
    )
    if before.is_labelled.any():
        falls_short = len(choice.acquire) < tiles
    else:
        falls_short = not (len(choice.acquire) or len(choice.label))
    if falls_short:
        is_used_up = before.is_open.sum() == len(choice.acquire)
        monitor.warn("No site is left to acquire." if is_used_up else "SPENDING_LIMIT is reached.")
    if not len(after.acquired) and after.class_count:
        monitor.warn("Sites have labels, but none has features. If a CAMPAIGN has them, give it.")
    elif pending.any() and not len(choice.label):
        monitor.info("Every acquired site has a label. Acquire the new ones, and run again.")
    return cost
