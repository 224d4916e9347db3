"""Observed outcomes with their sampling design, and the uncertainty of any measure of them.

A measure gives its influence function: how far one unit of each row's mass moves it, given the
rows' outcomes. Weights, clusters, a stated prevalence and censoring are allowed for here, once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.sorting import select
from rocwise.core.source import Stratum
from rocwise.stats.inference.influence import (
    ClusterSums,
    Linearized,
    centred,
    cluster_shares,
    kish_size,
)
from rocwise.stats.inference.method import CLUSTERED
from rocwise.stats.inference.recipe import Limits, Uncertainty, as_sampled, kish_cap
from rocwise.stats.inference.unsampled import UNSEEN_SHARE, swapped, unseen_rows, weights_vary

InfluenceFunction: TypeAlias = Callable[[Mask], Floats]

# In a cohort the classes are not strata, so a cluster's leverage is its share of all rows.
_CLUSTERED_COHORT = CLUSTERED._replace(
    words="the sum of squares of the clusters' influence values, each divided by one minus the "
    "cluster's share of the observations (Mancl and DeRouen 2001)"
)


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
        object.__setattr__(self, "design", as_sampled(Linearized([self.design], [])).strata[0])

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
        return kish_size(self.classes[0]), kish_size(self.classes[1])

    @cached_property
    def lightest(self) -> list[float]:
        """The least weight of a positive, and of a negative."""
        return [1.0 if rows.weight is None else float(rows.weight.min()) for rows in self.classes]

    @cached_property
    def has_heavy_rows(self) -> bool:
        """Whether sampling weights differ within a class."""
        return self.design.weight is not None and weights_vary(self.classes)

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

    def _centred_by_class(self, influence: Floats) -> list[Floats]:
        pairs = zip(self.by_class(influence), self.classes, strict=True)
        return [centred(own, rows.mass)[None] for own, rows in pairs]

    def of_influences(self, influence: Floats) -> Uncertainty:
        """Return a measure's uncertainty from its influence values, with no guard for weights."""
        if self.factor is not None:
            influence = influence * self.factor
        if self.carry is not None:
            influence = self.carry(influence)
        sides = self._centred_by_class(influence) if self.fixed_classes else [influence[None]]
        if self.design.cluster is not None:
            totals = Linearized(self.strata, sides).cluster_totals()
            return self.finished(Uncertainty.of(ClusterSums(totals, self.shares)))
        strata, weighed = [], []
        for rows, own in zip(self.strata, sides, strict=True):
            strata.append(rows._replace(weight=None))
            weighed.append(own if rows.weight is None else own * rows.weight)
        return self.finished(Uncertainty.of(Linearized(strata, weighed)))

    @cached_property
    def _swapped(self) -> tuple[Stratum, Stratum]:
        return swapped(self.classes)

    def unseen(self, influence: Floats, flipped: Floats) -> Limits:
        """Return how far a heavy row that was not sampled would move a measure down, and up.

        `flipped` has each row's influence if it were of the other class.
        """
        own, crossed = self.by_class(influence), self.by_class(flipped)[::-1]
        if self.fixed_classes:
            means = [np.average(x, weights=r.mass) for x, r in zip(own, self.classes, strict=True)]
            own, crossed = (list(map(np.subtract, each, means)) for each in (own, crossed))
        if self.has_heavy_rows:
            seen = Linearized(self.classes, [each[None] for each in own])
            return unseen_rows(seen, Linearized(self._swapped, [x[None] for x in crossed]))
        # A few controls stand for very many, and may include none of the risks that cases show.
        heavy, step = int(np.argmax(self.lightest)), UNSEEN_SHARE * np.ptp(self.lightest)
        moves, mass = crossed[heavy], self.classes[1 - heavy].mass
        down, up = (float(step * np.average(x.clip(0), weights=mass)) for x in (-moves, moves))
        return down, up

    def uncertainty(self, influence_of: InfluenceFunction) -> Uncertainty:
        influence = influence_of(self.positive)
        found = self.of_influences(influence)
        if self.textbook or self.design.weight is None:
            return found
        if not self.has_heavy_rows and np.ptp(self.lightest) == 0:
            return found
        return found._replace(unseen=self.unseen(influence, influence_of(~self.positive)))
