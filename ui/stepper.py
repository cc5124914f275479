"""Going through stops or tiles by keyboard, and labelling them from the desk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QHideEvent, QKeyEvent, QShowEvent
from qgis.PyQt.QtWidgets import QWidget

from .pad import Pad
from .session import Action, Session
from .tools import Marker
from .widgets import button, row, strong, text
from .words import tr
from .worker import Run

if TYPE_CHECKING:
    from ..jobs.season.overview import Stop

VIEW_TILES = 0.8  # around a tile, in a close view
YELLOW = "#ffd400"


@dataclass
class _Deed:
    """Something that can be undone."""

    stop: Stop | None
    before: str = ""  # its answer
    step: int | None = None  # the campaign's, once it is stored


class Stepper(QWidget):
    """An answer shows at once, and is stored behind the user's back."""

    def __init__(self, session: Session) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.session, self.index = session, 0
        self.stops: list[Stop] = []
        self._answers: dict[int, str] = {}
        self._unstored: Counter[int] = Counter()
        self._deeds: list[_Deed] = []
        self._marker = Marker(session.iface.mapCanvas(), YELLOW)
        self.title, self.pad = strong(text(name="current")), Pad()
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.undo_button = button("undo", tr("Z  Undo"), self.undo)
        back = button("previous", "\N{LEFTWARDS ARROW}", partial(self.step, -1), tr("Previous"))
        on = button("next", "\N{RIGHTWARDS ARROW}", partial(self.step, 1), tr("Next"))
        self.header = row(back, self.title, on)
        self.header.layout().setStretch(1, 1)
        for each in (back, on):
            each.setFixedWidth(3 * self.fontMetrics().height())
        self.pad.chosen.connect(self.answer)
        session.switched.connect(self._reset)
        session.updated.connect(self._update)

    @property
    def stop(self) -> Stop | None:
        return self.stops[self.index] if self.stops else None

    def take_stops(self, stops: list[Stop]) -> None:
        """Set `stops` and `index` from those of the latest round."""
        raise NotImplementedError

    def display(self) -> None:
        stop, overview = self.stop, self.session.overview
        classes = [each[:2] for each in overview.classes] if overview else []
        known = {name.casefold() for name, _ in classes} | {"", "mixed", "unsure", "rejected"}
        typed = [name for key, name in self._answers.items() if self._unstored[key]]
        classes += [
            (name, "#9aa3af") for name in dict.fromkeys(typed) if name.casefold() not in known
        ]
        self.pad.show_classes(classes, stop.shares if stop else {}, self.answer_of(stop))
        self.pad.set_ready(stop is not None)
        self.undo_button.setEnabled(bool(self._deeds))

    def answer_of(self, stop: Stop | None) -> str:
        return self._answers.get(self._key(stop), "") if stop else ""

    def step(self, by: int) -> None:
        self.go_to(min(max(self.index + by, 0), max(len(self.stops) - 1, 0)))

    def go_to(self, index: int) -> None:
        self.index = index
        self.display()
        self.look()

    def answer(self, name: str) -> None:
        """The analyst's word replaces any earlier one. Then on to the next stop that has none."""
        if (stop := self.stop) is None:
            return
        key, deed = self._key(stop), _Deed(stop, self.answer_of(stop))
        given = {"HOW": "desk", "WHO": QgsApplication.userFullName(), "OVERRULE": bool(deed.before)}

        def store(run: Run, path: str) -> Any:
            table = scratch_layer(
                "None?field=stop_id:integer&field=class:string", None, stop.stop_id, name
            )
            return run("record", CAMPAIGN=path, LABELS=table, REVIEW=False, **given)

        self._answers[key] = name
        self.commit(deed, store)
        self.go_to(self.next_open())
        self.setFocus()

    def next_open(self) -> int:
        later = range(self.index + 1, len(self.stops))
        return next((i for i in later if not self.answer_of(self.stops[i])), self.index)

    def forget_deeds(self) -> None:
        self._deeds = []

    def commit(self, deed: _Deed | None, store: Action) -> None:
        """Queue an algorithm that gives a STEP, by which it can be undone."""
        own = deed or _Deed(None)

        def stored(run: Run, path: str) -> None:
            own.step = store(run, path)["STEP"]

        self._deeds.append(own)
        self._queue(own, tr("Saving"), stored, own.before)

    def undo(self) -> None:
        if not self._deeds:
            return
        deed = self._deeds.pop()
        after = self.answer_of(deed.stop)
        self._queue(
            deed,
            tr("Undoing"),
            lambda run, path: deed.step and run("undo", CAMPAIGN=path, STEP=deed.step),
            after,
        )
        keys = list(map(self._key, self.stops))
        if deed.stop is not None:
            self._answers[key := self._key(deed.stop)] = deed.before
            self.go_to(keys.index(key) if key in keys else self.index)
        self.display()

    def shortcuts(self) -> dict[int, Callable[[], None]]:
        keys = {ord(key): partial(self.answer, name) for key, name in self.pad.keys().items()}
        moves = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        return {
            **keys,
            **{int(k): partial(self.step, by) for k, by in moves.items()},
            ord("Z"): self.undo,
        }

    def event(self, event: QEvent) -> bool:
        """While the page has the focus, its keys come before QGIS's own."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() != QEvent.Type.KeyRelease
            and self._is_ours(event)
        ):
            event.accept()
            is_held = event.isAutoRepeat() and event.key() not in (
                Qt.Key.Key_Left,
                Qt.Key.Key_Right,
            )
            if event.type() == QEvent.Type.KeyPress and not is_held:
                self.shortcuts()[event.key()]()
            return True
        return bool(super().event(event))

    def showEvent(self, event: QShowEvent) -> None:
        self.setFocus()
        self.look()

    def hideEvent(self, event: QHideEvent) -> None:
        self._marker.hide()

    def remove(self) -> None:
        self._marker.remove()

    def _is_ours(self, event: QKeyEvent) -> bool:
        chords = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        return not event.modifiers() & chords and event.key() in self.shortcuts()

    def _queue(self, deed: _Deed, title: str, action: Action, if_it_fails: str) -> None:
        key = self._key(deed.stop) if deed.stop else -1

        def end(has_failed: bool) -> None:
            self._unstored[key] -= 1
            if has_failed:
                self._answers[key] = if_it_fails
                self._deeds = [each for each in self._deeds if each is not deed]
            self._update()

        self._unstored[key] += 1
        self.session.do(title, action, lambda *_: end(False), partial(end, True), is_vital=True)

    def _key(self, stop: Stop) -> int:
        """A tile is the same in every round that proposes it."""
        overview = self.session.overview
        is_tile = overview is not None and overview.has_tiles and stop.site_id is not None
        return -2 - (stop.site_id or 0) if is_tile else stop.stop_id

    def _reset(self) -> None:
        self.stops, self.index, self._answers, self._deeds = [], 0, {}, []
        self._unstored.clear()
        self.go_to(0)

    def _update(self) -> None:
        stops = self.session.overview.stops if self.session.overview else []
        self._answers |= {self._key(s): s.answer for s in stops if not self._unstored[self._key(s)]}
        before = self.stop and self.stop.point
        self.take_stops(stops)
        self.display()
        if before != (self.stop and self.stop.point):
            self.look()

    def look(self) -> None:
        stop, overview = self.stop, self.session.overview
        if stop is None or overview is None or not self.isVisible():
            self._marker.hide()
            return
        crs = QgsCoordinateReferenceSystem.fromWkt(overview.crs)
        shape = QgsGeometry.fromPointXY(QgsPointXY(*stop.point))
        if stop.outline:
            shape = QgsGeometry.fromPolygonXY([[QgsPointXY(*xy) for xy in stop.outline]])
        box = shape.boundingBox()
        box.grow(VIEW_TILES * box.width() or overview.reach)
        self._marker.show(shape, crs)
        self.show_closely(shape, box, crs)

    def show_closely(
        self, shape: QgsGeometry, box: QgsRectangle, crs: QgsCoordinateReferenceSystem
    ) -> None:
        """Bring the box around a stop's shape into view."""
        raise NotImplementedError


def scratch_layer(definition: str, shape: QgsGeometry | None, *values: object) -> QgsVectorLayer:
    """One feature, for an algorithm to take."""
    layer = QgsVectorLayer(definition, "desk", "memory")
    feature = QgsFeature(layer.fields())
    feature.setAttributes(list(values))
    if shape is not None:
        feature.setGeometry(shape)
    layer.dataProvider().addFeature(feature)
    return layer
