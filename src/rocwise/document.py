"""The neutral description of a result, which every renderer reads.

A Document holds finished numbers and plain text. Renderers round, lay out and escape; they know
no statistics. Any string may be a user's label, so none is markup.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, check_choice, respell
from rocwise.core.notes import Caution, reworded

# Of the dropped rows, the page and the workbook list this many.
MOST_DROPPED = 100_000
# Among the sentences of the methods, this starts a paragraph.
NEW_PARAGRAPH = ""
_MOST_MAIN_FIGURES = 4


@dataclass(frozen=True, slots=True)
class Interval:
    """An estimate with its limits, shown as `0.731 (0.619 to 0.820)`; a limit may be infinite."""

    value: float | None
    low: float | None
    high: float | None
    decimals: int = 3


@dataclass(frozen=True, slots=True)
class PValue:
    """A p-value, which is never shown as 0: a very small one reads `<0.0001`."""

    value: float | None


@dataclass(frozen=True, slots=True)
class Exact:
    """A number shown with every digit needed to get it back, such as a cutoff."""

    value: int | float


# An int is a count. A bare float is shown with three decimals, and None as undefined.
Cell: TypeAlias = str | int | float | Interval | PValue | Exact | None


@dataclass(frozen=True, slots=True)
class Facts:
    """Labelled values, one to a line."""

    items: Sequence[tuple[str, Cell]]


@dataclass(frozen=True, slots=True)
class Table:
    """Rows under headings; the first column names the row.

    A row with nothing after its name, as `subheading` makes it, heads the rows below it.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    footnote: str = ""


def subheading(text: str, n_columns: int) -> list[Cell]:
    return [text, *[""] * (n_columns - 1)]


def is_subheading(row: Sequence[Cell]) -> bool:
    return len(row) > 1 and all(isinstance(cell, str) and not cell for cell in row[1:])


# A string is a paragraph.
Block: TypeAlias = Facts | Table | str


@dataclass(frozen=True, slots=True)
class Section:
    """Blocks under one heading, which may be empty.

    A `background` section says who was analysed, and is never the main table. The terminal prints
    its facts last, and leaves out its tables, which the paragraphs repeat.
    """

    heading: str
    blocks: Sequence[Block]
    background: bool = False


@dataclass(frozen=True, slots=True)
class Line:
    """Points joined by straight lines. Layers with one `series` share a colour and a dash.

    With `series=None` it is a grey guide, such as the diagonal. No label, no legend entry.
    `faint` is for one of many curves behind their mean.
    """

    x: Array
    y: Array
    label: str = ""
    series: int | None = 0
    faint: bool = False


@dataclass(frozen=True, slots=True)
class Ribbon:
    """The area between two lines."""

    x: Array
    low: Array
    high: Array
    label: str = ""
    series: int = 0


@dataclass(frozen=True, slots=True)
class Points:
    """Marked points. `faint` is for many rows of raw data behind a line."""

    x: Array
    y: Array
    label: str = ""
    series: int = 0
    faint: bool = False
    hollow: bool = False


@dataclass(frozen=True, slots=True)
class Bars:
    """A histogram: one more edge than heights. Two of them may overlap."""

    edges: Array
    heights: Array
    label: str = ""
    series: int = 0


@dataclass(frozen=True, slots=True)
class Rule:
    """A vertical guide, such as a cutoff."""

    x: float
    label: str = ""


@dataclass(frozen=True, slots=True)
class Span:
    """A shaded range of x, such as a grey zone."""

    low: float
    high: float
    label: str = ""


@dataclass(frozen=True, slots=True)
class Forest:
    """One named estimate with its whiskers on each row, first at the top.

    The last `summaries` rows sum up the others, and stand out.
    """

    rows: Sequence[tuple[str, Interval]]
    summaries: int = 0


@dataclass(frozen=True, slots=True)
class Box:
    """Text in a row of a chart, centred at `x` from 0 to 1.

    An arrow comes from the box numbered `after` or, if `aside`, from the line below that box.
    """

    row: int
    x: float
    lines: Sequence[str]
    after: int | None = None
    aside: bool = False


@dataclass(frozen=True, slots=True)
class FlowChart:
    """Boxes and arrows, which fill a figure that then has no axes."""

    boxes: Sequence[Box]


Layer: TypeAlias = Line | Ribbon | Points | Bars | Rule | Span | Forest | FlowChart


@dataclass(frozen=True, slots=True)
class Axis:
    """An axis. `ticks` replaces numbers by names, for ordered categories."""

    label: str
    limits: tuple[float, float] | None = None
    ticks: Mapping[float, str] | None = None
    log: bool = False


@dataclass(frozen=True, slots=True)
class Figure:
    """A picture, with few enough points to draw at once. `name` is a slug for file names.

    One that is `on_request` is drawn when it is named, and is no part of a report. `below` are
    further panels under this one, which share its caption. `main` figures that follow the first
    stand with it, and not in the supplement.
    """

    name: str
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    caption: str = ""
    square: bool = False
    legend: Literal["lower right", "lower left", "upper right", "upper left", "best"] = "best"
    on_request: bool = False
    main: bool = False
    below: Sequence["Figure"] = ()

    def labelled(self, label: str) -> "Figure":
        """Return a figure of one curve, with that curve's entry in the legend replaced."""
        curves = [x for x in self.layers if isinstance(x, Line) and x.series is not None]
        if len(curves) != 1:
            raise InputError(
                f"`label` names one curve, but this figure has {len(curves)}. Leave it out.",
                "label",
            )
        named = replace(curves[0], label=label)
        return replace(self, layers=[named if each is curves[0] else each for each in self.layers])


