"""The AUCs of a model with several labels for each row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.citations import cited_in, closing
from rocwise.analyses.common.estimate import BareEstimate, Estimate, with_interval
from rocwise.analyses.common.result import FrozenMapping, Report, frame, plain
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.curve.wording import auc_methods, scored_by
from rocwise.analyses.multilabel.averages import Averaged
from rocwise.core.errors import counted, listing
from rocwise.document import Cell, Document, Facts, Figure, Section, Table
from rocwise.render.text import cell_text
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
class Multilabel(Report):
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
    def n_dropped(self) -> int:
        """The number of whole rows left out, for lack of their cluster."""
        return self._averaged.rows.sample.n_dropped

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

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        notes, aucs = [*self._averaged.rows.sample.notes, *self.auc.notes], self._averaged.estimates
        if count := self.n_cells_dropped:
            notes.append(
                f"Left out {counted(count, 'cell')} with a missing value or of neither class. The "
                "other labels of those rows still count."
            )
        pooled = " Their cells still count in the micro average." * (self.average == "micro")
        bare = [name for name, auc in aucs.items() if auc.low is None]
        low = [name for name, auc in aucs.items() if auc.value < 0.5]
        for names, note in (
            (self.skipped, "Skipped {} with only one class, and so no AUC: {}." + pooled),
            (bare, "With one row or cluster in a class, there is no interval for {}: {}."),
            (low, "The AUC is under 0.5 for {}: {}. `direction` is never chosen from the data."),
        ):
            if names:
                notes.append(
                    note.format(counted(len(names), "label"), listing(map(repr, names), 30))
                )
        return tuple(notes)

    def _columns(self) -> dict[str, list[Any]]:
        sizes, aucs = self._averaged.sizes, self._averaged.estimates
        return {
            "name": list(sizes),
            "n_positive": [m for m, _ in sizes.values()],
            "n_negative": [n for _, n in sizes.values()],
            **{
                column: [getattr(aucs.get(name), end, None) for name in sizes]
                for column, end in (("auc", "value"), ("low", "low"), ("high", "high"))
            },
        }

    def summary(self) -> "DataFrame":
        """Return each label's name, sizes, AUC and limits as a Polars frame; null if skipped."""
        columns = self._columns()
        return frame(
            columns | {key: np.array(columns[key], float) for key in ("auc", "low", "high")}
        )

    def to_dict(self) -> dict[str, Any]:
        labels = self._averaged.rows.labels
        curves = {
            name: curve.brief_dict()
            | {
                "score": labels[name].score.name,
                "interval": self._averaged.estimates[name].to_dict(),
            }
            for name, curve in self.curves.items()
        }
        names = ("auc", "average", "skipped", "n_skipped", "n_dropped", "n_cells_dropped", "notes")
        return {name: plain(getattr(self, name)) for name in names} | {"curves": curves}

    def _table(self, heading: str) -> Table:
        labels, aucs = self._averaged.rows.labels, self._averaged.estimates
        named = any(cells.score.name != name for name, cells in labels.items())
        rows: list[list[Cell]] = [
            [
                name,
                *[labels[name].score.name] * named,
                m,
                n,
                aucs[name].to_cell() if m and n else None,
            ]
            for name, (m, n) in self._averaged.sizes.items()
        ]
        return Table(["Label", *["Score"] * named, "Positives", "Negatives", heading], rows)

    def _methods(self) -> list[str]:
        labels, _, sample = self._averaged.rows
        counts = [m + n for m, n in self._averaged.sizes.values()]
        span = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
        methods = [
            f"For each label, {span} observations were classed as positive "
            f"({sample.positive}) or negative ({sample.negative}).",
            *sample.design_methods(),
            scored_by({cells.score.name: cells.score.scale for cells in labels.values()}),
            *auc_methods(self._averaged.estimates.values()),
        ]
        if count := self.n_cells_dropped:
            methods.append(
                f"Single cells that were missing or of neither class ({count:,}) were left out."
            )
        if self.skipped:
            methods.append(f"Labels with one class have no AUC: {listing(self.skipped, 30)}.")
        average, rows = _AVERAGES[self.average]
        methods.append(f"The overall AUC is {average}.")
        methods += describe(f"{rows}, its interval is", [self.auc.how])
        return [*methods, closing(self._averaged.level)]

    def to_document(self) -> Document:
        averaged, methods = self._averaged, self._methods()
        heading, sample = with_interval("AUC", averaged.level), averaged.rows.sample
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
            aucs = averaged.estimates
            return [
                roc_figure([Trace(name, x, aucs[name]) for name, x in averaged.markers.items()]),
                forest_figure([*aucs.items(), (f"Average ({self.average})", self.auc)]),
            ]

        values = [each.value for each in averaged.estimates.values()]
        finding = (
            f"The {self.average} average {heading if self.auc.level else 'AUC'} was "
            f"{cell_text(self.auc.to_cell())}. Among the {counted(len(values), 'label')} with both "
            f"classes, the AUC ranged from {cell_text(min(values))} to {cell_text(max(values))}."
        )
        return Document(
            findings=[finding],
            title="Multilabel ROC analysis",
            sections=[
                Section("Average", [Facts(overall)]),
                Section("Each label", [self._table(heading)]),
                Section("Who was analysed", [Facts(analysed)]),
            ],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=figures,
            provenance=self.provenance,
        )
