"""What the dock does to a campaign, where several pages ask for the same."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
)

from ..layers.sample import SAMPLE
from .group import Wanted
from .session import Session
from .tools import zoom_to
from .words import tr
from .worker import Run

SAMPLE_NAME = "sample-campaign"
SAMPLE_SETTINGS = {
    "IMAGE": str(SAMPLE / "image.tif"),
    "LABELS": str(SAMPLE / "labels.gpkg"),
    "CLASS_FIELD": "class",
    "HOME": "-78.69,35.75 [EPSG:4326]",
    "SPEED": 15,
}


def new_path(name: str, folder: str = "") -> str:
    """In a new folder of its own: by default beside the project, or else in the user's home."""
    parent = Path(folder or QgsProject.instance().homePath() or Path.home() / "TruthTrail")
    folders = (parent / (name if number == 1 else f"{name}-{number}") for number in count(1))
    return str(next(each for each in folders if not each.exists()).resolve() / f"{name}.gpkg")


def start(session: Session, path: str, settings: dict[str, Any], then: Callable[[], None]) -> None:
    def begin(run: Run, path: str) -> Any:
        return run("newcampaign", CAMPAIGN=path, **settings)

    session.start(tr("Starting the campaign"), path, begin, then)


def try_sample(session: Session) -> None:
    path = new_path(SAMPLE_NAME, str(_samples()))
    start(session, path, SAMPLE_SETTINGS, lambda: plan(session))


def is_sample(session: Session) -> bool:
    return Path(session.path).parent.parent == _samples()


def _samples() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath(), "truthtrail-samples").resolve()


def resume(session: Session, path: str, is_new_to_the_project: bool) -> None:
    def show() -> None:
        if is_new_to_the_project:
            show_round(session)
        if session.overview and not session.overview.has_tiles:
            for role in ("stops", "route"):  # it may have been saved during a review
                session.group.set_visible(role, True)
            make_map(session)

    session.open(path, show)


def plan(session: Session, keep: bool = False) -> None:
    """The route comes first, as the map of a large image takes far longer."""

    def show(*_: object) -> None:
        show_round(session)
        make_map(session)

    if not session.worker.has(title := tr("Planning")):
        settings = {**session.day_settings(), "KEEP": keep, "REMEMBER": True}
        session.do(title, lambda run, path: run("plan", CAMPAIGN=path, **settings), show)


def make_map(session: Session) -> None:
    """Unless it is there already for these labels, or they are too few."""
    overview = session.overview
    if overview is None or sum(each.labels > 0 for each in overview.classes) < 2:
        return
    ending = f"{overview.version}-{overview.parameters.get('model', 'gp')}.tif"
    files = {name: session.output(f"{name.lower()}-{ending}") for name in ("CLASSES", "ENTROPY")}

    def make(run: Run, path: str) -> Any:
        return all(Path(file).exists() for file in files.values()) or run(
            "map", CAMPAIGN=path, **files
        )

    def show(*_: object) -> None:
        session.group.offer("classes", Wanted(tr("Classes"), files["CLASSES"], "gdal"))
        session.group.offer(
            "entropy", Wanted(tr("Doubt"), files["ENTROPY"], "gdal", is_shown=False)
        )

    session.do(tr("Mapping"), make, show)


def record(session: Session, then: Callable[[Any, Run], None], **parameters: Any) -> None:
    def show(made: object, run: Run) -> None:
        then(made, run)
        if session.overview and not session.overview.has_tiles:
            make_map(session)

    if not session.worker.has(title := tr("Recording")):
        session.do(title, lambda run, path: run("record", CAMPAIGN=path, **parameters), show)


def show_round(session: Session) -> None:
    overview = session.overview
    if overview and overview.stops:
        for role in ("stops", "route"):
            session.group.set_visible(role, True)
        box = QgsGeometry.fromMultiPointXY(
            [QgsPointXY(*s.point) for s in overview.stops]
        ).boundingBox()
        box.grow(0.08 * max(box.width(), box.height()) + overview.reach / 8)
        zoom_to(session.iface.mapCanvas(), box, QgsCoordinateReferenceSystem.fromWkt(overview.crs))
