"""Several curves, compared."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rocwise.analyses.common.auc_estimates import auc_estimate
from rocwise.analyses.common.claims import Margin, Scope
from rocwise.analyses.common.entries import Entry, entries_of, summary_frame
from rocwise.analyses.common.estimate import BareEstimate, Estimate, Test
from rocwise.analyses.common.groups import subgroup_notes
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import FrozenMapping, plain
from rocwise.analyses.compare.report import ComparisonReport, CutoffOrigins, difference_blocks
from rocwise.analyses.compare.wording import MeanWithin, rate_methods
from rocwise.analyses.curve.result import Roc, curve_notes
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.at_cutoff import (
    CLASS_RATES,
    RATE_LABELS,
    ScoresAtCutoffs,
    yes_no_cutoff,
)
from rocwise.analyses.differences.estimates import MANY_PAIRS, MOST_PAIRS_SHOWN, Estimates
from rocwise.analyses.differences.measures import NamedMeasure, entry_key
from rocwise.analyses.differences.pairs import Pair
from rocwise.core.arrays import Floats
from rocwise.core.errors import InputError
from rocwise.core.notes import about
from rocwise.core.scale import Cutoff
from rocwise.data.names import NO_GROUP
from rocwise.document import Block, Document
from rocwise.samples.dataset import Dataset
from rocwise.samples.marker import Marker
from rocwise.samples.sample import Sample

if TYPE_CHECKING:
    from polars import DataFrame

MOST_PAIRS_IN_JSON = MANY_PAIRS
_CHOSEN = (
    "A cutoff that was chosen on all of these rows looks better on them than it is. The "
    "differences are for the very cutoffs shown, as if they had been given."
)


def _total_sizes(curves: Sequence[Roc]) -> tuple[int, int]:
    return sum(each.n_positive for each in curves), sum(each.n_negative for each in curves)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(AnalysisResult):
    """The AUCs of several scores on the same rows, or of one score in several groups.

    Attributes
    ----------
    curves
        The `Roc` of each score or group. A group with one class has none, and gets a note.
    """

    curves: Mapping[str, Roc]
    # The column whose groups the curves are, or None for scores on the same rows.
    _between: str | None
    _contrasts: Estimates
    sample: Sample
    _remarks: tuple[str, ...] = ()
    _parts: tuple[Floats, Floats] | None = None
    _estimates: Mapping[str, Estimate] | None = None
    _origins: CutoffOrigins = field(default_factory=CutoffOrigins)
    # Between groups: the score on all rows.
    _whole: "Comparison | None" = None
    _labels: tuple[str, ...] = ()

    @property
    def paired(self) -> bool:
        """Whether the curves are of the same rows."""
        return self._between is None

    @property
    def by(self) -> str | None:
        """The column of the groups, or None."""
        return self._between or super().by

    @property
    def level(self) -> float:
        """The confidence level."""
        return self._contrasts.options.level

    @cached_property
    def groups(self) -> Mapping[str, Self]:
        """A `Comparison` for each group of `by` with enough data: of its scores, or its one."""
        if self.paired:
            return super().groups
        found = {
            label: self._of_one(x, self.estimates.get(label)) for label, x in self.curves.items()
        }
        return FrozenMapping(
            {k: replace(x, provenance=self._provenance_in(x)) for k, x in found.items()}
        )

    def _of_one(self, curve: Roc, estimate: Estimate | BareEstimate | None) -> Self:
        """Return one curve alone, at the measure and cutoff of this comparison of groups."""
        name, options, at = curve.score, self._contrasts.options, self._contrasts.at_cutoffs
        if at is not None:
            cutoffs = {name: next(iter(at.cutoffs.values()))}
            at = ScoresAtCutoffs({name: curve.marker}, cutoffs, at.options, frozenset(), None)
        own = {name: estimate} if isinstance(estimate, Estimate) else {}
        return replace(
            self,
            curves=FrozenMapping({name: curve}),
            _between=None,
            _contrasts=Estimates({}, replace(options, margin=None), at_cutoffs=at),
            sample=curve.sample,
            _remarks=(),
            _estimates=None if options.measure is None else FrozenMapping(own),
            _whole=None,
            _claims=(),
            _claim_notes=(),
            provenance=options.provenance(curve.sample),
        )

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """Every pair of curves, in the order given."""
        return self._contrasts.pairs

    @property
    def overall(self) -> Test:
        """The test that the measure is the same for all curves."""
        return self._contrasts.overall

    @property
    def measure(self) -> str:
        """What the pairs compare, such as "auc"."""
        measure = self._contrasts.options.measure
        return "auc" if measure is None else measure.name

    @property
    def estimates(self) -> Mapping[str, Estimate | BareEstimate]:
        """The measure of each curve that has enough subjects for it."""
        return self.aucs if self._estimates is None else self._estimates

    @property
    def operating_points(self) -> Mapping[str, OperatingPoint]:
        """The table of each curve that is compared at a cutoff."""
        at = self._contrasts.at_cutoffs
        return FrozenMapping({}) if at is None else at.points

    @cached_property
    def aucs(self) -> Mapping[str, Estimate | BareEstimate]:
        """Each AUC with its interval: the classic one if that is the method, else the default."""
        options, terms = self._contrasts.options, self._contrasts.terms
        estimates: dict[str, Estimate | BareEstimate] = {}
        for name, curve in self.curves.items():
            if name not in terms and curve.marker.too_thin:
                estimates[name] = BareEstimate(curve.auc)
            elif options.is_classic:
                estimates[name] = auc_estimate(curve.marker, options.level, "textbook", 0, 0)
            else:
                is_known = options.measure is None and name in terms
                auc = terms[name] if is_known else curve.marker.evidence
                estimates[name] = Estimate.of(auc, options.level)
        return FrozenMapping(estimates)

    @property
    def shown_pairs(self) -> tuple[Pair, ...]:
        return self._contrasts.shown_pairs

    @property
    def is_adjusted(self) -> bool:
        """Whether the p-values of the pairs that are shown have an adjustment."""
        return len(self.shown_pairs) > 1 and self._contrasts.options.adjust == "holm"

    @property
    def own_notes(self) -> list[str]:
        notes = [*self._remarks, _CHOSEN] if self._origins.chosen else [*self._remarks]
        if not self.paired or len(self.curves) > 1:
            notes += self.overall.notes
        if (count := self._contrasts.n_pairs) > MOST_PAIRS_SHOWN:
            notes.append(
                f"The {count:,} pairs are too many to show. JSON lists up to "
                f"{MOST_PAIRS_IN_JSON:,}, and Python's .pairs has them all."
            )
        for name, each in (self._estimates or {}).items():
            notes += (about(name, note) for note in each.notes)
        if self._contrasts.options.alternative != "two-sided":
            notes.append("The p-values are one-sided; the intervals are two-sided.")
        return notes + [note for pair in self.shown_pairs for note in pair.notes]

    def _notes(self) -> Iterator[str]:
        yield from self.own_notes
        for name, curve in self.curves.items():
            notes = curve_notes(curve.marker)
            if self.paired:
                yield from notes
            elif notes:
                own = subgroup_notes(notes, [self.aucs[name]])
                yield from (about(f"{self.by} = {name}", note) for note in own)

    def at_cutoffs(
        self, cutoffs: Mapping[str, Cutoff], dataset: Dataset, yes_no: frozenset[str] | None = None
    ) -> Self:
        """Return this comparison of the dataset's scores, with some of them at cutoffs."""
        if len(cutoffs) < 2:
            return self
        markers = [curve.marker for curve in self.curves.values()]
        options = self._contrasts.options.table_options
        at = ScoresAtCutoffs.of(dataset, markers, cutoffs, options, yes_no)
        return replace(self, _contrasts=replace(self._contrasts, at_cutoffs=at))

    def as_yes_no_tests(self, dataset: Dataset) -> Self:
        """Return this comparison with the scores that have two values at their own cutoffs."""
        found = ((name, yes_no_cutoff([curve.marker])) for name, curve in self.curves.items())
        return self.at_cutoffs({name: at for name, at in found if at is not None}, dataset)

    def of_group(self, group: "Comparison", dataset: Dataset) -> "Comparison":
        """Return the comparison of a group of these rows at the cutoffs of this one."""
        if (at := self._contrasts.at_cutoffs) is None:
            return group
        return replace(group.at_cutoffs(at.cutoffs, dataset, at.yes_no), _origins=self._origins)

    def explained(self, origins: CutoffOrigins, notes: Sequence[str]) -> Self:
        """Return this comparison with the origin of its cutoffs, and the notes on them."""
        return replace(self, _remarks=(*self._remarks, *notes), _origins=origins)

    def with_whole(self, curve: Roc, estimate: Estimate | None, labels: Iterable[str]) -> Self:
        """Return this comparison of groups with the score's curve and measure on all rows."""
        return replace(self, _whole=self._of_one(curve, estimate), _labels=tuple(labels))

    def _markers(self) -> list[Marker]:
        return [each.marker for each in (self._whole or self).curves.values()]

    def _scope(self) -> Scope:
        if self._between is None:
            return super()._scope()
        groups = [(self._between, label) for label in self._labels]
        return super()._scope()._replace(groups=groups, between_groups=True)

    @property
    def compared(self) -> Mapping[str, Roc]:
        """The curves, less that of the rows without a group."""
        return {name: x for name, x in self.curves.items() if self.paired or name != NO_GROUP}

    def covariance_parts(self) -> tuple[Floats, Floats]:
        """Return P and Q in DeLong's covariance P / n_positive + Q / n_negative, for planning."""
        own = np.array([curve.variance_parts() for curve in self.compared.values()])
        if not self.paired:
            return np.diag(own[:, 0]), np.diag(own[:, 1])
        if self._parts is None:
            raise InputError("This comparison cannot be a pilot. Give its AUCs instead.", "pilot")
        first = next(iter(self.curves.values()))
        return self._parts[0] * first.n_positive, self._parts[1] * first.n_negative

    def summary(self) -> "DataFrame":
        """Return each curve's name, sizes, AUC (or other measure) and limits as a Polars frame."""
        found = self.estimates
        sizes = (self.curves[name].marker.sizes for name in found)
        column = self.measure.replace("-", "_")
        return summary_frame({"name": list(found)}, sizes, found.values(), column)

    def to_frame(self) -> "DataFrame":
        """Return the pairs as a Polars frame. For a row for each curve, see `summary`."""
        return self._contrasts.to_frame()

    def _entries(self) -> Iterator[Entry]:
        return self._entries_with(self.pairs)

    def _claimed_entries(self, margin: Margin) -> Sequence[Entry]:
        if margin is not None and (not self.paired or self.operating_points):
            return self.entries
        pairs = () if margin is None else self.shown_pairs or self._contrasts.pairs_of_first()
        return (*self._entries_with(pairs), *self._group_entries())

    def _entries_with(self, pairs: Sequence[Pair]) -> Iterator[Entry]:
        measure, chosen = self._contrasts.options.measure, self._origins.chosen
        own = _curve_entries(self, pairs, measure, chosen, self._sizes)
        if self.paired:
            yield from own
            return
        yield from self._whole.entries if self._whole else ()
        for entry in own:
            curves = [self.curves[x] for x in (entry.score, entry.against) if x is not None]
            yield replace(
                entry,
                score=curves[0].score,
                sizes=_total_sizes(curves),
                by=self.by,
                group=entry.score,
                between_groups=entry.against is not None,
            )

    @property
    def _sizes(self) -> tuple[int, int]:
        curves = list(self.curves.values())
        return _total_sizes(curves[:1] if self.paired else curves)

    def without_record(self) -> dict[str, Any]:
        found = super().without_record()
        if not self.paired:
            found["groups"] = {k: each.without_record() for k, each in self.groups.items()}
        return found

    def _to_dict(self) -> dict[str, Any]:
        options = self._contrasts.options
        listed = self._contrasts.n_pairs <= MOST_PAIRS_IN_JSON
        return {
            "curves": {
                name: curve.brief_dict() | {"interval": self.aucs[name].to_dict()}
                for name, curve in self.curves.items()
            },
            "measure": self.measure,
            "estimates": plain(self.estimates),
            "operating_points": plain(self.operating_points),
            "pairs": plain(self.pairs) if listed else None,
            **{name: plain(getattr(self, name)) for name in ("overall", "paired")},
            **{name: plain(getattr(options, name)) for name in ("adjust", "alternative", "margin")},
        }

    def _name(self, curve: str) -> str:
        return (
            self._names.label(self._between, curve) if self._between else self._names.short(curve)
        )

    @property
    def _label(self) -> str:
        options = self._contrasts.options
        measure = options.measure
        return measure.named(self._names) if isinstance(measure, MeanWithin) else options.label

    def blocks(self) -> list[Block]:
        """Return the pairs and the overall test."""
        pairs = self.shown_pairs
        return difference_blocks(self._contrasts, pairs, self.overall, self._name, self._label)

    def methods(self) -> list[str]:
        """Return the sentences on how the curves were compared."""
        design = "scores of the same observations"
        if self._between:
            design = f"the groups of {self._names.short(self._between)}"
        return self._contrasts.methods(design, label=self._label) + rate_methods(self.shown_pairs)

    def _document(self) -> Document:
        return ComparisonReport(
            curves=self.curves,
            aucs=self.aucs,
            estimates=self.estimates,
            points=self.operating_points,
            pairs=self.shown_pairs,
            overall=self.overall,
            contrasts=self._contrasts,
            origins=self._origins,
            sample=self.sample,
            n_analysed=_total_sizes([*self._whole.curves.values()]) if self._whole else self._sizes,
            between=self._between,
            whole=self._whole.estimates.values() if self._whole else (),
            names=self._names,
            name=self._name,
            label=self._label,
        ).document(self.blocks(), self.methods())


