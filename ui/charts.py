"""Small charts. They are labels, so that any theme gives them its colour for text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QLabel, QWidget

BLUE, ORANGE = "#3d9bd9", "#e08a00"  # told apart without colour vision, on light and on dark
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Series(NamedTuple):
    title: str
    colour: str
    points: Sequence[tuple[float, float]]


class LineChart(QLabel):
    """Hidden while it has nothing to show. Its x are whole numbers, and its y start at 0."""

    def __init__(self, name: str, x_title: str, lines_high: int) -> None:
        super().__init__(objectName=name)
        self._x_title = x_title
        self.series: list[Series] = []
        self.setFixedHeight(lines_high * self.fontMetrics().height())

    def plot(self, *series: Series) -> None:
        finite = [s._replace(points=[p for p in s.points if math.isfinite(p[1])]) for s in series]
        self.series = [each for each in finite if each.points]
        self.setVisible(bool(self.series))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.series:
            return
        painter, line, ink = (
            QPainter(self),
            self.fontMetrics().height(),
            self.palette().windowText(),
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        xs, ys = zip(*(point for each in self.series for point in each.points))
        first, last = round(min(xs)), max(round(max(xs)), round(min(xs)) + 1)
        ticks = _ticks(min(*ys, 0), max(*ys, 0))
        margin = max(self.fontMetrics().horizontalAdvance(f"{tick:g}") for tick in ticks) + 6
        area = QRectF(margin, 1.7 * line, self.width() - margin - line, self.height() - 3.8 * line)

        def at(x: float, y: float) -> QPointF:
            across, up = (x - first) / (last - first), (y - ticks[0]) / (ticks[-1] - ticks[0])
            return QPointF(area.left() + across * area.width(), area.bottom() - up * area.height())

        faint = QColor(ink.color())
        faint.setAlpha(45)
        for tick in ticks:
            painter.setPen(faint)
            painter.drawLine(at(first, tick), at(last, tick))
            painter.setPen(ink.color())
            painter.drawText(
                QRectF(0, at(0, tick).y() - line, margin - 5, 2 * line), RIGHT, f"{tick:g}"
            )
        for x in range(first, last + 1, math.ceil((last - first) / 8)):
            box = QRectF(at(x, 0).x() - 30, area.bottom() + 2, 60, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(x))
        below = QRectF(area.left(), self.height() - line, area.width(), line)
        painter.drawText(below, Qt.AlignmentFlag.AlignCenter, self._x_title)
        left = 0.0
        for title, colour, points in self.series:
            painter.setPen(ink.color())
            painter.drawText(QRectF(left + line, 0, self.width(), line), LEFT, title)
            painter.fillRect(QRectF(left, line / 2 - 1.5, 0.8 * line, 3), QColor(colour))
            left += 2 * line + self.fontMetrics().horizontalAdvance(title)
            shape = QPolygonF([at(*point) for point in points])
            painter.setPen(QPen(QColor(colour), 2))
            painter.drawPolyline(shape)
            painter.setPen(QPen(QColor(colour), 6, cap=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(shape if len(points) < 30 else QPolygonF())


def paint_bar(widget: QWidget, colour: str, share: float, words: str, figure: str) -> None:
    """A class's swatch, its name and a figure, over a bar as long as its share."""
    painter, line = QPainter(widget), widget.fontMetrics().height()
    box = QRectF(widget.rect()).adjusted(4, 3, -6, -3)
    swatch = QRectF(box.left(), box.center().y() - 0.4 * line, 0.8 * line, 0.8 * line)
    box.setLeft(swatch.right() + 5)
    tint = QColor(BLUE)
    tint.setAlpha(90)
    painter.fillRect(QRectF(box.left(), box.top(), share * box.width(), box.height()), tint)
    painter.fillRect(swatch, QColor(colour))
    painter.setPen(widget.palette().windowText().color())
    painter.drawRect(swatch)
    room = int(box.width()) - widget.fontMetrics().horizontalAdvance(figure) - 8
    words = widget.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, room)
    painter.drawText(box.adjusted(3, 0, 0, 0), LEFT, words)
    painter.drawText(box, RIGHT, figure)


class Bar(QLabel):
    def __init__(self, colour: str, share: float, words: str, figure: str) -> None:
        super().__init__(accessibleName=f"{words}: {figure}")
        self._look = colour, share, words, figure
        self.setFixedHeight(self.fontMetrics().height() + 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        paint_bar(self, *self._look)


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low or 1) / 4
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)]
