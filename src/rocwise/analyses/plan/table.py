"""A what-if table: one plan for each combination of assumptions."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.result import Tabular
from rocwise.analyses.plan.figure import Series, size_figure
from rocwise.analyses.plan.result import (
    Plan,
    answer_columns,
    as_arrays,
    asked_columns,
    by_column,
    fine,
    plan_columns,
)
from rocwise.analyses.plan.wording import TITLES, label, typed
from rocwise.core.arrays import Array
from rocwise.core.errors import listing
from rocwise.core.forks import require_polars
from rocwise.document import Cell, Document, Facts, Figure, Provenance, Section, Table
from rocwise.options.inference import SEED

if TYPE_CHECKING:
    import polars

# Plans that differ only in these lie on one line of the figure.
_ALONG_A_LINE = ("width", "power", "n_positive", "dropout")


@dataclass(frozen=True, repr=False)
class PlanTable(Tabular):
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

    def with_simulation(self, seed: int = SEED.default, *, studies: int | None = None) -> PlanTable:
        """Return this table with the outcome of `Plan.simulate` for every plan."""
        plans = tuple(plan.with_simulation(seed, studies=studies) for plan in self.plans)
        return dataclasses.replace(self, plans=plans)

    def to_frame(self) -> polars.DataFrame:
        """Return a Polars frame with a row for each plan: assumptions, answers and statement."""
        import polars

        require_polars()
        return polars.DataFrame(plan_columns(self.plans))

    def columns(self) -> dict[str, Array]:
        return as_arrays(self.plans)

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
            design, planned = plan.series()
            # With the negatives fixed, each number of positives is an allocation of its own.
            if "n_negative" in given:
                title = f"{title} ({plan.n_positive:,} + {plan.n_negative:,})".strip()
            series[title] = design, [*series.get(title, (design, []))[1], *planned]
        return [size_figure(series)]

    def _provenance(self) -> Provenance:
        first = self.plans[0]
        values = {
            name: list(dict.fromkeys(each))
            for name, each in by_column([plan.options() for plan in self.plans]).items()
        }
        # An option that only some of the plans take was a default in those.
        options = {name: each for name, each in values.items() if None not in each}
        made = first.reproduced_by(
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
        asked = by_column([asked_columns(plan) for plan in self.plans])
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
        for name, values in by_column([answer_columns(plan) for plan in self.plans]).items():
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
            if len(places) == len(self.plans)
            else f"{'Rows' if places[1:] else 'Row'} {listing(places)}: {note}"
            for note, places in found.items()
        ]
