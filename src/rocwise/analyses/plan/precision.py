"""The planners for the width of a confidence interval."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from rocwise.analyses.plan.declaration import PLAN_ACCURACY, PLAN_WIDTH
from rocwise.analyses.plan.model import take_model
from rocwise.analyses.plan.request import PlanRequest, declared_planner
from rocwise.analyses.plan.result import Plan
from rocwise.core.errors import InputError
from rocwise.options.inference import LEVEL, SEED
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.planning.accuracy import Accuracy
from rocwise.stats.planning.precision import LEAST_CHANCE, NOTABLY_WIDER, AucWidth
from rocwise.stats.planning.variance import model_variance

if TYPE_CHECKING:
    from rocwise.analyses.curve.result import Roc

_EXPECTED = (
    "The width is an expected one, and a study's own interval may well be wider. Set `assurance`, "
    "such as 0.9, for a size that is enough in that share of studies."
)
_MEDIAN = 0.5
_WHY_FEWER = {
    "width": "Hanley and McNeil's formula assumes exponential scores, and for a high AUC or few "
    "positives it overstates the variance of the normal scores that assurance simulates.",
    "accuracy": "Buderer's formula is for the Wald interval at the assumed value. Wilson's can be "
    "narrower, above all in the studies that happen to have few errors.",
}


def _take_assurance(request: PlanRequest, assurance: float | None) -> float | None:
    if assurance is None:
        request.notes.append(_EXPECTED)
        return None
    return float(request.take("assurance", assurance))


def _with_cross_check(plan: Plan, other: Plan, subject: str) -> Plan:
    """Put the second answer beside a plan, and say if the plan's size falls short under it."""
    assert plan.width is not None
    reached = other.design.reached(plan.n_positive, plan.n_negative)
    notes = plan.notes
    if reached > NOTABLY_WIDER * plan.assumptions.get("width", plan.width):
        option = "method" if plan.question == "accuracy" else "variance"
        warning = (
            f"{subject} of this study would be about {reached:.3g} wide. To plan for that "
            f"interval, set `{option}` to {other.method!r}."
        )
        notes = (warning, *notes)
    return dataclasses.replace(plan, cross_check=other, notes=notes)


def _beside_textbook(plan: Plan, textbook: Plan) -> Plan:
    """Put the textbook's answer beside a plan, and say why if assurance needs fewer subjects."""
    notes = plan.notes
    if plan.assurance is not None and plan.n_total < textbook.n_total:
        why = _WHY_FEWER[plan.question]
        if plan.assurance < _MEDIAN:
            why = "An assurance under 0.5 asks for less than the expected width does."
        notes += (f"This is fewer than the textbook's {textbook.n_total:,} subjects. {why}",)
    return dataclasses.replace(plan, textbook=dataclasses.replace(textbook, notes=()), notes=notes)


def _median_plan(
    request: PlanRequest, textbook: Plan, analysed: AucWidth | Accuracy, **changed: object
) -> Plan | None:
    """Return the plan for the median width, or None if the textbook's reaches its width enough."""
    aim = textbook.assumptions.get("width", textbook.width)
    try:
        if analysed.meets(textbook.n_positive, textbook.n_negative, aim, LEAST_CHANCE):
            return None
        plan = request.answer(analysed._replace(assurance=_MEDIAN), assurance=_MEDIAN, **changed)
    except InputError:
        note = (
            "The default interval is likely to be wider than this formula says, and a design this "
            "extreme is past what can be simulated to correct it."
        )
        return dataclasses.replace(textbook, notes=(note, *textbook.notes))
    author = "Buderer" if plan.question == "accuracy" else "Hanley and McNeil"
    note = (
        f"By {author}'s formula, {textbook.n_positive:,} + {textbook.n_negative:,} subjects give "
        f"a width of {aim:.3g}, but the default analysis reaches that too seldom (in about "
        f"{LEAST_CHANCE:.0%} of studies, or fewer). This plan's width is reached in half of them. "
        "Set `assurance`, such as 0.9, for a larger share."
    )
    return _beside_textbook(dataclasses.replace(plan, notes=(note,)), textbook)


