"""Labels are typed into layers that jobs also write. No output may replace them unnoticed."""

from __future__ import annotations

import os

import numpy as np

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..geodata.outputs import Draft
from ..geodata.places import Places
from ..geodata.site_layer import SiteLayer, open_sites
from ..geodata.sites import FEATURES, TileSites

OURS = ("fid", "site_id", FEATURES)
SHAPEFILE_NAME = 10  # characters
QUIET = Monitor(warn=str)


def spare_typed_values(
    draft: Draft,
    sites: TileSites,
    class_field: str | None = None,
    recorded: np.ndarray | None = None,
) -> None:
    """Refuse to replace a layer that has a value where the sites have none.

    That holds for the class field, or for every field if it is not known which that is. In a
    campaign that keeps labels, the sites that have one are `recorded`.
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
        if len(rows) and not _are_kept(old, rows, sites, class_field or name, recorded):
            way = "Copy them into the layer given as SITES" if recorded is None else "Record them"
            raise TruthTrailError(
                f"{draft.parameter} would replace {str(draft.target)!r}, whose field {name!r} "
                f"holds values that would be lost. {way}, or choose another name for "
                f"{draft.parameter}."
            )


def spare_sample(draft: Draft) -> None:
    """Refuse to replace a layer into which classes were typed."""
    layer = _existing(draft)
    if layer is None or "class" not in map(str.lower, layer.fields):
        return
    if len(TileSites(layer, draft.parameter, ["class"], QUIET).filled("class").rows):
        raise TruthTrailError(
            f"{draft.parameter} would replace {str(draft.target)!r}, whose field 'class' holds "
            f"labels. Choose another name for {draft.parameter}."
        )


def _existing(draft: Draft) -> SiteLayer | None:
    try:
        is_there = os.path.isfile(draft.target.path)
        return open_sites(str(draft.location), draft.parameter) if is_there else None
    except TruthTrailError:
        return None  # the file has no layer of this name


def _are_kept(
    old: TileSites, rows: np.ndarray, sites: TileSites, field: str, filled: np.ndarray | None
) -> bool:
    if filled is None:
        if field.lower() not in map(str.lower, sites.layer.fields):
            return False
        filled = TileSites(sites.layer, "SITES", [field], QUIET).filled(field).rows
    sides = np.maximum(old.places.sides[rows], 1e-4 / sites.unit.max())  # a point has none
    typed = Places(old.places.centres[rows], sides)
    found = sites.places.matching(typed)[filled]
    return bool(np.isin(typed.matching(typed), found).all())
