"""Computing the features of tiles into a campaign, each just once."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..core.errors import TruthTrailError, counted, listed
from ..core.progress import Monitor
from ..core.sensing.vocabulary import TEACHERS, Vocabulary
from ..core.workers import Workers
from ..geodata.campaign.file import Campaign, Change, Tile
from ..geodata.sites import TileSites
from ..geodata.tiles.outlines import Footprints
from ..geodata.tiles.source import FileSource, Outline
from .supply import Supply

SAVE_SECONDS = 0.5  # so a killed process loses no more work than this, and the tiles under way
NEIGHBOURHOOD = 32  # tiles along a side: those of one are read together, as they share blocks


def supply_for(campaign: Campaign | None, given: Supply) -> Supply:
    """What is given, completed by what the campaign remembers."""
    if campaign is None:
        return given
    return given.completed(campaign.settings.get("source", {}), campaign.path.parent)


def stored_features(campaign: Campaign, sites: TileSites) -> dict[int, np.ndarray | None]:
    """By site. An empty tile has None."""
    return {site: tile.features for site, tile in _stored_tiles(campaign, sites).items()}


def _stored_tiles(campaign: Campaign, sites: TileSites) -> dict[int, Tile]:
    """The campaign's tile for each site that has one."""
    tiles = sorted(campaign.tiles(), key=lambda tile: tile.features is not None)
    places = Footprints([tile.wkb for tile in tiles], campaign.crs).places(sites.crs)
    found = sites.places.matching(places)
    return {site: tiles[found[site]] for site in np.flatnonzero(found >= 0).tolist()}


class Haul(NamedTuple):
    computed: int
    uncovered: list[int]  # the IDs of sites outside the source, which stay to be acquired


def acquire(
    campaign: Campaign,
    supply: Supply,
    source: FileSource,
    sites: TileSites,
    chosen: np.ndarray,
    workers: int | None,
    monitor: Monitor,
    remember: bool,
) -> Haul:
    """Compute the chosen sites that have no features yet.

    What is finished is saved, whether the rest fails or is cancelled. With `remember`, so is the
    source, unless it is of no use.
    """
    _require_comparable(campaign, supply, source, sites)
    ledger = _Ledger(campaign, source)
    known = _stored_tiles(campaign, sites) if len(chosen) else {}
    has_features = [site for site, tile in known.items() if tile.features is not None]
    chosen = _reading_order(sites, np.setdiff1d(chosen, has_features), supply.tile_size)
    footprints = Footprints.of(sites, chosen, supply.tile_size)
    tiles = [
        known.get(site) or Tile.new(wkb, None)
        for site, wkb in zip(chosen.tolist(), footprints.multipolygons(campaign.crs))
    ]
    places = footprints.places(sites.crs)
    distinct = np.unique(places.matching(places)).tolist()
    outlines = footprints.outlines(source.crs or sites.crs)
    covered = [index for index in distinct if source.covers(outlines[index])]
    if remember and (covered or not distinct):
        ledger.settings["source"] = supply.remembered(campaign.path.parent)
    with ledger.saving(), Workers(workers) as pool:
        for index in pool.map(
            lambda i: ledger.describe(i, tiles[i], outlines[i]), covered, monitor
        ):
            ledger.enter(index)
    if empty := sorted(sites.ids[chosen[ledger.empty]].tolist()):
        monitor.warn(
            f"{source.name!r} has too little data in {counted(len(empty), 'tile')}: "
            f"{listed(empty)}. They are marked as empty, and no round proposes them again. "
            "Computing their features by name tries them anew."
        )
    if outside := sorted(sites.ids[chosen[list(set(distinct) - set(covered))]].tolist()):
        monitor.warn(
            f"{source.name!r} does not cover {counted(len(outside), 'tile')}: {listed(outside)}. "
            "Get data for them, or take them out of SITES. If it should cover them, check the CRS."
        )
    return Haul(len(covered) - len(empty), outside)


