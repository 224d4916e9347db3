"""The options that all planners share, turned into a `Plan`."""

import math
from collections.abc import Callable, Sized
from dataclasses import replace
from fractions import Fraction
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.plan.declaration import check_assumed
from rocwise.analyses.plan.figure import Design
from rocwise.analyses.plan.result import Plan
from rocwise.analyses.plan.wording import Found, statement
from rocwise.core.errors import InputError
from rocwise.core.notes import about
from rocwise.document import Provenance
from rocwise.options.analysis import Analysis
from rocwise.samples.sample import Sample
from rocwise.stats.planning.accuracy import Accuracy
from rocwise.stats.planning.allocation import (
    LARGEST_STUDY,
    SMALLEST_GROUP,
    Allocation,
    enrolled,
    exact,
)

Options = ParamSpec("Options")
Planned = TypeVar("Planned", bound=Plan)


def declared_planner(
    planner: Analysis,
) -> Callable[[Callable[Options, Planned]], Callable[Options, Planned]]:
    """Return `declared`, which also points a caller with several values to `what_if`."""

    def decorate(function: Callable[Options, Planned]) -> Callable[Options, Planned]:
        checked = declared(planner)(function)

        @wraps(function)
        def call(*values: Options.args, **options: Options.kwargs) -> Planned:
            for name, value in options.items():
                if name != "pilot" and isinstance(value, Sized) and not isinstance(value, str):
                    raise InputError(
                        f"`{name}` has several values. For a table of plans, call "
                        f"rw.plan.what_if(rw.{planner.function}, ...) with the same options.",
                        name,
                    )
            return checked(*values, **options)

        return call

    return decorate


class PlanRequest:
    """One call of a planner. `given` collects its assumptions, in the order they are shown."""

    def __init__(self, planner: Analysis) -> None:
        self.planner, self.question = planner, planner.command.split()[-1]
        self.given: dict[str, Any] = {}
        # Options that the planner chose, and would choose again, from the others.
        self.chosen: tuple[str, ...] = ()
        self.notes: list[str] = []
        self.provenance = Provenance()
        self.n_positive: int | None = None

    def take(self, option: str, value: Any) -> Any:
        """Record one assumption, and return it."""
        self.given[option] = value
        return value

    def take_expected(self, option: str, value: float | None) -> float:
        """Record an AUC or a rate that the plan cannot do without, and that a pilot may give."""
        return float(self.take(option, check_assumed(option, value)))

    def take_pilot(self, description: str, sample: Sample) -> None:
        self.given["pilot"] = f"a pilot sample of {description}"
        self.provenance = replace(sample.provenance(), dropped=())
        self.notes += (about("Pilot", note) for note in sample.notes)

    def take_aim(self, option: str, aim: float | None, n_positive: int | None) -> None:
        """Take the width or power to reach, or else the size to reach it with."""
        if (aim is None) == (n_positive is None):
            found = "Neither `{}` nor `{}` is" if aim is None else "Both `{}` and `{}` are"
            raise InputError(
                f"{found.format(option, 'n_positive')} set. Set `{option}` to find the size of the "
                f"study, or `n_positive` to find its {option}.",
                option,
            )
        self.n_positive = n_positive
        self.given |= {"n_positive": n_positive} if aim is None else {option: aim}

    def take_test(
        self, power: float | None, n_positive: int | None, alpha: float, sides: int
    ) -> float:
        """Check the options of the test, and return the alpha of one side."""
        self.take_aim("power", power, n_positive)
        self.given |= {"alpha": alpha, "sides": sides}
        if power is not None and power <= alpha:
            raise InputError(
                f"`power` is {power:g}, but it must be above `alpha` "
                f"({alpha:g}), which a test reaches with no effect at all. Usual values are "
                "0.8 and 0.9.",
                "power",
            )
        return alpha / sides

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
                f"Both `{chosen[0]}` and `{chosen[1]}` are set, and each decides the negatives. "
                "Keep `ratio` if you choose the groups, `prevalence` for a cohort, or `n_negative` "
                "if both sizes are known.",
                chosen[1],
            )
        if n_negative is not None:
            if self.n_positive is None:
                raise InputError(
                    "`n_negative` goes with `n_positive`. To find the size of a study, set `ratio` "
                    "or `prevalence`.",
                    "n_negative",
                )
            negatives = self.take("n_negative", n_negative)
            allocation = Allocation(Fraction(negatives, self.n_positive))
        elif prevalence is not None:
            share = self.take("prevalence", prevalence)
            allocation = Allocation(1 / exact(share) - 1, cohort=True)
        else:
            allocation = Allocation(exact(self.take("ratio", 1.0 if ratio is None else ratio)))
        if self.n_positive is not None:
            fewest, most = allocation.fewest_positives, allocation.most_positives
            if not fewest <= self.n_positive <= most:
                raise InputError(
                    f"`n_positive` is {self.n_positive:,}, but a plan needs at least "
                    f"{SMALLEST_GROUP} negatives and at most {LARGEST_STUDY:,} subjects. With "
                    f"this allocation, set it from {fewest:,} to {most:,}.",
                    "n_positive",
                )
        self.take("dropout", dropout)
        return allocation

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
                f"`n_positive` is {m:,}, and too many cohorts this small lack the subjects for an "
                "interval. Raise `n_positive`, or lower `assurance`.",
                "n_positive",
            )
        repeats = design.repeats(m, n)
        if not repeats:
            given.pop("seed", None)
        samples = 2 if given.get("paired") is False else 1
        n_enrolled = samples * enrolled(m + n, given["dropout"])
        by_group = None
        if not design.allocation.cohort:
            smaller = enrolled(min(m, n), given["dropout"])
            larger = n_enrolled // samples - smaller
            by_group = (smaller, larger) if m <= n else (larger, smaller)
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
            method=given.get("variance") or given.get("method", "exact-binomial"),
            assumptions=FrozenMapping(given),
            statement=statement(self.question, given, found),
            notes=tuple(self.notes),
            planner=self.planner,
            design=design,
            _chosen=self.chosen,
            provenance=replace(self.provenance, seed=given.get("seed")),
        )
