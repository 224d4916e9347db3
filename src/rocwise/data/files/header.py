"""Which of a sheet's or text file's leading rows is the header, if any is."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rocwise.core.errors import InputError
from rocwise.data.names import MISSING_WORDS, name_key

# The header must be among this many rows that are not blank, unless the user names it.
LEADING_ROWS = 50

_NUMBER = re.compile(r"[\W\d]*(\d[eE][-+]?\d+)?|\W*(?i:inf)")
_CODE = re.compile(r"[^\W\d]+[-_ ]?\d+")
_NUMBERED = re.compile(r"column\d+")
_COLUMNS_JUDGED = 200


class Header(NamedTuple):
    """The place of the header among the leading rows, or `None` if there is none.

    `in_doubt` is set for a row such as `0,1`, which pandas writes as a header. Without a header,
    `titles` counts the rows above the data. `joined` has the names of a header in two rows, of
    which `at` is the lower.
    """

    at: int | None
    in_doubt: bool = False
    titles: int = 0
    joined: Sequence[str] = ()

    @property
    def body(self) -> int:
        return self.titles if self.at is None else self.at + 1


def is_blank(row: Sequence[str]) -> bool:
    return not any(map(str.strip, row))


def is_word(cell: str) -> bool:
    return not _NUMBER.fullmatch(cell)


def is_number(cell: str) -> bool:
    return not is_word(cell) and any(map(str.isdecimal, cell))


def is_numbered(name: str) -> bool:
    """Return whether a name is one that a column without a heading gets."""
    return _NUMBERED.fullmatch(name_key(name)) is not None


def names_found(row: Sequence[str], wanted: Sequence[str]) -> int:
    """Count the wanted names that a row holds."""
    keys = {name_key(cell) for cell in set(row) if len(cell) < 1000}
    return sum(name_key(name) in keys for name in wanted)


def header_row(header: int | str | None) -> int | None:
    """Return the option as a row number, which is 0 for no header."""
    text = str(header).strip().lower()
    if header is None or text == "none":
        return None if header is None else 0
    if not re.fullmatch(r"[1-9]\d{0,5}", text):
        raise InputError(
            f"`header` is {header!r}. Set it to the number of the row with the column names, "
            "counted from 1, or to 'none'.",
            "header",
        )
    return int(text)


def named_header(numbers: Sequence[int], row: int) -> Header:
    """Return the header that the user named, given the numbers of the rows that are not blank."""
    if row and row not in numbers:
        raise InputError(
            f"`header` is {row}, but that row is blank or beyond the file's first rows. Count the "
            "rows from 1, blank ones too.",
            "header",
        )
    return Header(numbers.index(row) if row else None)


def doubt_error(row: int) -> InputError:
    return InputError(
        f"Row {row} counts 0, 1, ..., so it may hold column names or data. "
        f"Set `header` to {row} or to 'none'.",
        "header",
    )


class _Row:
    """A row's cells, each judged by the column below it. A cell over nothing is part of a title."""

    def __init__(self, rows: Sequence[Sequence[str]], at: int) -> None:
        row = rows[at]
        self.numbers: list[str] = []
        self.words: list[str] = []
        # Words over numbers, words over labels that repeat, and words that are a label or an ID.
        self.over_numbers = self.over_labels = self.labels = 0
        # Numbers that are one of their column's few codes, and whether a number is missing.
        codes, self.lacks_number = 0, False
        others = [other for other in rows[at + 1 :] if other != row]
        for place, cell in enumerate(row):
            below = [x for other in others for x in other[place : place + 1] if x]
            if is_number(cell):
                self.numbers.append(cell)
                codes += cell in below and len(set(below)) <= len(below) / 2
            elif not cell:
                self.lacks_number |= bool(below) and all(map(is_number, below))
            elif below and is_word(cell) and 2 * sum(map(is_word, below)) <= len(below):
                self.words.append(cell)
                self.over_numbers += 1
            elif cell in below or (below and all(map(_CODE.fullmatch, [cell, *below]))):
                self.labels += 1
            elif below and is_word(cell):
                self.words.append(cell)
                self.over_labels += 1 < len(set(below)) <= len(below) / 2
        self.counts = len(self.numbers) > 1 and self.numbers == [
            str(number) for number in range(len(self.numbers))
        ]
        # Headings that are numbers, such as days or doses, rise.
        whole = [int(cell[:18]) for cell in self.numbers if cell.isdecimal()]
        rises = len(whole) > 1 and whole == sorted(set(whole))
        self.signs_of_data = self.labels + (0 if rises else codes + bool(self.numbers))
        # A column of row names has no heading.
        self.is_indexed = not row[0] and (self.counts or (len(self.words) > 1 and not self.numbers))
        self.likeness: float = len(set(self.words)) + self.is_indexed
        # "Site:" more likely starts a title.
        self.likeness -= sum(word.endswith(":") for word in self.words) / 2

    def header(self, at: int, wanted: Sequence[str]) -> Header:
        """Return this row as the header, unless it is data."""
        is_named = names_found(self.words, wanted) or (wanted and self.over_numbers)
        if not is_named and (
            self.signs_of_data > max(1, len(self.words))
            or (self.labels and self.lacks_number and not self.over_numbers)
        ):
            return Header(None)
        if self.over_numbers or (self.words and not self.numbers):
            return Header(at)
        if self.labels:
            return Header(None)
        if self.over_labels or self.is_indexed:
            return Header(at)
        if names_found(self.words + self.numbers * self.counts, wanted):
            return Header(at)
        return Header(at, in_doubt=True) if self.counts else Header(None if self.numbers else at)


