"""A button and a key for each class, with the map's probability as a bar."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QPaintEvent
from qgis.PyQt.QtWidgets import QLineEdit, QPushButton, QVBoxLayout, QWidget

from .charts import paint_bar
from .widgets import button, column, row
from .words import tr

KEYS = "1234567890"


class _ClassButton(QPushButton):
    def __init__(self, key: str, name: str, colour: str) -> None:
        super().__init__(accessibleName=name, checkable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.name, self._words, self._colour = name, f"{key}   {name}".strip(), colour
        self.share: float | None = None
        self.setFixedHeight(self.fontMetrics().height() + 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        figure = "\N{CHECK MARK} " * self.isChecked() + (
            "" if self.share is None else f"{self.share:.0%}"
        )
        paint_bar(self, self._colour, self.share or 0, self._words, figure)


class Pad(QWidget):
    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self._classes: list[tuple[str, str]] = []
        self._buttons: list[_ClassButton] = []
        self._list, layout = column(), QVBoxLayout(self)
        self._list.layout().setSpacing(2)
        self._new = QLineEdit(objectName="new class", placeholderText=tr("New class, then Enter"))
        self._new.returnPressed.connect(self._add)
        others = [
            button("mixed", tr("M  Mixed"), lambda: self.chosen.emit("mixed")),
            button("unsure", tr("U  Unsure"), lambda: self.chosen.emit("unsure")),
        ]
        self._others = row(*others)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self._list, self._others, self._new):
            layout.addWidget(widget)

    def show_classes(
        self, classes: Sequence[tuple[str, str]], shares: Mapping[str, float], answer: str
    ) -> None:
        """From (name, colour)."""
        if list(classes) != self._classes:
            for old in self._buttons:
                old.setParent(None)
            self._classes = list(classes)
            self._buttons = [_ClassButton(KEYS[i : i + 1], *each) for i, each in enumerate(classes)]
            for each in self._buttons:
                each.clicked.connect(lambda _, name=each.name: self.chosen.emit(name))
                self._list.layout().addWidget(each)
        for each in self._buttons:
            each.share = shares.get(each.name)
            each.setChecked(each.name == answer)
            each.update()

    def set_ready(self, is_ready: bool) -> None:
        for part in (self._list, self._others):
            part.setEnabled(is_ready)
        self._new.setReadOnly(not is_ready)

    def keys(self) -> dict[str, str]:
        return {**dict(zip(KEYS, (name for name, _ in self._classes))), "M": "mixed", "U": "unsure"}

    def _add(self) -> None:
        if (name := self._new.text().strip()) and not self._new.isReadOnly():
            self._new.clear()
            self.chosen.emit(name)
