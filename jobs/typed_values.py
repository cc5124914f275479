"""Labels are typed into layers that jobs also write. No output may replace them unnoticed."""

from __future__ import annotations

import os
from collections.abc import Callable

import numpy as np

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..geodata.outputs import Draft
from ..geodata.places import Places
from ..geodata.returns.columns import HEADINGS, columns_of
from ..geodata.site_layer import SiteLayer, open_sites
from ..geodata.sites import FEATURES, TileSites

OURS = ("fid", "site_id", FEATURES)
SHAPEFILE_NAME = 10  # characters
QUIET = Monitor(warn=str)


def spare_typed_values(draft: Draft, sites: TileSites, class_field: str | None = None) -> None:
    """Refuse to replace a layer that has a value where the sites have none.

    That holds for the class field, or for every field if it is not known which that is.
    """
    layer = _existing(draft)
    if layer is None:
        return
    names = [name for name in layer.fields if name.lower() not in OURS]
    if class_field:
        spellings = class_field.lower(), class_field.lower()[:SHAPEFILE_NAME]
        names = [name for name in names if name.lower() in spellings]
    is_prediction = bool(class_field) and "basis" in layer.fields
    old = TileSites(layer, draft.parameter, [*names, *["basis"] * is_prediction], QUIET)
    for name in names:
        rows = old.filled(name).rows
        if is_prediction:  # those rows had their class when they were written
            basis = old.column("basis")
            rows = np.setdiff1d(rows, basis.rows[basis.values.astype(str) == "label"])
        if len(rows) and not _are_kept(old, rows, sites, class_field or name):
            raise TruthTrailError(
                f"{draft.parameter} would replace {str(draft.target)!r}, whose field {name!r} "
                "holds values that would be lost. Copy them into the layer given as SITES, or "
                f"choose another name for {draft.parameter}."
            )


def spare_unrecorded(draft: Draft, is_recorded: Callable[[str, str], bool]) -> None:
    """Refuse to replace a layer that has a class which is nowhere else.

    `is_recorded` takes the texts of a row's `stop_id` and class.
    """
    layer = _existing(draft)
    columns = columns_of(list(layer.fields), HEADINGS, draft.parameter) if layer else {}
    if layer is None or "class" not in columns:
        return
    names = [list(layer.fields)[columns[key]] for key in ("class", "stop") if key in columns]
    old = TileSites(layer, draft.parameter, names, QUIET)
    numbers = dict(zip(*old.column(names[1]))) if names[1:] else {}
    for row, answer in zip(*old.filled(names[0])):
        if not is_recorded(str(numbers.get(row, "")), str(answer)):
            raise TruthTrailError(
                f"{draft.parameter} would replace {str(draft.target)!r}, whose field {names[0]!r} "
                f"holds labels that would be lost. Record them, or choose another name for "
                f"{draft.parameter}."
            )


def _existing(draft: Draft) -> SiteLayer | None:
    try:
        is_there = os.path.isfile(draft.target.path)
        return open_sites(str(draft.location), draft.parameter) if is_there else None
    except TruthTrailError:
        return None  # the file has no layer of this name


def _are_kept(old: TileSites, rows: np.ndarray, sites: TileSites, field: str) -> bool:
    if field.lower() not in map(str.lower, sites.layer.fields):
        return False
    filled = TileSites(sites.layer, "SITES", [field], QUIET).filled(field).rows
    sides = np.maximum(old.places.sides[rows], 1e-4 / sites.unit.max())  # a point has none
    typed = Places(old.places.centres[rows], sides)
    found = sites.places.matching(typed)[filled]
    return bool(np.isin(typed.matching(typed), found).all())
