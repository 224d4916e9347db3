"""Whether dropping incomplete rows changes the mix of outcomes."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import UndefinedError, listing
from rocwise.core.notes import Caution
from rocwise.data.checks import CheckedColumn

# In a large table, a smaller gap between two shares can be significant and still not matter.
_LEAST_GAP = 0.05


def tally(outcome: CheckedColumn, rows: Array | slice, counts: Array | None) -> Array:
    """Count some rows by their outcome, leaving out those that have none."""
    codes = outcome.values[rows]
    known = np.ones(len(codes), dtype=bool)
    for mask in (outcome.missing, outcome.unwanted and outcome.unwanted[1]):
        if mask is not None:
            known &= ~mask[rows]
    weights = None if counts is None else counts[rows][known]
    return np.bincount(codes[known], weights, len(outcome.labels or ())).astype(np.int64)


def _lose_more(lost: Floats, totals: Floats) -> Array:
    """Return which classes lose a larger share than the rest, by a G-test at 5% over all."""
    cells = np.array([[lost, totals - lost], [lost.sum() - lost, np.zeros_like(lost)]])
    cells[1, 1] = totals.sum() - cells.sum(axis=(0, 1))
    expected = cells.sum(axis=0) * cells.sum(axis=1, keepdims=True) / totals.sum()
    ratios = np.divide(cells, expected, out=np.ones_like(cells), where=cells > 0)
    statistic = 2 * (cells * np.log(ratios)).sum(axis=(0, 1))
    own, rest = cells[:, 0] / cells.sum(axis=1)
    critical = NormalDist().inv_cdf(0.025 / (len(totals) - 1))
    found: Array = (statistic > critical**2) & (own - rest >= _LEAST_GAP)
    return found


def check_losses(
    outcome: CheckedColumn, dropped: Array, counts: Array | None, reasons: Sequence[str]
) -> list[str]:
    """Return a warning if the classes lose different shares. Refuse if one then loses most.

    `counts` has the subjects that each row stands for. Where all classes lose alike, as when a
    marker was measured in a random part of a cohort, the rest is a fair sample however small.
    """
    lost, totals = tally(outcome, dropped, counts), tally(outcome, slice(None), counts)
    labels = outcome.labels or ()
    present = totals.nonzero()[0]
    lost, totals = lost[present].astype(float), totals[present].astype(float)
    if len(present) < 2 or not lost.any() or not (more := _lose_more(lost, totals)).any():
        return []
    shares = listing(
        f"{lost[at]:,.0f} of {totals[at]:,.0f} ({lost[at] / totals[at]:.0%}) with "
        f"{outcome.name} = {labels[present[at]]}"
        for at in np.lexsort((-lost / totals, ~more))
    )
    cause = f"Dropping the rows where {' or '.join(reasons)} removes {shares}."
    if (2 * lost > totals)[more].any():
        raise UndefinedError(
            f"{cause} The rest would misrepresent the study. Fill in those cells, for example from "
            "another column that holds them. If the rows were left unmeasured by design, remove "
            "them from the table."
        )
    return [Caution(f"{cause} These shares differ, so the results may be biased.")]
