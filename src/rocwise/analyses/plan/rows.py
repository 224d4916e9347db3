"""Plans as the rows of a table: what was asked, and the answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.core.arrays import Array

if TYPE_CHECKING:
    from rocwise.analyses.plan.result import Plan

_ASKED = {"width": "target_width", "power": "target_power"}
_ASKED |= {
    f"{name}_width": f"target_{name}_width" for name in ("auc", "slope", "observed_expected")
}
_SIZES = ("n_positive", "n_negative", "n_total", "n_enrolled")


def answers(plan: Plan) -> dict[str, Any]:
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


def asked(plan: Plan) -> dict[str, Any]:
    given = plan.assumptions.items()
    return {_ASKED.get(name, name): value for name, value in given if name not in _SIZES}


def by_column(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def listed(plans: Sequence[Plan]) -> dict[str, list[Any]]:
    columns = by_column([asked(plan) for plan in plans])
    columns |= by_column([answers(plan) for plan in plans])
    return columns | {"statement": [plan.statement for plan in plans]}


def as_arrays(plans: Sequence[Plan]) -> dict[str, Array]:
    return {
        name: np.array(values, dtype=object if None in values else None)
        for name, values in listed(plans).items()
    }
