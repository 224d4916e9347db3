"""A what-if table: one plan for each combination of assumptions."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.result import Reported
from rocwise.analyses.plan.figure import Series, size_figure
from rocwise.analyses.plan.result import Plan, fine
from rocwise.analyses.plan.wording import TITLES, label, typed
from rocwise.core.errors import listing
from rocwise.core.forks import require_polars
from rocwise.document import Cell, Document, Facts, Figure, Provenance, Section, Table

if TYPE_CHECKING:
    import polars

_ASKED = {"width": "target_width", "power": "target_power"}
_SIZES = ("n_positive", "n_negative", "n_total", "n_enrolled")
# Plans that differ only in these lie on one line of the figure.
_ALONG_A_LINE = ("width", "power", "n_positive", "dropout")


def _answers(plan: Plan) -> dict[str, Any]:
    name, value = plan._reached()
    answers = {size: getattr(plan, size) for size in _SIZES} | {name: value}
    answers |= {f"{rate}_width": width for rate, width in plan.widths.items()}
    for other in plan._others():
        solved = "n_total" if name in plan.assumptions else name
        answers[f"{other.method.replace('-', '_')}_{solved}"] = getattr(other, solved)
    if plan.simulation is not None:
        answers["simulated_chance"] = plan.simulation.chance
    return answers


def _asked(plan: Plan) -> dict[str, Any]:
    given = plan.assumptions.items()
    return {_ASKED.get(name, name): value for name, value in given if name not in _SIZES}


def _columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


@dataclass(frozen=True, repr=False)
class PlanTable(Reported):
    """The plans from `rw.plan.what_if`.

    Attributes
    ----------
    plans
        One `Plan` for each combination; the last option given varies fastest.
    varied
        The options that have several values.
    """

    plans: tuple[Plan, ...]
    varied: tuple[str, ...]

    def with_simulation(self, seed: int = 0, *, studies: int | None = None) -> PlanTable:
        """Return this table with the outcome of `Plan.simulate` for every plan."""
        plans = tuple(plan.with_simulation(seed, studies=studies) for plan in self.plans)
        return dataclasses.replace(self, plans=plans)

    def _with_pilot_options(self, options: Mapping[str, Any]) -> PlanTable:
        plans = tuple(dataclasses.replace(plan, _pilot_options=options) for plan in self.plans)
        return dataclasses.replace(self, plans=plans)

    def _columns(self) -> dict[str, list[Any]]:
        columns = _columns([_asked(plan) for plan in self.plans])
        columns |= _columns([_answers(plan) for plan in self.plans])
        return columns | {"statement": [plan.statement for plan in self.plans]}

    def to_frame(self) -> polars.DataFrame:
        """Return a Polars frame with a row for each plan: assumptions, answers and statement."""
        import polars

        require_polars()
        return polars.DataFrame(self._columns())

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the table of `to_frame` as CSV, whole or not at all."""
        from rocwise.render.save import save_table

        columns = {
            name: np.array(values, dtype=object if None in values else None)
            for name, values in self._columns().items()
        }
        save_table(columns, path, self.plans[0]._inputs)

    def _figures(self) -> list[Figure]:
        series: dict[str, Series] = {}
        for plan in self.plans:
            given = plan.assumptions
            names = [name for name in self.varied if name not in _ALONG_A_LINE and name in given]
            if len({each.method for each in self.plans}) > 1:
                names = list(
                    dict.fromkeys([*names, "variance" if "variance" in given else "method"])
                )
            title = ", ".join(f"{label(name)} {typed(given[name])}" for name in names)
            design, planned = plan._series()
            # With the negatives fixed, each number of positives is an allocation of its own.
            if "n_negative" in given:
                title = f"{title} ({plan.n_positive:,} + {plan.n_negative:,})".strip()
            series[title] = design, [*series.get(title, (design, []))[1], *planned]
        return [size_figure(series)]

    def _provenance(self) -> Provenance:
        first = self.plans[0]
        values = {
            name: list(dict.fromkeys(each))
            for name, each in _columns([plan._options() for plan in self.plans]).items()
        }
        # An option that only some of the plans take was a default in those.
        options = {name: each for name, each in values.items() if None not in each}
        made = first._provenance(
            {name: each if each[1:] else each[0] for name, each in options.items()}
        )
        if "paired" in self.varied:  # A flag has only one value.
            made = dataclasses.replace(made, command=None)
        if made.code is None:
            return made
        words = (f"{name}={each if each[1:] else each[0]!r}" for name, each in options.items())
        call = f"rw.plan.what_if(rw.plan.{first.question}, {', '.join(words)})"
        return dataclasses.replace(made, code=f"import rocwise as rw\n\n{call}")

    def to_document(self) -> Document:
        first = self.plans[0]
        asked = _columns([_asked(plan) for plan in self.plans])
        shown: dict[str, list[Cell]] = {
            name: ["" if value is None else typed(value) for value in values]
            for name, values in asked.items()
            if len(set(values) - {None}) > 1
        }
        common = [
            (label(name), typed(values[0]))
            for name, values in asked.items()
            if len(set(values)) == 1
        ]
        for name, values in _columns([_answers(plan) for plan in self.plans]).items():
            if name != "n_enrolled" or any(plan.n_enrolled > plan.n_total for plan in self.plans):
                cells = (fine(value) if isinstance(value, float) else value for value in values)
                shown[name] = ["" if cell is None else cell for cell in cells]
        table = Table([label(name) for name in shown], list(zip(*shown.values(), strict=True)))
        statements = [plan.statement for plan in self.plans]
        return Document(
            title=TITLES[first.question],
            sections=[Section("", [table]), Section("In every row", [Facts(common)])],
            notes=self._notes(),
            methods=[f"Row {row}: {text}" for row, text in enumerate(statements, 1)],
            references=cited_in(statements),
            figures=self._figures,
            provenance=self._provenance(),
        )

    def _notes(self) -> list[str]:
        """Return each distinct note once, naming its rows unless all have it."""
        found: dict[str, list[int]] = {}
        for row, plan in enumerate(self.plans, 1):
            for note in plan.notes:
                found.setdefault(note, []).append(row)
        return [
            note
            if len(rows) == len(self.plans)
            else f"{'Rows' if rows[1:] else 'Row'} {listing(rows)}: {note}"
            for note, rows in found.items()
        ]
