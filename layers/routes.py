"""Styles for stops and routes: dark on white, so that they stand out on any basemap."""

from __future__ import annotations

from qgis.core import (
    QgsFontMarkerSymbolLayer,
    QgsLineSymbol,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRuleBasedRenderer,
    QgsSimpleLineSymbolLayer,
    QgsSingleSymbolRenderer,
    QgsSymbolLayer,
    QgsVectorLayer,
)

INK = "#10306b"


def style_stops(layer: QgsVectorLayer) -> None:
    """A disc with the stop's number. It is part of the symbol, so none is ever dropped."""
    disc = {"size": "4.6", "color": "white", "outline_color": INK, "outline_width": "0.45"}
    symbol = QgsMarkerSymbol.createSimple(disc)
    number = QgsFontMarkerSymbolLayer.create(
        {"font": "Sans Serif", "chr": "1", "size": "2.6", "color": INK}
    )
    number.setDataDefinedProperty(
        QgsSymbolLayer.Property.PropertyCharacter, QgsProperty.fromField("seq")
    )
    symbol.appendSymbolLayer(number)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    layer.setDisplayExpression("'Stop ' || \"seq\"")


def style_route(layer: QgsVectorLayer) -> None:
    """A cased line with an arrow on each leg, and a star at home."""
    arrow = _markers("centralpoint", "filled_arrowhead", INK, 4, offset="0.8,0")
    star = _markers("firstvertex", "star", "#f28522", 7, rotate=False)
    star.setRenderingPass(1)  # above the last leg, which ends there
    line, home = _line(_stroke("white", 1.3), _stroke(INK, 0.6), arrow), _line(star)
    root = QgsRuleBasedRenderer.Rule(None)
    root.appendChild(QgsRuleBasedRenderer.Rule(line, label="Route"))
    root.appendChild(QgsRuleBasedRenderer.Rule(home, filterExp='"leg" = 1', label="Home"))
    layer.setRenderer(QgsRuleBasedRenderer(root))


def _line(*layers: QgsSymbolLayer) -> QgsLineSymbol:
    """In QGIS 3.22 the constructor does not take over its layers, and Python would free them."""
    symbol = QgsLineSymbol()
    symbol.deleteSymbolLayer(0)
    for layer in layers:
        symbol.appendSymbolLayer(layer)
    return symbol


def _stroke(colour: str, millimetres: float) -> QgsSymbolLayer:
    return QgsSimpleLineSymbolLayer.create({"line_color": colour, "line_width": str(millimetres)})


def _markers(
    placement: str,
    shape: str,
    colour: str,
    millimetres: float,
    offset: str = "0,0",
    rotate: bool = True,
) -> QgsSymbolLayer:
    marker = {"name": shape, "color": colour, "size": str(millimetres), "offset": offset}
    markers = QgsMarkerLineSymbolLayer.create({"placement": placement, "rotate": str(int(rotate))})
    markers.setSubSymbol(
        QgsMarkerSymbol.createSimple({**marker, "outline_color": "white", "outline_width": "0.25"})
    )
    return markers
