"""Styles for a campaign's own tables."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)


def style_labels(layer: QgsVectorLayer, classes: Sequence[tuple[str, str, int]]) -> None:
    """A diamond in its class's colour, for each (name, colour, count). Others are grey."""
    looks = [(name, colour, name) for name, colour, _ in classes]
    categories = [
        QgsRendererCategory(value, _marker("diamond", colour, "black", 2.8), title)
        for value, colour, title in (*looks, ("", "#9aa3af", "mixed or unsure"))
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))


def style_missed(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_marker("cross_fill", "#d55e00", "white", 4.4, 45)))


def style_pins(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_marker("circle", "#f28522", "white", 6.4)))


def style_no_go(layer: QgsVectorLayer) -> None:
    look = {
        "color": "#d55e00",
        "style": "b_diagonal",
        "outline_color": "#d55e00",
        "outline_width": "0.6",
    }
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(look)))


def style_acquired(layer: QgsVectorLayer) -> None:
    dark, light = (
        QgsFillSymbol.createSimple({"style": "no", "outline_color": ink, "outline_width": width})
        for ink, width in (("#333333", "0.7"), ("white", "0.35"))
    )
    dark.appendSymbolLayer(light.symbolLayer(0).clone())
    layer.setRenderer(QgsSingleSymbolRenderer(dark))


def _marker(
    shape: str, fill: str, outline: str, millimetres: float, angle: int = 0
) -> QgsMarkerSymbol:
    look = {"name": shape, "color": fill, "outline_color": outline, "size": str(millimetres)}
    return QgsMarkerSymbol.createSimple({**look, "angle": str(angle), "outline_width": "0.25"})
