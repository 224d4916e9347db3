"""Predicted risks: every measure, the curve, and the differences of two models."""

from functools import cache

import numpy as np
from scipy.special import expit, log_ndtr, logit, ndtr

import rocwise as rw
from simulations.standard import (
    EQUAL_DIFFER,
    STANDARD,
    Observation,
    Part,
    covers,
    happened,
)

# The true log odds, given the predicted ones less their mean.
SHAPES = {
    "right": lambda x: x,
    "overfitted": lambda x: 0.38 * x,
    "timid": lambda x: 1.7 * x + 0.5,
    "bent": lambda x: 0.8 * x + 0.2 * x * x - 0.3,
    "wavy": lambda x: x + 0.5 * np.sin(1.5 * x),
    "steep": lambda x: log_ndtr(x) - log_ndtr(-x),
    "ceiling": lambda x: 2 * np.tanh(x / 1.5),
}
NOISE = 0.6  # That of the second model's log odds around the first's.
VERIFIED = 0.1  # The share of low risks that a two-phase study follows up.


def thresholds_for(mean):
    return [round(float(expit(mean + shift)), 3) for shift in (-1, 1.5)]


@cache
def truths(shape, mean, sd):
    """Return the population's measures, by summing over a fine grid."""
    z = np.arange(-6, 6, 0.0005)
    density = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()
    x = mean + sd * z
    risk, true = expit(x), expit(mean + SHAPES[shape](sd * z))
    share, terms, line, shift = density @ true, np.array([np.ones(len(x)), x]), np.zeros(2), 0.0
    for _ in range(30):
        fitted, level = expit(line @ terms), expit(x + shift)
        information = (terms * density * fitted * (1 - fitted)) @ terms.T
        line += np.linalg.solve(information, terms @ (density * (true - fitted)))
        shift += density @ (true - level) / (density @ (level * (1 - level)))
    noise, chance = np.polynomial.hermite_e.hermegauss(21)
    other = expit(x[:, None] + NOISE * noise)
    brier = density @ (risk * risk - 2 * risk * true + true)
    second = density @ ((other * other - 2 * other * true[:, None]) @ chance / chance.sum() + true)
    gains = {at: density * (true - (1 - true) * at / (1 - at)) for at in thresholds_for(mean)}
    return {
        "prevalence": share,
        "intercept": shift,
        "slope": line[1],
        "observed_expected": share / (density @ risk),
        "brier": brier,
        "scaled_brier": 1 - brier / (share * (1 - share)),
        "brier difference": brier - second,
        "benefit": {at: gain @ (risk >= at) for at, gain in gains.items()},
        "second": {at: gain @ ndtr((x - logit(at)) / NOISE) for at, gain in gains.items()},
    }


def draw(rng, n, shape, mean, sd, sampling):
    """Return outcomes, predicted log odds, and the options of the sampling design."""
    pool = int(n / truths(shape, mean, sd)["prevalence"]) if sampling == "case-control" else n
    options, latent = {}, rng.normal(size=(2, pool))
    if sampling.endswith("sites"):
        sizes = rng.lognormal(size=20) if sampling == "unequal sites" else np.ones(12)
        site = rng.choice(len(sizes), n, p=sizes / sizes.sum())
        latent = np.sqrt(0.9) * latent + np.sqrt(0.1) * rng.normal(size=(2, len(sizes)))[:, site]
        options["cluster"] = site
    x = mean + sd * latent[0]
    truth = ndtr(latent[1]) < expit(mean + SHAPES[shape](x - mean))
    kept = np.ones(len(x), dtype=bool)
    if sampling == "case-control":
        kept = np.where(truth, truth.cumsum(), (~truth).cumsum()) <= n // 2
        options["prevalence"] = truths(shape, mean, sd)["prevalence"]
    elif sampling == "two-phase":
        chance = np.where(latent[0] > 0.5, 1, VERIFIED)
        kept = rng.random(n) < chance
        options["sample_weight"] = 1 / chance[kept]
    return truth[kept], x[kept], options


def validations(rng, n, shape, mean, sd, sampling="cohort"):
    true, thresholds = truths(shape, mean, sd), thresholds_for(mean)
    while True:
        truth, x, options = draw(rng, n, shape, mean, sd, sampling)
        if min(truth.sum(), (~truth).sum()) < 2:
            continue
        model = rw.risk(truth, expit(x), thresholds=thresholds, **options).models["risk"]
        names = ("intercept", "slope", "observed_expected", "brier", "scaled_brier")
        found = {f"Risk, {name}": covers(getattr(model, name), true[name]) for name in names}
        for side, at in zip(("low", "high"), thresholds, strict=True):
            found[f"Net benefit, {side} threshold"] = covers(
                model.net_benefit[at], true["benefit"][at]
            )
        # The mean along the curve, whose width is measured at its middle.
        curve = model.calibration_curve
        real = expit(mean + SHAPES[shape](logit(curve.predicted) - mean))
        held = np.mean((curve.low <= real) & (real <= curve.high))
        at = len(real) // 2
        error, width = curve.observed[at] - real[at], curve.high[at] - curve.low[at]
        yield found | {"Calibration curve": Observation(held, STANDARD, error, width)}


