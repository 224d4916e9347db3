"""The row of totals under a table of counts, which would count every subject twice."""

import re
from collections.abc import Sequence

import numpy as np

from rocwise.arrays import Mask
from rocwise.errors import InputError
from rocwise.inputs.column import Column, Role
from rocwise.inputs.files.numbers import TOTAL
from rocwise.inputs.files.table import Batch


def is_missing(column: Column) -> Mask:
    """Return where a column has no value."""
    missing = np.zeros(len(column.values), bool) if column.missing is None else column.missing
    return missing | np.isnan(column.values) if column.values.dtype.kind == "f" else missing


class TotalsCheck:
    """Refuses the last row with counts if it shows two of three signs.

    The signs are a word such as Total, a blank score or label, and counts that are the sums of
    those above. Any one alone is also found in real data.
    """

    def __init__(self, roles: Sequence[Role]) -> None:
        self.is_count = [role == "number" for role in roles]
        self.sums = np.zeros(sum(self.is_count))
        self.total_row: int | None = None

    def add(self, columns: Sequence[Column], last_batch: Batch) -> None:
        """Look at the next rows, of which `last_batch` holds the last."""
        if not any(self.is_count):
            return
        pairs = list(zip(columns, self.is_count, strict=True))
        counts = np.array([np.where(is_missing(c), 0.0, c.values) for c, count in pairs if count])
        with np.errstate(all="ignore"):
            self.sums += counts.sum(axis=1)
        filled = np.flatnonzero(counts.any(axis=0))
        if not len(filled) or (position := filled[-1] - counts.shape[1] + len(last_batch.rows)) < 0:
            return
        last = filled[-1]
        others = [column for column, count in pairs if not count]
        words = [*last_batch.whole_row(position)]
        words += [c.labels[c.values[last]] for c in others if c.labels and not is_missing(c)[last]]
        signs = (
            any(re.match(TOTAL, word) for word in words),
            any(is_missing(column)[last] for column in others),
            np.allclose(self.sums / 2, counts[:, last], rtol=1e-9, atol=0),
        )
        self.total_row = int(last_batch.rows[position]) if sum(signs) >= 2 else None

    def finish(self) -> None:
        """Raise if the table ended with its totals."""
        if self.total_row is not None:
            raise InputError(
                f"Row {self.total_row} is a Total row: it adds up the counts above it. "
                "Delete that row, which is not data."
            )
