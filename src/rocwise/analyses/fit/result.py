"""Models that were fitted, and judged on rows that they had not seen."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import percent, text_of, with_interval
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import Tabular, frame, plain
from rocwise.analyses.cutoff.operating_point import MEASURE_LABELS, OperatingPoint
from rocwise.analyses.cutoff.table import cutoff_table
from rocwise.analyses.fit.added_value import AddedValue
from rocwise.analyses.fit.comparison import ModelComparison
from rocwise.analyses.fit.figures import model_figures
from rocwise.analyses.fit.model import Model
from rocwise.analyses.fit.prediction import Predictions
from rocwise.analyses.risk.model import Performance, gap_entries
from rocwise.analyses.risk.tables import benefit_table, performance_table, shown_thresholds
from rocwise.analyses.risk.wording import performance_methods, uncertainty_methods
from rocwise.core.arrays import Array
from rocwise.core.errors import listing
from rocwise.core.notes import about
from rocwise.core.version import VERSION
from rocwise.document import Cell, CutoffTable, Document, Facts, Section, Table
from rocwise.render.text import in_words, p_words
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


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Fit(AnalysisResult, Tabular):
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
    _of_group: bool = False

    @cached_property
    def comparison(self) -> ModelComparison | None:
        """The paired `Comparison` of the models' AUCs; None for one model."""
        if len(self.models) == 1:
            return None
        return replace(self._comparison, provenance=self.provenance, _names=self._names)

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
        repeated = "" if self.repeats == 1 else f", repeated {self.repeats} times"
        return f"{self.folds}-fold cross-validation{repeated}"

    @property
    def level(self) -> float:
        """The confidence level."""
        return self._first.auc.level

    @property
    def _first(self) -> Model:
        return next(iter(self.models.values()))

    @property
    def _performances(self) -> list[Performance]:
        return [each.performance for each in self.models.values() if each.performance]

    @property
    def _points(self) -> dict[str, OperatingPoint]:
        return {name: x for name, each in self.models.items() if (x := each.operating_point)}

    def _notes(self) -> list[str]:
        notes = list(self._remarks)
        if not self.folds:
            notes += [about("Test table", note) for note in self._comparison.sample.notes]
        notes += [about(name, note) for name, each in self.models.items() for note in each.notes]
        notes += [note for each in self._performances for note in each.notes]
        notes += [note for each in (self.added_value or {}).values() for note in each.notes]
        if self.folds and self._performances:
            notes.append(_NO_CALIBRATION_INTERVAL)
        notes.append(self._comparison.scope)
        return notes + (self.comparison.own_notes if self.comparison else [])

    def _nameable(self) -> Mapping[str, Collection[str]]:
        return {**self._comparison.sample.columns, **self.sample.columns}

    def _settled(self) -> Mapping[str, Any]:
        return {"repeats": self.repeats}

    def _entries(self) -> Iterator[Entry]:
        sizes, sample = self._first.roc.marker.sizes, "data" if self.folds else "test"
        found = [*self._comparison.entries]
        for name, point in self._points.items():
            found += point.entries(name, sizes, main=(), sample=sample)
        of_risks = [x for each in self._performances for x in each.entries(sizes, sample=sample)]
        for each in (self.added_value or {}).values():
            of_risks += gap_entries(
                each, each.overall, each.net_benefit or {}, sizes, sample=sample
            )
        yield from (*found, *(entry for entry in of_risks if entry.measure != "auc"))

    def _to_dict(self) -> dict[str, Any]:
        names: tuple[str, ...] = ("models", "predictors", "folds", "repeats")
        names += ("baseline", "added_value", "n_positive", "n_negative")
        return {
            **{name: plain(getattr(self, name)) for name in names},
            **{name: getattr(self.sample, name) for name in ("truth", "positive", "negative")},
            "comparison": self.comparison and self.comparison.without_record(),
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

    def _listed(self, predictors: Iterable[str], most: int = 30) -> str:
        return listing(map(self._names.short, predictors), most)

    @property
    def _added(self) -> str:
        return self._listed((name for name in self.predictors if name not in self.baseline), 5)

    def _findings(self) -> str:
        positives, negatives = self._first.roc.marker.sizes
        where = f"In {self._scheme}," if self.folds else "In the test table,"
        aucs = [f"{text_of(x.auc)} for {name}" for name, x in self.models.items()]
        sentences = [
            f"{where} with {positives:,} positive and {negatives:,} negative observations, the "
            f"{with_interval('AUC', self.level)} was {in_words(aucs)}."
        ]
        sentences += [
            f"Adding {self._added} to {self._listed(self.baseline, 5)} changed the AUC of {name} "
            f"by {text_of(each.difference)}, {p_words(each.p_value)}."
            for name, each in (self.added_value or {}).items()
        ]
        return " ".join(sentences)

    def _who(self) -> list[Section]:
        facts = self._names.sample(self.sample).facts(self.n_positive, self.n_negative)
        facts.append(("Predictors", self._listed(self.predictors)))
        if self.baseline:
            facts.append(("Baseline", self._listed(self.baseline)))
        if self.folds:
            parts = {"Who was analysed": [*facts, ("Judged by", self._scheme)]}
        else:
            tested = self._names.sample(self._comparison.sample)
            parts = {
                "Training rows": facts,
                "Test rows": tested.facts(*self._first.roc.marker.sizes),
            }
        return [Section(title, [Facts(each)], background=True) for title, each in parts.items()]

    def _held_out(self) -> list[Section]:
        models, level = self.models, self.level
        areas: list[list[Cell]] = [[name, each.auc.to_cell()] for name, each in models.items()]
        heading = "AUC, mean over the folds" if self.folds else "AUC on the test rows"
        sections = [Section(heading, [Table(["Model", with_interval("AUC", level)], areas)])]
        added, judged = self.added_value or {}, self._performances
        if self.comparison and len(added) != 1:
            sections.append(Section("Differences between models", self.comparison.blocks()))
        prevalence = judged[0].prevalence if judged else 0.5
        for name, each in added.items():
            title = f"Added value of {self._added} in {name}"
            sections.append(Section(title, each.blocks(prevalence)))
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
        sample = self._names.sample(self.sample)
        sentences = sample.methods(self.n_positive, self.n_negative)
        sentences.append(f"Predictors: {self._listed(self.predictors)}.")
        sentences += [sentence for each in self.models.values() for sentence in each.methods]
        if self.folds:
            whole = (
                f", keeping the rows of each {sample.cluster} together" if sample.cluster else ""
            )
            first = "" if self.repeats == 1 else " of the first repeat"
            sentences.append(
                f"Models were judged by stratified {self._scheme} (seed {self.provenance.seed})"
                f"{whole}; curves, confusion matrices and calibration pool the held-out scores"
                f"{first}."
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
            gaps = [(x.overall, x.net_benefit) for x in added if x.net_benefit]
            sentences += [
                f"A probability above {cutoff_text(self._first.cutoff)} is called positive.",
                *next(iter(points.values())).proportion_methods(),
                *([_TABLE_FACTOR] if self._comparison.inflated else []),
                *performance_methods(judged),
                *uncertainty_methods(judged, gaps),
            ]
        sentences += self._added_methods()
        if self._of_group:
            sentences.append("This is one group. The models were fitted to all groups together.")
        if self.folds and (self.by or self._of_group):
            sentences.append("A group's AUC is the mean over the folds that have both its classes.")
        return list(dict.fromkeys(sentences))

    def _added_methods(self) -> list[str]:
        if self.added_value is None:
            return []
        sentences = [
            f"Each model was also fitted with only {self._listed(self.baseline)}, and judged on "
            "the same rows."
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
        return [
            cutoff_table(
                x.roc.marker, self._names.sample(x.roc.sample), x.operating_point, name, most_rows
            )
            for name, x in self.models.items()
        ]

    def _document(self) -> Document:
        models, sample = self.models, self._names.sample(self.sample)
        terms = {
            term: printed
            for each in self._predictions.predictors
            for term, printed in zip(each.terms, each.printed(self._names).terms, strict=True)
        }
        equations = [
            Section(f"Coefficients of {name}, from all training rows", x.coefficient_blocks(terms))
            for name, x in models.items()
            if x.coefficients
        ]
        return Document(
            title=f"{'Models' if len(models) > 1 else 'Model'} of {sample.truth}",
            findings=[self._findings()],
            sections=[*self._held_out(), *equations, *self._who()],
            methods=self._methods(),
            figures=lambda: model_figures([x.drawn(terms) for x in models.values()], sample),
            cutoff_tables=self._cutoff_tables,
        )
