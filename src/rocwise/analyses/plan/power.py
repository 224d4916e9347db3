"""The planners for the power of a test."""

# ruff: noqa: PT028  (`test` is a planner, not a pytest test)

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from rocwise.analyses.plan.declaration import ALPHA, PLAN_COMPARE, PLAN_TEST, SIDES
from rocwise.analyses.plan.model import ScoreModel, take_model
from rocwise.analyses.plan.request import PlanRequest, declared_planner
from rocwise.analyses.plan.result import Plan
from rocwise.core.errors import InputError
from rocwise.options.inference import REFERENCE, SEED
from rocwise.stats.inference.normal import probit
from rocwise.stats.planning.allocation import Allocation
from rocwise.stats.planning.power import Power
from rocwise.stats.planning.variance import model_variance

if TYPE_CHECKING:
    from rocwise.analyses.compare.result import Comparison
    from rocwise.analyses.curve.result import Roc

_TEXTBOOK = ("hanley-mcneil", "binormal")
# Two typed AUCs that are closer than this differ by floating-point rounding alone.
_SAME = 1e-12


def _answer(
    request: PlanRequest,
    model: ScoreModel,
    allocation: Allocation,
    z: float,
    seed: int,
    null: float,
    null_aucs: tuple[float, ...],
) -> Plan:
    """Plan a test of the value `null`, under which the curves would have `null_aucs`."""
    seed = request.take("seed", seed)
    design = Power(model.scores, allocation, model.variance, z, null, seed=seed)
    if model.name in _TEXTBOOK:
        null_variance = model_variance(model.name, model.scores._replace(aucs=null_aucs))
        design = design._replace(null_variance=null_variance, seed=None)
    plan = request.answer(design)
    groups = plan.n_positive, plan.n_negative
    if model.name in _TEXTBOOK:
        note = (
            "This is the textbook formula, for a Wald test. The default analysis of continuous "
            "scores can have much more power than it says, or in a small study much less: check "
            "by simulation, or leave out `variance`."
        )
    elif design.is_small(*groups) and not design.repeats(*groups):
        note = (
            "Few subjects of this study would lie among the other class, yet it is too large to "
            "refine by simulation. The power is the large-sample formula's, and may be too high."
        )
    else:
        return plan
    return dataclasses.replace(plan, notes=(*plan.notes, note))


@declared_planner(PLAN_TEST)
def test(
    *,
    auc: float | None = None,
    reference: float = REFERENCE.default,
    power: float | None = None,
    n_positive: int | None = None,
    alpha: float = ALPHA.default,
    sides: int = SIDES.default,
    ratio: float | str | None = None,
    prevalence: float | None = None,
    n_negative: int | None = None,
    dropout: float = 0.0,
    variance: str | None = None,
    sd_ratio: float | None = None,
    pilot: Roc | None = None,
    seed: int = SEED.default,
) -> Plan:
    """Find the subjects to show that an AUC differs from a reference, or the power they give.

    Parameters
    ----------
    auc
        The AUC that you expect; by default the pilot's.
    reference
        The AUC under the null hypothesis.
    power
        The chance of a significant result on the side of `auc`.
    n_positive
        The number of positives, in place of `power`.
    alpha, sides
        The significance level, and whether the test is one-sided (1) or two-sided (2).
    variance
        "continuous" (the default) plans for the default analysis of normal scores, and refines a
        small plan by simulation. "binormal" (as in PASS, for ratings) and "hanley-mcneil" are the
        textbook formulas for a Wald test.
    ratio, prevalence, n_negative, dropout, sd_ratio, pilot, seed
        As for `width`.

    Returns
    -------
    Plan

    Examples
    --------
    >>> import rocwise as rw
    >>> rw.plan.test(auc=0.85, reference=0.8, power=0.9, ratio=2, variance="binormal").n_positive
    381
    """
    request = PlanRequest(PLAN_TEST)
    model = take_model(
        request,
        {"auc": auc},
        variance=variance,
        default="continuous",
        sd_ratio=sd_ratio,
        pilot=pilot,
    )
    reference = request.take("reference", reference)
    if abs(model.scores.aucs[0] - reference) < _SAME:
        raise InputError(
            f"`auc` and `reference` are both {reference:g}, so there is no difference to show. Set "
            "`auc` to the value that you expect, and `reference` to the value to rule out.",
            "auc",
        )
    z = -probit(request.take_test(power, n_positive, alpha, sides))
    allocation = request.take_allocation(ratio, prevalence, n_negative, dropout)
    return _answer(request, model, allocation, z, seed, reference, (reference,))


# Tells pytest that users' imports of this name are not tests.
test.__test__ = False  # type: ignore[attr-defined]


