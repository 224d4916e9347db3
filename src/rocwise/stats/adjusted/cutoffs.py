"""The cutoff that keeps one specificity at every value of the covariates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import running_total
from rocwise.stats.adjusted.model import Adjustment, Model, Subjects
from rocwise.stats.adjusted.placements import bands
from rocwise.stats.adjusted.regression import Covariates, combined

# A band for a quantile is wide enough to have this many negatives beyond it.
_BEYOND = 8
_ROUNDING = 1e-12


def _rows_of(groups: Array) -> list[Array]:
    return np.split(groups.argsort(kind="stable"), running_total(np.bincount(groups))[1:-1])


def _parts(model: Model, covariates: Covariates, n_rows: int) -> tuple[Floats, Floats]:
    """Return the fitted value that is subtracted from each row, and its place along the bands."""
    if model.terms is None:
        return np.zeros(n_rows), np.zeros(n_rows)
    matrix = model.terms.matrix(covariates)
    shift, along = (
        np.zeros(n_rows) if each is None else combined(each, matrix)
        for each in (model.shift, model.along)
    )
    return shift, along


class CutoffRule(NamedTuple):
    """For each cell, the middles of wide bands and the quantile of their negatives' residuals."""

    model: Model
    quantiles: Sequence[Floats]

    @classmethod
    def of(cls, subjects: Subjects, found: Adjustment, specificity: float) -> "CutoffRule":
        model, m, mass = found.model, subjects.m, subjects.strata[1].mass
        residuals = found.residuals[m:]
        along = _parts(model, subjects.negatives, len(residuals))[1]
        cells = np.zeros(len(residuals), np.intp)
        if model.within_cells and subjects.cells is not None:
            cells = subjects.cells[m:]
        fewest = _BEYOND / min(specificity, 1 - specificity)
        groups = bands(along, cells, 0, lambda n: max(fewest, n**0.6))
        points: list[list[tuple[float, float]]] = [[] for _ in range(cells.max() + 1)]
        for rows in _rows_of(groups):
            weights = None if mass is None else mass[rows]
            edge = np.quantile(residuals[rows], specificity, method="inverted_cdf", weights=weights)
            points[cells[rows[0]]].append((float(np.median(along[rows])), float(edge)))
        return cls(model, [np.array(each).T for each in points])

    def at(self, covariates: Covariates, cells: Array | None) -> Array:
        """Return the score that each row must exceed to be called positive."""
        n_rows = len([*covariates.numbers, *covariates.codes][0])
        cutoffs, along = _parts(self.model, covariates, n_rows)
        if cells is None or not self.model.within_cells:
            cells = np.zeros(n_rows, np.intp)
        for rows, (middles, edges) in zip(_rows_of(cells), self.quantiles, strict=False):
            cutoffs[rows] += np.interp(along[rows], middles, edges)
        if (scores := self.model.scores) is None:
            # The negative at the quantile itself must stay below, however the sum rounds.
            return cutoffs + _ROUNDING * np.abs(cutoffs)
        return scores.observed.take(scores.normal.searchsorted(cutoffs - _ROUNDING), mode="clip")
