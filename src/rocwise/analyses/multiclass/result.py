"""The AUCs of a model with several classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.entries import Entry, summary_frame
from rocwise.analyses.common.estimate import BareEstimate, Estimate, text_of, with_interval
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import plain
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.result import Roc, score_notes
from rocwise.analyses.curve.wording import auc_methods, scored_by
from rocwise.core.errors import listing
from rocwise.document import Document, Facts, Figure, Section, Table
from rocwise.samples.sample import Sample
from rocwise.stats.inference.method import describe

if TYPE_CHECKING:
    from polars import DataFrame

AVERAGES = {
    "hand-till": "the mean over all pairs of classes (Hand and Till 2001)",
    "macro": "the mean of each class against the rest",
    "weighted": "the mean of each class against the rest, weighted by class size",
}


@dataclass(frozen=True, repr=False, eq=False)
class Multiclass(AnalysisResult):
    """Each class against the rest, and one average.

    Attributes
    ----------
    curves, aucs
        The `Roc` and the AUC of each class against the rest. A class of one row, or in one
        cluster, has a `BareEstimate`.
    auc, average
        The average AUC, and which average it is.
    absent
        The classes that have a score but no rows, and so no part in the average.
    """

    curves: Mapping[str, Roc]
    aucs: Mapping[str, Estimate | BareEstimate]
    auc: Estimate | BareEstimate
    average: str
    absent: tuple[str, ...]
    level: float
    sample: Sample

    @property
    def _sizes(self) -> dict[str, tuple[int, int]]:
        return {name: (x.n_positive, x.n_negative) for name, x in self.curves.items()}

    def _entries(self) -> Iterator[Entry]:
        yield Entry("auc", None, self.auc, (None, None))
        for name, sizes in self._sizes.items():
            yield Entry("auc", name, self.aucs[name], sizes, main=False)

    def _notes(self) -> Iterator[str]:
        yield from self.auc.notes
        if self.absent:
            yield (
                f"No row is of class {listing(map(repr, self.absent))}, so the average is over "
                f"the other {len(self.curves)} classes."
            )
        for name, curve in self.curves.items():
            if thin := curve.marker.too_thin:
                lacks = f"Class {name!r} counts in the average, but has no interval of its own."
                yield f"{lacks} {thin}"
            yield from score_notes(curve.marker)

    def _to_dict(self) -> dict[str, Any]:
        curves = {
            name: curve.brief_dict() | {"interval": self.aucs[name].to_dict()}
            for name, curve in self.curves.items()
        }
        names = ("auc", "average", "absent")
        return {"curves": curves} | {name: plain(getattr(self, name)) for name in names}

    def summary(self) -> "DataFrame":
        """Return each class's name, sizes, AUC against the rest and limits, as a Polars frame."""
        return summary_frame({"name": list(self.aucs)}, self._sizes.values(), self.aucs.values())

    def to_frame(self) -> "DataFrame":
        """Return each class's AUC against the rest as a Polars frame."""
        return self.summary().drop("n_negative").rename({"name": "class", "n_positive": "n"})

    def _document(self) -> Document:
        sample = self._names.sample(self.sample)
        heading = with_interval("AUC", self.level) if self.auc.level else "AUC"
        label = "Hand-Till" if self.average == "hand-till" else self.average
        traces = [
            Trace(self._names.of_any(name), curve.marker, self.aucs[name])
            for name, curve in self.curves.items()
        ]
        rows: Any = [
            [each.label, m, each.auc.to_cell()]
            for each, (m, _) in zip(traces, self._sizes.values(), strict=True)
        ]
        least, *_, most = sorted(traces, key=lambda each: each.auc.value)
        finding = (
            f"Over the {len(traces)} classes of {sample.truth}, the {label} average {heading} was "
            f"{text_of(self.auc)}. Against the rest, the AUC ranged from "
            f"{text_of(least.auc)} for {least.label} to "
            f"{text_of(most.auc)} for {most.label}."
        )
        methods = [
            f"The reference standard ({sample.truth}) had {len(rows)} classes.",
            *sample.design_methods(),
            scored_by({each.label: each.marker.scale for each in traces}),
            *auc_methods(self.aucs.values()),
            f"The overall AUC is {AVERAGES[self.average]}.",
            *describe("Its interval is", [self.auc.how]),
        ]

        def figures() -> list[Figure]:
            forest = forest_figure([*((x.label, x.auc) for x in traces), (label, self.auc)])
            # With `by`, "forest" is that of the groups.
            return [roc_figure(traces), replace(forest, name="classes") if self.by else forest]

        analysed = [("Outcome", sample.truth), *sample.design_facts()]
        return Document(
            findings=[finding],
            title="Multiclass ROC analysis",
            sections=[
                Section("Average", [Facts([(f"{heading}, {label}", self.auc.to_cell())])]),
                Section("Each class against the rest", [Table(["Class", "n", heading], rows)]),
                Section("Who was analysed", [Facts(analysed)], background=True),
            ],
            methods=methods,
            figures=figures,
        )
