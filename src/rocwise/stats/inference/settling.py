"""How much larger a study must be for an interval to clear a bound."""

import math
from collections.abc import Callable, Mapping

from rocwise.stats.inference.normal import critical_value, logit, probit
from rocwise.stats.inference.recipe import Limits

SETTLING_POWER = 0.8
# Beyond this many times the size, the estimate is as good as at the bound.
_MOST_GROWTH = 1e6
_LINKS: Mapping[str, tuple[Callable[[float], float], float]] = {
    "logit": (logit, 1),
    "log": (math.log, math.inf),
}


def growth_to_settle(
    value: float, limits: Limits, bound: float, level: float, scale: str = "identity"
) -> float | None:
    """Return the factor on the size that gives `SETTLING_POWER`, if `value` is the truth.

    The half-width towards the bound is taken to shrink as 1/sqrt(n), on `scale`. That of a share of
    exactly 0 or 1 shrinks as 1/n, and has no chance in it.
    """
    limit = limits[0] if value > bound else limits[1]
    points = value, limit, bound
    if scale in _LINKS and all(0 < x < _LINKS[scale][1] for x in points):
        points = tuple(map(_LINKS[scale][0], points))  # type: ignore[assignment]
    centre, end, aim = points
    if centre == aim:
        return None
    growth = (centre - end) / (centre - aim)
    if scale == "logit" and value == 1 and limit > 0:
        growth = math.log(limit) / math.log(bound)
    elif scale != "logit" or value:
        growth = (growth * (1 + probit(SETTLING_POWER) / critical_value(level))) ** 2
    return growth if growth <= _MOST_GROWTH else None


def rounded_size(size: int, growth: float) -> int:
    """Return the grown size, up to two significant digits."""
    step = int(10 ** max(len(str(math.ceil(size * growth))) - 2, 0))
    return max(size + 1, step * math.ceil(size * growth / step))
