"""The job `export`: a round, for each crew to take to the field."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from ...core import options
from ...core.errors import TruthTrailError, counted, look_up
from ...core.progress import LOGGING, Monitor
from ...geodata.campaign.rounds import ROUND_MAKERS
from ...geodata.campaign.sites import SiteFinder
from ...geodata.handouts import plain
from ...geodata.handouts.handout import Format, Handout, clock
from ...geodata.image import Image, open_image
from ...geodata.outputs import Outputs, safe_name, writing
from ...geodata.sources import PathLike, by_ranges, is_remote
from ...geodata.tables import Row, Table
from ...geodata.tiles.pictures import colour_bands
from ..acquisition import supply_for
from ..supply import Supply, whole_numbers
from ..trip import LEG_FIELDS
from .season import Season

BRIEFING = {"uuid": str, "stop_id": int, "day": int, "crew": int, "seq": int, "arrive": str}


@dataclass(frozen=True)
class Export:
    folder: str
    files: list[str]  # and the folders of kits
    round: int


def export(
    campaign: PathLike,
    output: PathLike,
    format: Sequence[str] | str = options.EXPORTS[0],  # noqa: A002
    *,
    round: int | None = None,  # noqa: A002
    day: int | None = None,
    predicted: bool = False,
    bands: Sequence[int] | str | None = None,
    with_qgis: Mapping[str, Format] | None = None,
    monitor: Monitor = LOGGING,
) -> Export:
    """Write the latest round into a folder. No file there is replaced, as it may hold labels.

    The arguments are the Processing algorithm's parameters, in lower case. The formats `qfield`
    and `pdf` need QGIS, and `with_qgis=truthtrail.layers.handouts.FORMATS`.
    """
    formats = _formats(format, {**plain.FORMATS, **(with_qgis or {})})
    folder = Path(output)
    with Outputs() as outputs:
        season = Season.open(campaign, outputs)
        remedy = "Run plan, sense or validationsample with it first."
        number = season.history.chosen(round, ROUND_MAKERS, "round of stops", remedy)
        has_pictures = bool(formats.keys() - plain.FORMATS.keys())
        image = _backdrop(season, bands, outputs, monitor) if has_pictures else None
        handouts = list(_handouts(season, number, day, predicted, image))
        with writing(str(folder)):
            folder.mkdir(parents=True, exist_ok=True)
            draft = Path(mkdtemp(prefix=".unfinished-", dir=folder))
        outputs.callback(shutil.rmtree, draft, ignore_errors=True)
        tasks = [(handout, each) for handout in handouts for each in formats.values()]
        for done, (handout, (ending, write)) in enumerate(tasks):
            monitor.advance(done / len(tasks))
            with writing(str(folder)):
                write(replace(handout, name=_free_name(folder, handout.name, ending)), draft)
        monitor.advance(1)
        with writing(str(folder)):
            files = [str(file.replace(folder / file.name)) for file in sorted(draft.iterdir())]
    stops = counted(sum(len(handout.stops.rows) for handout in handouts), "stop")
    monitor.info(f"Round {number}, with {stops}, is in {str(folder)!r}.")
    return Export(str(folder), files, number)


def _formats(wanted: Sequence[str] | str, known: Mapping[str, Format]) -> dict[str, Format]:
    names = [
        name.strip().lower() for name in (wanted.split(",") if isinstance(wanted, str) else wanted)
    ]
    for name in names or [""]:
        look_up("FORMAT", name, dict.fromkeys(options.EXPORTS))
        if name not in known:
            raise TruthTrailError(
                f"The FORMAT {name!r} needs QGIS. Run the algorithm truthtrail:export, or pass "
                "with_qgis=truthtrail.layers.handouts.FORMATS in a running QGIS."
            )
    return {name: known[name] for name in names}


def _handouts(
    season: Season, number: int, day: int | None, predicted: bool, image: Image | None
) -> Iterator[Handout]:
    """One for each crew, and one for the stops that are on no route."""
    stops, route = (season.history.table(name, number) for name in ("stops", "routes"))
    if day is not None:
        stops, route = stops.where("day", day), route.where("day", day)
    if not stops.rows:
        raise TruthTrailError(f"Round {number} has no stops{f' on DAY {day}' * (day is not None)}.")
    rows = [Row(xy, values | _told(values, predicted)) for xy, values in stops.rows]
    stops = replace(stops, fields=BRIEFING | ({"predicted": str} if predicted else {}), rows=rows)
    stem = season.campaign.path.stem
    for crew in dict.fromkeys(stops.column("crew")):
        own = stops.where("crew", crew)
        whose = f"crew {crew}" if crew else "desk"
        name = f"{safe_name(stem)}-round{number}-{whose.replace(' ', '')}" + f"-day{day}" * bool(
            day
        )
        legs = replace(route.where("crew", crew), fields=LEG_FIELDS)
        title, classes = f"{stem}: round {number}, {whose}", season.classes.categories
        yield Handout(name, title, own, legs, _outlines(season, own), classes, image)


def _told(stop: Mapping[str, object], predicted: bool) -> dict[str, object]:
    minutes = stop["arrive_min"]
    guess = (stop["predicted"] or stop["stratum"]) if predicted else None
    return {"arrive": clock(minutes) if isinstance(minutes, float) else None, "predicted": guess}


def _outlines(season: Season, stops: Table) -> Table:
    rows = []
    if season.campaign.copy_of("sites"):
        finder = SiteFinder(season.campaign)
        for (point,), values in stops.rows:
            rings = finder.rings(point) if values["site_id"] is not None else []
            rows += [Row(ring, {"stop_id": values["stop_id"]}) for ring in rings]
    return Table("LineString", stops.crs, {"stop_id": int}, rows)


def _backdrop(
    season: Season, bands: Sequence[int] | str | None, outputs: Outputs, monitor: Monitor
) -> Image | None:
    """None of a remote image of tiles is read, as that may have a price."""
    supply, wanted = supply_for(season.campaign, Supply()), whole_numbers("BANDS", bands)
    path = getattr(supply.image, "path", "")
    if supply.image is None or (season.has_tiles and is_remote(by_ranges(path))):
        return None
    try:
        image = outputs.enter_context(closing(open_image(supply.image, replace(monitor, info=str))))
    except TruthTrailError as error:
        monitor.warn(f"There is no backdrop. {error}")
        return None
    return image.only(colour_bands(image, wanted, monitor))


def _free_name(folder: Path, name: str, ending: str) -> str:
    names = (name if copy == 1 else f"{name}-copy{copy}" for copy in count(1))
    return next(each for each in names if not (folder / f"{each}{ending}").exists())
