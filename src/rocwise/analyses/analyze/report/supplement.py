"""The tables of the supplement: grey zones, bands, and whatever else was asked of each curve."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocwise.analyses.analyze.cohort import MOST_DETAILED
from rocwise.analyses.analyze.curve_report import CurveReport
from rocwise.analyses.analyze.report.paper import Item, Paper, side_by_side, within
from rocwise.analyses.analyze.report.tables import asked_items
from rocwise.analyses.common.estimate import Estimate
from rocwise.core.errors import listing
from rocwise.document import Cell, Facts, Section, Table, subheading


def _are_few(paper: Paper) -> bool:
    return len(paper.first.whole) == 1 and len(paper.first.reports) <= MOST_DETAILED


def _curves(paper: Paper) -> Iterator[tuple[str, CurveReport]]:
    """Yield the scores on all rows, and the groups too if there are few curves."""
    first = paper.first
    for report in first.reports if _are_few(paper) else first.whole:
        for title, cohort in paper.cohorts.items():
            if own := cohort.at.get(report.place):
                name = paper.curve(report) if report.by else paper.names.heading(report.score)
                yield within(name, title), own


def _stacked(heading: str, tables: Sequence[tuple[str, Table]]) -> Section:
    """Return tables with the same headings as one."""
    if not tables:
        return Section(heading, [])
    first = tables[0][1]
    rows: list[Sequence[Cell]] = []
    for name, table in tables:
        rows += [subheading(name, len(first.headings)), *table.rows]
    return Section(heading, [replace(first, rows=rows)])


def _further_items(report: CurveReport, *, alone: bool) -> Iterator[Item]:
    auc, point = report.auc, report.operating_point
    # A group's own best cutoff is only in the workbook and the JSON.
    if not report.by and (found := report.validation):
        under = "Corrected for optimism"
        yield Item("Cutoff", found.cutoff.text, under)
        yield Item("Sensitivity", found.sensitivity.to_cell(), under)
        yield Item("Specificity", found.specificity.to_cell(), under)
    if not report.by and point and len(point.tied_cutoffs) > 1:
        others = listing(point.printed_ties[1:], 3)
        yield Item("Equally good", others, "Other cutoffs")
    if report.grey_zone and not report.held_out:
        facts = report.grey_zone.minimum_facts(bare=True)
        yield from (Item(*fact, "The curve at the grey zone's targets") for fact in facts)
    if alone and isinstance(auc, Estimate):
        for each in {x.method: x for x in (auc, *report.classic.values())}.values():
            yield Item(each.method_label, each.to_cell(), "AUC by method of interval")
    if report.binormal:
        for block in report.binormal.blocks():
            assert isinstance(block, Facts)
            yield from (Item(*fact, "Binormal fit") for fact in block.items)
    for under, part in (("Simultaneous band", report.band), ("Net benefit", report.net_benefit)):
        for table in part.blocks() if part else ():
            assert isinstance(table, Table)
            yield from _by_first_column(table, under, is_range=part is report.band)


def _with_groups(paper: Paper, whole: CurveReport) -> Iterator[Item]:
    """Yield what a score has beyond the main table, and what was asked of its groups."""
    cohort = next(each for each in paper.cohorts.values() if each.at[whole.place] is whole)
    yield from _further_items(whole, alone=len(paper.first.reports) == 1 and not paper.test)
    for report in (each for each in cohort.groups if each.score == whole.score):
        group = paper.group(report)
        yield from (item._replace(under=group) for item in asked_items(report))
        for item in _further_items(report, alone=False) if _are_few(paper) else ():
            yield item._replace(under=f"{item.under} ({group})")


def _by_first_column(table: Table, under: str, *, is_range: bool) -> Iterator[Item]:
    for at, first, second in table.rows:
        if is_range:
            yield Item(f"Sensitivity at specificity {at:g}", f"{first:.3f} to {second:.3f}", under)
        else:
            yield Item(f"At risk {at:g}", first, under)
            yield Item(f"At risk {at:g}, treating all", second, under)


def supplement(paper: Paper) -> list[Section]:
    curves, unit = list(_curves(paper)), paper.names.unit
    # The name of a score on all rows has its unit.
    zones = [
        (name, x.grey_zone.table(unit(x.score) if x.by else ""))
        for name, x in curves
        if x.grey_zone
    ]
    bands = [(name, x.likelihood_ratios.table()) for name, x in curves if x.likelihood_ratios]
    further = [(name, list(_with_groups(paper, each))) for name, each in paper.columns()]
    further = [column for column in further if column[1]]
    table = side_by_side("Test", further, paper.in_parentheses)
    return [
        _stacked("Grey zone: cutoffs to rule out and to rule in", zones),
        _stacked("Likelihood ratios by band of the score", bands),
        Section("Further results", [table] if further else []),
    ]
