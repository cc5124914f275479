"""The map that a crew sees, on a phone or on paper."""

from __future__ import annotations

from qgis.core import (
    QgsContrastEnhancement,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsRasterLayer,
    QgsRectangle,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor, QFont

from ..geodata.handouts.handout import Handout
from ..geodata.handouts.kit import KitFiles
from .routes import INK, cased_line, style_route

STATES = (  # of a stop: its title, its filter and its colour
    ("Labelled", 'coalesce("class", "new_class") IS NOT NULL', "#b5dd7e"),
    ("Could not reach", 'coalesce("class", "new_class") IS NULL AND "unreached"', "#f0a0a8"),
    ("To do", "ELSE", "white"),
)


def field_layers(files: KitFiles) -> list[QgsMapLayer]:
    """The stops, and then what is drawn under them."""
    layers = [QgsVectorLayer(str(files.stops), "Stops")]
    root = QgsRuleBasedRenderer.Rule(None)
    for title, condition, colour in STATES:
        dot = {"size": "2.8", "color": colour, "outline_color": INK, "outline_width": "0.45"}
        symbol = QgsMarkerSymbol.createSimple(dot)
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp=condition, label=title))
    layers[0].setRenderer(QgsRuleBasedRenderer(root))
    layers[0].setLabeling(_numbers())
    layers[0].setLabelsEnabled(True)
    layers[0].setDisplayExpression("coalesce('Stop ' || \"stop_id\", 'Extra point')")
    if files.route.exists():
        layers.append(QgsVectorLayer(str(files.route), "Route"))
        style_route(layers[-1])
    if files.sites.exists():
        layers.append(QgsVectorLayer(str(files.sites), "Sites"))
        layers[-1].setRenderer(QgsSingleSymbolRenderer(cased_line("#d6204e")))
    for layer in layers[1:]:
        layer.setReadOnly(True)
    if files.image.exists():
        layers.append(QgsRasterLayer(str(files.image), "Image"))
        unchanged = QgsContrastEnhancement.ContrastEnhancementAlgorithm.NoEnhancement
        layers[-1].setContrastEnhancement(unchanged)
    return layers


def _numbers() -> QgsVectorLayerSimpleLabeling:
    """Beside their stops, where they hide neither the ground nor each other."""
    halo, look, settings = QgsTextBufferSettings(), QgsTextFormat(), QgsPalLayerSettings()
    halo.setEnabled(True)
    halo.setSize(0.9)
    look.setFont(QFont("Sans Serif", -1, QFont.Weight.Bold))
    look.setSize(8)
    look.setColor(QColor(INK))
    look.setBuffer(halo)
    settings.setFormat(look)
    settings.fieldName, settings.dist, settings.displayAll = "stop_id", 1.8, True
    return QgsVectorLayerSimpleLabeling(settings)


def extent_of(handout: Handout) -> QgsRectangle:
    """Around the stops and the route, with a margin."""
    vertices = handout.vertices
    extent = QgsRectangle(*vertices.min(axis=0).tolist(), *vertices.max(axis=0).tolist())
    extent.grow(0.06 * max(extent.width(), extent.height()) or 100 / handout.metres_in_unit)
    return extent
