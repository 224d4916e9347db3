"""Averages of AUCs over several classes, with their variance.

Hand and Till's (2001) mean over pairs is the macro mean with the rest re-weighted so that every
other class counts equally. So all three averages need one sort for each class, not for each pair.
"""

from collections.abc import Sequence

import numpy as np

from rocwise.arrays import Array, Floats, Mask
from rocwise.source import RankedRows, Stratum
from rocwise.stats.auc import area, double_losses
from rocwise.stats.influence import Linearized, auc_gradient, centred, effective_size
from rocwise.stats.intervals import Evidence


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

    def evidence(self) -> Evidence:
        """Return the average, with the two smallest classes as its group sizes."""
        value = min(1.0, float(self._shares @ self._aucs))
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
        m, n, *_ = sorted(map(effective_size, strata))
        return Evidence(value, Linearized(strata, influences).variance(), m, n)
