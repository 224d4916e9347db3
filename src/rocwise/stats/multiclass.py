"""Averages of AUCs over several classes, with their variance.

Hand and Till's (2001) mean over pairs is the macro mean with the rest re-weighted so that every
other class counts equally. So all three averages need one sort for each class, not for each pair.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats, Mask
from rocwise.core.sorting import add_selected, gather, select
from rocwise.core.source import RankedRows, Stratum
from rocwise.stats.allowance import Allowance
from rocwise.stats.auc import area, double_losses
from rocwise.stats.influence import Linearized, auc_gradient, by_row, centred, n_units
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
        self._classes, self._average = classes, average
        self._strata = [design.select(mask) for mask in classes]
        self._totals = np.array(
            [each.n_rows if each.mass is None else each.mass.sum() for each in self._strata], float
        )
        # A row's class is looked up in sorted order, which is fast while the codes fit the cache.
        self._codes = np.zeros(design.n_rows, np.min_scalar_type(len(classes)))
        for code, mask in enumerate(classes):
            self._codes += mask * self._codes.dtype.type(code)
        # The factor on the mass of each class when it is among the rest.
        self._balance = 1 / self._totals if average == "hand-till" else np.ones(len(classes))
        shares = self._totals if average == "weighted" else np.ones(len(classes))
        self._shares = shares / shares.sum()
        self._aucs = np.zeros(len(classes))
        # The influence of each row, over the balance of its class.
        self._influence = np.zeros(design.n_rows)

    def measure(self, place: int, rest: Mask, ranked: RankedRows) -> tuple[float, list[Floats]]:
        """Return the AUC of the class at `place` against the rest, and what it adds to each row."""
        masses = []
        for mask, rows, order in zip(
            (self._classes[place], rest), ranked.strata, ranked.orders, strict=True
        ):
            masses.append(gather(self._balance, gather(select(self._codes, mask), order)))
            if (own := rows.mass) is not None:
                masses[-1] *= gather(own, order)
        steps = ranked.positions.reweigh(*masses)
        del masses
        m, n = (float(np.sum(total)) for total in (steps.n_positive, steps.n_negative))
        steps = steps._replace(n_positive=m, n_negative=n)
        cells = Linearized.of_cells(steps, auc_gradient(steps)).influences
        influences = by_row(ranked, [self._shares[place] * each[0] for each in cells])
        return area(double_losses(steps), m, n), influences

    def add(self, place: int, rest: Mask, auc: float, influences: Sequence[Floats]) -> None:
        self._aucs[place] = auc
        for mask, influence in zip((self._classes[place], rest), influences, strict=True):
            add_selected(self._influence, mask, influence)

    def _of_class(self, place: int) -> Floats:
        influence = select(self._influence, self._classes[place])
        influence *= self._balance[place]
        return influence

    @property
    def auc(self) -> float:
        return min(1.0, float(self._shares @ self._aucs))

    def _among_the_rest(self, place: int) -> float:
        """Return the mean AUC of the other classes against one class, in a mean over pairs."""
        mass = self._strata[place].mass
        pull = len(self._classes) * np.sum(self._of_class(place) * (1 if mass is None else mass))
        return float(np.clip(np.delete(self._aucs, place).mean() + pull, 0, 1))

    def average(self, classes: Sequence[EstimatedAuc | None]) -> Average | None:
        """Return the average, given the evidence of each class against the rest where it has any.

        There is none if no class has two independent units.
        """
        value = self.auc
        influences, strata = [], self._strata
        for place, auc in enumerate(self._aucs):
            influence = self._of_class(place)
            if self._average == "hand-till":
                # No class's size matters to it, so only differences within a class count.
                influence = centred(influence, strata[place].mass)
            elif self._average == "weighted":
                influence += (auc - value) / self._totals.sum()
            influences.append(influence[None])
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
