"""The shape of the surface around each point of a cloud."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

FEWEST_POINTS = 30
NORMAL_NEIGHBOURS = 10
VARIATION_NEIGHBOURS = (5, 11, 23)
MOST_DESCRIBED = 2000  # points of a tile: enough to count 32 words


def describe_surface(points: np.ndarray) -> np.ndarray:
    """The (5, points) descriptors of a tile's (points, 3), none of which has a unit.

    They are the variation of a point's normal at three scales, its tilt and its roughness.
    A dense tile is described at an even sample of its points, each among all its neighbours.
    """
    points = points[np.lexsort(points.T)]  # whatever their order in the file
    tree = cKDTree(points)
    described = points[:: -(-len(points) // MOST_DESCRIBED)]
    _, around = tree.query(described, 1 + max(VARIATION_NEIGHBOURS))
    needed, around = np.unique(around, return_inverse=True)
    around = around.reshape(len(described), -1)
    normals, roughness = _planes(points[tree.query(points[needed], NORMAL_NEIGHBOURS)[1]])
    own = around[:, 0]
    turns = _angle(np.einsum("pd,pnd->pn", normals[own], normals[around[:, 1:]]))
    variations = [turns[:, :count].mean(axis=1) for count in VARIATION_NEIGHBOURS]
    return np.array([*variations, _angle(normals[own, 2]), roughness[own]], np.float32)


def _planes(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of (n, neighbours, 3): the normals, and the spread along each as a share of all spread."""
    centred = patches - patches.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred.swapaxes(1, 2) @ centred)
    shares = variances[:, 0].clip(0) / np.maximum(variances.sum(axis=1), 1e-12)
    return axes[:, :, 0], np.sqrt(shares)


def _angle(cosines: np.ndarray) -> np.ndarray:
    """A normal has no sign, so no two are more than a right angle apart."""
    return np.arccos(np.abs(cosines).clip(max=1))
