"""The rows of a study's `tidy()`."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.curve_report import CurveReport
from rocwise.analyses.common.entries import Entry


def _of_curve(report: CurveReport, *, chosen: bool) -> Iterator[Entry]:
    score, sizes, point = report.score, report.roc.marker.sizes, report.operating_point
    further = partial(Entry, score=score, sizes=sizes, main=False)
    yield Entry("auc", score, report.auc, sizes)
    if point:
        yield from point.entries(score, sizes, chosen=chosen)
    if point and (found := report.validation):
        corrected = replace(point, sensitivity=found.sensitivity, specificity=found.specificity)
        details = {"corrected": "optimism"}
        yield from list(corrected.entries(score, sizes, main=(), details=details))[:2]
    if without := report.indeterminate:
        for side, bound in without.bounds.items():
            own = {"indeterminate": f"as {side}"}
            yield from bound.entries(score, without.sizes, main=(), details=own, chosen=chosen)
    for area in report.partial_aucs:
        span = f"{area.focus} {area.bounds[0]:g} to {area.bounds[1]:g}"
        details = {"range": span, "form": "standardized" if area.standardized else "raw"}
        yield further("partial_auc", estimate=area, details=details)
    if report.average_precision:
        yield further("average_precision", estimate=report.average_precision)
    if zone := report.grey_zone:
        for name, end in (("rule out", zone.rule_out), ("rule in", zone.rule_in)):
            yield from end.entries(score, sizes, main=(), details={"zone": name})
        if zone.between and (ratio := zone.between.likelihood_ratio):
            is_own = zone.rule_in.criterion is not None
            details = {"zone": "grey"}
            yield further("likelihood_ratio", estimate=ratio, details=details, chosen=is_own)
    if bands := report.likelihood_ratios:
        for band, ratio in zip(bands.labels, bands.ratios, strict=True):
            if ratio:
                yield further("likelihood_ratio", estimate=ratio, details={"band": band})


def table_entries(
    table: AnalysedTable, chosen: Collection[str], *, between_groups: bool = True
) -> Iterator[Entry]:
    """Yield all rows, then each group. `chosen` has the scores whose cutoff these rows chose."""
    for report in table.whole:
        yield from _of_curve(report, chosen=report.score in chosen)
    for comparison in (x for x in table.comparisons.values() if between_groups or x.paired):
        for entry in (each for each in comparison.entries if each.against is not None):
            scores = {entry.score} if entry.between_groups else {entry.score, entry.against}
            at_chosen = "cutoff" in entry.details and not scores.isdisjoint(chosen)
            yield replace(entry, chosen=at_chosen)
    for (by, group), part in table.parts.items():
        yield from (replace(each, by=by, group=group) for each in table_entries(part, chosen))
    for (score, column, label), point in table.one_class.items():
        sizes = table.group_sizes[column or ""][label or ""]
        found = point.entries(score, sizes, by=column, group=label, chosen=score in chosen)
        # Predictive values say nothing where there is one class.
        yield from (each for each in found if each.main)
