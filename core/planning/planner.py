"""The one way in to every strategy."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import TruthTrailError, look_up, require_number
from ..routing.orienteering import Itinerary
from ..routing.tour import Day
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
    require_number("SHORTLIST", shortlist, 1)
    if strategy == "us-tspp-filtered":
        return partial(paper.us_tspp_filtered, shortlist=shortlist)
    return look_up("STRATEGY", strategy, STRATEGIES) if isinstance(strategy, str) else strategy


def require_reachable(day: Day) -> np.ndarray:
    """The sites that the day can visit, or an error that says what budget would do."""
    reachable = day.reachable()
    if not len(reachable):
        hours = np.floor(day.round_trips().min() / 6 + 1.001) / 10
        raise TruthTrailError(
            f"A BUDGET of {day.budget / 60:g} hours is too small for any stop. Going to the "
            f"nearest, labelling it and coming back needs a BUDGET of {hours:g} hours. "
            "If that seems long, check HOME and SPEED."
        )
    return reachable


def plan_day(strategy: Strategy, situation: Situation) -> Itinerary:
    """Offer a strategy the sites within reach, and hold its answer to the day's limits."""
    reachable = require_reachable(situation.day)
    day = situation.day.among(reachable)
    stops, values = strategy(replace(situation, day=day, sites=situation.sites[:, reachable]))
    stops = np.asarray(stops, int)
    different_sites = len(np.intersect1d(stops, np.arange(day.home)))
    if not 0 < len(stops) == different_sites or day.minutes(stops.tolist()) > day.budget:
        raise TruthTrailError(
            "The strategy must choose one or more different sites, in an order that fits the day."
        )
    return Itinerary(reachable[stops], np.asarray(values, float))
