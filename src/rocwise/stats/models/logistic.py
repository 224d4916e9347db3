"""Logistic regression on columns: coefficients in the user's units, and predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.source import Stratum
from rocwise.core.threads import map_threads
from rocwise.stats.inference.method import Component
from rocwise.stats.inference.recipe import Uncertainty, of_units
from rocwise.stats.models import likelihood
from rocwise.stats.models.likelihood import Maximum, RowBlock
from rocwise.stats.risk.outcomes import Outcomes

# Peduzzi et al. (1996) found coefficients unreliable with fewer of the rarer class for each term.
EVENTS_PER_TERM = 10
# Blocks of this many cells stay in the processor's cache.
_BLOCK_CELLS = 2**18

MODEL = Component("model", "model-based variance", "the model-based variance")


def probabilities(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-log_odds.clip(min=-700)))
    return chances


class Coefficients(NamedTuple):
    """The intercept and then each column's coefficient; see `Maximum` for the masks."""

    values: Floats
    uncertainties: Sequence[Uncertainty]
    free: Mask
    unbounded: Mask


class Regression:
    """The rows of a logistic regression, to be fitted whole or on some of their blocks.

    Columns are shifted and scaled for the arithmetic's sake only: no fit depends on it.
    """

    def __init__(self, columns: Sequence[Array], positive: Mask, design: Stratum) -> None:
        self._columns, self._positive, self._design = columns, positive, design
        self._weight = None if design.weight is None else design.weight / design.weight.mean()
        # A middle value, unlike the mean, is not dragged by an outlier and keeps zeros exact.
        samples = [np.sort(column[:: len(column) // 1000 + 1]) for column in columns]
        self._centres = np.array([sample[len(sample) // 2] for sample in samples], dtype=float)
        ends = np.array([(column.min(), column.max()) for column in columns], dtype=float)
        self._scales = np.abs(ends - self._centres[:, None]).max(axis=1)
        self._scales[self._scales == 0] = 1

    def _pieces(self, rows: Array) -> list[Array]:
        size = int(np.clip(_BLOCK_CELLS // (len(self._columns) + 1), 2**11, 2**15))
        return np.array_split(rows, -(-len(rows) // size))

    def _scaled(self, columns: Sequence[Array], rows: Array) -> Floats:
        terms = np.empty((len(columns) + 1, len(rows)))
        terms[0] = 1
        for term, column, centre in zip(terms[1:], columns, self._centres, strict=True):
            np.subtract(column.take(rows), centre, out=term)
        terms[1:] /= self._scales[:, None]
        return terms

    def blocks(self, rows: Array) -> list[RowBlock]:
        def block(piece: Array) -> RowBlock:
            terms = self._scaled(self._columns, piece)
            terms *= 2.0 * self._positive.take(piece) - 1
            return RowBlock(
                piece, terms, None if self._weight is None else self._weight.take(piece)
            )

        return map_threads(block, self._pieces(rows), elements=len(rows))

    def fit(self, blocks: Sequence[RowBlock], near: Maximum | None = None) -> Maximum:
        """Return the maximum likelihood fit, or Firth's under separation.

        `near` only saves steps. It is not used unless the maximum is finite and unique, so nothing
        of the rows behind it can reach this fit.
        """
        if near is not None and not near.separated:
            found = likelihood.maximise(blocks, near.coefficients)
            if not found.separated and np.array_equal(found.free, near.free):
                return found
        found = likelihood.maximise(blocks, np.zeros(len(self._columns) + 1))
        if found.separated:
            return found._replace(coefficients=likelihood.maximise_penalised(blocks, found.free))
        return found

    def log_odds(self, fit: Maximum, columns: Sequence[Array], rows: Array) -> Floats:
        def predict(piece: Array) -> Floats:
            # Unlike a matrix product, this gives equal rows exactly equal scores.
            terms = self._scaled(columns, piece)
            terms *= fit.coefficients[:, None]
            total: Floats = terms.sum(axis=0)
            return total

        return np.concatenate(map_threads(predict, self._pieces(rows), elements=len(rows)))

    def _sandwich(
        self, blocks: Sequence[RowBlock], fit: Maximum, levers: Floats
    ) -> list[Uncertainty]:
        """Return the recipe's uncertainty of estimates that move by `levers` times the score."""

        def influences(block: RowBlock) -> Floats:
            found: Floats = (
                levers @ block.terms * block.weighted(block.chances(fit.coefficients)[2])
            )
            return found

        def powers(block: RowBlock) -> list[Floats]:
            squares = np.square(influences(block))
            return [squares.sum(axis=1), np.einsum("ij,ij->i", squares, squares)]

        outcomes = Outcomes(self._positive, self._design)
        if (cluster := outcomes.design.cluster) is None:
            sums = np.sum(likelihood.over(blocks, powers), axis=0).T.tolist()
            return [Uncertainty.of_sums([(len(self._positive), two, four)]) for two, four in sums]
        totals = np.zeros((len(levers), outcomes.shares.shape[1]))
        for block in blocks:
            codes = cluster.take(block.rows)
            for total, own in zip(totals, influences(block), strict=True):
                np.add.at(total, codes, own)
        found = (Uncertainty.of(of_units(each, outcomes.shares[0])) for each in totals)
        return list(map(outcomes.finished, found))

    def coefficients(self, blocks: Sequence[RowBlock], fit: Maximum) -> Coefficients:
        to_units = np.diag(np.r_[1, 1 / self._scales])
        to_units[0, 1:] = -self._centres / self._scales
        levers = to_units @ likelihood.inverse_information(blocks, fit)
        if self._weight is None and self._design.cluster is None:
            variances = np.einsum("ij,ij->i", levers, to_units).clip(0).tolist()
            spreads = [Uncertainty(each, source=MODEL) for each in variances]
        else:
            spreads = self._sandwich(blocks, fit, levers)
        unbounded = fit.unbounded.copy()
        unbounded[0] = fit.unbounded[to_units[0] != 0].any()
        return Coefficients(to_units @ fit.coefficients, spreads, fit.free, unbounded)
