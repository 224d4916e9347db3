"""A table with one column of values for each class, as one of a class and a value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocwise.core.errors import InputError
from rocwise.data.column import STACKED, ReadAs
from rocwise.data.files.table import Batch, RawCells, RawTable
from rocwise.data.files.totals import without_footer


def stacked(
    table: RawTable, classes: Sequence[tuple[str, int]], wanted: Sequence[tuple[str, ReadAs]]
) -> RawTable:
    """Stack the columns, each given by name and position. Blank cells only pad the shorter."""
    if len(wanted) > len(STACKED):
        raise InputError(
            "With one column for each class, a row is not one subject, so no other column can "
            "describe it. Give each subject a row, with its class in a column, and set `truth`.",
            "truth",
        )
    positions = sorted({at for _, at in classes})
    if len(positions) < len(classes):
        raise InputError("A column is named twice. Give each class its own.", "negative")

    def batches(_: Sequence[int]) -> Iterator[Batch]:
        whole = table.batches(positions)
        for batch in without_footer(whole, table.notes, has_counts=False, has_outcome=False):
            for name, at in classes:
                cells = batch.cells[at]
                texts = cells.series.cast(pl.String)
                kept = (texts.str.strip_chars() != "").fill_null(False).arg_true().to_numpy()
                rows = np.asarray(batch.rows)[kept]
                stored = None if cells.stored is None else cells.stored[kept]
                labels = RawCells(pl.repeat(name, len(kept), eager=True), rows)
                yield Batch({0: labels, 1: RawCells(texts.gather(kept), rows, stored)}, rows)

    unsaved = [table.uncalculated[at] for at in positions if at in table.uncalculated]
    uncalculated = {1: unsaved[0]} if unsaved else {}
    return replace(
        table, names=STACKED, batches=batches, value_labels={}, uncalculated=uncalculated
    )
