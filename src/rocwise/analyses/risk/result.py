"""The validation of one or more models' risks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.estimate import Estimate, percent
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import FrozenMapping, frame, plain
from rocwise.analyses.curve.figures import Trace, roc_figure
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.risk import figures, tables, wording
from rocwise.analyses.risk.judging import Judge, RiskPair
from rocwise.analyses.risk.model import ERRORS, Performance, gap_entries
from rocwise.analyses.survival import wording as follow_up_wording
from rocwise.analyses.survival.cohort import printed_cohort
from rocwise.analyses.survival.concordance import Concordance, ConcordancePair, Concordances
from rocwise.analyses.survival.horizon import Horizon
from rocwise.analyses.survival.tables import differences_sections, estimates_table
from rocwise.core.arrays import Array
from rocwise.core.errors import listing
from rocwise.core.notes import Caution
from rocwise.document import NEW_PARAGRAPH, Document, Facts, Figure, Section
from rocwise.samples.follow_up import Cohort
from rocwise.samples.marker import Marker
from rocwise.samples.sample import Sample
from rocwise.stats.risk.overall import ENRICHED

if TYPE_CHECKING:
    from polars import DataFrame

_MOST_PAIRS_TOLD = 3


class Discrimination(NamedTuple):
    """Each model's ROC curve with its AUC, their differences, and the sentences on both."""

    traces: Sequence[Trace]
    pairs: Sequence[Pair]
    methods: Sequence[str]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Risk(AnalysisResult):
    """How well predicted risks discriminate, are calibrated, and would guide decisions.

    Attributes
    ----------
    models, pairs
        The `Performance` of each model, and the differences of each pair.
    thresholds, treat_all
        The thresholds, and the net benefit of treating everyone at each. Treating nobody gives 0.
    prevalence, stated_prevalence
        The share of positives that the measures are for, and whether it was given.
    groups
        With `by`: a `Risk` for each group that has two or more of both classes.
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
    followed: Horizon | None = None
    _discrimination: Discrimination
    _concordances: Concordances | None = None
    _is_subgroup: bool = False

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
    def concordance(self) -> Mapping[str, Concordance]:
        """With a `horizon`: Harrell's and Uno's concordance of each model, as in `survival`."""
        return self._concordances.by_score if self._concordances else FrozenMapping({})

    @property
    def concordance_pairs(self) -> tuple[ConcordancePair, ...]:
        """With a `horizon`: the differences in concordance of every pair of models."""
        return self._concordances.pairs if self._concordances else ()

    @property
    def _cohort(self) -> Cohort:
        """The follow-up, under its printed names."""
        assert self.followed is not None
        return printed_cohort(self.followed.cohort, self._names)

    @property
    def _at_horizon(self) -> str:
        return f" at {self._cohort.moment(self.followed.time)}" if self.followed else ""

    @property
    def _printed_models(self) -> list[Performance]:
        return [replace(x, name=self._names.short(name)) for name, x in self.models.items()]

    @property
    def _printed_pairs(self) -> list[RiskPair]:
        short = self._names.short
        return [replace(x, first=short(x.first), second=short(x.second)) for x in self.pairs]

    @property
    def _words(self) -> EntryWords:
        return EntryWords(self._names, self.level, self._cohort.unit if self.followed else "")

    def _settled(self) -> Mapping[str, Any]:
        settled: dict[str, Any] = {"thresholds": list(self.thresholds)}
        if cohort := self.followed and self.followed.cohort:
            settled |= {"censoring": cohort.censoring, "time_unit": cohort.unit or None}
        return settled

    def _markers(self) -> list[Marker]:
        return [each.marker for each in self._discrimination.traces]

    def _entries(self) -> Iterator[Entry]:
        sizes = self.n_positive, self.n_negative
        horizon = self.followed.time if self.followed else None
        for model in self.models.values():
            yield from model.entries(sizes, horizon)
        for pair in self.pairs:
            yield from gap_entries(pair, pair.overall, pair.net_benefit, sizes, horizon)
        if self._concordances:
            yield from self._concordances.entries()

    def _notes(self) -> Iterator[str]:
        if self.followed:
            yield from (*self.followed.cohort.notes, *self.followed.size_notes())
            yield follow_up_wording.assumption(self.followed.cohort)
        for name, model in self.models.items():
            yield from model.notes
            if model.auc.high < 0.5:
                yield Caution(
                    f"The AUC of {name} is under 0.5. If it is the risk of the other class, set "
                    "`positive` to that class."
                )
        lows = [x.low or 0 for each in self.models.values() if (x := each.observed_expected)]
        explained = self.stated_prevalence or self.followed or self._is_subgroup
        if min(lows, default=0) > ENRICHED and not explained:
            yield Caution(
                "There are far more positives than predicted. If this is a case-control sample, "
                "only the AUC holds: set `prevalence` to the population's."
            )
        yield from (note for pair in self.pairs for note in pair.notes)

    def _to_dict(self) -> dict[str, Any]:
        names = ["models", "pairs", "thresholds", "treat_all", "prevalence", "stated_prevalence"]
        found = {x: plain(getattr(self, x)) for x in (*names, "n_positive", "n_negative", "level")}
        if at := self.followed:
            unit = at.cohort.unit or None
            found["followed"] = {"time": at.time, "time_unit": unit, **at.census._asdict()}
            found |= {x: plain(getattr(self, x)) for x in ("concordance", "concordance_pairs")}
        return found

    def summary(self) -> "DataFrame":
        """Return each model's name, sizes, AUC and limits as a Polars frame, also by group."""
        wide = self.to_frame().rename({"auc_low": "low", "auc_high": "high"})
        return wide.select(wide.columns[: wide.get_column_index("high") + 1])

    def to_frame(self) -> "DataFrame":
        """Return every measure of each model with its limits as a Polars frame, also by group."""
        rows = []
        for label, part in [(None, self), *self.groups.items()]:
            for name, model in part.models.items():
                row: dict[str, Any] = {"name": name, "group": label} if self.by else {"name": name}
                row |= {"n_positive": part.n_positive, "n_negative": part.n_negative}
                for measure, estimate in model.estimates.items():
                    ends = {measure: "value", f"{measure}_low": "low", f"{measure}_high": "high"}
                    row |= {key: getattr(estimate, end, math.nan) for key, end in ends.items()}
                rows.append(row | {error: getattr(model, error) for error in ERRORS})
        found = frame({key: [row[key] for row in rows] for key in rows[0]})
        return found.cast({"group": str}) if self.by else found

    def _concordance_methods(self) -> list[str]:
        if not (every := self._concordances):
            return []
        assert self.followed is not None
        measures = [self.followed.measured, every.harrell, every.uno]
        return [every.methods(self._cohort), *follow_up_wording.interval_methods(measures)]

    def _methods(self) -> list[str]:
        models, parts = self._printed_models, [self, *self.groups.values()]
        sampling = (
            f"Each class was weighted to a prevalence of {self.prevalence * 100:.6g}%, which was "
            "taken as known. Influence values were centred within each class."
            if self.stated_prevalence
            else "The sample's share of positives was taken as the population's."
        )
        who = self._names.sample(self.sample).methods(self.n_positive, self.n_negative)
        if self.followed:
            who = follow_up_wording.censoring_methods(self._cohort, self.followed.time)
            sampling = (
                f"The outcome was the event by {self._cohort.moment(self.followed.time)}. Every "
                "measure takes the weights, but the expected number of events is the sum of all "
                "risks."
            )
        sentences = [
            *who,
            f"The predicted risks ({listing((x.name for x in models), 20)}) were judged as given, "
            "with no refitting or recalibration.",
            sampling,
            NEW_PARAGRAPH,
            *self._discrimination.methods,
            *self._concordance_methods(),
            NEW_PARAGRAPH,
            *wording.performance_methods(models),
            NEW_PARAGRAPH,
            *wording.uncertainty_methods(
                [each for part in parts for each in part.models.values()],
                [(x.overall, x.net_benefit) for part in parts for x in part.pairs],
            ),
        ]
        if self.groups and self.followed:
            sentences.append(follow_up_wording.group_methods(self._cohort, self.followed.time))
        return sentences

    def _findings(self) -> list[str]:
        sample, sizes = self._names.sample(self.sample), (self.n_positive, self.n_negative)
        first = wording.sample_findings(sizes, sample.positive, sample.truth, self.level)
        if self.followed:
            told = follow_up_wording.median_sentence(self._cohort)
            told.append(follow_up_wording.census_sentence(self._cohort, self.followed.time))
            first = (
                f"{' '.join(told)} The observed risk was "
                f"{self.prevalence * 100:.3g}%. Estimates are given with {percent(self.level)} "
                "confidence intervals."
            )
        elif self.stated_prevalence or sample.sample_weight:
            first += f" After weighting, the prevalence was {self.prevalence * 100:.3g}%."
        cases = "events" if self.followed else "positives"
        found = [wording.model_findings(each, cases) for each in self._printed_models]
        if 0 < len(self.pairs) <= _MOST_PAIRS_TOLD:
            pairs = self._printed_pairs
            gaps = [gap for pair in pairs for gap in (pair, *pair.overall.values()) if gap]
            holm = any(gap.adjusted_p_value != gap.p_value for gap in gaps)
            found.append(" ".join(wording.pair_findings(x, adjusted=holm) for x in pairs))
        if every := self._concordances:
            kinds = every.labelled(self._cohort)
            found.append(follow_up_wording.concordance_findings(kinds, self._names))
        return [first, *found]

    def sections(self, thresholds: Sequence[float], where: str = "") -> list[Section]:
        models, at = self._printed_models, self._at_horizon
        ending = f"{at} ({percent(self.level)} CI){where}"
        sections = [
            Section(f"Performance{ending}", [tables.performance_table(models)]),
            Section(f"Net benefit{ending}", [tables.benefit_table(models, thresholds)]),
        ]
        if pairs := [(x, x.overall, x.net_benefit) for x in self._printed_pairs]:
            table = tables.pairs_table(pairs, thresholds)
            sections.append(Section(f"Differences between models{at}{where}", [table]))
        if self._concordances:
            kinds = self._concordances.labelled(self._cohort)
            gaps = (x for each in differences_sections(kinds, self._names) for x in each.blocks)
            sections.append(
                Section(f"Concordance{where}", [estimates_table(kinds, self._names), *gaps])
            )
        return sections

    def _figures(self) -> list[Figure]:
        classes = figures.class_names(self._names.sample(self.sample))
        if self.followed:
            moment = self._cohort.moment(self.followed.time)
            classes = [f"No event by {moment}", f"Event by {moment}"]
        traces = [x._replace(label=self._names.short(x.label)) for x in self._discrimination.traces]
        drawn = [*figures.risk_figures(self._printed_models, classes), roc_figure(traces)]
        return [replace(each, title=f"{each.title}{self._at_horizon}") for each in drawn]

    def _document(self) -> Document:
        shown, names = tables.shown_thresholds(self.thresholds, self.prevalence), self._names
        who = names.sample(self.sample).facts(self.n_positive, self.n_negative)
        if self.followed:
            who = [*self._cohort.facts(), *self._cohort.census_facts(self.followed.time)]

        def details() -> list[Section]:
            found = self.sections(self.thresholds, ", in full")[1:]
            for each in self._printed_models:
                found.append(
                    Section(f"Calibration of {each.name}", [each.calibration_curve.table()])
                )
            by = self.by or ""
            for label, part in self.groups.items():
                found += part.sections(shown, f", {names.short(by)} = {names.label(by, label)}")
            return found

        return Document(
            title="Validation of predicted risks",
            findings=self._findings(),
            sections=self.sections(shown),
            supplement=[Section("Who was analysed", [Facts(who)])],
            details=details,
            methods=self._methods(),
            figures=self._figures,
        )
