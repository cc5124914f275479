"""Shortest paths on scipy's sparse graphs. Entry (a, b) is the minutes from node a to node b."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack
from scipy.sparse.csgraph import dijkstra

from ..keys import ragged, shuffle_keys

INSTANT = 1e-9  # the least time of an arc, as a sparse matrix may take 0 for no arc
MOST_REMEMBERED = 4_000_000  # times
MOST_NEW_ARCS = 6  # that bypassing one node may add


def graph_of(tails: np.ndarray, heads: np.ndarray, minutes: np.ndarray, size: int) -> csr_matrix:
    """The graph of the arcs that can be travelled. Of parallel ones it keeps the fastest."""
    usable = np.flatnonzero((tails != heads) & np.isfinite(minutes))
    keys = tails[usable].astype(np.int64) * size + heads[usable]
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    fastest = np.maximum(np.minimum.reduceat(minutes[usable[order]], firsts), INSTANT)
    kept = usable[order[firsts]]
    starts = np.searchsorted(tails[kept], np.arange(size + 1))
    return csr_matrix((fastest, heads[kept], starts), (size, size))


def shortest_path(
    graph: csr_matrix, start: int, end: int, limit: float = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of a path that is known to take `limit` at most, and the time at each."""
    minutes, before = dijkstra(graph, indices=start, limit=limit + 1e-3, return_predecessors=True)
    backwards = [end]
    while backwards[-1] != start:
        backwards.append(before[backwards[-1]])
    path = np.array(backwards[::-1])
    return path, minutes[path]


def contracted(graph: csr_matrix, kept: np.ndarray) -> tuple[csr_matrix, np.ndarray]:
    """A far smaller graph with the same times between the `kept` nodes, and their new numbers.

    Round after round, nodes with few arcs are bypassed, no two neighbours at once.
    """
    while True:
        size, arcs = graph.shape[0], graph.tocoo()
        leaving, entering = np.diff(graph.indptr), np.bincount(arcs.col, minlength=size)
        two_way = np.diff(graph.multiply(graph.T).tocsr().indptr)
        growth = leaving * entering - two_way - leaving - entering
        rank = growth + shuffle_keys(np.arange(size), size) / 2**64
        rank[kept] = np.inf
        is_bypassed = rank < MOST_NEW_ARCS + 1
        is_bypassed[np.where(rank[arcs.row] > rank[arcs.col], arcs.row, arcs.col)] = False
        if is_bypassed.sum() <= size / 50:
            return graph, kept
        inward = np.flatnonzero(is_bypassed[arcs.col])
        owner, branch = ragged(leaving[arcs.col[inward]])
        first = inward[owner]
        second = graph.indptr[arcs.col[first]] + branch
        stay = ~(is_bypassed[arcs.row] | is_bypassed[arcs.col])
        numbers = np.cumsum(~is_bypassed) - 1
        graph = graph_of(
            numbers[np.append(arcs.row[stay], arcs.row[first])],
            numbers[np.append(arcs.col[stay], arcs.col[second])],
            np.append(arcs.data[stay], arcs.data[first] + arcs.data[second]),
            numbers[-1] + 1,
        )
        kept = numbers[kept]


class Excursions(NamedTuple):
    """For each of some nodes: a base, and the minutes from it and back. Infinite if it has none."""

    bases: np.ndarray
    out: np.ndarray
    back: np.ndarray


class ThereAndBack:
    """Round trips on a graph whose every arc has a reverse."""

    def __init__(self, graph: csr_matrix) -> None:
        self._graph, self._both_ways = graph, graph + graph.T
        self._both_ways.resize(graph.shape[0], graph.shape[0] + 1)

    def from_best(self, bases: np.ndarray, costs: np.ndarray, nodes: np.ndarray) -> Excursions:
        """For each node, the base whose own cost plus the round trip is the least."""
        size = self._graph.shape[0]
        offers = csr_matrix((costs + INSTANT, bases, [0, len(bases)]), (1, size + 1))
        graph = vstack([self._both_ways, offers], "csr")
        totals, before = dijkstra(graph, indices=size, return_predecessors=True)
        children = np.flatnonzero((before >= 0) & (before < size))
        roots, out = np.arange(size), np.zeros(size)
        roots[children] = before[children]
        out[children] = np.asarray(self._graph[roots[children], children]).ravel()
        while (roots[roots] != roots).any():  # each pass doubles the stretch that is summed
            out, roots = out + out[roots], roots[roots]
        roots, out, is_lost = roots[nodes], out[nodes], np.isinf(totals[nodes])
        back = totals[nodes] - np.where(is_lost, 0, totals[roots]) - out
        return Excursions(roots, np.where(is_lost, np.inf, out), np.maximum(back, 0))


class PathTimes:
    """The shortest times between chosen nodes of a graph, which count from 0 in their order."""

    def __init__(self, graph: csr_matrix, nodes: np.ndarray) -> None:
        self._graphs, self._nodes = (graph, graph.T.tocsr()), nodes
        self._recent: dict[tuple[int, int], np.ndarray] = {}  # by direction and source

    def __call__(self, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        if len(origins) <= len(destinations):
            return self._search(0, origins)[:, destinations]
        return self._search(1, destinations)[:, origins].T

    def _search(self, direction: int, sources: np.ndarray) -> np.ndarray:
        if len(self._recent) * len(self._nodes) > MOST_REMEMBERED:
            self._recent = {}
        known, nodes = self._recent, self._nodes[sources].tolist()
        if new := [node for node in set(nodes) if (direction, node) not in known]:
            rows = dijkstra(self._graphs[direction], indices=new)[:, self._nodes]
            known.update(zip([(direction, node) for node in new], rows))
        return np.array([known[direction, node] for node in nodes])
