"""Intervals and tests of one AUC, by named method."""

import math
from dataclasses import replace
from functools import partial

from rocwise.analyses.common.estimate import Estimate, Test
from rocwise.core.errors import InputError, UndefinedError, check_choice
from rocwise.document import Calculator
from rocwise.options.inference import ALTERNATIVE, AUC_METHOD, LEVEL, REFERENCE
from rocwise.render.progress import track
from rocwise.samples.marker import Marker
from rocwise.stats.curves import auc as areas
from rocwise.stats.curves import auc_intervals as intervals
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference import method as named
from rocwise.stats.inference import resampling
from rocwise.stats.inference.method import Component, Method
from rocwise.stats.inference.normal import critical_value, p_value
from rocwise.stats.inference.recipe import LARGEST_Z, LOGIT, Estimated, SmallSample, Uncertainty

TEST_METHODS = ("auto", "textbook", "delong", "mann-whitney")

HANLEY_MCNEIL = Method(
    Component(
        "hanley-mcneil", "Hanley-McNeil", "Hanley and McNeil's interval (Hanley and McNeil 1982)"
    )
)
_NO_VARIANCE = "The estimated variance is zero"
_USE_AUTO = 'Use `method` "auto".'


def _wald_estimate(found: Estimated, level: float, how: Method | None = None) -> Estimate:
    z = critical_value(level)
    how = how or found.how(z)
    note = f"{_NO_VARIANCE}, so the {how.label} interval has no width and means nothing."
    notes = () if found.se else (note,)
    return Estimate.by(how, found.value, found.limits(z), found.se, level, notes)


def summary_estimate(auc: float, m: float, n: float, level: float, method: str) -> Estimate:
    """Return the "hanley-mcneil" or "newcombe" interval, which need only the AUC and sizes."""
    if method == "hanley-mcneil":
        spread = Uncertainty(intervals.hanley_mcneil_variance(auc, m, n))
        return _wald_estimate(Estimated(auc, spread, within=(0.0, 1.0)), level, HANLEY_MCNEIL)
    limits = intervals.newcombe_limits(auc, m, n, critical_value(level))
    se = math.sqrt(intervals.newcombe_variance(auc, m, n))
    return Estimate.by(Method(named.NEWCOMBE), auc, limits, se, level)


def calculator(auc: float, m: int, n: int, level: float) -> Calculator:
    found = summary_estimate(auc, m, n, level, "hanley-mcneil")
    return Calculator(auc, m, n, level, found.se or 0.0, found.low, found.high)


def _bootstrap_estimate(marker: Marker, level: float, resamples: int, seed: int) -> Estimate:
    purpose = "The bootstrap"
    found = marker.evidence.estimated
    units = resampling.Units.of(marker.steps(purpose), marker.source.rows)
    replicates = units.replicates(resamples, seed, track)
    acceleration = marker.linearized_auc(purpose).acceleration()
    limits = partial(resampling.bca_limits, replicates, found.value, acceleration)
    found = found.bootstrap(SmallSample(named.BCA, limits), float(replicates.var(ddof=1)))
    return Estimate.of(found, level)


def auc_estimate(marker: Marker, level: float, method: str, resamples: int, seed: int) -> Estimate:
    level = LEVEL.checked(level)
    AUC_METHOD.checked(method)
    if method == "bootstrap":
        return _bootstrap_estimate(marker, level, resamples, seed)
    evidence = marker.evidence
    if method == "auto":
        return replace(Estimate.of(evidence, level), term=evidence)
    if method in ("textbook", "delong"):
        return _wald_estimate(evidence.textbook(), level)
    if method == "logit":
        if not evidence.uses_logit:
            raise UndefinedError(
                f"{_NO_VARIANCE}, so the logit interval does not exist. {_USE_AUTO}", "method"
            )
        return Estimate.of(evidence.textbook().textbook(LOGIT), level)
    label = named.NEWCOMBE.label if method == "newcombe" else HANLEY_MCNEIL.label
    marker.require_independent(f"The {label} interval", _USE_AUTO)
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
    """Return the test that inverts the default interval."""
    z = evidence.statistic(REFERENCE.checked(reference))
    stated = hypothesis("AUC", f"{reference:g}", ALTERNATIVE.checked(alternative))
    how = evidence.how(min(abs(z), LARGEST_Z))
    return Test(z, p_value(z, alternative), how.name, stated, how=how)


def _classic_test(
    z: float | None, method: str, how: Method | None, reference: float, alternative: str
) -> Test:
    stated = hypothesis("AUC", f"{reference:g}", ALTERNATIVE.checked(alternative))
    if z is None:
        note = f"{_NO_VARIANCE}, so this test is undefined. {_USE_AUTO}"
        return Test(None, None, method, stated, notes=(note,))
    return Test(z, p_value(z, alternative), method, stated, how=how)


def textbook_test(evidence: EstimatedAuc, reference: float, alternative: str) -> Test:
    """Return Wald's test on the classic variance."""
    classic, reference = evidence.textbook(), REFERENCE.checked(reference)
    z, how = classic.statistic(reference) if classic.se else None, classic.how(0)
    return _classic_test(z, how.name, how, reference, alternative)


def auc_test(marker: Marker, reference: float, alternative: str, method: str) -> Test:
    reference = REFERENCE.checked(reference)
    ALTERNATIVE.checked(alternative)
    check_choice("method", method, TEST_METHODS)
    if method == "mann-whitney":
        z = _mann_whitney_z(marker, reference, alternative)
        return _classic_test(z, method, None, reference, alternative)
    test = default_test if method == "auto" else textbook_test
    return test(marker.evidence, reference, alternative)
