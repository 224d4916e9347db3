"""The validation of one or more models' risks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from rocwise.analyses.common.citations import cited_in, closing
from rocwise.analyses.common.estimate import Estimate, percent
from rocwise.analyses.common.result import FrozenMapping, Report, frame, plain
from rocwise.analyses.curve.figures import Trace, roc_figure
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.risk import figures, tables, wording
from rocwise.analyses.risk.judging import Judge
from rocwise.analyses.risk.model import ERRORS, MEASURES, Performance, RiskPair
from rocwise.analyses.survival import wording as follow_up_wording
from rocwise.analyses.survival.horizon import Horizon
from rocwise.core.arrays import Array
from rocwise.core.errors import listing
from rocwise.core.notes import capped
from rocwise.document import (
    NEW_PARAGRAPH,
    Cell,
    Document,
    Facts,
    Figure,
    Section,
    Table,
    subheading,
)
from rocwise.samples.sample import Sample

if TYPE_CHECKING:
    from polars import DataFrame

# With observed/expected surely over this, the sample may not be a cohort.
_ENRICHED = 1.5
_MOST_PAIRS_TOLD = 3


class Discrimination(NamedTuple):
    """Each model's ROC curve with its AUC, their differences, and the sentences on both."""

    traces: Sequence[Trace]
    pairs: Sequence[Pair]
    methods: Sequence[str]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Risk(Report):
    """How well predicted risks discriminate, are calibrated, and would guide decisions.

    Attributes
    ----------
    models, pairs
        The `Performance` of each model, and the differences of each pair.
    thresholds, treat_all
        The thresholds, and the net benefit of treating everyone at each. Treating nobody gives 0.
    prevalence, stated_prevalence
        The share of positives that the measures are for, and whether it was given.
    by, groups
        The column of subgroups, and a `Risk` for each that has two or more of both classes.
    followed
        With a `horizon`: its `time`, `n_events`, `n_competing`, `n_censored` and `n_at_risk`.
    """

    models: Mapping[str, Performance]
    pairs: tuple[RiskPair, ...]
    thresholds: tuple[float, ...]
    treat_all: Mapping[float, float]
    prevalence: float
    stated_prevalence: bool
    n_positive: int
    n_negative: int
    level: float
    sample: Sample
    by: str | None = None
    groups: Mapping[str, "Risk"] = field(default_factory=lambda: FrozenMapping({}))
    followed: Horizon | None = None
    _discrimination: Discrimination
    _remarks: tuple[str, ...] = ()
    # The positives and the subjects of every group, with those too thin for `groups`.
    _group_counts: tuple[tuple[str, tuple[int, int]], ...] = ()

    @classmethod
    def of(
        cls,
        judge: Judge,
        risks: Mapping[str, Array],
        discrimination: Discrimination,
        sizes: tuple[int, int],
        sample: Sample,
    ) -> "Risk":
        models = {}
        for (name, risk), trace in zip(risks.items(), discrimination.traces, strict=True):
            assert isinstance(trace.auc, Estimate)
            models[name] = judge.performance(name, risk, trace.auc)
        return cls(
            models=FrozenMapping(models),
            pairs=judge.pairs(risks, discrimination.pairs),
            thresholds=tuple(judge.thresholds),
            treat_all=judge.treat_all,
            prevalence=judge.outcomes.prevalence,
            stated_prevalence=judge.outcomes.fixed_classes,
            n_positive=sizes[0],
            n_negative=sizes[1],
            level=judge.options.level,
            sample=sample,
            _discrimination=discrimination,
            provenance=sample.provenance(),
        )

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.sample.n_dropped

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        notes = [*self.sample.notes, *self._remarks]
        if self.followed:
            notes += [*self.followed.cohort.notes, *self.followed.size_notes()]
            notes.append(follow_up_wording.assumption(self.followed.cohort))
        for name, model in self.models.items():
            notes += model.notes
            if model.auc.high < 0.5:
                notes.append(
                    f"The AUC of {name} is under 0.5. If it is the risk of the other class, set "
                    "`positive` to that class."
                )
        lows = [x.low or 0 for each in self.models.values() if (x := each.observed_expected)]
        if min(lows, default=0) > _ENRICHED and not (self.stated_prevalence or self.followed):
            notes.append(
                "There are far more positives than predicted. If this is a case-control sample, "
                "only the AUC holds: set `prevalence` to the population's."
            )
        notes += [note for pair in self.pairs for note in pair.notes]
        for label, group in self.groups.items():
            own = (note for each in group.models.values() for note in each.notes)
            notes += [f"{self.by} = {label}: {note}" for note in own if note not in notes]
        return capped(notes)

    def to_dict(self) -> dict[str, Any]:
        names = ["models", "pairs", "thresholds", "treat_all", "prevalence", "stated_prevalence"]
        names += ["n_positive", "n_negative", "level", "by", "groups", "n_dropped", "notes"]
        found = {name: plain(getattr(self, name)) for name in names}
        if self.followed:
            found["followed"] = {"time": self.followed.time, **self.followed.census._asdict()}
        return found | {"dropped": plain(self.sample.exclusions)}

    def _each(self) -> list[tuple[str | None, "Risk", Performance]]:
        parts: list[tuple[str | None, Risk]] = [(None, self), *self.groups.items()]
        return [(label, part, each) for label, part in parts for each in part.models.values()]

    def _identity(self) -> dict[str, Any]:
        import polars as pl

        each = self._each()
        columns: dict[str, Any] = {"name": [model.name for *_, model in each]}
        if self.by is not None:
            columns["group"] = pl.Series([label for label, *_ in each], dtype=pl.String)
        sizes = ("n_positive", "n_negative")
        return columns | {key: [getattr(part, key) for _, part, _ in each] for key in sizes}

    def _measured(self, name: str, prefix: str) -> dict[str, list[float]]:
        found = [getattr(model, name) for *_, model in self._each()]
        ends = {name: "value", f"{prefix}low": "low", f"{prefix}high": "high"}
        return {key: [getattr(x, end, float("nan")) for x in found] for key, end in ends.items()}

    def summary(self) -> "DataFrame":
        """Return each model's name, sizes, AUC and limits as a Polars frame, also by group."""
        return frame(self._identity() | self._measured("auc", ""))

    def to_frame(self) -> "DataFrame":
        """Return every measure of each model with its limits as a Polars frame, also by group."""
        columns = self._identity()
        for name in MEASURES:
            columns |= self._measured(name, f"{name}_")
        return frame(columns | {x: [getattr(m, x) for *_, m in self._each()] for x in ERRORS})

    @property
    def _thin(self) -> list[str]:
        return [label for label, _ in self._group_counts if label not in self.groups]

    def _methods(self) -> list[str]:
        models, parts = list(self.models.values()), [self, *self.groups.values()]
        sampling = (
            f"Each class was weighted to a prevalence of {self.prevalence * 100:.6g}%, which was "
            "taken as known. Influence values were centred within each class."
            if self.stated_prevalence
            else "The sample's share of positives was taken as the population's."
        )
        who = self.sample.methods(self.n_positive, self.n_negative)
        if self.followed:
            who = follow_up_wording.censoring_methods(self.followed.cohort)
            sampling = (
                f"The outcome was the event by {self.followed.label}. Every measure takes the "
                "weights, but the expected number of events is the sum of all risks."
            )
        sentences = [
            *who,
            f"The predicted risks ({listing(self.models, 20)}) were judged as given, with no "
            "refitting or recalibration.",
            sampling,
            NEW_PARAGRAPH,
            *self._discrimination.methods,
            NEW_PARAGRAPH,
            *wording.performance_methods(models),
            NEW_PARAGRAPH,
            *wording.interval_methods(
                [each for *_, each in self._each()],
                [(x.brier, x.net_benefit) for part in parts for x in part.pairs],
            ),
        ]
        if self.groups:
            but = (
                f" but {listing(thin, 20)}, which had too few data" if (thin := self._thin) else ""
            )
            sentences.append(
                f"All measures were also estimated within each group of {self.by}{but}."
            )
        return [*sentences, closing(self.level)]

    def _findings(self) -> list[str]:
        sample, sizes = self.sample, (self.n_positive, self.n_negative)
        first = wording.sample_findings(sizes, sample.positive, sample.truth, self.level)
        if self.followed:
            told = follow_up_wording.median_sentence(self.followed.cohort)
            told.append(follow_up_wording.census_sentence(self.followed))
            first = (
                f"{' '.join(told)} The observed risk was "
                f"{self.prevalence * 100:.3g}%. Estimates are given with {percent(self.level)} "
                "confidence intervals."
            )
        elif self.stated_prevalence or sample.sample_weight:
            first += f" After weighting, the prevalence was {self.prevalence * 100:.3g}%."
        cases = "events" if self.followed else "positives"
        found = [wording.model_findings(each, cases) for each in self.models.values()]
        if 0 < len(self.pairs) <= _MOST_PAIRS_TOLD:
            gaps = [gap for pair in self.pairs for gap in (pair, pair.brier)]
            holm = any(gap.adjusted_p_value != gap.p_value for gap in gaps)
            found.append(" ".join(wording.pair_findings(x, adjusted=holm) for x in self.pairs))
        return [first, *found]

    def sections(self, thresholds: Sequence[float], where: str = "") -> list[Section]:
        models, level = list(self.models.values()), percent(self.level)
        sections = [
            Section(f"Performance ({level} CI){where}", [tables.performance_table(models)]),
            Section(
                f"Net benefit ({level} CI){where}",
                [tables.benefit_table(models, thresholds)],
            ),
        ]
        if self.pairs:
            table = tables.pairs_table(self.pairs, thresholds)
            sections.append(Section(f"Differences between models{where}", [table]))
        return sections

    def _group_table(self) -> Table:
        measures = ("auc", "slope", "intercept", "observed_expected")
        headings = [str(self.by), "Positive / all", *(MEASURES[each] for each in measures)]
        rows: list[list[Cell]] = []
        for name in self.models:
            rows += [subheading(name, len(headings))] * (len(self.models) > 1)
            for label, (m, total) in self._group_counts:
                cells = self.groups[label].models[name].cells() if label in self.groups else {}
                rows.append([label, f"{m:,} / {total:,}", *map(cells.get, headings[2:])])
        note = f"In brackets: {percent(self.level)} confidence intervals."
        if self._thin:
            note += " A group without estimates has too few data; see the notes."
        return Table(headings, rows, note)

    def _figures(self) -> list[Figure]:
        classes = figures.class_names(self.sample)
        if self.followed:
            classes = [f"{each} by {self.followed.label}" for each in ("No event", "Event")]
        drawn = figures.risk_figures(list(self.models.values()), classes)
        drawn.append(roc_figure(self._discrimination.traces))
        if self.by is not None and self.groups:
            parts = [*self.groups.items(), ("All", self)]
            rows = {name: [(x, part.models[name]) for x, part in parts] for name in self.models}
            drawn += figures.forest_figures(self.by, rows)
        return drawn

    def to_document(self) -> Document:
        shown, methods = tables.shown_thresholds(self.thresholds, self.prevalence), self._methods()
        sections = self.sections(shown)
        if self.by is not None:
            sections.append(Section(f"Performance by {self.by}", [self._group_table()]))
        who = [Facts(self.sample.facts(self.n_positive, self.n_negative))]
        if self.followed:
            who = [Facts([*self.followed.cohort.facts(), *self.followed.census_facts()])]

        def details() -> list[Section]:
            found = self.sections(self.thresholds, ", in full")[1:]
            for name, model in self.models.items():
                found.append(Section(f"Calibration of {name}", [model.calibration_curve.table()]))
            for label, part in self.groups.items():
                found += part.sections(shown, f", {self.by} = {label}")
            return found

        return Document(
            title="Validation of predicted risks",
            findings=self._findings(),
            sections=sections,
            supplement=[Section("Who was analysed", who)],
            details=details,
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=self._figures,
            provenance=self.provenance,
        )
