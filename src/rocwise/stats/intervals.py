"""Intervals and tests for one AUC. Each is a function of z, so the two cannot disagree."""

import math
from typing import NamedTuple

from rocwise.core.source import Summary
from rocwise.stats import auc as areas
from rocwise.stats.allowance import Allowance, effective_rows
from rocwise.stats.allowance import Limits as Limits
from rocwise.stats.influence import Linearized
from rocwise.stats.method import DELONG, INFLUENCE, NEWCOMBE, Method
from rocwise.stats.normal import crossing, expit, logit
from rocwise.stats.recipe import LOGIT, Estimated, SmallSample, Uncertainty, as_sampled
from rocwise.stats.recipe import hull as hull
from rocwise.stats.student import t_from_z, z_from_t

# Under these numbers of `events`, a large-sample interval loses its level.
FEW_EVENTS = 5
FEW_EVENTS_IN_A_SUMMARY = 20
_SHORT_OF_THE_END = 1e-15


def events(auc: float, n_positive: float, n_negative: float) -> float:
    """Return roughly how many subjects of the smaller group lie among the other group."""
    return 2 * min(n_positive, n_negative) * min(auc, 1 - auc)


def u_statistic_variance(
    auc: float, n_positive: float, n_negative: float, q1: float, q2: float
) -> float:
    """Return the variance of the empirical AUC (Hanley and McNeil 1982).

    `q1` is the chance that two positives both beat one negative, and `q2` the chance that one
    positive beats two negatives.
    """
    square = auc * auc
    spread = auc * (1 - auc) + (n_positive - 1) * (q1 - square) + (n_negative - 1) * (q2 - square)
    return max(spread, 0.0) / (n_positive * n_negative)


def hanley_mcneil_variance(auc: float, n_positive: float, n_negative: float) -> float:
    """Return the variance under Hanley and McNeil's exponential model."""
    q1, q2 = auc / (2 - auc), 2 * auc * auc / (1 + auc)
    return u_statistic_variance(auc, n_positive, n_negative, q1, q2)


def newcombe_variance(auc: float, n_positive: float, n_negative: float) -> float:
    """Return Newcombe's (2006) form of that variance, which is symmetric in the groups."""
    shared = (n_positive + n_negative) / 2 - 1
    spread = 1 + shared * (1 - auc) / (2 - auc) + shared * auc / (1 + auc)
    return auc * (1 - auc) * spread / (n_positive * n_negative)


def wald_limits(value: float, se: float, z: float, lowest: float = 0.0) -> Limits:
    """Return value ± z·SE, kept between `lowest` and 1."""
    return max(lowest, value - z * se), min(1.0, value + z * se)


def logit_limits(value: float, se: float, z: float) -> Limits:
    """Return the Wald limits of a share, taken on the logit scale. Needs 0 < value < 1."""
    margin = z * se / (value * (1 - value))
    return min(value, expit(logit(value) - margin)), max(value, expit(logit(value) + margin))


def newcombe_limits(auc: float, n_positive: float, n_negative: float, z: float) -> Limits:
    """Return Newcombe's (2006) score interval, his method 5."""

    def excess(true: float) -> float:
        return abs(auc - true) - z * math.sqrt(newcombe_variance(true, n_positive, n_negative))

    # At an AUC of 0 or 1 that end is a root too, so the search starts just short of it.
    start = min(max(auc, _SHORT_OF_THE_END), 1 - _SHORT_OF_THE_END)
    return min(auc, crossing(excess, start, 0.0)), max(auc, crossing(excess, start, 1.0))


def sum_margins(first: Limits, second: Limits, correlation: float) -> Limits:
    """Return how far a sum reaches down and up, given how far its two terms do (MOVER)."""
    down, up = (
        math.sqrt(max(0, one * one + other * other + 2 * correlation * one * other))
        for one, other in zip(first, second, strict=True)
    )
    return down, up


