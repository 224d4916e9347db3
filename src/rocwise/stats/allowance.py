"""What clusters and sampling weights add to an interval, for any estimate with influence values.

The linearised variance is right in large samples. It is too small where a few clusters hold most
rows, and it knows nothing of heavy rows that the sample happened to miss. `Allowance.of` measures
both from a `Linearized`, and `Allowance.limits` applies them to any rule for independent subjects.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats
from rocwise.core.counts import ScoreCounts, Steps
from rocwise.core.sorting import PIECE
from rocwise.core.source import RankedRows, Stratum
from rocwise.stats.influence import (
    ClusterSums,
    Gradient,
    Linearized,
    crossed_auc_influences,
    crossed_influences,
    kish_size,
)
from rocwise.stats.student import t_from_z

Limits = tuple[float, float]

# Clusters' totals have long tails: at a kurtosis of 6, each is worth 2 / (6 - 1) of a degree of
# freedom. With whole degrees, a dozen sites that shift both classes' scores cover 88%.
_DF_PER_CLUSTER = 0.4
# Dividing out the leverage already pays for dominant clusters, so the fewest degrees of freedom
# are Kish's number of clusters less one, kept within these.
_FLOOR_DF = (2, 4)
# No sample sees a kind of row that it expects three of, one time in twenty; and 3 / 1.96² = 0.78.
# A little less suffices, since the variance of the rows that were seen also counts.
UNSEEN_SHARE = 0.7
_ROUNDING = 1e-9


class Allowance(NamedTuple):
    """The default is that of independent subjects of equal weight, and changes nothing.

    Attributes
    ----------
    inflation
        The jackknife's variance over the linearised one, at least 1.
    df
        The degrees of freedom of Student's t.
    unseen
        How far one heavy row that was not sampled would move the estimate down, and up.
    """

    inflation: float = 1.0
    df: float = math.inf
    unseen: Limits = (0.0, 0.0)

    @classmethod
    def of(
        cls, found: Linearized, crossed: Linearized | None = None, sums: ClusterSums | None = None
    ) -> "Allowance":
        """Return the allowance of the first statistic. Every stratum needs two or more units.

        A stratum may lack heavy rows that only another shows to exist. `crossed` holds such rows
        for each stratum, with the influence that they would have there; see `crossed_rows`.
        `sums` are the `cluster_sums` of `found`, if they are at hand.
        """
        unseen = _unseen(found, crossed)
        if not found.clustered:
            return cls(unseen=unseen)
        sums = sums or found.cluster_sums()
        variance = sums.variance()
        inflation = sums.variance(jackknife=True) / variance if variance > 0 else 1.0
        return cls(max(1.0, inflation), _degrees_of_freedom(found, sums.shares), unseen)

    @classmethod
    def between(cls, *both: tuple[Linearized, Linearized | None]) -> "Allowance":
        """Return that of a difference on the same rows, given each term's arguments of `of`."""
        (found, crossed), (other_found, other_crossed) = both
        if crossed is not None and other_crossed is not None:
            crossed = crossed.minus(other_crossed)
        return cls.of(found.minus(other_found), crossed)

    def critical(self, z: float) -> float:
        """Return the multiple of the linearised standard error that takes the place of `z`."""
        return t_from_z(z, self.df) * math.sqrt(self.inflation)

    def widened(self, limits: Limits, value: float, z: float, within: Limits = (0, 1)) -> Limits:
        """Move limits out for unseen rows, in the spirit of Fay and Feuer (1997).

        For rows that each move the estimate by s to put the truth d away, there must be d / s of
        them, which add d·s to the variance. So d² is the squared margin plus z²·d·s.
        """
        if not any(self.unseen):
            return limits
        down, up = (
            z * z * step / 2 + math.hypot(z * z * step / 2, limit - value)
            for step, limit in zip(self.unseen, limits, strict=True)
        )
        return max(within[0], value - down), min(within[1], value + up)

    def limits(
        self, plain: Callable[[float], Limits], value: float, z: float, within: Limits = (0, 1)
    ) -> Limits:
        """Return the limits of an estimate, given its limits as a function of z."""
        return self.widened(plain(self.critical(z)), value, z, within)

    def grown(self, factor: float) -> "Allowance":
        """Return the allowance in a sample `factor` times as large."""
        down, up = self.unseen
        inflation = 1 + (self.inflation - 1) / factor
        return Allowance(inflation, self.df * factor, (down / factor, up / factor))


def _total(stratum: Stratum, values: Floats | None = None) -> float:
    mass = stratum.mass
    if values is None:
        return float(stratum.n_rows if mass is None else mass.sum())
    return float(values.sum() if mass is None else np.einsum("i,i->", values, mass))


