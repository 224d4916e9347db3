"""Observed/expected in the centres, and their subgroups, that have too few events for a result.

Leaving them out would select the centres by their outcomes, and so raise the pooled ratio.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.common.groups import by_need
from rocwise.analyses.risk.function import read_risks
from rocwise.data.request import DataOptions, DataRequest, Need, named_scores, needs_of
from rocwise.data.rows import CheckedRows
from rocwise.data.times import Timing
from rocwise.samples.follow_up import Cohort, follow_up_needs
from rocwise.stats.risk.outcomes import Outcomes
from rocwise.stats.risk.overall import binomial_variance


def is_of_a_cohort(arguments: Mapping[str, Any]) -> bool:
    """Return whether these are risks in a cohort, by the default method."""
    is_default = arguments.get("method") != "textbook"
    return "risks" in arguments and not arguments.get("prevalence") and is_default


def _read(arguments: Mapping[str, Any], column: str) -> CheckedRows:
    given = {name: x for name, x in arguments.items() if name in DataOptions.__optional_keys__}
    options = cast(DataOptions, given | {"missing": "drop", "cluster": None})
    needs, timing = [Need("truth", "outcome", arguments["truth"])], None
    if time := arguments.get("time"):
        timing = Timing(time, *map(arguments.get, ("start", "time_unit", "date_order")))
        needs = follow_up_needs(arguments["truth"], timing, arguments.get("censored"), options)
    needs += needs_of("risks", "number", named_scores(arguments["risks"], given["data"]))
    needs += [Need("centre", "group", column), *by_need(arguments.get("by"))]
    return read_risks(DataRequest(needs, options), timing)[0]


def _observed(rows: CheckedRows, horizon: float | None) -> tuple[float, int, int]:
    """Return the share with the event, NaN if follow-up ends too soon, and each class's size."""
    if horizon is None:
        outcomes = Outcomes(rows["truth"].values, rows.design)
        events = rows.design.select(outcomes.positive).n_subjects
        return outcomes.prevalence, events, rows.design.n_subjects - events
    cohort = Cohort.of(rows)
    census, follow_up = cohort.census(horizon), cohort.follow_up
    ended = slice(follow_up.ended_by(horizon))
    share = follow_up.weights[ended][follow_up.is_event[ended]].sum() / rows.n_rows
    if not census.n_at_risk and follow_up.ends_censored:
        share = math.nan
    return float(share), census.n_events, census.n_competing + census.n_at_risk


def _entries(rows: CheckedRows, horizon: float | None, imputations: int) -> Iterator[Entry]:
    share, *sizes = _observed(rows, horizon)
    events, others = (round(size / imputations) for size in sizes)
    for name, risk in rows.several("risks").items():
        expected = float(np.average(risk.values, weights=rows.design.mass))
        if expected and math.isfinite(ratio := share / expected):
            se = math.sqrt(binomial_variance(ratio, share, events))
            estimate = Estimate(ratio, math.nan, math.nan, se, math.nan, "binomial")
            yield Entry("observed_expected", name, estimate, (events, others), at=horizon)


def ratios(
    arguments: Mapping[str, Any], column: str, centres: Collection[str], imputations: int
) -> Iterator[tuple[str, Entry]]:
    """Yield each model's ratio in these centres and their subgroups, with a binomial error only.

    `arguments` are those of `risk`, and their rows hold each subject once for each imputation.
    """
    horizon = arguments.get("horizon")
    for centre, rows in _read(arguments, column).groups("centre"):
        if centre not in centres:
            continue
        yield from ((centre, each) for each in _entries(rows, horizon, imputations))
        for by in rows.several("by").values():
            for code, label in enumerate(by.labels or ()):
                own = rows.analysed((by.values == code).nonzero()[0])
                for each in _entries(own, horizon, imputations):
                    yield centre, replace(each, by=by.name, group=label)
