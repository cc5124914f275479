"""The page on which tiles are labelled, while the next are chosen and acquired."""

from __future__ import annotations

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsFieldComboBox, QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLineEdit

from ..core import options
from . import actions
from .group import Wanted, role_of
from .session import Session
from .stepper import YELLOW, Stepper
from .tools import Marker, zoom_to
from .widgets import (
    LAYERS,
    button,
    column,
    detached,
    fill,
    folded,
    form,
    layer_box,
    narrow,
    number,
    strong,
    text,
)
from .words import tr
from .worker import Run

if TYPE_CHECKING:
    from ..jobs.season.overview import Stop

AHEAD = 3  # tiles that wait behind the one that is shown


class TilesPage(Stepper):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._answered = self._matched = 0  # answers so far, and those that have earned new tiles
        self._order = ""  # the file of the tiles that wait to be bought
        self._image = layer_box("tile image", LAYERS.RasterLayer, optional=False)
        self._size = number("tile size", 250, 0.1, 1e6, 1, tr("m"))
        self._names = QLineEdit(
            objectName="tile classes", placeholderText=tr("forest, water, crops")
        )
        self._sites = layer_box("sites", LAYERS.PointLayer | LAYERS.PolygonLayer)
        self._price, self._network = (
            narrow(QgsFieldComboBox()),
            QLineEdit(placeholderText="timm/resnet18.a1_in1k"),
        )
        self._price.setObjectName("price")
        self._price.setAllowEmptyFieldName(True)
        self._sites.layerChanged.connect(self._price.setLayer)
        more = form(
            (tr("Own tiles"), self._sites),
            (tr("Price field"), self._price),
            (tr("Network"), self._network),
        )
        self._start = column(
            text(
                tr("When imagery costs money or time, only the tiles that teach most are acquired.")
            ),
            form(
                (tr("Image"), self._image),
                (tr("Tile size"), self._size),
                (tr("Classes"), self._names),
            ),
            folded(tr("Own tiles, prices and network"), more),
            strong(button("start tiles", tr("Start a campaign of tiles"), self._begin)),
        )
        self._buy = strong(button("acquire", "", self._acquire))
        self._more = button("more tiles", tr("Choose more tiles"), self.choose)
        hint = text(tr("Look at the tile in yellow, and press the key of its class."))
        self._close_up = QgsMapCanvas()
        self._close_up.setObjectName("close-up")
        self._close_up.setFixedHeight(14 * self.fontMetrics().height())
        self._close_up.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._frame = Marker(self._close_up, YELLOW)
        session.iface.mapCanvas().layersChanged.connect(self.look)
        self._body = column(
            hint, self.header, self._close_up, self.pad, self.undo_button, self._buy, self._more
        )
        fill(self, self._start, self._body)
        session.switched.connect(self._start_afresh)
        session.worker.changed.connect(self.display)
        self._set_order("", 0, 0)

    @property
    def _is_through(self) -> bool:
        return self.index == len(self.stops) - 1 and bool(self.answer_of(self.stop))

    @property
    def _is_waiting(self) -> bool:
        return self._is_through and self.session.worker.has(tr("Choosing tiles"))

    def next_open(self) -> int:
        """After the last tile come those that were passed over."""
        order = [*range(self.index + 1, len(self.stops)), *range(self.index)]
        return next((i for i in order if not self.answer_of(self.stops[i])), len(self.stops) - 1)

    def show_closely(
        self, shape: QgsGeometry, box: QgsRectangle, crs: QgsCoordinateReferenceSystem
    ) -> None:
        """In the page, with nothing over the imagery. The map goes on showing the whole field."""
        canvas = self.session.iface.mapCanvas()
        rasters = [each for each in canvas.layers() if isinstance(each, QgsRasterLayer)]
        self._close_up.setLayers([r for r in rasters if role_of(r) not in ("entropy", "classes")])
        self._close_up.setDestinationCrs(crs)
        self._frame.show(shape, crs)
        zoom_to(self._close_up, box, crs)

    def remove(self) -> None:
        super().remove()
        self.session.iface.mapCanvas().layersChanged.disconnect(self.look)

    def take_stops(self, stops: list[Stop]) -> None:
        """Those up to the one that is shown stay. The latest round says what comes next."""
        overview = self.session.overview
        if overview is None or not overview.has_tiles or overview.is_sample:
            return
        ends = [i for i, each in enumerate(self.stops) if i == self.index or self.answer_of(each)]
        seen = self.stops[: max(ends, default=-1) + 1]
        ids = {each.site_id for each in seen}
        was_through = self._is_through
        self.stops = [*seen, *(s for s in stops if s.site_id not in ids and not self.answer_of(s))]
        if was_through and len(self.stops) > len(seen):
            self.index = len(seen)

    def display(self) -> None:
        super().display()
        overview, is_busy = self.session.overview, self.session.worker.current is not None
        is_open = overview is not None and overview.has_tiles
        self._start.setVisible(not is_open)
        self._body.setVisible(is_open)
        waiting = sum(not self.answer_of(each) for each in self.stops)
        is_paid = overview is not None and overview.has_prices
        self._more.setVisible((is_paid or not waiting) and not (is_busy or self._order))
        self._buy.setEnabled(not is_busy)
        if self.stop is None or self._is_waiting:
            self.title.setText(tr("Choosing tiles…") if is_busy else tr("No tile is waiting"))
            self.pad.set_ready(False)
        else:
            answer = self.answer_of(self.stop)
            self.title.setText(tr("Tile {id}", id=self.stop.site_id) + f": {answer}" * bool(answer))

    def answer(self, name: str) -> None:
        if self._is_waiting:  # a key that comes before the next tile is for none
            return
        super().answer(name)
        self._answered += 1
        if sum(not self.answer_of(each) for each in self.stops) <= AHEAD:
            self.choose()

    def choose(self) -> None:
        """Play a round. If tiles have a price, it only proposes them."""
        session, title = self.session, tr("Choosing tiles")
        if session.overview is None or session.worker.has(title, waiting=True):
            return
        is_paid, tag = session.overview.has_prices, secrets.token_hex(3)
        files = {"ENTROPY": session.output(f"entropy-{tag}.tif")}
        files |= {"TO_ACQUIRE": session.output(f"order-{tag}.gpkg")} if is_paid else {}

        def play(run: Run, path: str) -> tuple[int, int, float]:
            answered = self._answered
            earned = options.TILES_PER_LABEL * max(answered - self._matched, 1)
            sizes = {"BATCH": AHEAD + 1, "TILES": earned}
            made = run("sense", CAMPAIGN=path, ACQUIRE=not is_paid, **sizes, **files)
            count = QgsVectorLayer(files["TO_ACQUIRE"]).featureCount() if is_paid else 0
            return answered, count, made["COST"]

        def show(made: tuple[int, int, float], run: Run) -> None:
            answered, count, cost = made
            self._matched = self._matched if is_paid else answered
            if session.overview and session.overview.round == 1:
                actions.show_round(session)
            if Path(files["ENTROPY"]).exists():
                session.group.offer("entropy", Wanted(tr("Doubt"), files["ENTROPY"], "gdal"))
            if is_paid:
                session.group.offer("to_acquire", Wanted(tr("To acquire"), files["TO_ACQUIRE"]))
                self._set_order(files["TO_ACQUIRE"], count, cost)

        session.do(title, play, show)

    def _begin(self) -> None:
        if (image := self._image.currentLayer()) is None:
            self.session.say(tr("Add an image to the project first."), Qgis.MessageLevel.Warning)
            return
        settings: dict[str, Any] = {"IMAGE": detached(image), "TILE_SIZE": self._size.value()}
        settings |= {"CLASS_NAMES": self._names.text(), "NETWORK": self._network.text().strip()}
        if (sites := detached(self._sites.currentLayer())) is not None:
            settings |= {"SITES": sites, "PRICE_FIELD": self._price.currentField()}
        path = actions.new_path(f"{Path(image.source().partition('?')[0]).stem}-tiles")
        actions.start(self.session, path, settings, self._begun)

    def _begun(self) -> None:
        self.session.say(tr("The campaign is kept in"), link=str(Path(self.session.path).parent))
        self.choose()
        self.setFocus()

    def _acquire(self) -> None:
        """Just the tiles whose price was shown."""
        order, self._matched = self._order, self._answered
        self._set_order("", 0, 0)

        def buy(run: Run, path: str) -> Any:
            return run("features", CAMPAIGN=path, TO_ACQUIRE=order)

        self.session.do(tr("Acquiring"), buy, lambda *_: self.choose())
        self.setFocus()

    def _start_afresh(self) -> None:
        self._matched = self._answered
        self._set_order("", 0, 0)

    def _set_order(self, file: str, count: int, cost: float) -> None:
        self._order = file if count else ""
        self._buy.setVisible(bool(count))
        priced = tr("Acquire {count} tiles for {cost:,.2f}", count=count, cost=cost)
        self._buy.setText(priced if cost else tr("Acquire {count} tiles", count=count))
        self.display()
