"""Where the car is left: at home, at the day's end, and for each site."""

from __future__ import annotations

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from ..errors import TruthTrailError
from ..keys import drawn, ragged
from ..progress import Monitor
from .graphs import Excursions, ThereAndBack
from .roads import Roads
from .segments import SegmentIndex, along, feet_on, lengths, spread_out
from .walkways import Lattice, Walkways

FURTHEST_HOME = 3000.0  # metres from its road
DOORSTEP = 100.0  # metres: a road this near to home has a path to it, whatever the DEM says
ISLAND = (0.2, 1000.0)  # a network is passed over for one 1 / 0.2 as long, within 1 km more
SHARING_SPACINGS = (200.0, 600.0, 1800.0)  # metres between the parking places that sites share
SHARING_COST = (0.1, 1.0)  # the share and the minutes that sharing may add to a site's walk
MOST_DRAWN, SHORT_WALK = 6000, 200.0  # places; metres


def find_doors(
    roads: Roads, home_and_end: np.ndarray, monitor: Monitor
) -> tuple[Roads, np.ndarray]:
    """The nearest parking to home and to the end that is on no island and in no one-way trap."""
    parkable = np.flatnonzero(roads.is_parkable)
    if not len(parkable):
        raise TruthTrailError(
            "ROADS has no road that a car may stop on: all are footpaths, private, motorways or "
            "bridges. Add roads, or leave ROADS out to walk."
        )
    _, parts = connected_components(roads.driving(), connection="strong")
    first, second = parts[roads.ends[parkable]].T
    sizes = np.bincount(first, lengths(roads.segments[parkable]) * (first == second))
    sizes = sizes[first] * (first == second)
    segments, shares = [], []
    for name, place in zip(("HOME", "END"), home_and_end):
        feet, distances = feet_on(roads.segments[parkable], place)
        if distances.min() > FURTHEST_HOME:
            raise TruthTrailError(
                f"{name} is {distances.min() / 1000:,.1f} km from the nearest road in ROADS that a "
                f"car may use. Move it to within {FURTHEST_HOME / 1000:g} km of one, add the road "
                "that leads to it, or check the CRS of both."
            )
        is_sound = sizes >= ISLAND[0] * sizes[distances <= distances.min() + ISLAND[1]].max()
        best = np.where(is_sound, distances, np.inf).argmin()
        if name == "HOME" or (place != home_and_end[0]).any():
            _report_door(name, distances[best], distances.min(), monitor)
        segments.append(parkable[best])
        shares.append(feet[best])
    return roads.split(np.array(segments), np.array(shares))


def _report_door(name: str, metres: float, nearest: float, monitor: Monitor) -> None:
    if metres > nearest + 1:
        monitor.warn(
            f"The road nearest to {name} is an island or a one-way trap, so the car stands "
            f"{metres:,.0f} m away. 'Check the roads' shows why."
        )
    elif metres > DOORSTEP:
        monitor.warn(f"{name} is {metres:,.0f} m from the nearest road. The crew walks that far.")


def round_trips(roads: Roads, doors: np.ndarray) -> np.ndarray:
    """For each node, the minutes of driving from the first door to the second by way of it."""
    graph = roads.driving()
    minutes = dijkstra(graph, indices=doors[0]) + dijkstra(graph.T, indices=doors[1])
    if np.isinf(minutes[doors[1]]):
        raise TruthTrailError(
            "No road leads from HOME to END. Move one of them, or run 'Check the roads' to find "
            "the gap or the one-way street between them."
        )
    return minutes


def near_roads(roads: Roads, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A draw of MOST_DRAWN places, in which those with a short walk from a road are likelier."""
    if len(places) <= MOST_DRAWN or not roads.is_parkable.any():
        return np.arange(len(places))
    metres = SegmentIndex(roads.segments[roads.is_parkable]).around(places, 1).distances[:, 0]
    return drawn(MOST_DRAWN, 1 / (metres + SHORT_WALK), rng)


def find_feet(
    roads: Roads, doors: np.ndarray, sites: np.ndarray, monitor: Monitor
) -> tuple[Roads, np.ndarray]:
    """For each site, the nearest point of a road that the car can reach and stop on."""
    is_reached = np.isfinite(round_trips(roads, doors))[roads.ends]
    metres = lengths(roads.segments) * roads.is_driven
    if lost := metres[~is_reached.all(axis=1)].sum():
        monitor.info(
            f"Of {metres.sum() / 1000:,.1f} km of road, {lost / 1000:,.1f} km cannot be driven to "
            "and back from. 'Check the roads' shows where."
        )
    usable = np.flatnonzero(roads.is_parkable & is_reached.all(axis=1))
    if not len(usable):
        return roads, doors[:1].repeat(len(sites))
    feet = SegmentIndex(roads.segments[usable]).nearest(sites)
    return roads.split(usable[feet.segments], feet.shares)


def with_nodes_throughout(roads: Roads, lattice: Lattice) -> Roads:
    """The network with nodes as close as the waypoints, where those are."""
    cuts = lengths(roads.segments) // lattice.spacing
    cuts = (cuts * ~roads.each("is_raised")).astype(int)
    segments, ranks = ragged(cuts)
    shares = (ranks + 1) / (cuts[segments] + 1)
    is_covered = lattice.covers(along(roads.segments[segments], shares))
    return roads.split(segments[is_covered], shares[is_covered])[0]


def park(
    walkways: Walkways, roads: Roads, doors: np.ndarray, longest_walk: float, monitor: Monitor
) -> Excursions:
    """For each site, where the car stands, and the minutes on foot from it and back.

    That is the place from which a day for this site alone is the shortest, or another site's
    place if that costs little more. Sites that share one are visited on one walk.
    """
    driving, sites = round_trips(roads, doors), walkways.places[:-2]
    is_open = roads.touching(roads.is_parkable) > 0
    is_open &= roads.touching(roads.is_driven & ~roads.is_parkable) == 0
    spots = np.union1d(np.flatnonzero(is_open & np.isfinite(driving)), doors)
    trips = ThereAndBack(walkways.graph)

    def best_of(bases: np.ndarray, weight: float = 1) -> tuple[Excursions, np.ndarray]:
        monitor.advance(0)
        found = trips.from_best(bases, weight * driving[bases], sites)
        is_near = np.maximum(found.out, found.back) <= longest_walk
        total = found.out + found.back + driving.take(found.bases, mode="clip")
        return found, np.where(is_near, total, np.inf)

    chosen, totals = best_of(spots)
    if np.isfinite(longest_walk):
        nearest, longer = best_of(spots, weight=0)
        chosen = _either(np.isfinite(totals), chosen, nearest)
        totals = np.where(np.isfinite(totals), totals, longer)

    served = np.flatnonzero(np.isfinite(totals))
    walks = chosen.out + chosen.back
    allowed = totals + SHARING_COST[0] * walks + SHARING_COST[1]
    leaders = np.append(doors[0], chosen.bases[served[np.argsort(-walks[served], kind="stable")]])
    for spacing in SHARING_SPACINGS:
        leaders = leaders[spread_out(roads.nodes[leaders], spacing)]
        shared, costs = best_of(leaders)
        chosen = _either(costs < allowed, shared, chosen)
    never = np.full(len(sites), np.inf)
    return _either(np.isfinite(totals), chosen, Excursions(doors[:1], never, never))


def _either(condition: np.ndarray, one: Excursions, other: Excursions) -> Excursions:
    return Excursions(*(np.where(condition, a, b) for a, b in zip(one, other)))
