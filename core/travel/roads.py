"""Lines joined into a network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ..keys import ragged
from .graphs import graph_of
from .segments import Feet, SegmentIndex, along, lengths, segments_of

NEAR_MISS = 2.0  # metres by which a loose end may miss a road and still join it


class Way(NamedTuple):
    """What is allowed on a line. Speeds are km/h, and 0 where no car may go."""

    forward: float
    backward: float
    is_walkable: bool = True
    is_raised: bool = False  # a bridge, tunnel or ferry: it passes over or under all else
    is_motorway: bool = False


@dataclass(frozen=True)
class Roads:
    nodes: np.ndarray  # (nodes, 2)
    ends: np.ndarray  # (segments, 2), as nodes
    lines: np.ndarray  # (segments,): the line that each is part of
    ways: np.ndarray  # (lines,): records with the fields of Way

    @cached_property
    def segments(self) -> np.ndarray:
        return self.nodes[self.ends]

    def each(self, rule: str) -> np.ndarray:
        """A field of Way, for each segment."""
        return self.ways[rule][self.lines]

    @property
    def is_driven(self) -> np.ndarray:
        return self.each("forward") + self.each("backward") > 0

    @property
    def is_parkable(self) -> np.ndarray:
        return self.is_driven & ~self.each("is_raised") & ~self.each("is_motorway")

    def touching(self, segments: np.ndarray) -> np.ndarray:
        """For each node, how many of some segments end at it."""
        return np.bincount(self.ends[segments].ravel(), minlength=len(self.nodes))

    def driving(self) -> csr_matrix:
        speeds = np.append(self.each("forward"), self.each("backward"))
        minutes = np.tile(lengths(self.segments), 2)[speeds > 0] * 0.06 / speeds[speeds > 0]
        tails, heads = np.vstack([self.ends, self.ends[:, ::-1]])[speeds > 0].T
        return graph_of(tails, heads, minutes, len(self.nodes))

    def split(self, segments: np.ndarray, shares: np.ndarray) -> tuple[Roads, np.ndarray]:
        """The network with a node at a share of the way along some segments, and those nodes.

        Nodes keep their numbers.
        """
        is_inner = (shares > 1e-9) & (shares < 1 - 1e-9)
        cuts, repeats = np.unique(segments[is_inner] + 1j * shares[is_inner], return_inverse=True)
        cut = cuts.real.astype(int)
        points = along(self.segments[cut], cuts.imag)
        parents, ranks = ragged(np.bincount(cut, minlength=len(self.ends)) + 1)
        ends, after_cut = self.ends[parents], np.flatnonzero(ranks)
        ends[after_cut, 0] = ends[after_cut - 1, 1] = len(self.nodes) + np.arange(len(cuts))
        nodes = self.ends[segments, shares.round().astype(int)]
        nodes[is_inner] = len(self.nodes) + repeats
        return Roads(np.vstack([self.nodes, points]), ends, self.lines[parents], self.ways), nodes

    def loose_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that have a single neighbour, each with a segment that leads to it."""
        pairs = np.sort(self.ends, axis=1) @ [len(self.nodes), 1]
        different = np.unique(pairs, return_index=True)[1]
        rows, sides = np.nonzero(self.touching(different)[self.ends[different]] == 1)
        return self.ends[different[rows], sides], different[rows]

    def gaps(self, widest: float) -> tuple[np.ndarray, np.ndarray, Feet]:
        """Loose ends that stop short of another line: their nodes, segments, and feet on it."""
        nodes, own = self.loose_ends()
        feet = SegmentIndex(self.segments).around(self.nodes[nodes], 12)
        # Nothing joins a bridge or a motorway from the side, nor what it leads to already.
        is_closed = (self.each("is_raised") | self.each("is_motorway"))[feet.segments]
        is_closed &= ~np.isin(self.ends[feet.segments, feet.shares.round().astype(int)], nodes)
        is_closed |= self.lines[feet.segments] == self.lines[own, None]
        is_closed |= (self.ends[feet.segments] == nodes[:, None, None]).any(axis=2)
        distances = np.where(is_closed | (feet.distances > widest), np.inf, feet.distances)
        # A road that could join a road or a footpath joins the road.
        distances += widest * (self.is_driven[own, None] & ~self.is_driven[feet.segments])
        found = np.flatnonzero(np.isfinite(distances).any(axis=1))
        best = found, distances[found].argmin(axis=1)
        return nodes[found], own[found], Feet(*(part[best] for part in feet))


def join(lines: Sequence[np.ndarray], ways: Sequence[Way]) -> Roads:
    """Join (vertices, 2) lines where they share a vertex, or miss each other narrowly."""
    segments, owners = segments_of(lines)
    places = (segments * 1000).round() @ [1, 1j]  # to the millimetre
    has_length = places[:, 0] != places[:, 1]
    _, firsts, ends = np.unique(places[has_length].ravel(), return_index=True, return_inverse=True)
    table = np.array(ways, [(name, type(value)) for name, value in Way(0.0, 0.0)._asdict().items()])
    nodes = segments[has_length].reshape(-1, 2)[firsts]
    roads = Roads(nodes, ends.reshape(-1, 2), owners[has_length], table)
    return _with_gaps_closed(_with_bridges_apart(roads)) if len(nodes) else roads


def _with_bridges_apart(roads: Roads) -> Roads:
    """Give a bridge nodes of its own where it passes through a vertex of the road below."""
    is_raised = roads.each("is_raised")
    goes_on = is_raised[1:] & (roads.lines[1:] == roads.lines[:-1])
    crossings = np.intersect1d(
        roads.ends[1:, 0][goes_on], np.flatnonzero(roads.touching(~is_raised) > 1)
    )
    numbers = np.arange(len(roads.nodes))
    numbers[crossings] = len(numbers) + np.arange(len(crossings))
    ends = np.where(is_raised[:, None], numbers[roads.ends], roads.ends)
    return Roads(np.vstack([roads.nodes, roads.nodes[crossings]]), ends, roads.lines, roads.ways)


def _with_gaps_closed(roads: Roads) -> Roads:
    """Extend each loose end to the line that it nearly meets, under its own line's rules."""
    nodes, own, feet = roads.gaps(NEAR_MISS)
    cut, targets = roads.split(feet.segments, feet.shares)
    is_head = roads.ends[own, 1] == nodes
    links = np.where(is_head, [nodes, targets], [targets, nodes]).T
    lines = np.append(cut.lines, roads.lines[own])
    return Roads(cut.nodes, np.vstack([cut.ends, links]), lines, roads.ways)
