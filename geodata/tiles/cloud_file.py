"""One LAS or LAZ file, read only where it is needed."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import laspy
import numpy as np

from ...core.errors import TruthTrailError
from ...core.progress import Monitor
from ..crs import as_text, spatial_reference

CELLS = 64  # along each side of a file, in its index
LAZ_CHUNK = 50_000  # points that are compressed together, in nearly every file
SMALLEST_BLOCK, MOST_BLOCKS = 500, 4096  # of a file that is not compressed
PROJECTED_KEY, GEOGRAPHIC_KEY, HEIGHT_UNIT_KEY, USER_DEFINED = 3072, 2048, 4099, 32767
METRES_IN_UNIT = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}


class CloudFile:
    """Blocks of points, and which of them reach into a box.

    A COPC file says so itself. Any other is read once to find out, and `memory` keeps the answer.
    """

    def __init__(self, path: Path, memory: MutableMapping[str, np.ndarray]) -> None:
        self.path, self._memory = path, memory
        with self._reader() as reader:
            header = reader.header
        self.low, self.high = header.mins[:2], header.maxs[:2]
        self.crs, self.height_unit = _crs([*header.vlrs, *(header.evlrs or ())])
        self._count = header.point_count
        self._is_copc = any(record.user_id == "copc" for record in header.vlrs)
        self.block_size = max(SMALLEST_BLOCK, -(-self._count // MOST_BLOCKS))
        if header.are_points_compressed:
            self.block_size = LAZ_CHUNK
        facts = np.array([path.stat().st_size, self._count, *header.mins, *header.maxs])
        self._key = f"index/{path.name}/{hashlib.sha256(facts.tobytes()).hexdigest()[:16]}"

    def blocks_within(self, low: np.ndarray, high: np.ndarray, monitor: Monitor) -> list[Any]:
        if not self._count or (low > self.high).any() or (high < self.low).any():
            return []
        if self._is_copc:
            return [(*low, *high)]
        if self._key not in self._memory:
            monitor.info(f"Reading {self.path.name!r} once through, to index it.")
            self._memory[self._key] = self._index(monitor)
        (left, bottom), (right, top) = self._cells(np.array([low, high]))
        rows = np.bitwise_or.reduce(self._memory[self._key][:, bottom : top + 1], axis=1)
        return np.flatnonzero(np.unpackbits(rows, axis=1)[:, left : right + 1].any(axis=1)).tolist()

    def read(self, block: Any) -> np.ndarray:
        """A block's (points, 3)."""
        if self._is_copc:
            with self._failures(), laspy.CopcReader.open(self.path) as reader:
                return _xyz(reader.query(laspy.Bounds(np.array(block[:2]), np.array(block[2:]))))
        with self._reader() as reader:
            reader.seek(block * self.block_size)
            return self._next_block(reader, block)

    def _index(self, monitor: Monitor) -> np.ndarray:
        """(blocks, rows, columns / 8): a bit for each cell in which a block has points."""
        index = []
        with self._reader() as reader:
            for block in range(-(-self._count // self.block_size)):
                monitor.advance(0)
                occupied = np.zeros((CELLS, CELLS), bool)
                columns, rows = self._cells(self._next_block(reader, block)[:, :2]).T
                occupied[rows, columns] = True
                index.append(np.packbits(occupied, axis=1))
        return np.array(index)

    def _cells(self, points: np.ndarray) -> np.ndarray:
        shares = (points - self.low) / np.maximum(self.high - self.low, 1e-9)
        return (shares * CELLS).clip(0, CELLS - 1).astype(int)

    def _next_block(self, reader: laspy.LasReader, block: int) -> np.ndarray:
        points = reader.read_points(self.block_size)
        if len(points) < min(self.block_size, self._count - block * self.block_size):
            raise ValueError("it is shorter than its header says")
        return _xyz(points)

    @contextmanager
    def _reader(self) -> Iterator[laspy.LasReader]:
        """Where the format allows, only coordinates are decompressed."""
        selection = laspy.DecompressionSelection.base().decompress_z()
        with (
            self._failures(),
            laspy.open(
                self.path, laz_backend=laspy.LazBackend.Lazrs, decompression_selection=selection
            ) as reader,
        ):
            yield reader

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (laspy.LaspyException, OSError, RuntimeError, ValueError, struct.error) as error:
            raise TruthTrailError(
                f"CLOUD {self.path.name!r} cannot be read ({error}). Check that the file is "
                "there, whole, and LAS or LAZ."
            ) from None


def _xyz(points: Any) -> np.ndarray:
    return np.column_stack([np.asarray(points.x), np.asarray(points.y), np.asarray(points.z)])


def _crs(records: list[Any]) -> tuple[str, float | None]:
    """The CRS of x and y, and the metres in a unit of height if the file gives them."""
    keys = {key.id: key.value_offset for r in records for key in getattr(r, "geo_keys", ())}
    texts = [record.string for record in records if hasattr(record, "string")]
    codes = [keys.get(PROJECTED_KEY) or keys.get(GEOGRAPHIC_KEY) or USER_DEFINED]
    texts += [f"EPSG:{code}" for code in codes if code != USER_DEFINED]
    height_unit = METRES_IN_UNIT.get(keys.get(HEIGHT_UNIT_KEY, 0))
    if not any(texts):
        return "", height_unit
    reference = spatial_reference(next(filter(None, texts)))
    if reference.IsCompound():
        height_unit = reference.GetTargetLinearUnits("VERT_CS")
        reference.StripVertical()
    return as_text(reference), height_unit
