"""How many points each stratum gets."""

from __future__ import annotations

import numpy as np

from ..errors import TruthTrailError
from .estimates import Z

MOST_POINTS = 10_000


def allocate(
    weights: np.ndarray, pixels: np.ndarray, margin: float, accuracy: float, fewest: int
) -> np.ndarray:
    """The smallest sample that gives the overall accuracy a 95 % interval of +- `margin`.

    Strata get points in proportion to their share of the area, `weights`, but rare ones are
    raised to `fewest`, as Olofsson and others advise. Each is expected to have this `accuracy`.

    >>> allocate(np.array([0.98, 0.02]), np.array([9800, 200]), 0.05, 0.7, 30).tolist()
    [313, 30]
    """
    totals = np.arange(2 * MOST_POINTS)[:, None]
    sizes = np.minimum(np.maximum(np.ceil(weights * totals), fewest), pixels).astype(int)
    is_enough = expected_margin(weights, pixels, sizes, accuracy) <= margin
    return sizes[is_enough.argmax() if is_enough.any() else -1]


def expected_margin(
    weights: np.ndarray, pixels: np.ndarray, sizes: np.ndarray, accuracy: float
) -> np.ndarray:
    """Olofsson's equation 5, for (..., strata) sizes."""
    variances = accuracy * (1 - accuracy) * (sizes < pixels) / np.maximum(sizes - 1, 1)
    return Z * np.sqrt(variances @ np.square(weights))


def require_few(sizes: np.ndarray) -> None:
    if sizes.sum() > MOST_POINTS:
        raise TruthTrailError(
            f"The sample would have {sizes.sum():,} points or more, and the limit is "
            f"{MOST_POINTS:,}. Allow a wider MARGIN, or ask for fewer points in a stratum."
        )
