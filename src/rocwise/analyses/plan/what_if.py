"""Run a planner over several values of its options, as the command and the page do too."""

import inspect
import itertools
import math
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import rocwise
from rocwise.analyses.plan.declaration import PILOT_ROWS
from rocwise.analyses.plan.result import Plan
from rocwise.analyses.plan.table import PlanTable
from rocwise.analyses.plan.wording import TITLES
from rocwise.core.errors import InputError
from rocwise.options.inference import SEED

MOST_PLANS = 500


def what_if(planner: Callable[..., Plan], /, **options: object) -> PlanTable:
    """Make a plan for every combination of the options' values.

    Parameters
    ----------
    planner
        A function of `rw.plan`, such as `rw.plan.width`.
    **options
        The planner's options. Any of them may be a list; together they may make 500 plans.

    Returns
    -------
    PlanTable

    Examples
    --------
    >>> import rocwise as rw
    >>> table = rw.plan.what_if(rw.plan.width, auc=[0.7, 0.8], width=0.1)
    >>> [plan.n_positive for plan in table.plans]
    [208, 151]
    """
    if not callable(planner):
        raise InputError(f"The planner is {planner!r}. Pass a function, such as rw.plan.width.")
    values = {
        name: value if isinstance(value, Collection) and not isinstance(value, str) else [value]
        for name, value in options.items()
    }
    for name, each in values.items():
        if not len(each):
            raise InputError(f"{name} has no values. Give it one or more.", name)
    varied = tuple(name for name, each in values.items() if len(each) > 1)
    count = math.prod(map(len, values.values()))
    if count > MOST_PLANS:
        raise InputError(
            f"These values make {count:,} plans, and a table holds at most {MOST_PLANS}. Give "
            "fewer values.",
            varied[0],
        )
    rows = (dict(zip(values, row, strict=True)) for row in itertools.product(*values.values()))
    plans = tuple(planner(**row) for row in rows)
    if (question := plans[0].question) not in TITLES:
        raise InputError(f"rw.plan.{question} makes its own table. Call it without what_if.")
    call = plans[0].provenance
    in_force = dict(call.options)
    for name in in_force.keys() & varied:
        in_force[name] = list(dict.fromkeys(plan.provenance.options[name] for plan in plans))
    return PlanTable(plans, varied, provenance=replace(call, options=in_force))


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
