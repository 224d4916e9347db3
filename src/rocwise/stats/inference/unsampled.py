"""The guard for heavily weighted rows that a sample may have missed.

A variance knows only the rows that were sampled. In a two-phase design a few missed rows of large
weight can move an estimate by several standard errors. A class may lack such rows although the
other class shows that they exist, so each class is also tried with the other's rows: `crossed`.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats
from rocwise.core.counts import ScoreCounts, Steps
from rocwise.core.sorting import PIECE
from rocwise.core.source import RankedRows, Stratum
from rocwise.stats.inference.influence import (
    Gradient,
    Linearized,
    crossed_auc_influences,
    crossed_influences,
)

Limits = tuple[float, float]

# Rule of three: a sample misses a stratum with expected count 3 with probability 0.05, and
# 3 / 1.96² = 0.78. A little less suffices, since the variance of the sampled rows also counts.
UNSEEN_SHARE = 0.7
_ROUNDING = 1e-9


def widened(limits: Limits, value: float, unseen: Limits, z: float) -> Limits:
    """Move limits out for rows that would each move `value` by `unseen` (Fay and Feuer 1997).

    For rows that each move the estimate by s to put the truth d away, there must be d / s of
    them, which add d·s to the variance. So d² is the squared margin plus z²·d·s.
    """
    low, high = (
        value + side * (z * z * step / 2 + math.hypot(z * z * step / 2, end - value))
        if step
        else end
        for side, step, end in zip((-1, 1), unseen, limits, strict=True)
    )
    return low, high


def _total(stratum: Stratum, values: Floats | None = None) -> float:
    mass = stratum.mass
    if values is None:
        return float(stratum.n_rows if mass is None else mass.sum())
    return float(values.sum() if mass is None else np.einsum("i,i->", values, mass))


def weights_vary(strata: Sequence[Stratum]) -> bool:
    """Return whether sampling weights differ within any stratum."""
    return any(x.n_rows and x.weight is not None and np.ptp(x.weight) > 0 for x in strata)


def swapped(
    strata: Sequence[Stratum], lightest: Sequence[float] | None = None
) -> tuple[Stratum, Stratum]:
    """Return the negatives with the weights that they might have as positives, then the reverse.

    Where a class was thinned as a whole, only the range of its weights carries over. `lightest`
    has the least weight of each class, infinite for none, if these are only some of its rows.
    """
    least = lightest or [
        math.inf if not each.n_rows else 1.0 if each.weight is None else each.weight.min()
        for each in strata
    ]
    if math.inf in least:
        return strata[1], strata[0]

    def moved(side: int) -> Stratum:
        rows, floor = strata[side], least[1 - side]
        if rows.weight is None:
            return rows
        return rows._replace(weight=np.maximum(rows.weight * min(1.0, floor / least[side]), floor))

    return moved(1), moved(0)


def crossed_rows(rows: RankedRows, gradient_of: Callable[[Steps], Gradient]) -> Linearized | None:
    """Return `crossed` of `Uncertainty.of` for a statistic of the curve, if weights call for it."""
    if not weights_vary(rows.strata):
        return None
    return Linearized(swapped(rows.strata), crossed_influences(rows, gradient_of))


def crossed_auc_rows(rows: RankedRows, counts: ScoreCounts, auc: float) -> Linearized | None:
    """Return `crossed_rows` for the AUC, several times faster."""
    if not weights_vary(rows.strata):
        return None
    return Linearized(swapped(rows.strata), crossed_auc_influences(rows, counts, auc))


class Moments(NamedTuple):
    """Sums over the subjects of a stratum, which add over its parts.

    `total` and `square` are of the weights and their squares. `spread` and `scatter` are of the
    same, each times the squared influence. `fourth` is of (weight times influence) to the fourth.
    """

    subjects: float
    total: float
    square: float
    spread: float
    scatter: float
    fourth: float

    @classmethod
    def of(cls, found: Linearized) -> list["Moments"]:
        """Return those of each stratum, for the first statistic."""
        moments = []
        for stratum, influences in zip(*found, strict=True):
            assert stratum.weight is not None
            squares = np.square(influences[0])
            total, square, spread = (_total(stratum, x) for x in (None, stratum.weight, squares))
            squares *= stratum.weight
            scatter = _total(stratum, squares)
            squares *= squares
            squares *= stratum.weight
            fourth = _total(stratum, squares)
            moments.append(cls(stratum.n_subjects, total, square, spread, scatter, fourth))
        return moments

    @property
    def usual(self) -> float:
        """The weight of the rows that the variance rests on, and so already speaks for."""
        return self.scatter / self.spread if self.spread else self.square / self.total


def heavy_sums(found: Linearized, crossed: Linearized | None, whole: Sequence[Moments]) -> Floats:
    """Sum each stratum's weight beyond the usual, in the rows that pull down and that pull up.

    Each side has three sums: of that excess, of its square, and of its product with the effect.
    """
    sums = np.zeros((len(whole), 2, 3))
    for each in filter(None, (found, crossed)):
        for sides, moments, rows, (effects, *_) in zip(sums, whole, *each, strict=True):
            assert rows.weight is not None
            usual, least = moments.usual, _ROUNDING / moments.total
            for piece in (slice(at, at + PIECE) for at in range(0, rows.n_rows, PIECE)):
                heavy = (rows.weight[piece] > usual * (1 + _ROUNDING)).nonzero()[0]
                excess, effect = rows.weight[piece].take(heavy) - usual, effects[piece].take(heavy)
                mass = excess if rows.frequency is None else excess * rows.frequency[piece][heavy]
                for side, pulls in zip(sides, (effect < -least, effect > least), strict=True):
                    own = mass * pulls
                    side += own.sum(), *(np.einsum("i,i->", own, x) for x in (excess, effect))
    return sums


def unseen_moves(sums: Floats, whole: Sequence[Moments]) -> Limits:
    """Return the largest moves, down and up, by a row like the heavy ones of `heavy_sums`."""
    moves = [0.0, 0.0]
    for sides, moments in zip(sums.tolist(), whole, strict=True):
        for side, (mass, square, pull) in enumerate(sides):
            if mass:
                # Missing mass adds variance by the weight of the row that each unit of it is in.
                heavy = square / mass
                move = abs(pull) / mass * heavy * moments.total / (moments.total + heavy)
                moves[side] = max(moves[side], UNSEEN_SHARE * move)
    return moves[0], moves[1]


def unseen_rows(found: Linearized, crossed: Linearized | None) -> Limits:
    """Return how far one unsampled heavy row would move the first statistic down, and up."""
    if crossed is None and not weights_vary(found.strata):
        return 0.0, 0.0
    whole = Moments.of(found)
    return unseen_moves(heavy_sums(found, crossed, whole), whole)
