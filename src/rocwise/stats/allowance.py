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
    return any(each.weight is not None and np.ptp(each.weight) > 0 for each in strata)


def swapped(strata: Sequence[Stratum]) -> tuple[Stratum, Stratum]:
    """Return the negatives with the weights that they might have as positives, then the reverse.

    Where a class was thinned as a whole, only the range of its weights carries over.
    """

    def moved(rows: Stratum, to: Stratum) -> Stratum:
        if rows.weight is None or to.weight is None:
            return rows
        least = to.weight.min()
        thinning = min(1.0, least / rows.weight.min())
        return rows._replace(weight=np.maximum(rows.weight * thinning, least))

    positives, negatives = strata
    return moved(negatives, positives), moved(positives, negatives)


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


def _heavy_sums(rows: Stratum, effects: Floats, usual: float, least_effect: float) -> Floats:
    """Sum the weight beyond `usual` of the rows that pull down, and of those that pull up.

    Each side has three sums: of that excess, of its square, and of its product with the effect.
    """
    assert rows.weight is not None
    sums = np.zeros((2, 3))
    for start in range(0, rows.n_rows, PIECE):
        piece = slice(start, start + PIECE)
        heavy = (rows.weight[piece] > usual * (1 + _ROUNDING)).nonzero()[0]
        excess, effect = rows.weight[piece].take(heavy) - usual, effects[piece].take(heavy)
        mass = excess if rows.frequency is None else excess * rows.frequency[piece].take(heavy)
        for side, pulls in enumerate((effect < -least_effect, effect > least_effect)):
            own = mass * pulls
            sums[side] += own.sum(), *(np.einsum("i,i->", own, each) for each in (excess, effect))
    return sums


def _unseen(found: Linearized, crossed: Linearized | None) -> Limits:
    """Return the largest moves, down and up, by a row like the heavy ones that were seen."""
    if crossed is None and not weights_vary(found.strata):
        return 0.0, 0.0
    moves = [0.0, 0.0]
    for place, stratum in enumerate(found.strata):
        assert stratum.weight is not None
        total, influence = _total(stratum), found.influences[place][0]
        # The variance already speaks for rows as heavy as those that it rests on.
        squares = np.square(influence)
        spread = _total(stratum, squares)
        squares *= stratum.weight
        usual = _total(stratum, squares) / spread if spread else total / kish_size(stratum)
        sums = np.zeros((2, 3))
        for each in filter(None, (found, crossed)):
            rows, effects = each.strata[place], each.influences[place][0]
            sums += _heavy_sums(rows, effects, usual, _ROUNDING / total)
        for side, (mass, square, pull) in enumerate(sums.tolist()):
            if mass:
                # Missing mass adds variance by the weight of the row that each unit of it is in.
                heavy = square / mass
                move = abs(pull) / mass * heavy * total / (total + heavy)
                moves[side] = max(moves[side], UNSEEN_SHARE * move)
    return moves[0], moves[1]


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
