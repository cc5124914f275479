"""QGIS without a window, with Processing and the plugin loaded."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import truthtrail


@contextmanager
def headless_qgis() -> Iterator[None]:
    with TemporaryDirectory() as profile:
        os.environ.update(
            QT_QPA_PLATFORM="offscreen", QGIS_CUSTOM_CONFIG_PATH=profile, XDG_RUNTIME_DIR=profile
        )
        from qgis.core import QgsApplication, QgsProject

        application = QgsApplication([], True)
        application.initQgis()
        sys.path.append(os.path.join(QgsApplication.pkgDataPath(), "python", "plugins"))
        from processing.core.Processing import Processing

        Processing.initialize()
        plugin = truthtrail.classFactory(None)
        plugin.initProcessing()
        yield
        QgsProject.instance().clear()
        gc.collect()  # layers that are freed after QGIS has ended would crash it
        plugin.unload()
        application.exitQgis()
