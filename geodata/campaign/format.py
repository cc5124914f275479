"""The tables of a campaign. A row's key is its first field."""

from __future__ import annotations

import datetime
from typing import NamedTuple

from osgeo import ogr


class Schema(NamedTuple):
    fields: dict[str, type]
    geometry: int = ogr.wkbNone

    @property
    def key(self) -> str:
        return next(iter(self.fields))


def _named(**kinds: type) -> dict[str, type]:
    """Fields whose names are Python's keywords end in an underscore here."""
    return {name.rstrip("_"): kind for name, kind in kinds.items()}


LABEL = _named(
    uuid=str, class_=str, stop_id=int, round=int, crew=str, who=str, time=str, how=str, gps_m=float
) | _named(
    stood_x=float, stood_y=float, note=str, photos=str, flag=str, other=str, source=str
) | _named(target=str, step=int, overrules=bool, digest=str)  # fmt: skip
TOUR = _named(uuid=str, round=int, day=int, crew=int)
SHELVES = ("labels", "reference", "missed")  # where the reports that stand are kept

# Each format adds tables to the one before.
FORMATS: dict[int, dict[str, Schema]] = {
    1: {
        "settings": Schema(_named(name=str, value=str)),
        "arrays": Schema(_named(name=str, value=bytes)),
        "acquired": Schema(
            _named(uuid=str, time=datetime.datetime, features=bytes), ogr.wkbMultiPolygon
        ),
    },
    2: {
        **dict.fromkeys(SHELVES, Schema(LABEL, ogr.wkbPoint)),
        "withdrawn": Schema(LABEL | _named(shelf=str), ogr.wkbPoint),
        "outlines": Schema(_named(uuid=str), ogr.wkbMultiPolygon),
        "classes": Schema(_named(uuid=str, code=int, name=str, colour=str, group=str, step=int)),
        "stops": Schema(
            TOUR
            | _named(stop_id=int, seq=int, arrive_min=float, value=float, predicted=str)
            | _named(entropy=float, site_id=int, stratum=str, str_code=int, pixel_ha=float)
            | _named(x=float, y=float, shares=str),
            ogr.wkbPoint,
        ),
        "routes": Schema(
            TOUR | _named(leg=int, mode=str, km=float, minutes=float), ogr.wkbLineString
        ),
        "pins": Schema(_named(uuid=str, step=int), ogr.wkbPoint),
        "no_go": Schema(_named(uuid=str, step=int), ogr.wkbPolygon),
        "strata": Schema(
            _named(uuid=str, round=int, code=int, name=str, pixels=int, hectares=float, points=int)
        ),
        "rounds": Schema(
            _named(uuid=str, step=int, round=int, action=str, time=datetime.datetime, source=str)
            | _named(undone=bool, stops=int, km=float, hours=float, taken=int, labels=int)
            | _named(changed=float, accuracy=float, gain=float)
        ),
    },
}
FORMAT = max(FORMATS)
TABLES = {name: schema for tables in FORMATS.values() for name, schema in tables.items()}
COPIES = ("area", "roads", "barriers", "sites")  # the user's layers, with their own fields and CRS
