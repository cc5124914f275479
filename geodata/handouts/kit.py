"""The data of a kit for QField or Mergin Maps. `layers/kit.py` adds its project."""

from __future__ import annotations

import datetime
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..returns.delivery import KIT_LAYER
from .backdrop import write_backdrop
from .handout import Handout, write_layer

FORM: dict[str, type] = {
    **dict.fromkeys(("class", "new_class"), str),
    "unreached": bool,
    **dict.fromkeys(("how", "photo", "note", "who"), str),
    "time": datetime.datetime,
    **dict.fromkeys(("gps_m", "stood_lat", "stood_lon"), float),
}


class KitFiles(NamedTuple):
    """A file that there is nothing to put in is not written."""

    stops: Path
    route: Path
    sites: Path
    image: Path


def write_kit_data(handout: Handout, folder: Path, side: int | None = None) -> KitFiles:
    """The editable layer has a file to itself, as syncing needs. `side` limits the image."""
    endings = "stops.gpkg", "route.gpkg", "sites.gpkg", "image.tif"
    files = KitFiles(*(folder / f"{handout.name}-{ending}" for ending in endings))
    rows = [row._replace(values={**row.values, "unreached": False}) for row in handout.stops.rows]
    stops = replace(handout.stops, fields=handout.stops.fields | FORM, rows=rows)
    write_layer(stops, files.stops, KIT_LAYER)
    for table, file in ((handout.route, files.route), (handout.outlines, files.sites)):
        if table.rows:
            write_layer(table, file, file.stem.rpartition("-")[2])
    if handout.image:
        write_backdrop(handout.image, handout.vertices, stops.crs, files.image, side)
    return files
