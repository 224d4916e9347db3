"""A whole analysis: all that the command line and the page show."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rocwise.analyses.analyze.cohort import MOST_DETAILED, AnalysedTable
from rocwise.analyses.analyze.curve_report import CurveReport, Place
from rocwise.analyses.analyze.entries import table_entries
from rocwise.analyses.analyze.report import indeterminate, tables
from rocwise.analyses.analyze.report.figures import study_figures
from rocwise.analyses.analyze.report.findings import findings
from rocwise.analyses.analyze.report.methods import methods
from rocwise.analyses.analyze.report.paper import Paper, within
from rocwise.analyses.analyze.report.supplement import supplement
from rocwise.analyses.common.auc_estimates import calculator
from rocwise.analyses.common.claiming import scope_of
from rocwise.analyses.common.claims import Margin, Scope
from rocwise.analyses.common.entries import Entry, summary_frame
from rocwise.analyses.common.groups import subgroup_notes
from rocwise.analyses.common.names import Names
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import FrozenMapping, Tabular, frame, plain
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.result import score_notes
from rocwise.analyses.cutoff.operating_point import UNPRINTED_NOTES
from rocwise.analyses.cutoff.table import cutoff_columns, cutoff_table
from rocwise.analyses.differences.pairs import differences_table, rate_rows
from rocwise.core.arrays import Array
from rocwise.core.errors import respell
from rocwise.core.notes import about
from rocwise.core.version import VERSION
from rocwise.document import CutoffTable, Document, Section
from rocwise.render.text import in_words
from rocwise.samples.sample import Sample

if TYPE_CHECKING:
    from polars import DataFrame

# Of more curves than this, the workbook has the study's tables and what was asked for.
_MOST_IN_FULL = 200
_DERIVATION_GROUPS = "The workbook and the JSON also have the subgroups of the derivation set."


def _notes(cohort: AnalysedTable) -> Iterator[str]:
    """Yield the notes, less those that a group repeats. Each curve keeps all of its own."""
    yield from (*cohort.sample.notes, *cohort.remarks)
    yield from cohort.paired.own_notes if cohort.paired else ()
    for (score, by), each in cohort.by_group.items():
        yield from (about(f"{score} by {by}", note) for note in each.own_notes)
        if each.shown_pairs and len(each.curves) > tables.MOST_GROUPS_IN_PAIRS:
            yield f"The workbook and the JSON have the differences between the groups of {by}."
    shared = set.intersection(*(set(each.notes) for each in cohort.whole))
    for report in cohort.reports:
        marker, point = report.roc.marker, report.operating_point
        notes = report.notes
        if report.group is None:
            clear = shared.union(score_notes(marker))
            yield from (note if note in clear else about(report.score, note) for note in notes)
        else:
            said = shared.union(point.notes if point else (), cohort.at[Place(report.score)].notes)
            if report.grey_zone and len(cohort.whole) > 1:
                said.update(report.grey_zone.notes)  # The report leaves that zone out.
            own = subgroup_notes(notes, [report.auc])
            yield from (about(report.label, note) for note in own if note not in said)


def _one_class(cohort: AnalysedTable) -> list[dict[str, Any]]:
    return [
        place._asdict() | {"at_overall_cutoff": point.to_dict()}
        for place, point in cohort.one_class.items()
    ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Study(AnalysisResult, Tabular):
    """The result of `analyze`."""

    _unnamed: Paper
    _remarks: tuple[str, ...] = ()

    @cached_property
    def _paper(self) -> Paper:
        return replace(self._unnamed, names=self._names)

    @property
    def level(self) -> float:
        return self._unnamed.level

    @property
    def by(self) -> str | None:
        """The column of the subgroups, several joined by commas, or None."""
        return ", ".join(self._unnamed.first.group_sizes) or None

    @cached_property
    def groups(self) -> Mapping[str, Self]:
        """A study of each group with both classes, at the cutoffs of all rows.

        The key is the group's label, or "column:label" if `by` has several columns.
        """
        paper, found = self._unnamed, {}
        for key, part in paper.first.parts.items():
            test = paper.test.parts.get(key) if paper.test else None
            own = replace(paper, first=part, test=test, subgroup=key)
            dropped = part.sample.provenance(None, test.sample if test else None).dropped
            made = replace(self.provenance, command=None, code=None, dropped=dropped)
            label = ":".join(key) if len(paper.first.subgroups) > 1 else key[1]
            found[label] = replace(
                self,
                _unnamed=own,
                _remarks=(),
                _claims=(),
                _claim_notes=(),
                _characteristics={},
                provenance=made,
            )
        return FrozenMapping(found)

    def _entries(self, *, between_groups: bool = True) -> Iterator[Entry]:
        first, test = self._unnamed.first, self._unnamed.test
        entries = partial(table_entries, between_groups=between_groups)
        yield from entries(first, {each.score for each in first.whole if each.was_chosen})
        if test is not None:
            yield from (replace(each, sample="test") for each in entries(test, ()))

    def _claimed_entries(self, margin: Margin) -> list[Entry]:
        return list(self._entries(between_groups=False))

    def _scope(self) -> Scope:
        first, test = self._unnamed.first, self._unnamed.test
        tables = (first,) if test is None else (first, test)
        groups = ((by, x) for each in tables for by, own in each.group_sizes.items() for x in own)
        return scope_of((each.roc.marker for each in first.whole), dict.fromkeys(groups))

    def _nameable(self) -> Mapping[str, Collection[str]]:
        first, sample = self._unnamed.first, self.sample
        design = filter(None, (sample.cluster, sample.sample_weight, sample.frequency))
        unlabelled = dict.fromkeys([*(each.score for each in first.whole), *design], ())
        described = {
            x: sample.columns[x] for each in self._characteristics.values() for x in each.columns
        }
        return {
            **unlabelled,
            **described,
            sample.truth: [sample.positive, sample.negative],
            **first.group_sizes,
        }

    def _settled(self) -> Mapping[str, Any]:
        return {"proportion_method": self._unnamed.first.comparing.table_options.method}

    @property
    def curves(self) -> tuple[CurveReport, ...]:
        """A report for each score, or with `by` for each score in each group."""
        return self._paper.first.groups or self._paper.first.whole

    @property
    def all_rows(self) -> tuple[CurveReport, ...]:
        """With `by`, a report for each score on all rows."""
        return self._paper.first.whole if self._paper.first.groups else ()

    def _named(self, comparison: Comparison) -> Comparison:
        return comparison if self._names == Names() else replace(comparison, _names=self._names)

    def _comparison(self, table: AnalysedTable | None) -> Comparison | None:
        return self._named(table.comparison) if table and table.comparison else None

    def _group_comparisons(self, table: AnalysedTable | None) -> Mapping[str, Comparison]:
        found = table.group_comparisons if table else {}
        return FrozenMapping({name: self._named(each) for name, each in found.items()})

    @cached_property
    def comparison(self) -> Comparison | None:
        """Of the scores if there are several, otherwise of the first column's groups, or None."""
        return self._comparison(self._paper.first)

    @cached_property
    def group_comparisons(self) -> Mapping[str, Comparison]:
        """With `by`, the groups compared for each score, or for each "score by column"."""
        return self._group_comparisons(self._paper.first)

    @cached_property
    def held_out_comparison(self) -> Comparison | None:
        """With `test`, the `comparison` on its rows."""
        return self._comparison(self._paper.test)

    @cached_property
    def held_out_group_comparisons(self) -> Mapping[str, Comparison]:
        """With `test`, the `group_comparisons` on its rows."""
        return self._group_comparisons(self._paper.test)

    @property
    def sample(self) -> Sample:
        return self._paper.first.sample

    def _notes(self) -> list[str]:
        notes, test = [*self._remarks, *_notes(self._paper.first)], self._paper.test
        of_rows = () if test is None else test.sample.notes
        new = (
            note for note in (_notes(test) if test else ()) if note in of_rows or note not in notes
        )
        return [*notes, *(about("In the test table", note) for note in new)]

    def without_record(self) -> dict[str, Any]:
        groups = {label: each.without_record() for label, each in self.groups.items()}
        return super().without_record() | {"groups": groups}

    def _to_dict(self) -> dict[str, Any]:
        sample, test = self.sample, self._paper.test
        names = ("curves", "comparison", "all_rows", "group_comparisons")
        held_out = ("held_out_comparison", "held_out_group_comparisons")
        return {
            **{name: plain(getattr(self, name)) for name in (*names, *held_out)},
            **{name: getattr(sample, name) for name in ("truth", "positive", "negative")},
            "one_class_groups": _one_class(self._paper.first),
            "held_out_one_class_groups": test and _one_class(test),
            "held_out_dropped": test and plain(test.sample.exclusions),
            "version": VERSION,
        }

    @property
    def _keys(self) -> tuple[str, ...]:
        """What tells the curves apart."""
        return (
            ("score", "by", "group")
            if len(self._paper.first.group_sizes) > 1
            else ("score", "group")
        )

    def columns(self) -> dict[str, Array]:
        parts = []
        for report in self.curves:
            marker, point = report.roc.marker, report.operating_point
            columns = cutoff_columns(marker, marker.cutoffs, point.prevalence if point else None)
            if len(self.curves) == 1:
                return columns
            names = {key: getattr(report, key) for key in self._keys}
            size = len(columns["tp"])
            keys = {key: np.full(size, name, object) for key, name in names.items() if name}
            parts.append(keys | columns)
        if len({part["cutoff"].dtype for part in parts}) > 1:
            parts = [part | {"cutoff": part["cutoff"].astype(object)} for part in parts]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def summary(self) -> "DataFrame":
        """Return the name, score, group, sizes, AUC and limits of each of `curves`, as a frame."""
        reports = self.curves
        keys = {"name": "label"} | {key: key for key in self._keys}
        names = {key: [getattr(each, name) for each in reports] for key, name in keys.items()}
        return summary_frame(names, (x.roc.marker.sizes for x in reports), [x.auc for x in reports])

    def to_frame(self) -> "DataFrame":
        """Return every cutoff of every curve with its measures, as a Polars frame."""
        return frame(self.columns())

    def _cutoff_tables(self, most_rows: int) -> list[CutoffTable]:
        paper, sample = self._paper, self._names.sample(self.sample)
        return [
            cutoff_table(each.roc.marker, sample, each.reported, paper.curve(each), most_rows)
            for each in paper.first.reports[:MOST_DETAILED]
        ]

    def _details(self) -> list[Section]:
        """Return all that is known of each comparison and curve, for the workbook."""
        paper = self._paper
        sections = [tables.subgroups(paper, paper.first)] if paper.test else []
        for title, cohort in paper.cohorts.items():
            own = [Section(name, each.blocks()) for name, each in cohort.comparisons.items()]
            for name, each in cohort.comparisons.items():
                if rows := list(rate_rows(each.shown_pairs, self._names.of_any)):
                    own.append(Section(f"{name}, at the cutoff", [differences_table(rows)]))
            for report in cohort.reports:
                brief = len(cohort.whole if report.by is None else cohort.reports) > _MOST_IN_FULL
                own += report.sections(labelled=True, brief=brief)
                own += (
                    []
                    if brief
                    else [Section(f"Notes: {report.label}", [respell(x, {}) for x in report.notes])]
                )
            sections += [Section(within(each.heading, title), each.blocks) for each in own]
        return sections

    def to_document(self) -> Document:
        notes = [note for note in self.notes if not note.endswith(UNPRINTED_NOTES)]
        if self._paper.test and self._paper.first.groups:
            notes.append(_DERIVATION_GROUPS)
        return replace(super().to_document(), notes=notes)

    def _document(self) -> Document:
        paper, first = self._paper, self._paper.first.whole[0]
        scores = [paper.names.short(each.score) for each in paper.first.whole]
        subject = in_words(scores) if len(scores) <= 3 else f"{len(scores):,} scores"
        if paper.subgroup:
            by, label = paper.subgroup
            subject += f" ({paper.names.short(by)}: {paper.names.label(by, label)})"
        parts = (
            tables.flow,
            tables.accuracy,
            indeterminate.section,
            tables.between_tests,
            tables.subgroups,
        )
        # Hanley and McNeil's formula takes every row for an independent subject.
        independent = not (self.sample.cluster or self.sample.sample_weight)
        return Document(
            title=f"ROC analysis of {subject}: diagnostic accuracy",
            findings=findings(paper),
            methods=methods(paper, self.provenance.seed),
            sections=[section for part in parts if (section := part(paper)).blocks],
            supplement=[section for section in supplement(paper) if section.blocks],
            details=self._details,
            figures=partial(study_figures, paper),
            cutoff_tables=self._cutoff_tables,
            calculator=calculator(first.auc.value, first.n_positive, first.n_negative, paper.level)
            if independent
            else None,
        )
