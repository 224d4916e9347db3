"""Intervals for a proportion. `size` may be an effective size, and so fractional."""

import math

from rocwise.stats.intervals import Limits
from rocwise.stats.normal import critical_value

METHODS = ("wilson", "clopper-pearson")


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


def proportion_limits(share: float, size: float, level: float, method: str) -> Limits:
    if method == "wilson":
        return wilson_limits(share, size, critical_value(level))
    return clopper_pearson_limits(share, size, level)
