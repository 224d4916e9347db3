"""The width of the intervals on sensitivity and specificity."""

import math
from bisect import bisect_left
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.stats.cutoffs.proportions import MOST_POISSON_HITS, wilson_brown_limits, wilson_limits
from rocwise.stats.inference.normal import last_true
from rocwise.stats.planning.allocation import Allocation, Groups
from rocwise.stats.planning.simulation import CHECKING, SimulatedStudy

# A cohort's possible splits are summed one by one up to this many, and in bins beyond.
_MOST_SPLITS = 300
_LONGEST_SAWTOOTH = 2_000
# From this variance the exact sum is slow, and the normal curve is within 0.0001 of it.
_NORMAL_FROM = 1e6


def _wilson_width(share: float, size: float, z: float) -> float:
    low, high = wilson_limits(share, size, z)
    return high - low


def _default_width(share: float, size: float, z: float) -> float:
    low, high = wilson_brown_limits(share, size, z)
    return high - low


def binomial_cdf(counts: Array, sizes: Array | int, share: float) -> Floats:
    """Return the chance of at most `counts` events; a count may be negative."""
    from scipy.special import betaincc, ndtr

    variance = sizes * (share * (1 - share))
    if np.min(variance) > _NORMAL_FROM:
        inside = ndtr((counts + 0.5 - sizes * share) / np.sqrt(variance))
    else:
        inside = betaincc(np.maximum(counts, 0) + 1.0, np.maximum(sizes - counts, 1.0), share)
    return np.where(counts < 0, 0.0, np.where(counts >= sizes, 1.0, inside))


