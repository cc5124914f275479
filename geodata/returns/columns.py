"""What the columns of a table of labels mean."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence

from ...core.errors import TruthTrailError, listed

# By meaning, the headings as `plain` writes them. Of several, the first in this order counts.
HEADINGS = {
    "class": "class classname label landcover landcoverclass cover classcode",
    "new_class": "newclass",
    "stop": "stopid stop stopno stopnumber",
    "site": "siteid",
    "uuid": "uuid",
    "latitude": "latitude lat",
    "longitude": "longitude lon long lng",
    "x": "x easting xcoord",
    "y": "y northing ycoord",
    "stood_lat": "stoodlat",
    "stood_lon": "stoodlon",
    "moved": "moved",
    "unreached": "unreached unreachable couldnotreach",
    "overrules": "overrules overrule correction",
    "who": "who observer surveyor recorder",
    "crew": "crew team",
    "date": "date",
    "time": "time datetime timestamp when",
    "how": "how",
    "gps_m": "gpsm gpsaccuracy accuracy accuracym gpsaccuracym",
    "note": "note notes comment comments remark remarks",
    "photo": "photo photos picture",
}
VAGUE_STOPS = ("id", "no", "number", "point", "waypoint", "name")  # if nothing else says where
# What our own exports tell the crew, which need not come back.
BRIEFING = ("fid", "day", "seq", "arrive", "arrivemin", "value", "predicted", "entropy", "features")


def plain(heading: object) -> str:
    """A heading without case, spacing, punctuation, or a unit in brackets.

    >>> plain(" Stop ID"), plain("Latitude (°N)")
    ('stopid', 'latitude')
    """
    text = unicodedata.normalize("NFKC", str(heading)).casefold()
    return re.sub(r"(?<=.)[(\[].*[)\]]|[\W_]", "", text)


def columns_of(
    headings: Sequence[str], meanings: Mapping[str, str], title: str, chosen: Mapping[str, str] = {}
) -> dict[str, int]:
    """The index of each meaning that has a column. `chosen` has those that the user named."""
    plains = list(map(plain, headings))
    columns: dict[str, int] = {}
    for meaning, known in meanings.items():
        names = [plain(chosen[meaning])] if meaning in chosen else known.split()
        free = [index for index in range(len(plains)) if index not in columns.values()]
        same = next(filter(None, ([i for i in free if plains[i] == name] for name in names)), [])
        same = [index for index in same if headings[index] == chosen.get(meaning)] or same
        if len(same) > 1 and meaning in ("class", "stop", "latitude", "longitude", "x", "y"):
            twins = listed(headings[index] for index in same)
            raise TruthTrailError(f"{title} has the columns {twins}. Rename all but one.")
        if same:
            columns[meaning] = same[0]
    return columns


def label_columns(
    headings: Sequence[str], class_field: str | None, has_geometry: bool, title: str
) -> dict[str, int]:
    """By meaning, with a pair of coordinates only if it is whole and there is no geometry."""
    columns = columns_of(headings, HEADINGS, title, {"class": class_field} if class_field else {})
    for pair in ({"latitude", "longitude"}, {"x", "y"}):
        if has_geometry or not pair <= columns.keys():
            columns = {meaning: i for meaning, i in columns.items() if meaning not in pair}
    if not (has_geometry or says_where(columns)):
        columns |= columns_of(headings, {"stop": " ".join(VAGUE_STOPS)}, title)
    return columns


def says_where(columns: Mapping[str, int]) -> bool:
    return bool(columns.keys() & {"stop", "site", "latitude", "x"})
