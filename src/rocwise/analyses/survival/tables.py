"""The tables of a survival analysis."""

from collections.abc import Mapping, Sequence

from rocwise.analyses.common.estimate import cell_of, percent, with_interval
from rocwise.analyses.common.names import Names
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.survival.estimates import TimedEstimates
from rocwise.document import Cell, PValue, Section, Table, subheading

_MOST_COLUMNS = 4
_RATES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}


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


def differences_table(measures: Mapping[str, Sequence[Pair]], names: Names) -> Table:
    every = [pair for pairs in measures.values() for pair in pairs]
    adjusted = any(pair.adjusted_p_value != pair.p_value for pair in every)
    groups: dict[str, list[list[Cell]]] = {}
    for label, pairs in measures.items():
        for pair in pairs:
            tests = [PValue(pair.p_value), PValue(pair.adjusted_p_value)][: 1 + adjusted]
            row: list[Cell] = [label, pair.difference.to_cell(), *tests]
            subject = f"{names.short(pair.first)} minus {names.short(pair.second)}"
            groups.setdefault(subject, []).append(row)
    headings = ["Measure", with_interval("Difference", every[0].difference.level), "p"]
    if not adjusted:
        return _grouped(headings, groups, "")
    footnote = "Holm's adjustment is over the pairs of one measure."
    return _grouped([*headings, "Holm p"], groups, footnote)


def differences_sections(measures: Mapping[str, TimedEstimates], names: Names) -> list[Section]:
    pairs = {label: each.shown_pairs for label, each in measures.items()}
    if not any(pairs.values()):
        return []
    return [Section("Differences", [differences_table(pairs, names)])]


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
            [printed_rule(x, names), *(cell_of(getattr(x, name)) for name in _RATES)] for x in own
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
    tables = [_grouped(["Called positive when", *_RATES.values()], groups, footnote)]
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
