"""The regression of the negatives' scores on covariates, and the check of its residuals."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats

_KNOTS = (0.05, 0.35, 0.65, 0.95)
_ENOUGH_FOR_QUANTILES = 20_000
_NEGATIVES_PER_TERM = 10


class Covariates(NamedTuple):
    """Numeric columns, and columns of codes with the number of categories of each."""

    numbers: Sequence[Floats]
    codes: Sequence[Array]
    counts: Sequence[int]

    def take(self, rows: slice) -> "Covariates":
        return Covariates(
            [x[rows] for x in self.numbers], [x[rows] for x in self.codes], self.counts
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

    def curved(self, negatives: Covariates) -> "Terms":
        """Return these with splines and products of pairs, as far as the negatives support them."""
        k, room = len(self.centres), len(negatives.numbers[0]) / _NEGATIVES_PER_TERM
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

    def matrix(self, covariates: Covariates) -> Floats:
        """Return a (terms, rows) array: ones, the numbers, the categories, then any others."""
        lines = self.standardised(covariates)
        rows = [np.broadcast_to(1.0, len(lines[0])), *lines, *covariates.indicators()]
        rows += [bend for each in zip(lines, self.knots, strict=False) for bend in _bends(*each)]
        if self.products:
            rows += [first * second for first, second in combinations(lines, 2)]
        return np.array(rows, dtype=np.float64)


def combined(coefficients: Floats, matrix: Floats) -> Floats:
    """Return fitted values. Equal rows get equal values, which BLAS does not promise."""
    total: Floats = np.full(matrix.shape[1], coefficients[0])
    for coefficient, row in zip(coefficients[1:], matrix[1:], strict=True):
        total += coefficient * row
    return total


class LeastSquares(NamedTuple):
    """A fit, with the inverse of its weighted cross products and their rank."""

    coefficients: Floats
    inverse: Floats
    rank: int

    @classmethod
    def of(cls, matrix: Floats, values: Array, mass: Floats | None) -> "LeastSquares":
        weighted = matrix if mass is None else matrix * mass
        products = np.einsum("ik,jk->ij", weighted, matrix)
        sizes = np.sqrt(products.diagonal())
        scale = np.outer(*[np.where(sizes > 0, sizes, 1)] * 2)
        products /= scale
        inverse = np.linalg.pinv(products, 1e-11, hermitian=True)
        rank = round(float(np.sum(inverse * products)))
        inverse /= scale
        return cls(inverse @ np.einsum("ik,k->i", weighted, values), inverse, rank)


def misfit(shares: Floats, matrix: Floats, mass: Floats | None) -> float:
    """Return the p-value of a smooth test that the negatives' places are the same everywhere.

    `shares` are their residuals' ranks, from 0 to 1. The first three Legendre polynomials of those
    stand for location, spread and skew, and each is regressed on the terms of `matrix`.
    """
    from scipy.special import chdtrc

    u = 2 * shares - 1
    square = u * u
    shapes = np.array([np.broadcast_to(1.0, len(u)), u, square, square * u])
    weighted = shapes if mass is None else shapes * mass
    across = np.einsum("ik,jk->ij", weighted, matrix)
    own, terms = LeastSquares.of(shapes, u, mass), LeastSquares.of(matrix, u, mass)
    # Pillai's trace, less the 1 that the two constants share.
    trace = float(np.sum((own.inverse @ across) * (across @ terms.inverse))) - 1
    size = len(u) if mass is None else mass.sum() ** 2 / np.sum(mass * mass)
    df = (own.rank - 1) * (terms.rank - 1)
    return float(chdtrc(df, max(0.0, size * trace))) if df else 1.0
