"""ROC analysis: curves, AUC intervals, cutoffs, comparisons and study planning.

Each name is imported when it is first used, so that importing rocwise costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rocwise import forks as forks  # It must see every fork.
from rocwise.errors import InputError as InputError
from rocwise.version import VERSION

if TYPE_CHECKING:
    from rocwise.api import plan as plan
    from rocwise.api.columns import columns as columns
    from rocwise.api.comparisons import compare as compare
    from rocwise.api.comparisons import compare_groups as compare_groups
    from rocwise.api.curves import auc as auc
    from rocwise.api.curves import roc as roc
    from rocwise.api.curves import roc_from_counts as roc_from_counts
    from rocwise.api.examples import EXAMPLES as EXAMPLES
    from rocwise.api.examples import example as example
    from rocwise.api.fit import fit as fit
    from rocwise.api.multiclass import multiclass as multiclass
    from rocwise.api.scorer import scorer as scorer
    from rocwise.api.study import analyze as analyze
    from rocwise.api.summaries import auc_interval as auc_interval
    from rocwise.api.summaries import confusion as confusion
    from rocwise.inputs.request import DataOptions as DataOptions
    from rocwise.results.comparison import Comparison as Comparison
    from rocwise.results.estimate import Estimate as Estimate
    from rocwise.results.estimate import Test as Test
    from rocwise.results.fit import Fit as Fit
    from rocwise.results.operating_point import OperatingPoint as OperatingPoint
    from rocwise.results.plan import Plan as Plan
    from rocwise.results.roc import Roc as Roc
    from rocwise.results.study import Study as Study

__version__ = VERSION

_HOMES = {
    "analyze": "api.study",
    "auc": "api.curves",
    "auc_interval": "api.summaries",
    "columns": "api.columns",
    "compare": "api.comparisons",
    "compare_groups": "api.comparisons",
    "confusion": "api.summaries",
    "example": "api.examples",
    "fit": "api.fit",
    "multiclass": "api.multiclass",
    "plan": "api.plan",
    "roc": "api.curves",
    "roc_from_counts": "api.curves",
    "scorer": "api.scorer",
    "Comparison": "results.comparison",
    "DataOptions": "inputs.request",
    "EXAMPLES": "api.examples",
    "Estimate": "results.estimate",
    "Fit": "results.fit",
    "OperatingPoint": "results.operating_point",
    "Plan": "results.plan",
    "Roc": "results.roc",
    "Study": "results.study",
    "Test": "results.estimate",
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
