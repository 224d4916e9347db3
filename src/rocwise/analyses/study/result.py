"""A whole analysis: all that the command line and the page show."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.auc_estimates import calculator
from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.estimate import with_interval
from rocwise.analyses.common.result import Tabular, frame, plain
from rocwise.analyses.compare.result import Comparison, capped, summary_frame
from rocwise.analyses.curve.result import score_notes
from rocwise.analyses.curve.wording import auc_methods, closing, index_tests
from rocwise.analyses.cutoff.table import cutoff_columns, cutoff_table
from rocwise.analyses.study.curve_report import CurveReport
from rocwise.analyses.study.figures import study_figures
from rocwise.core.arrays import Array
from rocwise.core.version import VERSION
from rocwise.datasets.sample import Sample
from rocwise.document import Cell, CutoffTable, Document, Exact, Facts, Section, Table

if TYPE_CHECKING:
    from polars import DataFrame

# With more curves than this, each gets a row of the summary but no sections of its own.
MOST_DETAILED = 12


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Study(Tabular):
    """The result of `analyze`.

    Attributes
    ----------
    curves
        A report for each score, or with `by` for each score in each group.
    all_rows
        With `by`, a report for each score on all rows.
    comparison
        Of the scores if there are several, otherwise of the groups, otherwise None.
    group_comparisons
        With `by`, the comparison of the groups for each score.
    """

    curves: tuple[CurveReport, ...]
    all_rows: tuple[CurveReport, ...]
    comparison: Comparison | None
    group_comparisons: Mapping[str, Comparison]
    sample: Sample
    _sizes: tuple[int, int]
    _level: float
    _remarks: tuple[str, ...]
    _resamples: int

    @property
    def _reports(self) -> tuple[CurveReport, ...]:
        return (*self.all_rows, *self.curves)

    @property
    def _comparisons(self) -> dict[str, Comparison]:
        """The comparisons, by their heading."""
        named = {
            f"Differences of {score} by {each.by}": each
            for score, each in self.group_comparisons.items()
        }
        if self.comparison is not None and self.comparison.paired:
            return {"Differences between scores": self.comparison, **named}
        return named

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        reports = self._reports
        shared = set(reports[0].notes).intersection(*(each.notes for each in reports))
        notes = [*self.sample.notes, *self._remarks]
        notes += [note for each in self._comparisons.values() for note in each.own_notes]
        for report in reports:
            marker, label = report.roc.marker, report.label
            clear = shared.union(score_notes(marker)) if label == marker.name else shared
            notes += [note if note in clear else f"{label}: {note}" for note in report.notes]
        return capped(notes)

    def to_dict(self) -> dict[str, Any]:
        sample = self.sample
        names = ("curves", "comparison", "notes", "all_rows", "group_comparisons")
        return {
            **{name: plain(getattr(self, name)) for name in names},
            **{name: getattr(sample, name) for name in ("truth", "positive", "negative")},
            "n_dropped": sample.n_dropped,
            "dropped": plain(sample.exclusions),
            "version": VERSION,
        }

    def columns(self) -> dict[str, Array]:
        parts = []
        for report in self.curves:
            marker, point = report.roc.marker, report.operating_point
            columns = cutoff_columns(marker, marker.cutoffs, point.prevalence if point else None)
            if len(self.curves) == 1:
                return columns
            names = {"score": report.score, "group": report.group}
            size = len(columns["tp"])
            keys = {key: np.full(size, name, object) for key, name in names.items() if name}
            parts.append(keys | columns)
        if len({part["cutoff"].dtype for part in parts}) > 1:
            parts = [part | {"cutoff": part["cutoff"].astype(object)} for part in parts]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def summary(self) -> "DataFrame":
        """Return the name, score, group, sizes, AUC and limits of each of `curves`, as a frame."""
        reports = self.curves
        keys = {"name": "label", "score": "score", "group": "group"}
        names = {key: [getattr(each, name) for each in reports] for key, name in keys.items()}
        return summary_frame(names, [each.roc for each in reports], [each.auc for each in reports])

    def to_frame(self) -> "DataFrame":
        """Return every cutoff of every curve with its measures, as a Polars frame."""
        return frame(self.columns())

    def _summaries(self) -> list[Section]:
        level = self._level
        areas: list[list[Cell]] = [
            [each.label, each.n_positive, each.n_negative, each.auc.to_cell()]
            for each in self._reports
        ]
        cutoffs: list[list[Cell]] = [
            [
                each.label,
                each.roc.marker.scale.operator,
                point.cutoff if isinstance(point.cutoff, str) else Exact(point.cutoff),
                *point.rate_cells(),
            ]
            for each in self._reports
            if (point := each.operating_point) and point.cutoff is not None
        ]
        rates = [with_interval(name, level) for name in ("Sensitivity", "Specificity")]
        tables = [Table(["Curve", "Positives", "Negatives", with_interval("AUC", level)], areas)]
        tables += [Table(["Curve", "Rule", "Cutoff", *rates], cutoffs)] if cutoffs else []
        minimums: list[list[Cell]] = [
            [each.label, *fact]
            for each in self._reports
            if each.operating_point
            for fact in each.operating_point.minimum_facts()
        ]
        tables += [Table(["Curve", "At the minimum", "Estimate"], minimums)] if minimums else []
        return [Section("Summary", tables)]

    def _methods(self) -> list[str]:
        reports = self._reports
        sentences = [
            *self.sample.methods(*self._sizes),
            index_tests(each.roc for each in reports),
            *auc_methods(each.auc for each in reports),
        ]
        if any(each.auc.method and "bootstrap" in each.auc.method for each in reports):
            sentences.append(
                f"It used {self._resamples:,} resamples (seed {self.provenance.seed})."
            )
        for report in reports:
            sentences += report.methods()
        for comparison in self._comparisons.values():
            sentences += comparison.methods()
        sentences.append(closing(self._level))
        return list(dict.fromkeys(sentences))

    def _cutoff_tables(self, most_rows: int) -> list[CutoffTable]:
        return [
            cutoff_table(each.roc.marker, self.sample, each.operating_point, each.label, most_rows)
            for each in self._reports[:MOST_DETAILED]
        ]

    def to_document(self) -> Document:
        reports, methods = self._reports, self._methods()
        sections = [Section("Who was analysed", [Facts(self.sample.facts(*self._sizes))])]
        if len(reports) > 1:
            sections += self._summaries()
        sections += [Section(name, each.blocks()) for name, each in self._comparisons.items()]
        for report in reports:
            sections += report.sections(
                labelled=len(reports) > 1, brief=len(reports) > MOST_DETAILED
            )
        scores = list(dict.fromkeys(each.score for each in reports))
        subject = ", ".join(scores) if len(scores) <= 3 else f"{len(scores)} scores"
        # Hanley and McNeil's formula takes every row for an independent subject.
        first, independent = (
            reports[0].roc,
            not (self.sample.cluster or self.sample.sample_weight),
        )
        return Document(
            title=f"ROC analysis of {subject}",
            sections=[section for section in sections if section.blocks],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=lambda: study_figures(self.curves, self.all_rows, self.sample),
            cutoff_tables=self._cutoff_tables,
            calculator=calculator(first.auc, first.n_positive, first.n_negative, self._level)
            if independent
            else None,
            provenance=self.provenance,
        )
