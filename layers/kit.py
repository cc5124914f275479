"""A kit's project: its form, its map, and only relative paths."""

from __future__ import annotations

import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDefaultValue,
    QgsEditorWidgetSetup,
    QgsMapLayer,
    QgsMapSettings,
    QgsProject,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ..geodata.campaign.classes import MIXED, UNSURE
from ..geodata.campaign.reports import DESK, SEEN, VISITED
from ..geodata.handouts.handout import Handout
from ..geodata.handouts.kit import write_kit_data
from .field_map import extent_of, field_layers

CAPTIONS = {
    "stop_id": "Stop",
    "day": "Day",
    "arrive": "Arrive after",
    "predicted": "Predicted",
    "class": "Class",
    "new_class": "A class that is not in the list",
    "unreached": "Could not reach",
    "how": "How",
    "photo": "Photo",
    "note": "Note",
    "who": "Your name",
}
READ_ONLY = ("stop_id", "day", "arrive", "predicted")
WAYS = {"Visited": VISITED, "Seen from a distance": SEEN, "From the desk": DESK}
# QField's own receiver first, as its `position` follows the crosshair; then Mergin Maps'.
HERE = "coalesce(@gnss_coordinate, @position_coordinate)"
AT_EACH_EDIT = {
    "time": "now()",
    "who": 'coalesce("who", @cloud_username, @mergin_username)',
    "gps_m": 'coalesce("gps_m", @gnss_horizontal_accuracy, @position_horizontal_accuracy)',
    "stood_lat": f'coalesce("stood_lat", y({HERE}))',
    "stood_lon": f'coalesce("stood_lon", x({HERE}))',
}


def write_kit(handout: Handout, folder: Path) -> None:
    """QField loses edits when a kit has the name of an earlier one, so each has a random tag."""
    handout = replace(handout, name=f"{handout.name}-{secrets.token_hex(3)}")
    kit = folder / handout.name
    (kit / "DCIM").mkdir(parents=True)
    layers = field_layers(write_kit_data(handout, kit))
    _shape_form(layers[0], handout)
    project = QgsProject()
    try:
        crs = QgsCoordinateReferenceSystem.fromWkt(handout.stops.crs)
        project.setTitle(handout.title)
        project.setCrs(crs)
        project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(extent_of(handout), crs))
        project.writeEntryBool("Paths", "/Absolute", False)
        for layer in layers:
            if layer is not layers[0]:
                layer.setFlags(QgsMapLayer.LayerFlag.Removable)  # so that a tap finds only stops
            project.addMapLayer(layer, False)
            project.layerTreeRoot().addLayer(layer)
        project.writeProject.connect(lambda document: _add_canvas(document, handout, crs))
        file = kit / f"{handout.name}.qgs"
        if not (project.write(str(file)) and file.read_bytes().rstrip().endswith(b"</qgis>")):
            raise RuntimeError(project.error() or "the project was cut short")
    finally:
        project.clear()
    for leftover in (*kit.glob("*_attachments.zip"), *kit.glob("*.aux.xml")):
        leftover.unlink()


def _shape_form(stops: QgsVectorLayer, handout: Handout) -> None:
    answers = dict.fromkeys([*(each.name for each in handout.classes), MIXED, UNSURE])
    widgets: dict[str, tuple[str, dict[str, Any]]] = {
        "class": ("ValueMap", {"map": [{name: name} for name in answers]}),
        "how": ("ValueMap", {"map": [{caption: way} for caption, way in WAYS.items()]}),
        "unreached": ("CheckBox", {}),
        "photo": (
            "ExternalResource",
            {"RelativeStorage": 1, "DocumentViewer": 1, "FileWidget": True},
        ),
        "note": ("TextEdit", {"IsMultiline": True}),
    }
    crew = handout.stops.rows[0].values["crew"]
    when_new = {"uuid": "uuid('WithoutBraces')", "unreached": "false", "crew": str(crew or "NULL")}
    form = stops.editFormConfig()
    for index, name in enumerate(stops.fields().names()):
        usual: tuple[str, dict[str, Any]] = ("TextEdit" if name in CAPTIONS else "Hidden", {})
        stops.setEditorWidgetSetup(index, QgsEditorWidgetSetup(*widgets.get(name, usual)))
        stops.setFieldAlias(index, CAPTIONS.get(name, ""))
        form.setReadOnly(index, name in READ_ONLY)
        if expression := AT_EACH_EDIT.get(name) or when_new.get(name):
            stops.setDefaultValueDefinition(
                index, QgsDefaultValue(expression, name in AT_EACH_EDIT)
            )
    stops.setEditFormConfig(form)


def _add_canvas(document: Any, handout: Handout, crs: QgsCoordinateReferenceSystem) -> None:
    """A project that is written without a window has none, and the apps would open on nothing."""
    settings = QgsMapSettings()
    settings.setDestinationCrs(crs)
    settings.setExtent(extent_of(handout))
    canvas = document.createElement("mapcanvas")
    canvas.setAttribute("name", "theMapCanvas")
    document.documentElement().appendChild(canvas)
    settings.writeXml(canvas, document)
