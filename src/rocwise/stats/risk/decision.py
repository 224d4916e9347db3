"""Net benefit at each threshold, and its difference between two models, with intervals.

Either is a linear combination of multinomial shares, and at most thresholds some of them are few.
So its limits are MOVER's (Zou and Donner 2008) on those of the shares. Under clusters, weights or
censoring, the shares have Korn and Graubard's (1998) effective sample size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.deferred import by_piece
from rocwise.core.scale import as_stored
from rocwise.stats.curves.curve import net_benefit
from rocwise.stats.cutoffs.proportions import wilson_brown_limits
from rocwise.stats.inference.method import HEAVY_ROWS, KISH_CAP, Component, Method
from rocwise.stats.inference.recipe import Estimated, Limits, Uncertainty, clipped, z_reaching
from rocwise.stats.inference.unsampled import widened
from rocwise.stats.risk.bins import Bins
from rocwise.stats.risk.outcomes import Outcomes

_LOOKUP = 2**14
_ROUNDING = 1e-12

MOVER = Component(
    "mover",
    "MOVER",
    "the method of variance estimates recovery (Zou and Donner 2008) on the shares of true and of "
    "false positives, with their multinomial correlation and their modified Wilson intervals "
    "(Wilson 1927; Brown et al. 2001)",
)
DESIGNED_MOVER = MOVER._replace(
    words=f"{MOVER.words}, at the effective sample size (Korn and Graubard 1998) that gives "
    "{variance}"
)
CLUSTERED_MOVER = MOVER._replace(
    words=f"{DESIGNED_MOVER.words}, with Student's t on the number of clusters less one"
)

# Under this prevalence the thresholds of use lie under 1% too.
_RARE = 0.02


def usual_thresholds(prevalence: float) -> list[float]:
    rare = [step / 1000 for step in range(1, 10)] if prevalence < _RARE else []
    return rare + [step / 100 for step in range(1, 100)]


class TreatedShare(NamedTuple):
    """A share of `size` subjects, and the net benefit if it were all of them.

    Shares of one `sample` exclude each other. No design makes the size more than `most`.
    """

    share: float
    utility: float
    sample: int
    size: float
    most: float


@dataclass(frozen=True)
class Benefit:
    """A net benefit, or a difference of two, with MOVER's interval."""

    value: float
    uncertainty: Uncertainty
    within: Limits
    shares: Sequence[TreatedShare]
    interval: Component = MOVER

    @cached_property
    def _correlations(self) -> list[tuple[int, int, float]]:
        return [
            (i, j, -math.sqrt(min(1, one.share * other.share / rest)))
            for (i, one), (j, other) in combinations(enumerate(self.shares), 2)
            if one.sample == other.sample and (rest := (1 - one.share) * (1 - other.share)) > 0
        ]

    def _error_of_sum(self, errors: Sequence[float]) -> float:
        """Return the error of the sum, given its terms' errors with the signs of their utility."""
        square = math.hypot(*errors) ** 2
        for i, j, correlation in self._correlations:
            square += 2 * correlation * errors[i] * errors[j]
        return math.sqrt(max(0.0, square))

    def under_design(self, n_clusters: float) -> "Benefit":
        """Return the same at the effective sizes. Without clusters, `n_clusters` is infinite."""
        errors = [x.utility * math.sqrt(x.share * (1 - x.share) / x.size) for x in self.shares]
        multinomial, shares = self._error_of_sum(errors) ** 2, self.shares
        if multinomial > _ROUNDING * sum((x.utility / x.size) ** 2 for x in shares):
            effect = max(self.uncertainty.variance / multinomial, _ROUNDING)
            shares = [x._replace(size=min(x.most, x.size / effect)) for x in shares]
        interval = DESIGNED_MOVER if math.isinf(n_clusters) else CLUSTERED_MOVER
        spread = self.uncertainty._replace(df=n_clusters - 1)
        return Benefit(self.value, spread, self.within, shares, interval)

    def times(self, factor: float) -> "Benefit":
        """Return the same with `factor` times the variance."""
        shares = [each._replace(size=each.size / factor) for each in self.shares]
        return replace(self, uncertainty=self.uncertainty.times(factor), shares=shares)

    def _mover_limits(self, z: float) -> Limits:
        critical, down, up = self.uncertainty.critical(z), [], []
        for share, utility, _, size, _ in self.shares:
            low, high = wilson_brown_limits(share, size, critical)
            margins = utility * (share - low), utility * (high - share)
            down.append(margins[utility < 0])
            up.append(margins[utility > 0])
        found = self.value - self._error_of_sum(down), self.value + self._error_of_sum(up)
        return clipped(found, self.within)

    def limits(self, z: float) -> Limits:
        found, unseen = self._mover_limits(z), self.uncertainty.unseen
        return clipped(widened(found, self.value, unseen, z), self.within) if any(unseen) else found

    def how(self, z: float) -> Method:
        spread = self.uncertainty
        method = Method(self.interval, None if self.interval == MOVER else spread.source)
        if spread.most_df < spread.df * (1 - _ROUNDING):
            method = method.guarded(KISH_CAP)
        moved = any(spread.unseen) and self.limits(z) != self._mover_limits(z)
        return method.guarded(HEAVY_ROWS) if moved else method

    def statistic(self, reference: float, critical: float | None = None) -> float:
        return z_reaching(reference, self.value, self.limits, critical)


