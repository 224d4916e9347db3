"""Choose how the covariates are taken out of a score, and estimate the adjusted AUC.

Categories alone need no model: a positive is ranked among the negatives of its cell. Otherwise
it is ranked by its residual from the negatives' linear model. Where that model fails its check,
the normal scores get a spline, and residuals are only compared within narrow bands of the
covariates, so that whatever the model still misses cancels.
"""

import math
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import run_edges
from rocwise.core.sorting import in_pieces
from rocwise.core.source import Stratum
from rocwise.stats.adjusted.placements import Placements, bands, density, mid_ranks, unsorted
from rocwise.stats.adjusted.regression import (
    Covariates,
    LeastSquares,
    Terms,
    combined,
    misfit,
    thinned,
)
from rocwise.stats.influence import Linearized, centred
from rocwise.stats.intervals import EstimatedAuc

# Leaving a right model costs a little width, and keeping a wrong one costs the level.
CHECK_LEVEL = 0.2
# Scores are discrete when two negatives tie this often. No shift can carry a tie along.
_DISCRETE = 0.05
_MANY, _PLAIN_FAILURE = 50_000, 1e-4
_MOST_FOR_PAIRS = 4
_CELL_FOR_TIES = 4
_NEGATIVES_FOR_AN_INDEX = 25
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
_SMALL_GROUP = 20
_ROUNDING = 1e-9


class Subjects(NamedTuple):
    """The positives and then the negatives, with scores that rise towards the positive class.

    `cells` codes the combinations of categories, if there are any.
    """

    scores: Array
    covariates: Covariates
    cells: Array | None
    strata: tuple[Stratum, Stratum]
    mass: Floats | None

    @property
    def m(self) -> int:
        return self.strata[0].n_rows

    @property
    def negatives(self) -> Covariates:
        return self.covariates.take(slice(self.m, None))


class NormalScores(NamedTuple):
    """All scores in ascending order, with their normal scores."""

    observed: Array
    normal: Floats

    @classmethod
    def of(cls, subjects: Subjects) -> tuple["NormalScores", Floats]:
        from scipy.special import ndtri

        order, ordered, shares = mid_ranks(subjects.scores, subjects.mass)
        normal = np.empty(len(order))
        in_pieces(lambda at: ndtri(shares[at].clip(1e-15, 1 - 1e-15), out=normal[at]), len(order))
        return cls(ordered, normal), unsorted(normal, order)


class Model(NamedTuple):
    """What is taken from a score, and among which negatives the rest is ranked.

    Attributes
    ----------
    scores
        The transform, or None for the scores as they are.
    terms, shift
        The regression, and its coefficients if its fitted values are subtracted.
    within_cells, along
        Whether ranks are taken within cells; and the coefficients along which bands are cut.
    linear_p, final_p
        The check of the linear model of the scores as they are, and that of this model.
    """

    scores: NormalScores | None = None
    terms: Terms | None = None
    shift: Floats | None = None
    within_cells: bool = False
    along: Floats | None = None
    n_bands: int = 0
    discrete: bool = False
    linear_p: float | None = None
    final_p: float | None = None


class Adjustment(NamedTuple):
    model: Model
    residuals: Floats
    placements: Placements
    auc: EstimatedAuc

    @property
    def small_groups(self) -> bool:
        """Whether positives are placed among too few negatives for the plain empirical curve."""
        sizes = self.placements.negatives.sizes
        return len(sizes) > 1 and bool(self.model.n_bands or sizes.mean() < _SMALL_GROUP)

    def curve(self, subjects: Subjects) -> tuple[Floats, Floats]:
        model, placements = self.model, self.placements
        if model.shift is None and model.terms is not None and model.along is not None:
            # The narrowest bands give the area, and wider ones the detail of the shape.
            along = combined(model.along, model.terms.matrix(subjects.covariates))
            cells = subjects.cells if model.within_cells else None
            groups = bands(along, cells, subjects.m, math.sqrt)
            placements = Placements.of(self.residuals, groups, subjects.m, subjects.mass)
        return placements.curve(self.auc.auc if self.small_groups else None)


def _is_discrete(scores: Array) -> bool:
    ordered = np.sort(thinned(scores))
    edges, n = run_edges(ordered), len(ordered)
    return edges is not None and (np.sum(np.diff(edges) ** 2) - n) / (n * (n - 1)) > _DISCRETE


