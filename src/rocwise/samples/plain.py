"""Short cuts for columns of which the general checks would have nothing to say.

On a few rows those checks cost many times the arithmetic. Nothing here refuses anything: whatever
is in doubt gives None, and goes the general way.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError
from rocwise.core.sorting import PIECE
from rocwise.core.source import Stratum
from rocwise.data.checks import CheckedColumn
from rocwise.data.column import library
from rocwise.data.labels import choose_classes, class_name, merge_spellings
from rocwise.data.request import spec_name
from rocwise.data.values import two_texts
from rocwise.data.weights import all_usual
from rocwise.samples.memory import MemoryDataset
from rocwise.samples.sample import Sample
from rocwise.stats.averages.ranking import auc_of_rows, weighted_auc_of_rows
from rocwise.stats.curves.auc import area_of_ranks, area_of_sorted

_FEW_ROWS = 5_000
_GLANCE = 1_000
_OPTIONS = frozenset(("positive", "sample_weight"))
_LABELS = (type(None), str, int, float, bool)
_SCORES = frozenset(map(np.dtype, np.typecodes["AllInteger"] + "fd"))


class PlainRows(NamedTuple):
    """Complete rows of two classes. `labels` names the positive one, and then the negative."""

    masks: tuple[Mask, Mask]
    labels: tuple[str, str]
    score: Array
    weight: Array | None

    def dataset(self, name: str, truth: Any, weight: Any) -> MemoryDataset:
        """Return what the loader would, given the name of the score and the other arguments."""
        weights = None if weight is None else spec_name(weight, "sample_weight")
        sample = _sample(spec_name(truth, "truth"), self.labels, weights)
        scores = {name: CheckedColumn(name, self.score)}
        return MemoryDataset(
            sample, self.masks, scores, Stratum(len(self.score), None, self.weight)
        )

    def auc(self) -> float:
        (is_positive, is_negative), _, score, weight = self
        if weight is not None:
            return weighted_auc_of_rows(is_positive, score, weight)
        if len(score) <= _FEW_ROWS:
            positives, negatives = score.compress(is_positive), score.compress(is_negative)
            positives.sort()
            negatives.sort()
            return area_of_sorted(positives, negatives)
        rising = score[0] < score[-1]
        before = np.less if rising else np.greater
        # A glance at the first rows spares unsorted scores the full comparison.
        if all(before(part[:-1], part[1:]).all() for part in (score[:50], score)):
            places = is_positive.nonzero()[0]
            return area_of_ranks(places if rising else len(score) - 1 - places, len(score))
        seen = np.sort(score[:: len(score) // _GLANCE])
        if np.count_nonzero(seen[1:] == seen[:-1]) > 2:
            # Many ties are faster to group than to pair.
            return self.dataset("", None, None).marker("").auc
        return auc_of_rows(is_positive, score)


@lru_cache(64)
def _sample(truth: str, labels: tuple[str, str], weights: str | None) -> Sample:
    return Sample(truth, *labels, sample_weight=weights)


@lru_cache(64, typed=True)
def _classes(positive: Any, first: Any, second: Any) -> tuple[bool, tuple[str, str]] | None:
    """Return whether the first of two labels is the positive one, and the names of the classes."""
    labels = merge_spellings([(0, first, 1), (1, second, 1)])
    try:
        found = choose_classes("", labels, [] if positive is None else [positive], [], {}, str)
    except InputError:
        return None
    if not (found.positive and found.negative):
        return None
    return found.positive[0].raw == (0,), (class_name(found.positive), class_name(found.negative))


@cache
def _polars_types() -> frozenset[type]:
    import polars as pl

    integers = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
    return frozenset((pl.Boolean, pl.Float32, pl.Float64, *integers))


def _array(values: Any, indexes: list[Any]) -> Array | None:
    """Return a column's NumPy array, if that is all there is to it. Note a pandas index."""
    if type(values) is not np.ndarray and type(values).__name__ == "Series":
        package = library(values)
        if package == "pandas":
            indexes.append(values.index)
            values = values.values
        elif package == "polars" and type(values.dtype) in _polars_types():
            values = None if values.null_count() else values.to_numpy()
    return values if type(values) is np.ndarray and values.ndim == 1 else None


def _two_labels(truth: Array) -> tuple[tuple[Mask, Mask], Sequence[Any]] | None:
    """Return the rows of each label, and the labels, if there are just two."""
    if len(truth) > PIECE and truth.dtype.kind == "U" and (texts := two_texts(truth)):
        return (texts[0] == 0, texts[0] == 1), texts[1]
    is_first = truth == (first := truth.item(0))
    is_second = truth == (second := truth.item(is_first.argmin()))
    if np.count_nonzero(is_first) + np.count_nonzero(is_second) != len(truth):
        return None
    return (is_first, is_second), (first, second)


def plain_rows(truth: Any, score: Any, options: Mapping[str, Any]) -> PlainRows | None:
    """Return the rows, or None for anything that the general path must judge."""
    positive, weight = options.get("positive"), options.get("sample_weight")
    if not _OPTIONS.issuperset(options) or type(positive) not in _LABELS:
        return None
    indexes: list[Any] = []
    truth, score = _array(truth, indexes), _array(score, indexes)
    if truth is None or score is None or not 0 < len(truth) == len(score):
        return None
    # The least of any values with a NaN is NaN, which differs from itself.
    if score.dtype not in _SCORES or (least := score.item(score.argmin())) != least:
        return None
    if weight is not None:
        weight = _array(weight, indexes)
        if weight is None or weight.dtype not in _SCORES or len(weight) != len(score):
            return None
        if not all_usual(weight := weight.astype(np.float64, copy=False)):
            return None
    if truth.dtype.kind not in "biuU" and truth.dtype not in _SCORES:
        return None
    for index in indexes[1:]:
        if not index.equals(indexes[0]):
            return None
    if (two := _two_labels(truth)) is None or (classes := _classes(positive, *two[1])) is None:
        return None
    return PlainRows(two[0] if classes[0] else two[0][::-1], classes[1], score, weight)
