"""The separator, header and width of delimited text, found from its first lines."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from rocwise.core.errors import InputError
from rocwise.data.files.content import Content
from rocwise.data.files.header import (
    LEADING_ROWS,
    column_names,
    doubt_error,
    find_header,
    header_notes,
    is_blank,
    named_header,
    names_found,
)
from rocwise.data.files.lines import LONGEST_LINE

QuoteError = csv.Error
_LIMIT_LOCK = threading.RLock()

# Of separators that fit equally well, the first is the least likely to be part of a cell.
SEPARATORS = "\t;|,"
MOST_COLUMNS = 100_000
ROW_NAMES_FIX = "If R wrote the file, write it with row.names = FALSE."

# The header of R's write.table, under which two spaces in a row hold a blank cell.
_SPACED_HEADER = re.compile(r'"[^"]*"( "[^"]*")+\n')


@dataclass(frozen=True, slots=True)
class Layout:
    """`names` has one entry for each field of a row. The data follow `header_lines` lines.

    `headed` is the number of fields under the header, which may end in more or fewer separators
    than the rows. `aligned` says that any run of spaces separates. `doubt` is the error to raise
    if this layout is the best. `is_titled` says that there is a title, but no header.
    """

    separator: str
    names: Sequence[str]
    header_lines: int
    headed: int
    aligned: bool
    assumed: Sequence[str]
    doubt: InputError | None
    is_titled: bool


@contextmanager
def records(lines: Sequence[str], separator: str, *, strict: bool = False) -> Iterator[Any]:
    """Give a reader that splits as a spreadsheet does: a quote counts only at a field's start."""
    # The limit on a cell's length is the whole process's, so it is raised only meanwhile.
    with _LIMIT_LOCK:
        usual = csv.field_size_limit(2 * LONGEST_LINE)
        try:
            yield csv.reader(
                lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict
            )
        finally:
            csv.field_size_limit(usual)


def single_spaced(block: bytes) -> bytes:
    """Return lines with one space between their fields, and none around them."""
    return b"\n".join(b" ".join(line.split()) for line in block.split(b"\n"))


def split_lines(block: bytes, most: int | None = None) -> list[str]:
    """Return the lines of a block with their ends. `str.splitlines` would split at more."""
    return [line[0].decode() for line in islice(re.finditer(rb"[^\n]*\n|[^\n]+", block), most)]


def find_layout(content: Content, prefix: bytes, wanted: Sequence[str], row: int | None) -> Layout:
    """Return the layout under which a leading row holds the wanted names, or the likeliest.

    `row` is the header's, if the user has named it.
    """
    lines = split_lines(prefix, 1000 + (row or 0))
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0] if lines else "", re.IGNORECASE):
        lines[0] = "\n"
    separators = declared[1] if declared and declared[1] in SEPARATORS else SEPARATORS
    if lines and _SPACED_HEADER.fullmatch(lines[0]):
        separators = " "
    present = [mark for mark in separators if any(mark in line for line in lines)]
    if any(line.count(mark) >= MOST_COLUMNS for line in lines for mark in present):
        raise InputError(
            f"{content.name} has over {MOST_COLUMNS:,} columns. Save only those you need.", "data"
        )
    fit, layout = max(
        (_candidate(content, lines, mark, wanted, row) for mark in present or separators[-1]),
        key=lambda candidate: candidate[0],
    )
    # Spaces are part of a cell wherever another separator makes a table, unless what it takes for
    # a title is the header.
    if separators == SEPARATORS and (not fit.is_table or layout.is_titled):
        spaced = split_lines(single_spaced("".join(lines).encode()))
        if all(line.count(" ") < MOST_COLUMNS for line in spaced):
            other, aligned = _candidate(content, spaced, " ", wanted, row, aligned=True)
            if other.found > fit.found or (other.is_table and other.found == fit.found):
                layout = aligned
    if layout.doubt:
        raise layout.doubt
    return layout


class _LayoutFit(NamedTuple):
    """How well a layout fits, the weightiest first. `regular` is a share of the rows."""

    found: int
    is_table: bool
    has_columns: bool
    regular: float
    earliness: int


def _candidate(
    content: Content,
    lines: Sequence[str],
    separator: str,
    wanted: Sequence[str],
    named_row: int | None,
    *,
    aligned: bool = False,
) -> tuple[_LayoutFit, Layout]:
    """Return the layout under one separator, and how well it fits."""
    # Each row with its first line and its last.
    sample, end = [], 0
    with records(lines, separator) as reader:
        for cells in reader:
            if not is_blank(cells):
                sample.append((cells, end + 1, reader.line_num))
            end = reader.line_num
            if len(sample) >= 2 * LEADING_ROWS + (named_row or 0):
                break
    if not sample:
        raise content.empty()
    rows, starts, lasts = zip(*sample, strict=True)
    found = find_header(rows, wanted) if named_row is None else named_header(starts, named_row)
    at, body = found.at, rows[found.body :]
    if at is None:
        header, row, header_lines = (
            [""] * Counter(map(len, body)).most_common(1)[0][0],
            0,
            starts[found.titles] - 1,
        )
    else:
        header, row, header_lines = list(found.joined or rows[at]), starts[at], lasts[at]
    doubt = doubt_error(row) if found.in_doubt else None
    names = [cell.strip() for cell in header]
    widths = Counter(map(len, body)) or Counter([len(names)])
    width = widths.most_common(1)[0][0]
    if aligned and names[0] == "#" and width == len(names) - 1:
        # NumPy's savetxt writes its header as a comment.
        del names[0]
    elif width == len(names) + 1 and len(widths) == 1:
        quoted = all(lines[line - 1].startswith('"') for line in lasts[at:])
        firsts, is_filled = [row[0] for row in body], any(row[-1].strip() for row in body)
        if _are_row_names(firsts, separator, quoted=quoted, is_filled=is_filled):
            # R's write.table gives the row names no heading, not even an empty one.
            names.insert(0, "")
            if not is_filled:
                doubt = InputError(
                    f"The rows of {content.name} have one field more than the header: either they "
                    f"start with a row name, or they end with a spare {separator!r}. Add one at "
                    f"that end of the header. {ROW_NAMES_FIX}",
                    "data",
                )
    headed = len(names)
    # Bare decimal commas and a blank last column look the same, but leave whole numbers shorter.
    is_mixed = separator == "," and headed in widths
    if width > headed and not is_mixed and all(is_blank(row[headed:]) for row in body):
        names += [""] * (width - headed)
    elif is_blank(names[width:]):
        names = names[:width]
    regular = widths[len(names)] / widths.total()
    several = len(names) > 1
    fit = _LayoutFit(
        names_found(header, wanted), several and regular > 0.5, several, regular, -max(row, 1)
    )
    assumed = (
        header_notes(header, body, row, wanted, starts[found.titles]) if named_row is None else []
    )
    names = column_names(names, body)
    return fit, Layout(
        separator, names, header_lines, headed, aligned, assumed, doubt, found.titles > 0
    )


def _are_row_names(cells: Sequence[str], separator: str, *, quoted: bool, is_filled: bool) -> bool:
    """Return whether the first cells of rows with one field too many look like R's row names."""
    if len(set(cells)) < len(cells):
        return False
    # R does not quote a date and time, so a space can add a field too.
    if quoted and separator != " ":
        return True
    if not is_filled:
        return list(cells) == [str(number + 1) for number in range(len(cells))]
    # A bare decimal comma would also add a field to every row.
    return separator != "," and all(map(str.isdecimal, cells))
