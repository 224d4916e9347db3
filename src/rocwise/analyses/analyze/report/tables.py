"""The tables of the manuscript: the flow of subjects, the accuracy, and the comparisons."""

from collections.abc import Iterator

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.curve_report import CurveReport, Place
from rocwise.analyses.analyze.report.paper import Item, Paper, is_yes_no, side_by_side, within
from rocwise.analyses.common.estimate import cell_of, percent
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.cutoff.operating_point import OperatingPoint, ratio_cell
from rocwise.analyses.differences.at_cutoff import RATE_LABELS
from rocwise.analyses.differences.pairs import Pair
from rocwise.document import Cell, PValue, Section, Table, subheading
from rocwise.render.text import p_value, p_words

_COUNTS = {
    "tp": "True positives",
    "fn": "False negatives",
    "fp": "False positives",
    "tn": "True negatives",
}
# More groups than this have only their overall test in the table.
MOST_GROUPS_IN_PAIRS = 6
_SHORT = "AUC, area under the ROC curve; PPV and NPV, positive and negative predictive value"


def _flow_items(paper: Paper, cohort: AnalysedTable) -> Iterator[Item]:
    sample, total = cohort.sample, sum(cohort.sizes)
    if paper.counts_rows:
        yield Item("In the data", total + sample.n_dropped)
    start = "Excluded" if paper.counts_rows else "Rows excluded"
    yield Item(start, sample.n_dropped)
    counts = {each.reason: each.count for each in sample.exclusions}
    for reason in dict.fromkeys(
        x.reason for c in paper.cohorts.values() for x in c.sample.exclusions
    ):
        yield Item(f"{start} because {paper.names.in_reason(reason)}", counts.get(reason, 0))
    yield Item("Analysed", total)
    for side, label, size in zip(
        ("Positive", "Negative"), paper.classes, cohort.sizes, strict=True
    ):
        yield Item(f"{side} ({label})", size)
    for column, groups in cohort.group_sizes.items():
        for group, sizes in groups.items() if len(groups) <= 12 else ():
            yield Item(paper.names.label(column, group), sum(sizes), paper.names.heading(column))


def flow(paper: Paper) -> Section:
    columns = [(name or "n", list(_flow_items(paper, x))) for name, x in paper.cohorts.items()]
    # Reasons for exclusion and groups need a line each.
    bare = not any(x.sample.exclusions or x.group_sizes for x in paper.cohorts.values())
    return Section(
        f"Flow of {paper.noun}s", [side_by_side("", columns, as_rows=bare)], background=True
    )


def _rates(point: OperatingPoint | None) -> list[Cell]:
    return [cell_of(getattr(point, rate)) if point else "" for rate in RATE_LABELS]


def asked_items(report: CurveReport) -> list[Item]:
    """Return the curve at each minimum, and the areas other than the AUC."""
    point = report.operating_point
    facts = [*(point.minimum_facts(bare=True) if point else ()), *report.other_areas()]
    return [Item(*fact) for fact in facts]


def _accuracy_items(paper: Paper, report: CurveReport) -> Iterator[Item]:
    yield Item("AUC", report.auc.to_cell())
    if report.test is not None:
        yield Item(f"p (AUC = {report.reference:g})", PValue(report.test.p_value))
    if (point := report.operating_point) is not None:
        yield Item("Cutoff", point.printed_rule("", paper.names.unit(report.score)))
        yield from (Item(label, getattr(point, name)) for name, label in _COUNTS.items())
        yield from map(Item, RATE_LABELS.values(), _rates(point))
        yield Item("LR+", ratio_cell(point.lr_positive))
        yield Item("LR-", ratio_cell(point.lr_negative))
    yield from asked_items(report)


def _predictive_basis(paper: Paper) -> str:
    point = paper.first.whole[0].operating_point
    stated = point and point.prevalence
    words = f"a prevalence of {percent(stated)}" if stated else "the prevalence in the sample"
    return f"Predictive values are at {words}."


def _basis(paper: Paper) -> str:
    """Return what the predictive values and the counts rest on."""
    weighted = " Counts are totals of sampling weights." if paper.first.sample.sample_weight else ""
    return _predictive_basis(paper) + weighted


def accuracy(paper: Paper) -> Section:
    columns = [(title, list(_accuracy_items(paper, each))) for title, each in paper.columns()]
    footnote = (
        f"{paper.in_parentheses} {_basis(paper)} {_SHORT}; LR+ and LR-, likelihood ratio of a "
        "positive and of a negative result."
    )
    if paper.any_chosen:
        where = paper.in_derivation
        footnote += f" Accuracy{where} is optimistic at a cutoff that was chosen from the data."
    return Section("Diagnostic accuracy", [side_by_side("Test", columns, footnote)])


def _p_cell(pair: Pair | None, comparison: Comparison) -> Cell:
    if pair is None or pair.p_value is None or not comparison.is_adjusted:
        return PValue(pair.p_value if pair else None)
    raw, adjusted = (p_value(p) for p in (pair.p_value, pair.adjusted_p_value))
    return f"{raw} ({adjusted})"


