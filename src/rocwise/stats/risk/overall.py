"""Measures that are means over the rows: observed over expected, and the Brier score."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats, Mask
from rocwise.stats.allowance import Limits
from rocwise.stats.risk.outcomes import Outcomes, Spread

# Under this mean risk, the moments of a ratio to it overflow.
_NO_RISK = 1e-50


class RiskMeasure(NamedTuple):
    """An estimate, its error, the name of its interval and the values that it can take."""

    value: float
    spread: Spread
    method: str = "score"
    within: Limits = (-math.inf, math.inf)

    def limits(self, z: float) -> Limits:
        return self.spread.limits(self.value, z, self.within)


def observed_expected(outcomes: Outcomes, risk: Floats) -> RiskMeasure | None:
    """Return the positives over the sum of the risks, unless that is zero."""
    carry, share = outcomes.carry, outcomes.prevalence
    # A censored row has a risk too, so the expected number takes no weights for censoring.
    if (expected := replace(outcomes, factor=None).sum(risk)) < _NO_RISK * outcomes.total:
        return None
    ratio = share * outcomes.total / expected
    due: Floats | float = ratio * risk
    if carry is not None:
        of_risks, due = (share - ratio * risk) / expected, share
        outcomes = replace(outcomes, carry=lambda pulls: carry(pulls) + of_risks)
    spread = outcomes.spread(lambda positive: (positive - due) / expected, skewed=True)
    if outcomes.fixed_classes:
        # Only the denominator varies, so the error is in proportion to the ratio.
        spread = spread._replace(step=spread.step + 2 * spread.variance / ratio)
    return RiskMeasure(ratio, spread, within=(0, math.inf))


def _squared_errors(risk: Floats, positive: Mask) -> Floats:
    errors: Floats = risk - positive
    return np.square(errors, out=errors)


def brier_scores(outcomes: Outcomes, risk: Floats) -> tuple[RiskMeasure, RiskMeasure]:
    """Return Brier's (1950) score, and one less its ratio to that of the prevalence alone."""
    total, share = outcomes.total, outcomes.prevalence
    brier = outcomes.sum(_squared_errors(risk, outcomes.positive)) / total
    null = share * (1 - share)

    def pull(positive: Mask) -> Floats:
        return (_squared_errors(risk, positive) - brier) / total

    def scaled_pull(positive: Mask) -> Floats:
        alone = np.square(positive - share)
        pulls: Floats = (alone * (brier / null) - _squared_errors(risk, positive)) / (null * total)
        return pulls

    spreads = [outcomes.spread(each, skewed=True) for each in (pull, scaled_pull)]
    if not brier:
        # Risks of 0 and 1 that were all right: the score is a share of unseen errors.
        step = 1 / sum(outcomes.sizes)
        spreads = [spreads[0]._replace(step=step), spreads[1]._replace(step=-step / null)]
    return (
        RiskMeasure(brier, spreads[0], within=(0, 1)),
        RiskMeasure(1 - brier / null, spreads[1], within=(-math.inf, 1)),
    )


def brier_difference(outcomes: Outcomes, first: Floats, second: Floats) -> RiskMeasure:
    def gaps(positive: Mask) -> Floats:
        return _squared_errors(first, positive) - _squared_errors(second, positive)

    value = outcomes.sum(gaps(outcomes.positive)) / outcomes.total
    spread = outcomes.spread(lambda each: (gaps(each) - value) / outcomes.total)
    # A few large gaps of either sign make the sample's skew mere noise, so it is not used here.
    df = min(spread.allowance.df, max(1.0, min(outcomes.sizes) - 1))
    spread = spread._replace(allowance=spread.allowance._replace(df=df))
    return RiskMeasure(value, spread, "t", within=(-1, 1))
