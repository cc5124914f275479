"""The parameters that a campaign remembers. Those that a run is given come first."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..core.errors import TruthTrailError
from ..core.progress import Monitor
from ..geodata.campaign.file import Campaign, Change
from ..geodata.campaign.format import COPIES
from ..geodata.campaign.paths import gathered, located_image, remembered_image
from ..geodata.site_layer import SiteLayer, open_sites
from ..geodata.sources import ALL_FIELDS
from ..geodata.vectors import read_vector
from .supply import Supply

Group = TypeVar("Group")
RASTERS = ("dem", "side_image")  # besides the image, which is part of the source
# A parameter that says something of another goes when that one is replaced.
OWNERS = {
    "home_crs": "home",
    "end_crs": "end",
    **dict.fromkeys(("speed_field", "oneway_field"), "roads"),
    **dict.fromkeys(("must_field", "time_field"), "sites"),
}


def taken(group: type[Group], settings: dict[str, Any]) -> Group:
    """Take a dataclass's fields out of a job's settings. One that is None keeps its default."""
    found = {name: settings.pop(name, None) for name in _names(group)}
    return group(**{name: value for name, value in found.items() if value is not None})


def refuse_unknown(settings: Mapping[str, Any]) -> None:
    if settings:
        raise TypeError(f"unexpected keyword argument {next(iter(settings))!r}")


def completed(campaign: Campaign, given: Mapping[str, Any], *groups: type) -> dict[str, Any]:
    """The given settings, and what the campaign remembers of the groups' other fields."""
    given, folder = _present(given), campaign.path.parent
    known = _without_replaced(campaign.settings.get("parameters", {}), given)
    known |= {name: located_image(known.get(name), folder) for name in RASTERS}
    known |= {name: campaign.copy_of(name) for name in COPIES}
    known["image"] = located_image(campaign.settings["source"]["image"], folder)
    wanted = {name for group in groups for name in _names(group)}
    return {name: value for name, value in _present(known).items() if name in wanted} | given


def remember(
    given: Mapping[str, Any],
    before: Mapping[str, Any],
    path: Path,
    change: Change,
    monitor: Monitor,
    copy: bool = True,
) -> None:
    """Add settings to those that the campaign at `path` had `before`.

    Layers are copied into it, and with `copy`, rasters beside it.
    """
    given = _present(given)
    kept = _without_replaced(before.get("parameters", {}), given)
    for name in given.keys() & COPIES:
        change.copies[name] = _as_layer(name, given.pop(name), path)
    rasters = {name: given.pop(name) for name in given.keys() & {"image", *RASTERS}}
    supply = taken(Supply, given)
    kept |= {name: _plain(name, value) for name, value in given.items()}
    rasters = {name: gathered(name.upper(), r, path, copy, monitor) for name, r in rasters.items()}
    supply = replace(supply, image=rasters.pop("image", None))
    kept |= {name: remembered_image(raster, path.parent) for name, raster in rasters.items()}
    source = supply.completed(before.get("source", {}), path.parent).remembered(path.parent)
    change.settings |= {"parameters": kept, "source": source}


def _as_layer(name: str, source: Any, campaign: Path) -> SiteLayer:
    """Sites may be a million, and stay in their file unless that is the one to be written."""
    layer = open_sites(source, "SITES") if name == "sites" else None
    if layer is None or (layer.origin and Path(layer.origin.path).resolve() == campaign):
        source = getattr(source, "location", source)
        layer = open_sites(read_vector(source, name.upper(), ALL_FIELDS), name.upper())
    return layer


def _plain(name: str, value: object) -> object:
    try:
        return json.loads(json.dumps(value, default=_from_numpy))
    except TypeError:
        raise TruthTrailError(
            f"A campaign cannot store your own `{name}`. Give it to each round instead."
        ) from None


def _from_numpy(value: object) -> object:
    if not isinstance(value, (np.ndarray, np.generic)):
        raise TypeError
    return value.tolist()


def _without_replaced(known: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in known.items() if OWNERS.get(name) not in given}


def _present(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _names(group: Any) -> list[str]:
    return [field.name for field in fields(group)]