def _at(found: Comparison, chosen: Collection[str], first: str, *second: str) -> dict[str, Any]:
    """Return the fields of an entry at the cutoff of a curve, or at those of two."""
    cutoff, names = found.operating_points[first].cutoff, (first, *second)
    details = {"cutoff": cutoff}
    if second and found.paired:
        details["against_cutoff"] = found.operating_points[second[0]].cutoff
    return {
        "at": None if isinstance(cutoff, str) else cutoff,
        "details": details,
        "chosen": any(found.curves[name].score in chosen for name in names),
    }


def _curve_entries(
    found: Comparison,
    pairs: Sequence[Pair],
    measure: NamedMeasure | None,
    chosen: Collection[str],
    sizes: tuple[int, int],
) -> Iterator[Entry]:
    """Yield the entries of the curves and their pairs, each under its name as the score."""
    key, details = entry_key(measure)
    if isinstance(measure, MeanWithin):
        key, details = "auc", {"within": measure.grouped.within}
    yield from entries_of(key, found.estimates, pairs, sizes, details=details)
    if key != "auc":
        yield from entries_of("auc", found.aucs, (), sizes, main=False)
    for rate in RATE_LABELS:
        main = rate in CLASS_RATES
        for name, point in found.operating_points.items():
            own = {name: getattr(point, rate)}
            yield from entries_of(rate, own, (), sizes, main=main, **_at(found, chosen, name))
        for pair in pairs:
            if pair.at_cutoff and (gap := pair.at_cutoff[rate]):
                common = _at(found, chosen, pair.first, pair.second)
                yield from entries_of(rate, {}, [gap], sizes, main=main, **common)
