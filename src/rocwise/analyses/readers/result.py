"""The result of a reader study, and its tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.estimate import Estimate, Test, with_interval
from rocwise.analyses.common.result import FrozenMapping, Report, frame, plain
from rocwise.analyses.differences.pairs import pairs_table
from rocwise.analyses.readers import wording
from rocwise.analyses.readers.figures import figures
from rocwise.analyses.readers.inference import Inference, ReaderMean, ReaderPair
from rocwise.document import Cell, Document, Facts, Interval, Section, Table

if TYPE_CHECKING:
    from polars import DataFrame

_COMPONENTS = {
    "reader": "Reader",
    "reader_by_modality": "Reader by modality",
    "error": "Error (cases)",
    "cov1": "Cov1: one reader, two modalities",
    "cov2": "Cov2: two readers, one modality",
    "cov3": "Cov3: two readers, two modalities",
}
_FEW_READERS = 5


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ReaderStudy(Report):
    """The readers' mean with each modality, and the differences.

    Attributes
    ----------
    modalities
        The readers' mean with each, as an `Estimate` that also has `df`.
    standalone
        The algorithm's result, by its name; empty without one.
    pairs
        Any algorithm minus the readers, and then each pair of modalities. A pair also has `df`.
    """

    modalities: Mapping[str, ReaderMean]
    standalone: Mapping[str, Estimate]
    pairs: tuple[ReaderPair, ...]
    margin: float | None
    inference: Inference

    @cached_property
    def overall(self) -> Test:
        """The test that all modalities are equal; with one, that it equals the algorithm."""
        return self.inference.overall()

    @cached_property
    def readers(self) -> Mapping[str, Mapping[str, Estimate]]:
        """Each reader's result with each modality: `readers[reader][modality]`."""
        found = self.inference
        design, measure, panel = found.design, found.measure, found.panel
        sizes = design.sizes_by_reader

        def one(at: int, arm: int) -> Estimate:
            value, variance = float(panel.values[arm, at]), float(panel.own[at, arm, arm])
            return measure.of_one(value, variance, sizes[at], found.level, found.textbook)

        return FrozenMapping(
            {
                reader: FrozenMapping({x: one(at, arm) for arm, x in enumerate(self.modalities)})
                for at, reader in enumerate(design.readers)
            }
        )

    @property
    def components(self) -> Mapping[str, float]:
        """The variances "reader", "reader_by_modality" and "error", and "cov1" to "cov3"."""
        return FrozenMapping(self.inference.panel.components(len(self.modalities)))

    @property
    def n_positive(self) -> int:
        """The number of positive cases."""
        return self.inference.design.sizes[0]

    @property
    def n_negative(self) -> int:
        """The number of negative cases."""
        return self.inference.design.sizes[1]

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.inference.design.sample.n_dropped

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        found = self.inference
        design, measure, panel = found.design, found.measure, found.panel
        notes = [
            *design.sample.notes,
            *(x for each in self.modalities.values() for x in each.notes),
        ]
        notes += [note for pair in self.pairs for note in pair.notes]
        if not found.fixed and len(design.readers) < _FEW_READERS:
            notes.append(
                f"{len(design.readers)} readers say little about how readers vary, so the "
                f"intervals may not hold their level. {_FEW_READERS} or more are needed for that."
            )
        if measure.name == "auc":
            means = zip(design.arms, panel.values.mean(axis=1), strict=True)
            notes += [
                f"The AUC of {name} is under 0.5. Check `direction` and `positive`."
                for name, mean in means
                if mean < 0.5
            ]
        return tuple(notes)

    def to_dict(self) -> dict[str, Any]:
        design, measure, fixed = self.inference.design, self.inference.measure, self.inference.fixed
        found = {"measure": measure.name, "fixed_readers": fixed, "n_blocks": len(design.blocks)}
        found["cutoffs"] = plain(dict(zip(design.arms, measure.cutoffs, strict=False)))
        names = ("modalities", "standalone", "pairs", "margin", "overall", "readers", "components")
        counts = ("n_positive", "n_negative", "n_dropped", "notes")
        return found | {name: plain(getattr(self, name)) for name in (*names, *counts)}

    def summary(self) -> "DataFrame":
        """Return the sizes, estimate and limits of each modality and of an algorithm."""
        found = {**self.modalities, **self.standalone}
        sizes = {key: [getattr(self, key)] * len(found) for key in ("n_positive", "n_negative")}
        return frame({"name": list(found)} | sizes | self._ends(list(found.values())))

    def to_frame(self) -> "DataFrame":
        """Return each reader's result with each modality as a Polars frame."""
        rows = [(who, *item) for who, each in self.readers.items() for item in each.items()]
        readers, modalities, estimates = map(list, zip(*rows, strict=True))
        return frame({"reader": readers, "modality": modalities} | self._ends(estimates))

    def _ends(self, estimates: list[Estimate]) -> dict[str, list[Any]]:
        ends = {self.inference.measure.name: "value", "low": "low", "high": "high"}
        return {name: [getattr(each, end) for each in estimates] for name, end in ends.items()}

    def _sections(self) -> list[Section]:
        label, level = self.inference.measure.label, self.inference.level
        rows: list[list[Cell]] = [
            [name, *(each.to_cell() for each in results.values())]
            for name, results in {**self.readers, "Mean": self.modalities}.items()
        ]
        if alone := [each.to_cell() for each in self.standalone.values()]:
            rows.append(["Algorithm alone", *alone * (len(self.modalities) // len(alone))])
        heading = with_interval(f"Each reader's {label}", level)
        sections = [Section(heading, [Table(["Reader", *self.modalities], rows)])]
        if self.pairs:
            sections.append(Section("Differences", [pairs_table(self.pairs)]))
        return sections

    def _supplement(self) -> list[Section]:
        design = self.inference.design
        facts = [*design.sample.facts(*design.sizes), ("Readers", len(design.readers))]
        facts += [("Blocks", len(design.blocks))] * (len(design.blocks) > 1)
        components: list[list[Cell]] = [
            [_COMPONENTS[name], Interval(value, None, None, 6)]
            for name, value in self.components.items()
        ]
        footnote = "Unbiased estimates, so a small one can be negative."
        sections = [
            Section("Cases and readers", [Facts(facts)]),
            Section(
                "Variance components", [Table(["Component", "Estimate"], components, footnote)]
            ),
        ]
        if self.overall.statistic is not None:
            sections.append(Section("Overall test", [self.overall.to_facts()]))
        return sections

    def to_document(self) -> Document:
        methods, reference = wording.methods(self), self.pairs[-1].second if self.pairs else ""
        return Document(
            title="Reader study",
            findings=wording.findings(self),
            sections=self._sections(),
            supplement=self._supplement(),
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=lambda: figures(
                self.inference, {**self.modalities, **self.standalone}, reference
            ),
            provenance=self.provenance,
        )