def _require_comparable(
    campaign: Campaign, supply: Supply, source: FileSource, sites: TileSites
) -> None:
    if "recipe" not in campaign.settings:
        return
    old, new = campaign.settings["recipe"], source.recipe
    changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    size = campaign.settings["source"]["tile_size"]
    if size and size != supply.tile_size and not sites.places.sides.all():
        changed.append("TILE_SIZE")
    if changed:
        raise TruthTrailError(
            f"The features in {campaign.title} cannot be compared with those of {source.name!r}: "
            f"they differ in {' and '.join(changed)}. Use its settings, or start another campaign."
        )


def _reading_order(sites: TileSites, chosen: np.ndarray, tile_size: float | None) -> np.ndarray:
    """A few from all over, which may teach the vocabulary; then one neighbourhood at a time."""
    first, rest = np.split(np.random.default_rng(0).permutation(chosen), [TEACHERS])
    side = sites.places.sides.max() or (tile_size or 1) / sites.unit
    across, down = (sites.centres[rest] // (NEIGHBOURHOOD * side)).T
    return np.append(first, rest[np.lexsort((rest, across, down))]).astype(int)


@dataclass
class _Ledger:
    """Finished tiles on their way into the campaign."""

    campaign: Campaign
    source: FileSource
    settings: dict[str, object] = field(default_factory=dict)
    empty: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._finished: dict[int, tuple[Tile, np.ndarray | None]] = {}
        self._unsaved: dict[str, Tile] = {}
        self._saved_at = time.monotonic()

    def describe(self, index: int, tile: Tile, outline: Outline) -> int:
        """Runs on any thread."""
        self._finished[index] = tile, self.source.describe(outline)
        return index

    def enter(self, index: int) -> None:
        tile, description = self._finished.pop(index)
        if description is None or np.isnan(description).all():
            self.empty.append(index)
        else:
            tile = tile._replace(features=self._vector(tile, description))
            self.settings["recipe"] = self.source.recipe
        self._unsaved[tile.uuid] = tile
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self._save()

    @contextmanager
    def saving(self) -> Iterator[None]:
        try:
            yield
        finally:
            try:
                for index in sorted(self._finished):
                    self.enter(index)
            finally:
                self._save()

    def _vector(self, tile: Tile, description: np.ndarray) -> np.ndarray:
        if description.ndim == 2:
            description = self._vocabulary(tile, description)(description)
        size = self.settings.setdefault(
            "size", self.campaign.settings.get("size", description.size)
        )
        if description.shape != (size,):
            raise TruthTrailError(
                f"{self.source.name!r} gave features of shape {description.shape}, and "
                f"{self.campaign.title} holds {size} for each tile. Use one source for all."
            )
        return description

    def _vocabulary(self, tile: Tile, bag: np.ndarray) -> Vocabulary:
        """The first ten tiles teach it, and are counted again as it grows. Then it is fixed."""
        arrays = self.campaign.arrays
        teachers = [name for name in arrays if name.startswith("descriptors/")]
        if len(teachers) < TEACHERS:
            bags = {name.removeprefix("descriptors/"): arrays[name] for name in teachers}
            arrays[f"descriptors/{tile.uuid}"] = bag
            words = Vocabulary.learn([*bags.values(), bag])
            arrays["vocabulary/scales"], arrays["vocabulary/words"] = words
            for old in [*self.campaign.tiles(), *self._unsaved.values()]:
                if old.uuid in bags:
                    self._unsaved[old.uuid] = old._replace(features=words(bags[old.uuid]))
        return Vocabulary(arrays["vocabulary/scales"], arrays["vocabulary/words"])

    def _save(self) -> None:
        tiles = [tile.record() for tile in self._unsaved.values()]
        self.campaign.save(Change(self.settings, updated={"acquired": tiles}))
        self._unsaved, self._saved_at = {}, time.monotonic()
