"""Models that were fitted, and judged on rows that they had not seen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.citations import cited_in, closing
from rocwise.analyses.common.estimate import percent, with_interval
from rocwise.analyses.common.result import Tabular, frame, plain
from rocwise.analyses.cutoff.operating_point import MEASURE_LABELS, OperatingPoint
from rocwise.analyses.cutoff.table import cutoff_table
from rocwise.analyses.fit.added_value import AddedValue
from rocwise.analyses.fit.comparison import ModelComparison
from rocwise.analyses.fit.figures import model_figures
from rocwise.analyses.fit.model import Model
from rocwise.analyses.fit.prediction import Predictions
from rocwise.analyses.risk.model import Performance
from rocwise.analyses.risk.tables import benefit_table, performance_table, shown_thresholds
from rocwise.analyses.risk.wording import interval_methods, performance_methods
from rocwise.core.arrays import Array
from rocwise.core.errors import listing
from rocwise.core.notes import capped
from rocwise.core.version import VERSION
from rocwise.document import Cell, CutoffTable, Document, Facts, Section, Table
from rocwise.samples.marker import cutoff_text
from rocwise.samples.sample import Sample
from rocwise.stats.models.folds import MOST_BENEFIT_INFLATION

if TYPE_CHECKING:
    from polars import DataFrame

_CELLS = {
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
}
_MEASURES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")
_TABLE_FACTOR = "The confusion matrices' variances have the same factor for training as the AUCs'."
_NO_CALIBRATION_INTERVAL = (
    "Over folds, a model's own calibration, Brier score and net benefit have no interval, because "
    "the usual ones do not allow for training. A test table gives them one."
)


def _shortened(cutoffs: Array, scores: Array) -> Array:
    """Round cutoffs down to the fewest decimals, from three, that call the same rising `scores`."""
    short, places = cutoffs, scores.searchsorted(cutoffs)
    for decimals in range(15, 2, -1):
        rounded = np.floor(cutoffs * 10.0**decimals) / 10.0**decimals
        short = np.where(scores.searchsorted(rounded) == places, rounded, short)
    return short


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Fit(Tabular):
    """The result of `fit`.

    Attributes
    ----------
    models
        Each `Model` by name.
    predictors, baseline
        Their names, and those of the baseline. `models` has each baseline as "NAME (baseline)".
    added_value
        With a baseline, the `AddedValue` of each model over its own; otherwise None.
    n_positive, n_negative
        The subjects in `data`. A model's `roc` counts those that it was judged on.
    """

    models: Mapping[str, Model]
    predictors: tuple[str, ...]
    baseline: tuple[str, ...]
    added_value: Mapping[str, AddedValue] | None
    _predictions: Predictions
    n_positive: int
    n_negative: int
    _comparison: ModelComparison
    sample: Sample
    _rows: Array
    _fold: Array | None
    _remarks: tuple[str, ...]

    @cached_property
    def comparison(self) -> ModelComparison | None:
        """The paired `Comparison` of the models' AUCs; None for one model."""
        several = len(self.models) > 1
        return replace(self._comparison, provenance=self.provenance) if several else None

    @property
    def folds(self) -> int | None:
        """The number of folds; None with a test table."""
        return self._comparison.folds

    @property
    def repeats(self) -> int | None:
        """How often the folds were drawn; None with a test table."""
        return self._comparison.repeats

    @property
    def _scheme(self) -> str:
        repeated = f", repeated {self.repeats} times" * (self.repeats != 1)
        return f"{self.folds}-fold cross-validation{repeated}"

    @property
    def n_dropped(self) -> int:
        """The number of rows of `data` left out."""
        return self.sample.n_dropped

    @property
    def _first(self) -> Model:
        return next(iter(self.models.values()))

    @property
    def _performances(self) -> list[Performance]:
        return [each.performance for each in self.models.values() if each.performance]

    @property
    def _points(self) -> dict[str, OperatingPoint]:
        return {name: x for name, each in self.models.items() if (x := each.operating_point)}

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        notes = [*self.sample.notes, *self._remarks]
        if not self.folds:
            notes += [f"Test table: {note}" for note in self._comparison.sample.notes]
        notes += [f"{name}: {note}" for name, each in self.models.items() for note in each.notes]
        notes += [note for each in self._performances for note in each.notes]
        notes += [note for each in (self.added_value or {}).values() for note in each.notes]
        if self.folds and self._performances:
            notes.append(_NO_CALIBRATION_INTERVAL)
        notes.append(self._comparison.scope)
        return capped(notes + (self.comparison.own_notes if self.comparison else []))

    def to_dict(self) -> dict[str, Any]:
        sample = self.sample
        names: tuple[str, ...] = ("models", "comparison", "predictors", "folds", "repeats")
        names += ("baseline", "added_value", "n_positive", "n_negative")
        return {
            **{name: plain(getattr(self, name)) for name in (*names, "n_dropped", "notes")},
            **{name: getattr(sample, name) for name in ("truth", "positive", "negative")},
            "dropped": plain(sample.exclusions),
            "version": VERSION,
        }

    def columns(self) -> dict[str, Array]:
        columns = {"row": self._rows, "positive": self._first.is_positive.astype(np.int8)}
        if self._fold is not None:
            columns["fold"] = self._fold + 1
        return columns | {f"score_{name}": each.scores for name, each in self.models.items()}

    def summary(self) -> "DataFrame":
        """Return each model's name, held-out sizes, AUC and limits as a Polars frame."""
        return self._comparison.summary()

    def to_frame(self) -> "DataFrame":
        """Return each held-out subject's row, outcome, fold and scores, as a Polars frame."""
        return frame(self.columns())

    def predict(self, data: Any) -> "DataFrame":
        """Return each model's risk for new rows as a Polars frame, from all the training rows.

        `data` is a path, a frame, a mapping or a matrix, with the predictors. A row that lacks one
        gets null. A classifier is trained at the first call; one with no probabilities is left out.
        """
        return frame(self._predictions.of(data))

    def _who(self) -> list[Section]:
        facts = self.sample.facts(self.n_positive, self.n_negative)
        facts.append(("Predictors", listing(self.predictors, 30)))
        facts += [("Baseline", listing(self.baseline, 30))] * bool(self.baseline)
        if self.folds:
            facts.append(("Judged by", self._scheme))
            return [Section("Who was analysed", [Facts(facts)])]
        tested = self._comparison.sample.facts(*self._first.roc.marker.sizes)
        return [Section("Training rows", [Facts(facts)]), Section("Test rows", [Facts(tested)])]

    def _held_out(self) -> list[Section]:
        models, level = self.models, self._first.auc.level
        areas: list[list[Cell]] = [[name, each.auc.to_cell()] for name, each in models.items()]
        heading = "AUC, mean over the folds" if self.folds else "AUC on the test rows"
        sections = [Section(heading, [Table(["Model", with_interval("AUC", level)], areas)])]
        added, judged = self.added_value or {}, self._performances
        if self.comparison and len(added) != 1:
            sections.append(Section("Differences between models", self.comparison.blocks()))
        markers = listing([name for name in self.predictors if name not in self.baseline], 5)
        prevalence = judged[0].prevalence if judged else 0.5
        for name, each in added.items():
            sections.append(Section(f"Added value of {markers} in {name}", each.blocks(prevalence)))
        if not (points := self._points):
            return sections
        counts: list[list[Cell]] = [
            [name, *(getattr(point, cell) for cell in _CELLS)] for name, point in points.items()
        ]
        measures: list[list[Cell]] = []
        for measure in _MEASURES:
            found = (getattr(point, measure) for point in points.values())
            measures.append([MEASURE_LABELS[measure], *(each and each.to_cell() for each in found)])
        tables = [
            Table(["Model", *_CELLS.values()], counts),
            Table([with_interval("Measure", level), *points], measures),
        ]
        thresholds = shown_thresholds(list(judged[0].net_benefit), prevalence)
        limits = "" if self.folds else f" ({percent(level)} CI)"
        return [
            *sections,
            Section(f"Called positive at probability > {cutoff_text(self._first.cutoff)}", tables),
            Section(f"Calibration{limits}", [performance_table(judged, auc=False)]),
            Section(f"Net benefit{limits}", [benefit_table(judged, thresholds)]),
        ]

    def _methods(self) -> list[str]:
        sample = self.sample
        sentences = sample.methods(self.n_positive, self.n_negative)
        sentences.append(f"Predictors: {listing(self.predictors, 30)}.")
        sentences += [sentence for each in self.models.values() for sentence in each.methods]
        if self.folds:
            whole = f", keeping the rows of each {sample.cluster} together" * bool(sample.cluster)
            sentences.append(
                f"Models were judged by stratified {self._scheme} (seed {self.provenance.seed})"
                f"{whole}; curves, confusion matrices and calibration pool the held-out scores"
                f"{' of the first repeat' * (self.repeats != 1)}."
            )
        else:
            roc = self._first.roc
            sentences.append(
                f"Models were judged on a separate test table of {roc.n_positive:,} positive and "
                f"{roc.n_negative:,} negative observations ({roc.n_dropped:,} rows were left out)."
            )
        sentences += self._comparison.methods()
        if (judged := self._performances) and (points := self._points):
            added = (self.added_value or {}).values()
            gaps = [(x.brier, x.net_benefit) for x in added if x.brier and x.net_benefit]
            sentences += [
                f"A probability above {cutoff_text(self._first.cutoff)} is called positive.",
                *next(iter(points.values())).proportion_methods(),
                *[_TABLE_FACTOR] * self._comparison.inflated,
                *performance_methods(judged),
                *interval_methods(judged, gaps),
            ]
        sentences += self._added_methods()
        sentences.append(closing(self._first.auc.level))
        return list(dict.fromkeys(sentences))

    def _added_methods(self) -> list[str]:
        if self.added_value is None:
            return []
        sentences = [
            f"Each model was also fitted with only {listing(self.baseline, 30)}, and judged on the "
            "same rows."
        ]
        if self._comparison.inflated and any(each.brier for each in self.added_value.values()):
            sentences.append(
                "The variances of the differences in Brier score and net benefit have the "
                "stability factor of the difference in AUC, which for net benefit is at most "
                f"{MOST_BENEFIT_INFLATION:g}."
            )
        if any(each.likelihood_ratio for each in self.added_value.values()):
            sentences.append("The likelihood ratio test is on all training rows.")
        return sentences

    def _cutoff_tables(self, most_rows: int) -> list[CutoffTable]:
        tables = []
        for name, model in self.models.items():
            marker = model.roc.marker
            table = cutoff_table(marker, model.roc.sample, model.operating_point, name, most_rows)
            scores = marker.scale.to_scores(marker.cutoffs.keys)[::-1]
            cutoffs = _shortened(table.columns["cutoff"], scores)
            tables.append(replace(table, columns={**table.columns, "cutoff": cutoffs}))
        return tables

    def to_document(self) -> Document:
        methods, models = self._methods(), self.models
        equations = [
            Section(f"Coefficients of {name}, from all training rows", each.coefficient_blocks())
            for name, each in models.items()
            if each.coefficients
        ]
        return Document(
            title=f"Model{'s' * (len(models) > 1)} of {self.sample.truth}",
            sections=[*self._who(), *self._held_out(), *equations],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=lambda: model_figures([each.drawn() for each in models.values()]),
            cutoff_tables=self._cutoff_tables,
            provenance=self.provenance,
        )
