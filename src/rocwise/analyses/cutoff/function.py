"""The measures of a 2×2 table that is given as four counts."""

from rocwise.analyses.common.declared import declared
from rocwise.analyses.cutoff.declaration import CONFUSION
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.core.errors import InputError
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import LEVEL
from rocwise.stats.cutoffs.two_by_two import Cells


@declared(CONFUSION)
def confusion(
    *,
    tp: int,
    fp: int,
    fn: int,
    tn: int,
    level: float = LEVEL.default,
    prevalence: float | None = None,
    method: str = PROPORTION_METHOD.default,
) -> OperatingPoint:
    """Return every measure of a 2×2 table, with its interval.

    Parameters
    ----------
    prevalence
        The prevalence for the predictive values; by default the table's own.
    method
        The interval of proportions: "wilson-brown", "wilson" or "clopper-pearson". "textbook" is
        Wilson's, with log limits for the likelihood ratios.
    """
    cells = Cells(tp, fp, fn, tn)
    if not any(cells):
        raise InputError("All four counts are 0. Enter the table's counts.", "tp")
    return TableOptions(level, prevalence, method).point(cells)