def _reached(risk: Array, thresholds: Floats) -> Array:
    """Return how many of the ascending thresholds each risk is at or above."""
    stored = np.array([as_stored(each, risk.dtype) for each in thresholds.tolist()], dtype=float)
    risk = risk.astype(float, copy=False)
    if len(risk) < _LOOKUP:
        return stored.searchsorted(risk, "right")
    # A search for every row is slow, and only those near a threshold need one.
    table = stored.searchsorted(np.arange(_LOOKUP + 1) / _LOOKUP, "right")
    table[(stored * _LOOKUP).astype(np.intp)] = -1
    counts = table.take((risk * _LOOKUP).astype(np.intp))
    near = (counts < 0).nonzero()[0]
    counts[near] = stored.searchsorted(risk[near], "right")
    return counts


def _treated_shares(
    outcomes: Outcomes, rates: dict[int, Floats], utility: Floats
) -> list[list[TreatedShare]]:
    shares: list[list[TreatedShare]] = [[] for _ in utility]
    fixed = outcomes.fixed_classes
    for side, part in enumerate((1 - outcomes.prevalence, outcomes.prevalence)):
        # With fixed classes a share is of one class; otherwise it is of all subjects.
        own = 1.0 if fixed else part
        most = outcomes.total * part / outcomes.lightest[1 - side]
        sample = side * fixed, outcomes.sizes[1 - side] / own, most / own
        for sign, rate in rates.items():
            columns = rate[side].clip(0, 1) * own, sign * utility[:, side] * part / own
            for found, share, gain in zip(shares, *(x.tolist() for x in columns), strict=True):
                found.append(TreatedShare(share, gain, *sample))
    return shares


def _benefits(
    outcomes: Outcomes, cells: Bins, thresholds: Floats, calls: Array, signs: Sequence[int]
) -> list[Benefit | Estimated]:
    """`calls` has the sign, one of `signs` or 0, with which each bin counts at each threshold."""
    class_mass = cells.mass.sum(axis=1)[:, None]
    rates = {sign: np.einsum("kb,cb->ck", calls == sign, cells.mass) / class_mass for sign in signs}
    fpr, tpr = np.sum([sign * each for sign, each in rates.items()], axis=0)
    values = net_benefit(tpr, fpr, outcomes.prevalence, thresholds)
    # The utility of treating one negative, and one positive.
    utility = np.array([net_benefit(1, 1, each, thresholds) for each in (0, 1)]).T

    def influences(treated: Array) -> Floats:
        found: Floats = (utility[..., None] * treated - values[:, None, None]) / outcomes.total
        return found

    spreads = cells.uncertainties(influences(calls[:, None]))
    unseen = cells.unseen(calls + 1, influences(np.array([-1, 0, 1])))
    spreads = [x._replace(df=math.inf, unseen=y) for x, y in zip(spreads, unseen, strict=True)]
    # The value is the rows' mean utility.
    utilities = np.hstack([sign * utility for sign in signs])
    ranges = zip(utilities.min(axis=1).tolist(), utilities.max(axis=1).tolist(), strict=True)
    found = map(
        Benefit, values.tolist(), spreads, ranges, _treated_shares(outcomes, rates, utility)
    )
    if outcomes.textbook:
        return [Estimated(x.value, x.uncertainty, within=x.within) for x in found]
    if outcomes.exchangeable:
        return [*found]
    n_clusters = math.inf
    if outcomes.design.cluster is not None:
        n_clusters = int(np.count_nonzero(outcomes.shares.any(axis=0)))
    return [each.under_design(n_clusters) for each in found]


def benefits(outcomes: Outcomes, risk: Array, thresholds: Floats) -> list[Benefit | Estimated]:
    """Return the net benefit of treating at or above each of the ascending thresholds."""
    cells = Bins(outcomes, by_piece(_reached, risk, thresholds))
    treated = cells.bins > np.arange(len(thresholds))[:, None]
    return _benefits(outcomes, cells, thresholds, treated.view(np.int8), [1])


def benefit_differences(
    outcomes: Outcomes, first: Array, second: Array, thresholds: Floats
) -> list[Benefit | Estimated]:
    """Return the first model's net benefit less the second's, from the rows treated by only one."""
    base = len(thresholds) + 1
    reached = [by_piece(_reached, each, thresholds) for each in (first, second)]
    cells = Bins(outcomes, reached[0] * base + reached[1])
    one, other = (each > np.arange(base - 1)[:, None] for each in np.divmod(cells.bins, base))
    return _benefits(outcomes, cells, thresholds, one.view(np.int8) - other, [1, -1])
