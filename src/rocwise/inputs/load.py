"""Turn a request into a dataset."""

from typing import Any

import numpy as np

from rocwise.arrays import Array
from rocwise.inputs.dataset import Dataset
from rocwise.inputs.engines.detect import BeyondMemoryError
from rocwise.inputs.memory import in_memory
from rocwise.inputs.request import Request

_FEW_ROWS = 20_000


def load(request: Request) -> Dataset:
    """Load the rows into memory or, if they are lazy or too many, read them in parts."""
    try:
        return in_memory(request)
    except BeyondMemoryError as error:
        kind = error.kind
    from rocwise.inputs.engines.dataset import in_parts

    return in_parts(request, kind)


def plain_classes(truth: Any, score: Any) -> tuple[Array, Array] | None:
    """Return the sorted scores of each class, for small 0/1 arrays that need no other check.

    On a few rows, the general path costs many times the arithmetic. Anything else gets None.
    """
    if type(truth) is not np.ndarray or type(score) is not np.ndarray:
        return None
    if truth.ndim != 1 or truth.shape != score.shape or len(truth) > _FEW_ROWS:
        return None
    if truth.dtype.kind not in "biuf" or score.dtype.kind not in "iuf":
        return None
    positives, negatives = score.compress(truth == 1), score.compress(truth == 0)
    if not 0 < len(positives) == len(truth) - len(negatives) < len(truth):
        return None
    positives.sort()
    negatives.sort()
    # NaN sorts last, and is the one value that differs from itself.
    complete = positives[-1] == positives[-1] and negatives[-1] == negatives[-1]
    return (positives, negatives) if complete else None
