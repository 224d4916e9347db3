"""Which rows several rules call positive, alone and together."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.scale import Threshold, as_stored
from rocwise.core.source import RankedRows


def calls_of(scores: Array, threshold: Threshold) -> Mask:
    """Return whether each score is at an inclusive threshold or beyond it."""
    position, higher = threshold.position, threshold.scale.direction == "higher"
    bound: int | np.float64
    if scores.dtype.kind in "iu" and math.isfinite(position):
        bound = math.ceil(position) if higher else math.floor(position)
    else:
        bound = np.float64(as_stored(position, scores.dtype))
    return scores >= bound if higher else scores <= bound


def calls_by_class(rows: RankedRows, threshold: Threshold) -> tuple[Mask, Mask]:
    """Return whether each of the positives, and each of the negatives, is called positive."""
    calls = np.zeros(len(rows.orders[0]), dtype=bool), np.zeros(len(rows.orders[1]), dtype=bool)
    counts = threshold.called_among(rows.by_row)
    for called, order, count in zip(calls, rows.orders, counts, strict=True):
        called[order[: int(count)]] = True
    return calls


def mass_called(calls: Sequence[Mask], classes: Sequence[Mask], mass: Array | None) -> Array:
    """Return a (classes, rules, rules) array of the mass that two rules both call positive."""
    found = np.empty((len(classes), len(calls), len(calls)))
    for i, j in combinations_with_replacement(range(len(calls)), 2):
        both = calls[i] & calls[j]
        found[:, i, j] = found[:, j, i] = [
            np.count_nonzero(both & rows) if mass is None else mass.sum(where=both & rows)
            for rows in classes
        ]
    return found
