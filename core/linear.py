"""Linear algebra on (features, pixels) arrays."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
from scipy.linalg import get_blas_funcs

SERIAL_PRODUCT = 2**18  # multiplications up to which OpenBLAS stays on the calling thread
# Debian's QGIS links GSL, whose plain CBLAS then stands in for numpy's and is many times slower.
# scipy calls BLAS by its Fortran names, which GSL does not have.
NUMPY_IS_SLOW = sys.platform == "linux" and b"libgslcblas" in Path("/proc/self/maps").read_bytes()


def product(*matrices: np.ndarray) -> np.ndarray:
    """`a @ b @ ...` through scipy, for every large product outside the workers' threads."""
    return reduce(_gemm, matrices)


def _gemm(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if not (a.size and b.size):
        return a @ b
    # Fortran reads a C array as its transpose, so (b' a')' needs no copy.
    flip_a, flip_b = a.flags.f_contiguous, b.flags.f_contiguous
    gemm = get_blas_funcs("gemm", (a, b))
    return gemm(1, b if flip_b else b.T, a if flip_a else a.T, trans_a=flip_b, trans_b=flip_a).T


def multiply(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix @ columns` in float32, on the calling thread alone.

    Our own threads already fill the cores. When BLAS starts more, they queue for its lock, and
    two cores run no faster than one. So it is handed a stack of narrow products.
    """
    if NUMPY_IS_SLOW:
        return product(matrix, columns).astype(np.float32, copy=False)
    count = columns.shape[1]
    out = np.empty((len(matrix), count), np.float32)
    width = max(SERIAL_PRODUCT // max(matrix.size, 1) // 8 * 8, 8)
    whole = count - count % width

    def stacked(array: np.ndarray) -> np.ndarray:
        return array[:, :whole].reshape(len(array), whole // width, width).swapaxes(0, 1)

    np.matmul(matrix, stacked(columns), out=stacked(out))
    if whole < count:
        np.matmul(matrix, columns[:, whole:], out=out[:, whole:])
    return out


@dataclass(frozen=True)
class Projection:
    """The map x -> matrix @ x + offset, in float32."""

    matrix: np.ndarray
    offset: np.ndarray

    @classmethod
    def about(
        cls, centre: np.ndarray, matrix: np.ndarray, offset: np.ndarray | float = 0
    ) -> Projection:
        """The map x -> matrix @ (x - centre) + offset."""
        return cls(
            np.ascontiguousarray(matrix, np.float32), (offset - matrix @ centre).astype(np.float32)
        )

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        projected = multiply(self.matrix, columns)
        projected += self.offset[:, None]
        return projected


def principal_axes(covariance: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest variances (k,) and their axes (k, features), without those lost in rounding."""
    variances, vectors = np.linalg.eigh(covariance)
    order = np.argsort(-variances, kind="stable")[:most]
    order = order[variances[order] >= 1e-7 * variances.max()]
    axes = vectors.T[order]
    # An axis has no sign of its own. Fixing one makes every build agree.
    signs = np.where(axes @ np.sqrt(np.arange(2, len(covariance) + 2)) < 0, -1, 1)
    return variances[order], axes * signs[:, None]


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(m, n) squared distances between the columns of (features, m) and (features, n)."""
    distances = product(a.T, -2 * b)
    distances += np.square(a).sum(axis=0)[:, None]
    distances += np.square(b).sum(axis=0)
    return np.maximum(distances, 0, out=distances)


def first_equal(scores: np.ndarray, best: np.ndarray) -> np.ndarray:
    """In each column, the first of up to 255 rows that equals `best`, as uint8.

    With the columns' maxima, this is `argmax(axis=0)` at several times numpy's speed.
    """
    countdown = np.arange(len(scores), 0, -1, dtype=np.uint8)[:, None]
    return np.uint8(len(scores)) - ((scores == best).view(np.uint8) * countdown).max(axis=0)
