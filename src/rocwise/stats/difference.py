"""The difference of two estimates between 0 and 1, such as AUCs: its interval and its test.

Independent estimates get MOVER (Zou and Donner 2008), which carries over the skew of each one's
own interval. For correlated ones MOVER alone can cancel too much, and Student's t alone misses
the skew. They get t's interval, widened towards MOVER's wherever that reaches further.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, Self, TypeVar

from rocwise.core.arrays import Floats
from rocwise.stats.allowance import Allowance
from rocwise.stats.intervals import EstimatedAuc, Limits, hull, wald_limits
from rocwise.stats.normal import crossing, probit

# No float holds the tail area beyond this z.
LARGEST_Z = 40.0
# A variance this far under the two estimates' own is rounding error.
ROUNDING = 1e-13
# How much of the way from t's limit to MOVER's is taken, unless events are few. None of it passes
# 6% of gates at the margin, and all of it is 40% too wide for two close AUCs near 0.95.
WIDENING = 0.5
_MOST_DOUBLINGS = 40

Number = TypeVar("Number", float, Floats)


class Term(Protocol):
    """What a difference needs of each of its estimates. `EstimatedAuc` is that of an AUC."""

    @property
    def value(self) -> float: ...

    @property
    def variance(self) -> float: ...

    @property
    def few_events(self) -> bool:
        """Whether there is too little to go on for a large-sample variance alone."""

    def limits(self, z: float) -> Limits:
        """Return the estimate's own interval."""

    def mover_limits(self, z: float) -> Limits:
        """Return that interval, or a wider one if either of its limits alone misses too often."""

    def critical(self, z: float) -> float:
        """Return what replaces z, and is at least z, as the variance is only estimated."""

    def grown(self, factor: float) -> Self:
        """Return the same estimate in a sample `factor` times as large."""


class Known(NamedTuple):
    """A term with no error, such as the AUC of a constant score."""

    value: float
    variance: float = 0.0
    few_events: bool = False

    def limits(self, z: float) -> Limits:
        return self.value, self.value

    def mover_limits(self, z: float) -> Limits:
        return self.limits(z)

    def critical(self, z: float) -> float:
        return z

    def grown(self, factor: float) -> Self:
        return self


def mover_reach(first: Number, second: Number, correlation: Number) -> Number:
    """Return how far a difference reaches, if its terms reach that far in opposite directions."""
    reach: Number = abs(first * first + second * second - 2 * correlation * first * second) ** 0.5
    return reach


def widened(own: Number, mover: Number, share: Number) -> Number:
    """Return a reach, plus a share of any excess of MOVER's over it."""
    excess = mover - own
    return own + share * (excess + abs(excess)) / 2


def _as_seen(term: Term) -> Term:
    """Return an AUC without its allowance for rows that were not sampled."""
    if not isinstance(term, EstimatedAuc):
        return term
    return term._replace(allowance=term.allowance._replace(unseen=(0.0, 0.0)))


