"""Rows with a status and a time, and the weighted curve of a score at a horizon."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.counts import ScoreCounts, Tally
from rocwise.core.errors import InputError, UndefinedError, counted
from rocwise.core.scale import Scale
from rocwise.core.sorting import gather, select, sort_order
from rocwise.core.source import RankedRows, Stratum
from rocwise.core.threads import map_threads
from rocwise.data.checks import CENSORED, EVENT, CheckedColumn
from rocwise.data.request import DataOptions, Need, Spec, named_columns, needs_of, spec_name
from rocwise.data.rows import CheckedRows
from rocwise.data.times import TimeColumns, Timing
from rocwise.document import Cell
from rocwise.samples.marker import Marker, cutoff_text
from rocwise.samples.memory_source import MemorySource
from rocwise.samples.sample import Sample
from rocwise.stats.curves.auc import area, double_losses
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.cutoffs.two_by_two import Precision
from rocwise.stats.inference.influence import Linearized, auc_gradient
from rocwise.stats.inference.recipe import effective_rows
from rocwise.stats.survival.censoring import FollowUp
from rocwise.stats.survival.cox import CoxTerms, covariate_terms, normal_scores
from rocwise.stats.survival.table import timed_precision

_SINGULAR = {"hours": "hour", "days": "day", "weeks": "week", "months": "month", "years": "year"}
_CENSUS_LABELS = ("Events", "Competing events", "Censored", "Still at risk")
_COVARIATES = "censoring_covariates"
MOST_COVARIATE_TERMS = 200


def follow_up_needs(truth: Spec, timing: Timing, censored: Any, options: DataOptions) -> list[Need]:
    """Return the columns of a follow-up, and refuse the designs that it cannot honour."""
    fixes = {"frequency": "Give each subject a row.", "sample_weight": "Leave it out."}
    for option, fix in fixes.items():
        if options.get(option) is not None:
            raise InputError(f"The weights for censoring cannot honour `{option}`. {fix}", option)
    return [Need("truth", "status", truth, censored=censored), *timing.needs(options.get("data"))]


def censoring_model(censoring: str | None, method: str) -> str:
    return censoring or ("kaplan-meier" if method == "textbook" else "cox")


def censoring_needs(
    model: str, covariates: Any, outcome: Sequence[Need], options: DataOptions
) -> list[Need]:
    """Return the further columns of the model of censoring, given the `follow_up_needs`."""
    if covariates is None or (isinstance(covariates, list | tuple | dict) and not covariates):
        return []
    if model != "cox":
        raise InputError(
            f'Kaplan-Meier weights cannot use `{_COVARIATES}`. Set `censoring` to "cox", or leave '
            "them out.",
            _COVARIATES,
        )
    named = named_columns(covariates, options.get("data"), _COVARIATES)
    if named.get("score") is covariates:
        named = {spec_name(covariates, "covariate"): covariates}
    needs = needs_of(_COVARIATES, "predictor", named)
    for need in needs:
        if need.is_named and any(each.is_named and each.spec == need.spec for each in outcome):
            raise InputError(
                f"{need.title} is part of the outcome. Give `{_COVARIATES}` only columns that "
                "were known at entry.",
                _COVARIATES,
            )
    return needs


def _cox_terms(
    scores: Sequence["RankedScore"], covariates: Sequence[CheckedColumn], order: Array
) -> CoxTerms:
    """Return the terms of the model of censoring, in order of time.

    The penalty is the number of scores for each of them, and 1 for any other term. So a copy of
    the only score changes nothing, and a thousand scores do not overfit.
    """
    further = [
        term
        for column in covariates
        for term in covariate_terms(column.values.take(order), _n_labels(column))
    ]
    values = np.empty((len(scores) + len(further), len(order)))
    for row, score in zip(values, scores, strict=False):
        row[score.places] = normal_scores(score.keys)
    if further:
        values[len(scores) :] = further
    return CoxTerms(values, np.repeat([len(scores), 1.0], [len(scores), len(further)]))


def _n_labels(column: CheckedColumn) -> int | None:
    return None if column.labels is None else len(column.labels)


def check_durations(time: CheckedColumn, timing: Timing) -> None:
    """Refuse times at which nobody left for so long that they cannot start at entry."""
    last = time.values.max(initial=0)
    first = time.values.min(initial=last)
    if first > max(1000, 0.75 * last) and timing.start is None:
        raise InputError(
            f"{time.name} runs from {first:.10g} to {last:.10g}, as dates do. Format them as "
            "dates, and set `start` to the dates of entry. If they are lengths of time, give them "
            "in a larger unit.",
            "time",
        )


class Census(NamedTuple):
    """What had become of the rows by a horizon."""

    n_events: int
    n_competing: int
    n_censored: int
    n_at_risk: int


@dataclass(frozen=True, eq=False)
class Cohort:
    """Who was followed, and for how long. `competing` names the competing events, if any.

    `terms` builds those of a Cox model of censoring, on the columns `modelled`; without it the
    weights are Kaplan and Meier's. `unit` is that of the times, or empty if it is not known.
    """

    sample: Sample
    time: str
    competing: str
    follow_up: FollowUp
    time_columns: TimeColumns
    unit: str = ""
    terms: Callable[[], CoxTerms] | None = None
    may_split: bool = False
    modelled: tuple[Sequence[str], Sequence[str]] = ((), ())

    @classmethod
    def of(cls, rows: CheckedRows) -> "Cohort":
        """Describe analysed rows whose `truth` is a status."""
        status, time = rows["truth"], rows["time"]
        censored, event, competing = status.labels or ()
        codes, cluster = status.values, rows.design.cluster
        if cluster is not None and not cluster.any():
            raise UndefinedError(
                f"All rows are of one {rows.account.cluster}, and an interval needs two or more. "
                "Check `cluster`.",
                "cluster",
            )
        follow_up = FollowUp.of(time.values, codes == EVENT, codes == CENSORED, cluster)
        sample = Sample.of(rows.account, status.name, event, censored)
        sources = next(x.spec for x in rows.request.needs if isinstance(x.spec, TimeColumns))
        return cls(sample, time.name, competing, follow_up, sources, time.unit)

    def weighted_by(
        self,
        model: str,
        scores: Sequence["RankedScore"],
        rows: CheckedRows,
        last_horizon: float,
        method: str,
    ) -> "Cohort":
        """Return this cohort with the weights of a `censoring_model`."""
        if model != "cox":
            return self
        covariates = rows.several(_COVARIATES)
        for name, column in covariates.items():
            if len(infinite := np.isinf(column.values).nonzero()[0]):
                raise InputError(
                    f"{name} is infinite in row {rows.numbers(infinite[:1])[0]}. Correct the cell.",
                    _COVARIATES,
                )
        sizes = {name: _n_labels(column) or 1 for name, column in covariates.items()}
        if (n_terms := sum(sizes.values())) > MOST_COVARIATE_TERMS:
            raise InputError(
                f"`{_COVARIATES}` come to {n_terms:,} numbers and categories, and the limit is "
                f"{MOST_COVARIATE_TERMS}. {max(sizes, key=sizes.__getitem__)} has the most: merge "
                "its categories, or leave columns out.",
                _COVARIATES,
            )
        terms = partial(_cox_terms, scores, list(covariates.values()), self.follow_up.order)
        modelled = [score.name for score in scores], list(covariates)
        cohort = replace(self, terms=terms, may_split=method != "textbook", modelled=modelled)
        return cohort.up_to(last_horizon)

    def up_to(self, last_horizon: float) -> "Cohort":
        """Return this cohort with any Cox model fitted up to another horizon."""
        if self.terms is None:
            return self
        return replace(
            self, follow_up=self.follow_up.with_cox(self.terms, self.may_split, last_horizon)
        )

    @property
    def censoring(self) -> str:
        return "kaplan-meier" if self.terms is None else "cox"

    def census_cells(self, horizon: float) -> dict[str, int]:
        """Return the census by label, with competing events only if the status has any."""
        cells = dict(zip(_CENSUS_LABELS, self.census(horizon), strict=True))
        if not self.competing:
            del cells["Competing events"]
        return cells

    def census_facts(self, horizon: float) -> list[tuple[str, Cell]]:
        *ended, rest = self.census_cells(horizon).items()
        return [*((f"{label} by {self.moment(horizon)}", n) for label, n in ended), rest]

    def duration(self, length: float) -> str:
        """Return "5 years", or "5" if the unit is not known."""
        unit = _SINGULAR.get(self.unit, "") if length == 1 else self.unit
        return f"{cutoff_text(length)} {unit}".rstrip()

    def rounded(self, length: float) -> str:
        """Return a `duration` that was observed, to four digits or in whole units."""
        return self.duration(round(length) if length >= 1000 else float(f"{length:.4g}"))

    def moment(self, horizon: float) -> str:
        """Return "5 years", or "time = 5" if the unit is not known."""
        return self.duration(horizon) if self.unit else f"{self.time} = {self.duration(horizon)}"

    def closes_at(self, horizon: float) -> bool:
        """Return whether all who are still at risk were followed just to the horizon."""
        times = self.follow_up.times
        return self.follow_up.ended_by(horizon) < len(times) and bool(times[-1] == horizon)

    def census(self, horizon: float) -> Census:
        follow_up = self.follow_up
        ended = follow_up.ended_by(horizon)
        events = int(np.count_nonzero(follow_up.is_event[:ended]))
        censored = len(follow_up.censored_among(ended))
        return Census(events, ended - events - censored, censored, len(follow_up.times) - ended)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.competing:
            notes.append(
                f"{self.sample.truth} = {self.competing} is taken as a competing event. If it is "
                "mistyped, correct it; if it only ended follow-up, add it to `censored`."
            )
        return notes

    def facts(self) -> list[tuple[str, Cell]]:
        sample, (_, times, is_event, censorings, *_) = self.sample, self.follow_up
        events, censored = int(np.count_nonzero(is_event)), len(censorings)
        median, first = self.follow_up.median(), self.rounded(times[0])
        endings = {
            "Event": (sample.positive, events),
            "Competing event": (self.competing, len(times) - events - censored),
            "Censored": (sample.negative, censored),
        }
        return [
            ("Status", sample.truth),
            *((kind, f"{label} (n = {n:,})") for kind, (label, n) in endings.items() if n),
            ("Follow-up", f"{self.time}, from {first} to {self.rounded(times[-1])}"),
            *([] if median is None else [("Median follow-up", self.rounded(median))]),
            *sample.design_facts(),
        ]

    def check_horizon(self, horizon: float, option: str) -> None:
        """Refuse a horizon with no event before it, or with nobody left at risk."""
        (_, times, is_event, *_), sample = self.follow_up, self.sample
        if not is_event.any():
            raise UndefinedError(
                f"{sample.truth} has no event in the {counted(len(times), 'row')} analysed. Check "
                "the column and `positive`.",
                "positive",
            )
        census, at = self.census(horizon), cutoff_text(horizon)
        if census.n_events and census.n_at_risk:
            return
        first, last = f"{times[is_event.argmax()]:.10g}", f"{times[-1]:.10g}"
        cause = "Nobody was followed beyond" if census.n_events else "There is no event by"
        unit = self.unit or f"the unit of {self.time}"
        end = "at most" if self.follow_up.ends_censored else "under"
        fix = f"Set `{option}` to at least {first} and {end} {last}, in {unit}."
        if first == last:
            fix = f"No horizon has both, so check that {self.time} is the length of follow-up."
        raise UndefinedError(
            f"{cause} the horizon {at}: the first event is at {self.time} = {first}, and the "
            f"longest follow-up is {last}. {fix}",
            option,
        )


class RankedScore(NamedTuple):
    """A score's sorted keys, and their rows' places in time: the latest first among ties."""

    name: str
    scale: Scale
    places: Array
    keys: Array

    @classmethod
    def of(cls, name: str, score: CheckedColumn, follow_up: FollowUp) -> "RankedScore":
        keys = score.scale.to_keys(gather(score.values, follow_up.order[::-1]))
        keys += 0  # Turns -0.0 into 0.0, which the stable sort would keep apart.
        order, keys = sort_order(keys)
        return cls(name, score.scale, np.subtract(len(keys) - 1, order, out=order), keys)


class _WeightedSource(MemorySource):
    def __init__(self, counts: ScoreCounts, rows: RankedRows) -> None:
        super().__init__(counts)
        self._rows = rows

    @property
    def rows(self) -> RankedRows:
        return self._rows


@dataclass(frozen=True, eq=False, kw_only=True)
class TimedMarker(Marker):
    """A score at a horizon. Its `evidence` and its tables allow for the estimated censoring.

    The rows of each class are in key order, and `places` has their places in time.
    """

    source: _WeightedSource
    follow_up: FollowUp
    n_ended: int
    places: tuple[Array, Array]

    @classmethod
    def of(cls, score: RankedScore, follow_up: FollowUp, horizon: float) -> "TimedMarker":
        """Weigh the rows as they stand, with no further sort."""
        n_ended = follow_up.ended_by(horizon)
        weights = follow_up.weights_at(n_ended)
        kinds = (weights > 0).astype(np.int8)
        kinds[:n_ended] += follow_up.is_event[:n_ended]
        kinds = gather(kinds, score.places)

        def counted_class(mask: Mask) -> tuple[Array, Stratum, Tally, Tally]:
            places, by_row = select(score.places, mask), Tally.of_sorted(select(score.keys, mask))
            mass = gather(weights, places)
            stratum = follow_up.design.take(places)._replace(weight=mass)
            return places, stratum, by_row, by_row.weighed(mass)

        classes = map_threads(counted_class, (kinds == 2, kinds == 1), elements=len(kinds))
        places, strata, by_row, tallies = zip(*classes, strict=True)
        orders = np.arange(strata[0].n_rows), np.arange(strata[1].n_rows)
        counts = ScoreCounts(*by_row)
        source = _WeightedSource(
            ScoreCounts(*tallies), RankedRows(strata, orders, counts, counts.steps())
        )
        return cls(
            name=score.name,
            source=source,
            scale=score.scale,
            follow_up=follow_up,
            n_ended=n_ended,
            places=places,
        )

    @cached_property
    def _linearized(self) -> tuple[float, Linearized]:
        """The AUC, and the influences on it were the weights known."""
        rows, steps = self.source.rows, self.steps("A horizon")
        auc = area(double_losses(steps), *self.source.totals)
        return auc, Linearized.of_rows(rows, auc_gradient(steps))

    @cached_property
    def auc(self) -> float:
        return self._linearized[0]

    @cached_property
    def errors(self) -> Floats:
        """Each row's whole influence on the AUC, in order of time."""
        known, (strata, influences) = np.zeros(len(self.follow_up.times)), self._linearized[1]
        for places, stratum, influence in zip(self.places, strata, influences, strict=True):
            known[places] = influence[0] * stratum.weight
        return self.follow_up.whole_influence(known, self.n_ended)

    @cached_property
    def effective_rows(self) -> list[float]:
        return effective_rows(self._linearized[1])

    @cached_property
    def evidence(self) -> EstimatedAuc:
        self.require_two_per_class()
        joint = self.follow_up.auc_joint(self.errors[None], self.n_ended)
        return EstimatedAuc(self.auc, joint.uncertainty(0), *self.effective_rows)

    def precision(self, called: tuple[Mask, Mask], level: float) -> Precision:
        return timed_precision(self.follow_up, self.n_ended, self.places, called, level)
