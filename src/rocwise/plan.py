"""Plan the size of a study.

- `width`: how precisely will one AUC be known?
- `test`: will one AUC be shown to differ from a reference value?
- `compare`: will two AUCs be told apart, or one be shown no worse than the other?
- `accuracy`: how precisely will sensitivity and specificity be known, at one cutoff?
- `goal`: will sensitivity, specificity or both be shown to beat a performance goal?
- `validation`: how precisely will the AUC and calibration of a model's risks be known?

`what_if` runs any of these over several values of its options. `readers` sizes a reader
study from a pilot, and gives its own table.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocwise.analyses.plan.goal import goal
    from rocwise.analyses.plan.power import compare, test
    from rocwise.analyses.plan.precision import accuracy, width
    from rocwise.analyses.plan.validation import validation
    from rocwise.analyses.plan.what_if import what_if
    from rocwise.analyses.readers.planner import readers

__all__ = ["accuracy", "compare", "goal", "readers", "test", "validation", "what_if", "width"]

_MODULES = {
    "accuracy": "plan.precision",
    "compare": "plan.power",
    "goal": "plan.goal",
    "readers": "readers.planner",
    "test": "plan.power",
    "validation": "plan.validation",
    "what_if": "plan.what_if",
    "width": "plan.precision",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import a planner when it is first used, so that each starts without the rest."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"rocwise.analyses.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
