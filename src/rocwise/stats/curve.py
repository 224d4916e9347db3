"""The curve as a whole: thinning it, a simultaneous band, and net benefit."""

import math

import numpy as np

from rocwise.arrays import Array, Floats
from rocwise.counts import Cutoffs, ScoreRange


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


def kolmogorov_distance(size: float, level: float) -> float:
    """Return the half-width of Kolmogorov's band, by Stephens's (1970) finite-sample form."""
    root = math.sqrt(size)
    return math.sqrt(math.log(2 / (1 - level)) / 2) / (root + 0.12 + 0.11 / root)


def band_corners(grid: Floats, across: float, part: ScoreRange) -> Array:
    """Return the (fp, tp) rows of the corners in a range that `band` interpolates between."""
    steps = part.steps()
    fp = np.column_stack((steps.fp_before, steps.fp)).ravel()
    tp = np.column_stack((steps.tp - steps.gain, steps.tp)).ravel()
    after = fp.searchsorted(np.r_[grid - across, grid + across] * part.n_negative)
    kept = np.unique(np.r_[after - 1, after].clip(0, len(fp) - 1)) if len(fp) else after[:0]
    return np.array([fp[kept], tp[kept]])


def band(fpr: Floats, tpr: Floats, grid: Floats, across: float, up: float) -> tuple[Floats, Floats]:
    """Return Campbell's (1994) band on `grid`: the curve moved by a distance along each axis.

    The curve's corners run from the strictest cutoff, and leave out its two ends.
    """
    fpr, tpr = np.r_[0.0, fpr, 1.0], np.r_[0.0, tpr, 1.0]
    low = np.interp(grid - across, fpr, tpr, left=0.0) - up
    high = np.interp(grid + across, fpr, tpr) + up
    return low.clip(0, 1), high.clip(0, 1)


def net_benefit(tpr: Array | float, fpr: Array | float, prevalence: float, risk: Floats) -> Floats:
    """Return the net benefit at each risk threshold (Vickers and Elkin 2006)."""
    benefit: Floats = tpr * prevalence - fpr * (1 - prevalence) * risk / (1 - risk)
    return benefit
