"""The one way in to every strategy."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import TruthTrailError, look_up
from ..routing.orienteering import Itinerary
from .joint import joint
from .paper import us_tspp_filtered
from .situation import Situation, Strategy

STRATEGIES: dict[str, Strategy] = {"joint": joint, "us-tspp-filtered": us_tspp_filtered}


def strategy_for(strategy: str | Strategy) -> Strategy:
    return look_up("STRATEGY", strategy, STRATEGIES) if isinstance(strategy, str) else strategy


def plan_day(strategy: Strategy, situation: Situation) -> Itinerary:
    """Offer a strategy the sites within reach, and hold its answer to the day's limits."""
    day = situation.day
    reachable = np.flatnonzero(day.round_trips() < day.budget - 1e-9)
    if not len(reachable):
        hours = np.floor(day.round_trips().min() / 6 + 1.001) / 10
        raise TruthTrailError(
            f"A BUDGET of {day.budget / 60:g} hours is too small for any stop. Going to the "
            f"nearest, labelling it and coming back needs a BUDGET of {hours:g} hours. "
            "If that seems long, check HOME and SPEED."
        )
    day = day.among(reachable)
    stops, values = strategy(replace(situation, day=day, sites=situation.sites[:, reachable]))
    stops = np.asarray(stops, int)
    different_sites = len(np.intersect1d(stops, np.arange(day.home)))
    if not 0 < len(stops) == different_sites or day.minutes(stops.tolist()) > day.budget:
        raise TruthTrailError(
            "The strategy must choose one or more different sites, in an order that fits the day."
        )
    return Itinerary(reachable[stops], np.asarray(values, float))
