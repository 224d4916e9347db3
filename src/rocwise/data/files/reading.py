"""Open a file of any format, and read the wanted columns from it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, check_choice, listing
from rocwise.data.codes import likely_codes
from rocwise.data.column import Columns, FileOptions, ReadAs, Upload, explaining
from rocwise.data.files.columnar import open_columnar
from rocwise.data.files.content import identify, locate
from rocwise.data.files.delimited import open_delimited
from rocwise.data.files.header import header_row
from rocwise.data.files.numbers import NumberReader
from rocwise.data.files.readers import Reader, reader_for
from rocwise.data.files.stacked import stacked
from rocwise.data.files.table import Batch, RawCells, RawTable, Rows
from rocwise.data.files.totals import TotalsCheck, without_footer
from rocwise.data.files.typed import TypedReader, refuse_long_decimals
from rocwise.data.imputations import imputation_columns, imputations_in, stacked_error
from rocwise.data.names import find_places, name_key, twins_error

# The readers of numbers written as text, by the name and role of their column.
Carried: TypeAlias = dict[tuple[str, ReadAs], NumberReader]

_APPLIES_TO = {
    "sheet": (("workbook",), "a workbook"),
    "header": (("workbook", "text"), "a workbook or delimited text"),
    "encoding": (
        ("text", "jsonl", "sav", "dta", "sas7bdat", "xpt"),
        "text or from SPSS, Stata or SAS",
    ),
}


def open_table(file: Path | Upload, wanted: Sequence[str], options: FileOptions) -> RawTable:
    """Open a file. The `wanted` names, if any, pick its sheet, separator and header row."""
    if options.decimal is not None:
        check_choice("decimal", options.decimal, (".", ","))
    header = header_row(options.header)
    content, kind = identify(file, options.encoding)
    for option, (kinds, needed) in _APPLIES_TO.items():
        if (given := getattr(options, option)) is not None and kind not in kinds:
            raise InputError(
                f"`{option}` is {given!r}, but {content.name} is not {needed}. Leave `{option}` "
                "out.",
                option,
            )
    if kind == "workbook":
        from rocwise.data.files.workbook import open_workbook

        return open_workbook(content, wanted, options.sheet, header)
    if kind == "text":
        return open_delimited(content, wanted, header)
    if kind == "jsonl":
        from rocwise.data.files.json_lines import open_json_lines

        return open_json_lines(content, wanted, options.decimal)
    if kind in ("parquet", "arrow", "arrow stream"):
        return open_columnar(content, kind)
    from rocwise.data.files.labelled import open_labelled

    return open_labelled(content, kind)


def read_columns(
    file: Path | Upload,
    wanted: Sequence[tuple[str, ReadAs]],
    options: FileOptions,
    splits: Sequence[str] = (),
) -> Columns:
    """Return the wanted columns of a file, in the order asked.

    `splits` are columns by which the rows will be divided. So one may number imputations.
    """
    content = locate(file)
    files = (file,) if isinstance(file, Path) else ()
    if isinstance(content.source, bytes):
        file = Upload(content.name, content.source)  # A pipe can be read only once.
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(content.sha256)
        (columns,) = _read(file, wanted, options, {}, splits, in_parts=False)
        return replace(columns, files=files, sha256=digest.result())


def iter_columns(
    file: Path | Upload,
    wanted: Sequence[tuple[str, ReadAs]],
    options: FileOptions,
    carried: Carried | None = None,
) -> Iterator[Columns]:
    """Yield the wanted columns in parts, by the rules of `read_columns`.

    A part covers about 4 MB of a text file, or a million rows of a Parquet or Arrow file. Each
    has its own labels and `row_numbers`, and whole numbers are integers only in a part that has one
    beyond 2^53. `limits` and `notes` grow from part to part: the last, which has no rows, has
    them all. What a part settles stays settled, so a later one that needs another decimal mark or
    a wider detection limit is refused. Use no result before the last part has come.

    Files that are given the same `carried` are held to these rules as if they were one.
    """
    return _read(file, wanted, options, {} if carried is None else carried, in_parts=True)


def no_rows(file: Path | Upload) -> InputError:
    """Return the error for a table without data."""
    name = file.name if isinstance(file, Upload) else file
    return InputError(f"{name} has a header but no rows. Save or export it again.", "data")


def column_reader(
    table: RawTable, at: int, cells: RawCells, role: ReadAs, options: FileOptions
) -> Reader:
    """Return the reader for the column at a position, whose first cells are given."""
    name, value_labels = table.names[at], table.value_labels.get(at, {})
    if at in table.uncalculated:
        raise InputError(
            f"Column {name!r} has a formula in row {table.uncalculated[at]} whose result was never "
            "saved. Open the workbook in Excel, or recalculate it in LibreOffice (Ctrl+Shift+F9), "
            "and save it again."
        )
    if role == "count" and at in table.merged:
        raise InputError(
            f"Column {name!r} has a merged cell that reaches into row {table.merged[at]}. "
            "Unmerge it, and give each row its own number."
        )
    if cells.series.dtype == pl.String and not value_labels:
        return reader_for(name, role, options, table.likely_decimal, cells)
    return TypedReader(name, role, options, value_labels)


def _places(table: RawTable, name: str) -> list[int]:
    try:
        return find_places(name, table.names)
    except InputError as error:
        if len(table.sheets) < 2:
            raise
        raise InputError(
            f"{error.marked} That is sheet {table.sheet!r}; the sheets are "
            f"{listing(map(repr, table.sheets), 30)}."
        ) from None


def _position(table: RawTable, name: str) -> int:
    first, *twins = _places(table, name)
    if twins:
        raise twins_error(name, table.names)
    return first


def _read(
    file: Path | Upload,
    wanted: Sequence[tuple[str, ReadAs]],
    options: FileOptions,
    carried: Carried,
    splits: Sequence[str] = (),
    *,
    in_parts: bool,
) -> Iterator[Columns]:
    table = open_table(file, options.stacked or [*(name for name, _ in wanted), *splits], options)
    is_empty = True
    with explaining(table.assumed):
        if options.stacked:
            table = stacked(
                table, [(name, _position(table, name)) for name in options.stacked], wanted
            )
        files = (file,) if isinstance(file, Path) else ()
        unsplit = (x for x in table.names if name_key(x) not in map(name_key, splits))
        seen = {name: set[str]() for name in imputation_columns(unsplit)}
        asked: list[tuple[str, ReadAs]] = [*wanted, *((name, "label") for name in seen)]
        for part in _parts(table, asked, options, carried, in_parts=in_parts):
            is_empty = False
            for (name, labels), column in zip(
                seen.items(), part.columns[len(wanted) :], strict=True
            ):
                labels.update(imputations_in(column))
                if len(labels) > 1:
                    raise stacked_error(name, file)
            notes = tuple(dict.fromkeys([*table.assumed, *part.notes]))
            columns = part.columns[: len(wanted)]
            yield replace(
                part, columns=columns, notes=notes, files=files, assumed=tuple(table.assumed)
            )
    if is_empty:
        raise no_rows(file)


def _parts(
    table: RawTable,
    wanted: Sequence[tuple[str, ReadAs]],
    options: FileOptions,
    carried: Carried,
    *,
    in_parts: bool,
) -> Iterator[Columns]:
    places = {name: _places(table, name) for name, _ in wanted}
    twins = [(name, own[0], at) for name, own in places.items() for at in own[1:]]
    asked = [(places[name][0], role) for name, role in wanted]
    readers: dict[tuple[int, ReadAs], Reader] = {}
    totals = TotalsCheck([role for _, role in asked])
    rows: list[Rows] = []

    def take(last: Batch) -> Columns:
        taken = {key: reader.take() for key, reader in readers.items()}
        columns = [taken[key] for key in asked]
        totals.add(columns, last)
        measured = (column for (_, role), column in taken.items() if role not in ("label", "count"))
        table.notes.extend(
            x for each in measured for x in likely_codes(each) if x not in table.notes
        )
        notes = [*table.notes, *(note for reader in readers.values() for note in reader.notes())]
        return Columns(columns, _RowNumbers(rows), notes)

    batches = table.batches(sorted({at for own in places.values() for at in own}))
    batches = without_footer(batches, table.notes, has_counts=any(totals.is_count))
    last, part = None, None
    for batch in _read_ahead(batches):
        for name, first, twin in twins:
            if not batch.cells[first].series.equals(batch.cells[twin].series):
                raise twins_error(name, table.names)
        if not readers:
            readers = {
                (at, role): column_reader(table, at, batch.cells[at], role, options)
                for at, role in asked
            }
            for key, column in zip(asked, wanted, strict=True):
                readers[key] = _carry(carried, column, readers[key])
        for (at, role), reader in readers.items():
            if in_parts and role != "label":
                refuse_long_decimals(batch.cells[at].series.alias(table.names[at]))
            reader.add(batch.cells[at])
        rows.append(batch.rows)
        last = batch
        if in_parts:
            yield (part := take(last))
            rows = []
    if last is None:
        return
    if part is None:
        part = take(last)
    else:
        empty = [replace(column, values=column.values[:0], missing=None) for column in part.columns]
        part = replace(part, columns=empty, notes=[*part.notes, *table.notes])
    totals.finish()
    yield part


def _carry(carried: Carried, column: tuple[str, ReadAs], reader: Reader) -> Reader:
    """Return the reader that has read this column as text in earlier files, or the new one."""
    if not isinstance(reader, NumberReader):
        return reader
    earlier = carried.setdefault(column, reader)
    earlier.next_file(reader.likely_decimal)
    return earlier


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Split the next batch on another thread while this one is converted."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


class _RowNumbers:
    """Turns positions into row numbers. Unlike a closure, it pickles."""

    def __init__(self, rows: Sequence[Rows]) -> None:
        self.rows = rows

    def __call__(self, positions: Array) -> Array:
        positions = np.asarray(positions)
        numbers, start = np.zeros(positions.shape, np.int64), 0
        for rows in self.rows:
            inside = (positions >= start) & (positions < start + len(rows))
            local = positions[inside] - start
            numbers[inside] = rows.start + local if isinstance(rows, range) else rows[local]
            start += len(rows)
        return numbers
