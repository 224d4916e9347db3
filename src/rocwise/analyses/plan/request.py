"""The options that all planners share: checked, recorded, and turned into a `Plan`."""

import math
from collections.abc import Callable, Collection, Sized
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.plan.figure import Design
from rocwise.analyses.plan.result import Plan
from rocwise.analyses.plan.wording import Found, statement
from rocwise.core.errors import (
    InputError,
    check_choice,
    check_number,
    check_positive,
    check_share,
    check_whole,
)
from rocwise.stats.planning.accuracy import Accuracy
from rocwise.stats.planning.allocation import (
    LARGEST_STUDY,
    SMALLEST_GROUP,
    Allocation,
    enrolled,
    exact,
)

Value = TypeVar("Value")

_MOST_UNEQUAL = 10**9


def check_within(option: str, value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise InputError(
            f"{option} is {value:.12g}, but a plan needs it from {low:.12g} to {high:.12g}.", option
        )
    return value


def check_assumed(option: str, value: object) -> float:
    """Return an AUC, a sensitivity or a specificity that leaves something to estimate."""
    if value is None:
        raise InputError(f"{option} is missing. Set it to the value that you expect.", option)
    return check_within(option, check_share(option, value), 1e-6, 0.999999)


def _check_dropout(option: str, value: object) -> float:
    if check_share(option, value, ends=True) == 1:
        raise InputError("dropout is 1, which leaves nobody. For 1%, write 0.01.", option)
    return check_number(option, value)


def _check_ratio(option: str, value: object) -> float:
    """Return the negatives per positive, from a number or from text such as "1:4"."""
    if not isinstance(value, str):
        return check_positive(option, value)
    try:
        positives, negatives = (Fraction(str(float(part))) for part in value.split(":"))
    except ValueError:
        positives = negatives = Fraction(0)
    if min(positives, negatives) <= 0:
        raise InputError(
            f"ratio is {value!r}. Give the negatives per positive, such as 4, or positives to "
            "negatives, such as 1:4.",
            option,
        )
    return float(min(negatives / positives, Fraction(10**300)))


def _check_group(option: str, value: object) -> int:
    return check_whole(option, value, least=SMALLEST_GROUP, most=LARGEST_STUDY)


class PlanRequest:
    """One call of a planner. `given` collects the checked options in the order of taking."""

    def __init__(self, question: str) -> None:
        self.question = question
        self.given: dict[str, Any] = {}
        # Options that the planner chose, and would choose again, from the others.
        self.chosen: tuple[str, ...] = ()
        self.notes: list[str] = []
        self.inputs: tuple[Path, ...] = ()
        self.n_positive: int | None = None

    def take(self, option: str, value: object, check: Callable[[str, object], Value]) -> Value:
        """Check one option and record it."""
        if isinstance(value, Sized) and not isinstance(value, str):
            raise InputError(
                f"{option} has several values. For a table of plans, call "
                f"rw.plan.what_if(rw.plan.{self.question}, ...) with the same options.",
                option,
            )
        self.given[option] = checked = check(option, value)
        return checked

    def take_choice(self, option: str, value: str, choices: Collection[str]) -> None:
        self.take(option, value, partial(check_choice, choices=choices))
        self.given[option] = value

    def take_aim(self, option: str, aim: float | None, n_positive: int | None) -> None:
        """Take the width or power to reach, or else the size to reach it with."""
        if (aim is None) == (n_positive is None):
            found = "Neither {} nor {} is" if aim is None else "Both {} and {} are"
            raise InputError(
                f"{found.format(option, 'n_positive')} set. Set {option} to find the size of the "
                f"study, or n_positive to find its {option}.",
                option,
            )
        if aim is None:
            self.n_positive = self.take("n_positive", n_positive, _check_group)
        else:
            self.take(option, aim, check_share)

    def take_allocation(
        self,
        ratio: float | str | None,
        prevalence: float | None,
        n_negative: int | None,
        dropout: float,
    ) -> Allocation:
        ways = {"ratio": ratio, "prevalence": prevalence, "n_negative": n_negative}
        chosen = [name for name, value in ways.items() if value is not None]
        if len(chosen) > 1:
            raise InputError(
                f"Both {chosen[0]} and {chosen[1]} are set, and each decides the negatives. Keep "
                "ratio if you choose the groups, prevalence for a cohort, or n_negative if both "
                "sizes are known.",
                chosen[1],
            )
        if n_negative is not None:
            if self.n_positive is None:
                raise InputError(
                    "n_negative goes with n_positive. To find the size of a study, set ratio or "
                    "prevalence.",
                    "n_negative",
                )
            negatives = self.take("n_negative", n_negative, _check_group)
            allocation = Allocation(Fraction(negatives, self.n_positive))
        elif prevalence is not None:
            share = self.take("prevalence", prevalence, check_share)
            check_within("prevalence", share, 1 / _MOST_UNEQUAL, 1 - 1 / _MOST_UNEQUAL)
            allocation = Allocation(1 / exact(share) - 1, cohort=True)
        else:
            ratio = self.take("ratio", 1 if ratio is None else ratio, _check_ratio)
            allocation = Allocation(
                exact(check_within("ratio", ratio, 1 / _MOST_UNEQUAL, _MOST_UNEQUAL))
            )
        if self.n_positive is not None:
            fewest, most = allocation.fewest_positives, allocation.most_positives
            if not fewest <= self.n_positive <= most:
                raise InputError(
                    f"n_positive is {self.n_positive:,}, but a plan needs at least "
                    f"{SMALLEST_GROUP} negatives and at most {LARGEST_STUDY:,} subjects. With "
                    f"this allocation, set it from {fewest:,} to {most:,}.",
                    "n_positive",
                )
        self.take("dropout", dropout, _check_dropout)
        return allocation

    def take_seed(self, seed: int) -> int:
        return self.take("seed", seed, partial(check_whole, least=0))

    def answer(self, design: Design, **changed: Any) -> Plan:
        """Solve the design. `changed` are the options in which it differs from those taken.

        One that is changed to None is left out.
        """
        given = {name: each for name, each in (self.given | changed).items() if each is not None}
        aim = "power" if "alpha" in given else "width"
        if self.n_positive is None:
            m, n = design.solve(given[aim])
        else:
            m, n = design.allocation.groups(self.n_positive)
        reached = design.reached(m, n)
        if math.isinf(reached):
            raise InputError(
                f"n_positive is {m:,}, and too many cohorts this small lack the subjects for an "
                "interval. Raise n_positive, or lower assurance.",
                "n_positive",
            )
        repeats = design.repeats(m, n)
        if not repeats:
            given.pop("seed", None)
        samples = 2 if given.get("paired") is False else 1
        n_enrolled = samples * enrolled(m + n, given["dropout"])
        by_group = None
        if not design.allocation.cohort:
            by_group = enrolled(m, given["dropout"]), enrolled(n, given["dropout"])
        widths = {}
        if isinstance(design, Accuracy) and None not in design.shares:
            widths = dict(
                zip(("sensitivity", "specificity"), design.each_reached(m, n), strict=True)
            )
        found = Found((m, n), n_enrolled, by_group, reached, widths, repeats)
        return Plan(
            question=self.question,
            n_positive=m,
            n_negative=n,
            n_total=m + n,
            n_enrolled=n_enrolled,
            enrolled_by_group=by_group,
            widths=FrozenMapping(widths),
            width=reached if aim == "width" else None,
            power=reached if aim == "power" else None,
            assurance=given.get("assurance"),
            method=given["method" if self.question == "accuracy" else "variance"],
            assumptions=FrozenMapping(given),
            statement=statement(self.question, given, found),
            notes=tuple(self.notes),
            _design=design,
            _chosen=self.chosen,
            _inputs=self.inputs,
        )
