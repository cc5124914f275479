"""Clicks on the map, and marks over it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsWkbTypes,
)
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QKeyEvent
from qgis.PyQt.QtWidgets import QAbstractButton

Drawn = Callable[[QgsGeometry, QgsCoordinateReferenceSystem], None]
POLYGON = QgsWkbTypes.GeometryType.PolygonGeometry


class Marker:
    """A ring around a point, or an outline."""

    def __init__(self, canvas: QgsMapCanvas, colour: str) -> None:
        self._canvas, self._band = canvas, QgsRubberBand(canvas, POLYGON)
        self._band.setStrokeColor(QColor(colour))
        self._band.setSecondaryStrokeColor(QColor("black"))
        self._band.setFillColor(QColor(0, 0, 0, 0))
        self._band.setWidth(3)
        self._band.setIconSize(30)

    def show(self, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        with suppress(QgsCsException):
            self._band.setToGeometry(shape, crs)

    def hide(self) -> None:
        self._band.reset(POLYGON)

    def remove(self) -> None:
        self._canvas.scene().removeItem(self._band)


class DrawingTool(QgsMapTool):
    """Takes one point or one polygon while its button is down, and then hands the map back."""

    def __init__(
        self, canvas: QgsMapCanvas, button: QAbstractButton, done: Drawn, is_area: bool
    ) -> None:
        super().__init__(canvas)
        self._button, self._done, self._is_area = button, done, is_area
        self._corners: list[QgsPointXY] = []
        self._sketch, self._before = Marker(canvas, "#d55e00"), canvas.mapTool()
        self.setCursor(Qt.CursorShape.CrossCursor)
        button.setCheckable(True)
        button.clicked.connect(lambda is_down: self.begin() if is_down else self.end())

    def begin(self) -> None:
        if not isinstance(self.canvas().mapTool(), DrawingTool):
            self._before = self.canvas().mapTool()
        self.canvas().setMapTool(self)
        self._button.setChecked(True)

    def end(self) -> None:
        if self.canvas().mapTool() is self:
            self.canvas().unsetMapTool(self)
            if self._before is not None and not sip.isdeleted(self._before):
                self.canvas().setMapTool(self._before)

    def remove(self) -> None:
        self.end()
        self._sketch.remove()
        self.deleteLater()

    def deactivate(self) -> None:
        self._corners = []
        self._sketch.hide()
        self._button.setChecked(False)
        super().deactivate()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._corners:
            self._sketch.show(
                QgsGeometry.fromPolygonXY([[*self._corners, event.mapPoint()]]), self._crs
            )

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        is_left, corners = event.button() == Qt.MouseButton.LeftButton, self._corners
        if is_left and self._is_area:
            corners.append(event.mapPoint())
            return
        self.end()
        if is_left:
            self._done(QgsGeometry.fromPointXY(event.mapPoint()), self._crs)
        elif len(corners) > 2:
            self._done(QgsGeometry.fromPolygonXY([corners]), self._crs)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.end()

    @property
    def _crs(self) -> QgsCoordinateReferenceSystem:
        return self.canvas().mapSettings().destinationCrs()


def zoom_to(canvas: QgsMapCanvas, box: QgsRectangle, crs: QgsCoordinateReferenceSystem) -> None:
    """The view stays as it is if the project's CRS has no place for the box."""
    target = canvas.mapSettings().destinationCrs()
    with suppress(QgsCsException):
        canvas.setExtent(
            QgsCoordinateTransform(crs, target, QgsProject.instance()).transformBoundingBox(box)
        )
        canvas.refresh()
