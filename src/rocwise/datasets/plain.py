"""Short cuts for the AUC of 0/1 NumPy arrays that need no other check.

On a few rows, or rows that are already sorted, the general path costs many times the arithmetic.
"""

from typing import Any

import numpy as np

from rocwise.core.arrays import Array
from rocwise.stats.auc import area_of_ranks, area_of_sorted

_FEW_ROWS = 20_000


def plain_auc(truth: Any, score: Any) -> float | None:
    """Return the AUC, or None for anything that the general path must judge."""
    if type(truth) is not np.ndarray or type(score) is not np.ndarray:
        return None
    if truth.ndim != 1 or truth.shape != score.shape:
        return None
    if truth.dtype.kind not in "biuf" or score.dtype.kind not in "iuf":
        return None
    return _of_few(truth, score) if len(truth) <= _FEW_ROWS else _of_sorted(truth, score)


def _of_few(truth: Array, score: Array) -> float | None:
    positives, negatives = score.compress(truth == 1), score.compress(truth == 0)
    if not 0 < len(positives) == len(truth) - len(negatives) < len(truth):
        return None
    positives.sort()
    negatives.sort()
    # NaN sorts last, and is the one value that differs from itself.
    complete = positives[-1] == positives[-1] and negatives[-1] == negatives[-1]
    return area_of_sorted(positives, negatives) if complete else None


def _of_sorted(truth: Array, score: Array) -> float | None:
    rising = score[0] < score[-1]
    before = np.less if rising else np.greater
    # A glance at the first rows spares unsorted scores the full comparison, which NaN fails too.
    if not all(before(part[:-1], part[1:]).all() for part in (score[:50], score)):
        return None
    places = (truth == 1).nonzero()[0]
    if not 0 < len(places) == len(truth) - np.count_nonzero(truth == 0) < len(truth):
        return None
    return area_of_ranks(places if rising else len(truth) - 1 - places, len(truth))
