"""The separator, header and width of delimited text, found from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from rocwise.errors import InputError
from rocwise.inputs.files.content import Content
from rocwise.inputs.files.header import LEADING_ROWS, find_header, is_blank, names_found
from rocwise.inputs.files.lines import LONGEST_LINE

if TYPE_CHECKING:
    from _csv import Reader

# Of separators that fit equally well, the first is the least likely to be part of a cell.
SEPARATORS = "\t;|,"
MOST_COLUMNS = 100_000
ROW_NAMES_FIX = "If R wrote the file, write it with row.names = FALSE."

# The header of R's write.table. Anywhere else a space is part of a cell.
_SPACED_HEADER = re.compile(r'"[^"]*"( "[^"]*")+\n')


@dataclass(frozen=True, slots=True)
class Layout:
    """`names` has one entry for each field of a row. The data follow `header_lines` lines.

    `headed` is the number of fields under the header, which may end in more or fewer separators
    than the rows. `in_doubt` is set if the rows may as well start with names as end with a blank.
    """

    separator: str
    names: Sequence[str]
    header_lines: int
    headed: int
    in_doubt: bool


def records(lines: Sequence[str], separator: str, *, strict: bool = False) -> "Reader":
    """Split lines as a spreadsheet does: a quote counts only at the start of a field."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def split_lines(block: bytes, most: int | None = None) -> list[str]:
    """Return the lines of a block with their ends. `str.splitlines` would split at more."""
    return [line[0].decode() for line in islice(re.finditer(rb"[^\n]*\n|[^\n]+", block), most)]


def find_layout(content: Content, prefix: bytes, wanted: Sequence[str]) -> Layout:
    """Return the layout under which a leading row holds the wanted names, or the likeliest."""
    lines = split_lines(prefix, 1000)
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
    candidates = [_candidate(lines, mark, wanted) for mark in present or separators[-1]]
    found = [candidate for candidate in candidates if candidate]
    if len(found) < len(candidates):
        raise content.empty()
    layout = max(found, key=lambda candidate: candidate[0])[1]
    if layout.in_doubt:
        raise InputError(
            f"The rows of {content.name} have one field more than the header: either they start "
            f"with a row name, or they end with a spare {layout.separator!r}. Add one at that end "
            f"of the header. {ROW_NAMES_FIX}",
            "data",
        )
    return layout


def _candidate(
    lines: Sequence[str], separator: str, wanted: Sequence[str]
) -> tuple[tuple[float, ...], Layout] | None:
    """Return the layout under one separator, and how well it fits."""
    reader = records(lines, separator)
    numbered = ((row, reader.line_num) for row in reader if not is_blank(row))
    sample = list(islice(numbered, 2 * LEADING_ROWS))
    if not sample:
        return None
    at = find_header([row for row, _ in sample], wanted)
    (header, header_lines), body = sample[at], [row for row, _ in sample[at + 1 :]]
    names = [cell.strip() for cell in header]
    widths = Counter(map(len, body)) or Counter([len(names)])
    width = widths.most_common(1)[0][0]
    in_doubt = False
    if width == len(names) + 1 and len(widths) == 1:
        quoted = all(lines[line - 1].startswith('"') for _, line in sample[at:])
        firsts, is_filled = [row[0] for row in body], any(row[-1].strip() for row in body)
        if _are_row_names(firsts, separator, quoted=quoted, is_filled=is_filled):
            # R's write.table gives the row names no heading, not even an empty one.
            names.insert(0, "")
            in_doubt = not is_filled
    headed = len(names)
    # Bare decimal commas and a blank last column look the same, but leave whole numbers shorter.
    is_mixed = separator == "," and headed in widths
    if width > headed and not is_mixed and all(is_blank(row[headed:]) for row in body):
        names += [""] * (width - headed)
    elif is_blank(names[width:]):
        names = names[:width]
    regular = widths[len(names)] / widths.total()
    fit = (names_found(header, wanted), len(names) > 1 and regular > 0.5, len(names) > 1, regular)
    return (*fit, -header_lines), Layout(separator, names, header_lines, headed, in_doubt)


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
