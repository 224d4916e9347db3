"""The outcomes that risks are judged against, and the error of any measure of the two.

A measure gives its *pull*: how far one unit of each row's mass moves it, as a function of the rows'
outcomes. Weights, clusters, a stated prevalence and censoring are then allowed for here, once.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.sorting import select
from rocwise.core.source import Stratum
from rocwise.stats.allowance import UNSEEN_SHARE, Allowance, Limits, swapped, weights_vary
from rocwise.stats.influence import Linearized, centred, kish_size

Pull: TypeAlias = Callable[[Mask], Floats]


class Spread(NamedTuple):
    """The variance of an estimate. `step` is how fast that grows with the true value."""

    variance: float
    allowance: Allowance = Allowance()
    step: float = 0.0

    @property
    def se(self) -> float:
        return math.sqrt(self.variance)

    def times(self, factor: float) -> "Spread":
        return self._replace(variance=self.variance * factor)

    def limits(self, value: float, z: float, within: Limits = (-math.inf, math.inf)) -> Limits:
        """Return the values d away for which d² = t²(variance + step·d): a score interval."""
        t = self.allowance.critical(z)
        shift = t * t * self.step / 2
        reach = math.hypot(shift, t * self.se)
        ends = max(within[0], value + shift - reach), min(within[1], value + shift + reach)
        return self.allowance.widened(ends, value, z, within)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each row's class, and how the rows were sampled. Each class needs two or more units.

    Attributes
    ----------
    fixed_classes
        Whether the weight of each class was set, as in a case-control study, and not observed.
    factor, carry
        Further weights that were estimated from these rows, such as those for censoring; and a
        function that adds the term for that estimation to influences that are already multiplied
        by them. Both take the rows in order, and an influence is for one unit of `design.mass`.
    """

    positive: Mask
    design: Stratum
    fixed_classes: bool = False
    factor: Floats | None = None
    carry: Callable[[Floats], Floats] | None = None

    @cached_property
    def mass(self) -> Array | None:
        own = self.design.mass
        if self.factor is None:
            return own
        return self.factor if own is None else own * self.factor

    def sum(self, values: Array) -> float:
        if self.mass is None:
            return float(values.sum(dtype=float))
        return float(np.einsum("i,i->", values, self.mass, dtype=float))

    @cached_property
    def total(self) -> float:
        return float(len(self.positive) if self.mass is None else self.mass.sum())

    @cached_property
    def prevalence(self) -> float:
        return self.sum(self.positive) / self.total

    def at_prevalence(self, stated: float) -> "Outcomes":
        """Return a case-control sample, with each class weighted to its share of the population."""
        own = self.prevalence
        weight = np.where(self.positive, stated / own, (1 - stated) / (1 - own))
        if self.design.weight is not None:
            weight *= self.design.weight
        return replace(self, design=self.design._replace(weight=weight), fixed_classes=True)

    @cached_property
    def _masks(self) -> tuple[Mask, Mask]:
        return self.positive, ~self.positive & (self.factor is None or self.factor > 0)

    @cached_property
    def _classes(self) -> tuple[Stratum, Stratum]:
        design = self.design
        if self.factor is not None:
            own = 1 if design.weight is None else design.weight
            design = design._replace(weight=self.factor * own)
        return design.select(self._masks[0]), design.select(self._masks[1])

    @cached_property
    def sizes(self) -> tuple[float, float]:
        """Kish's numbers of positives and of negatives, whatever their clusters."""
        return kish_size(self._classes[0]), kish_size(self._classes[1])

    @cached_property
    def _heavy_rows(self) -> bool:
        return weights_vary(self._classes)

    @property
    def exchangeable(self) -> bool:
        """Whether subjects of one class with one risk are alike, so that counts say it all."""
        return self.design.cluster is None and self.factor is None and not self._heavy_rows

    def _by_class(self, values: Floats) -> list[Floats]:
        return [select(values, mask) for mask in self._masks]

    def _linearized(self, influence: Floats) -> Linearized:
        if self.factor is not None:
            influence = influence * self.factor
        if self.carry is not None:
            influence = self.carry(influence)
        if not self.fixed_classes:
            return Linearized([self.design], [influence[None]])
        pairs = zip(self._by_class(influence), self._classes, strict=True)
        return Linearized(self._classes, [centred(own, rows.mass)[None] for own, rows in pairs])

    def _unseen(self, pull: Pull) -> Limits:
        """Return how far a heavy row that was not sampled, of either class, would move it."""
        classes = [rows._replace(cluster=None) for rows in self._classes]
        own, crossed = self._by_class(pull(self.positive)), self._by_class(pull(~self.positive))
        crossed.reverse()
        if self.fixed_classes:
            means = [np.average(x, weights=rows.mass) for x, rows in zip(own, classes, strict=True)]
            own, crossed = (list(map(np.subtract, each, means)) for each in (own, crossed))
        seen = Linearized(classes, [each[None] for each in own])
        return Allowance.of(seen, Linearized(swapped(classes), [x[None] for x in crossed])).unseen

    @cached_property
    def _weights(self) -> list[float]:
        """The weight of a positive and of a negative, where each class has only one."""
        return [1.0 if rows.weight is None else float(rows.weight[0]) for rows in self._classes]

    def _thinned(self, pull: Pull) -> Limits:
        """Return how far one more row of the heavier class would move it, at the other's risks.

        A few controls stand for very many, and may include none of the high risks that cases show.
        """
        heavy = int(self._weights[1] > self._weights[0])
        moves = self._by_class(pull(~self.positive))[1 - heavy]
        if self.fixed_classes:
            own = self._by_class(pull(self.positive))[heavy]
            moves = moves - np.average(own, weights=self._classes[heavy].mass)
        excess, mass = abs(self._weights[1] - self._weights[0]), self._classes[1 - heavy].mass
        down, up = (np.average(each.clip(0), weights=mass) for each in (-moves, moves))
        return float(UNSEEN_SHARE * excess * down), float(UNSEEN_SHARE * excess * up)

    def spread(self, pull: Pull, *, skewed: bool = False, unseen: bool = True) -> Spread:
        """Return the error of a measure; with its skew and tails if it is a `skewed` mean."""
        found = self._linearized(pull(self.positive))
        allowance = Allowance.of(found) if found.clustered else Allowance()
        thinned = self.exchangeable and self._weights[0] != self._weights[1]
        if unseen and (thinned or self._heavy_rows):
            allowance = allowance._replace(
                unseen=(self._thinned if thinned else self._unseen)(pull)
            )
        variance = found.variance()
        if not (skewed or thinned) or variance <= 0:
            return Spread(variance, allowance)
        step, df = _shape(found, long_tails=thinned)
        return Spread(variance, allowance._replace(df=min(df, allowance.df)), step * skewed)


