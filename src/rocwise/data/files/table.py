"""What every format is opened as: named columns whose cells arrive in batches."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import polars as pl

from rocwise.core.arrays import Array, Floats

# The row numbers that the user sees. A range costs no memory.
Rows: TypeAlias = Array | range


def visible(text: str) -> str:
    """Return text as a user would type it: with single plain spaces, and no invisible marks."""
    if not text.isprintable():
        text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    return " ".join(text.split())


class RawCell(NamedTuple):
    """One cell, kept to be named in a message."""

    row: int
    text: str

    def __str__(self) -> str:
        text = visible(self.text)
        text = text if len(text) <= 60 else text[:57] + "..."
        return f"{text!r} in row {self.row}"


@dataclass(frozen=True, slots=True)
class RawCells:
    """Part of one column, as text or typed.

    A workbook mixes the two, so its cells come as text and `stored` repeats those that it holds
    as numbers (NaN elsewhere). No decimal convention applies to them.
    """

    series: pl.Series
    rows: Rows
    stored: Floats | None = None

    def __getitem__(self, position: int) -> RawCell:
        return RawCell(int(self.rows[position]), self.series[int(position)] or "")


@dataclass(frozen=True, slots=True)
class Batch:
    """Some rows of the chosen columns, by column position. `whole_row` gives all of one row."""

    cells: Mapping[int, RawCells]
    rows: Rows
    whole_row: Callable[[int], Sequence[str]] = lambda position: ()


@dataclass(frozen=True, slots=True)
class RawTable:
    """An opened file. `batches` takes column positions in rising order, and may add to `notes`.

    `likely_decimal` settles text such as 1.234 where the format leaves no doubt. `value_labels`
    names the codes of a column. `merged` gives a row that a merged cell of a column reaches into,
    and `uncalculated` one whose formula has no saved result. `assumed` holds the notes that may
    explain an error, and may grow too.
    """

    names: Sequence[str]
    batches: Callable[[Sequence[int]], Iterator[Batch]]
    notes: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    likely_decimal: str | None = None
    value_labels: Mapping[int, Mapping[float | str, str]] = field(default_factory=dict)
    merged: Mapping[int, int] = field(default_factory=dict)
    uncalculated: Mapping[int, int] = field(default_factory=dict)
    sheet: str | None = None
    sheets: Sequence[str] = ()


def text_batch(records: Sequence[Sequence[str]], rows: Rows, positions: Sequence[int]) -> Batch:
    """Return the chosen columns of rows of text. Cells that a short row lacks are blank."""
    cells = {
        at: RawCells(
            pl.Series([r[at] if at < len(r) else None for r in records], dtype=pl.String), rows
        )
        for at in positions
    }
    return Batch(cells, rows, records.__getitem__)


def number_text(number: float) -> str:
    """Write a number with all its digits, and a whole one without a decimal point."""
    return repr(number).removesuffix(".0")


def typed_batch(columns: Sequence[pl.Series], positions: Sequence[int], skipped: int = 0) -> Batch:
    """Return columns of a file that has no header row, so that its rows count from 1."""
    rows = range(skipped + 1, skipped + 1 + len(columns[0]))
    # Polars would take a name such as ^a$ for a pattern.
    cells = (RawCells(series.alias(""), rows) for series in columns)
    return Batch(dict(zip(positions, cells, strict=True)), rows)