class _Fit(NamedTuple):
    """A regression on the negatives, with the matrix and the residuals of all rows."""

    matrix: Floats
    fit: LeastSquares
    residuals: Floats

    @classmethod
    def of(cls, subjects: Subjects, terms: Terms, values: Array) -> "_Fit":
        matrix, m = terms.matrix(subjects.covariates), subjects.m
        fit = LeastSquares.of(matrix[:, m:], values[m:], subjects.strata[1].mass)
        return cls(matrix, fit, values - combined(fit.coefficients, matrix))

    def influence(self, subjects: Subjects, found: Placements, groups: Array | None) -> Floats:
        """Return each negative's influence on the AUC through the coefficients.

        They move a positive against the negatives of its group as far as their terms differ.
        """
        m, (positives, negatives) = subjects.m, subjects.strata
        own, theirs = self.residuals[m:], self.matrix[:, m:]
        pull = density(self.residuals[:m], own, negatives.mass) / found.positives.totals.sum()
        if positives.mass is not None:
            pull *= positives.mass
        totals = found.negatives.totals
        if groups is None:
            back = np.broadcast_to(pull.sum() / totals[0], len(own))
        else:
            back = (np.bincount(groups[:m], pull, len(totals)) / totals).take(groups[m:])
        if negatives.mass is not None:
            back = back * negatives.mass
        gradient = np.einsum("ik,k->i", theirs, back)
        gradient -= np.einsum("ik,k->i", self.matrix[:, :m], pull)
        scale = math.sqrt(len(own) / (len(own) - self.fit.rank))
        return combined(self.fit.inverse @ gradient * scale, theirs) * own


def _finished(
    subjects: Subjects, model: Model, residuals: Floats, groups: Array | None, fit: _Fit | None
) -> Adjustment:
    strata = subjects.strata
    found = Placements.of(residuals, groups, subjects.m, subjects.mass)
    auc, positives, negatives = found.influences(independent=strata[0].cluster is None)
    if fit is not None:
        negatives += fit.influence(subjects, found, groups)
    rows = [
        centred(x, each.mass)[None] for x, each in zip((positives, negatives), strata, strict=True)
    ]
    evidence = EstimatedAuc.of_design(auc, Linearized(strata, rows))
    # The variance rests on the negatives that have positives near them, which may be few.
    n = max(2.0, evidence.n_negative * found.negatives_used)
    allowance = evidence.allowance._replace(df=min(evidence.df, max(2.0, n - 1)))
    return Adjustment(model, residuals, found, evidence._replace(n_negative=n, allowance=allowance))


def _linear(terms: Terms, negatives: Covariates, residuals: Floats, mass: Floats | None) -> float:
    """Return the p-value of `misfit` for the negatives' residuals from a linear model."""
    order, _, shares = mid_ranks(residuals, mass)
    # The terms stop growing at the ends, so that no far covariate decides the test.
    ends = [np.quantile(x, (0.01, 0.99)) for x in terms.standardised(negatives.thinned())]
    k = len(ends)
    pairs = [(i, j) for i in range(k) for j in range(i + 1) if i == j or k <= _MOST_FOR_PAIRS]

    def quadratic(rows: slice) -> list[Array]:
        part = negatives.take(rows)
        lines = [x.clip(*end) for x, end in zip(terms.standardised(part), ends, strict=True)]
        squares = [lines[i] * lines[j] for i, j in pairs]
        return [np.ones(len(lines[0])), *lines, *squares, *part.indicators()]

    return misfit(unsorted(shares, order), quadratic, mass)


def _plain_failure(subjects: Subjects, terms: Terms) -> float | None:
    """Return the p-value if a part of many negatives shows a failure, which spares the rest."""
    if subjects.strata[1].n_rows < _MANY:
        return None
    negatives, scores = subjects.negatives.thinned(), thinned(subjects.scores[subjects.m :])
    mass = None if subjects.mass is None else thinned(subjects.mass[subjects.m :])
    matrix = terms.matrix(negatives)
    fitted = combined(LeastSquares.of(matrix, scores, mass).coefficients, matrix)
    p = _linear(terms, negatives, scores - fitted, mass)
    return p if p < _PLAIN_FAILURE else None


