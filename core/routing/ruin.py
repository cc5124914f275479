"""Moves that take solutions apart, or mix two."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .problem import Problem, packed, picked

LONGEST_STRING = 6
# The chances that a move...
ANYWHERE = 0.3  # is centred on any node, visited or not
INSISTS = 0.3  # then inserts that node whatever it costs, which opens up new country
TRADES = 0.5  # also removes a string far away, to pay for what it adds
RECONNECTS = 0.3  # first swaps or reverses the stretches between its cuts


class Ruins(NamedTuple):
    solutions: np.ndarray
    removed: np.ndarray  # (solutions, any) nodes, padded with 0
    centres: np.ndarray  # (solutions, 2) nodes, around which to refill
    insists: np.ndarray  # (solutions,): whether the first centre must be inserted


def ruin(problem: Problem, solutions: np.ndarray, rng: np.random.Generator) -> Ruins:
    """Remove three short strings of stops, mostly from passes of the routes by one place."""
    count, width = solutions.shape
    rows, lengths = np.arange(count), problem.lengths(solutions)
    anywhere, insists, trades, reconnects = (
        rng.random((4, count)) < np.array([ANYWHERE, INSISTS, TRADES, RECONNECTS])[:, None]
    )
    here, far = (rng.random((2, count)) * lengths).astype(int)
    centre = np.where(anywhere, rng.integers(1, problem.size, count), solutions[rows, here])
    passes = _passes(problem.leaving(centre, solutions), lengths, rng)
    cuts = np.column_stack([passes[:, :2], np.where(trades, far, passes[:, 2])])
    centres = np.column_stack([centre, np.where(trades, solutions[rows, far], centre)])

    scale, share, rounding, shift = rng.random((4, count, 3))
    sizes = (scale[:, :1] * share * (LONGEST_STRING + 1) + rounding / 2).astype(int)[..., None]
    steps = np.arange(LONGEST_STRING + 1)
    positions = (cuts[..., None] - (shift[..., None] * sizes).astype(int) + steps) * (steps < sizes)
    positions = positions.reshape(count, -1).clip(0, width - 1)
    removed, marked = picked(solutions, positions), solutions.copy()
    marked[rows[:, None], positions] = -np.sign(removed)
    marked[reconnects] = _reconnected(marked[reconnects], passes[reconnects], rng)
    return Ruins(packed(marked, marked >= 0, width), removed, centres, anywhere & insists)


def _passes(minutes: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The (solutions, 3) positions of the nearest stop, and of two near ones not next to it."""
    rows, columns = np.arange(len(minutes)), np.arange(minutes.shape[1])
    minutes[columns >= lengths[:, None]] = np.inf
    first = minutes.argmin(axis=1)
    minutes -= minutes[rows, first, None] * 0.9  # mostly the time on site, which says nothing
    minutes *= rng.random(minutes.shape, np.float32) + 0.05
    minutes[np.abs(columns - first[:, None]) < 2] = np.inf
    second = minutes.argmin(axis=1)
    minutes[rows, second] = np.inf
    return np.column_stack([first, second, minutes.argmin(axis=1)])


def _reconnected(solutions: np.ndarray, cuts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A 2-opt move on the first two cuts, or a 3-opt move on all three."""
    is_two_opt, is_early, *is_reversed = rng.random((4, len(cuts), 1)) < 0.5
    cuts = np.where(is_two_opt, cuts[:, [0, 1, 1]], cuts) - is_early
    a, b, c = np.sort(cuts.clip(0), axis=1).T[..., None]
    columns = np.arange(solutions.shape[1])
    backwards = a + c + 1 - columns
    sources = np.where(
        columns <= a + c - b,
        np.where(is_reversed[0], backwards, columns + b - a),
        np.where(is_reversed[1] | is_two_opt, backwards, columns + b - c),
    )
    return picked(solutions, np.where((columns > a) & (columns <= c), sources, columns))


def cross(
    problem: Problem, ours: np.ndarray, theirs: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Between two stops that both solutions make, go the other's way.

    This moves a whole loop at once, which no series of small moves would survive.
    """
    count, width = ours.shape
    rows, columns, lengths = np.arange(count), np.arange(width), problem.lengths(ours)[:, None]
    positions = np.zeros((count, problem.size), int)
    positions[rows[:, None], theirs] = columns * (theirs > 0)
    in_theirs = picked(positions, ours)
    parts_ways = (in_theirs[:, :-1] > 0) & (np.abs(np.diff(in_theirs)) != 1)
    start = (parts_ways * rng.random(parts_ways.shape, np.float32)).argmax(axis=1)[:, None]
    aim = start + 2 + (lengths * rng.random((count, 1)) ** 2).astype(int)
    misses = np.where((in_theirs > 0) & (columns > start), np.abs(columns - aim), 9 * width)
    end = misses.argmin(axis=1)[:, None]
    first, last = picked(in_theirs, start), picked(in_theirs, end)
    can_cross = (first > 0) & (last > 0)

    stretch = picked(theirs, (first + np.sign(last - first) * (columns + 1)).clip(0, width - 1))
    in_stretch = columns < np.abs(last - first) * can_cross
    is_taken = np.zeros((count, problem.size), bool)
    is_taken[rows[:, None], stretch * in_stretch] = True
    stays = ~picked(is_taken, ours) | (ours == 0)
    after = (columns > np.where(can_cross, end, start)) & (columns <= lengths)
    is_kept = np.hstack([stays & (columns <= start), in_stretch, stays & after])
    return packed(np.hstack([ours, stretch, ours]), is_kept, is_kept.sum(axis=1).max())
