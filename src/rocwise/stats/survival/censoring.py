"""Inverse-probability-of-censoring weights, and the error of having estimated them.

G is the probability of remaining uncensored: Kaplan and Meier's curve, or that of a Cox model.
Rows are in order of time, and at a tied time the censored come last. Kaplan and Meier's curve then
falls one row at a time, so ties need no grouping.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.sorting import gather, select, sort_order
from rocwise.core.source import Stratum
from rocwise.stats.inference.differences import Joint
from rocwise.stats.inference.influence import Linearized
from rocwise.stats.survival.cox import CoxCensoring, CoxTerms, RiskSets

# Weights that add up to less than this share of the rows leave some kinds of subject unrepresented.
LEAST_REPRESENTED = 0.9
# The intervals were shown to hold from this many events, and this many still at risk.
FEWEST = 20


class FollowUp(NamedTuple):
    """Rows in order of time: at a tied time events, then competing events, then the censored.

    `order` has their original positions, `censorings` the places of the censored, and `weights`
    Kaplan and Meier's 1/G just before each row. With `cox`, a horizon takes that model's weights.
    """

    order: Array
    times: Array
    is_event: Mask
    censorings: Array
    weights: Floats
    design: Stratum
    cox: CoxCensoring | None = None

    @classmethod
    def of(
        cls, times: Array, is_event: Mask, is_censored: Mask, cluster: Array | None = None
    ) -> "FollowUp":
        n, kinds = len(times), (is_event, ~(is_event | is_censored), is_censored)
        by_kind = np.concatenate([kind.nonzero()[0] for kind in kinds])
        places, times = sort_order(times.take(by_kind))
        censorings = (places >= n - np.count_nonzero(is_censored)).nonzero()[0]
        # Each censored row hands its weight on to those after it.
        handing = censorings[censorings < n - 1]
        weights = np.ones(n)
        weights[handing + 1] += 1 / (n - 1 - handing)
        np.cumprod(weights, out=weights)
        order = gather(by_kind, places)
        design = Stratum(n, cluster=None if cluster is None else gather(cluster, order))
        return cls(order, times, places < np.count_nonzero(is_event), censorings, weights, design)

    def with_cox(
        self, terms: Callable[[], CoxTerms], may_split: bool, horizon: float
    ) -> "FollowUp":
        """Return these rows with a Cox model of the censoring up to a horizon, if there is any."""
        places = self.censored_among(self.ended_by(horizon))
        cox = CoxCensoring(terms, may_split, places, self.times.take(places))
        return self._replace(cox=cox if len(places) else None)

    def ended_by(self, horizon: float) -> int:
        """Return the number of rows whose follow-up ends before or at the horizon.

        Where a study closes at the horizon, those censored then are still at risk.
        """
        # A float32 time of 0.7 must meet a horizon of 0.7.
        kind = self.times.dtype if self.times.dtype.kind == "f" else np.float64
        with np.errstate(over="ignore"):
            end = np.array(horizon, kind)
        if not len(self.times) or self.times[-1] != end:
            return int(self.times.searchsorted(end, "right"))
        closed = len(self.censorings) - self.censorings.searchsorted(self.times.searchsorted(end))
        return len(self.times) - int(closed)

    def median(self) -> float | None:
        """Return the time at which G falls to a half, if it does: the median follow-up."""
        # A row's weight is from before it, so the row ahead is the one that lowered G.
        place = int(self.weights.searchsorted(2 - 1e-9)) - 1
        if place < len(self.times) - 1 or self.ends_censored:
            return float(self.times[place])
        return None

    @property
    def ends_censored(self) -> bool:
        """Whether the longest follow-up was censored."""
        return len(self.times) - 1 in self.censorings[-1:]

    def censored_among(self, n_ended: int) -> Array:
        return self.censorings[: self.censorings.searchsorted(n_ended)]

    def weights_at(self, n_ended: int) -> Floats:
        """Return 1/G(T-) for an ended row, 0 if it was censored, and 1/G(horizon) for the rest.

        They add up to the number of rows: Kaplan and Meier's as they are, and Cox's by scaling.
        """
        weights = self._unscaled_weights(n_ended)
        if self.cox is not None:
            weights *= len(weights) / weights.sum()
        return weights

    def _unscaled_weights(self, n_ended: int) -> Floats:
        weights: Floats = np.minimum(self.weights, self.weights[n_ended])
        weights[self.censored_among(n_ended)] = 0
        if self.cox is not None:
            # The stabilised weight, Cox's over Kaplan and Meier's, stops at √n (Ionides 2008).
            weights *= math.sqrt(len(weights))
            np.minimum(weights, self.cox.weights(n_ended), out=weights)
        return weights

    def n_truncated(self, n_ended: int) -> int:
        weights = self._unscaled_weights(n_ended)
        return int(np.sum((weights > 0) & (weights < self.cox.weights(n_ended)))) if self.cox else 0

    def represented(self, n_ended: int) -> float:
        """Return the mean weight before scaling: near 1 if anyone could have been followed."""
        return float(self._unscaled_weights(n_ended).mean())

    def censoring_errors(self, derivatives: Floats, n_ended: int) -> Floats:
        """Return each row's influence on a statistic by way of Kaplan and Meier's G.

        `derivatives` are those of the statistic by the logarithm of each row's 1/G. A censoring
        raises the weights of all later rows, and each row at risk of it lowers them.
        """
        n, places = len(derivatives), self.censored_among(min(n_ended, len(derivatives) - 1))
        if not len(places):
            return np.zeros(n)
        sets = RiskSets(places, None)
        raised = sets.totals(derivatives) / (n - 1 - places)
        errors = sets.accrued(raised / (places - n), n)
        errors[places] += raised
        return errors

    def whole_influence(self, derivatives: Floats, n_ended: int) -> Floats:
        """Return each row's whole influence, given its weight times its influence at known G.

        Cox weights are taken as known, which is conservative (Robins et al. 1994).
        """
        if self.cox is not None:
            return derivatives
        errors = self.censoring_errors(derivatives, n_ended)
        errors += derivatives
        return errors

    def linearized(self, errors: Floats, is_case: Mask | None = None) -> Linearized:
        """Return (k, rows) influences, with the cases and any others as two classes if given."""
        if is_case is None or is_case.all():
            return Linearized([self.design], [errors])
        classes = is_case, ~is_case
        strata = [self.design.select(each) for each in classes]
        return Linearized(strata, [np.array([select(x, each) for x in errors]) for each in classes])

    def joint(self, errors: Floats, is_case: Mask | None = None) -> Joint:
        """Return the uncertainty of k statistics. The textbook's variance is Blanche's (2013)."""
        classic = self.linearized(errors).covariance()
        return Joint.of(self.linearized(errors, is_case))._replace(classic=classic)

    def auc_joint(self, errors: Floats, n_ended: int) -> Joint:
        """Return that of AUCs at a horizon. If nobody was censored by then, they are plain AUCs."""
        is_case = self.is_event.copy()
        is_case[n_ended:] = False
        joint = self.joint(errors, is_case)
        if self.design.cluster is None and not len(self.censored_among(n_ended)):
            np.fill_diagonal(joint.df, np.inf)
        return joint
