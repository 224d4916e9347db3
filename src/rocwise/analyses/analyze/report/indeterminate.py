"""Indeterminate results in a report: their table, their paragraph and their methods."""

from collections.abc import Iterator

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.curve_report import Indeterminate
from rocwise.analyses.analyze.report.paper import Paper
from rocwise.core.errors import counted
from rocwise.document import Cell, Section, Table, subheading
from rocwise.render.text import cell_text

_MOST_TOLD = 4


def _found(paper: Paper) -> list[tuple[str, Indeterminate]]:
    return [(title, found) for title, each in paper.columns() if (found := each.indeterminate)]


def section(paper: Paper) -> Section:
    counts: list[list[Cell]] = []
    rates: list[list[Cell]] = []
    for title, found in _found(paper):
        if (high := found.as_positive) and (low := found.as_negative):
            counts += [
                subheading(f"{title} {high.printed_rule('', paper.names.unit(high.score))}", 3),
                ["Test positive", low.tp, low.fp],
                ["Indeterminate", high.tp - low.tp, high.fp - low.fp],
                ["Test negative", high.fn, high.tn],
            ]
            rates += [
                subheading(title, 3),
                ["Indeterminate counted as positive", *high.rate_cells()],
                ["Indeterminate counted as negative", *low.rate_cells()],
            ]
    if not counts:
        return Section("", [])
    basis = "Counts are totals of sampling weights. " if paper.first.sample.sample_weight else ""
    if paper.first.whole[1:]:
        basis += "Each test has all its results here, also where another test had none."
    classes = (
        f"{side} ({x})" for side, x in zip(("Positive", "Negative"), paper.classes, strict=True)
    )
    return Section(
        "Indeterminate results",
        [
            Table(["", *classes], counts, basis.strip()),
            Table(["", "Sensitivity", "Specificity"], rates, paper.in_parentheses),
        ],
    )


def findings(paper: Paper, cohort: AnalysedTable) -> Iterator[str]:
    whole = cohort.whole
    for report in whole if len(whole) <= _MOST_TOLD else ():
        if (found := report.indeterminate) is None:
            continue
        name, without = paper.names.short(report.score), found.n_positive + found.n_negative
        if not without:
            yield f"No result of {name} was indeterminate."
            continue
        yield (
            f"The result of {name} was indeterminate for {without:,} of "
            f"{counted(sum(found.sizes), paper.noun)} ({100 * without / sum(found.sizes):.3g}%): "
            f"{found.n_positive:,} positive and {found.n_negative:,} negative by the reference "
            "standard."
        )
        for side, point in found.bounds.items():
            rates = [cell_text(each) for each in point.rate_cells()]
            yield (
                f"With these counted as test {side}, sensitivity was {rates[0]} and specificity "
                f"{rates[1]}."
            )
