"""Days that visit every site, and are few.

Simulated annealing on moves that take a few strings of neighbouring stops out of their days, and
put each stop back where it adds least (Christiaens and Vanden Berghe's SISR).
"""

from __future__ import annotations

import copy
import math

import numpy as np

from ..progress import Monitor
from .tour import Day

SITES_AT_ONCE = 1500  # in a matrix
MOVES_PER_SITE, MOST_MOVES = 40, 30_000
LONGEST_STRING, MOST_STRINGS = 10, 4
HOT, COLD = 4, 0.07  # as multiples of the usual time between neighbours
DAY_PRICE = 0.5  # of a full day, as a share of its minutes


def covering_tours(day: Day, rng: np.random.Generator, monitor: Monitor) -> list[np.ndarray]:
    """Tours through all the sites that a day can reach, the fullest first."""
    left, tours = day.reachable(), list[np.ndarray]()
    count = len(left)
    while len(left):
        farthest = left[day.round_trips()[left].argmax()]
        some = left[np.argsort(day.times.leaving(farthest)[left], kind="stable")[:SITES_AT_ONCE]]
        part = monitor.part(1 - len(left) / count, 1 - (len(left) - len(some)) / count)
        tours += [some[stops] for stops in _annealed(day.among(some), rng, part)]
        left = np.setdiff1d(left, some)
    return sorted(tours, key=len, reverse=True)


def _annealed(day: Day, rng: np.random.Generator, monitor: Monitor) -> list[np.ndarray]:
    travel, sites = day.times.matrix(monitor.part(0, 0.1)), day.home
    neighbours = np.argsort((travel + travel.T)[:sites, :sites], axis=1, kind="stable")[:, :100]
    usual = np.median(travel[np.arange(sites), neighbours[:, min(2, sites - 1)]]) + 1e-6
    minutes = travel + np.append(day.stop_minutes, 0)
    minutes[sites, sites] = 0  # a crew with no stops stays at home
    trips = day.round_trips()
    best = now = _Days(minutes, day.budget - 1e-9)
    now.insert(np.argsort(-trips, kind="stable").tolist())
    moves = min(MOVES_PER_SITE * sites, MOST_MOVES)
    for move, (site, order, luck) in enumerate(rng.random((moves, 3)).tolist()):
        if move % 200 == 0:
            monitor.advance(0.1 + 0.9 * move / moves)
        other = now.copy()
        loose = other.ruin(neighbours[int(site * sites)].tolist(), rng)
        other.insert(
            sorted(loose, key=lambda s: -trips[s])
            if order < 0.4
            else rng.permutation(loose).tolist()
        )
        heat = usual * HOT * (COLD / HOT) ** (move / moves)
        if other.cost < now.cost - heat * math.log(1 - luck):
            now = other
            best = min(best, now, key=lambda days: (days.count, days.cost))
    return best.tours()


class _Days:
    """Tours as rings of nodes. Nodes from `home` on are home, one for each day that may be."""

    def __init__(self, minutes: np.ndarray, budget: float) -> None:
        self._minutes, self._arriving, self._budget = minutes, minutes.T.copy(), budget
        self._home = home = len(minutes) - 1
        self._size = home + 1  # of the nodes in use, the last of which is an empty day's
        self._place = np.minimum(np.arange(2 * home + 1), home)
        self._next, self._last = np.arange(2 * home + 1), np.arange(2 * home + 1)
        self._next_place = self._place.copy()
        self._day = np.maximum(np.arange(2 * home + 1) - home, 0)
        self._leg = np.where(self._place < home, -np.inf, 0)  # a loose site has none
        self._lengths = np.zeros(home + 1)
        self.cost, self.count = math.inf, 0

    def copy(self) -> _Days:
        twin = copy.copy(self)
        for name in ("_next", "_last", "_next_place", "_day", "_leg", "_lengths"):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def ruin(self, near: list[int], rng: np.random.Generator) -> list[int]:
        """Take a string out of each of the first few days that pass some sites."""
        loose, ruined = list[int](), set[int]()
        strings, *draws = rng.random(1 + 2 * MOST_STRINGS).tolist()
        for site in near:
            if len(ruined) > strings * MOST_STRINGS:
                break
            if self._day[site] in ruined:
                continue
            ruined.add(self._day[site])
            length = 1 + int(draws.pop() * LONGEST_STRING)
            for _ in range(int(draws.pop() * length)):
                site = site if self._last[site] >= self._home else self._last[site]
            while length and site < self._home:
                loose.append(site)
                site, length = self._remove(site), length - 1
        return loose

    def insert(self, sites: list[int]) -> None:
        """Each where it adds least and fits, or else in a new day. Then take the cost."""
        for site in sites:
            used = slice(self._size)
            added = self._arriving[site].take(self._place[used])
            added += self._minutes[site].take(self._next_place[used])
            added -= self._leg[used]
            lengths = self._lengths.take(self._day[used])
            added[lengths + added > self._budget] = np.inf
            added[self._home :][lengths[self._home :] == 0] += self._budget
            node = int(added.argmin())
            self._size += node == self._size - 1
            self._day[site], self._leg[site] = self._day[node], 0
            self._link(site, self._next[node])
            self._link(node, site)
        lengths = self._lengths[: self._size - self._home]
        self.count = int(np.count_nonzero(lengths))
        # The root makes it pay to empty a short day into the others.
        self.cost = lengths.sum() + DAY_PRICE * np.sqrt(lengths * self._budget).sum()
        if lengths.max() > self._budget:  # a way without a stop can be longer than one with it
            self.cost = math.inf

    def tours(self) -> list[np.ndarray]:
        tours: list[list[int]] = []
        for node in self._next[self._home : self._size]:
            tours.append([])
            while node < self._home:
                tours[-1].append(node)
                node = self._next[node]
        return [np.array(stops) for stops in tours if stops]

    def _remove(self, site: int) -> int:
        """Gives the node that followed it."""
        before, after, day = self._last[site], self._next[site], self._day[site]
        self._lengths[day] -= self._leg[site]
        self._leg[site] = -np.inf
        self._link(before, after)
        if before == after:
            self._lengths[day] = 0  # exactly, not to rounding
        return int(after)

    def _link(self, node: int, following: int) -> None:
        place = self._place[following]
        leg = self._minutes[self._place[node], place]
        self._lengths[self._day[node]] += leg - self._leg[node]
        self._next[node], self._last[following] = following, node
        self._next_place[node], self._leg[node] = place, leg
