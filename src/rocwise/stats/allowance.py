"""What clusters and sampling weights add to an interval, for any estimate with influence values.

The linearised variance is right in large samples. It is too small where a few clusters hold most
rows, and it knows nothing of heavy rows that the sample happened to miss. `Allowance.of` measures
both from a `Linearized`, and `Allowance.limits` applies them to any rule for independent subjects.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats
from rocwise.stats.influence import (
    ClusterSums,
    Linearized,
    kish_size,
)
from rocwise.stats.recipe import effective_rows as effective_rows
from rocwise.stats.student import t_from_z
from rocwise.stats.unsampled import UNSEEN_SHARE as UNSEEN_SHARE
from rocwise.stats.unsampled import Limits as Limits
from rocwise.stats.unsampled import _total, unseen_rows
from rocwise.stats.unsampled import crossed_auc_rows as crossed_auc_rows
from rocwise.stats.unsampled import crossed_rows as crossed_rows
from rocwise.stats.unsampled import swapped as swapped
from rocwise.stats.unsampled import weights_vary as weights_vary

# Clusters' totals have long tails: at a kurtosis of 6, each is worth 2 / (6 - 1) of a degree of
# freedom. With whole degrees, a dozen sites that shift both classes' scores cover 88%.
_DF_PER_CLUSTER = 0.4
# Dividing out the leverage already pays for dominant clusters, so the fewest degrees of freedom
# are Kish's number of clusters less one, kept within these.
_FLOOR_DF = (2, 4)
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
        unseen = unseen_rows(found, crossed)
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
