"""The size of a study that must show sensitivity or specificity to beat a performance goal."""

from dataclasses import replace

import numpy as np

from rocwise.analyses.plan.declaration import ALPHA, PLAN_GOAL, SIDES
from rocwise.analyses.plan.request import PlanRequest, declared_planner
from rocwise.analyses.plan.result import Plan
from rocwise.core.errors import InputError
from rocwise.stats.planning.goal import Goal, RateGoal

_RATES = ("sensitivity", "specificity")


def _take_rate(
    request: PlanRequest, rate: str, assumed: float | None, least: float | None
) -> tuple[float, float] | None:
    option = f"min_{rate}"
    if assumed is None and least is None:
        return None
    if least is None:
        raise InputError(
            f"`{rate}` is set, but not its goal. Set `{option}` to the value that it must beat.",
            option,
        )
    expected, goal = request.take_expected(rate, assumed), request.take(option, least)
    if expected <= goal:
        raise InputError(
            f"`{rate}` is {expected:g}, which no study can show to beat `{option}` of {goal:g}. "
            "The goal must lie below the value that you expect.",
            option,
        )
    return expected, goal


def _passing_marks(design: Goal, plan: Plan) -> list[str]:
    """Return the right calls that each claim needs, if the groups are fixed."""
    sizes, marks = (plan.n_positive, plan.n_negative), []
    for claim, size, group in zip(design.claims, sizes, ("positive", "negative"), strict=True):
        if claim is not None and not design.allocation.cohort:
            errors = int(claim.most_errors(np.array([size]))[0])
            marks.append(
                f"At least {size - errors:,} of the {size:,} {group}s must be called {group}."
                if errors >= 0
                else f"With {size:,} {group}s, not even a perfect result beats the goal."
            )
    return marks


@declared_planner(PLAN_GOAL)
def goal(
    *,
    sensitivity: float | None = None,
    min_sensitivity: float | None = None,
    specificity: float | None = None,
    min_specificity: float | None = None,
    power: float | None = None,
    n_positive: int | None = None,
    alpha: float = ALPHA.default,
    sides: int = SIDES.default,
    ratio: float | str | None = None,
    prevalence: float | None = None,
    n_negative: int | None = None,
    dropout: float = 0.0,
) -> Plan:
    """Find the subjects to show, by the exact binomial test, that a rate beats its goal.

    Exact power rises in a sawtooth, so the size is the one from which it stays at `power` or more.
    Given `n_positive` in place of `power`, find the power.

    Parameters
    ----------
    sensitivity, specificity
        The values that you expect at the cutoff. With both, the power is that of showing both.
    min_sensitivity, min_specificity
        The performance goal of each.
    alpha, sides
        Each test is one-sided, at `alpha` over `sides`.
    ratio, prevalence, n_negative, dropout
        As for `width`. With `prevalence`, the power is averaged over the number of positives.

    Returns
    -------
    Plan

    Examples
    --------
    >>> import rocwise as rw
    >>> rw.plan.goal(sensitivity=0.9, min_sensitivity=0.8, power=0.8).n_positive
    113
    """
    request = PlanRequest(PLAN_GOAL)
    given = zip(_RATES, (sensitivity, specificity), (min_sensitivity, min_specificity), strict=True)
    rates = [_take_rate(request, *each) for each in given]
    if not any(rates):
        raise InputError(
            "There is no goal. Set `sensitivity` and `min_sensitivity`, or `specificity` and "
            "`min_specificity`, or all four.",
            "sensitivity",
        )
    tail = request.take_test(power, n_positive, alpha, sides)
    first, second = (None if rate is None else RateGoal(*rate, tail) for rate in rates)
    design = Goal((first, second), request.take_allocation(ratio, prevalence, n_negative, dropout))
    if not all(rates) and not design.allocation.cohort:
        other = "negatives" if rates[0] else "positives"
        request.notes.append(f"The {other} have no goal, and play no part in the power.")
    request.notes.append(
        "Analyse the study with exact (Clopper-Pearson) intervals, at a cutoff that was fixed "
        "beforehand. An analysis with these goals does so."
    )
    plan = request.answer(design)
    return replace(plan, statement=" ".join([plan.statement, *_passing_marks(design, plan)]))
