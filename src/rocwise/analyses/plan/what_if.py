"""A planner run over several values of its options."""

import itertools
import math
from collections.abc import Callable, Collection

from rocwise.analyses.plan.result import Plan
from rocwise.analyses.plan.table import PlanTable
from rocwise.analyses.plan.wording import TITLES
from rocwise.core.errors import InputError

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
    return PlanTable(plans, varied, provenance=plans[0].provenance)
