"""The one way in to every strategy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import TruthTrailError, look_up, require_integer
from ..routing.greedy import Itinerary
from ..routing.tour import Day, require_reachable
from . import paper
from .joint import joint
from .situation import Situation, Strategy

STRATEGIES: dict[str, Strategy] = {
    "joint": joint,
    "us-tspp-filtered": paper.us_tspp_filtered,
    "us-tspp": paper.us_tspp,
    "us-tsp": paper.us_tsp,
    "random-tsp": paper.random_tsp,
    "closest-next": paper.closest_next,
}


def strategy_for(strategy: str | Strategy, shortlist: int) -> Strategy:
    require_integer("SHORTLIST", shortlist, 1)
    if strategy == "us-tspp-filtered":
        return partial(paper.us_tspp_filtered, shortlist=shortlist)
    return look_up("STRATEGY", strategy, STRATEGIES) if isinstance(strategy, str) else strategy


def plan_days(strategy: Strategy, situation: Situation, days: Sequence[Day]) -> list[Itinerary]:
    """One day after another, each knowing every stop that the others are sure to make.

    The days differ from the situation's only in their required stops. One for which no site
    is left is empty.
    """
    reachable = require_reachable(situation.day)
    taken = np.array([site for day in days for site in day.required], int)
    itineraries = []
    for number, day in enumerate(days):
        sites = day.with_required(reachable[~np.isin(reachable, taken)])
        stops, values = sites, np.empty(0)
        if len(sites):
            eve = replace(
                situation,
                knowledge=situation.knowledge.expecting(situation.sites[:, taken]),
                day=day.among(sites),
                sites=situation.sites[:, sites],
                monitor=situation.monitor.part(number / len(days), (number + 1) / len(days)),
            )
            chosen, values = _held_to_the_day(strategy(eve), eve.day)
            stops = sites[chosen]
        taken = np.union1d(taken, stops)
        itineraries.append(Itinerary(stops, values))
    return itineraries


def plan_day(strategy: Strategy, situation: Situation) -> Itinerary:
    """Offer a strategy the sites within reach, and hold its answer to the day's limits."""
    return plan_days(strategy, situation, [situation.day])[0]


def _held_to_the_day(answer: Itinerary, day: Day) -> Itinerary:
    stops, values = np.asarray(answer[0], int), np.asarray(answer[1], float)
    different_sites = len(np.intersect1d(stops, np.arange(day.home)))
    if (
        not 0 < len(stops) == different_sites
        or not np.isin(day.required, stops).all()
        or day.minutes(stops.tolist()) > day.budget
    ):
        raise TruthTrailError(
            "The strategy must choose one or more different sites, the required ones among them, "
            "in an order that fits the day."
        )
    return Itinerary(stops, values)
