"""Styles for a map's rasters. Each lets a basemap show through."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.core import (
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

# As #aarrggbb. Lightness falls steadily, so the ramps read in grey and without colour vision.
ENTROPY_RAMP = ("#00fff3b0", "#30fdd26e", "#70f5853f", "#a0b8326e", "#d0320a5e")
PROBABILITY_RAMP = ("#00ffffff", "#9060b0c8", "#f016347a")


def style_image(layer: QgsRasterLayer) -> None:
    """QGIS leaves 8-bit colours as they are, which for a satellite's is very dark."""
    stretch = QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
    limits = QgsRasterMinMaxOrigin.Limits.CumulativeCut
    layer.setContrastEnhancement(stretch, limits, layer.extent(), 20_000)


def style_classes(layer: QgsRasterLayer, legend: Sequence[tuple[int, str, str]]) -> None:
    """A colour and a name for each (code, name, colour)."""
    entries = [
        QgsPalettedRasterRenderer.Class(code, QColor(colour), name) for code, name, colour in legend
    ]
    renderer = QgsPalettedRasterRenderer(layer.dataProvider(), 1, entries)
    renderer.setOpacity(0.75)
    layer.setRenderer(renderer)


def style_entropy(layer: QgsRasterLayer, class_count: int) -> None:
    """Clear where the model is sure, dark where it has no idea. Rounds share one scale."""
    _ramp(layer, ENTROPY_RAMP, round(math.log(class_count), 2))


def style_probabilities(layer: QgsRasterLayer) -> None:
    """The first class's probability. The layer's properties choose another band by name."""
    _ramp(layer, PROBABILITY_RAMP, 1)


def _ramp(layer: QgsRasterLayer, colours: Sequence[str], highest: float) -> None:
    stops = [QgsGradientStop(i / (len(colours) - 1), QColor(c)) for i, c in enumerate(colours)]
    gradient = QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])
    function = QgsColorRampShader(0, highest, gradient)
    function.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(
                s.offset * highest, s.color, f"{s.offset * highest:.2f}"
            )
            for s in stops
        ]
    )
    shader = QgsRasterShader(0, highest)
    shader.setRasterShaderFunction(function)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(highest)
    layer.setRenderer(renderer)
