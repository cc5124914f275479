"""A finished map: how much there is of each class, and random pixels of each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.errors import TruthTrailError
from ..core.keys import groups
from ..core.progress import Monitor
from ..core.windows import Window
from ..core.workers import Workers
from .areas import PixelAreas
from .image import Image
from .legend import require_few_classes
from .polygons import Polygons
from .truth import class_names

BLOCK = 1024
LARGEST_CODE = 2**24  # that float32, in which pixels are read, holds exactly


class Stratum(NamedTuple):
    code: int
    name: str
    pixels: int
    hectares: float | None  # None without a CRS

    @property
    def size(self) -> float:
        return self.hectares or self.pixels


class Census(NamedTuple):
    strata: list[Stratum]  # in the order of their codes
    counts: np.ndarray  # (blocks, strata)


@dataclass(frozen=True)
class ClassMap:
    image: Image
    area: Polygons | None
    workers: Workers
    monitor: Monitor  # of the census

    def __post_init__(self) -> None:
        if len(self.image.bands) != 1:
            raise TruthTrailError(
                f"{self.title} has several bands. Choose a raster of class codes."
            )

    @property
    def title(self) -> str:
        return f"MAP {self.image.name!r}"

    @cached_property
    def names(self) -> dict[int, str]:
        """By code, where the file gives them."""
        return class_names(self.image)

    @cached_property
    def areas(self) -> PixelAreas:
        return PixelAreas(self.image.grid)

    @cached_property
    def census(self) -> Census:
        blocks: list[Counter[int]] = []
        hectares: Counter[int] = Counter()
        for codes, counts, areas in self.workers.map(self._count, self._blocks, self.monitor):
            blocks.append(Counter(dict(zip(codes, counts))))
            hectares.update(dict(zip(codes, areas)))
            require_few_classes(len(hectares), self.title)
        if not hectares:
            raise TruthTrailError(f"{self.title} is all nodata. Check its nodata value, and AREA.")
        table = np.array([[block[code] for code in sorted(hectares)] for block in blocks])
        strata = [
            Stratum(
                code,
                self.names.get(code, str(code)),
                count,
                hectares[code] if self.image.grid.crs else None,
            )
            for code, count in zip(sorted(hectares), table.sum(axis=0).tolist())
        ]
        return Census(strata, table)

    def draw(self, sizes: Sequence[int], rng: np.random.Generator, monitor: Monitor) -> np.ndarray:
        """Different pixels at random, stratum by stratum. All of a stratum's are equally likely."""
        census = self.census
        ends, draws = census.counts.cumsum(axis=0), []
        for index, (stratum, size) in enumerate(zip(census.strata, sizes)):
            ranks = rng.choice(stratum.pixels, size, replace=False)
            blocks = np.searchsorted(ends[:, index], ranks, "right")
            within = ranks - (ends - census.counts)[blocks, index]
            draws.append([blocks, np.full(size, stratum.code), within])
        blocks, codes, ranks = np.hstack(draws)

        def find(some: np.ndarray) -> np.ndarray:
            window = self._blocks[blocks[some[0]]]
            plane, found = self._read(window).ravel(), np.empty(len(some), np.int64)
            for same in groups(codes[some]):
                found[same] = np.flatnonzero(plane == codes[some[same[0]]])[ranks[some[same]]]
            return self.image.grid.pixels_of(window, found)

        pixels, by_block = np.empty(len(blocks), np.int64), groups(blocks)
        for some, found in zip(by_block, self.workers.map(find, by_block, monitor)):
            pixels[some] = found
        return pixels

    def codes_at(self, pixels: np.ndarray) -> np.ndarray:
        """NaN on nodata, outside the area, and for the pixel -1."""
        codes, inside = np.full(len(pixels), np.nan), np.flatnonzero(pixels >= 0)
        for indices, window, rows, columns in self.image.grid.gather(pixels[inside], 256):
            codes[inside[indices]] = self._read(window)[rows - window.top, columns - window.left]
        self._require_codes(codes[~np.isnan(codes)])
        return codes

    def hectares_at(self, pixels: np.ndarray) -> np.ndarray:
        return self.areas.at(*np.divmod(pixels, self.image.grid.width))

    @cached_property
    def _blocks(self) -> list[Window]:
        return (self.area.window if self.area else self.image.grid.window).tiles(BLOCK)

    def _read(self, window: Window) -> np.ndarray:
        plane = self.image.read(window).values[0]
        return np.where(self.area.mask(window), plane, np.nan) if self.area else plane

    def _count(self, window: Window) -> tuple[list[int], list[int], list[float]]:
        """A block's codes, with the pixels and hectares of each."""
        plane = self._read(window)
        has_data = ~np.isnan(plane)
        values = plane[has_data]
        self._require_codes(values)
        if len(values) and np.ptp(values) < 2**16:  # far quicker than sorting
            indices = (values - values.min()).astype(np.intp)
            codes = int(values.min()) + np.arange(indices.max() + 1)
        else:
            codes, indices = np.unique(values.astype(int), return_inverse=True)
        counts = np.bincount(indices)
        hectares = counts * (self.areas.usual or 0.0)
        if self.areas.usual is None:
            rows, columns = np.nonzero(has_data)
            hectares += np.bincount(
                indices, self.areas.at(rows + window.top, columns + window.left)
            )
        present = counts > 0
        return codes[present].tolist(), counts[present].tolist(), hectares[present].tolist()

    def _require_codes(self, values: np.ndarray) -> None:
        if (values != np.rint(values)).any() or np.abs(values).max(initial=0) >= LARGEST_CODE:
            raise TruthTrailError(
                f"{self.title} holds fractions, or numbers beyond {LARGEST_CODE:,}. Choose a "
                "raster of class codes, and check its nodata value."
            )
