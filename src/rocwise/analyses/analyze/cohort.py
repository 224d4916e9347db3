"""The analysis of one table of a study: its curves, on all rows and in groups, compared."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from rocwise.analyses.analyze.curve_report import CurveReport, Place
from rocwise.analyses.analyze.each_curve import CurveOptions
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.comparisons import group_comparison, paired_comparison
from rocwise.analyses.compare.report import CutoffOrigins
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.cutoff.choice import point_like
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.at_cutoff import yes_no_cutoff
from rocwise.analyses.differences.estimates import MOST_PAIRS_SHOWN
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.core.errors import InputError, UndefinedError
from rocwise.data.names import name_key
from rocwise.render.progress import portion, track
from rocwise.samples.dataset import Dataset, Subgroups
from rocwise.samples.sample import Sample

MOST_CURVES = 20_000
# With more curves than this, a cutoff is validated only on request.
MOST_DETAILED = 12


@dataclass(frozen=True, eq=False)
class AnalysedTable:
    """`by_group` is by score and column.

    A group with one class has no curve: `one_class` has its table at the cutoff of all rows.
    """

    sample: Sample
    sizes: tuple[int, int]
    comparing: ComparisonOptions
    subgroups: Sequence[Subgroups]
    whole: tuple[CurveReport, ...]
    groups: tuple[CurveReport, ...]
    paired: Comparison | None
    by_group: Mapping[tuple[str, str], Comparison]
    one_class: Mapping[Place, OperatingPoint]
    remarks: tuple[str, ...]

    def __getstate__(self) -> dict[str, object]:
        # Rows that were read in parts are not pickled, and the groups' comparisons need them.
        return vars(self) | ({"parts": self.parts} if self.whole[0].roc.marker.source.lazy else {})

    @property
    def reports(self) -> tuple[CurveReport, ...]:
        return (*self.whole, *self.groups)

    @cached_property
    def at(self) -> Mapping[Place, CurveReport]:
        return {each.place: each for each in self.reports}

    @cached_property
    def group_sizes(self) -> Mapping[str, Mapping[str, tuple[int, int]]]:
        return {
            each.column: {name: part.sizes for name, part in each.datasets.items()}
            for each in self.subgroups
        }

    def _part(self, by: str, group: str, rows: Dataset) -> "AnalysedTable":
        whole = tuple(self.at[Place(x.score, by, group)].on_its_own(x) for x in self.whole)
        paired = None
        if self.paired is not None:
            with suppress(UndefinedError):
                paired = self.paired.of_group(paired_comparison(rows, self.comparing), rows)
        return AnalysedTable(
            rows.sample, rows.sizes, self.comparing, (), whole, (), paired, {}, {}, ()
        )

    @cached_property
    def parts(self) -> Mapping[tuple[str, str], "AnalysedTable"]:
        """Each group with both classes as a table of its own, by column and label."""
        return {
            (each.column, group): self._part(each.column, group, rows)
            for each in self.subgroups
            for group, rows in each.datasets.items()
            if all(rows.sizes)
        }

    def _explained(self, comparison: Comparison) -> Comparison:
        """Return a comparison that can be printed alone, with the origin of its cutoffs."""
        scores = {comparison.curves[name].score for name in comparison.operating_points}
        points = {
            x: point for x in self.whole if x.score in scores and (point := x.operating_point)
        }
        criteria = {
            x.score: point.criterion
            for x, point in points.items()
            if x.was_chosen and not x.is_picked
        }
        roundings = {x.score: point.roundings for x, point in points.items()}
        origins = CutoffOrigins(criteria, tuple(criteria), roundings)
        return comparison.explained(origins, ()) if points else comparison

    @cached_property
    def comparison(self) -> Comparison | None:
        if len(self.whole) > 1:
            return self.paired and self._explained(self.paired)
        return next(iter(self.group_comparisons.values()), None)

    @cached_property
    def group_comparisons(self) -> Mapping[str, Comparison]:
        several = len(self.group_sizes) > 1
        return FrozenMapping(
            {
                f"{score} by {by}" if several else score: self._explained(each)
                for (score, by), each in self.by_group.items()
            }
        )

    @property
    def comparisons(self) -> dict[str, Comparison]:
        """All comparisons, by their heading."""
        named = {f"{score} by {by}": each for (score, by), each in self.by_group.items()}
        return named if self.paired is None else {"Between scores": self.paired, **named}

    def judged_on(self, test: "AnalysedTable") -> "AnalysedTable":
        """Return this with each curve's counterpart in a test table."""
        whole, groups = (
            tuple(x.judged_on(test.at.get(x.place), test.at[Place(x.score)]) for x in reports)
            for reports in (self.whole, self.groups)
        )
        return replace(self, whole=whole, groups=groups)


