"""The uncertainty of a mean of AUCs: over independent groups, or over labels that share rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.source import Stratum
from rocwise.stats.allowance import UNSEEN_SHARE, Allowance, Limits, long_tailed_df
from rocwise.stats.influence import Linearized, centred, n_units
from rocwise.stats.intervals import EstimatedAuc
from rocwise.stats.multiclass import Average

# An unseen group over the largest seen. Under strong trends 1 covers 90%, and 1.4 is too wide.
_BEYOND_THE_LARGEST = 1.2


def _dot(*factors: Array) -> float:
    return float(np.einsum(",".join("i" * len(factors)) + "->", *factors))


def _unseen_large_group(values: Floats, shares: Floats) -> Limits:
    """Return how far a group larger than any that was seen would move a mean down, and up.

    Where values follow size, a sample that lacks the largest groups is off the mark, and its
    variance is small too. The group lies on the line of value on log size, whose slope is shrunk
    by its own error, so that no trend costs no width.
    """
    largest = float(shares.max())
    if largest - shares.min() < 1e-9 * largest:
        return 0.0, 0.0
    unseen = _BEYOND_THE_LARGEST * largest
    # Large groups have less noise, but must not settle the slope alone.
    weights, sizes = np.sqrt(shares), np.log(shares / unseen)
    weights /= weights.sum()
    across, deviations = sizes - _dot(weights, sizes), values - _dot(weights, values)
    levers = weights * across / _dot(weights, across, across)
    slope = _dot(levers, deviations)
    errors = levers * (deviations - slope * across)
    if slope * slope <= (variance := _dot(errors, errors)):
        return 0.0, 0.0
    step = (slope - variance / slope) * -_dot(shares, sizes) * unseen / (1 + unseen)
    return max(0.0, -step), max(0.0, step)


class GroupMean(NamedTuple):
    """The AUCs of independent groups, their shares of the mean, and their subjects by class."""

    aucs: Floats
    shares: Floats
    n_positive: Array
    n_negative: Array

    @property
    def value(self) -> float:
        first = self.aucs[0]
        return min(1.0, max(0.0, float(first) + _dot(self.shares, self.aucs - first)))

    def errors(self) -> Floats:
        """Return each group's jackknife error. Their products sum to a covariance."""
        rest = np.maximum(1 - self.shares, 1e-12)
        errors = centred(self.aucs, self.shares)
        errors *= self.shares * math.sqrt(1 - 1 / len(errors)) / rest
        return errors

    def evidence(self) -> EstimatedAuc:
        """Return the mean of two or more groups as one AUC.

        Its sizes are those of the one sample whose Newcombe variance, near an AUC of 1, is that
        of the mean. They tell when too few pairs are misordered to trust the groups' spread.
        """
        errors, m, n = self.errors(), self.n_positive, self.n_negative
        squares = self.shares * self.shares
        slope = _dot(squares, (2.0 + m + n) / m / n) / 4
        size = (1 + math.sqrt(1 + 8 * slope)) / (4 * slope)
        df = long_tailed_df(1 / squares.sum(), len(errors))
        allowance = Allowance(df=df, unseen=_unseen_large_group(self.aucs, self.shares))
        return EstimatedAuc(self.value, _dot(errors, errors), size, size, allowance)

    def allowance_against(self, other: "GroupMean") -> Allowance:
        """Return the allowance of this mean minus that of another score in the same groups.

        Close scores differ in few small groups, or by chance in none. So it allows for one group,
        not seen, in which they order a pair differently, or for a large one if that is more.
        """
        squares = self.shares * self.shares
        step = UNSEEN_SHARE * _dot(squares, 1 / self.n_positive / self.n_negative)
        down, up = (max(step, x) for x in _unseen_large_group(self.aucs - other.aucs, self.shares))
        return Allowance(df=long_tailed_df(1 / squares.sum(), len(squares)), unseen=(down, up))


class LabelMean:
    """A mean of AUCs on shared rows, built up one label at a time.

    Each row's influences are summed over the labels. With `by_positives`, the shares are the
    labels' positives, which were sampled too.
    """

    def __init__(self, design: Stratum, aucs: Floats, sizes: Floats, *, by_positives: bool) -> None:
        self._design, self._aucs, self._units = design, aucs, n_units(design)
        self._total, self._by_positives = float(sizes.sum()), by_positives
        self._shares = sizes / self._total
        self.value = min(1.0, _dot(sizes, aucs) / self._total)
        self._influence = np.zeros(design.n_rows)
        self._labels: list[EstimatedAuc | None] = []

    def add(self, masks: Sequence[Mask], found: Linearized, own: EstimatedAuc | None) -> None:
        """Add the next label: its two classes' rows, their influences, and its evidence if any."""
        place = len(self._labels)
        self._labels.append(own)
        for side, (stratum, influence) in enumerate(zip(*found, strict=True)):
            # With these corrections, a single label has DeLong's variance.
            units = n_units(stratum)
            correction = math.sqrt(units / max(1, units - 1) * (1 - 1 / self._units))
            pull = influence[0] * (self._shares[place] * correction)
            if self._by_positives and not side:
                pull += (self._aucs[place] - self.value) / self._total
            self._influence[masks[side].nonzero()[0]] += pull

    def average(self) -> Average:
        """Return the mean of two or more independent rows or clusters."""
        found = Linearized([self._design], [self._influence[None]])
        variance, allowance = found.variance(), Allowance.of(found)
        shared = list(zip(self._labels, self._shares.tolist(), self._aucs.tolist(), strict=True))
        own = [(each, share) for each, share, _ in shared if each is not None]
        lone = [(auc, share) for each, share, auc in shared if each is None]
        thin = [(each, share * share) for each, share in own if each.uses_newcombe]
        if thin:
            # Their own intervals are skewed. The skew of a sum fades as the root of its
            # independent terms, and labels that move together count as one.
            apart = sum(share * share * each.variance for each, share in own)
            parts = np.array([square / min(x.n_positive, x.n_negative) for x, square in thin])
            count = parts.sum() ** 2 / _dot(parts, parts)
            together = min(count, max(1.0, variance / apart)) if apart else count
            factor = together / math.sqrt(count / together)
            thin = [(each, square * factor) for each, square in thin]
        steps = [allowance.unseen, *(np.multiply(share, x.allowance.unseen) for x, share in own)]
        down, up = np.max(steps, axis=0).tolist()
        return Average(self.value, variance, allowance._replace(unseen=(down, up)), thin, lone)
