"""The AUCs of a model with several classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.averages import estimate_by, own_auc
from rocwise.analyses.common.citations import cited_in, closing
from rocwise.analyses.common.estimate import BareEstimate, Estimate, with_interval
from rocwise.analyses.common.result import FrozenMapping, Report, frame, plain
from rocwise.analyses.compare.result import summary_frame
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.result import Roc, score_notes
from rocwise.analyses.curve.wording import auc_methods, index_tests
from rocwise.core.errors import listing
from rocwise.document import Document, Facts, Figure, Section, Table
from rocwise.samples.sample import Sample
from rocwise.stats.averages.multiclass import Mixture
from rocwise.stats.inference.method import describe

if TYPE_CHECKING:
    from polars import DataFrame

AVERAGES = {
    "hand-till": "the mean over all pairs of classes (Hand and Till 2001)",
    "macro": "the mean of each class against the rest",
    "weighted": "the mean of each class against the rest, weighted by class size",
}


@dataclass(frozen=True, repr=False, eq=False)
class Multiclass(Report):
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
    sample: Sample

    @classmethod
    def of(
        cls,
        curves: Mapping[str, Roc],
        mixture: Mixture,
        average: str,
        level: float,
        method: str,
        absent: tuple[str, ...],
        sample: Sample,
    ) -> "Multiclass":
        markers = [curve.marker for curve in curves.values()]
        classes = [None if each.too_thin else each.evidence for each in markers]
        aucs = FrozenMapping({each.name: own_auc(each, level, method) for each in markers})
        auc: Estimate | BareEstimate = BareEstimate(mixture.auc)
        if found := mixture.average(classes):
            auc = estimate_by(found, level, method)
        return cls(
            FrozenMapping(curves),
            aucs,
            auc,
            average,
            absent,
            sample,
            provenance=sample.provenance(),
        )

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.sample.n_dropped

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        notes = [*self.sample.notes, *self.auc.notes]
        if self.absent:
            notes.append(
                f"No row is of class {listing(map(repr, self.absent))}, so the average is over "
                f"the other {len(self.curves)} classes."
            )
        for name, curve in self.curves.items():
            if thin := curve.marker.too_thin:
                notes.append(
                    f"Class {name!r} counts in the average, but has no interval of its own. {thin}"
                )
            notes += score_notes(curve.marker)
        return tuple(notes)

    def to_dict(self) -> dict[str, Any]:
        curves = {
            name: curve.brief_dict() | {"interval": self.aucs[name].to_dict()}
            for name, curve in self.curves.items()
        }
        names = ("auc", "average", "absent", "n_dropped", "notes")
        return {"curves": curves} | {name: plain(getattr(self, name)) for name in names}

    def summary(self) -> "DataFrame":
        """Return each class's name, sizes, AUC against the rest and limits, as a Polars frame."""
        return summary_frame({"name": list(self.curves)}, self.curves.values(), self.aucs.values())

    def to_frame(self) -> "DataFrame":
        """Return each class's AUC against the rest as a Polars frame."""
        ends = {"auc": "value", "low": "low", "high": "high"}
        columns = {
            name: [getattr(each, end) for each in self.aucs.values()] for name, end in ends.items()
        }
        sizes = [curve.n_positive for curve in self.curves.values()]
        return frame({"class": list(self.curves), "n": sizes, **columns})

    @property
    def _average_label(self) -> str:
        return "Hand-Till" if self.average == "hand-till" else self.average

    def to_document(self) -> Document:
        level, sample = self.auc.level, self.sample
        heading = with_interval("AUC", level) if level else "AUC"
        rows: Any = [
            [name, curve.n_positive, self.aucs[name].to_cell()]
            for name, curve in self.curves.items()
        ]
        methods = [
            f"The reference standard ({sample.truth}) had {len(rows)} classes.",
            *sample.design_methods(),
            index_tests(self.curves.values()),
            *auc_methods(self.aucs.values()),
            f"The overall AUC is {AVERAGES[self.average]}.",
        ]
        if level:
            methods += [*describe("Its interval is", [self.auc.how]), closing(level)]

        def figures() -> list[Figure]:
            traces = [
                Trace(name, each.marker, self.aucs[name]) for name, each in self.curves.items()
            ]
            return [
                roc_figure(traces),
                forest_figure([*self.aucs.items(), (self._average_label, self.auc)]),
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
                    [Facts([(f"{heading}, {self._average_label}", self.auc.to_cell())])],
                ),
            ],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=figures,
            provenance=self.provenance,
        )
