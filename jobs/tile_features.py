"""The job `features`: tiles, and the features of those that are asked for."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import options
from ..core.errors import TruthTrailError, counted, look_up
from ..core.progress import LOGGING, Monitor
from ..geodata.campaign.file import Campaign, open_campaign
from ..geodata.outputs import Outputs
from ..geodata.sites import FEATURES, Selection, TileSites
from ..geodata.sources import PathLike, VectorSource
from ..geodata.tables import write_table
from ..geodata.tiles.outlines import Footprints
from .acquisition import acquire as acquire_tiles
from .acquisition import stored_features, supply_for
from .season.season import FIELD
from .supply import Supply
from .tile_sites import Tiling, read_tile_sites, sites_or_grid
from .typed_values import spare_typed_values


@dataclass(frozen=True)
class Features:
    sites: Selection  # all of them, with the field `features`
    computed: int  # tiles, in this run
    files: dict[str, str]  # by output name, such as "OUTPUT"


def features(
    campaign: PathLike,
    sites: VectorSource | None = None,
    *,
    output: PathLike | None = None,
    area: VectorSource | None = None,
    to_acquire: VectorSource | None = None,
    acquire: str = options.ACQUISITIONS[0],
    workers: int | None = None,
    monitor: Monitor = LOGGING,
    **supply: Any,
) -> Features:
    """Compute the features that are asked for and that the campaign lacks. It starts if need be.

    The arguments are the Processing algorithm's parameters, in lower case. `Supply` lists those
    for the source.
    """
    look_up("ACQUIRE", acquire, dict.fromkeys(options.ACQUISITIONS))
    with Outputs() as outputs, ExitStack() as opened:
        drafts = outputs.draft_all({"OUTPUT": output}, (".gpkg",))
        store = open_campaign(campaign, outputs)
        given = supply_for(store, Supply(**supply))
        given.protect(outputs)
        memory, source = store.arrays if store else {}, None
        is_look_up = store and sites and acquire == "none" and not supply
        if given.has_source and not is_look_up:
            source = opened.enter_context(given.open(memory, outputs, monitor.part(0, 0)))
        grid = Tiling(source, area, given.tile_size)
        own = store.copy_of("sites") if store and sites is None and area is None else None
        tiles = sites_or_grid(own or sites, [], grid, outputs, monitor.part(0, 0))
        for draft in drafts.values():
            spare_typed_values(draft, tiles)

        chosen = np.empty(0, int)
        if acquire == "given" and to_acquire is not None:
            chosen = _among(tiles, to_acquire, given.tile_size, outputs, monitor.part(0, 0))
        elif acquire == "all" or (acquire == "given" and sites is not None):
            chosen = np.arange(len(tiles))
        if len(chosen) and source is None:
            raise TruthTrailError("There is no source of features. Give IMAGE or CLOUD.")
        _refuse_foreign_features(tiles, store)
        store = store or Campaign.create(campaign, tiles.crs, memory)
        computed = 0
        if source is not None:
            part = monitor.part(0, 0.9)
            is_kept = store.settings.get("kind") != FIELD  # whose source is the image to be mapped
            computed, outside = acquire_tiles(
                store, given, source, tiles, chosen, workers, part, is_kept
            )
            if outside and len(outside) == len(chosen):
                raise TruthTrailError(
                    f"{source.name!r} covers none of the sites that are asked for. Check for a "
                    "wrong CRS, or for swapped x and y."
                )
        stored = stored_features(store, tiles)
        every = Selection(tiles, np.arange(len(tiles))).with_features(stored)
        for draft in drafts.values():
            write_table(every, draft, monitor.part(0.9, 0.9))
        monitor.advance(1)
        files = {**outputs.publish(), "CAMPAIGN": str(campaign)}
    have = sum(vector is not None for vector in stored.values())
    monitor.info(f"Computed {counted(computed, 'tile')}. {have:,} of {len(tiles):,} have features.")
    return Features(every, computed, files)


def _among(
    tiles: TileSites,
    wanted: VectorSource,
    tile_size: float | None,
    outputs: Outputs,
    monitor: Monitor,
) -> np.ndarray:
    asked = read_tile_sites("TO_ACQUIRE", wanted, [], outputs, monitor)
    if not len(asked):
        return np.empty(0, int)
    places = Footprints.of(asked, np.arange(len(asked)), tile_size).places(tiles.crs)
    found = tiles.places.matching(places)
    if strangers := len(np.setdiff1d(places.matching(places), found)):
        raise TruthTrailError(
            f"{asked.title} has {counted(strangers, 'site')} that {tiles.title} lacks. Give the "
            "SITES, or the TILE_SIZE and AREA, that they were chosen from."
        )
    return np.flatnonzero(found >= 0)


def _refuse_foreign_features(tiles: TileSites, campaign: Campaign | None) -> None:
    """They would be paid for again, and left out of the output."""
    if FEATURES in map(str.lower, tiles.layer.fields):
        known = list(stored_features(campaign, tiles)) if campaign else []
        if foreign := len(np.setdiff1d(tiles.column(FEATURES).rows, known)):
            raise TruthTrailError(
                f"{tiles.title} has {counted(foreign, 'site')} whose field {FEATURES!r} is not "
                "from this CAMPAIGN. Give the campaign that it is from, or rename the field."
            )
