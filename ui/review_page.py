"""The page on which a plan is checked, stop by stop."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRectangle, QgsWkbTypes

from . import actions
from .charts import BLUE, LineChart, Series
from .session import Session
from .stepper import Stepper, scratch_layer
from .tools import DrawingTool, zoom_to
from .widgets import button, column, fill, row, strong, text
from .words import tr
from .worker import Run

if TYPE_CHECKING:
    from ..jobs.season.overview import Stop


class ReviewPage(Stepper):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._round = 0
        self._spectrum = LineChart("spectrum", tr("Band"), 8)
        self._reject = button(
            "reject", tr("X  Reject"), self._reject_stop, tr("No plan stops near here again.")
        )
        pin = button("pin", tr("Pin a stop"), tip=tr("Click a place that the plan must visit."))
        no_go = button(
            "no-go",
            tr("Draw no-go"),
            tip=tr("Click the corners of an area, and end with a right click."),
        )
        canvas = session.iface.mapCanvas()
        self._tools = [
            DrawingTool(canvas, each, self._mark, each is no_go) for each in (pin, no_go)
        ]
        tip = tr("Keeps the stops that are still open, adds your pins, and fills the day.")
        self._replan = strong(
            button("replan", tr("Replan"), lambda: actions.plan(session, keep=True), tip)
        )
        self._hint = text()
        self._changes = column(row(pin, no_go), self._replan)
        self._body = column(
            self.header,
            self.pad,
            row(self._reject, self.undo_button),
            self._changes,
            self._spectrum,
        )
        fill(self, self._hint, self._body)
        self.display()

    def take_stops(self, stops: list[Stop]) -> None:
        overview = self.session.overview
        is_mine = overview is not None and (overview.is_sample or not overview.has_tiles)
        number = overview.round if overview else 0
        self.stops = stops if is_mine else []
        self.index = (
            min(self.index, len(self.stops) - 1) if number == self._round and self.stops else 0
        )
        if number != self._round:
            self.forget_deeds()  # undoing them would change nothing that is shown
        self._round = number

    def display(self) -> None:
        super().display()
        stop, overview = self.stop, self.session.overview
        self._body.setVisible(stop is not None)
        if stop is None or overview is None:
            first = tr("Plan a day first. Its stops are then checked here, one by one.")
            has_tiles = overview is not None and overview.has_tiles
            self._hint.setText(tr("Tiles are labelled on the page Tiles.") if has_tiles else first)
            return
        usual = tr("If the image shows the class, press its key. That saves the trip.")
        sample = tr("These are validation points. Label one here only if you are sure of it.")
        self._hint.setText(sample if overview.is_sample else usual)
        title = tr(
            "Stop {place} of {count} (no.\N{NO-BREAK SPACE}{id})",
            place=self.index + 1,
            count=len(self.stops),
            id=stop.stop_id,
        )
        self.title.setText(title + f": {self.answer_of(stop)}" * bool(self.answer_of(stop)))
        self._reject.setEnabled(not (overview.is_sample or self.answer_of(stop)))
        self._changes.setVisible(not overview.is_sample)
        self._spectrum.plot(
            Series(tr("Value in the image"), BLUE, list(enumerate(stop.spectrum, 1)))
        )

    def show_closely(
        self, shape: QgsGeometry, box: QgsRectangle, crs: QgsCoordinateReferenceSystem
    ) -> None:
        """The stop's own symbol would hide the very pixel that is in question."""
        for role in ("stops", "route"):
            self.session.group.set_visible(role, False)
        zoom_to(self.session.iface.mapCanvas(), box, crs)

    def answer(self, name: str) -> None:
        """While the map shows the whole route, a key only brings the stop into view."""
        if self.session.group.is_visible("stops"):
            self.go_to(self.index)
        else:
            super().answer(name)

    def shortcuts(self) -> dict[int, Callable[[], None]]:
        return {**super().shortcuts(), ord("X"): self._reject_stop}

    def remove(self) -> None:
        super().remove()
        for tool in self._tools:
            tool.remove()

    def _reject_stop(self) -> None:
        if self._reject.isEnabled():
            self.answer("rejected")

    def _mark(self, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        def store(run: Run, path: str) -> Any:
            places = scratch_layer(QgsWkbTypes.displayString(shape.wkbType()), shape)
            places.setCrs(crs)
            return run("mark", CAMPAIGN=path, PLACES=places)

        if self.session.path:
            self.commit(None, store)
            self.display()
            self.setFocus()
