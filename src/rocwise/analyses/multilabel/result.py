"""The AUCs of a model with several labels for each row."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.entries import Entry, summary_frame
from rocwise.analyses.common.estimate import BareEstimate, Estimate, cell_of, text_of, with_interval
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import FrozenMapping, plain
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.curve.wording import auc_methods, scored_by
from rocwise.analyses.multilabel.averages import Averaged
from rocwise.core.errors import counted, listing
from rocwise.core.notes import BelowChance
from rocwise.document import Cell, Document, Facts, Figure, Section, Table
from rocwise.render.text import cell_text
from rocwise.samples.sample import Sample
from rocwise.stats.inference.method import describe

if TYPE_CHECKING:
    from polars import DataFrame

# Each average, and how its interval allows for the rows that labels share.
_SUMMED = "With each row's influence values summed over the labels"
_AVERAGES = {
    "macro": ("the mean over labels", _SUMMED),
    "weighted": ("the mean over labels, weighted by their positives", _SUMMED),
    "micro": ("that of all cells as one curve", "With the cells of a row kept in one cluster"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Multilabel(AnalysisResult):
    """The AUC of each label, and one average.

    Attributes
    ----------
    auc
        The average. Its interval allows for the rows that the labels share.
    """

    auc: Estimate | BareEstimate
    _averaged: Averaged

    @property
    def average(self) -> str:
        """Which average `auc` is."""
        return self._averaged.average

    @property
    def skipped(self) -> tuple[str, ...]:
        """The labels that lack a class, and so an AUC."""
        return tuple(name for name, sizes in self._averaged.sizes.items() if not all(sizes))

    @property
    def n_skipped(self) -> int:
        """The number of those labels."""
        return len(self.skipped)

    @property
    def sample(self) -> Sample:
        return self._averaged.rows.sample

    @property
    def level(self) -> float:
        return self._averaged.level

    @property
    def n_cells_dropped(self) -> int:
        """The number of cells left out: missing, or of neither class."""
        return sum(cells.n_left_out for cells in self._averaged.rows.labels.values())

    @cached_property
    def curves(self) -> Mapping[str, Roc]:
        """The `Roc` of each label that is not skipped."""
        sample, markers = self._averaged.rows.sample, self._averaged.markers
        return FrozenMapping({k: Roc(x, replace(sample, truth=k)) for k, x in markers.items()})

    @property
    def aucs(self) -> Mapping[str, Estimate | BareEstimate]:
        """The AUC of each of those. With one row or cluster in a class it is a `BareEstimate`."""
        return FrozenMapping(self._averaged.estimates)

    def _nameable(self) -> Mapping[str, Collection[str]]:
        sample = self.sample
        classes = {sample.truth: (sample.positive, sample.negative)}
        return {**dict.fromkeys(self._averaged.sizes, ()), **sample.columns, **classes}

    def _entries(self) -> Iterator[Entry]:
        sizes = self._averaged.sizes
        m, n = map(sum, zip(*sizes.values(), strict=True))
        yield Entry("auc", None, self.auc, (m, n) if self.average == "micro" else (None, None))
        for name, auc in self._averaged.estimates.items():
            yield Entry("auc", name, auc, sizes[name], main=False)

    def _notes(self) -> Iterator[str]:
        def some(names: Collection[str]) -> tuple[str, str]:
            return counted(len(names), "label"), listing(map(repr, names), 30)

        aucs = self._averaged.estimates
        yield from self.auc.notes
        if count := self.n_cells_dropped:
            yield (
                f"Left out {counted(count, 'cell')} with a missing value or of neither class. The "
                "other labels of those rows still count."
            )
        if self.skipped:
            note = "Skipped {} with only one class, and so no AUC: {}.".format(*some(self.skipped))
            pooled = f"{note} Their cells still count in the micro average."
            yield pooled if self.average == "micro" else note
        if bare := [name for name, auc in aucs.items() if auc.low is None]:
            note = "With one row or cluster in a class, there is no interval for {}: {}."
            yield note.format(*some(bare))
        if low := [name for name, auc in aucs.items() if auc.value < 0.5]:
            note = "The AUC is under 0.5 for {}: {}. `direction` is never chosen from the data."
            yield BelowChance(note.format(*some(low)))

    def summary(self) -> "DataFrame":
        """Return each label's name, sizes, AUC and limits as a Polars frame; null if skipped."""
        sizes, aucs = self._averaged.sizes, self._averaged.estimates
        return summary_frame({"name": list(sizes)}, sizes.values(), list(map(aucs.get, sizes)))

    def _to_dict(self) -> dict[str, Any]:
        labels = self._averaged.rows.labels
        curves = {
            name: curve.brief_dict()
            | {
                "score": labels[name].score.name,
                "interval": self._averaged.estimates[name].to_dict(),
            }
            for name, curve in self.curves.items()
        }
        names = ("auc", "average", "skipped", "n_skipped", "n_cells_dropped")
        return {name: plain(getattr(self, name)) for name in names} | {"curves": curves}

    def _table(self, heading: str) -> Table:
        labels, aucs = self._averaged.rows.labels, self._averaged.estimates
        named, short = any(x.score.name != name for name, x in labels.items()), self._names.short
        rows: list[list[Cell]] = [
            [short(name), short(labels[name].score.name), m, n, cell_of(aucs.get(name))]
            for name, (m, n) in self._averaged.sizes.items()
        ]
        if named:
            return Table(["Label", "Score", "Positives", "Negatives", heading], rows)
        return Table(["Label", "Positives", "Negatives", heading], [[x[0], *x[2:]] for x in rows])

    def _methods(self) -> list[str]:
        labels, short = self._averaged.rows.labels, self._names.short
        sample = self._names.sample(self.sample)
        counts = [m + n for m, n in self._averaged.sizes.values()]
        span = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
        methods = [
            f"For each label, {span} observations were classed as positive "
            f"({sample.positive}) or negative ({sample.negative}).",
            *sample.design_methods(),
            scored_by({short(cells.score.name): cells.score.scale for cells in labels.values()}),
            *auc_methods(self._averaged.estimates.values()),
        ]
        if count := self.n_cells_dropped:
            methods.append(
                f"Single cells that were missing or of neither class ({count:,}) were left out."
            )
        if self.skipped:
            skipped = listing(map(short, self.skipped), 30)
            methods.append(f"Labels with one class have no AUC: {skipped}.")
        average, rows = _AVERAGES[self.average]
        methods.append(f"The overall AUC is {average}.")
        return [*methods, *describe(f"{rows}, its interval is", [self.auc.how])]

    def _document(self) -> Document:
        averaged, sample = self._averaged, self._names.sample(self.sample)
        heading = with_interval("AUC", self.level)
        overall: list[tuple[str, Cell]] = [
            (f"{heading if self.auc.level else 'AUC'}, {self.average}", self.auc.to_cell()),
            ("Labels with an AUC", len(averaged.used)),
            ("Labels skipped (one class)", self.n_skipped),
        ]
        analysed: list[tuple[str, Cell]] = [
            ("Rows", averaged.rows.design.n_rows),
            ("Positive class", sample.positive),
            ("Negative class", sample.negative),
            *sample.design_facts(),
            ("Cells dropped", self.n_cells_dropped),
        ]

        def figures() -> list[Figure]:
            traces = [
                Trace(self._names.short(name), marker, averaged.estimates[name])
                for name, marker in averaged.markers.items()
            ]
            rows = [*((x.label, x.auc) for x in traces), (f"Average ({self.average})", self.auc)]
            forest = forest_figure(rows)
            # With `by`, "forest" is that of the groups.
            return [roc_figure(traces), replace(forest, name="labels") if self.by else forest]

        values = [each.value for each in averaged.estimates.values()]
        finding = (
            f"The {self.average} average {heading if self.auc.level else 'AUC'} was "
            f"{text_of(self.auc)}. Among the {counted(len(values), 'label')} with both "
            f"classes, the AUC ranged from {cell_text(min(values))} to {cell_text(max(values))}."
        )
        return Document(
            findings=[finding],
            title="Multilabel ROC analysis",
            sections=[
                Section("Average", [Facts(overall)]),
                Section("Each label", [self._table(heading)]),
                Section("Who was analysed", [Facts(analysed)], background=True),
            ],
            methods=self._methods(),
            figures=figures,
        )
