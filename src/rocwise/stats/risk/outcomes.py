"""Observed outcomes with their sampling design, and the uncertainty of any measure of them.

A measure gives its influence function: how far one unit of each row's mass moves it, given the
rows' outcomes. Weights, clusters, a stated prevalence and censoring are allowed for here, once.
Without clusters or censoring, the arrays of rows may be `Deferred`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.deferred import Deferred, by_piece, reduced
from rocwise.core.sorting import select
from rocwise.core.source import Stratum
from rocwise.stats.inference.influence import (
    ClusterSums,
    Linearized,
    centred,
    cluster_shares,
    per_subject,
)
from rocwise.stats.inference.method import CLUSTERED
from rocwise.stats.inference.recipe import Limits, Uncertainty, as_sampled, kish_cap, power_sums
from rocwise.stats.inference.unsampled import (
    UNSEEN_SHARE,
    Moments,
    heavy_sums,
    swapped,
    unseen_moves,
)

InfluenceFunction: TypeAlias = Callable[[Mask], Floats]

# In a cohort the classes are not strata, so a cluster's leverage is its share of all rows.
_CLUSTERED_COHORT = CLUSTERED._replace(
    words="the sum of squares of the clusters' influence values, each divided by one minus the "
    "cluster's share of the observations (Mancl and DeRouen 2001)"
)


class _Census(NamedTuple):
    """For each class: its subjects, and their weights' sum, sum of squares and ends."""

    subjects: Array
    mass: Floats
    squares: Floats
    lightest: Floats
    heaviest: Floats

    @classmethod
    def of(cls, outcomes: "Outcomes") -> "_Census":
        found = []
        for rows in outcomes.classes:
            count, weight = rows.n_subjects, rows.weight
            if weight is None or (mass := rows.mass) is None:
                found.append((count, count, count, 1.0, 1.0))
            else:
                sums = mass.sum(), np.einsum("i,i->", weight, mass)
                found.append((count, *sums, weight.min(initial=np.inf), weight.max(initial=0)))
        return cls(*map(np.array, zip(*found, strict=True)))

    def joined(self, other: "_Census") -> "_Census":
        joins = np.add, np.add, np.add, np.minimum, np.maximum
        return _Census(*(join(*both) for join, *both in zip(joins, self, other, strict=True)))


def _piece(fixed: bool, positive: Mask, *design: Array | None) -> "Outcomes":
    return Outcomes(positive, Stratum(len(positive), *design), fixed)


def _class_means(outcomes: "Outcomes", values: Floats) -> list[tuple[int, float, float]]:
    """Return each class that has rows, with their mean and mass. Equal values keep every digit."""
    found = []
    for side, (own, rows) in enumerate(zip(*outcomes.linearized(values), strict=True)):
        if own.n_rows:
            mean = rows[0, 0] - centred(rows[0], own.mass)[0]
            found.append((side, mean, own.n_rows if own.mass is None else own.mass.sum()))
    return found


def _power_sums(outcomes: "Outcomes", influence: Floats) -> Floats:
    sides = zip(outcomes.strata, outcomes.by_stratum(influence), strict=True)
    return np.array([power_sums(per_subject(x, own), None, x.frequency) for x, own in sides])


def _moments(outcomes: "Outcomes", influence: Floats) -> Floats:
    return np.array(Moments.of(outcomes.linearized(influence)))


