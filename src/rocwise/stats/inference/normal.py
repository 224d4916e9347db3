"""The normal distribution and the logit, for single numbers, without importing SciPy."""

import math
import sys
from collections.abc import Callable
from statistics import NormalDist

probit = NormalDist().inv_cdf

# A p-value too small for a float is reported as this bound, never as 0.
SMALLEST_P = sys.float_info.min


def normal_cdf(x: float) -> float:
    """Return Phi(x), accurate far into the lower tail."""
    return 0.5 * math.erfc(-x / math.sqrt(2))


def critical_value(level: float) -> float:
    """Return the z of a two-sided interval."""
    return -probit((1 - level) / 2)


def p_value(z: float, alternative: str = "two-sided") -> float:
    """Return the p-value of a normal statistic."""
    if alternative == "two-sided":
        return max(2 * normal_cdf(-abs(z)), SMALLEST_P)
    return max(normal_cdf(-z if alternative == "greater" else z), SMALLEST_P)


def logit(share: float) -> float:
    return math.log(share) - math.log1p(-share)


def expit(x: float) -> float:
    small = math.exp(-abs(x))
    return 1 / (1 + small) if x >= 0 else small / (1 + small)


def last_true(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Bisect from `inside`, where `holds` is true, towards `outside`, to the edge of the truth."""
    for _ in range(64):
        middle = (inside + outside) / 2
        if middle in (inside, outside):
            break
        if holds(middle):
            inside = middle
        else:
            outside = middle
    return inside


def crossing(excess: Callable[[float], float], inside: float, outside: float) -> float:
    """Return where `excess` turns positive on the way from `inside` to `outside`.

    This is the Illinois form of false position: it keeps a bracket, and needs about ten steps.
    """
    low, high = excess(inside), excess(outside)
    if low > 0 or high <= 0:
        return inside if low > 0 else outside
    moved_inside = None
    for _ in range(100):
        middle = (inside * high - outside * low) / (high - low)
        if not min(inside, outside) < middle < max(inside, outside):
            middle = (inside + outside) / 2
        value = excess(middle)
        if abs(value) < 1e-15 * abs(middle) or abs(inside - outside) < 1e-14 * abs(middle):
            return middle
        if value <= 0:
            inside, low, high = middle, value, high / 2 if moved_inside else high
        else:
            outside, high, low = middle, value, low / 2 if moved_inside is False else low
        moved_inside = value <= 0
    return inside
