"""What every strategy and every travel model must do."""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_learning import blobs, rng_for, seeds

from truthtrail.core.learning.classifier import entropy
from truthtrail.core.learning.models import learner_for
from truthtrail.core.planning.planner import STRATEGIES, plan_day, strategy_for
from truthtrail.core.planning.situation import Knowledge, Situation
from truthtrail.core.progress import LOGGING
from truthtrail.core.routing.greedy import Itinerary
from truthtrail.core.routing.tour import Day
from truthtrail.core.travel.park_and_walk import ParkAndWalk
from truthtrail.core.travel.roads import Way, join
from truthtrail.core.travel.terrain import Barriers, Terrain
from truthtrail.core.travel.times import Leg, StraightLines, TravelTimes
from truthtrail.jobs import TruthTrailError


@dataclass
class Headwind:
    """A user's own travel model: slower eastwards, and slower over long legs."""

    def minutes(self, origins, destinations):
        direct = StraightLines(6).minutes(origins, destinations)
        return direct * (1 + (destinations[:, 0] > origins[:, None, 0]) + direct / 30)

    def legs(self, origin, destination):
        minutes = self.minutes(origin[None], destination[None]).item()
        return [Leg("direct", np.array([origin, destination]), minutes)]

    def reach(self, minutes):
        return 100 * minutes


TRAVEL = [StraightLines(6), Headwind()]


def situation(seed=0, labels=12, travel=TRAVEL[0], budget=200, sites=300):
    space, examples = blobs(labels, seed=seed)
    places = np.vstack(
        [rng_for(seed).uniform(-3000, 3000, (sites - 1, 2)), [100, 0], [0, 0], [0, 0]]
    )
    day = Day(TravelTimes(travel, places), budget, np.full(sites, 10.0))
    knowledge = Knowledge(space, examples, learner_for("gp"), seed)
    return Situation(knowledge, day, space.sample[:, :sites], space.sample, rng_for(seed), LOGGING)


def by_road(places):
    """A one-way loop, with a fence beside it."""
    loop = np.array([[0, 0], [2500, 0], [2500, 2000], [0, 2000], [0, 0]], float)
    roads = join([loop], [Way(40, 0, True, False, False)])
    terrain = Terrain(4, 4, 1, Barriers([np.array([[-2000, -500], [1000, -500.0]])]))
    is_near = np.ones(len(places) - 2, bool)
    journeys = ParkAndWalk(places, is_near, terrain, roads, 480, np.inf, LOGGING)
    return TravelTimes(journeys, np.arange(len(places)))


@pytest.mark.parametrize("times_of", [*(partial(TravelTimes, model) for model in TRAVEL), by_road])
@given(seed=seeds)
def test_a_travel_models_legs_agree_with_its_times(times_of, seed):
    places = np.vstack([rng_for(seed).uniform(-3000, 3000, (3, 2)), [0, 0], [0, 0]])
    times = times_of(places)
    for (i, j), minutes in np.ndenumerate(times.matrix(LOGGING)):
        if i != j:
            legs = times.legs(i, j)
            assert 0.9 * minutes <= sum(leg.minutes for leg in legs) <= minutes + 1e-4
            ends = np.array([leg.path[[0, -1]] for leg in legs])
            np.testing.assert_allclose([ends[0, 0], ends[-1, 1]], places[[i, j]], atol=1e-6)
            np.testing.assert_allclose(ends[1:, 0], ends[:-1, 1], atol=1e-6)


@pytest.mark.parametrize("travel", TRAVEL, ids=str)
@given(seed=seeds)
def test_nobody_travels_beyond_a_models_reach(travel, seed):
    a, b = rng_for(seed).uniform(-3000, 3000, (2, 1, 2))
    assert np.linalg.norm(a - b) <= travel.reach(travel.minutes(a, b).item()) + 1e-6


@pytest.mark.parametrize("name", STRATEGIES)
@given(
    seed=seeds,
    labels=st.sampled_from([0, 1, 12]),
    travel=st.sampled_from(TRAVEL),
    budget=st.floats(15, 300),
    sites=st.sampled_from([1, 2, 150]),
)
def test_every_strategy_fits_the_day_and_repeats_itself(name, **settings):
    one, again = (plan_day(STRATEGIES[name], situation(**settings)) for _ in "12")
    assert len(set(one.stops)) == len(one.stops) == len(one.values) > 0
    assert situation(**settings).day.minutes(one.stops.tolist()) <= settings["budget"]
    assert np.isfinite(one.values).all()
    np.testing.assert_array_equal(one.stops, again.stops)


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_model_that_is_sure_of_every_site_still_fills_the_day(name):
    eve = situation()
    eve.knowledge.classifier = SimpleNamespace(
        probabilities=lambda features: np.eye(3)[:, [0] * features.shape[1]]
    )
    assert eve.day.minutes(plan_day(STRATEGIES[name], eve).stops.tolist()) > 0.7 * eve.day.budget


def test_the_filtered_strategy_stays_among_the_most_uncertain():
    eve = situation()
    uncertainty = entropy(eve.knowledge.classifier.probabilities(eve.sites))
    stops, values = plan_day(strategy_for("us-tspp-filtered", shortlist=20), eve)
    assert set(stops) <= set(np.argsort(-uncertainty)[:20])
    np.testing.assert_allclose(values, uncertainty[stops], atol=1e-5)


def test_closest_next_always_goes_to_the_closest():
    eve = situation()
    path = [eve.day.home, *plan_day(STRATEGIES["closest-next"], eve).stops]
    for step in range(1, len(path)):
        ranking = np.argsort(eve.day.times.leaving(path[step - 1]))
        assert path[step] == next(site for site in ranking if site not in path[:step])


def test_us_tsp_visits_the_most_uncertain_and_us_tspp_gains_more():
    eve = situation()
    uncertainty = entropy(eve.knowledge.classifier.probabilities(eve.sites))
    tsp, tspp = (plan_day(STRATEGIES[name], eve) for name in ("us-tsp", "us-tspp"))
    assert set(tsp.stops) == set(np.argsort(-uncertainty)[: len(tsp.stops)])
    assert tspp.values.sum() > tsp.values.sum()


def test_a_first_day_finds_every_kind_of_ground():
    stops, _ = plan_day(STRATEGIES["joint"], situation(labels=0, budget=80))
    assert set(stops % 3) == {0, 1, 2}


@pytest.mark.parametrize("stops", [[], [0, 0], [-1], [10**6], list(range(100))])
def test_a_users_strategy_is_held_to_the_day(stops):
    with pytest.raises(TruthTrailError, match="fits the day"):
        plan_day(lambda eve: Itinerary(stops, np.ones(len(stops))), situation())
