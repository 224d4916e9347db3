"""Averages of AUCs over several classes, with their variance.

Hand and Till's (2001) mean over pairs is the macro mean with the rest re-weighted so that every
other class counts equally. So all three averages need one sort for each class, not for each pair.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from rocwise.core.arrays import Floats, Mask
from rocwise.core.sorting import add_selected, gather, select
from rocwise.core.source import RankedRows, Stratum
from rocwise.stats.averages.mean_auc import Addend, mean_of
from rocwise.stats.curves.auc import area, double_losses
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.influence import Linearized, auc_gradient, by_row, centred, n_units
from rocwise.stats.inference.recipe import Estimated, Uncertainty, kish_cap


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
        shift = len(self._classes) * np.sum(self._of_class(place) * (1 if mass is None else mass))
        return float(np.clip(np.delete(self._aucs, place).mean() + shift, 0, 1))

    def average(self, classes: Sequence[EstimatedAuc | None]) -> Estimated | None:
        """Return the average, given the estimate of each class against the rest that has one.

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
        sums = found.cluster_sums() if found.clustered else None
        uncertainty = Uncertainty.of(found, sums=sums)
        if sums and uncertainty.classic is not None:
            # A class in few clusters costs degrees of freedom only as far as it counts.
            shares = np.average(sums.shares, axis=0, weights=self._shares[varies])
            uncertainty = uncertainty._replace(most_df=kish_cap(shares[None]))
        addends = list(map(Addend, self._shares.tolist(), self._aucs.tolist(), classes))
        if self._average == "hand-till":
            addends += [
                Addend(addends[place].share, self._among_the_rest(place), None)
                for place, own in enumerate(varies)
                if not own
            ]
        # A misordered pair counts against both of its classes.
        return mean_of(value, uncertainty, addends, 1 / (len(classes) - 1))
