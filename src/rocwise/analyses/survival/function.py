"""Time-dependent ROC curves and concordance."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.cutoff.request import CutoffRequest
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.survival.concordance import Concordances
from rocwise.analyses.survival.declaration import HORIZONS, SURVIVAL
from rocwise.analyses.survival.horizon import Horizon
from rocwise.analyses.survival.result import Survival
from rocwise.core.scale import Cutoff
from rocwise.data.load import load_rows
from rocwise.data.request import DataOptions, DataRequest, Spec, named_scores, needs_of
from rocwise.options.inference import ADJUST, LEVEL, METHOD
from rocwise.samples.follow_up import (
    Cohort,
    RankedScore,
    censoring_model,
    censoring_needs,
    check_durations,
    follow_up_needs,
)


@declared(SURVIVAL)
def survival(
    truth: Spec,
    scores: Any,
    *,
    time: Spec,
    horizons: float | Sequence[float],
    censored: Any = None,
    censoring: str | None = None,
    censoring_covariates: Any = None,
    cutoff: Cutoff | Mapping[str, Cutoff] | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    cost_ratio: float | None = None,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    adjust: str = ADJUST.default,
    **options: Unpack[DataOptions],
) -> Survival:
    """Judge scores that foretell an event: the ROC curve at each horizon, and concordance.

    Censoring must be independent of the time to the event, given the terms of its model.

    Parameters
    ----------
    truth, time
        The status when follow-up ended, and the time from entry until then.
    scores
        One score, a list of column names or a `{name: values}` mapping, all measured at entry.
    horizons
        One or several times, in the unit of `time`. An event at the horizon counts as by it.
    censored
        The status of those with no event. It is needed, with `positive`, unless the labels are
        0/1, false/true or no/yes. Any other label is a competing event. If nobody was censored,
        give "none".
    censoring
        The model behind the weights at a horizon. "cox", the default, lets censoring depend on
        the scores. "kaplan-meier", the default of the textbook method, does not.
    censoring_covariates
        Further columns of the Cox model, known at entry: numbers, or text for categories.
    cutoff
        A score, or a rule of `Roc.best`, or a mapping with one for each score. The default is
        Youden's, at each horizon. `Roc.best` explains `min_sensitivity`, `min_specificity` and
        `cost_ratio`.
    method
        "auto", or "textbook" for Kaplan-Meier weights and the estimate ± z·SE, as in R's
        riskRegression.
    adjust
        "holm" or "none", for the p-values of the pairs at one horizon or of one concordance.
    **options
        See `DataOptions`. `cluster` is honoured; `frequency` and `sample_weight` are refused.
    """
    named = named_scores(scores, options.get("data"))
    request = CutoffRequest(list(named), cutoff, min_sensitivity, min_specificity, cost_ratio)
    model = censoring_model(censoring, method)
    needs = follow_up_needs(truth, time, censored, options)
    needs += censoring_needs(model, censoring_covariates, needs, options)
    needs += needs_of("score", "score", named)
    if (order := options.get("score_order")) is not None and not isinstance(order, Mapping):
        options["score_order"] = dict.fromkeys(named, order)  # It does not rank the covariates.
    rows = load_rows(DataRequest(needs, options), "A survival analysis").analysed()
    check_durations(rows["time"])
    cohort, times = Cohort.of(rows), HORIZONS.checked(horizons)
    for horizon in times:
        cohort.check_horizon(horizon, "horizons")
    ranked = tuple(
        RankedScore.of(name, score, cohort.follow_up)
        for name, score in rows.several("score").items()
    )
    cohort = cohort.weighted_by(model, ranked, rows, times[-1])
    comparing = ComparisonOptions(level=level, method=method, adjust=adjust)
    found = {at: Horizon(at, cohort, ranked, request, comparing) for at in times}
    remarks = [] if cutoff is None else request.check(list(map(found[times[0]].marker, ranked)))
    return Survival(
        FrozenMapping(found),
        Concordances(cohort, times[-1], ranked, comparing),
        cohort,
        tuple(remarks),
        provenance=cohort.sample.provenance(),
    )