def _take_margin(request: PlanRequest, margin: float, first: float, second: float) -> float:
    margin = float(request.take("margin", margin))
    if first - second + margin < _SAME:
        raise InputError(
            f"`margin` is {margin:g}, but `auc1` ({first:g}) is assumed to be {second - first:.6g} "
            f"below `auc2` ({second:g}), so no study can show that it is non-inferior. Set a "
            "larger margin, and check that `auc1` is the new score and `auc2` the standard.",
            "margin",
        )
    if second - margin < _SAME:
        raise InputError(
            f"`margin` is {margin:g}, so every AUC is within it of `auc2` ({second:g}). Set it to "
            "the largest loss of AUC that would not matter, such as 0.05.",
            "margin",
        )
    return margin


def _take_paired(request: PlanRequest, paired: object) -> None:
    if not isinstance(paired, bool):
        raise InputError(f"`paired` is {paired!r}. Set it to True or False.", "paired")
    if request.given.setdefault("paired", paired) != paired:
        raise InputError(
            f"`paired` is {paired}, but the pilot's curves are {'not ' if paired else ''}paired. "
            "Leave out `paired`, or take one of its curves as the pilot.",
            "paired",
        )
    if not paired and request.given.get("correlation"):
        raise InputError(
            "`correlation` is set, but scores from separate samples have none. Leave it out, or "
            "set `paired` if every subject has both scores.",
            "correlation",
        )


@declared_planner(PLAN_COMPARE)
def compare(
    *,
    auc1: float | None = None,
    auc2: float | None = None,
    power: float | None = None,
    n_positive: int | None = None,
    alpha: float = ALPHA.default,
    sides: int = SIDES.default,
    paired: bool | None = None,
    correlation: float | None = None,
    margin: float | None = None,
    ratio: float | str | None = None,
    prevalence: float | None = None,
    n_negative: int | None = None,
    dropout: float = 0.0,
    variance: str | None = None,
    sd_ratio: float | None = None,
    pilot: Roc | Comparison | None = None,
    seed: int = SEED.default,
) -> Plan:
    """Find the subjects to tell two AUCs apart or to show non-inferiority, or their power.

    Parameters
    ----------
    auc1, auc2
        The AUCs that you expect; by default the pilot's. With `margin`, the first is the new
        score and the second the standard. The textbook formulas give both curves `auc1` under
        the null hypothesis, so for them the order matters.
    paired
        True if every subject has both scores. False if each AUC has its own sample: the sizes are
        then those of each, and `n_enrolled` covers both. If neither this nor `correlation` is
        set, the statement gives both totals.
    correlation
        Between the two scores within a class, when every subject has both. The default is 0.
    margin
        Plan to show that `auc1` minus `auc2` is above minus `margin`. The default `alpha` and
        `sides` stand for the lower limit of a two-sided 95% interval.
    pilot
        A comparison of two curves, which gives the variances and the correlation; or one curve,
        which gives the variance of both.
    power, n_positive, alpha, sides, variance
        As for `test`.
    ratio, prevalence, n_negative, dropout, sd_ratio, seed
        As for `width`.

    Returns
    -------
    Plan

    Examples
    --------
    >>> import rocwise as rw
    >>> rw.plan.compare(
    ...     auc1=0.8, auc2=0.9, correlation=0.6, power=0.9, ratio=2, variance="binormal"
    ... ).n_positive
    117
    """
    request = PlanRequest(PLAN_COMPARE)
    model = take_model(
        request,
        {"auc1": auc1, "auc2": auc2},
        variance=variance,
        default="continuous",
        sd_ratio=sd_ratio,
        pilot=pilot,
        correlation=correlation,
    )
    if paired is not None:
        _take_paired(request, paired)
    if request.given.get("paired") is False:
        model = model._replace(scores=model.scores._replace(separate=True))
    first, second = model.scores.aucs
    if margin is not None:
        margin = _take_margin(request, margin, first, second)
        null, null_aucs = -margin, (second - margin, second)
    elif abs(first - second) < _SAME:
        raise InputError(
            f"`auc1` and `auc2` are both {first:g}, so there is no difference to show. Set them "
            "apart, or set `margin` to plan for non-inferiority.",
            "auc2",
        )
    else:
        null, null_aucs = 0.0, (first, first)
        # The same simulated studies, whichever curve is named first.
        ordered = (max(first, second), min(first, second))
        model = model._replace(scores=model.scores._replace(aucs=ordered))
    z = -probit(request.take_test(power, n_positive, alpha, sides))
    allocation = request.take_allocation(ratio, prevalence, n_negative, dropout)
    return _answer(request, model, allocation, z, seed, null, null_aucs)
