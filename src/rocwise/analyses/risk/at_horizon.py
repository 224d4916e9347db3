"""Risks of an event by a horizon, judged with the weights for censoring."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rocwise.analyses.curve.figures import Trace
from rocwise.analyses.cutoff.request import CutoffRequest
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.risk.judging import Judge, usual_thresholds
from rocwise.analyses.risk.result import Discrimination, Risk
from rocwise.analyses.survival import wording
from rocwise.analyses.survival.horizon import Horizon
from rocwise.core.errors import InputError
from rocwise.data.request import Spec
from rocwise.data.rows import CheckedRows
from rocwise.samples.follow_up import Cohort, RankedScore
from rocwise.stats.risk.outcomes import Outcomes


def check_follow_up(
    time: Spec, horizon: float | None, prevalence: float | None, **of_censoring: object
) -> None:
    """Refuse the options of a follow-up unless they come together."""
    for name, value in {"horizon": horizon, **of_censoring}.items():
        if time is None and value is not None:
            raise InputError(f"`{name}` needs the column of follow-up times. Set `time`.", "time")
    if time is not None and horizon is None:
        raise InputError("Set `horizon` to the time that the risks were predicted for.", "horizon")
    if time is not None and prevalence is not None:
        raise InputError(
            "A follow-up gives its own share of events by the horizon. Leave `prevalence` out.",
            "prevalence",
        )


def validated_at(
    rows: CheckedRows,
    time: float,
    censoring: str,
    thresholds: Sequence[float] | None,
    options: ComparisonOptions,
) -> Risk:
    cohort, columns = Cohort.of(rows), rows.several("risks")
    cohort.check_horizon(time, "horizon")
    ranked = [RankedScore.of(name, column, cohort.follow_up) for name, column in columns.items()]
    cohort = cohort.weighted_by(censoring, ranked, rows, time)
    follow_up = cohort.follow_up
    horizon = Horizon(time, cohort, ranked, CutoffRequest(list(columns)), options)
    traces = [Trace(x.name, horizon.marker(x), horizon.aucs[x.name]) for x in ranked]
    traces[0].marker.require_two_per_class()
    methods = [wording.CURVE, *wording.interval_methods([horizon.measured])]
    n_ended = follow_up.ended_by(time)
    positive = follow_up.is_event.copy()
    positive[n_ended:] = False
    outcomes = Outcomes(
        positive,
        follow_up.design,
        factor=follow_up.weights_at(n_ended),
        carry=partial(follow_up.allowing, n_ended=n_ended),
        textbook=options.method == "textbook",
    )
    found = Risk.of(
        Judge(outcomes, thresholds or usual_thresholds(outcomes.prevalence), options),
        {name: column.values.take(follow_up.order) for name, column in columns.items()},
        Discrimination(traces, horizon.pairs, methods),
        traces[0].marker.sizes,
        cohort.sample,
    )
    return replace(found, followed=horizon)
