"""k-means, which the defaults need where scikit-learn is missing."""

from __future__ import annotations

import numpy as np

from ..linear import squared_distances

MOST_SAMPLED = 5000
STEPS = 15


def cluster_centres(sample: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` (features, clusters) centres of a shuffled sample, from a k-means++ start."""
    sample = sample[:, :MOST_SAMPLED]
    centres = sample[:, :1]
    gaps = np.square(sample - centres).sum(axis=0)
    while centres.shape[1] < count and gaps.max() > 1e-9:
        chosen = sample[:, [rng.choice(len(gaps), p=gaps / gaps.sum())]]
        centres = np.hstack([centres, chosen])
        gaps = np.minimum(gaps, np.square(sample - chosen).sum(axis=0))
    for _ in range(STEPS):
        members = np.eye(centres.shape[1])[squared_distances(sample, centres).argmin(axis=1)]
        sizes = members.sum(axis=0)
        centres = np.where(sizes > 0, sample @ members / np.maximum(sizes, 1), centres)
    return centres
