"""The sample scene as layers."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsFeatureRequest,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsRasterLayer,
    QgsVectorLayer,
)

from .rasters import style_image

SAMPLE = Path(__file__).parents[1] / "sample"


def sample_layers() -> list[QgsMapLayer]:
    """The image, and a copy of the labels in memory, so that edits leave the sample whole."""
    image = QgsRasterLayer(str(SAMPLE / "image.tif"), "Sample image")
    style_image(image)
    stored = QgsVectorLayer(str(SAMPLE / "labels.gpkg"), "Sample labels")
    labels = stored.materialize(QgsFeatureRequest())
    diamond = {"name": "diamond", "size": "3", "color": "#f2c744", "outline_color": "black"}
    labels.renderer().setSymbol(QgsMarkerSymbol.createSimple(diamond))
    return [image, labels]
