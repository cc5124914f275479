"""How layers look in QGIS."""
