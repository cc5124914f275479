"""The sites that a tile simulation plays on, with every class and all features."""

from __future__ import annotations

from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import TruthTrailError, counted
from ..core.progress import Monitor
from ..core.sensing.pool import without_gaps
from ..core.simulation.tile_campaign import TileWorld
from ..core.workers import Workers
from ..geodata.image import open_image
from ..geodata.legend import read_classes
from ..geodata.outputs import Outputs
from ..geodata.sites import TileSites
from ..geodata.sources import ImageSource, LayerPath, VectorSource
from ..geodata.tiles.outlines import Footprints
from ..geodata.tiles.pictures import Majority
from ..geodata.tiles.source import Source
from .supply import Supply
from .terms import Terms
from .tile_sites import Tiling, read_features, sites_or_grid

MOST_SIMULATED = 50_000


@dataclass(frozen=True)
class Survey:
    """The parameters that say what is played on."""

    sites: VectorSource | None
    feature_fields: list[str]
    class_field: str | None
    truth: ImageSource | None
    area: VectorSource | None
    terms: Terms
    supply: Supply

    def __post_init__(self) -> None:
        if bool(self.class_field) == (self.truth is not None):
            raise TruthTrailError("Give the true classes as either TRUTH or CLASS_FIELD.")
        if bool(self.feature_fields) == self.supply.has_source:
            raise TruthTrailError("Give the features as one of FEATURE_FIELDS, IMAGE and CLOUD.")
        if self.sites is None and any([self.class_field, *self.feature_fields, *self.terms.fields]):
            raise TruthTrailError("A field is named, but no SITES. Give the layer that has it.")

    def world(self, outputs: Outputs, monitor: Monitor) -> tuple[str, TileWorld]:
        """What to call it, and the sites that have both a class and features."""
        with ExitStack() as opened:
            source, reading = None, monitor.part(0, 0)
            if self.supply.has_source:
                source = opened.enter_context(self.supply.open({}, outputs, reading))
            fields = [self.class_field, *self.feature_fields, *self.terms.fields]
            grid = Tiling(source, self.area, self.supply.tile_size)
            sites = sites_or_grid(self.sites, fields, grid, outputs, reading)
            if len(sites) > MOST_SIMULATED:
                raise TruthTrailError(
                    f"{sites.title} has {len(sites):,} sites, and a simulation takes up to "
                    f"{MOST_SIMULATED:,}. Try it on a part of the area."
                )
            terrain, market = self.terms.terrain(sites, outputs, reading), self.terms.market(sites)
            classes = self._classes(sites, outputs, monitor.part(0, 0.1))
            labelled = np.flatnonzero(classes >= 0)
            if source is None:
                found = read_features(sites, self.feature_fields)
            else:
                found = self._describe(source, sites, labelled, monitor.part(0.1, 1))
        kept = np.array([site for site in labelled if found.get(site) is not None], int)
        if lost := len(sites) - len(kept):
            monitor.info(f"Left out {counted(lost, 'site')} without a class or features.")
        if len(np.unique(classes[kept])) < 2:
            raise TruthTrailError(
                f"{sites.title} has fewer than two classes on sites with features. Check that "
                "the classes and the features cover the same ground."
            )
        descriptions: Any = [found[site] for site in kept]
        if descriptions[0].ndim == 1:
            descriptions = without_gaps(np.column_stack(descriptions))
        market = market._replace(orders=market.orders[kept])
        name = source.name if source else sites.layer.name
        return name, TileWorld(terrain.at(kept), market, descriptions, classes[kept])

    def _classes(self, sites: TileSites, outputs: Outputs, monitor: Monitor) -> np.ndarray:
        if self.truth is None:
            return sites.classes(self.class_field or "", monitor)[1]
        with closing(Majority(open_image(self.truth, monitor))) as truth:
            outputs.protect("TRUTH", map(LayerPath, truth.files))
            found = self._describe(truth, sites, np.arange(len(sites)), monitor)
        codes = [None if code is None else int(code[0]) for code in found.values()]
        return read_classes(codes, f"TRUTH {truth.name!r}", monitor)[1]

    def _describe(
        self, source: Source, sites: TileSites, chosen: np.ndarray, monitor: Monitor
    ) -> dict[int, Any]:
        footprints = Footprints.of(sites, chosen, self.supply.tile_size)
        with Workers() as pool:
            found = pool.map(source.describe, footprints.outlines(source.crs or sites.crs), monitor)
            return dict(zip(chosen.tolist(), found))
