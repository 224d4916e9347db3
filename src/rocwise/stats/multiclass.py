"""Averages of AUCs over several classes, with their variance.

Hand and Till's (2001) mean over pairs is the macro mean with the rest re-weighted so that every
other class counts equally. So all three averages need one sort for each class, not for each pair.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.source import RankedRows, Stratum
from rocwise.stats.allowance import Allowance
from rocwise.stats.auc import area, double_losses
from rocwise.stats.influence import Linearized, auc_gradient, centred, n_units
from rocwise.stats.intervals import EstimatedAuc, Limits, logit_limits
from rocwise.stats.proportions import wilson_limits


class Average(NamedTuple):
    """An average of AUCs, with its variance.

    `thin` holds each class with few events, and the factor on its squared margins. `lone`
    holds the placements, with their shares, of the classes of a single row or cluster.
    """

    auc: float
    variance: float
    allowance: Allowance
    thin: Sequence[tuple[EstimatedAuc, float]]
    lone: Sequence[tuple[float, float]]

    @property
    def uses_logit(self) -> bool:
        return self.variance > 0 and 0 < self.auc < 1

    @property
    def method(self) -> str:
        return "logit+classes" if self.thin or self.lone else "logit"

    def limits(self, z: float) -> Limits:
        """Return logit limits, widened by what thin classes' own intervals add to their variance.

        Margins add in squares, as in MOVER, so a rare class widens it only as far as it counts.
        """
        auc, own = self.auc, (self.auc, self.auc)
        if self.uses_logit:
            own = logit_limits(auc, math.sqrt(self.variance), self.allowance.critical(z))
        squares = (np.array(self.allowance.widened(own, auc, z)) - auc) ** 2
        for each, factor in self.thin:
            counted = each.allowance.critical(z) ** 2 * each.variance
            squares += factor * np.maximum((np.array(each.limits(z)) - each.auc) ** 2 - counted, 0)
        for placement, share in self.lone:
            # Nothing between 0 and 1 varies more than a single yes or no.
            squares += (share * (np.array(wilson_limits(placement, 1, z)) - placement)) ** 2
        down, up = np.sqrt(squares).tolist()
        return max(0.0, auc - down), min(1.0, auc + up)


class Mixture:
    """An average of each class against the rest, built up one class at a time."""

    def __init__(self, design: Stratum, classes: Sequence[Mask], average: str) -> None:
        self._design, self._average = design, average
        self._members = [mask.nonzero()[0] for mask in classes]
        self._mass: Array = np.ones(design.n_rows) if design.mass is None else design.mass
        self._totals = np.array([self._mass[rows].sum() for rows in self._members], dtype=float)
        # The factor on the mass of each row when it is one of the rest.
        self._balance = np.ones(design.n_rows)
        if average == "hand-till":
            for rows, total in zip(self._members, self._totals, strict=True):
                self._balance[rows] = 1 / total
        shares = self._totals if average == "weighted" else np.ones(len(classes))
        self._shares = shares / shares.sum()
        self._aucs = np.zeros(len(classes))
        self._influence = np.zeros(design.n_rows)

    def measure(self, place: int, rest: Mask, ranked: RankedRows) -> tuple[float, Floats]:
        """Return the AUC of the class at `place` against the rest, and every row's influence."""
        own, others = self._members[place], rest.nonzero()[0]
        balance = self._balance.take(others)
        masses = (self._mass.take(own).astype(float), self._mass.take(others) * balance)
        steps = ranked.positions.reweigh(*map(np.take, masses, ranked.orders))
        m, n = (float(mass.sum()) for mass in masses)
        steps = steps._replace(n_positive=m, n_negative=n)
        strata = (Stratum(len(own), weight=masses[0]), Stratum(len(others), weight=masses[1]))
        linearized = Linearized.of_rows(ranked._replace(strata=strata), auc_gradient(steps))
        first, second = linearized.influences
        influence = np.zeros(len(rest))
        influence[own], influence[others] = first[0], second[0] * balance
        return area(double_losses(steps), m, n), influence

    def add(self, place: int, auc: float, influence: Floats) -> None:
        self._aucs[place] = auc
        self._influence += self._shares[place] * influence

    @property
    def auc(self) -> float:
        return min(1.0, float(self._shares @ self._aucs))

    def _among_the_rest(self, place: int) -> float:
        """Return the mean AUC of the other classes against one class, in a mean over pairs."""
        rows, count = self._members[place], len(self._members)
        pull = count * (self._influence[rows] @ self._mass[rows])
        return float(np.clip(np.delete(self._aucs, place).mean() + pull, 0, 1))

    def average(self, classes: Sequence[EstimatedAuc | None]) -> Average | None:
        """Return the average, given the evidence of each class against the rest where it has any.

        There is none if no class has two independent units.
        """
        value = self.auc
        influences = []
        for rows, auc in zip(self._members, self._aucs, strict=True):
            influence = self._influence[rows]
            if self._average == "hand-till":
                # No class's size matters to it, so only differences within a class count.
                influence = centred(influence, self._mass[rows])
            elif self._average == "weighted":
                influence += (auc - value) / self._totals.sum()
            influences.append(influence[None])
        strata = [self._design.take(rows) for rows in self._members]
        varies = [n_units(stratum) > 1 for stratum in strata]
        if not any(varies):
            return None
        found = Linearized(list(compress(strata, varies)), list(compress(influences, varies)))
        allowance, thin, lone = Allowance.of(found), [], []
        unseen = np.array(allowance.unseen)
        for place, (each, share) in enumerate(zip(classes, self._shares.tolist(), strict=True)):
            if each is None:
                lone.append((float(self._aucs[place]), share))
                if self._average == "hand-till" and not varies[place]:
                    lone.append((self._among_the_rest(place), share))
                continue
            # Only the rest shows a class which heavy rows it may lack.
            unseen = np.maximum(unseen, share * np.array(each.allowance.unseen))
            if each.uses_newcombe:
                # The scores of just two classes mirror each other, so their errors add up.
                thin.append((each, share**2 * (2 if len(classes) == 2 else 1)))
        down, up = unseen.tolist()
        return Average(value, found.variance(), allowance._replace(unseen=(down, up)), thin, lone)
