"""The AUCs of a model with several classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocwise.document import Document, Facts, Figure, Provenance, Section, Table
from rocwise.results.auc_inference import method_name
from rocwise.results.base import Reported, frame, plain
from rocwise.results.citations import cited_in
from rocwise.results.curve_figures import Trace, forest_figure, roc_figure
from rocwise.results.estimate import Estimate, with_interval
from rocwise.results.roc import Roc, curve_notes
from rocwise.results.sample import Sample
from rocwise.results.wording import auc_methods, closing, index_tests

if TYPE_CHECKING:
    from polars import DataFrame

AVERAGES = {
    "hand-till": "the mean over all pairs of classes (Hand and Till 2001)",
    "macro": "the mean of each class against the rest",
    "weighted": "the mean of each class against the rest, weighted by class size",
}


@dataclass(frozen=True, repr=False, eq=False)
class Multiclass(Reported):
    """Each class against the rest, and one average.

    Attributes
    ----------
    curves, aucs
        The `Roc` and the AUC of each class against the rest.
    auc, average
        The average AUC, and which average it is.
    """

    curves: Mapping[str, Roc]
    aucs: Mapping[str, Estimate]
    auc: Estimate
    average: str
    _sample: Sample
    _provenance: Provenance

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self._sample.n_dropped

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        own = (note for curve in self.curves.values() for note in curve_notes(curve._marker))
        return (*self._sample.notes, *own)

    def to_dict(self) -> dict[str, Any]:
        curves = {
            name: curve._brief_dict() | {"interval": self.aucs[name].to_dict()}
            for name, curve in self.curves.items()
        }
        names = ("auc", "average", "n_dropped", "notes")
        return {"curves": curves} | {name: plain(getattr(self, name)) for name in names}

    def to_frame(self) -> "DataFrame":
        """Return each class's AUC against the rest as a Polars frame."""
        ends = {"auc": "value", "low": "low", "high": "high"}
        columns = {
            name: [getattr(each, end) for each in self.aucs.values()] for name, end in ends.items()
        }
        sizes = [curve.n_positive for curve in self.curves.values()]
        return frame({"class": list(self.curves), "n": sizes, **columns})

    def to_document(self) -> Document:
        heading, sample = with_interval("AUC", self.auc.level), self._sample
        rows: Any = [
            [name, curve.n_positive, self.aucs[name].to_cell()]
            for name, curve in self.curves.items()
        ]
        methods = [
            f"The reference standard was {sample.truth}, with {len(rows)} classes.",
            *sample.design_methods(),
            index_tests(self.curves.values()),
            *auc_methods([*self.aucs.values(), self.auc]),
            f"The overall AUC is {AVERAGES[self.average]}, with its variance by the delta method.",
            closing(self.auc.level),
        ]

        def figures() -> list[Figure]:
            traces = [
                Trace(name, each._marker, self.aucs[name]) for name, each in self.curves.items()
            ]
            return [
                roc_figure(traces),
                forest_figure([*self.aucs.items(), (method_name(self.average), self.auc)]),
            ]

        return Document(
            title="Multiclass ROC analysis",
            sections=[
                Section(
                    "Who was analysed", [Facts([("Outcome", sample.truth), *sample.design_facts()])]
                ),
                Section("Each class against the rest", [Table(["Class", "n", heading], rows)]),
                Section(
                    "Average",
                    [Facts([(f"{heading}, {method_name(self.average)}", self.auc.to_cell())])],
                ),
            ],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=figures,
            provenance=self._provenance,
        )