def _heavy_sums(
    lightest: list[float], whole: list[Moments], outcomes: "Outcomes", own: Floats, flipped: Floats
) -> Floats:
    crossed = [each[None] for each in outcomes.by_class(flipped)[::-1]]
    others = Linearized(swapped(outcomes.classes, lightest), crossed)
    return heavy_sums(outcomes.linearized(own), others, whole)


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
    textbook
        Whether measures get the classic intervals, with no correction and no guard.
    """

    positive: Mask
    design: Stratum
    fixed_classes: bool = False
    factor: Floats | None = None
    carry: Callable[[Floats], Floats] | None = None
    textbook: bool = False

    def __post_init__(self) -> None:
        if self.design.cluster is not None:
            object.__setattr__(self, "design", as_sampled(Linearized([self.design], [])).strata[0])

    @property
    def _pieces(self) -> Any:
        """These outcomes, or those of each piece if the rows are outside memory."""
        if not isinstance(self.positive, Deferred):
            return self
        return by_piece(_piece, self.fixed_classes, self.positive, *self.design[1:])

    @cached_property
    def _census(self) -> _Census:
        return reduced(_Census.of, self._pieces, by=_Census.joined)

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

    def by_class(self, values: Array) -> list[Array]:
        """Return the values of the positives, and of the negatives."""
        return [select(values, mask) for mask in self._masks]

    def by_stratum(self, values: Array) -> list[Array]:
        return self.by_class(values) if self.fixed_classes else [values]

    def linearized(self, influence: Floats) -> Linearized:
        return Linearized(self.classes, [each[None] for each in self.by_class(influence)])

    @cached_property
    def classes(self) -> tuple[Stratum, Stratum]:
        design = self.design
        if self.factor is not None:
            own = 1 if design.weight is None else design.weight
            design = design._replace(weight=self.factor * own)
        return design.select(self._masks[0]), design.select(self._masks[1])

    @cached_property
    def sizes(self) -> tuple[float, float]:
        """Kish's numbers of positives and of negatives, whatever their clusters."""
        subjects, mass, squares, least, most = self._census
        m, n = np.where(least < most, np.minimum(subjects, mass**2 / squares), subjects).tolist()
        return m, n

    @cached_property
    def lightest(self) -> list[float]:
        """The least weight of a positive, and of a negative."""
        return list(map(float, self._census.lightest))

    @cached_property
    def has_heavy_rows(self) -> bool:
        """Whether sampling weights differ within a class."""
        return self.design.weight is not None and bool(
            (self._census.heaviest > self.lightest).any()
        )

    @property
    def exchangeable(self) -> bool:
        """Whether subjects of one class with one risk are alike, so that counts say it all."""
        return self.design.cluster is None and self.factor is None and not self.has_heavy_rows

    @property
    def is_simple(self) -> bool:
        """Whether the subjects are a simple random sample with no censoring."""
        return self.exchangeable and not self.fixed_classes and np.ptp(self.lightest) == 0

    @property
    def strata(self) -> list[Stratum]:
        return list(self.classes) if self.fixed_classes else [self.design]

    @cached_property
    def subjects(self) -> list[int]:
        """The number of subjects in each of the `strata`."""
        if self.factor is not None and not self.fixed_classes:
            return [self.design.n_subjects]
        counts: list[int] = self._census.subjects.tolist()
        return counts if self.fixed_classes else [sum(counts)]

    @cached_property
    def shares(self) -> Floats:
        """Each cluster's share of each of the `strata`."""
        return cluster_shares(self.strata)

    @cached_property
    def _most_df(self) -> float:
        return kish_cap(cluster_shares(self.classes))

    def finished(self, found: Uncertainty) -> Uncertainty:
        """Return the recipe's uncertainty with the classes' cap, or else the textbook's."""
        if self.textbook:
            return found.textbook()
        if self.design.cluster is None or self.fixed_classes:
            return found
        return found._replace(most_df=self._most_df, source=_CLUSTERED_COHORT)

    def _class_means(self, influence: Floats) -> list[float]:
        sides, means, mass = np.array(reduced(_class_means, self._pieces, influence)).T
        own = (sides == 0, sides == 1)
        return [float(means[at][0] - centred(means[at], mass[at])[0]) for at in own]

    def of_influences(self, influence: Floats) -> Uncertainty:
        """Return a measure's uncertainty from its influence values, with no guard for weights."""
        if self.factor is not None:
            influence = influence * self.factor
        if self.carry is not None:
            influence = self.carry(influence)
        if self.fixed_classes:
            influence = influence - np.where(self.positive, *self._class_means(influence))
        if self.design.cluster is not None:
            sides = [each[None] for each in self.by_stratum(influence)]
            totals = Linearized(self.strata, sides).cluster_totals()
            return self.finished(Uncertainty.of(ClusterSums(totals, self.shares)))
        squares, fourths = reduced(_power_sums, self._pieces, influence).T.tolist()
        sums = list(zip(self.subjects, squares, fourths, strict=True))
        return self.finished(Uncertainty.of_sums(sums))

    def unseen(self, influence: Floats, flipped: Floats) -> Limits:
        """Return how far a heavy row that was not sampled would move a measure down, and up.

        `flipped` has each row's influence if it were of the other class.
        """
        if self.fixed_classes:
            means = self._class_means(influence)
            influence = influence - np.where(self.positive, *means)
            flipped = flipped - np.where(~self.positive, *means)
        if self.has_heavy_rows:
            whole = list(map(Moments._make, reduced(_moments, self._pieces, influence).tolist()))
            heavy_rows = partial(_heavy_sums, self.lightest, whole)
            return unseen_moves(reduced(heavy_rows, self._pieces, influence, flipped), whole)
        # A few controls stand for very many, and may include none of the risks that cases show.
        light = int(np.argmin(self.lightest))
        step = UNSEEN_SHARE * np.ptp(self.lightest) / self._census.mass[light]
        moves = np.where(self._masks[light], flipped, 0)
        down, up = (float(step * self.sum(np.maximum(x, 0))) for x in (-moves, moves))
        return down, up

    def uncertainty(self, influence_of: InfluenceFunction) -> Uncertainty:
        influence = influence_of(self.positive)
        found = self.of_influences(influence)
        if self.textbook or self.design.weight is None:
            return found
        if not self.has_heavy_rows and np.ptp(self.lightest) == 0:
            return found
        return found._replace(unseen=self.unseen(influence, influence_of(~self.positive)))
