"""How a cell reads, the same in every format. Numbers are ASCII, for any console."""

import math
import numbers
import re
from collections.abc import Sequence

from rocwise.core.errors import counted, listing
from rocwise.core.version import VERSION
from rocwise.document import Cell, Exact, Figure, Interval, Provenance, PValue, Table

UNDEFINED = "undefined"

# Closer than this, relative to their size, two numbers differ by floating-point rounding alone.
_NOISE = 1e-13
_MOST_DECIMALS = 15
# Terminal controls, what XML cannot hold, and overrides that would reverse the numbers beside them.
_CONTROLS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
)
_OPERATORS = re.compile(r"(?<!\S)[<>]=(?!\S)")


def clean(text: str) -> str:
    """Return text on one line: breaks and tabs become spaces, other controls their escapes."""
    return _CONTROLS.sub(
        lambda found: " " if found[0] in "\t\n\r" else ascii(found[0]).strip("'"), text
    )


def typeset(text: str) -> str:
    """Return clean text for print, in which a cutoff's `>=` or `<=` is one sign."""
    return _OPERATORS.sub(lambda found: "≥" if found[0] == ">=" else "≤", clean(text))


def in_words(items: Sequence[str], most: int = 20) -> str:
    """Join items as a sentence does."""
    if not 1 < len(items) <= most:
        return listing(items, most)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def capitalised(words: str) -> str:
    """Return words as the start of a sentence. Unlike `str.capitalize`, it lowers no letter."""
    return words[:1].upper() + words[1:]


def caption(figure: Figure) -> tuple[str, str]:
    """Return a figure's title as a sentence, and its caption."""
    title = shorten(clean(figure.title), 200).rstrip(".") + "."
    return title, shorten(clean(figure.caption).strip(), 800)


def origin_lines(origin: Provenance) -> list[str]:
    """Return the version and the seed, then each table that was read, with its rows and digest."""
    seed = "" if origin.seed is None else f" and seed {origin.seed}"
    lines = [f"Computed with rocwise {VERSION}{seed}."]
    for name, rows, sha256 in origin.tables:
        digest = f", SHA-256 {sha256}" if sha256 else ""
        lines.append(f"Input: {shorten(clean(name), 200)}, {counted(rows, 'row')}{digest}.")
    return lines


def shorten(text: str, most: int) -> str:
    """Return at most `most` characters, keeping both ends, where similar names differ."""
    if len(text) <= most:
        return text
    tail = (most - 3) // 3
    return f"{text[: most - 3 - tail]}...{text[len(text) - tail :]}"


def decimals_for(value: float, decimals: int) -> int:
    """Return the decimals, `decimals` or more, that keep `value` from reading as 0, 1 or -1."""
    size = abs(value)
    if 0 < size < 0.001:
        return max(decimals, 1 - math.floor(math.log10(size)))
    while decimals < _MOST_DECIMALS and abs(size - 1) > _NOISE and round(size, decimals) == 1:
        decimals += 1
    return decimals


def number(value: float | None, decimals: int = 3) -> str:
    """Return a measured number with at least `decimals` decimals, or as a power of ten."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    if abs(value) >= 1e12 or 0 < abs(value) < min(1e-6, 10.0**-decimals):
        return f"{value:.2e}"
    return f"{value + 0.0:,.{decimals_for(value, decimals)}f}"


def interval_decimals(cell: Interval) -> int:
    """Return the decimals at which the limits of an interval differ from each other."""
    if cell.low is None or cell.high is None:
        return cell.decimals
    width = cell.high - cell.low
    if not _NOISE * max(abs(cell.low), abs(cell.high)) < width < math.inf:
        return cell.decimals
    # Tiny limits that are far apart read better as powers of ten.
    if max(abs(cell.low), abs(cell.high)) < min(1e-6, 10 * width):
        return cell.decimals
    return max(cell.decimals, math.ceil(-math.log10(width / 2)))


def interval(cell: Interval, *, before: str = "", after: str = "") -> str:
    """Return `0.731 (0.619 to 0.820)`, or the estimate alone when it has no limits.

    `before` and `after` stand beside the limits, within the parentheses.
    """
    parts = (cell.value, cell.low, cell.high)
    scale = max((abs(part) for part in parts if part and math.isfinite(part)), default=0.0)
    decimals = interval_decimals(cell)
    value, low, high = (
        number(0.0 if part and abs(part) < _NOISE * min(scale, 1) else part, decimals)
        for part in parts
    )
    return value if low == high == UNDEFINED else f"{value} ({before}{low} to {high}{after})"


def p_value(value: float | None) -> str:
    """Return a p-value that never reads as 0, nor as a usual threshold that it is not."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if value < 1e-4:
        return "<0.0001"
    decimals = 5 if value < 0.001 else 4 if value < 0.01 else 3
    while decimals < 8 and value != round(value, decimals) in (0.001, 0.01, 0.05):
        decimals += 1
    return f"{value:.{decimals}f}"


def p_words(value: float | None) -> str:
    """Return a p-value for a sentence, such as `p = 0.012`."""
    text = p_value(value)
    return f"p < {text[1:]}" if text[0] == "<" else f"p = {text}"


def exact(value: float) -> str:
    """Return the shortest text that reads back as `value`."""
    if isinstance(value, numbers.Integral):
        return str(int(value))
    return UNDEFINED if math.isnan(value) else str(value).removesuffix(".0")


def cell_text(cell: Cell) -> str:
    """Return any cell as one line of plain text."""
    if isinstance(cell, str):
        return clean(cell)
    if isinstance(cell, Interval):
        return interval(cell)
    if isinstance(cell, PValue):
        return p_value(cell.value)
    if isinstance(cell, Exact):
        return exact(cell.value)
    if isinstance(cell, numbers.Integral):
        return f"{int(cell):,}"
    return number(cell)


def cell_lines(cell: Cell, *, stacked: bool) -> list[str]:
    """Return a cell's text. If `stacked`, an interval's limits have their own line."""
    text = cell_text(cell)
    return (
        text.replace(" (", "\n(").split("\n") if stacked and isinstance(cell, Interval) else [text]
    )


def numeric_columns(table: Table) -> list[bool]:
    """Say which columns hold numbers, and so line up on the right."""
    return [
        index > 0 and any(not isinstance(row[index], str) for row in table.rows)
        for index in range(len(table.headings))
    ]


def split_columns(sizes: Sequence[int], width: int, gap: int) -> list[list[int]]:
    """Share columns among tables that fit the width. Each begins with the first column."""
    parts = [[0]]
    for index in range(1, len(sizes)):
        used = sum(sizes[each] + gap for each in parts[-1])
        if len(parts[-1]) > 1 and used + sizes[index] > width:
            parts.append([0])
        parts[-1].append(index)
    return parts
