"""Travel by car and on foot."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..errors import TruthTrailError
from ..progress import Monitor
from . import parking
from .graphs import PathTimes, contracted, shortest_path
from .roads import Roads, join
from .segments import lengths
from .terrain import Terrain, slowness
from .times import NEVER, Leg
from .walkways import Lattice, Walkways

NO_ROADS = join([], [])
DEM_ALLOWANCE = 0.05  # minutes a journey, for the dips that fall between the sampled heights
REMOTE, CLOSED = -1, -2  # the groups of sites too far to walk to in a day, and barred


def top_speed(terrain: Terrain, roads: Roads | None) -> float:
    """The km/h that nobody exceeds."""
    walking = max(terrain.speed, terrain.path_speed) / slowness(np.array(-0.05))
    driving = [roads.ways["forward"].max(), roads.ways["backward"].max()] if roads else []
    return float(max([walking, *driving]))


class ParkAndWalk:
    """Travel between fixed places, which it knows by their indices: sites, then home and end.

    Each has its parking place. Between two that share one the crew walks. Otherwise it walks
    back to the car, drives, and walks out. Without roads it walks all day.
    """

    def __init__(
        self,
        places: np.ndarray,
        is_near: np.ndarray,
        terrain: Terrain,
        roads: Roads | None,
        budget: float,
        longest_walk: float,
        monitor: Monitor,
    ) -> None:
        """Waypoints are laid only around the sites that are near enough to matter."""
        in_reach = np.flatnonzero(is_near)
        self._walks: dict[int, tuple[np.ndarray, PathTimes]] = {}  # by car: who shares it
        if roads:
            motorways = roads.segments[roads.each("is_motorway") & ~roads.each("is_raised")]
            terrain = replace(terrain, barriers=replace(terrain.barriers, motorways=motorways))
            self._by_car(places, in_reach, terrain, roads, longest_walk, monitor)
        else:
            self._on_foot(places, in_reach, terrain, monitor)
        is_closed = terrain.barriers.cover(places[:-2]) | (np.isinf(self._out[:-2]) & bool(roads))
        is_remote = ((self._out + self._back)[:-2] > budget) & bool(roads)
        self._groups = self._cars.copy()
        self._groups[:-2][is_remote], self._groups[:-2][is_closed] = REMOTE, CLOSED
        self._allowance = DEM_ALLOWANCE if terrain.elevation else 0

    def _by_car(
        self,
        places: np.ndarray,
        in_reach: np.ndarray,
        terrain: Terrain,
        roads: Roads,
        longest_walk: float,
        monitor: Monitor,
    ) -> None:
        roads, doors = parking.find_doors(roads, places[-2:], monitor)
        roads, feet = parking.find_feet(roads, doors, places[:-2], monitor)
        links = np.column_stack([np.arange(len(places)), np.append(feet, doors)])
        spans = np.stack([places, roads.nodes[links[:, 1]]], axis=1)
        is_doorstep = lengths(spans[-2:]) <= parking.DOORSTEP
        walked = np.vstack([spans[in_reach], spans[-2:][~is_doorstep]]).reshape(-1, 2)
        lattice = Lattice(walked, replace(terrain.barriers, motorways=()))  # a car gets round those
        roads = parking.with_nodes_throughout(roads, lattice)
        self._walkways = walkways = Walkways(
            terrain, lattice, roads, places, links[-2:][is_doorstep], links, monitor.part(0.1, 0.5)
        )
        cars, out, back = parking.park(walkways, roads, doors, longest_walk, monitor.part(0.5, 1))
        self._cars = np.append(cars, doors)
        to_door, from_door = _door_walks(walkways, doors)
        self._out, self._back = np.append(out, from_door), np.append(back, to_door)
        self._roads = roads.driving()
        self._drives = PathTimes(*contracted(self._roads, self._cars))

    def _on_foot(
        self, places: np.ndarray, in_reach: np.ndarray, terrain: Terrain, monitor: Monitor
    ) -> None:
        lattice, none = (
            Lattice(places[[*in_reach, -2, -1]], terrain.barriers),
            np.empty((0, 2), int),
        )
        self._walkways = walkways = Walkways(
            terrain, lattice, NO_ROADS, places, none, none, monitor
        )
        self._cars = np.zeros(len(places), int)
        self._out = self._back = np.full(len(places), np.inf)
        self._drives = PathTimes(walkways.graph[:1, :1], self._cars)
        self._walks[0] = np.arange(len(places)), PathTimes(walkways.graph, walkways.places)

    def minutes(self, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        minutes = self._back[origins, None] + self._drives(origins, destinations)
        minutes += self._out[destinations]
        from_cars, to_cars = self._groups[origins], self._groups[destinations]
        for car in np.intersect1d(from_cars, to_cars).tolist():
            rows, columns = np.flatnonzero(from_cars == car), np.flatnonzero(to_cars == car)
            if car > REMOTE and len(np.union1d(origins[rows], destinations[columns])) > 1:
                walks = self._walks_around(car, origins[rows], destinations[columns])
                minutes[np.ix_(rows, columns)] = np.minimum(minutes[np.ix_(rows, columns)], walks)
        minutes += self._allowance
        minutes[origins[:, None] == destinations] = 0
        minutes[from_cars == CLOSED] = minutes[:, to_cars == CLOSED] = NEVER
        return np.minimum(minutes, NEVER)

    def _walks_around(self, car: int, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        if car not in self._walks:
            sharing = np.flatnonzero(self._groups == car)
            self._walks[car] = sharing, self._walkways.among(self._walkways.places[sharing])
        sharing, times = self._walks[car]
        return times(np.searchsorted(sharing, origins), np.searchsorted(sharing, destinations))

    def legs(self, origin: np.ndarray, destination: np.ndarray) -> list[Leg]:
        walkways, ends = self._walkways, np.array([origin, destination])
        (start, end), (car, next_car) = walkways.places[ends], self._cars[ends]
        if car == next_car:
            return [walkways.walk(start, end, self.minutes(ends[:1], ends[1:]).item())]
        limit = self._drives(ends[:1], ends[1:]).item()
        nodes, clock = shortest_path(self._roads, car, next_car, limit)
        back = walkways.walk(start, car, self._back[origin].item())
        out = walkways.walk(next_car, end, self._out[destination].item())
        drive = Leg("drive", walkways.points[nodes], float(clock[-1]))
        return [leg for leg in (back, drive, out) if leg is drive or leg.minutes > 1e-4]


def _door_walks(walkways: Walkways, doors: np.ndarray) -> np.ndarray:
    """The (2, 2) minutes to the car and from it, at home and at the end."""
    minutes = []
    for name, place, door in zip(("HOME", "END"), walkways.places[-2:], doors):
        limit = walkways.graph[place, door] + walkways.graph[door, place] or np.inf
        walks = dijkstra(walkways.graph, indices=[place, door], limit=limit + 1)
        if np.isinf(walks[0, door]):
            raise TruthTrailError(
                f"A barrier, motorway or cliff cuts {name} off from its nearest road. "
                f"Move {name} to where the car stands."
            )
        minutes.append((walks[0, door], walks[1, place]))
    return np.transpose(minutes)
