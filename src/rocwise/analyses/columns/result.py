"""What a file holds: the result of `rw.columns`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from rocwise.analyses.common.result import INTERNAL, Result
from rocwise.core.errors import counted, respell
from rocwise.document import Document, Facts, Provenance, Section, Table

ColumnKind: TypeAlias = Literal["numbers", "labels", "ordered labels", "dates", "unclear", "empty"]

_LABELS_SHOWN = 6


@dataclass(frozen=True, repr=False, kw_only=True)
class ColumnSummary(Result):
    """One column of a file.

    Attributes
    ----------
    name
        Its heading.
    kind
        `"numbers"`, `"labels"`, `"ordered labels"`, `"dates"`, `"empty"`, or `"unclear"` for a
        column that would be refused as a score; `problem` then says why.
    n_missing, n_distinct
        The missing cells, and the distinct values among the others.
    labels
        The rows that have each value, for up to 50 of the commonest. Numbers have labels only if
        there are no more than that. A wider table may list a class for each column, up to 1,000.
    low, high
        The range of numbers: text such as `"<0.08"` for a detection limit, otherwise `None`.
    """

    name: str
    kind: ColumnKind
    n_missing: int
    n_distinct: int
    labels: Mapping[str, int]
    low: float | str | None = None
    high: float | str | None = None
    problem: str | None = field(init=False)
    marked_problem: str | None = field(default=None, metadata=INTERNAL)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "problem", self.marked_problem and respell(self.marked_problem, {})
        )

    def to_document(self) -> Document:
        """Describe this result for every output format."""
        return Document(title="", sections=[_section([self])], notes=_problems([self]))

    def describe_values(self) -> str:
        if self.low is not None and self.high is not None and self.n_distinct > _LABELS_SHOWN:
            ends = (x if isinstance(x, str) else f"{x:.7g}" for x in (self.low, self.high))
            return " to ".join(ends)
        shown = [f"{label[:40]} ({count:,})" for label, count in self.labels.items()]
        if self.n_distinct > _LABELS_SHOWN:
            return ", ".join([*shown[:3], f"... {self.n_distinct:,} in all"])
        return ", ".join(shown)


def _section(columns: Sequence[ColumnSummary]) -> Section:
    rows = [(each.name, each.kind, each.describe_values(), each.n_missing) for each in columns]
    return Section("", [Table(("Column", "Kind", "Values", "Missing"), rows)])


def _problems(columns: Sequence[ColumnSummary]) -> list[str]:
    return [column.marked_problem for column in columns if column.marked_problem]


@dataclass(frozen=True, repr=False, kw_only=True)
class Overview(Result):
    """The columns of a file, and a first analysis to try on them.

    Attributes
    ----------
    file, sheet, sheets
        The file's name; for a workbook, the sheet that was read and the names of all.
    n_rows, complete
        The rows described, and whether they are all. Of a very large file they are the first.
    columns
        A `ColumnSummary` for each column that has a heading or is filled.
    preview
        The first ten rows as text, with one cell for each of `columns`.
    analysis, arguments
        The analysis that the columns suggest, such as "survival", or `None`; and its keywords.
    truth, score, positive
        Those of the `arguments` that are one column or label, or `None`. `positive` is set only
        when the labels need it, and is then merely the likelier one.
    command
        That suggestion as a command to paste, or empty if there is none that would run.
    notes, reader_notes
        What to know of the file and of the suggestion; and of the file alone.
    """

    file: str
    sheet: str | None
    sheets: Sequence[str]
    n_rows: int
    complete: bool
    columns: Sequence[ColumnSummary]
    preview: Sequence[Sequence[str]]
    analysis: str | None
    arguments: Mapping[str, Any]
    truth: str | None
    score: str | None
    positive: str | None
    command: str
    notes: Sequence[str]
    reader_notes: Sequence[str]
    _code: str = field(default="")

    def to_document(self) -> Document:
        """Describe this result for every output format."""
        rows = ("" if self.complete else "the first ") + counted(self.n_rows, "row")
        sections = [_section(self.columns)]
        if len(self.sheets) > 1:
            others = ", ".join(name for name in self.sheets if name != self.sheet)
            sections.insert(0, Section("", [Facts([("Sheet", self.sheet), ("Others", others)])]))
        return Document(
            title=f"{self.file}: {rows}, {counted(len(self.columns), 'column')}",
            sections=sections,
            notes=[*_problems(self.columns), *self.notes],
            provenance=Provenance(self.command, self._code),
        )

    def __repr__(self) -> str:
        start = f"\n\nTo start from:\n  {self._code.splitlines()[-1]}" if self._code else ""
        return super().__repr__() + start
