"""A study of the planned size passes at the planned power, and a claim at its bound seldom does."""

import math
from statistics import NormalDist

import numpy as np

import rocwise as rw
from simulations.standard import GATE_AT_MARGIN, Part, Standard, grid, happened

NORMAL = NormalDist()
SHIFT, CUTOFF, THRESHOLD = 1.5, 0.5, 0.3


def planned(rng, sensitivity, specificity, power):
    """Each rate is its true value and its goal, or None."""
    rates = {k: x for k, x in (("sensitivity", sensitivity), ("specificity", specificity)) if x}
    goal = {name: least for name, (_, least) in rates.items()}
    assumed = {name: true for name, (true, _) in rates.items()}
    plan = rw.plan.goal(**assumed, **{f"min_{k}": x for k, x in goal.items()}, power=power)
    truth = np.arange(plan.n_total) < plan.n_positive
    right = np.where(truth, assumed.get("sensitivity", 0.5), assumed.get("specificity", 0.5))
    # Both shares are held, so the power may miss the plan's neither way.
    passes, fails = (Standard(x, by_chance=True) for x in (plan.power, 1 - plan.power))
    while True:
        calls = (rng.random(len(truth)) < right) == truth
        passed = rw.analyze(truth, calls.astype(int), cutoff=1, goal=goal).passed
        yield {
            f"passes, planned {plan.power:.1%}": happened(passed, passes),
            f"fails, planned {1 - plan.power:.1%}": happened(not passed, fails),
        }


def _population(shift):
    """Return the true measures of N(shift, 1) against N(0, 1), at a prevalence of a half."""
    sensitivity, specificity = NORMAL.cdf(shift - CUTOFF), NORMAL.cdf(CUTOFF)
    x = np.linspace(-9, 11, 4001)
    positives, negatives = (np.exp(-((x - mean) ** 2) / 2) for mean in (shift, 0))
    share = positives / (positives + negatives)
    at = math.log(THRESHOLD / (1 - THRESHOLD)) / shift + shift / 2
    odds = THRESHOLD / (1 - THRESHOLD)
    return {
        "auc": NORMAL.cdf(shift / math.sqrt(2)),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": sensitivity / (sensitivity + 1 - specificity),
        "brier": float(np.average(share * (1 - share), weights=positives + negatives)),
        "net_benefit": (NORMAL.cdf(shift - at) - odds * NORMAL.cdf(-at)) / 2,
    }


def _observed(result, where=lambda claim: True):
    return {
        f"{'margin' if x.against else 'goal'} on {x.measure} holds": happened(
            x.verdict != "met", GATE_AT_MARGIN
        )
        for x in filter(where, result.claims)
    }


def at_the_bound(rng, analysis, size, old_shift):
    """Each goal is the new score's true value, and each margin its true loss against the old."""
    new, old = _population(SHIFT), _population(old_shift)
    measures = ["brier", "net_benefit"] if analysis == "risk" else ["auc", "sensitivity", "ppv"]
    claims = {
        "goal": {name: new[name] for name in measures},
        "margin": {name: abs(old[name] - new[name]) for name in measures},
    }
    while True:
        truth = rng.random(size) < 0.5
        noise = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], size).T
        shifts = np.array([[SHIFT], [old_shift]])
        scores = noise + shifts * truth
        if analysis == "risk":
            risks = 1 / (1 + np.exp(shifts**2 / 2 - shifts * scores))
            named = dict(zip(("new", "old"), risks, strict=True))
            yield _observed(rw.risk(truth, named, thresholds=[THRESHOLD], **claims))
        else:
            named = dict(zip(("new", "old"), scores, strict=True))
            yield _observed(rw.compare(truth, named, cutoff=CUTOFF, **claims))


def one_group_at_the_bound(rng, size):
    """The worst case of `each_group`: one group is at the bound, and the other far better."""
    group = np.arange(3 * size) < size
    goal = {"auc": _population(SHIFT)["auc"]}
    while True:
        truth = rng.random(len(group)) < 0.5
        score = rng.normal(np.where(group, SHIFT, 3) * truth)
        passed = rw.compare_groups(truth, score, by=group, goal=goal, each_group=True).passed
        yield {"goal in each group holds": happened(not passed, GATE_AT_MARGIN)}


def _never(*_):
    return False


PARTS = {
    "claims-power": Part(
        planned,
        [((0.9, 0.8), None, 0.8), ((0.9, 0.8), (0.85, 0.75), 0.9), (None, (0.98, 0.9), 0.8)],
        _never,
        most=2000,
    ),
    "claims-bound": Part(at_the_bound, grid(["compare", "risk"], [80, 400], [1.8]), _never),
    "claims-groups": Part(one_group_at_the_bound, grid([60, 300]), _never),
}