def _joined(upper: Sequence[str], lower: Sequence[str], body: Sequence[Sequence[str]]) -> list[str]:
    """Return names such as Lee_CT, if headings that repeat stand under ones that span them."""
    counts = Counter(filter(is_word, filter(_folded, lower)))
    names, spans, over = [], Counter[str](), ""
    for at, (top, own) in enumerate(zip_longest(upper, lower, fillvalue="")):
        if counts[own] < 2:
            over = ""
            names.append(own or top)
            continue
        if not (over := top or over) or any(own in row[at : at + 1] for row in body):
            return []
        spans[over] += 1
        names.append(f"{over}_{own}")
    filled = list(filter(None, names))
    is_grid = len(spans) > 1 and min(spans.values()) > 1 and len(set(filled)) == len(filled)
    return names if is_grid else []


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """Return the header: one row, or that and the one above or below it."""
    found = _one_row(rows, wanted)
    for at in () if found.at is None else (found.at, found.at + 1):
        if 0 < at < len(rows) - 1:
            upper, lower = ([cell.strip() for cell in row] for row in rows[at - 1 : at + 1])
            if names := _joined(upper, lower, rows[at + 1 :]):
                return Header(at, joined=names)
    return found


def _one_row(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """Return the first row that holds the wanted names, or else the one most like a header."""
    wanted = [name for name in wanted if not is_numbered(name)]
    cells = [[_folded(cell) for cell in row[:_COLUMNS_JUDGED]] for row in rows]
    # Lines that start with # are comments if a header follows them. Otherwise the last may be one.
    if at := next((at for at, row in enumerate(rows) if not row[0].startswith("#")), 0):
        judged = _Row(cells, at)
        has_names = all(names_found(x, wanted) <= names_found(rows[at], wanted) for x in rows[:at])
        if has_names and judged.over_numbers and not judged.signs_of_data:
            return Header(at)
    found = []
    for row in rows[:LEADING_ROWS] if wanted else ():
        found.append(names_found(row, wanted))
        if found[-1] == len(wanted):
            break
    if any(found):
        judged = _Row(cells, at := found.index(max(found)))
        if all(map(is_word, wanted)) and not judged.labels:
            return Header(at)
        if (header := judged.header(at, wanted)).at is not None:
            return header
    filled = [sum(map(bool, row)) for row in cells]
    usual = sorted(filled)[(len(filled) - 1) // 2]
    best, likeness = Header(None), -1.0
    for at in range(min(len(rows), LEADING_ROWS)):
        judged = _Row(cells, at)
        header = judged.header(at, ())
        if header.at is None or header.in_doubt:
            if filled[at] >= usual:
                if at and header.at is None and usual > 1 and all(map(_is_title, cells[:at])):
                    return Header(None, titles=at)
                return header if likeness <= 0 else best
        # A title as wide as the table is as like a header as the header under it.
        elif judged.likeness + bool(judged.over_numbers) / 4 > likeness:
            best, likeness = header, judged.likeness
        elif (judged.numbers or judged.labels) and filled[at] >= usual:
            break
    return best


def _is_title(row: Sequence[str]) -> bool:
    return " " in row[0] and is_word(row[0]) and not any(row[1:])


def _folded(cell: str) -> str:
    text = cell.strip().casefold()
    return "" if text in MISSING_WORDS else text


def column_names(header: Sequence[str], body: Sequence[Sequence[str]], first: int = 1) -> list[str]:
    """Return the headings. A filled column without one gets its number, counted from `first`."""
    filled = {at for row in body for at, cell in enumerate(row) if cell.strip()}
    return [
        cell.strip() or (f"column {first + at}" if at in filled else "")
        for at, cell in enumerate(header)
    ]


def header_notes(
    header: Sequence[str],
    body: Sequence[Sequence[str]],
    row: int,
    wanted: Sequence[str],
    first: int,
) -> list[str]:
    """Say what was taken for granted of a header in `row`, or 0, whose table starts in `first`."""
    if not row:
        return [
            f"Row {first} looks like data, so the columns are numbered. If it holds their names, "
            f"set `header` to {first}."
        ]
    if wanted and names_found(header, wanted) == len(wanted):
        may_be_data = names_found(list(filter(is_number, header)), wanted) > 0
    else:
        may_be_data = any(
            is_number(cell) or (cell.strip() and any(x[at : at + 1] == [cell] for x in body))
            for at, cell in enumerate(header[:_COLUMNS_JUDGED])
        )
    if may_be_data:
        return [f"Row {row} is taken as the header. If it is data, set `header` to 'none'."]
    return []
