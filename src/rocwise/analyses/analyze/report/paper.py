"""What the parts of a report are written from, and the words and the layout that they share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.curve_report import CurveReport
from rocwise.analyses.common.estimate import percent
from rocwise.analyses.common.names import Names
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.cutoff.validation import has_choice
from rocwise.analyses.differences.pairs import Pair
from rocwise.document import Cell, Table, subheading

# More columns than this do not fit a page, so each becomes a row.
_MOST_SIDE_BY_SIDE = 6


@dataclass(frozen=True)
class Paper:
    """`has_outcome` is false where each class is a column of its own, of counts or of scores."""

    first: AnalysedTable
    test: AnalysedTable | None
    level: float
    has_outcome: bool
    resamples: int
    names: Names = field(default_factory=Names)
    # The column and the label, if these are the rows of one group.
    subgroup: tuple[str, str] | None = None

    @property
    def cohorts(self) -> Mapping[str, AnalysedTable]:
        """The tables by their name, which is empty if there is only one."""
        if self.test is None:
            return {"": self.first}
        return {"Derivation": self.first, "Validation": self.test}

    @property
    def decisive(self) -> AnalysedTable:
        """The table that conclusions rest on: the validation set if there is one."""
        return self.test or self.first

    @property
    def noun(self) -> str:
        return "observation" if self.first.sample.cluster else "subject"

    @property
    def counts_rows(self) -> bool:
        """Whether a row of the data is one of those analysed, so that exclusions add to them."""
        return self.has_outcome and not self.first.sample.frequency

    @property
    def in_parentheses(self) -> str:
        return f"{percent(self.level)} confidence intervals are in parentheses."

    @property
    def class_labels(self) -> tuple[str, str]:
        sample, label = self.first.sample, self.names.label
        return label(sample.truth, sample.positive), label(sample.truth, sample.negative)

    @property
    def classes(self) -> tuple[str, str]:
        """What the positives and the negatives are, such as "outcome: died"."""
        sample = self.first.sample
        given = zip((sample.positive, sample.negative), self.class_labels, strict=True)
        column = f"{self.names.short(sample.truth)}: " if self.has_outcome else ""
        positive, negative = (column + name if name == label else name for label, name in given)
        return positive, negative

    def columns(self) -> Iterator[tuple[str, CurveReport]]:
        """Yield each score on all rows under its heading, with its validation beside it."""
        for report in self.first.whole:
            name = self.names.short(report.score)
            for title, cohort in self.cohorts.items():
                yield within(name, title), cohort.at[report.place]

    def group(self, report: CurveReport) -> str:
        assert report.by is not None
        assert report.group is not None
        return f"{self.names.short(report.by)}: {self.names.label(report.by, report.group)}"

    def curve(self, report: CurveReport) -> str:
        """Return the name of a curve among those of all scores and groups."""
        if report.by is None:
            return self.names.short(report.score)
        group = self.group(report)
        return f"{self.names.short(report.score)}, {group}" if self.first.whole[1:] else group

    def pair(self, pair: Pair) -> str:
        return " minus ".join(map(self.names.short, (pair.first, pair.second)))

    @property
    def any_chosen(self) -> bool:
        return any(each.was_chosen for each in self.first.whole)

    @property
    def in_derivation(self) -> str:
        return " in the derivation set" if self.test else ""

    def rule(self, point: OperatingPoint) -> str:
        """Return a rule with its unit, such as "CRP >= 50 mg/L"."""
        return point.printed_rule(self.names.short(point.score), self.names.unit(point.score))


def within(name: str, cohort: str) -> str:
    return f"{name}, {cohort.lower()}" if cohort else name


def in_validation(sentence: str) -> str:
    """Say that a sentence, which starts with no name of the user's, is of the validation set."""
    start = sentence[0] if sentence[1].isupper() else sentence[0].lower()
    return f"In the validation set, {start}{sentence[1:]}"


def is_yes_no(cohort: AnalysedTable) -> bool:
    return not any(has_choice(each.roc.marker) for each in cohort.whole)


class Item(NamedTuple):
    """A cell of a column, under a subheading. `of` tells apart rows with one label."""

    label: str
    cell: Cell
    under: str = ""
    of: str = ""


def side_by_side(
    corner: str,
    columns: Sequence[tuple[str, Sequence[Item]]],
    footnote: str = "",
    *,
    as_rows: bool = False,
) -> Table:
    """Return named columns as one table, with a row for whatever any of them has."""
    cells = [{(x.under, x.label, x.of): x.cell for x in items} for _, items in columns]
    keys = list(dict.fromkeys(key for column in cells for key in column))
    groups = list(dict.fromkeys(key[0] for key in keys))
    keys.sort(key=lambda key: groups.index(key[0]))
    titles = [title for title, _ in columns]
    rows: list[list[Cell]] = []
    if as_rows or len(columns) > _MOST_SIDE_BY_SIDE:
        headings = [f"{under}: {label}" if under else label for under, label, _ in keys]
        for title, column in zip(titles, cells, strict=True):
            rows += [[title, *(column.get(key, "") for key in keys)]] if column else []
        return Table([corner, *headings], rows, footnote)
    for group in groups:
        rows += [subheading(group, 1 + len(columns))] if group else []
        own = (key for key in keys if key[0] == group)
        rows += [[key[1], *(column.get(key, "") for column in cells)] for key in own]
    return Table(["", *titles], rows, footnote)
