"""From bands to class probabilities: reduction, then context, then a model.

Arrays keep their pixels on the last axes, as in (bands, pixels) and (classes, pixels), so
that numpy's inner loops run along the long side.
"""
