"""Short ways to lay the dock's pages out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsFeatureRequest, QgsMapLayer, QgsMapLayerProxyModel, QgsVectorLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

LAYERS = QgsMapLayerProxyModel.Filter


def button(
    name: str, text: str, act: Callable[[], Any] | None = None, tip: str = ""
) -> QPushButton:
    made = QPushButton(text, objectName=name, toolTip=tip)
    made.setMinimumWidth(40)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the page
    if act:
        made.clicked.connect(lambda: act())
    return made


def strong(widget: QWidget) -> Any:
    font = widget.font()
    font.setBold(True)
    widget.setFont(font)
    return widget


def text(words: str = "", name: str = "") -> QLabel:
    """It wraps, and shows a class called <b> as just that."""
    return QLabel(words, objectName=name, wordWrap=True, textFormat=Qt.TextFormat.PlainText)


def number(
    name: str, value: float, lowest: float, highest: float, decimals: int = 0, unit: str = ""
) -> QDoubleSpinBox:
    box = QDoubleSpinBox(objectName=name, decimals=decimals, minimum=lowest, maximum=highest)
    box.setSuffix(unit and f" {unit}")
    box.setValue(value)
    return box


def layer_box(name: str, kinds: Any, optional: bool = True) -> QgsMapLayerComboBox:
    box = QgsMapLayerComboBox()
    box.setObjectName(name)
    box.setFilters(kinds)
    box.setExcludedProviders(["wms"])
    box.setAllowEmptyLayer(optional)
    if optional:
        box.setLayer(None)
    return narrow(box)


def narrow(box: QComboBox) -> Any:
    """A long name must not widen the dock."""
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return box


def row(*widgets: QWidget) -> QWidget:
    return _holding(QHBoxLayout(), widgets)


def column(*widgets: QWidget) -> QWidget:
    return _holding(QVBoxLayout(), widgets)


def fill(page: QWidget, *widgets: QWidget) -> None:
    layout = QVBoxLayout(page)
    for widget in widgets:
        layout.addWidget(widget)
    layout.addStretch()


def form(*rows: tuple[str, QWidget]) -> QWidget:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, widget in rows:
        layout.addRow(title, widget)
    return _holding(layout, ())


def folded(title: str, content: QWidget) -> QWidget:
    box = QgsCollapsibleGroupBoxBasic(title)
    QVBoxLayout(box).addWidget(content)
    box.setCollapsed(True)
    return box


def detached(layer: QgsMapLayer | None) -> QgsMapLayer | None:
    """A layer as it is now, for a task to read whatever becomes of it in the project."""
    if isinstance(layer, QgsVectorLayer) and (layer.isModified() or layer.vectorJoins()):
        return layer.materialize(QgsFeatureRequest())
    return None if layer is None else layer.clone()


def _holding(layout: QLayout, widgets: tuple[QWidget, ...]) -> QWidget:
    holder = QWidget()
    holder.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return holder