def _are_few(n_curves: int) -> bool:
    return math.comb(n_curves, 2) <= MOST_PAIRS_SHOWN


def _yes_no(reports: list[CurveReport]) -> list[CurveReport]:
    return [each for each in reports if yes_no_cutoff([each.roc.marker]) is not None]


def _spelled_as(groups: Subgroups, first: tuple[str, Collection[str]]) -> Subgroups:
    """Return a test table's groups under the first table's spelling of the column and labels."""
    column, labels = first
    unmatched = {name_key(each): each for each in labels if each not in groups.datasets}
    names = {x: x if x in labels else unmatched.pop(name_key(x), x) for x in groups.datasets}
    datasets = {names[name]: rows for name, rows in groups.datasets.items()}
    return groups._replace(column=column, datasets=datasets)


@dataclass(frozen=True)
class Analyst:
    """Analyses a table. For a test table, `chosen_on` has the cutoffs."""

    curves: CurveOptions
    comparing: ComparisonOptions
    n_by: int
    chosen_on: AnalysedTable | None = None

    def _whole(self, dataset: Dataset) -> tuple[list[Roc], Comparison | None]:
        scores = self.curves.request.scores
        if len(scores) > 1:
            # Too few subjects to compare still have their AUCs, and a note on each curve says why.
            with suppress(UndefinedError):
                paired = paired_comparison(dataset, self.comparing)
                return list(paired.curves.values()), paired
        return [Roc(dataset.marker(name), dataset.sample) for name in scores], None

    def _one_class(
        self, whole: CurveReport, groups: Subgroups
    ) -> Iterator[tuple[Place, OperatingPoint]]:
        point, options = whole.operating_point, self.curves.table_options
        for name, rows in groups.datasets.items():
            if point is not None and any(rows.sizes) and not all(rows.sizes):
                found = point_like(rows.marker(whole.score), point, options, subset=True)
                yield Place(whole.score, groups.column, name), found

    def cohort(self, dataset: Dataset) -> AnalysedTable:
        options, first = self.curves, self.chosen_on
        curves, paired = self._whole(dataset)
        remarks = [] if first else options.check([curve.marker for curve in curves])
        subgroups = [dataset.groups(place) for place in range(self.n_by)]
        if first is not None:
            subgroups = list(map(_spelled_as, subgroups, first.group_sizes.items()))
        count = len(curves) * sum(len(each.datasets) for each in subgroups)
        if count > MOST_CURVES:
            raise InputError(
                f"That makes {count:,} curves, and the limit is {MOST_CURVES:,}. Use fewer scores "
                "or groups.",
                "by",
            )

        def report(
            curve: Roc, place: Place, label: str, whole: CurveReport | None = None
        ) -> CurveReport:
            if first is not None:
                return options.held_out(curve, place, label, first.at.get(place), whole)
            n_curves = len(curves) if whole is None else len(curves) + count
            return options.report(curve, place, label, whole, detailed=n_curves <= MOST_DETAILED)

        # Each column of subgroups goes through all rows once more.
        scope = ", all rows" if subgroups else ""
        share = 1 / (1 + len(subgroups))
        with portion(0, share):
            whole = [
                report(curve, Place(curve.score), curve.score + scope)
                for curve in track(curves, len(curves), "Curves")
            ]
        # Scores are compared at cutoffs that were asked for, or that other rows chose.
        # Yes/no tests are compared anyway, at the cutoffs that their own tables show.
        if paired is not None and _are_few(len(whole)):
            compared = whole if first or options.request.is_stated else _yes_no(whole)
            cutoffs = {each.score: each.cutoff for each in compared if each.cutoff is not None}
            paired = paired.at_cutoffs(cutoffs, dataset)
        by_group, entries = {}, []
        for each in whole:
            score = each.score
            for groups in subgroups:
                cutoff = each.cutoff if _are_few(len(groups.datasets)) else None
                found = group_comparison(groups, score, dataset.sample, self.comparing, cutoff)
                by_group[score, groups.column] = found
                start = f"{score}, {groups.column}" if len(whole) > 1 else groups.column
                entries += [
                    (curve, Place(score, groups.column, group), f"{start} = {group}", each)
                    for group, curve in found.curves.items()
                ]
        with portion(share, 1):
            parts = tuple(report(*entry) for entry in track(entries, len(entries), "Groups"))
        return AnalysedTable(
            dataset.sample,
            dataset.sizes,
            self.comparing,
            subgroups,
            tuple(whole),
            parts,
            paired,
            by_group,
            dict(item for x in whole for each in subgroups for item in self._one_class(x, each)),
            tuple(remarks),
        )
