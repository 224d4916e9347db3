"""Who was analysed and who was left out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocwise.arrays import Array
from rocwise.document import Cell, Document, Section
from rocwise.errors import counted, listing
from rocwise.results.base import Result

_ROWS_IN_JSON = 10_000
_ROWS_IN_TEXT = 8


@dataclass(frozen=True, repr=False, eq=False)
class Exclusion(Result):
    """Rows that were left out for one reason.

    Attributes
    ----------
    reason, count
        Why, and how many rows.
    rows
        Their numbers as the file shows them, or positions from 0 for data in memory. Empty for
        lazy data. `to_dict` lists the first 10,000.
    """

    reason: str
    count: int
    rows: Array

    @property
    def note(self) -> str:
        where = ""
        if len(self.rows):
            more = ", ..." if self.count > _ROWS_IN_TEXT else ""
            where = f" (row{'s' * (self.count > 1)} {listing(self.rows[:_ROWS_IN_TEXT])}{more})"
        return f"Dropped {counted(self.count, 'row')} where {self.reason}{where}."

    def to_dict(self) -> dict[str, Any]:
        rows = self.rows[:_ROWS_IN_JSON].tolist()
        return {"reason": self.reason, "count": self.count, "rows": rows}

    def to_document(self) -> Document:
        return Document(title="", sections=[Section("", [self.note])])


@dataclass(frozen=True)
class Sample:
    """The rows of an analysis, described. Apart from the classes, the strings name columns."""

    truth: str
    positive: str
    negative: str
    exclusions: tuple[Exclusion, ...] = ()
    remarks: tuple[str, ...] = ()
    frequency: str | None = None
    sample_weight: str | None = None
    cluster: str | None = None
    files: tuple[Path, ...] = ()

    @property
    def n_dropped(self) -> int:
        return sum(exclusion.count for exclusion in self.exclusions)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(exclusion.note for exclusion in self.exclusions), *self.remarks)

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self.files

    def facts(self, n_positive: int, n_negative: int) -> list[tuple[str, Cell]]:
        return [
            ("Outcome", self.truth),
            ("Positive class", f"{self.positive} (n = {n_positive:,})"),
            ("Negative class", f"{self.negative} (n = {n_negative:,})"),
            *self.design_facts(),
        ]

    def design_facts(self) -> list[tuple[str, Cell]]:
        design = {
            "Subjects per row": self.frequency,
            "Sampling weights": self.sample_weight,
            "Clusters": self.cluster,
        }
        facts: list[tuple[str, Cell]] = [(label, name) for label, name in design.items() if name]
        return [*facts, ("Rows dropped", self.n_dropped)]

    def methods(self, n_positive: int, n_negative: int) -> list[str]:
        return [
            f"The reference standard was {self.truth}: {n_positive:,} positive ({self.positive}) "
            f"and {n_negative:,} negative ({self.negative}) observations were analysed.",
            *self.design_methods(),
        ]

    def design_methods(self) -> list[str]:
        reasons = "; ".join(f"{each.count:,} where {each.reason}" for each in self.exclusions)
        sentences = [
            f"Rows were left out, with no imputation: {reasons}."
            if reasons
            else "No row was left out."
        ]
        if self.sample_weight:
            sentences.append(
                f"Rows were weighted by {self.sample_weight}, with variances by linearisation. "
                "Where weights differ within a class, default and bootstrap intervals allow for a "
                "heavy row that was not sampled, by rocwise's own rule (after Fay and Feuer 1997)."
            )
        if self.cluster:
            sentences.append(
                f"Variances allow for clustering by {self.cluster} (Obuchowski 1997). Default and "
                "bootstrap intervals also correct for large clusters (Mancl and DeRouen 2001) and "
                "use Student's t, on rocwise's own degrees of freedom from Kish's number of them."
            )
        if self.sample_weight or self.cluster:
            sentences.append("Proportions use effective sample sizes (Korn and Graubard 1998).")
        return sentences
