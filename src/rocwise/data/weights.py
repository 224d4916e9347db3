"""The checks on counts and sampling weights."""

from collections.abc import Callable, Iterator

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError
from rocwise.data.column import Column

MOST_SUBJECTS = 2**53
# Weights beyond these would overflow when squared and multiplied.
_LIGHTEST, _HEAVIEST = 1e-50, 1e50


def _error(option: str, name: str, problem: str, where: str) -> InputError:
    fix = (
        "Sampling weights must be finite and at least 0."
        if option == "sample_weight"
        else "Counts, or frequency weights, must be whole numbers, at least 0. For sampling "
        "weights use `sample_weight`."
    )
    return InputError(f"{name} has a value that is {problem}{where}. {fix}", option)


def _problems(values: Array, *, counts: bool) -> Iterator[tuple[str, Mask]]:
    most = MOST_SUBJECTS if counts else _HEAVIEST
    # The two ends clear most weights, and NaN fails them.
    if len(values) and not _LIGHTEST <= values.min().item() <= values.max().item() < most:
        yield "missing", np.isnan(values)
        yield "negative", values < 0
        yield "infinite or too large", values > np.float64(most)
        if not counts:
            yield "too small", (values > 0) & (values < np.float64(_LIGHTEST))
    if counts and values.dtype.kind == "f":
        yield "not a whole number", values != np.floor(values)


def checked_weights(
    column: Column, option: str, place: Callable[[Mask], str], *, counts: bool
) -> Array:
    """Return counts as int64, or sampling weights as float64."""
    values = column.values
    absent = [] if column.missing is None else [("missing", column.missing)]
    for problem, mask in (*absent, *_problems(values, counts=counts)):
        if mask.any():
            value = "" if problem == "missing" else f": {values[mask.argmax()]:g}"
            raise _error(option, column.name, problem, f"{value} in {place(mask)}")
    if counts and values.sum(dtype=float) > MOST_SUBJECTS:
        raise _error(option, column.name, "too large", ": the total is over 2^53")
    return values.astype(np.int64 if counts else np.float64, copy=False)