def differences(rng, n, shape, mean, sd, sampling="cohort", equal=False):
    """The second model is the first with noise. If they are `equal`, each has its own."""
    true, at = truths(shape, mean, sd), thresholds_for(mean)[1]
    while True:
        truth, x, options = draw(rng, n, shape, mean, sd, sampling)
        if min(truth.sum(), (~truth).sum()) < 2:
            continue
        noise = NOISE * rng.normal(size=(2, len(x)))
        risks = {"first": expit(x + equal * noise[0]), "second": expit(x + noise[1])}
        # Two thresholds this close spare the decision curve between them.
        (pair,) = rw.risk(truth, risks, thresholds=[at, at + 1e-6], **options).pairs
        brier, benefit = pair.brier, pair.net_benefit[at]
        if equal:
            yield {
                "Equal Brier scores do not differ": happened(brier.p_value >= 0.05, EQUAL_DIFFER),
                "Equal net benefits do not differ": happened(benefit.p_value >= 0.05, EQUAL_DIFFER),
            }
        else:
            gap = true["benefit"][at] - true["second"][at]
            yield {
                "Difference in Brier score": covers(brier.difference, true["brier difference"]),
                "Difference in net benefit": covers(benefit.difference, gap),
            }


def added_marker(rng, n, n_baseline, effect):
    """The truth is that of the two models fitted to all rows, on 20,000 new ones."""
    slopes = np.r_[np.full(n_baseline, 1 / np.sqrt(n_baseline)), effect]
    later = rng.normal(size=(20_000, len(slopes)))
    true = expit(later @ slopes - 1)
    baseline = [f"x{place + 1}" for place in range(n_baseline)]
    while True:
        table = rng.normal(size=(n, len(slopes)))
        truth = rng.random(n) < expit(table @ slopes - 1)
        fit = rw.fit(truth, table, baseline=baseline, thresholds=0.3)
        full, base = fit.predict(later).to_numpy().T
        brier = np.mean((full - true) ** 2 - (base - true) ** 2)
        benefit = np.mean((1.0 * (full >= 0.3) - (base >= 0.3)) * (true - (1 - true) * 3 / 7))
        added = fit.added_value["logistic"]
        yield {
            "Fit: added Brier score over folds": covers(added.brier.difference, brier),
            "Fit: added net benefit over folds": covers(added.net_benefit[0.3].difference, benefit),
        }


def is_large(n, shape, mean, sd, sampling="cohort", *_):
    share = 0.5 if sampling == "case-control" else truths(shape, mean, sd)["prevalence"]
    return sampling in ("cohort", "case-control") and n * min(share, 1 - share) >= 100


# These played no part in choosing a rule.
FRESH = [
    (150, "bent", -2, 2),
    (300, "timid", 1, 0.8),
    (400, "overfitted", -2.5, 1.5, "case-control"),
    (900, "wavy", -1, 1.2, "equal sites"),
    (2500, "bent", -2, 1, "two-phase"),
]
PARTS = {
    "risk": Part(
        validations,
        [
            (50, "right", -1, 1.5),
            (60, "right", 0, 4),
            (100, "overfitted", -1, 3),
            (500, "right", -4.5, 1.2),
            (200, "timid", -2, 1),
            (1000, "overfitted", -1, 3),
            (1000, "bent", -1.5, 1.3),
            (1000, "wavy", -1, 1.5),
            (5000, "ceiling", -2, 1.5),
            (80, "steep", 0, 2),
            (30_000, "ceiling", -1, 1.3),
            (200, "bent", -3, 1.3, "case-control"),
            (80, "right", -4.5, 1.5, "case-control"),
            (200, "overfitted", -4, 2, "case-control"),
            (600, "right", -1.5, 1.3, "unequal sites"),
            (1500, "right", -3, 1.3, "two-phase"),
            *FRESH,
        ],
        is_large,
        quick={(1000, "overfitted", -1, 3): 1.15},
        batch=200,
        most=1200,
        fresh=FRESH,
    ),
    "risk-differences": Part(
        differences,
        [
            (50, "right", -1, 1.5),
            (500, "right", -4.5, 1.2),
            (1000, "overfitted", -1, 3),
            (200, "right", -3, 1.3, "case-control"),
            (80, "right", -4.5, 1.5, "case-control"),
            (600, "right", -1.5, 1.3, "unequal sites"),
            (1500, "right", -3, 1.3, "two-phase"),
            (50, "right", -1, 1.5, "cohort", True),
            (500, "right", -4.5, 1.2, "cohort", True),
            *FRESH,
        ],
        is_large,
        batch=200,
        most=400,
        fresh=FRESH,
    ),
    "risk-added-value": Part(
        added_marker,
        [(100, 2, 0), (100, 6, 0.8), (400, 3, 0.4), (6000, 3, 0), (6000, 3, 0.3)],
        lambda n, *_: n >= 400,
        batch=150,
        most=150,
    ),
}
