"""Validate predicted risks, as they are given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.comparisons import paired_comparison
from rocwise.analyses.curve.figures import Trace
from rocwise.analyses.curve.wording import auc_methods
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.risk.at_horizon import check_follow_up, validated_at
from rocwise.analyses.risk.checks import check_groups, check_request, check_risks
from rocwise.analyses.risk.declaration import RISK
from rocwise.analyses.risk.judging import Judge, usual_thresholds
from rocwise.analyses.risk.result import Discrimination, Risk
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, UndefinedError
from rocwise.data.checks import EVENT, CheckedColumn
from rocwise.data.labels import one_class_error
from rocwise.data.load import load_rows
from rocwise.data.request import (
    DataOptions,
    DataRequest,
    Need,
    Spec,
    named_scores,
    needs_of,
    spec_name,
)
from rocwise.data.rows import CheckedRows
from rocwise.options.inference import ADJUST, LEVEL, METHOD
from rocwise.samples.follow_up import (
    censoring_model,
    censoring_needs,
    check_durations,
    follow_up_needs,
)
from rocwise.samples.memory import MemoryDataset, sample_of
from rocwise.stats.risk.outcomes import Outcomes


def _dataset(rows: CheckedRows) -> MemoryDataset:
    positive = rows["truth"].values
    return MemoryDataset(sample_of(rows), (positive, ~positive), rows.several("risks"), rows.design)


def _discrimination(dataset: MemoryDataset, options: ComparisonOptions) -> Discrimination:
    if not all(dataset.sizes):
        sample = dataset.sample
        error = one_class_error(sample.truth, *dataset.sizes, dropped=bool(sample.n_dropped))
        raise UndefinedError(error.marked, error.option)
    if len(dataset.scores) == 1:
        marker = dataset.marker(*dataset.scores)
        evidence = marker.evidence
        auc = Estimate.of(evidence.textbook() if options.is_classic else evidence, options.level)
        return Discrimination([Trace(marker.name, marker, auc)], (), auc_methods([auc]))
    found = paired_comparison(dataset, options)
    traces = [Trace(name, each.marker, found.aucs[name]) for name, each in found.curves.items()]
    methods = auc_methods(found.aucs.values()) + found.methods()
    return Discrimination(traces, found.pairs, methods)


def _outcomes(dataset: MemoryDataset, prevalence: float | None, method: str) -> Outcomes:
    own = Outcomes(dataset.masks[0], dataset.design, textbook=method == "textbook")
    return own if prevalence is None else own.at_prevalence(prevalence)


def _validated(
    dataset: MemoryDataset,
    thresholds: Sequence[float] | None,
    prevalence: float | None,
    options: ComparisonOptions,
) -> Risk:
    discrimination = _discrimination(dataset, options)
    outcomes = _outcomes(dataset, prevalence, options.method)
    judge = Judge(outcomes, thresholds or usual_thresholds(outcomes.prevalence), options)
    risks = {name: column.values for name, column in dataset.scores.items()}
    return Risk.of(judge, risks, discrimination, dataset.sizes, dataset.sample)


def _rows_of(by: CheckedColumn) -> Mapping[str, Array]:
    assert by.labels is not None
    ends = np.bincount(by.values).cumsum()[:-1]
    return dict(zip(by.labels, np.split(by.values.argsort(kind="stable"), ends), strict=True))


def _counts(part: CheckedRows, horizon: float | None) -> tuple[int, int]:
    """Return the positives, or the events by the horizon, and all subjects."""
    if horizon is None:
        m, n = _dataset(part).sizes
        return m, m + n
    events = (part["truth"].values == EVENT) & (part["time"].values <= horizon)
    return int(events.sum()), len(events)


def _why_left_out(part: CheckedRows, error: UndefinedError) -> str:
    if part.several("time"):
        return f"is in the overall results only. {error.marked}"
    m, n = _dataset(part).sizes
    return (
        f"has {m:,} positive and {n:,} negative subjects, and is in the overall results only: an "
        f"interval needs two {'clusters with' if part.account.cluster else 'of'} each."
    )


def _are_the_clusters(groups: Mapping[str, Array], cluster: Array | None) -> bool:
    return cluster is not None and not any(np.ptp(cluster[rows]) for rows in groups.values())


def _unclustered(rows: CheckedRows) -> CheckedRows:
    pairs = zip(rows.request.all_needs, rows.columns, strict=True)
    return replace(
        rows,
        request=replace(rows.request, options=rows.request.options | {"cluster": None}),
        columns=[column for need, column in pairs if need.option != "cluster"],
        account=replace(rows.account, cluster=None),
    )


@declared(RISK)
def risk(
    truth: Spec,
    risks: Any,
    *,
    thresholds: float | Sequence[float] | None = None,
    by: Spec = None,
    prevalence: float | None = None,
    time: Spec = None,
    horizon: float | None = None,
    censored: Any = None,
    censoring: str | None = None,
    censoring_covariates: Any = None,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    adjust: str = ADJUST.default,
    **options: Unpack[DataOptions],
) -> Risk:
    """Validate predicted risks: their discrimination, calibration and net benefit.

    The risks are judged as given, and never refitted.

    Parameters
    ----------
    risks
        Probabilities of the positive class: one column, a list of names, or a `{name: values}`
        mapping. Several models are compared in pairs.
    thresholds
        The risks at or above which one would treat. By default every 0.01, and for an outcome
        rarer than 2% every 0.001 below that.
    by
        Sites or subgroups, each of which is also validated alone.
    prevalence
        The share of positives in the population, for a case-control sample. Each class is weighted
        to it.
    time, horizon, censored
        For risks of an event by `horizon`, when follow-up varies. `truth` is then the status at
        `time`, as in `survival`, and each group of `by` has its own weights for censoring.
    censoring, censoring_covariates
        The model behind those weights, as in `survival`.
    method
        "textbook" gives the classic interval of each measure, with no guard.
    adjust
        "holm" or "none", for the p-values of several pairs.
    **options
        See `DataOptions`. `direction` and `score_order` are refused.
    """
    named = named_scores(risks, options.get("data"), "risks")
    if named.keys() == {"score"} and named["score"] is risks and not isinstance(risks, str):
        named = {spec_name(risks, "risk"): risks}
    check_request(len(named), options)
    if by is not None and prevalence is not None:
        raise InputError(
            "One `prevalence` does not give that of each group of `by`. Give each row the inverse "
            "of its chance of being sampled as `sample_weight` instead.",
            "prevalence",
        )
    check_follow_up(
        time,
        horizon,
        prevalence,
        censored=censored,
        censoring=censoring,
        censoring_covariates=censoring_covariates,
    )
    model = censoring_model(censoring, method)
    needs = [Need("truth", "outcome", truth)]
    if time is not None:
        needs = follow_up_needs(truth, time, censored, options)
        needs += censoring_needs(model, censoring_covariates, needs, options)
    needs += needs_of("risks", "number", named) + [
        Need("by", "group", by, spec_name(by, "group"))
    ] * (by is not None)
    rows = load_rows(DataRequest(needs, options), "A validation of risks").analysed()
    check_risks(rows)
    if time is not None:
        check_durations(rows["time"])
    groups = {} if by is None else _rows_of(rows["by"])
    if groups:
        check_groups(rows["by"].name, len(groups), len(named))
    comparing = ComparisonOptions(level, method, adjust=adjust)

    def validated(part: CheckedRows, at: Sequence[float] | None) -> Risk:
        if horizon is None:
            return _validated(_dataset(part), at, prevalence, comparing)
        return validated_at(part, horizon, model, at, comparing)

    whole = validated(rows, None if thresholds is None else np.atleast_1d(thresholds).tolist())
    found, counts, remarks = {}, {}, []
    undropped = replace(rows, account=replace(rows.account, exclusions=(), remarks=()))
    if groups and _are_the_clusters(groups, rows.design.cluster):
        undropped = _unclustered(undropped)
        remarks.append(
            f"Each group of {rows['by'].name} is one cluster. So its own intervals are for that "
            "group alone, and take its rows as independent."
        )
    for label, chosen in groups.items():
        part = undropped.analysed(chosen)
        counts[label] = _counts(part, horizon)
        try:
            found[label] = validated(part, whole.thresholds)
        except UndefinedError as error:
            remarks.append(f"{rows['by'].name} = {label} {_why_left_out(part, error)}")
    if not groups:
        return whole
    grouped = replace(whole, by=rows["by"].name, groups=FrozenMapping(found))
    return replace(grouped, _group_counts=tuple(counts.items()), _remarks=tuple(remarks))
