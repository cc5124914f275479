"""Whatever came home, as sheets: a kit's folder or zip, a file, or a layer."""

from __future__ import annotations

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from ...core.errors import TruthTrailError
from ..campaign.classes import Classes
from ..crs import as_text
from ..failures import checked, open_layers
from ..site_layer import field_value
from ..sources import LayerPath, Vector, VectorSource
from ..vectors import UNREADABLE, open_layer, wkb_of
from .columns import label_columns, says_where
from .photos import PICTURES
from .sheets import TABLE_SUFFIXES, Line, Sheet, layer_sheet, typed_sheets
from .waypoints import waypoint_sheet

KIT_LAYER = "kit_stops"
LAYER_SUFFIXES = (".gpkg", ".shp", ".geojson")
MOST_FILES, MOST_UNPACKED = 20_000, 20 * 2**30


class Delivery(NamedTuple):
    name: str
    sheets: list[Sheet]
    pictures: list[Path]  # of its kits, whether or not a row names them
    unread: list[str]  # each in words: a table or layer in it that has no labels


@contextmanager
def delivered(
    source: VectorSource, class_field: str | None, encoding: str | None, classes: Classes
) -> Iterator[Delivery]:
    """What came home is never changed. Pictures from a zip last as long as the block."""
    if isinstance(source, Vector):
        sheet = layer_sheet(source, class_field or "class")
        photos = sheet.folder.glob("DCIM/*") if sheet.is_kit and sheet.folder else ()
        yield Delivery(source.name, [sheet], _pictures(sorted(photos)), [])
        return
    location = LayerPath.parse(source)
    name = Path(location.path).absolute().name
    with TemporaryDirectory() as scratch:
        reader = _Reader(f"LABELS {name!r}", class_field, encoding, classes, Path(scratch))
        try:
            delivery = reader.delivery(name, location)
        except OSError as error:
            raise TruthTrailError(
                f"{reader.title} cannot be read ({error.strerror}). Check that it is there, and "
                "that the disk has room to unpack it."
            ) from None
        yield delivery


