"""How alike two tiles are: the Gaussian process's kernel, and the paper's smoothness ratio."""

from __future__ import annotations

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial import cKDTree

from ..learning.kernel import DIMENSIONS, LOCAL_REACH, Kernel
from ..linear import Projection, principal_axes, product

NOISE = 0.8
LINEAR = 1.5
BALANCE = 0.12  # regression shrinks a rare class away
LOCAL_VARIANCE = 0.7
REACH = 0.8  # of the local part, in the sites' mean distance from their middle
POSITION_SCALE = 0.17  # in the smooth part, where the features have 1
MOST_SAMPLED = 500
NEIGHBOURS, STRANGERS = 4, 20


def placed(features: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The vectors that models see: the features, then the position in the kernel's own unit."""
    return np.vstack([features, positions * (LOCAL_REACH / REACH)]).astype(np.float32)


def tile_kernel(features: np.ndarray) -> Kernel:
    """For `placed` vectors, fitted to the (features, n) of the acquired tiles."""
    scales, centre = feature_scales(features), features.mean(axis=1, dtype=float)
    sample = features[:, :: -(-features.shape[1] // MOST_SAMPLED)]
    axes = _main_axes((sample - centre[:, None]) * scales[:, None])
    matrix = block_diag(axes * scales, np.eye(2) * POSITION_SCALE * REACH / LOCAL_REACH)
    return Kernel(
        Projection.about(np.pad(centre, (0, 2)), matrix), NOISE, LOCAL_VARIANCE, LINEAR, BALANCE
    )


def feature_scales(features: np.ndarray) -> np.ndarray:
    """Factors that standardise each feature, unless they are counts or activations.

    Those share a unit, and one that is nearly always 0 would become loud noise. They show as
    many features of like size, none negative, and a good part of them sometimes 0.
    """
    deviations = features.std(axis=1, dtype=float)
    varies = deviations > 1e-6 * np.abs(features).max(axis=1)
    lowest = features.min(axis=1)
    if (
        varies.sum() >= 24
        and lowest.min() >= 0
        and (lowest == 0).mean() >= 0.25
        and deviations.max() < 100 * np.median(deviations[varies])
    ):
        return varies.astype(float)
    return varies / np.where(varies, deviations, 1)


def _main_axes(centred: np.ndarray) -> np.ndarray:
    """(axes, features) that give the sample a variance of 1, found from its shorter side."""
    if not centred.any():
        return np.zeros((1, len(centred)))
    if len(centred) <= centred.shape[1]:
        energies, axes = principal_axes(product(centred, centred.T), DIMENSIONS)
    else:
        energies, mixes = principal_axes(product(centred.T, centred), DIMENSIONS)
        axes = product(mixes, centred.T) / np.sqrt(energies)[:, None]
    return axes / np.sqrt(energies.sum() / centred.shape[1])


def smoothness(features: np.ndarray, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The paper's figure 1: each site's mean distance in features to its four nearest sites,
    over that to random ones. Well below 1, a tile says much about its neighbours.
    """
    table, count = (features.T * feature_scales(features)).astype(np.float32), features.shape[1]

    def mean_distance(others: np.ndarray) -> np.ndarray:
        return np.mean([np.linalg.norm(table - table[one], axis=1) for one in others.T], axis=0)

    nearest = cKDTree(positions.T).query(positions.T, NEIGHBOURS + 1)[1][:, 1:]
    strangers = (np.arange(count)[:, None] + rng.integers(1, count, (count, STRANGERS))) % count
    near, far = mean_distance(nearest), mean_distance(strangers)
    return np.divide(near, far, out=np.ones(count), where=far > 0)
