"""What the analyst has asked of the next plan: pins, stops to keep, and no-go areas."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.errors import counted
from ...core.progress import Monitor
from ...core.routing.solver import best_tours
from ...core.routing.tour import Day
from ...geodata.campaign.rounds import PLAN
from ...geodata.places import point_of
from ..candidates import Candidates, are_open
from ..sites import Sites
from ..study import Study
from .season import Season

PIN, KEPT = 1000.0, 1.0  # what each is worth, when not all of them fit


class Wishes(NamedTuple):
    places: Candidates
    worth: np.ndarray

    @classmethod
    def of(cls, season: Season | None, study: Study, keep: bool) -> Wishes:
        """Those that are still open. With `keep`, the stops of the latest plan are among them."""
        rows = [(row, PIN) for row in season.campaign.rows("pins")] if season else []
        if season and keep:
            latest = season.history.latest(PLAN)
            rows += [(stop, KEPT) for stop in season.history.stops if stop["round"] == latest]
        grid, crs = study.grid, season.campaign.crs if season else ""
        points = grid.frame.adopt(np.reshape([point_of(r["wkb"]) for r, _ in rows], (-1, 2)), crs)
        pixels = grid.pixels_at(grid.positions(points))
        firsts = np.sort(np.unique(pixels, return_index=True)[1])
        firsts = firsts[pixels[firsts] >= 0]
        firsts = firsts[are_open(study, pixels[firsts])]
        sites = Sites.at(points)._replace(ids=np.full(len(points), -1))
        return cls(Candidates(pixels, sites).subset(firsts), np.array([w for _, w in rows])[firsts])

    def joined(self, found: Candidates) -> Candidates:
        """The candidates, and those of these places that they lack."""
        more = self.places.subset(~np.isin(self.places.pixels, found.pixels))
        columns = map(np.concatenate, zip(found.sites, more.sites))
        return Candidates(np.append(found.pixels, more.pixels), Sites(*columns))

    def granted(
        self, days: list[Day], pixels: np.ndarray, rng: np.random.Generator, monitor: Monitor
    ) -> list[Day]:
        """The days among sites at these `pixels`, with as many wishes required as fit."""
        if not len(self.worth):
            return days
        worth = np.zeros(len(pixels))
        _, sites, wishes = np.intersect1d(pixels, self.places.pixels, return_indices=True)
        worth[sites] = self.worth[wishes]
        some = np.union1d(sites, [site for day in days for site in day.required]).astype(int)
        if len(some):
            tours = best_tours([day.among(some) for day in days], worth[some], rng, monitor, 0.3)
            days = [replace(days[0], required=tuple(some[stops].tolist())) for stops in tours]
        visited = worth[[site for day in days for site in day.required]]
        if left := int((self.worth == PIN).sum() - (visited == PIN).sum()):
            monitor.warn(
                f"Left out: {counted(left, 'pin')} on nodata, or that no day has time for."
            )
        return days