@declared_planner(PLAN_WIDTH)
def width(
    *,
    auc: float | None = None,
    width: float | None = None,
    n_positive: int | None = None,
    level: float = LEVEL.default,
    assurance: float | None = None,
    ratio: float | str | None = None,
    prevalence: float | None = None,
    n_negative: int | None = None,
    dropout: float = 0.0,
    variance: str | None = None,
    sd_ratio: float | None = None,
    pilot: Roc | None = None,
    seed: int = SEED.default,
) -> Plan:
    """Find the subjects for an AUC interval of a given width, or the width for given subjects.

    Parameters
    ----------
    auc
        The AUC that you expect; by default the pilot's.
    width
        The total width of the interval: 0.1 for plus or minus 0.05.
    n_positive
        The number of positives, in place of `width`.
    level
        The confidence level.
    assurance
        The share of studies in which the default interval, on normal scores, must be narrow
        enough. Without it the width is the expected one, which about half of studies miss.
    ratio
        Negatives per positive, as 4 or "1:4", rounded up to whole subjects. The default is 1.
    prevalence
        The share of positives in a cohort, in place of `ratio`. Assurance then allows for the
        number of positives being random.
    n_negative
        The number of negatives, in place of `ratio`, when `n_positive` is given.
    dropout
        The share of enrolled subjects who will not be analysed.
    variance
        "hanley-mcneil" (as in PASS), "continuous" (exact for normal scores; the default with
        `assurance`) or "binormal" (for ratings). By default Hanley and McNeil's size is taken if
        40% of studies would reach the width with it, and otherwise the size at which half do.
    sd_ratio
        The SD of the positives' scores over that of the negatives'. The default is 1.
    pilot
        A curve from `rw.roc` to take the variance from, in place of `variance`.
    seed
        The seed of the simulation behind `assurance`.

    Returns
    -------
    Plan
        Under another model, its `cross_check` is the answer under "continuous", and its
        `textbook` Hanley and McNeil's.

    Examples
    --------
    >>> import rocwise as rw
    >>> rw.plan.width(auc=0.70, width=0.05).n_total
    1660
    """
    request = PlanRequest(PLAN_WIDTH)
    default = "hanley-mcneil" if assurance is None else "continuous"
    model = take_model(
        request, {"auc": auc}, variance=variance, default=default, sd_ratio=sd_ratio, pilot=pilot
    )
    request.take_aim("width", width, n_positive)
    z = critical_value(request.take("level", level))
    assurance = _take_assurance(request, assurance)
    if assurance is not None and model.name != "continuous":
        option, fix = "variance", "Set `variance` to 'continuous'"
        if pilot is not None:
            option = "pilot"
            fix = f"In place of the pilot, set `auc`, and `sd_ratio` to {model.scores.sd_ratio:.2g}"
        raise InputError(
            f"`assurance` is found by simulating normal scores, not from the {model.name!r} "
            f"variance. {fix}, or leave out `assurance`.",
            option,
        )
    allocation = request.take_allocation(ratio, prevalence, n_negative, dropout)
    seed = request.take("seed", seed)
    design = AucWidth(model.scores, allocation, model.variance, z, assurance, seed)
    by_default = variance is None and pilot is None and assurance is None
    request.chosen = ("variance", "assurance", "sd_ratio") if by_default else ()
    plan = request.answer(design)
    request.given.pop("pilot", None)
    request.notes = [_EXPECTED]
    if model.name != "hanley-mcneil":
        formula = model_variance("hanley-mcneil", model.scores)
        textbook = request.answer(
            design._replace(variance=formula, assurance=None),
            variance="hanley-mcneil",
            sd_ratio=None,
            assurance=None,
        )
        plan = _beside_textbook(plan, textbook)
    if model.name == "continuous":
        return plan
    normal = design._replace(variance=model_variance("continuous", model.scores))
    changed = {"variance": "continuous", "sd_ratio": model.scores.sd_ratio}
    if by_default and (median := _median_plan(request, plan, normal, **changed)):
        return median
    other = request.answer(normal, **changed)
    return _with_cross_check(plan, other, "On normal scores, the interval")


@declared_planner(PLAN_ACCURACY)
def accuracy(
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
    width: float | None = None,
    n_positive: int | None = None,
    level: float = LEVEL.default,
    assurance: float | None = None,
    ratio: float | str | None = None,
    prevalence: float | None = None,
    n_negative: int | None = None,
    dropout: float = 0.0,
    method: str | None = None,
) -> Plan:
    """Find the subjects for intervals of a given width on sensitivity and specificity.

    Given `n_positive` in place of `width`, find the width of the wider interval; `widths` has both.

    Parameters
    ----------
    sensitivity, specificity
        The values that you expect at the cutoff. One of them is enough.
    width
        The total width of each interval: 0.1 for plus or minus 0.05.
    assurance
        The share of studies in which the default intervals (Wilson's, modified) must all be
        narrow enough. It is an exact binomial sum.
    method
        "buderer" (the usual formula, for Wald intervals) or "wilson" (the default with
        `assurance`). By default Buderer's size is taken if 40% of studies would reach the width
        with it, and otherwise the size at which half do.
    n_positive, level, ratio, prevalence, n_negative, dropout
        As for `width`. With `prevalence` and no `assurance`, the total is rounded up once.

    Returns
    -------
    Plan
        Under "buderer", its `cross_check` is the answer under "wilson"; under "wilson", its
        `textbook` is Buderer's.

    Examples
    --------
    >>> import rocwise as rw
    >>> rw.plan.accuracy(sensitivity=0.9, specificity=0.85, width=0.2, prevalence=0.2).n_total
    173
    """
    request = PlanRequest(PLAN_ACCURACY)
    if sensitivity is None and specificity is None:
        raise InputError(
            "Neither sensitivity nor specificity is set. Set one or both to the value that you "
            "expect.",
            "sensitivity",
        )
    first, second = (
        None if value is None else request.take(name, value)
        for name, value in (("sensitivity", sensitivity), ("specificity", specificity))
    )
    by_default = method is None and assurance is None
    request.chosen = ("method", "assurance") if by_default else ()
    if method is None:
        method = "buderer" if assurance is None else "wilson"
    request.take("method", method)
    request.take_aim("width", width, n_positive)
    z = critical_value(request.take("level", level))
    assurance = _take_assurance(request, assurance)
    if assurance is not None and method != "wilson":
        raise InputError(
            "`assurance` is for Wilson's intervals, and Buderer's formula is not. Set `method` to "
            "'wilson', or leave out `assurance`.",
            "method",
        )
    allocation = request.take_allocation(ratio, prevalence, n_negative, dropout)
    design = Accuracy((first, second), allocation, z, method, assurance)
    plan = request.answer(design)
    if method == "wilson":
        formula = design._replace(method="buderer", assurance=None)
        return _beside_textbook(plan, request.answer(formula, method="buderer", assurance=None))
    wilson = design._replace(method="wilson")
    if by_default and (median := _median_plan(request, plan, wilson, method="wilson")):
        return median
    other = request.answer(wilson, method="wilson")
    return _with_cross_check(plan, other, "By Wilson's method, an interval")
