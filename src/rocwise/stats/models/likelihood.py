"""The logistic likelihood, maximised by Newton's method over blocks of rows."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.deferred import reduced
from rocwise.core.threads import Outcome, map_threads

# A term is redundant when earlier terms leave less than this share of its sum of squares.
_REDUNDANT = 1e-11
# After a Newton step that moves no log odds by more than this, the error is its square.
_LAST_STEP = 1e-4
# A gain in log likelihood, for each row, that rounding would hide.
_NO_GAIN = 1e-12
_MOST_STEPS = 100
_LARGEST_LOG_ODDS = 300


class RowBlock(NamedTuple):
    """Some rows. `terms` is (terms, rows), within -1 and 1, and negated for the negatives.

    So `coefficients @ terms` is the log odds of each row's own class. Weights average about 1.
    """

    rows: Array
    terms: Floats
    weight: Floats | None

    def weighted(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight

    def chances(self, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the log odds of each row's class, its probability, and the other class's."""
        log_odds = coefficients @ self.terms
        right = np.exp(log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))
        wrong = 1 / (1 + right)
        right *= wrong
        return log_odds, right, wrong

    def squares(self, weight: Floats) -> Floats:
        scaled = self.terms * np.sqrt(weight)
        products: Floats = scaled @ scaled.T
        return products


class Surface(NamedTuple):
    """The log likelihood at a point, with its gradient and information."""

    height: float
    gradient: Floats
    information: Floats
    all_right: bool
    n_rows: int

    def joined(self, other: "Surface") -> "Surface":
        return Surface(
            self.height + other.height,
            self.gradient + other.gradient,
            self.information + other.information,
            self.all_right and other.all_right,
            self.n_rows + other.n_rows,
        )


class Maximum(NamedTuple):
    """Coefficients, of which those that are not `free` kept their starting value.

    `unbounded` marks those that separation sends to infinity.
    """

    coefficients: Floats
    free: Mask
    unbounded: Mask

    @property
    def separated(self) -> bool:
        return bool(self.unbounded.any())


def over(blocks: Sequence[RowBlock], work: Callable[[RowBlock], Outcome]) -> list[Outcome]:
    return map_threads(work, blocks, elements=sum(block.terms.size for block in blocks) / 4)


def _surface(blocks: Sequence[RowBlock], coefficients: Floats) -> Surface:
    def part(block: RowBlock) -> Surface:
        log_odds, right, wrong = block.chances(coefficients)
        heights = np.log(np.maximum(right, wrong)) + np.minimum(log_odds, 0)
        residual = block.weighted(wrong)
        return Surface(
            block.weighted(heights).sum(),
            block.terms @ residual,
            block.squares(residual * right),
            bool(log_odds.min() > 0),
            len(block.rows),
        )

    return reduce(Surface.joined, over(blocks, part))


def surface(blocks: Sequence[RowBlock], coefficients: Floats) -> Surface:
    """Return that of some blocks, which may be `Deferred`."""
    return reduced(_surface, blocks, coefficients, by=Surface.joined)


def _unit_diagonal(matrix: Floats) -> tuple[Floats, Floats]:
    root = np.sqrt(matrix.diagonal())
    root[root == 0] = 1
    return matrix / root / root[:, None], root


def independent_terms(information: Floats) -> Mask:
    """Return the terms that are no combination of earlier ones, by Cholesky's elimination."""
    matrix = _unit_diagonal(information)[0]
    factor, kept = np.zeros_like(matrix), np.zeros(len(matrix), dtype=bool)
    for term in range(len(matrix)):
        left = matrix[term:, term] - factor[term:, :term] @ factor[term, :term]
        if left[0] > _REDUNDANT:
            factor[term:, term], kept[term] = left / np.sqrt(left[0]), True
    return kept