def _shape(found: Linearized, *, long_tails: bool) -> tuple[float, float]:
    """Return the rows' third moment over their second, and Satterthwaite's degrees of freedom.

    For a count of rare events the first makes `Spread.limits` Poisson's score interval. The second
    is from the part of the variance's own error that does not follow the estimate's; or from all
    of it for `long_tails`, whose skew a sample understates.
    """
    moments, subjects = np.zeros(3), 0
    for rows, (influence,) in zip(found.strata, found.influences, strict=True):
        errors = influence if rows.weight is None else influence * rows.weight
        squares = errors * errors
        counted = squares if rows.frequency is None else squares * rows.frequency
        moments += counted.sum(), *(np.einsum("i,i->", counted, x) for x in (errors, squares))
        subjects += rows.n_subjects
    second, third, fourth = moments.tolist()
    loose = fourth - (0 if long_tails else third * third / second) - second * second / subjects
    return third / second, min(subjects - 1, 2 * second * second / loose if loose > 0 else math.inf)


class Bins:
    """Rows in bins, for many measures whose pulls depend only on a row's bin and class.

    `mass` has a row for the negatives and one for the positives, and a column for each bin that
    holds any. `bins` are the codes of those.
    """

    def __init__(self, outcomes: Outcomes, codes: Array) -> None:
        """`codes` are integers from 0, in an array that is used up."""
        self._outcomes = outcomes
        codes <<= 1
        codes += outcomes.positive
        self._codes, self._width = codes, (int(codes.max()) >> 1) + 1
        mass = self._totals(outcomes.mass)
        self.bins = np.flatnonzero(mass.any(axis=0))
        self.mass = mass[:, self.bins]

    def _totals(self, values: Array | None) -> Floats:
        return np.bincount(self._codes, values, 2 * self._width).reshape(-1, 2).T.astype(float)

    def means(self, values: Floats) -> Floats:
        """Return the mean of a value of the rows in each bin."""
        mass = self._outcomes.mass
        totals = self._totals(values if mass is None else values * mass)[:, self.bins]
        means: Floats = totals.sum(axis=0) / self.mass.sum(axis=0)
        return means

    def spreads(self, pulls: Floats, *, unseen: bool = True) -> list[Spread]:
        """Return the errors of k measures, given a (k, 2, bins) table of their pulls."""
        outcomes = self._outcomes
        if not outcomes.exchangeable:
            # Under censoring, these measures hold their level without it.
            unseen = unseen and outcomes.factor is None
            return [outcomes.spread(self._of_rows(each), unseen=unseen) for each in pulls]
        sizes, totals = np.array(outcomes.sizes[::-1]), self.mass.sum(axis=1)
        subjects = sizes.sum()
        if outcomes.fixed_classes:
            pulls = pulls - (np.einsum("kcb,cb->kc", pulls, self.mass) / totals)[..., None]
            subjects = sizes
        squares = self.mass * (totals / sizes * subjects / (subjects - 1))[:, None]
        return list(map(Spread, np.einsum("kcb,kcb,cb->k", pulls, pulls, squares).tolist()))

    def _of_rows(self, pulls: Floats) -> Pull:
        table = np.zeros((self._width, 2))
        table[self.bins] = pulls.T
        own = self._outcomes.positive
        return lambda positive: table.take(self._codes ^ (positive != own))
