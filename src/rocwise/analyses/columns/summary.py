"""Describe each column of a table, as the analyses would read it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from rocwise.analyses.columns.result import ColumnKind, ColumnSummary
from rocwise.analyses.common.result import FrozenMapping
from rocwise.core.errors import InputError
from rocwise.data.codes import likely_codes
from rocwise.data.column import Column, FileOptions, ReadAs
from rocwise.data.files.missing import MissingCodes
from rocwise.data.files.numbers import mostly_dates, mostly_numbers
from rocwise.data.files.reading import column_reader
from rocwise.data.files.table import Batch, RawCells, RawTable
from rocwise.data.files.totals import is_missing, without_footer
from rocwise.data.labels import labels_of

DESCRIBED_CELLS = 10_000_000
_MOST_LABELS, _MOST_CLASSES = 50, 1_000
_PREVIEW_ROWS = 10


def first_batches(table: RawTable, positions: Sequence[int]) -> tuple[list[Batch], bool]:
    """Return the batches that reach `DESCRIBED_CELLS`, and whether they are the whole table."""
    batches: list[Batch] = []
    for batch in without_footer(table.batches(positions), table.notes, has_counts=False):
        if sum(len(each.rows) for each in batches) * len(positions) >= DESCRIBED_CELLS:
            return batches, False
        batches.append(Batch(batch.cells, batch.rows))
    return batches, True


def preview(batch: Batch) -> list[tuple[str, ...]]:
    """Return the first rows as text."""
    columns = (cells.series.head(_PREVIEW_ROWS).to_list() for cells in batch.cells.values())
    return [tuple("" if x is None else str(x) for x in row) for row in zip(*columns, strict=True)]


def summarize(
    table: RawTable,
    at: int,
    parts: Sequence[RawCells],
    options: FileOptions,
    notes: list[str],
    lacking: frozenset[str],
) -> ColumnSummary:
    """Describe the column at a position from its cells, and add to the notes. `lacking` has the
    words that mean missing.
    """

    def read(role: ReadAs) -> Column:
        reader = column_reader(table, at, parts[0], role, options)
        for cells in parts:
            reader.add(cells)
        return reader.take()

    series = pl.concat([cells.series for cells in parts])
    kind = _kind(series, MissingCodes(options.missing_code))
    problem = None
    # A table with a score for each class has more columns than its outcome has labels.
    most = max(_MOST_LABELS, min(len(table.names), _MOST_CLASSES))
    try:
        if at in table.value_labels and read("predictor").labels is not None:
            kind = "labels"
        if kind == "numbers":
            notes += likely_codes(column := read("score"))
            return _of_numbers(column, most)
    except InputError as error:
        if error.option == "missing_code":
            error.append("If it means that a test gave no result, `analyze` has `indeterminate`.")
        kind, problem = "unclear", error.marked
    try:
        return _of_labels(read("label"), kind, problem, lacking, most)
    except InputError as error:
        return ColumnSummary(
            name=table.names[at],
            kind="unclear",
            n_missing=series.null_count(),
            n_distinct=0,
            labels=FrozenMapping({}),
            marked_problem=error.marked,
        )


def _kind(series: pl.Series, codes: MissingCodes) -> ColumnKind:
    if series.dtype.is_temporal():
        return "dates"
    if series.dtype == pl.String:
        sample = series.drop_nulls()
        sample = sample.gather_every(len(sample) // 10_000 + 1)
        if sample.str.strip_chars().str.to_lowercase().is_in(["true", "false"]).any():
            return "labels"
        if mostly_numbers(RawCells(sample, range(len(sample))), codes):
            return "numbers"
        return "dates" if mostly_dates(sample) else "labels"
    return "numbers" if series.dtype.is_numeric() else "labels"


def _of_numbers(column: Column, most_classes: int) -> ColumnSummary:
    missing = is_missing(column)
    values, counts = np.unique(column.values[~missing], return_counts=True)
    is_few = len(values) <= _MOST_LABELS or (
        len(values) <= most_classes and np.isin(values, range(most_classes + 1)).all()
    )
    texts = (column.limits.get(x, str(x).removesuffix(".0")) for x in values)
    labels = zip(texts, counts.tolist(), strict=True) if is_few else ()
    ends = [column.limits.get(x, x) for x in values[[0, -1]].tolist()] if len(values) else [None]
    return ColumnSummary(
        name=column.name,
        kind="numbers" if len(values) else "empty",
        n_missing=int(missing.sum()),
        n_distinct=len(values),
        labels=FrozenMapping(dict(labels)),
        low=ends[0],
        high=ends[-1],
    )


def _of_labels(
    column: Column, kind: ColumnKind, problem: str | None, lacking: frozenset[str], most: int
) -> ColumnSummary:
    found = labels_of(column).items()
    rows = Counter({label.text: label.n_rows for key, label in found if key not in lacking})
    shown = rows.most_common(most)
    if column.ordered and column.labels:
        shown = [(label, rows[label]) for label in column.labels if label in rows][:most]
    return ColumnSummary(
        name=column.name,
        kind="empty" if not rows else "ordered labels" if column.ordered else kind,
        n_missing=len(column.values) - rows.total(),
        n_distinct=len(rows),
        labels=FrozenMapping(dict(shown)),
        marked_problem=problem,
    )
