"""Models fitted by `fit`."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

import rocwise as rw
from simulations.populations import (
    QUANTILES,
    outcome,
    shift,
)
from simulations.standard import (
    Part,
    covers,
    grid,
)


def model(rng, size, auc, n_predictors):
    """The truth is that of the logistic model fitted to all rows, on new normal predictors."""
    truth, mean = outcome((size, size)), np.full(n_predictors, shift(auc) / math.sqrt(n_predictors))
    normal = ndtri(QUANTILES[50::100])
    while True:
        found = rw.fit(truth, rng.normal(truth[:, None] * mean)).models["logistic"]
        estimates = list(found.coefficients.values())
        intercept, *slopes = (each.value for each in estimates)
        gap, spread = mean @ slopes, np.linalg.norm(slopes)
        log_odds = intercept + np.r_[gap + spread * normal, spread * normal]
        offset = brentq(lambda at, log_odds=log_odds: expit(log_odds + at).mean() - 0.5, -99, 99)
        yield {
            "Fit: AUC over folds": covers(found.auc, ndtr(gap / spread / math.sqrt(2))),
            "Fit: coefficient": covers(estimates[1], mean[0]),
            "Fit: sensitivity at 0.5": covers(
                found.operating_point.sensitivity, ndtr((intercept + gap) / spread)
            ),
            "Fit: calibration slope": covers(found.calibration.slope, gap / spread**2),
            "Fit: calibration intercept": covers(found.calibration.intercept, offset),
        }


PARTS = {"model": Part(model, grid([30, 150], [0.65, 0.85], [1, 5]), lambda size, *_: size >= 100)}
