"""Several curves, compared."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.auc_estimates import auc_estimate, default_estimate, method_name
from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.estimate import BareEstimate, Estimate, Test, with_interval
from rocwise.analyses.common.result import FrozenMapping, Report, frame, plain
from rocwise.analyses.compare.pairs import MANY_PAIRS, Contrasts, Pair, pairs_table
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.result import Roc, curve_notes
from rocwise.analyses.curve.wording import auc_methods, closing, index_tests
from rocwise.core.arrays import Floats
from rocwise.core.errors import InputError
from rocwise.datasets.sample import Sample
from rocwise.document import (
    Block,
    Cell,
    Document,
    Facts,
    Figure,
    PValue,
    Section,
    Table,
)

if TYPE_CHECKING:
    from polars import DataFrame

# The pairs grow as the square of the curves, so output lists them only up to these numbers.
MOST_PAIRS_SHOWN = 300
MOST_PAIRS_IN_JSON = MANY_PAIRS
_MOST_NOTES = 30

_MOVER = "the method of variance estimates recovery (MOVER; Zou and Donner 2008)"
_WIDENED = (
    f". Where {_MOVER} reached further, a limit was moved halfway to it, or all the way if few "
    "observations of the two classes overlapped"
)
_PAIR_METHODS = {
    "delong": "DeLong's method (DeLong et al. 1988)",
    "one-sample": "the other score's own interval and test against 0.5, where one was constant",
    "mover": f"{_MOVER} on the intervals of the two AUCs",
    "delong-t+mover": "Student's t on DeLong's variance (DeLong et al. 1988), with the degrees of "
    f"freedom of the smaller class{_WIDENED}",
    "bootstrap": "the percentile bootstrap",
    "bootstrap+mover": f"the percentile bootstrap, expanded by Student's t{_WIDENED}",
}
_OVERALL_METHODS = {
    "delong": "a chi-square test (DeLong et al. 1988)",
    "cochran": "Cochran's Q (Cochran 1954)",
    "hotelling": "DeLong's chi-square statistic (DeLong et al. 1988), referred to Hotelling's "
    "T-squared distribution",
    "homogeneity": "a chi-square test of homogeneity, which is Cochran's Q (Cochran 1954) on the "
    "statistics behind the groups' intervals",
    "bonferroni": "the smallest pairwise p-value with Bonferroni's correction",
    "overlap": "the overlap of the groups' intervals, with Bonferroni's correction",
}


def summary_frame(
    names: Mapping[str, Sequence[str | None]],
    curves: Collection[Roc],
    aucs: Collection[Estimate | BareEstimate],
) -> "DataFrame":
    """Return a row for each curve: the columns that name it, its sizes, and its AUC with limits."""
    import polars as pl

    labels = {key: pl.Series(column, dtype=pl.String) for key, column in names.items()}
    sizes = {key: [getattr(each, key) for each in curves] for key in ("n_positive", "n_negative")}
    ends = {
        key: np.array([getattr(each, end) for each in aucs], float)
        for key, end in (("auc", "value"), ("low", "low"), ("high", "high"))
    }
    return frame(labels | sizes | ends)


def capped(notes: list[str]) -> tuple[str, ...]:
    """Return distinct notes, cut off where there would be too many to read."""
    notes = list(dict.fromkeys(notes))
    rest = [f"{len(notes) - _MOST_NOTES:,} more notes are with their curves and pairs."]
    return (*notes[:_MOST_NOTES], *rest * (len(notes) > _MOST_NOTES))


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
    _contrasts: Contrasts
    sample: Sample
    _remarks: tuple[str, ...] = ()
    _parts: tuple[Floats, Floats] | None = None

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
        """The test that all AUCs are equal."""
        return self._contrasts.overall

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.sample.n_dropped

    @cached_property
    def aucs(self) -> Mapping[str, Estimate | BareEstimate]:
        """Each AUC with its interval: DeLong's if that is the method, otherwise the default."""
        options, evidence = self._contrasts.options, self._contrasts.evidence
        estimates: dict[str, Estimate | BareEstimate] = {}
        for name, curve in self.curves.items():
            if name not in evidence:
                estimates[name] = BareEstimate(curve.auc)
            elif options.method == "delong":
                estimates[name] = auc_estimate(curve.marker, options.level, "delong", 0, 0)
            else:
                estimates[name] = default_estimate(evidence[name], options.level)
        return FrozenMapping(estimates)

    @property
    def _shown_pairs(self) -> tuple[Pair, ...]:
        return self.pairs if self._contrasts.n_pairs <= MOST_PAIRS_SHOWN else ()

    @property
    def own_notes(self) -> list[str]:
        notes = [*self._remarks, *self.overall.notes]
        if (count := self._contrasts.n_pairs) > MOST_PAIRS_SHOWN:
            notes.append(
                f"The {count:,} pairs are too many to show. JSON lists up to "
                f"{MOST_PAIRS_IN_JSON:,}, and `.pairs` in Python has them all."
            )
        if self._contrasts.options.alternative != "two-sided":
            notes.append("The p-values are one-sided; the intervals are two-sided.")
        return notes + [note for pair in self._shown_pairs for note in pair.notes]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        about_curves = [
            note if self.paired else f"{self.by} = {name}: {note}"
            for name, curve in self.curves.items()
            for note in curve_notes(curve.marker)
        ]
        return capped([*self.sample.notes, *self.own_notes, *about_curves])

    def covariance_parts(self) -> tuple[Floats, Floats]:
        """Return P and Q in DeLong's covariance P / n_positive + Q / n_negative, for planning."""
        own = np.array([curve.variance_parts() for curve in self.curves.values()])
        if not self.paired:
            return np.diag(own[:, 0]), np.diag(own[:, 1])
        if self._parts is None:
            raise InputError("This comparison cannot be a pilot. Give its AUCs instead.", "pilot")
        first = next(iter(self.curves.values()))
        return self._parts[0] * first.n_positive, self._parts[1] * first.n_negative

    def summary(self) -> "DataFrame":
        """Return each curve's name, sizes, AUC and limits as a Polars frame."""
        return summary_frame({"name": list(self.curves)}, self.curves.values(), self.aucs.values())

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
            "pairs": plain(self.pairs) if listed else None,
            **{name: plain(getattr(self, name)) for name in ("overall", "by", "paired")},
            **{name: plain(getattr(options, name)) for name in ("adjust", "alternative", "margin")},
            "n_dropped": self.n_dropped,
            "dropped": plain(self.sample.exclusions),
            "notes": list(self.notes),
        }

    def blocks(self) -> list[Block]:
        """Return the pairs and the overall test."""
        pairs, margin = self._shown_pairs, self._contrasts.options.margin
        facts: list[tuple[str, Cell]] = []
        if pairs:
            used = sorted({pair.difference.method for pair in pairs})
            facts.append(("Method", "; ".join(map(method_name, used))))
        if margin is not None:
            facts.append(("Non-inferiority margin", f"{margin:g}"))
        if self._contrasts.n_pairs > 1:
            facts.append(("p (all AUCs are equal)", PValue(self.overall.p_value)))
        return [pairs_table(pairs), Facts(facts)] if pairs else [Facts(facts)] if facts else []

    def methods(self) -> list[str]:
        """Return the sentences on how the curves were compared."""
        options, contrasts = self._contrasts.options, self._contrasts
        design = "scores on the same rows" if self.paired else f"the groups of {self.by}"
        sentences = []
        if used := {pair.difference.method for pair in self._shown_pairs}:
            how = ", or by ".join(words for name, words in _PAIR_METHODS.items() if name in used)
            sides = "two-sided" if options.alternative == "two-sided" else "one-sided"
            sentences.append(f"AUCs were compared between {design} by {how}. Tests are {sides}.")
        if options.method == "bootstrap":
            sentences.append(f"There were {options.resamples:,} resamples (seed {options.seed}).")
        if contrasts.n_pairs > 1 and self.overall.p_value is not None:
            how = _OVERALL_METHODS[self.overall.method]
            sentences.append(f"Equality of all AUCs was tested by {how}.")
        if len(self._shown_pairs) > 1 and options.adjust == "holm":
            sentences.append("Pairwise p-values were adjusted (Holm 1979); the intervals were not.")
        if options.margin is not None:
            sentences.append(
                f"Non-inferiority needed the lower limit to lie above -{options.margin:g}."
            )
        return sentences

    def to_document(self) -> Document:
        sample, curves = self.sample, self.curves
        counted = list(curves.values())[:1] if self.paired else curves.values()
        sizes = sum(each.n_positive for each in counted), sum(each.n_negative for each in counted)
        heading = with_interval("AUC", self._contrasts.options.level)
        table = Table(
            [self.by or "Score", "Direction", "Positives", "Negatives", heading],
            [
                [name, each.direction, each.n_positive, each.n_negative, self.aucs[name].to_cell()]
                for name, each in curves.items()
            ],
        )
        methods = [*sample.methods(*sizes), index_tests(curves.values())]
        methods += [*auc_methods(self.aucs.values()), *self.methods()]
        methods.append(closing(self._contrasts.options.level))

        def figures() -> list[Figure]:
            traces = [Trace(name, each.marker, self.aucs[name]) for name, each in curves.items()]
            return [roc_figure(traces), forest_figure(list(self.aucs.items()))]

        return Document(
            title="Comparison of ROC curves",
            sections=[
                Section("Who was analysed", [Facts(sample.facts(*sizes))]),
                Section("Area under the curve", [table]),
                Section("Differences", self.blocks()),
            ],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=figures,
            provenance=self.provenance,
        )
