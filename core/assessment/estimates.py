"""The estimators of Stehman (2014), which are those of Olofsson and others (2014) when the
strata are the map's classes.

Their textbook interval, +- 1.96 standard errors, fails for rare classes: a large stratum in which
no point has the class adds nothing to it, though it may hide most of the class. So each stratum's
share gets a Jeffreys interval, and those are combined by Zou and Donner's method (MOVER).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

Z = 1.96
TAIL = 0.025


class Estimate(NamedTuple):
    """NaN where the sample cannot tell."""

    value: float
    standard_error: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """Half the textbook interval."""
        return Z * self.standard_error

    def times(self, factor: float) -> Estimate:
        return Estimate(*(factor * figure for figure in self))


NOTHING = Estimate(np.nan, np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Sample:
    """The points that have a label. Every stratum has one."""

    weights: np.ndarray  # (strata,): shares of the area
    pixels: np.ndarray  # (strata,)
    strata: np.ndarray  # (n,), from 0
    areas: np.ndarray  # (n,): of each point's pixel, in any unit

    def shares(self, values: np.ndarray) -> np.ndarray:
        """The mean of (n,) values in each stratum."""
        return self._sums(values * self.areas) / self._sums(self.areas)

    def proportion(self, is_so: np.ndarray, can_be: np.ndarray | bool = True) -> Estimate:
        """The share of the area where something is so. `can_be` says in which strata it may be."""
        shares = self.shares(is_so)
        low, high = _jeffreys(shares, self._sizes)
        weights = self.weights * can_be * self._is_partial
        value = float(self.weights @ shares)
        below, above = (float(np.linalg.norm(weights * (end - shares))) for end in (low, high))
        return Estimate(value, self._standard_error(is_so), value - below, value + above)

    def ratio(
        self,
        right: np.ndarray,
        wrong: np.ndarray,
        can_be_right: np.ndarray | bool,
        can_be_wrong: np.ndarray | bool,
    ) -> Estimate:
        """right / (right + wrong), as areas: a user's or a producer's accuracy."""
        a, b = self.proportion(right, can_be_right), self.proportion(wrong, can_be_wrong)
        if not (whole := a.value + b.value):
            return NOTHING
        value = a.value / whole
        error = self._standard_error(right - value * (right | wrong)) / whole
        low, high = _least_share(a, b), 1 - _least_share(b, a)
        # That takes the two as independent. Within a stratum, one is what the other is not.
        votes = (self.weights * self._is_partial / self._sizes)[self.strata] * (right | wrong)
        if votes.any() and np.any(can_be_right & can_be_wrong):
            alone = _jeffreys(np.array(value), votes.sum() ** 2 / np.square(votes).sum())
            low, high = min(low, float(alone[0])), max(high, float(alone[1]))
        return Estimate(value, error, low, high)

    def _standard_error(self, values: np.ndarray) -> float:
        """Of the mean of (n,) values: Stehman's equations 25 and 28."""
        if (self._is_partial & (np.bincount(self.strata) < 2)).any():
            return np.nan
        spread = self.shares(np.square(values - self.shares(values)[self.strata]))
        variances = spread * self._is_partial / np.maximum(self._sizes - 1, 1e-9)
        return float(np.sqrt(np.square(self.weights) @ variances))

    @property
    def _sizes(self) -> np.ndarray:
        """The points in each stratum; fewer in effect, where their pixels differ in area."""
        return np.square(self._sums(self.areas)) / self._sums(np.square(self.areas))

    @property
    def _is_partial(self) -> np.ndarray:
        """A stratum whose every pixel is in the sample leaves no doubt."""
        return np.bincount(self.strata) < self.pixels

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.strata, values)


class Accuracy(NamedTuple):
    matrix: np.ndarray  # (mapped, true) shares of the area
    overall: Estimate
    users: list[Estimate]  # by class, as are the next two
    producers: list[Estimate]
    areas: list[Estimate]  # as shares


def accuracy_of(
    sample: Sample, mapped: np.ndarray, true: np.ndarray, is_mapped_in: np.ndarray
) -> Accuracy:
    """From the points' (n,) classes. `is_mapped_in` is (classes, strata): where the map may
    show each class."""
    count = len(is_mapped_in)
    sums = np.bincount(sample.strata, sample.areas)
    votes = (sample.weights / sums)[sample.strata] * sample.areas
    matrix = np.bincount(mapped * count + true, votes, count**2).reshape(count, count)
    users, producers, areas = [], [], []
    for index, is_in in enumerate(is_mapped_in):
        shown, is_so = mapped == index, true == index
        has_others = np.delete(is_mapped_in, index, axis=0).any(axis=0)
        users.append(sample.ratio(shown & is_so, shown & ~is_so, is_in, is_in))
        producers.append(sample.ratio(shown & is_so, is_so & ~shown, is_in, has_others))
        areas.append(sample.proportion(is_so))
    return Accuracy(matrix, sample.proportion(mapped == true), users, producers, areas)


def _jeffreys(shares: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95 % interval of a share that was found among some points."""
    hits, misses = sizes * shares + 0.5, sizes * (1 - shares) + 0.5
    low, high = betaincinv(hits, misses, TAIL), betaincinv(hits, misses, 1 - TAIL)
    return np.minimum(low, shares), np.maximum(high, shares)


def _least_share(a: Estimate, b: Estimate) -> float:
    """The lower end for a / (a + b), from Donner and Zou's for the ratio a / b."""
    near, far = a.low * (2 * a.value - a.low), b.high * (2 * b.value - b.high)
    product = a.value * b.value
    divisor = product + np.sqrt(max(product**2 - near * far, 0))
    return float(near / (near + divisor)) if near > 0 else 0.0
