"""The places where a crew may stop: unlabelled, on valid pixels, inside the area."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.errors import counted
from ..core.keys import shuffle_keys, turns
from ..core.progress import Monitor
from ..core.windows import Window
from ..geodata.labels import LabelledGround
from ..geodata.polygons import Polygons
from ..geodata.sampling import Region, sample_pixels
from ..geodata.vectors import Shapes
from .sites import Sites
from .study import Study

MOST_CANDIDATES = 20_000


class Candidates(NamedTuple):
    pixels: np.ndarray
    sites: Sites

    def subset(self, chosen: np.ndarray) -> Candidates:
        return Candidates(self.pixels[chosen], self.sites.subset(chosen))


def open_pixels(study: Study, window: Window, monitor: Monitor) -> np.ndarray:
    """A random sample of the pixels in a window at which a crew may stop."""
    region = Region(window.overlap(study.window), _openness(study))
    return sample_pixels(
        study.scene.image, region, MOST_CANDIDATES, study.seed, study.workers, monitor
    ).pixels


def pixels_near(study: Study, reach: Window, anywhere: np.ndarray, monitor: Monitor) -> Candidates:
    """Open pixels from anywhere, and as many again within reach when that is the smaller."""
    if reach.overlap(study.window) != study.window:
        anywhere = np.union1d(anywhere, open_pixels(study, reach, monitor))
    return Candidates(anywhere, Sites.at(study.grid.centres(anywhere)))


def given_sites(
    study: Study, reach: Window, sites: Sites, shapes: Shapes, monitor: Monitor
) -> Candidates:
    """Those of the user's sites that are open, one to a pixel, the must-visit ones first."""
    grid = study.grid
    found = Candidates(grid.pixels_at(grid.positions(sites.points)), sites)
    if (found.pixels < 0).all():
        raise shapes.outside(grid)

    found = found.subset(np.argsort(~sites.is_required, kind="stable"))
    is_first = (turns(found.pixels) == 0) | found.sites.is_required
    found = found.subset(is_first & (found.pixels >= 0))
    found = found.subset(are_open(study, found.pixels))
    if closed := len(sites.ids) - len(found.pixels):
        monitor.info(
            f"{shapes.title}: skipped {counted(closed, 'site')} outside the image or AREA, "
            "labelled already, or on the same pixel as another."
        )
    is_far = ~reach.holds(*np.divmod(found.pixels, grid.width))
    keys = shuffle_keys(found.pixels, study.seed), is_far, ~found.sites.is_required
    return found.subset(np.lexsort(keys)[:MOST_CANDIDATES])


def are_open(study: Study, pixels: np.ndarray) -> np.ndarray:
    return study.grid.sampled(_openness(study), pixels)


def _openness(study: Study) -> Callable[[Window], np.ndarray]:
    return partial(_is_open, [study.labels.ground, *filter(None, [study.closed])], study.area)


def _is_open(closed: list[LabelledGround], area: Polygons | None, window: Window) -> np.ndarray:
    is_open = ~np.any([ground.mask(window) for ground in closed], axis=0)
    return is_open & area.mask(window) if area else is_open
