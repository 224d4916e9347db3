"""A planner for the command and the page: from a pilot's file, over several values, checked."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import rocwise
from rocwise.analyses.plan.declaration import PILOT_ROWS
from rocwise.analyses.plan.result import Plan
from rocwise.analyses.plan.table import PlanTable
from rocwise.analyses.plan.what_if import what_if
from rocwise.core.errors import InputError
from rocwise.options.inference import SEED


def _curves(truth: Any, scores: Any, **options: Any) -> object:
    if len(scores) == 1:
        return rocwise.roc(truth, scores[0], **options)
    return rocwise.compare(truth, scores, **options)


def run(
    planner: Callable[..., Plan],
    *,
    analyse_pilot: Callable[..., object] = _curves,
    pilot: Any = None,
    simulate: bool = False,
    **arguments: Any,
) -> Plan | PlanTable:
    rows = {each.name: arguments.pop(each.name) for each in PILOT_ROWS if each.name in arguments}
    seed = arguments.get("seed", SEED.default)
    if pilot is not None:
        for name in ("truth", "scores"):
            if rows.get(name) is None:
                raise InputError(f"The pilot needs `{name}`.", name)
        arguments["pilot"] = analyse_pilot(data=pilot, missing="drop", **rows)
    elif rows:
        raise InputError(f"`{next(iter(rows))}` describes a pilot, so name its file too.", "pilot")
    if "seed" in arguments and "seed" not in inspect.signature(planner).parameters:
        if not simulate:
            raise InputError("`seed` has no use here without `simulate`. Leave it out.", "seed")
        del arguments["seed"]
    table = what_if(planner, **arguments)
    if pilot is not None:
        plans = (replace(plan, pilot_options={"pilot": pilot, **rows}) for plan in table.plans)
        table = replace(table, plans=tuple(plans))
    if simulate:
        table = table.with_simulation(seed)
    return table if table.varied else table.plans[0]
