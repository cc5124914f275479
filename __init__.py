"""TruthTrail: where to go for the labels that improve a land-cover map the most.

QGIS enters through `classFactory`. The Python API is `truthtrail.jobs`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .plugin import Plugin


def classFactory(iface: QgisInterface) -> Plugin:
    from .plugin import Plugin

    return Plugin(iface)
