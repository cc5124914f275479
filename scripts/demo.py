"""Map the sample and plan a day on it, through QGIS. Leaves layers, a project and a picture."""

import shutil
import sys
from pathlib import Path

from headless import headless_qgis
from qgis.core import (
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutSize,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

from truthtrail.layers.sample import SAMPLE

CREDIT = "Landsat 7 over Raleigh. North Carolina data set (Mitasova, Neteler, OSGeo), CC BY-SA 3.0."


def run_algorithms(folder: Path) -> str:
    import processing

    for name in ("image.tif", "labels.gpkg"):
        shutil.copy(SAMPLE / name, folder)
    files = {"IMAGE": "image.tif", "LABELS": "labels.gpkg"}
    rasters = {"CLASSES": "classes.tif", "ENTROPY": "entropy.tif"}
    vectors = {"STOPS": "stops.shp", "ROUTE": "route.shp"}

    def run(algorithm: str, outputs: dict[str, str], **settings) -> dict:
        paths = {name: str(folder / file) for name, file in {**files, **outputs}.items()}
        return processing.run(algorithm, {**paths, "CLASS_FIELD": "class", **settings})

    run("truthtrail:map", rasters)
    day = run("truthtrail:plan", vectors, HOME="-78.69,35.75 [EPSG:4326]", SPEED=15)
    return f"{day['STOP_COUNT']} stops, {day['KM']:.0f} km, {day['HOURS']:.1f} hours"


def add_layers(project: QgsProject, folder: Path) -> dict:
    """The layers by name, each with the style that was stored beside it."""
    layers = {
        "image": QgsRasterLayer(str(folder / "image.tif"), "Image"),
        "classes": QgsRasterLayer(str(folder / "classes.tif"), "Classes"),
        "entropy": QgsRasterLayer(str(folder / "entropy.tif"), "Entropy"),
        "labels": QgsVectorLayer(str(folder / "labels.gpkg"), "Labels"),
        "route": QgsVectorLayer(str(folder / "route.shp"), "Route"),
        "stops": QgsVectorLayer(str(folder / "stops.shp"), "Stops"),
    }
    for layer in layers.values():
        project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, False))
    project.layerTreeRoot().findLayer(layers["entropy"]).setItemVisibilityChecked(False)
    image = layers["image"]
    project.setCrs(image.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(image.extent(), image.crs()))
    return layers


def lay_out(project: QgsProject, layers: dict, summary: str) -> QgsPrintLayout:
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName("Tomorrow")
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(358, 158))

    def place(item, *millimetres):
        layout.addLayoutItem(item)
        item.attemptSetSceneRect(QRectF(*millimetres))
        return item

    for left, title, names in (
        (4, f"The map from {layers['labels'].featureCount()} labels", ["classes", "image"]),
        (158, f"Its entropy, and tomorrow: {summary}", ["stops", "route", "entropy", "image"]),
    ):
        place(QgsLayoutItemLabel(layout), left, 4, 150, 7).setText(title)
        panel = place(QgsLayoutItemMap(layout), left, 11, 150, 137.5)
        panel.setLayers([layers[name] for name in names])
        panel.setKeepLayerSet(True)
        panel.zoomToExtent(layers["image"].extent().scaled(1.04))  # room for stops at the edge
    place(QgsLayoutItemLabel(layout), 4, 151, 300, 6).setText(CREDIT)
    legend = place(QgsLayoutItemLegend(layout), 310, 9, 46, 140)
    legend.setAutoUpdateModel(False)
    for name in ("image", "labels", "stops"):
        legend.model().rootGroup().removeLayer(layers[name])
    for name in ("classes", "entropy"):  # without the row that names the band
        node = legend.model().rootGroup().findLayer(layers[name])
        rows = len(legend.model().layerLegendNodes(node))
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, rows)))
        legend.model().refreshLayerLegend(node)
    project.layoutManager().addLayout(layout)
    return layout


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    summary = run_algorithms(folder)
    project = QgsProject.instance()
    layout = lay_out(project, add_layers(project, folder), summary)
    picture = QgsLayoutExporter(layout).renderPageToImage(0, dpi=110)
    if not (picture.save(str(folder / "demo.png")) and project.write(str(folder / "demo.qgz"))):
        sys.exit(f"The picture or the project cannot be written in {folder}.")
    print(f"{summary}. Look at {folder / 'demo.png'}, or open {folder / 'demo.qgz'} in QGIS.")


if __name__ == "__main__":
    with headless_qgis():
        main(Path(sys.argv[1]).resolve())
