"""Stratified folds, and the uncertainty of a mean over them."""

from collections.abc import Sequence

import numpy as np

from rocwise.arrays import Array, Floats, Mask
from rocwise.stats.intervals import Evidence

MOST_FOLDS = 100


def assign_folds(positive: Mask, cluster: Array | None, folds: int, seed: int) -> Array:
    """Return each row's fold. A cluster, given by dense codes, stays whole.

    Units are shuffled, lined up as all positive, mixed and all negative, and dealt out in turn.
    So the units that hold a class are spread evenly, for both classes at once.
    """
    rng = np.random.default_rng(seed)
    if cluster is None:
        shuffled = rng.permutation(len(positive))
        order = (~positive).take(shuffled).argsort(kind="stable")
    else:
        sizes, positives = np.bincount(cluster), np.bincount(cluster, positive)
        kind = (positives == 0).astype(int) + (positives < sizes)
        shuffled = rng.permutation(len(sizes))
        order = np.lexsort((-sizes[shuffled], -positives[shuffled], kind[shuffled]))
    dealt, fold = shuffled.take(order), np.empty(len(order), np.int8)
    for number in range(folds):
        fold[dealt[number::folds]] = number
    return fold if cluster is None else fold.take(cluster)


def inflation(folds: int) -> float:
    """Return Nadeau and Bengio's (2003) factor for training sets that overlap.

    They replace 1/k, in the variance of a mean over k folds, by 1/k + n_test/n_train.
    """
    return 1 + folds / (folds - 1)


def mean_over_folds(
    aucs: Floats, covariances: Sequence[Floats], sizes: tuple[float, float]
) -> tuple[list[Evidence], Floats]:
    """Return the evidence of each model's mean AUC, and the covariance of those means.

    `aucs` is (folds, models). Adding up the folds' own covariances (LeDell et al. 2015) takes the
    folds as independent, which they are not, so the sum is inflated and the sizes shrunk.
    """
    folds = len(aucs)
    factor = inflation(folds)
    covariance: Floats = np.sum(covariances, axis=0) * (factor / folds**2)
    m, n = (max(1.0, size / factor) for size in sizes)
    pairs = zip(aucs.mean(axis=0).tolist(), covariance.diagonal().tolist(), strict=True)
    return [Evidence(auc, variance, m, n) for auc, variance in pairs], covariance
