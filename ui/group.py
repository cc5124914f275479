"""A campaign's layers in the project: one group, which each round brings up to date."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataProvider,
    QgsDataSourceUri,
    QgsDatumTransform,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsLayerTreeNode,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..layers import campaign, routes, tiles
from ..layers.rasters import style_image
from .words import tr

if TYPE_CHECKING:
    from ..jobs import Overview

ROLE = "truthtrail/role"
ROLES = (  # from the top down
    *("missed", "stops", "pins", "route", "labels", "no_go", "to_label", "to_acquire", "acquired"),
    *("entropy", "classes", "basemap", "image"),
)
BASEMAP_SETTING, OPENSTREETMAP = (
    "truthtrail/basemap",
    "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
)


MADE_HERE = re.compile(r"(classes|entropy|order)-(\d+-\d+-[a-z]+|[0-9a-f]{6})\.(tif|gpkg)")


class Wanted(NamedTuple):
    title: str
    source: str
    provider: str = "ogr"
    style: Callable[[Any], None] | None = None  # else the one that is stored with it
    content: object = None  # whatever changes when it must be drawn anew
    is_shown: bool = True  # at first


class Group(QObject):
    """Layers are added one to a turn of the event loop, so that the canvas stays alive.

    One that the user has removed stays away until it has something new to show.
    """

    changed = pyqtSignal()

    def __init__(self, iface: QgisInterface, parent: QObject) -> None:
        super().__init__(parent)
        self._iface, self._name = iface, ""
        self._shown: dict[str, tuple[str, object]] = {}
        self._due: dict[str, Wanted] = {}
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._place_next)

    @property
    def is_busy(self) -> bool:
        return bool(self._due)

    def show(self, overview: Overview) -> None:
        project = QgsProject.instance()
        if not project.mapLayers():
            project.setCrs(QgsCoordinateReferenceSystem.fromWkt(overview.crs))
        if not self._name and (node := self._node()) is not None:
            layers = [each.layer() for each in node.findLayers() if role_of(each.layer())]
            if not any(Path(each.source().split("|")[0]) == Path(overview.path) for each in layers):
                self.remove()  # they are another campaign's
        self._name = Path(overview.path).stem
        for role, wanted in _layers_of(overview):
            self.offer(role, wanted)

    def offer(self, role: str, wanted: Wanted) -> None:
        if self._shown.get(role) != (wanted.source, wanted.content):
            self._shown[role], self._due[role] = (wanted.source, wanted.content), wanted
            self._timer.start(5)

    def is_visible(self, role: str) -> bool:
        node = self._layer_node(role)
        return node is not None and bool(node.itemVisibilityChecked())

    def has(self, role: str) -> bool:
        return self._layer_node(role) is not None

    def set_visible(self, role: str, is_visible: bool) -> None:
        if (node := self._layer_node(role)) is not None:
            node.setItemVisibilityChecked(is_visible)
        elif role in self._due:
            self._due[role] = self._due[role]._replace(is_shown=is_visible)
        elif role == "basemap" and is_visible:
            uri = QgsDataSourceUri()
            address = QgsSettings().value(BASEMAP_SETTING, OPENSTREETMAP)
            for name, value in (("type", "xyz"), ("zmax", "19"), ("url", address)):
                uri.setParam(name, value)
            source = bytes(uri.encodedUri()).decode()
            _accept_usual_datum_shift()
            self._place(role, Wanted("OpenStreetMap", source, "wms", _credit_openstreetmap))
        self.changed.emit()

    def forget(self) -> None:
        """The layers stay in the project."""
        self._name, self._shown, self._due = "", {}, {}

    def remove(self) -> None:
        """Our layers, and the group unless others are in it. One with unsaved edits stays."""
        for layer in [node.layer() for node in map(self._layer_node, ROLES) if node is not None]:
            if isinstance(layer, QgsVectorLayer) and layer.isModified():
                layer.removeCustomProperty(ROLE)
            else:
                QgsProject.instance().removeMapLayer(layer)
        if (group := self._node()) is not None and not group.children():
            group.parent().removeChildNode(group)
        elif group is not None:
            group.removeCustomProperty(ROLE)
        self._iface.mapCanvas().refresh()

    def _place_next(self) -> None:
        if not self._due:
            self._timer.stop()
            return
        role = next(iter(self._due))
        try:
            self._place(role, self._due.pop(role))
        finally:
            self.changed.emit()

    def _place(self, role: str, wanted: Wanted) -> None:
        node = self._layer_node(role)
        layer, was_expanded = (None, False) if node is None else (node.layer(), node.isExpanded())
        old = Path("" if layer is None else layer.source())
        if layer is None:
            kind = QgsVectorLayer if wanted.provider == "ogr" else QgsRasterLayer
            layer = kind(wanted.source, wanted.title, wanted.provider)
        elif (subset := wanted.source.partition("|subset="))[1] and layer.source().startswith(
            subset[0]
        ):
            layer.setSubsetString(subset[2])  # far quicker than opening the file anew
        elif layer.source() != wanted.source:
            options = QgsDataProvider.ProviderOptions()
            layer.setDataSource(
                wanted.source, layer.name(), wanted.provider, options, not wanted.style
            )
        elif not layer.isEditable():
            layer.reload()
        if not layer.isValid():
            return
        if wanted.style:
            wanted.style(layer)
        layer.setCustomProperty(ROLE, f"{role} {layer.id()}")
        if node is None:
            self._insert(role, layer, wanted.is_shown)
        elif role == "classes" and was_expanded:
            _expand(node)
        layer.triggerRepaint()
        if role in ("classes", "entropy", "to_acquire") and MADE_HERE.fullmatch(old.name):
            _delete_unused(old)

    def _insert(self, role: str, layer: QgsMapLayer, is_shown: bool) -> None:
        project = QgsProject.instance()
        if (group := self._node()) is None:
            group = project.layerTreeRoot().insertGroup(0, f"TruthTrail: {self._name}")
            group.setCustomProperty(ROLE, "group")
        node = QgsLayerTreeLayer(project.addMapLayer(layer, False))
        node.setItemVisibilityChecked(is_shown)
        node.setExpanded(role in ("classes", "entropy") and is_shown)
        above = [
            each
            for each in group.findLayers()
            if role_of(each.layer()) in ROLES[: ROLES.index(role)]
        ]
        group.insertChildNode(len(above), node)
        if len(group.children()) == 1:
            _expand(group)

    def _node(self) -> QgsLayerTreeGroup | None:
        groups = QgsProject.instance().layerTreeRoot().findGroups(True)
        return next((group for group in groups if group.customProperty(ROLE)), None)

    def _layer_node(self, role: str) -> QgsLayerTreeLayer | None:
        nodes = QgsProject.instance().layerTreeRoot().findLayers()
        return next((node for node in nodes if role_of(node.layer()) == role), None)


def _layers_of(overview: Overview) -> Iterator[tuple[str, Wanted]]:
    def table(name: str, subset: str = "") -> str:
        return f"{overview.path}|layername={name}" + f"|subset={subset}" * bool(subset)

    if overview.image and not _is_in_project(overview.image.path):
        yield "image", Wanted(tr("Image"), overview.image.path, "gdal", style_image)
    style = partial(campaign.style_labels, classes=overview.classes)
    yield (
        "labels",
        Wanted(tr("Labels"), table("labels"), "ogr", style, (overview.version, overview.classes)),
    )
    if overview.has_tiles:
        ids = ", ".join(
            str(s.site_id) for s in overview.stops if s.site_id is not None and not s.answer
        )
        yield (
            "acquired",
            Wanted(
                tr("Acquired"),
                table("acquired"),
                "ogr",
                campaign.style_acquired,
                overview.sizes["acquired"],
            ),
        )
        yield (
            "to_label",
            Wanted(
                tr("To label"), table("sites", f"rowid IN ({ids})"), "ogr", tiles.style_to_label
            ),
        )
    if overview.round and (overview.is_sample or not overview.has_tiles):
        latest = f'"round" = {overview.round}'
        yield "route", Wanted(tr("Route"), table("routes", latest), "ogr", routes.style_route)
        yield "stops", Wanted(tr("Stops"), table("stops", latest), "ogr", routes.style_stops)
    for name, title, look in (
        ("missed", tr("Missed or rejected"), campaign.style_missed),
        ("pins", tr("Pins"), campaign.style_pins),
        ("no_go", tr("No-go areas"), campaign.style_no_go),
    ):
        if overview.sizes[name] or any(
            role_of(n.layer()) == name for n in QgsProject.instance().layerTreeRoot().findLayers()
        ):
            yield name, Wanted(title, table(name), "ogr", look, overview.sizes[name])


def _is_in_project(image: str) -> bool:
    """By its name, as the campaign may have a copy of it."""
    layers = QgsProject.instance().mapLayers().values()
    return any(
        Path(each.source()).name == Path(image).name and not role_of(each) for each in layers
    )


def role_of(layer: QgsMapLayer | None) -> str:
    """Empty unless it is one of ours. A duplicate inherits the property, but has another ID."""
    role, _, owner = str("" if layer is None else layer.customProperty(ROLE, "")).partition(" ")
    return role if layer is not None and owner == layer.id() else ""


def _expand(node: QgsLayerTreeNode) -> None:
    """The panel folds a node whose rows have changed, and follows only a change of its state."""
    node.setExpanded(False)
    node.setExpanded(True)


def _accept_usual_datum_shift() -> None:
    """Or QGIS would ask which one to use for the basemap."""
    project, web = QgsProject.instance(), QgsCoordinateReferenceSystem("EPSG:3857")
    context = project.transformContext()
    ways = [way for way in QgsDatumTransform.operations(web, project.crs()) if way.isAvailable]
    if ways and not context.hasTransform(web, project.crs()):
        context.addCoordinateOperation(web, project.crs(), ways[0].proj)
        project.setTransformContext(context)


def _credit_openstreetmap(layer: QgsRasterLayer) -> None:
    metadata = layer.metadata()
    metadata.setRights(["© OpenStreetMap contributors"])
    layer.setMetadata(metadata)


def _delete_unused(file: Path) -> None:
    """A file that the dock made and no layer shows, with its style. Windows may still hold it."""
    if not any(Path(each.source()) == file for each in QgsProject.instance().mapLayers().values()):
        for each in (file, file.with_suffix(".qml"), Path(f"{file}.aux.xml")):
            with suppress(OSError):
                each.unlink()
