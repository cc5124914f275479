"""Styles for stops, routes and road faults: dark on white, to stand out on any basemap."""

from __future__ import annotations

from itertools import cycle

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
TOUR_INKS = (INK, "#a31545", "#0b6b3a", "#6a1b9a", "#b34700", "#00707d", "#4e342e")
WALKED = "\"mode\" = 'walk'"


def style_stops(layer: QgsVectorLayer) -> None:
    """A disc with the stop's number. It is part of the symbol, so none is ever dropped."""
    root = QgsRuleBasedRenderer.Rule(None)
    for title, condition, ink in _tours(layer, "Stop"):
        symbol = _disc('"seq"', ink)
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp=condition, label=title))
    if not all(feature["day"] for feature in layer.getFeatures()):
        symbol = _disc("'?'", "#5b5b66")
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp="ELSE", label="No route"))
    layer.setRenderer(QgsRuleBasedRenderer(root))
    layer.setDisplayExpression("'Stop ' || \"seq\"")


def _disc(expression: str, ink: str) -> QgsMarkerSymbol:
    disc = {"size": "4.6", "color": "white", "outline_color": ink, "outline_width": "0.45"}
    symbol = QgsMarkerSymbol.createSimple(disc)
    number = QgsFontMarkerSymbolLayer.create(
        {"font": "Sans Serif", "chr": "1", "size": "2.6", "color": ink}
    )
    number.setDataDefinedProperty(
        QgsSymbolLayer.Property.PropertyCharacter, QgsProperty.fromExpression(expression)
    )
    symbol.appendSymbolLayer(number)
    return symbol


def cased_line(colour: str) -> QgsLineSymbol:
    return _line(*_cased(colour))


def style_route(layer: QgsVectorLayer) -> None:
    """Cased lines, dotted on foot and with an arrow otherwise, and a star at home."""
    modes = layer.uniqueValues(layer.fields().lookupField("mode"))
    root = QgsRuleBasedRenderer.Rule(None)

    def add(title: str, condition: str, *layers: QgsSymbolLayer) -> None:
        root.appendChild(
            QgsRuleBasedRenderer.Rule(_line(*layers), filterExp=condition, label=title)
        )

    for title, condition, ink in _tours(layer, "Route"):
        if modes - {"walk"}:
            arrow = _markers("centralpoint", "filled_arrowhead", ink, 4, offset="0.8,0")
            add(title, f"{condition} AND NOT {WALKED}", *_cased(ink), arrow)
        if "walk" in modes:
            add(f"{title}, on foot", f"{condition} AND {WALKED}", *_cased(ink, "dot"))
    star = _markers("firstvertex", "star", "#f28522", 7, rotate=False)
    star.setRenderingPass(1)  # above the last leg, which ends there
    add("Home", '"leg" = 1', star)
    layer.setRenderer(QgsRuleBasedRenderer(root))


def style_islands(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(cased_line("#d6204e")))


def style_traps(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(cased_line("#e07800")))


def style_gaps(layer: QgsVectorLayer) -> None:
    ring = {"size": "3.4", "color": "0,0,0,0", "outline_color": "#8a1fbf", "outline_width": "0.6"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(ring)))


def _tours(layer: QgsVectorLayer, lone_title: str) -> list[tuple[str, str, str]]:
    """For each day of each crew: its title in the legend, its filter, and its colour."""
    pairs = [(feature["day"], feature["crew"]) for feature in layer.getFeatures()]
    tours = sorted({(day, crew) for day, crew in pairs if day})
    if len(tours) < 2:
        return [(lone_title, '"day" IS NOT NULL', INK)]
    has_crews = any(crew > 1 for _, crew in tours)
    return [
        (f"Day {day}" + f", crew {crew}" * has_crews, f'"day" = {day} AND "crew" = {crew}', ink)
        for (day, crew), ink in zip(tours, cycle(TOUR_INKS))
    ]


def _cased(colour: str, pattern: str = "solid") -> list[QgsSymbolLayer]:
    strokes = (
        {"line_color": "white", "line_width": "1.3"},
        {"line_color": colour, "line_width": "0.6", "line_style": pattern, "capstyle": "round"},
    )
    return [QgsSimpleLineSymbolLayer.create({**s, "joinstyle": "round"}) for s in strokes]


def _line(*layers: QgsSymbolLayer) -> QgsLineSymbol:
    """In QGIS 3.22 the constructor does not take over its layers, and Python would free them."""
    symbol = QgsLineSymbol()
    symbol.deleteSymbolLayer(0)
    for layer in layers:
        symbol.appendSymbolLayer(layer)
    return symbol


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
