"""The curve as a whole: thinning it, and net benefit."""

import math

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import Cutoffs, ScoreRange


def thin(most: int, part: ScoreRange) -> Cutoffs:
    """Return a range's share of at most `most` exact points, evenly spread along the curve.

    The way along counts both rates and the logarithm of the rows called, which keeps the start of
    a precision-recall curve. Both ends of every long segment stay.
    """
    cutoffs = part.cutoffs()
    m, n = part.n_positive, part.n_negative
    tp, fp = np.r_[part.positives_before, cutoffs.tp], np.r_[part.negatives_before, cutoffs.fp]
    along = tp / m + fp / n + np.log1p((tp + fp) * (1e6 / (m + n))) / math.log1p(1e6)
    marks = (along * ((most - 2) // 6)).astype(np.int64)
    keep = marks[1:] != marks[:-1]
    keep[:-1] |= keep[1:].copy()
    keep[0] |= not tp[0] and not fp[0]
    keep[-1] |= math.isclose(tp[-1], m, rel_tol=1e-15) and math.isclose(fp[-1], n, rel_tol=1e-15)
    return cutoffs.take(keep)


def net_benefit(tpr: Array | float, fpr: Array | float, prevalence: float, risk: Floats) -> Floats:
    """Return the net benefit at each risk threshold (Vickers and Elkin 2006)."""
    benefit: Floats = tpr * prevalence - fpr * (1 - prevalence) * risk / (1 - risk)
    return benefit
