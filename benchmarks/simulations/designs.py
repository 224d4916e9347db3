"""Clustered and weighted rows.

A sampler returns the outcome, two independent standard normal noises and the data options.
"""

import math
from functools import partial

import numpy as np
from scipy.special import ndtri

import rocwise as rw
from simulations.populations import Population, shift, true_measures
from simulations.standard import EQUAL_DIFFER, GATE_AT_MARGIN, Part, covers, grid, happened

CLUSTER_SIZES = {
    "30 small": lambda rng: rng.integers(1, 10, 30),
    "300 small": lambda rng: rng.integers(1, 10, 300),
    "12 of 100": lambda rng: [100] * 12,
    "500 and 49 of 10": lambda rng: [500] + [10] * 49,
    "40 lognormal": lambda rng: np.ceil(rng.lognormal(1.5, 1.5, 40)).astype(int),
}
MARGIN = 0.05


def clustered_rows(rng, sizes, kind, correlation):
    """Clusters hold one class ("pure") or both, each with its own shift or a "shared" one."""
    sizes = CLUSTER_SIZES[sizes](rng)
    cluster = np.arange(len(sizes)).repeat(sizes)
    truth = rng.integers(2, size=len(cluster))
    if kind == "pure":
        truth = truth[cluster]
    effects = rng.normal(size=(2, len(sizes), 2))[:, cluster, truth * (kind != "shared")]
    own = rng.normal(size=effects.shape)
    options = {"cluster": cluster}
    if kind == "weighted":
        options["sample_weight"] = rng.choice([5, 20], len(cluster))
    return truth, math.sqrt(correlation) * effects + math.sqrt(1 - correlation) * own, options


def weighted_rows(rng, kind, cohort, prevalence, share, auc):
    """Sample a cohort. Two phases take all in the negatives' top tenth, and `share` of the rest."""
    truth, noise = (rng.random(cohort) < prevalence).astype(int), rng.normal(size=(2, cohort))
    if kind == "lognormal":
        return truth, noise, {"sample_weight": rng.lognormal(0, share, cohort)}
    whole = noise[0] + shift(auc) * truth > ndtri(0.9) if kind == "two-phase" else truth == 1
    weight = np.where(whole, 1, 1 / share)
    kept = rng.random(cohort) * weight < 1
    return truth[kept], noise[:, kept], {"sample_weight": weight[kept]}


def studies(title, sample, auc, prevalence):
    population = Population("normal", auc)
    true_areas, cutoff = population.areas(prevalence), population.mean / 2
    true = true_measures(*population.rates(cutoff), prevalence)
    while True:
        truth, noise, options = sample()
        other = 0.6 * noise[0] + 0.8 * noise[1]
        scores = {
            "worse": other + shift(auc - MARGIN) * truth,
            "score": noise[0] + shift(auc) * truth,
            "equal": other + shift(auc) * truth,
        }
        comparison = rw.compare(truth, scores, margin=MARGIN, adjust="none", **options)
        worse, _, equal = comparison.pairs
        curve = comparison.curves["score"]
        point = curve.at(cutoff)
        found = {
            "AUC": covers(curve.interval(), auc),
            "AUC, bootstrap": covers(curve.interval(method="bootstrap", resamples=400), auc),
            "paired difference": covers(worse.difference, -MARGIN),
            "gate at the margin fails": happened(worse.verdict != "non-inferior", GATE_AT_MARGIN),
            "equal scores not called different": happened(equal.p_value >= 0.05, EQUAL_DIFFER),
            "partial AUC": covers(curve.partial_auc(specificity=(0.7, 0.9)), true_areas[1]),
            "average precision": covers(curve.precision_recall().interval(), true_areas[3]),
            "lr_positive": covers(point.lr_positive, true["lr_positive"], scale=np.log),
        }
        for name in ("sensitivity", "specificity", "ppv", "npv", "youden"):
            found[name] = covers(getattr(point, name), true[name])
        yield {f"{title}: {name}": observation for name, observation in found.items()}


def clusters(rng, sizes, kind, correlation, auc):
    return studies("Clusters", partial(clustered_rows, rng, sizes, kind, correlation), auc, 0.5)


def weights(rng, kind, cohort, prevalence, share, auc):
    sample = partial(weighted_rows, rng, kind, cohort, prevalence, share, auc)
    return studies("Weights", sample, auc, prevalence)


UNEQUAL = ["12 of 100", "500 and 49 of 10", "40 lognormal"]
CLUSTERS = [
    *grid(["30 small"], ["pure", "weighted"], [0.5], [0.7, 0.9]),
    *grid(["300 small"], ["pure", "mixed"], [0.5], [0.8]),
    *grid(UNEQUAL, ["mixed", "shared"], [0.3], [0.75, 0.9]),
    ("12 of 100", "mixed", 0.02, 0.9),
    ("40 lognormal", "pure", 0.3, 0.8),
]
WEIGHTS = [
    *grid(["two-phase"], [5000], [0.02], [0.02], [0.7, 0.9]),
    *grid(["two-phase"], [4000], [0.05], [0.05], [0.8, 0.95]),
    ("two-phase", 2000, 0.5, 0.25, 0.8),
    ("down-sampled", 10_000, 0.02, 0.02, 0.85),
    ("lognormal", 200, 0.5, 1.5, 0.8),
    ("lognormal", 600, 0.5, 0.5, 0.8),
]
PARTS = {
    "clusters": Part(clusters, CLUSTERS, lambda sizes, *_: sizes == "300 small", most=2000),
    "weights": Part(
        weights, WEIGHTS, lambda kind, cohort, *_: cohort in (600, 2000, 10_000), most=2000
    ),
}
