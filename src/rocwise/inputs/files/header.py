"""Which of a sheet's or text file's leading rows is the header."""

import re
from collections.abc import Sequence

from rocwise.inputs.series import name_key

# The header must be among this many rows that are not blank.
LEADING_ROWS = 50

_NUMBER = re.compile(r"[\W\d]*(\d[eE][-+]?\d+)?")


def is_blank(row: Sequence[str]) -> bool:
    return not any(map(str.strip, row))


def is_word(cell: str) -> bool:
    return not _NUMBER.fullmatch(cell)


def names_found(row: Sequence[str], wanted: Sequence[str]) -> int:
    """Count the wanted names that a row holds."""
    keys = {name_key(cell) for cell in set(row) if len(cell) < 1000}
    return sum(name_key(name) in keys for name in wanted)


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """Return the first row that holds the wanted names, or else the one most like a header."""
    rows = rows[:LEADING_ROWS]
    found = []
    for row in rows if wanted else ():
        found.append(names_found(row, wanted))
        if found[-1] == len(wanted):
            return len(found) - 1
    if any(found):
        return found.index(max(found))
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    widest = max(map(len, filled))
    likeness = []
    for row, cells in zip(rows, filled, strict=True):
        words = sum(map(is_word, cells))
        # A column of row names has no heading.
        likeness.append(words + (words == len(cells) > 1 and not row[0].strip()))
        if words < len(cells) == widest and max(likeness) > widest / 2:
            break
    return likeness.index(max(likeness))
