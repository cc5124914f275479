"""The places where a crew may stop: unlabelled, on valid pixels, inside the area."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.errors import TruthTrailError, counted
from ..core.keys import shuffle_keys
from ..core.progress import Monitor
from ..core.windows import Window
from ..geodata.labels import LabelledGround
from ..geodata.polygons import Polygons, inner_point
from ..geodata.sampling import Region, sample_pixels
from ..geodata.sources import Vector
from ..geodata.vectors import place
from .study import Study

MOST_CANDIDATES = 20_000


class Candidates(NamedTuple):
    pixels: np.ndarray
    points: np.ndarray  # (n, 2), in the image's CRS
    site_ids: np.ndarray | None = None  # for the user's own sites

    def subset(self, chosen: np.ndarray) -> Candidates:
        ids = None if self.site_ids is None else self.site_ids[chosen]
        return Candidates(self.pixels[chosen], self.points[chosen], ids)


def open_pixels(study: Study, window: Window, monitor: Monitor) -> np.ndarray:
    """A random sample of the pixels in a window at which a crew may stop."""
    region = Region(
        window.overlap(study.window), partial(_is_open, study.labels.ground, study.area)
    )
    return sample_pixels(
        study.scene.image, region, MOST_CANDIDATES, study.seed, study.workers, monitor
    ).pixels


def pixels_near(study: Study, reach: Window, anywhere: np.ndarray, monitor: Monitor) -> Candidates:
    """Open pixels from anywhere, and as many again within reach when that is the smaller."""
    if reach.overlap(study.window) != study.window:
        anywhere = np.union1d(anywhere, open_pixels(study, reach, monitor))
    return Candidates(anywhere, study.grid.centres(anywhere))


def given_sites(study: Study, reach: Window, sites: Vector, monitor: Monitor) -> Candidates:
    """One candidate for each point, and one well inside each polygon's largest part."""
    grid = study.grid
    shapes = place(sites, "SITES", grid, monitor)
    if not shapes.parts:
        raise TruthTrailError(f"{shapes.title} is empty. Add sites, or leave SITES out.")
    by_size = sorted(shapes.parts, key=lambda part: np.ptp(part.rings[0], axis=0).prod())
    largest = {part.feature: part for part in by_size if part.is_polygon}
    parts = [part for part in shapes.parts if not part.is_polygon] + list(largest.values())
    points = np.array([inner_point(part) for part in parts])
    ids = np.array([sites.features[part.feature].id for part in parts])
    found = Candidates(grid.pixels_at(grid.positions(points)), points, ids)
    if (found.pixels < 0).all():
        raise shapes.outside(grid)

    pixels, firsts = np.unique(found.pixels, return_index=True)
    found = found.subset(firsts[pixels >= 0])
    found = found.subset(_are_open(study, found.pixels))
    if closed := len(parts) - len(found.pixels):
        monitor.info(
            f"{shapes.title}: skipped {counted(closed, 'site')} outside the image or AREA, "
            "labelled already, or on the same pixel as another."
        )
    is_far = ~reach.holds(*np.divmod(found.pixels, grid.width))
    near_first = np.lexsort((shuffle_keys(found.pixels, study.seed), is_far))
    return found.subset(near_first[:MOST_CANDIDATES])


def _is_open(labelled: LabelledGround, area: Polygons | None, window: Window) -> np.ndarray:
    unlabelled = ~labelled.mask(window)
    return unlabelled & area.mask(window) if area else unlabelled


def _are_open(study: Study, pixels: np.ndarray) -> np.ndarray:
    are_open = np.empty(len(pixels), bool)
    for indices, window, rows, columns in study.grid.gather(pixels, 1024):
        mask = _is_open(study.labels.ground, study.area, window)
        are_open[indices] = mask[rows - window.top, columns - window.left]
    return are_open
