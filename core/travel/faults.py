"""Why parts of a road network are out of reach."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..libraries import require
from ..progress import Monitor
from .roads import Roads
from .segments import SegmentIndex, along, lengths

ISLAND, NO_WAY_OUT, NO_WAY_IN, NO_WAY = "island", "no way out", "no way in", "no way in or out"


class Stranded(NamedTuple):
    """For each segment."""

    pieces: np.ndarray  # the connected piece that it is in, from 0 for the longest
    faults: np.ndarray  # "" if a car can go there from the main network and back


class Gap(NamedTuple):
    kind: str
    ends: np.ndarray  # (2, 2)
    segments: tuple[int, int]


def stranded(roads: Roads, home_node: int | None, monitor: Monitor) -> Stranded:
    """The main network is the one at home, or else the longest in which a car can circulate."""
    networkx = require("networkx", "Checking roads")
    arcs = roads.driving().tocoo()
    graph = networkx.DiGraph(zip(arcs.row.tolist(), arcs.col.tolist()))
    monitor.advance(0.4)
    pieces = _by_length(roads, networkx.weakly_connected_components(graph))
    if home_node is None:
        circuits = _by_length(roads, networkx.strongly_connected_components(graph))
        home_node = int(circuits.argmin())
    monitor.advance(0.7)
    can_enter, can_leave = (
        np.isin(roads.ends, [home_node, *reached(graph, home_node)]).all(axis=1)
        for reached in (networkx.descendants, networkx.ancestors)
    )
    on_piece = pieces[roads.ends[:, 0]]
    faults = np.select(
        [
            ~roads.is_driven,
            on_piece != pieces[home_node],
            can_enter & can_leave,
            can_enter,
            can_leave,
        ],
        ["", ISLAND, "", NO_WAY_OUT, NO_WAY_IN],
        NO_WAY,
    )
    return Stranded(on_piece, faults)


def gaps(roads: Roads, pieces: np.ndarray, widest: float) -> list[Gap]:
    """Where roads nearly meet, or cross on one level, without being joined.

    Those within one piece cost only a detour, and so count only when they are narrow.
    """
    driven = np.flatnonzero(roads.is_driven)
    cars = Roads(roads.nodes, roads.ends[driven], roads.lines[driven], roads.ways)
    nodes, own, feet = cars.gaps(widest)
    is_fault = (pieces[driven[own]] != pieces[driven[feet.segments]]) | (
        feet.distances < widest / 4
    )
    spans = np.stack([cars.nodes[nodes], along(cars.segments[feet.segments], feet.shares)], axis=1)
    pairs = driven[np.column_stack([own, feet.segments])]
    spans, pairs = spans[is_fault], pairs[is_fault]
    # Two loose ends that face each other are one gap.
    once = np.sort(np.unique(spans.mean(axis=1).round(3), axis=0, return_index=True)[1])
    found = [Gap("gap", span, (a, b)) for span, (a, b) in zip(spans[once], pairs[once])]

    level = np.flatnonzero(roads.is_parkable)
    crossed = SegmentIndex(roads.segments[level]).crossings(roads.segments[level])
    first, second = level[np.unique(crossed, axis=1)]
    for a, b in zip(
        *(side[(first < second) & (pieces[first] != pieces[second])] for side in (first, second))
    ):
        point = _crossing_point(roads.segments[a], roads.segments[b])
        found.append(Gap("crossing", np.array([point, point]), (a, b)))
    return found


def _crossing_point(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    steps = np.column_stack([a[1] - a[0], b[0] - b[1]])
    return along(a, np.linalg.lstsq(steps, b[0] - a[0], rcond=None)[0][0].clip(0, 1))


def _by_length(roads: Roads, components: Iterable[set[int]]) -> np.ndarray:
    """For each node, the rank of its component by its length of road. Footpaths come last."""
    labels = np.zeros(len(roads.nodes), int)
    for label, component in enumerate(components, 1):
        labels[list(component)] = label
    tails, heads = labels[roads.ends].T
    metres = lengths(roads.segments) * (roads.is_driven & (tails == heads))
    totals = np.bincount(tails, metres, labels.max() + 1)
    totals[0] = -1
    return np.argsort(np.argsort(-totals, kind="stable"))[labels]
