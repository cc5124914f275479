"""The page that shows where a campaign stands, and takes it to the field and back."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..core import options
from . import actions
from .charts import BLUE, ORANGE, Bar, LineChart, Series
from .session import Session
from .widgets import button, column, fill, folded, form, narrow, number, row, strong, text
from .words import tr
from .worker import Run

if TYPE_CHECKING:
    from ..jobs import Overview

MOST_BARS, MOST_LINES = 15, 6


class ProgressPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._chart, self._outlook = LineChart("rounds", tr("Round"), 10), text(name="outlook")
        self._count, self._bars = strong(text(name="label count")), column()
        self._bars.layout().setSpacing(0)
        self._counted: object = None
        self._format = narrow(QComboBox(objectName="format"))
        for name, title in (
            ("qfield", tr("QField or Mergin kit")),
            ("pdf", tr("Printed sheet")),
            ("gpx", "GPX"),
            ("csv", "CSV"),
            ("shapefile", tr("Shapefile")),
            ("kml", "KML"),
        ):
            self._format.addItem(title, name)
        self._export = button("export", tr("Export"), self._export_round)
        self._returned = QgsFileWidget()
        self._returned.setObjectName("returned")
        self._returned.setDialogTitle(tr("Choose what came home"))
        self._returned.lineEdit().setPlaceholderText(tr("A kit's zip or .qgs, GPX, table…"))
        self._receipt = text(name="receipt")
        self._unrecord = button("undo recording", tr("Undo this recording"), self._undo)
        self._step: int | None = None
        self._margin = number("margin", options.MARGIN_POINTS, 0.5, 50, 1, "%")
        self._assess = button("assess", tr("Assess"), self._assess_map)
        self._accuracy = text(name="accuracy")
        validation = column(
            text(
                tr(
                    "Draw a random sample when the map is good enough. Export it, label all of "
                    "it, record it, and assess."
                )
            ),
            form((tr("Margin of error"), self._margin)),
            row(button("sample", tr("Draw a sample"), self._draw_sample), self._assess),
            self._accuracy,
        )
        self._hint = text(tr("Start a campaign first, or open one."))
        trips = (
            row(self._format, self._export),
            row(self._returned, button("record", tr("Record"), self._record)),
        )
        for each in trips:
            each.layout().setStretch(0, 2)
            each.layout().setStretch(1, 1)
        self._body = column(
            *trips,
            self._receipt,
            self._unrecord,
            self._outlook,
            self._chart,
            self._count,
            self._bars,
            folded(tr("Accuracy to publish"), validation),
        )
        fill(self, self._hint, self._body)
        session.switched.connect(self._reset)
        session.updated.connect(self._update)
        self._reset()

    def _reset(self) -> None:
        self._show_receipt([], None)
        self._accuracy.clear()
        self._update()

    def _update(self) -> None:
        overview = self._session.overview
        self._hint.setVisible(overview is None)
        self._body.setVisible(overview is not None)
        if overview is None:
            return
        self._export.setEnabled(bool(overview.stops))
        self._assess.setEnabled(overview.has_sample)
        figures = overview.outlooks.items()
        self._chart.plot(
            Series(
                tr("Accuracy, %"), BLUE, [(n, 100 * o.accuracy) for n, o in figures if o.accuracy]
            ),
            Series(
                tr("Map changed, %"),
                ORANGE,
                [(n, 100 * o.changed) for n, o in figures if o.changed is not None],
            ),
        )
        self._outlook.setText(_outlook(overview))
        if overview.classes != self._counted:
            self._counted = overview.classes
            self._show_counts(overview)

    def _show_counts(self, overview: Overview) -> None:
        self._count.setText(
            tr("Labels: {count:,}", count=sum(each.labels for each in overview.classes))
        )
        for old in self._bars.findChildren(Bar):
            old.setParent(None)
        classes = sorted(overview.classes, key=lambda each: -each.labels)[:MOST_BARS]
        for name, colour, count in classes:
            self._bars.layout().addWidget(
                Bar(colour, count / (classes[0].labels or 1), name, f"{count:,}")
            )

    def _export_round(self) -> None:
        """On this thread, which a kit's project needs. It takes about a second."""
        folder = str(Path(self._session.path).with_name("export"))
        given = {
            "CAMPAIGN": self._session.path,
            "FORMAT": self._format.currentData(),
            "OUTPUT": folder,
        }
        if self._session.do_now(lambda run: run("export", **given)):
            self._session.say(tr("The round is in"), Qgis.MessageLevel.Success, folder)

    def _record(self) -> None:
        if file := self._returned.filePath().strip():
            actions.record(self._session, self._recorded, KIT=file)
        else:
            self._session.say(
                tr("Choose the file that came home first."), Qgis.MessageLevel.Warning
            )

    def _recorded(self, made: dict[str, Any], run: Run) -> None:
        self._returned.setFilePath("")
        self._show_receipt([run.notes[0], *run.warnings], made["STEP"])

    def _show_receipt(self, lines: list[str], step: int | None) -> None:
        more = [tr("{count} more are in the log.", count=len(lines) - MOST_LINES)] * (
            len(lines) > MOST_LINES
        )
        self._receipt.setText("\n".join([*lines[:MOST_LINES], *more]))
        self._receipt.setVisible(bool(lines))
        self._step = step
        self._unrecord.setVisible(step is not None)

    def _undo(self) -> None:
        step, session = self._step, self._session
        self._show_receipt([], None)
        session.do(
            tr("Undoing"),
            lambda run, path: run("undo", CAMPAIGN=path, STEP=step),
            lambda *_: actions.make_map(session),
        )

    def _draw_sample(self) -> None:
        session, margin = self._session, self._margin.value()

        def show(made: dict[str, Any], run: Run) -> None:
            words = tr(
                "The sample has {points} points, and takes {days} days.",
                points=made["STOP_COUNT"],
                days=made["DAYS"],
            )
            self._accuracy.setText(words)
            actions.show_round(session)

        if not session.worker.has(title := tr("Drawing the sample")):
            session.do(
                title, lambda run, path: run("validationsample", CAMPAIGN=path, MARGIN=margin), show
            )

    def _assess_map(self) -> None:
        report = str(Path(self._session.path).with_name("accuracy.html"))

        def show(made: dict[str, Any], run: Run) -> None:
            figures = {name.lower(): made[name] for name in ("ACCURACY", "LOW", "HIGH")}
            self._accuracy.setText(
                tr(
                    "The sampled map is {accuracy:.1%} right: {low:.1%} to {high:.1%}, at 95 %.",
                    **figures,
                )
            )
            self._session.say(tr("The report is in"), Qgis.MessageLevel.Success, report)

        self._session.do(
            tr("Assessing"), lambda run, path: run("assess", CAMPAIGN=path, REPORT=report), show
        )


def _outlook(overview: Overview) -> str:
    latest = overview.outlooks[max(overview.outlooks)] if overview.outlooks else None
    if latest is None or latest.accuracy is None:
        if overview.has_tiles:
            return tr("Stop when the map hardly changes from round to round.")
        return tr("An estimate of the accuracy comes after 60 labelled stops, with the model gp.")
    words = tr(
        "The map is about {accuracy:.0%} right, give or take 7 points.", accuracy=latest.accuracy
    )
    if latest.gain is not None:
        words += " " + tr("Another day would add about {gain:.1f} points.", gain=100 * latest.gain)
    return words
