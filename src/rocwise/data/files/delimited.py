"""CSV and its kin, split into the chosen columns one block at a time.

Polars splits a block whose every line has the right number of fields and regular quotes. Any
other block goes through the csv module, which can tell the row that is wrong.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache

import numpy as np
import polars as pl

from rocwise.core.errors import InputError, counted
from rocwise.data.files.content import Content
from rocwise.data.files.header import is_blank, is_number
from rocwise.data.files.layout import (
    ROW_NAMES_FIX,
    Layout,
    QuoteError,
    find_layout,
    records,
    single_spaced,
    split_lines,
)
from rocwise.data.files.lines import LONGEST_LINE, line_blocks
from rocwise.data.files.table import Batch, RawCells, RawTable, Rows, text_batch
from rocwise.data.names import MISSING_WORDS

_QUOTE, _LINE_FEED = b'"\n'


def open_delimited(content: Content, wanted: Sequence[str], header: int | None) -> RawTable:
    """Find the layout from the first block; the rest is read as batches are asked for."""
    with closing(line_blocks(content)) as blocks:
        layout = find_layout(content, next(blocks, b""), wanted, header)
    content.assumed.extend(layout.assumed)
    notes: list[str] = []
    return RawTable(
        layout.names,
        lambda positions: _Splitter(layout, positions, notes).batches(content),
        notes,
        content.assumed,
        likely_decimal="." if layout.separator == "," else None,
    )


class _Splitter:
    """One pass over a file."""

    def __init__(self, layout: Layout, positions: Sequence[int], notes: list[str]) -> None:
        self.layout = layout
        self.positions = positions
        self.notes = notes
        self.width = len(layout.names)
        self.separator = layout.separator.encode()
        self.not_structure = bytes(set(range(256)) - set(self.separator + b'"\n'))
        self.next_line = layout.header_lines + 1
        # The lines of a row whose quoted cell goes on in the next block.
        self.open_row = b""
        self.short_rows = 0
        self.first_short_row = 0

    def batches(self, content: Content) -> Iterator[Batch]:
        skip = self.layout.header_lines
        for block in line_blocks(content):
            if skip:
                block, skip = b"".join(block.split(b"\n", skip)[skip:]), 0
            if self.layout.aligned:
                block = single_spaced(block)
            block, self.open_row = self.open_row + block, b""
            if block.strip(b"\n"):
                yield self._split_regular(block) or self._split_rows(block)
            else:
                self.next_line += len(block)
            if len(self.open_row) > LONGEST_LINE:
                break
        if self.open_row:
            raise InputError(
                f'Row {self.next_line} opens a quote (") that is never closed. Remove it or, if '
                "the file is cut short, save or download it again.",
                "data",
            )
        if self.short_rows:
            self.notes.append(
                f"{counted(self.short_rows, 'row')} had fewer fields than the header (first in row "
                f"{self.first_short_row}); the last cells were taken as blank."
            )

    def _regular_lines(self, block: bytes) -> int:
        """Count the lines of a block, or return 0 unless each is one row of the right width."""
        structure = block.translate(None, self.not_structure)
        lines = structure.count(b"\n")
        if _QUOTE in structure:
            raw = np.frombuffer(block, np.uint8)
            quotes = np.flatnonzero(raw == _QUOTE)
            neighbours = raw[quotes[::2] - 1].tobytes() + raw[quotes[1::2] + 1].tobytes()
            if len(quotes) % 2 or neighbours.translate(None, self.separator + b'"\n'):
                return 0
            marks = np.frombuffer(structure, np.uint8)
            is_quote = marks == _QUOTE
            structure = marks[~(is_quote | np.logical_xor.accumulate(is_quote))].tobytes()
        if self.width == 1 or len(structure) != lines * self.width:
            return 0
        spare = self.separator * (self.width - self.layout.headed)
        if spare and block.count(spare + b"\n") != lines:
            return 0
        return lines if structure == (self.separator * (self.width - 1) + b"\n") * lines else 0

    def _split_regular(self, block: bytes) -> Batch | None:
        block = block if block.endswith(b"\n") else block + b"\n"
        lines = self._regular_lines(block)
        rows: Rows = range(self.next_line, self.next_line + lines)
        if not lines:
            raw = np.frombuffer(block, np.uint8)
            ends = np.flatnonzero(raw == _LINE_FEED)
            is_empty = np.diff(ends, prepend=-1) == 1
            block, lines = np.delete(raw, ends[is_empty]).tobytes(), len(ends)
            rows = self.next_line + np.flatnonzero(~is_empty)
            if not is_empty.any() or not self._regular_lines(block):
                return None
        frame = pl.read_csv(
            # The empty line keeps Polars from taking the first bytes for a mark of compression.
            b"\n" + block,
            skip_lines=1,
            has_header=False,
            separator=self.layout.separator,
            schema={str(at): pl.String for at in range(self.width)},
            columns=list(self.positions),
        )
        self.next_line += lines
        all_lines = cache(lambda: block.split(b"\n"))

        def whole_row(position: int) -> Sequence[str]:
            with records([all_lines()[position].decode()], self.layout.separator) as reader:
                return list(next(reader))

        cells = dict(zip(self.positions, frame, strict=True))
        unfilled = self._unfilled(frame)
        if not (blank := [at for at in unfilled if is_blank(whole_row(at))]):
            return Batch(
                {at: RawCells(series, rows) for at, series in cells.items()}, rows, whole_row
            )
        kept = np.delete(np.arange(len(rows)), blank)
        numbers = kept + rows.start if isinstance(rows, range) else rows[kept]
        chosen = {at: RawCells(series.gather(kept), numbers) for at, series in cells.items()}
        return Batch(chosen, numbers, lambda position: whole_row(kept[position]))

    @staticmethod
    def _unfilled(frame: pl.DataFrame) -> list[int]:
        """Return the rows whose chosen cells are all blank."""
        rows = None
        for series in frame:
            series = series if rows is None else series.gather(rows)
            # Blank text sorts before "!", which is far quicker to test than to strip.
            maybe = (series < "!").fill_null(True).arg_true()
            rows = maybe if rows is None else rows.gather(maybe)
        if rows is None or rows.is_empty():
            return []
        blank = pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")
        return rows.filter(frame[rows].select(blank).to_series()).to_list()

    def _split_rows(self, block: bytes) -> Batch:
        lines = split_lines(block)
        kept, numbers, start = [], [], 0
        # A quote that is still open takes in the extra line.
        with records([*lines, "\n"], self.layout.separator) as reader:
            for record in reader:
                end, row = reader.line_num, self.next_line + start
                if end > len(lines):
                    self.open_row = "".join(lines[start:]).encode()
                    break
                if end - start > 1:
                    self._check_quotes(lines[start:end], record, row)
                if not is_blank(record):
                    if not len(record) == self.width <= self.layout.headed:
                        self._check_width(record, row, lines[end - 1])
                    kept.append(record)
                    numbers.append(row)
                start = end
        self.next_line += start
        return text_batch(kept, np.array(numbers, np.int64), self.positions)

    def _check_quotes(self, lines: Sequence[str], record: Sequence[str], row: int) -> None:
        """Refuse a cell of several lines that is really rows caught between two stray quotes."""
        separator = self.layout.separator
        try:
            with records(lines, separator, strict=True) as reader:
                next(reader)
        except QuoteError:
            stray = True
        else:
            # Ditto marks are valid CSV, but leave lines that are each a whole row.
            ends = {"\n", separator}
            bare = any("\n" in cell and {cell[0], cell[-1]} <= ends for cell in record)
            stray = bare and all(line.count(separator) >= self.width - 1 for line in lines)
        if stray or self._are_whole_rows(lines):
            raise InputError(
                f'Row {row} opens a quote (") that runs on to row {row + len(lines) - 1} and hides '
                "the rows between. Remove the quote.",
                "data",
            )

    def _are_whole_rows(self, lines: Sequence[str]) -> bool:
        """Return whether each line alone is as wide as the table, and a column has numbers."""
        rows = [line.replace('"', "").split(self.layout.separator) for line in lines]
        rows = [row for row in rows if not is_blank(row)]
        if len(rows) < 2 or any(len(row) != self.width for row in rows):
            return False
        # Prose between two commas is neither a number nor missing.
        return any(
            all(map(str.strip, (cells[0], cells[-1])))
            and any(map(is_number, cells))
            and all(is_number(x) or x.strip().casefold() in MISSING_WORDS for x in cells)
            for cells in zip(*rows, strict=True)
        )

    def _check_width(self, record: Sequence[str], row: int, line: str) -> None:
        shown, separator, headed = line.strip()[:200], self.layout.separator, self.layout.headed
        # Cells under empty headings are remarks, unless a stray comma has put them there.
        most = min(headed, self.width) if separator == "," else headed
        found = f"Row {row} has {counted(len(record), 'field')}, but the header has {most}"
        if len(record) > max(most, self.width) or not is_blank(record[most:]):
            is_first = row == self.layout.header_lines + 1 and len(record) == most + 1
            raise InputError(
                f"{found}: {shown!r}. Put quotes around any cell that holds a {separator!r}, or "
                f"give every column a heading.{f' {ROW_NAMES_FIX}' if is_first else ''}",
                "data",
            )
        if len(record) >= min(headed, self.width):
            return
        if self.layout.aligned:
            raise InputError(
                f"{found}: {shown!r}. Where spaces separate the columns, write NA in a blank cell "
                "and put quotes around a name that holds a space.",
                "data",
            )
        if not line.endswith("\n") and not self.short_rows:
            raise InputError(
                f"{found}, and the file ends there: {shown!r}. If the file is cut short, save or "
                "download it again; if that row is a remark, delete it.",
                "data",
            )
        self.short_rows += 1
        self.first_short_row = self.first_short_row or row
