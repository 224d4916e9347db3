"""Results from published numbers, with no rows."""

from dataclasses import replace

from rocwise.analyses.common.call import provenance
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.analyses.interval.result import METHODS, SummaryInterval
from rocwise.core.errors import InputError, check_choice, check_level, check_share, check_whole
from rocwise.stats.two_by_two import Cells


def auc_interval(
    auc: float, *, n_positive: int, n_negative: int, level: float = 0.95, method: str = "auto"
) -> SummaryInterval:
    """Return the interval of an AUC from its value and the two group sizes.

    Parameters
    ----------
    method
        "auto" is "hanley-mcneil", or "newcombe" when the sample is too small for that.
    """
    check_choice("method", method, METHODS)
    return SummaryInterval.of(
        check_share("auc", auc, ends=True),
        check_whole("n_positive", n_positive, least=2),
        check_whole("n_negative", n_negative, least=2),
        check_level("level", level),
        method,
    )


def confusion(
    *,
    tp: int,
    fp: int,
    fn: int,
    tn: int,
    level: float = 0.95,
    prevalence: float | None = None,
    method: str = "wilson",
) -> OperatingPoint:
    """Return every measure of a 2×2 table, with its interval.

    Parameters
    ----------
    prevalence
        The prevalence for the predictive values; by default the table's own.
    method
        The interval of proportions: "wilson" or "clopper-pearson".
    """
    given = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    cells = Cells(*(check_whole(name, count, least=0) for name, count in given.items()))
    if not any(cells):
        raise InputError("All four counts are 0. Enter the table's counts.", "tp")
    arguments = {**cells._asdict(), "level": level, "prevalence": prevalence, "method": method}
    point = TableOptions(check_level("level", level), prevalence, method).point(cells)
    return replace(point, provenance=provenance("confusion", arguments))
