"""Reader studies, by Obuchowski and Rockette (1995) with Hillis's (2007) degrees of freedom.

An *arm* is a modality, or an algorithm repeated beside each reader. Readers of different blocks
share no case, so their covariance is zero, and the formulas of a crossed design hold as they are.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.stats.curves.auc import double_below
from rocwise.stats.inference.normal import SMALLEST_P

# A variance under this is rounding error.
_NO_VARIANCE = 1e-18
_MOST_CORNERS = 1_000
# Hillis's degrees of freedom take the covariances as known. With fewer cases than this in a class,
# that makes equal modalities differ in up to 7% of studies, so Kish's cap applies.
FEW_CASES = 25
# With fewer readers, their variance is too uncertain for intervals to hold their level.
FEW_READERS = 5


class Block(NamedTuple):
    """The readings of the positive and of the negative cases, each by arm, reader and case."""

    positives: Array
    negatives: Array

    @property
    def sizes(self) -> tuple[int, int]:
        return self.positives.shape[-1], self.negatives.shape[-1]

    @property
    def n_readers(self) -> int:
        return int(self.positives.shape[1])


def placements(keys: Block) -> tuple[Floats, Floats]:
    """Return the share of the other class that each reading ranks correctly."""
    m, n = keys.sizes
    positives, negatives = np.sort(keys.positives), np.sort(keys.negatives)
    ahead, behind = np.empty(positives.shape), np.empty(negatives.shape)
    for at in np.ndindex(ahead.shape[:2]):
        ahead[at] = double_below(keys.positives[at], negatives[at])
        behind[at] = double_below(keys.negatives[at], positives[at])
    return 1 - ahead / (2 * n), behind / (2 * m)


class ReaderSpread(NamedTuple):
    """How one result of each reader varies, such as a difference between two modalities.

    `observed` is its sample variance among readers, pooled over `contrasts` independent results.
    Sampling the cases gives it the variance `own`, and the covariance `shared` of two readers.
    """

    n_readers: int
    contrasts: int
    observed: float
    own: float
    shared: float

    def of_mean(self, fixed: bool) -> tuple[float, float]:
        """Return the variance of the readers' mean, and its degrees of freedom."""
        shared = max(self.shared, 0)
        apart = (self.own - shared if fixed else self.observed) / self.n_readers
        if apart + shared < _NO_VARIANCE:
            return 0.0, math.inf
        if fixed or apart < _NO_VARIANCE:
            return apart + shared, math.inf
        return apart + shared, self.contrasts * (self.n_readers - 1) * (1 + shared / apart) ** 2


def influences(outcomes: Array, jackknife_cases: int | None = None) -> tuple[Floats, Floats]:
    """Return the mean outcome of one class by arm and reader, and each case's influence on it.

    An outcome is a placement or a right call, and NaN for a case that was not read, whose influence
    is 0. Products of influences are DeLong's covariances, or the jackknife's over that many cases.
    """
    read = outcomes == outcomes
    size = read.sum(axis=-1, keepdims=True)
    values = outcomes.sum(axis=-1, keepdims=True, where=read) / size
    deviations = np.where(read, outcomes - values, 0)
    deviations *= np.sqrt(1 - 1 / (jackknife_cases or size)) / (size - 1)
    return values[..., 0], deviations


