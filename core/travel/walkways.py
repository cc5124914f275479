"""Every way to walk between some places: along paths, and across country between waypoints."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..progress import Monitor
from .graphs import PathTimes, graph_of, shortest_path
from .roads import Roads
from .segments import lengths, point_tree, segments_of, spread_out
from .terrain import Barriers, Terrain
from .times import Leg

MOST_WAYPOINTS = 16_000
CLOSEST_WAYPOINTS = 25.0  # metres
LEAST_MARGIN = 2000.0  # metres around the places: room for a detour, or to reach a better road
WIDEST_DETOUR, OUTER_RINGS = 16_000.0, 12  # metres beyond that margin: half a day's walk
# With their opposites, 16 directions. A zigzag of them is at most 2.8 % longer than a line.
MOVES = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))
LONGEST_LINK = 4  # spacings


class Lattice:
    """Evenly spaced waypoints around some points; and ever sparser ones, if barriers lead on."""

    def __init__(self, points: np.ndarray, barriers: Barriers) -> None:
        margin = max(LEAST_MARGIN, np.ptp(points, axis=0).max() / 10)
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        self.spacing = max(float(np.sqrt((high - low).prod() / MOST_WAYPOINTS)), CLOSEST_WAYPOINTS)
        self._axes = [np.arange(a, b + self.spacing, self.spacing) for a, b in zip(low, high)]
        border = np.array([low, (high[0], low[1]), high, (low[0], high[1]), low])
        if len(barriers.cut(segments_of([border])[0])):
            steps = np.geomspace(min(self.spacing, LEAST_MARGIN), WIDEST_DETOUR, OUTER_RINGS)
            self._axes = [np.r_[a[0] - steps[::-1], a, a[-1] + steps] for a in self._axes]
        self._shape = [len(axis) for axis in self._axes]
        self._cells = np.indices(self._shape).reshape(2, -1).T
        self.points = np.column_stack([a[cells] for a, cells in zip(self._axes, self._cells.T)])

    def covers(self, points: np.ndarray) -> np.ndarray:
        return ((points >= self.points[0]) & (points < self.points[-1])).all(axis=-1)

    def moves(self) -> np.ndarray:
        """The (n, 2) pairs of waypoints that a move joins."""
        return self._links(self._cells, MOVES)

    def around(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) pairs of a point and a waypoint at a corner of its square."""
        cells = np.column_stack([np.digitize(p, axis) - 1 for p, axis in zip(points.T, self._axes)])
        cells[~self.covers(points)] = -2  # none of whose corners is a waypoint
        return self._links(cells, ((0, 0), (0, 1), (1, 0), (1, 1)))

    def _links(self, cells: np.ndarray, moves: tuple[tuple[int, int], ...]) -> np.ndarray:
        reached = cells[:, None] + moves
        is_inside = ((reached >= 0) & (reached < self._shape)).all(axis=2)
        return np.column_stack([np.nonzero(is_inside)[0], reached[is_inside] @ [self._shape[1], 1]])


class Walkways:
    """A graph whose nodes are the roads' nodes, then the places, then waypoints.

    `doors` are (n, 2) pairs of a place and a road's node that a path joins, and `feet` are
    pairs that are worth a straight line.
    """

    def __init__(
        self,
        terrain: Terrain,
        lattice: Lattice,
        roads: Roads,
        places: np.ndarray,
        doors: np.ndarray,
        feet: np.ndarray,
        monitor: Monitor,
    ) -> None:
        self._terrain, self._spacing = terrain, lattice.spacing
        corners = terrain.barriers.corners()
        corners = corners[lattice.covers(corners)]
        corners = corners[spread_out(corners, lattice.spacing / 4)]
        self.points = np.vstack([roads.nodes, places, corners, lattice.points])
        self.places = len(roads.nodes) + np.arange(len(places))

        is_walked = roads.each("is_walkable") & lattice.covers(roads.segments).any(axis=1)
        is_raised = roads.each("is_raised")
        offset = [len(roads.nodes), 0]
        is_loose_end = roads.touching(is_walked) == 1  # a bridge that leads onto open ground
        on_ground = np.flatnonzero((roads.touching(is_walked & ~is_raised) > 0) | is_loose_end)
        kinds = (
            (terrain.over, roads.ends[is_walked & is_raised]),
            (terrain.along, np.vstack([roads.ends[is_walked & ~is_raised], doors + offset])),
            *((terrain.across, pairs) for pairs in self._open_country(lattice, roads, on_ground)),
            (terrain.across, self._short(feet + offset)),
        )
        minutes = []
        for done, (timing, pairs) in enumerate(kinds):
            monitor.advance(done / len(kinds))
            minutes.append(timing(self.points[pairs]))
        a, b = np.vstack([pairs for _, pairs in kinds]).T
        both_ways = np.hstack(minutes).ravel()
        self.graph = graph_of(np.append(a, b), np.append(b, a), both_ways, len(self.points))

    def _open_country(
        self, lattice: Lattice, roads: Roads, on_ground: np.ndarray
    ) -> Iterator[np.ndarray]:
        """(n, 2) pairs of nodes that a straight line may join."""
        first_waypoint = len(self.points) - len(lattice.points)
        yield lattice.moves() + first_waypoint

        off_road = np.arange(len(roads.nodes), first_waypoint)
        linked = np.append(on_ground, off_road)
        node, waypoint = lattice.around(self.points[linked]).T
        yield np.column_stack([linked[node], waypoint + first_waypoint])

        count = min(len(linked), 4)
        _, near = point_tree(self.points[linked]).query(self.points[off_road], count)
        yield self._short(np.column_stack([off_road.repeat(count), linked[near.ravel()]]))

    def _short(self, pairs: np.ndarray) -> np.ndarray:
        """Long lines are slow to time on a DEM, and seldom the best way over one."""
        longest = LONGEST_LINK * self._spacing if self._terrain.elevation else np.inf
        return pairs[lengths(self.points[pairs]) <= longest]

    def among(self, nodes: np.ndarray) -> PathTimes:
        """The times between some nodes, on walks that stay in their neighbourhood."""
        low, high = self.points[nodes].min(axis=0), self.points[nodes].max(axis=0)
        margin = 500 + 2 * self._spacing + (high - low).max() / 10
        (x, y), (west, south), (east, north) = self.points.T, low - margin, high + margin
        near = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        return PathTimes(self.graph[near][:, near], np.searchsorted(near, nodes))

    def walk(self, start: int, end: int, limit: float) -> Leg:
        """The way between two nodes that are `limit` minutes apart at most, with corners cut."""
        nodes, clock = shortest_path(self.graph, start, end, limit)
        path, count = self.points[nodes], len(nodes) + 1
        while 2 < len(path) < count:
            count = len(path)
            path, clock = self._with_shortcuts(path, clock)
        return Leg("walk", path[[0, 0]] if len(path) == 1 else path, float(clock[-1]))

    def _with_shortcuts(self, path: np.ndarray, clock: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = len(path)
        skips = 2 ** np.arange(1, count.bit_length() + 1)
        tails = np.arange(count - 1).repeat(len(skips))
        heads = np.minimum(tails + np.tile(skips, count - 1), count - 1)
        # The slight discount makes one line win over a row of equal ones.
        direct = self._terrain.across(np.stack([path[tails], path[heads]], axis=1))[0] - 1e-7
        steps = np.arange(count - 1)
        minutes = np.append(np.diff(clock), direct)
        graph = graph_of(np.append(steps, tails), np.append(steps + 1, heads), minutes, count)
        kept, clock = shortest_path(graph, 0, count - 1)
        return path[kept], clock
