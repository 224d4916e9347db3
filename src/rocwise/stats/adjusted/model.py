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
# Bends need this many negatives for each term, and more if they alone are to order tied scores.
_PER_TERM, _PER_TERM_OF_INDEX = 10, 40
# Scores that are stuck at the end of their scale follow the fit less than their residuals suggest.
_TIED_SLOPE = 2 / 3
_SMALL_GROUP = 20
_ROUNDING = 1e-9


class CovariateScores(NamedTuple):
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
    def of(cls, subjects: CovariateScores) -> tuple["NormalScores", Floats]:
        from scipy.special import ndtri

        order, ordered, shares = mid_ranks(subjects.scores, subjects.mass)
        normal = np.empty(len(order))
        in_pieces(lambda at: ndtri(shares[at].clip(1e-15, 1 - 1e-15), out=normal[at]), len(order))
        return cls(ordered, normal), unsorted(normal, order)


class CovariateModel(NamedTuple):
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
    model: CovariateModel
    residuals: Floats
    placements: Placements
    auc: EstimatedAuc

    @property
    def small_groups(self) -> bool:
        """Whether positives are placed among too few negatives for the plain empirical curve."""
        sizes = self.placements.negatives.sizes
        return bool(self.model.n_bands or (len(sizes) > 1 and sizes.mean() < _SMALL_GROUP))

    def curve(self, subjects: CovariateScores) -> tuple[Floats, Floats]:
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
    def of(cls, subjects: CovariateScores, terms: Terms, values: Array) -> "_Fit":
        matrix, m = terms.matrix(subjects.covariates), subjects.m
        fit = LeastSquares.of(matrix[:, m:], values[m:], subjects.strata[1].mass)
        return cls(matrix, fit, values - combined(fit.coefficients, matrix))

    def influence(
        self, subjects: CovariateScores, pull: Floats, totals: Array, groups: Array | None
    ) -> Floats:
        """Return each negative's influence on the AUC through the coefficients.

        They move a positive against the negatives of its group as far as their terms differ.
        `pull` is the AUC's slope in each positive's score, and `totals` the groups' negatives.
        """
        m, (positives, negatives) = subjects.m, subjects.strata
        own, theirs = self.residuals[m:], self.matrix[:, m:]
        if positives.mass is not None:
            pull = pull * positives.mass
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


def _ahead_of_band(
    subjects: CovariateScores, fitted: Floats, totals: Array, groups: Array
) -> Floats:
    """Return how far each positive's fitted score is above the mean of its band's negatives."""
    m, mass = subjects.m, subjects.strata[1].mass
    sums = np.bincount(groups[m:], fitted[m:] if mass is None else fitted[m:] * mass)
    ahead: Floats = fitted[:m] - (sums / totals).take(groups[:m])
    return ahead


def _finished(
    subjects: CovariateScores,
    model: CovariateModel,
    residuals: Floats,
    groups: Array | None,
    fit: _Fit | None,
) -> Adjustment:
    strata = subjects.strata
    found = Placements.of(residuals, groups, subjects.m, subjects.mass)
    auc, positives, negatives = found.influences(independent=strata[0].cluster is None)
    if fit is not None:
        m, totals = subjects.m, found.negatives.totals
        pull = density(fit.residuals[:m], fit.residuals[m:], strata[1].mass)
        pull /= found.positives.totals.sum()
        if model.shift is None and groups is not None:
            # Tied scores were ranked whole, so the slope within bands is taken out of the places.
            pull *= _TIED_SLOPE
            gain = pull * _ahead_of_band(subjects, residuals - fit.residuals, totals, groups)
            positives -= gain
            total = gain.sum() if strata[0].mass is None else (gain * strata[0].mass).sum()
            auc = float(np.clip(auc - total, 0, 1))
            # Negatives look more alike in bands that were fitted to them (Akaike's final error).
            n_rows = len(negatives)
            negatives *= math.sqrt((n_rows + fit.fit.rank) / (n_rows - fit.fit.rank))
        negatives += fit.influence(subjects, pull, totals, groups)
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


def _plain_failure(subjects: CovariateScores, terms: Terms) -> float | None:
    """Return the p-value if a part of many negatives shows a failure, which spares the rest."""
    if subjects.strata[1].n_rows < _MANY:
        return None
    negatives, scores = subjects.negatives.thinned(), thinned(subjects.scores[subjects.m :])
    mass = None if subjects.mass is None else thinned(subjects.mass[subjects.m :])
    matrix = terms.matrix(negatives)
    fitted = combined(LeastSquares.of(matrix, scores, mass).coefficients, matrix)
    p = _linear(terms, negatives, scores - fitted, mass)
    return p if p < _PLAIN_FAILURE else None


def _banded(subjects: CovariateScores, terms: Terms, *, tied: bool, p: float | None) -> Adjustment:
    m, cells, covariates = subjects.m, subjects.cells, subjects.covariates
    scores, values = NormalScores.of(subjects)
    per_term = _PER_TERM_OF_INDEX if tied and len(covariates.numbers) > 1 else _PER_TERM
    terms = terms.curved(subjects.negatives, per_term)
    fit = _Fit.of(subjects, terms, values)
    if cells is not None:
        sizes = np.bincount(cells[m:], minlength=cells.max() + 1)
        # Ties can only be compared as they are in cells that hold many bands.
        if sizes.min() < 2 or (tied and sizes.mean() < _CELL_FOR_TIES * math.sqrt(sizes.sum())):
            cells = None
    alone = len(covariates.numbers) == 1 and cells is subjects.cells
    if alone:
        index = np.eye(len(fit.matrix))[1]
    elif tied:
        index = fit.fit.coefficients
    else:
        # Within bands of the chance of being positive, the classes have the same covariates.
        index = LeastSquares.of(fit.matrix, np.arange(len(values)) < m, subjects.mass).coefficients
    # Ties stay whole only if nothing is subtracted, so their bands are narrower.
    fewest, power = (3 if alone else 6, 1 / 4) if tied else (5, 1 / 2)
    along = fit.matrix[1] if alone else combined(index, fit.matrix)
    groups = bands(along, cells, m, lambda n: max(fewest, n**power))
    shift, residuals = (None, values) if tied else (fit.fit.coefficients, fit.residuals)
    model = CovariateModel(
        scores, terms, shift, cells is not None, index, int(groups.max()) + 1, tied, p
    )
    found = _finished(subjects, model, residuals, groups, None if tied and alone else fit)
    if alone:
        return found
    # Bands of one index cannot follow several covariates at once, so check what is left.
    shares = found.placements.negatives.own_shares()
    left = misfit(shares, lambda rows: list(fit.matrix[:, m:][:, rows]), subjects.strata[1].mass)
    return found._replace(model=model._replace(final_p=left))


def adjust(subjects: CovariateScores, transform: str) -> Adjustment:
    """Return the adjusted AUC. `transform` is "auto", "none" or "normal-scores"."""
    if not subjects.covariates.numbers:
        scores, values = NormalScores.of(subjects)
        return _finished(
            subjects, CovariateModel(scores, within_cells=True), values, subjects.cells, None
        )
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
    model = CovariateModel(
        normal, terms, fit.fit.coefficients, discrete=discrete, linear_p=linear_p, final_p=p
    )
    return _finished(subjects, model, fit.residuals, None, fit)
