"""The adjusted curve beside the unadjusted one, with the cutoffs by covariate."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.adjusted import wording
from rocwise.analyses.adjusted.cohort import CovariateRows
from rocwise.analyses.common.entries import Entry, summary_frame
from rocwise.analyses.common.estimate import Estimate, percent, text_of, with_interval
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import INTERNAL, plain, read_only
from rocwise.analyses.curve.figures import Trace, legend_entry, roc_figure
from rocwise.analyses.curve.wording import auc_methods
from rocwise.analyses.cutoff.choice import chosen_text
from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import flip
from rocwise.core.errors import InputError, listing
from rocwise.core.notes import Caution
from rocwise.core.scale import Cutoff
from rocwise.document import (
    Axis,
    Cell,
    Document,
    Facts,
    Figure,
    Layer,
    Line,
    Points,
    Section,
    Table,
)
from rocwise.render.text import in_words
from rocwise.samples.marker import Marker
from rocwise.samples.sample import Sample
from rocwise.stats.adjusted.cutoffs import CutoffRule
from rocwise.stats.adjusted.model import Adjustment
from rocwise.stats.adjusted.regression import Covariates
from rocwise.stats.inference.method import describe

if TYPE_CHECKING:
    from polars import DataFrame

_TABLED = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_CELLS, _MOST_LINES, _MOST_POINTS = 60, 6, 1_500


@dataclass(frozen=True, repr=False, eq=False)
class Adjusted(AnalysisResult):
    """A score judged among subjects with the same covariates.

    Attributes
    ----------
    auc
        The chance that a positive scores beyond a negative with the same covariates.
    specificity
        That which the cutoffs are set for.
    """

    auc: Estimate
    specificity: float
    n_positive: int
    n_negative: int
    sample: Sample = field(metadata=INTERNAL)
    _marker: Marker
    _cohort: CovariateRows
    _found: Adjustment
    _textbook: bool
    cutoffs_at: Mapping[str, Sequence[float]] = field(metadata=INTERNAL)

    @cached_property
    def unadjusted(self) -> Estimate:
        """The usual AUC."""
        evidence = self._marker.evidence
        return Estimate.of(evidence.textbook() if self._textbook else evidence, self.level)

    @property
    def covariates(self) -> tuple[str, ...]:
        """The names of the numeric covariates, then of the categorical ones."""
        return self._cohort.covariates

    @property
    def transform(self) -> str:
        """The scale of the regression that was used: "none" or "normal-scores"."""
        return "normal-scores" if self._found.model.scores and self._found.model.terms else "none"

    @property
    def n_bands(self) -> int:
        """The bands within which subjects were compared, or 0 if there were none."""
        return self._found.n_bands

    @property
    def level(self) -> float:
        """The confidence level."""
        return self.auc.level

    def _entries(self) -> Iterator[Entry]:
        sizes = self.n_positive, self.n_negative
        yield Entry("auc", self._marker.name, self.auc, sizes)
        yield Entry("unadjusted", self._marker.name, self.unadjusted, sizes)

    def _nameable(self) -> Mapping[str, Collection[str]]:
        return {**self.sample.columns, **self._cohort.labels}

    def _notes(self) -> list[str]:
        own = wording.notes(self._marker.name, self._cohort, self._found, self.specificity)
        if any(row[-1] is None for row in self._table):
            own.append(
                "Where there is no cutoff, even the most extreme score that was seen may be too "
                f"common among such negatives for {percent(self.specificity)} specificity. No one "
                "there is called positive."
            )
        for name, x in zip(
            self._cohort.numeric, self._cohort.subjects.negatives.numbers, strict=True
        ):
            if outside := [
                at for at in self.cutoffs_at.get(name, ()) if not x.min() <= at <= x.max()
            ]:
                own.append(
                    Caution(
                        f"The negatives' {name} runs from {x.min():g} to {x.max():g}, so a cutoff "
                        f"at {listing(outside)} is an extrapolation."
                    )
                )
        if self.auc.low == self.auc.high:
            own.append("The estimated variance is zero, so the Wald interval means nothing.")
        if self.auc.high < 0.5:
            own.append(Caution("The adjusted AUC is under 0.5. Check `direction` and `positive`."))
        return own

    @cached_property
    def _curve(self) -> list[Floats]:
        return list(map(read_only, self._found.curve()))

    @property
    def fpr(self) -> Floats:
        """The false positive rates of the adjusted curve, in even steps from 0 to 1."""
        return self._curve[0]

    @property
    def tpr(self) -> Floats:
        """The sensitivity at each of `fpr`, when every cutoff follows the covariates."""
        return self._curve[1]

    @cached_property
    def _rule(self) -> CutoffRule:
        return CutoffRule.of(self._cohort.subjects, self._found, self.specificity)

    def _scores(self, rising: Array) -> Array:
        """Return values that rise towards the positive class on the user's own scale."""
        if self._marker.scale.direction == "higher":
            return rising
        kind = self._cohort.subjects.scores.dtype
        # Whole numbers were flipped bit by bit, which is a reflection about this point.
        return flip(rising) if rising.dtype == kind else flip(np.zeros(1, kind))[0] - rising

    def _cutoffs(self, covariates: Covariates, cells: Array | None) -> list[Cutoff | None]:
        scale, (rising, exists) = self._marker.scale, self._rule.at(covariates, cells)
        cutoffs = scale.to_cutoffs(scale.to_keys(self._scores(rising))).tolist()
        return [each if held else None for each, held in zip(cutoffs, exists, strict=True)]

    def cutoff_at(self, covariates: Mapping[str, Any]) -> Cutoff | None:
        """Return the cutoff for a person, such as `{"age": 60, "sex": "F"}`.

        A score at or beyond it is positive. It is None if no observed score is specific enough.
        """
        row, cells = self._cohort.person(covariates)
        if cells is None and self._found.model.within_cells:
            raise InputError("No negative has these categories together, so there is no cutoff.")
        return self._cutoffs(row, cells)[0]

    @cached_property
    def achieved(self) -> tuple[float, float]:
        """The sensitivity and specificity of the cutoffs in these same subjects."""
        subjects = self._cohort.subjects
        cutoffs, exists = self._rule.at(subjects.covariates, subjects.cells)
        called = (subjects.scores >= cutoffs) & exists
        parts = zip(np.split(called, [subjects.m]), subjects.strata, strict=True)
        tpr, fpr = (float(np.average(part, weights=rows.mass)) for part, rows in parts)
        return tpr, 1 - fpr

    def _examples(self, most: int) -> list[int]:
        """Return a row from each of the largest cells."""
        if (cells := self._cohort.subjects.cells) is None:
            return [0]
        _, rows, sizes = np.unique(cells, return_index=True, return_counts=True)
        return list(rows[np.sort(np.argsort(-sizes, kind="stable")[:most])].tolist())

    def _quantiles(self, shares: Any) -> dict[str, Any]:
        """Return the negatives' quantiles of the first numeric covariate, if there is one."""
        first = zip(self._cohort.numeric[:1], self._cohort.subjects.negatives.numbers, strict=False)
        return {name: np.quantile(x, shares, method="nearest") for name, x in first}

    def _along(self, row: int, values: Mapping[str, Any]) -> tuple[Covariates, Array | None]:
        """Return a row's categories at each combination of values, other numbers at medians."""
        subjects = self._cohort.subjects
        axes = (
            values[name] if name in values else [np.quantile(x, 0.5, method="nearest")]
            for name, x in zip(self._cohort.numeric, subjects.negatives.numbers, strict=True)
        )
        grid = np.array(list(product(*axes)), float)
        rows, numbers = np.full(len(grid), row), list(grid.T)
        codes = [each[rows] for each in subjects.covariates.codes]
        cells = None if subjects.cells is None else subjects.cells[rows]
        return Covariates(numbers, codes, subjects.covariates.counts), cells

    @cached_property
    def _table(self) -> list[tuple[Any, ...]]:
        found: list[tuple[Any, ...]] = []
        for row in self._examples(_MOST_CELLS):
            at, cells = self._along(row, self.cutoffs_at or self._quantiles(_TABLED))
            pairs = zip(self._cohort.labels.values(), at.codes, strict=True)
            named = [[labels[code] for code in codes] for labels, codes in pairs]
            numbers = [x.tolist() for x in at.numbers]
            found += zip(*numbers, *named, self._cutoffs(at, cells), strict=True)
        return list(dict.fromkeys(found))

    def summary(self) -> "DataFrame":
        """Return the name, sizes, AUC and limits of both curves, as a Polars frame."""
        names, aucs = ["adjusted", "unadjusted"], (self.auc, self.unadjusted)
        return summary_frame({"name": names}, [self._marker.sizes] * 2, aucs)

    def _to_dict(self) -> dict[str, Any]:
        names = ["auc", "specificity", "n_positive", "n_negative", "unadjusted", "covariates"]
        names += ["transform", "n_bands", "fpr", "tpr"]
        cutoffs = [
            {"covariates": dict(zip(self.covariates, row, strict=False)), "cutoff": row[-1]}
            for row in self._table
        ]
        achieved = dict(zip(("sensitivity", "specificity"), self.achieved, strict=True))
        own = {name: getattr(self, name) for name in names}
        return dict(plain(own | {"cutoffs": cutoffs, "achieved": achieved}))

    def _cutoff_figure(self) -> Figure:
        names, cohort = self._names, self._cohort.named(self._names)
        subjects, name, first = cohort.subjects, self._marker.name, self.covariates[0]
        layers: list[Layer] = []
        for series, (label, rows) in enumerate(
            [
                ("Negatives", range(subjects.m, len(subjects.scores))),
                ("Positives", range(subjects.m)),
            ]
        ):
            shown = np.array(rows[:: 1 + len(rows) // _MOST_POINTS])
            x, y = subjects.covariates.numbers[0][shown], self._scores(subjects.scores[shown])
            layers.append(Points(x, y.astype(float), label, series, faint=True))
        for series, row in enumerate(self._examples(_MOST_LINES), 2):
            at, cells = self._along(row, self._quantiles(np.linspace(0.01, 0.99, 99)))
            label = ", ".join(filter(None, ["Cutoff", cohort.cell_name(row)]))
            rising, exists = self._rule.at(at, cells)
            cutoffs = np.where(exists, self._scores(rising), np.nan)
            layers.append(Line(at.numbers[0], cutoffs, label, series))
        order = self._marker.scale.order
        ticks = None if order is None else {float(at): str(x) for at, x in enumerate(order)}
        low, middle, high = np.quantile(self._scores(subjects.scores), (0, 0.5, 1), method="lower")
        is_skewed = bool(low > 0 and float(high) > 10 * float(middle))
        axis = Axis(names.heading(name), ticks=ticks, log=is_skewed)
        caption = f"Points are subjects; a line keeps {percent(self.specificity)} specificity."
        if len(self._cohort.numeric) > 1:
            caption += " Other numeric covariates are at the negatives' medians."
        title = f"Cutoff of {names.short(name)} by {names.short(first)}"
        return Figure(
            "cutoffs", title, Axis(names.heading(first)), axis, layers, caption, main=True
        )

    def _figures(self) -> list[Figure]:
        line = Line(
            np.r_[0, self.fpr], np.r_[0, self.tpr], legend_entry("Adjusted", "AUC", self.auc), 1
        )
        curves = roc_figure([Trace("Unadjusted", self._marker, self.unadjusted)], extra=[line])
        caption = f"The legend gives each AUC with its {percent(self.level)} confidence interval."
        curves = replace(curves, title="ROC curves, unadjusted and adjusted", caption=caption)
        return [curves, self._cutoff_figure()] if self._cohort.numeric else [curves]

    def _cutoff_section(self) -> Section:
        def text(cutoff: Cutoff | None) -> str:
            if cutoff is None:
                return "no cutoff"
            return (
                chosen_text(self._marker, cutoff) if self._found.model.scores else f"{cutoff:.6g}"
            )

        def cell(column: str, x: str | float) -> str:
            return names.label(column, x) if isinstance(x, str) else f"{x:.6g}"

        names, score = self._names, self._marker.name
        rows = [[*map(cell, self.covariates, row), text(row[-1])] for row in self._table]
        footnote = f"Positive if {names.short(score)} {self._marker.scale.operator} the cutoff."
        if self.cutoffs_at:
            if len(self.cutoffs_at) < len(self._cohort.numeric):
                footnote += " The other numbers are at the negatives' medians."
        elif numeric := self._cohort.numeric:
            footnote += (
                " Rows are at the negatives' 5th, 25th, 50th, 75th and 95th centiles of "
                + names.short(numeric[0])
                + (", and their medians of the other numbers." if numeric[1:] else ".")
            )
        if (cells := self._cohort.subjects.cells) is not None and cells.max() >= _MOST_CELLS:
            footnote += f" The {_MOST_CELLS} largest groups are shown."
        heading = f"Cutoffs for {percent(self.specificity)} specificity"
        last = f"Cutoff ({names.unit(score)})" if names.unit(score) else "Cutoff"
        return Section(
            heading, [Table([*map(names.heading, self.covariates), last], rows, footnote)]
        )

    def _document(self) -> Document:
        cohort, sample = self._cohort.named(self._names), self._names.sample(self.sample)
        name, level = self._names.short(self._marker.name), self.level
        names = in_words(cohort.covariates)
        sizes, (sensitivity, specificity) = (self.n_positive, self.n_negative), self.achieved
        findings = [
            f"Adjusted for {names}, the {with_interval('AUC', level)} of {name} was "
            f"{text_of(self.auc)}; unadjusted, it was "
            f"{text_of(self.unadjusted)}. Cutoffs set for {percent(self.specificity)} "
            f"specificity at each value of {names} gave a sensitivity of {sensitivity:.1%} and a "
            f"specificity of {specificity:.1%} in the same subjects."
        ]
        methods = [
            *sample.methods(*sizes),
            f"{self._marker.scale.direction.capitalize()} values of {name} pointed to the "
            "positive class.",
            *auc_methods([]),
            *describe("The unadjusted AUC's interval is", [self.unadjusted.how]),
            *wording.methods(name, cohort, self._found),
            *describe("The adjusted AUC's interval is", [self.auc.how]),
        ]
        rows: list[list[Cell]] = [
            [f"Adjusted for {names}", self.auc.to_cell()],
            ["Unadjusted", self.unadjusted.to_cell()],
        ]
        return Document(
            title="Covariate-adjusted ROC analysis",
            findings=findings,
            sections=[
                Section(
                    "Areas under the curves", [Table([name, with_interval("AUC", level)], rows)]
                ),
                self._cutoff_section(),
            ],
            supplement=[
                Section("Who was analysed", [Facts(sample.facts(*sizes))], background=True)
            ],
            methods=list(dict.fromkeys(methods)),
            figures=self._figures,
        )