def _banded(subjects: Subjects, terms: Terms, *, tied: bool, p: float | None) -> Adjustment:
    m, cells, covariates = subjects.m, subjects.cells, subjects.covariates
    scores, values = NormalScores.of(subjects)
    terms = terms.curved(subjects.negatives)
    fit = _Fit.of(subjects, terms, values)
    if cells is not None:
        sizes = np.bincount(cells[m:], minlength=cells.max() + 1)
        # Ties can only be compared as they are in cells that hold many bands.
        if sizes.min() < 2 or (tied and sizes.mean() < _CELL_FOR_TIES * math.sqrt(sizes.sum())):
            cells = None
    alone = len(covariates.numbers) == 1 and cells is subjects.cells
    # Ties stay whole along one covariate, or along a fitted score that many negatives pin down.
    whole = tied and (alone or len(values) - m >= _NEGATIVES_FOR_AN_INDEX * fit.fit.rank)
    if alone:
        index = np.eye(len(fit.matrix))[1]
    elif whole:
        index = fit.fit.coefficients
    else:
        # Within bands of the chance of being positive, the classes have the same covariates.
        index = LeastSquares.of(fit.matrix, np.arange(len(values)) < m, subjects.mass).coefficients
    # Nothing is subtracted from those, so their bands must be narrower.
    fewest, power = (3, 1 / 4) if whole else (5, 1 / 2)
    along = fit.matrix[1] if alone else combined(index, fit.matrix)
    groups = bands(along, cells, m, lambda n: max(fewest, n**power))
    shift, residuals = (None, values) if whole else (fit.fit.coefficients, fit.residuals)
    model = Model(scores, terms, shift, cells is not None, index, int(groups.max()) + 1, tied, p)
    found = _finished(subjects, model, residuals, groups, None if whole else fit)
    if alone:
        return found
    # Bands of one index cannot follow several covariates at once, so check what is left.
    negatives = found.placements.negatives
    low, high = (
        unsorted(
            negatives.shares(negatives.keys.searchsorted(negatives.keys, side), negatives),
            negatives.order,
        )
        for side in ("left", "right")
    )
    # Ties are broken evenly, or their pattern alone would fail the check.
    shares = low + (high - low) * (np.arange(len(low)) * _GOLDEN_RATIO % 1)
    left = misfit(shares, lambda rows: list(fit.matrix[:, m:][:, rows]), subjects.strata[1].mass)
    return found._replace(model=model._replace(final_p=left))


def adjust(subjects: Subjects, transform: str) -> Adjustment:
    """Return the adjusted AUC. `transform` is "auto", "none" or "normal-scores"."""
    if not subjects.covariates.numbers:
        scores, values = NormalScores.of(subjects)
        return _finished(subjects, Model(scores, within_cells=True), values, subjects.cells, None)
    terms, discrete = Terms.linear(subjects.negatives), _is_discrete(subjects.scores[subjects.m :])
    if transform == "auto" and (discrete or not np.isfinite(subjects.scores).all()):
        return _banded(subjects, terms, tied=discrete, p=None)
    if transform == "auto" and (failed := _plain_failure(subjects, terms)) is not None:
        return _banded(subjects, terms, tied=False, p=failed)
    normal, values = (
        NormalScores.of(subjects) if transform == "normal-scores" else (None, subjects.scores)
    )
    fit = _Fit.of(subjects, terms, values)
    residuals = fit.residuals[subjects.m :]
    rounding = _ROUNDING * np.std(thinned(values[subjects.m :]), dtype=float)
    if np.ptp(residuals) < rounding:
        # The score was computed from the covariates, and what is left of it are ties.
        fit.residuals[np.abs(fit.residuals) < rounding] = 0
    p = _linear(terms, subjects.negatives, residuals, subjects.strata[1].mass)
    if transform == "auto" and p < CHECK_LEVEL:
        return _banded(subjects, terms, tied=False, p=p)
    linear_p = None if normal else p
    model = Model(
        normal, terms, fit.fit.coefficients, discrete=discrete, linear_p=linear_p, final_p=p
    )
    return _finished(subjects, model, fit.residuals, None, fit)
