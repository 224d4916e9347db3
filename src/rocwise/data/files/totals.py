"""Rows under a table that are not data: totals, means and remarks."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from rocwise.core.arrays import Mask
from rocwise.core.errors import InputError, listing
from rocwise.data.column import Column, ReadAs
from rocwise.data.files.numbers import TOTAL
from rocwise.data.files.table import Batch, RawCells

_SUMMARY = re.compile(
    r"(?i)\W*((grand )?totals?|sum|mean|average|median|min|max|n|count"
    r"|sd|sem?|std\.? ?(dev(iation)?|error))\W*"
)
_LONGEST_FOOTER = 20
_ROWS_COMPARED = 1000


def is_missing(column: Column) -> Mask:
    """Return where a column has no value."""
    missing = np.zeros(len(column.values), bool) if column.missing is None else column.missing
    return missing | np.isnan(column.values) if column.values.dtype.kind == "f" else missing


def without_footer(
    batches: Iterator[Batch], notes: list[str], *, has_counts: bool, has_outcome: bool = True
) -> Iterator[Batch]:
    """Leave out closing summaries and remarks, which would pass for subjects with missing values.

    Only a row that lacks a wanted cell is left out, so no number changes but that count. Under
    counts a summary stays, for `TotalsCheck` to refuse. Without a column of outcomes, every row
    lacks one.
    """
    last = None
    for batch in batches:
        if len(batch.rows):
            if last is not None:
                yield last
            last = batch
    if last is None:
        return
    size = end = len(last.rows)
    top = max(1, size - _LONGEST_FOOTER)
    while end > top and _footer_word(last, end - 1, has_counts, has_outcome):
        end -= 1
    for position in () if has_outcome else range(top, end):
        if _SUMMARY.fullmatch(word := _footer_word(last, position, has_counts, has_outcome)):
            raise InputError(
                f"Row {last.rows[position]} is marked {word!r}, so it and the rows under it may be "
                "summaries. Delete them or, if they are subjects, clear that cell."
            )
    if end < size:
        notes.append(
            "Left out as a summary or remark under the table: "
            f"row{'s' if size - end > 1 else ''} {listing(last.rows[end:], _LONGEST_FOOTER)}."
        )
        cells = {
            at: RawCells(x.series[:end], x.rows[:end], None if x.stored is None else x.stored[:end])
            for at, x in last.cells.items()
        }
        last = Batch(cells, last.rows[:end], last.whole_row)
    yield last


def _footer_word(batch: Batch, position: int, has_counts: bool, has_outcome: bool) -> str:
    """Return the cell that marks a row as a summary or remark, or else nothing."""
    texts = [cells.series[position] for cells in batch.cells.values()]
    blank = [text is None or (isinstance(text, str) and not text.strip()) for text in texts]
    row = (
        [cell.strip() for cell in batch.whole_row(position)]
        if any(blank) or not has_outcome
        else []
    )
    if not (filled := [cell for cell in row if cell]):
        return ""
    # Beside columns of values, the word may stand on either side.
    word = filled[0] if has_outcome else next(filter(_SUMMARY.fullmatch, filled), filled[0])
    is_summary = not has_counts and _SUMMARY.fullmatch(word)
    # A lone identifier such as P114 is a subject without data; a sentence is not.
    is_remark = len(filled) == 1 and re.search(r"(\s.*){2}|: |^[*`]", filled[0][:200])
    if not (is_summary or is_remark):
        return ""
    # What other rows have too is a label, such as SD for stable disease.
    at = row.index(word)
    above = map(batch.whole_row, range(position)[-_ROWS_COMPARED:])
    return "" if any(x.strip() == word for cells in above for x in cells[at : at + 1]) else word


class TotalsCheck:
    """Refuses the last row with counts if it shows two of four signs.

    The signs are a word such as Total, a blank score or label, counts that are the sums of those
    above, and a score that is such a sum too. Any one alone is also found in real data.
    """

    def __init__(self, roles: Sequence[ReadAs]) -> None:
        self.is_count = [role == "count" for role in roles]
        self.sums = np.zeros(sum(self.is_count))
        self.score_sum = 0.0
        self.n_rows = 0
        self.total_row: int | None = None

    def add(self, columns: Sequence[Column], last_batch: Batch) -> None:
        """Look at the next rows, of which `last_batch` holds the last."""
        if not any(self.is_count):
            return
        pairs = list(zip(columns, self.is_count, strict=True))
        counts = np.array([np.where(is_missing(c), 0.0, c.values) for c, count in pairs if count])
        others = [column for column, count in pairs if not count]
        score = others[0] if len(counts) > 1 and others and others[0].labels is None else None
        self.n_rows += counts.shape[1]
        with np.errstate(all="ignore"):
            self.sums += counts.sum(axis=1)
            if score is not None:
                self.score_sum += float(score.values[~is_missing(score)].sum(dtype=float))
        filled = np.flatnonzero(counts.any(axis=0))
        if not len(filled) or (position := filled[-1] - counts.shape[1] + len(last_batch.rows)) < 0:
            return
        last = filled[-1]
        words = [*last_batch.whole_row(position)]
        words += [c.labels[c.values[last]] for c in others if c.labels and not is_missing(c)[last]]
        adds_up = self.n_rows > 2 and np.allclose(self.sums / 2, counts[:, last], rtol=1e-9, atol=0)
        signs = (
            any(re.match(TOTAL, word) for word in words),
            any(is_missing(column)[last] for column in others),
            adds_up,
            # Of ratings 0, 1, 2 and 3, the last is the sum of the others.
            adds_up
            and score is not None
            and self.n_rows > 4
            and math.isclose(self.score_sum / 2, score.values[last]),
        )
        self.total_row = int(last_batch.rows[position]) if sum(signs) >= 2 else None

    def finish(self) -> None:
        """Raise if the table ended with its totals."""
        if self.total_row is not None:
            raise InputError(
                f"Row {self.total_row} is a Total row: it adds up the counts above it. "
                "Delete that row, which is not data."
            )
