"""Indeterminate results: the 3×2 table, and the accuracy if all were positive or all negative."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.curve_report import CurveReport, Indeterminate
from rocwise.analyses.cutoff.choice import point_at
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.core.scale import Scale
from rocwise.data.names import name_key
from rocwise.samples.calls import calls_of
from rocwise.samples.dataset import Dataset
from rocwise.samples.memory import MemoryDataset, in_memory

if TYPE_CHECKING:
    from rocwise.data.indeterminate import ResultRows

_RULE = ("cutoff", "rule", "inclusive", "score", "operator")


def _calls(tested: "ResultRows", whole: CurveReport) -> MemoryDataset:
    """Return everyone, scored 0 for a negative call, 1 for no result and 2 for a positive one."""
    rows, point = tested.rows, whole.operating_point
    score = rows.several("score")[whole.score]
    grades = np.zeros(rows.n_rows)
    if point is not None and point.cutoff is not None:
        threshold = score.scale.threshold(point.cutoff, inclusive=point.inclusive)
        grades[calls_of(score.values, threshold)] = 2
    grades[tested.indeterminate[whole.score]] = 1
    graded = score._replace(values=grades, scale=Scale())
    return in_memory(replace(rows, columns=[graded if x is score else x for x in rows.columns]))


def _roundings(tested: "ResultRows", whole: CurveReport) -> tuple[float, ...]:
    """Return the shorter cutoffs that also suit the rows that only another score lacks."""
    if (point := whole.operating_point) is None or point.cutoff is None or not point.roundings:
        return ()
    score, kept = tested.rows.several("score")[whole.score], tested.rows.kept
    values = score.values[~tested.indeterminate[whole.score] & (True if kept is None else kept)]
    thresholds = map(score.scale.threshold, (point.cutoff, *point.roundings))
    own, *others = (calls_of(values, each).sum() for each in thresholds)
    return tuple(x for x, called in zip(point.roundings, others, strict=True) if called == own)


def _bounds(
    rows: Dataset,
    report: CurveReport,
    reason: str,
    roundings: tuple[float, ...],
    options: TableOptions,
) -> Indeterminate:
    assert isinstance(rows, MemoryDataset)
    without = rows.scores[report.score].values == 1
    m, n = (rows.design.select(each & without).n_subjects for each in rows.masks)
    marker, point = rows.marker(report.score), report.reported

    def called_from(grade: int) -> OperatingPoint | None:
        found = point and point_at(marker, grade, True, options)
        return found and replace(
            found, roundings=roundings, **{x: getattr(point, x) for x in _RULE}
        )

    return Indeterminate(m, n, called_from(1), called_from(2), rows.sizes, reason)


def with_indeterminate(
    table: AnalysedTable, tested: "ResultRows | None", options: TableOptions
) -> AnalysedTable:
    """Give each curve its indeterminate results, at the cutoff of all rows."""
    if tested is None:
        return table
    rows: dict[tuple[str, str | None, str | None], Dataset] = {}
    for whole in table.whole:
        rows[whole.score, None, None] = calls = _calls(tested, whole)
        for place, by in enumerate(table.group_sizes):
            parts = calls.groups(place).datasets
            # A test table's groups are spelled as those of the first table.
            alike = {name_key(label): part for label, part in parts.items()}
            for label in table.group_sizes[by]:
                rows[whole.score, by, label] = parts.get(label) or alike[name_key(label)]

    roundings = {whole.score: _roundings(tested, whole) for whole in table.whole}

    def bounded(report: CurveReport) -> CurveReport:
        score = report.score
        found = _bounds(rows[report.place], report, tested.reason(score), roundings[score], options)
        return replace(report, indeterminate=found)

    whole_rows, groups = (tuple(map(bounded, each)) for each in (table.whole, table.groups))
    return replace(table, whole=whole_rows, groups=groups)
