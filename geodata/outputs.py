"""Outputs that appear whole or not at all, and never in place of an input."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from osgeo import gdal

from ..core.errors import TruthTrailError
from ..core.options import STYLE_MARK
from .failures import checked, open_layers
from .sources import LayerPath, PathLike

# What QGIS and GDAL keep beside a file. It would misdescribe the file that takes its place.
SIDECARS = ("{name}.aux.xml", "{name}.ovr", "{name}.msk")
SHAPEFILE_INDEXES = ("{stem}.qix", "{stem}.sbn", "{stem}.sbx", "{stem}.qpj")


class Draft(NamedTuple):
    """An output that is being written."""

    parameter: str
    target: LayerPath  # as the user gave it
    path: Path  # where to write meanwhile

    @property
    def layer(self) -> str:
        return self.target.layer or self.parameter.lower()

    @property
    def is_geopackage(self) -> bool:
        return self.path.suffix.lower() == ".gpkg"

    @property
    def location(self) -> LayerPath:
        """Where the finished output is."""
        return LayerPath(self.target.path, self.layer if self.is_geopackage else None)


class Outputs(ExitStack):
    """A job's files, drafted in hidden folders beside their targets until `publish`."""

    def __init__(self) -> None:
        super().__init__()
        self._drafts: list[Draft] = []

    def draft_all(
        self, targets: Mapping[str, PathLike | None], suffixes: Collection[str]
    ) -> dict[str, Draft]:
        """Check that each output that has a path can be written, and make room to write it."""
        return {name: self._draft(name, path, suffixes) for name, path in targets.items() if path}

    def _draft(self, parameter: str, target: PathLike, suffixes: Collection[str]) -> Draft:
        wanted = LayerPath.parse(target)
        file = Path(wanted.path)
        if file.suffix.lower() not in suffixes or file.is_dir():
            raise TruthTrailError(
                f"{parameter} is {wanted.path!r}. Name a file that ends in {' or '.join(suffixes)}."
            )
        with writing(wanted.path):
            file.parent.mkdir(parents=True, exist_ok=True)
            folder = tempfile.mkdtemp(prefix=".unfinished-", dir=file.parent)
        self.callback(shutil.rmtree, folder, ignore_errors=True)
        draft = Draft(parameter, wanted, Path(folder, file.name))
        for other in self._drafts:
            if _overlap(other.location, draft.location):
                raise TruthTrailError(
                    f"{other.parameter} and {parameter} are both {str(wanted)!r}. Rename one."
                )
        self._drafts.append(draft)
        return draft

    def protect(self, parameter: str, inputs: Iterable[LayerPath]) -> None:
        """Refuse outputs that would replace an input. Another layer of its GeoPackage is fine."""
        for source in inputs:
            for draft in self._drafts:
                if _overlap(source, draft.location if draft.target.layer else draft.target):
                    raise TruthTrailError(
                        f"{draft.parameter} would overwrite {str(draft.target)!r}, which "
                        f"{parameter} is read from. Choose another name for {draft.parameter}."
                    )

    def publish(self) -> dict[str, str]:
        """Move every draft that was written into place, and say where each is."""
        written = [draft for draft in self._drafts if draft.path.exists()]
        for draft in written:
            with writing(draft.target.path):
                if draft.is_geopackage and os.path.isfile(draft.target.path):
                    _add_layer(draft)
                else:
                    _move_files(draft.path, Path(draft.target.path).parent)
        return {draft.parameter: _shortest_name(draft.location) for draft in written}


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Turn any failure to write into an error that names the file."""
    remedy = "Check that the disk has room, the folder is writable and no program holds the file."
    with checked(f"{path!r} cannot be written", remedy):
        try:
            yield
        except OSError as error:
            raise RuntimeError(error.strerror) from error


def safe_name(text: str) -> str:
    """Part of a file name that any system accepts.

    >>> safe_name("../Forêt <1>")
    'Forêt-1'
    """
    return re.sub(r"[\W_]+", "-", text)[:60].strip("-") or "unnamed"


def _overlap(a: LayerPath, b: LayerPath) -> bool:
    if os.path.exists(a.path) and os.path.exists(b.path):
        same_file = os.path.samefile(a.path, b.path)
    else:
        same_file = len({os.path.normcase(os.path.realpath(p)) for p in (a.path, b.path)}) == 1
    return same_file and not (a.layer and b.layer and a.layer.lower() != b.layer.lower())


def _move_files(draft: Path, folder: Path) -> None:
    """The main file goes first: if a program holds the old one, nothing has changed."""
    companions = [file for file in draft.parent.iterdir() if file != draft]
    draft.replace(folder / draft.name)
    for stale in SHAPEFILE_INDEXES if draft.suffix.lower() == ".shp" else SIDECARS:
        (folder / stale.format(name=draft.name, stem=draft.stem)).unlink(missing_ok=True)
    style = folder / f"{draft.stem}.qml"
    if style.is_file() and STYLE_MARK.encode() in style.read_bytes():
        style.unlink()
    for file in companions:
        file.replace(folder / file.name)


def _add_layer(draft: Draft) -> None:
    """Put a layer into an existing GeoPackage in one transaction, keeping all its others."""
    package = open_layers(draft.target.path, gdal.OF_RASTER | gdal.OF_UPDATE, ["GPKG"])
    if package is not None:  # else `writing` reports why
        options = ["-overwrite", "-ds_transaction", "-gt", "unlimited"]
        gdal.VectorTranslate(package, open_layers(str(draft.path)), options=options)


def _shortest_name(location: LayerPath) -> str:
    """The bare path, which any program opens, unless the file holds other layers too."""
    if location.layer:
        package = open_layers(location.path)
        layers = map(package.GetLayerByIndex, range(package.GetLayerCount()))
        if sum(layer.GetName() != "layer_styles" for layer in layers) > 1:
            return str(location)
    return location.path
