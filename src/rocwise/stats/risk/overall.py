"""Measures that are means over the rows: observed over expected, and the Brier score."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rocwise.core.arrays import Floats, Mask
from rocwise.stats.cutoffs.proportions import WILSON, wilson_limits
from rocwise.stats.inference.method import Component
from rocwise.stats.inference.recipe import (
    LOG,
    LOGIT,
    Estimated,
    Limits,
    Link,
    SmallSample,
    Uncertainty,
)
from rocwise.stats.risk.outcomes import Outcomes

# Under this mean risk, the moments of a ratio to it overflow.
_NO_RISK = 1e-50

BINOMIAL = Component(
    "binomial", "binomial variance", "the binomial variance of the positives (Riley et al. 2021)"
)


def _log_of_rest(value: float) -> float:
    return -math.log1p(-value)


def _from_log_of_rest(value: float) -> float:
    return 1 - LOG.back(-value)


def _slope_of_rest(value: float) -> float:
    return 1 / (1 - value)


# The scaled Brier score is one minus a ratio.
_LOG_OF_REST = Link(
    _log_of_rest, _from_log_of_rest, _slope_of_rest, (-math.inf, 1.0), LOG.intervals
)


def observed_expected(outcomes: Outcomes, risk: Floats) -> Estimated | None:
    """Return the positives over the sum of the risks, unless that is zero."""
    carry, share, censored = outcomes.carry, outcomes.prevalence, outcomes.factor is not None
    # A censored row has a risk too, so the expected number takes no weights for censoring.
    expected = float(risk.sum()) if censored else outcomes.sum(risk)
    if expected < _NO_RISK * outcomes.total:
        return None
    ratio = share * outcomes.total / expected
    if outcomes.textbook and outcomes.is_simple:
        variance = ratio * ratio * (1 - share) / outcomes.sizes[0]
        return Estimated(ratio, Uncertainty(variance, source=BINOMIAL), LOG)
    due: Floats | float = ratio * risk
    if carry is not None:
        of_risks, due = (share - ratio * risk) / expected, share
        outcomes = replace(outcomes, carry=lambda influence: carry(influence) + of_risks)
    return Estimated(ratio, outcomes.uncertainty(lambda each: (each - due) / expected), LOG)


def _squared_errors(risk: Floats, positive: Mask) -> Floats:
    errors: Floats = risk - positive
    return np.square(errors, out=errors)


def brier_scores(outcomes: Outcomes, risk: Floats) -> tuple[Estimated, Estimated]:
    """Return Brier's (1950) score, and one less its ratio to that of the prevalence alone."""
    total, share = outcomes.total, outcomes.prevalence
    brier = min(1.0, outcomes.sum(_squared_errors(risk, outcomes.positive)) / total)
    null = share * (1 - share)

    def influence(positive: Mask) -> Floats:
        return (_squared_errors(risk, positive) - brier) / total

    def scaled_influence(positive: Mask) -> Floats:
        alone = np.square(positive - share)
        found: Floats = (alone * (brier / null) - _squared_errors(risk, positive)) / (null * total)
        return found

    plain = Estimated(brier, outcomes.uncertainty(influence), LOGIT)
    scaled = Estimated(1 - brier / null, outcomes.uncertainty(scaled_influence), _LOG_OF_REST)
    if outcomes.textbook:
        return plain.textbook(), scaled.textbook()
    if 0 < brier < 1:
        return plain, scaled
    # Risks of 0 and 1 that were all right, or all wrong: the score is a share of errors.
    errors = partial(wilson_limits, brier, sum(outcomes.sizes))

    def scaled_errors(z: float) -> Limits:
        low, high = errors(z)
        return 1 - high / null, 1 - low / null

    return (
        replace(plain, small_sample=SmallSample(WILSON, errors)),
        replace(scaled, small_sample=SmallSample(WILSON, scaled_errors)),
    )


def brier_difference(outcomes: Outcomes, first: Floats, second: Floats) -> Estimated:
    def gaps(positive: Mask) -> Floats:
        return _squared_errors(first, positive) - _squared_errors(second, positive)

    value = outcomes.sum(gaps(outcomes.positive)) / outcomes.total
    found = outcomes.uncertainty(lambda each: (gaps(each) - value) / outcomes.total)
    return Estimated(value, found, within=(-1.0, 1.0))