@dataclass(frozen=True)
class _Reader:
    title: str
    class_field: str | None
    encoding: str | None
    classes: Classes
    scratch: Path

    def delivery(self, name: str, location: LayerPath) -> Delivery:
        sheets, pictures = self._read(location)
        used = [each for each in sheets if each.headings]
        wanted = (
            f"no row of headings with a column {self.class_field or 'class'!r} and either "
            "'stop_id', or 'latitude' and 'longitude'"
        )
        if not used:
            what = (
                "holds no kit, and"
                if os.path.isdir(location.path) or name.lower().endswith(".zip")
                else "has"
            )
            raise TruthTrailError(
                f"{self.title} {what} {wanted}. Give all of a kit's folder, add the headings, or "
                "name the column of classes as CLASS_FIELD."
            )
        unread = [f"all of {each.name}: it has {wanted}." for each in sheets if not each.headings]
        return Delivery(name, used, pictures, unread)

    def _read(self, location: LayerPath) -> tuple[list[Sheet], list[Path]]:
        path = Path(location.path)
        if path.suffix.lower() == ".zip" and path.is_file():
            return self._folder(self._unpacked(path))
        if path.is_dir() or path.suffix.lower() in (".qgs", ".qgz"):
            return self._folder(path if path.is_dir() else path.parent)
        if path.suffix.lower() == ".gpkg" and (kit := self._kit(path)):
            return [kit], _pictures(self._files(path.parent / "DCIM"))
        return self._file(location), []

    def _folder(self, folder: Path) -> tuple[list[Sheet], list[Path]]:
        """Its kits, tables and layers, and those of the zips in it."""
        files = self._files(folder)
        files += [
            f for z in files if z.suffix.lower() == ".zip" for f in self._files(self._unpacked(z))
        ]
        sheets = []
        for file in files:
            suffix = file.suffix.lower()
            if suffix in (*TABLE_SUFFIXES, ".gpx"):
                sheets += self._file(LayerPath(str(file)))
            elif suffix in LAYER_SUFFIXES and not file.stem.endswith(("-route", "-sites")):
                sheets.append((suffix == ".gpkg" and self._kit(file)) or self._layer(file))
        kits = [sheet.folder for sheet in sheets if sheet.is_kit]
        return sheets, _pictures([f for f in files if any(kit in f.parents for kit in kits)])

    def _layer(self, file: Path) -> Sheet:
        """Without its headings, unless it is one layer with classes."""
        with suppress(TruthTrailError):
            sheet = _stored_sheet(LayerPath(str(file)), file.name)
            if self._score(sheet.headings, True):
                return sheet
        return Sheet(file.name, [], [])

    def _file(self, location: LayerPath) -> list[Sheet]:
        file = Path(location.path)
        title = f"LABELS {file.name!r}"
        if file.suffix.lower() in TABLE_SUFFIXES:
            sheets = typed_sheets(file, self._score, self.encoding, title)
            return [s for s in sheets if s.name.endswith(f", {location.layer}")] or sheets
        if file.suffix.lower() == ".gpx":
            return [waypoint_sheet(file, self.class_field, self.classes, title)]
        return [_stored_sheet(location, title)]

    def _score(self, headings: Sequence[str], has_geometry: bool = False) -> int:
        columns = label_columns(headings, self.class_field, has_geometry, self.title)
        return len(columns) * ("class" in columns and (has_geometry or says_where(columns)))

    def _kit(self, package: Path) -> Sheet | None:
        """Read from a copy, with the `-wal` file that may hold the last edits."""
        title = f"LABELS {package.name!r}"
        with package.open("rb") as file:  # the schema is near the start, and a campaign is large
            if KIT_LAYER.encode() not in file.read(2**20):
                return None
        copy = Path(mkdtemp(dir=self.scratch), package.name)
        for ending in ("", "-wal", "-journal"):
            if os.path.exists(f"{package}{ending}"):
                shutil.copyfile(f"{package}{ending}", f"{copy}{ending}")
        with checked(f"{title} cannot be opened", "Copy the kit from the device again."):
            is_kit = open_layers(str(copy), 1).GetLayerByName(KIT_LAYER) is not None
        if not is_kit:
            return None
        sheet = _stored_sheet(LayerPath(str(copy), KIT_LAYER), title)
        return replace(sheet, folder=package.parent)

    def _unpacked(self, archive: Path) -> Path:
        folder = Path(mkdtemp(dir=self.scratch))
        try:
            with zipfile.ZipFile(archive) as packed:
                members = packed.infolist()
                self._require_small(len(members), sum(member.file_size for member in members))
                for member in members:  # Windows' own zips have its separators
                    member.filename = member.filename.replace("\\", "/")
                packed.extractall(folder, members)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise TruthTrailError(
                f"LABELS {archive.name!r} cannot be unpacked ({error}). Copy it home again."
            ) from None
        return folder

    def _files(self, folder: Path) -> list[Path]:
        """Not the hidden ones, such as Mergin Maps' own copies, nor a spreadsheet's lock file."""
        files: list[Path] = []
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            files += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
            self._require_small(len(files), 0)
        return sorted(file for file in files if not file.is_symlink())

    def _require_small(self, files: int, size: int) -> None:
        if files > MOST_FILES or size > MOST_UNPACKED:
            raise TruthTrailError(
                f"{self.title} holds more than {MOST_FILES:,} files or {MOST_UNPACKED >> 30} GB, "
                "which is the limit. Record its kits one at a time."
            )


def _stored_sheet(location: LayerPath, title: str) -> Sheet:
    _dataset, layer = open_layer(str(location), title)
    headings = [field.GetName() for field in layer.schema]
    with checked(f"{title} cannot be read", UNREADABLE):
        lines = [
            Line(
                f"feature {row.GetFID()}",
                [field_value(row, index, str) for index in range(len(headings))],
                wkb_of(row),
            )
            for row in layer
        ]
    file = Path(location.path)
    return Sheet(file.name, headings, lines, as_text(layer.GetSpatialRef()), file.parent)


def _pictures(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in PICTURES]
