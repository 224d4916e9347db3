"""A table with one column of values for each class, as one of a class and a value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, pstdev

import numpy as np
import polars as pl

from rocwise.core.errors import InputError
from rocwise.data.column import STACKED, ReadAs
from rocwise.data.files.header import is_number, is_numbered
from rocwise.data.files.table import Batch, RawCells, RawTable
from rocwise.data.files.totals import without_footer

_ROWS_CHECKED = 1000


def _refuse_mean(name: str, cells: RawCells) -> None:
    """Refuse a cell that is the mean of those above, and set off by a gap or by more decimals."""
    values: list[float] = []
    most_decimals = 0
    for position, text in enumerate(cells.series):
        if not (number := re.fullmatch(r"(-?\d{1,15})(?:[.,](\d{1,20}))?", text.strip())):
            continue
        value, decimals = float(number[0].replace(",", ".")), len(number[2] or "")
        follows_gap = cells.rows[position] > cells.rows[position - 1] + 1
        is_set_off = decimals > most_decimals or (follows_gap and decimals > 0)
        if is_set_off and len(values) > 3 and position >= len(cells.rows) - 5:
            rounding = 0.5 * 10.0**-decimals + 1e-12 * abs(value)
            if abs(fmean(values) - value) <= rounding < pstdev(values) / 100:
                raise InputError(
                    f"Column {name!r} has {cells[position]}, which is the mean of the values above "
                    "it. Delete it and any other summary or, if it is a subject's, move it up."
                )
        values.append(value)
        most_decimals = max(most_decimals, decimals)


def _refuse_subcolumn(name: str, beside: str, cells: RawCells) -> None:
    if any(map(is_number, cells.series.head(_ROWS_CHECKED).cast(pl.String).drop_nulls())):
        raise InputError(
            f"The numbers in {beside}, beside {name!r}, have no heading. If they are of that class "
            "too, move them into its column; otherwise give them a heading."
        )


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

    # A heading may be meant to span several columns.
    beside = {
        at + 1: name
        for name, at in classes
        if at + 1 not in positions
        and not is_numbered(name)
        and any(map(is_numbered, table.names[at + 1 : at + 2]))
    }

    def batches(_: Sequence[int]) -> Iterator[Batch]:
        whole = table.batches(sorted({*positions, *beside}))
        for batch in without_footer(whole, table.notes, has_counts=False, has_outcome=False):
            for at, name in beside.items():
                _refuse_subcolumn(name, table.names[at], batch.cells[at])
            for name, at in classes:
                cells = batch.cells[at]
                texts = cells.series.cast(pl.String)
                kept = (texts.str.strip_chars() != "").fill_null(False).arg_true().to_numpy()
                rows = np.asarray(batch.rows)[kept]
                stored = None if cells.stored is None else cells.stored[kept]
                labels = RawCells(pl.repeat(name, len(kept), eager=True), rows)
                values = RawCells(texts.gather(kept), rows, stored)
                if len(kept) <= _ROWS_CHECKED:
                    _refuse_mean(name, values)
                yield Batch({0: labels, 1: values}, rows)

    unsaved = [table.uncalculated[at] for at in positions if at in table.uncalculated]
    uncalculated = {1: unsaved[0]} if unsaved else {}
    return replace(
        table, names=STACKED, batches=batches, value_labels={}, uncalculated=uncalculated
    )