def count_main(figures: Sequence[Figure]) -> int:
    """Return how many of a report's figures stand ahead of the supplement."""
    return 1 + len(list(takewhile(lambda each: each.main, figures[1:_MOST_MAIN_FIGURES])))


@dataclass(frozen=True, slots=True)
class CutoffTable:
    """The cutoffs of one curve, strictest first, for the slider and the workbook.

    `columns` has "cutoff" (numbers, or strings for named scores), "tp", "fp", "fn", "tn",
    "sensitivity", "specificity", "ppv", "npv" and further measures; NaN marks an undefined one.
    A row is called positive when `score <operator> cutoff`. `chosen` is the row of the reported
    cutoff. `total` counts the distinct cutoffs, and exceeds the rows when they were thinned.
    `positions` places each cutoff on the x axis of `distribution`, a figure of two `Bars`:
    negatives, then positives. `prevalence` is that of the predictive values, if one was stated.
    `printed` gives each cutoff as the slider shows it.
    """

    name: str
    score: str
    operator: Literal[">=", "<="]
    columns: Mapping[str, Array]
    chosen: int
    total: int
    positions: Array
    distribution: Figure
    prevalence: float | None = None
    printed: Callable[[], Sequence[str]] = tuple


class InputTable(NamedTuple):
    """A table that was read, with all its rows. Only a file that is read whole has a digest."""

    name: str
    rows: int
    sha256: str | None = None


@dataclass(frozen=True, slots=True)
class Provenance:
    """What reproduces a result. `inputs` are the files it was read from, never to be replaced.

    `dropped` has each reason for leaving rows out, with the numbers of all those rows. `options`
    has every option of `function` that was in force.
    """

    command: str | None = None
    code: str | None = None
    seed: int | None = None
    inputs: Sequence[Path] = ()
    dropped: Sequence[tuple[str, Array]] = field(default=(), compare=False)
    tables: Sequence[InputTable] = ()
    function: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, slots=True)
class Calculator:
    """Starting values for the workbook's Hanley-McNeil sheet.

    `se`, `low` and `high` are what its formulas give for them. Viewers that do not calculate,
    such as a mail preview or Excel's Protected View, show these.
    """

    auc: float
    n_positive: int
    n_negative: int
    level: float
    se: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """All that can be shown of a result.

    A manuscript has the paragraphs of `findings`, the sentences of `methods`, the tables of
    `sections` and the main figures; the `supplement` and the other figures follow. A screen has the
    cautions among the `notes`, the main table and the first figure, the `findings`, then the rest.
    `references` are the papers that the methods cite. Only the workbook has the `details`. What
    costs time is a function; `cutoff_tables` takes the most rows wanted in each.
    """

    title: str
    findings: Sequence[str] = ()
    sections: Sequence[Section]
    supplement: Sequence[Section] = ()
    details: Callable[[], Sequence[Section]] = tuple
    notes: Sequence[str] = ()
    methods: Sequence[str] = ()
    references: Sequence[str] = ()
    figures: Callable[[], Sequence[Figure]] = tuple
    cutoff_tables: Callable[[int], Sequence[CutoffTable]] = lambda most_rows: ()
    calculator: Calculator | None = None
    provenance: Provenance = Provenance()

    def respelled(self, names: Mapping[str, str]) -> "Document":
        """Return this with each `option` in the notes called by its entry in `names`."""
        return replace(self, notes=[reworded(x, respell(x, names)) for x in self.notes])

    def cautions(self) -> list[str]:
        return [note for note in self.notes if isinstance(note, Caution)]

    def remarks(self) -> list[str]:
        """Return the notes that are not cautions."""
        return [note for note in self.notes if not isinstance(note, Caution)]

    def main_sections(self) -> list[Section]:
        """Return what a screen shows ahead of the findings: the first section of results."""
        return [each for each in self.sections if each.blocks and not each.background][:1]

    def later_sections(self) -> list[Section]:
        main = self.main_sections()
        return [each for each in self.sections if not any(each is first for first in main)]

    def method_paragraphs(self) -> list[str]:
        runs = groupby(self.methods, lambda sentence: sentence != NEW_PARAGRAPH)
        return [" ".join(sentences) for is_text, sentences in runs if is_text]

    def report_figures(self) -> list[Figure]:
        return [figure for figure in self.figures() if not figure.on_request]

    def figure(self, name: str | None = None) -> Figure:
        """Return the figure of that name, or the first."""
        figures = {figure.name: figure for figure in self.figures()}
        if not figures:
            raise InputError("This result has no figure to draw.", "plot")
        if name is None:
            return next(iter(figures.values()))
        check_choice("figure", name, figures)
        return figures[name]
