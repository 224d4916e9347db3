"""The separator, header and width of delimited text, found from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from rocwise.errors import InputError
from rocwise.inputs.files.header import LEADING_ROWS, find_header, is_blank, names_found
from rocwise.inputs.files.lines import LONGEST_LINE

if TYPE_CHECKING:
    from _csv import Reader

# Of separators that fit equally well, the first is the least likely to be part of a cell.
SEPARATORS = "\t;|,"
MOST_COLUMNS = 100_000


@dataclass(frozen=True, slots=True)
class Layout:
    """`names` has one entry for each field of a row. The data follow `header_lines` lines."""

    separator: str
    names: Sequence[str]
    header_lines: int


def records(lines: Sequence[str], separator: str, *, strict: bool = False) -> "Reader":
    """Split lines as a spreadsheet does: a quote counts only at the start of a field."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def split_lines(block: bytes, most: int | None = None) -> list[str]:
    """Return the lines of a block with their ends. `str.splitlines` would split at more."""
    return [line[0].decode() for line in islice(re.finditer(rb"[^\n]*\n|[^\n]+", block), most)]


def find_layout(name: str, prefix: bytes, wanted: Sequence[str]) -> Layout:
    """Return the layout under which a leading row holds the wanted names, or the likeliest."""
    lines = split_lines(prefix, 1000)
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0] if lines else "", re.IGNORECASE):
        lines[0] = "\n"
    separators = declared[1] if declared and declared[1] in SEPARATORS else SEPARATORS
    present = [mark for mark in separators if any(mark in line for line in lines)]
    if any(line.count(mark) >= MOST_COLUMNS for line in lines for mark in present):
        raise InputError(
            f"{name} has over {MOST_COLUMNS:,} columns. Save only those you need.", "data"
        )
    candidates = [_candidate(lines, mark, wanted) for mark in present or separators[-1]]
    found = [candidate for candidate in candidates if candidate]
    if len(found) < len(candidates):
        raise InputError(f"{name} is empty. Save or export it again.", "data")
    return max(found, key=lambda candidate: candidate[0])[1]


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
    if width == len(names) + 1 and len(widths) == 1:
        quoted = all(lines[line - 1].startswith('"') for _, line in sample[at:])
        if quoted and len({row[0] for row in body}) == len(body) and any(r[-1] for r in body):
            # R's write.table gives the row names no heading, not even an empty one.
            names.insert(0, "")
    if width > len(names) and all(is_blank(row[len(names) :]) for row in body):
        names += [""] * (width - len(names))
    elif width < len(names) and is_blank(names[width:]):
        named = [len(row) for row in body if not is_blank(row[width:])]
        # Cells under the empty headings are remarks, unless a stray comma has put them there.
        names = names if named and separator != "," else names[:width]
    regular = widths[len(names)] / widths.total()
    fit = (names_found(header, wanted), len(names) > 1 and regular > 0.5, len(names) > 1, regular)
    return (*fit, -header_lines), Layout(separator, names, header_lines)
