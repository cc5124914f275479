"""Loading and unloading. `qgis_process` calls `initProcessing` alone; the desktop, `initGui`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsApplication

from .algorithms.provider import Provider

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .ui.menu import Menu


class Plugin:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self._menu: Menu | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        from .ui.menu import Menu

        self.initProcessing()
        self._menu = Menu(self._iface)

    def unload(self) -> None:
        if self._menu is not None:
            self._menu.remove()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._menu = self._provider = None
