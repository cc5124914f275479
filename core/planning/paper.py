"""The five strategies of Liu, Jun and Ghosh, "Active learning of hyperspectral data with spatially
dependent label acquisition costs".

The paper never starts without a model. Until two classes are known, those of its strategies
that need one leave the day to `joint`.
"""

from __future__ import annotations

import numpy as np

from ..learning.classifier import entropy
from ..options import SHORTLIST
from ..routing.greedy import Itinerary
from ..routing.solver import best_tours
from ..routing.tour import Tour
from .joint import joint
from .situation import Situation

EFFORT = 0.1  # of the solver: a simulation calls it thousands of times
LEAST_PROFIT = 1e-6  # nats: a site that the model is sure of is still worth spare time


def closest_next(situation: Situation) -> Itinerary:
    """Go to the closest unlabelled site, again and again, while there is time to get home."""
    day = situation.day
    stops = list(day.required)
    while len(stops) < day.home:
        situation.monitor.advance(day.minutes(stops) / day.budget)
        minutes = day.times.leaving(stops[-1] if stops else day.home)[:-1].copy()
        minutes[stops] = np.inf
        closest = int(minutes.argmin())
        if day.minutes([*stops, closest]) > day.budget:
            break
        stops.append(closest)
    return Itinerary(np.array(stops), np.ones(len(stops)))


def random_tsp(situation: Situation) -> Itinerary:
    """Random/TSP: the shortest tour through as many random sites as fit."""
    count = situation.day.home
    return _tour_of_the_first(situation.rng.permutation(count), np.ones(count), situation)


def us_tsp(situation: Situation) -> Itinerary:
    """US/TSP: the shortest tour through as many of the most uncertain sites as fit."""
    uncertainty = _uncertainty(situation)
    if uncertainty is None:
        return joint(situation)
    return _tour_of_the_first(np.argsort(-uncertainty, kind="stable"), uncertainty, situation)


def us_tspp(situation: Situation) -> Itinerary:
    """US/TSPP: the tour with the most uncertainty."""
    return us_tspp_filtered(situation, shortlist=situation.day.home)


def us_tspp_filtered(situation: Situation, shortlist: int = SHORTLIST) -> Itinerary:
    """US/TSPP (filtered): the tour with the most uncertainty among the m most uncertain sites."""
    uncertainty = _uncertainty(situation)
    if uncertainty is None:
        return joint(situation)
    best = situation.day.with_required(np.argsort(-uncertainty, kind="stable")[:shortlist])
    day, profits = situation.day.among(best), np.maximum(uncertainty[best], LEAST_PROFIT)
    (stops,) = best_tours([day], profits, situation.rng, situation.monitor, EFFORT)
    return Itinerary(best[stops], uncertainty[best[stops]])


def _uncertainty(situation: Situation) -> np.ndarray | None:
    """The paper's u(j), which we take to be the entropy."""
    classifier = situation.knowledge.classifier
    return entropy(classifier.probabilities(situation.sites)) if classifier else None


def _tour_of_the_first(ranking: np.ndarray, values: np.ndarray, situation: Situation) -> Itinerary:
    """The longest beginning of a ranking whose tour fits the day."""
    ranking = situation.day.with_required(ranking[: situation.day.most_stops])
    day = situation.day.among(ranking)
    tour = Tour(day)
    while len(tour.stops) < day.home and tour.try_adding(len(tour.stops)):
        situation.monitor.advance(day.minutes(tour.stops) / day.budget)
    return Itinerary(ranking[tour.stops], values[ranking[tour.stops]])
