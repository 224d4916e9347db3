"""The size of a study, what it achieves, and the words for its protocol."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from rocwise.analyses.common.call import describe_call
from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.result import INTERNAL, Tabular
from rocwise.analyses.plan.figure import Design, Series, size_figure
from rocwise.analyses.plan.simulation import Simulation, simulate
from rocwise.analyses.plan.wording import TITLES, label, method_name
from rocwise.core.arrays import Array
from rocwise.document import (
    Block,
    Cell,
    Document,
    Facts,
    Figure,
    Interval,
    Provenance,
    Section,
    Table,
)
from rocwise.options.analysis import Analysis
from rocwise.options.inference import SEED


def fine(value: float) -> Interval:
    """Return a width or a power as a cell with four decimals."""
    return Interval(value, None, None, 4)


@dataclass(frozen=True, repr=False, kw_only=True)
class Plan(Tabular):
    """The size of a study and what it achieves, from one of the planners in `rw.plan`.

    Attributes
    ----------
    question
        The name of the planner, such as "width".
    n_positive, n_negative, n_total
        The subjects to analyse. In a cohort only the total can be chosen. For two AUCs from
        separate samples, these are the sizes of each sample.
    n_enrolled
        The total to enrol, allowing for dropout; both samples, where `paired` is False.
    enrolled_by_group
        The positives and the negatives to enrol in a sample: the smaller group rounded up, and
        the rest. None for a cohort.
    width
        The total width of the interval at this size, or of the wider of two: the expected one,
        or the one reached in the share `assurance` of studies. None for a test.
    widths
        The width for "sensitivity" and for "specificity", each taken alone, if both are planned.
    power
        The power at this size. None for a width.
    assurance
        The share of studies whose interval is no wider than `width`: the one asked for, or 0.5
        where the textbook's size would too seldom reach its width. Otherwise None.
    method
        The variance model, or for "accuracy" and "goal" the method.
    assumptions
        Every option that the plan rests on, defaults included.
    statement
        The text for a protocol.
    cross_check
        The same question answered under "continuous" (or "wilson"), where `method` is another.
    textbook
        The answer of "hanley-mcneil" (or "buderer") for a width, where `method` is another.
    simulation
        The outcome of `with_simulation`, or None.
    notes
        What a reader should know about this plan.
    """

    question: str
    n_positive: int
    n_negative: int
    n_total: int
    n_enrolled: int
    enrolled_by_group: tuple[int, int] | None
    width: float | None
    widths: Mapping[str, float]
    power: float | None
    assurance: float | None
    method: str
    assumptions: Mapping[str, Any]
    statement: str
    cross_check: Plan | None = None
    textbook: Plan | None = None
    simulation: Simulation | None = None
    notes: tuple[str, ...] = ()
    planner: Analysis = field(compare=False, metadata=INTERNAL)
    design: Design = field(compare=False, metadata=INTERNAL)
    _chosen: tuple[str, ...] = field(default=(), compare=False)
    # The options with which the command line read the pilot.
    pilot_options: Mapping[str, Any] | None = field(default=None, compare=False, metadata=INTERNAL)

    def simulate(self, seed: int = SEED.default, *, studies: int | None = None) -> Simulation:
        """Run the default analysis on simulated studies of this size.

        The aim is the width that was asked for (or else the plan's own), or a significant result
        on the side of the assumed effect. Scores are normal; a pilot gives them its SD ratio and
        correlation. With `prevalence` the number of positives varies from study to study.

        Parameters
        ----------
        seed
            The draws are never the ones that the plan was made from, whatever the seed.
        studies
            By default 10,000, falling to 400 for the largest plans.

        Raises
        ------
        InputError
            If a plan for an AUC has more than 250,000 subjects.
        """
        width = self.assumptions.get("width", self.width)
        return simulate(self.design, (self.n_positive, self.n_negative), width, seed, studies)

    def with_simulation(self, seed: int = SEED.default, *, studies: int | None = None) -> Plan:
        """Return this plan with the outcome of `simulate`, to print or to save together."""
        notes = self.notes
        if self.method == "pilot" and self.simulation is None:
            notes += (
                "The plan uses the pilot's own variance, but the simulated scores are normal. "
                "The two answers differ as far as the pilot departs from normal scores.",
            )
        return dataclasses.replace(
            self, simulation=self.simulate(seed, studies=studies), notes=notes
        )

    def called(self, call: Provenance, shared: Mapping[str, Any]) -> Self:
        settled = {k: x for k, x in self.options().items() if call.options.get(k, x) is None}
        return super().called(
            dataclasses.replace(call, options={**call.options, **settled}), shared
        )

    def columns(self) -> dict[str, Array]:
        return as_arrays([self])

    def more_answers(self) -> dict[str, Any]:
        """Return the columns that only this kind of plan has."""
        return {}

    def reached(self) -> tuple[str, float]:
        name = "width" if self.power is None else "power"
        return name, getattr(self, name)

    def series(self) -> Series:
        return self.design, [((self.n_positive, self.n_negative), self.reached()[1])]

    def options(self) -> dict[str, Any]:
        """Return the options that give this plan again."""
        return {name: each for name, each in self.assumptions.items() if name not in self._chosen}

    def others(self) -> list[Plan]:
        return [other for other in (self.cross_check, self.textbook) if other is not None]

    def facts(self) -> list[tuple[str, Cell]]:
        separate = self.assumptions.get("paired") is False
        in_each, in_both = (" in each sample", " in both samples") if separate else ("", "")
        facts: list[tuple[str, Cell]] = [
            (label(each) + in_each, getattr(self, each))
            for each in ("n_positive", "n_negative", "n_total")
        ]
        if separate or self.assumptions["dropout"]:
            facts.append((label("n_enrolled") + in_both, self.n_enrolled))
        name, value = self.reached()
        return [*facts, (label(name), fine(value))]

    def _details(self) -> list[tuple[str, Cell]]:
        facts: list[tuple[str, Cell]] = [
            (f"Width for {name}", fine(width)) for name, width in self.widths.items()
        ]
        if self.assumptions["dropout"] and self.enrolled_by_group:
            each = " in each sample" if self.assumptions.get("paired") is False else ""
            names = (f"{group} to enrol{each}" for group in ("Positives", "Negatives"))
            facts += zip(names, self.enrolled_by_group, strict=True)
        return facts

    def _method_heading(self) -> str:
        return "Variance" if "variance" in self.assumptions else "Method"

    def _sizes(self) -> list[Block]:
        heading, details = self._method_heading(), self._details()
        if not self.others():
            return [Facts([*self.facts(), *details, (heading, method_name(self.method))])]
        table = Table(
            [heading, *(name for name, _ in self.facts())],
            [
                [
                    method_name(plan.method) + (" (this plan)" if plan is self else ""),
                    *(cell for _, cell in plan.facts()),
                ]
                for plan in (self, *self.others())
            ],
        )
        return [table, Facts(details)] if details else [table]

    def _figures(self) -> list[Figure]:
        if not self.others():
            return [size_figure({"": self.series()})]
        plans = (self, *self.others())
        names = (f"{self._method_heading()}: {method_name(plan.method)}" for plan in plans)
        return [size_figure(dict(zip(names, (plan.series() for plan in plans), strict=True)))]

    def reproduced_by(self, options: Mapping[str, Any]) -> Provenance:
        """Return the call with these options. A pilot has a command only if one read it."""
        command = code = None
        if "pilot" not in options:
            command, code = describe_call(self.planner, options)
        elif self.pilot_options is not None:
            asked = {name: each for name, each in options.items() if name != "variance"}
            command, _ = describe_call(self.planner, {**asked, **self.pilot_options})
        return dataclasses.replace(self.provenance, command=command, code=code)

    def to_document(self) -> Document:
        sections = [Section("", self._sizes()), Section("For the protocol", [self.statement])]
        if self.simulation is not None:
            sections.append(self.simulation.to_section())
        return Document(
            title=TITLES[self.question],
            sections=sections,
            notes=self.notes,
            references=cited_in([self.statement]),
            figures=self._figures,
            provenance=self.reproduced_by(self.options()),
        )


_ASKED = {"width": "target_width", "power": "target_power"}
_ASKED |= {
    f"{name}_width": f"target_{name}_width" for name in ("auc", "slope", "observed_expected")
}
_SIZES = ("n_positive", "n_negative", "n_total", "n_enrolled")


def answer_columns(plan: Plan) -> dict[str, Any]:
    name, value = plan.reached()
    answers = {size: getattr(plan, size) for size in _SIZES} | {name: value}
    answers |= {f"{rate}_width": width for rate, width in plan.widths.items()}
    answers |= plan.more_answers()
    for other in plan.others():
        solved = "n_total" if name in plan.assumptions else name
        answers[f"{other.method.replace('-', '_')}_{solved}"] = getattr(other, solved)
    if plan.simulation is not None:
        answers["simulated_chance"] = plan.simulation.chance
    return answers


def asked_columns(plan: Plan) -> dict[str, Any]:
    given = plan.assumptions.items()
    return {_ASKED.get(name, name): value for name, value in given if name not in _SIZES}


def by_column(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def plan_columns(plans: Sequence[Plan]) -> dict[str, list[Any]]:
    columns = by_column([asked_columns(plan) for plan in plans])
    columns |= by_column([answer_columns(plan) for plan in plans])
    return columns | {"statement": [plan.statement for plan in plans]}


def as_arrays(plans: Sequence[Plan]) -> dict[str, Array]:
    return {
        name: np.array(values, dtype=object if None in values else None)
        for name, values in plan_columns(plans).items()
    }
