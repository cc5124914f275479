"""Shuffling, drawing and ranking by keys."""

from __future__ import annotations

import numpy as np


def shuffle_keys(numbers: np.ndarray, seed: int) -> np.ndarray:
    """A random key for each whole number that depends on it and the seed alone (SplitMix64).

    Draws by lowest key agree wherever their populations overlap, in whatever order they come.
    """
    keys = (numbers.astype(np.uint64) + np.uint64(1 + seed * 2**32)) * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def turns(keys: np.ndarray) -> np.ndarray:
    """How often each key has come up before.

    >>> turns(np.array([7, 2, 7, 7, 2])).tolist()
    [0, 0, 1, 2, 1]
    """
    order = np.argsort(keys, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


def groups(keys: np.ndarray) -> list[np.ndarray]:
    """The indices of each different key, in the order of the keys.

    >>> [group.tolist() for group in groups(np.array([7, 2, 7]))]
    [[1], [0, 2]]
    """
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def ragged(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index `counts` times over, and which of its repeats each is.

    >>> [part.tolist() for part in ragged(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - np.repeat(np.cumsum(counts) - counts, counts)


def batches(sizes: np.ndarray, most: int) -> list[np.ndarray]:
    """Runs of indices whose sizes add up to about `most`."""
    return groups(np.cumsum(sizes) // most)


def drawn(count: int, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Indices drawn in proportion to their weights, without replacement."""
    return np.argsort(rng.exponential(size=len(weights)) / weights)[:count]