class EstimatedAuc(NamedTuple):
    """An AUC, its estimated variance and the group sizes (effective rows under a design).

    The methods give the default interval: logit limits, widened to contain Newcombe's when
    events are few, and Newcombe's alone when the variance is zero. `allowance` adds what
    clusters or sampling weights call for.
    """

    auc: float
    variance: float
    n_positive: float
    n_negative: float
    allowance: Allowance = Allowance()
    design: Uncertainty | None = None

    @classmethod
    def under(cls, auc: float, uncertainty: Uncertainty, m: float, n: float) -> "EstimatedAuc":
        """Return an AUC or a concordance of this uncertainty, with its effective class sizes."""
        allowance = Allowance(1.0, uncertainty.final_df, uncertainty.unseen)
        return cls(auc, uncertainty.variance, m, n, allowance, uncertainty)

    @property
    def uncertainty(self) -> Uncertainty:
        inflation, df, unseen = self.allowance
        own = Uncertainty(self.variance * inflation, df, unseen=unseen, source=DELONG)
        return self.design or own

    @property
    def within(self) -> Limits:
        return 0.0, 1.0

    @property
    def estimated(self) -> Estimated:
        small = SmallSample(NEWCOMBE, self.newcombe_limits) if self.uses_newcombe else None
        return Estimated(self.auc, self.uncertainty, LOGIT, small_sample=small)

    def how(self, z: float) -> Method:
        return self.estimated.how(z)

    def textbook(self) -> Estimated:
        return self.estimated.textbook()

    @classmethod
    def of(cls, summary: Summary) -> "EstimatedAuc":
        """Return the evidence of independent subjects, two or more in each class."""
        return cls(areas.auc(summary), areas.delong_variance(summary), *summary[:2])

    @classmethod
    def of_design(
        cls, auc: float, found: Linearized, crossed: Linearized | None = None
    ) -> "EstimatedAuc":
        """Return the evidence of the positives' and negatives' influences; see `Allowance.of`."""
        found = as_sampled(found)
        sums = found.cluster_sums() if found.clustered else None
        m, n = effective_rows(found, sums)
        return cls.under(auc, Uncertainty.of(found, crossed, INFLUENCE, sums), m, n)

    @classmethod
    def of_variance(cls, auc: float, variance: float, m: float, n: float) -> "EstimatedAuc":
        """Return the AUC of independent, unweighted subjects, whose interval takes z."""
        return cls(auc, variance, m, n)

    def grown(self, factor: float) -> "EstimatedAuc":
        """Return the same AUC in a sample `factor` times as large."""
        m, n = self.n_positive * factor, self.n_negative * factor
        if self.design:
            return EstimatedAuc.under(self.auc, self.design.grown(factor), m, n)
        return EstimatedAuc(self.auc, self.variance / factor, m, n, self.allowance.grown(factor))

    @property
    def df(self) -> float:
        return self.allowance.df

    @property
    def se(self) -> float:
        return math.sqrt(self.variance)

    @property
    def events(self) -> float:
        return events(self.auc, self.n_positive, self.n_negative)

    @property
    def value(self) -> float:
        return self.auc

    @property
    def few_events(self) -> bool:
        return self.uses_newcombe

    def mover_limits(self, z: float) -> Limits:
        """Return the limits for MOVER. With few events they take t, or a gate passes over 4%."""
        return self.limits(self._student(z) if self.few_events and math.isinf(self.df) else z)

    def _student(self, z: float) -> float:
        return t_from_z(z, max(1, min(self.n_positive, self.n_negative) - 1))

    def critical(self, z: float) -> float:
        """Return Student's t for a difference, whose variance may rest on the smaller class."""
        critical = self.allowance.critical(z)
        if self.df <= max(1, min(self.n_positive, self.n_negative) - 1):
            return critical
        return max(self._student(z), critical)

    @property
    def uses_logit(self) -> bool:
        return self.variance > 0 and 0 < self.auc < 1

    @property
    def uses_newcombe(self) -> bool:
        return self.events < FEW_EVENTS or not self.uses_logit

    @property
    def method(self) -> str:
        if not self.uses_logit:
            return "newcombe"
        return "logit+newcombe" if self.uses_newcombe else "logit"

    def newcombe_limits(self, z: float) -> Limits:
        return newcombe_limits(self.auc, self.n_positive, self.n_negative, z)

    def limits(self, z: float) -> Limits:
        critical = self.allowance.critical(z)
        parts = [logit_limits(self.auc, self.se, critical)] if self.uses_logit else []
        if self.uses_newcombe:
            parts.append(self.newcombe_limits(z))
        return self.allowance.widened(hull(*parts), self.auc, z)

    def statistic(self, reference: float) -> float:
        """Return the signed z at which a limit reaches `reference`, which lies inside 0 to 1."""
        auc, (inflation, df, unseen) = self.auc, self.allowance
        parts = []
        if self.uses_logit:
            t = (logit(auc) - logit(reference)) * auc * (1 - auc) / self.se
            parts.append(z_from_t(t / math.sqrt(inflation), df))
        if self.uses_newcombe:
            variance = newcombe_variance(reference, self.n_positive, self.n_negative)
            parts.append((auc - reference) / math.sqrt(variance))
        plain, above = min(parts, key=abs), bool(reference > auc)
        if not unseen[above]:
            return plain

        def overshoot(z: float) -> float:
            return abs(self.limits(z)[above] - auc) - abs(reference - auc)

        return math.copysign(crossing(overshoot, 0.0, abs(plain)), plain)
