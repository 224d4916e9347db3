"""One batch, checked against the labels of the batches before it."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError, counted, listing
from rocwise.data.checks import Checks
from rocwise.data.codes import absent
from rocwise.data.column import Column, library
from rocwise.data.gather import gather
from rocwise.data.labels import distinct_in, labels_of, natural_order, plain_positive, rows_with
from rocwise.data.names import MISSING_WORDS
from rocwise.data.request import DataRequest, Need
from rocwise.data.tensors import from_tensor

_MOST_LABELS = 1_000
_NOT_NUMBERS = "score is text or categories, but an Accumulator takes numbers. Pass their ranks."


class NamedClasses(NamedTuple):
    """The folded labels that `positive` and `negative` name."""

    positive: frozenset[str]
    negative: frozenset[str]


class ScoredBatch(NamedTuple):
    """Flat arrays, the spelling of each label by its folded text, and the rows of neither class."""

    is_positive: Mask
    scores: Array
    labels: dict[str, str]
    n_left_out: int


def positive_keys(labels: Mapping[str, str], named: NamedClasses) -> Collection[str]:
    """Return which labels are positive, unless they cannot all belong to one outcome."""
    texts = listing(map(repr, sorted(labels.values(), key=natural_order)))
    if any(named):
        option, other = named._fields if named.positive else named._fields[::-1]
        rest = labels.keys() - named.positive - named.negative
        if len(rest) > 1:
            raise InputError(
                f"truth holds {texts} over the batches, but only one label may differ from "
                f"`{option}` ({listing(sorted(named.positive or named.negative))}). Correct it, or "
                f"set `{other}` too, to leave the other rows out.",
                option,
            )
        return named.positive or rest
    if (plain := plain_positive(labels, {})) is not None:
        return plain
    if len(labels) > 2:
        raise InputError(
            f"truth holds {texts} over the batches, but an outcome has two values. Pass the "
            "outcome first and the score second, and leave out rows of neither class.",
            "truth",
        )
    raise InputError(
        f"truth holds {texts} over the batches, and which is the positive class is never guessed. "
        "Give the Accumulator `positive`, the one you want to detect.",
        "positive",
    )


def _flat(values: Any, name: str) -> tuple[Any, tuple[int, ...]]:
    """Return the values in one dimension, and their shape."""
    if library(values):
        if hasattr(type(values), "columns") and getattr(values, "shape", ())[1:] != (1,):
            raise InputError(
                f"{name} is a {type(values).__name__}, whose cells would be paired without regard "
                "to their names. Pass one column, or .to_numpy() to pair cells by position."
            )
        return values, (len(values),)
    array = np.asanyarray(values) if hasattr(values, "shape") else np.array(values, dtype=object)
    if array.dtype == object and isinstance(values, list | tuple):
        return array.ravel().tolist(), array.shape
    if array.dtype == object and not array.ndim and not np.isscalar(values):
        raise InputError(f"{name} is a {type(values).__name__}. Pass a list, an array or a tensor.")
    return array.ravel(), array.shape


def _refuse_missing(column: Column, missing: Mask | None, shape: tuple[int, ...]) -> None:
    if missing is not None and missing.any():
        place = listing(np.unravel_index(missing.argmax(), shape or (1,)))
        raise InputError(
            f"{column.name} has {counted(int(missing.sum()), 'missing value')} in this "
            f"batch, first at [{place}]. Fill them in, or leave those rows out."
        )


def checked_batch(
    truth: Any, score: Any, seen: Mapping[str, str], named: NamedClasses, *, pixels: bool
) -> ScoredBatch:
    """Check a batch. Its `labels` include those `seen` before."""
    truth, shape = _flat(from_tensor(truth, "truth"), "truth")
    score, score_shape = _flat(from_tensor(score, "score"), "score")
    if [size for size in shape if size != 1] != [size for size in score_shape if size != 1]:
        raise InputError(
            f"truth has the shape {shape} and score has {score_shape}. Pass one score for each "
            "outcome: of a model's two columns, that of the positive class, such as proba[:, 1]."
        )
    if not pixels and any(size != 1 for size in (*shape[1:], *score_shape[1:])):
        raise InputError(
            f"truth has the shape {shape} and score has {score_shape}, and their columns would be "
            "pooled into one curve. For classes or labels, pass one column, such as truth[:, 1] "
            "and proba[:, 1]. If every cell is an observation, as in a mask, set `pixels` to True.",
            "pixels",
        )
    needs = [Need("truth", "outcome", truth, "truth"), Need("score", "score", score, "score")]
    request = DataRequest(needs, {"positive": named.positive, "negative": named.negative})
    try:
        table = gather(request)
    except InputError as error:
        if error.option == "score_order":
            raise InputError(_NOT_NUMBERS, "score") from None
        raise
    outcome, scores = (
        Checks(request, table).with_blanks(needs[0], table.columns[0]),
        table.columns[1],
    )
    if scores.labels is not None:
        raise InputError(_NOT_NUMBERS, "score")
    _refuse_missing(outcome, absent(outcome), shape)
    raws, counts = distinct_in(outcome)
    if len(raws) > _MOST_LABELS:
        raise InputError(
            f"truth has {len(raws):,} distinct values, but an outcome has two values. Pass the "
            "outcome first and the score second.",
            "truth",
        )
    found, given = labels_of(outcome, (raws, counts)), named.positive | named.negative
    words = [label for key, label in found.items() if key in MISSING_WORDS and key not in given]
    _refuse_missing(outcome, rows_with(outcome, words) if words else None, shape)
    kept, gaps = None, absent(scores)
    if all(named) and found.keys() - given:
        found = {key: label for key, label in found.items() if key in given}
        kept = rows_with(outcome, found.values())
    _refuse_missing(scores, gaps if kept is None or gaps is None else gaps & kept, score_shape)
    labels = {key: label.text for key, label in found.items()} | dict(seen)
    positive = [found[key] for key in positive_keys(labels, named) if key in found]
    is_positive, values = rows_with(outcome, positive), scores.values
    if kept is not None:
        is_positive, values = is_positive[kept], values[kept]
    return ScoredBatch(is_positive, values, labels, len(scores.values) - len(values))
