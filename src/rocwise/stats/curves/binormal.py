"""The binormal curve by maximum likelihood (Dorfman and Alf 1969; Metz, Herman and Shen 1998)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, solveh_banded
from scipy.special import ndtr, ndtri

from rocwise.core.arrays import Floats
from rocwise.core.counts import Steps
from rocwise.stats.inference.influence import negative_cells

# Past this many runs, neighbours are merged; the estimates then move far less than their error.
MOST_CATEGORIES = 2_000


class BinormalFit(NamedTuple):
    """The curve TPR = Phi(a + b probit(FPR))."""

    a: float
    b: float
    merged: bool

    @property
    def auc(self) -> float:
        return float(ndtr(self.a / math.hypot(1, self.b)))

    def tpr(self, fpr: Floats) -> Floats:
        return ndtr(self.a + self.b * ndtri(fpr))


def _boundaries(steps: Steps) -> tuple[Floats, Floats]:
    """Return the masses called at the inner corners of the curve.

    Neighbouring scores of one class form a single category without changing the likelihood.
    """
    negatives = negative_cells(steps._replace(fp=steps.fp.copy()))
    positives = np.zeros(len(negatives))
    positives[1::2] = steps.gain
    filled = (positives > 0) | (negatives > 0)
    positives, negatives = positives[filled], negatives[filled]
    kind = (positives > 0) + 2 * (negatives > 0)
    corner = (kind[:-1] != kind[1:]) | (kind[:-1] == 3)
    return np.cumsum(positives)[:-1][corner], np.cumsum(negatives)[:-1][corner].astype(float)


def _chances(edges: Floats) -> Floats:
    # Differences of upper tails keep their precision where the distribution function is near 1.
    padded = np.r_[-np.inf, edges, np.inf]
    return np.where(padded[:-1] > 0, -np.diff(ndtr(-padded)), np.diff(ndtr(padded)))


def _log_likelihood(point: Floats, positives: Floats, negatives: Floats) -> float:
    a, b, edges = point[0], point[1], point[2:]
    chances = np.r_[_chances(a + b * edges), _chances(edges)]
    if chances.min() <= 0:
        return -math.inf
    return float(np.r_[positives, negatives] @ np.log(chances))


def _score_and_information(edges: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return one class's derivatives in its own edges; the information is in upper banded form."""
    chances, density = _chances(edges), np.exp(-(edges**2) / 2) / math.sqrt(2 * math.pi)
    score = -density * np.diff(counts / chances)
    diagonal = density**2 * (1 / chances[:-1] + 1 / chances[1:])
    beside = np.r_[0, -density[:-1] * density[1:] / chances[1:-1]]
    return score, counts.sum() * np.array([beside, diagonal])


def _scoring_step(point: Floats, positives: Floats, negatives: Floats) -> Floats:
    """Return Fisher's step. The edges' information is tridiagonal, so this takes linear time."""
    a, b, edges = point[0], point[1], point[2:]
    own_score, own = _score_and_information(a + b * edges, positives)
    other_score, other = _score_and_information(edges, negatives)
    slopes = np.column_stack((np.ones_like(edges), edges))
    product = own[1, :, None] * slopes
    product[:-1] += own[0, 1:, None] * slopes[1:]
    product[1:] += own[0, 1:, None] * slopes[:-1]
    cross = b * product
    solved = solveh_banded(b * b * own + other, np.c_[b * own_score + other_score, cross])
    curve_step = np.linalg.solve(
        slopes.T @ product - cross.T @ solved[:, 1:], slopes.T @ own_score - cross.T @ solved[:, 0]
    )
    step: Floats = np.r_[curve_step, solved[:, 0] - solved[:, 1:] @ curve_step]
    return step


def fit(steps: Steps) -> BinormalFit | None:
    """Return the fit, or None when the data are degenerate: no finite a and b fit them best."""
    m, n = float(steps.n_positive), float(steps.n_negative)
    tp, fp = _boundaries(steps)
    inner_tp, inner_fp = (tp > 0) & (tp < m * (1 - 1e-12)), (fp > 0) & (fp < n * (1 - 1e-12))
    inner = inner_tp & inner_fp
    # If the points off the square's edges lie on one level or upright line, that line fits best.
    if not inner.any() or not np.ptp(tp[inner_fp]) or not np.ptp(fp[inner_tp]):
        return None
    shift = float(np.mean(ndtri(tp[inner] / m) - ndtri(fp[inner] / n)))
    merged = len(tp) >= MOST_CATEGORIES
    if merged:
        kept = np.linspace(0, len(tp) - 1, MOST_CATEGORIES - 1).round().astype(int)
        tp, fp = tp[kept], fp[kept]
    positives, negatives = np.diff(tp, prepend=0, append=m), np.diff(fp, prepend=0, append=n)
    grid = np.linspace(-8 - abs(shift), 8 + abs(shift), 4001)
    mixture = (m * ndtr(grid + shift) + n * ndtr(grid)) / (m + n)
    point = np.r_[shift, 1.0, np.interp((tp + fp) / (m + n), mixture, grid)]
    height = _log_likelihood(point, positives, negatives)
    if not math.isfinite(height):
        return None
    for _ in range(500):
        try:
            step = _scoring_step(point, positives, negatives)
        except (LinAlgError, ValueError):
            return None
        if np.abs(step[:2]).max() < 1e-9:
            return BinormalFit(float(point[0]), float(point[1]), merged)
        for _ in range(60):
            reached = _log_likelihood(point + step, positives, negatives)
            if reached >= height - 1e-14 * abs(height):
                break
            step /= 2
        else:
            return None
        point, height = point + step, reached
    return None
