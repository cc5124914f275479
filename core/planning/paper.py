"""The strategies of Liu, Jun and Ghosh, "Active learning of hyperspectral data with spatially
dependent label acquisition costs"."""

from __future__ import annotations

import numpy as np

from ..learning.classifier import entropy
from ..routing.orienteering import FixedProfits, Itinerary, greedy_tour
from .joint import joint
from .situation import Situation

SHORTLIST = 100  # the paper's m


def us_tspp_filtered(situation: Situation) -> Itinerary:
    """US/TSPP (filtered): the tour with the most uncertainty among the m most uncertain sites."""
    classifier = situation.knowledge.classifier
    if classifier is None:  # the paper never starts without a model
        return joint(situation)
    uncertainty = entropy(classifier.probabilities(situation.sites))
    shortlist = np.argsort(-uncertainty, kind="stable")[:SHORTLIST]
    profits = FixedProfits(uncertainty[shortlist])
    stops, values = greedy_tour(situation.day.among(shortlist), profits, situation.monitor)
    return Itinerary(shortlist[stops], values)
