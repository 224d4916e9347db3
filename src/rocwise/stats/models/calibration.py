"""How well predicted probabilities match what happened."""

from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats, Mask
from rocwise.core.source import Stratum
from rocwise.stats.models import likelihood
from rocwise.stats.models.algebra import serial_algebra
from rocwise.stats.models.logistic import Regression

# A probability of exactly 0 or 1 has no log odds, and is moved this far from the end at most.
NEAR_THE_END = 1e-3


class Recalibration(NamedTuple):
    """The calibration intercept and slope, each as a value and its standard error."""

    intercept: tuple[float, float]
    slope: tuple[float, float] | None


def brier_score(risk: Floats, positive: Mask, weight: Floats | None) -> float:
    return float(np.average(np.square(risk - positive), weights=weight))


def _log_odds(risk: Floats) -> Floats:
    inside = (risk > 0) & (risk < 1)
    lowest = risk.min(where=inside, initial=NEAR_THE_END)
    risk = risk.clip(lowest, risk.max(where=inside, initial=1 - NEAR_THE_END))
    log_odds: Floats = np.log(risk) - np.log1p(-risk)
    return log_odds


def recalibrate(risk: Floats, positive: Mask, design: Stratum) -> Recalibration:
    """Regress the outcome on the predicted log odds (Cox 1958).

    The intercept is fitted with the slope held at 1, which may be far from true, so its variance
    is the sandwich. There is no slope if the predictions are all equal, or separate the classes.
    """
    regression = Regression([_log_odds(risk)], positive, design)
    with serial_algebra():
        blocks = regression.blocks(np.arange(len(risk)))
        level = regression.coefficients(blocks, regression.refit_intercept(blocks), robust=True)
        fit, slope = likelihood.maximise(blocks, np.zeros(2)), None
        if fit.free.all() and not fit.separated:
            line = regression.coefficients(blocks, fit)
            slope = float(line.values[1]), float(line.errors[1])
    return Recalibration((float(level.values[0]), float(level.errors[0])), slope)


def grouped(risk: Floats, positive: Mask, weight: Floats | None) -> tuple[Floats, Floats]:
    """Return the mean prediction and the share of positives in up to ten groups of equal size."""
    count = int(np.clip(len(risk) // 20, 3, 10))
    edges = np.quantile(risk, np.arange(1, count) / count, method="lower")
    group = edges.searchsorted(risk)
    weight = np.ones(len(risk)) if weight is None else weight
    mass, predicted, observed = (np.bincount(group, weight * each) for each in (1, risk, positive))
    held = mass > 0
    return predicted[held] / mass[held], observed[held] / mass[held]
