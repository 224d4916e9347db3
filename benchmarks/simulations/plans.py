"""A default plan for a width must reach it in 40% of studies, analysed as a user would."""

import math
from statistics import NormalDist

import numpy as np

import rocwise as rw
from simulations.standard import Part, Standard, grid, happened

PLANNED_WIDTH = Standard(0.40)


def _narrow(estimate, plan):
    aim = plan.assumptions.get("width", plan.width)
    return estimate is not None and estimate.high - estimate.low <= aim


def _positives(rng, plan):
    prevalence = plan.assumptions.get("prevalence")
    return plan.n_positive if prevalence is None else int(rng.binomial(plan.n_total, prevalence))


def one_auc(rng, auc, aim, allocation):
    plan = rw.plan.width(auc=auc, **dict([aim, allocation]))
    shift = math.sqrt(2) * NormalDist().inv_cdf(auc)
    while True:
        m = _positives(rng, plan)
        truth = np.arange(plan.n_total) < m
        enough = min(m, plan.n_total - m) >= 2
        interval = rw.roc(truth, rng.normal(shift * truth)).interval() if enough else None
        yield {"planned width reached": happened(_narrow(interval, plan), PLANNED_WIDTH)}


def accuracy(rng, shares, aim, allocation):
    assumed = dict(zip(("sensitivity", "specificity"), shares, strict=True))
    plan = rw.plan.accuracy(**assumed, **dict([aim, allocation]))
    while True:
        m = _positives(rng, plan)
        n = plan.n_total - m
        tp, tn = rng.binomial((m, n), [share or 0.5 for share in shares]).tolist()
        table = rw.confusion(tp=tp, fn=m - tp, fp=n - tn, tn=tn)
        met = all(_narrow(getattr(table, name), plan) for name in assumed if assumed[name])
        yield {"planned width reached": happened(met, PLANNED_WIDTH)}


def followed_cohort(rng, size, hazard, dependence):
    """Right risks at time 1, censored at this hazard, times `dependence` for each SD of risk."""
    deviates = rng.standard_normal(size)
    risk = 1 / (1 + np.exp(1.2 - 1.3 * deviates))
    event = rng.exponential(size=size) / -np.log1p(-risk)
    censoring = rng.exponential(size=size) / (hazard * dependence**deviates)
    time = np.minimum(event, censoring)
    return rw.risk(event <= censoring, risk, time=time, horizon=1, thresholds=0.2)


def censored_validation(rng, measure, *censoring):
    """Each study has a pilot of its own, and `measure` decides its size."""
    aims = {"auc": 0.07, "slope": 0.35, "observed_expected": 0.2}
    widths = {f"{name}_width": aim if name == measure else 0.9 for name, aim in aims.items()}
    while True:
        plan = rw.plan.validation(pilot=followed_cohort(rng, 1000, *censoring), **widths)
        (model,) = followed_cohort(rng, plan.n_total, *censoring).models.values()
        found = getattr(model, measure)
        met = found.high - found.low <= aims[measure]
        yield {"planned width reached": happened(met, PLANNED_WIDTH)}


def _never(*_):
    return False


EQUAL, FEW_NEGATIVES, COHORT = ("ratio", 1), ("ratio", 0.1), ("prevalence", 0.1)
TENTH = ("width", 0.1)
AIMS = [TENTH, ("width", 0.2), ("n_positive", 40)]
RATES = [(0.99, None), (0.95, None), (0.8, None), (0.9, 0.9), (0.85, 0.98)]

PARTS = {
    "plan-width": Part(
        one_auc,
        [
            *grid([0.6, 0.8, 0.9, 0.95, 0.98], AIMS, [EQUAL, FEW_NEGATIVES, COHORT]),
            *grid([0.7, 0.9, 0.99], [("width", 0.05)], [EQUAL, ("ratio", 0.5)]),
        ],
        _never,
        quick=dict.fromkeys([(0.98, TENTH, EQUAL), (0.9, TENTH, FEW_NEGATIVES)], math.inf),
    ),
    "plan-validation": Part(
        censored_validation,
        grid(["auc", "slope", "observed_expected"], [0.4, 1.0], [1, 1.5]),
        _never,
        batch=100,
        most=600,
    ),
    "plan-accuracy": Part(
        accuracy,
        grid(RATES, AIMS, [EQUAL, COHORT]),
        _never,
        # Buderer's size is kept at an exact chance of as little as 40%, which takes many to show.
        most=40_000,
        quick=dict.fromkeys(
            [((0.99, None), TENTH, EQUAL), ((0.95, None), AIMS[2], EQUAL)], math.inf
        ),
    ),
}