def _degrees_of_freedom(found: Linearized, shares: Floats) -> float:
    """Return what the clusters lose against their rows, were those independent.

    Strata count by their variance if each cluster's rows were alike (Satterthwaite 1946): the
    observed totals are too few to be trusted with that.
    """
    concentration = np.einsum("ij,ij->i", shares, shares)
    parts = concentration * [
        _total(stratum) * _total(stratum, influence[0] ** 2)
        for stratum, influence in zip(found.strata, found.influences, strict=True)
    ]
    parts = parts / parts.sum() if parts.any() else concentration / concentration.sum()
    clusters = 1 / np.sum(np.einsum("i,ij->j", parts, shares) ** 2)
    rows = 1 / np.sum(parts**2 / [kish_size(stratum) for stratum in found.strata])
    if clusters > rows * (1 - _ROUNDING):
        return math.inf
    df = _DF_PER_CLUSTER * (clusters - 1) * (rows - 1) / (rows - clusters)
    # The floor cannot give more than the clusters' plain count does.
    floor, held = np.clip(clusters - 1, *_FLOOR_DF), shares > 0
    counted = 1 / np.sum(parts**2 / [np.count_nonzero(each) - 1 for each in held])
    return float(max(df, min(floor, counted, np.count_nonzero(held.any(axis=0)) - 1)))


def long_tailed_df(kish: float, count: int) -> float:
    """Return the degrees of freedom of `count` units like clusters, given Kish's number of them."""
    floor = np.clip(kish - 1, *_FLOOR_DF)
    return float(max(_DF_PER_CLUSTER * (kish - 1), min(floor, count - 1)))


def weights_vary(strata: Sequence[Stratum]) -> bool:
    """Return whether sampling weights differ within any stratum."""
    return any(x.n_rows and x.weight is not None and np.ptp(x.weight) > 0 for x in strata)


def swapped(
    strata: Sequence[Stratum], lightest: Sequence[float] | None = None
) -> tuple[Stratum, Stratum]:
    """Return the negatives with the weights that they might have as positives, then the reverse.

    Where a class was thinned as a whole, only the range of its weights carries over. `lightest`
    has the least weight of each class, if these are only some of its rows.
    """
    if lightest is None and not all(each.n_rows for each in strata):
        return strata[1], strata[0]
    least = lightest or [1.0 if each.weight is None else each.weight.min() for each in strata]

    def moved(side: int) -> Stratum:
        rows, floor = strata[side], least[1 - side]
        if rows.weight is None:
            return rows
        return rows._replace(weight=np.maximum(rows.weight * min(1.0, floor / least[side]), floor))

    return moved(1), moved(0)


def crossed_rows(rows: RankedRows, gradient_of: Callable[[Steps], Gradient]) -> Linearized | None:
    """Return `crossed` of `Allowance.of` for a statistic of the curve, if weights call for it."""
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
    same, each times the squared influence.
    """

    subjects: float
    total: float
    square: float
    spread: float
    scatter: float

    @classmethod
    def of(cls, found: Linearized) -> list["Moments"]:
        """Return those of each stratum, for the first statistic."""
        moments = []
        for stratum, influences in zip(*found, strict=True):
            assert stratum.weight is not None
            squares = np.square(influences[0])
            total, square, spread = (_total(stratum, x) for x in (None, stratum.weight, squares))
            squares *= stratum.weight
            moments.append(cls(stratum.n_subjects, total, square, spread, _total(stratum, squares)))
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


def _unseen(found: Linearized, crossed: Linearized | None) -> Limits:
    if crossed is None and not weights_vary(found.strata):
        return 0.0, 0.0
    whole = Moments.of(found)
    return unseen_moves(heavy_sums(found, crossed, whole), whole)


def effective_rows(found: Linearized, sums: ClusterSums | None = None) -> list[float]:
    """Return the independent subjects that each stratum is worth to the first statistic.

    Under clusters that is its rows over their design effect, and at least Kish's number of them.
    `sums` are its `cluster_sums`, if they are at hand.
    """
    sizes = [kish_size(stratum) for stratum in found.strata]
    if not found.clustered:
        return sizes
    sums, worth = sums or found.cluster_sums(), []
    for place, (stratum, influence, rows) in enumerate(zip(*found, sizes, strict=True)):
        own = sums.of_stratum(place)
        least = 1 / float(np.sum(own.shares**2))
        if np.count_nonzero(own.shares > 0) < 2 or not influence[0].any():
            worth.append(least)
            continue
        apart = Linearized([stratum._replace(cluster=None)], [influence]).variance()
        worth.append(max(least, rows * apart / max(apart, own.variance(jackknife=True))))
    return worth
