"""Tables, forest plots and words for the entries of any analysis."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import percent
from rocwise.analyses.common.names import Names
from rocwise.document import Axis, Cell, Figure, Forest, Layer, Rule, Table, subheading
from rocwise.options.measures import MEASURES
from rocwise.render.text import capitalised, exact


class EntryWords(NamedTuple):
    """How one result names its entries. `unit` follows a horizon, as in "5 years"."""

    names: Names
    level: float
    unit: str = ""

    def measure(self, entry: Entry) -> str:
        """Return the measure within a sentence, such as "AUC at 5 years"."""
        label = MEASURES[entry.measure].label
        if "specificity" in entry.details:
            label += f" at a specificity of {entry.details['specificity']}"
        if "within" in entry.details:
            label = f"mean {label} within {self.names.short(str(entry.details['within']))}"
        if (at := entry.setting) is None:
            return label
        unit = "" if entry.measure == "net_benefit" else self.unit
        return f"{label} at {exact(at)} {unit.removesuffix('s') if at == 1 else unit}".rstrip()

    def heading(self, entry: Entry) -> str:
        return capitalised(self.measure(entry))

    def subject(self, entry: Entry) -> str:
        """Return the score, or the pair of scores. An average has none."""
        first = "" if entry.score is None else self.names.of_any(entry.score)
        if entry.against is None or entry.between_groups:
            return first
        return f"{first} minus {self.names.of_any(entry.against)}"

    def table(
        self,
        headings: Sequence[str],
        starts: Mapping[str | None, Sequence[Cell]],
        entries: Sequence[Entry],
        footnote: str = "",
    ) -> Table:
        """Return a row for each group and a column for each measure, under each score or pair.

        `starts` has the first cells of each group's row, under `headings`.
        """
        cells = {(self.subject(x), x.group, self.heading(x)): x.estimate.to_cell() for x in entries}
        subjects = _distinct(subject for subject, *_ in cells)
        measures = _distinct(measure for *_, measure in cells)
        held = {(subject, measure) for subject, _, measure in cells}
        rows: list[list[Cell]] = []
        for subject in subjects:
            if len(subjects) > 1:
                rows.append(subheading(subject or "Average", len(headings) + len(measures)))
            for group, start in starts.items():
                own = (
                    cells.get((subject, group, x)) if (subject, x) in held else "" for x in measures
                )
                rows.append([*start, *own])
        brackets = f"In brackets: {percent(self.level)} confidence intervals."
        return Table([*headings, *measures], rows, f"{brackets} {footnote}".rstrip())

    def forest(self, name: str, title: str, rows: Sequence[tuple[str, Entry]]) -> Figure:
        """Return the forest plot of one measure, with a named row for each entry."""
        several = len({self.subject(entry) for _, entry in rows}) > 1
        named = [
            (f"{self.subject(x) or 'Average'}, {label}" if several else label, x.estimate.to_cell())
            for label, x in rows
        ]
        caption = f"Each estimate with its {percent(self.level)} confidence interval."
        axis = Axis(self.heading(rows[0][1]))
        layers: list[Layer] = [Forest(named)]
        if reference := MEASURES[rows[0][1].measure].reference:
            layers.insert(0, Rule(reference[0]))
            caption += f" The dashed line is {reference[1]}."
        return Figure(name, title, axis, Axis(""), layers, caption)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