def _narrow_chance(share: float, sizes: Array, z: float, width: float) -> Floats:
    """Return the exact chance, for each size, that the default interval is within `width`."""

    def narrow_counts(size: int) -> int:
        # Wilson's interval widens from either end towards a share of one half.
        counts = range(size // 2 + 1 if size else 0)
        return bisect_left(counts, True, key=lambda k: _wilson_width(k / size, size, z) > width)

    most = np.array([narrow_counts(size) - 1 for size in sizes.tolist()])
    chance = binomial_cdf(most, sizes, share) + binomial_cdf(most, sizes, 1 - share)
    # A count of exactly half would be taken from both ends.
    chance[2 * most >= sizes] = 1.0
    # Brown's modification widens it at the smallest counts, some of which then fail.
    for count in range(MOST_POISSON_HITS + 1):
        places = (count <= most).nonzero()[0]
        places = places[[_default_width(count / n, n, z) > width for n in sizes[places].tolist()]]
        for own in (share, 1 - share) if len(places) else ():
            ends = (binomial_cdf(np.array(k), sizes[places], own) for k in (count - 1, count))
            chance[places] -= np.diff([*ends], axis=0)[0] / (1 + (sizes[places] == 2 * count))
    return np.clip(chance, 0.0, 1.0)


class Accuracy(NamedTuple):
    """How wide is the wider interval at `z`? `shares` are sensitivity and specificity, or None.

    Buderer's (1996) method is for Wald intervals. Assurance is always for the default:
    Wilson's, with Brown's modification.
    """

    shares: tuple[float | None, float | None]
    allocation: Allocation
    z: float
    method: str
    assurance: float | None = None

    def _expected(self, share: float | None, size: float) -> float:
        if share is None:
            return 0.0
        if self.method == "wilson":
            return _wilson_width(share, size, self.z)
        return 2 * self.z * math.sqrt(share * (1 - share) / size)

    def _splits(self, m: int, n: int) -> tuple[Array, Floats]:
        """Return the numbers of positives that the study may have, and their chances."""
        if not self.allocation.cohort:
            return np.array([m]), np.ones(1)
        total, prevalence = m + n, float(self.allocation.prevalence)
        mean = total * prevalence
        half_width = 6 * math.sqrt(mean * (1 - prevalence)) + 6
        first, last = (
            max(0, math.floor(mean - half_width)),
            min(total, math.ceil(mean + half_width)),
        )
        step = (last - first) // _MOST_SPLITS + 1
        edges = np.arange(first - 1, last + step, step)
        middles = np.minimum(edges[1:] - step // 2, total)
        chances = np.diff(binomial_cdf(edges, total, prevalence))
        return middles, chances / chances.sum()

    def chance(self, m: int, n: int, width: float) -> float:
        """Return the chance that every interval asked for is no wider than `width`."""
        positives, chances = self._splits(m, n)
        for share, sizes in zip(self.shares, (positives, m + n - positives), strict=True):
            if share is not None:
                chances = chances * _narrow_chance(share, sizes, self.z, width)
        return float(chances.sum())

    def meets(self, m: int, n: int, width: float, share: float) -> bool:
        return self.chance(m, n, width) >= share

    def each_reached(self, m: int, n: int) -> tuple[float, float]:
        """Return the width for sensitivity and for specificity, each taken alone."""
        first, second = self.shares
        return (
            self._replace(shares=(first, None)).reached(m, n),
            self._replace(shares=(None, second)).reached(m, n),
        )

    def repeats(self, m: int, n: int) -> int:
        """Return 0: assurance on a proportion is a binomial sum, and needs no simulation."""
        return 0

    def reached(self, m: int, n: int) -> float:
        """Return the width; infinite if too many cohorts would lack one of the groups."""
        assurance = self.assurance
        if assurance is None:
            return max(map(self._expected, self.shares, (m, n)))
        if self.chance(m, n, 1.0) < assurance:
            return math.inf
        edge = last_true(lambda width: self.chance(m, n, width) >= assurance, 1.0, 0.0)
        # That is the very width of some table, which must not miss it by rounding.
        return edge * (1 + 1e-12)

    def solve(self, width: float) -> Groups:
        groups = self.allocation.smallest(
            lambda m, n: max(map(self._expected, self.shares, (m, n))) <= width
        )
        if self.assurance is not None:
            return self._assured(width, self.assurance, near=groups[0])
        return self._cohort(width, sum(groups)) if self.allocation.cohort else groups

    def _assured(self, width: float, assurance: float, near: int) -> Groups:
        def meets(m: int, n: int) -> bool:
            return self.chance(m, n, width) >= assurance

        allocation = self.allocation
        groups = allocation.smallest(meets, near)
        if allocation.cohort:
            return groups
        # With fixed groups the chance falls until the interval can bear one more error.
        rarest = min(min(share, 1 - share) for share in self.shares if share is not None)
        tooth = math.ceil(2 / rarest / min(1.0, float(allocation.ratio)))
        return allocation.earliest(meets, groups, min(tooth, _LONGEST_SAWTOOTH))

    def _cohort(self, width: float, most: int) -> Groups:
        """Round the total once, as Buderer does, and give each group the subjects it needs."""

        def fewest(share: float | None, fraction: Fraction, least: int) -> int:
            sizes = range(least, 2 * most)
            return least + bisect_left(
                sizes, True, key=lambda size: self._expected(share, float(size * fraction)) <= width
            )

        prevalence = self.allocation.prevalence
        m, n = (fewest(share, Fraction(1), 1) for share in self.shares)
        for_positives = fewest(self.shares[0], prevalence, m + n)
        for_negatives = fewest(self.shares[1], 1 - prevalence, m + n)
        if for_positives > for_negatives or self.shares[1] is None:
            return m, for_positives - m
        return for_negatives - n, n

    def successes(self, m: int, n: int, width: float, studies: int, seed: int) -> int:
        """Count the simulated studies whose intervals are all narrow enough."""
        random = np.random.default_rng([seed, CHECKING])
        positives = SimulatedStudy.of(self.allocation, m, n).draw_positives(random, studies)
        narrow = np.ones(studies, dtype=bool)
        for share, sizes in zip(self.shares, (positives, m + n - positives), strict=True):
            if share is not None:
                tables = zip(random.binomial(sizes, share).tolist(), sizes.tolist(), strict=True)
                narrow &= [
                    size > 0 and _default_width(right / size, size, self.z) <= width
                    for right, size in tables
                ]
        return int(np.count_nonzero(narrow))
