"""Linear algebra on (features, pixels) arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

SERIAL_PRODUCT = 2**18  # multiplications up to which OpenBLAS stays on the calling thread


def multiply(matrix: np.ndarray, columns: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`matrix @ columns` in float32, on the calling thread alone.

    Our own threads already fill the cores. When BLAS starts more, they queue for its lock, and
    two cores run no faster than one. So it is handed a stack of narrow products.
    """
    count = columns.shape[1]
    if out is None:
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
    distances = a.T @ (-2 * b)
    distances += np.square(a).sum(axis=0)[:, None]
    distances += np.square(b).sum(axis=0)
    return np.maximum(distances, 0, out=distances)


def first_maximum(scores: np.ndarray) -> np.ndarray:
    """`scores.argmax(axis=0)` as uint8, for up to 255 rows, at several times numpy's speed."""
    countdown = np.arange(len(scores), 0, -1, dtype=np.uint8)[:, None]
    is_best = (scores == scores.max(axis=0)).view(np.uint8)
    return np.uint8(len(scores)) - (is_best * countdown).max(axis=0)
