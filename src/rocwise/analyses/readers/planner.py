"""The size of a reader study, from a pilot."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from rocwise.analyses.common.call import can_be_typed, describe_call
from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.estimate import percent
from rocwise.analyses.common.result import INTERNAL, FrozenMapping
from rocwise.analyses.plan.declaration import ALPHA
from rocwise.analyses.plan.result import Plan, fine
from rocwise.analyses.readers.declaration import MOST_READERS, PILOT_READINGS, PLAN_READERS
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, UndefinedError
from rocwise.document import Axis, Cell, Document, Facts, Figure, Line, Points, Section, Table
from rocwise.stats.inference.differences import FEW_EVENTS
from rocwise.stats.planning.readers import MOST_CASES, UPPER_LEVEL, Components, ReaderPower
from rocwise.stats.readers import FEW_CASES, Panel

# The analysis is imported where it is used, so that other plans do not load it.
if TYPE_CHECKING:
    from rocwise.analyses.readers.inference import Inference
    from rocwise.analyses.readers.result import ReaderStudy

_READERS_IN_TABLE = (3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30)
# With fewer cases in a class, the analysis has fewer degrees of freedom than a plan assumes.
_FLOOR = f"No plan has under {FEW_CASES} cases of the rarer class."


@dataclass(frozen=True, repr=False, kw_only=True)
class ReaderPlan(Plan):
    """A `Plan` whose sizes count cases, each read by all of `n_readers`.

    `cases_by_readers` has the cases for other numbers of readers, or None where none are enough.
    """

    n_readers: int
    cases_by_readers: Mapping[int, int | None]
    design: Any = field(default=None, compare=False, metadata=INTERNAL)

    def simulate(self, seed: int = 0, *, studies: int | None = None) -> NoReturn:
        raise InputError("A reader study is not simulated: its pilot gives no model of ratings.")

    def columns(self) -> dict[str, Array]:
        rows = [(readers, cases) for readers, cases in self.cases_by_readers.items() if cases]
        return dict(zip(("n_readers", "n_total"), np.array(rows).T, strict=True))

    def _figures(self) -> list[Figure]:
        readers, cases = self.columns().values()
        planned = Points(np.array([self.n_readers]), np.array([self.n_total]), "This plan")
        return [
            Figure(
                "size",
                "Cases against readers",
                Axis("Readers", ticks={each: str(each) for each in readers.tolist()}),
                Axis("Cases", log=bool(cases.max() > 30 * cases.min())),
                [Line(readers, cases), planned],
                f"The cases that give at least {percent(self.assumptions['power'])} power.",
                legend="upper right",
            )
        ]

    def to_document(self) -> Document:
        facts: list[tuple[str, Cell]] = [("Readers", self.n_readers), ("Cases", self.n_total)]
        facts += [("Positives", self.n_positive), ("Negatives", self.n_negative)]
        rows: list[list[Cell]] = [
            [str(readers), cases or "out of reach", readers * cases if cases else ""]
            for readers, cases in self.cases_by_readers.items()
        ]
        table = Table(["Readers", "Cases", "Readings with each modality"], rows, _FLOOR)
        return Document(
            title="Size of a reader study",
            sections=[
                Section("", [Facts([*facts, ("Power", fine(self.reached()[1]))])]),
                Section("For the protocol", [self.statement]),
                Section("Cases against readers", [table]),
            ],
            notes=self.notes,
            references=cited_in([self.statement]),
            figures=self._figures,
            provenance=self.provenance,
        )


def _components(pilot: Inference) -> Components:
    design = pilot.design
    if len(design.main_arms) < 2:
        raise InputError(
            "The pilot has one modality, and so does not show how a difference varies. It needs "
            "two in `modality`, or an algorithm in `standalone`.",
            "modality",
        )
    if design.clusters is not None:
        raise InputError(
            f"The pilot's cases are clustered by {design.sample.cluster}, but a plan counts "
            "independent cases. Plan from a pilot with one case from each cluster.",
            "pilot",
        )
    if design.is_crossover:
        raise UndefinedError(
            "The pilot's readers read under half of their cases with every modality, as in a "
            "crossover, so it does not show what a fully crossed study gains by pairing. Use a "
            "pilot in which they read most cases both ways.",
            "pilot",
        )
    # A reader counts for as many cases as hold its positives, or negatives, in the pilot's mix.
    which = min(pilot.measure.classes, key=design.sizes.__getitem__)
    scale, arms = math.sqrt(design.sizes[which] / sum(design.sizes)), list(design.main_arms)
    read = ((x.by_class(x.read)[which], x.by_class(x.cases)[which]) for x in design.caseloads)
    shares = ((x[:, 0], scale * x / x.sum(axis=1, keepdims=True), cases) for x, cases in read)
    overlap = Panel.of(shares, design.n_cases)
    own, total = (x[np.ix_(arms, arms)] for x in (overlap.own.sum(axis=0), overlap.total))
    if np.isclose(total, own, rtol=1e-9, atol=0).any():
        raise UndefinedError(
            "No two readers of the pilot read the same cases, so it does not show how their "
            "results move together. Use a pilot in which some do.",
            "pilot",
        )
    found = Components.of(pilot.measure.panel(design, jackknife=True), overlap, arms)
    if found.own < 1e-15:
        raise UndefinedError(
            "The differences in the pilot do not vary from case to case, so they give no size. "
            "Use a larger pilot.",
            "pilot",
        )
    return found


def _effect(difference: float, margin: float | None) -> float:
    effect = abs(difference) if margin is None else difference + margin
    if abs(difference) >= 1 or effect <= 0:
        floor = "other than 0" if margin is None else "above minus `margin`"
        raise InputError(
            f"`difference` is {difference:g}, but it must be between -1 and 1, and {floor}. For 5 "
            "points, write 0.05.",
            "difference",
        )
    return effect


def _statement(
    pilot: Inference, asked: Mapping[str, Any], cases: int, positives: int, power: float
) -> str:
    design, margin, alpha = pilot.design, asked.get("margin"), asked["alpha"]
    ways, between = " with both modalities", "between the modalities"
    if len(design.modalities) == 1:
        ways, between = "", "between the algorithm and the readers"
    gap = f"{asked['difference']:g} in mean {pilot.measure.label} {between}"
    aim = (
        f"detect a difference of {gap}, at a two-sided alpha of {alpha:g}"
        if margin is None
        else f"show non-inferiority at a margin of {margin:g} and a one-sided alpha of "
        f"{alpha / 2:g}, given a true difference of {gap}"
    )
    model = "cases as random and readers as fixed" if pilot.fixed else "readers and cases as random"
    stated = (
        "over 99%" if power > 0.99 else percent(max(asked["power"], math.floor(100 * power) / 100))
    )
    return (
        f"With {asked['n_readers']} readers who each read {cases:,} cases ({positives:,} positive)"
        f"{ways}, the study has {stated} power to {aim}. The analysis takes "
        f"{model} (Obuchowski and Rockette 1995). The variances are jackknife estimates from a "
        f"pilot with {len(design.readers)} readers and {sum(design.sizes):,} cases (Hillis et al. "
        "2011)."
    )


@declared(PLAN_READERS)
def readers(
    *,
    pilot: ReaderStudy,
    difference: float,
    n_readers: int,
    power: float,
    alpha: float = ALPHA.default,
    margin: float | None = None,
) -> ReaderPlan:
    """Find the cases that a fully crossed study of two modalities needs, by the number of readers.

    Parameters
    ----------
    pilot
        A result of `rw.readers`. The plan has its measure, its share of positives, and its readers
        random or fixed. If it has one modality and an algorithm, the plan is to compare those.
    difference, margin
        The true difference. With a margin it is new minus standard, and the aim is non-inferiority.
    n_readers, power, alpha
        The readers, the power to reach, and the two-sided significance level.
    """
    from rocwise.analyses.readers.design import absences
    from rocwise.analyses.readers.result import ReaderStudy

    if not isinstance(pilot, ReaderStudy):
        raise InputError(
            "`pilot` must be a result of rw.readers. Analyse the pilot first.", "pilot"
        )
    if power <= alpha:
        raise InputError(f"`power` is {power:g}, but it must be above `alpha`.", "power")
    found, sides = pilot.inference, 2 if margin is None else 1
    parts, sizes = _components(found), found.design.sizes
    test = ReaderPower(parts, _effect(difference, margin), alpha / 2, sides, found.fixed)
    rarest = min(sizes[which] for which in found.measure.classes)
    fewest = min(math.ceil(FEW_CASES * sum(sizes) / rarest), MOST_CASES)
    table = {n: test.cases(n, power, fewest) for n in sorted({n_readers, *_READERS_IN_TABLE})}
    if (cases := table[n_readers]) is None:
        more = (n for n in range(n_readers, MOST_READERS) if test.cases(n, power, fewest))
        enough = next(more) if test.cases(MOST_READERS - 1, power, fewest) else None
        raise UndefinedError(
            f"With {n_readers} readers, no study of up to {MOST_CASES:,} cases has "
            f"{percent(power)} power. "
            + (f"Set `n_readers` to {enough} or more." if enough else "Raise `difference`."),
            "n_readers",
        )
    notes = [*found.design.sample.notes, *absences(found.design)]
    if not found.fixed and parts.readers <= 0:
        notes.append(
            "The pilot's readers vary in their differences no more than its cases explain, so that "
            "variance is taken as zero."
        )
    if not found.fixed:
        doubted = test._replace(components=parts._replace(readers=parts.most_readers))
        notes.append(
            f"A pilot of {len(found.design.readers)} readers shows only roughly how readers vary. "
            f"At the upper {percent(UPPER_LEVEL)} confidence limit of that variance, this plan has "
            f"{doubted.reached(n_readers, np.array([cases]))[0]:.0%} power. More readers guard "
            "against that better than more cases."
        )
    events = min(found.means[arm].events for arm in found.design.main_arms) * cases / sum(sizes)
    if events < FEW_EVENTS:
        notes.append(
            "At the pilot's accuracy, the readers of this study would make few errors. The default "
            "analysis then widens its interval, and has less power than this plan states."
        )
    if cases == fewest:
        notes.append(f"The plan is raised to hold {FEW_CASES} cases of the rarer class.")
    asked = {"difference": difference, "n_readers": n_readers, "power": power, "alpha": alpha}
    asked |= {} if margin is None else {"margin": margin}
    reached = float(test.reached(n_readers, np.array([cases]))[0])
    m = round(cases * sizes[0] / sum(sizes))
    return ReaderPlan(
        question="readers",
        n_readers=n_readers,
        n_positive=m,
        n_negative=cases - m,
        n_total=cases,
        n_enrolled=cases,
        enrolled_by_group=(m, cases - m),
        cases_by_readers=FrozenMapping(table),
        power=reached,
        width=None,
        widths=FrozenMapping({}),
        assurance=None,
        method="hillis-obuchowski-berbaum",
        assumptions=FrozenMapping(asked),
        statement=_statement(found, asked, cases, m, reached),
        notes=tuple(notes),
        planner=PLAN_READERS,
        provenance=found.design.sample.provenance(),
    )


def run(planner: Callable[..., ReaderPlan], **arguments: Any) -> ReaderPlan:
    """Plan from the pilot's file, for the command and the page."""
    from rocwise.analyses.readers import function

    asked, names = dict(arguments), [option.name for option in PILOT_READINGS]
    reading = {name: asked.pop(name) for name in names if name in asked}
    pilot = function.readers(data=asked.pop("pilot"), missing="drop", **reading)
    plan = planner(pilot=pilot, **asked)
    if not can_be_typed(PLAN_READERS, arguments) or pilot.provenance.code is None:
        return plan
    start, _, call = pilot.provenance.code.partition("\n\n")
    aim = ", ".join(f"{name}={value!r}" for name, value in asked.items())
    code = f"{start}\n\npilot = {call}\nrw.plan.readers(pilot=pilot, {aim})"
    command, _ = describe_call(PLAN_READERS, arguments)
    return replace(plan, provenance=replace(plan.provenance, command=command, code=code))