class Panel(NamedTuple):
    """The result of each arm and reader, and the covariances that sampling the cases gives them.

    `own` has each reader's covariance among the arms, and `total` that of the sum over readers.
    """

    values: Floats
    own: Floats
    total: Floats

    @classmethod
    def of(cls, values: Floats, influence: Floats) -> "Panel":
        """Take the results by arm and reader, and the influence on each of independent cases."""
        summed = influence.sum(axis=1)
        own = np.einsum("ark,brk->rab", influence, influence)
        return cls(values, own, np.einsum("ak,bk->ab", summed, summed))

    @classmethod
    def join(cls, blocks: Sequence["Panel"]) -> "Panel":
        """Join the panels of readers who share no case."""
        values, own, total = zip(*blocks, strict=True)
        return cls(np.hstack(values), np.concatenate(own), np.sum(total, axis=0))

    def _matrices(self) -> tuple[Floats, Floats, Floats]:
        """Return the three terms of a `ReaderSpread`, for every two arms."""
        n, own = len(self.own), self.own.sum(axis=0)
        deviations = self.values - self.values.mean(axis=1, keepdims=True)
        return deviations @ deviations.T / (n - 1), own / n, (self.total - own) / (n * (n - 1))

    def spread(self, arms: Sequence[int]) -> ReaderSpread:
        """Return the spread of one arm, or that of a difference, pooled over all pairs of arms."""
        each = np.eye(len(self.values))
        weights = np.array([each[i] - each[j] for i, j in combinations(arms, 2)] or each[[*arms]])
        terms = (float(((weights @ x) * weights).sum()) / len(weights) for x in self._matrices())
        return ReaderSpread(len(self.own), max(len(arms) - 1, 1), *terms)

    def sphericity(self, n_arms: int, fixed: bool) -> float:
        """Return Greenhouse and Geisser's (1959) epsilon for the means of the first arms.

        It is 1 if all their differences vary alike, and at least 1 / (arms - 1).
        """
        observed, own, shared = (each[:n_arms, :n_arms] for each in self._matrices())
        if self.spread(range(n_arms)).shared < 0:
            shared = np.zeros_like(shared)
        covariance = (own - shared if fixed else observed) / len(self.own) + shared
        centring = np.eye(n_arms) - 1 / n_arms
        centred = centring @ covariance @ centring
        return max(1.0, float(centred.trace() ** 2 / (centred**2).sum())) / (n_arms - 1)

    def components(self, n_arms: int) -> dict[str, float]:
        """Return the variance components of the first arms. An estimate may be negative."""
        matrices = [each[:n_arms, :n_arms] for each in self._matrices()]
        observed, error, cov2 = (float(each.diagonal().mean()) for each in matrices)
        if n_arms == 1:
            return {"reader": observed - error + cov2, "error": error, "cov2": cov2}
        across, cov1, cov3 = (float(x[np.triu_indices(n_arms, 1)].mean()) for x in matrices)
        reader = across - cov1 + cov3
        variances = {"reader": reader, "reader_by_modality": observed - error + cov2 - reader}
        return variances | {"error": error, "cov1": cov1, "cov2": cov2, "cov3": cov3}


def equal_means(means: Floats, variance: float, df: float, epsilon: float) -> tuple[float, float]:
    """Return F and its p-value, given the pooled variance of a difference.

    Both degrees of freedom are multiplied by `epsilon`; see `Panel.sphericity`.
    """
    from scipy.special import chdtrc, fdtrc

    top, statistic = (len(means) - 1) * epsilon, 2 * float(means.var(ddof=1)) / variance
    p = chdtrc(top, statistic * top) if math.isinf(df) else fdtrc(top, df * epsilon, statistic)
    return statistic, max(float(p), SMALLEST_P)


def average_curve(curves: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Return the mean true positive rate at each false positive rate, whose area is the mean AUC.

    Beyond `_MOST_CORNERS` rates, it is exact at that many.
    """
    rates = np.unique(np.concatenate([fpr for fpr, _ in curves]))
    rates = rates[np.unique(np.linspace(0, len(rates) - 1, _MOST_CORNERS).round().astype(int))]
    # On a vertical step np.interp gives the top; turned round, the curve gives the foot.
    top = np.mean([np.interp(rates, fpr, tpr) for fpr, tpr in curves], axis=0)
    foot = np.mean([np.interp(-rates, -fpr[::-1], tpr[::-1]) for fpr, tpr in curves], axis=0)
    return rates.repeat(2), np.column_stack([foot, top]).ravel()
