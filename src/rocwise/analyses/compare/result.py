"""Several curves, compared."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.auc_estimates import auc_estimate
from rocwise.analyses.common.citations import cited_in, closing
from rocwise.analyses.common.estimate import BareEstimate, Estimate, Test, percent, with_interval
from rocwise.analyses.common.result import FrozenMapping, Report, frame, plain
from rocwise.analyses.compare.wording import (
    margin_methods,
    rate_methods,
)
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.low_errors import low_error_figures
from rocwise.analyses.curve.result import Roc, curve_notes
from rocwise.analyses.curve.wording import auc_methods, index_tests
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.at_cutoff import ScoresAtCutoffs, yes_no_cutoff
from rocwise.analyses.differences.measures import Measure
from rocwise.analyses.differences.pairs import MANY_PAIRS, Estimates, Pair, pairs_table, rates_table
from rocwise.analyses.differences.pairs import MOST_PAIRS_SHOWN as MOST_PAIRS_SHOWN
from rocwise.core.arrays import Floats
from rocwise.core.errors import InputError
from rocwise.core.notes import capped
from rocwise.core.scale import Cutoff
from rocwise.data.names import NO_GROUP
from rocwise.document import (
    Axis,
    Block,
    Cell,
    Document,
    Facts,
    Figure,
    Forest,
    PValue,
    Section,
    Table,
)
from rocwise.samples.dataset import Dataset
from rocwise.samples.sample import Sample
from rocwise.stats.inference.method import describe

if TYPE_CHECKING:
    from polars import DataFrame

MOST_PAIRS_IN_JSON = MANY_PAIRS


def summary_frame(
    names: Mapping[str, Sequence[str | None]],
    curves: Collection[object],
    aucs: Collection[Estimate | BareEstimate],
    measure: str = "auc",
) -> "DataFrame":
    """Return a row for each curve: the columns that name it, its sizes, and its AUC with limits."""
    import polars as pl

    labels = {key: pl.Series(column, dtype=pl.String) for key, column in names.items()}
    sizes = {key: [getattr(each, key) for each in curves] for key in ("n_positive", "n_negative")}
    ends = {
        key: np.array([getattr(each, end) for each in aucs], float)
        for key, end in ((measure, "value"), ("low", "low"), ("high", "high"))
    }
    return frame(labels | sizes | ends)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Report):
    """The AUCs of several scores on the same rows, or of one score in several groups.

    Attributes
    ----------
    curves
        The `Roc` of each score or group. A group with one class has none, and gets a note.
    by
        The column of the groups, or None for scores on the same rows.
    """

    curves: Mapping[str, Roc]
    by: str | None
    _contrasts: Estimates
    sample: Sample
    _remarks: tuple[str, ...] = ()
    _parts: tuple[Floats, Floats] | None = None
    _estimates: Mapping[str, Estimate] | None = None
    # The sentences on where the cutoffs came from.
    _choices: tuple[str, ...] = ()

    @property
    def paired(self) -> bool:
        """Whether the curves are of the same rows."""
        return self.by is None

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

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.sample.n_dropped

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
        notes = [*self._remarks, *self.overall.notes]
        if (count := self._contrasts.n_pairs) > MOST_PAIRS_SHOWN:
            notes.append(
                f"The {count:,} pairs are too many to show. JSON lists up to "
                f"{MOST_PAIRS_IN_JSON:,}, and `.pairs` in Python has them all."
            )
        for name, each in (self._estimates or {}).items():
            notes += (f"{name}: {note}" for note in each.notes)
        if self._contrasts.options.alternative != "two-sided":
            notes.append("The p-values are one-sided; the intervals are two-sided.")
        return notes + [note for pair in self.shown_pairs for note in pair.notes]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        about_curves = [
            note if self.paired else f"{self.by} = {name}: {note}"
            for name, curve in self.curves.items()
            for note in curve_notes(curve.marker)
        ]
        return capped([*self.sample.notes, *self.own_notes, *about_curves])

    def at_cutoffs(self, cutoffs: Mapping[str, Cutoff], dataset: Dataset) -> "Comparison":
        """Return this comparison of the dataset's scores, with some of them at cutoffs."""
        if len(cutoffs) < 2:
            return self
        markers = [curve.marker for curve in self.curves.values()]
        at = ScoresAtCutoffs.of(dataset, markers, cutoffs, self._contrasts.options.table_options)
        return replace(self, _contrasts=replace(self._contrasts, at_cutoffs=at))

    def as_yes_no_tests(self, dataset: Dataset) -> "Comparison":
        """Return this comparison with the scores that have two values at their own cutoffs."""
        found = ((name, yes_no_cutoff([curve.marker])) for name, curve in self.curves.items())
        return self.at_cutoffs({name: at for name, at in found if at is not None}, dataset)

    def explained(self, notes: Sequence[str], choices: Sequence[str]) -> "Comparison":
        """Return this comparison with the notes and the methods on its cutoffs' origin."""
        return replace(self, _remarks=(*self._remarks, *notes), _choices=tuple(choices))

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
        curves = [self.curves[name] for name in found]
        column = self.measure.replace("-", "_")
        return summary_frame({"name": list(found)}, curves, found.values(), column)

    def to_frame(self) -> "DataFrame":
        """Return the pairs as a Polars frame. For a row for each curve, see `summary`."""
        return self._contrasts.to_frame()

    def to_dict(self) -> dict[str, Any]:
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
            **{name: plain(getattr(self, name)) for name in ("overall", "by", "paired")},
            **{name: plain(getattr(options, name)) for name in ("adjust", "alternative", "margin")},
            "n_dropped": self.n_dropped,
            "dropped": plain(self.sample.exclusions),
            "notes": list(self.notes),
        }

    def blocks(self) -> list[Block]:
        """Return the pairs and the overall test."""
        pairs, margin = self.shown_pairs, self._contrasts.options.margin
        facts: list[tuple[str, Cell]] = []
        if pairs:
            used = sorted({how.label for pair in pairs if (how := pair.difference.how)})
            facts.append(("Method", "; ".join(used)))
        if margin is not None:
            facts.append(("Non-inferiority margin", f"{margin:g}"))
        if self._contrasts.n_pairs > 1:
            equal = "all AUCs are equal" if self._estimates is None else "all are equal"
            facts.append((f"p ({equal})", PValue(self.overall.p_value)))
        return [pairs_table(pairs), Facts(facts)] if pairs else [Facts(facts)] if facts else []

    def _cutoff_sections(self) -> list[Section]:
        if (at := self._contrasts.at_cutoffs) is None:
            return []
        pairs = self.shown_pairs
        gaps = [Section("Differences at the cutoff", [rates_table(pairs)])] if pairs else []
        return [*gaps, Section("At the cutoff", [at.table(self.by or "Score")])]

    def methods(self) -> list[str]:
        """Return the sentences on how the curves were compared."""
        options, contrasts = self._contrasts.options, self._contrasts
        design = "scores of the same observations" if self.paired else f"the groups of {self.by}"
        sentences = [*contrasts.methods(design), *rate_methods(self.shown_pairs)]
        if options.margin is not None:
            yes_no = contrasts.are_yes_no(*contrasts.terms)
            sentences += margin_methods(
                self.shown_pairs, options.label, options.margin, yes_no=yes_no
            )
        return sentences

    def to_document(self) -> Document:
        sample, curves = self.sample, self.curves
        counted = list(curves.values())[:1] if self.paired else curves.values()
        sizes = sum(each.n_positive for each in counted), sum(each.n_negative for each in counted)
        options, found, points = self._contrasts.options, self.estimates, self.operating_points
        label = options.label[0].upper() + options.label[1:]
        heading = with_interval(label, options.level)
        cells = {name: each.to_cell() for name, each in found.items()}
        rows: list[list[Cell]] = [
            [name, each.direction, each.n_positive, each.n_negative, cells.get(name)]
            for name, each in curves.items()
        ]
        table = Table([self.by or "Score", "Direction", "Positives", "Negatives", heading], rows)
        methods = [*sample.methods(*sizes), index_tests(curves.values())]
        methods += auc_methods(self.aucs.values())
        methods += [options.measure.description] if options.measure else []
        if isinstance(options.measure, Measure):
            methods += describe("Its interval is by", (x.how for x in found.values()))
        methods += [*self._choices, *(each.methods()[0] for each in list(points.values())[:1])]
        methods = list(dict.fromkeys([*methods, *self.methods(), closing(options.level)]))

        def figures() -> list[Figure]:
            # The curves are of all rows, whose AUC is not the table's mean within groups.
            scope = ", all rows" * bool(options.measure and options.measure.name == "grouped-auc")
            traces = [
                Trace(name + scope, each.marker, self.aucs[name], points.get(name))
                for name, each in curves.items()
            ]
            if options.measure is None or not found:
                forest_plot = forest_figure(list(self.aucs.items()))
                return [roc_figure(traces), forest_plot, *low_error_figures(traces)]
            forest = Forest([(name, each.to_cell()) for name, each in found.items()])
            caption = f"Each estimate with its {percent(options.level)} confidence interval."
            figure = Figure("forest", label, Axis(label), Axis(""), [forest], caption)
            return [roc_figure(traces), figure, *low_error_figures(traces)]

        return Document(
            title="Comparison of ROC curves",
            sections=[
                Section("Who was analysed", [Facts(sample.facts(*sizes))]),
                *self._cutoff_sections(),
                Section("The curves" if options.measure else "Area under the curve", [table]),
                Section(
                    f"Differences in {options.label}" if points else "Differences", self.blocks()
                ),
            ],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=figures,
            provenance=self.provenance,
        )