class Difference(NamedTuple):
    """The first term minus the second. `covariance` is None for independent terms.

    `twins` put every row in the same order, so they cannot differ, however uncertain each is.
    `allowance` is the difference's own, for terms of the same clustered or weighted rows.
    """

    first: Term
    second: Term
    covariance: float | None = None
    twins: bool = False
    allowance: Allowance = Allowance()
    widening: float = WIDENING

    @property
    def value(self) -> float:
        return self.first.value - self.second.value

    @property
    def se(self) -> float:
        own = self.first.variance + self.second.variance
        variance = own - 2 * (self.covariance or 0.0)
        return math.sqrt(variance) if variance > ROUNDING * own else 0.0

    @property
    def few_events(self) -> bool:
        return self.first.few_events or self.second.few_events

    @property
    def exact(self) -> bool:
        """Whether the terms are twins, or agree on every row although events are many."""
        return self.twins or not (self.value or self.few_events or self.se)

    @property
    def method(self) -> str:
        if self.exact:
            return "delong"
        if isinstance(self.first, Known) or isinstance(self.second, Known):
            return "one-sample"
        return "mover" if self.covariance is None else "delong-t+mover"

    @property
    def correlation(self) -> float:
        scale = math.sqrt(self.first.variance * self.second.variance)
        # A gap with no variance says nothing of how the two estimates move together.
        if not self.covariance or scale == 0 or (self.se == 0 and self.value != 0):
            return 0.0
        return max(-1.0, min(1.0, self.covariance / scale))

    def grown(self, factor: float) -> "Difference":
        """Return the same difference in a sample `factor` times as large."""
        covariance = self.covariance and self.covariance / factor
        first, second = self.first.grown(factor), self.second.grown(factor)
        allowance = self.allowance.grown(factor)
        return Difference(first, second, covariance, self.twins, allowance, self.widening)

    def critical(self, z: float) -> float:
        return max(self.first.critical(z), self.second.critical(z), self.allowance.critical(z))

    def wald_limits(self, z: float) -> Limits:
        return wald_limits(self.value, self.se, z, lowest=-1.0)

    @property
    def _mover_suffices(self) -> bool:
        return self.method in ("mover", "one-sample")

    def _widened(self, down: float, up: float, z: float) -> Limits:
        """Return the limits that lie `down` and `up` from the value, widened towards MOVER's."""
        if not self.exact:
            alone = self.method == "one-sample"
            terms = [self.first, self.second]
            if any(self.allowance.unseen) and not self._mover_suffices:
                # An unseen row moves both terms, so the difference's own allowance replaces theirs.
                terms = list(map(_as_seen, terms))
            (low1, high1), (low2, high2) = (
                term.limits(z) if alone else term.mover_limits(z) for term in terms
            )
            first, second, correlation = self.first.value, self.second.value, self.correlation
            share = (
                1.0 if self.few_events or self.se == 0 or self._mover_suffices else self.widening
            )
            down = widened(down, mover_reach(first - low1, high2 - second, correlation), share)
            up = widened(up, mover_reach(high1 - first, second - low2, correlation), share)
        return max(-1.0, self.value - down), min(1.0, self.value + up)

    def _allowing(self, down: float, up: float, z: float) -> Limits:
        """Return `_widened` limits, after the allowance for heavy rows that were not sampled."""
        limits = self._widened(down, up, z)
        if self._mover_suffices:
            return limits
        return self.allowance.widened(limits, self.value, z, within=(-1, 1))

    def limits(self, z: float) -> Limits:
        """Return the default interval."""
        if self._mover_suffices:
            return self._widened(0.0, 0.0, z)
        reach = self.critical(z) * self.se
        return self._allowing(reach, reach, z)

    def statistic(self, critical: float) -> float:
        """Return the signed z at which a default limit reaches zero; see `z_at_zero`."""
        largest = LARGEST_Z
        if self.method == "delong-t+mover" and self.se:
            largest = min(largest, abs(self.value) / self.se)
        return z_at_zero(self.value, self.limits, critical, largest)

    def bootstrap(self, gaps: Floats, critical: float) -> tuple[Limits, float, float]:
        """Return the limits, standard error and statistic from resampled differences.

        The percentiles are taken at t in place of z (Hesterberg 2015), and widened as t's are.
        """
        from rocwise.stats.resampling import percentile_limits

        value = self.value
        spread, last = float(gaps.std(ddof=1)), -probit(0.5 / (len(gaps) + 1))

        def limits(z: float) -> Limits:
            t = self.critical(z)
            low, high = hull(percentile_limits(gaps, min(t, last)), (value, value))
            down, up = value - low, high - value
            if t > last:
                # Beyond the last resample, only their spread can say how much further to go.
                down, up = (reach + (t - last) * spread for reach in (down, up))
            return self._allowing(down, up, z)

        return limits(critical), spread, z_at_zero(value, limits, critical)

    def growth_to_settle(self, margin: float, z: float, *, wald: bool = False) -> float | None:
        """Return how many times larger a sample would put the limits at z clear of -`margin`."""

        def clearance(doublings: float) -> float:
            """Return the log of the distance to -`margin` over the reach, which is near linear."""
            grown = self.grown(2**doublings)
            low, high = grown.wald_limits(z) if wald else grown.limits(z)
            reach = self.value - low if gap > 0 else high - self.value
            return math.log(abs(gap) / max(reach, ROUNDING))

        if not (gap := self.value + margin) or clearance(_MOST_DOUBLINGS) <= 0:
            return None
        return 2 ** crossing(clearance, 0, _MOST_DOUBLINGS)


def z_at_zero(
    value: float, limits: Callable[[float], Limits], critical: float, largest: float = LARGEST_Z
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
