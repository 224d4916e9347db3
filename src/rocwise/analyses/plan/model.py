"""Where the variance of a planned AUC comes from: a model, or a pilot study."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from rocwise.analyses.plan.request import PlanRequest
from rocwise.core.errors import InputError, counted
from rocwise.stats.planning.variance import SMALL_PILOT, Parts, Pilot, Scores, model_variance

if TYPE_CHECKING:
    from rocwise.analyses.compare.result import Comparison
    from rocwise.analyses.curve.result import Roc


class ScoreModel(NamedTuple):
    """The scores that a plan assumes, and the variance of their AUC or difference of AUCs."""

    name: str
    scores: Scores
    variance: Parts


def _read_pilot(request: PlanRequest, pilot: object, wanted: int) -> Pilot:
    from rocwise.analyses.compare.result import Comparison
    from rocwise.analyses.curve.result import Roc

    if isinstance(pilot, Roc):
        curves = [pilot]
        read = Pilot((pilot.auc,), (Parts(*pilot.variance_parts()),))
    elif isinstance(pilot, Comparison) and wanted == 2 == len(pilot.compared):
        curves = list(pilot.compared.values())
        positives, negatives = (matrix.tolist() for matrix in pilot.covariance_parts())
        own = tuple(Parts(positives[i][i], negatives[i][i]) for i in range(2))
        shared = Parts(positives[0][1], negatives[0][1])
        read = Pilot(tuple(curve.auc for curve in curves), own, shared)
        request.given["paired"] = pilot.paired
        request.chosen += ("paired",)
    else:
        found = f"a {type(pilot).__name__}"
        if isinstance(pilot, Comparison):
            found = f"a comparison of {counted(len(pilot.compared), 'curve')}"
        fits = "one curve, from rw.roc" + (", or a comparison of two" if wanted == 2 else "")
        raise InputError(f"`pilot` is {found}. Set it to {fits}.", "pilot")
    for auc, variance in zip(read.aucs, read.variances, strict=True):
        if not any(variance) or not 0 < auc < 1:
            raise InputError(
                f"The pilot's AUC of {auc:g} has no variance to plan from. Leave out `pilot` and "
                "set the AUC that you expect.",
                "pilot",
            )
    groups = [(curve.n_positive, curve.n_negative) for curve in curves]
    groups = groups[:1] if request.given.get("paired", True) else groups
    sizes = " and of ".join(f"{m:,} positives and {n:,} negatives" for m, n in groups)
    if isinstance(pilot, Comparison):
        sizes += ", with {} first and {} second".format(*pilot.compared)
    request.take_pilot(sizes, pilot.sample)
    if min(map(min, groups)) < SMALL_PILOT:
        request.notes.append(
            f"The pilot has fewer than {SMALL_PILOT} subjects in a group, so its variance is "
            "itself uncertain. Compare this plan with one that does not use it."
        )
    return read


def _pilot_model(
    request: PlanRequest, pilot: object, aucs: dict[str, float | None], correlation: float | None
) -> ScoreModel:
    read = _read_pilot(request, pilot, len(aucs))
    # One pilot curve stands for the first of two; the second has to be stated.
    observed = [*read.aucs, None]
    planned = tuple(
        request.take_expected(name, seen if auc is None else auc)
        for (name, auc), seen in zip(aucs.items(), observed, strict=False)
    )
    if any(auc not in read.aucs for auc in planned):
        request.notes.append(
            "The pilot's variance was moved from its own AUC to the planned one, in the "
            "proportion that holds for normal scores."
        )
    if None in aucs.values():
        request.notes.append(
            "The pilot's AUC is taken as the truth, although it is an estimate. It is safer to "
            "set the value that you expect, or the least that would matter."
        )
    if read.covariance is not None and correlation is not None:
        raise InputError("The pilot gives the correlation. Leave out one of them.", "correlation")
    if read.covariance is None and len(aucs) == 2:
        correlation = request.take("correlation", correlation or 0.0)
    scores = Scores(planned, read.sd_ratio(), correlation or read.correlation())
    variance = read.variance(scores)
    if variance.at(1, 1) <= 1e-12 * sum(own.at(1, 1) for own in read.variances):
        raise InputError(
            "The pilot's two scores rank its subjects alike, so their difference has no variance "
            "to plan from. Leave out `pilot` and set `correlation`.",
            "pilot",
        )
    return ScoreModel("pilot", scores, variance)


def take_model(
    request: PlanRequest,
    aucs: dict[str, float | None],
    *,
    variance: str | None,
    default: str,
    sd_ratio: float | None,
    pilot: Roc | Comparison | None,
    correlation: float | None = None,
) -> ScoreModel:
    """Check the options that describe the scores. `aucs` are by the names of their options."""
    if pilot is not None:
        for option, value in (("variance", variance), ("sd_ratio", sd_ratio)):
            if value is not None:
                raise InputError(
                    f"Both `pilot` and `{option}` are set, but the pilot gives the variance. Leave "
                    "out one of them.",
                    option,
                )
        model = _pilot_model(request, pilot, aucs, correlation)
        request.given["variance"] = model.name
        return model
    scores = Scores(tuple(request.take_expected(name, auc) for name, auc in aucs.items()))
    if len(aucs) == 2:
        r = 0.0 if correlation is None else correlation
        scores = scores._replace(correlation=request.take("correlation", r))
    name = default if variance is None else variance
    request.take("variance", name)
    if name != "hanley-mcneil":
        spread = request.take("sd_ratio", 1.0 if sd_ratio is None else sd_ratio)
        scores = scores._replace(sd_ratio=spread)
    elif sd_ratio is not None:
        raise InputError(
            "`sd_ratio` describes normal scores, which the 'hanley-mcneil' variance does not use. "
            "Set `variance` to 'continuous', or leave out `sd_ratio`.",
            "variance",
        )
    # In one order, so that not even the rounding depends on which curve is named first.
    ordered = scores._replace(aucs=tuple(sorted(scores.aucs)))
    return ScoreModel(name, scores, model_variance(name, ordered))
