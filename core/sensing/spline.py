"""The paper's interpolation: the thin-plate spline, whose radial function is r^2 log r."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.interpolate import RBFInterpolator

from ..errors import TruthTrailError

MOST_KNOTS = 8000  # it solves a system of this size
SAME_PLACE = 1e-6  # as a share of the places' spread


def thin_plate(positions: np.ndarray, values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The spline through (2, n) positions and (n,) values, as a function of (2, m) positions.

    It has no solution for two values at one place, so those are averaged. Places on one line
    fix no plane, so there it runs along the line and is constant across it.
    """
    if len(values) > MOST_KNOTS:
        raise TruthTrailError(
            f"The paper's spline interpolates up to {MOST_KNOTS:,} acquired sites, and there are "
            f"{len(values):,}. Choose 'boundary'."
        )
    middle = positions.mean(axis=1)
    _, spreads, axes = np.linalg.svd(positions.T - middle, full_matrices=False)
    axes = axes[spreads > SAME_PLACE * max(spreads[0], SAME_PLACE)]
    if not len(axes):
        return lambda places: np.full(places.shape[1], values.mean())
    knots = (positions.T - middle) @ axes.T
    cells = np.round((knots - knots[0]) / (SAME_PLACE * np.abs(knots).max()))
    _, firsts, owners = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    means = np.bincount(owners.ravel(), values) / np.bincount(owners.ravel())
    spline = RBFInterpolator(knots[firsts], means, kernel="thin_plate_spline", degree=1)
    return lambda places: spline((places.T - middle) @ axes.T)
