"""ROC analysis: curves, AUC intervals, cutoffs, comparisons and study planning.

Each name is imported when it is first used, so that importing rocwise costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rocwise.core import forks as forks  # It must see every fork.
from rocwise.core.errors import InputError as InputError
from rocwise.core.version import VERSION

if TYPE_CHECKING:
    from rocwise import plan as plan
    from rocwise.analyses.columns.function import columns as columns
    from rocwise.analyses.common.estimate import Estimate as Estimate
    from rocwise.analyses.common.estimate import Test as Test
    from rocwise.analyses.compare.function import compare as compare
    from rocwise.analyses.compare.function import compare_groups as compare_groups
    from rocwise.analyses.compare.result import Comparison as Comparison
    from rocwise.analyses.curve.function import auc as auc
    from rocwise.analyses.curve.function import roc as roc
    from rocwise.analyses.curve.function import roc_from_counts as roc_from_counts
    from rocwise.analyses.curve.result import Roc as Roc
    from rocwise.analyses.curve.scorer import scorer as scorer
    from rocwise.analyses.cutoff.function import auc_interval as auc_interval
    from rocwise.analyses.cutoff.function import confusion as confusion
    from rocwise.analyses.cutoff.operating_point import OperatingPoint as OperatingPoint
    from rocwise.analyses.fit.function import fit as fit
    from rocwise.analyses.fit.result import Fit as Fit
    from rocwise.analyses.multiclass.function import multiclass as multiclass
    from rocwise.analyses.plan.result import Plan as Plan
    from rocwise.analyses.study.examples import EXAMPLES as EXAMPLES
    from rocwise.analyses.study.examples import example as example
    from rocwise.analyses.study.function import analyze as analyze
    from rocwise.analyses.study.result import Study as Study
    from rocwise.data.request import DataOptions as DataOptions

__version__ = VERSION

_HOMES = {
    "analyze": "analyses.study.function",
    "auc": "analyses.curve.function",
    "auc_interval": "analyses.cutoff.function",
    "columns": "analyses.columns.function",
    "compare": "analyses.compare.function",
    "compare_groups": "analyses.compare.function",
    "confusion": "analyses.cutoff.function",
    "example": "analyses.study.examples",
    "fit": "analyses.fit.function",
    "multiclass": "analyses.multiclass.function",
    "plan": "plan",
    "roc": "analyses.curve.function",
    "roc_from_counts": "analyses.curve.function",
    "scorer": "analyses.curve.scorer",
    "Comparison": "analyses.compare.result",
    "DataOptions": "data.request",
    "EXAMPLES": "analyses.study.examples",
    "Estimate": "analyses.common.estimate",
    "Fit": "analyses.fit.result",
    "OperatingPoint": "analyses.cutoff.operating_point",
    "Plan": "analyses.plan.result",
    "Roc": "analyses.curve.result",
    "Study": "analyses.study.result",
    "Test": "analyses.common.estimate",
}

if not TYPE_CHECKING:
    __all__ = ["InputError", *_HOMES]

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'rocwise' has no attribute {name!r}")
        module = import_module(f"rocwise.{_HOMES[name]}")
        globals()[name] = module if name == "plan" else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
