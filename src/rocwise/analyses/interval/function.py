"""The interval of an AUC from published numbers."""

from rocwise.analyses.common.declared import declared
from rocwise.analyses.interval.declaration import INTERVAL
from rocwise.analyses.interval.result import SummaryInterval
from rocwise.options.inference import LEVEL


@declared(INTERVAL)
def auc_interval(
    auc: float,
    *,
    n_positive: int,
    n_negative: int,
    level: float = LEVEL.default,
    method: str = "auto",
) -> SummaryInterval:
    """Return the interval of an AUC from its value and the two group sizes.

    Parameters
    ----------
    method
        "auto" is "hanley-mcneil", or "newcombe" when the sample is too small for that.
        "textbook" is always the first.
    """
    return SummaryInterval.of_summary(auc, n_positive, n_negative, level, method)
