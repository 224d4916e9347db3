"""The difference of two AUCs: DeLong's interval, or MOVER (Zou and Donner 2008)."""

import math
from collections.abc import Callable
from typing import NamedTuple

from rocwise.stats.intervals import Evidence, Limits, sum_margins, wald_limits
from rocwise.stats.normal import crossing

# No float holds the tail area beyond this z.
_LARGEST_Z = 40.0
# A variance this far under the two curves' own is rounding error.
_ROUNDING = 1e-13


class Difference(NamedTuple):
    """The first AUC minus the second. `covariance` is 0 for independent groups.

    The methods give the default interval: DeLong's when both curves have enough events, and
    otherwise MOVER on the two default intervals. `twins` put every row in the same order, so
    their AUCs cannot differ, however uncertain each is.
    """

    first: Evidence
    second: Evidence
    covariance: float = 0.0
    twins: bool = False

    @property
    def value(self) -> float:
        return self.first.auc - self.second.auc

    @property
    def se(self) -> float:
        own = self.first.variance + self.second.variance
        variance = own - 2 * self.covariance
        return math.sqrt(variance) if variance > _ROUNDING * own else 0.0

    @property
    def method(self) -> str:
        thin = (self.first.uses_newcombe or self.second.uses_newcombe) and not self.twins
        return "mover" if thin or (self.se == 0 and self.value != 0) else "delong"

    @property
    def correlation(self) -> float:
        scale = self.first.se * self.second.se
        # A gap with no variance says nothing of how the two estimates move together.
        if scale == 0 or (self.se == 0 and self.value != 0):
            return 0.0
        return max(-1.0, min(1.0, self.covariance / scale))

    def grown(self, factor: float) -> "Difference":
        """Return the same difference in a sample `factor` times as large."""
        first, second = self.first.grown(factor), self.second.grown(factor)
        return Difference(first, second, self.covariance / factor, self.twins)

    def delong_limits(self, z: float) -> Limits:
        return wald_limits(self.value, self.se, z, lowest=-1.0)

    def mover_limits(self, z: float) -> Limits:
        (low1, high1), (low2, high2) = self.first.limits(z), self.second.limits(z)
        first, second = self.first.auc, self.second.auc
        down, up = sum_margins(
            (first - low1, high1 - first), (high2 - second, second - low2), -self.correlation
        )
        return max(-1.0, self.value - down), min(1.0, self.value + up)

    def limits(self, z: float) -> Limits:
        return self.mover_limits(z) if self.method == "mover" else self.delong_limits(z)

    def statistic(self, critical: float) -> float:
        """Return the signed z at which a limit reaches zero; see `z_at_zero`."""
        if self.value != 0 and self.method == "delong":
            return self.value / self.se
        return z_at_zero(self.value, self.mover_limits, critical)


def z_at_zero(
    value: float, limits: Callable[[float], Limits], critical: float, largest: float = _LARGEST_Z
) -> float:
    """Return the signed z at which the interval `limits(z)` around `value` reaches zero.

    Limits need not move steadily with z, so the search stays on the side of `critical` that the
    interval at `critical` shows: test and interval always agree.
    """
    if value == 0:
        return 0.0

    def overshoot(z: float) -> float:
        low, high = limits(z)
        return -low if value > 0 else high

    bracket = (critical, max(largest, critical)) if overshoot(critical) < 0 else (0.0, critical)
    return math.copysign(crossing(overshoot, *bracket), value)
