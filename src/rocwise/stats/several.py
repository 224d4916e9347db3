"""Several AUCs at once: overall tests, and the adjustment of many p-values."""

import math
from collections.abc import Sequence

import numpy as np

from rocwise.core.arrays import Floats
from rocwise.stats.intervals import FEW_EVENTS, EstimatedAuc
from rocwise.stats.normal import SMALLEST_P, crossing

# The overall test of correlated curves needs this many events for each degree of freedom.
_EVENTS_PER_DF = 3


def holm(p_values: Floats) -> Floats:
    """Return Holm's (1979) adjusted p-values."""
    order = p_values.argsort()
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1.0)


def chi_square_p(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return max(float(chdtrc(df, statistic)), SMALLEST_P) if df else 1.0


def normal_p(z: Floats, alternative: str) -> Floats:
    """Return `p_value` of many statistics."""
    from scipy.special import ndtr

    tails = (
        2 * ndtr(-abs(z))
        if alternative == "two-sided"
        else ndtr(-z if alternative == "greater" else z)
    )
    return np.maximum(tails, SMALLEST_P)


def supports_covariance(curves: Sequence[EstimatedAuc]) -> bool:
    """Return whether every curve has enough events for the covariance of all to be inverted."""
    fewest = min(each.events * each.uses_logit for each in curves)
    return fewest >= max(FEW_EVENTS, _EVENTS_PER_DF * (len(curves) - 1))


def hotelling_p(statistic: float, df: int, size: float) -> float:
    """Return the p-value of a chi-square as Hotelling's T² in a sample of `size`, above `df`.

    This allows for the covariance being estimated, at worst from the smaller class alone.
    """
    from scipy.special import fdtrc

    if not df:
        return 1.0
    return max(float(fdtrc(df, size - df, statistic * (size - df) / ((size - 1) * df))), SMALLEST_P)


def delong_chi_square(aucs: Floats, covariance: Floats) -> tuple[float, int] | None:
    """Return DeLong's chi-square for equal AUCs, and its degrees of freedom.

    None if the AUCs differ in a way that has no estimated variance.
    """
    gaps = aucs[1:] - aucs[0]
    contrasts = covariance[1:, 1:] - covariance[1:, :1] - covariance[:1, 1:] + covariance[0, 0]
    variances, axes = np.linalg.eigh(contrasts)
    along = axes.T @ gaps
    varies = variances > 1e-12 * covariance.diagonal().max()
    if np.abs(along[~varies]).max(initial=0) > 1e-9:
        return None
    return float(np.sum(along[varies] ** 2 / variances[varies])), int(varies.sum())


def cochran_q(aucs: Floats, variances: Floats) -> tuple[float, int] | None:
    """Return `delong_chi_square` for independent groups, in linear time."""
    exact = variances == 0
    if exact.any() and np.ptp(aucs[exact]) > 0:
        return None
    weights = 1 / variances[~exact]
    common = aucs[exact][0] if exact.any() else np.average(aucs, weights=weights)
    return float(np.sum(weights * (aucs[~exact] - common) ** 2)), len(weights) - (not exact.any())


def homogeneity(groups: Sequence[EstimatedAuc]) -> float:
    """Return the least sum of squares of the groups' default statistics at a common AUC.

    In large groups this is Cochran's Q on the logit scale; thin groups get Newcombe's variance.
    """
    low, high = min(group.auc for group in groups), max(group.auc for group in groups)
    if high - low < 1e-12:
        return 0.0
    from scipy.optimize import minimize_scalar

    def squares(common: float) -> float:
        return math.fsum(group.statistic(common) ** 2 for group in groups)

    bounds = (max(low, 1e-15), min(high, 1 - 1e-15))
    options = {"xatol": (high - low) * 1e-7}
    return float(minimize_scalar(squares, bounds=bounds, method="bounded", options=options).fun)  # type: ignore[call-overload]


def last_z_apart(groups: Sequence[EstimatedAuc]) -> float:
    """Return the z from which the groups' default intervals all share a point.

    With Bonferroni's correction over the groups, this tests equality under any correlation, in
    linear time.
    """
    low, high = min(group.auc for group in groups), max(group.auc for group in groups)
    if high - low < 1e-12:
        return 0.0

    def statistics(common: float) -> list[float]:
        return [group.statistic(common) for group in groups]

    def imbalance(common: float) -> float:
        found = statistics(common)
        return -min(found) - max(found)

    return max(map(abs, statistics(crossing(imbalance, max(low, 1e-15), min(high, 1 - 1e-15)))))
