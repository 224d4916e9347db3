"""The regression of the negatives' scores on covariates, and the check of its residuals."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.sorting import in_pieces
from rocwise.core.threads import map_threads
from rocwise.stats.influence import row_products

_PIECE = 2**14
_KNOTS = (0.05, 0.35, 0.65, 0.95)
_ENOUGH_FOR_QUANTILES = 20_000


class Covariates(NamedTuple):
    """Numeric columns, and columns of codes with the number of categories of each."""

    numbers: Sequence[Floats]
    codes: Sequence[Array]
    counts: Sequence[int]

    def take(self, rows: slice) -> "Covariates":
        return Covariates(
            [x[rows] for x in self.numbers], [x[rows] for x in self.codes], self.counts
        )

    def thinned(self) -> "Covariates":
        return Covariates(
            list(map(thinned, self.numbers)), list(map(thinned, self.codes)), self.counts
        )

    def indicators(self) -> list[Array]:
        pairs = zip(self.codes, self.counts, strict=True)
        return [codes == code for codes, count in pairs for code in range(1, count)]


def thinned(values: Array) -> Array:
    return values[:: 1 + len(values) // _ENOUGH_FOR_QUANTILES]


def _bends(x: Floats, knots: Floats) -> list[Floats]:
    """Return the terms beyond the line of a natural cubic spline, which is straight at its ends."""

    def cube(knot: float) -> Floats:
        beyond = x - knot
        np.maximum(beyond, 0, out=beyond)
        beyond *= beyond * beyond
        return beyond

    if len(knots) < 3:
        return []
    last = cube(knots[-1])
    *parts, end = [(cube(knot) - last) / (knots[-1] - knot) for knot in knots[:-1]]
    return [part - end for part in parts]


class Terms(NamedTuple):
    """How covariates become the rows of a design matrix: standardised, and perhaps as splines."""

    centres: Sequence[float]
    spreads: Sequence[float]
    knots: Sequence[Floats] = ()
    products: bool = False

    @classmethod
    def linear(cls, negatives: Covariates) -> "Terms":
        numbers = negatives.numbers
        return cls([float(x.mean()) for x in numbers], [float(np.ptp(x)) for x in numbers])

    def curved(self, negatives: Covariates, per_term: int) -> "Terms":
        """Return these with splines and products of pairs, if each has `per_term` negatives."""
        k, room = len(self.centres), len(negatives.numbers[0]) / per_term
        room -= sum(negatives.counts) - len(negatives.counts)
        if 3 * k > room:
            return self
        knots = [
            (np.unique(np.quantile(thinned(x), _KNOTS, method="nearest")) - centre) / spread
            for x, centre, spread in zip(negatives.numbers, self.centres, self.spreads, strict=True)
        ]
        return self._replace(knots=knots, products=k <= 6 and k * (k + 5) / 2 <= room)

    def standardised(self, covariates: Covariates) -> list[Floats]:
        each = zip(covariates.numbers, self.centres, self.spreads, strict=True)
        return [(x - centre) / spread for x, centre, spread in each]

    def _rows(self, covariates: Covariates) -> list[Array]:
        lines = self.standardised(covariates)
        rows = [np.ones(len(lines[0])), *lines, *covariates.indicators()]
        rows += [bend for each in zip(lines, self.knots, strict=False) for bend in _bends(*each)]
        if self.products:
            rows += [first * second for first, second in combinations(lines, 2)]
        return rows

    def matrix(self, covariates: Covariates) -> Floats:
        """Return a (terms, rows) array: ones, the numbers, the categories, then any others."""
        n_rows = len(covariates.numbers[0])
        found = np.empty((len(self._rows(covariates.take(slice(1)))), n_rows))
        in_pieces(lambda at: np.stack(self._rows(covariates.take(at)), out=found[:, at]), n_rows)
        return found


def combined(coefficients: Floats, matrix: Floats) -> Floats:
    """Return fitted values. Equal rows get equal values, which BLAS does not promise."""
    total: Floats = np.full(matrix.shape[1], coefficients[0])

    def add(rows: slice) -> None:
        for coefficient, row in zip(coefficients[1:], matrix[1:, rows], strict=True):
            total[rows] += coefficient * row

    in_pieces(add, len(total))
    return total


def _summed(products: Callable[[slice], Floats], n_rows: int) -> Floats:
    """Add up cross products over pieces of the rows, which stay in the cache."""
    pieces = [slice(start, start + _PIECE) for start in range(0, n_rows, _PIECE)]
    total: Floats = np.sum(map_threads(products, pieces, elements=n_rows), axis=0)
    return total


def _squares(rows: Floats, mass: Floats | None, at: slice) -> Floats:
    return row_products(rows if mass is None else rows * mass[at], rows)


def _inverse(products: Floats) -> tuple[Floats, int]:
    """Return a generalised inverse of cross products, and their rank."""
    sizes = np.sqrt(products.diagonal())
    scale = np.outer(*[np.where(sizes > 0, sizes, 1)] * 2)
    inverse = np.linalg.pinv(products / scale, 1e-11, hermitian=True) / scale
    return inverse, round(float(np.sum(inverse * products)))


class LeastSquares(NamedTuple):
    """A fit, with the inverse of its weighted cross products and their rank."""

    coefficients: Floats
    inverse: Floats
    rank: int

    @classmethod
    def of(cls, matrix: Floats, values: Array, mass: Floats | None) -> "LeastSquares":
        def products(at: slice) -> Floats:
            return _squares(np.vstack((matrix[:, at], values[at])), mass, at)

        both = _summed(products, len(values))
        inverse, rank = _inverse(both[:-1, :-1])
        return cls(inverse @ both[:-1, -1], inverse, rank)


def misfit(shares: Floats, terms: Callable[[slice], Sequence[Array]], mass: Floats | None) -> float:
    """Return the p-value of a smooth test that the negatives' places are the same everywhere.

    `shares` are their residuals' ranks, from 0 to 1. A cubic in those follows location, spread and
    skew, and is regressed on the `terms` of each slice of rows, which start with a constant.
    """
    from scipy.special import chdtrc

    def products(at: slice) -> Floats:
        u = 2 * shares[at] - 1
        return _squares(np.array([u * u * u, u * u, u, *terms(at)]), mass, at)

    both = _summed(products, len(shares))
    (shapes, n_shapes), (others, n_others) = _inverse(both[:4, :4]), _inverse(both[3:, 3:])
    # Pillai's trace, less the 1 that the shared constant adds.
    trace = float(np.sum((shapes @ both[:4, 3:]) * (both[:4, 3:] @ others))) - 1
    size = len(shares) if mass is None else mass.sum() ** 2 / np.sum(mass * mass)
    df = (n_shapes - 1) * (n_others - 1)
    return float(chdtrc(df, max(0.0, size * trace))) if df else 1.0
