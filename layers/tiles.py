"""Styles for tiles. They are outlines, so that the analyst sees what to label."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)

from .routes import INK

CLEAR = "0,0,0,0"


def style_tiles(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_symbol(layer, CLEAR, "90,100,115,140", 0.1)))


def style_to_label(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_cased(layer, "#d6204e")))


def style_to_acquire(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_cased(layer, INK)))


def style_predicted(layer: QgsVectorLayer, legend: Sequence[tuple[int, str, str]]) -> None:
    """A colour for each (code, name, colour). A whole-number class has its code as its name."""
    categories = [
        QgsRendererCategory(name, _symbol(layer, colour, CLEAR, 0), name)
        for _, name, colour in legend
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("predicted", categories))
    layer.setOpacity(0.75)


def _cased(layer: QgsVectorLayer, colour: str) -> QgsSymbol:
    symbol, inner = _symbol(layer, CLEAR, "white", 1.3), _symbol(layer, CLEAR, colour, 0.7)
    symbol.appendSymbolLayer(inner.symbolLayer(0).clone())
    return symbol


def _symbol(layer: QgsVectorLayer, fill: str, outline: str, millimetres: float) -> QgsSymbol:
    look = {"color": fill, "outline_color": outline, "outline_width": str(millimetres)}
    if layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry:
        return QgsMarkerSymbol.createSimple(
            {**look, "name": "square", "size": str(2 + 3 * millimetres // 2)}
        )
    return QgsFillSymbol.createSimple({**look, "joinstyle": "miter"})
