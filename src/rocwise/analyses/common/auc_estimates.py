"""Intervals and tests of one AUC, by named method."""

import math

from rocwise.analyses.common.estimate import Estimate, Test
from rocwise.core.errors import InputError, UndefinedError, check_choice
from rocwise.datasets.marker import Marker
from rocwise.document import Calculator
from rocwise.options.inference import ALTERNATIVE, AUC_METHOD, LEVEL, REFERENCE
from rocwise.render.progress import track
from rocwise.stats import auc as areas
from rocwise.stats import intervals, resampling
from rocwise.stats.intervals import EstimatedAuc
from rocwise.stats.normal import critical_value, p_value

TEST_METHODS = ("auto", "delong", "mann-whitney")

_NAMES = {
    "delong": "DeLong",
    "delong-t": "DeLong with Student's t",
    "hand-till": "Hand-Till",
    "hanley-mcneil": "Hanley-McNeil",
    "influence": "linearisation",
    "influence-t": "linearisation with Student's t",
    "mover": "MOVER",
    "newcombe": "Newcombe",
    "stability": "the stability factor",
}
_LOGIT = "the logit interval on DeLong's variance (DeLong et al. 1988)"
_BOOTSTRAP = "the bias-corrected and accelerated bootstrap interval (Efron 1987)"
_WIDENED = (
    ", widened to contain Newcombe's score interval (Newcombe 2006) where few observations of "
    "the two classes overlap"
)
DESCRIPTIONS = {
    "logit": _LOGIT,
    "logit+newcombe": _LOGIT + _WIDENED,
    "newcombe": "Newcombe's score interval (Newcombe 2006)",
    "delong": "the Wald interval on DeLong's variance (DeLong et al. 1988)",
    "hanley-mcneil": "Hanley and McNeil's interval (Hanley and McNeil 1982)",
    "bootstrap": _BOOTSTRAP,
    "bootstrap+newcombe": _BOOTSTRAP + _WIDENED,
}
_NO_VARIANCE = "The estimated variance is zero"
_USE_AUTO = 'Use `method` "auto".'


def method_name(method: str) -> str:
    """Return a method such as "logit+newcombe" as it is printed."""
    return " and ".join(_NAMES.get(part, part) for part in method.split("+"))


def default_estimate(evidence: EstimatedAuc, level: float) -> Estimate:
    low, high = evidence.limits(critical_value(level))
    return Estimate(evidence.auc, low, high, evidence.se, level, evidence.method)


def _wald_estimate(auc: float, variance: float, level: float, method: str) -> Estimate:
    se = math.sqrt(variance)
    low, high = intervals.wald_limits(auc, se, critical_value(level))
    note = f"{_NO_VARIANCE}, so the {method_name(method)} interval has no width and means nothing."
    return Estimate(auc, low, high, se, level, method, () if se else (note,))


def summary_estimate(auc: float, m: float, n: float, level: float, method: str) -> Estimate:
    """Return the "hanley-mcneil" or "newcombe" interval, which need only the AUC and sizes."""
    if method == "hanley-mcneil":
        return _wald_estimate(auc, intervals.hanley_mcneil_variance(auc, m, n), level, method)
    low, high = intervals.newcombe_limits(auc, m, n, critical_value(level))
    se = math.sqrt(intervals.newcombe_variance(auc, m, n))
    return Estimate(auc, low, high, se, level, method)


def calculator(auc: float, m: int, n: int, level: float) -> Calculator:
    found = summary_estimate(auc, m, n, level, "hanley-mcneil")
    return Calculator(auc, m, n, level, found.se or 0.0, found.low, found.high)


def _bootstrap_estimate(marker: Marker, level: float, resamples: int, seed: int) -> Estimate:
    purpose = "The bootstrap"
    evidence, z = marker.evidence, critical_value(level)
    units = resampling.Units.of(marker.steps(purpose), marker.source.rows)
    replicates = units.areas(resamples, seed, track)
    acceleration = marker.linearized_auc(purpose).acceleration()
    limits = resampling.auc_limits(evidence, replicates, acceleration, z)
    method = "bootstrap+newcombe" if evidence.uses_newcombe else "bootstrap"
    return Estimate(evidence.auc, *limits, float(replicates.std(ddof=1)), level, method)


def auc_estimate(marker: Marker, level: float, method: str, resamples: int, seed: int) -> Estimate:
    level = LEVEL.checked(level)
    AUC_METHOD.checked(method)
    if method == "bootstrap":
        return _bootstrap_estimate(marker, level, resamples, seed)
    evidence = marker.evidence
    if method == "auto":
        return default_estimate(evidence, level)
    if method == "delong":
        return _wald_estimate(evidence.auc, evidence.variance, level, method)
    if method == "logit":
        if not evidence.uses_logit:
            raise UndefinedError(
                f"{_NO_VARIANCE}, so the logit interval does not exist. {_USE_AUTO}", "method"
            )
        low, high = intervals.logit_limits(evidence.auc, evidence.se, critical_value(level))
        return Estimate(evidence.auc, low, high, evidence.se, level, method)
    marker.require_independent(f"The {method_name(method)} interval", _USE_AUTO)
    return summary_estimate(evidence.auc, *marker.sizes, level, method)


def hypothesis(subject: str, null: str, alternative: str) -> str:
    against = {"two-sided": "two-sided", "greater": "against greater", "less": "against less"}
    return f"{subject} = {null}, {against[alternative]}"


def _mann_whitney_z(marker: Marker, reference: float, alternative: str) -> float | None:
    marker.require_independent("The Mann-Whitney test", _USE_AUTO)
    if reference != 0.5:
        raise InputError(
            f"The Mann-Whitney test is only of an AUC of 0.5, not {reference:g}. {_USE_AUTO}",
            "reference",
        )
    summary = marker.source.summary()
    if summary.n_distinct == 1:
        return None
    correction = math.fsum(marker.source.map_ranges(areas.tie_correction))
    return areas.mann_whitney_z(summary, correction, alternative)


def default_test(evidence: EstimatedAuc, reference: float, alternative: str) -> Test:
    """Return the test that inverts `default_estimate`."""
    z = evidence.statistic(REFERENCE.checked(reference))
    stated = hypothesis("AUC", f"{reference:g}", ALTERNATIVE.checked(alternative))
    return Test(z, p_value(z, alternative), evidence.method, stated)


def auc_test(marker: Marker, reference: float, alternative: str, method: str) -> Test:
    reference = REFERENCE.checked(reference)
    ALTERNATIVE.checked(alternative)
    check_choice("method", method, TEST_METHODS)
    if method == "auto":
        return default_test(marker.evidence, reference, alternative)
    if method == "mann-whitney":
        z = _mann_whitney_z(marker, reference, alternative)
    else:
        evidence = marker.evidence
        z = (evidence.auc - reference) / evidence.se if evidence.se else None
    stated = hypothesis("AUC", f"{reference:g}", alternative)
    if z is None:
        note = f"{_NO_VARIANCE}, so this test is undefined. {_USE_AUTO}"
        return Test(None, None, method, stated, notes=(note,))
    return Test(z, p_value(z, alternative), method, stated)
