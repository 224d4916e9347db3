"""Plan the size of a study.

- `width`: how precisely will one AUC be known?
- `test`: will one AUC be shown to differ from a reference value?
- `compare`: will two AUCs be told apart, or one be shown no worse than the other?
- `accuracy`: how precisely will sensitivity and specificity be known, at one cutoff?
- `goal`: will sensitivity, specificity or both be shown to beat a performance goal?

`what_if` runs any of them over several values of its options.
"""

from rocwise.analyses.plan.goal import goal
from rocwise.analyses.plan.power import compare, test
from rocwise.analyses.plan.precision import accuracy, width
from rocwise.analyses.plan.what_if import what_if

__all__ = ["accuracy", "compare", "goal", "test", "what_if", "width"]
