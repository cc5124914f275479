"""The page on which a field day is planned."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsReferencedPointXY,
    QgsVectorLayer,
)
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QWidget

from ..core import options
from ..layers.sample import SAMPLE
from . import actions
from .group import role_of
from .session import Session
from .tools import DrawingTool, Marker
from .widgets import (
    LAYERS,
    button,
    column,
    detached,
    fill,
    folded,
    form,
    layer_box,
    narrow,
    number,
    strong,
    text,
)
from .words import hours, tr

if TYPE_CHECKING:
    from ..jobs import Overview

CLASS_FIELDS = ("class", "label", "land_cover", "landcover", "class_name", "cover")


class PlanPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, canvas = session, session.iface.mapCanvas()
        self._home: QgsReferencedPointXY | None = None
        self._plans_at_click = self._is_filled_in = False
        self._image = layer_box("image", LAYERS.RasterLayer, optional=False)
        self._labels = layer_box("labels", LAYERS.PointLayer | LAYERS.PolygonLayer)
        self._field = narrow(QgsFieldComboBox())
        self._names = QLineEdit(
            objectName="class names", placeholderText=tr("forest, water, crops")
        )
        self._labels.layerChanged.connect(self._guess_field)
        self._start = form(
            (tr("Image"), self._image),
            (tr("Labels"), self._labels),
            (tr("Class field"), self._field),
            (tr("More classes"), self._names),
        )
        self._home_button = button("home", tr("Click it on the map"))
        self._tool = DrawingTool(canvas, self._home_button, self._set_home, is_area=False)
        self._marker = Marker(canvas, "#f28522")
        self._numbers = {
            "BUDGET": number("hours", options.BUDGET_HOURS, 0.1, 240, 1, tr("h")),
            "SPEED": number("speed", options.SPEED_KMH, 0.1, 300, 1, tr("km/h")),
            "LABEL_TIME": number("minutes", options.LABEL_MINUTES, 0, 600, 0, tr("min")),
            "DAYS": number("days", 1, 1, 50),
            "CREWS": number("crews", 1, 1, 50),
        }
        self._layers = {
            "ROADS": layer_box("roads", LAYERS.LineLayer),
            "DEM": layer_box("heights", LAYERS.RasterLayer),
            "BARRIERS": layer_box("barriers", LAYERS.LineLayer | LAYERS.PolygonLayer),
            "AREA": layer_box("area", LAYERS.PolygonLayer),
        }
        self._model = QComboBox()
        self._model.addItems(options.MODELS)
        self._summary = text(name="summary")
        tip = tr("Takes this round's labels from the sample's known truth, marked as simulated.")
        self._simulate = button(
            "simulate", tr("Simulate the day, and plan the next"), self._simulate_day, tip
        )
        self._elsewhere = text(tr("This is a campaign of tiles. For field days, start a new one."))
        self._body = column(
            self._start,
            form(
                (tr("Home"), self._home_button),
                (tr("Hours a day"), self._numbers["BUDGET"]),
                (tr("Speed off road"), self._numbers["SPEED"]),
            ),
            *self._folded_boxes(),
            strong(button("plan", tr("Plan"), self.plan)),
            self._summary,
            self._simulate,
        )
        fill(self, self._elsewhere, self._body)
        self._warned_of = 0  # a sample's round
        session.day_settings = self._settings
        session.switched.connect(self._reset)
        session.updated.connect(self._update)
        self._reset()

    def plan(self) -> None:
        session, overview = self._session, self._session.overview
        if overview is None and self._image.currentLayer() is None:
            session.say(
                tr("Add an image to the project first, or try the sample."),
                Qgis.MessageLevel.Warning,
            )
        elif self._home is None and not (overview and "home" in overview.parameters):
            session.say(tr("Click the map where the day starts."))
            self._plans_at_click = True
            self._tool.begin()
        elif overview is None:
            path = actions.new_path(f"{Path(self._image.currentLayer().source()).stem}-campaign")
            actions.start(session, path, self._first_inputs() | self._settings(), self._begun)
        elif _has_open_sample(overview) and self._warned_of != overview.round:
            self._warned_of = overview.round
            words = tr(
                "The validation sample is not all labelled. Export it before you press Plan again."
            )
            session.say(words, Qgis.MessageLevel.Warning)
        else:
            actions.plan(session)

    def remove(self) -> None:
        self._tool.remove()
        self._marker.remove()

    def showEvent(self, event: QShowEvent) -> None:
        """A layer with a field of classes is surely the labels."""
        if self._session.overview is None and self._labels.currentLayer() is None:
            offered = map(self._labels.layer, range(self._labels.count()))
            layers = (each for each in offered if each and not role_of(each))
            self._labels.setLayer(next(filter(_class_field, layers), None))

    def _folded_boxes(self) -> list[QWidget]:
        layers, numbers = self._layers, self._numbers
        country = form(
            (tr("Roads"), layers["ROADS"]),
            (tr("Heights"), layers["DEM"]),
            (tr("Barriers"), layers["BARRIERS"]),
            (tr("Only within"), layers["AREA"]),
        )
        crews = form(
            (tr("Days"), numbers["DAYS"]),
            (tr("Crews"), numbers["CREWS"]),
            (tr("At each stop"), numbers["LABEL_TIME"]),
            (tr("Model"), self._model),
        )
        return [folded(tr("Roads and terrain"), country), folded(tr("Crews and model"), crews)]

    def _first_inputs(self) -> dict[str, Any]:
        labels = detached(self._labels.currentLayer())
        given = (
            {"LABELS": labels, "CLASS_FIELD": self._field.currentField()}
            if labels is not None
            else {}
        )
        return {
            "IMAGE": detached(self._image.currentLayer()),
            "CLASS_NAMES": self._names.text(),
            **given,
        }

    def _settings(self) -> dict[str, Any]:
        layers = {name: detached(box.currentLayer()) for name, box in self._layers.items()}
        numbers = {name: box.value() for name, box in self._numbers.items()}
        return {**layers, **numbers, "HOME": self._home, "MODEL": self._model.currentText()}

    def _begun(self) -> None:
        self._session.say(tr("The campaign is kept in"), link=str(Path(self._session.path).parent))
        actions.plan(self._session)

    def _simulate_day(self) -> None:
        session = self._session
        actions.record(session, lambda *_: actions.plan(session), TRUTH=str(SAMPLE / "truth.tif"))

    def _set_home(self, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        self._home = QgsReferencedPointXY(shape.asPoint(), crs)
        self._home_button.setText(tr("Set. Click to move it"))
        self._marker.show(shape, crs)
        if self._plans_at_click:
            self._plans_at_click = False
            self.plan()

    def _guess_field(self, layer: QgsVectorLayer | None) -> None:
        self._field.setLayer(layer)
        self._field.setEnabled(layer is not None)
        if layer is not None:
            names = [name for name in layer.fields().names() if name.lower() != "fid"]
            self._field.setField(_class_field(layer) or next(iter(names), ""))

    def _reset(self) -> None:
        self._home, self._is_filled_in, self._plans_at_click = None, False, False
        self._home_button.setText(tr("Click it on the map"))
        self._marker.hide()
        for box in self._layers.values():
            box.setLayer(None)
        self._fill_in({}, [])
        self._guess_field(self._labels.currentLayer())
        self._update()

    def _update(self) -> None:
        overview = self._session.overview
        has_tiles = overview is not None and overview.has_tiles
        self._elsewhere.setVisible(has_tiles)
        self._body.setVisible(not has_tiles)
        self._start.setVisible(overview is None)
        self._simulate.setVisible(
            actions.is_sample(self._session) and not (overview and overview.is_sample)
        )
        self._summary.setText(self._totals())
        if overview is not None and not self._is_filled_in:
            self._is_filled_in = True
            self._fill_in(overview.parameters, overview.layers)

    def _fill_in(self, parameters: dict[str, Any], layers: list[str]) -> None:
        usual = {
            "BUDGET": options.BUDGET_HOURS,
            "SPEED": options.SPEED_KMH,
            "LABEL_TIME": options.LABEL_MINUTES,
        }
        for name, box in self._numbers.items():
            box.setValue(parameters.get(name.lower(), usual.get(name, 1)))
        self._model.setCurrentText(parameters.get("model", options.MODELS[0]))
        for name, box in self._layers.items():
            box.setAllowEmptyLayer(True, tr("The campaign's") if name.lower() in layers else "")
        if "home" in parameters:
            self._home_button.setText(tr("Set. Click to move it"))

    def _totals(self) -> str:
        overview = self._session.overview
        if overview is None or not overview.round:
            return ""
        km, driving, walking, labelling = overview.totals
        lines = [
            tr(
                "Round {round}: {stops} stops, {km:,.1f} km",
                round=overview.round,
                stops=len(overview.stops),
                km=km,
            )
        ]
        lines += [tr("This round is a validation sample.")] * overview.is_sample
        lines += [tr("Driving: {time}", time=hours(driving))] * bool(driving)
        lines += [
            (
                tr("Walking: {time}", time=hours(walking))
                if driving
                else tr("Travel: {time}", time=hours(walking))
            )
        ]
        return "\n".join([*lines, tr("Labelling: {time}", time=hours(labelling))])


def _has_open_sample(overview: Overview) -> bool:
    return overview.is_sample and not all(stop.answer for stop in overview.stops)


def _class_field(layer: QgsVectorLayer) -> str | None:
    names = {name.lower(): name for name in layer.fields().names()}
    return next((names[name] for name in CLASS_FIELDS if name in names), None)
