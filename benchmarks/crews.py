"""A crew that answers from a scene's truth, for benchmarks and tests of whole campaigns."""

import numpy as np
from osgeo import gdal

from truthtrail.jobs import Feature, Vector


class Oracle:
    """`truth` is 0 where it is unknown. A share `wrong` of the answers is another class."""

    def __init__(self, truth, raster, wrong=0.0, seed=0):
        self.truth, self._wrong, self._rng = truth, wrong, np.random.default_rng(seed)
        self._inverse = gdal.InvGeoTransform(gdal.Open(str(raster)).GetGeoTransform())
        self._codes = np.unique(truth[truth > 0])

    def at(self, xy):
        column, row = gdal.ApplyGeoTransform(self._inverse, *xy)
        code = self.truth[int(row), int(column)]
        if self._rng.random() < self._wrong:
            code = self._rng.choice(self._codes[self._codes != code])
        return int(code) or "unsure"

    def answers(self, stops):
        """A table of stop numbers and classes."""
        rows = [{"stop_id": row["stop_id"], "class": self.at(xy)} for (xy,), row in stops.rows]
        return Vector("answers", "", [Feature(i, None, row) for i, row in enumerate(rows)])
