"""Workbooks: .xlsx, .xls and .ods."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import cast

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rocwise.core.errors import InputError, listing
from rocwise.data.files.archive import SheetSurvey, survey_sheets
from rocwise.data.files.content import Content
from rocwise.data.files.header import (
    LEADING_ROWS,
    column_names,
    doubt_error,
    find_header,
    header_notes,
    named_header,
    names_found,
)
from rocwise.data.files.table import Batch, RawCells, RawTable, number_text
from rocwise.data.names import name_key

_BATCH_CELLS = 1_000_000


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.timedelta):
        return f"{cell // datetime.timedelta(hours=1)}:{cell.seconds // 60 % 60:02}"
    return cell.value if isinstance(cell, CellError) else str(cell)


class _Sheet:
    """One loaded sheet, with its header found."""

    def __init__(
        self,
        book: CalamineWorkbook,
        name: str,
        survey: SheetSurvey,
        wanted: Sequence[str],
        named_row: int | None,
    ) -> None:
        survey.check_size(name)
        self.name = name
        self.uncalculated = survey.uncalculated
        self.sheet = book.get_sheet_by_name(name, load_merged_cells=survey.merged is None)
        areas = self.sheet.merged_cell_ranges if survey.merged is None else survey.merged
        self.left = self.sheet.start[1] if self.sheet.start else 0
        # A cell merged down a column stands for each of its rows: first row, last row, position.
        self.merges = [
            (top + 1, bottom + 1, left - self.left)
            for (top, left), (bottom, _) in areas
            if bottom > top and 0 <= left - self.left < self.sheet.width
        ]
        self.errors = survey.errors
        self.names: list[str] = []
        self.assumed: list[str] = []
        self.header_row = 0
        self.doubt: InputError | None = None
        if leading := list(islice(self._rows(), LEADING_ROWS + (named_row or 0))):
            try:
                self._find_names(leading, wanted, named_row)
            except InputError as error:
                # It matters only if this sheet is chosen.
                self.doubt = error
        self.found = names_found(self.names, wanted)
        self.merit = (self.found, self.sheet.height * self.sheet.width)
        # The data start under the headings, if they are all merged downwards.
        ends = {at: end for top, end, at in self.merges if top <= self.header_row <= end}
        used = [
            at for at, x in enumerate(self.names) if x and (not wanted or names_found([x], wanted))
        ]
        self.header_row = min(
            (ends.get(at, self.header_row) for at in used), default=self.header_row
        )

    def _find_names(
        self, leading: list[tuple[int, list[object]]], wanted: Sequence[str], named_row: int | None
    ) -> None:
        numbers, rows = [n for n, _ in leading], [list(map(_text, row)) for _, row in leading]
        found = find_header(rows, wanted) if named_row is None else named_header(numbers, named_row)
        at, body, first = found.at, rows[found.body :], numbers[found.titles]
        header = [""] * len(rows[0]) if at is None else found.joined or rows[at]
        row = 0 if at is None else numbers[at]
        self.header_row = row or first - 1
        self.names = column_names(header, body, self.left + 1)
        if found.in_doubt:
            raise doubt_error(self.header_row)
        if named_row is None:
            self.assumed = header_notes(header, body, row, wanted, first)

    def _rows(self) -> Iterator[tuple[int, list[object]]]:
        """Yield the rows that are not blank, with their numbers."""
        if self.sheet.start is None:
            return
        # By its first row, what stands for a cell down to a last row: an error, or the cell itself.
        starting: dict[int, list[tuple[int, int, str | None]]] = defaultdict(list)
        for top, bottom, at in self.merges:
            starting[top].append((at, bottom, None))
        for ((top, left), (bottom, right)), text in self.errors:
            places = range(self.sheet.width)[
                max(0, left - self.left) : max(0, right + 1 - self.left)
            ]
            starting[top + 1] += [(at, bottom + 1, text) for at in places]
        spilling: dict[int, tuple[object, int]] = {}
        number = 0
        try:
            for number, cells in enumerate(self.sheet.iter_rows(preserve_errors=True), 1):
                row: list[object] = list(cast(Sequence[object], cells))
                filled = any(not isinstance(cell, str) or cell.strip() for cell in row)
                for at, bottom, error_text in starting.get(number, ()):
                    spilling[at] = (error_text or row[at], bottom)
                for at, (value, bottom) in spilling.items():
                    if number <= bottom:
                        row[at] = value
                if filled:
                    yield number, row
        except (OverflowError, ValueError) as error:
            raise InputError(
                f"Row {number + 1} of sheet {self.name!r} has a number that is formatted as a date "
                "or time, and is out of range for one. Format that column as numbers, or clear "
                "the cell.",
                "data",
            ) from error

    def batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        body = (entry for entry in self._rows() if entry[0] > self.header_row)
        while entries := list(islice(body, max(1, _BATCH_CELLS // len(self.names)))):
            yield _batch([row for _, row in entries], [n for n, _ in entries], positions)

    def table(self, sheets: Sequence[str]) -> RawTable:
        if self.doubt:
            raise self.doubt
        merged = {at: top + 1 for top, _, at in sorted(self.merges)[::-1] if top > self.header_row}
        uncalculated = {
            column - self.left - 1: row
            for column, row in self.uncalculated.items()
            if row > self.header_row
        }
        return RawTable(
            self.names,
            self.batches,
            assumed=self.assumed,
            merged=merged,
            uncalculated=uncalculated,
            sheet=self.name,
            sheets=sheets,
        )


def _batch(rows: Sequence[list[object]], numbers: Sequence[int], positions: Sequence[int]) -> Batch:
    row_numbers = np.array(numbers)
    cells = {}
    for at in positions:
        column = [row[at] for row in rows]
        texts = pl.Series(list(map(_text, column)), dtype=pl.String)
        stored = np.array([cell if isinstance(cell, float) else np.nan for cell in column])
        cells[at] = RawCells(texts, row_numbers, stored)
    return Batch(cells, row_numbers, lambda position: list(map(_text, rows[position])))


def open_workbook(
    content: Content, wanted: Sequence[str], sheet: str | None, header: int | None
) -> RawTable:
    """Open the named sheet, or else the one that holds the wanted columns."""
    source = content.unpacked()
    with Content(content.name, source).open() as stream:
        zipped = stream.read(2) == b"PK"
        surveys = survey_sheets(content, stream) if zipped else {}
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            worksheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            names = [each.name for each in worksheets]
            visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
            candidates = visible if sheet is None else [_find_sheet(sheet, names)]
            sheets = (
                _Sheet(book, x, surveys.get(x, SheetSurvey()), wanted, header) for x in candidates
            )
            return _choose(content.name, sheets, wanted).table(names)
        except PasswordError as error:
            raise InputError(
                f"{content.name} is protected by a password. Save a copy without one.", "data"
            ) from error
        except CalamineError as error:
            raise content.damaged("workbook", error) from error


def _find_sheet(sheet: str, names: Sequence[str]) -> str:
    if isinstance(sheet, str):
        matches = [name for name in names if name == sheet]
        if len(matches := matches or [x for x in names if name_key(x) == name_key(sheet)]) == 1:
            return matches[0]
    raise InputError(
        f"There is no sheet {sheet!r}. The sheets are {listing(map(repr, names), 30)}.", "sheet"
    )


def _choose(file: str, sheets: Iterator[_Sheet], wanted: Sequence[str]) -> _Sheet:
    """Return the sheet with the most wanted names or, when none are wanted, the most cells."""
    best, complete = None, []
    for sheet in sheets:
        if wanted and sheet.found == len(wanted):
            complete.append(sheet.name)
        if (sheet.names or sheet.doubt) and (best is None or sheet.merit > best.merit):
            best = sheet
    if best is None:
        raise InputError(f"{file} is empty: no cell is filled in the sheets read.", "data")
    if len(complete) > 1:
        raise InputError(
            f"More than one sheet has these columns: {listing(map(repr, complete))}. "
            "Set `sheet` to the one to read.",
            "sheet",
        )
    return best
