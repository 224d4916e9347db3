"""The tables of a survival analysis."""

from collections.abc import Mapping, Sequence

from rocwise.analyses.common.estimate import cell_of, percent
from rocwise.analyses.common.names import Names
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.at_cutoff import RATE_LABELS
from rocwise.analyses.differences.pairs import differences_table, pair_rows
from rocwise.analyses.survival.estimates import TimedEstimates
from rocwise.document import Cell, Section, Table, subheading

_MOST_COLUMNS = 4


def _grouped(headings: list[str], groups: Mapping[str, list[list[Cell]]], footnote: str) -> Table:
    rows = [
        row
        for label, own in groups.items()
        if own
        for row in (subheading(label, len(headings)), *own)
    ]
    return Table(headings, rows, footnote)


def estimates_table(measures: Mapping[str, TimedEstimates], names: Names) -> Table:
    """Return a row for each measure and a column for each score, or the reverse if that fits."""
    first = next(iter(measures.values()))
    scores, labels = list(map(names.short, first.values)), list(measures)
    cells = [[x.to_cell() for x in each.estimates.values()] for each in measures.values()]
    footnote = f"In brackets: {percent(first.options.level)} confidence intervals."
    if len(scores) > max(_MOST_COLUMNS, len(labels)):
        rows = zip(scores, zip(*cells, strict=True), strict=True)
        return Table(["Score", *labels], [[name, *row] for name, row in rows], footnote)
    by_measure = zip(labels, cells, strict=True)
    return Table(["Measure", *scores], [[label, *row] for label, row in by_measure], footnote)


def differences_sections(measures: Mapping[str, TimedEstimates], names: Names) -> list[Section]:
    rows = [
        row
        for label, each in measures.items()
        for row in pair_rows(each.shown_pairs, names.short, label)
    ]
    return [Section("Differences", [differences_table(rows)])] if rows else []


def printed_rule(point: OperatingPoint, names: Names) -> str:
    score = point.score or ""
    return point.printed_rule(names.short(score), names.unit(score))


def cutoff_sections(points: Mapping[str, Sequence[OperatingPoint]], names: Names) -> list[Section]:
    """Return the measures at the cutoffs, which are given under the name of each horizon."""
    every = [point for own in points.values() for point in own]
    if not every:
        return []
    groups: dict[str, list[list[Cell]]] = {
        label: [
            [printed_rule(x, names), *(cell_of(getattr(x, name)) for name in RATE_LABELS)]
            for x in own
        ]
        for label, own in points.items()
    }
    footnote = (
        f"In brackets: {percent(every[0].accuracy.level)} confidence intervals. PPV is the risk of "
        "the event by the horizon among those called positive, and NPV one minus that risk among "
        "the others."
    )
    if any(point.criterion for point in every):
        footnote += " A cutoff chosen from these data will do less well in new subjects."
    tables = [_grouped(["Called positive when", *RATE_LABELS.values()], groups, footnote)]
    at_minimums: dict[str, list[list[Cell]]] = {
        label: [
            [f"{printed_rule(x, names)}: {words}", cell]
            for x in own
            for words, cell in x.minimum_facts()
        ]
        for label, own in points.items()
    }
    if any(at_minimums.values()):
        footnote = "These intervals allow for the cutoff being estimated."
        tables.append(_grouped(["On the curve", "Estimate"], at_minimums, footnote))
    return [Section("Cutoffs", tables)]
