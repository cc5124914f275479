"""Keeping a style with its file, so that the layer looks the same wherever it is opened."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsMapLayer

from ..core.options import STYLE_MARK


def store_style(layer: QgsMapLayer) -> None:
    """Make the layer's style its file's default, unless the user has one there."""
    file = Path(layer.source().partition("|")[0])
    if layer.providerType() not in ("gdal", "ogr"):
        return
    layer.setCustomProperty(STYLE_MARK, True)
    if file.suffix.lower() == ".gpkg":
        if layer.listStylesInDatabase()[0] <= 0:
            layer.saveStyleToDatabase("TruthTrail", "", True, "")
    elif not file.with_suffix(".qml").exists():
        layer.saveNamedStyle(str(file.with_suffix(".qml")))
