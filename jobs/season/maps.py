"""The map that is sampled or assessed."""

from __future__ import annotations

from contextlib import closing

from ...core.progress import Monitor
from ...core.workers import Workers
from ...geodata.class_map import ClassMap
from ...geodata.image import open_image
from ...geodata.outputs import Outputs
from ...geodata.polygons import read_area
from ...geodata.sources import ImageSource, LayerPath, VectorSource
from ..study import read_input


def open_map(
    source: ImageSource, area: VectorSource | None, outputs: Outputs, monitor: Monitor
) -> ClassMap:
    """It closes with `outputs`."""
    image = outputs.enter_context(closing(open_image(source, monitor)))
    outputs.protect("MAP", map(LayerPath, image.files))
    polygons = None
    if area is not None:
        polygons = read_area(read_input("AREA", area, outputs), image.grid, monitor.part(0, 0))
    return ClassMap(image, polygons, outputs.enter_context(Workers()), monitor)
