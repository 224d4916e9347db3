"""Intervals for a proportion. `size` may be an effective size, and so fractional."""

import math
from typing import NamedTuple

from rocwise.stats.intervals import Limits
from rocwise.stats.normal import critical_value, crossing


def wilson_limits(share: float, size: float, z: float) -> Limits:
    """Return Wilson's (1927) score interval."""
    centre = share * size + z * z / 2
    margin = z * math.sqrt(size * share * (1 - share) + z * z / 4)
    low, high = (centre - margin) / (size + z * z), (centre + margin) / (size + z * z)
    return (low if share > 0 else 0.0), (high if share < 1 else 1.0)


def clopper_pearson_limits(share: float, size: float, level: float) -> Limits:
    """Return Clopper and Pearson's (1934) exact interval."""
    from scipy.special import betaincinv

    hits, misses, tail = share * size, (1 - share) * size, (1 - level) / 2
    low = float(betaincinv(hits, misses + 1, tail)) if share > 0 else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - tail)) if share < 1 else 1.0
    return low, high


class Bounded(NamedTuple):
    """A value, its limits, and its standard error if it has one."""

    value: float
    low: float
    high: float
    se: float | None = None

    @property
    def margins(self) -> Limits:
        return self.value - self.low, self.high - self.value

    def complement(self) -> "Bounded":
        return Bounded(1 - self.value, 1 - self.high, 1 - self.low, self.se)


def proportion(share: float, size: float, level: float, method: str) -> Bounded:
    if method == "wilson":
        limits = wilson_limits(share, size, critical_value(level))
    else:
        limits = clopper_pearson_limits(share, size, level)
    return Bounded(share, *limits, math.sqrt(share * (1 - share) / size))


def with_poisson_ends(rate: Bounded, size: float, level: float) -> Bounded:
    """Widen to the one-sided Poisson limit at one or two hits or misses (Brown et al. 2001).

    Wilson's limit stops short there, and coverage dips to 84%.
    """

    def lowest(share: float) -> float:
        hits = max(1, round(share * size))
        if hits > 2:
            return share

        def excess(mean: float) -> float:
            return level - math.exp(-mean) * (1 + mean * (hits - 1))

        return share * crossing(excess, 0.0, hits) / hits

    low, high = lowest(rate.value), 1 - lowest(1 - rate.value)
    return rate._replace(low=min(rate.low, low), high=max(rate.high, high))


def _lowest_ratio(top: Bounded, bottom: Bounded, correlation: float) -> float:
    # The smaller root of Donner and Zou's quadratic, in the form that needs no bottom above 0.
    constant = top.low * (2 * top.value - top.low)
    if constant <= 0:
        return 0.0
    middle = top.value * bottom.value - correlation * top.margins[0] * bottom.margins[1]
    square = bottom.high * (2 * bottom.value - bottom.high)
    return constant / (middle + math.sqrt(max(0, middle * middle - constant * square)))


def ratio_limits(top: Bounded, bottom: Bounded, correlation: float) -> Limits:
    """Return the MOVER limits of a ratio, from those of its terms (Donner and Zou 2012)."""
    inverse = _lowest_ratio(bottom, top, correlation)
    return _lowest_ratio(top, bottom, correlation), 1 / inverse if inverse else math.inf
