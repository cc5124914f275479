"""Arrays in, arrays out. Nothing here knows of files, coordinate systems or QGIS."""
