"""Where the rows of an analysis came from, and which were left out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocwise.core.arrays import Array
from rocwise.core.errors import counted, listing
from rocwise.document import InputTable
from rocwise.render.text import clean

_ROWS_IN_JSON = 10_000
_ROWS_IN_TEXT = 8
# The parts of an `Exclusion.reason`. A column's own name may hold " is ".
REASON = re.compile(
    r"(?P<column>.*?) is (?P<state>missing|indeterminate|neither positive nor negative.*)", re.S
)


@dataclass(frozen=True, repr=False, eq=False)
class Exclusion:
    """Rows that were left out for one reason.

    Attributes
    ----------
    reason, count
        Why, and how many rows.
    rows
        Their numbers as the file shows them, or positions from 0 for data in memory. Empty for
        lazy data. `to_dict` lists the first 10,000.
    by_outcome
        How many of them had each outcome. Rows without one are not among these.
    """

    reason: str
    count: int
    rows: Array
    by_outcome: Mapping[str, int] = field(default_factory=dict)

    @property
    def note(self) -> str:
        where = ""
        if len(self.rows):
            more = ", ..." if self.count > _ROWS_IN_TEXT else ""
            where = (
                f" (row{'s' if self.count > 1 else ''} {listing(self.rows[:_ROWS_IN_TEXT])}{more})"
            )
        note = f"Dropped {counted(self.count, 'row')} where {self.reason}{where}."
        outcomes = listing(f"{n:,} with {label!r}" for label, n in self.by_outcome.items())
        return f"{note} By outcome: {outcomes}." if outcomes else note

    def to_dict(self) -> dict[str, Any]:
        rows = self.rows[:_ROWS_IN_JSON].tolist()
        found = {"reason": self.reason, "count": self.count, "rows": rows}
        return found | {"by_outcome": dict(self.by_outcome)}

    def __repr__(self) -> str:
        return clean(self.note)


@dataclass(frozen=True, kw_only=True)
class RowAccount:
    """The rows of an analysis. `frequency`, `sample_weight` and `cluster` name columns.

    `columns` has every column in use, with any labels that can be printed.
    """

    exclusions: tuple[Exclusion, ...] = ()
    remarks: tuple[str, ...] = ()
    frequency: str | None = None
    sample_weight: str | None = None
    cluster: str | None = None
    files: tuple[Path, ...] = ()
    table: InputTable | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)

    @property
    def n_dropped(self) -> int:
        return sum(exclusion.count for exclusion in self.exclusions)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(exclusion.note for exclusion in self.exclusions), *self.remarks)

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self.files
