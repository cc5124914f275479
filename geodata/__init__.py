"""Images, vectors and outputs, through GDAL. Coordinate systems and units end here."""