def _adjusted(comparisons: list[Comparison]) -> str:
    differ = any(each.is_adjusted for each in comparisons)
    return " A second p-value, in parentheses, has Holm's adjustment." if differ else ""


def _differences(pair: Pair, *, with_auc: bool) -> dict[str, Pair | None]:
    """Return a pair's differences by the name of their measure."""
    rates = {RATE_LABELS[rate]: each for rate, each in (pair.at_cutoff or {}).items()}
    return {"AUC": pair, **rates} if with_auc or not rates else rates


def between_tests(paper: Paper) -> Section:
    compared = {title: x.paired for title, x in paper.cohorts.items() if x.paired is not None}
    columns: dict[str, list[Item]] = {}
    overall, at_cutoffs = "", False
    for title, comparison in compared.items():
        for pair in comparison.shown_pairs:
            name = paper.pair(pair)
            at_cutoffs |= bool(pair.at_cutoff)
            for label, each in _differences(pair, with_auc=not is_yes_no(paper.first)).items():
                cell = cell_of(each.difference if each else None)
                items = [
                    Item(label, cell, title),
                    Item("p", _p_cell(each, comparison), title, label),
                ]
                columns.setdefault(name, []).extend(items)
        if len(comparison.curves) > 2 and not is_yes_no(paper.first):
            overall += (
                f" {within('Equality of all AUCs', title)}: {p_words(comparison.overall.p_value)}."
            )
    if not columns:
        return Section("Differences between tests", [overall.strip()] if overall else [])
    footnote = paper.in_parentheses + _adjusted(list(compared.values())) + overall
    if at_cutoffs:
        footnote += f" {_predictive_basis(paper)}"
        if paper.first.paired and any(pair.at_cutoff for pair in paper.first.paired.shown_pairs):
            footnote += _AS_FIXED if paper.any_chosen else ""
    table = side_by_side("Difference", list(columns.items()), footnote, as_rows=not at_cutoffs)
    return Section("Differences between tests", [table])


_AS_FIXED = " Differences at a chosen cutoff treat it as fixed."


def _group_rows(paper: Paper, cohort: AnalysedTable, score: str, by: str) -> Iterator[list[Cell]]:
    """Yield the groups at the cutoff of all rows, and their differences."""
    comparison, label = cohort.by_group[score, by], paper.names.label
    reports = {group: cohort.at[Place(score, by, group)] for group in comparison.curves}
    for group, (m, n) in cohort.group_sizes[by].items():
        row: list[Cell] = [label(by, group), f"{m:,}; {n:,}"]
        if report := reports.get(group):
            yield [*row, report.auc.to_cell(), *_rates(report.at_overall_cutoff)]
        elif point := cohort.one_class.get(Place(score, by, group)):
            # Predictive values say nothing where there is one class.
            yield [*row, None, *_rates(point)[:2], None, None]
    for pair in comparison.shown_pairs if len(reports) <= MOST_GROUPS_IN_PAIRS else ():
        found = _differences(pair, with_auc=True)
        pairs = [found.get(name) for name in ("AUC", *RATE_LABELS.values())]
        cells = [cell_of(each.difference if each else None) for each in pairs]
        yield [f"{label(by, pair.first)} minus {label(by, pair.second)}", "", *cells]
        yield ["p", "", *(_p_cell(each, comparison) for each in pairs)]
    if len(reports) > 2:
        overall = PValue(comparison.overall.p_value)
        yield ["p (all equal)", "", overall, *_rates(None)]


def subgroups(paper: Paper, cohort: AnalysedTable | None = None) -> Section:
    """Return the groups of a table, by default of the one that conclusions rest on."""
    first, cohort = paper.first, cohort or paper.decisive
    if not cohort.groups:
        return Section("", [])
    headings = ["", "Positives; negatives", "AUC", *RATE_LABELS.values()]
    rows: list[list[Cell]] = []
    for score, by in cohort.by_group:
        whole = first.at[Place(score)]
        point = whole.operating_point
        name = paper.rule(point) if point else paper.names.short(score)
        rows.append(subheading(f"{name}, by {paper.names.short(by)}", len(headings)))
        rows += _group_rows(paper, cohort, score, by)
    comparisons = cohort.by_group.values()
    footnote = f"{paper.in_parentheses} {_basis(paper)}"
    footnote += _adjusted([x for x in comparisons if len(x.curves) <= MOST_GROUPS_IN_PAIRS])
    if cohort is first and paper.any_chosen:
        footnote += f" Groups share the cutoff of all {paper.noun}s.{_AS_FIXED}"
    (title,) = (name for name, each in paper.cohorts.items() if each is cohort)
    where = f" of the {title.lower()} set" if title else ""
    return Section(f"Accuracy in subgroups{where}", [Table(headings, rows, footnote)])
