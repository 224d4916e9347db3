"""The size of a study, what it achieves, and the words for its protocol."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocwise.analyses.common.call import provenance
from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.result import Reported
from rocwise.analyses.plan.figure import Design, Series, size_figure
from rocwise.analyses.plan.simulation import Simulation, simulate
from rocwise.analyses.plan.wording import TITLES, label, method_name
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


def fine(value: float) -> Interval:
    """Return a width or a power as a cell with four decimals."""
    return Interval(value, None, None, 4)


@dataclass(frozen=True, repr=False, kw_only=True)
class Plan(Reported):
    """The size of a study and what it achieves, from one of the planners in `rw.plan`.

    Attributes
    ----------
    question
        The planner: "width", "test", "compare" or "accuracy".
    n_positive, n_negative, n_total
        The subjects to analyse. In a cohort only the total can be chosen. For two AUCs from
        separate samples, these are the sizes of each sample.
    n_enrolled
        The total to enrol, allowing for dropout; both samples, where `paired` is False.
    enrolled_by_group
        The positives and the negatives to enrol in a sample, each rounded up. None for a cohort.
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
        The variance model, or for "accuracy" the method.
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
    _design: Design = field(compare=False)
    _chosen: tuple[str, ...] = field(default=(), compare=False)
    _inputs: tuple[Path, ...] = ()
    # The options with which the command line read the pilot.
    _pilot_options: Mapping[str, Any] | None = field(default=None, compare=False)

    def simulate(self, seed: int = 0, *, studies: int | None = None) -> Simulation:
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
        return simulate(self._design, (self.n_positive, self.n_negative), width, seed, studies)

    def with_simulation(self, seed: int = 0, *, studies: int | None = None) -> Plan:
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

    def _reached(self) -> tuple[str, float]:
        name = "width" if self.power is None else "power"
        return name, getattr(self, name)

    def _series(self) -> Series:
        return self._design, [((self.n_positive, self.n_negative), self._reached()[1])]

    def _options(self) -> dict[str, Any]:
        """Return the options that give this plan again."""
        return {name: each for name, each in self.assumptions.items() if name not in self._chosen}

    def _others(self) -> list[Plan]:
        return [other for other in (self.cross_check, self.textbook) if other is not None]

    def _facts(self) -> list[tuple[str, Cell]]:
        separate = self.assumptions.get("paired") is False
        facts: list[tuple[str, Cell]] = [
            (label(each) + " in each sample" * separate, getattr(self, each))
            for each in ("n_positive", "n_negative", "n_total")
        ]
        if separate or self.assumptions["dropout"]:
            facts.append((label("n_enrolled") + " in both samples" * separate, self.n_enrolled))
        name, value = self._reached()
        return [*facts, (label(name), fine(value))]

    def _details(self) -> list[tuple[str, Cell]]:
        facts: list[tuple[str, Cell]] = [
            (f"Width for {name}", fine(width)) for name, width in self.widths.items()
        ]
        if self.assumptions["dropout"] and self.enrolled_by_group:
            each = " in each sample" * (self.assumptions.get("paired") is False)
            names = (f"{group} to enrol{each}" for group in ("Positives", "Negatives"))
            facts += zip(names, self.enrolled_by_group, strict=True)
        return facts

    def _method_heading(self) -> str:
        return "Method" if self.question == "accuracy" else "Variance"

    def _sizes(self) -> list[Block]:
        heading, details = self._method_heading(), self._details()
        if not self._others():
            return [Facts([*self._facts(), *details, (heading, method_name(self.method))])]
        table = Table(
            [heading, *(name for name, _ in self._facts())],
            [
                [
                    method_name(plan.method) + " (this plan)" * (plan is self),
                    *(cell for _, cell in plan._facts()),
                ]
                for plan in (self, *self._others())
            ],
        )
        return [table, Facts(details)] if details else [table]

    def _figures(self) -> list[Figure]:
        if not self._others():
            return [size_figure({"": self._series()})]
        plans = (self, *self._others())
        names = (f"{self._method_heading()}: {method_name(plan.method)}" for plan in plans)
        return [size_figure(dict(zip(names, (plan._series() for plan in plans), strict=True)))]

    def _provenance(self, options: Mapping[str, Any]) -> Provenance:
        seed = self.assumptions.get("seed")
        if "pilot" not in options:
            return provenance(f"plan.{self.question}", options, seed=seed)
        if self._pilot_options is None:
            return Provenance(seed=seed, inputs=self._inputs)
        asked = {name: each for name, each in options.items() if name != "variance"}
        call = provenance(f"plan.{self.question}", {**asked, **self._pilot_options})
        return Provenance(call.command, None, seed, self._inputs)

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
            provenance=self._provenance(self._options()),
        )
