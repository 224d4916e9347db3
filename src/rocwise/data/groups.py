"""The subgroups of `by`. Asking for them never changes which rows are analysed."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError, counted
from rocwise.data.checks import CheckedColumn
from rocwise.data.column import Columns
from rocwise.data.names import NO_GROUP
from rocwise.data.request import Need

# Non-whole numbers with fewer subjects than this for each value are a measurement.
_FEWEST_PER_VALUE = 5
_NUMBER = re.compile(r"[<>≤≥]? ?[+\-−]?(?=[.,]?\d)\d*(?:[.,](\d*))?(?:[eE]([+-]?\d{1,3}))?")


def _are_measured(labels: Sequence[str]) -> bool:
    """Return whether most labels are numbers, and some of those are not whole."""
    numbers = [found for label in labels if (found := _NUMBER.fullmatch(label))]
    return 2 * len(numbers) > len(labels) and any(
        len((each[1] or "").rstrip("0")) > int(each[2] or 0) for each in numbers
    )


def _check(column: CheckedColumn, subjects: Array | None) -> None:
    """Refuse a column that is empty or a measurement. `subjects` is None for one in each row."""
    named = [label for label in column.labels or () if label != NO_GROUP]
    if column.labels and not named:
        raise InputError(
            f"{column.name} is missing in every row. Check that it is the right column.", "by"
        )
    if _are_measured(named):
        total = int(np.bincount(column.values, subjects)[: len(named)].sum())
        if total < _FEWEST_PER_VALUE * len(named):
            raise InputError(
                f"{column.name} looks like a measurement: it has {len(named):,} distinct values "
                f"in {counted(total, 'row')}, and not all are whole numbers. Cut it into a few "
                "bands, and give those as `by`.",
                "by",
            )


def check_groups(
    needs: Sequence[Need], columns: Sequence[CheckedColumn], table: Columns, kept: Mask | None
) -> Iterator[str]:
    """Check each column of groups, and yield a note if any of the `kept` rows lacks it."""
    pairs = list(zip(needs, columns, strict=True))
    counts = [column.values for need, column in pairs if need.role == "count"]
    for column in (column for need, column in pairs if need.role == "group"):
        _check(column, np.sum(counts, axis=0) if counts else table.repeats)
        if column.labels and column.labels[-1] == NO_GROUP:
            lacking = column.values == len(column.labels) - 1
            if n_rows := table.count(np.flatnonzero(lacking if kept is None else lacking & kept)):
                yield (
                    f"{column.name} is missing in {counted(n_rows, 'row')}. Such rows count in the "
                    f"overall results, and form the group {NO_GROUP}, which is in no comparison "
                    "between groups."
                )
