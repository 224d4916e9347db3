"""A table of outcomes and one of scores, as pairs of named columns."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Sized
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, counted
from rocwise.core.folding import fold_text
from rocwise.core.threads import map_threads
from rocwise.data.column import library
from rocwise.data.labels import JOINED_FIX
from rocwise.data.request import Spec
from rocwise.data.tensors import from_tensor

MOST_LABELS = 100_000
_CELLS_AT_ONCE = 2**17
# Single letters and numbers, as in y1 and p1, say little about a label.
_WORD = re.compile(r"[^\W\d_]{2,}")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class NamedColumns(NamedTuple):
    """Columns by name. Those of a matrix are numbered from 0, and are our own copy."""

    columns: dict[str, Spec]
    is_matrix: bool = False


def _transposed(matrix: Array, *, outcomes: bool) -> Array:
    """Return a copy with each column in one piece, and in bytes if it is of 0/1 outcomes."""
    step = max(64, _CELLS_AT_ONCE // max(1, matrix.shape[1]))
    narrow = outcomes and matrix.dtype.kind in "iuf" and matrix.itemsize > 1
    columns = np.empty(matrix.shape[::-1], np.uint8 if narrow else matrix.dtype)

    def copy(start: int) -> bool:
        block = matrix[start : start + step]
        ones = block == 1 if narrow else block
        columns[:, start : start + step] = ones.view(columns.dtype).T if narrow else ones.T
        return not narrow or np.count_nonzero(ones) + np.count_nonzero(block == 0) == block.size

    copied = map_threads(copy, range(0, len(matrix), step), elements=matrix.size)
    return columns if all(copied) else _transposed(matrix, outcomes=False)


def _matrix(table: Any, option: str) -> NamedColumns:
    table = table.toarray() if hasattr(table, "toarray") else from_tensor(table, option)
    try:
        matrix = np.asarray(table)
    except ValueError:
        raise InputError(f"`{option}` has rows of unequal length.", option) from None
    if matrix.dtype.kind in "US" and isinstance(table, list | tuple):
        matrix = np.array(table, dtype=object)
    if matrix.ndim == 3 and matrix.shape[2] == 2:
        raise InputError(
            f"`{option}` has the shape {matrix.shape}, as predict_proba gives for several outputs. "
            "Pass a column for each label: np.column_stack([p[:, 1] for p in proba]).",
            option,
        )
    if matrix.ndim != 2:
        raise InputError(
            f"`{option}` has the shape {matrix.shape}, but it must be a table with a row for each "
            "subject and a column for each label, or the names of columns in `data`. For one "
            "label, use roc; for one column of several classes, multiclass.",
            option,
        )
    if matrix.shape[1] > MOST_LABELS:
        raise InputError(
            f"`{option}` has {matrix.shape[1]:,} columns, and the limit is {MOST_LABELS:,} labels. "
            "Check that the labels are its columns, or split them.",
            option,
        )
    masked = isinstance(table, np.ma.MaskedArray)
    columns = table.T.copy() if masked else _transposed(matrix, outcomes=option == "truth")
    return NamedColumns(
        {str(place): column for place, column in enumerate(columns)}, is_matrix=True
    )


def table_of(table: Any, data: Any, option: str) -> NamedColumns:
    """Read a matrix, a frame, a mapping, or the names of columns in `data`."""
    if isinstance(table, str) or type(table).__name__ == "Index":
        table = [table] if isinstance(table, str) else list(table)
    if type(table).__name__ == "LazyFrame":
        raise InputError(f"`{option}` is a LazyFrame. Pass {option}.collect().", option)
    if isinstance(table, Mapping):
        pairs = list(table.items())
    elif library(table) and hasattr(type(table), "columns"):
        pairs = [(name, table[name]) for name in getattr(table, "column_names", table.columns)]
    elif data is not None and isinstance(table, list | tuple) and all(map(np.isscalar, table)):
        pairs = [(name, name) for name in table]
    else:
        return _matrix(table, option)
    names = [str(name) for name, _ in pairs]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(
            f"`{option}` has the column {twice!r} twice. Give each label its own.", option
        )
    return NamedColumns({str(name): spec for name, spec in pairs})


def _stems(names: Sequence[str]) -> list[str]:
    """Return names without what they all start or end with: cat and dog for p_cat and p_dog."""
    for _ in range(2):
        shared = len(commonprefix(list(names)))  # noqa: RUF071
        names = [name[shared:][::-1] for name in names]
    return list(map(fold_text, names))


def _order_error(label: str, by_order: str, by_name: str) -> InputError:
    return InputError(
        f"By their order, {label!r} would be scored by {by_order!r}, but by their names by "
        f"{by_name!r}. Put `scores` in the same order.",
        "scores",
    )


def _refuse_crossed_words(labels: Sequence[str], names: Sequence[str]) -> None:
    """Refuse an order in which a word of just one label is in another label's score alone."""
    holders: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, each in enumerate((labels, names)):
        for at, name in enumerate(each):
            for word in dict.fromkeys(_WORD.findall(fold_text(_HUMP.sub(" ", name)))):
                holders[word][side].append(at)
    for own, others in holders.values():
        if len(own) == len(others) == 1 and own != others:
            raise _order_error(labels[own[0]], names[own[0]], names[others[0]])


def paired(truth: NamedColumns, scores: NamedColumns) -> dict[str, str]:
    """Return each outcome's score: by name if all match, as cat does p_cat, or else by place."""
    labels, names = list(truth.columns), list(scores.columns)
    if len(labels) == 1 < len(names):
        raise InputError(
            f"`truth` has 1 column and `scores` has {len(names):,}. Does it list a row's labels, "
            f"joined by a bar as in a|b? {JOINED_FIX} If each row has just one, use `multiclass`.",
            "truth",
        )
    if len(labels) != len(names) or not labels:
        raise InputError(
            f"`truth` has {counted(len(labels), 'column')} and `scores` has {len(names):,}. Give "
            "one of each for every label.",
            "scores",
        )
    firsts = truth.columns[labels[0]], scores.columns[names[0]]
    lengths = [len(x) for x in firsts if isinstance(x, Sized) and not isinstance(x, str)]
    if len(set(lengths)) > 1:
        raise InputError(
            f"`truth` has {counted(lengths[0], 'row')} and `scores` has {lengths[1]:,}. Give one "
            "of each for every subject.",
            "scores",
        )
    if truth.is_matrix or scores.is_matrix:
        return dict(zip(labels, names, strict=True))
    for own, others in ((labels, names), (_stems(labels), _stems(names))):
        places = {stem: place for place, stem in enumerate(others)}
        if len(places) == len(own) and places.keys() == set(own):
            return {label: names[places[stem]] for label, stem in zip(labels, own, strict=True)}
        for at, stem in enumerate(own):
            if stem != others[at] and stem in places and not stem.isdigit():
                raise _order_error(labels[at], names[at], names[places[stem]])
    _refuse_crossed_words(labels, names)
    return dict(zip(labels, names, strict=True))
