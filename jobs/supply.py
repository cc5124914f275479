"""Where the features of tiles come from, as the user gives it and as a campaign remembers it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import TruthTrailError, require_number
from ..core.libraries import require
from ..core.progress import Monitor
from ..geodata.campaign.paths import located_file, located_image, remembered_file, remembered_image
from ..geodata.grid import Grid
from ..geodata.image import open_image
from ..geodata.outputs import Outputs
from ..geodata.sources import (
    ImageSource,
    LayerPath,
    PathLike,
    Raster,
    by_ranges,
    is_remote,
)
from ..geodata.tiles.pictures import Embeddings, Windows, colour_bands
from ..geodata.tiles.source import FileSource, Outline, Source


@dataclass(frozen=True)
class Supply:
    """The source parameters, in lower case. `source` is the caller's own."""

    image: ImageSource | None = None
    network: PathLike | None = None
    cloud: PathLike | None = None
    source: Source | None = None
    bands: Sequence[int] | str | None = None
    white: float | None = None
    tile_size: float | None = None

    def __post_init__(self) -> None:
        if sum(given is not None for given in (self.image, self.cloud, self.source)) > 1:
            raise TruthTrailError("Features come from one source. Give IMAGE or CLOUD, not both.")
        for name, value in (("WHITE", self.white), ("TILE_SIZE", self.tile_size)):
            if value is not None:
                require_number(name, value, 1e-6)

    @property
    def has_source(self) -> bool:
        return any(given is not None for given in (self.image, self.cloud, self.source))

    @contextmanager
    def open(
        self, memory: MutableMapping[str, np.ndarray], outputs: Outputs, monitor: Monitor
    ) -> Iterator[FileSource]:
        """The source, whose files no output may replace. It keeps its indexes in `memory`."""
        with closing(self._source(memory, monitor)) as source:
            outputs.protect("CLOUD" if self.cloud else "IMAGE", map(LayerPath, source.files))
            yield source

    def protect(self, outputs: Outputs) -> None:
        """Keep outputs off a local image, also in a run that reads none of it."""
        files: tuple[str, ...] = ()
        path = self.image.path if isinstance(self.image, Raster) else str(self.image)
        if self.image is not None and not is_remote(by_ranges(path)):
            with suppress(TruthTrailError):  # it has gone, and only a run that needs it says so
                files = open_image(self.image, Monitor(info=str)).files
        outputs.protect("IMAGE", map(LayerPath, files))

    def _source(self, memory: MutableMapping[str, np.ndarray], monitor: Monitor) -> FileSource:
        if self.image is None and (self.network or self.bands):
            raise TruthTrailError("NETWORK and BANDS apply to an image. Give IMAGE.")
        if self.white and not self.network:
            raise TruthTrailError("WHITE applies to a network. Give NETWORK, or leave it out.")
        if self.source is not None:
            return _Own(self.source)
        if self.cloud is not None:
            for library in ("laspy", "lazrs"):
                require(library, "Reading a point cloud")
            from ..geodata.tiles.clouds import Cloud

            return Cloud(Path(self.cloud), memory, monitor)
        if self.image is None:
            raise TruthTrailError("There is no source of features. Give IMAGE or CLOUD.")
        image, bands = open_image(self.image, monitor), whole_numbers("BANDS", self.bands)
        if not self.network:
            return Windows(image.only(bands) if bands else image)
        for library in ("onnx", "onnxruntime"):
            require(library, "Running a network")
        from ..geodata.tiles.networks import open_network

        image = image.only(colour_bands(image, bands, monitor))
        return Embeddings(image, *open_network(os.fspath(self.network), monitor), self.white)

    def remembered(self, folder: Path) -> dict[str, Any]:
        """As JSON for a campaign in `folder`, with relative paths and no passwords."""
        return {
            "image": remembered_image(self.image, folder),
            "network": remembered_file(self.network, folder),
            "cloud": remembered_file(self.cloud, folder),
            "bands": whole_numbers("BANDS", self.bands),
            "white": self.white,
            "tile_size": self.tile_size,
        }

    def completed(self, remembered: dict[str, Any], folder: Path) -> Supply:
        """With what a campaign remembers in place of what is not given."""
        image = located_image(remembered.get("image"), folder)
        files = {name: located_file(remembered.get(name), folder) for name in ("network", "cloud")}
        old = {**remembered, "image": image, **files}
        if self.has_source:  # a new delivery of imagery goes through the same network
            of_images = ("network", "bands", "white") if self.image is not None else ()
            old = {name: old.get(name) for name in ("tile_size", *of_images)}
        return replace(self, **{k: value for k, value in old.items() if getattr(self, k) is None})


def whole_numbers(parameter: str, given: Sequence[int] | str | None) -> list[int] | None:
    """A list, or one typed as text.

    >>> whole_numbers("BANDS", "4, 3;2")
    [4, 3, 2]
    """
    words = re.findall(r"[^\s,;]+", given) if isinstance(given, str) else [*map(str, given or ())]
    if not all(word.isdecimal() and int(word) for word in words):
        raise TruthTrailError(f"{parameter} is {given!r}. Give whole numbers from 1, as in 4,3,2.")
    return list(map(int, words)) or None


class _Own:
    """The caller's source, of which a campaign remembers only the name."""

    files: tuple[str, ...] = ()

    def __init__(self, source: Source) -> None:
        self._source, self.crs, self.name = source, source.crs, type(source).__name__
        self.recipe: dict[str, Any] = {"source": self.name}

    def describe(self, tile: Outline) -> np.ndarray | None:
        description = self._source.describe(tile)
        return None if description is None else np.asarray(description, np.float32)

    def covers(self, tile: Outline) -> bool:
        return True

    def tiling(self, metres: float) -> Grid:
        raise TruthTrailError("Your own source has no extent. Give SITES, or an AREA to tile.")

    def close(self) -> None:
        """It is the caller's to close."""