def solve(information: Floats, free: Mask, right_side: Floats) -> Floats:
    """Return `inverse(information) @ right_side` for the free terms, and zero for the others."""
    matrix, root = _unit_diagonal(information[free][:, free])
    # The slight ridge keeps a step finite where separation has flattened the likelihood.
    matrix.flat[:: len(root) + 1] += 1e-15
    answer = np.zeros(right_side.shape)
    answer[free] = (np.linalg.solve(matrix, (right_side[free].T / root).T).T / root).T
    return answer


def _climb(
    measure: Callable[[Floats], Surface], start: Floats, here: Surface, step: Floats
) -> tuple[Floats, Surface]:
    """Take a step, halved until it does not lead downhill."""
    for _ in range(50):
        there = measure(start + step)
        if there.height >= here.height - 1e-12 * abs(here.height):
            return start + step, there
        step = step / 2
    return start, here


def _runs_off(blocks: Sequence[RowBlock], coefficients: Floats, step: Floats) -> bool:
    """Say whether what little a step gains comes from rows that it still moves far."""

    def moments(block: RowBlock) -> tuple[float, float]:
        _, right, wrong = block.chances(coefficients)
        moves = np.square(step @ block.terms)
        gains = block.weighted(right * wrong) * moves
        return gains.sum(), (gains * moves).sum()

    gain, spread = reduced(lambda own: np.sum(over(own, moments), axis=0), blocks)
    return bool(spread > 0.01 * gain)


def maximise(blocks: Sequence[RowBlock], start: Floats, free: Mask | None = None) -> Maximum:
    """Maximise the likelihood over the `free` terms: by default, all that are not redundant."""
    coefficients, here = start, surface(blocks, start)
    whole = free is None
    free = independent_terms(here.information) if free is None else free
    no_gain = _NO_GAIN * here.n_rows
    for _ in range(_MOST_STEPS):
        if here.all_right and whole:
            return Maximum(coefficients, free, free)
        step = solve(here.information, free, here.gradient)
        flat = step @ here.gradient < no_gain
        if np.abs(step).sum() < _LAST_STEP or (flat and not _runs_off(blocks, coefficients, step)):
            return Maximum(coefficients + step, free, np.zeros_like(free))
        if flat:
            break
        coefficients, here = _climb(lambda at: surface(blocks, at), coefficients, here, step)
    return Maximum(coefficients, free, np.abs(step) > 1e-3 * np.abs(step).max())


def maximise_penalised(blocks: Sequence[RowBlock], free: Mask) -> Floats:
    """Return Firth's (1993) estimates, which are finite even under separation.

    The penalty is half the log determinant of the information. Its gradient is that of giving
    each row half its leverage as an extra positive, and half as an extra negative.
    """

    def measure(coefficients: Floats) -> Surface:
        plain = surface(blocks, coefficients)
        inverse = solve(plain.information, free, np.eye(len(free)))

        def extra(block: RowBlock) -> tuple[Floats, Floats]:
            _, right, wrong = block.chances(coefficients)
            distance = np.einsum("ij,ij->j", inverse @ block.terms, block.terms).clip(0)
            leverage = block.weighted(right * wrong) * distance
            return block.terms @ (leverage * (wrong - 0.5)), block.squares(leverage * right * wrong)

        gradients, informations = zip(*over(blocks, extra), strict=True)
        return Surface(
            plain.height + np.linalg.slogdet(plain.information[free][:, free])[1] / 2,
            plain.gradient + sum(gradients),
            plain.information + sum(informations),
            plain.all_right,
            plain.n_rows,
        )

    coefficients = np.zeros(len(free))
    here = measure(coefficients)
    for _ in range(5 * _MOST_STEPS):
        step = solve(here.information, free, here.gradient)
        if step @ here.gradient < _NO_GAIN:
            break
        coefficients, here = _climb(measure, coefficients, here, step)
    return coefficients


def inverse_information(blocks: Sequence[RowBlock], maximum: Maximum) -> Floats:
    coefficients, free, _ = maximum
    return solve(surface(blocks, coefficients).information, free, np.eye(len(free)))
