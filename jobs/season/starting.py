"""The job `newcampaign`: one file for a season's settings, legend, labels and rounds."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core import options
from ...core.errors import TruthTrailError, counted, look_up
from ...core.learning.models import learner_for
from ...core.progress import LOGGING, Monitor
from ...core.sensing.rounds import Method
from ...geodata.campaign.classes import Classes
from ...geodata.campaign.file import Campaign, Change, open_campaign
from ...geodata.campaign.format import FORMAT
from ...geodata.campaign.reports import Report, settle
from ...geodata.campaign.rounds import START, History
from ...geodata.crs import Frame
from ...geodata.legend import MapClass
from ...geodata.outputs import Outputs
from ...geodata.returns.delivery import delivered
from ...geodata.returns.entries import read_entries
from ...geodata.returns.legends import read_legend
from ...geodata.returns.photos import keep_photos
from ...geodata.sources import Feature, PathLike, Vector, VectorSource
from ..acquisition import supply_for
from ..planning import Choosing
from ..sensing import Rounds
from ..settings import refuse_unknown, remember, taken
from ..study import Inputs, open_study
from ..supply import Supply
from ..terms import Terms
from ..tile_sites import Tiling, field_names, sites_or_grid
from ..travel import Travel
from ..trip import Trip
from .intake import Intake, Manner, has_news
from .matching import match
from .season import FIELD, TILES, Ruler, shape_of

OF_TILES = ("tile_size", "cloud", "network", "feature_fields")


@dataclass(frozen=True)
class NewCampaign:
    path: str
    kind: str
    legend: list[MapClass]
    labels: int


class _Ground(NamedTuple):
    crs: str
    middle: np.ndarray


def new_campaign(
    campaign: PathLike,
    image: Any = None,
    labels: VectorSource | None = None,
    class_field: str | None = None,
    *,
    kind: str | None = None,
    legend: VectorSource | None = None,
    class_names: Sequence[str] | str | None = None,
    copy: bool = True,
    encoding: str | None = None,
    monitor: Monitor = LOGGING,
    **settings: Any,
) -> NewCampaign:
    """Start a campaign. It remembers the settings of `plan`, or those of `sense`.

    The arguments are the Processing algorithm's parameters, in lower case.
    """
    settings = {name: v for name, v in {"image": image, **settings}.items() if v is not None}
    kind = kind or (TILES if settings.keys() & OF_TILES else FIELD)
    look_up("KIND", kind, dict.fromkeys(options.KINDS))
    path, change = Path(campaign).resolve(), Change()
    old = _features_only(campaign)
    if labels is None and class_field and "sites" in settings:
        labels = settings["sites"]
    with Outputs() as outputs:
        check = _check_tiles if kind == TILES else _check_field
        ground = check(settings, old, outputs, monitor.part(0, 0.3))
        crs = old.crs if old else ground.crs
        middle = Frame(crs).adopt(ground.middle[None], ground.crs)[0].tolist()
        ruler, history = Ruler(crs, middle), History(None)
        classes = read_legend(legend, class_names, encoding)
        reports = _first_labels(path, labels, class_field, encoding, classes, ruler, monitor)
        classes = classes.extended((r.answer for r in reports if r.is_label), "LABELS")
        if kind == FIELD and reports:
            _require_some_inside(settings, reports, crs)

        remember(settings, old.settings if old else {}, path, change, monitor, copy)
        change.settings |= {"format": FORMAT, "kind": kind, "middle": middle}
        change.added["classes"] += classes.records(Classes(), 0)
        standing = settle(reports, {each.target for each in reports}, (), change)
        count = sum(each.is_label for each in standing)
        history.log(change, START, taken=count, labels=count)
        monitor.advance(0.9)
        if old:
            old.save(change)
        else:
            Campaign.create(campaign, crs, {}, change)
    shown, _ = classes.legend([])
    monitor.info(f"Started with {counted(count, 'label')}. Classes: {len(shown.classes)}.")
    return NewCampaign(str(campaign), kind, shown.classes, count)


def _features_only(path: PathLike) -> Campaign | None:
    """A file that `features` has started becomes part of the campaign. No other is touched."""
    refusal = TruthTrailError(
        f"CAMPAIGN {Path(path).name!r} is there already, and nothing replaces it. Choose another "
        "name. To change a campaign's settings, give them to its next round with REMEMBER."
    )
    try:
        old = open_campaign(path, Outputs())
    except TruthTrailError as error:
        raise refusal if "no settings" in str(error) else error from None
    if old and "kind" in old.settings:
        raise refusal
    return old


def _check_field(
    settings: dict[str, Any], old: Campaign | None, outputs: Outputs, monitor: Monitor
) -> _Ground:
    """Refuse now what the first plan would."""
    rest = dict(settings)
    inputs, choosing, travel = taken(Inputs, rest), taken(Choosing, rest), taken(Travel, rest)
    _refuse_others(rest, FIELD, Supply, Terms, Rounds)
    learner_for(inputs.model)
    with open_study(inputs, outputs, 1, monitor.part(0, 0.5)) as study:
        grid = study.grid
        middle = grid.coordinates(np.array([grid.width, grid.height]) / 2)
        travel = travel if travel.home is not None else replace(travel, home=tuple(middle))
        Trip(grid.frame, f"The image {study.image.name!r}", travel, outputs, monitor.part(0.5, 1))
        choosing.read_sites(grid.frame, outputs, monitor.part(1, 1))
    for point in settings.keys() & {"home", "end"}:  # a later image may have another CRS
        settings[f"{point}_crs"] = settings.get(f"{point}_crs") or travel.home_crs or grid.crs
    return _Ground(grid.crs, middle)


def _check_tiles(
    settings: dict[str, Any], old: Campaign | None, outputs: Outputs, monitor: Monitor
) -> _Ground:
    """Refuse now what the first round would, and make the grid if there are no sites."""
    rest = dict(settings)
    area, supply = rest.pop("area", None), supply_for(old, taken(Supply, rest))
    terms, rounds = taken(Terms, rest), taken(Rounds, rest)
    _refuse_others(rest, TILES, Inputs, Choosing, Travel)
    Method.of(rounds.strategy, rounds.model)
    fields = [*terms.fields, *field_names(rounds.feature_fields)]
    with ExitStack() as opened:
        source = (
            opened.enter_context(supply.open({}, outputs, monitor)) if supply.has_source else None
        )
        grid = Tiling(source, area, supply.tile_size)
        sites = sites_or_grid(rounds.sites, fields, grid, outputs, monitor)
    terms.market(sites)
    if rounds.sites is None:
        tiles = [Feature(*tile[:2]) for tile in sites.fetch(np.arange(len(sites)))]
        settings["sites"] = Vector("tiles", sites.crs, tiles)
    return _Ground(sites.crs, sites.centres.mean(axis=0))


def _refuse_others(rest: dict[str, Any], kind: str, *groups: Any) -> None:
    if other := [name for name in rest if any(name in group.__annotations__ for group in groups)]:
        raise TruthTrailError(
            f"{other[0].upper()} has no use in a campaign of the KIND {kind!r}. Leave it out, or "
            "choose the other KIND."
        )
    refuse_unknown(rest)


def _first_labels(
    path: Path,
    labels: VectorSource | None,
    class_field: str | None,
    encoding: str | None,
    classes: Classes,
    ruler: Ruler,
    monitor: Monitor,
) -> list[Report]:
    if labels is None:
        return []
    history = History(None)
    with delivered(labels, class_field, encoding, classes) as delivery:
        entries = [
            e for s in delivery.sheets for e in read_entries(s, class_field, "", ruler.frame)
        ]
        news = list(filter(has_news, entries))
        intake = Intake(path, history, classes, ruler, Manner())
        intake.left += delivery.unread
        intake.take(match(news, history, [], ruler, 0, None), [], None)
        if news and not intake.new:
            raise TruthTrailError(f"No label can be taken from LABELS. {' '.join(intake.left[:3])}")
        keep_photos([*delivery.pictures, *(p for entry in news for p in entry.photos)], path)
    if blank := len(entries) - len(news):
        monitor.info(
            f"LABELS {delivery.name!r}: skipped {counted(blank, 'feature')} with no class."
        )
    for line in intake.left:
        monitor.warn(f"Left: {line}")
    return intake.new


def _require_some_inside(settings: dict[str, Any], reports: list[Report], crs: str) -> None:
    features = [Feature(index, shape_of(each), 0) for index, each in enumerate(reports)]
    inputs = Inputs(settings["image"], Vector("labels", crs, features))
    with open_study(inputs, Outputs(), 1, Monitor(info=str, warn=str)):
        pass
